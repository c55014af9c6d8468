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
from boosting.readers.pipelines.dtypes import ColumnType
from boosting.readers.pipelines.preimages import passing, with_point
from boosting.readers.pipelines.sources import Source
from hcpn.boxes.intervals import joined, outside
from hcpn.boxes.predicates import Predicate, Predicates
from hcpn.boxes.spans import PRESENT, REALS, Span, intersection
from hcpn.net.intakes import NoneMeaning
from hcpn.support.arrays import Flags, Indices, Reals
from hcpn.support.errors import ModelError

Form: TypeAlias = Literal["array", "frame", "sparse"]


class Column(NamedTuple):
    number: int
    source: Source
    type: ColumnType
    #: Whether it has the raw column's values, except for those that an imputer replaced.
    is_raw: bool = True
    may_be_missing: bool = True
    may_be_none: bool = True

    def doubles_of(self, categories: Sequence[Any]) -> Reals:
        """The doubles that stand for the values which a step takes for the column's categories."""
        if self.is_raw:
            self.source.categories |= dict.fromkeys(own for own in categories if own is not None and own == own)
            self.source.had_none |= self.may_be_none and None in categories
        return np.array(list(map(self.source.double_of, categories)))

    def takes_none_for(self, meaning: NoneMeaning) -> None:
        self.source.is_read = True
        if self.may_be_none:
            self.source.nones.add(meaning)


class Table(NamedTuple):
    """What one step hands to the next."""

    columns: Sequence[Column]
    form: Form
    #: The names of a frame's columns, if they are known.
    names: Sequence[str] = ()

    @property
    def type(self) -> ColumnType:
        """The type of the table as one array."""
        return ColumnType.common(column.type for column in self.columns)

    def picked(self, positions: Sequence[int] | Indices) -> Table:
        names = [self.names[position] for position in positions] if self.names else ()
        return Table([self.columns[position] for position in positions], self.form, names)

    def typed(self, new: ColumnType) -> Table:
        return self._replace(columns=[own if own.type == new else own._replace(type=new) for own in self.columns])

    def check_order(self, fitted_on: Sequence[str], taker: str) -> None:
        """Refuse a step or model that was fitted on these columns in another order, and may look them up by name."""
        shared = set(self.names).intersection(fitted_on)
        for given, expected in zip(self.names, fitted_on, strict=False):
            if given != expected and given in shared:
                raise ModelError(
                    f"{taker} was fitted with {expected!r} where the Pipeline gives it {given!r}: fit its parts on "
                    "columns in one order"
                )


class _Layer(NamedTuple):
    """The columns from number `first` on, each made from its input. `pull` sees their positions as the axes."""

    first: int
    inputs: Indices
    #: It is also told whether each predicate holds for an entry that a sparse matrix does not store, and may set that.
    pull: Callable[[Predicates, Flags], Predicates]


class Tape:
    def __init__(self, names: Sequence[str], form: Form) -> None:
        self.sources = [Source(*pair) for pair in enumerate(names)]
        columns = [Column(n, source, ColumnType.of_raw(n)) for n, source in enumerate(self.sources)]
        self.raw = Table(columns, form, names if form == "frame" else ())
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

    def round_in(self, precision: ColumnType) -> None:
        """Note that a step's results depend on this type, and so on the dtypes of the raw columns that decide it."""
        for source in self.deciders_of(precision):
            source.needs_doubles = True
            source.needs_wide_integers |= precision.narrow != precision.usual

    def deciders_of(self, decided: ColumnType) -> list[Source]:
        return [self.sources[position] for position in decided.deciders]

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
