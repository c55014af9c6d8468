"""Questions about two inputs that differ only in some features: monotonicity and fairness."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise, product

import numpy as np

from hcpn import ModelError
from hcpn.colours import Value
from hcpn.structure.boxes import Box
from hcpn.wording import abridged
from verification.budget import Undecided
from verification.regions.answers import RegionAnswer
from verification.regions.arena import Arena
from verification.regions.cases import where_label
from verification.regions.changes import Change
from verification.regions.decider import Decision, Predicate
from verification.regions.grid import Domain
from verification.regions.language import column_of
from verification.regions.options import inputs_in, require_comparable, score_name, score_number
from verification.regions.search import TIMEOUT, Case, Clock
from verification.regions.subject import Subject


def monotone(
    net: object,
    feature: str,
    where: str | None = None,
    *,
    increasing: bool = True,
    label: Value = None,
    missing: bool = True,
    timeout: float = TIMEOUT,
) -> RegionAnswer:
    """Prove that the raw score never falls as a feature rises, or, unless `increasing`, that it never rises.

    Both rows of a pair lie in the region. The witness has the lower value first. See `score_range` for the rest.

    >>> from boosting import Channel, Ensemble, Rule
    >>> stump = [Rule([("dose", "<", 2)], -1.5), Rule([("dose", ">=", 2)], 1.0)]
    >>> model = Ensemble(["dose"], [Channel(0.0, [stump])])
    >>> monotone(model, "dose").status, monotone(model, "dose", increasing=False).witness.tolist()
    ('proved', [[0.0], [2.0]])
    """
    subject = Subject.of(net, timeout)
    column = column_of(feature, subject.features.names)
    box = _only_box(subject, where, missing, [column])
    if subject.features.categories.get(name := subject.features.names[column]):
        raise ModelError(f"the categories of {name} have no order: fair tells whether they matter")

    def cases_in(arena: Arena, domain: Domain) -> list[Case]:
        """If a score falls between two cells, it does between two neighbours. The first input has the greater score."""
        greater, less = (subject.decider.scores_in(arena, copy)[score_number(subject, label)] for copy in (0, 1))
        goal, (one, other) = arena.goal((greater > less,), greater), arena.grid.ends[arena.axes[:, column]].tolist()
        steps = pairwise(np.flatnonzero(domain.allowed[one : arena.grid.missing[column]]).tolist())
        return [Case(goal, domain, (one + a, other + b) if increasing else (one + b, other + a)) for a, b in steps]

    def falls(one: Decision, other: Decision) -> bool:
        return one.scores[score_number(subject, label)] > other.scores[score_number(subject, label)]

    forbidden = "fall" if increasing else "rise"
    claim = f"{_between(where, missing, name)}, the {score_name(label)} never {forbidden}s as that rises"
    return _refuted(subject, claim, [column], box, cases_in, falls, timeout, order=1 if increasing else -1)


def fair(
    net: object,
    features: str | Iterable[str],
    where: str | None = None,
    *,
    tolerance: float | None = None,
    missing: bool = True,
    timeout: float = TIMEOUT,
) -> RegionAnswer:
    """Prove that changing only some features never changes the label, or a raw score by more than `tolerance`.

    Both rows of a pair lie in the region, and agree on all other features. See `never` for the rest.

    >>> from boosting import Channel, Ensemble, Rule
    >>> by_pay = [Rule([("pay", "<", 30)], -1.0), Rule([("pay", ">=", 30)], 1.0)]
    >>> by_sex = [Rule([("sex", "<", 1)], -0.25), Rule([("sex", ">=", 1)], 0.25)]
    >>> model = Ensemble(["pay", "sex"], [Channel(0.0, [by_pay, by_sex])], classes=["no", "yes"])
    >>> fair(model, "sex").status, fair(model, "sex", tolerance=0.4).status
    ('proved', 'violated')
    """
    subject, change = Subject.of(net, timeout), Change(tolerance)
    is_several = isinstance(features, Iterable) and not isinstance(features, str)
    columns = list(
        dict.fromkeys(column_of(own, subject.features.names) for own in (features if is_several else [str(features)]))
    )
    if not columns:
        raise ModelError("fair needs at least one feature that may change")

    def cases_in(arena: Arena, domain: Domain) -> Iterable[Case]:
        """The two inputs can change places. So the first has the greater score, or a label that is not the last."""
        require_comparable(subject, change)
        if change.tolerance is not None:
            scores = zip(*(subject.decider.scores_in(arena, copy) for copy in (0, 1)), strict=True)
            return [Case(arena.goal((one - other > change.tolerance,), one), domain) for one, other in scores]
        first, second = (outputs.ways for outputs in arena.outputs)
        return (
            Case(arena.goal(ours + theirs), domain)
            for own in (subject.decider.labels or [])[:-1]
            for ours, theirs in product(
                where_label(first, own, True, arena.forms), where_label(second, own, False, arena.forms)
            )
        )

    box = _only_box(subject, where, missing, columns)
    names = abridged(subject.features.names[column] for column in columns)
    claim = f"{_between(where, missing, names)}, nothing changes {change}"
    return _refuted(subject, claim, columns, box, cases_in, change, timeout)


def _between(where: str | None, missing: bool, names: str) -> str:
    inputs = inputs_in(None, missing)
    both = "" if where is None else f", both{inputs_in(where, missing).removeprefix(inputs)},"
    return f"Between two {inputs}s{both} that differ only in {names}"


def _only_box(subject: Subject, where: str | None, missing: bool, free: Sequence[int]) -> Box[int]:
    box, *others = subject.region(where, missing)
    if others:
        raise ModelError("for pairs of inputs, an `or` in the region must be about one feature: ask about each part")
    for column in free if where else ():
        intervals, has_missing = box[column]
        if bool(has_missing) + sum(1 if low == high else 2 for low, high in intervals) < 2:
            raise ModelError(
                f"both inputs of a pair lie in the region, which leaves {subject.features.names[column]} one value: "
                "take that feature out of the region"
            )
    return box


def _refuted(
    subject: Subject,
    claim: str,
    free: Sequence[int],
    box: Box[int],
    cases_in: Callable[[Arena, Domain], Iterable[Case]],
    refutes: Predicate,
    timeout: float,
    order: int = 1,
) -> RegionAnswer:
    try:
        decider, clock = subject.decider, Clock(timeout)
        arena = Arena(decider.program, free, box)
        cases = cases_in(arena, arena.grid.within(box, subject.home))
        decider.require_function(subject.domains([box]), clock)
        rows = decider.find(cases, refutes, clock, arena)
        examples = () if rows is None else subject.replayed(rows, refutes)[::order]
    except Undecided as obstacle:
        return RegionAnswer(claim, "unknown", reason=str(obstacle))
    return RegionAnswer(claim, "violated" if examples else "proved", examples)
