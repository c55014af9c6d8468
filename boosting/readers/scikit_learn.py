"""scikit-learn's GradientBoostingClassifier and GradientBoostingRegressor."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit
from scipy.stats import gmean
from sklearn.ensemble import GradientBoostingClassifier, GradientBoostingRegressor

from boosting.conditions import Condition
from boosting.ensemble import Channel, Ensemble, Rule
from boosting.readers.trees import LEAF, rules_of_tree, sides_of
from boosting.rows import default_feature_names
from hcpn.errors import ModelError
from hcpn.progress import track


def supports(model: object) -> bool:
    return isinstance(model, GradientBoostingClassifier | GradientBoostingRegressor)


def read(model: Any) -> Ensemble:
    kind = type(model).__name__
    if not len(getattr(model, "estimators_", ())):
        raise ModelError(f"this {kind} is not fitted: call its fit method first")
    if model.init is not None and not isinstance(model.init, str):
        raise ModelError(
            f"this {kind} has a custom init estimator, a {type(model.init).__name__}, so its scores do not start "
            'from a constant: fit it with init=None or init="zero"'
        )
    features = list(getattr(model, "feature_names_in_", default_feature_names(model.n_features_in_)))
    sides = cache(sides_of)  # trees repeat their splits
    # estimators_ has a row a stage, and is shorter than n_estimators after early stopping.
    stages = [
        [_rules(tree.tree_, features, sides) for tree in row] for row in track(model.estimators_, "Reading trees")
    ]
    channels = zip(_start_scores(model), zip(*stages, strict=True), strict=True)
    return Ensemble(
        features,
        [Channel(start, trees) for start, trees in channels],
        learning_rate=model.learning_rate,
        classes=model.classes_ if isinstance(model, GradientBoostingClassifier) else None,
        link="half-logit" if model.loss == "exponential" else "logit",
    )


def predictions(model: Any, rows: NDArray[np.float64]) -> tuple[NDArray[np.float64], list[Any]]:
    """The library's own raw scores, a column a channel, and its answers."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "X does not have valid feature names")
        answers = model.predict(rows)
        scores = model.decision_function(rows) if isinstance(model, GradientBoostingClassifier) else answers
    return scores.reshape(len(rows), -1), answers.tolist()


def _start_scores(model: Any) -> list[float]:
    """The library's own formulas: an equivalent one differs in the last bit."""
    if isinstance(model.init_, str):
        return [0.0] * int(model.estimators_.shape[1])
    if isinstance(model, GradientBoostingRegressor):
        return [float(np.ravel(model.init_.constant_)[0])]
    epsilon = np.finfo(np.float64).eps
    priors = np.clip(model.init_.class_prior_, epsilon, 1 - epsilon, dtype=np.float64)
    if len(priors) > 2:
        return list(np.log(priors / gmean(priors)))
    return [logit(priors[1]) * (0.5 if model.loss == "exponential" else 1.0)]


def _rules(tree: Any, features: list[str], sides: Callable[[str, float], tuple[Condition, Condition]]) -> list[Rule]:
    _check_nodes(tree, len(features))
    left, right = tree.children_left.tolist(), tree.children_right.tolist()
    thresholds = fold_float32_cast(tree.threshold).tolist()
    splits = [
        None if child == LEAF else sides(features[tested], threshold)
        for child, tested, threshold in zip(left, tree.feature.tolist(), thresholds, strict=True)
    ]
    return rules_of_tree(left, right, splits, tree.value[:, 0, 0].tolist())


def fold_float32_cast(thresholds: NDArray[np.float64]) -> NDArray[np.float64]:
    """For each t, the greatest double x with float32(x) <= t: the library rounds its input before it compares."""
    with np.errstate(over="ignore"):
        nearest = thresholds.astype(np.float32)
        below = np.where(nearest > thresholds, np.nextafter(nearest, np.float32(-np.inf)), nearest)
        above = np.nextafter(below, np.float32(np.inf))
        # Rounding treats infinity as the next power of two.
        ends = np.clip(np.array([below, above], dtype=np.float64), -(2.0**128), 2.0**128)
        midpoint = (ends[0] + ends[1]) / 2
        folded = np.where(midpoint.astype(np.float32) == below, midpoint, np.nextafter(midpoint, -np.inf))
    return np.where(thresholds == np.inf, np.inf, folded)


def _check_nodes(tree: Any, feature_count: int) -> None:
    """A loaded file can hold any indices, and the library would follow them without looking."""
    if 0 < tree.node_count <= tree.capacity and tree.value.shape[1:] == (1, 1):
        splits = np.flatnonzero(tree.children_left != LEAF)
        children = np.concatenate([tree.children_left[splits], tree.children_right[splits]])
        if (
            np.array_equal(np.sort(children), np.arange(1, tree.node_count))
            and (children > np.tile(splits, 2)).all()
            and ((tree.feature[splits] >= 0) & (tree.feature[splits] < feature_count)).all()
            and not np.isnan(tree.threshold[splits]).any()
        ):
            return
    raise ModelError("the model is damaged: the nodes of one of its trees do not form a tree over its features")
