"""Sorts and terms as PNML elements."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache

from hcpn.formats.markup import Element, Xml, element, serialised
from hcpn.formats.pnml.derived import shape_of
from hcpn.formats.pnml.vocabulary import (
    CHAINS,
    DECLARED_OPERATORS,
    FORMAT_VERSION,
    MAX_DIGITS,
    PRIMITIVE_SORTS,
    REAL_SORT,
    TOOL,
    escape,
    standard_tag,
)
from hcpn.support.errors import FormatError
from hcpn.terms import colours
from hcpn.terms.colours import ColourSet
from hcpn.terms.inner_sorts import CHAR, ReferenceSort, Stamped
from hcpn.terms.operators import Op
from hcpn.terms.term import Term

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
    """Gives out the ids of a file, and writes terms with those of the declarations so far."""

    def __init__(self, names_as_ids: Collection[str] = ()) -> None:
        self._reserved = names_as_ids
        self._counters: defaultdict[str, Iterator[int]] = defaultdict(lambda: itertools.count(1))
        #: By declaration, by an enumeration and its constant, or by an operator's `signature`.
        self.ids: dict[object, str] = {}
        #: Those of the current page or function. A hole of a rule table counts as a real.
        self.real_ids: dict[Term, str] = {}
        self.parameter_ids: dict[Term, str] = {}

    def new_id(self, prefix: str) -> str:
        while (new := f"{prefix}{next(self._counters[prefix])}") in self._reserved:
            pass
        return new

    def new_ids(self, prefix: str, count: int) -> list[str]:
        if self._reserved:
            return [self.new_id(prefix) for _ in range(count)]
        return [f"{prefix}{number}" for number in itertools.islice(self._counters[prefix], count)]

    def node_id(self, name: str, prefix: str) -> str:
        return name if name in self._reserved else self.new_id(prefix)

    def colour(self, colour: ColourSet) -> Element:
        """A reference to a colour set's declaration, or its sort in full if it is built in and has none."""
        return element("usersort", declaration=self.ids[colour]) if colour in self.ids else self.sort(colour)

    def tokens(self, tokens: Term) -> Element:
        """An inscription or a marking. PNML wants a multiset, so a lone token is counted with a `positive` 1."""
        written = self.term(tokens, sort_is_known=True)
        return written if tokens.is_multiset else applied("numberof", [number(1, "positive"), written])

    def term(self, term: Term, sort_is_known: bool = False) -> Element:
        """A term as an element. If its place tells its sort, a record is a `tuple`, which other tools can match."""
        if term in self.real_ids:
            return element("useroperator", declaration=self.real_ids[term])
        match term.op:
            case Op.CONSTANT:
                return self._constant(term)
            case Op.VARIABLE if term in self.parameter_ids or term in self.ids:
                return element("variable", refvariable=self.parameter_ids.get(term) or self.ids[term])
            case Op.ALL:
                return element("all", self.colour(term.payload))
            case Op.SUM if not term.args:
                return element("empty", self.sort(term.payload))
            case Op.TIMES if term.args[0].op is Op.CONSTANT and term.args[0].payload >= 0:
                count, token = term.args
                return applied("numberof", [number(count.payload, "natural"), self.term(token, sort_is_known)])
        if shape := shape_of(term):
            return applied(shape.tag, map(self.term, shape.operands))
        sort_is_known &= term.op in (Op.SUM, Op.TIMES, Op.TUPLE, Op.RECORD)
        operands = [self.term(arg, sort_is_known) for arg in term.args]
        return self._compound(term, operands, sort_is_known)

    def serialised(self, term: Term, done: dict[Term, Xml]) -> Xml:
        """`self.term(term)` serialised, without an element for each real or declared operator. `done` is a memo."""
        if term in self.real_ids:
            return _user_operator(self.real_ids[term], [])
        if term not in done:
            if term.op is Op.CALL or is_arbitrary(term):
                declaration = self.ids[term.payload if term.op is Op.CALL else signature(term)]
                done[term] = _user_operator(declaration, [self.serialised(arg, done) for arg in term.args])
            else:
                done[term] = serialised(self.term(term))
        return done[term]

    def _compound(self, term: Term, operands: list[Element], sort_is_known: bool) -> Element:
        match term.op:
            case Op.CALL:
                return applied("useroperator", operands, declaration=self.ids[term.payload])
            case Op.RECORD if sort_is_known:
                return applied("tuple", operands)
            case Op.HEAD:
                return applied("memberatindex", operands, index="0")
            case Op.LIST:
                made = applied("makelist" if operands else "emptylist", operands)
                made.insert(0, self.sort(term.payload))
                return made
        if tag := standard_tag(term):
            return applied(tag, bracketed(tag, operands) if tag in CHAINS else operands)
        return applied("useroperator", operands, declaration=self.ids[signature(term)])

    def _constant(self, constant: Term) -> Element:
        value = constant.payload
        match constant.sort:
            case colours.Int():
                return number(value, "integer")
            case colours.Bool():
                return element("booleanconstant", value=str(value).lower())
            case colours.String():
                return element("stringconstant", element("value", text=escape(value)))
            case colours.Enumeration():
                return element("useroperator", declaration=self.ids[constant.sort, value])
            case colours.Unit():
                return element("dotconstant")
        return element("useroperator", declaration=self.ids[signature(constant)])

    def sort(self, sort: ColourSet) -> Element:
        match sort:
            case colours.Real():
                return element("usersort", declaration=REAL_SORT)
            case colours.Product():
                return element("productsort", *map(self.sort, sort.components))
            case colours.List():
                return element("list", self.sort(sort.element))
            case colours.MultisetSort():
                return element("multisetsort", self.sort(sort.element))
            case Stamped() | ReferenceSort():
                raise FormatError("the net uses a time stamp or a reference, which PNML lacks: write it as .cpn")
        if type(sort) in _PRIMITIVE_TAGS:
            return element(_PRIMITIVE_TAGS[type(sort)])
        return element("usersort", declaration=self.ids[sort])


def _user_operator(declaration: str, operands: Sequence[Xml]) -> Xml:
    return Xml(_user_operator_format(len(operands)).format(declaration, *operands))


@cache
def _user_operator_format(operand_count: int) -> Xml:
    operands = [element("subterm", text="{}") for _ in range(operand_count)]
    return serialised(element("useroperator", *operands, declaration="{}"))


def is_arbitrary(term: Term) -> bool:
    """Whether the grammar lacks the term's operator, so that a file declares it."""
    if term.op is Op.CONSTANT:
        return term.sort is CHAR
    return term.op in DECLARED_OPERATORS and not standard_tag(term) and not shape_of(term)


def signature(term: Term) -> tuple[object, ...]:
    return term.op, term.payload, *[arg.sort for arg in term.args]


def bracketed(tag: str, operands: Iterable[Element]) -> list[Element]:
    """The operands of a sum, conjunction or disjunction, with each nested one of that kind wrapped once more.

    The reader flattens nested operators of one kind, but keeps one that is the only operand of its parent.
    """
    return [applied(tag, [operand]) if operand.tag == tag else operand for operand in operands]


def applied(tag: str, operands: Iterable[Element], **attributes: str) -> Element:
    return element(tag, *[element("subterm", operand) for operand in operands], **attributes)


def number(value: int, sort_tag: str) -> Element:
    return element("numberconstant", element(sort_tag), value=integer_text(value))
