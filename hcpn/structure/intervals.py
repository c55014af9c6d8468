"""Sets of doubles, as closed intervals in ascending order with at least one double between any two."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import TypeAlias

Intervals: TypeAlias = tuple[tuple[float, float], ...]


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
    starts = [-math.inf, *(math.nextafter(high, math.inf) for _, high in intervals)]
    ends = [*(math.nextafter(low, -math.inf) for low, _ in intervals), math.inf]
    gaps = list(zip(starts, ends, strict=True))
    # Nothing lies beyond an infinity.
    first = int(bool(intervals) and intervals[0][0] == -math.inf)
    return joined(gaps[first : len(gaps) - (bool(intervals) and intervals[-1][1] == math.inf)])


def common(one: Intervals, other: Intervals) -> Intervals:
    found = []
    i = j = 0
    while i < len(one) and j < len(other):
        (low, high), (other_low, other_high) = one[i], other[j]
        if other_low > low:
            low = other_low
        if other_high < high:
            high = other_high
            j += 1
        else:
            i += 1
        if low <= high:
            found.append((low, high))
    return tuple(found)
