"""scikit-learn's `FixedThresholdClassifier` and `TunedThresholdClassifierCV`."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import is_outlier_detector
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV

from boosting.model.ensemble import Ensemble
from boosting.model.thresholds import Threshold, with_threshold
from boosting.readers import reader_for
from boosting.readers.features import Framer
from boosting.readers.fused import Fused
from boosting.readers.refusals import not_fitted
from boosting.readers.wrappers import own_predict
from hcpn.support.errors import ModelError

_METHODS = ("predict_proba", "decision_function")


def supports(model: object) -> bool:
    return isinstance(model, FixedThresholdClassifier | TunedThresholdClassifierCV)


def read(model: Any) -> Ensemble:
    inner, kind = _inner(model), type(model).__name__
    ensemble = reader_for(inner).read(inner)
    classes = ensemble.classes
    if classes is None or len(classes) != 2 or is_outlier_detector(inner):
        raise ModelError(f"this {kind} holds a {type(inner).__name__} that is no classifier of two classes")
    is_on_probability = _method(model, inner) == "predict_proba"
    if isinstance(model, TunedThresholdClassifierCV):
        value, label = model.best_threshold_, model._curve_scorer._get_pos_label()
    else:
        value, label = model.threshold, model.pos_label
    if isinstance(value, str) and value == "auto":
        value = 0.5 if is_on_probability else 0.0
    if label is not None and label not in classes:
        raise ModelError(f"the pos_label of this {kind} is {label!r}, and its classes are {list(classes)}")
    label = classes[1 if label is None else classes.index(label)]
    return with_threshold(ensemble, Threshold(value, label, "probability" if is_on_probability else "score"))


def predictions(model: Any, table: Any) -> tuple[NDArray[np.float64], list[Any]]:
    inner = _inner(model)
    return reader_for(inner).predictions(inner, table)[0], own_predict(model, table).tolist()


def framer(model: Any, ensemble: Ensemble) -> Framer | None:
    inner = _inner(model)
    return reader_for(inner).framer(inner, ensemble)


def fused(model: Any, ensemble: Ensemble, rows: NDArray[np.float64]) -> Fused | None:
    inner = _inner(model)
    return reader_for(inner).fused(inner, ensemble, rows)


def fixed_threshold(model: object, threshold: float) -> object:
    """The library's own form of a fitted classifier with a threshold on the probability of its second class."""
    wrapper = FixedThresholdClassifier(model, threshold=threshold, response_method="predict_proba")
    wrapper.estimator_ = model  # as if it were fitted, which older versions need
    return wrapper


def _inner(model: Any) -> object:
    """The model that is thresholded. A fixed threshold over a fitted model needs no fitting itself."""
    if isinstance(model, TunedThresholdClassifierCV) and not hasattr(model, "best_threshold_"):
        raise not_fitted(model)
    return getattr(model, "estimator_", model.estimator)


def _method(model: Any, inner: object) -> str:
    """The name of the inner model's method whose result is compared with the threshold."""
    wanted = model.response_method
    for method in _METHODS:
        if wanted in ("auto", method) and hasattr(inner, method):
            return method
    raise ModelError(f"this {type(model).__name__} has response_method={wanted!r}, which its model cannot give")
