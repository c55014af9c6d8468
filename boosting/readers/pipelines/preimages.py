"""Preimages of predicates under elementary maps on doubles: rising functions, negation, and a change at one point."""

from __future__ import annotations

import math
from collections.abc import Callable
from itertools import chain, compress, islice
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from hcpn.boxes.intervals import Intervals, common, joined, outside, rank_of
from hcpn.boxes.predicates import ABOVE, AT_MOST, WITHIN, Predicate, Predicates
from hcpn.boxes.sets import distinct_rows
from hcpn.support.arrays import Flags, Indices, Reals

#: For each column and limit, the greatest double whose image is at most the limit, or NaN if there is none.
Cuts: TypeAlias = Callable[[Indices, Reals], Reals]
#: Maps rows that have a value for each of some columns. No result falls as its value rises.
Rising: TypeAlias = Callable[[Indices, Reals], Reals]

_LAST_RANK = rank_of(math.inf)
_VALUES_A_ROUND = 4096
#: The distances from a guess at which a search looks first.
_AROUND = np.array([-(2**32), -(2**8), -3, -1, 0, 1, 3, 2**8, 2**32])


def through_cuts(cuts: Cuts, predicates: Predicates) -> Predicates:
    """The preimages under a function of each axis that never falls, and that keeps a missing value missing."""
    found, is_set = predicates.copy(), predicates.kind == WITHIN
    thresholds, sets = np.flatnonzero(~is_set), predicates[is_set]
    lows, highs = np.array(list(chain.from_iterable(sets.intervals))).reshape(-1, 2).T
    owners = np.repeat(sets.axis, list(map(len, sets.intervals)))
    with np.errstate(over="ignore"):
        limits = np.concatenate([predicates.limit[thresholds], np.nextafter(lows, -math.inf), highs])
        columns = np.concatenate([predicates.axis[thresholds], owners, owners]).astype(np.intp)
        examples, which = distinct_rows(columns, limits)
        last = cuts(columns[examples], limits[examples])[which] if len(limits) else limits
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


def bisected(function: Rising, columns: Indices, limits: Reals, guesses: Reals | None = None) -> Reals:
    """The `Cuts` of a function, by a search on the ranks of the doubles, for all the limits at once.

    A call of a library's step costs as much as thousands of values do, so each round tries many. `guesses` of the
    cuts only save rounds.

    >>> bisected(lambda columns, x: x + 1.0, np.zeros(2, int), np.array([1.0, math.inf])).tolist()
    [1.1102230246251565e-16, inf]
    """
    # The image of `low` is at most the limit, and that of `high` is above it. They start just outside the doubles.
    low, high = np.where(limits == math.inf, _LAST_RANK, -_LAST_RANK - 1), np.full(len(limits), _LAST_RANK + 1)

    def narrow(rows: Indices, ranks: NDArray[np.int64]) -> None:
        with np.errstate(all="ignore"):
            is_within = function(columns[rows], _doubles_at(ranks)) <= limits[rows]
        low[rows] = np.where(is_within, np.maximum(ranks, low[rows]), low[rows]).max(axis=0)
        high[rows] = np.where(is_within, high[rows], ranks).min(axis=0)

    if guesses is not None:
        ranks = _ranks_of(np.nan_to_num(guesses)) + _AROUND[:, None]
        narrow(np.arange(len(limits)), ranks.clip(-_LAST_RANK, _LAST_RANK))
    while len(rows := np.flatnonzero(low + 1 < high)):
        ways = 2 + _VALUES_A_ROUND // len(rows)
        step = (high[rows] - low[rows]).view(np.uint64) // np.uint64(ways)  # only unsigned numbers hold the distance
        offsets = np.arange(1, ways, dtype=np.uint64)[:, None] * np.maximum(step, np.uint64(1))
        narrow(rows, np.minimum(low[rows] + offsets.view(np.int64), high[rows] - 1))
    return _doubles_at(low)


def _ranks_of(doubles: Reals) -> NDArray[np.int64]:
    return np.where(doubles < 0.0, -1, 1) * abs(doubles).view(np.int64)


def _doubles_at(ranks: NDArray[np.int64]) -> Reals:
    """The rank below that of minus infinity gives NaN."""
    return np.copysign(abs(ranks).view(np.float64), ranks)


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


def with_holes_filled(predicates: Predicates, domain: Intervals) -> Predicates:
    """The predicates, each changed so that a double outside the domain counts as the last in it below, or the first."""
    holes = outside(domain)
    borders = [math.nextafter(low, -math.inf) if low > -math.inf else domain[0][0] for low, _ in holes]
    passes = predicates.passed_by(np.broadcast_to(borders, (len(predicates), len(holes))))
    return Predicates.of(
        _on(own, joined([*common(own.span(is_optional=False)[0], domain), *compress(holes, passed)]))
        for own, passed in zip(predicates, passes.tolist(), strict=True)
    )


def _on(predicate: Predicate, intervals: Intervals) -> Predicate:
    return Predicate.of(predicate.axis, (intervals, predicate.passes_missing))
