"""A bound on a goal by Lagrangian relaxation (dual decomposition) of the constraint that all trees see one input.

Each tree picks its own best leaf, less a multiplier for each branch on the way. Each axis picks its own best cell,
whose price is the sum of the multipliers of all branches that it would take. At a real input the prices make up for at
least what the trees lose, so any multipliers give a valid bound. A deflected subgradient method raises them where trees
and axes disagree, which lowers the bound towards that of the linear programme. The goal's rows are combined into one,
with more weight on those that fall short. A budget has a multiplier too, the toll: each cell's price is less by the
toll on its share of the budget, and the bound is greater by the toll on all of it.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from hcpn.jit.kernels import Integers, part
from hcpn.support.arrays import Reals
from verification.regions.forest import (
    AXIS,
    BY_SEGMENTS,
    CUT,
    FIRST,
    GOES_LEFT,
    GOES_RIGHT,
    LAST,
    MISSING,
    NEVER_ARRIVES,
    RIGHT,
    SIDE,
    START,
    Forest,
    Nodes,
    side_among,
)
from verification.regions.knapsack import EPSILON
from verification.regions.pruning import MISSING_CELL, NODE, NODES, ORIGIN, SPLITS, Goal, LiveForest

#: The share of the last direction that is kept, how far a row's weight moves in a round, and the least total weight.
_DEFLECTION, _WEIGHT_STEP, _LEAST_WEIGHT = 0.65, 0.2, 0.001
#: The budget is one constraint against many trees, so its multiplier takes steps that are so many times as long.
_TOLL_STEP = 30.0


class Relaxation(NamedTuple):
    """The state of the subgradient method."""

    #: By node of the forest and side. They are the warm start of the next subproblem.
    kept_multipliers: Reals
    #: By live split and side: the multipliers, and the direction in which they move.
    multipliers: Reals
    directions: Reals
    #: By live split: how much its tree has gained by going against the axis's pick. Branching uses it.
    conflicts: Reals
    #: By live node: the most that its subtree gives, less the multipliers on the way.
    subtree_values: Reals
    #: By live cell: the sum of the multipliers of the branches that it takes.
    prices: Reals
    #: By row of the goal: its weight, and by how much the trees' leaves and the axes' point exceed its limit.
    weights: Reals
    tree_slacks: Reals
    point_slacks: Reals
    #: By axis: the live cell that it picks.
    picks: Integers
    #: The multiplier of the budget, and its direction.
    toll: Reals

    @classmethod
    def room_for(cls, forest: Forest, goal: Goal) -> Relaxation:
        nodes, rows, axes = len(forest.nodes), len(goal.limits), len(forest.ends) - 1
        shapes = ((nodes // 2, 2), (nodes // 2, 2), nodes // 2, nodes, forest.ends[-1] + axes)
        by_row = (np.ones(rows) / max(rows, 1), np.empty(rows), np.empty(rows))
        return cls._make(
            [np.zeros((nodes, 2)), *(np.empty(s) for s in shapes), *by_row, np.empty(axes, np.int64), np.zeros(2)]
        )


@part
def load_multipliers(live: LiveForest, relaxation: Relaxation) -> None:
    """Start a subproblem from the multipliers with which the last one ended."""
    relaxation.toll[1] = 0.0
    for split in range(live.counts[SPLITS]):
        for side in range(2):
            relaxation.multipliers[split, side] = relaxation.kept_multipliers[live.splits[split, ORIGIN], side]
            relaxation.directions[split, side] = 0.0
        relaxation.conflicts[split] = 0.0


@part
def store_multipliers(live: LiveForest, relaxation: Relaxation) -> None:
    for split in range(live.counts[SPLITS]):
        for side in range(2):
            relaxation.kept_multipliers[live.splits[split, ORIGIN], side] = relaxation.multipliers[split, side]


@part
def dual_bound(forest: Forest, goal: Goal, live: LiveForest, relaxation: Relaxation, costs: Reals) -> float:
    """Solve the relaxed problem, and return its value with a margin for rounding.

    At no input does the weighted sum of the goal's rows exceed that of their limits by more.
    """
    splits, multipliers, values, prices = (
        live.splits,
        relaxation.multipliers,
        relaxation.subtree_values,
        relaxation.prices,
    )
    node_count, axis_ends, limits = live.counts[NODES], live.axis_ends, goal.limits
    total = all_multipliers = toll = relaxation.toll[0]
    operations = 8 * node_count + 4 * axis_ends[-1] + 4 * len(limits) + 8
    for node in range(node_count):
        values[node] = 0.0
    for row in range(len(limits)):
        weight = relaxation.weights[row]
        total -= weight * limits[row]
        for node in range(node_count):
            values[node] += weight * live.gains[node, row]
    for cell in range(axis_ends[-1]):
        prices[cell] = 0.0
    for split in range(live.counts[SPLITS]):
        node, left, right = splits[split, NODE], multipliers[split, GOES_LEFT], multipliers[split, GOES_RIGHT]
        first, last, missing = splits[split, FIRST], splits[split, LAST], splits[split, MISSING]
        values[node] = max(values[node + 1] - left, values[splits[split, RIGHT]] - right)
        all_multipliers += left + right
        # Prices are entered as differences, which `_pick_cell` adds up along the axis.
        if missing == BY_SEGMENTS:
            segments, axis = forest.segments, splits[split, AXIS]
            operations += 2 * (last - first)
            for each in range(first, last):
                side = segments[each, SIDE]
                if side != NEVER_ARRIVES:
                    multiplier = left if side == GOES_LEFT else right
                    prices[live.numbers[segments[each, START] + axis]] += multiplier
                    prices[live.numbers[segments[each + 1, START] + axis]] -= multiplier
            continue
        prices[first] += left
        prices[splits[split, CUT]] += right - left
        prices[last] -= right
        if missing != NEVER_ARRIVES:
            prices[splits[split, MISSING_CELL]] += multipliers[split, missing]
    for axis in range(len(relaxation.picks)):
        relaxation.picks[axis] = pick = _pick_cell(prices, live, costs, toll, axis_ends[axis], axis_ends[axis + 1])
        total += prices[pick]
    for tree in range(len(goal.trees)):
        total += values[live.roots[tree]]
    bound: float = total + EPSILON * operations * (2 * all_multipliers + goal.magnitude)
    return bound


@part
def _pick_cell(prices: Reals, live: LiveForest, costs: Reals, toll: float, first: int, end: int) -> int:
    """Return an axis's cell with the highest price less its toll, and among those the one that costs least."""
    best, cells, total = first, live.cells, 0.0
    for cell in range(first, end - 1):
        total += prices[cell]
        prices[cell] = price = total - toll * live.shares[cells[cell]] if toll else total
        if price >= prices[best] and (price > prices[best] or costs[cells[cell]] < costs[cells[best]]):
            best = cell
    return best


