"""The search for an input that meets a goal, within a time limit."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from itertools import chain, islice
from typing import NamedTuple, TypeAlias

import numpy as np

from hcpn.jit.kernels import Integers
from hcpn.support.arrays import Flags, Reals
from hcpn.support.budget import Clock
from hcpn.terms.term import Term
from verification.proof.intervals import Interval
from verification.regions.branch_and_bound import EFFORT, FOUND, IS_REJECTED, WAITING, Subproblems, branch_and_bound
from verification.regions.forest import Forest
from verification.regions.grid import CellSet, Grid
from verification.regions.linear import LinearForms
from verification.regions.nonlinear.goals import NonlinearGoal
from verification.regions.nonlinear.structure import Structure
from verification.regions.points import simplify
from verification.regions.pruning import Goal, LiveForest
from verification.regions.relaxation import Relaxation

#: The exact test of a point that meets a goal. A goal allows for rounding, so it lets a few other points through.
PointCheck: TypeAlias = Callable[[Integers], bool]

TIMEOUT = 60.0
#: The effort, in visits of nodes, between two looks at the clock. It takes a few milliseconds.
_AT_ONCE = 2**19
#: The effort that relaxing a goal anew counts as, and the most for one bound on a linear term.
_RELAXING, _TIGHTENING = 2**15, 2**21
#: A search that is not over after so many subproblems tightens its bounds, to within this share of their distance.
_QUICK, _GAP = 16, 0.002


class Case(NamedTuple):
    """A goal in a set of cells. Each of the `pinned` cells is the only one that its axis may take."""

    goal: Goal | NonlinearGoal
    cells: CellSet
    pinned: tuple[int, ...] = ()

    def allowed(self, grid: Grid) -> Flags:
        allowed = self.cells.allowed.copy()
        for cell in self.pinned:
            allowed[grid.cells_of(grid.axis_of[cell])] = False
            allowed[cell] = True
        return allowed


class RegionSearch:
    """A resumable branch and bound."""

    def __init__(self, forest: Forest, goal: Goal, allowed: Flags, costs: Reals) -> None:
        self.goal, self._forest = goal, forest
        self._stack = Subproblems.of(forest, allowed, costs)
        self._workspace = LiveForest.room_for(forest, goal), Relaxation.room_for(forest, goal)

    @property
    def is_exhausted(self) -> bool:
        return not self._stack.counts[WAITING]

    @property
    def effort(self) -> int:
        return int(self._stack.counts[EFFORT])

    @property
    def unrounded_sums(self) -> Reals:
        """The sums of the leaves' values at the point that was last found."""
        sums: Reals = self._stack.scratch[1]
        return sums

    @property
    def bound(self) -> float:
        """An upper bound on the goal's only row, over the points that may still meet the goal."""
        return float(self._stack.bounds[: self._stack.counts[WAITING]].max(initial=-math.inf))

    def next_point(self, clock: Clock, max_effort: float = math.inf) -> Integers | None:
        """Return a point that meets the goal, or None once the search is exhausted or has spent `max_effort`.

        After a point, `reject` it, `narrow` the cells or `raise_goal`.
        """
        counts = self._stack.counts
        while counts[WAITING] and counts[EFFORT] < max_effort:
            clock.check()
            if self.advance(_AT_ONCE):
                return self._stack.point.copy()
        return None

    def advance(self, effort: int) -> bool:
        until = self.effort + effort
        return branch_and_bound(self._forest, self.goal, self._stack, *self._workspace, until) == FOUND

    def reject(self) -> None:
        self._stack.counts[IS_REJECTED] = 1

    def narrow(self, allowed: Flags) -> None:
        """Go on with only these cells. What has been ruled out stays so."""
        self._stack.ruled_out[~allowed] = 0

    def simplified(self, point: Integers, cheapest: Integers) -> Integers:
        """Return a point that meets the goal too, with more of the cheapest cells. The costliest go first."""
        axes, simpler = np.flatnonzero(point != cheapest), point.copy()
        self._simplify(simpler, cheapest, axes[np.argsort(-self._stack.costs[point[axes]], kind="stable")])
        return simpler

    def _simplify(self, point: Integers, cheapest: Integers, axes: Integers) -> None:
        simplify(self._forest, self.goal, point, cheapest, axes, self._stack.scratch)

    def raise_goal(self, goal: Goal | NonlinearGoal) -> bool:
        """Go on with a stricter goal on the same trees. False if it has another shape, and needs a new search."""
        if isinstance(goal, NonlinearGoal) or len(goal.limits) != len(self.goal.limits):
            return False
        self.goal = goal
        return True


