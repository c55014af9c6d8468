"""Colour sets: the types of tokens.

A colour is a plain, hashable Python value, read with the help of its colour set:

    unit          ()                   enumeration   the constant's name
    bool, int     bool, int            index         its number
    real          float, never NaN     product       a tuple
    string        str                  record        a tuple, in field order
    list          a tuple              union         (tag, payload), with () for no payload
"""

from __future__ import annotations

import dataclasses
import itertools
import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, SupportsIndex, TypeAlias

from hcpn.support.errors import ColourError, LimitError, NetError

Value: TypeAlias = Any

MAX_ENUMERATED = 1_000_000
MAX_NESTING = 50


@dataclass(frozen=True)
class ColourSet:
    """A named set of colours. `value in colour_set` tests membership.

    In a place of a `timed` set, each token has a time stamp. A set that is built from it is not timed for that.

    >>> isinstance(INT, ColourSet), 1 in INT, 1.0 in INT
    (True, True, False)
    """

    name: str
    timed: bool = dataclasses.field(default=False, kw_only=True, repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.name, str):
            raise NetError(f"a colour set takes its name first, not {self.name!r}")
        for part in self.parts:
            if not isinstance(part, ColourSet):
                raise ColourError(f"colour set {self.name}: {part!r} is not a colour set")
        if self.nesting > MAX_NESTING or self.width > MAX_ENUMERATED:
            raise LimitError(
                f"colour set {self.name} is nested more than {MAX_NESTING} deep "
                f"or has more than {MAX_ENUMERATED:,} components"
            )

    def __init_subclass__(cls) -> None:
        # Hashing or comparing a record of a thousand fields in full would dominate building a net.
        cls.__eq__ = ColourSet.__eq__  # type: ignore[method-assign]
        cls.__hash__ = ColourSet.__hash__  # type: ignore[method-assign]

    def __eq__(self, other: object) -> bool:
        """By class and fields. Sets that are found equal share one `_key`, so comparing them again takes no time."""
        if not isinstance(other, ColourSet) or type(other) is not type(self):
            return NotImplemented
        if self._key is not other._key:
            if self._key != other._key:
                return False
            vars(self)["_key"] = vars(other)["_key"] = min(self._key, other._key, key=id)
        return True

    def __hash__(self) -> int:
        return hash(self.name)

    @cached_property
    def _key(self) -> tuple[object, ...]:
        return tuple(getattr(self, field.name) for field in dataclasses.fields(self))

    def __reduce_ex__(self, protocol: SupportsIndex) -> str | tuple[Any, ...]:
        """The built-in sorts are compared by identity, so they are pickled and copied by name."""
        return self.name if globals().get(self.name) is self else super().__reduce_ex__(protocol)

    def __str__(self) -> str:
        return self.name or f"{type(self).__name__.lower()} of {', '.join(map(str, self.parts))}"

    def __contains__(self, value: Value) -> bool:
        raise NotImplementedError

    @property
    def parts(self) -> tuple[ColourSet, ...]:
        """The colour sets that this one is built from."""
        return ()

    @cached_property
    def sort(self) -> ColourSet:
        """The type of this set's terms: the set without its aliases, ranges and subsets."""
        return self

    @cached_property
    def size(self) -> float:
        """How many colours there are at most; infinity if they cannot be listed."""
        return math.inf

    @cached_property
    def nesting(self) -> int:
        return 1 + max((part.nesting for part in self.parts), default=0)

    @cached_property
    def width(self) -> int:
        return sum(part.width for part in self.parts) or 1

    @cached_property
    def holds_reals(self) -> bool:
        return isinstance(self, Real) or any(part.holds_reals for part in self.parts)

    @cached_property
    def is_restricted(self) -> bool:
        """Whether a term of the right sort can still fall outside the set, by a range or a subset."""
        return any(part.is_restricted for part in self.parts)

    @cached_property
    def values(self) -> tuple[Value, ...]:
        """Every colour of a finite set."""
        if self.size > MAX_ENUMERATED:
            raise LimitError(f"colour set {self} has more than {MAX_ENUMERATED:,} colours, too many to list")
        return tuple(self._enumerate())

    def _enumerate(self) -> Iterable[Value]:
        raise NotImplementedError


@dataclass(frozen=True)
class Unit(ColourSet):
    """The one colour `()`: the black token of a low-level net.

    >>> () in Unit("TOKEN")
    True
    """

    def __contains__(self, value: Value) -> bool:
        return bool(value == ())

    @cached_property
    def sort(self) -> ColourSet:
        return UNIT

    @cached_property
    def size(self) -> float:
        return 1

    def _enumerate(self) -> Iterable[Value]:
        return [()]


