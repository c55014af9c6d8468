"""A box around a row that grows only where the row's decision is proved to hold.

Growth is guided by counterexamples. A box is proposed that avoids every known one, and all that local search finds. The
exact search then proves it, or shrinks it. One proof of the final box costs far less than one for each step.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from hcpn.jit.kernels import Integers
from hcpn.support.arrays import Flags, Reals
from hcpn.support.budget import Clock
from verification.regions.ascent import Ascent, first_reached
from verification.regions.forest import AXIS, NO_AXIS
from verification.regions.grid import CellSet
from verification.regions.nonlinear.goals import NonlinearGoal
from verification.regions.pruning import Goal
from verification.regions.search import search_for
from verification.regions.solver import Decision, RegionSolver

#: Local search starts from so many of the latest counterexamples.
_STARTS = 8


@dataclass
class Extension:
    """Cells of one axis that a box may take: all or none of them, or if `is_gradual` as many of the first as it can."""

    axis: int
    cells: Integers
    is_gradual: bool = False
    #: Local search has found nothing among so many of the cells.
    searched: int = 0


class GrowingBox:
    """It starts as the row's own cells among all `cells`. Another decision meets one of the `goals`, and `differs`."""

    def __init__(
        self,
        solver: RegionSolver,
        cells: CellSet,
        goals: Sequence[Goal | NonlinearGoal],
        differs: Callable[[Decision], bool],
        clock: Clock,
    ) -> None:
        self._solver, self._cells, self._goals, self._differs, self._clock = solver, cells, goals, differs, clock
        self._grid, self._forest = solver.problem.grid, solver.problem.forest
        #: The cells of the box. It is proved at every moment.
        self.allowed = self._grid.has(cells.preferred)
        self._home = np.flatnonzero(self.allowed)
        #: The points that are known to get another decision.
        self._known = np.empty((0, len(self._home)), np.int64)
        simple = [goal for goal in goals if isinstance(goal, Goal) and len(goal.limits) == 1]
        self._ascents = [Ascent.on(self._forest, goal) for goal in simple]
        self._limits = [goal.limits.item() for goal in simple]

    def axes_by_influence(self) -> list[int]:
        """Order the axes by how near a move on one alone comes to another decision, and then by their splits."""
        nearness = np.full(len(self.allowed), -np.inf)
        for ascent, limit in zip(self._ascents, self._limits, strict=True):
            slacks = ascent.heights_around(self._forest, self._home) - limit
            nearness = np.maximum(nearness, np.round(slacks / ascent.tie))
        by_axis = np.maximum.reduceat(np.where(self._cells.allowed, nearness, -np.inf), self._grid.ends[:-1])
        axes = self._forest.nodes[:, AXIS]
        return list(np.lexsort((np.bincount(axes[axes != NO_AXIS], minlength=len(by_axis)), by_axis)).tolist())

    def witness(self, axis: int) -> Reals:
        """Return an input with another decision that leaves the box only on an axis where an extension has failed."""
        return self._cells.values_at(self._obstacles(self.allowed, axis)[0])

    def extend(self, extensions: Sequence[Extension]) -> None:
        """Take each extension in turn, as far as the decision is proved to hold."""
        if len(extensions) > 1 and len(self._ascents) < len(self._goals):
            for extension in extensions:  # without local search, too much of a joint proposal would be wrong
                self.extend([extension])
            return
        # A box that shrinks may leave behind a point that stood in the way of another extension, hence the loop.
        while not np.array_equal(box := self._proposal(extensions, self._cells.allowed), self.allowed):
            self.allowed = self._proved_part(box, extensions)

    def _proved_part(self, box: Flags, extensions: Sequence[Extension]) -> Flags:
        """Search a proposal exactly, and shrink it at each counterexample. The search goes on from where it was."""
        is_grown = self._grid.axis_of == self._grid.axis_of[np.argmax(box & ~self.allowed)]
        # If only one axis has grown, its old cells need no second proof.
        is_open = ~(self.allowed & is_grown) | (box != self.allowed)[~is_grown].any()
        self._solver.require_no_fault([self._cells._replace(allowed=box & is_open)], self._clock)
        for goal in self._goals:
            search = search_for(self._forest, goal, box & is_open, self._cells.costs)
            while (point := search.next_point(self._clock)) is not None:
                if self._are_counterexamples(point[None]).all():
                    self._known = np.vstack([self._known, point])
                    search.narrow(box := self._proposal(extensions, box, point[None]))
                else:
                    search.reject()
        return box

    def _proposal(self, extensions: Sequence[Extension], within: Flags, starts: Integers | None = None) -> Flags:
        """Return the box with as much of each extension as is `within` some cells and avoids the counterexamples.

        Local search looks for more of those: from the `starts`, or else from the latest ones.
        """
        while True:
            box, first_new = self.allowed.copy(), len(self._known)
            for extension in extensions:
                self._clock.check()
                count = self._room(box, extension, within)
                if count and (starts is not None or count > extension.searched):
                    self._search_locally(box, extension.axis, extension.cells[:count], starts)
                    extension.searched = count = self._room(box, extension, within)
                box[extension.cells[:count]] = True
            if self._confirm(first_new):
                return box

    def _obstacles(self, box: Flags, axis: int) -> Integers:
        """Return the known points that lie in the box on every other axis."""
        is_inside = box[self._known]
        is_inside[:, axis] = True
        obstacles: Integers = self._known[is_inside.all(axis=1)]
        return obstacles

    def _room(self, box: Flags, extension: Extension, within: Flags) -> int:
        """Return how many of an extension's cells the box can take."""
        is_free = within.copy()
        is_free[self._obstacles(box, extension.axis)[:, extension.axis]] = False
        (stops,) = np.nonzero(~is_free[extension.cells])
        return int(stops[0]) * extension.is_gradual if len(stops) else len(extension.cells)

    def _search_locally(self, box: Flags, axis: int, cells: Integers, starts: Integers | None) -> None:
        starts = np.vstack([self._known[::-1][:_STARTS], self._home]) if starts is None else starts
        starts = np.where(box[starts], starts, self._home)
        for ascent, limit in zip(self._ascents, self._limits, strict=True):
            if len(cells) > (count := first_reached(self._forest, ascent, limit, box, axis, cells, starts)):
                self._known, cells = np.vstack([self._known, ascent.found]), cells[:count]

    def _confirm(self, first: int) -> bool:
        """Check the known points from the first on. Forget the false ones, and aim above them from now on."""
        points = self._known[first:]
        is_true = self._are_counterexamples(points)
        self._known = np.vstack([self._known[:first], points[is_true]])
        for point, (position, ascent) in product(points[~is_true], enumerate(self._ascents)):
            above = ascent.heights_around(self._forest, point)[point[0]] + ascent.tie
            self._limits[position] = max(self._limits[position], above)
        return bool(is_true.all())

    def _are_counterexamples(self, points: Integers) -> Flags:
        decisions = self._solver.decisions(self._cells.lows[points]) if len(points) else []
        return np.array([own is not None and self._differs(own) for own in decisions], np.bool_)
