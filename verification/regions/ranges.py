"""The least and the greatest score in a region."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Protocol

from hcpn.boxes.box import Box
from hcpn.boxes.spans import union
from hcpn.support.arrays import Reals
from hcpn.support.budget import Clock, Undecided
from hcpn.terms.colours import Value
from hcpn.terms.term import Term
from verification.regions.answers import Example, Question, ScoreRange
from verification.regions.domain import Entries, Region
from verification.regions.encoding import EncodedProblem
from verification.regions.grid import CellSet
from verification.regions.nonlinear.goals import NonlinearGoal
from verification.regions.pruning import Goal
from verification.regions.quantities import Quantity, chosen_quantity
from verification.regions.queries import RegionQuery
from verification.regions.search import TIMEOUT, RegionSearch, bounds_within, search_for
from verification.regions.solver import Decision
from verification.regions.subject import Subject
from verification.regions.witnesses import require_inside, with_whole_categories
from verification.results.status import Status


def score_range(
    net: object,
    where: str | None = None,
    *,
    label: Value = None,
    probability: bool = False,
    domain: Entries | None = None,
    missing: bool = True,
    timeout: float = TIMEOUT,
) -> ScoreRange:
    """The least and the greatest raw score of the inputs in a region, to the bit, each with an example.

    `label` is the class whose score is meant. Of two classes with one score, the first has its negation, and the
    second is the default. With `probability`, or if the net joins folds or members, the range is that of the class's
    probability. The other arguments are those of `never`, and `timeout` is for each end. After that the answer is
    `unknown`, and has bounds that hold and the best examples so far.

    >>> from boosting import Channel, Ensemble, Rule
    >>> stump = [Rule([("dose", "<", 2)], -1.5), Rule([("dose", ">=", 2)], 1.0)]
    >>> answer = score_range(Ensemble(["dose"], [Channel(0.25, [stump])]))
    >>> answer.least, answer.greatest, answer.witness.tolist()
    (-1.25, 1.25, [[0.0], [2.0]])
    """
    query, quantity = (
        RegionQuery("score_range", net, where, missing, domain, timeout),
        Quantity.asked(label, probability),
    )
    subject, region = query.subject, query.region

    def question() -> Question:
        of = "of" if quantity.kind == "score" else "at"
        statement = f"The {quantity.name} {of} every {query.input}{query.within}"
        return query.question(statement, quantity.kind, label=quantity.label)

    try:
        quantity = chosen_quantity(subject, label, probability)
        subject.solver.require_no_fault(subject.cell_sets(region), Clock(timeout))
        signs = (-quantity.sign, quantity.sign)
        low, high = (Maximisation(subject, quantity, sign, region, Clock(timeout)) for sign in signs)
        examples = low.replayed(region) + high.replayed(region)
    except Undecided as obstacle:
        return ScoreRange(question(), "unknown", reason=str(obstacle))
    reason = low.obstacle or high.obstacle
    status: Status = "unknown" if reason else "proved"
    attained = (0.0 - low.best, high.best + 0.0)
    return ScoreRange(
        question(),
        status,
        examples,
        reason or None,
        least=0.0 - low.bound,
        greatest=high.bound + 0.0,
        attained=attained,
    )


class Objective(Protocol):
    """A real, as a term for the search and as a function of what the net gives."""

    def term_in(self, problem: EncodedProblem) -> Term: ...

    def unsigned(self, decision: Decision) -> float: ...


class Maximisation:
    """Maximises a quantity times a sign over a region. Each better row raises the goal of the search.

    `best` is the value of the best `row`, and `bound` is a proved upper bound.
    """

    def __init__(self, subject: Subject, quantity: Objective, sign: float, region: Region, clock: Clock) -> None:
        self._subject, self._quantity, self._sign, self._problem = subject, quantity, sign, subject.solver.problem
        self._real = quantity.term_in(self._problem)
        first = next(subject.cell_sets(region))
        self.row = first.values_at(self._problem.grid.cheapest(first, first.allowed))
        self.best = self._objective_at(self.row)
        self.bound, self.obstacle = -math.inf, ""
        for done, cells in enumerate(subject.cell_sets(region), start=1):
            try:
                self._maximise(cells, clock)
            except Undecided as obstacle:
                self.bound, self.obstacle = self._bound(cells), str(obstacle)
                for rest in subject.cell_sets(region._replace(boxes=_hull(region.boxes[done:]))):
                    self._start(rest)
                    self.bound = max(self.bound, self._bound(rest))
                break
        self.bound = max(self.bound, self.best)

    def _start(self, cells: CellSet) -> None:
        self._search: RegionSearch = search_for(self._problem.forest, self._goal(), cells.allowed, cells.costs)

    def _maximise(self, cells: CellSet, clock: Clock) -> None:
        self._start(cells)
        while (point := self._search.next_point(clock)) is not None:
            if (objective := self._objective_at(row := cells.values_at(point))) > self.best:
                self.best, self.row = objective, row
                if not self._search.raise_goal(self._goal()):
                    self._start(cells)
            else:
                self._search.reject()

    def _bound(self, cells: CellSet) -> float:
        """Return an upper bound on the objective in what the unfinished search of some cells has left."""
        problem, structure = self._problem, self._problem.structure
        if (form := problem.forms[self._real]) is None:
            ends = [self._sign * end for end in bounds_within(problem.forest, structure, self._real, cells)]
            return math.inf if math.isnan(ends[0]) else max(ends)
        self._search.advance(1)
        return min(self._search.bound + self._sign * form.offset + 2 * form.error, structure.size_of(self._real))

    def _goal(self) -> Goal | NonlinearGoal:
        return self._problem.goal((self._real > self.best if self._sign > 0 else self._real < -self.best,))

    def _objective(self, decision: Decision) -> float:
        return self._sign * self._quantity.unsigned(decision)

    def _objective_at(self, row: Reals) -> float:
        (decision,) = self._subject.solver.decisions(row[None])
        assert decision is not None
        return self._objective(decision)

    def replayed(self, region: Region) -> tuple[Example, ...]:
        require_inside(rows := with_whole_categories(self._subject, self.row[None], region), region)
        return self._subject.replayed(rows, lambda own: self._objective(own) == self.best)


def _hull(boxes: Sequence[Box[int]]) -> list[Box[int]]:
    """Return one box around the boxes, or none if there are none."""
    return [{column: union([box[column] for box in boxes]) for column in first} for first in boxes[:1]]
