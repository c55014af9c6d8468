"""CPN ML text as syntax, with lark."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedInput, UnexpectedToken

from hcpn.ml import syntax
from hcpn.ml.literals import literal
from hcpn.ml.syntax import Annotation, Apply, Clause, Colset, Fault, Fn, Literal, Name, Node
from hcpn.terms.colours import UNIT

_PRECEDENCE = {
    operator: level
    for level, operators in {
        0: "before",
        3: ":= o == <><> != << >> <<= >>= <<== >>==",
        4: "= <> < <= > >=",
        5: ":: ^^",
        6: "+ - ^ ++ -- +++",
        7: "* / div mod ** // % @+ @++ @@+",
        8: "`",
        9: "@",
    }.items()
    for operator in operators.split()
}
_TO_THE_RIGHT = 5
_MODULES = re.compile(r"(?:^|;|\n)\s*(structure|signature|functor|abstype|open|infixr?|nonfix)\s")


def parse_expression(text: str) -> Node:
    node: Node = _parse(text, "expression")
    return node


def parse_declarations(text: str) -> list[Node]:
    if found := _MODULES.search(
        re.sub(r'"[^"\n]*"', lambda string: " " * len(string[0]), syntax.without_comments(text))
    ):
        raise Fault(found.start(1), f"hcpn does not read ML's `{found[1]}`: use plain `val` and `fun` declarations")
    declarations: list[Node] = _parse(text, "program")
    return declarations


def _parse(text: str, start: str) -> Any:
    code = syntax.without_comments(text)
    try:
        return _parser().parse(code, start)
    except UnexpectedInput as error:
        fault = _fault(code, error)
    raise fault  # out here, since Dask pickles an error's context too, and a parser cannot be pickled


def _fault(code: str, error: UnexpectedInput) -> Fault:
    if isinstance(error, UnexpectedToken) and error.token.type == "$END":
        return Fault(len(code.rstrip()), f"the text ends too soon{_wanted(error)}")
    at = error.pos_in_stream or 0
    found = error.token if isinstance(error, UnexpectedToken) else code[at]
    advice = "; the minus sign of ML is ~" if found == "-" else _wanted(error)
    return Fault(at, f"{str(found)[:20]!r} is not expected here{advice}")


def _wanted(error: UnexpectedInput) -> str:
    """What would close the innermost open construct."""
    accepted = error.accepts or () if isinstance(error, UnexpectedToken) else ()
    spellings = (terminal.pattern.value for terminal in _parser().terminals if terminal.name in accepted)
    closing = sorted({")", "]", "}", "then", "else", "of", "end", "=>", ".."}.intersection(spellings))
    return f": {' or '.join(map(repr, closing))} is missing" if closing else ""


@cache
def _parser() -> Lark:
    return Lark.open_from_package(
        "hcpn.ml", "cpn_ml.lark", parser="lalr", start=["expression", "program"], transformer=_Builder()
    )


def _at(token: Token) -> int:
    return token.start_pos or 0


def _given(children: Sequence[Any]) -> list[Any]:
    return [child for child in children if child is not None]


def _binary(operator: Name, left: Node, right: Node) -> Node:
    if operator.text not in ("++", "+++"):
        return Apply(left.at, operator, syntax.Tuple(left.at, [left, right]))
    if isinstance(left, syntax.Chain) and left.operator == operator.text:
        left.items.append(right)
        return left
    return syntax.Chain(left.at, operator.text, [left, right])


class _Expressions(Transformer[Token, Any]):
    """Each method makes the node for the grammar's rule of its name."""

    def name(self, children: list[Token]) -> Node:
        return Name(_at(children[0]), str(children[0]))

    operator = symbolic_name = name

    def prefixed(self, children: list[Name]) -> Node:
        return children[0]

    def literal(self, children: list[Token]) -> Node:
        return literal(children[0].type, children[0], _at(children[0]))

    def selector(self, children: list[Token]) -> Node:
        return syntax.Selector(_at(children[0]), children[0][1:].strip())

    def application(self, children: list[Node]) -> Node:
        applied = children[0]
        for argument in children[1:]:
            applied = Apply(applied.at, applied, argument)
        return applied

    def infix(self, children: list[Any]) -> Node:
        operands: list[Node] = [children[0]]
        operators: list[Name] = []

        def join_above(level: int) -> None:
            while operators and _PRECEDENCE[operators[-1].text] >= level:
                operands[-2:] = [_binary(operators.pop(), *operands[-2:])]

        for operator, operand in zip(children[1::2], children[2::2], strict=True):
            level = _PRECEDENCE[operator.text]
            join_above(level + (level == _TO_THE_RIGHT))
            operators.append(operator)
            operands.append(operand)
        join_above(0)
        return operands[0]

    def conjunction(self, children: list[Node]) -> Node:
        return syntax.Chain(children[0].at, "andalso", children)

    def disjunction(self, children: list[Node]) -> Node:
        return syntax.Chain(children[0].at, "orelse", children)

    def tuple(self, children: list[Any]) -> Node:
        opening, *items = _given(children)
        if not items:
            return Literal(_at(opening), (), UNIT)
        return syntax.Tuple(_at(opening), items) if items[1:] else items[0]

    def record(self, children: list[Any]) -> Node:
        if not children[1:]:
            return self.tuple(children)
        opening, *fields = _given(children)
        record = syntax.Record(_at(opening), {}, is_open=None in children)
        for label, value in fields:
            if record.fields.setdefault(label.text, value) is not value:
                raise Fault(label.at, f"the record has the field {label.text} twice")
        return record

    def field(self, children: list[Node]) -> list[Node]:
        return children

    binding = alternative = variant = range = match = names = field

    def punned_field(self, children: list[Any]) -> list[Node]:
        name, annotation = children
        return [name, syntax.Typed(name.at, name, annotation) if annotation else name]

    def other_fields(self, _: list[Any]) -> None:
        return None

    def annotated(self, children: list[Any]) -> Node:
        return syntax.Typed(children[0].at, *children)

    def conditional(self, children: list[Any]) -> Node:
        return syntax.If(_at(children[0]), *children[1:])

    def rule(self, children: list[Node]) -> Node:
        return Clause(children[0].at, [children[0]], children[1])

    def fn(self, children: list[Any]) -> Node:
        return Fn(_at(children[0]), children[1], "fn")

    def case(self, children: list[Any]) -> Node:
        keyword, subject, clauses = children
        return Apply(_at(keyword), Fn(_at(keyword), clauses), subject)

    def let(self, children: list[Any]) -> Node:
        keyword, declarations, *body = children
        return syntax.Let(_at(keyword), declarations, self.sequence([keyword, *body]) if body[1:] else body[0])

    def raise_(self, children: list[Any]) -> Node:
        keyword, raised = children
        match raised:
            case Name():
                return syntax.Raise(_at(keyword), raised, None)
            case Apply(function=Name() as exception):
                return syntax.Raise(_at(keyword), exception, raised.argument)
        raise Fault(raised.at, "an exception's name must follow `raise`")

    def handle(self, children: list[Any]) -> Node:
        return syntax.Handle(children[0].at, children[0], children[2])

    def loop(self, children: list[Any]) -> Node:
        return syntax.While(_at(children[0]), *children[1:])

    def sequence(self, children: list[Any]) -> Node:
        return syntax.Sequence(_at(children[0]), children[1:])

    def stamped_pattern(self, children: list[Any]) -> Node:
        colour, symbol, stamp = children
        if symbol != "@":
            raise Fault(_at(symbol), f"{str(symbol)!r} is not expected in a pattern")
        return _binary(Name(_at(symbol), "@"), colour, stamp)

    def wildcard(self, children: list[Token]) -> Node:
        return syntax.Wildcard(_at(children[0]))

    def layered(self, children: list[Node]) -> Node:
        match children:
            case [Name() as name, pattern]:
                return syntax.Layered(name.at, name, pattern)
            case [syntax.Typed(inner=Name() as name, annotation=annotation), pattern]:
                return syntax.Typed(name.at, syntax.Layered(name.at, name, pattern), annotation)
        raise Fault(children[0].at, "only a variable can stand before `as`")

    def cons_pattern(self, children: list[Node]) -> Node:
        return _binary(Name(children[0].at, "::"), *children)

    def named_type(self, children: list[Token]) -> Node:
        return Annotation(_at(children[0]), str(children[0]))

    def applied_type_name(self, children: list[Any]) -> Node:
        return Annotation(_at(children[1]), str(children[1]), [children[0]])

    def tuple_type(self, children: list[Annotation]) -> Node:
        return Annotation(children[0].at, "*", children)

    def function_type(self, children: list[Annotation]) -> Node:
        return Annotation(children[0].at, "->", children)

    def record_type(self, children: list[Any]) -> Node:
        if not children[1:]:
            return Annotation(_at(children[0]), "unit")
        return Annotation(_at(children[0]), "{}", children[2::2], (*(label.text for label in children[1::2]),))

    def list_(self, children: list[Any]) -> Node:
        opening, *items = _given(children)
        return syntax.List(_at(opening), items)


