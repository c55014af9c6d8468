"""The arithmetic of NumPy and of the C library as terms, in single or double precision."""

from __future__ import annotations

import ctypes
import sys
from collections.abc import Callable, Sequence
from functools import cache, reduce
from typing import Any, NamedTuple

import numpy as np

import hcpn
from boosting.model.routines import c_expf, log, numpy_expf, numpy_logf
from hcpn import Term


@cache
def c_function(name: str, number: type[ctypes.c_float | ctypes.c_double], arity: int) -> Callable[..., float]:
    """A function of the C library, where NumPy has none that gives the same bits."""
    function = ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None)[name]
    function.argtypes, function.restype = [number] * arity, number
    return function


class Routine(NamedTuple):
    """A library's own code for a function on singles, whose last bits may depend on the machine."""

    compute: Callable[[np.float32], Any]
    #: By how many last places a result may lie outside the results for a lesser and a greater operand.
    slack: int


#: On another processor or C library the terms are right only to rounding, so a cut-off asks the machine's own code.
ROUTINES = {
    c_expf(): Routine(lambda single: c_function("expf", ctypes.c_float, 1)(single), 0),
    numpy_expf(): Routine(np.exp, 8),
    numpy_logf(): Routine(np.log, 8),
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


DOUBLE = Precision(np.float64, hcpn.term, hcpn.exp, hcpn.exp, log)
SINGLE = Precision(np.float32, hcpn.to_single, c_expf(), numpy_expf(), numpy_logf())


def precision_of(dtype: Any) -> Precision:
    return SINGLE if dtype == np.float32 else DOUBLE


def numpy_sum(terms: Sequence[Term], precision: Precision = DOUBLE) -> Term:
    """The sum of a contiguous row in NumPy's order: pairwise, down to blocks that have eight running sums.

    >>> numpy_sum([hcpn.Variable(name, hcpn.REAL) for name in "abcdefghi"])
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
