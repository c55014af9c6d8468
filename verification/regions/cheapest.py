"""The witness whose cells have the least sum of costs."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from hcpn.jit.kernels import Integers
from hcpn.support.arrays import Flags, Reals
from hcpn.support.budget import Clock
from verification.regions.forest import Forest
from verification.regions.knapsack import cost_of
from verification.regions.nonlinear.goals import NonlinearGoal
from verification.regions.pruning import Goal
from verification.regions.search import PointCheck, RegionSearch, search_for

#: The effort, in visits of nodes, that a search which proves nothing may take. It is a few milliseconds.
_BRIEF = 2**20
#: A budget grows by the first factor while its searches take less than the effort below, and then by the second.
_FAST, _SLOW, _SLIGHT = 2.0, 1.5, 2**18


class Cheapest:
    """Iterative deepening on the cost. Within each budget, every witness that is found lowers the budget below itself.

    `point` is the best witness so far, and `cost` its cost. The `start` is the point that costs nothing.
    """

    def __init__(
        self,
        forest: Forest,
        goals: Sequence[Goal | NonlinearGoal],
        allowed: Flags,
        costs: Reals,
        start: Integers,
        is_witness: PointCheck,
    ) -> None:
        self._forest, self._goals, self._start, self._is_witness = forest, list(goals), start, is_witness
        self._allowed, self._costs, self._steps = allowed, costs, np.unique(costs[allowed])
        self._is_whole, self._effort = not (self._steps % 1).any(), 0
        self.point: Integers | None = None
        self.cost = math.inf

    def take(self, point: Integers) -> None:
        self.point, self.cost = point, cost_of(point, self._costs)

    def improve_briefly(self, clock: Clock, most_points: int | None = None) -> None:
        """Look for cheaper witnesses for a moment, and drop each goal that turns out to have none left."""
        self._goals = [goal for goal in self._goals if not self._search(goal, math.inf, clock, _BRIEF, most_points)]

    def lower_bounds(self, clock: Clock) -> Iterator[float]:
        """Search, and yield rising bounds below which no witness lies. The last is `cost`, which is then the least."""
        self.improve_briefly(clock, most_points=1)
        dearest = np.maximum.reduceat(np.where(self._allowed, self._costs, 0.0), self._forest.ends[:-1])
        most, budget, growth = cost_of(np.arange(len(dearest)), dearest), -1.0, _FAST
        while self._goals and budget < min(most, self._below(self.cost)):
            budget, self._effort = self._after(max(budget, 0.0), growth), 0
            for goal in self._goals:
                self._search(goal, budget, clock)
            growth = _FAST if self._effort < _SLIGHT else _SLOW
            yield min(self.cost, budget + self._is_whole)
        yield self.cost

    def _after(self, budget: float, growth: float) -> float:
        """Return the next budget. It takes in at least one more cell, if there is one."""
        dearer = self._steps[self._steps > budget][:1].tolist()
        budget = max(budget * growth, math.nextafter(budget, math.inf), *dearer)
        return float(np.ceil(budget)) if self._is_whole else budget

    def _below(self, cost: float) -> float:
        """Return the most that a point can cost which is cheaper than that."""
        below = math.nextafter(cost, -math.inf)
        return float(math.floor(below)) if self._is_whole else below

    def _search(
        self,
        goal: Goal | NonlinearGoal,
        budget: float,
        clock: Clock,
        max_effort: float = math.inf,
        most_points: int | None = None,
    ) -> bool:
        """Take the cheapest witness of a goal within a budget, and return whether none cheaper is left.

        The exact test takes longer than finding a point and seldom fails. So at first only the last point gets it.
        """
        for passes in (lambda _: True, self._is_witness):
            limited = _within(goal, min(budget, self._below(self.cost)))
            search = search_for(self._forest, limited, self._allowed, self._costs)
            points: list[Integers] = []
            try:
                for point in islice(self._descent(search, goal, passes, clock, max_effort), most_points):
                    points.append(point)
            finally:  # a search that runs out of time keeps its best witness
                witness = next(filter(self._is_witness, reversed(points)), None)
                if witness is not None:
                    self.take(witness)
            self._effort += search.effort
            if not points or witness is points[-1]:
                return search.is_exhausted
        return False

    def _descent(
        self, search: RegionSearch, goal: Goal | NonlinearGoal, passes: PointCheck, clock: Clock, max_effort: float
    ) -> Iterator[Integers]:
        """Yield ever cheaper points that meet the goal and pass a test."""
        while (found := search.next_point(clock, max_effort)) is not None:
            if (point := next(filter(passes, [search.simplified(found, self._start), found]), None)) is None:
                search.reject()
            else:
                yield point
                search.raise_goal(_within(goal, self._below(cost_of(point, self._costs))))


def _within(goal: Goal | NonlinearGoal, budget: float) -> Goal | NonlinearGoal:
    if isinstance(goal, NonlinearGoal):
        return goal._replace(linear=goal.linear._replace(budget=budget))
    return goal._replace(budget=budget)
