"""Boosted trees as hierarchical coloured Petri nets."""

from importlib import import_module
from typing import TYPE_CHECKING

from boosting.ensemble import Channel, Ensemble, Rule
from boosting.explanation import explain
from boosting.loading import load
from boosting.prediction import predict, predict_proba, scores
from boosting.sources import to_net

if TYPE_CHECKING:
    from boosting.pkboost.adaptive import AdaptivePKBoostClassifier
    from boosting.pkboost.classifier import PKBoostClassifier

__all__ = [
    "AdaptivePKBoostClassifier",
    "Channel",
    "Ensemble",
    "PKBoostClassifier",
    "Rule",
    "explain",
    "load",
    "predict",
    "predict_proba",
    "scores",
    "to_net",
]

# These need numba and scikit-learn, which take a second to import.
_MODULE_OF = {"AdaptivePKBoostClassifier": "adaptive", "PKBoostClassifier": "classifier"}


def __getattr__(name: str) -> object:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"boosting.pkboost.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
