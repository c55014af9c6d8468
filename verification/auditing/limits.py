"""Verdicts on answers that are figures, such as a range or a distance, against the limits that are required of them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from hcpn import ModelError
from hcpn.terms.colours import Value
from verification.regions.answers import ReachableLabels, RegionAnswer, RowAnswers, ScoreRange, SmallestChange
from verification.results.status import Status, overall


class Judgement(NamedTuple):
    status: Status
    statement: str
    #: For a question about a table, the status of each row.
    rows: Sequence[Status] = ()


class Limits(NamedTuple):
    at_least: float = -math.inf
    at_most: float = math.inf

    def status_of(self, low: float, high: float) -> Status:
        """Judge a figure of which it is known only that it lies from `low` to `high`."""
        if self.at_least <= low and high <= self.at_most:
            return "proved"
        return "violated" if high < self.at_least or self.at_most < low else "unknown"

    def check(self, low: float, high: float, figure: str) -> None:
        """Refuse limits that would hold, or fail, for any model. The figure always lies from `low` to `high`."""
        if self.at_least > self.at_most:
            raise ModelError(f"no number is {self}")
        is_beyond = any(abs(own) < math.inf and not low <= own <= high for own in self)
        if is_beyond or self.status_of(low, high) == "proved":
            raise ModelError(f"{figure} lies from {low:g} to {high:g} for any model, so {self} is no limit on it")

    def __str__(self) -> str:
        ends = [("at least", self.at_least, -math.inf), ("at most", self.at_most, math.inf)]
        return " and ".join(f"{words} {number!r}" for words, number, default in ends if number != default)


def limit_of(given: object, key: str) -> float:
    if isinstance(given, bool) or not isinstance(given, int | float) or not abs(given) < math.inf:
        raise ModelError(f"{key} must be a finite number, not {given!r}")
    return given


def as_it_is(answer: RegionAnswer | RowAnswers[Any]) -> Judgement:
    rows = [own.status for own in answer] if isinstance(answer, RowAnswers) else []
    return Judgement(answer.status, answer._question.statement, rows)


def range_within(answer: ScoreRange, limits: Limits) -> Judgement:
    least, greatest = answer.attained or (math.inf, -math.inf)
    ends = limits.status_of(answer.least, least), limits.status_of(greatest, answer.greatest)
    return Judgement(overall(ends) if answer.attained else "unknown", _said(answer, f"is {limits}"))


def distances_within(answers: RowAnswers[SmallestChange], limits: Limits) -> Judgement:
    rows = [limits.status_of(own.at_least, own.distance) if own.origin else "unknown" for own in answers]
    return Judgement(overall(rows), _said(answers, f"is {limits} for every row"), rows)


def share_within(answers: RowAnswers[RegionAnswer], limits: Limits) -> Judgement:
    """Judge the share of the rows that are robust and, where true labels were given, correct."""
    rows: list[Status] = ["violated" if answers._is_wrong(n) else own.status for n, own in enumerate(answers)]
    shares = rows.count("proved") / len(rows), (len(rows) - rows.count("violated")) / len(rows)
    which = "the rows that get their true label and" if answers.is_correct else "the rows"
    statement = f"The share of {which} for which this holds is {limits}: {answers._question.statement}"
    return Judgement(limits.status_of(*shares), statement, rows)


def labels_exactly(answer: ReachableLabels, labels: Sequence[Value]) -> Judgement:
    is_refuted = set(answer.labels) - set(labels) or set(answer.excluded) & set(labels)
    status: Status = "violated" if is_refuted or (answer.ok and set(answer.labels) != set(labels)) else answer.status
    return Judgement(status, _said(answer, f"are exactly {', '.join(map(repr, labels))}"))


def _said(answer: RegionAnswer | RowAnswers[Any], predicate: str) -> str:
    subject = answer._question.statement
    return f"{subject}{',' * (', ' in subject)} {predicate}"