@part
def _side_picked(segments: Nodes, splits: Integers, cells: Integers, split: int, picks: Integers) -> Any:
    """Return the side of a live split that its axis's pick takes."""
    cell, first, missing = picks[splits[split, AXIS]], splits[split, FIRST], splits[split, MISSING]
    if missing == BY_SEGMENTS:
        return side_among(segments, first, cells[cell])
    if cell == splits[split, MISSING_CELL]:
        return missing
    if first <= cell < splits[split, LAST]:
        return GOES_LEFT if cell < splits[split, CUT] else GOES_RIGHT
    return NEVER_ARRIVES


@part
def subgradient(forest: Forest, goal: Goal, live: LiveForest, relaxation: Relaxation) -> float:
    """Update the direction from where trees and axes disagree, and the slacks. Return its squared length."""
    segments, splits, cells, positions = forest.segments, live.splits, live.cells, live.positions
    multipliers, directions, values = relaxation.multipliers, relaxation.directions, relaxation.subtree_values
    picks, tree_slacks, point_slacks = relaxation.picks, relaxation.tree_slacks, relaxation.point_slacks
    for row in range(len(goal.limits)):
        tree_slacks[row] = point_slacks[row] = -goal.limits[row]
    for split in range(live.counts[SPLITS]):
        picked = _side_picked(segments, splits, cells, split, picks)
        for side in range(2):
            directions[split, side] = _DEFLECTION * directions[split, side] - (side == picked)
    for tree in range(len(goal.trees)):
        best = at_point = live.roots[tree]
        while positions[best] >= 0:
            split = positions[best]
            right = splits[split, RIGHT]
            lead = values[right] - multipliers[split, GOES_RIGHT] - (values[best + 1] - multipliers[split, GOES_LEFT])
            side = GOES_RIGHT if lead > 0 else GOES_LEFT
            directions[split, side] += 1.0
            if side != _side_picked(segments, splits, cells, split, picks):
                relaxation.conflicts[split] += abs(lead) + multipliers[split, side]
            best = best + 1 if side == GOES_LEFT else right
        while positions[at_point] >= 0:
            split = positions[at_point]
            goes_left = _side_picked(segments, splits, cells, split, picks) == GOES_LEFT
            at_point = at_point + 1 if goes_left else splits[split, RIGHT]
        for row in range(len(goal.limits)):
            tree_slacks[row] += live.gains[best, row]
            point_slacks[row] += live.gains[at_point, row]
    length = 0.0
    if goal.budget < np.inf:
        excess = -1.0
        for pick in picks:
            excess += live.shares[cells[pick]]
        relaxation.toll[1] = direction = _DEFLECTION * relaxation.toll[1] + excess
        length += _TOLL_STEP * direction * direction if relaxation.toll[0] > 0 or direction > 0 else 0.0
    for split in range(live.counts[SPLITS]):
        for side in range(2):
            direction = directions[split, side]
            length += direction * direction if multipliers[split, side] > 0 or direction > 0 else 0.0
    return length


@part
def take_step(relaxation: Relaxation, split_count: int, step: float) -> None:
    """Move the multipliers and the rows' weights. Both stay non-negative, which is all that the bound needs."""
    multipliers, weights, slacks = relaxation.multipliers, relaxation.weights, relaxation.tree_slacks
    for split in range(split_count):
        for side in range(2):
            multipliers[split, side] = max(0.0, multipliers[split, side] + step * relaxation.directions[split, side])
    relaxation.toll[0] = max(0.0, relaxation.toll[0] + _TOLL_STEP * step * relaxation.toll[1])
    spread, total, row_count = EPSILON, 0.0, len(weights)
    for row in range(row_count):
        spread = max(spread, abs(slacks[row]))
    for row in range(row_count):
        weights[row] = weight = weights[row] * (1 - _WEIGHT_STEP * slacks[row] / spread) + _LEAST_WEIGHT / row_count
        total += weight
    for row in range(row_count):
        weights[row] /= total
