"""Preimages of predicates under elementary maps on doubles: rising functions, negation, and a change at one point."""

from __future__ import annotations

import math
from collections.abc import Callable
from itertools import chain, islice
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from hcpn.boxes.intervals import Intervals, common, joined, outside, rank_of
from hcpn.boxes.predicates import ABOVE, AT_MOST, WITHIN, Predicate, Predicates
from hcpn.support.arrays import Flags, Indices, Reals

#: For each column and limit, the greatest double whose image is at most the limit, or NaN if there is none.
Cuts: TypeAlias = Callable[[Indices, Reals], Reals]
#: Given some columns, a function that maps a value for each of them, and never falls as that value rises.
Rising: TypeAlias = Callable[[Indices], Callable[[Reals], Reals]]

_LAST_RANK = rank_of(math.inf)


def through_cuts(cuts: Cuts, predicates: Predicates) -> Predicates:
    """The preimages under a function of each axis that never falls, and that keeps a missing value missing."""
    found, is_set = predicates.copy(), predicates.kind == WITHIN
    thresholds, sets = np.flatnonzero(~is_set), predicates[is_set]
    lows, highs = np.array(list(chain.from_iterable(sets.intervals))).reshape(-1, 2).T
    owners = np.repeat(sets.axis, list(map(len, sets.intervals)))
    with np.errstate(over="ignore"):
        limits = np.concatenate([predicates.limit[thresholds], np.nextafter(lows, -math.inf), highs])
        last = cuts(np.concatenate([predicates.axis[thresholds], owners, owners]).astype(np.intp), limits)
        new_limits, before, new_highs = np.split(last, [len(thresholds), len(thresholds) + len(lows)])
        new_lows = np.where(np.isnan(before) | (lows == -math.inf), -math.inf, np.nextafter(before, math.inf))

    # No double is at most the limit: that is `> inf`, and its opposite is `<= inf`.
    is_below_all = np.isnan(new_limits)
    found.limit[thresholds] = np.where(is_below_all, math.inf, new_limits)
    found.kind[thresholds[is_below_all]] = AT_MOST + ABOVE - found.kind[thresholds[is_below_all]]
    new_highs[(before == math.inf) & (lows > -math.inf)] = math.nan  # `joined` drops an interval with such an end
    ends = zip(new_lows.tolist(), new_highs.tolist(), strict=True)
    found[is_set] = Predicates.of(_on(own, joined(islice(ends, len(own.intervals or ())))) for own in sets)
    return found


def bisected(function: Rising, columns: Indices, limits: Reals) -> Reals:
    """The `Cuts` of a function, by bisection on the ranks of the doubles, for all the limits at once.

    >>> bisected(lambda columns: lambda x: x + 1.0, np.zeros(2, int), np.array([1.0, math.inf])).tolist()
    [1.1102230246251565e-16, inf]
    """
    cuts, (finite,) = limits.copy(), (limits < math.inf).nonzero()
    if not len(finite):
        return cuts
    image_of, limits = function(columns[finite]), limits[finite]
    # The image of `low` is at most the limit, and that of `high` is above it. They start just outside the doubles.
    low, high = np.full(len(limits), -_LAST_RANK - 1), np.full(len(limits), _LAST_RANK + 1)
    for _ in range(64):
        middle = (low & high) + ((low ^ high) >> 1)  # their sum could overflow
        with np.errstate(all="ignore"):
            is_within = image_of(_doubles_at(middle)) <= limits
        low, high = np.where(is_within, middle, low), np.where(is_within, high, middle)
    cuts[finite] = _doubles_at(low)
    return cuts


def _doubles_at(ranks: NDArray[np.int64]) -> Reals:
    """The rank below that of minus infinity gives NaN."""
    return np.where(ranks < 0, np.iinfo(np.int64).min - ranks, ranks).view(np.float64)


def through_negation(predicates: Predicates) -> Predicates:
    return Predicates.of(
        _on(own, joined((-high, -low) for low, high in own.span(is_optional=False)[0])) for own in predicates
    )


def passing(predicates: Predicates, values: Reals | float) -> Flags:
    """Whether each predicate holds for its value."""
    return predicates.passed_by(np.broadcast_to(values, len(predicates))[:, None])[:, 0]


def with_all_numbers(predicates: Predicates, passes: Flags) -> Predicates:
    """The predicates, each changed to hold for every number or for none, as given."""
    found = predicates.copy()
    found.kind[:], found.limit[:], found.intervals[:] = np.where(passes, AT_MOST, ABOVE), math.inf, None
    return found


def with_point(predicates: Predicates, points: Reals | float, passes: Flags) -> Predicates:
    """The predicates, each changed so that its point passes or fails as given. NaN is the missing value."""
    found, points = predicates.copy(), np.broadcast_to(points, len(predicates))
    np.copyto(found.passes_missing, passes, where=np.isnan(points))
    rows = np.flatnonzero(passing(found, points) != passes)

    def changed(predicate: Predicate, point: float, is_added: bool) -> Predicate:
        intervals, only = predicate.span(is_optional=False)[0], ((point, point),)
        return _on(predicate, joined(intervals + only) if is_added else common(intervals, outside(only)))

    found[rows] = Predicates.of(map(changed, found[rows], points[rows].tolist(), passes[rows].tolist()))
    return found


def _on(predicate: Predicate, intervals: Intervals) -> Predicate:
    return Predicate.of(predicate.axis, (intervals, predicate.passes_missing))
