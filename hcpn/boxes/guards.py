"""The guards of one stage in arrays: a conjunction of predicates for each rule."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise

import numpy as np

from hcpn.boxes.box import Box, narrow
from hcpn.boxes.guard_index import GuardIndex
from hcpn.boxes.predicates import ABOVE, AT_MOST, WITHIN, Predicate, Predicates
from hcpn.boxes.sets import intersections
from hcpn.boxes.split_tree import SplitTree, binary_tree, paths_of
from hcpn.support.arrays import Flags, Indices, batches, offsets, run_starts


@dataclass(frozen=True, eq=False, slots=True)
class Guards:
    """Rule r holds where all of `predicates[starts[r]:starts[r + 1]]` do.

    `tree` is a hint that the rules partition the inputs, with rule r at leaf r. `partition.py` checks it.
    """

    predicates: Predicates
    starts: Indices
    tree: SplitTree | None = None

    @classmethod
    def of(cls, rules: Sequence[Sequence[Predicate]]) -> Guards:
        return cls(Predicates.of(chain.from_iterable(rules)), offsets(list(map(len, rules))))

    @classmethod
    def concatenated(cls, stages: Sequence[Guards]) -> Guards:
        """The rules of several stages, numbered through."""
        counts = np.concatenate([stage.starts[1:] - stage.starts[:-1] for stage in stages])
        return cls(Predicates.concatenated([stage.predicates for stage in stages]), offsets(counts))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, rule: int) -> list[Predicate]:
        return self.predicates.between(self.starts.item(rule), self.starts.item(rule + 1))

    def __iter__(self) -> Iterator[list[Predicate]]:
        predicates = list(self.predicates)
        return (predicates[first:end] for first, end in pairwise(self.starts.tolist()))

    @property
    def owners(self) -> Indices:
        """The rule of each predicate."""
        return np.repeat(np.arange(len(self)), np.diff(self.starts))

    def boxes(self, optional: Flags) -> list[Box[int] | None]:
        """The inputs of each rule; None where there are none."""
        return [box_of(predicates, optional) for predicates in self]

    def with_searched_tree(self, optional: Flags) -> Guards:
        """The same guards with the tree that the guard index finds, or with none if it finds no partition."""
        index = GuardIndex(self.boxes(optional))
        if not index.is_partition:
            return replace(self, tree=None)
        if not index.root.children and (rule := index.root.members[0]):
            # A tree without splits stands for rule 0. Here that is dead, so it goes behind a test that nothing passes.
            never = Predicates.of([Predicate(0, ABOVE, math.inf, passes_missing=False)])
            return replace(self, tree=SplitTree(never, np.array([[~0, ~rule]], np.intp)))
        return replace(self, tree=binary_tree(index.root, lambda cell: cell.members[0]))


def box_of(predicates: Iterable[Predicate], optional: Flags) -> Box[int] | None:
    box: Box[int] = {}
    return box if all(narrow(box, each.axis, each.span(optional.item(each.axis))) for each in predicates) else None


def guards_of_trees(trees: Sequence[SplitTree], optional: Flags) -> list[Guards]:
    """For each tree, a rule a leaf. It has at most one predicate of each kind on an axis, in the order of its path."""
    found = []
    for batch in batches(trees, lambda tree: len(tree.children) + 1):
        leaf_counts = [len(tree.children) + 1 for tree in batch]
        leaf, predicates = _merged(*paths_of(batch, leaf_counts, optional), len(optional))
        starts = offsets(np.bincount(leaf, minlength=sum(leaf_counts)))
        for tree, (first, end) in zip(batch, pairwise(offsets(leaf_counts).tolist()), strict=True):
            own = starts[first : end + 1]
            found.append(Guards(predicates[own[0] : own[-1]], own - own[0], tree))
    return found


def _merged(leaf: Indices, height: Indices, predicates: Predicates, axis_count: int) -> tuple[Indices, Predicates]:
    """The paths with the predicates of one kind on one axis joined, where the first of them stood."""
    key: Indices = (leaf * axis_count + predicates.axis) * 4 + predicates.kind.astype(np.intp)
    order = np.argsort(key, kind="stable")
    key, predicates = key[order], predicates[order]
    firsts = run_starts(key)
    merged = predicates[firsts]
    if not len(firsts):
        return leaf, merged

    least, greatest = np.minimum.reduceat(predicates.limit, firsts), np.maximum.reduceat(predicates.limit, firsts)
    merged.limit[:] = np.where(merged.kind == AT_MOST, least, greatest)
    # One threshold that stops a missing value stops it for the other too, which then need not mention it.
    alike = run_starts(key // 2)
    passes = np.logical_and.reduceat(predicates.passes_missing, alike)
    merged.passes_missing[:] = passes[np.searchsorted(alike, firsts, side="right") - 1]
    if (is_set := predicates.kind == WITHIN).any():
        sets, which = intersections(predicates.intervals[is_set], key[is_set])
        merged.intervals[merged.kind == WITHIN] = sets[which]

    leaf, height = leaf[order[firsts]], np.maximum.reduceat(height[order], firsts)
    order = np.argsort(leaf * (height.max() + 1) - height)
    return leaf[order], merged[order].compacted()
