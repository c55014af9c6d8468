"""The arcs between one place and one transition or stack: first routed safely, then pulled taut.

The safe route is level inside each column, where it has a cell to itself, and slants only between columns.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

from hcpn.drawing.columns import Cell, Columns
from hcpn.drawing.elements import LABEL_GAP
from hcpn.drawing.geometry import Point, Rectangle, Size

_STRAND_GAP = 10.0
_CLEARANCE = 1.0
#: A moved inscription keeps further from other arcs than from its own.
_INSCRIPTION_CLEARANCE = 4.0
#: How far the slope of an arc may take it from the far end of its inscription.
_MOST_DRIFT = 16.0
_INSCRIPTION_SHARES = (0.5, 0.4, 0.6, 0.3, 0.7)


@dataclass(eq=False)
class Strand:
    """One arc of a wire. Its points lead from inside the place to inside the transition, or to a stack's border."""

    label: Size
    #: Its height above the middle of the wire, and whether its label is above (1) or below (-1) it.
    level: float
    label_side: int
    points: list[Point] = field(default_factory=list)
    label_centre: Point = field(default=Point(0.0, 0.0))
    #: The bends that stay, because the label lies along them or they part it from its fellow strands.
    pinned: tuple[Point, ...] = ()


class Wire:
    """Strands that run side by side, through a cell in each column between their ends."""

    def __init__(self, place: Cell, transition: Cell, labels: Sequence[Size]) -> None:
        self.place, self.transition = place, transition
        #: The side of the transition on which the place lies: left (-1) or right (1).
        self.side = -1 if place.column < transition.column else 1
        self.strands = _side_by_side(labels)
        first, last = self.strands[0], self.strands[-1]
        columns = range(place.column - self.side, transition.column, -self.side)
        self.passes = [Cell(column, 0.0, first.level, -last.level) for column in columns]
        inscribed = self.passes[-1]
        inscribed.width = max(label.width for label in labels) + 2 * LABEL_GAP
        inscribed.above += first.label.height + LABEL_GAP
        inscribed.below += (last.label.height + LABEL_GAP) * (last is not first)

    @property
    def path(self) -> list[Cell]:
        return [self.place, *self.passes, self.transition]


def route_safely(wires: Sequence[Wire], columns: Columns, node_heights: dict[Cell, float]) -> None:
    """Give each strand its points. Those of a wire to a stack, which has no node height, stop short of it."""
    ends: dict[tuple[Cell, int], list[tuple[float, Strand]]] = {}
    for wire in wires:
        inscribed = wire.passes[-1]
        for strand in wire.strands:
            strand.points = [
                Point(columns.border(cell, side), cell.y + strand.level)
                for cell in wire.passes
                for side in (wire.side, -wire.side)
            ]
            y = strand.points[-1].y
            strand.label_centre = Point(inscribed.x, y + strand.label_side * (LABEL_GAP + strand.label.height / 2))
            if wire.transition in node_heights:
                if strand.label.height or len(wire.strands) > 1:
                    run = [Point(inscribed.x + side * inscribed.width / 2, y) for side in (wire.side, -wire.side)]
                    strand.points[-1:-1] = strand.pinned = tuple(run)
                ends.setdefault((wire.transition, wire.side), []).append((y, strand))
            ends.setdefault((wire.place, -wire.side), []).append((strand.points[0].y, strand))

    places = {wire.place for wire in wires}
    for (cell, side), arrivals in ends.items():
        # Level with the node there are no labels, so the strands leave its column spread over that band.
        reach = node_heights[cell] / 2 - 2 * LABEL_GAP
        pitch = min(_STRAND_GAP, 2 * reach / max(len(arrivals) - 1, 1))
        for position, (_, strand) in enumerate(sorted(arrivals, key=lambda arrival: arrival[0])):
            gate = Point(columns.border(cell, side), cell.y + (position - (len(arrivals) - 1) / 2) * pitch)
            inside = Point(cell.x, cell.y + max(-reach, min(strand.level, reach)))
            strand.points = [inside, gate, *strand.points] if cell in places else [*strand.points, gate, inside]


