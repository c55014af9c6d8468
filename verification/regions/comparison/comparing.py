"""Where two versions of a model differ."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import product
from typing import Any, NamedTuple

from boosting.compiler.sources import as_net
from hcpn import HcpnError, ModelError, Net
from hcpn.support.arguments import truth_of
from hcpn.support.budget import Clock, Undecided
from hcpn.terms.colours import Value
from verification.regions.abduction import Abducer
from verification.regions.answers import Example, Question, ScoreRange
from verification.regions.changes import Change
from verification.regions.comparison.answers import Comparison, Direction, Way
from verification.regions.comparison.inputs import CommonInputs
from verification.regions.comparison.moves import Move, OutOfSteps, Steps, moves_of
from verification.regions.comparison.pairing import SIDES, paired_classes
from verification.regions.comparison.versions import Versions
from verification.regions.conditions import Wording, categories_of, parts_of
from verification.regions.domain import Entries
from verification.regions.quantities import Kind, Quantity
from verification.regions.queries import RegionQuery
from verification.regions.search import TIMEOUT, Case
from verification.regions.solver import Predicate
from verification.regions.subject import Subject
from verification.results.documents import if_any
from verification.results.status import overall

#: The steps of each direction's first turn, and the share of `timeout` that the moves, and the boxes, may take.
_FIRST_STEPS, _FOR_DETAILS = 16, 0.1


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
    query = _Query([as_net(old), as_net(new)], where, missing, domain, timeout, tolerance, probability)
    kind: Kind | None = None if tolerance is None else "probability" if probability else "score"
    what = f"no {kind} differs"
    try:
        query.pair_classes(classes)
        if tolerance is None:
            searches = query.for_labels()
        else:
            first, *others = moves = moves_of(query.versions, query.classes, probability)
            kind, what = first.kind, f"the {first.name}{' or any other class' * bool(others)} never differs"
            searches = query.for_moves(moves, tolerance)
        clock = Clock(timeout)
        query.versions.solver.require_no_fault(query.versions.cell_sets(query.region), clock)
    except Undecided as obstacle:
        return Comparison(query.asked(what, kind), "unknown", reason=str(obstacle))
    directions = query.settled(searches, clock)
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


class _Query(RegionQuery):
    def __init__(
        self,
        nets: Sequence[Net],
        where: str | None,
        missing: bool,
        domain: Entries | None,
        timeout: float,
        tolerance: float | None,
        probability: bool,
    ) -> None:
        sides = [Subject.of(net, timeout) for net in nets]
        self._inputs = CommonInputs(*(side.features for side in sides))
        super().__init__("compare", common := as_net(self._inputs.model), where, missing, domain, timeout)
        self.subject = self.versions = Versions(common, sides, self._inputs)
        self.region = self.versions.region(where, missing, self.domain)
        self._warnings = tuple(
            f"in the {side} version, {own}" for side, net in zip(SIDES, nets, strict=True) for own in net.warnings
        )
        self._missing, self._timeout, self._tolerance, self._probability = missing, timeout, tolerance, probability
        #: The new label of each old class that both versions have, or None for regressors.
        self.classes: dict[Value, Value] | None = None

    def pair_classes(self, given: Mapping[Value, Value] | None) -> None:
        old, new = self.versions.sides
        if (old.solver.labels is None) != (new.solver.labels is None):
            raise ModelError(
                f"only the {SIDES[old.solver.labels is None]} version gives a label, and the other a value"
            )
        if old.solver.labels is not None:
            self.classes = paired_classes(old.labels(""), new.labels(""), given)
        elif self._tolerance is None:
            raise ModelError(
                "the versions give a value and no label: say with tolerance (--tolerance) by how much it may change"
            )
        elif given is not None:
            raise ModelError("regressors have no classes: leave out classes (--classes)")

    def for_labels(self) -> dict[Way, _Search]:
        def search(way: Way) -> _Search:
            def cases() -> Iterator[Case]:
                goals = self.versions.solver.goals_for(way, True)
                return (Case(goal, cells) for cells in self.versions.cell_sets(self.region) for goal in goals)

            return _Search(f"{way[0]!r} becomes {way[1]!r}", cases, lambda both: both.prediction == way)

        same = set((self.classes or {}).items())
        return {
            way: search(way) for way in product(*(side.labels("") for side in self.versions.sides)) if way not in same
        }

    def for_moves(self, moves: Sequence[Move], tolerance: float) -> dict[Way, _Search]:
        return {
            (move.label, word): _Search(
                f"the {move.name} goes {word} by more",
                partial(move.cases, sign, tolerance, self.region),
                partial(move.exceeds, sign, tolerance),
            )
            for move in moves
            for sign, word in ((-1, "down"), (1, "up"))
        }

    def settled(self, searches: Mapping[Way, _Search], clock: Clock) -> dict[Way, Direction]:
        """Search in all directions by turns of growing length, so that a hard one cannot hide an easy one."""
        solver, steps, waiting = self.versions.solver, _FIRST_STEPS, dict(searches)
        outcomes: dict[Way, Any] = {}
        while waiting:
            for way, search in list(waiting.items()):
                try:
                    outcomes[way] = solver.find(
                        search.cases(), search.holds, Steps(steps, clock) if len(waiting) > 1 else clock
                    )
                except OutOfSteps:
                    continue
                except Undecided as obstacle:
                    outcomes[way] = obstacle
                del waiting[way]
            steps *= 4
        return {way: self._confirmed(search, outcomes[way]) for way, search in searches.items()}

    def _confirmed(self, search: _Search, outcome: Any) -> Direction:
        if outcome is None:
            return Direction(search.text, "proved")
        try:
            if isinstance(outcome, Undecided):
                raise outcome
            example = self.versions.confirmed(outcome, self.region, search.holds)
        except Undecided as obstacle:
            return Direction(search.text, "unknown", str(obstacle))
        return Direction(search.text, "violated", None, example, *self.versions.halves(example))

    def asked(self, what: str, kind: Kind | None) -> Question:
        inputs = f"{self.input}{self.within} that both take"
        statement = f"The old and the new version give the same label to every {inputs}"
        if self._tolerance is not None:
            statement = f"Between the old and the new version, {what} by more than {self._tolerance!r}, at any {inputs}"
        return self._described(statement, kind, tolerance=self._tolerance)

    def _described(self, statement: str, kind: Kind | None, **arguments: Any) -> Question:
        """Make the record of a question, with what is known of both versions."""
        sides = dict(zip(SIDES, self.versions.sides, strict=True))
        thresholds = {side: own.threshold for side, own in sides.items() if own.threshold and kind is None}
        renamed = {old: new for old, new in (self.classes or {}).items() if repr(old) != repr(new)}
        arguments |= if_any(
            classes=list((self.classes or {}).items()),
            thresholds={side: own._asdict() for side, own in thresholds.items()},
            only_in=self._inputs.only_in,
            left_out=self._inputs.left_out,
        )
        question = self.question(statement, kind, **arguments).noting(*self._inputs.notes())
        if renamed:
            question = question.noting(
                f"The old class {', and '.join(f'{a!r} is the new {b!r}' for a, b in renamed.items())}."
            )
        statement = question.statement
        for side, (value, label, response) in thresholds.items():
            quantity = Quantity.asked(label, response == "probability")
            statement += f", at the {side} cut-off of {value!r} on the {quantity.name}"
        return question._replace(statement=statement, whose_scores=None)

    def moves(self) -> dict[Value, ScoreRange]:
        """Return the range of each move. There are none if the versions have no quantity in common."""
        found, clock = {}, Clock(_FOR_DETAILS * self._timeout)
        with suppress(Undecided, HcpnError):
            for move in moves_of(self.versions, self.classes, self._probability):
                statement = f"The new {move.name} less the old one, at every {self.input}{self.within} that both take"
                question = self._described(statement, move.kind, label=move.label, what=move.name)
                found[move.label] = move.range(question, self.region, clock)
        return found

    def boxes(self, examples: Mapping[Way, Example]) -> dict[Way, str]:
        """Grow a box around each example in which neither version's label changes, and word those that are finished."""
        if self._tolerance is not None:
            return {}
        features, everything = self.versions.features, self.versions.region(None, self._missing, self.domain)
        (cells,), (whole,) = self.versions.cell_sets(everything), everything.boxes
        wording = Wording(features, everything, self.versions.solver.problem.grid)
        known = {column: categories_of(features, column) for column in whole}
        parts = {column: parts_of(whole[column], own) for column, own in known.items() if own}
        found, clock = {}, Clock(_FOR_DETAILS * self._timeout)
        for done, (way, example) in enumerate(examples.items()):
            seconds = clock.left / min(len(examples) - done, 10)
            (grown,) = Abducer(self.versions.solver, self.domain, cells, parts, Change(None), seconds)(
                example.row[None]
            )
            if grown.box and not grown.obstacle:
                found[way] = wording.text(grown.box, example.row)
        return found
