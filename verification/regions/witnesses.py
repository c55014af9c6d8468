"""The trusted checks of a witness: that it is among the inputs asked about, told from its row and not the grid."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce
from itertools import chain, islice
from operator import add
from typing import NamedTuple, TypeAlias

import numpy as np

from hcpn.net.intakes import Intake
from hcpn.support.arrays import Flags, Reals
from hcpn.support.budget import Undecided
from verification.regions.answers import Example
from verification.regions.changes import Change
from verification.regions.domain import Domain, Region, differences
from verification.regions.nearest import Cost
from verification.regions.neighbours import Found
from verification.regions.solver import Decision
from verification.regions.subject import NO_REPLAY, Subject

OUTSIDE_THE_QUESTION = "the witness that was found is not among the inputs that were asked about"


#: Whether, for a row, a witness is one that was asked for.
Fits: TypeAlias = Callable[[Reals, Reals, Found], bool]


class Outcome(NamedTuple):
    """What was found around a row, as far as the net confirms it."""

    found: Found
    origin: Example | None = None
    examples: tuple[Example, ...] = ()
    rounded: Example | None = None


def with_whole_categories(subject: Subject, rows: Reals, region: Region) -> Reals:
    """Return the rows with plainer values for their unseen and missing categories, as far as their scores stay.

    A known category is plainest, and then a whole unseen number. The search takes the nearest, such as 2.1 rooms.
    """
    for column, intake in _intakes_by_column(subject):
        known = intake.points[: len(intake.categories)]
        for value in np.unique(rows[~np.isin(rows[:, column], known), column]).tolist():
            wholes = [intake.points[-1], *np.floor([value, value + 1]).tolist()] * intake.is_unseen_number(value)
            rows = _with_first_alike(subject, rows, region, column, value, [*known, *wholes])
    return rows


def _with_first_alike(
    subject: Subject, rows: Reals, region: Region, column: int, value: float, choices: Sequence[float]
) -> Reals:
    """Return the rows with a value replaced by the first choice that keeps them in the region, with their decisions."""
    trials = np.tile(rows, (len(choices), 1, 1))
    trials[:, ~differences(rows[:, column], np.full(len(rows), value)), column] = np.array(choices)[:, None]
    wanted, decisions = subject.solver.decisions(rows), iter(subject.solver.decisions(np.vstack([*trials])))
    alike = (trial for trial in trials if list(islice(decisions, len(rows))) == wanted)
    return next((trial for trial in alike if region.has(trial)), rows)


def _intakes_by_column(subject: Subject) -> list[tuple[int, Intake]]:
    """Return the intakes that have categories, each with its column."""
    names, intakes = subject.features.names, subject.features.intakes
    return [(column, own) for column, name in enumerate(names) if (own := intakes.get(name)) and own.categories]


def require_inside(rows: Reals, region: Region) -> None:
    if not region.has(rows):
        raise Undecided(OUTSIDE_THE_QUESTION)


def require_pair(rows: Reals, region: Region, free: Sequence[int]) -> None:
    """Raise Undecided unless both rows lie in the region and differ, and only in the free features."""
    require_inside(rows, region)
    moved = set(np.flatnonzero(differences(*rows)).tolist())
    if not (moved and moved <= set(free)):
        raise Undecided(OUTSIDE_THE_QUESTION)


def is_within(row: Reals, witness: Reals, radii: Reals, is_categorical: Flags) -> bool:
    with np.errstate(all="ignore"):
        is_near = (row - radii <= witness) & (witness <= row + radii)
    is_near = np.where(is_categorical, (radii >= 1) & ~np.isnan(row) & ~np.isnan(witness), is_near)
    return bool((is_near | (radii == np.inf))[differences(row, witness)].all())


def distance_between(row: Reals, witness: Reals, scales: Reals, is_categorical: Flags, cost: Cost) -> float:
    """Return the cost of a change, or NaN if it moves a feature of scale 0, or a value from or to the missing one."""
    has_moved = differences(row, witness)
    with np.errstate(all="ignore"):
        moves = np.abs(witness - row)
        moves = (np.where(is_categorical, np.sign(moves), moves) / scales)[has_moved].tolist()
    if np.isnan(moves).any() or not scales[has_moved].all():
        return math.nan
    return float({"max": max(moves, default=0.0), "sum": reduce(add, moves, 0.0), "count": len(moves)}[cost])


def confirmed(
    subject: Subject, domain: Domain, change: Change, rows: Reals, found: Sequence[Found], fits: Fits
) -> Iterator[Outcome]:
    """Check each witness that was found around a row against the question, and fire it on the net."""
    intakes, offered = _intakes_by_column(subject), []
    for row, each in zip(rows, found, strict=True):
        is_witness = partial(_is_witness, subject, domain, change, row, each.own)
        moved = [own for own in (each.witness, each.rounded) if own is not None]
        offered.append([_with_moves_to_cases(intakes, row, own, is_witness) for own in moved])
    fired = iter(subject.fired(np.array(list(chain.from_iterable(offered)))))
    for row, each, count in zip(rows, found, map(len, offered), strict=True):
        origin, examples = each.own and subject.example(row, each.own), tuple(islice(fired, count))
        if not (each.own and examples):
            yield Outcome(each, origin)
        elif not (fits(row, examples[0].row, each) and all(domain.allows(row, own.row) for own in examples)):
            yield Outcome(Found(each.own, obstacle=OUTSIDE_THE_QUESTION), origin)
        elif not all(change(each.own, Decision(own.prediction, own.scores)) for own in examples):
            yield Outcome(Found(each.own, obstacle=NO_REPLAY), origin)
        else:
            yield Outcome(each, origin, examples[:1], *examples[1:])


def _is_witness(
    subject: Subject, domain: Domain, change: Change, row: Reals, own: Decision | None, moved: Reals
) -> bool:
    (decision,) = subject.solver.decisions(moved[None])
    return bool(own and decision and change(own, decision) and domain.allows(row, moved))


def _with_moves_to_cases(
    intakes: Sequence[tuple[int, Intake]], row: Reals, witness: Reals, is_witness: Callable[[Reals], bool]
) -> Reals:
    """Return the witness with each move to an unseen category made to a known one if that will do, or a whole one."""
    for column, intake in intakes:
        value, known = witness.item(column), intake.points[: len(intake.categories)]
        if value == row[column] or value in known or math.isnan(value):
            continue
        wholes = [intake.points[-1], *np.floor([value, value + 1]).tolist()] * intake.is_unseen_number(value)
        is_here = np.arange(len(row)) == column
        trials = (np.where(is_here, choice, witness) for choice in (*known, *wholes) if choice != row[column])
        witness = next(filter(is_witness, trials), witness)
    return witness
