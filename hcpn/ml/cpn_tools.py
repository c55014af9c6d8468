"""CPN ML as CPN Tools must have it: legal names, ASCII, safe literals, and no tuple made only of reals."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterable, Iterator, Sequence

from hcpn.ml.ambiguity import has_ambiguous_type
from hcpn.ml.identifiers import (
    BUILT_IN_CONSTANTS,
    BUILT_IN_TYPES,
    BUILT_IN_VALUES,
    Wish,
    field_identifiers,
    identifiers,
)
from hcpn.ml.printer import Binds, NameKind, Printed, Printer
from hcpn.net.declarations import Declaration
from hcpn.net.modules import Code
from hcpn.support.errors import FormatError
from hcpn.terms import colours
from hcpn.terms.colours import INT, REAL, UNIT, ColourSet
from hcpn.terms.functions import Function
from hcpn.terms.inner_sorts import Stamped
from hcpn.terms.operators import Op
from hcpn.terms.term import Term, Variable, as_multiset
from hcpn.terms.traversal import subterms

INT_RANGE = range(-(2**30), 2**30)
#: From here on, the shortest text of a double can lie midway between two, and CPN Tools may then pick the other.
_LEAST_TIE = 2.0**53
_SUBNORMAL_SCALE = 2.0**100
_PADDING = object()

#: Standard ML has no single precision. Halving and doubling are exact, and 24 bits fit in an integer, so this
#: needs no rounding from the compiler. From 2^24 - 1/2 on, a significand would round up to 25 bits.
TO_SINGLE = """\
fun to_single (r : real) : real =
  let
    fun nearest (significand : real) =
      let
        val below = Real.floor significand
        val midway = Real.fromInt below + 0.5
        val is_up = significand > midway orelse (significand >= midway andalso below mod 2 = 1)
      in
        Real.fromInt (if is_up then below + 1 else below)
      end
    fun scaled (significand : real, exponent : int) =
      if exponent > 104 then Real.posInf
      else if significand >= 16777215.5 then scaled (significand / 2.0, exponent + 1) * 2.0
      else if significand < 8388607.75 andalso exponent > ~149 then scaled (significand * 2.0, exponent - 1) / 2.0
      else nearest significand
  in
    if r > 0.0 then scaled (r, 0) else if r < 0.0 then ~1.0 * scaled (~ r, 0) else r
  end;"""


def needs_padding(sort: ColourSet) -> bool:
    """Whether this is a tuple or record of reals alone, which CPN Tools compares by its first component only."""
    return isinstance(sort, colours.Composite) and all(part.sort is REAL for part in sort.components)


class Names:
    """A net's declarations, with the integers that padding needs, and an identifier for each name in them."""

    def __init__(
        self, declarations: Sequence[Declaration], padding: ColourSet = INT, terms: Iterable[Term] = ()
    ) -> None:
        """No identifier will hide a random function that the declarations or the `terms` call."""
        self.padding = padding
        colour_sets = [declared for declared in declarations if isinstance(declared, ColourSet)]
        self.declarations = list(declarations)
        if any(map(needs_padding, colour_sets)):
            others = (d for d in declarations if not (isinstance(d, ColourSet) and d == self.padding))
            self.declarations = [self.padding, *others]
        records = [colour for colour in colour_sets if isinstance(colour, colours.Record)]
        fields: dict[object, str] = {field: field for record in records for field in record.fields}
        self.fields = field_identifiers(fields | {_PADDING: "row"})
        # One name space for all the rest, so that no constructor or parameter can capture anything.
        wishes = dict(wish for declared in self.declarations for wish in _wishes(declared))
        bodies = (declared.body for declared in declarations if isinstance(declared, Function))
        drawing = subterms(own for own in (*bodies, *terms) if own.effects)
        if called := {part.payload.name for part in drawing if part.op is Op.BUILTIN}:
            wishes = {key: Wish(name, {*reserved, *called}) for key, (name, reserved) in wishes.items()}
        self.declared = identifiers(wishes)
        #: The names that are not their own identifiers, as `Respelling` takes them.
        self.respelt = {f"#{self.fields[key]}": name for key, name in fields.items() if self.fields[key] != name}
        self.respelt |= {self.declared[key]: name for key, (name, _) in wishes.items() if self.declared[key] != name}
        recursive = (d.name for d in declarations if isinstance(d, Function) and d.itself is not None)
        self.declared |= {("variable", name): self.declared["function", name] for name in recursive}
        self._local: dict[tuple[NameKind, str], str] = {}

    def identifier(self, kind: NameKind, name: str) -> str:
        """The identifier for a name. A local name gets a prime and a number, so that it differs from all declared."""
        known = self.fields.get(name) if kind == "field" else self.declared.get((kind, name))
        if known is None and (known := self._local.get((kind, name))) is None:
            stem = identifiers({name: Wish(name.partition("'")[0])})[name]
            known = self._local[kind, name] = f"{stem}'{len(self._local) + 1}"
        return known


