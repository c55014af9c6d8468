"""From sorts to ML's types, and back."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from hcpn.ml.types import PRIMITIVES, Known, Type, Unknown, record_type, resolved, tuple_type
from hcpn.terms import colours
from hcpn.terms.basis.signatures import Generic
from hcpn.terms.colours import UNIT, ColourSet
from hcpn.terms.inner_sorts import FunctionSort, ReferenceSort, Stamped, option

_PRIMITIVE_TYPES = {known.sort: known for known in PRIMITIVES.values()}
_KINDS = {
    colours.List: "list",
    colours.MultisetSort: "list",
    colours.Union: "option",
    FunctionSort: "->",
    ReferenceSort: "ref",
}


class Sorts:
    """Converts between sorts and types. It keeps the declared records, since ML knows a record only by its fields."""

    def __init__(self, time: ColourSet = colours.INT) -> None:
        #: The sort of the net's clock and of its stamps.
        self.time = time
        self._types: dict[ColourSet, Type] = {}
        self._records: dict[frozenset[tuple[str, ColourSet]], colours.Record] = {}
        self._closed: dict[Known, ColourSet] = {}

    def declare(self, record: colours.Record) -> colours.Record:
        """Register a record, and return the first one that was declared with the same fields."""
        self._closed.clear()
        fields = frozenset(zip(record.fields, (part.sort for part in record.parts), strict=True))
        return self._records.setdefault(fields, record)

    def records_with(self, labels: Collection[str]) -> list[colours.Record]:
        return [record for record in self._records.values() if all(label in record.positions for label in labels)]

    def type_of(self, colour: ColourSet) -> Type:
        """The ML type of a colour set. Each generic sort in a builtin's signature becomes one fixed type variable."""
        if colour not in self._types:
            self._types[colour] = self._new_type(colour.sort)
        return self._types[colour]

    def _new_type(self, sort: ColourSet) -> Type:
        if sort in _PRIMITIVE_TYPES:
            return _PRIMITIVE_TYPES[sort]
        if isinstance(sort, Generic):
            return Unknown()
        if isinstance(sort, Stamped):
            return Known("timed", [self.type_of(sort.element)])
        parts = list(map(self.type_of, sort.parts))
        if isinstance(sort, colours.Record):
            return record_type(dict(zip(sort.fields, parts, strict=True)))
        if isinstance(sort, colours.Product):
            return tuple_type(parts)
        return Known("set", sort=sort) if sort.name else Known(_KINDS[type(sort)], parts)

    def sort_of(self, type_: Type, chosen: Mapping[Unknown, ColourSet]) -> ColourSet:
        """The sort of a type, given those `chosen` for its variables.

        A variable that is still open has no value at run time, so any sort will do for it.
        """
        type_ = resolved(type_)
        if isinstance(type_, Unknown):
            return chosen.get(type_, UNIT)
        if sort := type_.sort or self._closed.get(type_):
            return sort
        parts = [self.sort_of(argument, chosen) for argument in type_.arguments]
        match type_.kind:
            case "list":
                sort = colours.List("", parts[0])
            case "option":
                sort = option(parts[0])
            case "ref":
                sort = ReferenceSort("", parts[0])
            case "timed":
                sort = Stamped("", parts[0], self.time)
            case "->":
                sort = FunctionSort("", *parts)
            case _ if type_.is_tuple:
                sort = colours.Product("", parts)
            case _:
                sort = self.record(dict(zip(type_.labels, parts, strict=True)))
        if type_.is_closed:
            self._closed[type_] = sort
        return sort

    def record(self, fields: Mapping[str, ColourSet]) -> colours.Record:
        return self._records.get(frozenset(fields.items())) or colours.Record("", dict(sorted(fields.items())))
