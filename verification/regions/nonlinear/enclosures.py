"""Interval arithmetic on a net's last steps, for one box of values or for arrays of boxes at once.

Rounding is monotonic, so the same operations on the ends of intervals bound the rounded results, with no margin.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import reduce
from typing import Any, TypeAlias

import numpy as np

from hcpn.symbolic.simplify import equal, simple
from hcpn.terms.colours import BOOL, REAL
from hcpn.terms.operators import COMPARISONS, Op
from hcpn.terms.term import Term
from verification.regions.nonlinear import patterns
from verification.regions.nonlinear.patterns import ARGUMENT, DOUBLE, TINY, Piecewise, Share, Softmax

#: For a real, its least and greatest value, both NaN if it may be NaN. For a condition, whether it must hold and
#: whether it may. Each is a number or an array.
Enclosure: TypeAlias = tuple[Any, Any]

_ANY_REAL, _ANY_TRUTH = (np.nan, np.nan), (False, True)
_ARITHMETIC = {Op.ADD: np.add, Op.SUBTRACT: np.subtract, Op.MULTIPLY: np.multiply, Op.DIVIDE: np.divide}
#: The C library's exp and log, and NumPy's, are neither correctly rounded nor monotonic. They differ by far less.
_EXP_ERROR = 4 * DOUBLE
_HUGE = 1e308


class Enclosures(dict[Term, Enclosure]):
    """A memo from terms to their enclosures, computed on look-up from those that are given.

    >>> bounds = Enclosures({ARGUMENT: (-1.0, 2.0)})
    >>> list(map(float, bounds[abs(ARGUMENT) + 1.0])), list(map(bool, bounds[ARGUMENT > 0.0]))
    ([1.0, 3.0], [False, True])
    """

    def __missing__(self, node: Term) -> Enclosure:
        with np.errstate(all="ignore"):
            self[node] = found = self._condition(node) if node.sort is BOOL else self._real(node)
        return found

    def _condition(self, test: Term) -> Enclosure:
        if test.op in COMPARISONS:
            return self._comparison(test)
        parts = [self[part] for part in test.args if part.sort is BOOL]
        match test.op:
            case Op.CONSTANT:
                return test.payload, test.payload
            case Op.NOT:
                return _negated(parts[0])
            case Op.AND | Op.OR:
                connect = np.logical_and if test.op is Op.AND else np.logical_or
                return reduce(connect, [must for must, _ in parts]), reduce(connect, [may for _, may in parts])
            case Op.IF:
                return _choice(*parts)
        return _ANY_TRUTH

    def _comparison(self, test: Term) -> Enclosure:
        left, right = test.args
        if left.sort is not REAL:
            choice, label = (left, right) if left.op is Op.IF else (right, left)
            if test.op is not Op.EQ or choice.op is not Op.IF:
                return _ANY_TRUTH
            return self[simple(Op.IF, choice.args[0], *(equal(branch, label) for branch in choice.args[1:]))]
        less, greater = (right, left) if test.op in (Op.GT, Op.GE) else (left, right)
        (least, most), (low, high) = self[less], self[greater]
        if test.op in (Op.LT, Op.GT):
            return most < low, np.logical_not(least >= high)
        if test.op in (Op.LE, Op.GE):
            return most <= low, np.logical_not(least > high)
        is_equal = (least == high) & (most == low), np.logical_not((least > high) | (most < low))
        return is_equal if test.op is Op.EQ else _negated(is_equal)

    def _real(self, real: Term) -> Enclosure:
        if real.op is Op.CONSTANT:
            return real.payload, real.payload
        if real.op is Op.IF and (by_cases := patterns.piecewise(real)):
            return _piecewise(by_cases, *self[by_cases.operand])
        if real.op in (Op.IF, Op.DIVIDE, Op.TO_SINGLE) and (share := patterns.share(real)):
            softmax = patterns.softmax(real)
            return self._softmax(softmax) if softmax else _tighter(self._share(share), self._operation(real))
        return self._operation(real)

    def _operation(self, real: Term) -> Enclosure:
        if real.op is Op.IF:
            return _choice(*(self[part] for part in real.args))
        if not real.args or real.args[0].sort is not REAL:
            return _ANY_REAL
        low, high = self[real.args[0]]
        match real.op:
            case op if op in _ARITHMETIC:
                return _arithmetic(op, (low, high), self[real.args[1]])
            case Op.MAX | Op.MIN:
                choose, (least, most) = np.maximum if real.op is Op.MAX else np.minimum, self[real.args[1]]
                return choose(low, least), choose(high, most)
            case Op.NEGATE:
                return -high, -low
            case Op.ABS:
                return np.maximum(np.maximum(low, -high), 0.0), np.maximum(-low, high)
            case Op.TO_SINGLE:
                return np.float64(np.float32(low)), np.float64(np.float32(high))
            case Op.EXP:
                least = np.clip(np.exp(low) * (1 - _EXP_ERROR) - TINY[DOUBLE], 0.0, _HUGE)
                return least, np.exp(high) * (1 + _EXP_ERROR) + TINY[DOUBLE]
            case Op.BUILTIN if patterns.is_logarithm(real):
                least, most = (np.where(low > 0, np.log(end), np.nan) for end in (low, high))
                return least - _EXP_ERROR * np.abs(least), most + _EXP_ERROR * np.abs(most)
        return _ANY_REAL

    def _share(self, share: Share) -> Enclosure:
        """Bound w / (w + rest) as 1 / (1 + rest / w), in which w occurs once. NaN where that does not apply."""
        (low, high), (total, most) = self[share.weight], self[share.total]
        others = [self[other] for other in share.others]
        applies = (reduce(np.minimum, [least for least, _ in others], low) >= 0) & (most < _HUGE)
        least = np.divide(1.0, 1.0 + np.divide(sum(own for _, own in others), low)) * (1 - share.error)
        greatest = np.divide(1.0, 1.0 + np.divide(sum(own for own, _ in others), high)) * (1 + share.error)
        cap = 1.0
        if share.precision != DOUBLE:  # the total may underflow, or be rounded to less than the weight
            applies, cap = applies & (total > 2.0**-100), np.inf
        least = np.fmax(least - TINY[share.precision], 0.0)
        greatest = np.where(high == 0, 0.0, np.minimum(greatest + TINY[share.precision], cap))
        if share.if_zero is None:
            applies &= total > 0
        else:
            least, greatest = _choice((most == 0, total == 0), (share.if_zero, share.if_zero), (least, greatest))
        return np.where(applies, least, np.nan), np.where(applies, greatest, np.nan)

    def _softmax(self, softmax: Softmax) -> Enclosure:
        is_finite = np.isfinite(np.subtract(*self[softmax.top]))
        low, high = (np.where(is_finite, end, np.nan) for end in self[softmax.rewritten])
        below, above = (
            np.minimum(softmax.relative * end + TINY[softmax.precision], softmax.absolute) for end in (low, high)
        )
        return np.maximum(low - below, 0.0), np.minimum(high + above, 1.0)


def enclosure_of(real: Term, given: Mapping[Term, Enclosure]) -> Enclosure:
    """Return the enclosure of a term as two arrays, of the shape of those given."""
    low, high, *_ = np.broadcast_arrays(*Enclosures(given)[real], *(own for own, _ in given.values()))
    return low, high


def _negated(test: Enclosure) -> Enclosure:
    return np.logical_not(test[1]), np.logical_not(test[0])


def _choice(test: Enclosure, then: Enclosure, otherwise: Enclosure) -> Enclosure:
    must, may = test
    low = np.where(must, then[0], np.where(may, np.minimum(then[0], otherwise[0]), otherwise[0]))
    return low, np.where(must, then[1], np.where(may, np.maximum(then[1], otherwise[1]), otherwise[1]))


def _tighter(one: Enclosure, other: Enclosure) -> Enclosure:
    return np.fmax(one[0], other[0]), np.fmin(one[1], other[1])


def _arithmetic(op: Op, left: Enclosure, right: Enclosure) -> Enclosure:
    corners = [_ARITHMETIC[op](one, other) for one in left for other in right]
    # Zero times infinity and a division by zero may lie between the corners.
    if op is Op.DIVIDE:
        corners.append(np.where(_has_zero(right), np.nan, corners[0]))
    elif op is Op.MULTIPLY:
        is_undefined = (_has_zero(left) & _has_infinity(right)) | (_has_zero(right) & _has_infinity(left))
        corners.append(np.where(is_undefined, np.nan, corners[0]))
    return reduce(np.minimum, corners), reduce(np.maximum, corners)


def _has_zero(bounds: Enclosure) -> Any:
    return (bounds[0] <= 0) & (bounds[1] >= 0)


def _has_infinity(bounds: Enclosure) -> Any:
    return (bounds[0] == -np.inf) | (bounds[1] == np.inf)


def _piecewise(function: Piecewise, low: Any, high: Any) -> Enclosure:
    """Join the enclosures of the pieces, each on its own part of the operand's interval."""
    low, high = np.broadcast_arrays(low, high)
    least, most = np.where(np.isnan(low), np.nan, np.inf), np.where(np.isnan(low), np.nan, -np.inf)
    first, last = np.fmin.reduce(low, axis=None), np.fmax.reduce(high, axis=None)
    for piece in function.pieces:
        if piece.low <= last and first <= piece.high and (meets := (low <= piece.high) & (piece.low <= high)).any():
            part = np.maximum(low[meets], piece.low), np.minimum(high[meets], piece.high)
            below, above = Enclosures({ARGUMENT: part})[piece.value]
            least[meets], most[meets] = np.minimum(least[meets], below), np.maximum(most[meets], above)
    return least, most
