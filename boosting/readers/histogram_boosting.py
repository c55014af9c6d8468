"""scikit-learn's HistGradientBoostingClassifier and HistGradientBoostingRegressor, which keep their trees private."""

from __future__ import annotations

import numbers
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import is_classifier
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

import hcpn
from boosting.model.ensemble import Channel, Ensemble, class_labels
from boosting.readers import outputs
from boosting.readers.features import Framer, estimator_features, features_by_position, framer_for, has_names
from boosting.readers.nodes import LEAF, Nodes, stages_of_trees
from boosting.readers.refusals import damaged, not_fitted, unknown_objective
from boosting.readers.splits import assign_sets, at_most
from hcpn.boxes.intervals import Intervals, joined, outside
from hcpn.support.errors import ModelError

_RESPONSES: dict[str, outputs.Response] = {"IdentityLink": outputs.identity, "LogLink": hcpn.exp}
_CLASSIFIER_LINKS = ("LogitLink", "MultinomialLogit")
_BITSET_SIZE = 256


def supports(model: object) -> bool:
    return isinstance(model, HistGradientBoostingClassifier | HistGradientBoostingRegressor)


def read(model: Any) -> Ensemble:
    if not getattr(model, "_predictors", None):
        raise not_fitted(model)
    link = type(model._loss.link).__name__
    if link not in (_CLASSIFIER_LINKS if is_classifier(model) else _RESPONSES):
        raise unknown_objective("scikit-learn", type(model._loss).__name__)
    features = estimator_features(model)
    known, starts = _known_categories(model), model._baseline_prediction.ravel().tolist()
    if any(len(row) != len(starts) for row in model._predictors):
        raise damaged("a round does not have a tree for each score")
    categories = {column: _values(features[column], labels) for column, labels in known.items()}
    nodes = _nodes([tree for row in model._predictors for tree in row], len(features), categories)
    stages = [stage for (stage,) in stages_of_trees(features, optional=True, nodes=nodes)]

    classes = class_labels(model.classes_) if is_classifier(model) else None
    if classes is None:
        decide = outputs.value_by(_RESPONSES[link])
    else:
        decide = outputs.second_class_above(0.0, classes) if len(classes) == 2 else None
    return Ensemble(
        features,
        [Channel(start, stages[channel :: len(starts)]) for channel, start in enumerate(starts)],
        classes=classes,
        may_be_missing=features,
        categories={features[column]: labels for column, labels in known.items() if _are_text(labels)},
        has_names=has_names(model),
        decide=decide,
    )


def predictions(model: Any, table: Any) -> tuple[NDArray[np.float64], list[Any]]:
    named = {column: labels for column, labels in _known_categories(model).items() if _are_text(labels)}
    if named and isinstance(table, np.ndarray) and table.dtype != object:  # the library takes labels, and no codes
        table = table.astype(object)
        for column, labels in named.items():
            label_of = dict(enumerate(labels))
            table[:, column] = [label_of.get(code, np.nan) for code in table[:, column]]
    with features_by_position(), np.errstate(over="ignore", invalid="ignore"):
        return model._raw_predict(table), np.asarray(model.predict(table)).tolist()


def framer(model: Any, ensemble: Ensemble) -> Framer:
    return framer_for(ensemble)


def fused(model: Any, ensemble: Ensemble, rows: NDArray[np.float64]) -> None:
    """None: the learning rate is already in the leaves, so prediction has no multiplication to fuse."""


def _known_categories(model: Any) -> dict[int, list[Any]]:
    """For each categorical column, the values that the library encodes as 0, 1, ..."""
    known = {}
    if model._preprocessor is not None:
        encoded = model._preprocessor.named_transformers_["encoder"].categories_
        for column, labels in zip(np.flatnonzero(model.is_categorical_).tolist(), encoded, strict=True):
            known[column] = [label for label in labels.tolist() if label == label]
    # The library indexes a bitset with the binner's codes and does not check their range, so they are checked here.
    binner = model._bin_mapper
    codes = {int(place): binner.bin_thresholds_[place].tolist() for place in np.flatnonzero(binner.is_categorical_)}
    if codes != {place: list(range(len(labels)))[:_BITSET_SIZE] for place, labels in enumerate(known.values())}:
        raise damaged("its encoder and its bins disagree about the categories")
    return known


def _are_text(labels: Sequence[object]) -> bool:
    return bool(labels) and all(isinstance(label, str) for label in labels)


def _values(feature: str, labels: Sequence[Any]) -> list[float]:
    """The double that stands for each category: a number itself, or a text's code."""
    if _are_text(labels):
        return [float(code) for code in range(len(labels))]
    for label in labels:
        if not isinstance(label, numbers.Real) or float(label) != label:
            raise ModelError(
                f"the categories of {feature!r} must be all text or all numbers that a double holds, and one is "
                f"{label!r}: convert the column, with NaN for a missing value"
            )
    return [float(label) for label in labels]


def _nodes(trees: Sequence[Any], feature_count: int, categories: Mapping[int, Sequence[float]]) -> Nodes:
    """The nodes of all the trees. `categories` has the value of each category of each categorical column."""
    records, sizes = np.concatenate([tree.nodes for tree in trees]), [len(tree.nodes) for tree in trees]
    owners, indices = np.repeat(np.arange(len(trees)), sizes), records["feature_idx"]
    is_split, is_categorical = records["is_leaf"] == 0, records["is_categorical"] != 0
    # The trees number the categorical features first. An index that is out of range stays so, and is refused later.
    order = np.array([*categories, *(column for column in range(feature_count) if column not in categories)])
    columns = np.where((indices >= 0) & (indices < feature_count), order.take(indices, mode="clip"), indices)
    for number in owners[is_split & (is_categorical != np.isin(columns, list(categories)))]:
        raise damaged(f"a split of tree {number} is of the wrong kind for its feature")
    predicates = at_most(columns, records["num_threshold"], records["missing_go_to_left"] != 0)
    left_values = cache(lambda column, *split: _left_values(categories[column], *split))  # trees repeat their splits

    def set_at(node: int) -> Intervals:
        bitsets, row = trees[owners[node]].raw_left_cat_bitsets, records["bitset_idx"][node]
        if row >= len(bitsets) or bitsets.shape[1:] != (_BITSET_SIZE // 32,):
            raise damaged(f"a split of tree {owners[node]} has no set of categories")
        return left_values(columns[node], bitsets[row].astype("<u4").tobytes(), predicates.passes_missing.item(node))

    with_sets = np.flatnonzero(is_split & is_categorical)
    assign_sets(predicates, with_sets, map(set_at, with_sets.tolist()))
    left, right = (records[side].astype(np.int64) for side in ("left", "right"))
    return Nodes(sizes, np.where(is_split, left, LEAF), right, predicates, records["value"][:, None])


def _left_values(categories: Sequence[float], bitset: bytes, missing_left: bool) -> Intervals:
    """The doubles that a categorical split sends left. One that is no known category goes with the missing value."""
    goes_left = np.unpackbits(np.frombuffer(bitset, np.uint8), bitorder="little").tolist()
    others = joined((v, v) for v, is_left in zip(categories, goes_left, strict=False) if is_left != missing_left)
    return outside(others) if missing_left else others
