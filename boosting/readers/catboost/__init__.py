"""CatBoost's models, read through the JSON that they would save."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from boosting.ensemble import Ensemble
from boosting.readers.catboost.document import from_document, not_numeric
from boosting.readers.catboost.export import document_of
from boosting.readers.refusals import not_fitted


def supports(model: object) -> bool:
    import catboost

    return isinstance(model, catboost.CatBoost)


def read(model: Any) -> Ensemble:
    if not model.is_fitted():
        raise not_fitted(model)
    for kind, columns in [
        ("categorical", model.get_cat_feature_indices()),
        ("text", model.get_text_feature_indices()),
        ("embedding", model.get_embedding_feature_indices()),
    ]:
        if columns:
            raise not_numeric(kind)
    return from_document(document_of(model), _prediction_type(model))


def predictions(model: Any, rows: NDArray[np.float64]) -> tuple[NDArray[np.float64], list[Any]]:
    import catboost

    def predict(prediction_type: str) -> Any:
        return catboost.CatBoost.predict(model, rows, prediction_type, thread_count=1, verbose=False)

    return predict("RawFormulaVal").reshape(len(rows), -1), predict(_prediction_type(model)).ravel().tolist()


def _prediction_type(model: Any) -> str:
    """What the object's `predict` gives, except that a plain `CatBoost` with a classifier's loss gives labels."""
    import catboost

    if isinstance(model, catboost.CatBoostRegressor):
        return str(model._get_default_prediction_type())
    is_classifier = isinstance(model, catboost.CatBoostClassifier) or len(model.classes_)
    return "Class" if is_classifier else "RawFormulaVal"
