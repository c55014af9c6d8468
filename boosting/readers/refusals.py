"""The limits and refusals that all readers share."""

from __future__ import annotations

from typing import Any

import numpy as np

from hcpn.support.arrays import Indices
from hcpn.support.errors import ModelError

# A few bytes of a file could otherwise ask for any amount of memory.
MAX_DEPTH = 2_000
MAX_FEATURES = 1_000_000
MAX_CLASSES = 10_000


def not_fitted(model: object) -> ModelError:
    return ModelError(f"this {type(model).__name__} is not fitted: call its fit method first")


def damaged(how: str) -> ModelError:
    return ModelError(f"the model is damaged: {how}")


def several_outputs(what: str) -> ModelError:
    return ModelError(f"{what} is a multi-output model, and a net gives one answer: fit a model for each output")


def unknown_objective(library: str, objective: str) -> ModelError:
    return ModelError(f"{library}'s objective {objective!r} is not supported: its answers cannot be computed exactly")


def checked_columns(columns: Any, count: int, feature_count: int) -> Indices:
    """The positions of a member's `count` features among those of the whole model."""
    positions = np.asarray(columns)
    is_list = positions.shape == (count,) and positions.dtype.kind in "iu"
    if not (is_list and positions.min() >= 0 and positions.max() < feature_count):
        raise damaged("the features of a member are not among its columns")
    return positions.astype(np.intp)
