"""WoPeD's subprocesses: a page refines a transition, and repeats the places on either side of it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from hcpn.formats.obstacles import Obstacles, Refusal
from hcpn.formats.pnml.foreign.counts import marking_of
from hcpn.formats.pnml.foreign.links import Link
from hcpn.formats.pnml.foreign.outline import Outline, PnmlNode, PnmlPage

#: WoPeD writes none of these, and they would be lost with the node.
_BEHAVIOUR = ("type", "hlinitialMarking", "capacity", "condition", "priority")


def without_refined(outline: Outline, links: list[Link], obstacles: Obstacles) -> list[Link]:
    """Take each refined transition off its page, and give the arcs of the other transitions."""
    subprocesses = dict(_subprocesses(outline.root))
    neighbours: defaultdict[PnmlNode, set[PnmlNode]] = defaultdict(set)
    for link in links:
        if link.transition in subprocesses:
            if link.kind not in ("input", "output") or link.weight != 1:
                reason = "of a subprocess must be an ordinary arc of weight 1"
                obstacles.add(Refusal(link.labels.owner, f"{link.labels} {reason}"))
            neighbours[link.transition].add(link.place.origin)
    for node in [*outline.copies, *subprocesses]:
        for tag in _BEHAVIOUR:
            if node.labels.child(tag) is not None:
                reason = f"belongs to a subprocess, and cannot have a <{tag}>"
                obstacles.add(Refusal(node.labels.owner, f"{node.labels} {reason}"))
    for copy in outline.copies:
        with obstacles:
            if marking_of(copy.labels) and marking_of(copy.labels) != marking_of(copy.origin.labels):
                raise Refusal(copy.labels.owner, f"{copy.labels} has another initial marking than on the page above")
    for transition, page in subprocesses.items():
        if neighbours[transition] != {node.origin for node in page.nodes.values() if node.origin is not node}:
            reason = "does not repeat the places next to it"
            obstacles.add(Refusal(page.labels.owner, f"the subprocess {transition.id!r} {reason}"))
        del transition.page.nodes[transition.id]
    return [link for link in links if link.transition not in subprocesses]


def _subprocesses(page: PnmlPage) -> Iterator[tuple[PnmlNode, PnmlPage]]:
    for subpage in page.pages:
        if subpage.refines:
            yield subpage.refines, subpage
        yield from _subprocesses(subpage)
