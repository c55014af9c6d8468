"""CatBoost's models, read through the JSON that they would save."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from boosting.model.ensemble import Ensemble
from boosting.readers.catboost.document import from_document
from boosting.readers.catboost.export import check_tables_of_sum, exported
from boosting.readers.catboost.schema import document_of, unsupported_features
from boosting.readers.features import Framer, framer_for, raw_array
from boosting.readers.fused import Fused, rescaled_sums
from boosting.readers.refusals import not_fitted


def supports(model: object) -> bool:
    import catboost

    return isinstance(model, catboost.CatBoost)


def read(model: Any) -> Ensemble:
    if not model.is_fitted():
        raise not_fitted(model)
    for kind, columns in [
        ("text", model.get_text_feature_indices()),
        ("embedding", model.get_embedding_feature_indices()),
    ]:
        if columns:
            raise unsupported_features(kind)
    document = document_of(exported(model))
    if document.features_info.ctrs and not document.model_info.params:
        check_tables_of_sum(model, len(document.ctr_data or ()))
    return from_document(document, _prediction_type(model))


def predictions(model: Any, table: Any) -> tuple[NDArray[np.float64], list[Any]]:
    import catboost

    scores = catboost.CatBoost.predict(model, table, "RawFormulaVal", thread_count=1, verbose=False)
    is_plain_classifier = _prediction_type(model) == "Class" and not isinstance(model, catboost.CatBoostClassifier)
    answers = model.predict(table, "Class") if is_plain_classifier else model.predict(table)
    return scores.reshape(table.shape[0], -1), np.ravel(answers).tolist()


def framer(model: Any, ensemble: Ensemble) -> Framer:
    return framer_for(ensemble, model.feature_names_) if ensemble.has_names else partial(raw_array, ensemble, object)


def fused(model: Any, ensemble: Ensemble, rows: NDArray[np.float64]) -> Fused:
    scale, biases = model.get_scale_and_bias()
    return rescaled_sums(ensemble, scale, np.ravel(biases).tolist(), rows)


def _prediction_type(model: Any) -> str:
    """What the object's `predict` gives, except that a plain `CatBoost` with a classifier's loss gives labels."""
    import catboost

    if isinstance(model, catboost.CatBoostRegressor):
        return str(model._get_default_prediction_type())
    is_classifier = isinstance(model, catboost.CatBoostClassifier) or len(model.classes_)
    return "Class" if is_classifier else "RawFormulaVal"
