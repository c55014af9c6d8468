"""Sets of doubles, as closed intervals in ascending order with at least one double between any two."""

from __future__ import annotations

import math
import struct
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from operator import itemgetter
from typing import TypeAlias

Intervals: TypeAlias = tuple[tuple[float, float], ...]

_LOW, _HIGH = itemgetter(0), itemgetter(1)


def joined(intervals: Iterable[tuple[float, float]]) -> Intervals:
    """The union of any closed intervals.

    >>> joined([(4.0, 4.0), (0.0, 2.0), (1.0, 3.0), (9.0, 8.0)])
    ((0.0, 3.0), (4.0, 4.0))
    """
    found: list[tuple[float, float]] = []
    for low, high in sorted(interval for interval in intervals if interval[0] <= interval[1]):
        if found and low <= math.nextafter(found[-1][1], math.inf):
            found[-1] = (found[-1][0], max(found[-1][1], high + 0.0))
        else:
            found.append((low + 0.0, high + 0.0))
    return tuple(found)


def outside(intervals: Intervals) -> Intervals:
    gaps = []
    start = -math.inf
    for low, high in intervals:
        if low > -math.inf:
            gaps.append((start, math.nextafter(low, -math.inf)))
        if high == math.inf:
            return tuple(gaps)
        start = math.nextafter(high, math.inf) + 0.0
    return (*gaps, (start, math.inf))


def common(one: Sequence[tuple[float, float]], other: Intervals) -> Intervals:
    """The intersection: each interval of the shorter set cuts a slice out of the longer.

    >>> common([(1.0, 5.0)], ((0.0, 2.0), (3.0, 3.0), (4.0, 9.0)))
    ((1.0, 2.0), (3.0, 3.0), (4.0, 5.0))
    """
    shorter, longer = (one, other) if len(one) <= len(other) else (other, one)
    found: list[tuple[float, float]] = []
    for low, high in shorter:
        first, end = bisect_left(longer, low, key=_HIGH), bisect_right(longer, high, key=_LOW)
        if first < end and low <= high:
            start = len(found)
            found += longer[first:end]
            if found[start][0] < low:
                found[start] = low, found[start][1]
            if found[-1][1] > high:
                found[-1] = found[-1][0], high
    return tuple(found)


def holds(intervals: Intervals, value: float) -> bool:
    """Whether a value lies in the set. NaN never does."""
    before = bisect_right(intervals, value, key=_LOW)
    return before > 0 and value <= intervals[before - 1][1]


def simplest_bound(end: float, outwards: float) -> float:
    """An interval's end, or the double beyond it if a strict bound on that has fewer digits.

    >>> simplest_bound(2.9999999999999996, math.inf), simplest_bound(2.5, math.inf)
    (3.0, 2.5)
    """
    return min(end, math.nextafter(end, outwards) + 0.0, key=lambda bound: len(repr(bound)))


def rank_of(real: float) -> int:
    """Consecutive doubles have consecutive ranks.

    >>> rank_of(-5e-324), rank_of(-0.0), double_at(rank_of(1.0) + 1)
    (-1, 0, 1.0000000000000002)
    """
    bits: int = struct.unpack("<q", struct.pack("<d", abs(real)))[0]
    return -bits if real < 0 else bits


def double_at(rank: int) -> float:
    return math.copysign(struct.unpack("<d", struct.pack("<q", abs(rank)))[0], rank)
