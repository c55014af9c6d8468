"""Goals with tests that are not linear, which are relaxed anew for each subproblem of the search."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from hcpn.support.arrays import Reals
from hcpn.symbolic.simplify import simple
from hcpn.terms.operators import Op
from hcpn.terms.term import Term, Variable, term
from verification.proof.intervals import Interval
from verification.regions.nonlinear.curves import solutions
from verification.regions.nonlinear.differences import Difference, TabulatedDifferences
from verification.regions.nonlinear.envelopes import Envelope
from verification.regions.nonlinear.patterns import as_function_of
from verification.regions.nonlinear.structure import Structure
from verification.regions.pruning import Goal


class Twin(NamedTuple):
    """A sum of the first input of a pair. `other` is the same for the second input.

    The forest's sums `gains` and `losses` add up by how much single trees give the first input more, and less.
    """

    other: Variable
    gains: int
    losses: int


class Lead(NamedTuple):
    """The condition that a `real` of the first input of a pair exceeds that of the second by more than `margin`."""

    real: Term
    margin: float
    twins: Mapping[Variable, Twin]

    def is_possible(self, structure: Structure, sums: Mapping[Term, Interval], greatest: Reals) -> bool:
        """False if it fails for all pairs within the bounds. `greatest` has those on the forest's own sums."""
        both: dict[Term, Interval] = {
            own: (min(sums[own][0], sums[other][0]), max(sums[own][1], sums[other][1]))
            for own, (other, _, _) in self.twins.items()
        }
        differences = TabulatedDifferences(structure, {}, structure.enclosed(structure.in_order([self.real]), both, {}))
        for own, (_, gains, losses) in self.twins.items():
            by_trees = Difference(float(greatest[gains]), float(greatest[losses]))
            differences[own] = differences[structure.sums[own].base].plus(by_trees).rounded(4 * structure.error_of(own))
        return not differences[self.real].rise <= self.margin


class NonlinearGoal(NamedTuple):
    """A `linear` goal, and further tests. The last rows of `linear` hold everywhere, and are room for theirs."""

    linear: Goal
    structure: Structure
    envelope: Envelope
    lead: Lead | None

    def within(self, least: Reals, greatest: Reals, known: Mapping[Term, Interval]) -> Goal | None:
        """Relax the goal for bounds on the forest's sums and on some linear terms. None if it fails within them."""
        sums, linear = self.structure.bounds_of_sums(least, greatest), self.linear
        if (bounds := self.envelope.enclosed(sums, known)) is None:
            return None
        if self.lead and not self.lead.is_possible(self.structure, bounds, greatest):
            return None
        if (rows := self.envelope.rows(bounds)) is None:
            return None
        coefficients, limits, sizes = linear.coefficients.copy(), linear.limits.copy(), self.structure.forms.magnitudes
        for position, row in enumerate(rows, start=len(limits) - len(rows)):
            coefficients[position], limits[position] = row
        magnitude = max([linear.magnitude, *(float(np.abs(own) @ sizes) + abs(limit) for own, limit in rows)])
        return linear._replace(coefficients=coefficients, limits=limits, magnitude=magnitude)

    def may_hold_at(self, sums: Reals) -> bool:
        """False if a test fails on a point with these sums. It is far quicker than the net's own answer."""
        return self.envelope.enclosed(self.structure.bounds_of_sums(sums, sums), {}) is not None


def inverted(test: Term, structure: Structure) -> list[Term] | None:
    """Return linear tests that follow from a test of one linear term, and are almost as strict; or else None."""
    pivot = structure.pivot(test)
    size = structure.size_of(pivot)
    shape = as_function_of(pivot, test) if size < math.inf else None
    if shape is None or (found := solutions(shape, (-size, size))) is None:
        return None
    low, high = found
    if low > high:
        return [simple(Op.GT, pivot, term(2 * size + 1))]
    at_least, at_most = simple(Op.GE, pivot, term(low)), simple(Op.LE, pivot, term(high))
    return [at_least] if high == size else [at_most] if low == -size else [at_least, at_most]
