"""The library's functions of model time."""

from __future__ import annotations

from hcpn.terms.basis.signatures import A, B, Builtin
from hcpn.terms.colours import INT, REAL
from hcpn.terms.inner_sorts import Stamped
from hcpn.terms.world import CLOCK, HISTORY, current_world

#: The name of the clock, by the sort of the net's time. In CPN ML both are `time ()`.
CLOCKS = {INT: "time", REAL: "Real.time"}

BUILTINS = [
    *(Builtin(name, [], sort, lambda: current_world().clock, effects=CLOCK) for sort, name in CLOCKS.items()),
    Builtin("step", [], INT, lambda: current_world().steps, effects=HISTORY),
    Builtin("@", [A, B], Stamped("", A, B), lambda colour, time: (colour, time), "infix"),
    Builtin("ModelTime.col", [Stamped("", A, B)], A, lambda token: token[0]),
    Builtin("stamp of", [Stamped("", A, B)], B, lambda token: token[1]),
]
