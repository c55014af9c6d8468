"""The functions that belong to a colour set, such as `PR.mult`, and `raise`, which stands for any sort."""

from __future__ import annotations

import itertools
import math
from functools import cache, lru_cache, partial

from hcpn.support.errors import FiringError
from hcpn.terms.basis.chance import any_colour
from hcpn.terms.basis.control import fail
from hcpn.terms.basis.signatures import Builtin, list_of
from hcpn.terms.colours import BOOL, INT, STRING, ColourSet, Product, Value
from hcpn.terms.values import check_length
from hcpn.terms.world import CHANCE, current_world


@lru_cache(maxsize=1024)
def function_of(colour: ColourSet, name: str) -> Builtin | None:
    sort, is_finite = colour.sort, colour.size < math.inf
    match name:
        case "raise":
            return Builtin(name, [STRING], sort, fail, is_partial=True, colour=colour)
        case "legal":
            return Builtin(name, [sort], BOOL, colour.__contains__, is_partial=True, colour=colour)
        case "ord" if is_finite:
            return Builtin(name, [sort], INT, _Numbering(colour).position, is_partial=True, colour=colour)
        case "col" if is_finite:
            return Builtin(name, [INT], sort, _Numbering(colour).value, is_partial=True, colour=colour)
        case "ran" if is_finite:
            sample = partial(any_colour, colour)
            return Builtin(name, [], sort, lambda: current_world().draw(sample), colour=colour, effects=CHANCE)
        case "mult" if isinstance(sort, Product):
            return Builtin(name, list(map(list_of, sort.parts)), list_of(sort), _product, colour=colour)
    return None


class _Numbering:
    """The colours of a finite set, counted from 0."""

    def __init__(self, colour: ColourSet) -> None:
        self._colour = colour
        self._positions = cache(lambda: {value: position for position, value in enumerate(colour.values)})

    def position(self, value: Value) -> int:
        if value not in self._positions():
            raise FiringError(f"{value!r} is not a colour of {self._colour}")
        return self._positions()[value]

    def value(self, position: int) -> Value:
        if not 0 <= position < len(self._colour.values):
            raise FiringError(f"{self._colour} has no colour number {position}")
        return self._colour.values[position]


def _product(*lists: tuple[Value, ...]) -> Value:
    check_length(math.prod(map(len, lists)))
    return tuple(itertools.product(*lists))
