"""Modules as pages: the texts of their places, transitions and arcs, and the template that those fill."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, repeat
from typing import NamedTuple, TypeAlias, TypeVar

from hcpn.formats.cpn.writing import shapes
from hcpn.formats.cpn.writing.binding import binding_guard, with_literal_patterns
from hcpn.formats.cpn.writing.index import FileIndex, node_names
from hcpn.formats.cpn.writing.labels import room_for, rounded_up, size_of, wrapped
from hcpn.formats.cpn.writing.page_template import BoxShape, BoxTexts, PageTemplate, Pinning, PlaceShape, PlaceTexts
from hcpn.formats.cpn.writing.pins import Pins
from hcpn.formats.markup import Template, Xml, element, serialised
from hcpn.formats.obstacles import Obstacles, Refusal
from hcpn.formats.rules import RulePrinter, RuleReader, Rules
from hcpn.layout.elements import SizedNode
from hcpn.layout.geometry import Point
from hcpn.ml.cpn_tools import CpnToolsPrinter
from hcpn.ml.identifiers import BLANK_ARC
from hcpn.net.modules import NORMAL_PRIORITY, PORT_TAGS, SOCKET_ARCS, ArcKind, Module, Place, Substitution, Transition
from hcpn.support.errors import FormatError

#: In a net with more transitions, those that stand in one stack all get the same room, so that pages share layouts.
MAX_FITTED = 1000
#: How many transitions the templates that are kept for other pages may have in all. One takes about 15 kB.
_MAX_KEPT = 4096

_Node = TypeVar("_Node", Place, Transition)
_Drawn = TypeVar("_Drawn")
#: The places, and one box with the number of its copies.
_StackShape: TypeAlias = tuple[tuple[PlaceShape, ...], BoxShape, int]


class _Box(NamedTuple):
    texts: BoxTexts
    #: The place and the kind of each arc.
    ends: Sequence[tuple[str, ArcKind]]
    inscriptions: Sequence[str]


class PageWriter:
    """Writes the pages of one file."""

    def __init__(self, index: FileIndex, new_printer: Callable[[], CpnToolsPrinter], obstacles: Obstacles) -> None:
        self._index, self._new_printer, self._obstacles = index, new_printer, obstacles
        self._reader, self._rule_printer = RuleReader(), RulePrinter(new_printer())
        self._is_large = sum(len(module.content) for module in index.modules.values()) > MAX_FITTED
        self._kept: dict[_StackShape, PageTemplate] = {}

    def page(self, module: Module) -> tuple[Iterable[Xml], list[Point]]:
        """A page's lines, and the centres of its nodes. Once the net has an obstacle, it is only searched for more."""
        pins = Pins(module)
        printer = _PagePrinter(module, self._index, self._new_printer(), pins, self._obstacles)
        places, boxes = printer.places(), printer.boxes(self._reader.rules_of(module), self._rule_printer)
        if self._obstacles:
            return [], []
        inscriptions = list(chain.from_iterable([box.inscriptions for box in boxes]))
        template = self._template(module, places, boxes, pins)
        ids = self._index.new_ids(template.id_count)
        lines = chain(
            [serialised(element("pageattr", name=self._index.page_names[module.name]))],
            template.fill(ids, places, [box.texts for box in boxes], inscriptions),
            [shapes.note(text, centre, self._index.new_id()) for text, centre in pins.notes],
        )
        return lines, template.centres[: len(places) + len(boxes)]

    def _template(self, module: Module, texts: list[PlaceTexts], boxes: list[_Box], pins: Pins) -> PageTemplate:
        places = tuple(map(_place_shape, module.places, texts))
        positions = {place.name: position for position, place in enumerate(module.places)}
        is_shareable = not (module.positions or module.substitutions) and 0 < len(boxes) <= _MAX_KEPT
        if is_shareable and (len(boxes) == 1 or (self._is_large and _are_alike(boxes))):
            return self._shared_template((places, _common_shape(boxes, positions), rounded_up(len(boxes), 2)))
        pinning = pins.of_page([box.ends for box in boxes]) if module.positions else Pinning()
        return PageTemplate(places, [_box_shape(box, positions) for box in boxes], pinning, is_reused=False)

    def _shared_template(self, shape: _StackShape) -> PageTemplate:
        places, box, copies = shape
        template = self._kept.pop(shape, None)
        if template is None:
            while sum(len(kept.boxes) for kept in self._kept.values()) + copies > _MAX_KEPT:
                del self._kept[next(iter(self._kept))]  # the one that was used longest ago
            template = PageTemplate(places, [box] * copies, Pinning(), is_reused=True)
        self._kept[shape] = template
        return template


def _place_shape(place: Place, texts: PlaceTexts) -> PlaceShape:
    node = SizedNode(size_of(texts.name), (size_of(texts.marking),), (size_of(texts.tag), size_of(texts.colour)))
    return PlaceShape(node, bool(place.port))


def _box_shape(box: _Box, positions: dict[str, int]) -> BoxShape:
    texts, sizes = box.texts, map(size_of, box.inscriptions)
    node = SizedNode(
        size_of(texts.name), (size_of(texts.guard), size_of(texts.delay)), (size_of(texts.tag), size_of(texts.code))
    )
    arcs = [(positions[place], kind, size) for (place, kind), size in zip(box.ends, sizes, strict=True)]
    return BoxShape(node, bool(texts.subpage_id), tuple(arcs))


def _are_alike(boxes: Sequence[_Box]) -> bool:
    return all(box.ends == boxes[0].ends and box.texts.tag == boxes[0].texts.tag for box in boxes)


