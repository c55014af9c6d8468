"""Terms, colours and declarations as CPN ML text.

`Printer` keeps the net's own names, for people to read. Subclasses change the spelling for a file or a figure.
"""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Sequence
from typing import Literal, TypeAlias

from hcpn.ml.ambiguity import ambiguous_operand, has_ambiguous_type
from hcpn.ml.printed import Binds, Printed
from hcpn.ml.spellings import SPELLINGS
from hcpn.net.declarations import Declaration
from hcpn.net.modules import Code
from hcpn.support.display import as_text
from hcpn.terms import colours
from hcpn.terms.colours import ColourSet, Value
from hcpn.terms.functions import Function, Subset, to_real
from hcpn.terms.inner_sorts import BUILT_IN, Char, FunctionSort, ReferenceSort, Stamped
from hcpn.terms.multiset import Multiset
from hcpn.terms.operators import COMPARISONS, Op
from hcpn.terms.python import PythonFunction
from hcpn.terms.references import Reference, RunValue
from hcpn.terms.term import Term, Variable, term

__all__ = ["Binds", "NameKind", "Printed", "Printer", "guard_text"]

NameKind: TypeAlias = Literal["colour", "variable", "function", "field", "constructor"]


_INFIX = {
    Op.OR: ("orelse", Binds.OR),
    Op.AND: ("andalso", Binds.AND),
    **{op: (op.value, Binds.COMPARISON) for op in COMPARISONS},
    **{op: (op.value, Binds.ADDITION) for op in (Op.ADD, Op.SUBTRACT)},
    **{op: (op.value, Binds.MULTIPLICATION) for op in (Op.MULTIPLY, Op.DIVIDE, Op.DIV, Op.MOD)},
}
_PREFIX = {
    Op.NOT: "not",
    Op.NEGATE: "~",
    Op.ABS: "abs",
    Op.EXP: "Math.exp",
    Op.TO_REAL: "Real.fromInt",
    Op.TO_SINGLE: "to_single",
    Op.HEAD: "List.hd",
    Op.TAIL: "List.tl",
    Op.LENGTH: "List.length",
}
#: Operators whose result does not tell the sort of their operands.
_FORGETFUL = frozenset({Op.LENGTH, Op.EQ, Op.NE, Op.FIELD, Op.IS_VARIANT, Op.BUILTIN})
_PRIMITIVE_TYPES = {
    colours.Unit: "unit",
    colours.Bool: "bool",
    colours.Int: "int",
    colours.IntInf: "intinf",
    colours.Real: "real",
    colours.String: "string",
    Char: "char",
}
_INFIX_BUILTINS = {
    "--": Binds.ADDITION,
    "**": Binds.MULTIPLICATION,
    **dict.fromkeys(["==", "<<=", ":="], Binds.MULTISET_COMPARISON),
}


