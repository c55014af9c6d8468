"""The weighted median as a function, made of comparisons, since a term cannot sort."""

from __future__ import annotations

import math
import operator
import sys
from collections import Counter
from collections.abc import Sequence

import numpy as np

import hcpn
from boosting.model.arithmetic import pairwise
from boosting.readers.committees.pooling import adds_exactly
from hcpn import REAL, Function, LimitError, ModelError, Variable

#: Each value is compared with each other.
MAX_VALUES = 100
#: The most subsets to search. The sums of those of each half of the weights are listed.
_MOST_SUBSETS = 2**36


def weighted_median(weights: Sequence[float]) -> Function:
    """The least of the values that has half of the weight or more at or below it.

    >>> median = weighted_median([1.0, 1.5, 3.0])
    >>> median.apply(7.0, 5.0, 9.0), median.apply(7.0, 5.0, 2.0)
    (9.0, 2.0)
    """
    if len(weights) > MAX_VALUES:
        raise LimitError(
            f"this AdaBoostRegressor takes the weighted median of {len(weights):,} members, "
            f"and a net holds that of at most {MAX_VALUES}"
        )
    if _may_tie(weights):
        raise ModelError(
            "some members of this AdaBoostRegressor have half of its weight to within rounding, so its weighted "
            "median depends on the order in which NumPy adds the weights: fit it with another number of members"
        )
    values, bound = [Variable(f"v{number}", REAL) for number in range(1, len(weights) + 1)], Variable("v", REAL)
    below = pairwise(operator.add, [hcpn.if_(v <= bound, w, 0.0) for v, w in zip(values, weights, strict=True)])
    half = Function("weight", [bound, *values], below).apply(*[0.0] * (1 + len(values))) / 2
    # A value that falls short is passed over as the greatest double, which no median exceeds.
    candidate = Function("candidate", [bound, *values], hcpn.if_(below >= half, bound, sys.float_info.max))
    return Function("median", values, pairwise(hcpn.minimum, [candidate(value, *values) for value in values]))


def unsearched_ties(weights: Sequence[float]) -> set[str]:
    """The exception for weights that have too many subsets to rule out a rounded tie."""
    if _is_order_free(weights) or _subset_count(weights) <= _MOST_SUBSETS:
        return set()
    return {"the lowest members of an AdaBoostRegressor have half of its weight to within rounding"}


def _may_tie(weights: Sequence[float]) -> bool:
    """Whether a subset is found whose sum is so near to half of the total that the order of additions decides.

    This is the meet-in-the-middle search of Horowitz and Sahni.
    """
    if _is_order_free(weights) or _subset_count(weights) > _MOST_SUBSETS:
        return False
    halves = [np.zeros(1), np.zeros(1)]
    for weight, count in Counter(weights).most_common():
        halves.sort(key=len)
        halves[0] = np.add.outer(halves[0], weight * np.arange(count + 1)).ravel()
    first, second = map(np.sort, halves)
    wanted, margin = sum(weights) / 2 - first, 2 * len(weights) * sys.float_info.epsilon * sum(weights)
    return bool((second.searchsorted(wanted - margin) < second.searchsorted(wanted + margin, "right")).any())


def _is_order_free(weights: Sequence[float]) -> bool:
    return len(weights) <= 2 or adds_exactly(list(np.array(weights)))


def _subset_count(weights: Sequence[float]) -> int:
    """Equal weights need not be told apart."""
    return math.prod(count + 1 for count in Counter(weights).values())
