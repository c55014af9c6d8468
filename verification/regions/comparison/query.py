"""A comparison as it is put to two nets: its arguments, its claim, and the details that are worked out on demand."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from boosting.compiler.sources import as_net
from hcpn import REAL, ModelError, Net
from hcpn.support.budget import Clock, Undecided
from hcpn.terms.colours import Value
from verification.regions.abduction import Abducer
from verification.regions.answers import Example, Question, ScoreRange
from verification.regions.changes import Change
from verification.regions.comparison.answers import Way
from verification.regions.comparison.inputs import CommonInputs
from verification.regions.comparison.moves import moves_of
from verification.regions.comparison.pairing import SIDES, paired_classes
from verification.regions.comparison.versions import Versions
from verification.regions.conditions import Wording, categories_of, parts_of
from verification.regions.domain import Entries
from verification.regions.quantities import Kind, Quantity
from verification.regions.queries import RegionQuery
from verification.regions.subject import Subject
from verification.results.documents import if_any

#: The share of `timeout` that the moves may take, and the boxes too.
_FOR_DETAILS = 0.1


class ComparisonQuery(RegionQuery):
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
        # A regressor that is constant seems to have one label.
        gives_values = [own.solver.problem.outputs[0].answer.sort is REAL and not own.classes for own in (old, new)]
        is_regression = old.solver.labels is None or new.solver.labels is None
        if is_regression and not all(gives_values):
            side = SIDES[gives_values[0]]
            raise ModelError(f"only the {side} version gives a label, and the other a value")
        if self._probability and not (old.probability and new.probability):
            side = SIDES[bool(old.probability)]
            raise ModelError(f"the {side} version has no probabilities: leave out probability (--probability)")
        if not is_regression:
            self.classes = paired_classes(old.labels(""), new.labels(""), given)
        elif self._tolerance is None:
            raise ModelError(
                "the versions give a value and no label: say with tolerance (--tolerance) by how much it may change"
            )
        elif given is not None:
            raise ModelError("regressors have no classes: leave out classes (--classes)")

    def asked(self, what: str, kind: Kind | None) -> Question:
        """Make the record of the question. With a tolerance, `what` says which quantity does not differ."""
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

    def moves(self, examples: Sequence[Example]) -> dict[Value, ScoreRange]:
        """Return the range of each move. There are none if the versions have no quantity in common."""
        found, starts = {}, [own.row for own in examples]
        with suppress(Undecided, ModelError):
            for move in (moves := moves_of(self.versions, self.classes, self._probability)):
                statement = f"The new {move.name} less the old one, at every {self.input}{self.within} that both take"
                question = self._described(statement, move.kind, label=move.label, what=move.name)
                found[move.label] = move.range(question, self.region, starts, _FOR_DETAILS * self._timeout / len(moves))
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
            abducer = Abducer(self.versions.solver, self.domain, cells, parts, Change(None), seconds)
            (grown,) = abducer(example.row[None])
            if grown.box and not grown.obstacle:
                found[way] = wording.text(grown.box, example.row)
        return found
