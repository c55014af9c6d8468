"""A page's nodes and arcs as the file draws them: texts and positions, with no meaning yet."""

from __future__ import annotations

from typing import NamedTuple

from lxml import etree

from hcpn.formats.cpn.reading.elements import STYLE, parts_of, point_of, size_of, text_of, unexpected
from hcpn.formats.cpn.reading.names import distinct, on_one_line
from hcpn.formats.cpn.vocabulary import ORIENTATIONS
from hcpn.formats.markup import Element
from hcpn.formats.source import Refusal
from hcpn.modules import ArcKind
from hcpn.positions import ArcPosition, NodePosition, Note, Point, Positions

_NODE_PARTS = {
    "place": STYLE | {"text", "ellipse", "token", "marking", "type", "initmark", "port", "fusioninfo"},
    "trans": STYLE
    | {"text", "box", "subst", "binding", "cond", "priority", "time", "code", "code-key", "channel", "channel-key"},
}
_ARC_PARTS = STYLE | {"arrowattr", "transend", "placeend", "bendpoint", "annot"}
_LABEL_PARTS = STYLE | {"text"}
_DECORATION = {"pageattr", "group", "hguideline", "vguideline", "label"}
_BEND_POSITIONS = etree.XPath("bendpoint/posattr", regexp=False)
_ARC_KINDS = {orientation.lower(): kind for kind, orientation in ORIENTATIONS.items()}


class Label(NamedTuple):
    text: str = ""
    centre: Point | None = None


_NO_LABELS = dict.fromkeys(
    ["type", "initmark", "port", "fusioninfo", "cond", "priority", "time", "code", "channel"], Label()
)


class DrawnArc(NamedTuple):
    element: Element
    #: The id of the place.
    place: str
    kind: ArcKind
    inscription: str


class DrawnNode:
    """A place or a transition. Only a transition lists its arcs."""

    def __init__(self, element: Element) -> None:
        self.element = element
        self.parts = parts_of(element, _NODE_PARTS[str(element.tag)])
        self.kind = "place" if element.tag == "place" else "transition"
        self.caption = on_one_line(text_of(self.parts.get("text")))
        self.name = self.caption or f"unnamed {self.kind}"
        self.labels = _NO_LABELS | {tag: _label(self.parts[tag]) for tag in _NO_LABELS if tag in self.parts}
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
        )


class DrawnPage:
    """The places and transitions by id, each with a name of its own."""

    def __init__(self, element: Element) -> None:
        self.places: dict[str, DrawnNode] = {}
        self.transitions: dict[str, DrawnNode] = {}
        arcs, notes = [], []
        for child in element:
            match child.tag:
                case "arc":
                    arcs.append(child)
                case "place" | "trans":
                    self._add_node(child)
                case "Aux":
                    notes.append(Label(text_of(child.find("text")), point_of(child.find("posattr"))))
                case "constraints":
                    if len(child):
                        raise Refusal(child[0], "hcpn does not read Declare constraints")
                case tag if tag not in _DECORATION:
                    raise unexpected(child)
        nodes = [*self.places.values(), *self.transitions.values()]
        for node, name in zip(nodes, distinct([node.name for node in nodes]), strict=True):
            node.name = name
        self.positions = Positions(
            tuple(node.position() for node in nodes),
            tuple(map(self._add_arc, arcs)),
            tuple(Note(text, centre) for text, centre in notes if text and centre),
        )

    def _add_node(self, element: Element) -> None:
        node, node_id = DrawnNode(element), element.get("id", "")
        if node_id in self.places or node_id in self.transitions:
            raise Refusal(element, f"two nodes have the id {node_id!r}")
        (self.places if node.kind == "place" else self.transitions)[node_id] = node

    def _add_arc(self, element: Element) -> ArcPosition:
        parts = parts_of(element, _ARC_PARTS, repeatable="bendpoint")
        place_id = _end(element, parts.get("placeend"), self.places, "place")
        transition = self.transitions[_end(element, parts.get("transend"), self.transitions, "transition")]
        place, orientation = self.places[place_id].name, element.get("orientation", "")
        kind = _ARC_KINDS.get(orientation.lower())
        if kind is None:
            known = ", ".join(ORIENTATIONS.values())
            raise Refusal(
                element,
                f"the arc between {place} and {transition.name} has the orientation {orientation!r}, not {known}",
            )
        inscription, centre = _label(parts.get("annot"))
        transition.arcs.append(DrawnArc(element, place_id, kind, inscription))
        bends = _bends(element) if "bendpoint" in parts else ()
        return ArcPosition(transition.name, place, kind, bends, centre, _height(inscription))


def _end(arc: Element, end: Element | None, nodes: dict[str, DrawnNode], kind: str) -> str:
    node_id = None if end is None else end.get("idref")
    if node_id is None or node_id not in nodes:
        raise Refusal(arc, f"an arc ends at {node_id!r}, which is no {kind} on its page")
    return node_id


def _bends(arc: Element) -> tuple[Point, ...]:
    """The file lists them from the transition."""
    return tuple(filter(None, map(point_of, reversed(_BEND_POSITIONS(arc)))))


def _height(text: str) -> int:
    return 1 + text.count("\n")


def _label(element: Element | None) -> Label:
    if element is None:
        return Label()
    parts = parts_of(element, _LABEL_PARTS)
    return Label(text_of(parts.get("text")), point_of(parts.get("posattr")))
