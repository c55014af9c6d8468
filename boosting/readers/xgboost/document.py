"""The document in XGBoost's `.json` and `.ubj` files."""

from __future__ import annotations

import json
import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import hcpn
from boosting.ensemble import Channel, Ensemble, Label
from boosting.pkboost.documents import Entry
from boosting.readers import outputs
from boosting.readers.features import feature_names
from boosting.readers.nodes import Stage, stages_of_tree
from boosting.readers.refusals import MAX_CLASSES, MAX_FEATURES, several_outputs, unknown_objective
from boosting.readers.splits import Sides
from boosting.readers.trees import LEAF
from boosting.readers.xgboost.objectives import BINARY, MULTICLASS, OBJECTIVES
from boosting.readers.xgboost.splits import MAX_CATEGORY, Splits
from hcpn import Function
from hcpn.errors import FormatError, ModelError
from hcpn.progress import track

MARK = "learner"

_OLDEST_VERSION = [1, 6]
_MAX_INDEX = 2**32
_Singles = NDArray[np.float32]


class Wrapper(NamedTuple):
    """A scikit-learn wrapper, which predicts otherwise than the Booster in it."""

    is_classifier: bool
    missing: float


def from_file(document: Any) -> Ensemble:
    """A file answers as the object that saved it. A wrapper leaves a note there, and a Booster none."""
    learner = Entry(document)[MARK]
    if "learner_train_param" in learner.of(dict):
        raise FormatError("it is XGBoost's configuration, which holds no trees: write the model with save_model")
    if "scikit_learn" not in learner["attributes"].of(dict):
        return from_document(document, None)
    note = json.loads(learner["attributes"]["scikit_learn"].of(str))
    missing = math.nan if note.get("missing") is None else float(note["missing"])  # only XGBoost 1 saves it
    return from_document(document, Wrapper(note.get("_estimator_type") == "classifier", missing))


@np.errstate(over="ignore", invalid="ignore")  # what is not finite is refused later
def from_document(document: Any, wrapper: Wrapper | None) -> Ensemble:
    if Entry(document)["version"].integers(0, _MAX_INDEX).tolist() < _OLDEST_VERSION:
        raise ModelError("the model is from before XGBoost 1.6: load and save it with a later version")
    learner = Entry(document)[MARK]
    sizes, objective = learner["learner_model_param"], learner["objective"]["name"].of(str)
    if objective not in OBJECTIVES:
        raise unknown_objective("XGBoost", objective)
    width = max(1, _count(sizes["num_class"], MAX_CLASSES))
    if _count(sizes["num_target"]) > 1 or (width > 1 and objective not in MULTICLASS):
        raise several_outputs("this XGBoost model")
    names = [name.of(str) for name in learner["feature_names"]]
    features = feature_names(names, _count(sizes["num_feature"], MAX_FEATURES))
    starts = [OBJECTIVES[objective].start(score) for score in _base_scores(sizes["base_score"], width)]

    forest, weights = _forest(learner["gradient_booster"])
    trees = list(forest["trees"])
    channel_of = forest["tree_info"].integers(0, width - 1, len(trees)).tolist()
    if wrapper and "best_iteration" in learner["attributes"].of(dict):
        trees = trees[: _tree_count(forest, _count(learner["attributes"]["best_iteration"]) + 1, width)]
    forest["trees"].require(trees, "is empty")
    joint = _count(trees[0]["tree_param"]["size_leaf_vector"]) > 1
    splits = Splits(features, wrapper.missing if wrapper else math.nan)
    stages: list[list[Stage]] = [[] for _ in starts]
    for number, tree in enumerate(track(trees, "Reading trees")):
        channels = list(range(width)) if joint else [channel_of[number]]
        values = _leaf_values(tree, len(channels))
        if weights is not None:
            # The wrapper predicts each of DART's trees from the start, and then takes the start off again.
            start = np.array([starts[channel] for channel in channels], np.float32)
            values = ((values + start) - start if wrapper else values) * weights[number]
        for channel, stage in zip(channels, _stages(tree, splits, values), strict=True):
            stages[channel].append(stage)

    is_classifier = wrapper.is_classifier if wrapper else objective in BINARY + MULTICLASS
    decide, probability = _last_steps(objective, is_classifier, width)
    return Ensemble(
        features,
        list(map(Channel, starts, stages)),
        classes=range(max(2, width)) if is_classifier else None,
        may_be_missing=features,
        categories=_categories(forest, features),
        float32=True,
        joint=joint,
        decide=decide,
        probability=probability,
    )


def _last_steps(objective: str, is_classifier: bool, width: int) -> tuple[Function | None, Function | None]:
    """The answer and the probabilities."""
    _, response, tie = OBJECTIVES[objective]
    if objective in MULTICLASS:
        if not is_classifier or width == 1:
            raise several_outputs(f"an XGBoost regressor with the objective {objective!r}")
        return None, None
    if not is_classifier:
        is_plain = response is outputs.identity
        return None if is_plain else outputs.value_by(lambda score: hcpn.to_single(response(score))), None
    if tie is None:
        raise unknown_objective("XGBClassifier", objective)
    return outputs.second_class_above(tie, (0, 1)), None if response is outputs.sigmoid else outputs.two_chances(
        response
    )


