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
from verification.regions.domain import Domain, Entries
from verification.regions.quantities import Kind, Quantity, known_classes
from verification.regions.subject import Subject
from verification.results.documents import if_any
from verification.results.status import starting_values


class Query:
    """A question in preparation. `name` is that of the public function that asks it."""

    #: Whether the question is about moves from a row, for which the domain's directions count.
    is_about_moves = False

    def __init__(self, name: str, source: object, domain: Entries | None, timeout: float) -> None:
        net = as_net(source)
        self.subject, self._warnings = Subject.of(net, timeout), net.warnings
        self.domain = Domain(domain, self.subject.features)
        self._arguments: dict[str, Any] = {"name": name} | if_any(domain=self.domain.entries)

    def question(self, statement: str, kind: Kind | None = None, **arguments: Any) -> Question:
        """Make the record of a question about the label, or a `kind` of quantity, with the arguments as understood."""
        subject, owners = self.subject, known_classes(self.subject)
        arguments = self._arguments | arguments | {"score_classes": owners}
        if limits := list(self.domain.sentences(self.is_about_moves)):
            statement += ", within the domain"
        notes = (f"In the domain, {'; '.join(limits)}.",) if limits else ()
        if kind not in (None, "score"):
            arguments["quantity"] = kind
        if threshold := None if kind else subject.threshold:
            arguments["threshold"] = threshold._asdict()
            response = Quantity.asked(threshold.label, threshold.response == "probability").name
            statement += f", at the declared cut-off of {threshold.value!r} on the {response}"
        # The scores of folds or members tell a reader little.
        is_of_members = not owners and subject.probability and len(subject.probability.parameters) > 1
        whose = None if is_of_members else f" for {abridged(map(repr, owners), 20)}" if owners else ""
        is_wanted = is_of_members or threshold or kind == "probability" or arguments["name"] == "score_range"
        classes = subject.classes or () if is_wanted else ()
        statement += starting_values(subject.fixed)
        return Question(statement, arguments, notes, whose, classes, subject.fixed, self._warnings)


class MoveQuery(Query):
    is_about_moves = True


class RegionQuery(Query):
    def __init__(
        self, name: str, source: object, where: str | None, missing: bool, domain: Entries | None, timeout: float
    ) -> None:
        super().__init__(name, source, domain, timeout)
        missing = truth_of(missing, "missing")
        self.region = self.subject.region(where, missing, self.domain)
        #: The noun for an input that counts, and the clause that puts it in the region.
        self.input = "input" if missing else "complete input"
        self.within = "" if where is None else f" with {' '.join(map(str.strip, where.strip().splitlines()))}"
        self._arguments |= {"where": where, "missing": missing}

    def question(self, statement: str, kind: Kind | None = None, **arguments: Any) -> Question:
        """Add a note on which features may be missing. The `feature` of `monotone` never is."""
        names = self.subject.features.names
        notes: tuple[str, ...] = ()
        optional = [name for column, name in enumerate(names) if any(box[column][1] for box in self.region.boxes)]
        if optional := [name for name in optional if name != arguments.get("feature")]:
            notes = (missing_note(optional, names),)
        elif self.subject.features.may_be_missing:
            notes = ("No input with a missing value is included.",)
        return super().question(statement, kind, **arguments).noting(*notes, *self._unseen_note())

    def _unseen_note(self) -> list[str]:
        features = self.subject.features
        including = [
            name
            for column, name in enumerate(features.names)
            if (intake := features.intakes.get(name)) and intake.takes_unseen
            if any(common(box[column][0], intake.doubles_of([len(intake.cases) - 1])) for box in self.region.boxes)
        ]
        return [f"An unseen category is included, for {', '.join(including)}."] if including else []


def missing_note(optional: Sequence[str], names: Sequence[str]) -> str:
    others = list(filterfalse(set(optional).__contains__, names))
    listed = f"every feature{' but ' * bool(others)}{', '.join(others)}" if len(others) < len(optional) else None
    return f"Missing values are included, for {listed or ', '.join(optional)}."