@dataclass(frozen=True)
class Bool(ColourSet):
    """`False` and `True`.

    >>> True in Bool("FLAG"), 1 in Bool("FLAG")
    (True, False)
    """

    def __contains__(self, value: Value) -> bool:
        return type(value) is bool

    @cached_property
    def sort(self) -> ColourSet:
        return BOOL

    @cached_property
    def size(self) -> float:
        return 2

    def _enumerate(self) -> Iterable[Value]:
        return [False, True]


class _Numbered(ColourSet):
    """What integers and indices share: an optional, inclusive range."""

    low: int | None
    high: int | None

    def __post_init__(self) -> None:
        super().__post_init__()
        is_range = type(self.low) is int and type(self.high) is int and self.low <= self.high
        if not is_range and (isinstance(self, Index) or (self.low, self.high) != (None, None)):
            raise NetError(f"colour set {self.name}: {self.low!r}..{self.high!r} is not a range of integers")

    def __contains__(self, value: Value) -> bool:
        return type(value) is int and (self.low is None or self.high is None or self.low <= value <= self.high)

    @cached_property
    def is_restricted(self) -> bool:
        return self.low is not None

    @cached_property
    def size(self) -> float:
        return math.inf if self.low is None or self.high is None else self.high - self.low + 1

    def _enumerate(self) -> Iterable[Value]:
        assert self.low is not None
        assert self.high is not None
        return range(self.low, self.high + 1)


@dataclass(frozen=True)
class Int(_Numbered):
    """The integers, or those from `low` to `high`.

    >>> 3 in Int("DIE", 1, 6), 7 in Int("DIE", 1, 6)
    (True, False)
    """

    low: int | None = None
    high: int | None = None

    @cached_property
    def sort(self) -> ColourSet:
        return INT


@dataclass(frozen=True)
class IntInf(Int):
    """CPN ML's `intinf`. To the engine it is an `Int`, but in CPN Tools only these integers outgrow 31 bits."""


@dataclass(frozen=True)
class Index(_Numbered):
    """Numbered identities, such as ph(1) to ph(3).

    >>> Index("PH", "ph", 1, 3).values
    (1, 2, 3)
    """

    constructor: str
    low: int
    high: int


@dataclass(frozen=True)
class Real(ColourSet):
    """Every IEEE double but NaN. The two zeros are one colour.

    >>> float("inf") in Real("SCORE"), float("nan") in Real("SCORE")
    (True, False)
    """

    def __contains__(self, value: Value) -> bool:
        return type(value) is float and value == value

    @cached_property
    def sort(self) -> ColourSet:
        return REAL


@dataclass(frozen=True)
class String(ColourSet):
    """Any text.

    >>> "größe" in String("NAME")
    True
    """

    def __contains__(self, value: Value) -> bool:
        return type(value) is str

    @cached_property
    def sort(self) -> ColourSet:
        return STRING


@dataclass(frozen=True, init=False)
class Enumeration(ColourSet):
    """Named constants.

    >>> Enumeration("LIGHT", ["red", "green"]).values
    ('red', 'green')
    """

    constants: tuple[str, ...]

    def __init__(self, name: str, constants: Iterable[str], *, timed: bool = False) -> None:
        if isinstance(constants, Mapping):
            raise NetError(f"colour set {name}: give its constants as a list, since a dict's values would be lost")
        listed = () if isinstance(constants, str) else constants
        object.__setattr__(self, "constants", _labels(name, listed, "constant"))
        super().__init__(name, timed=timed)

    def __contains__(self, value: Value) -> bool:
        return type(value) is str and value in self._members

    @cached_property
    def _members(self) -> frozenset[str]:
        return frozenset(self.constants)

    @cached_property
    def size(self) -> float:
        return len(self.constants)

    def _enumerate(self) -> Iterable[Value]:
        return self.constants


@dataclass(frozen=True)
class Composite(ColourSet):
    """What products and records share: a colour is a tuple with one value for each component."""

    components: tuple[ColourSet, ...]

    def __contains__(self, value: Value) -> bool:
        return (
            type(value) is tuple
            and len(value) == len(self.components)
            and all(item in part for item, part in zip(value, self.components, strict=True))
        )

    @property
    def parts(self) -> tuple[ColourSet, ...]:
        return self.components

    @cached_property
    def size(self) -> float:
        sizes = [part.size for part in self.components]
        return math.inf if math.inf in sizes else math.prod(sizes)

    def _enumerate(self) -> Iterable[Value]:
        return itertools.product(*(part.values for part in self.components))


@dataclass(frozen=True, init=False)
class Product(Composite):
    """Tuples.

    >>> (1, "a") in Product("PACKET", [INT, STRING])
    True
    """

    def __init__(self, name: str, components: Iterable[ColourSet], *, timed: bool = False) -> None:
        super().__init__(name, tuple(components), timed=timed)
        if len(self.components) < 2:
            raise NetError(f"colour set {name}: a product needs at least two components")

    @cached_property
    def sort(self) -> ColourSet:
        return Product("", [part.sort for part in self.components])


