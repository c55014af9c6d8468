"""The witness whose cells' costs have the least sum."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Sequence

import numpy as np

from hcpn.jit.kernels import Integers
from hcpn.support.arrays import Flags, Reals
from hcpn.support.budget import Clock
from verification.regions.encoding import EncodedProblem
from verification.regions.knapsack import cost_of
from verification.regions.nonlinear.goals import NonlinearGoal
from verification.regions.pruning import Goal
from verification.regions.search import PointCheck, search_for

_GROWTH = 1.5
_FIRST_TRY = 2**20


class Cheapest:
    """Searches within a growing budget, and lowers it below each witness that is found.

    `point` is the best witness so far and `cost` is its cost. No witness costs less than `at_least`.
    """

    def __init__(
        self,
        problem: EncodedProblem,
        goals: Sequence[Goal | NonlinearGoal],
        allowed: Flags,
        costs: Reals,
        own: Integers,
        is_witness: PointCheck,
    ) -> None:
        self._forest, self._goals, self._is_witness = problem.forest, list(goals), is_witness
        self._allowed, self._costs = allowed, costs
        self._own = own
        self._is_whole = bool((costs[allowed] % 1 == 0).all())
        self._step = float(costs[allowed & (costs > 0)].min(initial=math.inf))
        self._most = min(
            sum(np.maximum.reduceat(np.where(allowed, costs, 0), self._forest.ends[:-1]).tolist()) * 2,
            sys.float_info.max,
        )
        self.point: Integers | None = None
        self.cost, self.at_least = math.inf, 0.0

    def minimise(self, clock: Clock, require_no_fault: Callable[[float], None]) -> None:
        self._goals = [goal for goal in self._goals if not self._search(goal, math.inf, clock, _FIRST_TRY)]
        budget = self._step
        while self.at_least < self.cost:
            for goal in self._goals:
                self._search(goal, budget, clock)
            reached = min(self.cost, budget + 1 if self._is_whole else budget) if budget < self._most else self.cost
            require_no_fault(reached)
            self.at_least = reached
            budget = min(max(budget * _GROWTH, math.nextafter(budget, math.inf)), self._most)
            if self._is_whole:
                budget = max(float(math.floor(budget)), reached)

    def _search(self, goal: Goal | NonlinearGoal, budget: float, clock: Clock, max_effort: float = math.inf) -> bool:
        """Find the cheapest witness of a goal within a budget. Return whether the search came to its end."""
        search = search_for(self._forest, self._within(goal, budget), self._allowed, self._costs)
        while (point := search.next_point(clock, max_effort)) is not None:
            point = next(filter(self._is_witness, [search.simplified(point, self._own), point]), None)
            if point is None:
                search.reject()
            else:
                self.point, self.cost = point, float(cost_of(point, self._costs))
                if max_effort < math.inf:
                    return False
                search.raise_goal(self._within(goal, budget))
        return search.is_exhausted

    def _within(self, goal: Goal | NonlinearGoal, budget: float) -> Goal | NonlinearGoal:
        below = math.nextafter(self.cost, -math.inf)
        budget = min(budget, float(math.floor(below)) if self._is_whole else below)
        if isinstance(goal, NonlinearGoal):
            return goal._replace(linear=goal.linear._replace(budget=budget))
        return goal._replace(budget=budget)
