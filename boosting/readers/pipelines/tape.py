"""A record of how each column inside a pipeline comes from one raw column, which predicates follow backwards.

As in reverse-mode differentiation, the steps are traced once and the tape is then played in reverse. Every column that
a step makes has a number. The raw columns come first, and a step that only picks or joins columns makes none.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from boosting.model.substitution import Preimage
from boosting.readers.pipelines.preimages import passing, with_point
from boosting.readers.pipelines.sources import Source
from hcpn.boxes.intervals import joined, outside
from hcpn.boxes.predicates import Predicate, Predicates
from hcpn.boxes.spans import PRESENT, REALS, Span, intersection
from hcpn.net.intakes import NoneMeaning
from hcpn.support.arrays import Flags, Indices, Reals

Form: TypeAlias = Literal["array", "frame", "sparse"]

DOUBLE = np.dtype(np.float64)


class Column(NamedTuple):
    number: int
    source: Source
    dtype: np.dtype[Any] = DOUBLE
    #: Whether it has the raw column's values, except for those that an imputer replaced.
    is_raw: bool = True
    may_be_missing: bool = True
    may_be_none: bool = True

    def doubles_of(self, categories: Sequence[Any]) -> Reals:
        """The doubles that stand for the values which a step takes for the column's categories."""
        if self.is_raw:
            self.source.categories |= dict.fromkeys(own for own in categories if own is not None and own == own)
        return np.array(list(map(self.source.double_of, categories)))

    def takes_none_for(self, meaning: NoneMeaning) -> None:
        self.source.is_read = True
        if self.may_be_none:
            self.source.nones.add(meaning)


class Table(NamedTuple):
    """What one step hands to the next."""

    columns: Sequence[Column]
    form: Form

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of the table as one array."""
        return np.result_type(*{column.dtype for column in self.columns} or [DOUBLE])

    @property
    def float_dtype(self) -> np.dtype[Any]:
        """The type in which scikit-learn computes on the table."""
        return self.dtype if self.dtype.kind == "f" else DOUBLE

    def picked(self, positions: Iterable[int]) -> Table:
        return Table([self.columns[position] for position in positions], self.form)

    def typed(self, dtype: Any) -> Table:
        dtype = np.dtype(dtype)
        return Table([own if own.dtype == dtype else own._replace(dtype=dtype) for own in self.columns], self.form)


class _Layer(NamedTuple):
    """The columns from number `first` on, each made from its input. `pull` sees their positions as the axes."""

    first: int
    inputs: Indices
    #: It is also told whether each predicate holds for an entry that a sparse matrix does not store, and may set that.
    pull: Callable[[Predicates, Flags], Predicates]


class Tape:
    def __init__(self, names: Sequence[str], form: Form) -> None:
        self.sources = list(map(Source, names))
        self.raw = Table([Column(*pair) for pair in enumerate(self.sources)], form)
        self._layers: list[_Layer] = []
        self._count = len(names)
        self._demands: list[Predicate] = []

    @property
    def is_blank(self) -> bool:
        """Whether no step changes a value."""
        return not self._layers

    def mapped(self, table: Table, preimage: Preimage, **traits: Any) -> Table:
        """Record a new column for each of the table's. `traits` are the fields in which they differ from those."""
        return self._recorded(table, lambda predicates, _: preimage(predicates), traits)

    def sparse(self, table: Table) -> Table:
        """The table as a sparse matrix. A dense table's zeros are not stored."""
        if table.form == "sparse":
            return table
        self.take_numbers(table)
        stored = self._recorded(table, lambda predicates, absent: with_point(predicates, 0.0, absent), {})
        return stored._replace(form="sparse")

    def dense(self, table: Table, absent: float = 0.0) -> Table:
        """The table with a value for each entry that it does not store."""

        def pull(predicates: Predicates, passes_absent: Flags) -> Predicates:
            passes_absent[:] = passing(predicates, absent)
            return predicates

        return self._recorded(table, pull, {})._replace(form="array") if table.form == "sparse" else table

    def take_numbers(self, table: Table) -> None:
        """Note that a step takes the values for quantities."""
        for column in table.columns:
            column.source.is_read = True
            column.source.is_quantity |= column.is_raw

    def refuse_missing(self, table: Table) -> None:
        self._demands += [Predicate.of(own.number, PRESENT) for own in table.columns if own.may_be_missing]

    def demand(self, column: Column, values: Iterable[float], takes_missing: bool) -> None:
        """Note that a step refuses every other value of the column."""
        self._demands.append(Predicate.of(column.number, (joined((v, v) for v in values), takes_missing)))

    def refuse(self, column: Column, value: float) -> None:
        self._demands.append(Predicate.of(column.number, (outside(((value, value),)), True)))

    def domains(self) -> list[Span]:
        """For each raw column, the values that no step refuses."""
        domains: list[Span] = [(REALS, True)] * len(self.sources)
        for demand in self.pulled_back(Predicates.of(self._demands)):
            domains[demand.axis] = intersection(domains[demand.axis], demand.span(is_optional=True))
        return domains

    def pulled_back(self, predicates: Predicates) -> Predicates:
        """The predicate on a raw column for each one whose axis is a column's number."""
        predicates, passes_absent = predicates.copy(), passing(predicates, 0.0)
        for first, inputs, pull in reversed(self._layers):
            (rows,) = (predicates.axis >= first).nonzero()
            if len(rows):
                positions, absent = predicates.axis[rows] - first, passes_absent[rows]
                predicates[rows] = pull(replace(predicates[rows], axis=positions), absent)
                predicates.axis[rows], passes_absent[rows] = inputs[positions], absent
        return predicates

    def _recorded(self, table: Table, pull: Callable[[Predicates, Flags], Predicates], traits: dict[str, Any]) -> Table:
        first, self._count = self._count, self._count + len(table.columns)
        self._layers.append(_Layer(first, np.array([own.number for own in table.columns], np.intp), pull))
        for column in table.columns:
            column.source.is_read = True
        return Table([own._replace(number=n, **traits) for n, own in enumerate(table.columns, first)], table.form)
