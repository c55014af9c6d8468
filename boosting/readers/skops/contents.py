"""Checking the values in a loaded `.skops` file that scikit-learn would follow blindly."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.tree._tree import TREE_LEAF, Tree

from boosting.readers.refusals import damaged

_RESPONSES = ("auto", "predict", "predict_proba", "predict_log_proba", "decision_function")


def check_contents(model: object) -> None:
    """Check all trees, also those that no reader sees, such as a selector's, and all names of methods to call."""
    for part in _parts(model):
        if isinstance(part, Tree):
            _check_tree(part)
        elif isinstance(part, dict):
            for method in (each for key in ("response_method", "_response_method") for each in _listed(part.get(key))):
                if isinstance(method, str) and method not in _RESPONSES:
                    raise damaged(f"{method!r} is no response method")


def _check_tree(tree: Any) -> None:
    if not 0 < tree.node_count <= tree.capacity:
        raise damaged("a tree has the wrong number of nodes")
    splits = np.flatnonzero(tree.children_left != TREE_LEAF)
    children, features = np.array([tree.children_left[splits], tree.children_right[splits]]), tree.feature[splits]
    if ((children <= splits) | (children >= tree.node_count) | (features < 0) | (features >= tree.n_features)).any():
        raise damaged("a tree has a child or a feature that is out of range")


def _listed(value: object) -> list[Any]:
    return list(value) if isinstance(value, list | tuple | set | dict | np.ndarray) else [value]


def _parts(model: object) -> Iterator[object]:
    """Each object that the model holds, once."""
    queue: list[Any] = [model]
    seen = set()
    for part in queue:
        if id(part) in seen or isinstance(part, str | int | float | type):
            continue
        seen.add(id(part))
        yield part
        if isinstance(part, dict):
            queue += part.values()
        elif isinstance(part, list | tuple | set):
            queue += part
        elif isinstance(part, np.ndarray):
            queue += list(part.flat) if part.dtype == object else []
        elif hasattr(part, "__dict__"):
            queue.append(vars(part))
