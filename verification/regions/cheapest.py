"""The witness whose cells have the least sum of costs."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterator, Sequence

import numpy as np

from hcpn.jit.kernels import Integers
from hcpn.support.arrays import Flags, Reals
from hcpn.support.budget import Clock
from verification.regions.forest import Forest
from verification.regions.knapsack import cost_of
from verification.regions.nonlinear.goals import NonlinearGoal
from verification.regions.pruning import Goal
from verification.regions.search import PointCheck, search_for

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

    def improve_briefly(self, clock: Clock, is_one_enough: bool = False) -> None:
        """Look for cheaper witnesses for a moment, and drop each goal that turns out to have none left."""
        self._goals = [goal for goal in self._goals if not self._search(goal, math.inf, clock, _BRIEF, is_one_enough)]

    def lower_bounds(self, clock: Clock) -> Iterator[float]:
        """Search, and yield rising bounds below which no witness lies. The last is `cost`, which is then the least."""
        self.improve_briefly(clock, is_one_enough=True)
        dearest = np.maximum.reduceat(np.where(self._allowed, self._costs, 0.0), self._forest.ends[:-1])
        most, budget, growth = cost_of(np.arange(len(dearest)), dearest), -1.0, _FAST
        while self._goals and budget < min(most, self._limit):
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

    @property
    def _limit(self) -> float:
        """The most that a better witness can cost."""
        below = min(math.nextafter(self.cost, -math.inf), sys.float_info.max)
        return float(math.floor(below)) if self._is_whole else below

    def _search(
        self,
        goal: Goal | NonlinearGoal,
        budget: float,
        clock: Clock,
        max_effort: float = math.inf,
        is_one_enough: bool = False,
    ) -> bool:
        """Take ever cheaper witnesses of a goal within a budget. Return whether none is left."""
        search = search_for(self._forest, _within(goal, min(budget, self._limit)), self._allowed, self._costs)
        while (point := search.next_point(clock, max_effort)) is not None:
            witness = next(filter(self._is_witness, [search.simplified(point, self._start), point]), None)
            if witness is None:
                search.reject()
                continue
            self.take(witness)
            if is_one_enough:
                break
            search.raise_goal(_within(goal, self._limit))
        self._effort += search.effort
        return search.is_exhausted


def _within(goal: Goal | NonlinearGoal, budget: float) -> Goal | NonlinearGoal:
    if isinstance(goal, NonlinearGoal):
        return goal._replace(linear=goal.linear._replace(budget=budget))
    return goal._replace(budget=budget)
