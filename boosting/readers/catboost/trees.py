"""CatBoost's two kinds of tree as arrays of nodes. CatBoost rounds a value to float32 before any test."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain

import numpy as np

from boosting.model.documents import damaged_at, require
from boosting.readers.catboost.schema import Document, Feature, Node, ObliviousTree, Split
from boosting.readers.nodes import LEAF, Nodes
from boosting.readers.splits import at_most, fold_float32_cast
from hcpn.boxes.predicates import Predicates
from hcpn.support.arrays import Flags, Indices, Reals, offsets


def nodes_of(document: Document, width: int) -> Nodes:
    """The nodes of all the trees, with `width` values a leaf."""
    features = document.features_info.float_features
    if document.trees is None:
        require(document.oblivious_trees, "oblivious_trees", "is missing or empty")
        return _oblivious_nodes(document.oblivious_trees, features, width)
    require(document.trees, "trees", "is empty")
    return _nested_nodes(document.trees, features, width)


def _oblivious_nodes(trees: Sequence[ObliviousTree], features: Sequence[Feature], width: int) -> Nodes:
    """Expand each tree into a complete binary tree in breadth-first order, with its last split at the root."""
    splits = [tree.splits or [] for tree in trees]
    leaves = [oblivious_values(tree, number, width) for number, tree in enumerate(trees)]
    depths = [len(own) for own in splits]
    sizes = [2 ** (depth + 1) - 1 for depth in depths]
    position = np.arange(sum(sizes)) - offsets(sizes)[:-1].repeat(sizes)
    level = np.frexp(position + 1)[1] - 1
    is_split = level < np.repeat(depths, sizes)
    tested = offsets(depths)[1:].repeat(sizes) - 1 - level
    predicates = _at_nodes(_predicates(splits, features, "oblivious_trees"), tested, is_split)
    values = np.zeros((len(position), width))
    values[~is_split] = np.concatenate(leaves)
    return Nodes(sizes, np.where(is_split, 2 * position + 1, LEAF), 2 * position + 2, predicates, values)


def _nested_nodes(roots: Sequence[Node], features: Sequence[Feature], width: int) -> Nodes:
    """Lay out each tree in breadth-first order."""
    sizes, children, leaves, splits = [], [], [], []
    for number, root in enumerate(roots):
        queue = [root]
        for node in queue:
            if node.split and node.left and node.right:
                children.append(len(queue))
                queue += node.left, node.right
            else:
                children.append(LEAF)
                leaves.append(leaf_values(node, number, width))
        sizes.append(len(queue))
        splits.append([node.split for node in queue if node.split])
    left = np.array(children)
    is_split = left != LEAF
    predicates = _at_nodes(_predicates(splits, features, "trees"), is_split.cumsum() - 1, is_split)
    values = np.zeros((len(left), width))
    values[~is_split] = leaves
    return Nodes(sizes, left, left + 1, predicates, values)


def oblivious_values(tree: ObliviousTree, number: int, width: int) -> Reals:
    """A row of values for each leaf of the tree with this number."""
    found, wanted = len(tree.leaf_values), 2 ** len(tree.splits or ()) * width
    require(found == wanted, f"oblivious_trees[{number}].leaf_values", f"has {found} items, not {wanted}")
    return np.reshape(tree.leaf_values, (-1, width))


def leaf_values(node: Node, number: int, width: int) -> list[float]:
    """The values of a node that lacks a split or a child, in the tree with this number."""
    values = [node.value] if isinstance(node.value, float) else node.value or []
    if node.split or len(values) != width:
        raise damaged_at(f"trees[{number}]", f"has a node with neither two children nor {width} values")
    return values


def _predicates(splits: Sequence[Sequence[Split]], features: Sequence[Feature], key: str) -> Predicates:
    """The predicate of each split of each tree. CatBoost goes by `split_index`, so the other fields must agree."""
    flat = list(chain.from_iterable(splits))
    indices = np.array([split.split_index for split in flat], np.intp)
    columns = np.array([split.float_feature_index for split in flat], np.intp)
    borders = np.array([split.border for split in flat], np.float64)

    all_borders = np.array([border for feature in features for border in feature.borders or ()] + [np.nan])
    ends = offsets([len(feature.borders or ()) for feature in features])[1:]
    is_wrong = (all_borders.take(indices, mode="clip") != borders) | (ends.searchsorted(indices, "right") != columns)
    is_wrong |= np.array([split.split_type != "FloatFeature" for split in flat], np.bool_)
    for number in np.repeat(np.arange(len(splits)), list(map(len, splits)))[is_wrong]:
        raise damaged_at(f"a split of {key}[{number}]", "is not the test that its split_index names")
    return numeric_predicates(columns, borders, features)


@np.errstate(over="ignore")
def numeric_predicates(numbers: Indices, borders: Reals, features: Sequence[Feature]) -> Predicates:
    """What each border sends left. `numbers` count the numeric features only."""
    columns = np.array([own.flat_feature_index for own in features], np.intp)
    nan_is_greatest = np.array([own.has_nans and own.nan_value_treatment == "AsTrue" for own in features], np.bool_)
    limits = fold_float32_cast(borders.astype(np.float32).astype(np.float64))
    return at_most(columns[numbers], limits, ~nan_is_greatest[numbers] | (borders == np.inf))


def _at_nodes(predicates: Predicates, tested: Indices, is_split: Flags) -> Predicates:
    """A row for each node: the predicate that `tested` names at a split, and a placeholder at a leaf."""
    placeholder = at_most(np.zeros(1, np.intp), np.zeros(1), np.zeros(1, np.bool_))
    return Predicates.concatenated([predicates, placeholder])[np.where(is_split, tested, len(predicates))]