@dataclass(frozen=True, init=False)
class Record(Composite):
    """Tuples with named fields. A term takes one as a dict.

    >>> (1.0, 2.0) in Record("POINT", {"x": REAL, "y": REAL})
    True
    """

    fields: tuple[str, ...]

    def __init__(self, name: str, fields: Mapping[str, ColourSet], *, timed: bool = False) -> None:
        object.__setattr__(self, "fields", _labels(name, fields, "field"))
        super().__init__(name, tuple(fields.values()), timed=timed)

    @cached_property
    def positions(self) -> Mapping[str, int]:
        return {field: position for position, field in enumerate(self.fields)}


@dataclass(frozen=True, init=False)
class Union(ColourSet):
    """Tagged alternatives. A colour is a tag and what it carries.

    >>> ("Num", 1.5) in Union("VALUE", {"Num": REAL, "Missing": None})
    True
    """

    variants: tuple[tuple[str, ColourSet | None], ...]

    def __init__(self, name: str, variants: Mapping[str, ColourSet | None], *, timed: bool = False) -> None:
        _labels(name, variants, "tag")
        object.__setattr__(self, "variants", tuple(variants.items()))
        super().__init__(name, timed=timed)

    def __contains__(self, value: Value) -> bool:
        if type(value) is not tuple or len(value) != 2 or value[0] not in self.payloads:
            return False
        return value[1] in (self.payloads[value[0]] or UNIT)

    @cached_property
    def payloads(self) -> Mapping[str, ColourSet | None]:
        return dict(self.variants)

    @property
    def parts(self) -> tuple[ColourSet, ...]:
        return tuple(payload for _, payload in self.variants if payload is not None)

    @cached_property
    def size(self) -> float:
        sizes = [(payload or UNIT).size for _, payload in self.variants]
        return math.inf if math.inf in sizes else sum(sizes)

    def _enumerate(self) -> Iterable[Value]:
        return [(tag, value) for tag, payload in self.variants for value in (payload or UNIT).values]


@dataclass(frozen=True)
class List(ColourSet):
    """Sequences of any length, held as tuples.

    >>> (3, 1, 2) in List("QUEUE", INT)
    True
    """

    element: ColourSet

    def __contains__(self, value: Value) -> bool:
        return type(value) is tuple and all(item in self.element for item in value)

    @property
    def parts(self) -> tuple[ColourSet, ...]:
        return (self.element,)

    @cached_property
    def sort(self) -> ColourSet:
        return List("", self.element.sort)


@dataclass(frozen=True)
class Derived(ColourSet):
    """What aliases and subsets share: their terms are those of another colour set."""

    parent: ColourSet

    def __contains__(self, value: Value) -> bool:
        return value in self.parent

    @property
    def parts(self) -> tuple[ColourSet, ...]:
        return (self.parent,)

    @cached_property
    def sort(self) -> ColourSet:
        return self.parent.sort

    @cached_property
    def size(self) -> float:
        return self.parent.size

    def _enumerate(self) -> Iterable[Value]:
        return [value for value in self.parent.values if value in self]


@dataclass(frozen=True)
class Alias(Derived):
    """Another name for a colour set.

    >>> 0.5 in Alias("SCORE", REAL)
    True
    """


@dataclass(frozen=True)
class MultisetSort(ColourSet):
    """The type of a term that stands for several tokens. No place or variable has it."""

    element: ColourSet

    def __str__(self) -> str:
        return f"multiset of {self.element}"

    @property
    def parts(self) -> tuple[ColourSet, ...]:
        return (self.element,)


UNIT = Unit("UNIT")
BOOL = Bool("BOOL")
INT = Int("INT")
REAL = Real("REAL")
STRING = String("STRING")


def unaliased(colour: ColourSet) -> ColourSet:
    """The colour set that a chain of aliases ends in."""
    return unaliased(colour.parent) if isinstance(colour, Alias) else colour


def equivalent(first: ColourSet, second: ColourSet) -> bool:
    """Whether two colour sets certainly have the same colours, so that their places can be merged."""
    if first is second:
        return True
    if first.timed != second.timed:
        return False
    first, second = unaliased(first), unaliased(second)
    if isinstance(first, Int) and isinstance(second, Int):
        return (first.low, first.high) == (second.low, second.high)
    return first == second or (first.sort == second.sort and not (first.is_restricted or second.is_restricted))


def _labels(colour_name: str, labels: Iterable[str], kind: str) -> tuple[str, ...]:
    listed = tuple(labels)
    if not listed or not all(isinstance(label, str) and label for label in listed):
        raise NetError(f"colour set {colour_name} needs one or more {kind}s, each a name")
    for label, count in Counter(listed).items():
        if count > 1:
            raise NetError(f"colour set {colour_name} has the {kind} {label!r} twice")
    return listed
