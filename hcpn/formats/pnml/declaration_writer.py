"""Colour sets, variables and functions as PNML declarations, with those of the operators that the grammar lacks."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence

from hcpn.formats.markup import Element, Template, Xml, element, hole, serialised
from hcpn.formats.pnml.derived import shape_of
from hcpn.formats.pnml.term_writer import TermWriter, integer_text, is_arbitrary, label, signature, toolspecific
from hcpn.formats.pnml.vocabulary import REAL_SORT, escape, operator_name
from hcpn.ml.printer import Printer
from hcpn.net.declarations import Declaration
from hcpn.terms import colours
from hcpn.terms.colours import ColourSet
from hcpn.terms.functions import Function, LocalFunction, Subset
from hcpn.terms.inner_sorts import Char, FunctionSort
from hcpn.terms.operators import Op
from hcpn.terms.term import Term, Variable

_ARBITRARY_SORTS = (colours.Union, Char, FunctionSort)
_REAL_OUTPUT = element("output", element("usersort", declaration=REAL_SORT))
_REAL = Template[str](serialised(element("arbitraryoperator", _REAL_OUTPUT, id=hole("id"), name=hole("name"))))


class DeclarationWriter:
    def __init__(self, terms: TermWriter) -> None:
        self._terms = terms
        self._ids = terms.ids

    def real_sort(self) -> Xml:
        return _listing([serialised(element("arbitrarysort", id=REAL_SORT, name=REAL_SORT))])

    def labels(self, declared: Declaration) -> list[Xml]:
        """The label that declares this, after those for the sorts, operators and reals that it needs."""
        needed, body = list(self._needs(declared)), {}

        def defer(term: Term) -> Element:
            # A body can be a whole decision tree, which is far quicker to serialise than to build from elements.
            body["body"] = self._terms.serialised(term, {})
            return element("def", text=hole("body"))

        defined = self.element(declared, defer)
        if declared.name and not isinstance(declared, LocalFunction):
            text = Printer().declaration(declared)
            if isinstance(declared, ColourSet) and declared.timed:  # the structure cannot say so
                text = text.removesuffix(" timed;") + ";"
            written = label("declaration", text, element("declarations", defined))
        else:
            defined.tail = "\n"
            written = _listing_element(defined)
        written.extend(map(toolspecific, self.beyond_the_standard(declared)))
        return [*needed, Template(serialised(written)).filled(**body)]

    def element(self, declared: Declaration, write_body: Callable[[Term], Element]) -> Element:
        """The declaration itself. `write_body` makes the `<def>` of a function."""
        if isinstance(declared, Variable):
            return self._declare("variabledecl", "var", declared, self._terms.colour(declared.colour))
        if isinstance(declared, Function):
            return self._function(declared, write_body)
        if isinstance(declared, _ARBITRARY_SORTS):
            return self._declare("arbitrarysort", "sort", declared)
        return self._declare("namedsort", "sort", declared, self._definition(declared))

    def operators(self, subterms: Sequence[Term]) -> Iterator[Xml]:
        """The labels that declare what these subterms use and the file still lacks, reals aside."""
        for sort in {id(term.sort): term.sort for term in subterms if not term.sort.name}.values():
            yield from self._inner_sorts(sort)
        for term in subterms:
            if isinstance(term.payload, LocalFunction) and term.payload not in self._ids:
                yield from self.labels(term.payload)
        declared = []
        for term in filter(is_arbitrary, subterms):
            declared += self._operator_once(term)
        if declared:
            yield _listing(declared)

    def reals(self, subterms: Iterable[Term]) -> list[Xml]:
        """The label that declares the reals among these. Each page and function has its own, so an edit is local."""
        spell = Printer().real
        texts = {term: spell(term.payload) for term in subterms if is_real(term)}
        ids, declared = self.spelled_reals(texts.values())
        self._terms.real_ids = {real: ids[text] for real, text in texts.items()}
        return declared

    def spelled_reals(self, texts: Iterable[str]) -> tuple[dict[str, str], list[Xml]]:
        """A new id for each of these reals, and the label that declares them."""
        distinct = dict.fromkeys(texts)
        ids = dict(zip(distinct, self._terms.new_ids("r", len(distinct)), strict=True))
        return ids, [_listing(_REAL.fill(id=ids.values(), name=ids))] if ids else []

    def beyond_the_standard(self, declared: Declaration) -> Iterator[Element]:
        colour = self._terms.colour
        match declared:
            case colours.Record():
                yield element("record", *(element("field", name=escape(field)) for field in declared.fields))
            case colours.Index():
                yield element("index", constructor=escape(declared.constructor))
            case colours.IntInf():
                yield element("intinf")
            case Subset():
                yield element("subset", predicate=self._ids[declared.predicate])
            case colours.Union():
                variants = [
                    element("variant", *([colour(payload)] if payload else []), name=escape(tag))
                    for tag, payload in declared.variants
                ]
                yield element("union", *variants)
            case Char():
                yield element("char")
            case FunctionSort():
                yield element("function", *map(colour, declared.parts))
            case LocalFunction():
                yield element("local")

    def _needs(self, declared: Declaration) -> Iterator[Xml]:
        if isinstance(declared, Function):
            for parameter in declared.parameters:
                yield from self._unnamed(parameter.colour)
            subterms = written_subterms([declared.body])
            yield from self.operators(subterms)
            if declared.itself is not None and (itself := self._operator_once(declared.itself)):
                yield _listing(itself)
            yield from self.reals(subterms)
        elif isinstance(declared, ColourSet) and not declared.name:
            for part in declared.parts:
                yield from self._unnamed(part)

    def _unnamed(self, colour: ColourSet) -> list[Xml]:
        return [] if colour.name or colour in self._ids else self.labels(colour)

    def _inner_sorts(self, sort: ColourSet) -> Iterator[Xml]:
        """The sorts without a name that the grammar cannot spell out."""
        if isinstance(sort, (*_ARBITRARY_SORTS, colours.Record)):
            yield from self._unnamed(sort)
        elif not sort.name:
            for part in sort.parts:
                yield from self._inner_sorts(part)

    def _definition(self, colour: ColourSet) -> Element:
        match colour:
            case colours.Int(low=int(low), high=int(high)) | colours.Index(low=low, high=high):
                return element("finiteintrange", start=integer_text(low), end=integer_text(high))
            case colours.Enumeration():
                return element("cyclicenumeration", *self.constants("feconstant", colour))
            case colours.Composite():
                return element("productsort", *map(self._terms.colour, colour.components))
            case colours.List():
                return element("list", self._terms.colour(colour.element))
            case colours.Derived():
                return self._terms.colour(colour.parent)
        return self._terms.sort(colour.sort)

    def constants(self, tag: str, colour: colours.Enumeration) -> Iterator[Element]:
        for name in colour.constants:
            self._ids[colour, name] = self._terms.new_id("const")
            yield element(tag, id=self._ids[colour, name], name=escape(name))

    def _function(self, function: Function, write_body: Callable[[Term], Element]) -> Element:
        ids = self._terms.parameter_ids = {parameter: self._terms.new_id("arg") for parameter in function.parameters}
        parameters = [
            element(
                "variabledecl", self._terms.colour(parameter.colour), id=ids[parameter], name=escape(parameter.name)
            )
            for parameter in function.parameters
        ]
        body = write_body(function.body)
        self._terms.parameter_ids = {}
        return self._declare("namedoperator", "fun", function, element("parameter", *parameters), body)

    def _declare(self, tag: str, id_prefix: str, declared: Declaration, *children: Element) -> Element:
        self._ids[declared] = self._terms.new_id(id_prefix)
        return element(tag, *children, id=self._ids[declared], name=escape(declared.name))

    def _operator_once(self, use: Term) -> list[Xml]:
        if signature(use) in self._ids:
            return []
        operator_id = self._ids[signature(use)] = self._terms.new_id("op")
        owner = use.payload if use.op is Op.CLOSURE else use.payload.colour if use.op is Op.BUILTIN else None
        # `raise` stands for a sort, which its output tells and which may have no declaration.
        name = f"{operator_name(use)} {self._ids[owner]}" if owner in self._ids else operator_name(use)
        return [serialised(self._operator(operator_id, name, use))]

    def _operator(self, operator_id: str, name: str, use: Term) -> Element:
        inputs = [element("input", self._terms.sort(arg.sort)) for arg in use.args]
        output = element("output", self._terms.sort(use.sort))
        return element("arbitraryoperator", *inputs, output, id=operator_id, name=escape(name))


def is_real(term: Term) -> bool:
    return type(term.payload) is float


def by_depth(roots: Iterable[Term]) -> Iterator[tuple[int, Term]]:
    """Each distinct subterm and its depth, breadth first. A derived operator hides the terms that it is built from."""
    level, depth = list(dict.fromkeys(roots)), 0
    seen = set(level)
    while level:
        below: list[Term] = []
        for term in level:
            yield depth, term
            if term.args:
                below += shape.operands if (shape := shape_of(term)) else term.args
        level, depth = [term for term in dict.fromkeys(below) if term not in seen], depth + 1
        seen.update(level)


def written_subterms(roots: Iterable[Term]) -> list[Term]:
    return [term for _, term in by_depth(roots)]


def _listing(declared: Iterable[str]) -> Xml:
    """A label that has no text, with one of these serialised declarations to a line."""
    return _LISTING.filled(lines=Xml("\n".join([*declared, ""])))


def _listing_element(*declared: Element, lines: str = "") -> Element:
    return element("declaration", element("structure", element("declarations", *declared, text=f"\n{lines}")))


_LISTING = Template(serialised(_listing_element(lines=hole("lines"))))
