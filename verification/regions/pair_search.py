"""The search among pairs of inputs that differ only in some features."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import pairwise

import numpy as np

from hcpn.support.arrays import Reals
from hcpn.support.budget import Clock, Undecided
from hcpn.terms.term import Term
from verification.regions.answers import Example
from verification.regions.domain import Region
from verification.regions.encoding import EncodedProblem
from verification.regions.local_search import point_above
from verification.regions.nonlinear.trends import Trend, trend_of
from verification.regions.quantities import Quantity
from verification.regions.search import Case
from verification.regions.solver import Predicate
from verification.regions.subject import Subject
from verification.regions.witnesses import OUTSIDE_THE_QUESTION, require_pair, with_whole_categories

#: The seconds after which the search for a move of more than a tolerance makes way for a local search.
_QUICK = 1.0


class Pairs:
    """The pairs of inputs in a region that differ only in the `free` features, and the time left to search them."""

    def __init__(
        self, subject: Subject, free: Sequence[int], region: Region, compared: Sequence[Quantity], timeout: float
    ) -> None:
        self.subject, self._free, self._region = subject, free, region
        solver, self.clock, (box,) = subject.solver, Clock(timeout), region.boxes
        self.is_linear = all(solver.problem.forms[own.term_in(solver.problem)] for own in compared)
        self.problem = EncodedProblem(solver.program, free, box, with_losses=not self.is_linear)
        self.cells = self.problem.grid.within(box, region.integers, region.typical(subject.preferred))
        solver.require_no_fault(subject.cell_sets(region), self.clock)

    def refuting(self, cases: Iterable[Case], refutes: Predicate) -> tuple[Example, ...]:
        """Return two inputs that refute a claim, or none if it holds."""
        return self._replayed(self.subject.solver.find(cases, refutes, self.clock, self.problem), refutes)

    def further_apart(
        self, tolerance: float, quantities: Sequence[Quantity], refutes: Predicate
    ) -> tuple[Example, ...]:
        """Return two inputs between which some quantity moves by more than a tolerance, or none if there are none."""
        problem, solver = self.problem, self.subject.solver
        reals = [(own.term_in(problem, 0), own.term_in(problem, 1)) for own in quantities]
        # By symmetry, let the first input have the greater quantity.
        cases = [
            Case(problem.goal_of_lead(one - other > tolerance, one, tolerance), self.cells) for one, other in reals
        ]
        if self.is_linear:
            return self.refuting(cases, refutes)

        def moves(rows: Reals) -> Reals:
            one, other = (
                np.array(
                    [[own.unsigned(each) for own in quantities] for each in solver.decisions(rows[:, axes]) if each]
                )
                for axes in problem.axes
            )
            with np.errstate(all="ignore"):
                return np.asarray(np.abs(one - other).max(axis=1))

        with suppress(Undecided):
            rows = solver.find(cases, refutes, Clock(min(_QUICK, self.clock.left / 4)), problem)
            return self._replayed(rows, refutes)
        if (point := point_above(tolerance, moves, problem.grid, self.cells, self.clock)) is None:
            return self.refuting(cases, refutes)
        return self._replayed(self.cells.values_at(point)[problem.axes], refutes)

    def _replayed(self, rows: Reals | None, refutes: Predicate) -> tuple[Example, ...]:
        if rows is None:
            return ()
        require_pair(rows := with_whole_categories(self.subject, rows, self._region), self._region, self._free)
        return self.subject.replayed(rows, refutes)


class Steps:
    """The pairs that lie in adjacent cells of one feature. A quantity is monotonic if it is on each of them."""

    def __init__(self, pairs: Pairs, column: int, quantity: Quantity, increasing: bool) -> None:
        self._pairs, self._column, self._quantity = pairs, column, quantity
        #: 1 if the first input, whose unsigned quantity must not be the greater, has the lower value of the feature.
        self._order = 1 if increasing == (quantity.sign > 0) else -1

    def fall(self) -> tuple[Example, ...]:
        """Return two inputs on which the quantity moves the wrong way, with the lower value first; or none."""
        quantity, problem = self._quantity, self._pairs.problem
        cases = self._cases(quantity.term_in(problem, 0), quantity.term_in(problem, 1))
        examples = self._pairs.refuting(cases, lambda one, other: quantity.unsigned(one) > quantity.unsigned(other))
        examples = examples[:: self._order]
        if examples and not examples[0].row[self._column] < examples[1].row[self._column]:
            raise Undecided(OUTSIDE_THE_QUESTION)
        return examples

    def followed_trend(self) -> Trend | None:
        """Return the trend of a quantity that is not linear, if half of the time shows that every sum keeps to it.

        The sums then keep to it over any number of steps, so its slack does not add up.
        """
        pairs, problem = self._pairs, self._pairs.problem
        if pairs.is_linear or not (trend := trend_of(self._quantity.term_in(problem), problem.structure)):
            return None
        cases = []
        for own, way in trend.lowering.items():
            other = problem.twins[own].other
            cases += [] if way.rise else self._cases(own, other)
            cases += [] if way.fall else self._cases(own, other, is_mirrored=True)
        try:
            stray = pairs.subject.solver.find(cases, lambda *_: True, Clock(pairs.clock.left / 2), problem)
        except Undecided:
            return None
        return trend if stray is None else None

    def _cases(self, first: Term, second: Term, is_mirrored: bool = False) -> list[Case]:
        """Make a case for each step in which `first` exceeds `second`. `is_mirrored` exchanges the two inputs."""
        problem, cells = self._pairs.problem, self._pairs.cells
        goal = problem.goal_of_lead(first > second, first, 0.0)
        one, other = problem.grid.ends[problem.axes[:, self._column]].tolist()
        steps = pairwise(np.flatnonzero(cells.allowed[one : problem.grid.missing[self._column]]).tolist())
        is_rising = (self._order > 0) != is_mirrored
        return [Case(goal, cells, (one + a, other + b) if is_rising else (one + b, other + a)) for a, b in steps]