class Printer:
    """Prints terms and declarations. It memoises each term, so keep one printer for a whole net."""

    def __init__(self, real_time: bool = False) -> None:
        self.real_time = real_time
        self._printed: dict[Term, Printed] = {}

    def term(self, root: Term) -> str:
        return self.printed(root).text

    def printed(self, root: Term) -> Printed:
        if root not in self._printed:
            self._printed[root] = self.node(root, [self.printed(arg) for arg in root.args])
        return self._printed[root]

    def guard(self, items: Sequence[Term]) -> str:
        return guard_text(list(map(self.term, items)))

    def delay(self, delay: Term) -> str:
        """A transition's delay, or the end of an arc's text. `@+` takes an integer, and `@++` a real."""
        operator = "@++" if delay.sort is colours.REAL else "@+"
        return operator + self.printed(delay).after_symbol(Binds.APPLICATION)

    def arc(self, colour: ColourSet, inscription: Term, delay: Term | None) -> str:
        """The text of an arc at a place of this colour set."""
        tokens = self.printed(inscription)
        return tokens.text if delay is None else f"{tokens.within(Binds.MULTIPLICITY)} {self.delay(delay)}"

    def code(self, code: Code) -> str:
        inputs = sorted(code.action.variables, key=lambda variable: variable.name)
        listed = {"input": inputs, "output": code.outputs}
        lines = [f"{word} ({', '.join(map(self.term, own))});" for word, own in listed.items() if own]
        return "\n".join([*lines, f"action {self.action(code)};"])

    def action(self, code: Code) -> str:
        return self.term(code.action)

    def initial(self, declared: RunValue) -> str:
        """The definition of a reference or a run value, with its type unless ML can surely infer that."""
        made = declared.definition
        is_evident = not made.may_fail or (made.op is Op.BUILTIN and made.payload.result is made.sort)
        printed = self.printed(made)
        return (printed if is_evident and not has_ambiguous_type(made) else self._annotated(made, printed)).text

    def print_as(self, variable: Variable, text: str) -> None:
        """Give a variable this text in all terms that are yet to be printed."""
        self._printed[variable] = Printed(text)

    def value(self, value: Value, colour: ColourSet) -> str:
        return self.term(term(value, colour))

    def tokens(self, tokens: Multiset, colour: ColourSet, has_stamps: bool = True) -> str:
        """The contents of a place of this colour set. Those of a timed one may be given as colours alone."""
        counted, is_timed = [], colour.timed and has_stamps
        for token, count in sorted(tokens.items()):
            own, stamp = (token[0], f"@{self.term(term(token[1]))}") if is_timed else (token, "")
            counted.append(self._times(Printed(str(count)), Printed(self.value(own, colour))).text + stamp)
        return (" +++ " if is_timed else " ++ ").join(counted) or "empty"

    def declaration(self, declaration: Declaration) -> str:
        if isinstance(declaration, Variable):
            return f"var {self._typed(declaration)};"
        if isinstance(declaration, PythonFunction):
            sets = [*([own.colour for own in declaration.parameters] or [colours.UNIT]), declaration.result]
            *taken, result = (self.colour(own) if own.name else self.type(own).text for own in sets)
            return f"val {self.name('function', declaration.name)} : {' * '.join(taken)} -> {result}; (* Python *)"
        if isinstance(declaration, RunValue):
            keyword = "globref" if isinstance(declaration, Reference) else "val"
            return f"{keyword} {self.name('function', declaration.name)} = {self.initial(declaration)};"
        if isinstance(declaration, Function):
            name, body = self.name("function", declaration.name), self._body(declaration)
            if declaration.itself is not None:
                return f"{self._recursive(declaration, declaration.parameters)};"
            parameters = ", ".join(map(self._typed, declaration.parameters))
            is_applied = parameters or declaration.is_procedure
            return f"fun {name} ({parameters}) = {body};" if is_applied else f"val {name} = {body};"
        return (
            f"colset {self.colour(declaration)} = {self.colour_definition(declaration)}{' timed' * declaration.timed};"
        )

    def name(self, kind: NameKind, name: str) -> str:
        return name

    def colour(self, colour: ColourSet) -> str:
        return self.name("colour", colour.name)

    def type(self, sort: ColourSet) -> Printed:
        """A sort as an ML type."""
        if sort.name and sort not in BUILT_IN:
            return Printed(self.colour(sort))
        parts = self.component_types(sort)
        match sort:
            case colours.Product():
                return Printed(" * ".join(part.within(Binds.APPLICATION) for part in parts), Binds.MULTIPLICATION)
            case colours.Record():
                fields = zip(self.fields(sort), parts, strict=True)
                return Printed("{" + ", ".join(f"{field} : {part.text}" for field, part in fields) + "}")
            case colours.List() | colours.MultisetSort() | colours.Union():
                kind = "option" if isinstance(sort, colours.Union) else "list"
                return Printed(f"{parts[0].within(Binds.APPLICATION)} {kind}", Binds.APPLICATION)
            case ReferenceSort() | Stamped():
                kind = "ref" if isinstance(sort, ReferenceSort) else "ModelTime.timed"
                return Printed(f"{parts[0].within(Binds.APPLICATION)} {kind}", Binds.APPLICATION)
            case FunctionSort():
                return Printed(f"{parts[0].within(Binds.OR)} -> {parts[1].text}", Binds.CONDITIONAL)
        return Printed(_PRIMITIVE_TYPES[type(sort)])

    def component_types(self, sort: ColourSet) -> list[Printed]:
        return list(map(self.type, sort.parts))

    def fields(self, record: colours.Record) -> list[str]:
        return [self.name("field", field) for field in record.fields]

    def argument_pattern(self, parameters: Sequence[Variable]) -> list[str]:
        """The parameters of a function that is used as a value, and so takes them as one tuple."""
        return list(map(self._typed, parameters))

    def constructor(self, owner: ColourSet, name: str) -> str:
        """A constant, tag or index constructor. Two colour sets may each have one of the same name."""
        return self.name("constructor", name)

    def integer(self, value: int) -> str:
        return str(value).replace("-", "~")

    def real(self, value: float) -> str:
        if math.isinf(value):
            return "Real.posInf" if value > 0 else "Real.negInf"
        mantissa, _, exponent = repr(value).partition("e")
        return (f"{mantissa}E{int(exponent)}" if exponent else mantissa).replace("-", "~")

    def string(self, value: str) -> str:
        return json.dumps(value, ensure_ascii=False)

    def colour_definition(self, colour: ColourSet) -> str:
        """What follows `colset NAME =`."""
        match colour:
            case colours.Index():
                constructor = self.constructor(colour, colour.constructor)
                return f"index {constructor} with {self._range(colour.low, colour.high)}"
            case colours.Int(low=int(low), high=int(high)):
                return f"{self.keyword(colour)} with {self._range(low, high)}"
            case colours.Enumeration():
                return "with " + " | ".join(self.constructor(colour, constant) for constant in colour.constants)
            case colours.Product():
                return "product " + " * ".join(map(self.colour, colour.components))
            case colours.Record():
                fields = zip(colour.fields, colour.components, strict=True)
                return "record " + " * ".join(f"{self.name('field', f)} : {self.colour(c)}" for f, c in fields)
            case colours.Union():
                return "union " + " + ".join(
                    self.constructor(colour, tag) + (f" : {self.colour(payload)}" if payload else "")
                    for tag, payload in colour.variants
                )
            case colours.List():
                return f"list {self.colour(colour.element)}"
            case Subset():
                return f"subset {self.colour(colour.parent)} by {self.name('function', colour.predicate.name)}"
            case colours.Alias():
                return self.colour(colour.parent)
        return self.keyword(colour)

    def keyword(self, colour: ColourSet) -> str:
        """What declares a colour set that has no parts."""
        return _PRIMITIVE_TYPES[type(colour)]

    def node(self, node: Term, args: Sequence[Printed]) -> Printed:
        """One term, given its printed operands."""
        if node.op in _FORGETFUL and (position := ambiguous_operand(node)) is not None:
            args = [*args[:position], self._annotated(node.args[position], args[position]), *args[position + 1 :]]
        if node.op in _INFIX:
            return self.infix(*_INFIX[node.op], args)
        if node.op in _PREFIX:
            return Printed(f"{_PREFIX[node.op]} {args[0].within(Binds.ATOM)}", Binds.APPLICATION)
        return _SPELLINGS[node.op](self, node, args)

    def infix(self, symbol: str, binds: Binds, args: Sequence[Printed]) -> Printed:
        """Operands joined by an infix operator. It associates to the left, so the order of real additions is kept."""
        first = args[0].within(binds + (binds is Binds.COMPARISON))
        return Printed(f" {symbol} ".join([first, *(arg.within(binds + 1) for arg in args[1:])]), binds)

    def as_time(self, number: Term, printed: Printed) -> Printed:
        """A number where ML wants the type of the clock."""
        if not (self.real_time and number.sort is colours.INT):
            return printed
        return self.printed(term(number.payload, colours.REAL) if number.op is Op.CONSTANT else to_real(number))

    def of_time(self, number: Term, printed: Printed) -> Printed:
        """A number that CPN Tools gives as an `IntInf.int` or a real, as the term's own type."""
        return printed

    def of_int(self, printed: Printed) -> Printed:
        """A number that CPN Tools gives as an `int`, as the term's own type."""
        return printed

    def check_handler(self, exception: str) -> None:
        """Refuse a handler whose text would not catch the same as its term."""

    def body_of(self, closure: Term) -> Printed:
        """The body of a local function, where it is run in place."""
        captured = closure.payload.parameters[len(closure.payload.parameters) - len(closure.args) :]
        return self._let(captured, closure, list(map(self.printed, closure.args)), self.printed(closure.payload.body))

    def _annotated(self, node: Term, printed: Printed) -> Printed:
        return Printed(f"({printed.within(Binds.COMPARISON)} : {self.type(node.sort).text})")

    def _body(self, function: Function) -> str:
        """A function's body as text. A comparison of an optional real is one `case`, where its parts would make two."""
        if function.comparison is None:
            return self.term(function.body)
        (union, number_tag, missing_tag), op, passes_missing = function.comparison
        value, threshold = map(self.term, function.parameters)
        number = "v''" if threshold == "v'" else "v'"
        on_number = f"{self.constructor(union, number_tag)} {number} => {number} {op} {threshold}"
        return f"case {value} of {on_number} | {self.constructor(union, missing_tag)} => {str(passes_missing).lower()}"

    def _typed(self, variable: Variable) -> str:
        colour = variable.colour
        return f"{self.term(variable)} : {self.colour(colour) if colour.name else self.type(colour).text}"

    def _recursive(self, function: Function, own: Sequence[Variable]) -> str:
        name = self.name("variable" if function.is_local else "function", function.name)
        parameters, result = ", ".join(self.argument_pattern(own)), self.type(function.body.sort).text
        return f"fun {name} ({parameters}) : {result} = {self.term(function.body)}"

    def _let(self, parameters: Sequence[Variable], node: Term, args: Sequence[Printed], body: Printed) -> Printed:
        """The body in a `let` that binds each parameter to its operand, unless the two are one variable."""
        bound = zip(parameters, node.args, args, strict=True)
        values = " and ".join(f"{self.term(name)} = {printed.text}" for name, arg, printed in bound if arg is not name)
        return Printed(f"let val {values} in {body.text} end") if values else body

    def _closure(self, node: Term, args: Sequence[Printed]) -> Printed:
        function = node.payload
        if not function.is_local:
            return Printed(self.name("function", function.name))
        count = len(function.parameters) - len(args)
        own, captured = function.parameters[:count], function.parameters[count:]
        if function.itself is None:
            value = f"(fn ({', '.join(self.argument_pattern(own))}) => {self.term(function.body)})"
        else:
            value = f"let {self._recursive(function, own)} in {self.term(function.itself)} end"
        return self._let(captured, node, args, Printed(value))

    def _builtin(self, node: Term, args: Sequence[Printed]) -> Printed:
        name, owner = node.payload.name, node.payload.colour
        if name == "raise":
            return Printed(f"(raise Fail {args[0].within(Binds.ATOM)})")
        if name in SPELLINGS:
            return SPELLINGS[name](self, node, args)
        if node.payload.form == "infix":
            return self.infix(name, _INFIX_BUILTINS[name], args)
        if node.payload.form == "curried":
            return Printed(" ".join([name, *(arg.within(Binds.ATOM) for arg in args)]), Binds.APPLICATION)
        return _applied(name if owner is None else f"{self.colour(owner)}.{name}", args or [Printed("")])

    def _variable(self, node: Term, _: Sequence[Printed]) -> Printed:
        return Printed(self.name("variable", node.payload[0]))

    def _range(self, low: int, high: int) -> str:
        return f"{self.integer(low)}..{' ' * (high < 0)}{self.integer(high)}"

    def _constant(self, node: Term, _: Sequence[Printed]) -> Printed:
        match node.sort:
            case colours.Real():
                return Printed(self.real(node.payload))
            case colours.Int():
                return Printed(self.integer(node.payload))
            case colours.String():
                return Printed(self.string(node.payload))
            case Char():
                return Printed(f"#{self.string(node.payload)}")
            case colours.Enumeration():
                return Printed(self.constructor(node.sort, node.payload))
        return Printed(str(node.payload).lower())

    def _call(self, node: Term, args: Sequence[Printed]) -> Printed:
        function = node.payload
        if function.is_local:
            return self._let(function.parameters, node, args, self.printed(function.body))
        takes_unit = function.is_procedure or [arg.text for arg in args] == ["()"]
        return _applied(self.name("function", function.name), [Printed("")] if takes_unit else args)

    def _extreme(self, node: Term, args: Sequence[Printed]) -> Printed:
        return _applied(f"{'Real' if node.sort is colours.REAL else 'Int'}.{node.op}", args)

    def _record(self, node: Term, args: Sequence[Printed]) -> Printed:
        fields = zip(node.payload.fields, args, strict=True)
        return Printed("{" + ", ".join(f"{self.name('field', field)} = {arg.text}" for field, arg in fields) + "}")

    def _field(self, node: Term, args: Sequence[Printed]) -> Printed:
        owner = node.args[0].sort
        label = (
            self.name("field", owner.fields[node.payload]) if isinstance(owner, colours.Record) else node.payload + 1
        )
        return Printed(f"#{label} {args[0].within(Binds.ATOM)}", Binds.APPLICATION)

    def _is_variant(self, node: Term, args: Sequence[Printed]) -> Printed:
        union = node.args[0].sort
        assert isinstance(union, colours.Union)
        pattern = self.constructor(union, node.payload) + " _" * bool(union.payloads[node.payload])
        return _case(args[0], f"{pattern} => true" + " | _ => false" * (len(union.variants) > 1))

    def _payload(self, node: Term, args: Sequence[Printed]) -> Printed:
        return _case(args[0], f"{self.constructor(node.args[0].sort, node.payload)} v' => v'")

    def _number(self, node: Term, args: Sequence[Printed]) -> Printed:
        index = node.args[0].sort
        assert isinstance(index, colours.Index)
        return _case(args[0], f"{self.constructor(index, index.constructor)} v' => v'")

    def _concat(self, node: Term, args: Sequence[Printed]) -> Printed:
        if node.sort is colours.STRING:
            return self.infix("^", Binds.ADDITION, args)
        return Printed(" ^^ ".join(arg.within(Binds.APPLICATION) for arg in args), Binds.CONDITIONAL)

    def _sum(self, node: Term, args: Sequence[Printed]) -> Printed:
        symbol = "+++" if isinstance(node.token_sort, Stamped) else "++"
        return self.infix(symbol, Binds.ADDITION, args) if args else Printed("empty")

    def _times(self, count: Printed, token: Printed) -> Printed:
        operand = token.after_symbol(Binds.STAMP)
        return Printed(f"{count.within(Binds.ATOM)}`{operand}", Binds.MULTIPLICITY)


