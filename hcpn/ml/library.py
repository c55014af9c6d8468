"""The names that CPN ML has before anything is declared, and the constructors that a colour set brings."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Iterator
from functools import partial

from hcpn.ml import outside, timing
from hcpn.ml.meanings import LeftOut, Primitive, primitive
from hcpn.ml.prelude import PRELUDE
from hcpn.ml.sorts import Sorts
from hcpn.ml.types import (
    BOOL,
    INT,
    PRIMITIVES,
    STRING,
    Known,
    Type,
    Unknown,
    list_type,
)
from hcpn.net.modules import NORMAL_PRIORITY
from hcpn.terms import colours
from hcpn.terms.basis import LIBRARY, Builtin, builtin
from hcpn.terms.basis.numbers import FORMATS
from hcpn.terms.colours import ColourSet, Value
from hcpn.terms.functions import Function
from hcpn.terms.operators import Op
from hcpn.terms.references import Reference
from hcpn.terms.term import Term, make, term, to_list
from hcpn.terms.world import WRITES

#: What a name is: something that has its term, ML text to put in its place, or a refusal.
Entry = Primitive | str | LeftOut

#: ML's type `order`. A net that uses it declares it.
ORDERING = colours.Enumeration("ORDERING", ["LESS", "EQUAL", "GREATER"])
ORDER = Known("set", sort=ORDERING)


def value(known: Term, sorts: Sorts) -> Primitive:
    return primitive([], sorts.type_of(known.sort), lambda: known)


def python_function(function: Function, sorts: Sorts) -> Primitive:
    parameters = [sorts.type_of(parameter.sort) for parameter in function.parameters]
    if function.is_procedure:
        return timing.nullary(function(), sorts)
    return primitive(parameters, sorts.type_of(function.body.sort), function).but(effects=function.body.effects)


def look_up(name: str, sorts: Sorts) -> Entry | None:
    for prefix, structure in _ALIASES.items():  # the engine's integers have no bound
        name = structure + name.removeprefix(prefix) if name.startswith(prefix) else name
    if name in ORDERING.constants:
        return dict(constructors(ORDERING, sorts))[name]
    if name in _REFUSED:
        return LeftOut(_REFUSED[name])
    if known := _OPERATORS.get(name) or PRELUDE.get(name) or timing.look_up(name, sorts):
        return known
    return from_builtin(LIBRARY[name], sorts) if name in LIBRARY else outside.look_up(name)


def from_builtin(function: Builtin, sorts: Sorts) -> Primitive:
    parameters, result = list(map(sorts.type_of, function.parameters)), sorts.type_of(function.result)
    build = partial(builtin, function.name, colour=function.colour)
    return primitive(parameters, result, build, curried=function.form == "curried").but(effects=function.effects)


def constructors(colour: ColourSet, sorts: Sorts) -> Iterator[tuple[str, Primitive]]:
    own = sorts.type_of(colour)
    made: dict[str, Primitive] = {}
    match colour:
        case colours.Enumeration():
            made = {name: primitive([], own, partial(term, name, colour)) for name in colour.constants}
        case colours.Index():
            made = {colour.constructor: primitive([INT], own, _operator(Op.INDEX, colour))}
        case colours.Union():
            for tag, payload in colour.variants:
                carried = [sorts.type_of(payload)] if payload else []
                made[tag] = primitive(carried, own, _operator(Op.VARIANT, (colour, tag)))
    return ((label, _constructor(label, len(made), entry)) for label, entry in made.items())


def truth_value(truth: bool) -> Primitive:
    return _constructor(str(truth).lower(), 2, primitive([], BOOL, lambda: term(truth)))


def unit_value() -> Primitive:
    return _constructor("()", 1, primitive([], PRIMITIVES["unit"], lambda: term(())))


def _operator(op: Op, payload: object = None) -> Callable[..., Term]:
    return lambda *operands: make(op, operands, payload)


def _constructor(label: str, variants: int, entry: Primitive, needs_sort: bool = False) -> Primitive:
    return Primitive(entry.scheme, entry.shape, entry.build, needs_sort, label, variants)


def _constant(known: Value, type_: Type) -> Primitive:
    return primitive([], type_, lambda: term(known))


def _size(sized: Term) -> Term:
    return builtin("String.size", sized) if sized.sort is colours.STRING else make(Op.LENGTH, (sized,))


def _assignment(reference: Term, content: Term) -> Term:
    """`:=`. A reference to `unit`, as one to a log file is, cannot change."""
    if content.sort is colours.UNIT and content.op is Op.CONSTANT and isinstance(reference.payload, Reference):
        return content
    return builtin(":=", reference, content)


def _format(name: str) -> Primitive:
    """A format is the function that `Real.fmt` makes of it."""
    return primitive([Known("option", [INT]), _REAL], STRING, partial(builtin, name), curried=True)


def _on_numbers(prefix: str, number: Type, ordered: Type) -> dict[str, Primitive]:
    arithmetic, order = [Op.ADD, Op.SUBTRACT, Op.MULTIPLY], [Op.LT, Op.LE, Op.GT, Op.GE]
    return {
        **{prefix + op: primitive([number, number], number, _operator(op)) for op in arithmetic},
        **{prefix + op: primitive([ordered, ordered], BOOL, _operator(op)) for op in order},
        prefix + "~": primitive([number], number, _operator(Op.NEGATE)),
        prefix + "abs": primitive([number], number, _operator(Op.ABS)),
    }


_A, _REAL = Unknown(), PRIMITIVES["real"]
_LIST, _OPTION = list_type(_A), Known("option", [_A])
_EMPTY_LIST = primitive([], _LIST, lambda sort: make(Op.LIST, (), sort.element))
_SOME = primitive([_A], _OPTION, lambda sort, carried: make(Op.VARIANT, (carried,), (sort, "SOME")))

_OPERATORS: dict[str, Primitive] = {
    "true": truth_value(True),
    "false": truth_value(False),
    "nil": _constructor("nil", 2, _EMPTY_LIST, needs_sort=True),
    "::": _constructor("::", 2, primitive([_A, _LIST], _LIST, _operator(Op.CONS))),
    "NONE": _constructor("NONE", 2, primitive([], _OPTION, lambda sort: term("NONE", sort)), needs_sort=True),
    "SOME": _constructor("SOME", 2, _SOME, needs_sort=True),
    "empty": Primitive(_EMPTY_LIST.scheme, [], lambda sort: make(Op.SUM, (), sort.element), needs_sort=True),
    "`": primitive([INT, _A], _LIST, _operator(Op.TIMES)),
    ":=": primitive([Known("ref", [_A]), _A], PRIMITIVES["unit"], _assignment).but(effects=WRITES),
    **{name: _format(name) for name in FORMATS},
    **dict.fromkeys(["Random.rand", "RandomValues.init"], outside.IGNORING),  # a run has one seed
    "list_to_ms": primitive([_LIST], _LIST, to_list),
    "size": primitive([Unknown(("list", "string"))], INT, _size),
    "not": primitive([BOOL], BOOL, _operator(Op.NOT)),
    **{op.value: primitive([_A, _A], BOOL, _operator(op)) for op in (Op.EQ, Op.NE)},
    **_on_numbers("", Unknown(("int", "real")), Unknown(("int", "real", "string", "char"))),
    **_on_numbers("Int.", INT, INT),
    **_on_numbers("Real.", _REAL, _REAL),
    **{f"String.{op}": primitive([STRING, STRING], BOOL, _operator(op)) for op in (Op.LT, Op.LE, Op.GT, Op.GE)},
    **{op.value: primitive([INT, INT], INT, _operator(op)) for op in (Op.DIV, Op.MOD)},
    **{f"Int.{op}": primitive([INT, INT], INT, _operator(op)) for op in (Op.MAX, Op.MIN)},
    **{f"Real.{op}": primitive([_REAL, _REAL], _REAL, _operator(op)) for op in (Op.MAX, Op.MIN)},
    "/": primitive([_REAL, _REAL], _REAL, _operator(Op.DIVIDE)),
    "Real.==": primitive([_REAL, _REAL], BOOL, _operator(Op.EQ)),
    "Real.!=": primitive([_REAL, _REAL], BOOL, _operator(Op.NE)),
    "Real.fromInt": primitive([INT], _REAL, _operator(Op.TO_REAL)),
    "Math.exp": primitive([_REAL], _REAL, _operator(Op.EXP)),
    "to_single": primitive([_REAL], _REAL, _operator(Op.TO_SINGLE)),
    "^": primitive([STRING, STRING], STRING, _operator(Op.CONCAT)),
    "^^": primitive([_LIST, _LIST], _LIST, _operator(Op.CONCAT)),
    "List.hd": primitive([_LIST], _A, _operator(Op.HEAD)),
    "List.tl": primitive([_LIST], _LIST, _operator(Op.TAIL)),
    "List.length": primitive([_LIST], INT, _operator(Op.LENGTH)),
    "Real.posInf": _constant(math.inf, _REAL),
    "Real.negInf": _constant(-math.inf, _REAL),
    "Real.maxFinite": _constant(sys.float_info.max, _REAL),
    "Math.pi": _constant(math.pi, _REAL),
    "Math.e": _constant(math.e, _REAL),
    "P_HIGH": _constant(NORMAL_PRIORITY // 10, INT),
    "P_NORMAL": _constant(NORMAL_PRIORITY, INT),
    "P_LOW": _constant(NORMAL_PRIORITY * 10, INT),
}

_ALIASES = {"IntInf.": "Int.", "LargeInt.": "Int.", "LargeReal.": "Real.", "Real.Math.": "Math.", "General.": ""}
_REFUSED = {
    "inst": "`inst` tells the instances of a page apart, and hcpn runs them all by one rule: pass a token instead",
    "@@+": "hcpn does not read `@@+`: write `@+` or `@++`",
}
