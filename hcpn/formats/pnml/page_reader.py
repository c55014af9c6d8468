"""One page of a file as a module."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, cast

from lxml import etree

from hcpn.colours import BOOL, ColourSet
from hcpn.errors import HcpnError
from hcpn.formats.markup import Element
from hcpn.formats.pnml.elements import (
    Parts,
    Refusal,
    attribute,
    integer,
    leaf,
    name_of,
    only_child,
    tag_of,
    text_of,
    unexpected,
)
from hcpn.formats.pnml.symbols import Symbols
from hcpn.formats.pnml.term_reader import TermReader, operands_of
from hcpn.ml.printer import Printer
from hcpn.modules import NORMAL_PRIORITY, Arc, ArcKind, Module, Place, PortKind, Substitution, Transition
from hcpn.terms import Term


class PlaceNode(NamedTuple):
    """A `place` or a `referencePlace`. `origin` is the id of the `place` that its references lead to."""

    place: Place
    origin: str
    line: int | None


@dataclass
class _TransitionNode:
    name: str
    line: int | None
    guard: tuple[Term, ...]
    priority: int = NORMAL_PRIORITY
    arcs: list[Arc] = field(default_factory=list)
    uninscribed_arcs: list[tuple[int, Arc]] = field(default_factory=list)

    def transition(self) -> Transition:
        arcs = list(self.arcs)
        for position, arc in self.uninscribed_arcs:
            arcs.insert(max(0, min(position, len(arcs))), arc)
        try:
            return Transition(self.name, self.guard, tuple(arcs), self.priority)
        except HcpnError as error:
            raise Refusal(self.line, str(error)) from None


class TextCheck:
    """Notes the labels whose text, which is only for people, says something else than their structure."""

    def __init__(self) -> None:
        self.lines: list[int | None] = []

    def compare(self, label: Parts, spell: Callable[[], str]) -> None:
        if "text" in label and text_of(label["text"]).split() != spell().split():
            self.lines.append(label["text"].sourceline)


class PageReader:
    """Takes in a page's elements one at a time. An arc comes after its two ends."""

    def __init__(self, symbols: Symbols, terms: TermReader, texts: TextCheck, parent: PageReader | None) -> None:
        self._symbols = symbols
        self._terms = terms
        self._texts = texts
        self._parent = parent
        self._printer = Printer()
        self._transitions: dict[str, _TransitionNode] = {}
        self._substitutions: list[Substitution] = []
        self._sockets: list[tuple[int, str, str]] = []
        # The rules of a page share most of their terms, and comparing bytes is far cheaper than reading again.
        self._tests: dict[bytes, Term] = {}
        self._arcs: dict[tuple[str, ArcKind, bytes], Arc] = {}
        self.places: dict[str, PlaceNode] = {}

    def place(self, element: Element) -> None:
        parts = Parts(element, "name", "type", "hlinitialMarking", "toolspecific")
        details = Parts(element, "port", "fusion", among=parts.details)
        self._add_place(element, _place(parts.name, *self._contents(parts), details), attribute(element, "id"))

    def reference_place(self, element: Element) -> None:
        parts = Parts(element, "name", "toolspecific")
        details = Parts(element, "port", "fusion", "own", among=parts.details)
        target = self._symbols.resolve(element, "ref", PlaceNode, "a place")
        colour, initial = target.place.colour, target.place.initial
        if self._parent and "port" in details:
            if attribute(element, "ref") not in self._parent.places:
                raise Refusal(element, f"the port {parts.name} must refer to a place on the page just above its own")
            self._sockets.append((integer(details["port"], "position"), parts.name, target.place.name))
            initial = None
        if "own" in details:
            colour, initial = self._contents(Parts(details["own"], "type", "hlinitialMarking"))
        self._add_place(element, _place(parts.name, colour, initial, details), target.origin)

    def transition(self, element: Element) -> None:
        parts = Parts(element, "name", "condition", "toolspecific")
        guard = self._guard(parts["condition"]) if "condition" in parts else ()
        node = self._transitions[self._symbols.define(element)] = _TransitionNode(parts.name, element.sourceline, guard)
        others = []
        for detail in parts.details:
            if (kind := tag_of(leaf(detail))) in ("inhibitor", "reset"):
                arc = Arc(self._own_place(detail, "place").name, cast(ArcKind, kind))
                node.uninscribed_arcs.append((integer(detail, "position"), arc))
            else:
                others.append(detail)
        if others:
            node.priority = integer(Parts(element, "priority", among=others)["priority"], "value")

    def arc(self, element: Element) -> None:
        self._symbols.define(element)
        parts = Parts(element, "name", "hlinscription", "toolspecific")
        source, target = attribute(element, "source"), attribute(element, "target")
        if source in self._transitions:
            arcs = self._transitions[source].arcs
            arc = self._inscribed(self._own_place(element, "target"), "output", parts["hlinscription"])
        elif target in self._transitions:
            arcs = self._transitions[target].arcs
            arc = self._inscribed(self._own_place(element, "source"), "input", parts["hlinscription"])
        else:
            raise Refusal(element, f"neither {source!r} nor {target!r} is a transition earlier on this arc's page")
        # The two halves of a double arc are joined only while they still mirror each other.
        is_half = "toolspecific" in parts and "double" in Parts(element, "double", among=map(leaf, parts.details))
        if is_half and arcs and _mirror(arcs[-1], arc):
            arcs[-1] = Arc(arc.place, "double", arc.inscription)
        else:
            arcs.append(arc)

    def finish(self, page: Parts) -> Module:
        """The page's module, given its own labels. A page in another becomes a substitution transition there."""
        name = page.name
        if self._parent:
            name = name_of(leaf(Parts(page["toolspecific"], "instance", among=page.details)["instance"]), "module")
            sockets = tuple((port, socket) for _, port, socket in sorted(self._sockets))
            self._parent._substitutions.append(Substitution(page.name, name, sockets))
        elif page.details:
            raise unexpected(page.details[0])
        places = tuple(node.place for node in self.places.values())
        transitions = tuple(node.transition() for node in self._transitions.values())
        return Module(name, places, transitions, tuple(self._substitutions))

    def _add_place(self, element: Element, place: Place, origin: str) -> None:
        node = PlaceNode(place, origin, element.sourceline)
        self.places[self._symbols.define(element, node)] = node

    def _own_place(self, element: Element, reference: str) -> Place:
        place_id = attribute(element, reference)
        if place_id not in self.places:
            raise Refusal(element, f"{place_id!r} is not a place earlier on this arc's page")
        return self.places[place_id].place

    def _contents(self, parts: Parts) -> tuple[ColourSet, Term | None]:
        label = Parts(parts["type"], "text", "structure")
        colour = self._terms.colour(only_child(label["structure"]))
        self._texts.compare(label, lambda: colour.name)
        return colour, self._tokens(parts["hlinitialMarking"], colour) if "hlinitialMarking" in parts else None

    def _guard(self, condition: Element) -> tuple[Term, ...]:
        label = Parts(condition, "text", "structure")
        structure = only_child(label["structure"])
        is_conjunction = tag_of(structure) == "and" and len(structure)
        guard = tuple(map(self._test, operands_of(structure) if is_conjunction else [structure]))
        self._texts.compare(label, lambda: self._printer.guard(guard))
        return guard

    def _test(self, element: Element) -> Term:
        key = etree.tostring(element)
        if key not in self._tests:
            test = self._tests[key] = self._terms.term(element)
            if test.sort is not BOOL:
                raise Refusal(element, f"a condition is of BOOL, not of {test.sort}")
        return self._tests[key]

    def _inscribed(self, place: Place, kind: ArcKind, inscription: Element) -> Arc:
        key = (place.name, kind, etree.tostring(inscription))
        if key not in self._arcs:
            self._arcs[key] = Arc(place.name, kind, self._tokens(inscription, place.colour))
        return self._arcs[key]

    def _tokens(self, element: Element, colour: ColourSet) -> Term:
        label = Parts(element, "text", "structure")
        tokens = self._terms.tokens(only_child(label["structure"]), colour.sort)
        if tokens.token_sort != colour.sort:
            raise Refusal(element, f"these tokens are of {tokens.token_sort}, but their place holds {colour}")
        self._texts.compare(label, lambda: self._printer.term(tokens))
        return tokens


def _place(name: str, colour: ColourSet, initial: Term | None, details: Parts) -> Place:
    port = cast(PortKind, attribute(leaf(details["port"]), "kind")) if "port" in details else None
    return Place(name, colour, initial, port, name_of(leaf(details["fusion"])) if "fusion" in details else None)


def _mirror(taken: Arc, returned: Arc) -> bool:
    is_there_and_back = (taken.kind, returned.kind) == ("input", "output") and taken.place == returned.place
    return is_there_and_back and taken.inscription is returned.inscription
