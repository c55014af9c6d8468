"""The results of questions about sets of inputs."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from hcpn import ModelError
from hcpn.support.arrays import Reals
from hcpn.support.wording import abridged, counted, plural
from hcpn.terms.colours import Value
from verification.results.documents import as_json, if_any, versioned, with_none_named
from verification.results.status import Result, Status, overall, qualified, warning_lines

METHOD = "branch and bound"
_ROWS_SHOWN = 10


class Question(NamedTuple):
    """What was asked, as its answer shows it."""

    statement: str
    arguments: Mapping[str, Any]
    #: Sentences on how the arguments were taken.
    notes: tuple[str, ...]
    #: The clause that says whose the scores of an example are, if that is known. None leaves them out.
    whose_scores: str | None
    #: The classes, if an example shows their probabilities.
    classes: Sequence[Value]
    fixed: Mapping[str, str]
    warnings: tuple[str, ...]

    def noting(self, *notes: str) -> Question:
        return self._replace(notes=(*self.notes, *notes))

    def lines(self, status: Status) -> list[str]:
        return [f"Status: {status}", qualified(self.statement, status), *self.notes, *warning_lines(self.warnings)]

    def to_dict(self) -> dict[str, Any]:
        return if_any(question=dict(self.arguments), fixed=dict(self.fixed), warnings=self.warnings)


class Example(NamedTuple):
    """An input that was replayed on the net. `row` has codes for categories, and `features` has their labels."""

    row: Reals
    features: Mapping[str, Any]
    prediction: Value
    scores: tuple[float, ...]
    #: That of each class, if the net declares them.
    probabilities: tuple[float, ...] = ()
    #: The features that the model drops. Their values only fill the row, and are not shown.
    ignored: frozenset[str] = frozenset()

    def to_dict(self) -> dict[str, Any]:
        """The fields, with the row as a list. The answer has the probabilities."""
        features = with_none_named(self.features)
        return {"row": self.row.tolist(), "features": features, "prediction": self.prediction, "scores": self.scores}

    def values_besides(self, known: Mapping[str, Any]) -> str:
        """List the features that differ from the `known` ones, with their values."""
        shown = {name: _shown(own) for name, own in self.features.items() if name not in self.ignored}
        values = [f"{name} = {own}" for name, own in shown.items() if name not in known or _shown(known[name]) != own]
        return ", ".join(values) or "nothing"

    def lines(self, known: Mapping[str, Any], question: Question) -> list[str]:
        """Describe the example, with only the features that differ from the `known` ones."""
        listed = self.values_besides(known)
        return [f"  Gives {_outcome(self, question)}", f"    {'changing' if known else 'at'} {listed}"]


class _Asked(Result):
    """What the answers to one question and to a table of them share."""

    _question: Question

    @property
    def claim(self) -> str:
        """What the status is about, in words. Unless it is proved, it starts with "Refuted:" or "Undecided:"."""
        return qualified(self._question.statement, self.status)

    @property
    def question(self) -> dict[str, Any]:
        """The function's `name`, and its arguments as they were understood, such as `eps` by feature."""
        return dict(self._question.arguments)

    @property
    def warnings(self) -> tuple[str, ...]:
        """Those that reading the net's file gave."""
        return self._question.warnings


