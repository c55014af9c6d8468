"""A question as it is put to a net, and the record of it that its answer keeps."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import filterfalse
from typing import Any

from boosting.compiler.sources import as_net
from hcpn.boxes.intervals import common
from hcpn.support.arguments import truth_of
from hcpn.support.wording import abridged
from verification.regions.answers import Question
from verification.regions.scores import known_classes
from verification.regions.subject import Subject
from verification.results.status import starting_values


class Query:
    """A question in preparation. `name` is that of the public function that asks it."""

    def __init__(self, name: str, source: object, timeout: float) -> None:
        net = as_net(source)
        self.subject, self._warnings = Subject.of(net, timeout), net.warnings
        self._arguments: dict[str, Any] = {"name": name}

    def question(self, statement: str, **arguments: Any) -> Question:
        """Make the record of the question, with the arguments as they were understood."""
        owners, fixed = known_classes(self.subject), self.subject.fixed
        arguments = self._arguments | arguments | {"score_classes": owners}
        whose = f" for {abridged(map(repr, owners), 20)}" if owners else ""
        return Question(statement + starting_values(fixed), arguments, (), whose, fixed, self._warnings)


class RegionQuery(Query):
    def __init__(self, name: str, source: object, where: str | None, missing: bool, timeout: float) -> None:
        super().__init__(name, source, timeout)
        missing = truth_of(missing, "missing")
        self.boxes = self.subject.region(where, missing)
        #: The noun for an input that counts, and the clause that puts it in the region.
        self.input = "input" if missing else "complete input"
        self.within = "" if where is None else f" with {' '.join(map(str.strip, where.strip().splitlines()))}"
        self._arguments |= {"where": where, "missing": missing}

    def question(self, statement: str, **arguments: Any) -> Question:
        """Add a note on which features may be missing. The `feature` of `monotone` never is."""
        names = self.subject.features.names
        notes: tuple[str, ...] = ()
        optional = [name for column, name in enumerate(names) if any(box[column][1] for box in self.boxes)]
        if optional := [name for name in optional if name != arguments.get("feature")]:
            notes = (missing_note(optional, names),)
        elif self.subject.features.may_be_missing:
            notes = ("No input with a missing value is included.",)
        return super().question(statement, **arguments)._replace(notes=(*notes, *self._unseen_note()))

    def _unseen_note(self) -> list[str]:
        features = self.subject.features
        including = [
            name
            for column, name in enumerate(features.names)
            if (intake := features.intakes.get(name)) and intake.takes_unseen
            if any(common(box[column][0], intake.doubles_of([len(intake.cases) - 1])) for box in self.boxes)
        ]
        return [f"An unseen category is included, for {', '.join(including)}."] if including else []


def missing_note(optional: Sequence[str], names: Sequence[str]) -> str:
    others = list(filterfalse(set(optional).__contains__, names))
    listed = f"every feature{' but ' * bool(others)}{', '.join(others)}" if len(others) < len(optional) else None
    return f"Missing values are included, for {listed or ', '.join(optional)}."
