"""Replacing whatever is not trusted in a `.skops` file's schema by a placeholder, which has its name and no code."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any, NoReturn

from boosting.readers.skops.trust import SAMPLERS, is_trusted
from hcpn.support.errors import ModelError

#: The attributes that only fitting and scoring use. So are all those of a sampler.
_FOR_FITTING = {
    *("cv", "_checked_cv_orig", "scoring", "scorer_", "_scorer", "_curve_scorer", "refit", "cv_results_"),
    *("param_grid", "param_distributions", "best_params_", "memory", "score_func", "transformers", "categories"),
    *("callbacks", "eval_metric", "objective", "_objective", "loss_function", "custom_metric"),
}
#: skops saves pandas' NA, which an imputer may look for, in a way that it cannot load.
_NA_TYPES = ("pandas.api.typing.NAType", "pandas._libs.missing.NAType")


class Placeholder:
    """Stands for an object or a function that was not loaded. Its own class has the same name as that had."""

    path: str

    def __call__(self, *_: object, **__: object) -> NoReturn:
        raise ModelError(f"the model needs {self.path}, and code that a .skops file names is not run")

    def __repr__(self) -> str:
        return self.path


def placeholder(module: str, name: str) -> Placeholder:
    made: Placeholder = type(name, (Placeholder,), {"path": f"{module}.{name}", "__name__": name})()
    return made


def pandas_na() -> object:
    return import_module("pandas").NA


class Screening:
    """One pass over a schema, which puts in the placeholders."""

    def __init__(self) -> None:
        #: The names that are left in the schema.
        self.trusted = {f"{__name__}.{maker.__name__}" for maker in (placeholder, pandas_na)}
        #: The names that were replaced where a prediction may depend on them.
        self.missed: set[str] = set()
        self._is_trusted = cache(is_trusted)

    def screened(self, part: Any, is_needed: bool = True) -> Any:
        if isinstance(part, list):
            return [self.screened(item, is_needed) for item in part]
        if not isinstance(part, dict):
            return part
        if isinstance(loader := part.get("__loader__"), str):
            module, name = part["__module__"], part["__class__"]
            path = f"{module}.{name}"
            if path in _NA_TYPES:
                return _call_of(pandas_na)
            if not self._is_trusted(loader, module, name) or (loader == "PartialNode" and not _pin_function(part)):
                if is_needed:
                    self.missed.add(path)
                return _call_of(placeholder, module, name)
            self.trusted.add(path)
            is_needed = is_needed and not (loader == "ObjectNode" and re.fullmatch(SAMPLERS, path))
        return {key: self.screened(value, is_needed and key not in _FOR_FITTING) for key, value in part.items()}


def _pin_function(partial: dict[str, Any]) -> bool:
    """Tell whether a partial application is of a plain function, and cut the id by which it could be another object."""
    function = partial["content"]["func"]
    function.pop("__id__", None)
    return bool(function["__loader__"] == "FunctionNode")


def _call_of(maker: Callable[..., object], *texts: str) -> dict[str, Any]:
    """The node for which skops calls a function of this module."""
    arguments = [_node("JsonNode", "builtins", "str", json.dumps(text)) for text in texts]
    content = _node("TupleNode", "builtins", "tuple", arguments)
    return _node("ConstructorFromReduceNode", __name__, maker.__name__, content)


def _node(loader: str, module: str, name: str, content: object) -> dict[str, Any]:
    return {"__loader__": loader, "__module__": module, "__class__": name, "content": content}
