"""The shapes of terms on which plain interval arithmetic is too coarse, because one value occurs in them twice."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache, reduce
from operator import add
from typing import NamedTuple

from boosting.model import arithmetic, routines
from hcpn.symbolic.simplify import Simplifier
from hcpn.terms.colours import REAL
from hcpn.terms.operators import COMPARISONS, Op
from hcpn.terms.term import TRUE, Term, Variable, make, operands, term

#: The argument of a function of one real.
ARGUMENT = Variable("argument", REAL)
#: Bounds on the relative error of one rounding, with room for that of the arithmetic which uses them.
DOUBLE, SINGLE = 2.0**-50, 2.0**-23
#: More than underflow can change a result, in either precision.
TINY = {DOUBLE: 2.0**-1000, SINGLE: 2.0**-140}
#: Beyond this, a value or a factor is treated as unbounded, so that no product of a few of them overflows.
LARGEST = 1e60

_HOLE, _ONE = Variable("hole", REAL), term(1.0)
_CONNECTIVES = (Op.AND, Op.OR, Op.NOT)


class Piece(NamedTuple):
    """`value` is a term in `ARGUMENT`, which lies from `low` to `high`."""

    low: float
    high: float
    value: Term


class Piecewise(NamedTuple):
    """A function of `operand` by cases, such as an isotonic map. The pieces are in order and cover all doubles."""

    operand: Term
    pieces: tuple[Piece, ...]


class Share(NamedTuple):
    """`weight / total`, where `total` adds up `weight` and `others`. With `if_zero`, that is the value for no total."""

    weight: Term
    others: tuple[Term, ...]
    total: Term
    #: A bound on the relative error of all its roundings.
    error: float
    precision: float
    if_zero: float | None = None


class Softmax(NamedTuple):
    """A softmax as `1 / (1 + exp(b - a) + ...)`, and bounds on the relative and absolute error of that rewriting."""

    rewritten: Term
    #: The `b - a` of each other score.
    exponents: tuple[Term, ...]
    top: Term
    relative: float
    absolute: float
    precision: float


@lru_cache(maxsize=4096)
def piecewise(real: Term) -> Piecewise | None:
    """Read a tree of conditionals that compare one operand with constants, and that depends on nothing else."""
    if real.op is not Op.IF or (operand := _compared(real.args[0])) is None:
        return None
    if (shape := as_function_of(operand, real)) is None:
        return None
    knots = _knots(shape)
    starts = sorted({-math.inf, *knots, *(math.nextafter(knot, math.inf) for knot in knots)})
    pieces: list[Piece] = []
    for low, high in zip(starts, [*(math.nextafter(start, -math.inf) for start in starts[1:]), math.inf], strict=True):
        value, at_low = shape, Simplifier({ARGUMENT: term(low)})
        while _tests_argument(value):
            value = value.args[1 if at_low[value.args[0]] is TRUE else 2]
        if pieces and pieces[-1].value is value:
            low = pieces.pop().low
        pieces.append(Piece(low, high, value))
    return Piecewise(operand, tuple(pieces))


def as_function_of(operand: Term, real: Term) -> Term | None:
    """Return a term with `ARGUMENT` in place of an operand, or None if it depends on anything else."""
    shape = Simplifier({operand: _HOLE})[real]  # the term may have an argument already
    return Simplifier({_HOLE: ARGUMENT})[shape] if shape.variables == {_HOLE} else None


def _tests_argument(real: Term) -> bool:
    return real.op is Op.IF and _compared(real.args[0]) is ARGUMENT


def _knots(shape: Term) -> set[float]:
    """Return the constants with which the conditionals at the top of a term compare the argument."""
    knots: set[float] = set()
    pending, seen = [shape], set()
    while pending:
        if (part := pending.pop()) in seen:
            continue
        seen.add(part)
        if _tests_argument(part) or part.op in _CONNECTIVES:
            pending += part.args
        elif part.op in COMPARISONS:
            knots.update(side.payload for side in part.args if side.op is Op.CONSTANT)
    return knots


@lru_cache(maxsize=4096)
def _compared(test: Term) -> Term | None:
    """Return the real that a test compares with constants, if it does nothing else."""
    if test.op in _CONNECTIVES:
        found = set(map(_compared, test.args))
    else:
        found = {side for side in test.args if side.op is not Op.CONSTANT} if test.op in COMPARISONS else set()
        found = found if any(side.op is Op.CONSTANT and side.sort is REAL for side in test.args) else set()
    return found.pop() if len(found) == 1 else None


@lru_cache(maxsize=4096)
def share(real: Term) -> Share | None:
    """Read a normalised weight, alone or under a test that its total is positive."""
    if real.op is Op.IF:
        test, quotient, otherwise = real.args
        inner = share(quotient) if quotient.op is not Op.IF and otherwise.op is Op.CONSTANT else None
        return inner._replace(if_zero=otherwise.payload) if inner and test is (inner.total > 0.0) else None
    if (quotient := unrounded(real)).op is not Op.DIVIDE:
        return None
    weight, total = quotient.args
    if (summed := _addends(total)) is None:
        return None
    addends, is_single = summed
    others = [own for own in addends if own is not weight]
    if not others or len(others) != len(addends) - 1 or not weight.variables:
        return None
    precision = SINGLE if is_single or quotient is not real else DOUBLE
    return Share(weight, tuple(others), total, (len(addends) + 2) * precision, precision)


def _addends(total: Term) -> tuple[list[Term], bool] | None:
    """Return the addends of a sum, and whether any partial sum is rounded to single precision.

    None if a partial sum occurs twice, as in no total of weights. It could have exponentially many addends.
    """
    addends, sums, pending = [], set(), [total]
    while pending:
        if (inner := unrounded(part := pending.pop())).op is not Op.ADD:
            addends.append(part)
        elif part in sums:
            return None
        else:
            sums.add(part)
            pending += inner.args[::-1]
    return addends, any(own.op is Op.TO_SINGLE for own in sums)


@lru_cache(maxsize=4096)
def softmax(real: Term) -> Softmax | None:
    """Read the share of `exp(a - top)` among its like, where `top` is the greatest of their scores."""
    if (parts := share(real)) is None or parts.if_zero is not None:
        return None
    weights = [parts.weight, *(own for own in parts.others if own is not term(0.0))]
    exponentials = [own for own in map(_exponential, weights) if own]
    if not 2 <= len(weights) == len(exponentials):
        return None
    arguments = [own.argument for own in exponentials]
    exponents = list(map(unrounded, arguments))
    if any(own.op is not Op.SUBTRACT or own.args[1] is not exponents[0].args[1] for own in exponents):
        return None
    ours, *theirs = scores = [own.args[0] for own in exponents]
    if set(operands(top := exponents[0].args[1], Op.MAX)) != set(scores):
        return None
    is_single = any(own.op is Op.TO_SINGLE for own in (*weights, *arguments))
    precision = SINGLE if is_single else parts.precision
    leads = tuple(other - ours for other in theirs)
    rewritten = 1.0 / (1.0 + sum_of([make(Op.EXP, (lead,)) for lead in leads]))
    # Rounding an exponent -d changes its weight by d roundings, and d < 750 unless that underflows. As d exp(-d) < 1
    # and the total is at least 1, it changes the share by less than one rounding.
    roundings = 4 * len(weights) + 8
    error = roundings * precision + 3 * max(own.error for own in exponentials)  # in the weight, in the total, and room
    return Softmax(rewritten, leads, top, 1500 * precision + error, error, precision)


class _Exponential(NamedTuple):
    """`exp(argument)` for an argument up to 0, with a relative `error` beside those of rounding and underflow."""

    argument: Term
    error: float = 0.0


def _exponential(weight: Term) -> _Exponential | None:
    """Read `exp`, or a library's own routine for it."""
    if (inner := unrounded(weight)).op is Op.EXP:
        return _Exponential(inner.args[0] if (argument := expf_of(weight)) is None else argument)
    argument = inner  # NumPy's and CatBoost's have the form max(exp(max(least, min(0, x))) * factor, ...)
    for op, position in (Op.MAX, 0), (Op.MULTIPLY, 0), (Op.EXP, 0), (Op.MAX, 1), (Op.MIN, 1):
        if argument.op is not op:
            return None
        argument = argument.args[position]
    errors = {routines.numpy_expf(): routines.NUMPY_EXP_ERROR, routines.catboost_exp(): routines.CATBOOST_EXP_ERROR}
    alike = (error for own, error in errors.items() if weight is Simplifier({_HOLE: argument})[own(_HOLE)])
    return next((_Exponential(argument, error) for error in alike), None)


