"""Pages as modules: which are in the net, and which socket each port has."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from hcpn.formats.cpn.reading.page import CpnPage, Subpage
from hcpn.formats.cpn.reading.places import check_places
from hcpn.formats.markup import Element
from hcpn.formats.obstacles import Obstacles, Refusal, Remarks
from hcpn.formats.tables import with_rule_table
from hcpn.net.hierarchy import MAX_NODES
from hcpn.net.modules import Module, Place, Substitution
from hcpn.support.graphs import reachable
from hcpn.support.names import distinct


def modules_of(
    pages: Mapping[str, CpnPage], instances: Element | None, remarks: Remarks, obstacles: Obstacles, real_time: bool
) -> list[Module]:
    """The modules of the pages, which are given by id. Refuses the file if a page that is in use has obstacles."""
    place_ids = {place_id for page in pages.values() for place_id in page.places}
    for page in pages.values():
        for subpage in page.subpages:
            _drop_stale_pairs(page, subpage, place_ids, remarks)
            with page.obstacles:
                _check_pairs(page, subpage, pages)
    tops = _top_pages(pages, instances, remarks, obstacles)
    used = _below(tops, pages) if tops else set(pages)
    for page_id, page in pages.items():
        if page_id not in used:
            remarks.add(page.line, f"page {page.name}", "<instances> has no instance of it, so it is left out")
    kept = {page_id: page for page_id, page in pages.items() if page_id in used}
    assigned_ports: dict[str, set[str]] = defaultdict(set)
    for page in kept.values():
        obstacles.include(page.obstacles)
        for subpage in page.subpages:
            assigned_ports[subpage.page].update(port for port, _ in subpage.pairs)
    check_places(kept, assigned_ports, obstacles, real_time)
    obstacles.refuse()

    # A top module has one instance, so each further instance of its page is a module of its own.
    instantiated, copies = set(assigned_ports), []
    for top in tops:
        if top in instantiated:
            copies.append(top)
        instantiated.add(top)
    _check_size([*kept, *copies], kept, assigned_ports)
    names = distinct([pages[page_id].name for page_id in [*kept, *copies]])
    for page_id, name in zip([*kept, *copies], names, strict=True):
        pages[page_id].modules.append(name)
    joiner = _Joiner(kept, dict(zip(kept, names, strict=False)), dict(assigned_ports))
    return list(map(joiner.module, [*kept, *copies], names))


def _drop_stale_pairs(page: CpnPage, subpage: Subpage, place_ids: set[str], remarks: Remarks) -> None:
    """Drop the (port, socket) pairs that name a deleted place, as CPN Tools does."""
    if not all(map(place_ids.issuperset, subpage.pairs)):
        subpage.pairs[:] = filter(place_ids.issuperset, subpage.pairs)
        remark = "it assigns a port or socket that is not in the file, which is passed over"
        remarks.add(subpage.line, f"page {page.name}, transition {subpage.name}", remark)


def _check_pairs(page: CpnPage, subpage: Subpage, pages: Mapping[str, CpnPage]) -> None:
    where = f"page {page.name}, transition {subpage.name}"
    if subpage.page not in pages:
        raise Refusal(subpage.line, f"{where}: its subpage {subpage.page!r} is not in the file")
    below = pages[subpage.page]
    for port, socket in subpage.pairs:
        if port not in below.places or not below.places[port].port or socket not in page.places:
            raise Refusal(
                subpage.line, f"{where}: ({port},{socket}) is not a port on {below.name} and a place on {page.name}"
            )


def _check_size(page_ids: list[str], pages: Mapping[str, CpnPage], assigned_ports: Mapping[str, set[str]]) -> None:
    """Copies and new sockets can outgrow the file, so the net's own check would come too late."""
    sizes = {
        page_id: len(page.positions.nodes) + sum(len(assigned_ports[subpage.page]) for subpage in page.subpages)
        for page_id, page in pages.items()
    }
    if sum(sizes[page_id] for page_id in page_ids) > MAX_NODES:
        raise Refusal(None, f"the net has more than {MAX_NODES:,} nodes once its pages are instantiated")


def _top_pages(
    pages: Mapping[str, CpnPage], instances: Element | None, remarks: Remarks, obstacles: Obstacles
) -> list[str]:
    """The ids of the top pages. An instance of a missing page is an error if some page has no instance."""
    listed = [] if instances is None else [(each.get("page", ""), each) for each in instances]
    tops = [page_id for page_id, _ in listed if page_id in pages]
    reaches_all = len(_below(tops, pages)) == len(pages)
    for page_id, instance in listed:
        if page_id not in pages and reaches_all:
            remarks.add(instance, "<instances>", "it lists a page that is not in the file, which is passed over")
        elif page_id not in pages:
            obstacles.add(Refusal(instance, f"<instances> lists the page {page_id!r}, which is not in the file"))
    return tops


def _below(tops: list[str], pages: Mapping[str, CpnPage]) -> set[str]:
    """These pages and all below them."""
    found = reachable(tops, lambda page: (subpage.page for subpage in pages[page].subpages) if page in pages else ())
    return pages.keys() & found


class _Joiner:
    """Makes modules of pages. CPN Tools lets a port go without a socket, but a module's ports all need one.

    So a port that no instance assigns becomes a place. One that only some assign gets a new socket in the others.
    """

    def __init__(
        self, pages: Mapping[str, CpnPage], names: Mapping[str, str], assigned: Mapping[str, set[str]]
    ) -> None:
        self._pages = pages
        self._names = names
        #: For each subpage, in the order of its places.
        self._ports = {
            page_id: {port: place for port, place in pages[page_id].places.items() if port in ports}
            for page_id, ports in assigned.items()
        }

    def module(self, page_id: str, name: str) -> Module:
        page, ports = self._pages[page_id], self._ports.get(page_id)
        places = [
            replace(place, port=None) if place.port and ports is not None and place_id not in ports else place
            for place_id, place in page.places.items()
        ]
        sockets = {
            subpage.name: [
                (self._ports[subpage.page][port].name, page.places[socket].name) for port, socket in subpage.pairs
            ]
            for subpage in page.subpages
        }
        for subpage, port, socket in self._new_sockets(page):
            places.append(Place(socket, port.colour, port.initial))
            sockets[subpage.name].append((port.name, socket))
        substitutions = (Substitution(s.name, self._names[s.page], tuple(sockets[s.name])) for s in page.subpages)
        return with_rule_table(Module(name, places, page.transitions, substitutions, page.positions))

    def _new_sockets(self, page: CpnPage) -> list[tuple[Subpage, Place, str]]:
        unassigned = []
        for subpage in page.subpages:
            assigned = dict(subpage.pairs)
            ports = self._ports[subpage.page]
            unassigned += [(subpage, port) for port_id, port in ports.items() if port_id not in assigned]
        taken = [node.name for node in page.positions.nodes]
        names = distinct([*taken, *(f"{port.name} of {subpage.name}" for subpage, port in unassigned)])[len(taken) :]
        return [(subpage, port, name) for (subpage, port), name in zip(unassigned, names, strict=True)]