class Tightener:
    """Removes the bends that nothing is in the way of. It takes time quadratic in the size of the page."""

    def __init__(self, wires: Sequence[Wire], outlines: dict[Cell, Rectangle], labels: Iterable[Rectangle]) -> None:
        self._wires, self._outlines, self._labels = wires, outlines, list(labels)
        self._inscriptions = {
            strand: Rectangle.around(strand.label_centre, strand.label, _CLEARANCE)
            for wire in wires
            for strand in wire.strands
            if strand.label.height
        }

    def straighten(self, wire: Wire) -> bool:
        """Make the wire one straight line, if its inscriptions find room beside that."""
        obstacles = self._obstacles(wire)
        lines = [(strand.points[0], strand.points[-1]) for strand in wire.strands]
        if len(lines) > 2 or any(obstacle.is_crossed(*line) for line in lines for obstacle in obstacles):
            return False
        obstacles += [self._outlines[wire.place], self._outlines[wire.transition]]
        centres = [next(self._spots(wire, strand, obstacles), None) for strand in wire.strands]
        if None in centres:
            return False
        for strand, (start, end), centre in zip(wire.strands, lines, filter(None, centres), strict=True):
            # CPN Tools aims arcs at the centres of nodes, so a pair without bends would be one line there.
            strand.pinned = (start.towards(end, 0.5),) * (len(lines) - 1)
            strand.points, strand.label_centre = [start, *strand.pinned, end], centre
            if strand.label.height:
                self._inscriptions[strand] = Rectangle.around(centre, strand.label, _CLEARANCE)
        return True

    def cut_corners(self, wire: Wire) -> None:
        obstacles = self._obstacles(wire)
        for strand in wire.strands:
            kept = strand.points[:1]
            for bend, following in pairwise(strand.points[1:]):
                if bend in strand.pinned or any(obstacle.is_crossed(kept[-1], following) for obstacle in obstacles):
                    kept.append(bend)
            strand.points = [*kept, strand.points[-1]]

    def _obstacles(self, wire: Wire) -> list[Rectangle]:
        return [
            *self._labels,
            *(outline for cell, outline in self._outlines.items() if cell not in (wire.place, wire.transition)),
            *(inscription for strand, inscription in self._inscriptions.items() if strand not in wire.strands),
        ]

    def _spots(self, wire: Wire, strand: Strand, obstacles: Sequence[Rectangle]) -> Iterator[Point]:
        """The free positions for an inscription beside the straight line, best first."""
        start, end = sorted([strand.points[0], strand.points[-1]])
        if not strand.label.height:
            yield start.towards(end, 0.5)
        length = math.dist(start, end)
        normal = Point((start.y - end.y) / length, (end.x - start.x) / length)
        drift = abs(normal.x) * strand.label.width
        if drift > _MOST_DRIFT:
            return
        distance = (drift + normal.y * strand.label.height) / 2 + LABEL_GAP
        segments = [s for other in self._wires if other is not wire for o in other.strands for s in pairwise(o.points)]
        for share in _INSCRIPTION_SHARES:
            for side in (1, -1) if len(wire.strands) == 1 else (strand.label_side,):
                x, y = start.towards(end, share)
                centre = Point(x + side * normal.x * distance, y + side * normal.y * distance)
                room = Rectangle.around(centre, strand.label, _INSCRIPTION_CLEARANCE)
                if not any(map(room.overlaps, obstacles)) and not any(room.is_crossed(*s) for s in segments):
                    yield centre


def _side_by_side(labels: Sequence[Size]) -> list[Strand]:
    """Strands from the top down. Each has its label above it, but the last of several has it below."""
    gaps = [max(label.height + 3 * LABEL_GAP, _STRAND_GAP) for label in labels[1:-1]] + [_STRAND_GAP]
    depths = [0.0, *accumulate(gaps)][: len(labels)]
    strands = [Strand(label, depths[-1] / 2 - depth, 1) for label, depth in zip(labels, depths, strict=True)]
    if len(strands) > 1:
        strands[-1].label_side = -1
    return strands
