"""Converting a library's model into an `Ensemble`. Each library has a reader: a module that fits `Reader`."""

from __future__ import annotations

from dataclasses import replace
from importlib import import_module
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from boosting.model.ensemble import Ensemble
from boosting.readers.features import Framer
from boosting.readers.fused import Fused
from boosting.readers.offers import Unlabelled
from hcpn.support.collector import paused_collector
from hcpn.support.errors import ModelError

#: The readers to ask about a model that has a class from each package.
_READERS = {
    "boosting": ["pkboost"],
    "xgboost": ["xgboost"],
    "lightgbm": ["lightgbm"],
    "catboost": ["catboost"],
    "sklearn": [
        *("scikit_learn", "histogram_boosting", "pipelines", "wrappers", "thresholds", "calibration"),
        *("committees", "isolation_forest"),
    ],
}


class Reader(Protocol):
    """What each library's module provides."""

    def supports(self, model: object) -> bool: ...

    def read(self, model: Any) -> Ensemble: ...

    def predictions(self, model: Any, table: Any) -> tuple[NDArray[np.float64], list[Any]]:
        """The library's raw scores, a column a channel, and what the object's own `predict` answers.

        The table is an array of codes, or a frame from `framer`.
        """

    def framer(self, model: Any, ensemble: Ensemble) -> Framer | None:
        """A function from rows to a data frame that the model takes; None if some labels have no known column."""

    def fused(self, model: Any, ensemble: Ensemble, rows: NDArray[np.float64]) -> Fused | None:
        """The scores of a build that fuses multiply and add; None if the library has no such step."""


def reader_for(model: object) -> Reader:
    """Find the reader that supports a model. It imports no library but the model's own."""
    packages = {kind.__module__.partition(".")[0] for kind in type(model).__mro__}
    for name in (name for package, names in _READERS.items() if package in packages for name in names):
        reader: Reader = import_module(f"{__name__}.{name}")
        if reader.supports(model):
            return reader
    raise ModelError(
        f"a model of type {type(model).__name__} is not supported: give a fitted tree, forest or gradient boosting "
        "model of scikit-learn, a model of XGBoost, LightGBM, CatBoost or PKBoost, an AdaBoost, Bagging or Voting of "
        "these, or a boosting.Ensemble"
    )


@paused_collector()
def to_ensemble(model: object) -> Ensemble:
    """Convert a model into an `Ensemble` that predicts the same to the bit, or raise `ModelError` with the reason."""
    if isinstance(model, Unlabelled):
        return replace(model.read(), source=model.source)
    return model if isinstance(model, Ensemble) else reader_for(model).read(model)
