"""The forest pruned to one subproblem's cells, and the interval bounds that this gives on its sums."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hcpn.jit.kernels import Integers, outer_part, part
from hcpn.support.arrays import Flags, Reals
from verification.regions.forest import (
    AXIS,
    BY_SEGMENTS,
    CUT,
    FIRST,
    GOES_LEFT,
    GOES_RIGHT,
    LAST,
    MISSING,
    NO_AXIS,
    RIGHT,
    SIDE,
    START,
    Forest,
    Nodes,
)
from verification.regions.knapsack import share_out

#: Positions in `LiveForest.counts`. `OPEN` is a split of the forest below which a sum that matters can change, or -1.
NODES, SPLITS, OPEN = range(3)
#: A live split has these fields after those of the forest's. `ORIGIN` is its node there. Its cells are live ones,
#: and a test of a set counts as cutting its axis at the very start.
NODE, ORIGIN, MISSING_CELL = range(6, 9)


class Goal(NamedTuple):
    """Constraints that the sums of every witness satisfy. Only the `trees`, and the sums that `matters` marks, count.

    Each sum, rounded as the net rounds it, lies from `lowest` to `highest`. Each row of `coefficients`, applied to the
    leaves' values alone, gives at least its limit. `magnitude` bounds every intermediate result.
    The costs of the witness's cells add up to at most the `budget`. If that is finite, then along each axis the costs
    must not rise before their least, nor fall after it, and the missing value is its axis's only cell or not allowed.
    """

    trees: Integers
    matters: Flags
    lowest: Reals
    highest: Reals
    coefficients: Reals
    limits: Reals
    magnitude: float
    budget: float = np.inf


class LiveForest(NamedTuple):
    """The nodes that a subproblem's cells can reach, in the forest's order.

    `splits` has the nodes below which the goal's rows differ, and any other counts as a leaf. Live cells are numbered
    axis by axis, with a spare number after each axis. `numbers[cell + axis]` is that of the first live cell from there
    on, and `cells` leads back.
    """

    counts: Integers
    numbers: Integers
    cells: Integers
    axis_ends: Integers
    roots: Integers
    origins: Integers
    rights: Integers
    #: For each node its position in `splits`, or -1.
    positions: Integers
    pending: Integers
    splits: Integers
    #: What each leaf adds to each row.
    gains: Reals
    least: Reals
    greatest: Reals
    #: Within a budget: the share of it that each cell takes, each axis's cheapest live cell, and the share that the
    #: path to each pending branch takes.
    shares: Reals
    cheapest: Integers
    spent: Reals

    @classmethod
    def room_for(cls, forest: Forest, goal: Goal) -> LiveForest:
        nodes, cells, sums = len(forest.nodes), forest.ends[-1] + len(forest.ends), len(forest.starts)
        shapes = (3, cells, cells, len(forest.ends), len(goal.trees) + 1, nodes, nodes, nodes, nodes, (nodes // 2, 9))
        reals = np.empty((nodes, len(goal.limits))), np.empty(sums), np.empty(sums)
        budgeted = np.zeros(cells), np.empty(len(forest.ends), np.int64), np.empty(cells)
        return cls._make([*(np.empty(shape, np.int64) for shape in shapes), *reals, *budgeted])


@part
def added(total: float, addend: float, is_single: bool) -> float:
    """Add as the net does, in single or double precision."""
    return np.float64(np.float32(total + addend)) if is_single else total + addend


@outer_part
def prune(forest: Forest, goal: Goal, allowed: Flags, costs: Reals, live: LiveForest) -> bool:
    """Fill `live` for the allowed cells. Return False if the bounds on the sums rule the goal out.

    Rounding is monotonic, so adding up each tree's greatest value as the net would gives a true bound.
    """
    has_budget = goal.budget < np.inf
    if has_budget and not share_out(forest.ends, costs, goal.budget, allowed, live.shares):
        return False
    if not _number_cells(forest.ends, allowed, live.numbers, live.cells, live.axis_ends):
        return False
    if has_budget:
        _find_cheapest(live, costs)
    _copy_trees(forest, goal.trees, live, has_budget)
    _bound_sums(forest, goal, live)
    for each in range(len(forest.starts)):
        if live.greatest[each] < goal.lowest[each] or live.least[each] > goal.highest[each]:
            return False
    _list_splits(forest.nodes, forest.ends, live)
    return True


@part
def _number_cells(ends: Integers, allowed: Flags, numbers: Integers, cells: Integers, axis_ends: Integers) -> bool:
    """Number the allowed cells, as `LiveForest` has them. Return False if an axis has none."""
    axis_ends[0] = count = 0
    for axis in range(len(ends) - 1):
        first, end = count, ends[axis + 1]
        for cell in range(ends[axis], end):
            numbers[cell + axis], cells[count] = count, cell
            count += allowed[cell]
        if count == first:
            return False
        numbers[end + axis] = count
        axis_ends[axis + 1] = count = count + 1
    return True


@part
def _find_cheapest(live: LiveForest, costs: Reals) -> None:
    for axis in range(len(live.axis_ends) - 1):
        best = live.axis_ends[axis]
        for cell in range(best + 1, live.axis_ends[axis + 1] - 1):
            best = cell if costs[live.cells[cell]] < costs[live.cells[best]] else best
        live.cheapest[axis] = best


@part
def _copy_trees(forest: Forest, trees: Integers, live: LiveForest, has_budget: bool) -> None:
    """Copy the live nodes of the trees, without the splits that have only one live branch.

    A branch is not live if the cheapest way to it is beyond the budget.
    """
    nodes, numbers, origins, pending, count = forest.nodes, live.numbers, live.origins, live.pending, 0
    for position in range(len(trees)):
        live.roots[position], pending[0], live.spent[0], waiting = count, -1, 0.0, 1
        while waiting:
            waiting -= 1
            node, spent = forest.roots[trees[position]], live.spent[waiting]
            if pending[waiting] >= 0:
                live.rights[pending[waiting]], node = count, nodes[origins[pending[waiting]], RIGHT]
            while nodes[node, AXIS] != NO_AXIS:
                has_left, has_right = _cells_by_side(forest, node, numbers)
                if has_left and has_right:
                    extra = _extra_share(forest, node, live) if has_budget else 0.0
                    if spent + abs(extra) > 1:
                        has_left = extra > 0
                    else:
                        origins[count], pending[waiting], live.spent[waiting] = node, count, spent + max(extra, 0.0)
                        count, waiting, spent = count + 1, waiting + 1, spent - min(extra, 0.0)
                node = node + 1 if has_left else nodes[node, RIGHT]
            origins[count], live.rights[count] = node, -1
            count += 1
    live.roots[-1] = live.counts[NODES] = count


@part
def _cells_by_side(forest: Forest, split: int, numbers: Integers) -> tuple[int, int]:
    """Count the live cells that a split sends left, and those that it sends right."""
    nodes, segments = forest.nodes, forest.segments
    axis, first, last, side = nodes[split, AXIS], nodes[split, FIRST], nodes[split, LAST], nodes[split, MISSING]
    if side == BY_SEGMENTS:
        left = right = 0
        for each in range(first, last):
            size = numbers[segments[each + 1, START] + axis] - numbers[segments[each, START] + axis]
            left += size * (segments[each, SIDE] == GOES_LEFT)
            right += size * (segments[each, SIDE] == GOES_RIGHT)
        return left, right
    cut, spare = numbers[nodes[split, CUT] + axis], forest.ends[axis + 1] + axis
    missing = numbers[spare] - numbers[spare - 1]
    left = cut - numbers[first + axis] + missing * (side == GOES_LEFT)
    return left, numbers[last + axis] - cut + missing * (side == GOES_RIGHT)


@part
def _extra_share(forest: Forest, split: int, live: LiveForest) -> float:
    """Return the least share among the live cells that a split sends right, less the least among those sent left."""
    nodes, segments, axis = forest.nodes, forest.segments, forest.nodes[split, AXIS]
    first, cut, last = nodes[split, FIRST], nodes[split, CUT], nodes[split, LAST]
    if nodes[split, MISSING] != BY_SEGMENTS:
        return _least_share(live, axis, cut, last) - _least_share(live, axis, first, cut)
    left = right = np.inf
    for each in range(first, last):
        least = _least_share(live, axis, segments[each, START], segments[each + 1, START])
        left = min(left, least) if segments[each, SIDE] == GOES_LEFT else left
        right = min(right, least) if segments[each, SIDE] == GOES_RIGHT else right
    return right - left


@part
def _least_share(live: LiveForest, axis: int, start: int, end: int) -> float:
    """Return the least share of the live cells from `start` to `end`: that of the nearest to the axis's cheapest."""
    first, last = live.numbers[start + axis], live.numbers[end + axis] - 1
    return live.shares[live.cells[min(max(live.cheapest[axis], first), last)]] if first <= last else np.inf


