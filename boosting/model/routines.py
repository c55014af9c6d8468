"""Exponentials and logarithms that are not correctly rounded, as terms with the bits that they give on x86-64.

Each clamps its steps and its result. That changes no value, and lets interval arithmetic see that the error is small.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from decimal import Decimal
from functools import cache, reduce

import numpy as np

import hcpn
from boosting.model.bindings import Bindings
from hcpn import REAL, Function, Term, Variable
from hcpn import to_single as single
from hcpn.terms.basis import builtin

_X, _R = Variable("x", REAL), Variable("r", REAL)
_LN2 = math.log(2.0)
#: A double of this size has no fraction, so adding it rounds to a whole number.
_WHOLE = 1.5 * 2.0**52
#: The relative errors to which the exponentials are clamped.
NUMPY_EXP_ERROR, CATBOOST_EXP_ERROR = 4e-7, 1e-12

#: glibc's `expf` splits x into (k + r) ln 2 / 32, and takes a cubic for the power of r. This series in r is the
#: cubic's relative error.
_CUBIC_ERROR = (4.1148e-12, 1.899604e-09, -5.619534e-11, -9.171791e-09, 1.589417e-10, -1.434523e-12)
#: The numerators and denominators of NumPy's rational approximations, from the highest power down.
_EXP_ABOVE = (0.0005082763, 0.006757897, 0.05114512, 0.24736154, 0.7257665, 1.0)
_EXP_BELOW = (0.021595094, -0.27423355, 1.0)
_LOG_ABOVE = (0.025899792, 0.38088378, 1.4800006, 2.1126776, 1.0, 0.0)
_LOG_BELOW = (0.0058750953, 0.15464763, 0.9864943, 2.453006, 2.6126776, 1.0)
#: ln 2 as the sum of two singles, for Cody and Waite's range reduction.
_LN2_PARTS = (0.693145752, 1.42860677e-06)


def log(real: Term) -> Term:
    return builtin("Math.ln", real)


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


@cache
def c_expf() -> Function:
    """glibc's `expf`, on every single."""
    steps = 32.0 / _LN2 * _X
    *lower, highest = _CUBIC_ERROR
    error = Function("cubic_error", [_R], reduce(lambda rest, own: _R * (own + rest), lower[::-1], _R * highest))
    return Function("expf", [_X], single(hcpn.exp(_X + error(_clamped(steps - _nearest(steps), -0.5, 0.5)))))


@cache
def numpy_expf() -> Function:
    """NumPy's `exp` with AVX2 or AVX-512, on every single up to 0."""
    let = (bindings := Bindings()).let
    x = let(_clamped(_X, -104.0, 0.0))
    power = let(_nearest(single(x * _single(1 / _LN2))))
    rest = let(_clamped(reduce(lambda own, part: single(own - power * _single(part)), _LN2_PARTS, x), -0.35, 0.35))
    exact = single(_horner(_EXP_ABOVE, rest) / _horner(_EXP_BELOW, rest)) * _power_of_two()(power)
    return Function("numpy_expf", [_X], bindings.closed(single(_near(exact, let(hcpn.exp(x)), NUMPY_EXP_ERROR))))


@cache
def numpy_logf() -> Function:
    """NumPy's `log` with AVX2 or AVX-512, on every single from 1e-12 to 1."""
    let = (bindings := Bindings()).let
    true = let(log(_clamped(_X, 1e-13, 2.0)))
    power = let(_nearest(true / _LN2))
    rest = let(_clamped(_X * _power_of_two()(-power) - 1.0, -0.3, 0.42))
    ratio = single(_horner(_LOG_ABOVE, rest) / hcpn.maximum(_horner(_LOG_BELOW, rest), 0.25))
    exact = _clamped(power * _single(_LN2) + ratio, true - 1e-6, true + 1e-6)
    return Function("numpy_logf", [_X], bindings.closed(single(exact)))


@cache
def catboost_exp() -> Function:
    """CatBoost's `exp`, from the fmath library, on doubles from -708 to 0. It splits x into (k ln 2) / 2048 - t.

    The power for k comes from a table of correctly rounded doubles. Here it is a product from two short tables, whose
    entries are each the sum of two doubles.
    """
    let, per_unit = (bindings := Bindings()).let, 2048 / _LN2
    x = let(_clamped(_X, -708.0, 0.0))
    steps = let(_nearest(x * per_unit))
    t = let(steps * (1 / per_unit) - x)
    whole, coarse = (let(_nearest((steps + 0.5) / size - 0.5)) for size in (2048.0, 64.0))
    a, rest_of_a = map(let, _powers(let(coarse - 32.0 * whole), 32, 32))
    b, rest_of_b = map(let, _powers(let(steps - 64.0 * coarse), 64, 2048))
    entry = a * b + (a * rest_of_b + rest_of_a * (b + rest_of_b))
    cubic = (3.0000000027955394 - t) * (t * t) * 0.16666666685227835 - t + 1.0
    exact = cubic * (entry * _power_of_two()(whole))
    return Function("catboost_exp", [_X], bindings.closed(_near(exact, let(hcpn.exp(x)), CATBOOST_EXP_ERROR)))


def _powers(index: Term, count: int, root: int) -> list[Term]:
    """2 ** (index / root) as a single and what that lacks, for an index below `count`."""
    powers = [Decimal(2) ** (Decimal(own) / root) for own in range(count)]
    parts = [_single(float(own)) for own in powers], [float(own - Decimal(_single(float(own)))) for own in powers]
    return [piecewise(index, list(map(float, range(1, count))), list(map(hcpn.term, own))) for own in parts]


@cache
def _power_of_two() -> Function:
    """2 ** x for a whole x. Veltkamp's splitting rounds away the error of `exp`."""
    scaled = _R * (2.0**27 + 1.0)
    leading = Function("leading_bits", [_R], scaled - (scaled - _R))
    return Function("power_of_two", [_X], leading(hcpn.exp(_X * _LN2)))


def _horner(coefficients: Sequence[float], x: Term) -> Term:
    """A polynomial in single precision, with multiply and add fused."""
    first, *others = map(_single, coefficients)
    return reduce(lambda total, own: single(total * x + own), others, hcpn.term(first))


def _single(number: float) -> float:
    return float(np.float32(number))


def _nearest(real: Term) -> Term:
    return real + _WHOLE - _WHOLE


def _clamped(real: Term, low: Term | float, high: Term | float) -> Term:
    return hcpn.maximum(low, hcpn.minimum(high, real))


def _near(real: Term, true: Term, error: float) -> Term:
    return _clamped(real, true * (1.0 - error), true * (1.0 + error))
