"""Boxes: the guards that bound single reals by constants."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable
from typing import Generic, TypeAlias, TypeVar

from hcpn.colours import REAL
from hcpn.evaluation import evaluate
from hcpn.operators import Op
from hcpn.terms import Term

Axis = TypeVar("Axis", bound=Hashable)

#: The doubles from the first to the second, both included. A strict bound moves to the next double.
Span: TypeAlias = tuple[float, float]
#: A span for each constrained axis.
Box: TypeAlias = dict[Axis, Span]

EVERY_REAL: Span = (-math.inf, math.inf)
NO_REAL: Span = (math.inf, -math.inf)

_MIRRORED = {Op.LT: Op.GT, Op.LE: Op.GE, Op.GT: Op.LT, Op.GE: Op.LE, Op.EQ: Op.EQ}
_NEGATED = {Op.LT: Op.GE, Op.LE: Op.GT, Op.GT: Op.LE, Op.GE: Op.LT}


def span_of(op: Op, bound: float) -> Span:
    """The doubles x with `x op bound`."""
    match op:
        case Op.LE:
            return (-math.inf, bound)
        case Op.GE:
            return (bound, math.inf)
        case Op.GT:
            return NO_REAL if bound == math.inf else (math.nextafter(bound, math.inf), math.inf)
        case Op.LT:
            return NO_REAL if bound == -math.inf else (-math.inf, math.nextafter(bound, -math.inf))
    return (bound, bound)


def narrow(box: Box[Axis], axis: Axis, span: Span) -> bool:
    """Intersect the box with a span, in place. False if nothing is left."""
    if axis in box:
        low, high = box[axis]
        span = (max(low, span[0]), min(high, span[1]))
    box[axis] = span
    return span[0] <= span[1]


class BoxReader(Generic[Axis]):
    """Reads guards as boxes. `axis_of` names the real terms that are axes; none of them may ever be NaN."""

    def __init__(self, axis_of: Callable[[Term], Axis | None]) -> None:
        self._axis_of = axis_of
        self._bounds: dict[Term, tuple[Axis, Span] | None] = {}

    def box(self, guard: Iterable[Term]) -> tuple[Box[Axis] | None, list[Term]]:
        """The box that the guard lies in, or None if that is empty, and the items that say more."""
        box: Box[Axis] = {}
        rest = []
        for item in guard:
            bound = self._bounds.get(item) or self.bound(item)
            if bound is None:
                rest.append(item)
            elif bound[0] not in box and bound[1] is not NO_REAL:
                box[bound[0]] = bound[1]
            elif not narrow(box, *bound):
                return None, []
        return box, rest

    def bound(self, item: Term) -> tuple[Axis, Span] | None:
        """The axis and span of a comparison between an axis and a constant."""
        if item not in self._bounds:
            self._bounds[item] = self._read(item)
        return self._bounds[item]

    def _read(self, item: Term) -> tuple[Axis, Span] | None:
        op = item.op
        if op is Op.NOT and item.args[0].op in _NEGATED:
            item, op = item.args[0], _NEGATED[item.args[0].op]
        if op not in _MIRRORED or item.args[0].sort is not REAL or item.may_fail:
            return None
        subject, limit = item.args
        if limit.variables:
            subject, limit, op = limit, subject, _MIRRORED[op]
        if limit.variables or (axis := self._axis_of(subject)) is None:
            return None
        bound = evaluate(limit)
        return None if math.isnan(bound) else (axis, span_of(op, bound))
