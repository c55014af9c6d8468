"""The positions that a user gave the nodes and arcs of a module, looked up for the layout of its page."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from hcpn.formats.cpn.writing.page_template import Pinning
from hcpn.layout.completion import NodePin, RoutePin
from hcpn.net.modules import Module
from hcpn.positions import ArcPosition, NodePosition, Positions

_NO_NODE, _NO_ARC = NodePosition(""), ArcPosition("", "", "")


class Pins:
    def __init__(self, module: Module) -> None:
        nodes, arcs, self.notes = module.positions or Positions()
        self._module = module
        self._nodes = {node.name: node for node in nodes}
        self._substitutions = dict.fromkeys(substitution.name for substitution in module.substitutions)
        self._arcs: dict[tuple[str, ...], list[ArcPosition]] = defaultdict(list)
        for arc in arcs:
            self._arcs[self._key(arc.transition, arc.place, arc.kind)].append(arc)

    def node(self, name: str) -> NodePosition:
        return self._nodes.get(name, _NO_NODE)

    def arcs(self, transition: str, ends: Iterable[tuple[str, str]]) -> Iterator[ArcPosition]:
        """The position of each (place, kind) of a transition. Parallel arcs take theirs in order."""
        unused: dict[tuple[str, ...], Iterator[ArcPosition]] = {}
        for place, kind in ends:
            key = self._key(transition, place, kind)
            yield next(unused.setdefault(key, iter(self._arcs.get(key, ()))), _NO_ARC)

    def of_page(self, ends: Sequence[Iterable[tuple[str, str]]]) -> Pinning:
        """All the pins, given the ends of the arcs of each substitution transition and then of each transition."""
        places = [self.node(place.name) for place in self._module.places]
        nodes, routes = [NodePin(at.centre, at.size, (at.marking, at.tag, at.colour)) for at in places], []
        for name, own in zip([*self._substitutions, *self._module.transition_names], ends, strict=True):
            at = self.node(name)
            tag = at.tag if name in self._substitutions else at.priority
            nodes.append(NodePin(at.centre, at.size, (at.guard, at.delay, tag, at.code)))
            routes += [RoutePin(arc.bends, arc.inscription) for arc in self.arcs(name, own)]
        return Pinning(nodes, routes)

    def _key(self, transition: str, place: str, kind: str) -> tuple[str, ...]:
        """A substitution transition's arcs follow from its ports, so their kinds may have changed."""
        return (transition, place) if transition in self._substitutions else (transition, place, kind)
