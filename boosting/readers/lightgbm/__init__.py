"""LightGBM's scikit-learn wrappers and its Booster. Both are read through the text that they would save."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from boosting.model.ensemble import Ensemble, class_labels
from boosting.readers.features import Framer, features_by_position, framer_for
from boosting.readers.lightgbm.model import CLASSIFYING, Wrapper, from_text, objective_of
from boosting.readers.lightgbm.text import parsed
from boosting.readers.refusals import not_fitted
from hcpn.support.errors import ModelError


def supports(model: object) -> bool:
    import lightgbm

    return isinstance(model, lightgbm.LGBMModel | lightgbm.Booster)


def read(model: Any) -> Ensemble:
    """Read the model's text. After early stopping, that holds just the rounds that `predict` uses."""
    import lightgbm

    if isinstance(model, lightgbm.Booster):
        return from_text(model.model_to_string())
    if not model.__sklearn_is_fitted__():
        raise not_fitted(model)
    if model.get_params().get("pred_early_stop"):
        raise ModelError("LightGBM's pred_early_stop is not supported: it leaves out trees, depending on the row")
    classes = class_labels(model.classes_) if isinstance(model, lightgbm.LGBMClassifier) else None
    return from_text(model.booster_.model_to_string(), Wrapper(classes))


def predictions(model: Any, table: Any) -> tuple[NDArray[np.float64], list[Any]]:
    import lightgbm

    library: Any = lightgbm.Booster if isinstance(model, lightgbm.Booster) else lightgbm.LGBMModel
    with features_by_position():
        scores = library.predict(model, table, raw_score=True, num_threads=1).reshape(table.shape[0], -1)
        answers = np.asarray(model.predict(table))
    if isinstance(model, lightgbm.Booster) and _objective(model) in CLASSIFYING:
        answers = (answers if answers.ndim == 2 else np.column_stack([1.0 - answers, answers])).argmax(axis=1)
    return scores, answers.tolist()


def framer(model: Any, ensemble: Ensemble) -> Framer | None:
    """None if a list of labels has no known column, since LightGBM requires a categorical column for each list."""
    return None if ensemble.unplaced else framer_for(ensemble)


def fused(model: Any, ensemble: Ensemble, rows: NDArray[np.float64]) -> None:
    """None: the learning rate is already in the leaves, so prediction has no multiplication to fuse."""


def _objective(booster: Any) -> str:
    return objective_of(parsed(booster.model_to_string(num_iteration=1)))[0]  # the header is all that is needed
