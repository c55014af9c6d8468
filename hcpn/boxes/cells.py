"""The trusted check on a guard index, whose cells a proof may use only after it.

By induction from the root: the children of a node partition its region, and each lists every box that meets it.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import cast

from hcpn.boxes.box import Axis, Box
from hcpn.boxes.guard_index import GuardIndex, IndexNode
from hcpn.boxes.spans import Span, intersection, is_empty, union, whole_axis
from hcpn.support.budget import Undecided


def confirmed_index(boxes: Sequence[Box[Axis] | None]) -> GuardIndex[Axis]:
    """An index whose cells partition the inputs. Each lists the boxes that meet it, which cover it if it is settled."""
    index = GuardIndex([box and box.copy() for box in boxes])  # so that it cannot change what it is held against
    nodes = [index.root]
    for node in nodes:  # grows as it is read
        nodes += node.children
    if not _is_right(nodes, {position: box for position, box in enumerate(boxes) if box is not None}):
        raise Undecided("the split tree that was found for some guards failed its check, which is a fault in hcpn")
    index.cells = [node for node in nodes if not node.children]
    return index


def _is_right(nodes: Sequence[IndexNode[Axis]], boxes: Mapping[int, Box[Axis]]) -> bool:
    wholes = {axis: whole_axis(span) for box in boxes.values() for axis, span in box.items()}
    has_root = not nodes[0].region and sorted(nodes[0].members) == list(boxes)
    return has_root and all((_is_split if node.children else _is_cell)(node, boxes, wholes) for node in nodes)


def _is_cell(cell: IndexNode[Axis], boxes: Mapping[int, Box[Axis]], wholes: Box[Axis]) -> bool:
    spans = (pair for member in cell.members for pair in boxes[member].items())
    return not cell.settled or all(_lies_in(cell.region.get(axis, wholes[axis]), span) for axis, span in spans)


def _is_split(node: IndexNode[Axis], boxes: Mapping[int, Box[Axis]], wholes: Box[Axis]) -> bool:
    axis = node.axis
    if axis not in wholes or any(axis not in child.region for child in node.children):
        return False
    extent = node.region.get(axis, wholes[axis])
    listed_on: dict[int, list[Span]] = defaultdict(list)
    for child in node.children:
        if child.region != node.region | {axis: child.region[axis]}:
            return False
        for member in child.members:
            listed_on[member].append(child.region[axis])
    if not (listed_on.keys() <= set(node.members) and _partition([c.region[axis] for c in node.children], extent)):
        return False
    parts = ((intersection(boxes[member].get(axis, extent), extent), listed_on[member]) for member in node.members)
    return _is_routed(node) and all(_lies_in(part, union(sides)) if sides else is_empty(part) for part, sides in parts)


def _is_routed(node: IndexNode[Axis]) -> bool:
    """Whether the cuts lead each value to the child in whose region it lies."""
    for position, child in enumerate(node.children):
        intervals, has_missing = child.region[cast(Axis, node.axis)]
        stretches = (range(bisect_left(node.cuts, low), bisect_left(node.cuts, high) + 1) for low, high in intervals)
        routes = {node.routes[at] for own in stretches for at in own}
        if routes - {position} or (has_missing and node.missing != position):
            return False
    return list(node.cuts) == sorted(node.cuts)


def _partition(sides: Sequence[Span], extent: Span) -> bool:
    intervals = sorted(interval for own, _ in sides for interval in own)
    are_apart = all(high < low for (_, high), (low, _) in pairwise(intervals))
    return are_apart and sum(bool(missing) for _, missing in sides) <= 1 and union(sides) == extent


def _lies_in(inner: Span, outer: Span) -> bool:
    return inner == outer or intersection(inner, outer) == inner
