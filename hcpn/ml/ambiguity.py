"""Ambiguous types: where printed ML needs a type annotation, as the `[]` in `length []` does."""

from __future__ import annotations

from hcpn.terms.operators import Op
from hcpn.terms.term import Term

_AS_THEIR_OPERANDS = frozenset({Op.LIST, Op.SUM, Op.CONS, Op.CONCAT, Op.HEAD, Op.TAIL, Op.TO_LIST, Op.TO_MULTISET})


def ambiguous_operand(node: Term) -> int | None:
    """The position of an operand whose type cannot be inferred from it or from the other operands, if there is one."""
    if node.op in (Op.EQ, Op.NE):
        return 0 if all(map(has_ambiguous_type, node.args)) else None
    return next((position for position, arg in enumerate(node.args) if has_ambiguous_type(arg)), None)


def has_ambiguous_type(term: Term) -> bool:
    """Whether ML would infer a polymorphic type for the printed term."""
    if term.op in _AS_THEIR_OPERANDS:
        return all(map(has_ambiguous_type, term.args))
    match term.op:
        case Op.IF | Op.TIMES:
            return all(map(has_ambiguous_type, term.args[1:]))
        case Op.TUPLE | Op.RECORD:
            return any(map(has_ambiguous_type, term.args))
        case Op.VARIANT:
            return not term.sort.name and all(map(has_ambiguous_type, term.args))
        case Op.CALL:  # a declared `val none = []` is polymorphic
            return has_ambiguous_type(term.payload.body)
        case Op.BUILTIN if term.payload.name in ("@", "ref"):
            return has_ambiguous_type(term.args[0])
        case Op.BUILTIN if term.payload.name == ";":
            return has_ambiguous_type(term.args[1])
    return term.op is Op.BUILTIN and term.payload.name == "raise"
