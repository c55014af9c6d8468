"""Sorts, terms and declarations as PNML elements."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from hcpn import colours
from hcpn.colours import REAL, ColourSet
from hcpn.declarations import Declaration
from hcpn.errors import FormatError
from hcpn.formats.markup import Element, element
from hcpn.formats.pnml.vocabulary import (
    DECLARED_OPERATORS,
    FORMAT_VERSION,
    MAX_DIGITS,
    PRIMITIVE_SORTS,
    REAL_SORT,
    TOOL,
    escape,
    operator_name,
    standard_tag,
)
from hcpn.functions import Function
from hcpn.ml.printer import Printer
from hcpn.operators import Op
from hcpn.terms import Term, Variable

_PRIMITIVE_TAGS: Mapping[type, str] = {kind: tag for tag, kind in PRIMITIVE_SORTS.items()}
_TOO_LONG = 10**MAX_DIGITS


def toolspecific(*children: Element) -> Element:
    return element("toolspecific", *children, tool=TOOL, version=str(FORMAT_VERSION))


def label(tag: str, text: str, structure: Element) -> Element:
    return element(tag, element("text", text=escape(text)), element("structure", structure))


def integer_text(number: int) -> str:
    if abs(number) >= _TOO_LONG:
        raise FormatError(f"the net has an integer of more than {MAX_DIGITS:,} digits, too long for a file")
    return str(number)


class TermWriter:
    """Gives out the ids of a file, and remembers those of the declarations written so far."""

    def __init__(self) -> None:
        self._counters: defaultdict[str, Iterator[int]] = defaultdict(lambda: itertools.count(1))
        self._ids: dict[object, str] = {}
        self._real_ids: dict[Term, str] = {}
        self._parameter_ids: dict[Term, str] = {}

    def new_id(self, prefix: str) -> str:
        return f"{prefix}{next(self._counters[prefix])}"

    def real_sort(self) -> Element:
        return _declaration([element("arbitrarysort", id=REAL_SORT, name=REAL_SORT)])

    def declarations(self, declared: Declaration) -> list[Element]:
        """The label that declares this, after those for the operators and reals that it needs."""
        needed, details = [], []
        if isinstance(declared, Variable):
            defined = self._declare("variabledecl", "var", declared, self.colour(declared.colour))
        elif isinstance(declared, Function):
            needed = [*self.declare_operators([declared.body]), *self.declare_reals([declared.body])]
            defined = self._function(declared)
        else:
            details = [toolspecific(detail) for detail in self._beyond_the_standard(declared)]
            defined = (
                self._declare("arbitrarysort", "sort", declared)
                if isinstance(declared, colours.Union)
                else self._declare("namedsort", "sort", declared, self._definition(declared))
            )
        written = label("declaration", Printer().declaration(declared), element("declarations", defined))
        written.extend(details)
        return [*needed, written]

    def declare_operators(self, terms: Iterable[Term]) -> list[Element]:
        """The label, if one is needed, that declares the operators in these terms that the file still lacks."""
        declared = []
        for term in _subterms(terms):
            if term.op in DECLARED_OPERATORS and not standard_tag(term) and _signature(term) not in self._ids:
                operator = self._ids[_signature(term)] = self.new_id("op")
                declared.append(self._operator(operator, operator_name(term), term))
        return [_declaration(declared)] if declared else []

    def declare_reals(self, terms: Iterable[Term]) -> list[Element]:
        """Each page and function has its own reals, so an edit to one of them stays there."""
        reals = [term for term in _subterms(terms) if term.op is Op.CONSTANT and term.sort is REAL]
        self._real_ids = {real: self.new_id("r") for real in reals}
        spell = Printer().real
        declared = [self._operator(self._real_ids[real], spell(real.payload), real) for real in reals]
        return [_declaration(declared)] if declared else []

    def colour(self, colour: ColourSet) -> Element:
        return element("usersort", declaration=self._ids[colour])

    def tokens(self, tokens: Term) -> Element:
        """An inscription or a marking. PNML wants a multiset, so a lone token is counted with a `positive` 1."""
        written = self.term(tokens, sort_is_known=True)
        return written if tokens.is_multiset else _applied("numberof", [_number(1, "positive"), written])

    def term(self, term: Term, sort_is_known: bool = False) -> Element:
        """Where the place gives the sort, a record is a plain `tuple`, which other tools can match."""
        match term.op:
            case Op.CONSTANT:
                return self._constant(term)
            case Op.VARIABLE:
                return element("variable", refvariable=self._parameter_ids.get(term) or self._ids[term])
            case Op.ALL:
                return element("all", self.colour(term.payload))
            case Op.SUM if not term.args:
                return element("empty", self._sort(term.payload))
            case Op.TIMES if term.args[0].op is Op.CONSTANT and term.args[0].payload >= 0:
                count, token = term.args
                return _applied("numberof", [_number(count.payload, "natural"), self.term(token, sort_is_known)])
        sort_is_known &= term.op in (Op.SUM, Op.TIMES, Op.TUPLE, Op.RECORD)
        operands = [self.term(arg, sort_is_known) for arg in term.args]
        return self._compound(term, operands, sort_is_known)

    def _compound(self, term: Term, operands: list[Element], sort_is_known: bool) -> Element:
        match term.op:
            case Op.CALL:
                return _applied("useroperator", operands, declaration=self._ids[term.payload])
            case Op.RECORD if sort_is_known:
                return _applied("tuple", operands)
            case Op.HEAD:
                return _applied("memberatindex", operands, index="0")
            case Op.LIST:
                made = _applied("makelist" if operands else "emptylist", operands)
                made.insert(0, self._sort(term.payload))
                return made
        if tag := standard_tag(term):
            return _applied(tag, operands)
        return _applied("useroperator", operands, declaration=self._ids[_signature(term)])

    def _constant(self, constant: Term) -> Element:
        value = constant.payload
        match constant.sort:
            case colours.Real():
                return element("useroperator", declaration=self._real_ids[constant])
            case colours.Int():
                return _number(value, "integer")
            case colours.Bool():
                return element("booleanconstant", value=str(value).lower())
            case colours.String():
                return element("stringconstant", element("value", text=escape(value)))
            case colours.Enumeration():
                return element("useroperator", declaration=self._ids[constant.sort, value])
        return element("dotconstant")

    def _sort(self, sort: ColourSet) -> Element:
        match sort:
            case colours.Real():
                return element("usersort", declaration=REAL_SORT)
            case colours.Product():
                return element("productsort", *map(self._sort, sort.components))
            case colours.List():
                return element("list", self._sort(sort.element))
            case colours.MultisetSort():
                return element("multisetsort", self._sort(sort.element))
        return element(_PRIMITIVE_TAGS[type(sort)]) if type(sort) in _PRIMITIVE_TAGS else self.colour(sort)

    def _definition(self, colour: ColourSet) -> Element:
        match colour:
            case colours.Int(low=int(low), high=int(high)) | colours.Index(low=low, high=high):
                return element("finiteintrange", start=integer_text(low), end=integer_text(high))
            case colours.Enumeration():
                ids = {(colour, constant): self.new_id("const") for constant in colour.constants}
                self._ids.update(ids.items())
                constants = [
                    element("feconstant", id=ids[colour, name], name=escape(name)) for name in colour.constants
                ]
                return element("finiteenumeration", *constants)
            case colours.Composite():
                return element("productsort", *map(self.colour, colour.components))
            case colours.List():
                return element("list", self.colour(colour.element))
            case colours.Derived():
                return self.colour(colour.parent)
        return self._sort(colour.sort)

    def _beyond_the_standard(self, colour: ColourSet) -> Iterator[Element]:
        match colour:
            case colours.Record():
                yield element("record", *(element("field", name=escape(field)) for field in colour.fields))
            case colours.Index():
                yield element("index", constructor=escape(colour.constructor))
            case colours.Subset():
                yield element("subset", predicate=self._ids[colour.predicate])
            case colours.Union():
                variants = [
                    element("variant", *([self.colour(payload)] if payload else []), name=escape(tag))
                    for tag, payload in colour.variants
                ]
                yield element("union", *variants)

    def _function(self, function: Function) -> Element:
        self._parameter_ids = {parameter: self.new_id("arg") for parameter in function.parameters}
        parameters = [
            element("variabledecl", self.colour(p.colour), id=self._parameter_ids[p], name=escape(p.name))
            for p in function.parameters
        ]
        body = self.term(function.body)
        self._parameter_ids = {}
        return self._declare("namedoperator", "fun", function, element("parameter", *parameters), element("def", body))

    def _declare(self, tag: str, id_prefix: str, declared: Declaration, *children: Element) -> Element:
        self._ids[declared] = self.new_id(id_prefix)
        return element(tag, *children, id=self._ids[declared], name=escape(declared.name))

    def _operator(self, operator_id: str, name: str, use: Term) -> Element:
        inputs = [element("input", self._sort(arg.sort)) for arg in use.args]
        output = element("output", self._sort(use.sort))
        return element("arbitraryoperator", *inputs, output, id=operator_id, name=escape(name))


def _signature(term: Term) -> tuple[object, ...]:
    return term.op, term.payload, *[arg.sort for arg in term.args]


def _subterms(roots: Iterable[Term]) -> list[Term]:
    found = list(dict.fromkeys(roots))
    seen = set(found)
    for term in found:  # grows as it is read
        for arg in term.args:
            if arg not in seen:
                seen.add(arg)
                found.append(arg)
    return found


def _declaration(declared: list[Element]) -> Element:
    for line in declared:
        line.tail = "\n"
    return element("declaration", element("structure", element("declarations", *declared, text="\n")))


def _applied(tag: str, operands: Iterable[Element], **attributes: str) -> Element:
    return element(tag, *[element("subterm", operand) for operand in operands], **attributes)


def _number(value: int, sort_tag: str) -> Element:
    return element("numberconstant", element(sort_tag), value=integer_text(value))
