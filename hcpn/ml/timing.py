"""The library's names for model time, whose types depend on whether the net's time is whole or real."""

from __future__ import annotations

from functools import partial

from hcpn.ml.meanings import Primitive, primitive
from hcpn.ml.sorts import Sorts
from hcpn.ml.types import INT, PRIMITIVES, Known, Unknown, list_type
from hcpn.terms import colours
from hcpn.terms.basis import builtin
from hcpn.terms.basis.clock import CLOCKS
from hcpn.terms.basis.statistics import STATISTICS
from hcpn.terms.colours import ColourSet
from hcpn.terms.functions import LocalFunction, to_real
from hcpn.terms.inner_sorts import Stamped, unnamed
from hcpn.terms.operators import Op
from hcpn.terms.term import Term, Variable, make, multiset_sum, operands, term, to_list, to_multiset
from hcpn.terms.world import CLOCK, HISTORY

_A = Unknown()
_STAMPED = Known("timed", [_A])
#: The members of `ModelTime`, as ML. In each, `{}` is `Int` or `Real`.
_MODEL_TIME = {
    "time": "time",
    "toString": "{}.toString",
    "mkstr": "{}.toString",
    "fromString": "{}.fromString",
    "maketime": "valOf o {}.fromString",
    "null": "ModelTime.fromInt 0",
    "fromIntInf": "ModelTime.fromInt",
    "ready": "fn stamp => stamp <= time ()",
    "add": "{}.+",
    "sub": "{}.-",
    "mult": "{}.*",
    "lt": "{}.<",
    "leq": "{}.<=",
    "cmp": "{}.compare",
}


def look_up(name: str, sorts: Sorts) -> Primitive | str | None:
    time, is_real = sorts.type_of(sorts.time), sorts.time is colours.REAL
    match name.split("."):
        case ["time"]:
            return nullary(builtin(CLOCKS[sorts.time]), sorts)
        case ["step"]:
            return nullary(builtin("step"), sorts)
        case ["intTime"] if not is_real:
            return "time"
        case ["@"]:
            return primitive([_A, time], _STAMPED, partial(builtin, "@")).but(label="@", variants=1)
        case ["@+" | "@++"]:
            delay = INT if name == "@+" else time
            return primitive([list_type(_A), delay], list_type(_STAMPED), partial(_delayed, sorts)).but(effects=CLOCK)
        case ["TMS", "ms"]:
            return "map ModelTime.col"
        case ["ModelTime" | "Time" | "CPN'Time", "col"]:
            return primitive([_STAMPED], _A, partial(builtin, "ModelTime.col"))
        case ["ModelTime" | "Time" | "CPN'Time", "fromInt"]:
            return primitive([INT], time, partial(as_time, sorts.time))
        case ["ModelTime" | "Time" | "CPN'Time", "toReal"]:
            return primitive([time], PRIMITIVES["real"], partial(as_time, colours.REAL))
        case ["ModelTime" | "Time" | "CPN'Time", member] if member in _MODEL_TIME:
            return _MODEL_TIME[member].format("Real" if is_real else "Int")
    return None


def nullary(result: Term, sorts: Sorts) -> Primitive:
    """A function of `()`."""
    entry = primitive([PRIMITIVES["unit"]], sorts.type_of(result.sort), lambda unit: after(unit, result))
    return entry.but(effects=result.effects)


def after(first: Term, result: Term) -> Term:
    """The sequence `(first; result)`. The first is left out if evaluating it can make no difference."""
    return builtin(";", first, result) if first.may_fail else result


def statistics(monitor: str, values: ColourSet, is_timed: bool, sorts: Sorts) -> dict[str, Primitive]:
    """The functions of a monitor's structure. Timed sums weigh each value by a duration."""
    weighed = colours.REAL if is_timed and sorts.time is colours.REAL else values
    results = {
        "count": colours.INT,
        **dict.fromkeys(["min", "max", "first", "last"], values),
        **dict.fromkeys(["sum", "ss"], weighed),
        **dict.fromkeys(["avrg", "vari", "std", "ssd"], colours.REAL),
        **dict.fromkeys(["starttime", "lasttime", "interval"] * is_timed, sorts.time),
    }
    calls = {name: builtin(STATISTICS[sort], term(monitor), term(name)) for name, sort in results.items()}
    return {name: nullary(call, sorts).but(effects=HISTORY) for name, call in calls.items()}


def as_time(sort: ColourSet, number: Term) -> Term:
    if number.sort is sort or sort is colours.INT:
        return number
    return term(number.payload, sort) if number.op is Op.CONSTANT else to_real(number)


def from_now(sort: ColourSet, delay: Term) -> Term:
    return builtin(CLOCKS[sort]) + as_time(sort, delay)


def stamped(tokens: Term, stamp: Term) -> Term:
    """The multiset with one stamp on all its tokens. The tokens are evaluated first, and the stamp once."""
    summands = operands(tokens, Op.SUM)
    is_repeatable = not (stamp.effects & ~CLOCK or stamp.applies) or len(summands) == 1
    if summands and is_repeatable and all(own.op is Op.TIMES for own in summands):
        counted = [make(Op.TIMES, (own.args[0], builtin("@", own.args[1], stamp))) for own in summands]
        return multiset_sum(counted, Stamped("", tokens.token_sort, stamp.sort))
    items = to_list(tokens)
    each, listed, time = (
        Variable(name, unnamed(sort))
        for name, sort in (("token'", tokens.token_sort), ("tokens'", items.sort), ("stamp'", stamp.sort))
    )
    stamping = make(Op.CLOSURE, (time,), LocalFunction("", [each, time], builtin("@", each, time)))
    mapping = LocalFunction("", [listed, time], builtin("List.map", stamping, listed))
    return to_multiset(make(Op.CALL, (items, stamp), mapping))


def _delayed(sorts: Sorts, tokens: Term, delay: Term) -> Term:
    return stamped(to_multiset(tokens), from_now(sorts.time, delay))
