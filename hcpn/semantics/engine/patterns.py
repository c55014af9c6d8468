"""Closures that take a token apart by a pattern, and that test a token which a term has built."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence, Set
from typing import TypeAlias

from hcpn.terms.colours import ColourSet, Composite, List, Real, Value, unaliased
from hcpn.terms.evaluation import evaluator
from hcpn.terms.operators import Op
from hcpn.terms.term import Term, Variable

#: A binding under construction. Variables that are not bound yet may still have the values of an earlier try.
Partial: TypeAlias = dict[Variable, Value]
Matcher: TypeAlias = Callable[[Value, Partial], bool]
Check: TypeAlias = Callable[[Value], bool]


def matcher(pattern: Term, colour: ColourSet | None, bound: set[Variable]) -> Matcher:
    """Prepare `binding.match` for values of a colour set, if that is known. Add its variables to `bound`."""
    if pattern.variables <= bound:
        expected = evaluator(pattern)
        return lambda value, binding: value == expected(binding)
    if isinstance(pattern, Variable):
        bound.add(pattern)
        return _assigning(pattern, colour)
    colours = _parts_of(pattern, colour)
    parts = [matcher(arg, own, bound) for arg, own in zip(pattern.args, colours, strict=True)]
    first, whole = parts[0], _each(parts)
    match pattern.op:
        case Op.INDEX:
            return first
        case Op.VARIANT:
            tag = pattern.payload[1]
            return lambda value, binding: value[0] == tag and first(value[1], binding)
        case Op.CONS:
            return lambda value, binding: bool(value) and whole((value[0], value[1:]), binding)
        case Op.LIST:
            return lambda value, binding: len(value) == len(parts) and whole(value, binding)
    return whole


def _assigning(variable: Variable, colour: ColourSet | None) -> Matcher:
    own, is_sure = variable.colour, _covers(variable.colour, colour)

    def assign(value: Value, binding: Partial) -> bool:
        binding[variable] = value
        return is_sure or value in own

    return assign


def _each(parts: Sequence[Matcher]) -> Matcher:
    if len(parts) == 2:
        first, second = parts
        return lambda value, binding: first(value[0], binding) and second(value[1], binding)
    return lambda value, binding: all(part(own, binding) for part, own in zip(parts, value, strict=True))


def _parts_of(built: Term, colour: ColourSet | None) -> Sequence[ColourSet | None]:
    """The colour sets of a constructor's operands, where that of its result tells them."""
    colour = colour and unaliased(colour)
    if isinstance(colour, Composite):
        return colour.components
    if isinstance(colour, List):
        return [colour.element, colour] if built.op is Op.CONS else [colour.element] * len(built.args)
    return [None] * len(built.args)


def _covers(wide: ColourSet, narrow: ColourSet | None) -> bool:
    """Whether the first set surely has every colour of the second, which is of its sort."""
    return not wide.is_restricted or (narrow is not None and unaliased(wide) == unaliased(narrow))


def checker(built: Term, colour: ColourSet, matched: Set[Variable]) -> Check | None:
    """A test that passes only values of the term that a place can hold as they are. None if all of them pass.

    What a `matched` variable holds has come from a place, so a long list is not checked again when it gets one more.
    """
    if not (colour.is_restricted or colour.holds_reals):
        return None
    if isinstance(built, Variable) and built in matched and _covers(colour, built.colour):
        return None
    plain, op, args = unaliased(colour), built.op, built.args
    if op is Op.IF and not any(checker(arg, colour, matched) for arg in args[1:]):
        return None
    if isinstance(plain, Composite) and op in (Op.TUPLE, Op.RECORD):
        return _at(dict(enumerate(checker(*own, matched) for own in zip(args, plain.components, strict=True))))
    if isinstance(plain, List) and (edit := _list_edit(built)) and not checker(edit[0], colour, matched):
        return _at({position: checker(item, plain.element, matched) for position, item in edit[1].items()})
    return whole_checker(colour)


def whole_checker(colour: ColourSet) -> Check | None:
    """The `checker` for a value of which only the sort is known."""
    if isinstance(unaliased(colour), Real):
        return lambda value: value > 0 or value < 0 or str(value) == "0.0"
    if colour.holds_reals:
        return lambda value: value in colour and not _has_negative_zero(value)
    return colour.__contains__ if colour.is_restricted else None


def _list_edit(built: Term) -> tuple[Term, dict[int, Term]] | None:
    """The list that a term changes at one end, and the items that it adds by their positions in the result."""
    if built.op is Op.TAIL:
        return built.args[0], {}
    if built.op is Op.CONS:
        return built.args[1], {0: built.args[0]}
    if built.op is Op.CONCAT and built.args[1].op is Op.LIST:
        return built.args[0], dict(enumerate(built.args[1].args, start=-len(built.args[1].args)))
    return None


def _at(checks: dict[int, Check | None]) -> Check | None:
    needed = [(position, check) for position, check in checks.items() if check]
    return (lambda value: all(check(value[position]) for position, check in needed)) if needed else None


def _has_negative_zero(value: Value) -> bool:
    if type(value) is tuple:
        return any(map(_has_negative_zero, value))
    return type(value) is float and not value and math.copysign(1.0, value) < 0