@part
def _bound_sums(forest: Forest, goal: Goal, live: LiveForest) -> None:
    """Find each sum's least and greatest value, tree by tree, and what each live leaf adds to each row."""
    gains, lows, highs, row_count = live.gains, live.least, live.greatest, len(goal.limits)
    live.counts[OPEN] = -1
    for each in range(len(lows)):
        lows[each] = highs[each] = forest.starts[each]
    for node in range(live.counts[NODES]):
        for row in range(row_count):
            gains[node, row] = 0.0
    for position in range(len(goal.trees)):
        root = live.roots[position]
        for column in range(forest.values.shape[1]):
            each, least, greatest = forest.sums[goal.trees[position], column], np.inf, -np.inf
            for node in range(root, live.roots[position + 1]):
                if live.rights[node] < 0:
                    value = forest.values[forest.nodes[live.origins[node], RIGHT], column]
                    least, greatest = min(least, value), max(greatest, value)
                    for row in range(row_count):
                        gains[node, row] += goal.coefficients[row, each] * value
            is_single = forest.is_single[each]
            lows[each], highs[each] = added(lows[each], least, is_single), added(highs[each], greatest, is_single)
            if least < greatest and goal.matters[each]:
                live.counts[OPEN] = live.origins[root]


@part
def _list_splits(nodes: Nodes, ends: Integers, live: LiveForest) -> None:
    """List the live splits below which the leaves' gains differ, children before their parents."""
    gains, positions, splits, numbers, count = live.gains, live.positions, live.splits, live.numbers, 0
    for node in range(live.counts[NODES] - 1, -1, -1):
        right, positions[node] = live.rights[node], -1
        if right < 0:
            continue
        is_flat = positions[node + 1] < 0 and positions[right] < 0
        for row in range(gains.shape[1] if is_flat else 0):
            gains[node, row] = gain = gains[right, row]
            is_flat &= gains[node + 1, row] == gain
        if is_flat:
            continue
        origin = live.origins[node]
        axis, first, last, missing = (
            nodes[origin, AXIS],
            nodes[origin, FIRST],
            nodes[origin, LAST],
            nodes[origin, MISSING],
        )
        if missing == BY_SEGMENTS:
            cut = live.axis_ends[axis]
        else:
            first, cut, last = numbers[first + axis], numbers[nodes[origin, CUT] + axis], numbers[last + axis]
        splits[count, AXIS], splits[count, FIRST], splits[count, CUT], splits[count, LAST] = axis, first, cut, last
        splits[count, NODE], splits[count, RIGHT], splits[count, ORIGIN] = node, right, origin
        splits[count, MISSING], splits[count, MISSING_CELL] = missing, numbers[ends[axis + 1] + axis - 1]
        positions[node], count = count, count + 1
    live.counts[SPLITS] = count
