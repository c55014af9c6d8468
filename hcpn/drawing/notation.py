"""A page in Jensen's notation, as a Graphviz graph in which every position is pinned."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from hcpn.drawing.geometry import POINTS_PER_INCH
from hcpn.drawing.layout import NO_SIZE, Link, Node, PlacedNode, Point, Route, Size, lay_out
from hcpn.drawing.page import Label, Page, PageArc, PageNode, Role, Row, Shape
from hcpn.drawing.rendering import PINNED, TYPE_SIZE, TYPEFACE, dot_label, measure
from hcpn.modules import ArcKind

if TYPE_CHECKING:
    import graphviz

_TYPE = {"fontname": TYPEFACE, "fontsize": str(TYPE_SIZE)}
_OUTLINES: dict[Shape, str] = {"place": "ellipse", "port": "ellipse", "transition": "box", "substitution": "box"}
_DOUBLE_BORDERED: tuple[Shape, ...] = ("port", "substitution")
#: Graphviz adds a second border so far outside the first.
_SECOND_BORDER = 4.0

_TAG = {"shape": "box", "penwidth": "0.5"}
_TAGS: dict[Role, dict[str, str]] = {
    "port": _TAG,
    "subpage": _TAG,
    "fusion": _TAG | {"style": "filled", "fillcolor": "gray90"},
}
_PADDING: dict[Role, Size] = {**dict.fromkeys(_TAGS, Size(6.0, 1.0)), "fold": Size(0.0, 24.0)}
_TAG_GAP = 3.0

#: What an arc has at its place and at its transition.
_ARROWS: dict[ArcKind, tuple[str, str]] = {
    "input": ("none", "normal"),
    "output": ("normal", "none"),
    "double": ("normal", "normal"),
    "inhibitor": ("none", "odot"),
    "reset": ("none", "normalnormal"),
}
_ARROW_SIZE = 0.6
_ARROW_LENGTHS = {"none": 0.0, "normal": 7.0, "odot": 5.5, "normalnormal": 13.0}
_CORNER_RADIUS = 6.0
#: How far towards a corner its control points lie, for a quarter circle.
_ROUNDNESS = 0.55
_PLAIN_NAME = re.compile(r"\w[\w ]*")


def page_graph(page: Page) -> graphviz.Digraph:
    return _Drawing(page).graph


class _Drawing:
    def __init__(self, page: Page) -> None:
        import graphviz

        self._sizes = measure(label.lines for label in page.labels())
        self.graph = graphviz.Digraph(
            _identifier(page.name, 0),
            graph_attr={"layout": PINNED, "margin": "0", "pad": "0.06"},
            node_attr={**_TYPE, "fixedsize": "shape", "penwidth": "0.9"},
            edge_attr={**_TYPE, "dir": "both", "arrowsize": str(_ARROW_SIZE), "penwidth": "0.7"},
        )
        layout = lay_out(
            [self._measured(place) for place in page.places],
            [self._measured(transition) for transition in page.transitions],
            [Link(arc.place, arc.transition, arc.kind, self._size(arc.inscription)) for arc in page.arcs],
        )
        nodes = [*page.places, *page.transitions]
        identifiers = [_identifier(node.name, number) for number, node in enumerate(nodes)]
        for identifier, node, placed in zip(identifiers, nodes, [*layout.places, *layout.transitions], strict=True):
            self._add_node(identifier, node, placed)
        for arc, route in zip(page.arcs, layout.routes, strict=True):
            self._add_arc(identifiers[arc.place], identifiers[len(page.places) + arc.transition], arc, route)

    def _size(self, label: Label) -> Size:
        text, padding = self._sizes[label.lines], _PADDING.get(label.role, NO_SIZE)
        return Size(text.width + padding.width, text.height + padding.height)

    def _row_size(self, row: Row) -> Size:
        sizes = [self._size(label) for label in row]
        gaps = _TAG_GAP * len(row[1:])
        return Size(sum(size.width for size in sizes) + gaps, max((size.height for size in sizes), default=0.0))

    def _measured(self, node: PageNode) -> Node:
        above, below = (tuple(map(self._row_size, rows)) for rows in (node.above, node.below))
        return Node(self._size(node.label), above, below)

    def _add_node(self, identifier: str, node: PageNode, placed: PlacedNode) -> None:
        is_double = node.shape in _DOUBLE_BORDERED
        inner = Size(*(extent - 2 * _SECOND_BORDER * is_double for extent in placed.size))
        style = {"class": node.shape, "shape": _OUTLINES[node.shape], "peripheries": str(1 + is_double)}
        self._add_text(identifier, node.label, placed.centre, inner, style)
        for row, centre in zip(node.above + node.below, placed.above + placed.below, strict=True):
            left = centre.x - self._row_size(row).width / 2
            for label in row:
                size = self._size(label)
                style = {"class": f"{label.role} label", **_TAGS.get(label.role, {"shape": "none"})}
                self._add_text(f"{identifier}/{label.role}", label, Point(left + size.width / 2, centre.y), size, style)
                left += size.width + _TAG_GAP

    def _add_text(self, identifier: str, label: Label, centre: Point, size: Size, style: dict[str, str]) -> None:
        width, height = (f"{extent / POINTS_PER_INCH:.4f}" for extent in size)
        self.graph.node(identifier, dot_label(label.lines), pos=_pair(centre), width=width, height=height, **style)

    def _add_arc(self, place: str, transition: str, arc: PageArc, route: Route) -> None:
        tail, head = _ARROWS[arc.kind]
        style = {"class": f"{arc.kind} arc", "arrowtail": tail, "arrowhead": head}
        if arc.inscription.lines:
            style |= {"label": dot_label(arc.inscription.lines), "lp": _pair(route.inscription)}
        self.graph.edge(place, transition, pos=_spline(route.points, tail, head), **style)


def _identifier(name: str, number: int) -> str:
    """The name itself, so that a user can restyle the node, unless DOT or SVG would read something into it."""
    return name if _PLAIN_NAME.fullmatch(name) else f"#{number}"


def _spline(points: Sequence[Point], tail: str, head: str) -> str:
    """Graphviz's `pos` for an edge: the tips of its arrows, then a curve that stops short of them."""
    tips = [
        f"{end},{_pair(tip)}"
        for end, tip, arrow in (("s", points[0], tail), ("e", points[-1], head))
        if arrow != "none"
    ]
    shaft = list(points)
    shaft[0] = _advance(shaft[0], shaft[1], _ARROW_LENGTHS[tail])
    shaft[-1] = _advance(shaft[-1], shaft[-2], _ARROW_LENGTHS[head])
    return " ".join([*tips, *map(_pair, _with_round_corners(shaft))])


def _with_round_corners(points: Sequence[Point]) -> Iterator[Point]:
    """The control points of cubic Bézier pieces: a straight one for each segment, and a curved one at each bend."""
    yield from (points[0], points[0])
    for before, bend, after in zip(points, points[1:], points[2:], strict=False):
        enter, leave = (_advance(bend, end, min(_CORNER_RADIUS, math.dist(bend, end) / 2)) for end in (before, after))
        yield from (enter, enter, enter.towards(bend, _ROUNDNESS), leave.towards(bend, _ROUNDNESS), leave, leave)
    yield from (points[-1], points[-1])


def _advance(start: Point, end: Point, distance: float) -> Point:
    length = math.dist(start, end)
    return start.towards(end, distance / length) if length > distance else end


def _pair(point: Point) -> str:
    return f"{point.x:.2f},{point.y:.2f}"