def _common_shape(boxes: Sequence[_Box], positions: dict[str, int]) -> BoxShape:
    """A shape that has room for any of these transitions, which are alike."""
    _, names, guards, tags, _, _, delays, codes = zip(*[box.texts for box in boxes], strict=True)
    rooms = map(room_for, zip(*[box.inscriptions for box in boxes], strict=True))
    arcs = [(positions[place], kind, room) for (place, kind), room in zip(boxes[0].ends, rooms, strict=True)]
    node = SizedNode(room_for(names), (room_for(guards), room_for(delays)), (room_for(tags), room_for(codes)))
    return BoxShape(node, False, tuple(arcs))


class _PagePrinter:
    """Prints the texts of one page, and notes each node that CPN Tools cannot take as an obstacle."""

    def __init__(
        self, module: Module, index: FileIndex, printer: CpnToolsPrinter, pins: Pins, obstacles: Obstacles
    ) -> None:
        self._module, self._index, self._printer, self._pins, self._obstacles = module, index, printer, pins, obstacles
        self._names = node_names(module)
        self._ids = dict(zip(module.transition_names, index.new_ids(len(module.content)), strict=True))
        self._ids |= index.node_ids[module.name]

    def places(self) -> list[PlaceTexts]:
        return list(self._each("place", self._place, self._module.places))

    def boxes(self, rules: Rules | None, rule_printer: RulePrinter) -> list[_Box]:
        """The substitution transitions, and then the others."""
        boxes = list(map(self._substitution, self._module.substitutions))
        of_rules = self._rules(rules, rule_printer) if rules else []
        return [*boxes, *(of_rules or self._each("transition", self._transition, self._module.content))]

    def _each(self, kind: str, draw: Callable[[_Node], _Drawn], nodes: Iterable[_Node]) -> Iterator[_Drawn]:
        for node in nodes:
            try:
                yield draw(node)
            except FormatError as error:
                self._obstacles.add(Refusal(None, f"module {self._module.name}, {kind} {node.name}: {error}"))

    def _place(self, place: Place) -> PlaceTexts:
        marking = "" if place.initial is None else self._printer.tokens_on(place.colour, place.initial)
        marking = wrapped(marking, self._pins.node(place.name).height)
        tag = self._index.fusion_names[place.fusion] if place.fusion else PORT_TAGS.get(place.port, "")
        colour = self._printer.colour(place.colour)
        return PlaceTexts(self._ids[place.name], self._names[place.name], marking, tag, colour)

    def _substitution(self, substitution: Substitution) -> _Box:
        name, index, subpage = substitution.name, self._index, self._index.modules[substitution.module]
        kinds = {socket: SOCKET_ARCS[subpage.place(port).port] for port, socket in substitution.sockets}
        ports = index.node_ids[subpage.name]
        sockets = "".join(f"({ports[port]},{self._ids[socket]})" for port, socket in substitution.sockets)
        tag, subpage_id = index.page_names[subpage.name], index.page_ids[subpage.name]
        texts = BoxTexts(self._ids[name], self._names[name], "", tag, subpage_id, sockets)
        return _Box(texts, list(kinds.items()), [""] * len(kinds))

    def _transition(self, transition: Transition) -> _Box:
        transition = with_literal_patterns(transition)
        self._printer.check_patterns(take.pattern for take in transition.plan.takes)
        guard, priority = self._printer.guard(binding_guard(transition)), self._priority(transition.priority)
        # On an inhibitor or reset arc, CPN Tools takes no inscription and Access/CPN no blank.
        inscriptions = [
            BLANK_ARC
            if arc.inscription is None
            else self._printer.arc(self._module.place(arc.place).colour, arc.inscription, arc.delay)
            for arc in transition.arcs
        ]
        box = self._box(transition.name, guard, priority, [(a.place, a.kind) for a in transition.arcs], inscriptions)
        delay = "" if transition.delay is None else wrapped(self._printer.delay(transition.delay))
        code = "\n".join(map(wrapped, self._printer.code(transition.code).split("\n"))) if transition.code else ""
        return box._replace(texts=box.texts._replace(delay=delay, code=code))

    def _rules(self, rules: Rules, printer: RulePrinter) -> list[_Box]:
        """The transitions of a table, whose patterns are plain. Empty if one is refused, for `_each` to say which."""
        form, values = rules.table.form, printer.values(rules)
        try:
            guards, priority = printer.guards(rules, printer.limits(rules)), self._priority(form.priority)
            columns = [
                Template(printer.inscription(own, form.holes)).fill(**values)
                if form.holes[0] in own.variables
                else repeat(self._printer.tokens_on(self._module.place(arc.place).colour, own))
                for arc, own in zip(form.arcs, rules.inscriptions, strict=True)
            ]
        except FormatError:
            return []
        ends = [(arc.place, arc.kind) for arc in form.arcs]
        inscriptions = zip(*columns, strict=False)
        return list(map(self._box, rules.table.names, guards, repeat(priority), repeat(ends), inscriptions))

    def _priority(self, priority: int) -> str:
        return "" if priority == NORMAL_PRIORITY else self._printer.integer(priority)

    def _box(
        self, name: str, guard: str, priority: str, ends: Sequence[tuple[str, ArcKind]], inscriptions: Sequence[str]
    ) -> _Box:
        texts = BoxTexts(self._ids[name], self._names[name], wrapped(guard, self._pins.node(name).height), priority)
        heights = [at.height for at in self._pins.arcs(name, ends)] if self._module.positions else repeat(1)
        return _Box(texts, ends, list(map(wrapped, inscriptions, heights)))
