"""The search for an abductive explanation of one row: deletion of its features, then inflation of those that stay.

See Ignatiev, Narodytska and Marques-Silva, AAAI 2019, and for inflation Izza, Ignatiev, Stuckey and Marques-Silva, AAAI
2024. The box starts as the row's own cells. It grows only by slabs in which the search finds no other decision, so it
is proved at every moment, and running out of time only leaves it smaller.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from hcpn.boxes.box import Box
from hcpn.boxes.spans import ONLY_MISSING, Span, union
from hcpn.jit.kernels import Integers
from hcpn.support.arrays import Flags, Reals
from hcpn.support.budget import Clock, Undecided
from hcpn.support.wording import abridged
from verification.regions.changes import Change
from verification.regions.domain import Domain
from verification.regions.grid import CellSet
from verification.regions.nonlinear.goals import NonlinearGoal
from verification.regions.pruning import Goal
from verification.regions.search import Case
from verification.regions.solver import Decision, RegionSolver

_FAULTY = "on the row itself the net does more, or less, than add constants and decide: verify shows any fault"


class Abduced(NamedTuple):
    """The decision on a row, a box in which it is proved not to change, and why the search is not complete."""

    own: Decision | None
    box: Box[int] | None = None
    #: For each feature of the box that is shown to be needed, an input that differs in no other of them.
    witnesses: Mapping[int, Reals] = {}
    obstacle: str | None = None


@dataclass(frozen=True)
class Abducer:
    """Explains rows. It holds no `Net`, so it may run in another process."""

    solver: RegionSolver
    domain: Domain
    everything: CellSet
    #: For each feature that has categories, the span of each.
    categories: Mapping[int, Sequence[Span]]
    change: Change
    timeout: float

    def __call__(self, rows: Reals) -> Iterator[Abduced]:
        return map(self._explain, rows, self.solver.decisions(rows))

    def _explain(self, row: Reals, own: Decision | None) -> Abduced:
        if strays := self.domain.outside(row):
            return Abduced(own, obstacle=f"the row itself lies outside the domain, in {abridged(strays)}")
        if own is None:
            return Abduced(None, obstacle=_FAULTY)
        box, obstacle = _GrowingBox(self, row, own), None
        try:
            box.delete_features()
            box.inflate()
        except Undecided as error:
            obstacle = str(error)
        return Abduced(own, box.spans(), box.witnesses, obstacle)


class _GrowingBox:
    def __init__(self, abducer: Abducer, row: Reals, own: Decision) -> None:
        self._abducer, self._row, self._own = abducer, row, own
        self._solver, self._grid = abducer.solver, abducer.solver.problem.grid
        self._goals = _goals(abducer.solver, abducer.change, own)
        self._clock, everything = Clock(abducer.timeout), abducer.everything
        #: The cells of the box.
        self._allowed = self._grid.has(row)
        lows, highs = (np.where(self._allowed, row[self._grid.axis_of], end) for end in everything[1:3])
        self._cells = self._grid.cell_set(everything.allowed | self._allowed, lows, highs, row)
        #: The features that the box still limits. Those with categories have a span, and the others just their cells.
        self._kept = [axis for axis in range(len(row)) if len(self._outside(axis))]
        self._sets: dict[int, Span] = {axis: (((row.item(axis),) * 2,), False) for axis in abducer.categories}
        self.witnesses: dict[int, Reals] = {}

    def delete_features(self) -> None:
        for axis in list(self._kept):
            if (witness := self._grow(self._outside(axis))) is None:
                self._kept.remove(axis)
            else:
                self.witnesses[axis] = witness

    def inflate(self) -> None:
        """Widen each value that is kept. Whole sides go first, since a condition with one bound reads best."""
        sides = []
        for axis in (axis for axis in self._kept if not math.isnan(self._row[axis])):
            if axis in self._sets:
                self._add_categories(axis)
            else:
                sides += [(axis, self._short_of_a_witness(axis, cells)) for cells in self._sides(axis)]
        for axis, cells in sides:
            while len(cells):
                half = cells[: (len(cells) + 1) // 2]
                nearer = self._short_of_a_witness(axis, half)
                cells = cells[len(half) :] if self._allowed[half[0]] else nearer

    def spans(self) -> Box[int]:
        return {axis: self._span(axis) for axis in self._kept}

    def _span(self, axis: int) -> Span:
        if math.isnan(value := self._row.item(axis)):
            return ONLY_MISSING
        if axis in self._sets:
            return self._sets[axis]
        everything, cells = self._abducer.everything, self._among(axis, self._allowed)
        return ((min(value, everything.lows.item(cells[0])), max(value, everything.highs.item(cells[-1]))),), False

    def _among(self, axis: int, flags: Flags) -> Integers:
        cells: Integers = self._grid.ends[axis] + np.flatnonzero(flags[self._grid.cells_of(axis)])
        return cells

    def _outside(self, axis: int) -> Integers:
        return self._among(axis, self._cells.allowed & ~self._allowed)

    def _sides(self, axis: int) -> tuple[Integers, Integers]:
        """Return the cells below the row's value and those above it, each from the nearest on."""
        cells, value = self._outside(axis), self._row[axis]
        return cells[self._grid.highs[cells] < value][::-1], cells[self._grid.lows[cells] > value]

    def _add_categories(self, axis: int) -> None:
        """Add each category that keeps the decision, starting with the row's own."""
        grid, value = self._grid, self._row[axis]
        own_first = sorted(
            self._abducer.categories[axis], key=lambda part: not any(a <= value <= b for a, b in part[0])
        )
        for part in own_first:
            cells = self._outside(axis)
            meets = [(grid.lows[cells] <= high) & (low <= grid.highs[cells]) for low, high in part[0]]
            if self._grow(cells[np.any(meets, axis=0)]) is None:
                self._sets[axis] = union([self._sets[axis], part])
            elif part is own_first[0]:
                return  # an edited net may tell unseen numbers apart

    def _short_of_a_witness(self, axis: int, cells: Integers) -> Integers:
        """Add the cells and return none; or else return those that come before a witness."""
        witness = self._grow(cells)
        return cells[: 0 if witness is None else int(self._grid.has(witness)[cells].argmax())]

    def _grow(self, cells: Integers) -> Reals | None:
        """Add some cells of one axis to the box, or else return an input among them with another decision."""
        if not len(cells):
            return None
        allowed = self._allowed & (self._grid.axis_of != self._grid.axis_of[cells[0]])
        allowed[cells] = True
        slab = self._cells._replace(allowed=allowed)
        self._solver.require_no_fault([slab], self._clock)
        cases = [Case(goal, slab) for goal in self._goals]
        if (rows := self._solver.find(cases, partial(self._abducer.change, self._own), self._clock)) is not None:
            witness: Reals = rows[0]
            return witness
        self._allowed[cells] = True
        return None


def _goals(solver: RegionSolver, change: Change, own: Decision) -> Sequence[Goal | NonlinearGoal]:
    if change.tolerance is None:
        return solver.goals_for(own.prediction, False)
    reals = [(each.term_in(solver.problem), each.unsigned(own)) for each in change.quantities]
    moves = [move for real, value in reals for move in (real - value, value - real)]
    return [solver.problem.goal((move > change.tolerance,)) for move in moves]
