"""A page's nodes and arcs as the file draws them: texts and positions, with no meaning yet."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from lxml import etree

from hcpn.formats.cpn import ORIENTATIONS
from hcpn.formats.cpn.reading.elements import STYLE, parts_of, point_of, size_of, text_of, unexpected
from hcpn.formats.markup import Element
from hcpn.formats.obstacles import Obstacles, Refusal
from hcpn.net.modules import ArcKind
from hcpn.positions import ArcPosition, NodePosition, Note, Point, Positions
from hcpn.support.names import distinct
from hcpn.support.wording import on_one_line

_NODE_PARTS = {
    "place": STYLE | {"text", "ellipse", "token", "marking", "type", "initmark", "port", "fusioninfo"},
    "trans": STYLE
    | {"text", "box", "subst", "binding", "cond", "priority", "time", "code", "code-key", "channel", "channel-key"},
}
_ARC_PARTS = STYLE | {"arrowattr", "transend", "placeend", "bendpoint", "annot", "text"}
_LABEL_PARTS = STYLE | {"text"}
_DECORATION = {"pageattr", "group", "hguideline", "vguideline", "label", "text", "ssnode", "ssarc"}
_BEND_POSITIONS = etree.XPath("bendpoint/posattr", regexp=False)
_ARC_KINDS = {orientation.lower(): kind for kind, orientation in ORIENTATIONS.items()}
_ARC_KINDS["nodir"] = "double"  # as CPN Tools loads an arc without arrows


class Label(NamedTuple):
    text: str = ""
    centre: Point | None = None


_NO_LABELS = dict.fromkeys(
    ["type", "initmark", "port", "fusioninfo", "cond", "priority", "time", "code", "channel"], Label()
)


class UnjoinedArc:
    """What an `<arc>` says. It keeps no XML, so the element can be freed before its page ends."""

    def __init__(self, element: Element) -> None:
        self.line = element.sourceline
        self.obstacles = Obstacles()
        parts = parts_of(element, _ARC_PARTS, "bendpoint", self.obstacles)
        self.place_id, self.transition_id = _idref(parts.get("placeend")), _idref(parts.get("transend"))
        self.orientation = element.get("orientation", "")
        self.bends = _bends(element) if "bendpoint" in parts else ()
        self.label: Label | Refusal
        try:
            self.label = _label(parts.get("annot"))
        except Refusal as refusal:  # it counts only if the arc's ends and orientation are sound
            self.label = refusal


class DrawnArc(NamedTuple):
    line: int | None
    #: The id of the place.
    place: str
    kind: ArcKind
    inscription: str


class DrawnNode:
    """A place or a transition. Only a transition lists its arcs."""

    def __init__(self, element: Element, obstacles: Obstacles) -> None:
        self.element = element
        self.parts = parts_of(element, _NODE_PARTS[str(element.tag)], obstacles=obstacles)
        self.kind = "place" if element.tag == "place" else "transition"
        self.caption = on_one_line(_shown(self.parts.get("text")))
        self.name = self.caption or f"unnamed {self.kind}"
        self.labels = _NO_LABELS.copy()
        for tag in _NO_LABELS.keys() & self.parts.keys():
            with obstacles:
                self.labels[tag] = _label(self.parts[tag])
        self.arcs: list[DrawnArc] = []

    def position(self) -> NodePosition:
        parts, labels = self.parts, self.labels
        subpage = point_of(parts["subst"].find("subpageinfo/posattr")) if "subst" in parts else None
        return NodePosition(
            self.name,
            point_of(parts.get("posattr")),
            size_of(parts.get("ellipse" if self.kind == "place" else "box")),
            colour=labels["type"].centre,
            marking=labels["initmark"].centre,
            guard=labels["cond"].centre,
            priority=labels["priority"].centre,
            tag=subpage or labels["port"].centre or labels["fusioninfo"].centre,
            height=_height(labels["initmark"].text or labels["cond"].text),
            delay=labels["time"].centre if labels["time"].text else None,
            code=labels["code"].centre if labels["code"].text else None,
        )


class DrawnPage:
    """The places and transitions by id, each with a name of its own. What is refused is left out."""

    def __init__(self, element: Element, arcs: Iterable[UnjoinedArc], obstacles: Obstacles) -> None:
        self._obstacles = obstacles
        self.places: dict[str, DrawnNode] = {}
        self.transitions: dict[str, DrawnNode] = {}
        notes = []
        for child in element:
            match child.tag:
                case "arc":
                    pass
                case "place" | "trans":
                    self._add_node(child)
                case "Aux":
                    notes.append(Label(_shown(child.find("text")), point_of(child.find("posattr"))))
                case "constraints":
                    if len(child):
                        obstacles.add(Refusal(child[0], "hcpn does not read Declare constraints"))
                case tag if tag not in _DECORATION:
                    obstacles.add(unexpected(child))
        nodes = [*self.places.values(), *self.transitions.values()]
        for node, name in zip(nodes, distinct([node.name for node in nodes]), strict=True):
            node.name = name
        routes = []
        for arc in arcs:
            try:
                routes.append(self._join(arc))
            except Refusal as refusal:
                obstacles.add(refusal)
        self.positions = Positions(
            tuple(node.position() for node in nodes),
            tuple(routes),
            tuple(Note(text, centre) for text, centre in notes if text and centre),
        )

    def _add_node(self, element: Element) -> None:
        node, node_id = DrawnNode(element, self._obstacles), element.get("id", "")
        if node_id in self.places or node_id in self.transitions:
            self._obstacles.add(Refusal(element, f"two nodes have the id {node_id!r}"))
        else:
            (self.places if node.kind == "place" else self.transitions)[node_id] = node

    def _join(self, arc: UnjoinedArc) -> ArcPosition:
        """Add an arc to its transition."""
        if arc.obstacles:
            self._obstacles.include(arc.obstacles)
        place_id = _end(arc, arc.place_id, self.places, "place")
        transition = self.transitions[_end(arc, arc.transition_id, self.transitions, "transition")]
        place, kind = self.places[place_id].name, _ARC_KINDS.get(arc.orientation.lower())
        if kind is None:
            known = ", ".join(ORIENTATIONS.values())
            raise Refusal(
                arc.line,
                f"the arc between {place} and {transition.name} has the orientation {arc.orientation!r}, not {known}",
            )
        if isinstance(arc.label, Refusal):
            raise arc.label
        inscription, centre = arc.label
        transition.arcs.append(DrawnArc(arc.line, place_id, kind, inscription))
        return ArcPosition(transition.name, place, kind, arc.bends, centre, _height(inscription))


def _idref(end: Element | None) -> str | None:
    return None if end is None else end.get("idref")


def _end(arc: UnjoinedArc, node_id: str | None, nodes: dict[str, DrawnNode], kind: str) -> str:
    if node_id is None or node_id not in nodes:
        raise Refusal(arc.line, f"an arc ends at {node_id!r}, which is no {kind} on its page")
    return node_id


def _bends(arc: Element) -> tuple[Point, ...]:
    """An arc's bend points from the place to the transition. The file lists them the other way round."""
    return tuple(filter(None, map(point_of, reversed(_BEND_POSITIONS(arc)))))


def _shown(text: Element | None) -> str:
    """The text of a name or a note, ignoring any markup in it."""
    if text is None:
        return ""
    return ("".join(text.itertext()) if len(text) else text.text or "").strip()


def _height(text: str) -> int:
    return 1 + text.count("\n")


def _label(element: Element | None) -> Label:
    if element is None:
        return Label()
    parts = parts_of(element, _LABEL_PARTS)
    return Label(text_of(parts.get("text")), point_of(parts.get("posattr")))
