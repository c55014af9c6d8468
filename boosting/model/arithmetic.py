"""The arithmetic of NumPy and of the C library as terms, in single or double precision."""

from __future__ import annotations

import ctypes
import math
import sys
from collections.abc import Callable, Sequence
from functools import cache, reduce
from typing import Any, NamedTuple

import numpy as np

import hcpn
from hcpn import REAL, Function, Term, Variable
from hcpn.terms.basis import builtin

_X, _R = Variable("x", REAL), Variable("r", REAL)

#: glibc's `expf` is not correctly rounded. It splits x into (k + r) ln 2 / 32, and takes a cubic for the power of r.
#: This series in r is the cubic's relative error. With it, `_EXPF` gives glibc's bits on every float32.
_CUBIC_ERROR = (4.1148e-12, 1.899604e-09, -5.619534e-11, -9.171791e-09, 1.589417e-10, -1.434523e-12)
#: A double of this size has no fraction, so adding it rounds to a whole number.
_WHOLE = 1.5 * 2.0**52


@cache
def c_function(name: str, number: type[ctypes.c_float | ctypes.c_double], arity: int) -> Callable[..., float]:
    """A function of the C library, where NumPy has none that gives the same bits."""
    function = ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None)[name]
    function.argtypes, function.restype = [number] * arity, number
    return function


def _expf() -> Function:
    steps = 32.0 / math.log(2.0) * _X
    # The limits change no value. They let interval arithmetic see that the error is small.
    fraction = hcpn.maximum(-0.5, hcpn.minimum(0.5, steps - (steps + _WHOLE - _WHOLE)))
    *lower, highest = _CUBIC_ERROR
    error = Function("cubic_error", [_R], reduce(lambda rest, own: _R * (own + rest), lower[::-1], _R * highest))
    return Function("expf", [_X], hcpn.to_single(hcpn.exp(_X + error(fraction))))


def _log(real: Term) -> Term:
    return builtin("Math.ln", real)


_EXPF = _expf()
_NUMPY_EXPF = Function("numpy_expf", [_X], hcpn.to_single(hcpn.exp(_X)))
_NUMPY_LOGF = Function("numpy_logf", [_X], hcpn.to_single(_log(_X)))


class Routine(NamedTuple):
    """A library's own code for a function on singles, whose last bits may depend on the machine."""

    compute: Callable[[np.float32], Any]
    #: By how many last places a result may lie outside the results for a lesser and a greater operand.
    slack: int


#: NumPy's routines are each within four last places of the true value, so their terms are right only to that.
ROUTINES = {
    _EXPF: Routine(lambda single: c_function("expf", ctypes.c_float, 1)(single), 0),
    _NUMPY_EXPF: Routine(np.exp, 8),
    _NUMPY_LOGF: Routine(np.log, 8),
}


class Precision(NamedTuple):
    """The operations on one dtype. A sum, product or quotient of singles is that of doubles, rounded once more."""

    dtype: type[np.floating[Any]]
    rounded: Callable[[Term], Term]
    c_exp: Callable[[Term], Term]
    numpy_exp: Callable[[Term], Term]
    numpy_log: Callable[[Term], Term]

    def with_scalar(self, scalar: Any) -> Precision:
        """The precision in which the installed NumPy combines an array of this dtype with a scalar."""
        return precision_of(np.result_type(np.empty(1, self.dtype), scalar))

    @np.errstate(over="ignore")
    def cast(self, scalar: Any) -> float:
        return float(self.dtype(scalar))

    def logistic(self, exponent: Term) -> Term:
        """1 / (1 + exp(exponent)), as SciPy and the boosting libraries compute it."""
        return self.rounded(1.0 / self.rounded(1.0 + self.c_exp(exponent)))


DOUBLE = Precision(np.float64, hcpn.term, hcpn.exp, hcpn.exp, _log)
SINGLE = Precision(np.float32, hcpn.to_single, _EXPF, _NUMPY_EXPF, _NUMPY_LOGF)


def precision_of(dtype: Any) -> Precision:
    return SINGLE if dtype == np.float32 else DOUBLE


def numpy_sum(terms: Sequence[Term], precision: Precision = DOUBLE) -> Term:
    """The sum of a contiguous row in NumPy's order: pairwise, down to blocks that have eight running sums.

    >>> numpy_sum([Variable(name, REAL) for name in "abcdefghi"])
    a + b + (c + d) + (e + f + (g + h)) + i
    """

    def add(one: Term, other: Term) -> Term:
        return precision.rounded(one + other)

    if len(terms) < 8:
        return reduce(add, terms)
    if len(terms) > 128:
        half = len(terms) // 16 * 8
        return add(numpy_sum(terms[:half], precision), numpy_sum(terms[half:], precision))
    whole = len(terms) // 8 * 8
    return reduce(add, terms[whole:], pairwise(add, [reduce(add, terms[lane:whole:8]) for lane in range(8)]))


def pairwise(combine: Callable[[Term, Term], Term], terms: Sequence[Term]) -> Term:
    """The terms combined in a balanced tree, which stays shallow however many there are."""
    if len(terms) == 1:
        return terms[0]
    half = (len(terms) + 1) // 2
    return combine(pairwise(combine, terms[:half]), pairwise(combine, terms[half:]))


def piecewise(value: Term, knots: Sequence[float], pieces: Sequence[Term]) -> Term:
    """A binary search for the piece in which a value lies. Each piece but the first starts at its knot.

    >>> piecewise(Variable("s", REAL), [1.0, 2.0], [hcpn.term(label) for label in "abc"])
    if s < 2.0 then (if s < 1.0 then "a" else "b") else "c"
    """
    if not knots:
        return pieces[0]
    half = len(knots) // 2
    below = piecewise(value, knots[:half], pieces[: half + 1])
    return hcpn.if_(value < knots[half], below, piecewise(value, knots[half + 1 :], pieces[half + 1 :]))
