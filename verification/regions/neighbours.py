"""The search around one row. It needs only a `RegionSolver`, so it may run in another process."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from hcpn.jit.kernels import Integers
from hcpn.support.arrays import Flags, Reals
from hcpn.support.budget import Clock, Undecided
from hcpn.support.wording import abridged
from verification.regions.changes import Change
from verification.regions.cheapest import Cheapest
from verification.regions.domain import Domain
from verification.regions.grid import CellSet, rounded_inwards
from verification.regions.nonlinear.goals import NonlinearGoal
from verification.regions.options import Sizes
from verification.regions.pruning import Goal
from verification.regions.search import Case
from verification.regions.solver import Decision, RegionSolver

#: What the size of a change is: the greatest move of a feature, the sum of the moves, or their number.
Cost: TypeAlias = Literal["max", "sum", "count"]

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

    def nearest(self, scales: Sizes, rows: Reals, cost: Cost) -> Iterator[Found]:
        return self._around_each(rows, partial(self._nearest, cost), scales)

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

    def _nearest(self, cost: Cost, scales: Reals, row: Reals, own: Decision) -> Found:
        moves, clock = self._moves(row, scales), Clock(self._timeout)
        if cost == "max":
            return self._by_greatest(moves._replace(allowed=moves.allowed & (moves.costs < np.inf)), own, clock)
        if cost == "sum":
            return self._by_sum(moves._replace(allowed=moves.allowed & (moves.costs < np.inf)), own, clock)
        return self._by_sum(moves._replace(costs=np.where(self._grid.has(row), 0.0, 1.0)), own, clock)

    def _moves(self, row: Reals, scales: Reals) -> CellSet:
        """Return the cells that a row may move to, each narrowed to its nearest value, and with that move's size."""
        grid, whole = self._grid, self._ball(row, np.where(np.isnan(row) | (scales == 0), 0.0, np.inf))
        values, stays = np.clip(row[grid.axis_of], whole.lows, whole.highs), grid.has(row)
        with np.errstate(all="ignore"):
            sizes = np.where(stays, 0.0, np.where(self._is_category, 1.0, whole.costs) / scales[grid.axis_of])
        return CellSet(stays | (whole.allowed & np.isfinite(values)), values, values, row, sizes)

    def _by_sum(self, moves: CellSet, own: Decision, clock: Clock) -> Found:
        def is_witness(point: Integers) -> bool:
            (decision,) = self._solver.decisions(moves.lows[point][None])
            return decision is not None and self._change(own, decision)

        def require_no_fault(reach: float) -> None:
            self._solver.require_no_fault([self._up_to(moves, reach)], clock)

        start, obstacle = np.flatnonzero(self._grid.has(moves.preferred)), None
        search = Cheapest(self._solver.problem, self._goals(own), moves.allowed, moves.costs, start, is_witness)
        try:
            search.minimise(clock, require_no_fault)
        except Undecided as error:
            obstacle = str(error)
        witness = None if search.point is None else moves.lows[search.point]
        return Found(own, witness, obstacle, search.cost, search.at_least)

    def _up_to(self, moves: CellSet, size: float) -> CellSet:
        return self._grid.cell_set(moves.allowed & (moves.costs <= size), moves.lows, moves.highs, moves.preferred)

    def _by_greatest(self, moves: CellSet, own: Decision, clock: Clock) -> Found:
        """Find the nearest witness by bisection over the distances to cells. A fault beyond it does no harm."""
        radii = np.append(np.unique(moves.costs[moves.allowed]), np.inf)
        safe, unsafe = -1, len(radii) - 1
        witness, distance, obstacle = None, math.inf, None
        try:
            while unsafe - safe > 1:
                middle = (safe + unsafe) // 2
                ball = self._up_to(moves, radii[middle])
                if fault := self._solver.fault_in(ball, clock):
                    unsafe, obstacle = middle, fault
                elif (found := self._changing(own, ball, clock)) is None:
                    safe = middle
                else:
                    is_used = ball.allowed & (moves.lows == found[self._grid.axis_of])
                    witness, distance, obstacle = found, float(moves.costs[is_used].max(initial=0.0)), None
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
        if self._change.label is not None:
            return solver.goals_for(self._change.label, True)
        if tolerance is None:
            return solver.goals_for(own.prediction, False)
        reals = [(each.term_in(solver.problem), each.unsigned(own)) for each in self._change.quantities]
        changes = [change for real, value in reals for change in (real - value, value - real)]
        return [solver.problem.goal((change > tolerance,)) for change in changes]
