"""Split trees as tables of threshold tests, and a descent through those in NumPy, which waits for no compiler."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hcpn.boxes.box import Box
from hcpn.boxes.cells import confirmed_index
from hcpn.boxes.intervals import outside
from hcpn.boxes.predicates import ABOVE, AT_MOST, WITHIN, Predicate, Predicates
from hcpn.boxes.split_tree import SplitTree, binary_tree
from hcpn.support.arrays import Indices, Reals, offsets

COLUMN, LIMIT, LEFT, RIGHT = range(4)


class Tables(NamedTuple):
    """A value's code is the number of its feature's cuts below it. A feature has up to two columns of codes: a missing
    value is the least code in one, and the greatest in the other."""

    #: For each node: its column, the greatest code that goes left, and its children, which come before it.
    #: A leaf is its own children, and its limit is where its values start.
    nodes: NDArray[np.uint32]
    values: Reals
    #: The nodes of tree t are `nodes[starts[t]:starts[t + 1]]`, and the last is its root.
    starts: NDArray[np.int64]
    #: For each column of codes, its feature times 2, plus 1 if the missing value is greatest.
    columns: NDArray[np.int64]
    #: The cuts of feature f are `cuts[ends[f]:ends[f + 1]]`.
    cuts: Reals
    ends: NDArray[np.int64]


class Tree(NamedTuple):
    """A split tree whose axes are features, and a row of values for each leaf."""

    shape: SplitTree
    values: Reals


class Trees:
    """Collects trees, and numbers them."""

    def __init__(self) -> None:
        self.listed: list[Tree] = []

    def add(self, tree: SplitTree, values: Reals, features: Indices | None = None) -> int:
        """`values` has a row for each leaf, and `features` the feature of each axis, if it is another number."""
        if features is not None:
            tree = tree._replace(splits=replace(tree.splits, axis=features[tree.splits.axis].astype(np.int32)))
        self.listed.append(Tree(tree, values if len(tree.children) else values[:1]))
        return len(self.listed) - 1

    def add_boxes(self, boxes: Sequence[Box[int]], values: Sequence[Sequence[float] | None], width: int) -> int:
        """An input gets NaN unless it lies in just one box, and that has values."""
        index = confirmed_index(boxes)
        owners = [cell.members[0] if cell.settled and len(cell.members) == 1 else None for cell in index.cells]
        rows = [(None if owner is None else values[owner]) or [math.nan] * width for owner in owners]
        numbers = {cell: number for number, cell in enumerate(index.cells)}
        return self.add(binary_tree(index.root, numbers.__getitem__), np.array(rows))

    def tables(self, feature_count: int) -> Tables:
        """Each tree has its leaves first, and then its splits from the last to the root."""
        trees = [_without_sets(tree) if WITHIN in tree.splits.kind else tree for tree, _ in self.listed]
        splits = Predicates.concatenated([Predicates.of([]), *(tree.splits for tree in trees)])
        children = np.concatenate([np.empty((0, 2), np.intp), *(tree.children for tree in trees)])
        feature = splits.axis.astype(np.int64)
        split_counts = np.array([len(tree.children) for tree in trees], np.intp)
        leaf_counts, widths = np.array([own.shape for _, own in self.listed], np.intp).reshape(-1, 2).T
        starts = offsets(split_counts + leaf_counts)

        tree = np.repeat(np.arange(len(split_counts)), split_counts)
        first, root = starts[tree], starts[tree + 1] - 1
        positions = root - (np.arange(len(tree)) - offsets(split_counts)[tree])
        children = np.where(children < 0, first[:, None] + ~children, root[:, None] - children)
        is_above = splits.kind == ABOVE
        children[is_above] = children[is_above, ::-1]
        columns, column = np.unique(2 * feature + (splits.passes_missing == is_above), return_inverse=True)
        limits, rank = np.unique(splits.limit, return_inverse=True)
        keys, cut = np.unique(feature * len(limits) + rank, return_inverse=True)
        ends = np.searchsorted(keys, np.arange(feature_count + 1) * len(limits))

        nodes = np.zeros((starts[-1], 4), np.uint32)
        nodes[:, LEFT] = nodes[:, RIGHT] = np.arange(len(nodes))
        nodes[positions] = np.column_stack([column, cut - ends[feature], children])
        nodes[nodes[:, LEFT] == np.arange(len(nodes)), LIMIT] = offsets(np.repeat(widths, leaf_counts))[:-1]
        values = np.concatenate([np.empty(0), *(own.ravel() for _, own in self.listed)])
        return Tables(nodes, values, starts, columns, limits[keys % max(1, len(limits))], ends)


def _without_sets(tree: SplitTree) -> SplitTree:
    """The same tree with each test of a set as a binary search, whose ends share the split's two children."""
    stretches = [_stretches(split) for split in tree.splits]
    firsts = offsets([len(cuts) for cuts, _ in stretches]).tolist()
    splits: list[Predicate] = []
    children: list[int] = []
    for split, (cuts, passes), own in zip(tree.splits, stretches, tree.children.tolist(), strict=True):
        passed, failed = (child if child < 0 else firsts[child] for child in own)
        missing, searches, first = passes.index(split.passes_missing), [(0, len(cuts))], len(splits)
        for low, high in searches:  # grows as it is read
            middle = (low + high) // 2
            splits.append(Predicate(split.axis, AT_MOST, cuts[middle], not middle < missing <= high))
            for half in ((low, middle), (middle + 1, high)):
                children.append(first + len(searches) if half[0] < half[1] else passed if passes[half[0]] else failed)
                searches += [half] * (half[0] < half[1])
    return SplitTree(Predicates.of(splits), np.array(children, np.intp).reshape(-1, 2))


def _stretches(split: Predicate) -> tuple[list[float], list[bool]]:
    """The cuts between the stretches of an axis, and whether each passes. Some do, and some do not, if only the empty
    one after a cut at infinity: the missing value follows a stretch."""
    inside = split.span(is_optional=False)[0]
    ends = sorted([*((high, True) for _, high in inside), *((high, False) for _, high in outside(inside))])
    if len(ends) == 1:
        ends.append((math.inf, not ends[0][1]))
    return [high for high, _ in ends[:-1]], [passes for _, passes in ends]


def add_trees_plainly(scores: Reals, X: Reals, tables: Tables, trees: NDArray[np.int64], is_single: bool) -> None:
    """Add the trees in turn to `scores`, which has a row for each component of a leaf and a column for each input."""
    reached = np.repeat(tables.starts[trees + 1] - 1, len(X))
    moving = np.arange(len(reached))
    while len(moving := moving[tables.nodes[reached[moving], LEFT] != reached[moving]]):
        column, limit, left, right = tables.nodes[reached[moving]].T
        feature, missing_goes_right = np.divmod(tables.columns[column], 2)
        values = X[moving % len(X), feature]
        goes_right = np.where(np.isnan(values), missing_goes_right, values > tables.cuts[tables.ends[feature] + limit])
        reached[moving] = np.where(goes_right, right, left)
    firsts = tables.nodes[reached, LIMIT].reshape(len(trees), 1, len(X))
    with np.errstate(all="ignore"):
        for addends in tables.values[firsts + np.arange(len(scores))[:, None]]:
            scores[:] = (scores + addends).astype(np.float32 if is_single else np.float64)
