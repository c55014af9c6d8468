"""The search for the smallest change of one row, by each cost."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Literal, TypeAlias

import numpy as np

from hcpn.jit.kernels import Integers
from hcpn.support.arrays import Flags, Reals
from hcpn.support.budget import Clock, Undecided
from verification.regions.cheapest import Cheapest
from verification.regions.grid import CellSet
from verification.regions.neighbours import Found, Neighbours
from verification.regions.options import Sizes
from verification.regions.rounding import round_number
from verification.regions.solver import Decision

#: What the size of a change is: the greatest move of a feature, the sum of the moves, or their number.
Cost: TypeAlias = Literal["max", "sum", "count"]


def nearest(neighbours: Neighbours, scales: Sizes, rows: Reals, cost: Cost) -> Iterator[Found]:
    return neighbours.around_each(rows, partial(_smallest_change, neighbours, cost), scales)


def _smallest_change(neighbours: Neighbours, cost: Cost, scales: Reals, row: Reals, own: Decision) -> Found:
    search, obstacle = _Search(neighbours, scales, row, own), None
    try:
        {"max": search.by_greatest, "sum": search.by_sum, "count": search.by_count}[cost]()
    except Undecided as error:
        obstacle = str(error)
    if search.point is None:
        return Found(own, None, obstacle, math.inf, search.at_least)
    rounded = search.rounded(search.point)
    witness = rounded if cost == "count" else search.values[search.point]
    return Found(own, witness, obstacle, search.distance, search.at_least, rounded)


class _Search:
    """No tree tells the values of a cell apart, so only the one that is nearest to the row's own need be tried.

    `point` has the cells of the best witness so far. It lies at `distance`, and none is nearer than `at_least`.
    """

    def __init__(self, neighbours: Neighbours, scales: Reals, row: Reals, own: Decision) -> None:
        self._neighbours, self._solver, self._row, self._own = neighbours, neighbours.solver, row, own
        self._clock, self._goals = Clock(neighbours.timeout), neighbours.change.goals(self._solver, own)
        self._grid = grid = self._solver.problem.grid
        self._cells = cells = neighbours.ball(row, np.where(np.isnan(row) | (scales == 0), 0.0, np.inf))
        self.values, self._stays = np.clip(row[grid.axis_of], cells.lows, cells.highs), grid.has(row)
        self._allowed = self._stays | (cells.allowed & np.isfinite(self.values))
        with np.errstate(all="ignore"):
            moves = np.where(neighbours.is_category, 1.0, cells.costs) / scales[grid.axis_of]
        self._sizes = np.where(self._stays, 0.0, moves)
        self._is_finite = self._allowed & (self._sizes < np.inf)
        self.point: Integers | None = None
        self.distance, self.at_least = math.inf, 0.0

    def by_greatest(self) -> None:
        """Bisect over the distances to cells. A fault beyond the nearest witness does no harm."""
        radii = [*np.unique(self._sizes[self._is_finite]).tolist(), math.inf]
        safe, unsafe, obstacle = -1, len(radii) - 1, None
        while unsafe - safe > 1:
            middle = (safe + unsafe) // 2
            ball = self._only(self._is_finite & (self._sizes <= radii[middle]))
            if fault := self._solver.fault_in(ball, self._clock):
                unsafe, obstacle = middle, fault
            elif (found := self._neighbours.changing(self._own, self._goals, ball, self._clock)) is None:
                safe, self.at_least = middle, radii[middle + 1]
            else:
                self.point = np.flatnonzero(self._grid.has(found))
                self.distance, obstacle = float(self._sizes[self.point].max()), None
                unsafe = radii.index(self.distance)
        if obstacle:
            raise Undecided(obstacle)

    def by_sum(self) -> None:
        self._minimise(self._is_finite, self._sizes)

    def by_count(self) -> None:
        self._minimise(self._allowed, np.where(self._stays, 0.0, 1.0))
        with suppress(Undecided):  # the count is proved already
            if self.point is not None:
                self._shorten(self.point)

    def _minimise(self, allowed: Flags, costs: Reals) -> None:
        search = self._cheapest(allowed, costs)
        try:
            for bound in search.lower_bounds(self._clock):
                self._solver.require_no_fault([self._only(allowed & (costs <= bound))], self._clock)
                self.at_least = bound
        finally:
            self.point, self.distance = search.point, search.cost

    def _shorten(self, point: Integers) -> None:
        """Look briefly for a lesser sum of as many moves: first of the same features, and then of any.

        Each move costs 1, and its size adds so little that all of the witness's together come to a half.
        """
        is_same_feature = (~self._stays[point])[self._grid.axis_of]
        for among in (self._stays | is_same_feature, True):
            if not 0 < (total := sum(self._sizes[point].tolist())) < math.inf:
                return
            with np.errstate(over="ignore"):
                costs = np.where(self._stays, 0.0, 1 + self._sizes / total / 2)
            search = self._cheapest(self._allowed & among & (self._sizes <= total), costs)
            search.take(point)
            search.improve_briefly(self._clock)
            assert search.point is not None
            self.point = point = search.point

    def _cheapest(self, allowed: Flags, costs: Reals) -> Cheapest:
        forest, start = self._solver.problem.forest, np.flatnonzero(self._stays)
        return Cheapest(forest, self._goals, allowed, costs, start, self._is_witness)

    def _is_witness(self, point: Integers) -> bool:
        (decision,) = self._solver.decisions(self.values[point][None])
        return decision is not None and self._neighbours.change(self._own, decision)

    def _only(self, allowed: Flags) -> CellSet:
        return self._cells._replace(allowed=allowed, lows=self.values, highs=self.values)

    def rounded(self, point: Integers) -> Reals:
        """Return a row in the same cells, with short numbers for the features that move."""
        row: Reals = self.values[point]
        for axis in np.flatnonzero(~(self._stays | self._neighbours.is_category)[point]).tolist():
            cell = point[axis]
            row[axis] = round_number(self._cells.lows.item(cell), self._cells.highs.item(cell), self._row.item(axis))
        return row