def expf_of(real: Term) -> Term | None:
    """Return x if a term is the C library's `expf(x)`, whose exponent is off by less than 2e-9."""
    if real.op is not Op.TO_SINGLE or real.args[0].op is not Op.EXP or (total := real.args[0].args[0]).op is not Op.ADD:
        return None
    return total.args[0] if real is Simplifier({_HOLE: total.args[0]})[arithmetic.SINGLE.c_exp(_HOLE)] else None


def sigmoid_of(real: Term) -> tuple[Term, float] | None:
    """Read `1 / (1 + exp(u))`, or its form with `exp(-abs u)`. Return u, and a bound on the absolute error."""
    if real.op is not Op.DIVIDE or (total := unrounded(real.args[1])).op is not Op.ADD or total.args[0] is not _ONE:
        return None
    numerator, weight = real.args[0], total.args[1]
    if (exponential := unrounded(weight)).op is not Op.EXP:
        return None
    error = 2 * (DOUBLE if total is real.args[1] and exponential is weight else SINGLE)
    if numerator is _ONE:
        return exponential.args[0], error
    if numerator.op is not Op.IF or numerator.args[0].op is not Op.LT:
        return None
    (lead, zero), branches = numerator.args[0].args, numerator.args[1:]
    if (
        zero is not term(0.0)
        or lead.sort is not REAL
        or exponential.args[0] is not -abs(lead)
        or {*branches} != {_ONE, weight}
    ):
        return None
    return lead if branches[0] is _ONE else -lead, error


def is_logarithm(real: Term) -> bool:
    return real.op is Op.BUILTIN and real.payload.name == "Math.ln"


def unrounded(real: Term) -> Term:
    """Return a term without its outermost rounding to single precision."""
    return real.args[0] if real.op is Op.TO_SINGLE else real


def sum_of(reals: Sequence[Term]) -> Term:
    """Add by halves, which keeps the term shallow."""
    half = len(reals) // 2
    return reduce(add, reals) if len(reals) < 3 else sum_of(reals[:half]) + sum_of(reals[half:])
