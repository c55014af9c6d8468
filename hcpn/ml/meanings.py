"""What a name in CPN ML can stand for."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

from hcpn.ml.syntax import Fn, Meaning, Node
from hcpn.ml.types import Scheme, Type, function_type, tuple_type, unknowns
from hcpn.terms.colours import ColourSet
from hcpn.terms.functions import Function
from hcpn.terms.term import Term

#: For each curried argument of a function, how many operands it is taken apart into.
Shape: TypeAlias = Sequence[int]


@dataclass(eq=False)
class Local(Meaning):
    """A variable that a pattern binds."""

    name: str
    scheme: Scheme


@dataclass(eq=False)
class Primitive(Meaning):
    """Something that has its term at once: an operator, a constructor, a net's variable or a Python function.

    `build` takes the operands, after the result's sort if they do not tell it.
    """

    scheme: Scheme
    shape: Shape
    build: Callable[..., Term]
    needs_sort: bool = False
    #: Patterns can use a constructor. It is known by its label among those of its type, which number `variants`.
    label: str = ""
    variants: int = 0
    #: Whether using it can have effects, as the bits of `Term.effects`.
    effects: int = 0
    #: Its name, if it only draws or logs and so is erased.
    erased: Sequence[str] = ()
    #: Whether its argument matters only for the assignments that it makes.
    ignores_argument: bool = False

    def but(self, **changes: Any) -> Primitive:
        return replace(self, **changes)


def primitive(parameters: Sequence[Type], result: Type, build: Callable[..., Term], curried: bool = False) -> Primitive:
    shape: Shape = [1] * len(parameters) if curried or len(parameters) < 2 else [len(parameters)]
    for argument in reversed(parameters if len(shape) == len(parameters) else [tuple_type(parameters)]):
        result = function_type(argument, result)
    return Primitive(Scheme(result, unknowns([result])), shape, build)


@dataclass(eq=False)
class Definition(Meaning):
    """A `fun` or a `val`. A declared one becomes a `Function` for each type at which it is used."""

    name: str
    scheme: Scheme
    body: Node
    is_declared: bool
    is_recursive: bool = False
    #: As for a `Primitive`, of all the names that a declared one uses.
    effects: int = 0
    erased: Sequence[str] = ()
    instances: dict[tuple[ColourSet, ...], Function] = field(default_factory=dict)

    @property
    def function(self) -> Fn | None:
        return self.body if isinstance(self.body, Fn) else None


@dataclass(eq=False)
class Expansion(Meaning):
    """A library function that is written in ML, as it stands at one use."""

    body: Node


@dataclass(eq=False)
class DeclaredException:
    """An exception. Its `label` differs from those of the library's and of earlier ones with its name."""

    label: str


@dataclass(eq=False)
class LeftOut:
    """A declaration that hcpn does not run."""

    reason: str
    #: A pattern must not take such a name for a new variable.
    is_constructor: bool = False


@dataclass
class DeclaredNames:
    """Those of a declaration that is left out. `colours` has its types and structures too."""

    values: list[str] = field(default_factory=list)
    constructors: list[str] = field(default_factory=list)
    variables: list[str] = field(default_factory=list)
    colours: list[str] = field(default_factory=list)
