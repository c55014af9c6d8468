"""XGBoost's scikit-learn wrappers and its Booster. Both are read through the document that they would save."""

from __future__ import annotations

import json
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from boosting.ensemble import Ensemble
from boosting.readers import outputs
from boosting.readers.refusals import not_fitted
from boosting.readers.xgboost import ubjson
from boosting.readers.xgboost.document import Wrapper, from_document


def supports(model: object) -> bool:
    import xgboost

    return isinstance(model, xgboost.XGBModel | xgboost.Booster)


def read(model: Any) -> Ensemble:
    import xgboost

    if isinstance(model, xgboost.Booster):
        return from_document(_document(model), None)
    if not model.__sklearn_is_fitted__():
        raise not_fitted(model)
    missing = math.nan if model.missing is None else float(model.missing)
    return from_document(_document(model.get_booster()), Wrapper(isinstance(model, xgboost.XGBClassifier), missing))


def predictions(model: Any, rows: NDArray[np.float64]) -> tuple[NDArray[np.float64], list[Any]]:
    import xgboost

    is_booster = isinstance(model, xgboost.Booster)
    data = xgboost.DMatrix(rows, nthread=1) if is_booster else rows
    scores = model.predict(data, output_margin=True, validate_features=False).reshape(len(rows), -1).astype(np.float64)
    answers = model.predict(data, validate_features=False)
    if isinstance(model, xgboost.XGBClassifier) and scores.shape[1] > 1:
        # With two classes, multi:softprob marks the label in a row of two.
        labels = answers if answers.ndim == 1 else answers.argmax(axis=1)
        return scores, outputs.unless_tied(labels, scores, model.predict_proba(rows, validate_features=False))
    if answers.ndim == 2 and scores.shape[1] > 1:
        return scores, outputs.unless_tied(answers.argmax(axis=1), scores, answers)
    if is_booster and json.loads(model.save_config())["learner"]["objective"]["name"] == "binary:logistic":
        answers = (answers > 0.5).astype(int)
    return scores, answers.ravel().tolist()


def _document(booster: Any) -> Any:
    import xgboost

    try:
        return ubjson.loads(bytes(booster.save_raw("ubj")))
    except xgboost.core.XGBoostError:
        raise not_fitted(booster) from None
