"""Functions of one real, such as a sigmoid or an isotonic map, as tables of bounds on many short intervals."""

from __future__ import annotations

import math
from itertools import pairwise

import numpy as np

from hcpn.boxes.intervals import double_at, rank_of
from hcpn.support.arrays import Reals
from hcpn.terms.term import Term
from verification.proof.intervals import Interval
from verification.regions.nonlinear.enclosures import enclosure_of
from verification.regions.nonlinear.patterns import ARGUMENT, LARGEST

_SEGMENTS = 4096
#: No table reaches further from zero, and a logarithmic one starts no nearer to it.
_FARTHEST, _NEAREST = 1e30, 1e-18
#: The parts into which a round of `solutions` cuts an interval.
_PARTS = 256


class Curve:
    """A term in `ARGUMENT`. From `knots[j]` to `knots[j + 1]` it lies between `lows[j]` and `highs[j]`."""

    def __init__(self, shape: Term, domain: Interval) -> None:
        self.shape = shape
        first, last = np.clip(domain, -_FARTHEST, _FARTHEST)
        knots = np.linspace(first, last, _SEGMENTS + 1)
        if first >= 0 and last > _SEGMENTS:  # such as a sum of exponentials
            knots = np.geomspace(max(first, _NEAREST), last, _SEGMENTS + 1)
        self.knots = np.sort(np.append(knots, first))
        self.lows, self.highs = enclosure_of(shape, {ARGUMENT: (self.knots[:-1], self.knots[1:])})
        self._is_bounded = (self.lows > -LARGEST) & (self.highs < LARGEST)

    def segments(self, argument: Interval) -> slice | None:
        """Return the segments that cover an interval, or None if the table has no bounds for it."""
        low, high = argument
        if not self.knots[0] <= low <= high <= self.knots[-1]:
            return None
        first = min(int(self.knots.searchsorted(low, "right")), len(self.lows)) - 1
        found = slice(first, max(int(self.knots.searchsorted(high)), first + 1))
        return found if self._is_bounded[found].all() else None

    def span(self, segments: slice) -> Interval:
        return float(self.knots[segments.start]), float(self.knots[segments.stop])

    def bounds(self, segments: slice) -> Interval:
        return float(self.lows[segments].min()), float(self.highs[segments].max())

    def preimage(self, segments: slice, value: Interval) -> Interval | None:
        """Return an interval with every argument in the segments that gives such a value, or None if none does."""
        (fitting,) = ((self.highs[segments] >= value[0]) & (self.lows[segments] <= value[1])).nonzero()
        knots = self.knots[segments.start :]
        return (float(knots[fitting[0]]), float(knots[fitting[-1] + 1])) if len(fitting) else None

    def line_above(self, segments: slice, factor: float) -> tuple[float, float]:
        """Return the slope and offset of a line above `factor` times the curve. It is parallel to the chord."""
        knots = self.knots[segments.start : segments.stop + 1]
        tops = factor * (self.highs if factor > 0 else self.lows)[segments]
        slope = float((tops[-1] - tops[0]) / (knots[-2] - knots[0])) if knots[-2] - knots[0] > _NEAREST else 0.0
        return slope, float((tops - slope * (knots[:-1] if slope > 0 else knots[1:])).max())

    def most_rise(self, segments: slice, forwards: float, backwards: float) -> float:
        """Bound how far the curve rises within the segments when its argument moves by at most so much either way."""
        starts, ends = self.knots[segments], self.knots[segments.start + 1 : segments.stop + 1]
        lows, highs = self.lows[segments], self.highs[segments]
        ahead = starts.searchsorted(np.nextafter(ends + forwards, math.inf), "right") - 1
        behind = ends.searchsorted(np.nextafter(starts - backwards, -math.inf))
        tops = np.minimum(np.maximum.accumulate(highs)[ahead], np.maximum.accumulate(highs[::-1])[::-1][behind])
        return math.nextafter(float((tops - lows).max()), math.inf)


def solutions(test: Term, domain: Interval) -> Interval | None:
    """Return an interval with every `ARGUMENT` in a finite domain that passes a test, and almost no other.

    None if the solutions seem to be no interval. If there are none, its ends are in the wrong order.

    >>> solutions(ARGUMENT * ARGUMENT * ARGUMENT > 8.0, (0.0, 5.0))
    (2.0000000000000004, 5.0)
    """
    knots = np.clip(np.linspace(*domain, _PARTS + 1), *domain)
    must, may = enclosure_of(test, {ARGUMENT: (knots[:-1], knots[1:])})
    if not may.any():
        return math.inf, -math.inf
    first, last = np.flatnonzero(may)[[0, -1]].tolist()
    if np.count_nonzero(~must[first : last + 1]) > _PARTS // 32 or not may[first : last + 1].all():
        return None
    passing = np.flatnonzero(must).tolist() or [last, first]
    low = domain[0] if must[0] else _outermost(test, knots[first], knots[passing[0] + 1])
    return low, domain[1] if must[-1] else _outermost(test, knots[last + 1], knots[passing[-1]])


def _outermost(test: Term, outside: float, inside: float) -> float:
    """Move from `outside` towards `inside`, past all doubles that are sure to fail a test."""
    start, end = rank_of(outside), rank_of(inside)
    while start != end:
        step = 1 if end > start else -1
        count = min(_PARTS, abs(end - start) + 1)
        firsts = [start + step * ((abs(end - start) + 1) * part // count) for part in range(count + 1)]
        parts = [(first, following - step) for first, following in pairwise(firsts)]
        ends: Reals = np.sort([[double_at(first), double_at(last)] for first, last in parts])
        _, may = enclosure_of(test, {ARGUMENT: (ends[:, 0], ends[:, 1])})
        start, end = parts[int(may.argmax())] if may.any() else (end, end)
    return double_at(start)
