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
from typing import Generic, TypeAlias

from hcpn.structure.boxes import Axis, Box
from hcpn.structure.spans import ONLY_MISSING, Span, has_reals, hull, intersection, is_empty, whole_axis

#: Cutting through boxes can take exponentially many cells. Past this many a box, cells are left undivided.
_CELLS_PER_BOX = 32

#: The cuts from low to high, the members between them, and which of those groups has the missing value.
_Clusters: TypeAlias = tuple[list[float], list[list[int]], int | None]


@dataclass(eq=False, slots=True)
class Node(Generic[Axis]):
    """A region of inputs and the positions of the boxes that meet it.

    A node with children is split on `axis`: stretch i holds the values up to and with `cuts[i]`, the last stretch the
    rest, and `routes[i]` is the position of its child. The child at `missing` takes the missing value, if the region
    has one. A stretch after a cut at infinity holds no value.
    A node without children is a cell; it is `settled` if each of its boxes covers it whole.
    """

    region: Box[Axis]
    members: Sequence[int]
    axis: Axis | None = None
    cuts: Sequence[float] = ()
    routes: Sequence[int] = ()
    children: Sequence[Node[Axis]] = ()
    missing: int | None = None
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
        """The boxes that may hold a point; in a settled cell, those that do. NaN stands for a missing value."""
        node = self.root
        while node.axis is not None:
            value = value_on(node.axis)
            if node.missing is not None and math.isnan(value):
                node = node.children[node.missing]
            else:
                node = node.children[node.routes[bisect_left(node.cuts, value)]]
        return node.members

    def _split_between(self, node: Node[Axis]) -> bool:
        """Split where no box is cut. The axis of such a split is one that every box bounds, so also the first."""
        if len(node.members) < 2:
            return False
        boxes, region = self._boxes, node.region
        for axis, first_span in boxes[node.members[0]].items():
            extent = region.get(axis)
            if first_span == extent:
                continue
            by_span: dict[Span, list[int]] = {}
            for member in node.members:
                span = boxes[member].get(axis)
                if span is None:
                    break
                by_span.setdefault(span, []).append(member)
            else:
                extent = extent or whole_axis(first_span)
                cuts, groups, missing = _clusters(by_span) if extent[2] is None else _clusters_within(extent, by_span)
                if cuts:
                    _divide(node, axis, extent, cuts, groups, missing)
                    return True
        return False

    def _split_through(self, node: Node[Axis]) -> bool:
        """Split at the middle face on the axis with most faces inside the region. False if there is none."""
        faces: dict[Axis, list[float]] = {}
        extents: Box[Axis] = {}
        for member in node.members:
            for axis, span in self._boxes[member].items():
                extents[axis] = node.region.get(axis) or whole_axis(span)
                for face in _faces(span, extents[axis]):
                    faces.setdefault(axis, []).append(face)
        if not faces:
            return False
        axis = max(faces, key=lambda candidate: len(faces[candidate]))
        _divide(node, axis, extents[axis], [median_low(faces[axis])], [[], []], None)
        for child in node.children:
            side = child.region[axis]
            spans = ((member, self._boxes[member].get(axis, side)) for member in node.members)
            child.members = [member for member, span in spans if not is_empty(intersection(span, side))]
        return True


def _faces(span: Span, extent: Span) -> list[float]:
    """The cuts at which a span ends inside another. The first cut of all parts the missing value from the reals."""
    low, high, _ = inner = intersection(span, extent)
    if extent[2]:
        return [] if inner == extent else [math.inf]
    return [math.nextafter(low, -math.inf)] * (low > extent[0]) + [high] * (high < extent[1])


def _clusters(by_span: dict[Span, list[int]]) -> _Clusters:
    """Group the members whose spans overlap in their reals."""
    cuts: list[float] = []
    groups: list[list[int]] = []
    reach, missing = -math.inf, None
    for (low, high, has_missing), members in sorted(by_span.items()):
        if groups and low <= reach:
            groups[-1] += members
        else:
            if groups:
                cuts.append(reach)
            groups.append(members)
        if high > reach:
            reach = high
        if has_missing:
            missing = len(cuts)
    return cuts, groups, missing


def _clusters_within(extent: Span, by_span: dict[Span, list[int]]) -> _Clusters:
    """The same on an axis with a missing value: members that share it overlap too."""
    clipped: dict[Span, list[int]] = {}
    shared, sharers = ONLY_MISSING, []
    for span, members in by_span.items():
        inner = intersection(span, extent)
        if inner[2]:
            shared = hull(shared, inner)
            sharers += members
        else:
            clipped.setdefault(inner, []).extend(members)
    if has_reals(shared):
        return _clusters({**clipped, shared: sharers})
    cuts, groups, _ = _clusters(clipped)
    return ([*cuts, math.inf], [*groups, sharers], len(groups)) if groups and sharers else (cuts, groups, None)


def _divide(
    node: Node[Axis], axis: Axis, extent: Span, cuts: list[float], groups: list[list[int]], missing: int | None
) -> None:
    """The missing value goes to the last child unless `missing` names another."""
    low, last, has_missing = extent
    if has_missing:
        node.missing = missing = len(cuts) if missing is None else missing
    children: list[Node[Axis]] = []
    for members, cut in zip(groups, [*cuts, last], strict=True):
        region = node.region.copy()
        region[axis] = (low, cut if cut < last else last, has_missing and len(children) == missing)
        children.append(Node(region, members))
        low = math.nextafter(cut, math.inf)
    if has_missing and cuts[-1] == math.inf:
        children[-1].region[axis] = ONLY_MISSING
    node.axis, node.cuts, node.routes, node.children = axis, cuts, range(len(children)), children
