"""A laid-out page with a hole for each text and id. It depends only on sizes, so pages of one shape can share it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, chain, count, islice, pairwise
from operator import itemgetter
from typing import NamedTuple, TypeAlias

from hcpn.formats.cpn import ORIENTATIONS
from hcpn.formats.cpn.writing import shapes
from hcpn.formats.cpn.writing.labels import height_of
from hcpn.formats.cpn.writing.shapes import number
from hcpn.formats.markup import Template, Xml, escaped
from hcpn.layout.completion import NodePin, RoutePin, complete_layout
from hcpn.layout.elements import Link, PlacedNode, Route, SizedNode
from hcpn.layout.geometry import Size
from hcpn.net.modules import ArcKind

#: A character that neither XML nor printed CPN ML can hold. A hole is a position in `fill`'s values between two.
_MARK = "\0"

#: The parts of a line, of which every other one is a hole, and the function that picks the values for those.
_Line: TypeAlias = tuple[list[str], Callable[[Sequence[str]], Sequence[str]]]


class PlaceTexts(NamedTuple):
    id: str
    name: str
    marking: str
    tag: str
    colour: str


class BoxTexts(NamedTuple):
    """The texts of a transition or a substitution transition. The tag is a priority or the name of a subpage."""

    id: str
    name: str
    guard: str
    tag: str = ""
    subpage_id: str = ""
    sockets: str = ""
    delay: str = ""
    code: str = ""


class PlaceShape(NamedTuple):
    node: SizedNode
    is_port: bool


class BoxShape(NamedTuple):
    node: SizedNode
    is_substitution: bool
    #: For each arc, the position of its place, its kind, and the size of its inscription.
    arcs: tuple[tuple[int, ArcKind, Size], ...]


class Pinning(NamedTuple):
    """As `complete_layout` takes them."""

    nodes: Sequence[NodePin] = ()
    routes: Sequence[RoutePin] = ()


class PageTemplate:
    """The lines of a page. Unless it `is_reused`, they are made as they are read, and it can be filled only once."""

    def __init__(self, places: Sequence[PlaceShape], boxes: Sequence[BoxShape], pins: Pinning, is_reused: bool) -> None:
        self.boxes = boxes
        links = [Link(place, n, kind, size) for n, box in enumerate(boxes) for place, kind, size in box.arcs]
        layout = complete_layout([place.node for place in places], [box.node for box in boxes], links, *pins)
        self.centres = [node.centre for node in layout.places + layout.transitions]
        # A guard that has fewer lines than there is room for still lies right above its transition.
        guards = zip(layout.transitions, boxes, strict=True)
        self._guard_bottoms = [placed.above[0].y - box.node.above[0].height / 2 for placed, box in guards]

        holes = _Holes(places, boxes, layout.routes)
        self.id_count = holes.id_count
        sections = (
            holes.places(places, layout.places),
            holes.transitions(boxes, layout.transitions),
            holes.arcs(links, layout.routes),
        )
        self._sections = [list(map(_line, lines)) if is_reused else map(_line, lines) for lines in sections]

    def fill(
        self, ids: Sequence[Xml], places: Sequence[PlaceTexts], boxes: Sequence[BoxTexts], inscriptions: Sequence[str]
    ) -> Iterator[Xml]:
        """The lines for these nodes and arcs, which may be fewer boxes than there is room for."""
        spare = len(self.boxes) - len(boxes)
        bottoms = zip(self._guard_bottoms, boxes, strict=False)
        texts = [
            *chain.from_iterable(places),
            *chain.from_iterable(boxes),
            *[""] * (spare * len(BoxTexts._fields)),
            *[number(bottom + height_of(box.guard) / 2) for bottom, box in bottoms],
            *[""] * spare,
            *inscriptions,
        ]
        values = [*ids, *escaped(_MARK.join(texts)).split(_MARK)]
        lines = map(islice, self._sections, (len(places), len(boxes), len(inscriptions)))
        for parts, pick in chain.from_iterable(lines):
            parts[1::2] = pick(values)
            yield Xml("".join(parts))


def _line(xml: str) -> _Line:
    parts = xml.split(_MARK)
    return parts, itemgetter(*map(int, parts[1::2]))


class _Holes:
    """Makes the lines of a page from holes, which it numbers in the order of the values in `PageTemplate.fill`."""

    def __init__(self, places: Sequence[PlaceShape], boxes: Sequence[BoxShape], routes: Sequence[Route]) -> None:
        self._positions = count()
        tag_count = sum(bool(shape.node.below[0].height) for kind in (places, boxes) for shape in kind)
        self.id_count = 2 * len(places) + 3 * len(boxes) + tag_count + sum(len(route.points) for route in routes)
        self._ids = iter(self._new(self.id_count))
        self._places = [PlaceTexts(*self._new(len(PlaceTexts._fields))) for _ in places]
        self._boxes = [BoxTexts(*self._new(len(BoxTexts._fields))) for _ in boxes]
        self._guard_ys = self._new(len(boxes))
        self._inscriptions = self._new(len(routes))

    def _new(self, count: int) -> list[str]:
        return [f"{_MARK}{position}{_MARK}" for position in islice(self._positions, count)]

    def places(self, places: Sequence[PlaceShape], placed: Sequence[PlacedNode]) -> Iterator[str]:
        label_ids: list[str] = []
        tags = []
        for (node, is_port), texts, at in zip(places, self._places, placed, strict=True):
            label_ids += islice(self._ids, 2)
            template = shapes.PORT if is_port else shapes.FUSION
            tags.append(self._tag(template, texts.tag, at) if node.below[0].height else "")
        return shapes.PLACE.fill(
            **_outlines(self._places, placed),
            **_pairs("type_x", "type_y", [at.below[1] for at in placed]),
            **_pairs("initmark_x", "initmark_y", [at.above[0] for at in placed]),
            type=[texts.colour for texts in self._places],
            type_id=label_ids[::2],
            initmark=[texts.marking for texts in self._places],
            initmark_id=label_ids[1::2],
            tag=tags,
        )

    def transitions(self, boxes: Sequence[BoxShape], placed: Sequence[PlacedNode]) -> Iterator[str]:
        label_ids: list[str] = []
        subpages, priorities = [], []
        for (node, is_substitution, _), texts, at in zip(boxes, self._boxes, placed, strict=True):
            subpage = {"subpage": texts.subpage_id, "sockets": texts.sockets}
            subpages.append(self._tag(shapes.SUBSTITUTION, texts.tag, at, **subpage) if is_substitution else "")
            label_ids += islice(self._ids, 3)
            has_priority = node.below[0].height and not is_substitution
            priorities.append(self._tag(shapes.PRIORITY, texts.tag, at) if has_priority else "")
        nodes = [(box.node, at) for box, at in zip(boxes, placed, strict=True)]
        return shapes.TRANSITION.fill(
            **_outlines(self._boxes, placed),
            cond=[texts.guard for texts in self._boxes],
            cond_x=[number(at.above[0].x) for at in placed],
            cond_y=self._guard_ys,
            cond_id=label_ids[::3],
            **_pairs("time_x", "time_y", [at.above[1] if node.above[1].height else at.centre for node, at in nodes]),
            time=[texts.delay for texts in self._boxes],
            time_id=label_ids[1::3],
            **_pairs("code_x", "code_y", [at.below[1] if node.below[1].height else at.centre for node, at in nodes]),
            code=[texts.code for texts in self._boxes],
            code_id=label_ids[2::3],
            subst=subpages,
            priority=priorities,
        )

    def _tag(self, template: Template[str], name: str, node: PlacedNode, **others: str) -> str:
        x, y = node.below[0]
        return template.filled(id=next(self._ids), name=name, x=number(x), y=number(y), **others)

    def arcs(self, links: Sequence[Link], routes: Sequence[Route]) -> Iterator[str]:
        # CPN Tools counts bend points from the transition, whichever way the arc points.
        bends = [route.points[-2:0:-1] for route in routes]
        # An arc's bend points get their ids first, then its inscription, and then the arc itself.
        ids, bounds = list(self._ids), list(accumulate([len(own) + 2 for own in bends], initial=0))
        bend_points = shapes.BEND.fill(
            **_pairs("x", "y", chain.from_iterable(bends)),
            id=chain.from_iterable([ids[first : end - 2] for first, end in pairwise(bounds)]),
            serial=[str(serial) for own in bends for serial in range(1, len(own) + 1)],
        )
        return shapes.ARC.fill(
            **_pairs("annot_x", "annot_y", [route.inscription for route in routes]),
            id=[ids[end - 1] for end in bounds[1:]],
            orientation=[ORIENTATIONS[link.kind] for link in links],
            transition=[self._boxes[link.transition].id for link in links],
            place=[self._places[link.place].id for link in links],
            bends=("".join(islice(bend_points, len(own))) for own in bends),
            annot=self._inscriptions,
            annot_id=[ids[end - 2] for end in bounds[1:]],
        )


def _outlines(nodes: Sequence[PlaceTexts | BoxTexts], placed: Sequence[PlacedNode]) -> dict[str, Sequence[str]]:
    return {
        **_pairs("x", "y", [node.centre for node in placed]),
        **_pairs("width", "height", [node.size for node in placed]),
        "id": [node.id for node in nodes],
        "name": [node.name for node in nodes],
    }


def _pairs(first: str, second: str, values: Iterable[tuple[float, float]]) -> dict[str, list[str]]:
    """The columns for two holes, from points or sizes."""
    numbers = list(map(number, chain.from_iterable(values)))
    return {first: numbers[::2], second: numbers[1::2]}