@dataclass(frozen=True, repr=False, eq=False)
class RegionAnswer(_Asked):
    """Whether a claim about a set of inputs holds. It is true only if that is proved.

    `witness` is the row that refutes it, or two rows if it takes a pair. `examples` has what the net makes of them.

    >>> from boosting import Channel, Ensemble, Rule
    >>> from verification import never
    >>> stump = [Rule([("age", "<", 65)], -1.0), Rule([("age", ">=", 65)], 1.0)]
    >>> answer = never(Ensemble(["age"], [Channel(0.0, [stump])], classes=["no", "yes"]), "yes", "age < 70")
    >>> answer.status, answer.witness.tolist(), answer.examples[0].prediction
    ('violated', [65.0], 'yes')
    """

    _question: Question
    status: Status
    examples: tuple[Example, ...] = ()
    reason: str | None = None
    method: str = METHOD
    #: The row that the question is about, if there is one and the net decides on it.
    origin: Example | None = None

    @property
    def witness(self) -> Reals | None:
        """The row of the one example, or a table of the rows of several; None without any."""
        rows = np.array([example.row for example in self.examples])
        if not len(rows):
            return None
        return rows[0] if len(rows) == 1 else rows

    def to_dict(self) -> dict[str, Any]:
        """The answer in the types of JSON."""
        return versioned(self._content() | self._question.to_dict())

    def __repr__(self) -> str:
        return "\n".join([*self._question.lines(self.status), *self._lines()])

    def _content(self) -> dict[str, Any]:
        summary = {"claim": self.claim, "status": self.status, "method": self.method, "reason": self.reason}
        witness = None if self.witness is None else self.witness.tolist()
        evidence = {"witness": witness, "examples": [example.to_dict() for example in self.examples]}
        evidence |= if_any(probabilities=[own.probabilities for own in self.examples if own.probabilities])
        return {key: as_json(value) for key, value in (summary | self._figures() | evidence).items()}

    def _figures(self) -> dict[str, Any]:
        return {}

    def _lines(self) -> list[str]:
        lines = [f"  {self.reason}"] if self.reason else []
        known = self.origin.features if self.origin else {}
        if self.origin and self.examples:
            lines.append(f"  The row gives {_outcome(self.origin, self._question)}")
        for example in self.examples:
            lines += example.lines(known, self._question)
            known = example.features if self.status == "violated" else known
        return lines


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class ReachableLabels(RegionAnswer):
    """Each of `labels` has an example, the `excluded` are proved unreachable, and time ran out on the `undecided`."""

    excluded: tuple[Value, ...] = ()
    undecided: tuple[Value, ...] = ()

    @property
    def labels(self) -> tuple[Value, ...]:
        """Those that were reached."""
        return tuple(example.prediction for example in self.examples)

    @property
    def witnesses(self) -> dict[Value, Reals]:
        """A row for each label that was reached."""
        return {example.prediction: example.row for example in self.examples}

    def _figures(self) -> dict[str, Any]:
        return {"labels": self.labels, "excluded": self.excluded, "undecided": self.undecided}

    def _lines(self) -> list[str]:
        groups = zip(("Reached", "Never reached", "Undecided"), self._figures().values(), strict=True)
        return [*(f"  {name}: {', '.join(map(repr, own))}" for name, own in groups if own), *super()._lines()]


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class ScoreRange(RegionAnswer):
    """The quantity lies from `least` to `greatest`. The two examples have the values `attained`: those, if proved."""

    least: float = -math.inf
    greatest: float = math.inf
    attained: tuple[float, float] | None = None

    def _figures(self) -> dict[str, Any]:
        return {"least": self.least, "greatest": self.greatest, "attained": self.attained}

    def _lines(self) -> list[str]:
        bounds = f"  {'From' if self.ok else 'At the widest, from'} {self.least!r} to {self.greatest!r}"
        return [bounds, *super()._lines()]


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class SmallestChange(RegionAnswer):
    """The witness is at `distance`, and none is nearer than `at_least`. If proved the two are equal, perhaps inf."""

    distance: float = math.inf
    at_least: float = 0.0
    #: The witness in round numbers, which go a little farther and give the same scores.
    rounded: Example | None = None

    def _figures(self) -> dict[str, Any]:
        rounded = {"rounded": self.rounded.to_dict()} if self.rounded else {}
        return {"distance": self.distance, "at_least": self.at_least} | rounded

    def _lines(self) -> list[str]:
        name, shown = ("Features moved:", "{:g}") if self.question["cost"] == "count" else ("Distance", "{!r}")
        distance, at_least = map(shown.format, (self.distance, self.at_least))
        exact = f"  {name} {distance}" if self.examples else "  No finite move does"
        lines = [exact if self.ok else f"  {name} from {at_least} to {distance}", *super()._lines()]
        if self.origin and self.rounded and not np.array_equal(self.rounded.row, self.examples[0].row, equal_nan=True):
            lines.append(f"    or, in round numbers, {self.rounded.values_besides(self.origin.features)}")
        return lines


Own = TypeVar("Own", bound=RegionAnswer)


