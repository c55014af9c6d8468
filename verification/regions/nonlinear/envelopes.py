"""Linear constraints that follow from tests that are not linear, within bounds on the sums.

Three passes go over the graph of the tests. Interval arithmetic goes forwards. Constraint propagation goes backwards,
and narrows each operand to the values with which the tests can pass. Back-substitution then replaces each operation by
a plane above it. The narrower the bounds, the closer the planes.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from hcpn.support.arrays import Reals
from hcpn.terms.colours import REAL
from hcpn.terms.operators import ORDERINGS, Op
from hcpn.terms.term import Term
from verification.proof.intervals import Interval
from verification.regions.nonlinear import patterns
from verification.regions.nonlinear.enclosures import Enclosures
from verification.regions.nonlinear.patterns import DOUBLE, LARGEST, SINGLE, TINY
from verification.regions.nonlinear.structure import Structure


class Plane(NamedTuple):
    """A term is within `error` of `offset` plus each factor times its operand."""

    factors: Sequence[tuple[float, Term]]
    offset: float
    error: float


class Row(NamedTuple):
    """The coefficients, applied to the unrounded sums of the leaves' values, give at least the limit."""

    coefficients: Reals
    limit: float


class Envelope:
    """The relaxation of a conjunction of tests. It gives a row for each comparison among them."""

    def __init__(self, structure: Structure, tests: Sequence[Term]) -> None:
        self._structure, self._tests, self._sum_count = structure, tests, len(structure.forms.magnitudes)
        self._nodes = structure.in_order(tests)
        #: The linear terms that the tests are made of.
        self.leaves = [node for node in self._nodes if node.variables and structure.forms[node]]
        #: The greater and the lesser side of each comparison.
        self.sides = [
            test.args if test.op in (Op.GT, Op.GE) else test.args[::-1]
            for test in tests
            if test.op in ORDERINGS and test.args[0].sort is REAL
        ]

    def enclosed(self, sums: Mapping[Term, Interval], known: Mapping[Term, Interval]) -> Enclosures | None:
        """Enclose each node, or return None if that shows a test to fail. `known` has bounds on some of the leaves."""
        bounds = self._structure.enclosed(self._nodes, sums, known)
        return bounds if all(bounds[test][1] for test in self._tests) else None

    def rows(self, bounds: Enclosures) -> list[Row] | None:
        """Return rows that hold wherever the tests pass within the enclosures, or None if they pass nowhere there."""
        reals = ((node, (float(bounds[node][0]), float(bounds[node][1]))) for node in self._nodes if node.sort is REAL)
        ranges = {node: (low, high) for node, (low, high) in reals if low > -LARGEST and high < LARGEST}
        if not self._narrow(ranges, bounds):
            return None
        return [self._row(greater, less, ranges, bounds) for greater, less in self.sides]

    def _narrow(self, ranges: dict[Term, Interval], bounds: Enclosures) -> bool:
        """Narrow the ranges by constraint propagation. Return False if one becomes empty."""

        def limit(node: Term, low: float, high: float) -> None:
            ranges[node] = max(ranges[node][0], low), min(ranges[node][1], high)

        for greater, less in self.sides:
            if greater in ranges and less in ranges:
                limit(greater, ranges[less][0], math.inf)
                limit(less, -math.inf, ranges[greater][1])
        for node in filter(ranges.__contains__, reversed(self._nodes)):
            if ranges[node][0] > ranges[node][1]:
                return False
            curve, pivot = self._structure.curve(node), self._structure.pivot(node)
            if curve and pivot in ranges and (segments := curve.segments(ranges[pivot])):
                limit(pivot, *curve.preimage(segments, ranges[node]) or (math.inf, -math.inf))
                narrowed = [pivot]
            elif not (curve or self._structure.forms[node]) and (plane := self._plane(node, ranges, bounds)):
                for operand, low, high in _solved(plane, ranges[node], ranges):
                    limit(operand, low, high)
                narrowed = [operand for _, operand in plane.factors]
            else:
                continue
            if any(ranges[operand][0] > ranges[operand][1] for operand in narrowed):
                return False
        return True

    def _row(self, greater: Term, less: Term, ranges: Mapping[Term, Interval], bounds: Enclosures) -> Row:
        """Bound `greater - less` from above by a linear form of the sums, which must then be at least zero."""
        coefficients, structure = np.zeros(self._sum_count), self._structure
        always = Row(coefficients.copy(), -1.0)
        if greater not in ranges or less not in ranges:
            return always
        weights: dict[Term, float] = defaultdict(float, {greater: 1.0})
        weights[less] -= 1.0
        offset, size = 0.0, 0.0  # `size` bounds every number in this calculation, and so its rounding
        for node in reversed(self._nodes):
            if not (weight := weights.get(node)):
                continue
            (low, high), curve, pivot = ranges[node], structure.curve(node), structure.pivot(node)
            slopes: Sequence[tuple[float, Term]] = ()
            constant = max(weight * low, weight * high)
            if (form := structure.forms[node]) and node.variables:
                coefficients += weight * form.coefficients
                constant = weight * form.offset + abs(weight) * form.error
                size += abs(weight) * structure.forms.magnitude(form)
            elif low == high or abs(weight) > LARGEST:
                pass
            elif curve and pivot in ranges and (segments := curve.segments(ranges[pivot])):
                slope, constant = curve.line_above(segments, weight)
                slopes = [(slope, pivot)]
                size += abs(slope) * _magnitude(curve.span(segments)) + abs(weight) * _magnitude(curve.bounds(segments))
            elif not curve and (plane := self._plane(node, ranges, bounds)) and 2 * plane.error < high - low:
                slopes = [(weight * factor, operand) for factor, operand in plane.factors]
                constant = weight * plane.offset + abs(weight) * plane.error
            for slope, operand in slopes:
                weights[operand] += slope
                size += abs(slope) * _magnitude(ranges[operand])
            offset, size = offset + constant, size + abs(constant) + abs(weight) * _magnitude((low, high))
        limit = -offset - (len(self._nodes) + 8) * (DOUBLE * size + LARGEST * TINY[DOUBLE])
        # Rows of one size suit the subgradient method, which starts from the multipliers of the last subproblem.
        scale = max(float(np.abs(coefficients).max()), abs(limit) / LARGEST)
        return Row(coefficients / scale, limit / scale) if 0 < scale < math.inf and math.isfinite(limit) else always

    def _plane(self, node: Term, ranges: Mapping[Term, Interval], bounds: Enclosures) -> Plane | None:
        """Return a plane close to an operation within the ranges of its operands, or None if there is none."""
        size = _magnitude(ranges[node])
        if softmax := patterns.softmax(node):
            error = min(2 * softmax.relative * size + TINY[softmax.precision], softmax.absolute)
            return Plane([(1.0, softmax.rewritten)], 0.0, error) if softmax.rewritten in ranges else None
        if node.op is Op.IF:
            must, may = bounds[node.args[0]]
            branch = node.args[1 if must else 2]
            return Plane([(1.0, branch)], 0.0, 0.0) if (must or not may) and branch in ranges else None
        if not all(operand in ranges for operand in node.args) or not (plane := _unrounded_plane(node, ranges)):
            return None
        precision = SINGLE if node.op is Op.TO_SINGLE else DOUBLE
        sizes = sum(abs(factor) * _magnitude(ranges[operand]) for factor, operand in plane.factors)
        rounding = precision * size + DOUBLE * (sizes + abs(plane.offset) + plane.error) + TINY[precision]
        return plane._replace(error=plane.error + rounding)


