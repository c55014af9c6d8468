"""Patterns as tests and selections, and whether some patterns leave any value unmatched."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from hcpn.ml import syntax
from hcpn.ml.meanings import Local, Primitive
from hcpn.ml.syntax import Name, Node
from hcpn.terms import colours
from hcpn.terms.basis import builtin
from hcpn.terms.inner_sorts import Stamped
from hcpn.terms.operators import Op
from hcpn.terms.term import Term, make, term, to_list

#: A term, or a tuple that is not built until something needs it whole.
Operand: TypeAlias = "Term | tuple[Operand, ...]"


def whole(operand: Operand) -> Term:
    """The operand as a term that can stand inside another, which a multiset cannot."""
    return make(Op.TUPLE, tuple(map(whole, operand))) if isinstance(operand, tuple) else to_list(operand)


def components(operand: Operand, count: int) -> Sequence[Operand]:
    if count == 1:
        return [operand]
    return operand if isinstance(operand, tuple) else [operand[position] for position in range(count)]


def bare(pattern: Node) -> Node:
    return bare(pattern.inner) if isinstance(pattern, syntax.Typed) else pattern


def match(pattern: Node, subject: Operand, bound: dict[Local, Operand]) -> list[Term]:
    """Bind the pattern's variables, and give the tests that the subject must pass, in order."""
    match pattern := bare(pattern):
        case Name(meaning=Local() as variable):
            bound[variable] = subject
        case syntax.Layered():
            return match(pattern.name, subject, bound) + match(pattern.pattern, subject, bound)
        case syntax.Tuple():
            return _match_each(pattern.items, components(subject, len(pattern.items)), bound)
        case syntax.Record():
            return _match_each(list(pattern.fields.values()), [whole(subject)[f] for f in pattern.fields], bound)
        case syntax.List():
            rest, items = whole(subject), []
            is_as_long = make(Op.LENGTH, (rest,)) == len(pattern.items)
            for _ in pattern.items:
                items.append(make(Op.HEAD, (rest,)))
                rest = make(Op.TAIL, (rest,))
            return [is_as_long, *_match_each(pattern.items, items, bound)]
        case syntax.Literal(sort=sort) if sort is not colours.UNIT:
            return [whole(subject) == term(pattern.value, sort)]
        case Name(meaning=Primitive(label=label)):
            return _has_label(whole(subject), label)
        case syntax.Apply(function=Name(meaning=Primitive(label=label))):
            value = whole(subject)
            return _has_label(value, label) + match(pattern.argument, _carried(value, label), bound)
    return []


def _match_each(patterns: Sequence[Node], subjects: Sequence[Operand], bound: dict[Local, Operand]) -> list[Term]:
    return [test for both in zip(patterns, subjects, strict=True) for test in match(*both, bound)]


def _has_label(value: Term, label: str) -> list[Term]:
    match value.sort:
        case colours.Union():
            return [make(Op.IS_VARIANT, (value,), label)]
        case colours.Enumeration():
            return [value == label]
        case colours.Bool():
            return [value if label == "true" else ~value]
        case colours.List():
            return [make(Op.EQ if label == "nil" else Op.GT, (make(Op.LENGTH, (value,)), term(0)))]
    return []


def _carried(value: Term, label: str) -> Operand:
    if isinstance(value.sort, Stamped):
        return builtin("ModelTime.col", value), builtin("stamp of", value)
    if isinstance(value.sort, colours.List):
        return make(Op.HEAD, (value,)), make(Op.TAIL, (value,))
    return make(Op.NUMBER, (value,)) if isinstance(value.sort, colours.Index) else make(Op.PAYLOAD, (value,), label)


class _Form(NamedTuple):
    """A pattern's head constructor: its label, how many constructors its type has, and the patterns for its parts."""

    label: object
    variants: float
    parts: dict[str, Node]


def _form(pattern: Node | None) -> _Form | None:
    """The head constructor of a pattern, or None if the pattern matches anything."""
    match pattern and bare(pattern):
        case syntax.Layered(pattern=inner):
            return _form(inner)
        case syntax.Tuple(items=items):
            return _Form("", 1, {str(position): item for position, item in enumerate(items)})
        case syntax.Record(fields=fields):
            return _Form("", 1, fields)
        case syntax.List(at=at, items=[first, *rest]):
            return _Form("::", 2, {"": syntax.Tuple(at, [first, syntax.List(at, rest)])})
        case syntax.List():
            return _Form("nil", 2, {})
        case syntax.Literal(value=value, sort=sort) if sort is not colours.UNIT:
            return _Form(value, math.inf, {})
        case Name(meaning=Primitive() as constructor):
            return _Form(constructor.label, constructor.variants, {})
        case syntax.Apply(function=Name(meaning=Primitive() as constructor), argument=argument):
            return _Form(constructor.label, constructor.variants, {"": argument})
    return None


def is_exhaustive(rows: Sequence[Sequence[Node | None]], spend: Callable[[int], None]) -> bool:
    """Whether every choice of a value for each column matches some row. The work can be exponential."""
    pending = [[[_form(pattern) for pattern in row] for row in rows]]
    while pending:
        matrix = pending.pop()
        spend(sum(map(len, matrix)))
        if not matrix:
            return False
        if not all(map(any, matrix)):
            continue
        by_label: dict[object, list[list[_Form | None]]] = {}
        unconstrained, variants = [], math.inf
        for row in matrix:
            if row[0] is None:
                unconstrained.append(row)
            else:
                by_label.setdefault(row[0].label, []).append(row)
                variants = row[0].variants
        if len(by_label) < variants:
            pending.append([row[1:] for row in unconstrained])
        else:
            pending += [_opened(own + unconstrained) for own in by_label.values()]
    return True


def _opened(matrix: list[list[_Form | None]]) -> list[list[_Form | None]]:
    """Specialise rows that share a head constructor: replace the first column by the constructor's parts."""
    parts = dict.fromkeys(part for row in matrix if row[0] for part in row[0].parts)
    return [[*(_form(row[0].parts.get(part)) if row[0] else None for part in parts), *row[1:]] for row in matrix]
