"""A monitor's statistics so far. The operands are the monitor's name and the function's, as in `Queue.avrg ()`."""

from __future__ import annotations

from collections.abc import Callable

from hcpn.support.errors import FiringError
from hcpn.terms.basis.signatures import Builtin
from hcpn.terms.colours import INT, REAL, STRING, Value
from hcpn.terms.world import HISTORY, current_world

#: The builtin that gives a statistic of each sort.
STATISTICS = {INT: "integer statistic", REAL: "real statistic"}
#: Where CPN Tools' name for a statistic is not that of the attribute in `World.statistics`.
_ATTRIBUTES = {"avrg": "mean", "vari": "variance", "starttime": "start_time", "lasttime": "last_time"}


def _reader(convert: Callable[[Value], Value]) -> Callable[[str, str], Value]:
    def read(monitor: str, name: str) -> Value:
        if (statistics := current_world().statistics.get(monitor)) is None:
            raise FiringError(f"the run has no monitor {monitor} to give its {name}")
        if (value := getattr(statistics, _ATTRIBUTES.get(name, name))) is None or value != value:
            raise FiringError(f"the monitor {monitor} has no {name} yet")
        return convert(value)

    return read


BUILTINS = [
    Builtin(name, [STRING, STRING], sort, _reader(round if sort is INT else float), effects=HISTORY)
    for sort, name in STATISTICS.items()
]