def _unrounded_plane(node: Term, ranges: Mapping[Term, Interval]) -> Plane | None:
    if not node.args:
        return None
    left, right = node.args[0], node.args[-1]
    match node.op:
        case Op.ADD | Op.SUBTRACT:
            return Plane([(1.0, left), (1.0 if node.op is Op.ADD else -1.0, right)], 0.0, 0.0)
        case Op.NEGATE | Op.TO_SINGLE:
            return Plane([(-1.0 if node.op is Op.NEGATE else 1.0, left)], 0.0, 0.0)
        case Op.MAX | Op.MIN:
            less, greater = sorted(node.args, key=ranges.__getitem__)
            is_decided = ranges[less][1] <= ranges[greater][0]
            return Plane([(1.0, greater if node.op is Op.MAX else less)], 0.0, 0.0) if is_decided else None
        case Op.MULTIPLY:  # x y = b x + a y - a b + (x - a) (y - b)
            (a, off_a), (b, off_b) = _centred(ranges[left]), _centred(ranges[right])
            return Plane([(b, left), (a, right)], -a * b, off_a * off_b)
        case Op.DIVIDE if max(ranges[right][0], -ranges[right][1]) > 1 / LARGEST:
            (q, off_q), (b, off_b) = _centred(ranges[node]), _centred(ranges[right])  # the same, for x = (x / y) y
            off_q += DOUBLE * (abs(q) + off_q) + TINY[DOUBLE]
            return Plane([(1 / b, left), (-q / b, right)], q, off_q * off_b / abs(b))
    return None


def _solved(plane: Plane, value: Interval, ranges: Mapping[Term, Interval]) -> list[tuple[Term, float, float]]:
    """Solve a plane for each operand: return the operand with the interval in which it must lie to give the value."""
    spans = [sorted((factor * ranges[operand][0], factor * ranges[operand][1])) for factor, operand in plane.factors]
    error = plane.error + DOUBLE * (_magnitude(value) + abs(plane.offset) + sum(max(-a, b) for a, b in spans))
    solved = []
    for position, (factor, operand) in enumerate(plane.factors):
        if operand.variables and abs(factor) > 1 / LARGEST:
            least, most = spans[1 - position] if len(spans) > 1 else (0.0, 0.0)
            low, high = value[0] - plane.offset - most - 2 * error, value[1] - plane.offset - least + 2 * error
            solved.append((operand, *((low / factor, high / factor) if factor > 0 else (high / factor, low / factor))))
    return solved


def _centred(interval: Interval) -> tuple[float, float]:
    """Return the middle of an interval, and a bound on the distance from there to its ends."""
    middle = (interval[0] + interval[1]) / 2
    return middle, (1 + DOUBLE) * max(middle - interval[0], interval[1] - middle)


def _magnitude(interval: Interval) -> float:
    return max(-interval[0], interval[1])
