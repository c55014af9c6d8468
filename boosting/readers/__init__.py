"""A library's model to an `Ensemble`, one file a library."""

from __future__ import annotations

from boosting.ensemble import Ensemble
from hcpn.errors import ModelError


def to_ensemble(model: object) -> Ensemble:
    """The model's trees in neutral form, exactly, or an error that says why that cannot be done."""
    if isinstance(model, Ensemble):
        return model
    if any(kind.__module__.startswith("sklearn.") for kind in type(model).__mro__):
        from boosting.readers import scikit_learn

        if scikit_learn.supports(model):
            return scikit_learn.read(model)
    raise ModelError(
        f"a {type(model).__name__} is not supported: give a fitted GradientBoostingClassifier or "
        "GradientBoostingRegressor, or a boosting.Ensemble"
    )
