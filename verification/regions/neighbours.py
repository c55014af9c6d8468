"""The search around one row. It needs only a `RegionSolver`, so it may run in another process."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from hcpn.support.arrays import Flags, Reals
from hcpn.support.budget import Clock, Undecided
from hcpn.support.wording import abridged
from verification.regions.changes import Change
from verification.regions.domain import Domain
from verification.regions.grid import CellSet, rounded_inwards
from verification.regions.nonlinear.goals import NonlinearGoal
from verification.regions.options import Sizes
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
        self,
        solver: RegionSolver,
        domain: Domain,
        everything: CellSet,
        is_categorical: Flags,
        change: Change,
        timeout: float,
    ) -> None:
        self._solver, self._everything, self._change, self._timeout = solver, everything, change, timeout
        self._grid, self._domain = solver.problem.grid, domain
        self._is_category = is_categorical[self._grid.axis_of]

    def within(self, radii: Sizes, rows: Reals) -> Iterator[Found]:
        return self._around_each(rows, self._within, radii)

    def nearest(self, scales: Sizes, rows: Reals) -> Iterator[Found]:
        return self._around_each(rows, self._nearest, scales)

    def _around_each(
        self, rows: Reals, search: Callable[[Reals, Reals, Decision], Found], sizes: Sizes
    ) -> Iterator[Found]:
        def around(row: Reals, own: Decision | None) -> Found:
            if strays := self._domain.outside(row):
                return Found(own, obstacle=f"the row itself lies outside the domain, in {abridged(strays)}")
            return Found(None, obstacle=_FAULTY) if own is None else search(sizes.at(row), row, own)

        return map(around, rows, self._solver.decisions(rows))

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

    def _ball(self, row: Reals, radii: Reals) -> CellSet:
        grid, everything, domain = self._grid, self._everything, self._domain
        own, radius, has_row = row[grid.axis_of], radii[grid.axis_of], grid.has(row)
        is_free = (radius == np.inf) | (self._is_category & (radius >= 1) & ~np.isnan(own) & ~grid.is_missing)
        with np.errstate(all="ignore"):
            lows, highs = np.maximum(everything.lows, own - radius), np.minimum(everything.highs, own + radius)
        lows, highs = rounded_inwards(lows, highs, domain.integers[grid.axis_of])
        may_rise, may_fall = domain.may_rise[grid.axis_of], domain.may_fall[grid.axis_of]
        may_go = (may_rise & may_fall) | (may_rise & (grid.lows > own)) | (may_fall & (grid.highs < own))
        allowed = has_row | (everything.allowed & may_go & (is_free | ((lows <= highs) & ~self._is_category)))
        lows = np.where(has_row, own, np.where(is_free, everything.lows, lows))
        highs = np.where(has_row, own, np.where(is_free, everything.highs, highs))
        return grid.cell_set(allowed, lows, highs, row)

    def _changing(self, own: Decision, ball: CellSet, clock: Clock) -> Reals | None:
        rows = self._solver.find([Case(goal, ball) for goal in self._goals(own)], partial(self._change, own), clock)
        return None if rows is None else rows[0]

    def _goals(self, own: Decision) -> Sequence[Goal | NonlinearGoal]:
        solver, tolerance = self._solver, self._change.tolerance
        if tolerance is None:
            return solver.goals_for(own.prediction, False)
        reals = [(each.term_in(solver.problem), each.unsigned(own)) for each in self._change.quantities]
        changes = [change for real, value in reals for change in (real - value, value - real)]
        return [solver.problem.goal((change > tolerance,)) for change in changes]
