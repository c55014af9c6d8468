"""Conditions on both versions, strengthened so that the trees which they share cancel to the bit.

In the search's linear bounds, shared trees cancel only up to rounding. That would leave every input whose score is
within rounding of a cut-off to be tried. But the same last steps give another result only if a sum has moved, in a way
that matters. So a condition is split into cases, each of which requires the tally of one such `Shift` to be positive.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache, reduce
from operator import add

from hcpn.symbolic.simplify import negation, substitute
from hcpn.terms.colours import REAL
from hcpn.terms.operators import ORDERINGS, Op
from hcpn.terms.term import Term, Variable
from verification.regions.comparison.joining import ProductProgram, Shift
from verification.regions.disjuncts import Tests
from verification.regions.encoding import EncodedProblem
from verification.regions.nonlinear.differences import Difference, Differences
from verification.regions.nonlinear.enclosures import Enclosures

_HALVINGS = 24
#: Where more sums may move, as in a committee that has grown, each case would be as hard as the whole.
_MOST_CASES = 2


class Cancellation:
    def __init__(self, program: ProductProgram, problem: EncodedProblem) -> None:
        self._structure = problem.structure
        sums = {result: own for result, own in problem.outputs[0].results.items() if isinstance(own, Variable)}
        self._shifts = [Shift(sums[own.old], sums[own.new], own.sign, sums[own.tally]) for own in program.shifts]
        self._to_old = {sums[new]: sums[old] for old, new in program.twins}
        sizes: dict[Term, float] = {own: self._structure.size_of(own) for own in self._structure.sums}
        for new, old in self._to_old.items():
            sizes[old] = max(sizes[old], sizes[new])
        #: Bounds on terms in the old version's sums, which hold for the new one's too.
        self._bounds = Enclosures({own: (-size, size) for own, size in sizes.items()})
        self._still: dict[Term, Difference] = dict.fromkeys(sizes, Difference())
        self._that_may_pass = cache(self._shifts_that_may_pass)

    def of_labels(self, ours: Tests, theirs: Tests, other_labels: Collection[frozenset[Term]]) -> list[Tests]:
        """Return the cases of "the old version passes `ours` and the new one `theirs`".

        `other_labels` has the old version's disjuncts that exclude `ours`.
        """
        as_old, failed = tuple(substitute(test, self._to_old) for test in theirs), set(map(_negated, ours))
        contradicted = [self._that_may_pass(test) for test in as_old if _normal(test) in failed]
        all_shifts = dict.fromkeys(own for test in as_old for own in self._that_may_pass(test))
        tallies: list[Term] = [own.tally for own in min(contradicted, key=len, default=list(all_shifts))]
        # Without any of those shifts, the old version's sums pass the new one's tests as well.
        is_excluded = bool(contradicted) or frozenset(as_old) in other_labels
        unmoved = [] if is_excluded else [tuple(dict.fromkeys(ours + theirs + as_old))]
        if len(tallies) > _MOST_CASES:
            return [(*ours, *theirs, reduce(add, tallies) >= 1.0) if is_excluded else ours + theirs]
        return [*((*ours, *theirs, own >= 1.0) for own in tallies), *unmoved]

    def of_move(self, old: Term, new: Term, sign: int, limit: float) -> list[Tests]:
        """Return linear cases of which one holds if a real moves up, or by `sign` down, by more than the limit."""
        if limit < 0 or substitute(new, self._to_old) is not old:
            return [()]

        def most(sizes: Mapping[Shift, float]) -> float:
            return self._differences(sizes)[old][sign < 0]

        shifts = self._that_matter(old, most)
        if not shifts or self._structure.forms[old]:
            return [(own.tally >= 1.0,) for own in shifts]
        # Through last steps that are not linear, some sum must move by at least `low`, which is a linear test.
        low, high = 0.0, 2 * max(float(self._bounds[own.old][1]) for own in shifts)
        for _ in range(_HALVINGS):
            middle = (low + high) / 2
            sizes = dict.fromkeys(self._shifts, math.inf) | dict.fromkeys(shifts, middle)
            low, high = (middle, high) if most(sizes) <= limit else (low, middle)
        leads = [own.new - own.old if own.sign > 0 else own.old - own.new for own in shifts]
        return [(own.tally >= 1.0, lead >= low) for own, lead in zip(shifts, leads, strict=True)]

    def _shifts_that_may_pass(self, test: Term) -> Sequence[Shift]:
        """Return shifts of which one is needed for the new version to pass a test that the old one fails."""
        if test.op not in ORDERINGS or test.args[0].sort is not REAL:
            return self._that_matter(test, lambda _: math.inf)
        greater, less = test.args if test.op in (Op.GT, Op.GE) else test.args[::-1]

        def most(sizes: Mapping[Shift, float]) -> float:
            differences = self._differences(sizes)
            return differences[greater].rise + differences[less].fall

        return self._that_matter(test, most)

    def _that_matter(self, root: Term, most: Callable[[Mapping[Shift, float]], float]) -> Sequence[Shift]:
        """Return the shifts without which a term does not move. `most` bounds its move, given the size of some."""
        shifts = [own for own in self._shifts if own.old in root.variables]
        harmless = {own: math.inf for own in shifts if most({own: math.inf}) == 0}
        return [own for own in shifts if own not in harmless] if most(harmless) == 0 else shifts

    def _differences(self, sizes: Mapping[Shift, float]) -> Differences:
        differences = Differences(self._still, self._bounds)
        for shift, size in sizes.items():
            differences[shift.old] = differences[shift.old]._replace(**{"rise" if shift.sign > 0 else "fall": size})
        return differences


def _normal(test: Term) -> tuple[object, ...]:
    """Return a key that is the same for a comparison and its mirror image."""
    if test.op not in ORDERINGS:
        return (test,)
    return (test.op in (Op.GT, Op.LT), *(test.args if test.op in (Op.GT, Op.GE) else test.args[::-1]))


def _negated(test: Term) -> tuple[object, ...]:
    """Return the key of a test that fails wherever this one holds."""
    if test.op not in ORDERINGS:
        return _normal(negation(test))
    is_strict, greater, less = _normal(test)
    return not is_strict, less, greater
