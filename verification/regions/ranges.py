"""The least and the greatest score in a region."""

from __future__ import annotations

import math
from collections.abc import Sequence

from hcpn.boxes.box import Box
from hcpn.boxes.spans import union
from hcpn.support.arrays import Reals
from hcpn.support.budget import Clock, Undecided
from hcpn.terms.colours import Value
from verification.regions.answers import Example, Question, ScoreRange
from verification.regions.grid import Domain
from verification.regions.pruning import Goal
from verification.regions.queries import RegionQuery
from verification.regions.scores import Score, chosen_score
from verification.regions.search import TIMEOUT, RegionSearch
from verification.regions.subject import Subject
from verification.regions.witnesses import require_inside, with_whole_categories
from verification.results.status import Status


def score_range(
    net: object, where: str | None = None, *, label: Value = None, missing: bool = True, timeout: float = TIMEOUT
) -> ScoreRange:
    """The least and the greatest raw score of the inputs in a region, to the bit, each with an example.

    `label` is the class whose score is meant. Of two classes with one score, the first has its negation, and the
    second is the default. The other arguments are those of `never`, and `timeout` is for each end. After that the
    answer is `unknown`, and has bounds that hold and the best examples so far.

    >>> from boosting import Channel, Ensemble, Rule
    >>> stump = [Rule([("dose", "<", 2)], -1.5), Rule([("dose", ">=", 2)], 1.0)]
    >>> answer = score_range(Ensemble(["dose"], [Channel(0.25, [stump])]))
    >>> answer.least, answer.greatest, answer.witness.tolist()
    (-1.25, 1.25, [[0.0], [2.0]])
    """
    query, score = RegionQuery("score_range", net, where, missing, timeout), Score.asked(label)
    subject, boxes = query.subject, query.boxes

    def question() -> Question:
        return query.question(f"The {score.name} of every {query.input}{query.within}", label=score.label)

    try:
        score = chosen_score(subject, label)
        subject.solver.require_no_fault(subject.domains(boxes), Clock(timeout))
        signs = (-score.sign, score.sign)
        low, high = (_Maximisation(subject, score.position, sign, boxes, Clock(timeout)) for sign in signs)
        examples = low.replayed(boxes) + high.replayed(boxes)
    except Undecided as obstacle:
        return ScoreRange(question(), "unknown", reason=str(obstacle))
    reason = low.obstacle or high.obstacle
    status: Status = "unknown" if reason else "proved"
    attained = (score.of(examples[0].scores), score.of(examples[1].scores))
    return ScoreRange(
        question(),
        status,
        examples,
        reason or None,
        least=0.0 - low.bound,
        greatest=high.bound + 0.0,
        attained=attained,
    )


class _Maximisation:
    """Maximises a score times a sign over some boxes. Each better row raises the goal of the search.

    `best` is the value of the best row, and `bound` is a proved upper bound.
    """

    def __init__(self, subject: Subject, number: int, sign: float, boxes: Sequence[Box[int]], clock: Clock) -> None:
        self._subject, self._number, self._sign, self._problem = subject, number, sign, subject.solver.problem
        self._score = subject.solver.scores_in(self._problem)[number]
        (first,) = subject.domains(boxes[:1])
        self._row = first.values_at(self._problem.grid.cheapest(first, first.allowed))
        self.best = self._objective_at(self._row)
        self.bound, self.obstacle = -math.inf, ""
        for done, domain in enumerate(subject.domains(boxes), start=1):
            search = self._search(domain)
            try:
                self._maximise(search, domain, clock)
            except Undecided as obstacle:
                rest = subject.domains([_hull(boxes[done:])] if boxes[done:] else [])
                self.bound, self.obstacle = max(map(self._bound, [search, *map(self._search, rest)])), str(obstacle)
                break
        self.bound = max(self.bound, self.best)

    def _search(self, domain: Domain) -> RegionSearch:
        return RegionSearch(self._problem.forest, self._goal(), domain.allowed, domain.costs)

    def _maximise(self, search: RegionSearch, domain: Domain, clock: Clock) -> None:
        while (point := search.next_point(clock)) is not None:
            if (objective := self._objective_at(row := domain.values_at(point))) > self.best:
                self.best, self._row = objective, row
                search.goal = self._goal()
            else:
                search.reject()

    def _bound(self, search: RegionSearch) -> float:
        """Return an upper bound on the objective in what an unfinished search has left."""
        if (form := self._problem.forms[self._score]) is None:
            return math.inf
        search.advance(1)
        return min(search.bound + self._sign * form.offset + 2 * form.error, self._problem.size_of(self._score))

    def _goal(self) -> Goal:
        score = self._score
        return self._problem.goal((score > self.best if self._sign > 0 else score < -self.best,))

    def _objective_at(self, row: Reals) -> float:
        (decision,) = self._subject.solver.decisions(row[None])
        assert decision is not None
        return self._sign * decision.scores[self._number]

    def replayed(self, boxes: Sequence[Box[int]]) -> tuple[Example, ...]:
        require_inside(rows := with_whole_categories(self._subject, self._row[None], boxes), boxes)
        return self._subject.replayed(rows, lambda own: self._sign * own.scores[self._number] == self.best)


def _hull(boxes: Sequence[Box[int]]) -> Box[int]:
    return {column: union([box[column] for box in boxes]) for column in boxes[0]}
