"""Detecting overridden and monkey-patched methods, which can make a model predict otherwise than its trees do."""

from __future__ import annotations

import inspect
import re
import sys
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

_LIBRARIES = ("sklearn", "xgboost", "lightgbm", "catboost", "_catboost", "imblearn", "boosting")
#: The attributes that no library uses to predict, so that a subclass may override them.
_HARMLESS = re.compile(
    r"__(?!getattr)\w+__|_abc_impl|_parameter_constraints|_repr_\w+|set_\w+|(partial_)?fit|score|feature_importances_"
    r"|_sklearn_auto_wrap_output_keys|fit_transform|inverse_transform"
    r"|save|save_model|load_model|staged_\w+|_more_tags|_fit\w*|_(make|validate)_estimator|\w+_oob_\w+"
)
#: In a library's own classes, any stand-in for one of these is a patch, even one that is no function.
_PREDICTING = re.compile(r"\w*predict\w*|decision_function|transform")
#: The attributes in which the libraries keep other objects that take part in a prediction.
_PARTS = (
    *("best_estimator_", "_Booster", "_le", "_object", "_fitted", "forest"),
    *("indicator_", "_encoder", "le_"),
    *("estimators_", "tree_", "init_", "_loss", "link", "_preprocessor", "_bin_mapper", "_predictors"),
    *("calibrated_classifiers_", "calibrators", "_curve_scorer"),
)
#: The classes that predict with their `estimator_`, or for want of one their `estimator`. In others it is a template.
_HOLDERS = frozenset({"BaseThresholdClassifier", "FrozenEstimator", "_CalibratedClassifier"})


def override_in(model: object) -> str | None:
    """Describe, as a clause, code that replaces the library's in the model's prediction. None if there is none."""
    for kind, parts in parts_by_class(model).items():
        if found := _class_override(kind) or _instance_override(kind, parts):
            return found
    return None


def parts_by_class(model: object) -> dict[type, list[Any]]:
    """The model and the objects inside it that take part in a prediction. A forest has thousands, of a few classes."""
    parts: dict[type, list[Any]] = defaultdict(list)
    queue: list[Any] = [model]
    seen = set()
    for part in queue:
        if part is None or isinstance(part, str) or id(part) in seen:
            continue
        seen.add(id(part))
        if isinstance(part, list | np.ndarray):
            queue.extend(part.flat if isinstance(part, np.ndarray) else part)
            continue
        parts[type(part)].append(part)
        if attributes := getattr(part, "__dict__", None):
            queue += [attributes[name] for name in _PARTS if name in attributes]
            queue += [last for _, last in attributes.get("steps", ())[-1:]]  # a pipeline's reader checks the others
            if (held := attributes.get("estimator_", attributes.get("estimator"))) is not None and _holds(type(part)):
                queue.append(held)
    return parts


def _holds(kind: type) -> bool:
    return any(base.__name__ in _HOLDERS for base in kind.__mro__)


def _instance_override(kind: type, parts: Sequence[Any]) -> str | None:
    """Find an attribute of one of the objects that hides a method of their class, or relabels its answers."""
    for name in sorted(set().union(*[getattr(part, "__dict__", ()) for part in parts])):
        hidden = getattr(kind, name, None)
        if inspect.isroutine(hidden) and not isinstance(hidden, cached_property) and not _HARMLESS.fullmatch(name):
            return f"this {kind.__name__} has a {name} of its own"
    for part in parts:
        encoder = getattr(part, "_le", None)  # LightGBM decodes its answers with this, and ignores classes_
        if encoder is not None and not np.array_equal(encoder.classes_, getattr(part, "classes_", ())):
            return f"the classes of this {kind.__name__} were changed after fitting"
    return None


def _class_override(kind: type) -> str | None:
    """Find a method of a library's class that this class overrides, or that has been monkey-patched."""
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
            if _is_patched(name, method):
                return f"{base.__name__}.{name} has been replaced"
    return None


def _is_patched(name: str, attribute: object) -> bool:
    """Whether other code stands in for a library's method. The standard library's decorators wrap some helpers."""
    if (module := _defining_module(attribute)) is None or _is_library(module):
        return False
    is_helper = inspect.isfunction(attribute) and not _HARMLESS.fullmatch(name)
    return bool(_PREDICTING.fullmatch(name)) or (is_helper and module.partition(".")[0] not in sys.stdlib_module_names)


def _defining_module(attribute: object) -> str | None:
    """The module that defines a method, which `functools.wraps` cannot disguise. None for compiled code."""
    if inspect.isfunction(attribute):
        return str(attribute.__globals__.get("__name__"))
    module = type(attribute).__module__
    return None if module == "builtins" or module.startswith("_cython") else module


def _is_library(module: str) -> bool:
    return module.partition(".")[0] in _LIBRARIES
