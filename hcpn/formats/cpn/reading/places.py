"""Every fault in the initial markings and merged places, with its line. `Net` would stop at the first."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Set
from contextlib import contextmanager

from hcpn.formats.cpn.reading.page import CpnPage
from hcpn.formats.obstacles import Obstacles, Refusal
from hcpn.net.flattening import FlatPlace, check_fusion, marked
from hcpn.net.hierarchy import check_socket
from hcpn.support.errors import ColourError, LimitError, NetError


def check_places(
    pages: Mapping[str, CpnPage], assigned_ports: Mapping[str, Set[str]], obstacles: Obstacles, real_time: bool
) -> None:
    """Check sockets, fusion sets and initial markings, except of assigned ports. The mappings are by page id."""
    first_members: dict[str, FlatPlace] = {}
    for page_id, page in pages.items():
        _check_sockets(page, pages, obstacles)
        for place_id, line in page.sound_places.items():
            if place_id not in assigned_ports.get(page_id, ()):
                with _noting(obstacles, line, page):
                    place = page.places[place_id]
                    member = marked(place.name, place, 0.0 if real_time else 0)
                    if place.fusion:
                        check_fusion(place.fusion, first_members.setdefault(place.fusion, member), member)


def _check_sockets(page: CpnPage, pages: Mapping[str, CpnPage], obstacles: Obstacles) -> None:
    for subpage in page.subpages:
        below = pages.get(subpage.page)
        for port, socket in subpage.pairs:
            if below and port in below.sound_places and socket in page.sound_places:
                with _noting(obstacles, subpage.line, page):
                    check_socket(f"transition {subpage.name}", below.places[port], page.places[socket])


@contextmanager
def _noting(obstacles: Obstacles, line: int | None, page: CpnPage) -> Iterator[None]:
    try:
        yield
    except LimitError as error:  # each further one could take seconds
        raise Refusal(line, f"page {page.name}, {error}") from None
    except (NetError, ColourError) as error:
        obstacles.add(Refusal(line, f"page {page.name}, {error}"))
