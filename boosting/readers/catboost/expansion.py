"""Trees with categorical splits as trees that test one raw feature at a time.

Each split is replaced by its decision diagram. A test that the path has settled is left out, so a split of one feature
adds no node, and a split of a combination repeats what is below it only for the cases that can still occur.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple, TypeAlias

import numpy as np

from boosting.model.documents import require
from boosting.readers.catboost.diagrams import Diagram, Diagrams, joined_arms
from boosting.readers.catboost.schema import Document, Node, ObliviousTree
from boosting.readers.catboost.trees import leaf_values, numeric_predicates, oblivious_values
from boosting.readers.nodes import LEAF, Nodes
from hcpn.boxes.predicates import Predicate, Predicates
from hcpn.net.intakes import Intake
from hcpn.support.errors import LimitError

#: The most leaves that combinations of features may add to one tree, and to all.
MAX_ADDED_TO_TREE, MAX_ADDED = 20_000, 500_000


class _Split(NamedTuple):
    """A split of CatBoost's own tree."""

    diagram: Diagram
    children: tuple[_Tree, _Tree]


#: A leaf is the tuple of its values.
_Tree: TypeAlias = _Split | tuple[float, ...]


class _Test(NamedTuple):
    """A split of the new tree. Its children are positions in the list of nodes."""

    column: int
    left_cases: int
    left: int
    right: int


def expanded_nodes(document: Document, width: int, diagrams: Diagrams, intakes: Mapping[int, Intake]) -> Nodes:
    """The nodes of all the trees, with `width` values a leaf. `intakes` are the categorical columns'."""
    if document.trees is None:
        trees = (_oblivious(own, number, width, diagrams) for number, own in enumerate(document.oblivious_trees))
    else:
        trees = (_nested(own, number, width, diagrams) for number, own in enumerate(document.trees))
    allowance, expansions = MAX_ADDED, []
    for tree in trees:
        expansion = _Expansion(tree, diagrams.everything, min(allowance, MAX_ADDED_TO_TREE))
        allowance -= expansion.added
        expansions.append(expansion.breadth_first())
    require(expansions, "the list of trees", "is missing or empty")
    return _nodes(expansions, document, width, intakes)


def _oblivious(tree: ObliviousTree, number: int, width: int, diagrams: Diagrams) -> _Tree:
    """The first split goes at the root, since a combination is made of the splits before it."""
    level: list[_Tree] = list(map(tuple, oblivious_values(tree, number, width).tolist()))
    for split in reversed(tree.splits or ()):
        diagram, half = diagrams.of(split), len(level) // 2
        level = [_Split(diagram, children) for children in zip(level[:half], level[half:], strict=True)]
    return level[0]


def _nested(node: Node, number: int, width: int, diagrams: Diagrams) -> _Tree:
    if not (node.split and node.left and node.right):
        return tuple(leaf_values(node, number, width))
    left, right = (_nested(child, number, width, diagrams) for child in (node.left, node.right))
    return _Split(diagrams.of(node.split), (left, right))


def _leaf_count(tree: _Tree) -> int:
    return sum(map(_leaf_count, tree.children)) if isinstance(tree, _Split) else 1


class _Expansion:
    """One tree, expanded. Equal subtrees get one position, so that the arms which lead to them can be joined."""

    def __init__(self, tree: _Tree, everything: Mapping[int, int], allowance: int) -> None:
        self._possible = dict(everything)
        self._positions: dict[object, int] = {}
        self._nodes: list[_Test | tuple[float, ...]] = []
        own = _leaf_count(tree)
        self._leaves, self._most_leaves = 0, own + allowance
        self._root = self._tree(tree)
        #: How many more leaves were visited than the tree has.
        self.added = max(self._leaves - own, 0)

    def breadth_first(self) -> list[_Test | tuple[float, ...]]:
        """The nodes, with a copy of a shared subtree for each parent."""
        queue = [self._nodes[self._root]]
        for node in queue:
            if isinstance(node, _Test):
                queue += self._nodes[node.left], self._nodes[node.right]
        return queue

    def _tree(self, tree: _Tree) -> int:
        if isinstance(tree, _Split):
            return self._diagram(tree.diagram, tree)
        self._leaves += 1
        if self._leaves > self._most_leaves:
            raise LimitError(
                "this CatBoost model's combinations of features are too large to be exact: they would add more than "
                f"{MAX_ADDED_TO_TREE:,} rules to a tree, or {MAX_ADDED:,} to all. Fit it with max_ctr_complexity=1"
            )
        return self._position(tree)

    def _diagram(self, diagram: Diagram, split: _Split) -> int:
        if isinstance(diagram, bool):
            return self._tree(split.children[diagram])
        column, possible, arms = diagram.column, self._possible[diagram.column], []
        for cases, following in diagram.arms:
            if cases & possible:
                self._possible[column] = cases & possible
                arms.append((cases, self._diagram(following, split)))
        self._possible[column] = possible
        return self._balanced(column, joined_arms(arms))

    def _balanced(self, column: int, arms: Sequence[tuple[int, int]]) -> int:
        """Binary tests that choose among the arms."""
        if len(arms) == 1:
            return arms[0][1]
        left, right = arms[: len(arms) // 2], arms[len(arms) // 2 :]
        cases = sum(own for own, _ in left)
        return self._position(_Test(column, cases, self._balanced(column, left), self._balanced(column, right)))

    def _position(self, node: _Test | tuple[float, ...]) -> int:
        if (position := self._positions.setdefault((type(node), node), len(self._nodes))) == len(self._nodes):
            self._nodes.append(node)
        return position


def _nodes(
    trees: Sequence[Sequence[_Test | tuple[float, ...]]], document: Document, width: int, intakes: Mapping[int, Intake]
) -> Nodes:
    features = document.features_info.float_features
    numeric = {own.flat_feature_index: number for number, own in enumerate(features)}

    @cache
    def predicate(column: int, cases: int) -> Predicate:
        if column in intakes:
            positions = (position for position, bit in enumerate(reversed(f"{cases:b}")) if bit == "1")
            return Predicate.of(column, (intakes[column].doubles_of(positions), False))
        border = (features[numeric[column]].borders or ())[cases.bit_length() - 1]
        return numeric_predicates(np.array([numeric[column]]), np.array([border]), features).at(0)

    nodes = [node for tree in trees for node in tree]
    is_split = np.array([isinstance(node, _Test) for node in nodes])
    sizes, unused = list(map(len, trees)), Predicate.of(0, ((), False))
    # In breadth-first order, the children of a tree's nth split are at 2n - 1 and 2n.
    ranks = np.concatenate([own.cumsum() for own in np.split(is_split, np.cumsum(sizes)[:-1])])
    predicates = Predicates.of(predicate(*node[:2]) if isinstance(node, _Test) else unused for node in nodes)
    values = np.zeros((len(nodes), width))
    values[~is_split] = [node for node in nodes if not isinstance(node, _Test)]
    return Nodes(sizes, np.where(is_split, 2 * ranks - 1, LEAF), 2 * ranks, predicates, values)
