"""The trusted check on a guard index, whose cells a proof may use only after it.

By induction from the root: the children of a node partition its region, and each lists every box that meets it.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise

from hcpn.boxes.box import Axis, Box
from hcpn.boxes.guard_index import GuardIndex, IndexNode
from hcpn.boxes.spans import Span, intersection, is_empty, union, whole_axis
from hcpn.support.budget import Undecided


def confirmed_cells(boxes: Sequence[Box[Axis] | None]) -> list[IndexNode[Axis]]:
    """Cells that partition the inputs. Each lists the boxes that meet it, which cover it if it is `settled`."""
    root = GuardIndex(boxes).root
    live = {position: box for position, box in enumerate(boxes) if box is not None}
    wholes = {axis: whole_axis(span) for box in live.values() for axis, span in box.items()}
    nodes = [root]
    for node in nodes:  # grows as it is read
        nodes += node.children
    is_right = not root.region and sorted(root.members) == list(live)
    if not (is_right and all((_is_split if node.children else _is_cell)(node, live, wholes) for node in nodes)):
        raise Undecided("the split tree that was found for a stage failed its check, which is a fault in hcpn")
    return [node for node in nodes if not node.children]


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
    return all(_lies_in(part, union(sides)) if sides else is_empty(part) for part, sides in parts)


def _partition(sides: Sequence[Span], extent: Span) -> bool:
    intervals = sorted(interval for own, _ in sides for interval in own)
    are_apart = all(high < low for (_, high), (low, _) in pairwise(intervals))
    return are_apart and sum(bool(missing) for _, missing in sides) <= 1 and union(sides) == extent


def _lies_in(inner: Span, outer: Span) -> bool:
    return inner == outer or intersection(inner, outer) == inner
