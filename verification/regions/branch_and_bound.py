"""Branch and bound: split a region, depth first, until a subproblem has a point that meets the goal or none can."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from hcpn.jit.kernels import Integers, borrowing_kernel, outer_part, part
from hcpn.support.arrays import Flags, Reals
from verification.regions.forest import AXIS, CUT, Forest
from verification.regions.knapsack import cost_of
from verification.regions.points import goes_right, meets
from verification.regions.pruning import NODES, OPEN, ORIGIN, SPLITS, Goal, LiveForest, prune
from verification.regions.relaxation import (
    Relaxation,
    dual_bound,
    load_multipliers,
    store_multipliers,
    subgradient,
    take_step,
)

#: What becomes of a subproblem, and why the kernel returns.
UNDECIDED, FOUND, EXHAUSTED = range(3)
#: Positions in `Subproblems.counts`. `IS_REJECTED` says that the point found in the top one was no witness after all.
WAITING, EFFORT, IS_REJECTED = range(3)
#: The fields of a waiting subproblem: its depth, and the branch of the forest that it takes.
_DEPTH, _SPLIT, _IS_RIGHT = range(3)
_NEVER = 2**62

#: Polyak steps aim this share of the first bound below zero. They shrink after so many rounds without progress.
_OVERSHOOT, _SHRINKING, _PATIENCE = 0.1, 0.7, 3
#: A subproblem is split once so many rounds leave this share of its bound. The root's bound is worth more work.
_ROUNDS, _STALLED, _STALLED_AT_FIRST = 10, 0.9, 0.98
#: The limits for one subproblem, so that the clock is read often enough.
_MOST_ROUNDS, _MOST_EFFORT = 300, 2**24


class Subproblems(NamedTuple):
    """The stack of open subproblems. Each is an ancestor of the one last visited, with one axis narrowed."""

    counts: Integers
    waiting: Integers
    #: For each waiting subproblem, an upper bound on the goal's row, if it has just one.
    bounds: Reals
    #: For each cell, the depth at which the current path rules it out: 0 for the region itself.
    ruled_out: Integers
    allowed: Flags
    #: For each cell, how undesirable it is in a witness.
    costs: Reals
    point: Integers
    scratch: Reals

    @classmethod
    def of(cls, forest: Forest, allowed: Flags, costs: Reals) -> Subproblems:
        """Make a stack with the whole region. Each split rules out a cell, so the number of cells bounds its depth."""
        waiting, bounds = np.empty((len(allowed) + 2, 3), np.int64), np.empty(len(allowed) + 2)
        waiting[0], bounds[0] = (1, -1, 0), np.inf
        point, scratch = np.empty(len(forest.ends) - 1, np.int64), np.empty((2, len(forest.starts)))
        return cls(np.array([1, 0, 0]), waiting, bounds, allowed * _NEVER, allowed.copy(), costs, point, scratch)


@borrowing_kernel
def branch_and_bound(
    forest: Forest, goal: Goal, stack: Subproblems, live: LiveForest, relaxation: Relaxation, until: int
) -> int:
    """Search until the effort, in visits of nodes, reaches `until`. A subproblem with a point stays on the stack."""
    counts, waiting = stack.counts, stack.waiting
    while counts[WAITING] and counts[EFFORT] < until:
        top = counts[WAITING] - 1
        depth = waiting[top, _DEPTH]
        _enter(forest, stack.ruled_out, stack.allowed, depth, waiting[top, _SPLIT], waiting[top, _IS_RIGHT])
        counts[EFFORT] += len(stack.allowed) + 8 * len(goal.trees)
        outcome = EXHAUSTED
        if prune(forest, goal, stack.allowed, stack.costs, live):
            outcome = _bound_subproblem(forest, goal, stack, live, relaxation)
        if outcome == FOUND:
            return FOUND
        counts[WAITING], counts[IS_REJECTED] = top, 0
        if outcome == UNDECIDED and live.counts[OPEN] >= 0:
            split = _branching_split(live, relaxation.conflicts, relaxation.prices)
            is_right = goes_right(forest, split, live.cells[relaxation.picks[forest.nodes[split, AXIS]]])
            for position in (top, top + 1):
                waiting[position, _DEPTH], waiting[position, _SPLIT] = depth + 1, split
                waiting[position, _IS_RIGHT] = is_right == (position > top)
            stack.bounds[top + 1], counts[WAITING] = stack.bounds[top], top + 2
    return UNDECIDED if counts[WAITING] else EXHAUSTED


@part
def _enter(forest: Forest, ruled_out: Integers, allowed: Flags, depth: int, split: int, is_right: int) -> None:
    """Backtrack to a depth, and allow only the cells that take one side of a split."""
    for cell in range(len(allowed)):
        allowed[cell] = ruled_out[cell] >= depth
        ruled_out[cell] = _NEVER if allowed[cell] else ruled_out[cell]
    if split >= 0:
        axis = forest.nodes[split, AXIS]
        for cell in range(forest.ends[axis], forest.ends[axis + 1]):
            if allowed[cell] and goes_right(forest, split, cell) != is_right:
                allowed[cell], ruled_out[cell] = False, depth


@outer_part
def _bound_subproblem(forest: Forest, goal: Goal, stack: Subproblems, live: LiveForest, relaxation: Relaxation) -> int:
    """Run the subgradient method on the top subproblem until its bound stalls, and try each point that it picks."""
    top = stack.counts[WAITING] - 1
    depth, outcome = stack.waiting[top, _DEPTH], UNDECIDED
    best, earlier, first, step_scale, idle = np.inf, np.inf, 0.0, 1.0, 0
    load_multipliers(live, relaxation)
    for done in range(min(_MOST_ROUNDS, _ROUNDS + _MOST_EFFORT // (1 + live.counts[NODES] * len(goal.limits)))):
        stack.counts[EFFORT] += live.counts[NODES] + live.axis_ends[-1]
        bound = dual_bound(forest, goal, live, relaxation, stack.costs)
        if bound < 0:
            outcome = EXHAUSTED
            break
        length = subgradient(forest, goal, live, relaxation)
        first, idle = first if done else bound, idle + 1
        if bound < best:
            best, idle = bound, 0
            _fix_cells(live.axis_ends, live.cells, relaxation, stack.ruled_out, depth, bound)
        if not stack.counts[IS_REJECTED] and _try_picks(forest, goal, stack, live, relaxation):
            outcome = FOUND
            break
        if done % _ROUNDS == _ROUNDS - 1:
            if best > earlier * (_STALLED if depth > 1 else _STALLED_AT_FIRST):
                break
            earlier = best
        if length == 0:
            break
        if idle == _PATIENCE:
            step_scale, idle = step_scale * _SHRINKING, 0
        take_step(relaxation, live.counts[SPLITS], step_scale * (bound + _OVERSHOOT * first) / length)
    store_multipliers(live, relaxation)
    if len(goal.limits) == 1:
        stack.bounds[top] = min(stack.bounds[top], best + goal.limits[0])
    return outcome


@outer_part
def _try_picks(forest: Forest, goal: Goal, stack: Subproblems, live: LiveForest, relaxation: Relaxation) -> bool:
    """Whether the point that the axes have picked meets the goal. It is left in `stack.point`."""
    for row in range(len(goal.limits)):
        if relaxation.point_slacks[row] < 0:
            return False
    for axis in range(len(stack.point)):
        stack.point[axis] = live.cells[relaxation.picks[axis]]
    return cost_of(stack.point, stack.costs) <= goal.budget and meets(forest, goal, stack.point, stack.scratch)


@part
def _fix_cells(
    axis_ends: Integers, cells: Integers, relaxation: Relaxation, ruled_out: Integers, depth: int, bound: float
) -> None:
    """Reduced-cost fixing: rule out each cell whose price is below the pick's by more than the bound."""
    for axis in range(len(relaxation.picks)):
        for cell in range(axis_ends[axis], axis_ends[axis + 1] - 1):
            if relaxation.prices[relaxation.picks[axis]] - relaxation.prices[cell] > bound:
                ruled_out[cells[cell]] = depth


@part
def _branching_split(live: LiveForest, conflicts: Reals, by_cut: Reals) -> Any:
    """Choose the split to branch on: on the axis with the most conflicts, the one at their median cut.

    `by_cut` is scratch space, with room for each live cell.
    """
    splits, axis_ends, count = live.splits, live.axis_ends, live.counts[SPLITS]
    for cell in range(axis_ends[-1]):
        by_cut[cell] = 0.0
    for split in range(count):
        by_cut[splits[split, CUT]] += conflicts[split]
    cut, most = -1, 0.0
    for axis in range(len(axis_ends) - 1):
        first, end = axis_ends[axis], axis_ends[axis + 1]
        for cell in range(first + 1, end):
            by_cut[cell] += by_cut[cell - 1]
        if by_cut[end - 1] > most:
            cut, most = first, by_cut[end - 1]
    while most and by_cut[cut] < most / 2:
        cut += 1
    chosen, most = count - 1, 0.0
    for split in range(count):
        if splits[split, CUT] == cut and conflicts[split] > most:
            chosen, most = split, conflicts[split]
    return splits[chosen, ORIGIN] if count else live.counts[OPEN]
