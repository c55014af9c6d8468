"""Confirming the witnesses that were found around the rows of a table."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from boosting.kernels import Reals
from hcpn.collector import paused_collector
from verification.budget import Undecided
from verification.regions.answers import METHOD, Example
from verification.regions.changes import Change
from verification.regions.decider import Decision
from verification.regions.neighbours import Found
from verification.regions.subject import NO_REPLAY, Subject
from verification.regions.witnesses import STRAY

#: Firing a witness step by step takes many times as long as finding it, so past this many steps the rest go in a batch.
MAX_STEPS = 10_000
BATCHED = f"{METHOD}, with the witness fired in a batch"

#: Whether, for a row, a witness is one that was asked for.
Fits: TypeAlias = Callable[[Reals, Reals, Found], bool]


class Outcome(NamedTuple):
    """What was found around a row, as far as the net bears it out."""

    found: Found
    origin: Example | None = None
    examples: tuple[Example, ...] = ()
    method: str = METHOD


def confirmed(subject: Subject, change: Change, rows: Reals, found: Sequence[Found], fits: Fits) -> list[Outcome]:
    """Hold each witness against the question, and fire it on the net.

    The search and the batch share their tables. So if the plain firing rule contradicts them once, no row is decided.
    """
    fired = iter(subject.fired(np.array([each.witness for each in found if each.witness is not None])))
    outcomes, steps = [], 0
    for row, each in zip(rows, found, strict=True):
        origin = each.own and Example(row, subject.named(row), *each.own)
        witness = None if each.witness is None else next(fired)
        if not (origin and witness):
            outcomes.append(Outcome(each, origin))
        elif not fits(row, witness.row, each):
            outcomes.append(Outcome(Found(each.own, obstacle=STRAY), origin))
        elif not change(_decision(origin), _decision(witness)):
            outcomes.append(Outcome(Found(each.own, obstacle=NO_REPLAY), origin))
        elif steps >= MAX_STEPS:
            outcomes.append(Outcome(each, origin, (witness,), BATCHED))
        else:
            try:
                _replay(subject, origin, witness)
            except Undecided as obstacle:
                return [Outcome(Found(None, obstacle=str(obstacle)))] * len(found)
            outcomes.append(Outcome(each, origin, (witness,)))
            steps += 2 * (1 + len(subject.decider.arena.forest.roots))
    return outcomes


@paused_collector()
def _replay(subject: Subject, *examples: Example) -> None:
    expected = tuple(map(_decision, examples))
    subject.replayed(np.array([example.row for example in examples]), lambda *decisions: decisions == expected)


def _decision(example: Example) -> Decision:
    return Decision(example.prediction, example.scores)
