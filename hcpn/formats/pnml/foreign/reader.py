"""Another tool's file as a net."""

from __future__ import annotations

from hcpn.formats.pnml.elements import blaming
from hcpn.formats.pnml.foreign import document
from hcpn.formats.pnml.foreign.assembly import Assembly, Meanings
from hcpn.formats.pnml.foreign.capacities import add_rooms
from hcpn.formats.pnml.foreign.inscriptions import Inscriptions
from hcpn.formats.pnml.foreign.links import read_links
from hcpn.formats.pnml.foreign.outline import Outline
from hcpn.formats.pnml.foreign.subprocesses import without_refined
from hcpn.formats.pnml.foreign.timing import priorities_of, remarks_on_time
from hcpn.formats.source import Source
from hcpn.net import Net


def read_foreign(source: Source) -> Net:
    with source.elements() as events:
        element = document.only_net(document.parse(events))
        outline = Outline(element)
        remarks = [*document.remarks_on(element), *remarks_on_time(outline)]
        inscriptions = Inscriptions(outline)
        meanings = _meanings(outline, inscriptions)
        links = without_refined(outline, read_links(outline, inscriptions, meanings.colours))
        remarks += add_rooms(meanings, links, inscriptions) + inscriptions.remarks
        with blaming(element):
            modules = Assembly(outline.root, meanings, links).modules()
            return Net(modules, inscriptions.declarations, source.located(remarks))


def _meanings(outline: Outline, inscriptions: Inscriptions) -> Meanings:
    origins = [node for node in outline.nodes.values() if node.origin is node]
    colours = {node: inscriptions.colour(node.labels) for node in origins if node.is_place}
    markings = {place: inscriptions.marking(place.labels, colour) for place, colour in colours.items()}
    guards = {node: inscriptions.guard(node.labels) for node in origins if not node.is_place}
    return Meanings(colours, markings, guards, priorities_of(list(guards)))
