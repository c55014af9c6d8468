"""Where two versions of a model differ."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import product
from typing import NamedTuple

from boosting.compiler.sources import as_net
from hcpn.support.arguments import truth_of
from hcpn.support.arrays import Reals
from hcpn.support.budget import Clock, Undecided
from hcpn.terms.colours import Value
from verification.regions.changes import Change
from verification.regions.comparison.answers import Comparison, Direction, Way
from verification.regions.comparison.moves import Move, OutOfSteps, Steps, moves_of
from verification.regions.comparison.query import ComparisonQuery
from verification.regions.domain import Entries
from verification.regions.quantities import Kind
from verification.regions.search import TIMEOUT, Case
from verification.regions.solver import Predicate
from verification.results.status import overall

#: The steps of each direction's first turn.
_FIRST_STEPS = 16


def compare(
    old: object,
    new: object,
    where: str | None = None,
    domain: Entries | None = None,
    *,
    tolerance: float | None = None,
    probability: bool = False,
    classes: Mapping[Value, Value] | None = None,
    missing: bool = True,
    timeout: float = TIMEOUT,
) -> Comparison:
    """Prove that two versions of a model give the same label in a region, or find each way in which they differ.

    Each is a net, a model, or a file of either. The inputs are those that both take. With `tolerance`, the claim is
    that no score moves by more, or with `probability` no probability. Regressors need one, for the predicted value.
    `classes` maps old labels to new ones, where they are spelt otherwise. See `never` for the rest.

    >>> from boosting import Channel, Ensemble, Rule
    >>> def version(age):
    ...     stump = [Rule([("age", "<", age)], -1.0), Rule([("age", ">=", age)], 1.0)]
    ...     return Ensemble(["age"], [Channel(0.0, [stump])], classes=["no", "yes"])
    >>> answer = compare(version(65), version(67))
    >>> answer.status, answer.examples[0].features, answer.boxes
    ('violated', {'age': 65.0}, {('yes', 'no'): '65 <= age < 67'})
    >>> compare(version(65), version(67), "age >= 70").status
    'proved'
    """
    tolerance, probability = Change(tolerance).tolerance, truth_of(probability, "probability")
    query = ComparisonQuery([as_net(old), as_net(new)], where, missing, domain, timeout, tolerance, probability)
    kind: Kind | None = None if tolerance is None else "probability" if probability else "score"
    what = f"no {kind} differs"
    try:
        query.pair_classes(classes)
        if tolerance is None:
            searches = _for_labels(query)
        else:
            first, *others = moves = moves_of(query.versions, query.classes, probability)
            kind = first.kind
            what = f"the {kind} of no class that both have differs" if others else f"the {first.name} never differs"
            searches = _for_moves(query, moves, tolerance)
        clock = Clock(timeout)
        query.versions.solver.require_no_fault(query.versions.cell_sets(query.region), clock)
    except Undecided as obstacle:
        return Comparison(query.asked(what, kind), "unknown", reason=str(obstacle))
    directions = _settled(query, searches, clock)
    return Comparison(
        query.asked(what, kind),
        overall(["proved", *(own.status for own in directions.values())]),
        tuple(own.example for own in directions.values() if own.example),
        next(filter(None, (own.reason for own in directions.values())), None),
        directions=directions,
        _details=query,
    )


class _Search(NamedTuple):
    text: str
    cases: Callable[[], Iterable[Case]]
    holds: Predicate


def _for_labels(query: ComparisonQuery) -> dict[Way, _Search]:
    versions, same = query.versions, set((query.classes or {}).items())

    def search(way: Way) -> _Search:
        def cases() -> Iterator[Case]:
            goals = versions.solver.goals_for(way, True)
            return (Case(goal, cells) for cells in versions.cell_sets(query.region) for goal in goals)

        return _Search(f"{way[0]!r} becomes {way[1]!r}", cases, lambda both: both.prediction == way)

    return {
        (a, b): search((a, b)) for a, b in product(*(own.labels("") for own in versions.sides)) if (a, b) not in same
    }


def _for_moves(query: ComparisonQuery, moves: Sequence[Move], tolerance: float) -> dict[Way, _Search]:
    return {
        (move.label, word): _Search(
            f"the {move.name} goes {word} by more",
            partial(move.cases, sign, tolerance, query.region),
            partial(move.exceeds, sign, tolerance),
        )
        for move in moves
        for sign, word in ((-1, "down"), (1, "up"))
    }


def _settled(query: ComparisonQuery, searches: Mapping[Way, _Search], clock: Clock) -> dict[Way, Direction]:
    """Search in all directions by turns of growing length, so that a hard one cannot hide an easy one."""
    steps, waiting = _FIRST_STEPS, dict(searches)
    outcomes: dict[Way, Reals | Undecided | None] = {}
    while waiting:
        for way, search in list(waiting.items()):
            turn = Steps(steps, clock) if len(waiting) > 1 else clock
            try:
                outcomes[way] = query.versions.solver.find(search.cases(), search.holds, turn)
            except OutOfSteps:
                continue
            except Undecided as obstacle:
                outcomes[way] = obstacle
            del waiting[way]
        steps *= 4
    return {way: _direction(query, search, outcomes[way]) for way, search in searches.items()}


def _direction(query: ComparisonQuery, search: _Search, outcome: Reals | Undecided | None) -> Direction:
    if outcome is None:
        return Direction(search.text, "proved")
    if isinstance(outcome, Undecided):
        return Direction(search.text, "unknown", str(outcome))
    try:
        example = query.versions.confirmed(outcome, query.region, search.holds)
    except Undecided as obstacle:
        return Direction(search.text, "unknown", str(obstacle))
    return Direction(search.text, "violated", None, example, *query.versions.halves(example))
