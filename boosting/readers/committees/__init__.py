"""scikit-learn's AdaBoost, Bagging and Voting, whose members are any models that a reader takes."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from joblib import parallel_config
from numpy.typing import NDArray
from sklearn import ensemble

from boosting.model.ensemble import Ensemble
from boosting.readers.committees import adaboost, bagging, voting
from boosting.readers.committees.members import Reading, by_knowledge
from boosting.readers.features import Framer, raw_framer
from boosting.readers.fused import Fused
from boosting.readers.refusals import not_fitted
from hcpn.support.errors import ModelError

_KINDS: dict[type, Callable[[Any], Reading]] = {
    ensemble.AdaBoostClassifier: adaboost.read_classifier,
    ensemble.AdaBoostRegressor: adaboost.read_regressor,
    ensemble.BaggingClassifier: bagging.read_classifier,
    ensemble.BaggingRegressor: bagging.read_regressor,
    ensemble.VotingClassifier: voting.read_classifier,
    ensemble.VotingRegressor: voting.read_regressor,
}
_STACKING = (ensemble.StackingClassifier, ensemble.StackingRegressor)


def supports(model: object) -> bool:
    return isinstance(model, (*_KINDS, *_STACKING))


def read(model: Any) -> Ensemble:
    return _reading(model).ensemble


def predictions(model: Any, table: Any) -> tuple[NDArray[np.float64], list[Any]]:
    reading = _reading(model)
    # Threads share the members out as processes would, and cost nothing to start. Warnings are of our odd rows.
    with parallel_config("threading"), warnings.catch_warnings(action="ignore"):
        answers = np.asarray(model.predict(table)).tolist()
        if reading.scores_of:
            return np.reshape(reading.scores_of(table), (len(answers), -1)).astype(np.float64), answers
        return np.hstack([member.scores(table) for member in reading.members]), answers


def framer(model: Any, ensemble: Ensemble) -> Framer:
    """Raw rows. In a frame, a column is categorical if some member takes it so."""
    members = [member for member in _reading(model).members if member.columns is None and ensemble.has_names]
    frames = [frame for member in by_knowledge(members) if (frame := member.empty_frame()) is not None]
    names = list(frames[0].columns) if frames else None
    dtypes = {
        name: dtype
        for frame in frames
        for name, dtype in zip(frames[0].columns, frame.dtypes, strict=True)
        if dtype.name == "category"
    }
    return raw_framer(ensemble, dtypes, names)


def fused(model: Any, ensemble: Ensemble, rows: NDArray[np.float64]) -> Fused | None:
    reading = _reading(model)
    if reading.scores_of:
        return None
    table = framer(model, ensemble)(rows) if ensemble.intakes else rows
    with warnings.catch_warnings(action="ignore"):  # of unseen categories, which are meant
        found = [member.fused(table) for member in reading.members]
    return Fused(np.hstack([own.scores for own in found]), max(own.bound for own in found))


def _reading(model: Any) -> Reading:
    if isinstance(model, _STACKING):
        raise ModelError(
            f"a {type(model).__name__} is not supported: its final estimator takes the members' predictions, "
            "so its tests are not tests of single features"
        )
    if not len(getattr(model, "estimators_", ())):
        raise not_fitted(model)
    return next(read(model) for kind, read in _KINDS.items() if isinstance(model, kind))
