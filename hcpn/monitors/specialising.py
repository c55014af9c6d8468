"""Partial evaluation of a monitor's function on a binding element, which leaves a term over the variables."""

from __future__ import annotations

from collections.abc import Mapping

from hcpn.ml.timing import after
from hcpn.support.names import UniqueNames
from hcpn.symbolic.simplify import simple
from hcpn.terms.colours import UNIT
from hcpn.terms.functions import LocalFunction
from hcpn.terms.operators import CONSTRUCTORS, Op
from hcpn.terms.term import FALSE, TRUE, Term, Variable, make, term

_MATCHING = (Op.IS_VARIANT, Op.PAYLOAD, Op.FIELD)


def specialised(root: Term, values: Mapping[Variable, Term] | None = None) -> Term:
    """The term with values for its variables, and with the patterns that they decide resolved.

    Only variables, constants and tuples of them are moved, so no effect is dropped, repeated or reordered.
    """
    return _Specialiser(values or {})[root]


def as_action(own: Term) -> Term:
    """The term with `()` for its value, since only its effects matter."""
    return own if own.sort is UNIT else after(own, term(()))


class _Specialiser(dict[Term, Term]):
    def __init__(self, values: Mapping[Variable, Term]) -> None:
        super().__init__(values.items())

    def __missing__(self, node: Term) -> Term:
        self[node] = made = self._made(node)
        return made

    def _made(self, node: Term) -> Term:
        if not node.args and node.op is not Op.CALL:
            return node
        if node.op is Op.IF and (test := self[node.args[0]]).op is Op.CONSTANT:
            return self[node.args[1 if test.payload else 2]]
        if node.op in (Op.AND, Op.OR):
            return self._connected(node)
        args = tuple(self[arg] for arg in node.args)
        if node.op in (Op.CALL, Op.CLOSURE) and node.payload.is_local:
            return _with_data_inside(node, args)
        is_decided = node.op in _MATCHING or (node.op is Op.EQ and not any(arg.variables for arg in args))
        if is_decided and all(map(_is_data, args)):
            return simple(node.op, *args, payload=node.payload)
        return make(node.op, args, node.payload)

    def _connected(self, node: Term) -> Term:
        neutral, decisive = (TRUE, FALSE) if node.op is Op.AND else (FALSE, TRUE)
        kept = []
        for own in (self[arg] for arg in node.args):
            kept += [own] * (own is not neutral)
            if own is decisive:
                break
        return make(node.op, tuple(kept)) if len(kept) > 1 else kept[0] if kept else neutral


def _is_data(own: Term) -> bool:
    return own.op in (Op.VARIABLE, Op.CONSTANT) or (own.op in CONSTRUCTORS and all(map(_is_data, own.args)))


def _with_data_inside(node: Term, args: tuple[Term, ...]) -> Term:
    """A local function's call or closure, with the operands that are data moved into its body."""
    function = node.payload
    own = function.parameters[: len(function.parameters) - len(args)]
    given = dict(zip(function.parameters[len(own) :], args, strict=True))
    data = {parameter: arg for parameter, arg in given.items() if _is_data(arg)}
    moved = sorted({variable for arg in data.values() for variable in arg.variables}, key=lambda v: v.name)
    names = UniqueNames(variable.name for variable in moved)
    kept = [parameter for parameter in function.parameters if parameter not in data]
    renamed = {old: Variable(names.fresh(old.name, [function.name]), old.colour) for old in kept}
    body = specialised(function.body, data | renamed)
    if node.op is Op.CALL and not renamed:
        return body
    if node.op is Op.CALL and len(kept) == 1 and body is renamed[kept[0]]:
        return given[kept[0]]
    captured = [variable for variable in moved if variable in body.variables]
    operands = (*(arg for parameter, arg in given.items() if parameter not in data), *captured)
    return make(node.op, operands, LocalFunction(function.name, [*renamed.values(), *captured], body))
