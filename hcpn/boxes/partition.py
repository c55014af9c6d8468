"""The trusted checks on guards in arrays: that a stage partitions the inputs, and that two stages are the same.

The cells of a split tree partition the inputs by construction. So rules do if each cell equals the box of its own
rule, and every other rule is empty. Where the tree came from does not matter.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress, pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from hcpn.boxes.guards import Guards
from hcpn.boxes.intervals import common
from hcpn.boxes.predicates import ABOVE, AT_MOST, WITHIN, Predicates
from hcpn.boxes.sets import Sets, distinct_rows, intersections
from hcpn.boxes.split_tree import SplitTree, numbered_through, paths_of
from hcpn.support.arrays import Flags, Indices, Reals, batches, offsets, run_starts

#: A stage's guards, and a value for each of its rules.
Valued: TypeAlias = tuple[Guards, Reals]
Renumbering: TypeAlias = NDArray[Any]

_PRIME = 2**31 - 1


class Boxes(NamedTuple):
    """Boxes in a normal form: a row for each axis that a box confines, by rule and then by axis.

    The values are the doubles from `low` to `high`, or only those in `intervals` if they have gaps. An empty box has
    no rows.
    """

    rule: Indices
    axis: NDArray[np.int32]
    low: Reals
    high: Reals
    has_missing: Flags
    intervals: NDArray[np.object_]
    #: For each rule.
    is_empty: Flags


def dead_rules_of_partitions(stages: Sequence[Guards], optional: Flags) -> list[Flags | None]:
    """For each stage, which rules hold nowhere; or None unless its split tree shows that it partitions the inputs."""
    found: dict[Guards, Flags] = {}
    hinted = [(stage, stage.tree) for stage in stages if stage.tree is not None]
    for batch in batches(hinted, lambda pair: len(pair[0])):
        if trees := list(compress(batch, _are_trees(batch))):
            found |= _confirmed(trees, optional)
    return [found.get(stage) for stage in stages]


def _are_trees(hinted: Sequence[tuple[Guards, SplitTree]]) -> Flags:
    """Whether each child is a later split or a rule of its own stage, and no two edges lead to the same."""
    sizes, rule_counts = np.array([len(t.children) for _, t in hinted]), np.array([len(own) for own, _ in hinted])
    children, stage = np.concatenate([t.children for _, t in hinted]), np.repeat(np.arange(len(hinted)), sizes)
    split = np.arange(len(stage)) - offsets(sizes)[stage]
    is_split = (split[:, None] < children) & (children < sizes[stage, None])
    is_leaf = (children < 0) & (~children < rule_counts[stage, None])
    is_tree = np.array([len(tree.splits) == len(tree.children) and len(own) > 0 for own, tree in hinted])
    is_tree[stage[~(is_split | is_leaf).all(axis=1)]] = False
    # Each split but the root has an edge into it.
    is_tree &= np.bincount(stage, is_split.sum(axis=1), len(hinted)) == np.maximum(sizes - 1, 0)
    targets = numbered_through([tree for _, tree in hinted], rule_counts.tolist()).ravel()
    _, target, edge_counts = np.unique(targets, return_inverse=True, return_counts=True)
    is_tree[stage[np.flatnonzero(edge_counts[target] > 1) // 2]] = False
    return is_tree


def _confirmed(hinted: Sequence[tuple[Guards, SplitTree]], optional: Flags) -> dict[Guards, Flags]:
    stages, trees = zip(*hinted, strict=True)
    guards, rule_counts = Guards.concatenated(stages), list(map(len, stages))
    boxes = normal_form(guards.owners, guards.predicates, len(guards), optional)
    leaf, _, predicates = paths_of(trees, rule_counts, optional)
    cells = normal_form(leaf, predicates, len(guards), optional)

    starts, has_cell = offsets(rule_counts), np.bincount(leaf, minlength=len(guards)) > 0
    has_cell[starts[:-1]] |= [not len(tree.children) for tree in trees]  # the cell of a lone leaf has no path
    is_right = np.where(has_cell, _are_equal(boxes, cells), boxes.is_empty)
    verdicts = zip(stages, pairwise(starts.tolist()), np.logical_and.reduceat(is_right, starts[:-1]), strict=True)
    return {stage: boxes.is_empty[first:end] for stage, (first, end), is_confirmed in verdicts if is_confirmed}


def are_same_stages(
    ones: Sequence[Valued], others: Sequence[Valued], *, axes: Renumbering, optional: Flags
) -> list[bool]:
    """For each pair of stages, whether their rules have the same boxes with the same values, in any order.

    Axis a of the others is axis `axes[a]` of the first. A False may be wrong, if sets share their least and greatest.
    """
    is_renumbered = not np.array_equal(axes, np.arange(len(axes)))
    same = [
        not is_renumbered and guards is other_guards and values.tobytes() == other_values.tobytes()
        for (guards, values), (other_guards, other_values) in zip(ones, others, strict=True)
    ]
    for batch in batches((stage for stage, known in enumerate(same) if not known), lambda stage: len(ones[stage][0])):
        starts = offsets([max(len(ones[stage][0]), len(others[stage][0])) for stage in batch])
        boxes, values = _sorted([ones[stage] for stage in batch], starts, np.arange(len(optional)), optional)
        other_boxes, other_values = _sorted([others[stage] for stage in batch], starts, axes, optional)
        is_equal = _are_equal(boxes, other_boxes) & (values == other_values)
        for stage, is_same in zip(batch, np.logical_and.reduceat(is_equal, starts[:-1]).tolist(), strict=True):
            same[stage] = is_same
    return same


def _sorted(stages: Sequence[Valued], starts: Indices, axes: Renumbering, optional: Flags) -> tuple[Boxes, Reals]:
    """Each stage's boxes and values from its start on, in an order that depends only on them. Empty ones fill up."""
    guards, values = Guards.concatenated([own for own, _ in stages]), np.concatenate([own for _, own in stages])
    predicates = replace(guards.predicates, axis=axes[guards.predicates.axis])
    boxes = normal_form(guards.owners, predicates, len(guards), optional)
    ends = (boxes.low + 0.0).view(np.int64) % _PRIME + 3 * ((boxes.high + 0.0).view(np.int64) % _PRIME)
    hashes = np.bincount(boxes.rule, (ends + boxes.has_missing) * (boxes.axis + 7) % _PRIME, len(guards))

    live = np.flatnonzero(~boxes.is_empty)
    stage = np.repeat(np.arange(len(stages)), [len(own) for own, _ in stages])[live]
    live = live[np.lexsort((hashes[live], values[live], stage))]
    position, is_empty, placed = np.zeros(len(guards), np.intp), np.ones(starts[-1], np.bool_), np.zeros(starts[-1])
    position[live] = starts[stage] + np.arange(len(live)) - np.searchsorted(stage, stage)
    is_empty[position[live]], placed[position[live]] = False, values[live]
    rows = np.argsort(position[boxes.rule], kind="stable")
    columns: list[Any] = [*(column[rows] for column in (position[boxes.rule], *boxes[1:-1])), is_empty]
    return Boxes(*columns), placed