class _Builder(_Expressions):
    def declarations(self, children: list[Node]) -> list[Node]:
        return children

    def program(self, children: list[list[Node]]) -> list[Node]:
        return [declaration for phrase in children for declaration in phrase]

    def statement(self, children: list[Node]) -> list[Node]:
        if isinstance(call := children[0], Apply) and isinstance(call.function, Name) and call.function.text == "use":
            raise Fault(call.at, "hcpn does not read `use`, which runs another file: declare its content in the net")
        return [syntax.Val(children[0].at, [(syntax.Wildcard(children[0].at), children[0])])]

    def val(self, children: list[Any]) -> Node:
        return syntax.Val(_at(children[0]), [(pattern, value) for pattern, value in children[1:]])

    def val_rec(self, children: list[Any]) -> Node:
        keyword, *bindings = children
        if not all(isinstance(name, Name) and isinstance(value, Fn) for name, value in bindings):
            raise Fault(_at(keyword), "`val rec` takes a name and a `fn`")
        return syntax.Fun(_at(keyword), [Fn(name.at, value.clauses, name.text) for name, value in bindings])

    def fun(self, children: list[Any]) -> Node:
        return syntax.Fun(_at(children[0]), children[1:])

    def clause(self, children: list[Any]) -> list[Any]:
        name, *patterns, result, body = children
        return [name.text, Clause(name.at, patterns, syntax.Typed(body.at, body, result) if result else body)]

    def function(self, children: list[Any]) -> Node:
        name, first = children[0]
        for other, clause in children:
            if other != name or len(clause.patterns) != len(first.patterns):
                raise Fault(clause.at, f"every clause of {name} needs that name, and as many arguments as the first")
        return Fn(first.at, [clause for _, clause in children], name)

    def abbreviation(self, children: list[Any]) -> Node:
        return syntax.Abbreviation(children[0].at, children[0].text, children[1])

    def private(self, children: list[Any]) -> Node:
        return syntax.Private(_at(children[0]), *children[1:])

    def exception(self, children: list[Any]) -> Node:
        return syntax.ExceptionName(children[0].at, children[0].text)

    def datatype(self, children: list[Any]) -> Node:
        parameter, name, *variants = children
        return syntax.Datatype(name.at, name.text, [(tag, part) for tag, part in variants], parameter is not None)

    def globref(self, children: list[Any]) -> Node:
        name, initial = children
        return syntax.Val(name.at, [(name, Apply(initial.at, Name(initial.at, "ref"), initial))])

    def var(self, children: list[Any]) -> Node:
        return syntax.Var(children[0][0].at, *children)

    def colset(self, children: list[Any]) -> Node:
        name, colset, timed = children[:3]
        return Colset(name.at, colset.kind, colset.labels, colset.parts, colset.limits, name.text, timed is not None)

    def named_values(self, children: list[Any]) -> Node:
        return Colset(0, str(children[0]), labels=children[1] or [])

    def numbers(self, children: list[Any]) -> Node:
        kind, *ranges = _given(children)
        return Colset(0, str(kind), limits=[limit for limits in ranges for limit in limits])

    strings = numbers

    def enumeration(self, children: list[Any]) -> Node:
        return Colset(0, "enumeration", labels=children[1:])

    def index(self, children: list[Any]) -> Node:
        return Colset(0, "index", labels=[children[1]], limits=children[2])

    def product(self, children: list[Any]) -> Node:
        return Colset(0, "product", parts=children[1:])

    def record_set(self, children: list[Any]) -> Node:
        return Colset(0, "record", labels=children[1::2], parts=children[2::2])

    def union(self, children: list[Any]) -> Node:
        return Colset(0, "union", labels=[tag for tag, _ in children[1:]], parts=[part for _, part in children[1:]])

    def list_set(self, children: list[Any]) -> Node:
        return Colset(0, "list", parts=[children[1]], limits=children[2] or [])

    def subset(self, children: list[Any]) -> Node:
        return Colset(0, f"subset {children[2]}", parts=[children[1]], limits=[children[3]])

    def alias(self, children: list[Any]) -> Node:
        return Colset(0, "alias", parts=[children[0]])
