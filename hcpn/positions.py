"""Where a user put the parts of one page. Positions never affect behaviour, and any of them may be absent.

Every point is an absolute centre, with y growing upwards, as CPN Tools has them.

>>> positions = Positions(nodes=(NodePosition("ready", Point(0.0, 40.0)),))
>>> positions.nodes[0].size is None
True
"""

from __future__ import annotations

from typing import NamedTuple


class Point(NamedTuple):
    x: float
    y: float

    def moved(self, right: float, up: float) -> Point:
        return Point(self.x + right, self.y + up)

    def towards(self, other: Point, share: float) -> Point:
        """The point that is this share of the way to the other."""
        return Point(self.x + (other.x - self.x) * share, self.y + (other.y - self.y) * share)


class Size(NamedTuple):
    width: float
    height: float


class NodePosition(NamedTuple):
    """The place, transition or substitution transition of this name, and the centres of its labels."""

    name: str
    centre: Point | None = None
    size: Size | None = None
    colour: Point | None = None
    marking: Point | None = None
    guard: Point | None = None
    priority: Point | None = None
    #: The tag of a port, a fusion set or a subpage.
    tag: Point | None = None
    #: How many lines the marking or the guard takes.
    height: int = 1
    delay: Point | None = None
    code: Point | None = None


class ArcPosition(NamedTuple):
    """An arc of a transition or substitution transition. Several with the same ends and kind are told by order."""

    transition: str
    place: str
    #: As `Arc.kind`.
    kind: str
    #: From the place to the transition, whichever way the arc points.
    bends: tuple[Point, ...] = ()
    inscription: Point | None = None
    #: How many lines the inscription takes.
    height: int = 1


class Note(NamedTuple):
    """Free text on the page."""

    text: str
    centre: Point


class Positions(NamedTuple):
    """The layout of one module. An entry for a node or arc that the module no longer has is ignored."""

    nodes: tuple[NodePosition, ...] = ()
    arcs: tuple[ArcPosition, ...] = ()
    notes: tuple[Note, ...] = ()
