"""scikit-learn's searches and pipelines, where they only hand their input to one model."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection._search import BaseSearchCV
from sklearn.pipeline import Pipeline

from boosting.ensemble import Ensemble
from boosting.readers import reader_for
from boosting.readers.refusals import not_fitted
from hcpn.errors import ModelError

_NO_STEP = (None, "passthrough")


def supports(model: object) -> bool:
    return isinstance(model, BaseSearchCV | Pipeline)


def read(model: Any) -> Ensemble:
    inner = _inner(model)
    return reader_for(inner).read(inner)


def predictions(model: Any, rows: NDArray[np.float64]) -> tuple[NDArray[np.float64], list[Any]]:
    inner = _inner(model)
    return reader_for(inner).predictions(inner, rows)


def _inner(model: Any) -> object:
    if isinstance(model, Pipeline):
        steps = [f"{name} ({type(step).__name__})" for name, step in model.steps[:-1] if step not in _NO_STEP]
        if steps:
            raise ModelError(
                f"this Pipeline has preprocessing steps, which a net cannot hold exactly: {', '.join(steps)}. "
                "Give its last step, pipeline[-1], whose inputs are the transformed features"
            )
        return model.steps[-1][1]
    if not model.refit:
        raise ModelError(f"this {type(model).__name__} has refit=False, so it holds no model: fit it with refit=True")
    if not hasattr(model, "best_estimator_"):
        raise not_fitted(model)
    return model.best_estimator_
