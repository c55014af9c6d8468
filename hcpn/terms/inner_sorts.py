"""The sorts that CPN ML computes with, but that are no colour sets: characters, options, stamps, and more."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from hcpn.terms.colours import BOOL, INT, REAL, STRING, UNIT, ColourSet, Product, Union, Value

BUILT_IN = (REAL, INT, BOOL, STRING, UNIT)


@dataclass(frozen=True)
class Char(ColourSet):
    """One character of a string."""

    def __contains__(self, value: Value) -> bool:
        return type(value) is str and len(value) == 1

    def __str__(self) -> str:
        return "char"

    @cached_property
    def sort(self) -> ColourSet:
        return CHAR


CHAR = Char("")


@dataclass(frozen=True)
class FunctionSort(ColourSet):
    """The sort of a function that is used as a value. Several arguments are one tuple."""

    argument: ColourSet
    result: ColourSet

    def __contains__(self, value: Value) -> bool:
        return False

    def __str__(self) -> str:
        return f"function from {self.argument} to {self.result}"

    @property
    def parts(self) -> tuple[ColourSet, ...]:
        return self.argument, self.result


@dataclass(frozen=True)
class Stamped(ColourSet):
    """The sort of `colour @ time`. Its values are pairs, as the tokens of a timed place are."""

    element: ColourSet
    time: ColourSet

    def __contains__(self, value: Value) -> bool:
        return type(value) is tuple and len(value) == 2 and value[0] in self.element and value[1] in self.time

    def __str__(self) -> str:
        return f"{self.element} with a time stamp"

    @property
    def parts(self) -> tuple[ColourSet, ...]:
        return self.element, self.time


@dataclass(frozen=True)
class ReferenceSort(ColourSet):
    """The sort of a reference to a value of another sort."""

    content: ColourSet

    def __contains__(self, value: Value) -> bool:
        return False

    def __str__(self) -> str:
        return f"reference to {self.content}"

    @property
    def parts(self) -> tuple[ColourSet, ...]:
        return (self.content,)


def option(sort: ColourSet) -> Union:
    """ML's `NONE` and `SOME x`: the only union without a name."""
    return Union("", {"NONE": None, "SOME": sort})


def tupled(sorts: list[ColourSet]) -> ColourSet:
    """The sort of the single argument that holds values of these sorts: their tuple, the only one, or unit."""
    return Product("", sorts) if len(sorts) > 1 else sorts[0] if sorts else UNIT


def unnamed(sort: ColourSet) -> ColourSet:
    """The colour set for a parameter that has no annotation.

    A built-in sort loses its name, since a net may declare a colour set `INT` that is not ML's `int`.
    """
    return type(sort)("") if sort in BUILT_IN else sort


def holds_functions(sort: ColourSet) -> bool:
    return isinstance(sort, FunctionSort) or any(map(holds_functions, sort.parts))
