"""scikit-learn's searches and `FrozenEstimator`, which only hand their input to one model."""

from __future__ import annotations

from typing import Any

import joblib
import numpy as np
from numpy.typing import NDArray
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection._search import BaseSearchCV

from boosting.model.ensemble import Ensemble
from boosting.readers import reader_for
from boosting.readers.features import Framer, features_by_position
from boosting.readers.fused import Fused
from boosting.readers.refusals import not_fitted
from hcpn.support.errors import ModelError


def supports(model: object) -> bool:
    return isinstance(model, FrozenEstimator | BaseSearchCV)


def read(model: Any) -> Ensemble:
    inner = _inner(model)
    return reader_for(inner).read(inner)


def predictions(model: Any, table: Any) -> tuple[NDArray[np.float64], list[Any]]:
    inner = _inner(model)
    scores, answers = reader_for(inner).predictions(inner, table)
    return scores, own_answers(model, table, answers)


def own_predict(wrapper: Any, table: Any) -> NDArray[Any]:
    """What a wrapper's `predict` gives on one thread. Several would add a forest's trees in any order."""
    with features_by_position(), joblib.parallel_config(backend="sequential"), np.errstate(all="ignore"):
        return np.asarray(wrapper.predict(table))


def own_answers(wrapper: Any, table: Any, inner_answers: list[Any]) -> list[Any]:
    """What a wrapper's `predict` gives, in the form of its inner model's answers."""
    answers = own_predict(wrapper, table)
    if answers.size != len(inner_answers):  # XGBoost's multi:softprob gives one-hot rows for two classes
        answers = answers.argmax(axis=1)
    return list(answers.ravel().tolist())


def framer(model: Any, ensemble: Ensemble) -> Framer | None:
    inner = _inner(model)
    return reader_for(inner).framer(inner, ensemble)


def fused(model: Any, ensemble: Ensemble, rows: NDArray[np.float64]) -> Fused | None:
    inner = _inner(model)
    return reader_for(inner).fused(inner, ensemble, rows)


def _inner(model: Any) -> object:
    """The model that a wrapper predicts with."""
    if isinstance(model, FrozenEstimator):
        return model.estimator
    if not model.refit:
        raise ModelError(f"this {type(model).__name__} has refit=False, so it holds no model: fit it with refit=True")
    if not hasattr(model, "best_estimator_"):
        raise not_fitted(model)
    return model.best_estimator_
