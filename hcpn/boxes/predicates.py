"""Predicates on single axes, in parallel arrays: the atoms of the guards in a rule table."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hcpn.boxes.intervals import Intervals, holds, outside
from hcpn.boxes.sets import distinct_rows, distinct_sets, sets_of
from hcpn.boxes.spans import Span, as_threshold, span_of
from hcpn.support.arrays import Flags, Indices, Reals
from hcpn.terms.operators import Op

#: The kinds of predicate: `value <= limit`, `value > limit`, and `value` lies in one of some intervals.
AT_MOST, ABOVE, WITHIN = range(3)

_COLUMN_TYPES = np.int32, np.int8, np.float64, np.bool_, object


class Predicate(NamedTuple):
    """`passes_missing` means nothing on an axis that has no missing value."""

    axis: int
    kind: int
    limit: float
    passes_missing: bool
    intervals: Intervals | None = None

    @classmethod
    def of(cls, axis: int, span: Span) -> Predicate:
        """The predicate that holds on a span: a threshold if one says it, and otherwise a set.

        >>> Predicate.of(0, span_of(Op.GE, 3.0))
        Predicate(axis=0, kind=1, limit=2.9999999999999996, passes_missing=False, intervals=None)
        """
        intervals, passes_missing = span[0], bool(span[1])
        if threshold := as_threshold(intervals):
            op, limit = threshold
            return cls(axis, AT_MOST if op is Op.LE else ABOVE, limit, passes_missing)
        return cls(axis, WITHIN, 0.0, passes_missing, intervals)

    def span(self, is_optional: bool) -> Span:
        """The values that pass, on an axis with or without a missing value."""
        missing = self.passes_missing if is_optional else None
        if self.intervals is not None:
            return self.intervals, missing
        return span_of(Op.LE if self.kind == AT_MOST else Op.GT, self.limit, missing)


@dataclass(eq=False, slots=True)
class Predicates:
    """A column for each field of `Predicate`. No limit is NaN."""

    axis: NDArray[np.int32]
    kind: NDArray[np.int8]
    limit: Reals
    passes_missing: Flags
    intervals: NDArray[np.object_]

    @classmethod
    def of(cls, predicates: Iterable[Predicate]) -> Predicates:
        columns = list(zip(*predicates, strict=True)) or [()] * len(_COLUMN_TYPES)
        arrays: list[Any] = [np.fromiter(*each) for each in zip(columns, _COLUMN_TYPES, strict=True)]
        return cls(*arrays)

    @classmethod
    def concatenated(cls, parts: Sequence[Predicates]) -> Predicates:
        return cls(*map(np.concatenate, zip(*[part.columns for part in parts], strict=True)))

    def __len__(self) -> int:
        return len(self.axis)

    def __iter__(self) -> Iterator[Predicate]:
        return iter(self.between(0, len(self)))

    def __getitem__(self, rows: slice | NDArray[Any]) -> Predicates:
        axis, kind, limit, passes_missing, intervals = self.columns
        return Predicates(axis[rows], kind[rows], limit[rows], passes_missing[rows], intervals[rows])

    def __setitem__(self, rows: slice | NDArray[Any], others: Predicates) -> None:
        for column, other in zip(self.columns, others.columns, strict=True):
            column[rows] = other

    def copy(self) -> Predicates:
        return Predicates(*[column.copy() for column in self.columns])

    def at(self, row: int) -> Predicate:
        return Predicate(*[column.item(row) for column in self.columns])

    def between(self, first: int, end: int) -> list[Predicate]:
        return list(map(Predicate._make, zip(*[column[first:end].tolist() for column in self.columns], strict=True)))

    def passed_by(self, values: Reals) -> Flags:
        """Which values pass. There is a row of them for each predicate, and NaN is the missing one."""
        is_above = self.kind == ABOVE
        passes: Flags = (values <= self.limit[:, None]) ^ is_above[:, None]
        for row in np.flatnonzero(self.kind == WITHIN).tolist():
            if values.shape[1] == 1:  # many times quicker than making an array of the set
                passes[row, 0] = holds(self.intervals[row], values.item(row, 0))
            else:
                ends, own = np.fromiter(chain.from_iterable(self.intervals[row]), np.float64), values[row]
                passes[row] = ends[::2].searchsorted(own, "right") > ends[1::2].searchsorted(own)
        passes ^= np.isnan(values) & (self.passes_missing != is_above)[:, None]  # so far NaN has passed just `ABOVE`
        return passes

    def distinct(self) -> tuple[Predicates, Indices]:
        """The different predicates, and the position of each of these among them."""
        operands, is_set = np.unique(self.limit, return_inverse=True)[1], self.kind == WITHIN
        operands[is_set] = distinct_sets(self.intervals[is_set])[1]
        keys = ((operands * (self.axis.max(initial=0) + 1) + self.axis) * 3 + self.kind) * 2 + self.passes_missing
        examples, which = distinct_rows(keys)
        return self[examples], which

    def compacted(self) -> Predicates:
        """The same, in a third less memory if there are no sets."""
        return self if WITHIN in self.kind else replace(self, intervals=np.broadcast_to(np.array(None), len(self)))

    def negated(self, optional: Flags) -> Predicates:
        """The complement of each. `optional` tells which axes have a missing value."""
        is_set, intervals = self.kind == WITHIN, self.intervals.copy()
        if is_set.any():
            sets, which = distinct_sets(intervals[is_set])
            intervals[is_set] = sets_of(map(outside, sets))[which]
        kind = np.where(is_set, self.kind, AT_MOST + ABOVE - self.kind)
        return Predicates(self.axis, kind, self.limit, ~self.passes_missing & optional[self.axis], intervals)

    @property
    def columns(self) -> tuple[NDArray[Any], ...]:
        return self.axis, self.kind, self.limit, self.passes_missing, self.intervals
