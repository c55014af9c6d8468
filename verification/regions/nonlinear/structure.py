"""A net's last steps as a graph of linear terms, functions of one real, and the operations that join them."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from hcpn.support.arrays import Reals
from hcpn.terms.colours import BOOL, REAL
from hcpn.terms.operators import Op
from hcpn.terms.term import Term, Variable
from hcpn.terms.traversal import fold
from verification.proof.intervals import Interval
from verification.regions.linear import LinearForms
from verification.regions.nonlinear import patterns
from verification.regions.nonlinear.curves import Curve
from verification.regions.nonlinear.enclosures import Enclosures

#: A larger function of one real is bounded by its table, which is quicker and a little coarser.
_SMALL = 16


class ChainSum(NamedTuple):
    """The result of a chain of stages: `base`, plus the forest's sum of this `number`."""

    number: int
    base: Term
    is_single: bool


class Structure:
    """What is known of the terms over some sums. `anywhere` has enclosures that hold for every input."""

    def __init__(self, forms: LinearForms, sums: Mapping[Variable, ChainSum]) -> None:
        self.forms, self.sums = forms, sums
        self.anywhere = Enclosures({own: (-self.size_of(own), self.size_of(own)) for own in sums})
        #: The disjunctive normal form of each condition and truth value that has been asked for.
        self.disjuncts: dict[tuple[Term, bool], list[tuple[Term, ...]]] = {}
        self._linear: dict[Term, bool] = {}
        self._pivots: dict[Term, Term] = {}
        self._curves: dict[Term, Curve | None] = {}
        self._tables: dict[tuple[Term, Interval], Curve] = {}

    def size_of(self, real: Term) -> float:
        """Return a bound on the magnitude of a linear term, or infinity for any other."""
        form = self.forms[real]
        return self.forms.magnitude(form) if form else math.inf

    def is_number(self, real: Term) -> bool:
        """Whether a term is a real that is known never to be NaN."""
        return bool(self.forms[real]) or (real.sort is REAL and not math.isnan(self.anywhere[real][0]))

    def is_linear(self, node: Term) -> bool:
        """Whether a term is linear, or only compares and chooses among terms that are."""
        if node not in self._linear:
            is_choice = node.sort is not REAL or node.op in (Op.IF, Op.MAX, Op.MIN)
            self._linear[node] = bool(self.forms[node]) or (is_choice and all(map(self.is_linear, node.args)))
        return self._linear[node]

    def pivot(self, node: Term) -> Term:
        """Return the innermost real through which alone a term depends on the sums, or else the term itself."""
        return fold(node, _pivot, self._pivots)

    def curve(self, real: Term) -> Curve | None:
        """Return a term as a function of its pivot, if it is one and its last operation is not linear."""
        if real not in self._curves:
            pivot, curve = self.pivot(real), None
            if real.sort is REAL and pivot is not real and not is_linear_step(real):
                shape, (low, high) = patterns.as_function_of(pivot, real), self.anywhere[pivot]
                if shape is not None and low <= high:
                    key = shape, (float(low), float(high))  # the two inputs of a pair share their tables
                    curve = self._tables[key] = self._tables.get(key) or Curve(*key)
            self._curves[real] = curve
        return self._curves[real]

    def in_order(self, roots: Iterable[Term]) -> list[Term]:
        """Return the nodes of the graph under some terms, operands first."""
        listed: dict[Term, None] = {}

        def visit(node: Term) -> None:
            if node not in listed:
                for operand in self._operands(node):
                    visit(operand)
                listed[node] = None

        for root in roots:
            visit(root)
        return list(listed)

    def _operands(self, node: Term) -> Sequence[Term]:
        if self.forms[node]:
            return ()
        if self.curve(node):
            return (self.pivot(node),)
        if softmax := patterns.softmax(node):
            return (softmax.rewritten,)
        return [operand for operand in node.args if operand.sort in (REAL, BOOL)]

    def bounds_of_sums(self, least: Reals, greatest: Reals) -> dict[Term, Interval]:
        """From bounds on the forest's sums to those on the results of the chains."""
        bounds: dict[Term, Interval] = {}
        for result, (number, base, _) in self.sums.items():
            low, high = float(least[number]), float(greatest[number])
            if base.variables:  # the forest starts such a sum at zero, so it rounds in another way
                (first, last), error = Enclosures(bounds)[base], 2 * self.error_of(result)
                low, high = first + low - error, last + high + error
            bounds[result] = low, high
        return bounds

    def error_of(self, linear: Term) -> float:
        form = self.forms[linear]
        return form.error if form else math.inf

    def enclosed(
        self, nodes: Iterable[Term], sums: Mapping[Term, Interval], known: Mapping[Term, Interval]
    ) -> Enclosures:
        """Enclose the nodes, which are in order, from bounds on the sums and those that are `known` of some nodes."""
        bounds = Enclosures(sums)
        for node in nodes:
            curve = self.curve(node)
            if curve and curve.shape.size > _SMALL and (segments := curve.segments(bounds[self.pivot(node)])):
                bounds[node] = curve.bounds(segments)
            low, high = bounds[node]
            if node in known:
                bounds[node] = max(low, known[node][0]), min(high, known[node][1])
        return bounds


def is_linear_step(real: Term) -> bool:
    """Whether the last operation of a term is linear, but for rounding."""
    if real.op is Op.MULTIPLY:
        return not all(operand.variables for operand in real.args)
    if real.op is Op.DIVIDE:
        return not real.args[1].variables
    return real.op in (Op.ADD, Op.SUBTRACT, Op.NEGATE, Op.TO_SINGLE)


def _pivot(node: Term, pivots: Sequence[Term]) -> Term:
    inner = {pivot for pivot in pivots if pivot.variables}
    return pivot if len(inner) == 1 and (pivot := inner.pop()).sort is REAL else node
