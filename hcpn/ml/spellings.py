"""The builtins that CPN ML does not write as a call: stamps, references, sequences, loops and handlers."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import Protocol

from hcpn.ml.printed import Binds, Printed
from hcpn.terms.basis.clock import CLOCKS
from hcpn.terms.basis.control import ANY_EXCEPTION, reason_for
from hcpn.terms.basis.numbers import FORMATS
from hcpn.terms.basis.statistics import STATISTICS
from hcpn.terms.colours import INT, REAL
from hcpn.terms.term import Term, term

#: The exceptions that the library raises, and so ML knows without a declaration.
EXCEPTIONS = frozenset(
    """Bind Chr Div Domain Empty Fail Match Option Overflow Size Subscript Subtract no_singleton Bernoulli Beta Binomial
    Chisq Discrete Erlang Exponential Gamma Normal Poisson Rayleigh Student Uniform Weibull""".split()  # noqa: SIM905
)


class Printer(Protocol):
    """What these spellings ask of a printer."""

    def term(self, root: Term) -> str: ...
    def body_of(self, closure: Term) -> Printed: ...
    def as_time(self, number: Term, printed: Printed) -> Printed: ...
    def of_time(self, number: Term, printed: Printed) -> Printed: ...
    def of_int(self, printed: Printed) -> Printed: ...
    def check_handler(self, exception: str) -> None: ...


def structure_of(monitor: str) -> str:
    """The name of the structure that has a monitor's statistics."""
    return re.sub(r"\s+", "_", monitor.strip())


def _stamped(printer: Printer, node: Term, args: Sequence[Printed]) -> Printed:
    stamp = printer.as_time(node.args[1], args[1]).after_symbol(Binds.ATOM)
    return Printed(f"{args[0].within(Binds.APPLICATION)}@{stamp}", Binds.STAMP)


def _stamp(printer: Printer, node: Term, args: Sequence[Printed]) -> Printed:
    return printer.of_time(node, Printed(f"(case {args[0].within(Binds.OR)} of _ @ v' => v')"))


def _clock(printer: Printer, node: Term, _: Sequence[Printed]) -> Printed:
    return printer.of_time(node, Printed("step()" if node.payload.name == "step" else "time()", Binds.APPLICATION))


def _statistic(printer: Printer, node: Term, _: Sequence[Printed]) -> Printed:
    monitor, name = (arg.payload for arg in node.args)
    call = Printed(f"{structure_of(monitor)}.{name}()", Binds.APPLICATION)
    return printer.of_int(call) if name == "count" else printer.of_time(node, call)


def _sequence(_: Printer, node: Term, args: Sequence[Printed]) -> Printed:
    continues = node.args[0].payload is node.payload
    return Printed(f"({args[0].text[1:-1] if continues else args[0].text}; {args[1].text})")


def _loop(printer: Printer, node: Term, _: Sequence[Printed]) -> Printed:
    test, body = map(printer.body_of, node.args)
    return Printed(f"(while {test.within(Binds.OR)} do {body.text})")


def _handled(printer: Printer, node: Term, _: Sequence[Printed]) -> Printed:
    rules = []
    for name, handler in (pair.args for pair in node.args[1].args):
        body = printer.body_of(handler).within(Binds.OR)
        rules += [f"{pattern} => {body}" for pattern in _patterns(printer, name.payload, handler)]
    return Printed(f"({printer.body_of(node.args[0]).within(Binds.OR)} handle {' | '.join(rules)})")


def _patterns(printer: Printer, exception: str, handler: Term) -> list[str]:
    """What catches an exception: its own name where the library raises it, and the `Fail` that stands for it."""
    printer.check_handler(exception)
    if exception == "Fail":
        return [f"Fail {printer.term(handler.payload.parameters[0])}"]
    if exception == ANY_EXCEPTION:
        return [exception]
    return [*[exception] * (exception in EXCEPTIONS), f"Fail {printer.term(term(reason_for(exception)))}"]


def _formatted(_: Printer, node: Term, args: Sequence[Printed]) -> Printed:
    digits, real = (arg.within(Binds.ATOM) for arg in args)
    return Printed(f"Real.fmt ({node.payload.name} {digits}) {real}", Binds.APPLICATION)


SPELLINGS: dict[str, Callable[[Printer, Term, Sequence[Printed]], Printed]] = {
    "@": _stamped,
    "stamp of": _stamp,
    **dict.fromkeys([CLOCKS[INT], CLOCKS[REAL], "step"], _clock),
    **dict.fromkeys(STATISTICS.values(), _statistic),
    "!": lambda _, __, args: Printed(f"!{args[0].after_symbol(Binds.ATOM)}", Binds.APPLICATION),
    **dict.fromkeys(FORMATS, _formatted),
    ";": _sequence,
    "while": _loop,
    "handle": _handled,
}
