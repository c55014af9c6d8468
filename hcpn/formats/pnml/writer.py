"""A net as PNML: a page for each module instance, with one node or arc to a line."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from copy import copy
from typing import BinaryIO, NamedTuple

from lxml import etree

from hcpn.flattening import Instance
from hcpn.formats.markup import Element, Output, block, element, write_lines
from hcpn.formats.pnml.term_writer import TermWriter, integer_text, label, toolspecific
from hcpn.formats.pnml.vocabulary import NAMESPACE, NET_TYPE, escape
from hcpn.ml.printer import Printer
from hcpn.modules import NORMAL_PRIORITY, Arc, Module, Place, Transition
from hcpn.net import Net
from hcpn.progress import task, track
from hcpn.terms import Term


def write_net(net: Net, stream: BinaryIO) -> None:
    with etree.xmlfile(stream, encoding="UTF-8") as output:
        output.write_declaration()
        with output.element("pnml", xmlns=NAMESPACE):
            output.write("\n")
            with block(output, "net", id="net", type=NET_TYPE):
                _NetWriter(net, output).write()
    stream.write(b"\n")


class _Written(NamedTuple):
    id: str
    place: Place


class _Socket(NamedTuple):
    written: _Written
    position: int


class _NetWriter:
    def __init__(self, net: Net, output: Output) -> None:
        self._net = net
        self._output = output
        self._terms = TermWriter()
        self._instances = iter(net.flat.instances)  # parents first, which is also the order of nested pages
        self._first_members: dict[int, _Written] = {}

    def write(self) -> None:
        modules = self._net.modules
        self._lines(_name(self._net.tops[0].name))
        self._lines(toolspecific(*(element("module", name=escape(module.name)) for module in modules)))
        self._lines(self._terms.real_sort())
        for declaration in track(self._net.declarations, "Writing declarations"):
            self._lines(*self._terms.declarations(declaration))
        self._lines(*self._terms.declare_operators(term for module in modules for term in _terms_of(module)))
        with task("Writing pages", len(self._net.flat.instances)) as advance:
            for top in self._net.tops:
                self._page(top.name, {}, advance)

    def _page(self, name: str, sockets: Mapping[str, _Socket], advance: Callable[[], None]) -> None:
        instance = next(self._instances)
        module = instance.module
        with block(self._output, "page", id=self._terms.new_id("page")):
            self._lines(_name(name))
            if instance.parent:
                self._lines(toolspecific(element("instance", module=escape(module.name))))
            self._lines(*self._terms.declare_reals(_terms_of(module)))
            places = {place.name: self._place(instance, place, sockets.get(place.name)) for place in module.places}
            transitions = _TransitionWriter(self._terms, self._output, places)
            for transition in module.transitions:
                transitions.write(transition)
            advance()
            for substitution in module.substitutions:
                assigned = {port: _Socket(places[socket], i) for i, (port, socket) in enumerate(substitution.sockets)}
                self._page(substitution.name, assigned, advance)

    def _place(self, instance: Instance, place: Place, socket: _Socket | None) -> _Written:
        """The first member of a compound place is a `place`, and the others refer to it or to their sockets."""
        written = _Written(self._terms.new_id("p"), place)
        first = self._first_members.setdefault(instance.places[place.name], written)
        details = []
        if place.port:
            position = {"position": str(socket.position)} if socket else {}
            details.append(element("port", kind=place.port, **position))
        if place.fusion:
            details.append(element("fusion", name=escape(place.fusion)))
        if first is written:
            node = element("place", _name(place.name), *self._place_labels(place), id=written.id)
        else:
            target = socket.written if socket else first
            node = element("referencePlace", _name(place.name), id=written.id, ref=target.id)
            # A reference inherits what it can, so that an edit to the place itself takes effect.
            if place.colour != target.place.colour or place.initial is not (None if socket else target.place.initial):
                details.append(element("own", *self._place_labels(place)))
        if details:
            node.append(toolspecific(*details))
        self._lines(node)
        return written

    def _place_labels(self, place: Place) -> Iterator[Element]:
        yield label("type", place.colour.name, self._terms.colour(place.colour))
        if place.initial is not None:
            tokens = self._terms.tokens(place.initial)
            yield label("hlinitialMarking", Printer().term(place.initial), tokens)

    def _lines(self, *elements: Element) -> None:
        write_lines(self._output, elements)


class _TransitionWriter:
    """Writes the transitions of one page, whose rules share most of their tests and inscriptions."""

    def __init__(self, terms: TermWriter, output: Output, places: Mapping[str, _Written]) -> None:
        self._terms = terms
        self._output = output
        self._places = places
        self._printer = Printer()
        self._tests: dict[Term, Element] = {}
        self._inscriptions: dict[Term, Element] = {}

    def write(self, transition: Transition) -> None:
        transition_id = self._terms.new_id("t")
        node = element("transition", _name(transition.name), id=transition_id)
        if transition.guard:
            node.append(self._condition(transition.guard))
        if details := list(self._beyond_the_standard(transition)):
            node.append(toolspecific(*details))
        self._output.write(node, "\n")
        for arc in transition.arcs:
            if arc.inscription is not None:
                self._arcs(arc, self._inscription(arc.inscription), transition_id)

    def _beyond_the_standard(self, transition: Transition) -> Iterator[Element]:
        if transition.priority != NORMAL_PRIORITY:
            yield element("priority", value=integer_text(transition.priority))
        # As `arc` elements these two kinds would pass for input arcs in any other tool.
        for position, arc in enumerate(transition.arcs):
            if arc.inscription is None:
                yield element(arc.kind, place=self._places[arc.place].id, position=str(position))

    def _arcs(self, arc: Arc, inscription: Element, transition_id: str) -> None:
        place_id = self._places[arc.place].id
        if arc.kind != "output":
            self._arc(place_id, transition_id, inscription)
        if arc.kind == "output":
            self._arc(transition_id, place_id, inscription)
        elif arc.kind == "double":
            self._arc(transition_id, place_id, inscription, toolspecific(element("double")))

    def _arc(self, source: str, target: str, *children: Element) -> None:
        with self._output.element("arc", id=self._terms.new_id("a"), source=source, target=target):
            self._output.write(*children)
        self._output.write("\n")

    def _condition(self, guard: tuple[Term, ...]) -> Element:
        for item in guard:
            if item not in self._tests:
                self._tests[item] = element("subterm", self._terms.term(item))
        items = [copy(self._tests[item]) for item in guard]
        return label("condition", self._printer.guard(guard), element("and", *items) if items[1:] else items[0][0])

    def _inscription(self, tokens: Term) -> Element:
        if tokens not in self._inscriptions:
            structure = self._terms.tokens(tokens)
            self._inscriptions[tokens] = label("hlinscription", self._printer.term(tokens), structure)
        return self._inscriptions[tokens]


def _terms_of(module: Module) -> Iterator[Term]:
    yield from (place.initial for place in module.places if place.initial is not None)
    for transition in module.transitions:
        yield from transition.terms


def _name(name: str) -> Element:
    return element("name", element("text", text=escape(name)))