def normal_form(rule: Indices, predicates: Predicates, rule_count: int, optional: Flags) -> Boxes:
    """The box of each rule, given the rule of each predicate."""
    key = rule * len(optional) + predicates.axis
    order = np.argsort(key, kind="stable")
    firsts, predicates = run_starts(key[order]), predicates[order]
    rule, axis, kind, limit = rule[order[firsts]], predicates.axis[firsts], predicates.kind, predicates.limit

    # No double is above infinity, so that predicate gets ends which cross.
    highs = np.where(kind == AT_MOST, limit, np.where((kind == ABOVE) & (limit == math.inf), -math.inf, math.inf))
    with np.errstate(over="ignore"):
        lows = np.where(kind == ABOVE, np.nextafter(limit, math.inf), -math.inf)
    low, high = np.maximum.reduceat(lows, firsts), np.minimum.reduceat(highs, firsts)
    has_missing = np.logical_and.reduceat(predicates.passes_missing, firsts) & optional[axis]

    intervals, has_gaps = np.empty(len(firsts), object), np.zeros(len(firsts), np.bool_)
    if (is_set := kind == WITHIN).any():
        rows = np.logical_or.reduceat(is_set, firsts)
        sets, which = intersections(predicates.intervals[is_set], key[order][is_set])
        low[rows], high[rows], intervals[rows], has_gaps[rows] = _clipped(sets, which, low[rows], high[rows])

    has_no_real = low > high
    low[has_no_real], high[has_no_real] = math.inf, -math.inf
    is_empty = np.bincount(rule[has_no_real & ~has_missing], minlength=rule_count) > 0
    has_every_real = (low == -math.inf) & (high == math.inf) & ~has_gaps
    kept = np.flatnonzero(~(has_every_real & (has_missing == optional[axis])) & ~is_empty[rule])
    return Boxes(rule[kept], axis[kept], low[kept], high[kept], has_missing[kept], intervals[kept], is_empty)


def _clipped(sets: Sets, which: Indices, low: Reals, high: Reals) -> tuple[Reals, Reals, Sets, Flags]:
    """For the part of each `sets[which]` from `low` to `high`: its ends, itself if it has gaps, and whether it has."""
    examples, case = distinct_rows(which, low, high)
    bounds = zip(low[examples].tolist(), high[examples].tolist(), strict=True)
    pairs = zip(bounds, sets[which[examples]], strict=True)
    parts = [whole if own == (-math.inf, math.inf) else common([own], whole) for own, whole in pairs]
    lows = np.array([part[0][0] if part else math.inf for part in parts])
    highs = np.array([part[-1][1] if part else -math.inf for part in parts])
    has_gaps = np.array([len(part) > 1 for part in parts])
    gapped = np.fromiter((part if len(part) > 1 else None for part in parts), object)
    return lows[case], highs[case], gapped[case], has_gaps[case]


def _are_equal(one: Boxes, other: Boxes) -> Flags:
    """For each rule."""
    sizes, other_sizes = (np.bincount(own.rule, minlength=len(own.is_empty)) for own in (one, other))
    is_equal: Flags = (sizes == other_sizes) & (one.is_empty == other.is_empty)
    rows, other_rows = np.flatnonzero(is_equal[one.rule]), np.flatnonzero(is_equal[other.rule])
    columns: list[tuple[Any, Any]] = list(zip(one[:-1], other[:-1], strict=True))
    for column, other_column in columns:
        is_equal[one.rule[rows[column[rows] != other_column[other_rows]]]] = False
    return is_equal
