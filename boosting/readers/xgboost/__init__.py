"""XGBoost's scikit-learn wrappers and its Booster. Both are read through the document that they would save."""

from __future__ import annotations

import json
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from boosting.model.ensemble import Ensemble
from boosting.readers.features import Framer, framer_for
from boosting.readers.fused import Fused, weighted_stages
from boosting.readers.refusals import not_fitted
from boosting.readers.xgboost import ubjson
from boosting.readers.xgboost.categories import label_types
from boosting.readers.xgboost.document import Wrapper, from_document, unweighted
from boosting.readers.xgboost.schema import Document, document_of


def supports(model: object) -> bool:
    import xgboost

    return isinstance(model, xgboost.XGBModel | xgboost.Booster)


def read(model: Any) -> Ensemble:
    return from_document(*_source(model))


def predictions(model: Any, table: Any) -> tuple[NDArray[np.float64], list[Any]]:
    import xgboost

    is_booster = isinstance(model, xgboost.Booster)
    library: Any = xgboost.Booster if is_booster else xgboost.XGBModel
    data = table
    if is_booster:
        data = xgboost.DMatrix(table, feature_names=model.feature_names, enable_categorical=True, nthread=1)
    scores = library.predict(model, data, output_margin=True).reshape(table.shape[0], -1).astype(np.float64)
    answers = np.asarray(model.predict(data))
    if answers.ndim == 2 and scores.shape[1] > 1:  # probabilities, or the one-hot rows of a wrapper with two classes
        answers = answers.argmax(axis=1)
    if is_booster and json.loads(model.save_config())["learner"]["objective"]["name"] == "binary:logistic":
        answers = (answers > 0.5).astype(int)
    return scores, answers.ravel().tolist()


def framer(model: Any, ensemble: Ensemble) -> Framer:
    """XGBoost accepts integer labels only in the dtype that it was fitted on, which only its document tells."""
    import xgboost

    booster = model if isinstance(model, xgboost.Booster) else model.get_booster()
    types = None
    if any(labels and not isinstance(labels[0], str) for labels in ensemble.categories.values()):
        types = label_types(_document(booster), ensemble.features)
    return framer_for(ensemble, booster.feature_names, types)


def fused(model: Any, ensemble: Ensemble, rows: NDArray[np.float64]) -> Fused | None:
    found = unweighted(*_source(model))
    return weighted_stages(*found, rows) if found else None


def _source(model: Any) -> tuple[Document, Wrapper | None]:
    import xgboost

    if isinstance(model, xgboost.Booster):
        return _document(model), None
    if not model.__sklearn_is_fitted__():
        raise not_fitted(model)
    missing = math.nan if model.missing is None else float(model.missing)
    return _document(model.get_booster()), Wrapper(isinstance(model, xgboost.XGBClassifier), missing)


def _document(booster: Any) -> Document:
    import xgboost

    try:
        return document_of(ubjson.loads(bytes(booster.save_raw("ubj"))))
    except xgboost.core.XGBoostError:
        raise not_fitted(booster) from None