def _wishes(declared: Declaration) -> Iterator[tuple[object, Wish]]:
    if isinstance(declared, Variable):
        yield ("variable", declared.name), Wish(declared.name, BUILT_IN_VALUES)
    elif isinstance(declared, Function):
        yield ("function", declared.name), Wish(declared.name, BUILT_IN_VALUES)
        for parameter in declared.parameters:
            yield from _wishes(parameter)
    else:
        # The editor counts black tokens on any place of a colour set that is named UNIT.
        is_misleading = declared.name == UNIT.name and declared.sort is not UNIT
        yield declared, Wish(declared.name, {UNIT.name} if is_misleading else BUILT_IN_TYPES)
        yield from (((declared, name), Wish(name, BUILT_IN_CONSTANTS)) for name in _constructors(declared))


def _constructors(colour: ColourSet) -> Sequence[str]:
    match colour:
        case colours.Enumeration():
            return colour.constants
        case colours.Union():
            return list(colour.payloads)
        case colours.Index():
            return [colour.constructor]
    return []


class CpnToolsPrinter(Printer):
    def __init__(self, names: Names, real_time: bool = False) -> None:
        super().__init__(real_time)
        self._names = names

    def tokens_on(self, colour: ColourSet, tokens: Term) -> str:
        """An inscription or a marking as text. On a place of lists it says whether it is one token or a multiset."""
        if not isinstance(colour.sort, colours.List):
            return self.term(tokens)
        tokens = as_multiset(tokens)
        is_evident = not has_ambiguous_type(tokens) or (
            tokens.op is Op.TIMES and not isinstance(colour.sort.element, colours.List)
        )
        kind = "tms" if isinstance(tokens.token_sort, Stamped) else "ms"
        return self.term(tokens) if is_evident else f"({self.term(tokens)} : {self.colour(colour)} {kind})"

    def arc(self, colour: ColourSet, inscription: Term, delay: Term | None) -> str:
        if delay is not None and isinstance(inscription.token_sort, Stamped):
            raise FormatError(f"in CPN Tools, the tokens {inscription} cannot have both stamps and a delay")
        return self.tokens_on(colour, inscription) + ("" if delay is None else f" {self.delay(delay)}")

    def delay(self, delay: Term) -> str:
        if delay.op is Op.CONSTANT and delay.sort is INT and delay.payload not in INT_RANGE:
            return "@++" + self.as_time(delay, Printed(Printer.integer(self, delay.payload))).after_symbol(Binds.ATOM)
        return super().delay(delay)

    def action(self, code: Code) -> str:
        """An action's results are no colour, so they have no padding."""
        if len(code.outputs) < 2 or not needs_padding(code.action.sort):
            return super().action(code)
        if code.action.op is Op.TUPLE:
            return f"({', '.join(map(self.term, code.action.args))})"
        results = ", ".join(f"r''{position}" for position in range(len(code.outputs)))
        return f"let val ({results}, _) = {self.term(code.action)} in ({results}) end"

    def printed(self, root: Term) -> Printed:
        """A constant stamp is an `IntInf.int`, so it is not held to the range of `int`."""
        if root not in self._printed and root.op is Op.BUILTIN and root.payload.name == "@":
            colour, stamp = root.args
            if stamp.op is Op.CONSTANT and stamp.sort is INT:
                digits = Printed(Printer.integer(self, stamp.payload))
                self._printed[root] = self.node(root, [self.printed(colour), digits])
        return super().printed(root)

    def as_time(self, number: Term, printed: Printed) -> Printed:
        if self.real_time or number.op is Op.CONSTANT:
            return super().as_time(number, printed)
        return applied("IntInf.fromInt", printed)

    def of_time(self, number: Term, printed: Printed) -> Printed:
        return applied("IntInf.toInt", printed) if number.sort is INT else printed

    def check_handler(self, exception: str) -> None:
        if exception in ("Fail", "Match", "Bind"):
            raise FormatError(f"a handler of {exception} cannot be written, since hcpn writes other exceptions as Fail")

    def check_patterns(self, patterns: Iterable[Term]) -> None:
        """Refuse the input inscriptions whose printed text CPN Tools would not take for a pattern."""

    def components(self, colour: colours.Composite) -> list[str]:
        """The colour sets of a product or record, with its padding."""
        return [self.colour(part) for part in (*colour.components, *[self._names.padding] * needs_padding(colour))]

    def component_types(self, sort: ColourSet) -> list[Printed]:
        padding = [self.type(INT)] if needs_padding(sort) else []
        return [*super().component_types(sort), *padding]

    def fields(self, record: colours.Record) -> list[str]:
        return [*super().fields(record), *[self._names.fields[_PADDING]] * needs_padding(record)]

    def argument_pattern(self, parameters: Sequence[Variable]) -> list[str]:
        is_padded = len(parameters) > 1 and all(parameter.sort is REAL for parameter in parameters)
        return [*super().argument_pattern(parameters), *[f"_ : {self.type(INT).text}"] * is_padded]

    def name(self, kind: NameKind, name: str) -> str:
        return self._names.identifier(kind, name)

    def colour(self, colour: ColourSet) -> str:
        return self._names.declared[colour]

    def constructor(self, owner: ColourSet, name: str) -> str:
        return self._names.declared[owner, name] if owner.name else name

    def integer(self, value: int) -> str:
        if value not in INT_RANGE:
            shown = value if abs(value) < 10**30 else f"of {value.bit_length():,} bits"
            raise FormatError(f"the integer {shown} does not fit in the 31 bits that CPN Tools has; PNML can hold it")
        return super().integer(value)

    def real(self, value: float) -> str:
        if 0 < abs(value) < sys.float_info.min:
            # A subnormal literal aborts compilation. This quotient is exact.
            return f"({self.real(value * _SUBNORMAL_SCALE)} / {self.real(_SUBNORMAL_SCALE)})"
        if _LEAST_TIE <= abs(value) < math.inf:
            return f"{value:.16E}".replace("+", "").replace("-", "~")
        return super().real(value)

    def string(self, value: str) -> str:
        """A string literal of the text's UTF-8 bytes. An ML string is bytes, and UTF-8 keeps the order of strings."""
        return '"' + "".join(map(_character, value.encode(errors="surrogatepass"))) + '"'

    def colour_definition(self, colour: ColourSet) -> str:
        match colour:
            case colours.Product():
                return "product " + " * ".join(self.components(colour))
            case colours.Record():
                fields = zip(self.fields(colour), self.components(colour), strict=True)
                return "record " + " * ".join(f"{field} : {part}" for field, part in fields)
        return super().colour_definition(colour)

    def node(self, node: Term, args: Sequence[Printed]) -> Printed:
        if node.op is Op.BUILTIN and args:
            args = _unpadded_operands(node, args)
        printed = super().node(node, args)
        if node.op is Op.TUPLE and needs_padding(node.sort):
            return Printed(printed.text.removesuffix(")") + ", 0)")
        if node.op is Op.RECORD and needs_padding(node.sort):
            return Printed(printed.text.removesuffix("}") + f", {self._names.fields[_PADDING]} = 0}}")
        return printed


def applied(function: str, argument: Printed) -> Printed:
    return Printed(f"{function} {argument.within(Binds.ATOM)}", Binds.APPLICATION)


def _unpadded_operands(call: Term, args: Sequence[Printed]) -> Sequence[Printed]:
    """The operands of a library call, adapted to the tuples that the library makes, which have no padding."""
    name, first = call.payload.name, call.args[0].sort
    if name in ("List.foldl", "List.foldr", "ListPair.map", "sort") and needs_padding(first.parts[0]):
        return [Printed(f"(fn (a', b') => {args[0].within(Binds.ATOM)} (a', b', 0))"), *args[1:]]
    made = {"ListPair.zip": call.sort, "mult": call.sort, "ListPair.unzip": first}.get(name)
    if made and needs_padding(made.parts[0]):
        raise FormatError(f"{name} works on tuples of nothing but reals, which CPN Tools compares wrongly")
    return args


def _character(byte: int) -> str:
    if byte in b'"\\':
        return "\\" + chr(byte)
    return chr(byte) if 32 <= byte < 127 else f"\\{byte:03}"
