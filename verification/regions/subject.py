"""The net that a question is about: its features, labels and scores by name, and the replay of witnesses."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import numpy as np

from boosting.batch.clusters import NotBatchable
from boosting.batch.program import Program
from boosting.batch.run import SymbolicRun
from boosting.kernels import Reals
from boosting.prediction import Predictions, Predictor
from boosting.signature import declared_classes
from boosting.sources import as_net
from hcpn import HcpnError, LimitError, ModelError, Net
from hcpn.arguments import check_timeout
from hcpn.colours import Value
from hcpn.operators import Op
from hcpn.structure.boxes import Box, narrow
from hcpn.structure.carried import carried_scores
from hcpn.structure.intervals import joined
from hcpn.structure.paths import leaf_colours
from hcpn.structure.spans import REALS
from verification.budget import Undecided
from verification.regions.answers import Example
from verification.regions.cases import where_label
from verification.regions.decider import Decider, Decision, Predicate
from verification.regions.grid import Domain
from verification.regions.language import boxes_of

NO_REPLAY = "the witness that was found does not replay on the net"


class Subject:
    def __init__(self, net: Net) -> None:
        self._flat, self._predictor = net.flat, net.cached(Predictor)
        self.classes = declared_classes(net)
        self.features = self._predictor.features

    @staticmethod
    def of(source: object, timeout: float) -> Subject:
        check_timeout(timeout)
        return as_net(source).cached(Subject)

    @cached_property
    def decider(self) -> Decider:
        if self.features.place.colour.is_restricted:
            raise Undecided(f"{self.features.place.colour} is limited to a range or a subset: say that in the region")
        if (program := self._predictor.program) is None:
            raise Undecided("the net is not made of stages that each add a constant to a score, in one order")
        if not self._needs_only_features(program):
            raise Undecided("the net reads a component of its input that is not a real, and only reals are features")
        return Decider(program)

    def _needs_only_features(self, program: Program) -> bool:
        """The program holds for the initial values of the input's other components. Would it for any?"""
        place = self.features.place
        known = {*self.features.paths, *carried_scores(self._flat, self._flat.place_position(place.name))}
        if not (others := [path for path, _ in leaf_colours(place.colour) if path not in known]):
            return True
        try:
            run = SymbolicRun(self._flat, self.features, others)
        except (NotBatchable, LimitError):
            return False
        return program.is_that_of(run)

    @cached_property
    def home(self) -> Reals:
        """The row in the input place."""
        rows = [self.features.row(token) for token in self.features.place.initial]
        return np.array(rows[0] if rows else [0.0] * len(self.features.names), np.float64)

    def everything(self, missing: bool) -> Box[int]:
        """A feature with named categories takes only those."""
        box: Box[int] = {}
        for column, (name, optional) in enumerate(zip(self.features.names, self.features.optionals, strict=True)):
            codes = map(float, range(len(self.features.categories.get(name, ()))))
            box[column] = joined((code, code) for code in codes) or REALS, missing and optional is not None
        return box

    def region(self, where: str | None, missing: bool) -> list[Box[int]]:
        """Boxes with a span for every feature."""
        everything = self.everything(missing)
        pairs = [(everything.copy(), own) for own in ([{}] if where is None else boxes_of(where, self.features))]
        boxes = [box for box, own in pairs if all(narrow(box, column, span) for column, span in own.items())]
        if not boxes:
            raise ModelError(f"no input lies in the region {where!r}, so anything would hold there")
        return boxes

    def domains(self, boxes: Iterable[Box[int]]) -> Iterator[Domain]:
        """One at a time, since each is as large as the grid."""
        return (self.decider.arena.grid.within(box, self.home) for box in boxes)

    def labels(self, advice: str) -> list[Value]:
        if self.decider.labels is None:
            raise ModelError(f"the net gives a value and no label: {advice}")
        return list(dict.fromkeys([*(self.classes or ()), *self.decider.labels]))

    def score_count(self) -> int:
        if scores := self.decider.scores_in(self.decider.arena):
            return len(scores)
        raise ModelError("the net has no scores: each channel must put one real into an output port")

    @cached_property
    def score_classes(self) -> tuple[Value, ...] | None:
        """The class of each score, or None if that is not established. A lone score's is the one that it rises to."""
        arena, classes = self.decider.arena, self.classes or ()
        scores = self.decider.scores_in(arena)
        if len(scores) == len(classes):
            return tuple(classes)
        for label in classes if (len(scores), len(classes)) == (1, 2) else ():
            match where_label(arena.outputs[0].ways, label, True, arena.forms):
                case [(test,)] if test.op in (Op.GT, Op.GE) and test.args[0] is scores[0]:
                    return None if test.args[1].variables else (label,)
        return None

    def replayed(self, rows: Reals, holds: Predicate) -> tuple[Example, ...]:
        """Fire the net on each row with the plain firing rule, and check the claim on what it gives."""
        try:
            outcome = self._predictor.simulated({f"the row {row}": row for row in rows.tolist()})
        except HcpnError as error:
            raise Undecided(f"{NO_REPLAY}: {error}") from None
        examples = self._examples(rows, outcome)
        if not holds(*(Decision(own.prediction, own.scores) for own in examples)):
            raise Undecided(NO_REPLAY)
        return examples

    def fired(self, rows: Reals) -> tuple[Example, ...]:
        """As `boosting.predict` fires a table. Step by step, that would take ten times as long as the search."""
        return self._examples(rows, self._predictor.fire(rows, 1)) if len(rows) else ()

    def _examples(self, rows: Reals, outcome: Predictions) -> tuple[Example, ...]:
        scores = [()] * len(rows) if outcome.scores is None else outcome.scores.tolist()
        decisions = Decision.each_of(outcome.answers.tolist(), scores)
        return tuple(Example(row, self.named(row), *own) for row, own in zip(rows, decisions, strict=True))

    def named(self, row: Reals) -> dict[str, Any]:
        named: dict[str, Any] = dict(zip(self.features.names, row.tolist(), strict=True))
        for name, labels in self.features.categories.items():
            named[name] = labels[int(named[name])] if named[name] in range(len(labels)) else named[name]
        return named
