"""Spans: the values that one axis of a box may have."""

from __future__ import annotations

import math
from typing import TypeAlias

from hcpn.operators import Op

#: The doubles from the first to the second, both included, and whether the missing value is among them.
#: That is None on an axis which has no missing value. A strict bound moves to the next double.
Span: TypeAlias = tuple[float, float, bool | None]

EVERY_REAL: Span = (-math.inf, math.inf, None)
ONLY_MISSING: Span = (math.inf, -math.inf, True)
PRESENT: Span = (-math.inf, math.inf, False)
_EVERY_VALUE: Span = (-math.inf, math.inf, True)


def span_of(op: Op, bound: float, missing: bool | None = None) -> Span:
    """The doubles x with `x op bound`."""
    match op:
        case Op.LE:
            return (-math.inf, bound, missing)
        case Op.GE:
            return (bound, math.inf, missing)
        case Op.GT:
            return _no_reals(missing) if bound == math.inf else (math.nextafter(bound, math.inf), math.inf, missing)
        case Op.LT:
            return _no_reals(missing) if bound == -math.inf else (-math.inf, math.nextafter(bound, -math.inf), missing)
    return (bound, bound, missing)


def whole_axis(span: Span) -> Span:
    """Every value of the axis that a span lies on."""
    return EVERY_REAL if span[2] is None else _EVERY_VALUE


def nothing_on(span: Span) -> Span:
    """The empty span of the axis that a span lies on."""
    return _no_reals(span[2] and False)


def has_reals(span: Span) -> bool:
    return span[0] <= span[1]


def is_empty(span: Span) -> bool:
    return span[0] > span[1] and not span[2]


def intersection(one: Span, other: Span) -> Span:
    low, high, missing = one
    if other[0] > low:
        low = other[0]
    if other[1] < high:
        high = other[1]
    return (low, high, missing and other[2]) if low <= high else _no_reals(missing and other[2])


def hull(one: Span, other: Span) -> Span:
    """The least span that holds both."""
    return (min(one[0], other[0]), max(one[1], other[1]), one[2] or other[2])


def union(one: Span, other: Span) -> Span | None:
    """None if doubles lie between the two."""
    are_apart = math.nextafter(min(one[1], other[1]), math.inf) < max(one[0], other[0])
    return None if are_apart and has_reals(one) and has_reals(other) else hull(one, other)


def complement(span: Span) -> Span | None:
    """None if doubles are left on both sides."""
    low, high, missing = span[0], span[1], None if span[2] is None else not span[2]
    if low > high:
        return (-math.inf, math.inf, missing)
    if low == -math.inf:
        return span_of(Op.GT, high, missing)
    return span_of(Op.LT, low, missing) if high == math.inf else None


def _no_reals(missing: bool | None) -> Span:
    """Written one way only, so that equal spans are equal tuples and a hull ignores these ends."""
    return (math.inf, -math.inf, missing)
