"""Finding code on the way to an object's prediction that is not its library's, and so is in no tree."""

from __future__ import annotations

import inspect
import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

_LIBRARIES = ("sklearn", "xgboost", "lightgbm", "catboost", "_catboost", "boosting")
#: What no library calls in order to predict. Whatever else a subclass replaces might be called.
_HARMLESS = re.compile(
    r"__(?!getattr)\w+__|_abc_impl|_parameter_constraints|_repr_\w+|set_\w+|(partial_)?fit|score|feature_importances_"
    r"|save|save_model|load_model|staged_\w+|_more_tags|_fit\w*|_(make|validate)_estimator|\w+_oob_\w+"
)
#: The methods of a library's own classes that are checked for a patch.
_PREDICTING = re.compile(r"\w*predict\w*|decision_function")
#: The attributes in which the libraries keep other objects that take part in a prediction.
_PARTS = (
    *("best_estimator_", "_Booster", "_le", "_object", "_fitted", "forest"),
    *("estimators_", "tree_", "init_", "_loss", "link", "_preprocessor", "_bin_mapper", "_predictors"),
)


def override_in(model: object) -> str | None:
    """How the object's prediction may differ from its library's, as a clause; None if it is the library's own."""
    checked: set[type] = set()
    for part in _parts(model):
        kind = type(part)
        if kind not in checked and (found := _class_override(kind)):
            return found
        checked.add(kind)
        for name in getattr(part, "__dict__", ()):
            shadowed = getattr(kind, name, None)
            is_method = inspect.isroutine(shadowed) and not isinstance(shadowed, cached_property)
            if is_method and not _HARMLESS.fullmatch(name):
                return f"this {kind.__name__} has a {name} of its own"
        encoder = getattr(part, "_le", None)  # LightGBM answers by this, whatever classes_ says
        if encoder is not None and not np.array_equal(encoder.classes_, getattr(part, "classes_", ())):
            return f"the classes of this {kind.__name__} were changed after fitting"
    return None


def _parts(model: Any) -> Iterator[object]:
    if isinstance(model, list | np.ndarray):
        inner = list(model)
    elif model is None or isinstance(model, str):
        inner = []
    else:
        yield model
        own = getattr(model, "__dict__", {})
        inner = [own[name] for name in _PARTS if name in own] + [step for _, step in own.get("steps", ())]
    for part in inner:
        yield from _parts(part)


def _class_override(kind: type) -> str | None:
    inherited = [base for base in kind.__mro__ if _is_library(base.__module__)]
    if not inherited:
        return f"a part of it is a {kind.__name__}, which is no class of its library"
    names = {"__getattr__", "__getattribute__"}.union(*map(vars, inherited))
    for name in sorted(name for name in names if not _HARMLESS.fullmatch(name)):
        owner = next((base for base in kind.__mro__ if name in vars(base)), object)
        if owner not in (*inherited, object):
            return f"{owner.__name__} overrides {name}"
    for base in inherited:
        for name, method in vars(base).items():
            if _PREDICTING.fullmatch(name) and not _is_library(_home(method) or base.__module__):
                return f"{base.__name__}.{name} has been replaced"
    return None


def _home(attribute: object) -> str | None:
    """The module in which a method was written, even if it took another's name. None for what is not Python code."""
    if inspect.isfunction(attribute):
        return str(attribute.__globals__.get("__name__"))
    module = type(attribute).__module__
    return None if module == "builtins" or module.startswith("_cython") else module


def _is_library(module: str) -> bool:
    return module.partition(".")[0] in _LIBRARIES
