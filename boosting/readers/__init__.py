"""A library's model to an `Ensemble`, one file a library."""

from __future__ import annotations

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from boosting.ensemble import Ensemble
from hcpn.errors import ModelError


class Reader(Protocol):
    """What each library's file provides."""

    def read(self, model: Any) -> Ensemble: ...

    def predictions(self, model: Any, rows: NDArray[np.float64]) -> tuple[NDArray[np.float64], list[Any]]: ...


def reader_for(model: object) -> Reader:
    """A library is imported only for a model that came from it."""
    packages = {kind.__module__.partition(".")[0] for kind in type(model).__mro__}
    if "boosting" in packages:
        from boosting.readers import pkboost

        if pkboost.supports(model):
            return pkboost
    if "sklearn" in packages:
        from boosting.readers import scikit_learn

        if scikit_learn.supports(model):
            return scikit_learn
    raise ModelError(
        f"a model of type {type(model).__name__} is not supported: give a fitted GradientBoostingClassifier, "
        "GradientBoostingRegressor or boosting.PKBoostClassifier, or a boosting.Ensemble"
    )


def to_ensemble(model: object) -> Ensemble:
    """The model's trees in neutral form, exactly, or an error that says why that cannot be done."""
    return model if isinstance(model, Ensemble) else reader_for(model).read(model)
