"""Why each row gets its label: a subset-minimal set of its values that settles it, widened to ranges."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import islice
from typing import Any

import numpy as np

from hcpn.support.arguments import check_n_jobs
from hcpn.support.arrays import Reals
from hcpn.terms.colours import Value
from verification.regions.abduction import Abduced, Abducer
from verification.regions.answers import Example, Question, RegionAnswer, RowAnswers
from verification.regions.batches import ROW_TIMEOUT, rows_of, search_rows
from verification.regions.changes import Change
from verification.regions.conditions import Wording, categories_of, parts_of
from verification.regions.domain import Entries
from verification.regions.queries import RegionQuery
from verification.regions.solver import Decision
from verification.regions.subject import NO_REPLAY
from verification.regions.witnesses import OUTSIDE_THE_QUESTION


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class SufficientReason(RegionAnswer):
    """Every input in the `ranges` gets the row's decision. It is proved if, besides, none can be dropped or widened.

    Each of the `examples` shows that one of the `features` is needed: it has the row's values for the others.
    """

    #: For each feature of the reason: `min` and `max`; or the categories, as `values` or `except`; or `is_missing`.
    ranges: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    #: The ranges as a region, with bounds that are rounded inwards. None if there are none.
    where: str | None = None
    #: The decision with its reason, in words. None if the net or the row allows no search.
    sentence: str | None = None
    #: The features that are shown to be needed, in the order of the `examples`.
    needed: tuple[str, ...] = ()

    @property
    def features(self) -> tuple[str, ...]:
        """The names of the features whose values settle the decision."""
        return tuple(self.ranges)

    def _figures(self) -> dict[str, Any]:
        stated = {"sentence": self.sentence, "where": self.where, "features": self.features, "ranges": self.ranges}
        return stated | {"needed": self.needed}

    def _lines(self) -> list[str]:
        return [f"  {line}" for line in (self.sentence, self.reason) if line]


def reasons(
    net: object,
    X: Any,
    *,
    tolerance: float | None = None,
    probability: bool = False,
    domain: Entries | None = None,
    timeout: float = ROW_TIMEOUT,
    n_jobs: int | None = None,
) -> RowAnswers[SufficientReason]:
    """For each row, some of its values that are proved to settle its label whatever the others are, widened to ranges.

    None of them can be left out, though another set may be smaller. The others take every value of the `domain`. With
    `tolerance`, what is settled is that a score, or with `probability` that of a class, stays so near the row's own.
    After `timeout` seconds a row's answer is `unknown`, and its reason holds but may be longer than it need be.

    >>> from boosting import Channel, Ensemble, Rule
    >>> stump = [Rule([("age", "<", 65)], -1.0), Rule([("age", ">=", 65)], 1.0)]
    >>> (answer,) = reasons(Ensemble(["age", "pay"], [Channel(0.0, [stump])], classes=["no", "yes"]), [70, 900])
    >>> answer.features, answer.sentence
    (('age',), 'yes because age >= 65')
    """
    query, asked = RegionQuery("reasons", net, None, True, domain, timeout), Change(tolerance, probability)
    rows = query.domain.filled(rows_of(X, query.subject.features))
    check_n_jobs(n_jobs)
    change = asked.on(query.subject)
    found = [Abduced(None, obstacle=change.obstacle)] * len(rows)
    if not change.obstacle:
        found = search_rows(_abducer(query, change, timeout), rows, n_jobs)
    answers = _Answers(query, change)
    return RowAnswers(answers.question(""), tuple(answers.confirmed(rows, found)))


def _abducer(query: RegionQuery, change: Change, timeout: float) -> Abducer:
    subject, (whole,) = query.subject, query.region.boxes
    (everything,) = subject.cell_sets(query.region)
    known = {column: categories_of(subject.features, column) for column in whole}
    categories = {column: parts_of(whole[column], own) for column, own in known.items() if own}
    return Abducer(subject.solver, query.domain, everything, categories, change, timeout)


class _Answers:
    """Checks what the search has found, and words it."""

    def __init__(self, query: RegionQuery, change: Change) -> None:
        self._query, self._subject, self._change = query, query.subject, change
        self.question = cache(self._question)

    @cached_property
    def _wording(self) -> Wording:
        return Wording(self._subject.features, self._query.region, self._subject.solver.problem.grid)

    def _question(self, label: str) -> Question:
        change = self._change
        settled = change.name + (label if change.tolerance is None else f" to within {change.tolerance!r}")
        statement = f"A subset-minimal set of the row's values that settles {settled} whatever the others are"
        return self._query.question(statement, change.kind, tolerance=change.tolerance)

    def confirmed(self, rows: Reals, found: Sequence[Abduced]) -> Iterator[SufficientReason]:
        fired = iter(self._subject.fired(np.array([own for each in found for own in each.witnesses.values()])))
        for row, each in zip(rows, found, strict=True):
            yield self._answer(row, each, dict(zip(each.witnesses, islice(fired, len(each.witnesses)), strict=True)))

    def _answer(self, row: Reals, found: Abduced, fired: Mapping[int, Example]) -> SufficientReason:
        own, box, obstacle = found.own, found.box, found.obstacle
        features, region = self._subject.features, self._query.region
        origin, question = own and self._subject.example(row, own), self.question(f" {own.prediction!r}" if own else "")
        if own is None or box is None:
            return SufficientReason(question, "unknown", reason=obstacle, origin=origin)
        needed = {}
        for column, example in sorted(fired.items()):
            others = [other for other in box if other != column]
            if not (np.array_equal(row[others], example.row[others], equal_nan=True) and region.has(example.row[None])):
                obstacle = OUTSIDE_THE_QUESTION
            elif not self._change(own, Decision(example.prediction, example.scores)):
                obstacle = NO_REPLAY
            else:
                needed[features.names[column]] = example
        if obstacle:
            doubt = "it is minimal" if len(needed) < len(box) else "its ranges could be wider"
            obstacle = f"the reason holds, but it is unknown whether {doubt}: {obstacle}"
        where = self._wording.text(box, row) if box else None
        return SufficientReason(
            question,
            "unknown" if obstacle else "proved",
            tuple(needed.values()),
            obstacle,
            origin=origin,
            ranges=self._wording.ranges(box, row),
            where=where,
            sentence=self._sentence(own.prediction, where),
            needed=tuple(needed),
        )

    def _sentence(self, prediction: Value, where: str | None) -> str:
        change, decision = self._change, str(prediction)
        if change.tolerance is not None:
            decision += f", with no change of more than {change.tolerance!r} in {change.name},"
        within = ", within the domain" * any(self._query.domain.sentences(with_changes=False))
        return f"{decision} because {where}{within}" if where else f"{decision} whatever the values are{within}"