@as_text.register
def _term_as_text(root: Term) -> str:
    return Printer().term(root)


def guard_text(items: Sequence[str]) -> str:
    return f"[{', '.join(items)}]" if items else ""


def _listed(args: Sequence[Printed]) -> str:
    return ", ".join(arg.text for arg in args)


def _applied(function: str, args: Sequence[Printed]) -> Printed:
    return Printed(f"{function}({_listed(args)})", Binds.APPLICATION) if args else Printed(function)


def _case(subject: Printed, clauses: str) -> Printed:
    return Printed(f"(case {subject.within(Binds.OR)} of {clauses})")


def _conditional(args: Sequence[Printed]) -> Printed:
    test, then, otherwise = args
    return Printed(f"if {test.within(Binds.OR)} then {then.within(Binds.OR)} else {otherwise.text}", Binds.CONDITIONAL)


_SPELLINGS: dict[Op, Callable[[Printer, Term, Sequence[Printed]], Printed]] = {
    Op.CONSTANT: Printer._constant,
    Op.VARIABLE: Printer._variable,
    Op.CALL: Printer._call,
    Op.BUILTIN: Printer._builtin,
    Op.CLOSURE: Printer._closure,
    Op.APPLY: lambda _, __, args: Printed(" ".join(arg.within(Binds.ATOM) for arg in args), Binds.APPLICATION),
    **dict.fromkeys([Op.TO_LIST, Op.TO_MULTISET], lambda _, __, args: args[0]),
    Op.TUPLE: lambda _, __, args: Printed(f"({_listed(args)})"),
    Op.RECORD: Printer._record,
    Op.FIELD: Printer._field,
    Op.VARIANT: lambda printer, node, args: _applied(printer.constructor(*node.payload), args),
    Op.IS_VARIANT: Printer._is_variant,
    Op.PAYLOAD: Printer._payload,
    Op.INDEX: lambda printer, node, args: _applied(printer.constructor(node.sort, node.payload.constructor), args),
    Op.NUMBER: Printer._number,
    Op.LIST: lambda _, __, args: Printed(f"[{_listed(args)}]"),
    Op.CONS: lambda _, __, args: Printed(
        f"{args[0].within(Binds.ADDITION)} :: {args[1].within(Binds.CONS)}", Binds.CONS
    ),
    Op.CONCAT: Printer._concat,
    Op.IF: lambda _, __, args: _conditional(args),
    Op.MAX: Printer._extreme,
    Op.MIN: Printer._extreme,
    Op.TIMES: lambda printer, _, args: printer._times(*args),
    Op.SUM: Printer._sum,
    Op.ALL: lambda printer, node, _: Printed(f"{printer.colour(node.payload)}.all()", Binds.APPLICATION),
}
