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
    #: The witness in round numbers.
    rounded: Reals | None = None


def obstacle_at(row: Reals, own: Decision | None, domain: Domain) -> str | None:
    """Return why no question about a row can be answered, if that is so. `own` is the decision on it."""
    if strays := domain.outside(row):
        return f"the row itself lies outside the domain, in {abridged(strays)}"
    return _FAULTY if own is None else None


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
        self.solver, self._everything, self.change, self.timeout = solver, everything, change, timeout
        self._grid, self._domain = solver.problem.grid, domain
        #: For each cell, whether its feature has categories.
        self.is_category = is_categorical[self._grid.axis_of]

    def within(self, radii: Sizes, rows: Reals) -> Iterator[Found]:
        return self.around_each(rows, self._within, radii)

    def around_each(
        self, rows: Reals, search: Callable[[Reals, Reals, Decision], Found], sizes: Sizes
    ) -> Iterator[Found]:
        def around(row: Reals, own: Decision | None) -> Found:
            obstacle = obstacle_at(row, own, self._domain)
            return Found(own, obstacle=obstacle) if obstacle or own is None else search(sizes.at(row), row, own)

        return map(around, rows, self.solver.decisions(rows))

    def _within(self, radii: Reals, row: Reals, own: Decision) -> Found:
        ball, clock = self.ball(row, radii), Clock(self.timeout)
        try:
            self.solver.require_no_fault([ball], clock)
            return Found(own, self.changing(own, self.change.goals(self.solver, own), ball, clock))
        except Undecided as obstacle:
            return Found(own, obstacle=str(obstacle))

    def ball(self, row: Reals, radii: Reals) -> CellSet:
        grid, everything, domain = self._grid, self._everything, self._domain
        own, radius, has_row = row[grid.axis_of], radii[grid.axis_of], grid.has(row)
        is_free = (radius == np.inf) | (self.is_category & (radius >= 1) & ~np.isnan(own) & ~grid.is_missing)
        with np.errstate(all="ignore"):
            lows, highs = np.maximum(everything.lows, own - radius), np.minimum(everything.highs, own + radius)
        lows, highs = rounded_inwards(lows, highs, domain.integers[grid.axis_of])
        may_rise, may_fall = domain.may_rise[grid.axis_of], domain.may_fall[grid.axis_of]
        may_go = (may_rise & may_fall) | (may_rise & (grid.lows > own)) | (may_fall & (grid.highs < own))
        allowed = has_row | (everything.allowed & may_go & (is_free | ((lows <= highs) & ~self.is_category)))
        lows = np.where(has_row, own, np.where(is_free, everything.lows, lows))
        highs = np.where(has_row, own, np.where(is_free, everything.highs, highs))
        return grid.cell_set(allowed, lows, highs, row)

    def changing(
        self, own: Decision, goals: Sequence[Goal | NonlinearGoal], ball: CellSet, clock: Clock
    ) -> Reals | None:
        """Return an input in the ball that changes the decision, if there is one."""
        rows = self.solver.find([Case(goal, ball) for goal in goals], partial(self.change, own), clock)
        return None if rows is None else rows[0]
