"""CPN ML as it was written. `at` is a node's offset in the text.

A pattern is made of the same nodes as an expression. Type inference fills in the fields that have defaults.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, fields

from hcpn.ml.types import Type, Unknown
from hcpn.terms.colours import UNIT, ColourSet, Value

_COMMENT_MARK = re.compile(r"\(\*|\*\)")
_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\]|\\\s+\\|\\.)*+"?|\(\*', re.DOTALL)


class Fault(Exception):
    """An error at an offset of a text. Whoever has the text, such as a `Scope`, turns it into an `MlError`."""

    def __init__(self, at: int, reason: str) -> None:
        super().__init__(reason)
        self.at = at

    def __reduce__(self) -> tuple[object, ...]:
        """Dask pickles the context of an error too."""
        return type(self), (self.at, str(self))


class Unsupported(Fault):
    """ML that may be right, but that hcpn does not run. In a declaration it matters only once that is used."""


def without_comments(text: str) -> str:
    """The text with spaces for its comments, which nest and so are beyond a lexer."""
    if "(*" not in text:
        return text
    kept, start, position = [], 0, 0
    while found := _STRING_OR_COMMENT.search(text, position):
        position = found.end()
        if found[0] == "(*":
            position = _end_of_comment(text, found.start())
            kept += [text[start : found.start()], " " * (position - found.start())]
            start = position
    return "".join([*kept, text[start:]])


def _end_of_comment(text: str, start: int) -> int:
    depth = 0
    for mark in _COMMENT_MARK.finditer(text, start):
        depth += 1 if mark[0] == "(*" else -1
        if depth == 0:
            return mark.end()
    raise Fault(start, "this comment is never closed")


def is_blank(text: str) -> bool:
    """Whether there is only white space and comments."""
    try:
        return not without_comments(text).strip()
    except Fault:
        return False


class Meaning:
    """What a name resolves to. `meanings.py` has the kinds."""


@dataclass(eq=False, slots=True)
class Node:
    at: int


@dataclass(eq=False, slots=True)
class Literal(Node):
    value: Value
    sort: ColourSet


@dataclass(eq=False, slots=True)
class Name(Node):
    """`instance` holds the types chosen here for a polymorphic name's type variables."""

    text: str
    meaning: Meaning = field(init=False)
    type: Type = field(init=False)
    instance: list[Unknown] = field(init=False)


@dataclass(eq=False, slots=True)
class Selector(Node):
    """`#label`, a function."""

    label: str
    type: Type = field(init=False)


@dataclass(eq=False, slots=True)
class Tuple(Node):
    items: list[Node]


@dataclass(eq=False, slots=True)
class List(Node):
    items: list[Node]
    type: Type = field(init=False)


@dataclass(eq=False, slots=True)
class Record(Node):
    """Only a pattern can be open, with `...`."""

    fields: dict[str, Node]
    is_open: bool = False


@dataclass(eq=False, slots=True)
class Apply(Node):
    """An infix operator is applied to a tuple, and `case` applies a `Fn`."""

    function: Node
    argument: Node


@dataclass(eq=False, slots=True)
class Chain(Node):
    """`andalso`, `orelse`, `++` or `+++` between any number of operands, which would nest too deeply as pairs."""

    operator: str
    items: list[Node]


@dataclass(eq=False, slots=True)
class If(Node):
    test: Node
    then: Node
    otherwise: Node


@dataclass(eq=False, slots=True)
class Clause(Node):
    patterns: list[Node]
    body: Node


@dataclass(eq=False, slots=True)
class Fn(Node):
    """Clauses with equally many patterns. `name` is for messages."""

    clauses: list[Clause]
    name: str = "case"
    type: Type = field(init=False)


@dataclass(eq=False, slots=True)
class Let(Node):
    declarations: list[Node]
    body: Node


@dataclass(eq=False, slots=True)
class Typed(Node):
    """`colour` is the colour set that the annotation names, if it is just that."""

    inner: Node
    annotation: Annotation
    colour: ColourSet | None = None


@dataclass(eq=False, slots=True)
class Raise(Node):
    """`label` is the exception's name, made unique. Of what exceptions carry, only the message of `Fail` is kept."""

    exception: Name
    carried: Node | None
    label: str = field(init=False)
    type: Type = field(init=False)


@dataclass(eq=False, slots=True)
class Handle(Node):
    """`labels` are the exceptions that the clauses catch, and `messages` the variable of each `Fail message`."""

    body: Node
    clauses: list[Clause]
    labels: list[str] = field(init=False)
    messages: list[Meaning | None] = field(init=False)


@dataclass(eq=False, slots=True)
class Sequence(Node):
    """`(a; b)`."""

    items: list[Node]


@dataclass(eq=False, slots=True)
class While(Node):
    test: Node
    body: Node


@dataclass(eq=False, slots=True)
class Wildcard(Node):
    pass


@dataclass(eq=False, slots=True)
class Layered(Node):
    """`name as pattern`."""

    name: Name
    pattern: Node


@dataclass(eq=False, slots=True)
class ExceptionName(Node):
    """`exception name`."""

    name: str


@dataclass(eq=False, slots=True)
class Annotation(Node):
    """A type: a name, `*`, `->` or `{}` on its arguments. `labels` are a record's."""

    name: str
    arguments: list[Annotation] = field(default_factory=list)
    labels: tuple[str, ...] = ()


@dataclass(eq=False, slots=True)
class Val(Node):
    """`val a = 1 and b = 2`."""

    bindings: list[tuple[Node, Node]]


@dataclass(eq=False, slots=True)
class Fun(Node):
    """`fun f ... and g ...`."""

    functions: list[Fn]


@dataclass(eq=False, slots=True)
class Abbreviation(Node):
    """`type name = ...`."""

    name: str
    annotation: Annotation


@dataclass(eq=False, slots=True)
class Datatype(Node):
    name: str
    variants: list[tuple[Name, Annotation | None]]
    is_polymorphic: bool


@dataclass(eq=False, slots=True)
class Private(Node):
    """`local hidden in shown end`."""

    hidden: list[Node]
    shown: list[Node]


@dataclass(eq=False, slots=True)
class Var(Node):
    names: list[Name]
    colour: Name


@dataclass(eq=False, slots=True)
class Colset(Node):
    """`kind` is its keyword. `labels` are constructors or fields, and `limits` what follows `with` or `by`."""

    kind: str
    labels: list[Name] = field(default_factory=list)
    parts: list[Name | None] = field(default_factory=list)
    limits: list[Node] = field(default_factory=list)
    name: str = ""
    is_timed: bool = False


def tupled(at: int, names: Iterable[str]) -> Node:
    """The single argument or pattern that holds these names: their tuple, the only one, or `()`."""
    items: list[Node] = [Name(at, name) for name in names]
    return Tuple(at, items) if items[1:] else items[0] if items else Literal(at, (), UNIT)


def nodes_in(parsed: object) -> Iterator[Node]:
    """Each node of some syntax. A node's parts are read only once it has been yielded."""
    pending = [parsed]
    while pending:
        match part := pending.pop():
            case list() | tuple():
                pending += part
            case dict():
                pending += part.values()
            case Node():
                yield part
                pending += [getattr(part, own.name) for own in fields(part) if own.init]