def _forest(booster: Entry) -> tuple[Entry, _Singles | None]:
    """The part that holds the trees, and DART's weight for each."""
    kind = booster["name"].of(str)
    if kind not in ("gbtree", "dart"):
        raise ModelError(f"XGBoost's booster {kind!r} is not supported: only gbtree and dart are made of trees")
    forest = (booster["gbtree"] if kind == "dart" else booster)["model"]
    for part in (booster, forest):
        if part.of(dict).get("weight_drop"):
            return forest, _singles(part["weight_drop"], len(forest["trees"].of(list)))
    booster.require(kind != "dart", "has no weights for its trees")
    return forest, None


def _tree_count(forest: Entry, rounds: int, width: int) -> int:
    """How many trees the first rounds made."""
    if "iteration_indptr" not in forest.of(dict):
        return rounds * width * _count(forest["gbtree_model_param"]["num_parallel_tree"])
    ends = forest["iteration_indptr"].integers(0, len(forest["trees"].of(list)))
    forest["iteration_indptr"].require(rounds < len(ends), "ends before the best iteration")
    return int(ends[rounds])


def _leaf_values(tree: Entry, width: int) -> _Singles:
    """A row for each node. Those of splits mean nothing."""
    size = tree["tree_param"]["size_leaf_vector"]
    size.require(max(1, _count(size)) == width, f"is not {width}")
    count = len(tree["left_children"].of(list))
    if width == 1:
        return _singles(tree["split_conditions"], count)[:, None]
    if "leaf_weights" not in tree.of(dict):  # before XGBoost 3.2
        return _singles(tree["base_weights"], count * width).reshape(count, width)
    is_leaf = tree["left_children"].integers(LEAF, _MAX_INDEX) == LEAF
    vectors = _singles(tree["leaf_weights"], int(is_leaf.sum()) * width).reshape(-1, width)
    rows = np.where(is_leaf, tree["right_children"].integers(0, _MAX_INDEX, count), 0)
    tree["right_children"].require((rows < len(vectors)).all(), "names a leaf that does not exist")
    return vectors[rows]


def _stages(tree: Entry, splits: Splits, values: _Singles) -> list[Stage]:
    left, right, columns, default_left = (
        tree[key].integers(LEAF, _MAX_INDEX, len(values)).tolist()
        for key in ("left_children", "right_children", "split_indices", "default_left")
    )
    thresholds = _singles(tree["split_conditions"], len(values)).tolist()
    sets = _category_sets(tree, len(values))

    def sides_at(node: int) -> Sides:
        if node in sets:
            return splits.categorical(columns[node], sets[node], bool(default_left[node]))
        return splits.numeric(columns[node], thresholds[node], bool(default_left[node]))

    return stages_of_tree(left, right, sides_at, values)


def _category_sets(tree: Entry, node_count: int) -> dict[int, tuple[int, ...]]:
    """The codes that go right at each categorical split."""
    if "split_type" not in tree.of(dict):
        return {}
    nodes = np.flatnonzero(tree["split_type"].integers(0, 1, node_count)).tolist()
    tree["categories_nodes"].require(tree["categories_nodes"].of(list) == nodes, "are not the categorical splits")
    codes = tree["categories"].integers(0, MAX_CATEGORY).tolist()
    ends = [0, *np.cumsum(tree["categories_sizes"].integers(0, len(codes), len(nodes))).tolist()]
    is_in_turn = tree["categories_segments"].of(list) == ends[:-1] and ends[-1] == len(codes)
    tree["categories_segments"].require(is_in_turn, "do not divide the categories among the splits")
    return {node: tuple(codes[start:end]) for node, (start, end) in zip(nodes, pairwise(ends), strict=True)}


def _categories(forest: Entry, features: Sequence[str]) -> dict[str, list[Label]]:
    """The labels of a data frame's categories, which XGBoost stores from version 3.1."""
    columns = list(forest["cats"]["enc"]) if "cats" in forest.of(dict) else []
    forest.require(len(columns) in (0, len(features)), "has categories for another number of features")
    labels = {feature: _labels(column, feature) for feature, column in zip(features, columns, strict=False)}
    return {feature: found for feature, found in labels.items() if found}


def _labels(column: Entry, feature: str) -> list[Label]:
    if "offsets" not in column.of(dict):
        return [value.of(int) for value in column["values"]]
    text = column["values"].integers(-128, 255).astype(np.uint8).tobytes()
    if not text.isascii():  # it stores bytes, but counts characters
        raise ModelError(
            f"the categories of {feature!r} have names that are not ASCII, which XGBoost stores cut short and "
            "confuses when it predicts: rename them, or fit on their codes"
        )
    return [text[start:end].decode() for start, end in pairwise(column["offsets"].integers(0, len(text)))]


def _base_scores(entry: Entry, width: int) -> _Singles:
    """A text that holds one number for all scores, or a list."""
    scores = np.array(entry.of(str).strip("[]").split(","), np.float32)
    entry.require(len(scores) in (1, width), f"has {len(scores)} items, not {width}")
    return np.broadcast_to(scores, width)


def _singles(entry: Entry, length: int) -> _Singles:
    """Unlike `Entry.reals`, these may be infinite or NaN, as thresholds and unused nodes can be."""
    numbers = entry.of(list)
    entry.require(len(numbers) == length and set(map(type, numbers)) <= {int, float}, f"is not {length} numbers")
    return np.array(numbers, np.float32)


def _count(entry: Entry, most: int = _MAX_INDEX) -> int:
    """XGBoost writes its sizes as text."""
    text = entry.of(str)
    entry.require(text.isdecimal() and int(text) <= most, f"is not a number from 0 to {most:,}")
    return int(text)
