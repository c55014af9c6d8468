"""The `declaration` labels of a file as colour sets, variables, functions and operators."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence

from hcpn import colours
from hcpn.colours import REAL, ColourSet
from hcpn.declarations import Declaration
from hcpn.errors import HcpnError
from hcpn.formats.markup import Element
from hcpn.formats.pnml.elements import Parts, Refusal, children, integer, leaf, name_of, only_child, tag_of, unexpected
from hcpn.formats.pnml.symbols import Operator, Symbols
from hcpn.formats.pnml.term_reader import THE_REALS, TermReader
from hcpn.formats.pnml.vocabulary import DECLARED_OPERATORS, PRIMITIVE_SORTS, REAL_SORT
from hcpn.functions import Function
from hcpn.operators import Op, result_sort
from hcpn.terms import Term, Variable, constant

_REAL_LITERAL = re.compile(r"[~-]?[0-9]+(\.[0-9]+)?([eE][~+-]?[0-9]+)?")
_INFINITIES = {"Real.posInf": math.inf, "Real.negInf": -math.inf}


class DeclarationReader:
    def __init__(self, symbols: Symbols) -> None:
        self._symbols = symbols
        self._variables: dict[str, Variable] = {}
        self.terms = TermReader(symbols, self._variables)
        self.declared: dict[tuple[bool, str], Declaration] = {}

    def read(self, label: Parts) -> list[Declaration]:
        """Take in one label, and give those of its declarations that a net keeps."""
        elements = list(Parts(label["structure"], "declarations")["declarations"])
        details = label.details
        if details and (len(details), len(elements)) != (1, 1):
            raise Refusal(details[0], "a <toolspecific> in a declaration describes exactly one colour set")
        kept = []
        for element in elements:
            try:
                meaning = self._described(element, details[0]) if details else self._meaning(element)
            except HcpnError as error:
                raise Refusal(element, str(error)) from None
            new_id = self._symbols.define(element, None if isinstance(meaning, Variable) else meaning)
            if isinstance(meaning, Variable):
                self._variables[new_id] = meaning
            if isinstance(meaning, Declaration):
                self._keep(element, meaning)
                kept.append(meaning)
        return kept

    def _keep(self, element: Element, declaration: Declaration) -> None:
        # PNML tells declarations apart by id and the engine by name, so namesakes would be merged.
        key = (isinstance(declaration, ColourSet), declaration.name)
        if key in self.declared:
            raise Refusal(element, f"two declarations are named {declaration.name}: rename one")
        self.declared[key] = declaration

    def _meaning(self, element: Element) -> object:
        match tag_of(element):
            case "arbitraryoperator":
                return self._operator(element)
            case "namedoperator":
                return self._function(element)
            case "variabledecl":
                return self._variable(element)
            case "namedsort":
                return self._colour(name_of(element), only_child(element))
            case "arbitrarysort":
                if name_of(leaf(element)) != REAL_SORT:
                    raise Refusal(element, f"hcpn does not know the arbitrary sort {name_of(element)!r}")
                return THE_REALS
        raise unexpected(element)

    def _colour(self, name: str, definition: Element) -> ColourSet:
        match tag_of(definition):
            case "usersort" if self.terms.is_reals(definition):
                return colours.Real(name)
            case "usersort":
                return colours.Alias(name, self.terms.colour(definition))
            case "finiteintrange":
                return colours.Int(name, integer(leaf(definition), "start"), integer(definition, "end"))
            case "productsort":
                return colours.Product(name, map(self.terms.colour, definition))
            case "list":
                return colours.List(name, self.terms.colour(only_child(definition)))
            case "finiteenumeration":
                constants = children(definition, ["feconstant"])
                enumeration = colours.Enumeration(name, _names(constants))
                for element in constants:
                    self._symbols.define(leaf(element), constant(name_of(element), enumeration))
                return enumeration
            case tag if tag in PRIMITIVE_SORTS and not len(definition):
                return PRIMITIVE_SORTS[tag](name)
        raise unexpected(definition)

    def _described(self, element: Element, detail: Element) -> ColourSet:
        """A colour set that the standard can only approximate, completed by its `toolspecific`."""
        name = name_of(element)
        definition = only_child(element) if tag_of(element) == "namedsort" else leaf(element)
        match tag_of(detail), tag_of(definition):
            case "union", "arbitrarysort":
                variants = children(detail, ["variant"])
                payloads = [self.terms.colour(only_child(variant)) if len(variant) else None for variant in variants]
                return colours.Union(name, dict(zip(_names(variants), payloads, strict=True)))
            case "record", "productsort" if len(detail) == len(definition):
                fields = _names([leaf(field) for field in children(detail, ["field"])])
                return colours.Record(name, dict(zip(fields, map(self.terms.colour, definition), strict=True)))
            case "index", "finiteintrange":
                low, high = integer(leaf(definition), "start"), integer(definition, "end")
                return colours.Index(name, name_of(leaf(detail), "constructor"), low, high)
            case "subset", "usersort":
                predicate = self._symbols.resolve(leaf(detail), "predicate", Function, "a function")
                return colours.Subset(name, self.terms.colour(definition), predicate)
        raise Refusal(detail, f"this <{tag_of(detail)}> does not fit the definition of {name}")

    def _variable(self, element: Element) -> Variable:
        return Variable(name_of(element), self.terms.colour(only_child(element)))

    def _function(self, element: Element) -> Function:
        parts = Parts(element, "parameter", "def")
        declared = children(parts["parameter"], ["variabledecl"])
        parameters = {self._symbols.define(parameter): self._variable(parameter) for parameter in declared}
        body = TermReader(self._symbols, parameters).term(only_child(parts["def"]))
        return Function(name_of(element), parameters.values(), body)

    def _operator(self, element: Element) -> Term | Operator:
        name = name_of(element)
        sorts: dict[str, list[ColourSet]] = {"input": [], "output": []}
        for part in children(element, sorts):
            sorts[tag_of(part)].append(self.terms.sort(only_child(part)))
        inputs, outputs = sorts.values()
        if not inputs and outputs == [REAL]:
            return constant(_real(element, name), REAL)
        word, _, subject = name.partition(" ")
        if word in DECLARED_OPERATORS and len(outputs) == 1:
            for payload in _payloads(Op(word), subject, inputs, outputs[0]):
                if result_sort(Op(word), inputs, payload) == outputs[0]:
                    return Operator(Op(word), payload, inputs)
        raise Refusal(element, f"hcpn knows no operator {name!r} with these inputs and this output")


def _payloads(op: Op, subject: str, inputs: Sequence[ColourSet], output: ColourSet) -> list[object]:
    """The payload that a declared operator's name and sorts give its terms; none if they do not fit."""
    match op, inputs, output:
        case Op.FIELD, [colours.Record(positions=positions)], _:
            return [positions[subject]] if subject in positions else []
        case Op.FIELD, [colours.Product(components=components)], _:
            return [position for position in range(len(components)) if str(position + 1) == subject]
        case Op.VARIANT, _, colours.Union():
            return [(output, subject)]
        case Op.IS_VARIANT | Op.PAYLOAD, _, _:
            return [subject]
        case (Op.RECORD, _, colours.Record()) | (Op.INDEX, _, colours.Index()) if not subject:
            return [output]
    return [] if subject or op in (Op.FIELD, Op.VARIANT, Op.RECORD, Op.INDEX) else [None]


def _real(element: Element, literal: str) -> float:
    if literal in _INFINITIES:
        return _INFINITIES[literal]
    if not _REAL_LITERAL.fullmatch(literal):
        raise Refusal(element, f"{literal!r} is not a real: write one like 2.5, ~1.5E~3 or Real.posInf")
    return float(literal.replace("~", "-"))


def _names(elements: Sequence[Element]) -> list[str]:
    names: dict[str, None] = {}
    for element in elements:
        if name_of(element) in names:
            raise Refusal(element, f"the name {name_of(element)!r} occurs twice in one colour set")
        names[name_of(element)] = None
    return list(names)
