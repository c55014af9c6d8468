"""What the engine knows of a library function."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from hcpn.terms.colours import ColourSet, List, Product, Union, Value
from hcpn.terms.inner_sorts import FunctionSort, ReferenceSort, Stamped, option


@dataclass(frozen=True)
class Generic(ColourSet):
    """Any sort, in a signature."""


A, B, C = map(Generic, "abc")


def list_of(sort: ColourSet) -> ColourSet:
    return List("", sort)


def pair(first: ColourSet, second: ColourSet) -> ColourSet:
    return Product("", [first, second])


def function(argument: ColourSet, result: ColourSet) -> ColourSet:
    return FunctionSort("", argument, result)


@dataclass(frozen=True)
class Builtin:
    """A library function. `form` is how ML writes its operands: `f (a, b)`, `f a b` or `a f b`."""

    name: str
    parameters: Sequence[ColourSet] = field(compare=False, repr=False)
    result: ColourSet = field(compare=False, repr=False)
    meaning: Callable[..., Value] = field(compare=False, repr=False)
    form: Literal["tupled", "curried", "infix"] = field(default="tupled", compare=False, repr=False)
    is_partial: bool = field(default=False, compare=False, repr=False)
    colour: ColourSet | None = None
    effects: int = field(default=0, compare=False, repr=False)

    @cached_property
    def takes_functions(self) -> bool:
        return inspect.isgeneratorfunction(self.meaning)

    def result_on(self, sorts: Sequence[ColourSet]) -> ColourSet | None:
        """The sort of a call on operands of these sorts, or None if they do not fit."""
        chosen: dict[ColourSet, ColourSet] = {}
        return _filled(self.result, chosen) if _all_fit(self.parameters, sorts, chosen) else None


def _all_fit(wanted: Sequence[ColourSet], given: Sequence[ColourSet], chosen: dict[ColourSet, ColourSet]) -> bool:
    return len(wanted) == len(given) and all(_fits(*both, chosen) for both in zip(wanted, given, strict=True))


def _fits(wanted: ColourSet, given: ColourSet, chosen: dict[ColourSet, ColourSet]) -> bool:
    if isinstance(wanted, Generic):
        return chosen.setdefault(wanted, given) == given
    if wanted.name or given.name or type(wanted) is not type(given):
        return wanted == given
    return _all_fit(wanted.parts, given.parts, chosen)


def _filled(sort: ColourSet, chosen: dict[ColourSet, ColourSet]) -> ColourSet:
    match sort:
        case Generic():
            return chosen[sort]
        case List(name=""):
            return list_of(_filled(sort.element, chosen))
        case Product(name=""):
            return Product("", [_filled(part, chosen) for part in sort.parts])
        case Stamped() | ReferenceSort():
            return type(sort)("", *(_filled(part, chosen) for part in sort.parts))
        case Union(name=""):
            return option(_filled(sort.parts[0], chosen))
    return sort
