"""The search around one row. It needs only a `RegionSolver`, so it may run in another process."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from hcpn.support.arrays import Flags, Reals
from hcpn.support.budget import Clock, Undecided
from verification.regions.changes import Change
from verification.regions.grid import Domain
from verification.regions.nonlinear.goals import NonlinearGoal
from verification.regions.pruning import Goal
from verification.regions.search import Case
from verification.regions.solver import Decision, RegionSolver

_FAULTY = "on the row itself the net does more, or less, than add constants and decide: verify shows any fault"


class Found(NamedTuple):
    """The decision on the row itself, a witness that changes it, and why the search is not complete."""

    own: Decision | None
    witness: Reals | None = None
    obstacle: str | None = None
    distance: float = math.inf
    at_least: float = 0.0


class Neighbours:
    """Searches balls around rows. Two categories are at distance 1, and a missing value is infinitely far away."""

    def __init__(
        self, solver: RegionSolver, everything: Domain, is_categorical: Flags, change: Change, timeout: float
    ) -> None:
        self._solver, self._everything, self._change, self._timeout = solver, everything, change, timeout
        self._grid = solver.problem.grid
        self._is_category = is_categorical[self._grid.axis_of]
        #: A thread cannot be interrupted, so this tells it to start on no further row.
        self.is_abandoned = False

    def within(self, radii: Reals, rows: Reals) -> list[Found]:
        return self._around_each(rows, partial(self._within, radii))

    def nearest(self, scales: Reals, rows: Reals) -> list[Found]:
        return self._around_each(rows, partial(self._nearest, scales))

    def _around_each(self, rows: Reals, search: Callable[[Reals, Decision], Found]) -> list[Found]:
        pairs = takewhile(lambda _: not self.is_abandoned, zip(rows, self._solver.decisions(rows), strict=True))
        return [Found(None, obstacle=_FAULTY) if own is None else search(row, own) for row, own in pairs]

    def _within(self, radii: Reals, row: Reals, own: Decision) -> Found:
        ball, clock = self._ball(row, radii), Clock(self._timeout)
        try:
            self._solver.require_no_fault([ball], clock)
            return Found(own, self._changing(own, ball, clock))
        except Undecided as obstacle:
            return Found(own, obstacle=str(obstacle))

    def _nearest(self, scales: Reals, row: Reals, own: Decision) -> Found:
        """Find the nearest witness by bisection over the distances to cells. A fault beyond it does no harm."""
        whole, scale = self._ball(row, np.full(len(row), np.finfo(np.float64).max)), scales[self._grid.axis_of]
        values = np.clip(row[self._grid.axis_of], whole.lows, whole.highs)
        with np.errstate(all="ignore"):
            distances = np.where(whole.costs == 0, 0.0, np.where(self._is_category, 1.0, whole.costs) / scale)
        distances[~whole.allowed] = np.inf
        radii = np.append(np.unique(distances[distances < np.inf]), np.inf)
        safe, unsafe, clock = -1, len(radii) - 1, Clock(self._timeout)
        witness, distance, obstacle = None, math.inf, None
        try:
            while unsafe - safe > 1:
                middle = (safe + unsafe) // 2
                ball = whole._replace(allowed=distances <= radii[middle], lows=values, highs=values)
                if fault := self._solver.fault_in(ball, clock):
                    unsafe, obstacle = middle, fault
                elif (found := self._changing(own, ball, clock)) is None:
                    safe = middle
                else:
                    is_used = ball.allowed & (values == found[self._grid.axis_of])
                    witness, distance, obstacle = found, float(distances[is_used].max()), None
                    unsafe = int(np.searchsorted(radii, distance))
        except Undecided as error:
            obstacle = str(error)
        return Found(own, witness, obstacle, distance, float(radii[safe + 1]))

    def _ball(self, row: Reals, radii: Reals) -> Domain:
        grid, everything = self._grid, self._everything
        own, radius = row[grid.axis_of], radii[grid.axis_of]
        has_row = ((grid.lows <= own) & (own <= grid.highs)) | (np.isnan(own) & grid.is_missing)
        is_free = (radius == np.inf) | (self._is_category & (radius >= 1) & ~np.isnan(own) & ~grid.is_missing)
        with np.errstate(all="ignore"):
            lows, highs = np.maximum(grid.lows, own - radius), np.minimum(grid.highs, own + radius)
        allowed = has_row | np.where(is_free, everything.allowed, (lows <= highs) & ~self._is_category)
        lows = np.where(has_row, own, np.where(is_free, everything.lows, lows))
        highs = np.where(has_row, own, np.where(is_free, everything.highs, highs))
        return grid.domain(allowed, lows, highs, row)

    def _changing(self, own: Decision, ball: Domain, clock: Clock) -> Reals | None:
        rows = self._solver.find([Case(goal, ball) for goal in self._goals(own)], partial(self._change, own), clock)
        return None if rows is None else rows[0]

    def _goals(self, own: Decision) -> Sequence[Goal | NonlinearGoal]:
        solver, tolerance = self._solver, self._change.tolerance
        if tolerance is None:
            return solver.goals_for(own.prediction, False)
        reals = [(each.term_in(solver.problem), each.unsigned(own)) for each in self._change.quantities]
        changes = [change for real, value in reals for change in (real - value, value - real)]
        return [solver.problem.goal((change > tolerance,)) for change in changes]
