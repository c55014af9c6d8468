"""The product program of two versions, which computes the results of both from one input.

See Barthe, Crespo and Kunz, *Relational verification using product programs*, FM 2011.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import count
from operator import is_
from typing import NamedTuple

import numpy as np

from boosting.prediction.program import Chain, Program
from boosting.prediction.run import Formula
from boosting.prediction.trees import Tree, Trees
from hcpn.support.arrays import Flags, Reals
from hcpn.symbolic.simplify import substitute
from hcpn.terms.colours import REAL, ColourSet
from hcpn.terms.evaluation import evaluate, to_nearest_single
from hcpn.terms.term import TRUE, Term, Variable, term
from verification.regions.comparison.alignment import Merged, aligned, fingerprint
from verification.regions.comparison.inputs import View


class Shift(NamedTuple):
    """A way in which the `new` version's sum may differ from the `old` one's: up if `sign` is 1, and down if it is -1.

    `tally` is the number of addends that differ in that way. Both sums round alike, and rounding is monotonic. So
    where it is 0, the sum does not move that way by as much as a bit.
    """

    old: Variable
    new: Variable
    sign: int
    tally: Variable


class _Sums:
    """A chain of stages, with the trees themselves in place of their numbers."""

    def __init__(self, trees: Sequence[Tree], bases: Sequence[Term], results: Sequence[Variable], is_single: bool):
        self.trees, self.bases, self.results, self.is_single = trees, tuple(bases), tuple(results), is_single

    @cached_property
    def fingerprints(self) -> set[object]:
        return set(map(fingerprint, self.trees))


class ProductProgram(Program):
    """A step that is the same in both versions is done once, and chains with alike trees become one chain."""

    def __init__(self, programs: Sequence[Program], views: Sequence[View], optional: Flags) -> None:
        self._optional, self._numbers = optional, count()
        self._steps: list[_Sums | Formula] = []
        self._formulas: dict[Term, Variable] = {}
        #: The positions of the old version's chains that have no twin yet.
        self._unmatched: list[int] = []
        #: The old and the new result of each sum of a merged chain, and the ways in which they may differ.
        self.twins: list[tuple[Variable, Variable]] = []
        self.shifts: list[Shift] = []
        #: For each version, what stands here for the result of each of its steps.
        self.renamings = [self._add(programs[side], views[side], is_old=not side) for side in (0, 1)]
        self.wanted = [substitute(programs[0].wanted[0], self.renamings[0])]
        self.ways = [(TRUE, self.wanted[0])]
        trees = Trees()
        self.steps = [
            Chain(np.array([trees.add(*own) for own in step.trees]), step.bases, step.results, step.is_single)
            if isinstance(step, _Sums)
            else step
            for step in self._steps
        ]
        self.trees, self.tables = trees.listed, trees.tables(len(optional))

    def _add(self, program: Program, view: View, is_old: bool) -> dict[Variable, Variable]:
        renaming: dict[Variable, Variable] = {}
        trees = list(view.trees(program.trees))
        for step in program.steps:
            if isinstance(step, Formula):
                renaming[step.result] = self._formula(substitute(step.value, renaming))
                continue
            bases = [substitute(base, renaming) for base in step.bases]
            own = _Sums([trees[at] for at in step.trees], bases, self._variables(len(bases)), step.is_single)
            if is_old or (results := self._merged_with_a_twin(own)) is None:
                self._unmatched += [len(self._steps)] * is_old
                self._steps.append(own)
                results = own.results
            renaming.update(zip(step.results, results, strict=True))
        return renaming

    def _variables(self, how_many: int, sort: ColourSet = REAL) -> list[Variable]:
        return [Variable(f"p{next(self._numbers)}", sort) for _ in range(how_many)]

    def _formula(self, value: Term) -> Variable:
        if value not in self._formulas:
            (self._formulas[value],) = self._variables(1, value.sort)
            self._steps.append(Formula(self._formulas[value], value))
        return self._formulas[value]

    def _merged_with_a_twin(self, new: _Sums) -> Sequence[Variable] | None:
        """Merge a chain into the old version's that is most like it, and return its results. None if none is."""
        chains = {
            at: own for at in self._unmatched if isinstance(own := self._steps[at], _Sums) and _may_merge(own, new)
        }
        if not chains:
            return None
        old = chains[position := max(chains, key=lambda at: len(chains[at].fingerprints & new.fingerprints))]
        trees = list(aligned(old.trees, new.trees, self._optional))
        is_padded = len(trees) > min(len(old.trees), len(new.trees))
        if len(trees) == len(old.trees) + len(new.trees) or (is_padded and not all(map(_stays_at_zero, (old, new)))):
            return None
        self._unmatched.remove(position)
        if all(map(is_, old.bases, new.bases)) and all(map(_are_equal, trees)):
            return old.results
        self._steps[position] = self._with_counts(old, new, trees)
        return new.results

    def _with_counts(self, old: _Sums, new: _Sums, trees: Sequence[Merged]) -> _Sums:
        """Return one chain with the sums of both versions, and then the counts of rises and of falls in each."""
        width = len(old.results)
        starts = [np.array([[0.0 if base.variables else evaluate(base) for base in own.bases]]) for own in (old, new)]
        first_counts = _with_signs(*starts)[0, 2 * width :]
        merged = [Tree(own.shape, _with_signs(own.old, own.new)) for own in trees]
        is_possible = np.any([first_counts, *(own.values[:, 2 * width :].any(axis=0) for own in merged)], axis=0)
        counts = self._variables(2 * width)
        shifts = zip(2 * old.results, 2 * new.results, [1] * width + [-1] * width, counts, strict=True)
        self.shifts += [Shift(*own) for own, may in zip(shifts, is_possible, strict=True) if may]
        self.twins += zip(old.results, new.results, strict=True)
        bases = [*old.bases, *new.bases, *map(term, first_counts.tolist())]
        return _Sums(merged, bases, [*old.results, *new.results, *counts], old.is_single)


def _may_merge(old: _Sums, new: _Sums) -> bool:
    if old.is_single != new.is_single or len(old.bases) != len(new.bases):
        return False
    return all(
        one is other or not (one.variables or other.variables) for one, other in zip(old.bases, new.bases, strict=True)
    )


def _stays_at_zero(sums: _Sums) -> bool:
    """Whether adding zero changes nothing. It would round a start that is not in the chain's precision."""
    return not sums.is_single or all(
        not base.variables and to_nearest_single(evaluate(base)) == evaluate(base) for base in sums.bases
    )


def _are_equal(tree: Merged) -> bool:
    return tree.old is not None and tree.new is not None and np.array_equal(tree.old, tree.new, equal_nan=True)


def _with_signs(old: Reals | None, new: Reals | None) -> Reals:
    """Return both versions' values, then 1 for each that is greater in the new one, then 1 for each that is less."""
    old, new = np.broadcast_arrays(0.0 if old is None else old, 0.0 if new is None else new)
    return np.column_stack([old, new, new > old, new < old])
