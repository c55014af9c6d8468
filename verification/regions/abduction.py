"""The search for an abductive explanation of one row: deletion of its features, then inflation of those that stay.

See Ignatiev, Narodytska and Marques-Silva, AAAI 2019, and for inflation Izza, Ignatiev, Stuckey and Marques-Silva, AAAI
2024. Both only grow a box that is proved at every moment, so running out of time just leaves it smaller.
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
from verification.regions.changes import Change
from verification.regions.conditions import holds
from verification.regions.domain import Domain
from verification.regions.grid import CellSet
from verification.regions.growing import Extension, GrowingBox
from verification.regions.neighbours import obstacle_at
from verification.regions.solver import Decision, RegionSolver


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
        if (obstacle := obstacle_at(row, own, self.domain)) or own is None:
            return Abduced(own, obstacle=obstacle)
        search = _RowSearch(self, row, own)
        try:
            search.delete_features()
            search.inflate()
        except Undecided as error:
            obstacle = str(error)
        return Abduced(own, {axis: search.span(axis) for axis in search.kept}, search.witnesses, obstacle)


class _RowSearch:
    def __init__(self, abducer: Abducer, row: Reals, own: Decision) -> None:
        self._everything, self._categories, self._row = abducer.everything, abducer.categories, row
        self._grid = grid = abducer.solver.problem.grid
        everything, has_row = abducer.everything, grid.has(row)
        lows, highs = (np.where(has_row, row[grid.axis_of], ends) for ends in (everything.lows, everything.highs))
        cells = grid.cell_set(everything.allowed | has_row, lows, highs, row)
        goals = abducer.change.goals(abducer.solver, own)
        self._box = GrowingBox(abducer.solver, cells, goals, partial(abducer.change, own), Clock(abducer.timeout))
        #: For each feature that is shown to be needed, an input that differs in no other that is kept.
        self.witnesses: dict[int, Reals] = {}

    @property
    def kept(self) -> list[int]:
        """The features that the box still limits."""
        return list(np.unique(self._grid.axis_of[self._everything.allowed & ~self._box.allowed]).tolist())

    def delete_features(self) -> None:
        """Free each feature that can be freed. Those that matter least go first, so that few are left."""
        for axis in self._box.axes_by_influence():
            self._box.extend([Extension(axis, self._outside(axis))])
            if len(self._outside(axis)):
                self.witnesses[axis] = self._box.witness(axis)

    def inflate(self) -> None:
        """Widen each value that is kept. Whole sides go first, since a condition with one bound reads best."""
        axes = [axis for axis in reversed(self.witnesses) if not math.isnan(self._row[axis])]
        numbers = [axis for axis in axes if axis not in self._categories]
        parts = [(axis, self._cells_in(axis, part)) for axis in axes for part in self._parts(axis)]
        self._box.extend([Extension(*each) for each in [*parts, *self._sides(numbers)]])
        self._box.extend([Extension(*each, is_gradual=True) for each in self._sides(numbers)])

    def span(self, axis: int) -> Span:
        """Return the values of a feature that the box is proved for."""
        everything, allowed = self._everything, self._box.allowed
        if math.isnan(value := self._row.item(axis)):
            return ONLY_MISSING
        if axis not in self._categories:
            cells = self._among(axis, allowed)
            return ((min(value, everything.lows.item(cells[0])), max(value, everything.highs.item(cells[-1]))),), False
        parts = [part for part in self._parts(axis) if allowed[self._cells_in(axis, part)].all()]
        # An edited net may tell unseen numbers apart, and so leave out the category that the row's own counts as.
        return union(parts) if parts and holds(parts[0], value) else (((value, value),), False)

    def _among(self, axis: int, flags: Flags) -> Integers:
        cells: Integers = self._grid.ends[axis] + np.flatnonzero(flags[self._grid.cells_of(axis)])
        return cells

    def _outside(self, axis: int) -> Integers:
        return self._among(axis, self._everything.allowed & ~self._box.allowed)

    def _sides(self, axes: Sequence[int]) -> Iterator[tuple[int, Integers]]:
        """Yield the cells below the box on each axis, and those above it, each from the nearest on."""
        for axis in axes:
            cells, value = self._outside(axis), self._row[axis]
            yield axis, cells[self._grid.highs[cells] < value][::-1].copy()
            yield axis, cells[self._grid.lows[cells] > value]

    def _parts(self, axis: int) -> list[Span]:
        """Return the span of each category of a feature, with the row's own first. The missing value is one too."""
        if axis not in self._categories:
            return []
        parts = sorted(self._categories[axis], key=lambda part: not holds(part, self._row.item(axis)))
        return [*parts, ONLY_MISSING] if self._everything.allowed[self._grid.missing[axis]] else parts

    def _cells_in(self, axis: int, span: Span) -> Integers:
        if span == ONLY_MISSING:
            return self._among(axis, self._grid.is_missing)
        cells, (lows, highs) = self._among(axis, self._everything.allowed), np.array(span[0]).T
        meets = (self._grid.lows[cells, None] <= highs) & (lows <= self._grid.highs[cells, None])
        inside: Integers = cells[meets.any(axis=1)]
        return inside
