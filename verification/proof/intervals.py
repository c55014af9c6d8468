"""Bounds on a real term. Rounding is monotonic, so the same arithmetic on the ends gives true bounds."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import NamedTuple

from hcpn.evaluation import meaning
from hcpn.operators import Op
from hcpn.structure.boxes import EVERY_REAL, Span
from hcpn.terms import Term, Variable


class Bounds(NamedTuple):
    """Every value is from `low` to `high`, or NaN if `may_be_nan`."""

    low: float
    high: float
    may_be_nan: bool = False

    @property
    def has_zero(self) -> bool:
        return self.low <= 0 <= self.high

    @property
    def has_infinity(self) -> bool:
        return self.low == -math.inf or self.high == math.inf


_ANYTHING = Bounds(*EVERY_REAL, may_be_nan=True)


def bounds(real: Term, spans: Mapping[Variable, Span]) -> Bounds:
    """`spans` bounds some variables; the others may be any real."""
    op = real.op
    if op is Op.CONSTANT:
        return Bounds(real.payload, real.payload)
    if isinstance(real, Variable):
        return Bounds(*spans.get(real, EVERY_REAL))
    if op in (Op.ADD, Op.SUBTRACT, Op.MULTIPLY, Op.DIVIDE):
        return _arithmetic(real, bounds(real.args[0], spans), bounds(real.args[1], spans))
    if op in (Op.IF, Op.MAX, Op.MIN):
        first, second = bounds(real.args[-2], spans), bounds(real.args[-1], spans)
        return Bounds(min(first.low, second.low), max(first.high, second.high), first.may_be_nan or second.may_be_nan)
    if op in (Op.NEGATE, Op.ABS, Op.EXP):
        low, high, may_be_nan = bounds(real.args[0], spans)
        if op is Op.NEGATE:
            return Bounds(-high, -low, may_be_nan)
        return Bounds(0.0, max(-low, high) if op is Op.ABS else math.inf, may_be_nan)
    return Bounds(*EVERY_REAL) if op is Op.TO_REAL else _ANYTHING


def _arithmetic(real: Term, left: Bounds, right: Bounds) -> Bounds:
    if real.op is Op.DIVIDE and right.has_zero:
        return _ANYTHING
    if real.op is Op.MULTIPLY and ((left.has_zero and right.has_infinity) or (left.has_infinity and right.has_zero)):
        return _ANYTHING
    apply = meaning(real)
    ends = (apply(left[0], right[0]), apply(left[0], right[1]), apply(left[1], right[0]), apply(left[1], right[1]))
    if any(map(math.isnan, ends)):
        return _ANYTHING
    return Bounds(min(ends), max(ends), left.may_be_nan or right.may_be_nan)
