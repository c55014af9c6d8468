"""Two sequences of trees as one, in which alike trees are merged. What they share then cancels, leaf by leaf.

Which trees are alike is only a guess. Any choice is sound, since a merged tree is the exact product of the two.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from boosting.prediction.trees import Tree
from hcpn.boxes.box import Box
from hcpn.boxes.predicates import Predicate, Predicates
from hcpn.boxes.spans import REALS, Span, complement, intersection, is_empty
from hcpn.boxes.split_tree import SplitTree
from hcpn.support.arrays import Flags, Reals


class Merged(NamedTuple):
    """A tree whose leaves have both versions' values. A version that lacks the tree has None, and adds nothing."""

    shape: SplitTree
    old: Reals | None
    new: Reals | None


def fingerprint(tree: Tree) -> tuple[bytes, Hashable]:
    """Return what stays the same when a tree's splits are arranged otherwise, as they are after reading a file."""
    leaves = ~tree.shape.children[tree.shape.children < 0] if len(tree.shape.children) else [0]
    return np.unique(tree.values[leaves]).tobytes(), _thresholds(tree)


def _thresholds(tree: Tree) -> frozenset[tuple[int, float]]:
    splits = tree.shape.splits
    return frozenset(zip(splits.axis.tolist(), splits.limit.tolist(), strict=True))


def aligned(old: Sequence[Tree], new: Sequence[Tree], optional: Flags) -> Iterator[Merged]:
    """Yield the trees of both versions, each version's in its own order."""
    matcher = SequenceMatcher(None, list(map(fingerprint, old)), list(map(fingerprint, new)), autojunk=False)
    for _, first, end, other_first, other_end in matcher.get_opcodes():
        for one, other in zip_longest(old[first:end], new[other_first:other_end]):
            if one and other and (merged := _merged(one, other, optional)):
                yield merged
                continue
            if one:
                yield Merged(one.shape, one.values, None)
            if other:
                yield Merged(other.shape, None, other.values)


def _merged(one: Tree, other: Tree, optional: Flags) -> Merged | None:
    """Return the product of two trees, unless they have little in common."""
    arrays = [(tree.children, *tree.splits.columns) for tree in (one.shape, other.shape)]
    if len(one.values) == len(other.values) and all(map(np.array_equal, *arrays)):
        return Merged(one.shape, one.values, other.values)
    ours, theirs = _thresholds(one), _thresholds(other)
    if len(ours ^ theirs) > 2 + len(ours & theirs) and fingerprint(one)[0] != fingerprint(other)[0]:
        return None
    if (product := _product(_Walker(one.shape, optional), _Walker(other.shape, optional))) is None:
        return None
    shape, leaves = product
    return Merged(shape, one.values[[own for own, _ in leaves]], other.values[[own for _, own in leaves]])


class _Walker:
    """Goes down a tree as far as a box settles its tests."""

    def __init__(self, tree: SplitTree, optional: Flags) -> None:
        self.root, self.splits, self.children = tree.root, list(tree.splits), tree.children.tolist()
        passing = [split.span(optional.item(split.axis)) for split in self.splits]
        self._sides = [(span, complement(span)) for span in passing]

    def parts(self, node: int, box: Box[int]) -> list[Span]:
        """Return the parts of a box's span that pass a split, and that fail it."""
        passing, failing = self._sides[node]
        own = box.get(self.splits[node].axis, (REALS, True))
        return [intersection(own, passing), intersection(own, failing)]

    def settled(self, node: int, box: Box[int]) -> int:
        while node >= 0:
            none_pass, none_fail = map(is_empty, self.parts(node, box))
            if not (none_pass or none_fail):
                break
            node = self.children[node][none_pass]
        return node


def _product(one: _Walker, other: _Walker) -> tuple[SplitTree, list[tuple[int, int]]] | None:
    """Return a tree that refines two, and for each of its leaves theirs. None if it is much larger than they are."""
    splits: list[Predicate] = []
    leaves: list[tuple[int, int]] = []
    pending: list[tuple[int, int, Box[int]]] = []

    def node_for(ours: int, theirs: int, box: Box[int]) -> int:
        ours, theirs = one.settled(ours, box), other.settled(theirs, box)
        if ours < 0 and theirs < 0:
            leaves.append((~ours, ~theirs))
            return ~(len(leaves) - 1)
        pending.append((ours, theirs, box))
        return len(pending) - 1

    node_for(one.root, other.root, {})
    children = []
    for ours, theirs, box in pending:  # grows as it is read
        if len(pending) > 2 * (len(one.splits) + len(other.splits)):
            return None
        walker, node = (one, ours) if ours >= 0 else (other, theirs)
        splits.append(split := walker.splits[node])
        children.append([node_for(ours, theirs, box | {split.axis: part}) for part in walker.parts(node, box)])
    return SplitTree(Predicates.of(splits), np.array(children, np.intp).reshape(-1, 2)), leaves
