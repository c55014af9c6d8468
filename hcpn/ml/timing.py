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
from hcpn.terms.stamping import as_time, from_now, stamped
from hcpn.terms.term import Term, term, to_multiset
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


def _delayed(sorts: Sorts, tokens: Term, delay: Term) -> Term:
    return stamped(to_multiset(tokens), from_now(sorts.time, delay))
