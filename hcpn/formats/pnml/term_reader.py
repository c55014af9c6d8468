"""PNML elements as sorts and terms."""

from __future__ import annotations

from collections.abc import Mapping

from hcpn import colours
from hcpn.colours import BOOL, INT, MAX_NESTING, REAL, STRING, UNIT, ColourSet
from hcpn.errors import HcpnError
from hcpn.formats.markup import Element
from hcpn.formats.pnml.elements import (
    Parts,
    Refusal,
    attribute,
    integer,
    leaf,
    only_child,
    tag_of,
    text_of,
    unexpected,
)
from hcpn.formats.pnml.symbols import Operator, Symbols
from hcpn.formats.pnml.vocabulary import STANDARD_OPERATORS, standard_tag
from hcpn.functions import Function, every
from hcpn.operators import Op
from hcpn.terms import MAX_DEPTH, ONE, Term, Variable, constant, make

#: What the id of the arbitrary sort `real` means. It is not REAL, which a net may declare under its own name.
THE_REALS = object()

_BUILT_IN_SORTS = {"dot": UNIT, "bool": BOOL, "integer": INT, "string": STRING}
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}
_LEAST = {"positive": 1, "natural": 0, "integer": None}


class TermReader:
    """Reads terms over the given variables, by id: the net's own, or the parameters of a function."""

    def __init__(self, symbols: Symbols, variables: Mapping[str, Variable]) -> None:
        self._symbols = symbols
        self._variables = variables

    def colour(self, element: Element) -> ColourSet:
        if tag_of(element) != "usersort":
            raise Refusal(element, f"hcpn needs a <usersort> that names a colour set here, not <{tag_of(element)}>")
        return self._symbols.resolve(leaf(element), "declaration", ColourSet, "a colour set")

    def is_reals(self, element: Element) -> bool:
        return tag_of(element) == "usersort" and self._symbols.meaning(leaf(element), "declaration") is THE_REALS

    def sort(self, element: Element, depth: int = 0) -> ColourSet:
        if depth > MAX_NESTING:
            raise Refusal(element, f"a sort is nested more than {MAX_NESTING} deep")
        match tag_of(element):
            case "usersort":
                return REAL if self.is_reals(element) else self.colour(element).sort
            case "productsort":
                return colours.Product("", [self.sort(part, depth + 1) for part in element])
            case "list":
                return colours.List("", self.sort(only_child(element), depth + 1))
            case "multisetsort":
                return colours.MultisetSort("", self.sort(only_child(element), depth + 1))
            case tag if tag in _BUILT_IN_SORTS and not len(element):
                return _BUILT_IN_SORTS[tag]
        raise unexpected(element)

    def tokens(self, element: Element, sort: ColourSet) -> Term:
        """An inscription or a marking for a place of this sort."""
        operands = operands_of(element) if tag_of(element) == "numberof" else []
        if len(operands) == 2 and [tag_of(part) for part in operands[0]] == ["positive"]:
            count = self.term(operands[0])
            if count is ONE and not (token := self.term(operands[1], sort)).is_multiset:
                return token
        return self.term(element, sort)

    def term(self, element: Element, token_sort: ColourSet | None = None, depth: int = 0) -> Term:
        """`token_sort`, where a place gives it, tells a record from a tuple."""
        if depth > MAX_DEPTH:
            raise Refusal(element, f"a term is nested more than {MAX_DEPTH} deep")
        tag = tag_of(element)
        try:
            if tag == "useroperator":
                return self._applied(element, [self.term(part, None, depth + 1) for part in operands_of(element)])
            if tag == "tuple":
                return self._tuple(operands_of(element), token_sort, depth)
            if tag in STANDARD_OPERATORS:
                inner_sort = token_sort if tag in ("add", "numberof") else None
                return _standard(element, [self.term(part, inner_sort, depth + 1) for part in operands_of(element)])
            if tag == "makelist" and len(element):
                items = [self.term(_operand(subterm), None, depth + 1) for subterm in element[1:]]
                return make(Op.LIST, tuple(items), self.sort(element[0]))
            return self._atom(element, tag)
        except HcpnError as error:
            raise Refusal(element, str(error)) from None

    def _atom(self, element: Element, tag: str) -> Term:
        match tag:
            case "variable":
                variable_id = attribute(leaf(element), "refvariable")
                if variable_id not in self._variables:
                    raise Refusal(element, f"{variable_id!r} is not the id of a variable that can be used here")
                return self._variables[variable_id]
            case "numberconstant":
                return _number(element)
            case "booleanconstant":
                value = attribute(leaf(element), "value")
                return constant(_BOOLEANS.get(value, value), BOOL)
            case "stringconstant":
                return constant(text_of(Parts(element, "value")["value"]), STRING)
            case "dotconstant" if not len(element):
                return constant((), UNIT)
            case "emptylist":
                return make(Op.LIST, (), self.sort(only_child(element)))
            case "empty":
                return make(Op.SUM, (), self.sort(only_child(element)))
            case "all":
                return every(self.colour(only_child(element)))
        raise unexpected(element)

    def _tuple(self, operands: list[Element], sort: ColourSet | None, depth: int) -> Term:
        if not (isinstance(sort, colours.Composite) and len(sort.components) == len(operands)):
            return make(Op.TUPLE, tuple([self.term(operand, None, depth + 1) for operand in operands]))
        args = tuple([self.term(item, part.sort, depth + 1) for item, part in zip(operands, sort.parts, strict=True)])
        return make(Op.RECORD, args, sort) if isinstance(sort, colours.Record) else make(Op.TUPLE, args)

    def _applied(self, element: Element, args: list[Term]) -> Term:
        match self._symbols.meaning(element, "declaration"):
            case Function() as function:
                return make(Op.CALL, tuple(args), function)
            case Term() as value if not args:
                return value
            case Operator(op, payload, inputs) if inputs == [arg.sort for arg in args]:
                return make(op, tuple(args), payload)
            case Term() | Operator():
                raise _ill_sorted(element, f"the operator {element.get('declaration')!r}", args)
        raise Refusal(element, f"{element.get('declaration')!r} is not the id of an operator earlier in the file")


def _standard(element: Element, args: list[Term]) -> Term:
    tag = tag_of(element)
    op = STANDARD_OPERATORS[tag]
    if op is Op.HEAD and integer(element, "index") != 0:
        raise Refusal(element, "hcpn reads <memberatindex> only with index 0, the head of a list")
    if args:
        made = make(op, tuple(args), args[0].token_sort if op is Op.SUM else None)
        if standard_tag(made) == tag:
            return made
    raise _ill_sorted(element, f"<{tag}>", args)


def _number(element: Element) -> Term:
    value, kind = integer(element, "value"), leaf(only_child(element))
    if tag_of(kind) not in _LEAST:
        raise unexpected(kind)
    least = _LEAST[tag_of(kind)]
    if least is not None and value < least:
        raise Refusal(element, f"{value} is not <{tag_of(kind)}>")
    return constant(value, INT)


def operands_of(element: Element) -> list[Element]:
    return [_operand(subterm) for subterm in element]


def _operand(subterm: Element) -> Element:
    if tag_of(subterm) != "subterm":
        raise unexpected(subterm)
    return only_child(subterm)


def _ill_sorted(element: Element, operator: str, args: list[Term]) -> Refusal:
    return Refusal(element, f"{operator} does not apply to ({', '.join(str(arg.sort) for arg in args)})")
