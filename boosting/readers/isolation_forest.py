"""scikit-learn's IsolationForest, as a classifier of outliers (-1) and inliers (1).

Its score is a row's mean path length over that of a random row. The library's `score_samples` is `-2 ** -score`.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import IsolationForest
from sklearn.ensemble._iforest import _average_path_length
from sklearn.utils import check_array

import hcpn
from boosting.model.ensemble import Channel, Ensemble
from boosting.readers import outputs
from boosting.readers.features import Framer, estimator_features, features_by_position, framer_for, has_names
from boosting.readers.nodes import stages_of_trees
from boosting.readers.refusals import checked_columns, damaged, not_fitted
from boosting.readers.scikit_learn import nodes_of
from hcpn import REAL, Function, Variable
from hcpn.boxes.intervals import double_at, rank_of
from hcpn.support.arrays import Indices, Reals

_OUTLIER, _INLIER = -1, 1
#: NumPy's power is off by a few last bits at most, so only so near to the cut-off can it fail to be monotone.
_NEARBY = 64


def supports(model: object) -> bool:
    return isinstance(model, IsolationForest)


def read(model: Any) -> Ensemble:
    if not hasattr(model, "offset_"):
        raise not_fitted(model)
    features, columns, lengths = estimator_features(model), _columns(model), list(_path_lengths(model))
    nodes = nodes_of(model.estimators_, takes_missing=True, width=1)
    if list(map(len, lengths)) != nodes.sizes:
        raise damaged("it does not have a path length for each node")
    for axes, own in zip(np.split(nodes.predicates.axis, np.cumsum(nodes.sizes)[:-1]), columns, strict=True):
        axes[:] = np.where((axes >= 0) & (axes < len(own)), own.take(axes, mode="clip"), -1)
    trees = stages_of_trees(features, True, nodes._replace(values=np.concatenate(lengths)[:, None]))
    stages, usual = [stage for (stage,) in trees], _usual_length(model)
    return Ensemble(
        features,
        # Trees of one sample have paths of no length, and the library gives every row the score 1.
        [Channel(0.0, stages, finish=outputs.mean_of(usual)) if usual else Channel(1.0, stages)],
        classes=(_OUTLIER, _INLIER),
        link="none",
        may_be_missing=features,
        has_names=has_names(model),
        decide=_label_of(float(model.offset_)),
    )


def predictions(model: Any, table: Any) -> tuple[NDArray[np.float64], list[Any]]:
    """The library does not give the path lengths. They are added up here, and are NaN unless they give its scores."""
    with features_by_position(), np.errstate(over="ignore", invalid="ignore"):
        theirs, answers = model.score_samples(table), model.predict(table)
        rows = check_array(table, accept_sparse="csr", dtype=np.float32, ensure_all_finite=False)
    trees = zip(model.estimators_, _columns(model), _path_lengths(model), strict=True)
    total = sum(lengths[tree.apply(rows[:, columns], check_input=False)] for tree, columns, lengths in trees)
    scores = total / usual if (usual := _usual_length(model)) else np.ones(len(answers))
    return np.where(-(2**-scores) == theirs, scores, np.nan)[:, None], answers.tolist()


def framer(model: Any, ensemble: Ensemble) -> Framer:
    return framer_for(ensemble)


def fused(model: Any, ensemble: Ensemble, rows: NDArray[np.float64]) -> None:
    """None: prediction has no multiplication to fuse."""


def _columns(model: Any) -> list[Indices]:
    """The positions of each tree's features."""
    count = model.n_features_in_
    if not len(model.estimators_features_) == len(model.estimators_) > 0:
        raise damaged("it does not have a list of features for each tree")
    given = [range(count)] * len(model.estimators_) if model._max_features == count else model.estimators_features_
    return [
        checked_columns(own, tree.n_features_in_, count) for own, tree in zip(given, model.estimators_, strict=True)
    ]


def _path_lengths(model: Any) -> Iterator[Reals]:
    """For each tree, the depth of each node, plus the depth to be expected of a tree of its samples."""
    for nodes_passed, expected in zip(model._decision_path_lengths, model._average_path_length_per_tree, strict=False):
        yield nodes_passed + expected - 1.0


def _usual_length(model: Any) -> float:
    """The expected sum of a random row's path lengths."""
    return float(len(model.estimators_) * _average_path_length([model._max_samples])[0])


def _label_of(offset: float) -> Function:
    """The function `decide`. A term has no power of two, so the offset becomes a cut-off on the score."""

    def label(rank: int) -> int:
        return _OUTLIER if -(2 ** -np.array([double_at(rank)]))[0] - offset < 0 else _INLIER

    ranks, score = range(rank_of(np.inf)), Variable("s", REAL)
    cut = bisect_left(ranks, _INLIER, key=label)
    nearby = ranks[max(cut - _NEARBY, 0) : cut + _NEARBY]
    answer = hcpn.term(label(nearby[0]))
    for rank in (rank for rank in nearby[1:] if label(rank) != label(rank - 1)):
        answer = hcpn.if_(score > double_at(rank - 1), label(rank), answer)
    return Function("label_of", [score], answer)
