"""Coordinate ascent on a goal of one row: a quick, incomplete search for points that meet it. Nothing trusts it."""

from __future__ import annotations

import sys
from typing import Any, NamedTuple

import numpy as np

from hcpn.jit.kernels import Integers, borrowing_kernel, part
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
)
from verification.regions.points import goes_right
from verification.regions.pruning import Goal

#: Heights that differ by less than this share of a goal's magnitude count as equal.
_TIE = 1e-9


class Ascent(NamedTuple):
    """The height of a point is what its leaves add to the goal's row."""

    #: The trees of the goal, and what each leaf of the forest adds.
    trees: Integers
    gains: Reals
    tie: float
    #: The point that climbs, and the last one that was high enough.
    point: Integers
    found: Integers
    #: The heights around the point, and the stack of the scan that finds them.
    heights: Reals
    pending: Integers

    @classmethod
    def on(cls, forest: Forest, goal: Goal) -> Ascent:
        (row,), leaves = goal.coefficients, np.flatnonzero(forest.nodes[:, AXIS] == NO_AXIS)
        gains = (forest.values * row[forest.sums[np.searchsorted(forest.roots, leaves, side="right") - 1]]).sum(axis=1)
        (point, found), cells = np.empty((2, len(forest.ends) - 1), np.int64), forest.ends[-1] + 1
        tie = _TIE * goal.magnitude + sys.float_info.min
        return cls(goal.trees, gains, tie, point, found, np.empty(cells), np.empty((cells, 2), np.int64))

    def heights_around(self, forest: Forest, point: Integers) -> Reals:
        """Return for each cell the height of a point if only that cell's axis moves there."""
        self.point[:] = point
        _scan(forest, self)
        return self.heights[:-1]


@borrowing_kernel
def _scan(forest: Forest, ascent: Ascent) -> None:
    """Fill the `heights` for the point. They are entered as differences, and then added up along the cells."""
    nodes, point, heights, height = forest.nodes, ascent.point, ascent.heights, 0.0
    for cell in range(len(heights)):
        heights[cell] = 0.0
    for tree in ascent.trees:
        node = leaf = forest.roots[tree]
        while nodes[leaf, AXIS] != NO_AXIS:
            leaf = _child(forest, leaf, goes_right(forest, leaf, point[nodes[leaf, AXIS]]))
        gain = ascent.gains[nodes[leaf, RIGHT]]
        height += gain
        while node != leaf:
            is_right = leaf >= nodes[node, RIGHT]
            _scan_branch(forest, ascent, node, GOES_LEFT if is_right else GOES_RIGHT, gain)
            node = _child(forest, node, is_right)
    for cell in range(len(heights)):
        heights[cell] = height = height + heights[cell]


@part
def _child(forest: Forest, split: int, is_right: bool) -> Any:
    return np.int64(forest.nodes[split, RIGHT]) if is_right else split + 1


@part
def _scan_branch(forest: Forest, ascent: Ascent, split: int, side: int, gain: float) -> None:
    """Enter the leaves that the point reaches if it takes the other side of a split, by a move on that axis alone."""
    nodes, pending, axis = forest.nodes, ascent.pending, forest.nodes[split, AXIS]
    pending[0, 0], pending[0, 1], waiting = split, side, 1
    while waiting:
        waiting -= 1
        split, side = pending[waiting, 0], pending[waiting, 1]
        node = _child(forest, split, side == GOES_RIGHT)
        while nodes[node, AXIS] != NO_AXIS:
            if nodes[node, AXIS] == axis:
                pending[waiting, 0], pending[waiting, 1] = node, GOES_RIGHT
                split, side, node, waiting = node, GOES_LEFT, node + 1, waiting + 1
            else:
                node = _child(forest, node, goes_right(forest, node, ascent.point[nodes[node, AXIS]]))
        _raise_side(forest, ascent.heights, split, side, ascent.gains[nodes[node, RIGHT]] - gain)


@part
def _raise_side(forest: Forest, heights: Reals, split: int, side: int, rise: float) -> None:
    """Raise the cells that come to a split and go to one side."""
    nodes, segments = forest.nodes, forest.segments
    if nodes[split, MISSING] == BY_SEGMENTS:
        for each in range(nodes[split, FIRST], nodes[split, LAST]):
            if segments[each, SIDE] == side:
                heights[segments[each, START]] += rise
                heights[segments[each + 1, START]] -= rise
        return
    heights[nodes[split, FIRST if side == GOES_LEFT else CUT]] += rise
    heights[nodes[split, CUT if side == GOES_LEFT else LAST]] -= rise
    if nodes[split, MISSING] == side:
        end = forest.ends[nodes[split, AXIS] + 1]
        heights[end - 1] += rise
        heights[end] -= rise


@borrowing_kernel
def first_reached(
    forest: Forest, ascent: Ascent, limit: float, allowed: Flags, axis: int, cells: Integers, starts: Integers
) -> int:
    """Return the first of some cells of one axis at which a point is found as high as the limit, or else their number.

    The other axes climb among the `allowed` cells, from each of the `starts`. The point is left in `found`.
    """
    point, heights, count = ascent.point, ascent.heights, len(cells)
    for start in range(len(starts) if count else 0):
        for each in range(len(point)):
            point[each] = starts[start, each]
        point[axis], is_rising = cells[count - 1], True
        while is_rising:
            _scan(forest, ascent)
            position = 0
            while position < count and heights[cells[position]] < limit:
                position += 1
            if position == count:
                is_rising = _step(forest.ends, ascent, allowed, axis, cells[:count])
                continue
            point[axis], count = cells[position], position
            for each in range(len(point)):
                ascent.found[each] = point[each]
            if not count:
                return 0
            point[axis] = cells[count - 1]
    return count


@part
def _step(ends: Integers, ascent: Ascent, allowed: Flags, axis: int, cells: Integers) -> bool:
    """Make the move that raises the point most. False if none does."""
    point, heights = ascent.point, ascent.heights
    moved, best, highest = -1, -1, heights[point[axis]] + ascent.tie
    for cell in cells:
        if heights[cell] > highest:
            moved, best, highest = axis, cell, heights[cell]
    for other in range(len(point)):
        for cell in range(ends[other], ends[other + 1] if other != axis else 0):
            if heights[cell] > highest and allowed[cell]:
                moved, best, highest = other, cell, heights[cell]
    if moved >= 0:
        point[moved] = best
    return moved >= 0
