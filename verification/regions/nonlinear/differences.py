"""Differential analysis: how far a term can differ between two inputs, given how far each sum can.

Rounding is monotonic. So an operation whose exact result cannot rise does not rise when it is rounded either, and its
bound stays exactly zero. Only exp, and the joints of a function by cases, can go against their trend by a last bit.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Set
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from hcpn.terms.colours import REAL
from hcpn.terms.evaluation import evaluate, to_nearest_single
from hcpn.terms.operators import ORDERINGS, Op
from hcpn.terms.term import Term
from verification.proof.intervals import Interval
from verification.regions.nonlinear import patterns
from verification.regions.nonlinear.enclosures import Enclosures
from verification.regions.nonlinear.patterns import ARGUMENT, DOUBLE, SINGLE, TINY, Piecewise, Softmax
from verification.regions.nonlinear.structure import Structure


class Difference(NamedTuple):
    """Bounds on how far a value rises, and on how far it falls. Neither is negative."""

    rise: float = 0.0
    fall: float = 0.0

    def reversed(self) -> Difference:
        return Difference(self.fall, self.rise)

    def plus(self, other: Difference) -> Difference:
        return Difference(self.rise + other.rise, self.fall + other.fall)

    def times(self, low: float, high: float) -> Difference:
        """Multiply by any factor in an interval."""
        return Difference(*(max(_product(ours, high), _product(theirs, -low)) for ours, theirs in (self, self[::-1])))

    def rounded(self, error: float) -> Difference:
        """Allow for a monotonic rounding of both values by at most `error` together."""
        return Difference(*(own and own * (1 + DOUBLE) + error for own in self))

    def perturbed(self, error: float) -> Difference:
        """Allow for an error that may go against the trend. Equal values have equal errors."""
        return self.plus(Difference(error, error)).rounded(0.0) if any(self) else self

    def within(self, other: Difference) -> Difference:
        return Difference(min(self.rise, other.rise), min(self.fall, other.fall))


_ANY = Difference(math.inf, math.inf)


class Differences(dict[Term, Difference]):
    """A memo from reals to their differences, computed on look-up. `bounds` holds for both inputs.

    `singles` are the variables whose values are all of single precision.
    """

    def __init__(self, given: Mapping[Term, Difference], bounds: Enclosures, singles: Set[Term] = frozenset()) -> None:
        super().__init__(given)
        self.bounds, self.singles = bounds, singles

    def __missing__(self, real: Term) -> Difference:
        if not any(any(self[variable]) for variable in real.variables):
            self[real] = Difference()
        elif math.isnan(width := float(self.bounds[real][1]) - float(self.bounds[real][0])):
            self[real] = _ANY
        else:
            self[real] = self.by_operands(real).within(Difference(width, width).rounded(0.0))
        return self[real]

    def by_operands(self, real: Term) -> Difference:
        if softmax := patterns.softmax(real):
            return self._softmax(softmax)
        if real.op is Op.IF:
            return self._choice(real)
        if any(operand.sort is not REAL or math.isnan(self.bounds[operand][0]) for operand in real.args):
            return _ANY
        if (exponent := _rounded_exponent(real)) is not None and self._is_single(exponent):
            # Two singles are too far apart for the error of exp to swap them, unless both results round to 1.
            return self._operation(real).within(Difference(*(own and math.inf for own in self[exponent])))
        if sigmoid := patterns.sigmoid_of(real):
            exponent, error = sigmoid
            return self._operation(real).within(self[exponent].times(-0.25, 0.0).perturbed(2 * error))
        return self._operation(real)

    def _softmax(self, softmax: Softmax) -> Difference:
        """It is a sigmoid of the log-sum-exp of its exponents, which moves no further than the furthest of them."""
        furthest = Difference(*map(max, zip(*(self[own] for own in softmax.exponents), strict=True)))
        unrounded = self[softmax.rewritten].within(furthest.times(-0.25, 0.0))
        error = 2 * softmax.absolute  # it may change where its rewriting, which rounds in another way, does not
        return unrounded.plus(Difference(error, error)).rounded(0.0)

    def _is_single(self, real: Term) -> bool:
        if real.op is Op.CONSTANT:
            return bool(to_nearest_single(real.payload) == real.payload)
        if real.op in (Op.NEGATE, Op.MIN, Op.MAX):
            return all(map(self._is_single, real.args))
        return real.op is Op.TO_SINGLE or real in self.singles

    def _operation(self, real: Term) -> Difference:
        left, right = self[real.args[0]], self[real.args[-1]]
        (a, b), (c, d), (low, high) = (map(float, self.bounds[own]) for own in (real.args[0], real.args[-1], real))
        precision = SINGLE if real.op is Op.TO_SINGLE else DOUBLE
        error = precision * max(-low, high) + TINY[precision]
        match real.op:
            case Op.NEGATE:
                return left.reversed()
            case Op.ABS:
                return left.times(1.0 if a >= 0 else -1.0, -1.0 if b <= 0 < -a else 1.0)
            case Op.MAX | Op.MIN:
                return Difference(max(left.rise, right.rise), max(left.fall, right.fall))
            case Op.TO_SINGLE:
                return left.rounded(error)
            case Op.ADD | Op.SUBTRACT:
                return left.plus(right if real.op is Op.ADD else right.reversed()).rounded(error)
            case Op.MULTIPLY:
                return left.times(c, d).plus(right.times(a, b)).rounded(error)
            case Op.DIVIDE if c > 0 or d < 0:  # x/y - x'/y' = (x - x')/y - x' (y - y')/(y y')
                inverse = math.copysign(1 / min(abs(c), abs(d)), c)
                through_divisor = right.times(a, b).times(inverse, inverse).times(-inverse, -inverse)
                return left.times(inverse, inverse).plus(through_divisor).rounded(0.0).rounded(error)
            case Op.EXP:
                return left.times(0.0, high).perturbed(2 * error)
            case Op.BUILTIN if patterns.is_logarithm(real):
                return left.times(0.0, 1 / a).perturbed(2 * error)
        return _ANY

    def _choice(self, real: Term) -> Difference:
        test, then, otherwise = real.args
        if by_cases := patterns.piecewise(real):
            low, high = self.bounds[by_cases.operand]
            return _by_cases(by_cases, float(low), float(high), self[by_cases.operand])
        must, may = self.bounds[test]
        if must or not may:
            return self[then if must else otherwise]
        if test.op not in ORDERINGS or test.args[0].sort is not REAL or then.variables or otherwise.variables:
            return _ANY
        greater, less = test.args if test.op in (Op.GT, Op.GE) else test.args[::-1]
        lead = Difference(*(own and math.inf for own in self[greater].plus(self[less].reversed())))
        return lead if evaluate(then) > evaluate(otherwise) else lead.reversed()


class TabulatedDifferences(Differences):
    """Also bounds each function of one real by its table, which is closer for all but the least differences."""

    def __init__(self, structure: Structure, given: Mapping[Term, Difference], bounds: Enclosures) -> None:
        super().__init__(given, bounds, {own for own, chain in structure.sums.items() if chain.is_single})
        self._structure = structure

    def by_operands(self, real: Term) -> Difference:
        if (curve := self._structure.curve(real)) is None:
            return super().by_operands(real)
        pivot = self._structure.pivot(real)
        if (segments := curve.segments(self.bounds[pivot])) is None:
            return super().by_operands(real)
        moves = self[pivot]
        by_table = Difference(curve.most_rise(segments, *moves), curve.most_rise(segments, *moves.reversed()))
        coarse = Difference(*(own and (math.inf if own > _SLIGHT else 2.0 ** math.frexp(own)[1]) for own in moves))
        domain = float(curve.knots[0]), float(curve.knots[-1])
        return by_table.within(_of_function(curve.shape, domain, coarse, self._is_single(pivot)))


#: A difference up to this may be one of rounding, which a table is too coarse for.
_SLIGHT = 1e-5


@lru_cache(maxsize=4096)
def _of_function(shape: Term, domain: Interval, argument: Difference, is_single: bool) -> Difference:
    return Differences({ARGUMENT: argument}, Enclosures({ARGUMENT: domain}), {ARGUMENT} if is_single else set())[shape]


def _by_cases(function: Piecewise, low: float, high: float, operand: Difference) -> Difference:
    """Add up the differences within each piece and the jumps between them."""
    pieces = [piece for piece in function.pieces if piece.low <= high and low <= piece.high]
    total = Difference()
    for piece in pieces:
        domain = max(low, piece.low), min(high, piece.high)
        total = total.plus(_of_function(piece.value, domain, operand, False)).rounded(0.0)
    for before, after in pairwise(pieces):
        jump = evaluate(after.value, {ARGUMENT: after.low}) - evaluate(before.value, {ARGUMENT: before.high})
        total = total.plus(Difference(*(float(own > 0) for own in operand)).times(jump, jump)).rounded(0.0)
    return total if low <= high else _ANY


def _rounded_exponent(real: Term) -> Term | None:
    """Return x if a term is exp(x) rounded to single precision, or the C library's `expf(x)`."""
    if real.op is not Op.TO_SINGLE or real.args[0].op is not Op.EXP:
        return None
    return real.args[0].args[0] if (argument := patterns.expf_of(real)) is None else argument


def _product(size: float, factor: float) -> float:
    """Return an upper bound on a product, and 0 for one that is not positive."""
    return size * factor * (1 + DOUBLE) + TINY[DOUBLE] if size > 0 and factor > 0 else 0.0