class NonlinearSearch(RegionSearch):
    """Runs the kernel on one subproblem at a time, with the goal relaxed for that subproblem's bounds on the sums.

    `known` has bounds on linear terms that hold in the whole region, from optimisation-based bound tightening.
    """

    def __init__(self, forest: Forest, goal: NonlinearGoal, allowed: Flags, costs: Reals) -> None:
        super().__init__(forest, goal.linear, allowed, costs)
        self._nonlinear, self._region, self._visited = goal, allowed, 0
        self.known: dict[Term, Interval] = {}

    def raise_goal(self, goal: Goal | NonlinearGoal) -> bool:
        if isinstance(goal, NonlinearGoal) and super().raise_goal(goal.linear):
            self._nonlinear = goal
            return True
        return False

    def advance(self, effort: int) -> bool:
        counts = self._stack.counts
        until = counts[EFFORT] + effort
        while counts[WAITING] and counts[EFFORT] < until:
            if self._is_tightening():
                continue
            if (goal := self._relaxed()) is None:
                counts[WAITING], counts[IS_REJECTED] = counts[WAITING] - 1, 0
                continue
            self.goal = goal
            if super().advance(1):
                if self._nonlinear.may_hold_at(self._stack.scratch[0]):
                    return True
                self.reject()
                super().advance(1)
        return False

    def _relaxed(self) -> Goal | None:
        """Relax the goal for the top subproblem. None if it cannot be met there."""
        counts, (live, _), linear = self._stack.counts, self._workspace, self._nonlinear.linear
        waiting, is_rejected = counts[WAITING], counts[IS_REJECTED]
        # For a goal that nothing meets, the kernel bounds the sums and drops the subproblem, which is then put back.
        live.least[:], self.goal = np.nan, linear._replace(lowest=np.full(len(linear.lowest), np.inf))
        super().advance(1)
        counts[WAITING], counts[IS_REJECTED], counts[EFFORT] = waiting, is_rejected, counts[EFFORT] + _RELAXING
        self._visited += 1
        is_possible = ((live.greatest >= linear.lowest) & (live.least <= linear.highest)).all()
        return self._nonlinear.within(live.least, live.greatest, self.known) if is_possible else None

    def _is_tightening(self) -> bool:
        """Bound one more of the goal's linear terms, if it is time for that and one is left."""
        leaves, forms = self._nonlinear.envelope.leaves, self._nonlinear.structure.forms
        if self._visited < _QUICK or len(self.known) == len(leaves):
            return False
        leaf = leaves[len(self.known)]
        self.known[leaf] = _linear_bounds(self._forest, forms, leaf, self._region, self._stack.costs)
        self._stack.counts[EFFORT] += _AT_ONCE
        return True

    def _simplify(self, point: Integers, cheapest: Integers, axes: Integers) -> None:
        linear, scratch = self._nonlinear.linear, self._stack.scratch
        for position, axis in enumerate(axes):
            before = point[axis]
            simplify(self._forest, linear, point, cheapest, axes[position : position + 1], scratch)
            if point[axis] != before and not self._nonlinear.may_hold_at(scratch[0]):
                point[axis] = before


def search_for(forest: Forest, goal: Goal | NonlinearGoal, allowed: Flags, costs: Reals) -> RegionSearch:
    if isinstance(goal, NonlinearGoal):
        return NonlinearSearch(forest, goal, allowed, costs)
    return RegionSearch(forest, goal, allowed, costs)


def bounds_within(forest: Forest, structure: Structure, real: Term, cells: CellSet) -> Interval:
    """Return bounds on a term in a set of cells, from those of the linear terms that it is made of."""
    nodes, forms = structure.in_order([real]), structure.forms
    leaves = [node for node in nodes if node.variables and forms[node]]
    known = {leaf: _linear_bounds(forest, forms, leaf, cells.allowed, cells.costs) for leaf in leaves}
    low, high = structure.enclosed(nodes, {own: structure.anywhere[own] for own in structure.sums}, known)[real]
    return float(low), float(high)


def _linear_bounds(forest: Forest, forms: LinearForms, linear: Term, allowed: Flags, costs: Reals) -> Interval:
    """Bound a linear term in the allowed cells, by a short search for each end."""
    form = forms[linear]
    assert form is not None
    matters, magnitude, anywhere = form.coefficients != 0, forms.magnitude(form), np.full(len(forest.starts), np.inf)
    trees = np.flatnonzero(matters[forest.sums].any(axis=1))
    gap, greatest = _GAP * magnitude / math.sqrt(1 + len(trees)), []
    for row in (-form.coefficients, form.coefficients):
        goal = Goal(trees, matters, -anywhere, anywhere, row[None], np.array([-magnitude]), 2 * magnitude)
        search = RegionSearch(forest, goal, allowed, costs)
        while search.effort < _TIGHTENING and search.advance(_TIGHTENING - search.effort):
            goal.limits[0] = max(goal.limits[0], row @ search.unrounded_sums) + gap
        greatest.append(max(search.bound, float(goal.limits[0])))
    return form.offset - greatest[0] - 2 * form.error, form.offset + greatest[1] + 2 * form.error


def find(
    forest: Forest, grid: Grid, cases: Iterable[Case], check_in: Callable[[CellSet], PointCheck], clock: Clock
) -> tuple[Integers, CellSet] | None:
    """Return a witness point of some case with its cells, or None if no case has one.

    Cases get growing slices of effort, round robin, so that a hard one cannot hide an easy one. There may be many, so
    each is made only when its first slice begins.
    """
    max_effort, waiting = 2 * _AT_ONCE, iter(cases)
    while first_two := list(islice(waiting, 2)):
        unsettled = []
        for case in chain(first_two, waiting):
            allowed, is_sought = case.allowed(grid), check_in(case.cells)
            search = search_for(forest, case.goal, allowed, case.cells.costs)
            while (point := search.next_point(clock, max_effort if len(first_two) > 1 else math.inf)) is not None:
                if is_sought(point):
                    simpler = search.simplified(point, grid.cheapest(case.cells, allowed))
                    return simpler if is_sought(simpler) else point, case.cells
                search.reject()
            unsettled += [] if search.is_exhausted else [case]
        waiting, max_effort = iter(unsettled), 4 * max_effort
    return None
