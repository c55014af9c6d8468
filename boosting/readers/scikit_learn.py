"""scikit-learn's decision trees, and the forests and gradient boosting that are made of them."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit
from scipy.stats import gmean
from sklearn import ensemble
from sklearn.base import is_classifier
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils import get_tags

from boosting.model.ensemble import Channel, Ensemble
from boosting.model.rules import Stage
from boosting.readers import outputs
from boosting.readers.features import Framer, estimator_features, features_by_position, framer_for, has_names
from boosting.readers.fused import Fused, weighted_stages
from boosting.readers.nodes import Nodes, stages_of_trees
from boosting.readers.refusals import damaged, not_fitted, several_outputs
from boosting.readers.splits import at_most, fold_float32_cast
from hcpn.support.errors import ModelError

_TREES = (DecisionTreeClassifier, DecisionTreeRegressor)
_FORESTS = (
    ensemble.RandomForestClassifier,
    ensemble.RandomForestRegressor,
    ensemble.ExtraTreesClassifier,
    ensemble.ExtraTreesRegressor,
)
_BOOSTING = (ensemble.GradientBoostingClassifier, ensemble.GradientBoostingRegressor)


def supports(model: object) -> bool:
    return isinstance(model, _TREES + _FORESTS + _BOOSTING)


def read(model: Any) -> Ensemble:
    if not (hasattr(model, "tree_") or len(getattr(model, "estimators_", ()))):
        raise not_fitted(model)
    return _read_boosting(model) if isinstance(model, _BOOSTING) else _read_forest(model)


def predictions(model: Any, table: Any) -> tuple[NDArray[np.float64], list[Any]]:
    if isinstance(model, _FORESTS):  # threads would add the trees in any order
        model = copy.copy(model)
        model.n_jobs, model.verbose = 1, 0
    with features_by_position(), np.errstate(over="ignore", invalid="ignore"):  # it sums the rows to check them
        scores = answers = np.asarray(model.predict(table))
        if is_classifier(model):
            scores = model.decision_function(table) if isinstance(model, _BOOSTING) else model.predict_proba(table)
    return np.reshape(scores, (table.shape[0], -1)), answers.tolist()


def framer(model: Any, ensemble: Ensemble) -> Framer:
    return framer_for(ensemble)


def fused(model: Any, ensemble: Ensemble, rows: NDArray[np.float64]) -> Fused | None:
    if not isinstance(model, _BOOSTING):
        return None
    return weighted_stages(ensemble, [[ensemble.learning_rate] * len(stages) for stages in ensemble.tables], rows)


def _read_forest(model: Any) -> Ensemble:
    """Read a forest, or a single tree as a forest of one. A classifier's scores are its probabilities."""
    if model.n_outputs_ != 1:
        raise several_outputs(f"this {type(model).__name__}")
    trees = [model] if isinstance(model, _TREES) else model.estimators_
    features = estimator_features(model)
    classes = model.classes_ if is_classifier(model) else None
    width = 1 if classes is None else len(classes)
    takes_missing = get_tags(trees[0]).input_tags.allow_nan
    stages = _stages(trees, features, takes_missing, width)
    mean = outputs.mean_of(len(trees))
    return Ensemble(
        features,
        [Channel(0.0, channel, finish=mean) for channel in zip(*stages, strict=True)],
        classes=classes,
        may_be_missing=features if takes_missing else (),
        has_names=has_names(model),
        joint=width > 1,
        probability=None if classes is None else outputs.independent_probabilities(outputs.identity, width),
    )


def _read_boosting(model: Any) -> Ensemble:
    is_prior = isinstance(model.init_, DummyClassifier) and model.init_.strategy == "prior"
    is_default = model.init is None and (is_prior or isinstance(model.init_, DummyRegressor))
    if not (is_default or isinstance(model.init_, str)):
        raise ModelError(
            f"this {type(model).__name__} has a custom init estimator, a {type(model.init_).__name__}, so its scores "
            'do not start from a constant: fit it with init=None or init="zero"'
        )
    features = estimator_features(model)
    # estimators_ has a row a stage and a column a channel, and is shorter than n_estimators after early stopping.
    stages = [stage for (stage,) in _stages(model.estimators_.ravel(), features, takes_missing=False, width=1)]
    width = model.estimators_.shape[1]
    channels = zip(_start_scores(model), [stages[channel::width] for channel in range(width)], strict=True)
    return Ensemble(
        features,
        [Channel(start, trees) for start, trees in channels],
        learning_rate=model.learning_rate,
        classes=model.classes_ if is_classifier(model) else None,
        link="half-logit" if _is_exponential(model) else "logit",
        softmax="numpy",
        has_names=has_names(model),
    )


def _start_scores(model: Any) -> list[float]:
    """The initial score of each channel, by the library's own formulas: equivalent ones differ in the last bit."""
    if isinstance(model.init_, str):
        return [0.0] * int(model.estimators_.shape[1])
    if not is_classifier(model):
        return [float(np.ravel(model.init_.constant_)[0])]
    epsilon = np.finfo(np.float64).eps
    priors = np.clip(model.init_.class_prior_, epsilon, 1 - epsilon, dtype=np.float64)
    if len(priors) > 2:
        return list(np.log(priors / gmean(priors)))
    return [logit(priors[1]) * (0.5 if _is_exponential(model) else 1.0)]


def _is_exponential(model: Any) -> bool:
    """Whether the model was fitted with the exponential loss. Its parameter `loss` may have been set since."""
    return type(model._loss).__name__ == "ExponentialLoss"


def _stages(estimators: Sequence[Any], features: Sequence[str], takes_missing: bool, width: int) -> list[list[Stage]]:
    """For each tree, a stage for each of its `width` outputs."""
    return stages_of_trees(features, takes_missing, nodes_of(estimators, takes_missing, width))


def nodes_of(estimators: Sequence[Any], takes_missing: bool, width: int) -> Nodes:
    """The nodes of some decision trees, each with `width` outputs."""
    trees = [estimator.tree_ for estimator in estimators]
    for number, (estimator, tree) in enumerate(zip(estimators, trees, strict=True)):
        if not 0 < tree.node_count <= tree.capacity or tree.value.shape[1:] != (1, width):
            raise damaged(f"the arrays of tree {number} have the wrong sizes")
        if (is_categorical := getattr(estimator, "is_categorical_", None)) is not None and np.any(is_categorical):
            raise ModelError(f"a {type(estimator).__name__} with categorical splits is not supported")
    left, right, columns, thresholds, missing_left, values = (
        np.concatenate([getattr(tree, name) for tree in trees])
        for name in ("children_left", "children_right", "feature", "threshold", "missing_go_to_left", "value")
    )
    predicates = at_most(columns, fold_float32_cast(thresholds), (missing_left != 0) & takes_missing)
    return Nodes([tree.node_count for tree in trees], left, right, predicates, values[:, 0])
