"""A real term as a linear form of the leaves' sums, with a bound on its rounding error."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hcpn.boxes.intervals import double_at, rank_of
from hcpn.support.arrays import Reals
from hcpn.terms.colours import Value
from hcpn.terms.evaluation import evaluate
from hcpn.terms.operators import Op
from hcpn.terms.term import Term, Variable
from hcpn.terms.traversal import fold

#: Twice the relative and the absolute error of one rounding. The spare half covers the arithmetic in this module.
_DOUBLE, _SINGLE = (2.0**-50, 2.0**-1070), (2.0**-23, 2.0**-148)
#: Below this, no sum of ours overflows, in single precision either.
LARGEST = 1e37


class Linear(NamedTuple):
    """The term is within `error` of `offset` plus `coefficients` times the unrounded sums of the leaves' values."""

    coefficients: Reals
    offset: float
    error: float
    #: The one sum that the term depends on, if it is monotonic in that.
    only: Variable | None = None


class LinearForms:
    """The linear forms of terms, or None for one that has none. `magnitudes[s]` bounds the unrounded sum s."""

    def __init__(self, magnitudes: Reals) -> None:
        self.magnitudes = magnitudes
        self._known: dict[Term, Linear | None] = {}

    def __getitem__(self, real: Term) -> Linear | None:
        return fold(real, self._form, self._known)

    def magnitude(self, form: Linear) -> float:
        return float(np.abs(form.coefficients) @ self.magnitudes) + abs(form.offset) + form.error

    def add_sum(self, result: Variable, number: int, base: Term, length: int, is_single: bool) -> None:
        """Declare that `result` is `base` with the values of `length` leaves added one by one."""
        if start := self[base]:
            coefficients = start.coefficients + (np.arange(len(self.magnitudes)) == number)
            form = Linear(coefficients, start.offset, start.error, None if base.variables else result)
            self._known[result] = self._rounded(form, length, is_single)

    def difference(self, left: Term, right: Term) -> Linear | None:
        return self._joined(self[left], -1.0, self[right])

    def _form(self, node: Term, operands: Sequence[Linear | None]) -> Linear | None:
        if not node.variables:
            value: Value = None if node.may_fail else evaluate(node)
            is_small = type(value) is float and abs(value) < LARGEST
            return Linear(np.zeros(len(self.magnitudes)), value, 0.0) if is_small else None
        if not (operands and (first := operands[0]) and (last := operands[-1])):
            return None
        match node.op:
            case Op.ADD | Op.SUBTRACT:
                return self._joined(first, 1.0 if node.op is Op.ADD else -1.0, last)
            case Op.NEGATE:
                return self._scaled(first, -1.0)
            case Op.MULTIPLY if not node.args[0].variables:
                return self._scaled(last, first.offset)
            case Op.MULTIPLY if not node.args[1].variables:
                return self._scaled(first, last.offset)
            case Op.DIVIDE if not node.args[1].variables and abs(last.offset) > 1 / LARGEST:
                return self._scaled(first, 1 / last.offset)
            case Op.TO_SINGLE:
                return self._rounded(first, 1, is_single=True)
        return None

    def _joined(self, left: Linear | None, sign: float, right: Linear | None) -> Linear | None:
        if not (left and right):
            return None
        only = right.only if _is_constant(left) else left.only if _is_constant(right) else None
        # The coefficients may cancel, and their rounding does not.
        error = left.error + right.error + _DOUBLE[0] * (self.magnitude(left) + self.magnitude(right))
        coefficients = left.coefficients + sign * right.coefficients
        return self._rounded(Linear(coefficients, left.offset + sign * right.offset, error, only), 1, is_single=False)

    def _scaled(self, form: Linear, factor: float) -> Linear | None:
        error = abs(factor) * form.error + _DOUBLE[1] * float(self.magnitudes.sum())  # a coefficient may underflow
        scaled = Linear(factor * form.coefficients, factor * form.offset, error, form.only)
        return self._rounded(scaled, 1, is_single=False)

    def _rounded(self, form: Linear, times: int, is_single: bool) -> Linear | None:
        (relative, least), size = _SINGLE if is_single else _DOUBLE, self.magnitude(form)
        error = form.error + (size + times * least) * math.expm1(times * relative) + times * least
        return form._replace(error=error) if size + error < LARGEST else None


def _is_constant(form: Linear) -> bool:
    return form.error == 0


def satisfying_interval(test: Term, only: Variable, size: float) -> tuple[float, float]:
    """Return the exact interval of doubles, within ±`size`, on which a monotonic test of one variable holds."""

    def holds(rank: int) -> bool:
        return bool(evaluate(test, {only: double_at(rank)}))

    inside, outside = rank_of(-size), rank_of(size)
    if holds(inside) == holds(outside):
        return (-math.inf, math.inf) if holds(inside) else (math.inf, -math.inf)
    if holds(outside):
        inside, outside = outside, inside
    while abs(inside - outside) > 1:
        middle = (inside + outside) // 2
        inside, outside = (middle, outside) if holds(middle) else (inside, middle)
    return (double_at(inside), math.inf) if inside > outside else (-math.inf, double_at(inside))
