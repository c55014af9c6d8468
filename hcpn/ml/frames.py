"""The local scopes of elaboration: the terms that bound names stand for, and the local functions that bind them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import chain

from hcpn.ml.meanings import Definition, Local
from hcpn.ml.patterns import Operand, whole
from hcpn.ml.types import Unknown
from hcpn.support.names import numbered
from hcpn.terms.basis import LIBRARY
from hcpn.terms.colours import ColourSet
from hcpn.terms.functions import LocalFunction
from hcpn.terms.inner_sorts import unnamed
from hcpn.terms.operators import Op
from hcpn.terms.term import Term, Variable, make, to_list

_SELECTIONS = (Op.IS_VARIANT, Op.PAYLOAD, Op.NUMBER)


@dataclass
class Frame:
    """One local scope. A new variable shadows neither a reserved name nor one of `names`.

    `recursions` are the functions that are being built, and `shared` the variables that `around` has to bind.
    """

    is_reserved: Callable[[str], bool]
    names: set[str] = field(default_factory=set)
    values: dict[Local, Operand] = field(default_factory=dict)
    sorts: dict[Unknown, ColourSet] = field(default_factory=dict)
    recursions: dict[Definition, Variable] = field(default_factory=dict)
    shared: dict[Variable, Term] = field(default_factory=dict)

    def inner(self) -> Frame:
        return Frame(self.is_reserved, set(self.names), dict(self.values), dict(self.sorts), dict(self.recursions))

    def variable(self, wish: str, colour: ColourSet) -> Variable:
        name = first_free(wish, lambda name: name in self.names or name in LIBRARY or self.is_reserved(name))
        self.names.add(name)
        return Variable(name, colour)

    def share(self, operand: Operand, wish: str = "v") -> Operand:
        """A variable that stands for the operand, so that it is evaluated once however often it is used."""
        if isinstance(operand, tuple):
            return tuple(self.share(component, wish) for component in operand)
        if _is_free(operand):
            return operand
        value = whole(operand)
        variable = self.variable(wish, unnamed(value.sort))
        self.shared[variable] = value
        return variable

    def around(self, body: Term) -> Term:
        """The body in a `let` that binds the variables that `share` made."""
        if not self.shared:
            return body
        variables, values = tuple(self.shared), tuple(self.shared.values())
        if len(values) == 1 and body is variables[0]:
            return values[0]
        if len(values) == 1 and _is_selection(body) and body.args[0] is variables[0]:
            return make(body.op, values, body.payload)
        captured = captured_by(body, variables)
        return make(Op.CALL, (*values, *captured), LocalFunction("", (*variables, *captured), body))


def first_free(wish: str, is_taken: Callable[[str], bool]) -> str:
    """The wished name, with a prime and a number if it is taken."""
    stem = wish.partition("'")[0]
    return next(name for name in chain([wish], numbered(stem, "{}'{}")) if not is_taken(name))


def closure(parameters: Sequence[Variable], body: Term, itself: Variable | None = None) -> Term:
    name = itself.name if itself is not None and itself in body.variables else ""
    captured = captured_by(body, [*parameters, itself] if itself is not None else parameters)
    return make(Op.CLOSURE, captured, LocalFunction(name, (*parameters, *captured), to_list(body)))


def captured_by(body: Term, own: Sequence[Variable]) -> tuple[Variable, ...]:
    return tuple(sorted(body.variables - set(own), key=lambda variable: variable.name))


def _is_selection(body: Term) -> bool:
    """Whether the term is one that is printed as a `case`."""
    return body.op in _SELECTIONS or (body.op is Op.BUILTIN and body.payload.name == "stamp of")


def _is_free(value: Term) -> bool:
    """Whether a term may be copied, because it costs nothing and cannot fail.

    A `fn` may not: once printed in place and parsed again, it would be inlined.
    """
    if value.op is Op.CLOSURE:
        return not value.payload.is_local
    if value.op is Op.FIELD or value.op is Op.NUMBER:
        return _is_free(value.args[0])
    return not (value.args or value.may_fail)