@dataclass(frozen=True, repr=False, eq=False)
class RowAnswers(_Asked, Generic[Own]):
    """A `RegionAnswer` for each row of a table, by position. It is true only if all are proved.

    >>> from boosting import Channel, Ensemble, Rule
    >>> from verification import robust
    >>> stump = [Rule([("age", "<", 65)], -1.0), Rule([("age", ">=", 65)], 1.0)]
    >>> model = Ensemble(["age"], [Channel(0.0, [stump])], classes=["no", "yes"])
    >>> answers = robust(model, [[30], [64], [80], [90]], 2, y=["no", "no", "yes", "no"])
    >>> [answer.status for answer in answers], answers.certified_accuracy
    (['proved', 'violated', 'proved', 'proved'], 0.5)
    """

    _question: Question
    rows: tuple[Own, ...]
    #: For each row, whether the net gives it its true label.
    is_correct: tuple[bool, ...] | None = None

    @property
    def status(self) -> Status:
        """`violated` if any row is, and `proved` only if all are."""
        return overall(answer.status for answer in self)

    def __iter__(self) -> Iterator[Own]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, position: int) -> Own:
        return self.rows[position]

    @property
    def witness(self) -> Reals | None:
        """That of the first row which has one."""
        return next((answer.witness for answer in self if answer.examples), None)

    @property
    def certified_accuracy(self) -> float:
        """The share of rows that get their true label and are proved to keep it. An unknown row counts against it."""
        if self.is_correct is None:
            raise ModelError("certified accuracy needs the true labels: give robust y (--target)")
        certified = [answer.ok and is_correct for answer, is_correct in zip(self, self.is_correct, strict=True)]
        return sum(certified) / len(self)

    def to_dict(self) -> dict[str, Any]:
        """The answers in the types of JSON."""
        summary = {"claim": self.claim, "status": self.status, **self._counts(), **self._accuracies()}
        return versioned(summary | self._question.to_dict() | {"rows": [answer._content() for answer in self]})

    def __repr__(self) -> str:
        counts = ", ".join(f"{count:,} {status}" for status, count in self._counts().items())
        lines = [*self._question.lines(self.status), f"{counted(len(self), 'row')}: {counts}"]
        for name, share in self._accuracies().items():
            lines.append(f"{name.replace('_', ' ').capitalize()}: {'unknown' if share is None else f'{share:.2%}'}")
        notable = [(number, answer) for number, answer in enumerate(self) if answer._lines()]
        for number, answer in notable[:_ROWS_SHOWN]:
            lines += ["", f"Row {number}: {answer.status}", *answer._lines()]
        if len(notable) > _ROWS_SHOWN:
            lines += ["", f"({len(notable) - _ROWS_SHOWN:,} more rows)"]
        return "\n".join(lines)

    def _is_wrong(self, number: int) -> bool:
        """Whether the net gives a row another label than its true one."""
        return bool(self.is_correct and not self.is_correct[number] and self[number].origin)

    def _counts(self) -> dict[str, int]:
        counts = Counter(answer.status for answer in self)
        return {"proved": counts["proved"], "violated": counts["violated"], "unknown": counts["unknown"]}

    def _accuracies(self) -> dict[str, float | None]:
        if self.is_correct is None:
            return {}
        accuracy = sum(self.is_correct) / len(self) if all(answer.origin for answer in self) else None
        return {"accuracy": accuracy, "certified_accuracy": self.certified_accuracy}


def status_of(counterexamples: Sequence[Example], obstacle: str | None) -> Status:
    """Return the status of a claim, from the outcome of a search for a counterexample."""
    return "violated" if counterexamples else "unknown" if obstacle else "proved"


def _outcome(example: Example, question: Question) -> str:
    parts = [repr(example.prediction)]
    if question.whose_scores is not None:
        scores = abridged(map(repr, example.scores), 20)
        parts.append(f"{plural(len(example.scores), 'score')} {scores}{question.whose_scores}")
    if len(question.classes) == len(example.probabilities) > 0:
        shown = [f"{own!r} of {label!r}" for label, own in zip(question.classes, example.probabilities, strict=True)]
        parts.append(f"probability {abridged(shown[1:] if len(shown) == 2 else shown, 20)}")
    return ", ".join(parts)


def _shown(value: object) -> str:
    return "missing" if value != value else repr(value)
