"""CPN ML for a net that uses `intinf`.

ML keeps `int` and `intinf` apart and the engine has one kind of integer, so a term does not tell which it was
written with. All become `intinf`, and are converted wherever CPN Tools or ML's library wants an `int`.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from hcpn.ml.cpn_tools import INT_RANGE, CpnToolsPrinter, applied
from hcpn.ml.printer import Binds, Printed, Printer
from hcpn.ml.spellings import SPELLINGS
from hcpn.net.declarations import Declaration, collect_declarations
from hcpn.net.net import Net
from hcpn.support.errors import FormatError
from hcpn.terms.basis.numbers import FORMATS
from hcpn.terms.colours import INT, ColourSet, Int, IntInf
from hcpn.terms.functions import Function
from hcpn.terms.operators import Op
from hcpn.terms.references import RunValue
from hcpn.terms.term import Term, Variable
from hcpn.terms.traversal import subterms

_TYPE = "IntInf.int"


def without_idle_intinf(net: Net) -> Sequence[Declaration]:
    """The declarations, less each `intinf` that only unused variables have. CPN Tools puts one in every new net."""
    others = [d for d in net.declarations if not isinstance(d.colour if isinstance(d, Variable) else d, IntInf)]
    if len(others) == len(net.declarations):
        return others
    needed = set(collect_declarations(others, net.modules, (own for each in net.monitors for own in each.terms)))
    return [d for d in net.declarations if d in needed or (isinstance(d, Variable) and d.colour in needed)]


class LargeIntegerPrinter(CpnToolsPrinter):
    def check_patterns(self, patterns: Iterable[Term]) -> None:
        for part in subterms(patterns):
            if part.op is Op.INDEX and part.variables:
                raise FormatError(f"beside intinf, CPN Tools cannot bind through {part}: use a variable of {part.sort}")

    def keyword(self, colour: ColourSet) -> str:
        return "intinf" if isinstance(colour, Int) else super().keyword(colour)

    def type(self, sort: ColourSet) -> Printed:
        return Printed(_TYPE) if isinstance(sort, Int) else super().type(sort)

    def integer(self, value: int) -> str:
        """An integer literal. One beyond `int` is annotated, since ML takes a literal for an `int` by default."""
        digits = Printer.integer(self, value)
        return digits if value in INT_RANGE else f"({digits} : {_TYPE})"

    def delay(self, delay: Term) -> str:
        if delay.sort is not INT or delay.op is Op.CONSTANT:
            return super().delay(delay)
        return "@++" + self.as_time(delay, self.printed(delay)).after_symbol(Binds.APPLICATION)

    def initial(self, declared: RunValue) -> str:
        return f"(({self.term(declared.definition)}) : {self.type(declared.definition.sort).text})"

    def as_time(self, number: Term, printed: Printed) -> Printed:
        return Printer.as_time(self, number, printed)

    def of_time(self, number: Term, printed: Printed) -> Printed:
        return printed

    def of_int(self, printed: Printed) -> Printed:
        return applied("IntInf.fromInt", printed)

    def _body(self, function: Function) -> str:
        return f"(({super()._body(function)}) : {self.type(function.body.sort).text})"

    def node(self, node: Term, args: Sequence[Printed]) -> Printed:
        match node.op:
            case Op.TIMES | Op.INDEX:
                return super().node(node, [_small(node.args[0], args[0]), *args[1:]])
            case Op.NUMBER | Op.LENGTH:
                return applied("IntInf.fromInt", super().node(node, args))
            case Op.TO_REAL:
                return applied("Real.fromLargeInt", args[0])
            case Op.MAX | Op.MIN if node.sort is INT:
                return _from_intinf_library(super().node(node, args))
            case Op.BUILTIN if node.payload.name.startswith("Int."):
                return _from_intinf_library(super().node(node, args))
            case Op.BUILTIN if node.payload.name in FORMATS:
                return super().node(node, [Printed(f"(Option.map IntInf.toInt {args[0].within(Binds.ATOM)})"), args[1]])
            case Op.BUILTIN if node.payload.name not in SPELLINGS:
                return self._converting_call(node, args)
        return super().node(node, args)

    def _converting_call(self, call: Term, args: Sequence[Printed]) -> Printed:
        """A library call, with conversions wherever the function takes or returns an `int`.

        A colour set's own functions take and return its colours unconverted, but number them with `int`.
        """
        function = call.payload
        if function.colour is None or function.name == "col":
            typed = zip(function.parameters, call.args, args, strict=True)
            args = [_small(arg, printed) if sort is INT else printed for sort, arg, printed in typed]
        if function.name == "List.tabulate":
            args = [args[0], Printed(f"({args[1].within(Binds.ATOM)} o IntInf.fromInt)")]
        printed = super().node(call, args)
        is_small = function.result is INT and (function.colour is None or function.name == "ord")
        return applied("IntInf.fromInt", printed) if is_small else printed


def _small(integer: Term, printed: Printed) -> Printed:
    is_literal = integer.op is Op.CONSTANT and integer.payload in INT_RANGE
    return printed if is_literal else applied("IntInf.toInt", printed)


def _from_intinf_library(call: Printed) -> Printed:
    return call._replace(text=call.text.replace("Int.", "IntInf.", 1))
