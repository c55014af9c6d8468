"""The guard index: a decision tree over a set of boxes.

Its cells partition all inputs, and each cell lists the boxes that meet it. So one structure both finds the
rule for an input in O(depth), and shows that rules partition the inputs: every cell lies in exactly one box.
"""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import median_low
from typing import Generic

from hcpn.structure.boxes import EVERY_REAL, Axis, Box, Span

#: Cutting through boxes can take exponentially many cells. Past this many a box, cells are left undivided.
_CELLS_PER_BOX = 32


@dataclass(eq=False, slots=True)
class Node(Generic[Axis]):
    """A region of inputs and the positions of the boxes that meet it.

    A node with children is split on `axis`: child i takes the values up to `cuts[i]`, and the last the rest.
    A node without is a cell; it is `settled` if each of its boxes covers it whole.
    """

    region: Box[Axis]
    members: Sequence[int]
    axis: Axis | None = None
    cuts: Sequence[float] = ()
    children: Sequence[Node[Axis]] = ()
    settled: bool = False


class GuardIndex(Generic[Axis]):
    """The index of some boxes. None stands for an empty box, which meets no cell."""

    def __init__(self, boxes: Sequence[Box[Axis] | None]) -> None:
        self._boxes = [box or {} for box in boxes]
        self.root: Node[Axis] = Node({}, [position for position, box in enumerate(boxes) if box is not None])
        budget = _CELLS_PER_BOX * (len(boxes) + _CELLS_PER_BOX)
        pending = [self.root]
        for node in pending:  # grows as it is read
            members = node.members
            if len(members) == 1 and self._boxes[members[0]] == node.region:
                node.settled = True
            elif budget > 0 and not self._split_between(node):
                node.settled = not self._split_through(node)
                budget -= 2 + len(members) // 4
            pending += node.children
        self.cells = [node for node in pending if not node.children]

    @property
    def is_partition(self) -> bool:
        """Whether every input lies in exactly one box."""
        return all(cell.settled and len(cell.members) == 1 for cell in self.cells)

    def lookup(self, value_on: Callable[[Axis], float]) -> Sequence[int]:
        """The boxes that may hold a point; in a settled cell, those that do."""
        node = self.root
        while node.axis is not None:
            node = node.children[bisect_left(node.cuts, value_on(node.axis))]
        return node.members

    def _split_between(self, node: Node[Axis]) -> bool:
        """Split where no box is cut. The axis of such a split is one that every box bounds, so also the first."""
        if len(node.members) < 2:
            return False
        boxes, region = self._boxes, node.region
        for axis, first_span in boxes[node.members[0]].items():
            if first_span == region.get(axis):
                continue
            by_span: dict[Span, list[int]] = {}
            for member in node.members:
                span = boxes[member].get(axis)
                if span is None:
                    break
                by_span.setdefault(span, []).append(member)
            else:
                reaches, groups = _clusters(by_span)
                if len(groups) > 1:
                    _divide(node, axis, reaches[:-1], groups)
                    return True
        return False

    def _split_through(self, node: Node[Axis]) -> bool:
        """Split at the middle face on the axis with most faces inside the region. False if there is none."""
        faces: dict[Axis, list[float]] = {}
        for member in node.members:
            for axis, (low, high) in self._boxes[member].items():
                region_low, region_high = node.region.get(axis, EVERY_REAL)
                if low > region_low:
                    faces.setdefault(axis, []).append(math.nextafter(low, -math.inf))
                if high < region_high:
                    faces.setdefault(axis, []).append(high)
        if not faces:
            return False
        axis = max(faces, key=lambda candidate: len(faces[candidate]))
        cut = median_low(faces[axis])
        spans = [(member, self._boxes[member].get(axis, EVERY_REAL)) for member in node.members]
        below = [member for member, (low, _) in spans if low <= cut]
        above = [member for member, (_, high) in spans if high > cut]
        _divide(node, axis, [cut], [below, above])
        return True


def _clusters(by_span: dict[Span, list[int]]) -> tuple[list[float], list[list[int]]]:
    """Group the members whose spans overlap, from low to high, and give how far each group reaches."""
    reaches: list[float] = []
    groups: list[list[int]] = []
    for (low, high), members in sorted(by_span.items()):
        if reaches and low <= reaches[-1]:
            reaches[-1] = max(reaches[-1], high)
            groups[-1] += members
        else:
            reaches.append(high)
            groups.append(members)
    return reaches, groups


def _divide(node: Node[Axis], axis: Axis, cuts: list[float], groups: list[list[int]]) -> None:
    low, last = node.region.get(axis, EVERY_REAL)
    children = []
    for position, members in enumerate(groups):
        high = cuts[position] if position < len(cuts) else last
        region = node.region.copy()
        region[axis] = (low, high)
        children.append(Node(region, members))
        low = math.nextafter(high, math.inf)
    node.axis, node.cuts, node.children = axis, cuts, children
