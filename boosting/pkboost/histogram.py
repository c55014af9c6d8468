"""Histograms: a cell of sums for each bin of each sampled feature, over the rows of one node."""

from __future__ import annotations

import numpy as np

from boosting.pkboost.instructions import add_vector, prefetch
from boosting.pkboost.kernels import Bins, Flags, Integers, Positions, kernel
from boosting.pkboost.loss import CELL_SIZE

#: A node's rows are scattered over memory, so each is fetched this many rows before its turn.
_LOOK_AHEAD = 16


@kernel
def histograms_of(
    spans: Integers, order: Positions, features: Positions, bins: Bins, cells: Integers, bin_count: int
) -> Integers:
    """A histogram for each span of `order`. Training spends most of its time here."""
    histograms = np.zeros((len(spans), len(features), bin_count, CELL_SIZE), np.int64)
    width = bins.shape[1]
    for node in range(len(spans)):
        histogram, rows = histograms[node], order[spans[node, 0] : spans[node, 1]]
        for i, row in enumerate(rows):
            upcoming = np.int64(rows[min(i + _LOOK_AHEAD, len(rows) - 1)])
            prefetch(cells, upcoming * CELL_SIZE)
            prefetch(bins, upcoming * width)
            prefetch(bins, upcoming * width + width - 1)
            cell = (cells[row, 0], cells[row, 1], cells[row, 2], cells[row, 3])
            for position in range(len(features)):
                add_vector(histogram, position * bin_count + np.int64(bins[row, features[position]]), cell)
    return histograms


@kernel
def with_siblings(parents: Integers, nodes: Integers, built: Integers, left_is_built: Flags) -> Integers:
    """The histograms of both children of some nodes: one was built, and the other is the rest of its parent's."""
    size = parents[0].size
    children = np.empty((2 * len(nodes), *parents.shape[1:]), np.int64)
    for position, node in enumerate(nodes):
        side = 0 if left_is_built[position] else 1
        parent, child = parents[node].reshape(size), built[position].reshape(size)
        own, sibling = children[2 * position + side].reshape(size), children[2 * position + 1 - side].reshape(size)
        for i in range(size):
            own[i] = child[i]
            sibling[i] = parent[i] - child[i]
    return children
