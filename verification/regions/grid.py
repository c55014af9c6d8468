"""The cells into which a net's thresholds cut each feature, and sets of inputs as sets of cells."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from boosting.prediction.trees import Tables
from hcpn.boxes.spans import Span
from hcpn.jit.kernels import Integers
from hcpn.support.arrays import Flags, Reals
from verification.proof.intervals import ORDINARY, readable


class CellSet(NamedTuple):
    """A set of inputs: its allowed cells, and the least and greatest value of each. NaN is the missing value."""

    allowed: Flags
    lows: Reals
    highs: Reals
    #: For each axis, the value that a witness keeps if it can.
    preferred: Reals
    #: For each cell, its distance from the preferred value.
    costs: Reals

    def values_at(self, point: Integers) -> Reals:
        """Return a row in these cells, with numbers that are short to print."""
        values = self.preferred.copy()
        for axis in np.flatnonzero(self.costs[point]).tolist():
            low, high, preferred = self.lows[point[axis]].item(), self.highs[point[axis]].item(), values[axis].item()
            values[axis] = (
                low if math.isnan(low) else readable(low, high, preferred if math.isfinite(preferred) else 0.0)
            )
        return values


class Grid:
    """Axis a is cut by the thresholds of `features[a]`, so that no tree tells two values of one cell apart.

    The cells of all axes are numbered together. The last of each axis is the missing value.
    """

    def __init__(self, tables: Tables, features: Sequence[int]) -> None:
        cuts = [tables.cuts[tables.ends[feature] : tables.ends[feature + 1]] for feature in features]
        self.features = features
        self.ends = np.cumsum([0, *(len(own) + 2 for own in cuts)])
        self.axis_of = np.repeat(np.arange(len(features)), np.diff(self.ends))
        self.highs = np.concatenate([np.append(own, [np.inf, np.nan]) for own in cuts])
        before = np.roll(self.highs, 1)
        with np.errstate(over="ignore"):
            self.lows = np.where(np.isnan(before), -np.inf, np.nextafter(before, np.inf))
        self.lows[before == np.inf] = np.nan  # the missing value, and the empty cell after a cut at infinity
        self.highs[np.isnan(self.lows)] = np.nan
        self.missing = self.ends[1:] - 1
        self.is_missing = np.isin(np.arange(self.ends[-1]), self.missing)

    def cells_of(self, axis: int) -> slice:
        return slice(self.ends[axis], self.ends[axis + 1])

    def within(self, spans: Mapping[int, Span], integers: Flags, preferred: Reals) -> CellSet:
        """Return the cells of the inputs that have each feature in its span, and whole numbers for the `integers`."""
        is_whole = integers[list(self.features)]
        lows, highs = rounded_inwards(self.lows, self.highs, is_whole[self.axis_of])
        allowed = np.zeros(len(lows), np.bool_)
        for axis, feature in enumerate(self.features):
            (intervals, has_missing), cells = spans[feature], self.cells_of(axis)
            if intervals:
                starts, ends = np.array(intervals).T
                first = np.minimum(np.searchsorted(ends, lows[cells]), len(ends) - 1)
                lows[cells] = np.maximum(lows[cells], starts[first])
                highs[cells] = np.minimum(highs[cells], ends[first])
                allowed[cells] = lows[cells] <= highs[cells]
            allowed[self.missing[axis]] = bool(has_missing)
        own = preferred[list(self.features)]
        return self.cell_set(allowed, lows, highs, np.where(is_whole, np.round(own), own))

    def cell_set(self, allowed: Flags, lows: Reals, highs: Reals, preferred: Reals) -> CellSet:
        """Add the costs. A missing value costs more than an ordinary one, and less than a huge one."""
        own = preferred[self.axis_of]
        nearest = np.clip(np.where(np.isnan(own), 0.0, own), lows, highs)
        with np.errstate(over="ignore", invalid="ignore"):
            costs = np.where(np.isnan(own), 1 + np.abs(nearest), np.where(nearest == own, 0.0, np.abs(nearest - own)))
        costs[self.missing] = np.where(np.isnan(preferred), 0.0, ORDINARY)
        return CellSet(allowed, lows, highs, preferred, costs)

    def has(self, row: Reals) -> Flags:
        """Return which cells hold a row's values."""
        own = row[self.axis_of]
        return ((self.lows <= own) & (own <= self.highs)) | (np.isnan(own) & self.is_missing)

    def cheapest(self, among: CellSet, allowed: Flags) -> Integers:
        """Return the allowed cell of each axis that costs least."""
        cells = np.flatnonzero(allowed)
        by_cost = np.lexsort((among.costs[cells], self.axis_of[cells]))
        return cells[by_cost[np.searchsorted(cells, self.ends[:-1])]]


def rounded_inwards(lows: Reals, highs: Reals, is_whole: Flags) -> tuple[Reals, Reals]:
    """Narrow some of the intervals to the whole numbers in them."""
    return np.where(is_whole, np.ceil(lows), lows), np.where(is_whole, np.floor(highs), highs)
