"""The weighted median as a function, made of comparisons, since a term cannot sort."""

from __future__ import annotations

import operator
import sys
from collections.abc import Sequence
from functools import reduce

import numpy as np

import hcpn
from boosting.model.arithmetic import pairwise
from boosting.readers.committees.pooling import adds_exactly
from hcpn import REAL, Function, LimitError, ModelError, Variable
from hcpn.support.arrays import Reals

#: Each value is compared with each other.
MAX_VALUES = 100
#: The sums of all subsets of half so many weights are listed.
_MOST_SEARCHED = 36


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
    if _may_tie(np.array(weights)):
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


def _may_tie(weights: Reals) -> bool:
    """Whether a subset is found whose sum is so near to half of the total that the order of additions decides.

    This is the meet-in-the-middle search of Horowitz and Sahni.
    """
    if not 2 < len(weights) <= _MOST_SEARCHED or adds_exactly(list(weights)):
        return False
    first, second = (np.sort(_subset_sums(part)) for part in np.array_split(weights, 2))
    wanted, margin = weights.sum() / 2 - first, 2 * len(weights) * sys.float_info.epsilon * weights.sum()
    return bool((second.searchsorted(wanted - margin) < second.searchsorted(wanted + margin, "right")).any())


def _subset_sums(weights: Reals) -> Reals:
    return reduce(lambda sums, weight: np.concatenate([sums, sums + weight]), weights, np.zeros(1))
