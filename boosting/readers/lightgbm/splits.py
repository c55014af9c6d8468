"""LightGBM's tests."""

from __future__ import annotations

import math
from collections.abc import Iterable

import numpy as np

from boosting.readers.refusals import damaged
from boosting.readers.splits import Sides, plainest_sides, rerouted, up_to

# The parts of a split's decision_type.
CATEGORICAL, _DEFAULT_LEFT, _MISSING_TYPE = 1, 2, 12
_NOTHING_IS_MISSING, _ZERO_IS_MISSING, _NAN_IS_MISSING = 0, 4, 8

_TINY = float(np.float32(1e-35))
#: The doubles that become 0 before any tree sees them.
_ZEROS = ((-_TINY, _TINY),)


def numeric_sides(feature: str, threshold: float, decision_type: int) -> Sides:
    """NaN counts as 0, unless the split has a side for NaN alone."""
    missing_type, default_left = decision_type & _MISSING_TYPE, bool(decision_type & _DEFAULT_LEFT)
    if missing_type not in (_NOTHING_IS_MISSING, _ZERO_IS_MISSING, _NAN_IS_MISSING):
        raise damaged(f"a split has the unknown decision_type {decision_type}")
    zero_left = default_left if missing_type == _ZERO_IS_MISSING else threshold >= 0.0
    missing_left = default_left if missing_type == _NAN_IS_MISSING else zero_left
    return plainest_sides(feature, rerouted(up_to(threshold), _ZEROS, to_left=zero_left), missing_left=missing_left)


def categorical_sides(feature: str, bitset: Iterable[int]) -> Sides:
    """The members of a set, given as words of 32 bits, go left."""
    codes = [32 * place + bit for place, word in enumerate(bitset) if word for bit in range(32) if word >> bit & 1]
    return plainest_sides(feature, map(_category, codes), missing_left=False)


def _category(code: int) -> tuple[float, float]:
    """A fraction is cut off toward zero, so -0.5 is category 0."""
    return float(code) if code else math.nextafter(-1.0, 0.0), math.nextafter(code + 1.0, 0.0)
