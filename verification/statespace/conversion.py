"""A state space as a networkx graph, or as a figure. Bindings are found anew, with the plain firing rule."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from hcpn import UNIT, BindingElement, Figure, LimitError, Marking, Multiset
from hcpn.drawing.labels.legend import legend_of
from hcpn.drawing.labels.spelling import MarkingPrinter
from hcpn.drawing.traces import binding_items, short_names, token_texts
from hcpn.drawing.views.graphs import DrawnState, state_graph
from hcpn.net.flattening import FlatPlace
from verification.statespace.exploration import Exploration
from verification.statespace.search import timing

if TYPE_CHECKING:
    import networkx

MOST_DRAWN_STATES, MOST_DRAWN_EDGES = 60, 200
#: About what networkx takes for a node or an edge with its attributes.
_BYTES_AN_ITEM = 800
_BLACK_A_LINE = 3


def to_networkx(exploration: Exploration) -> networkx.MultiDiGraph[int]:
    import networkx

    search, limits, flat = exploration.search, exploration.limits, exploration.net.flat
    if not limits.has_room_for(_BYTES_AN_ITEM * (search.size + search.edge_count) + 8 * search.size * len(flat.places)):
        raise LimitError(
            f"{search.size:,} nodes and {search.edge_count:,} edges need more than {limits.max_memory:,.0f} MB "
            "in networkx: raise max_memory"
        )
    graph: networkx.MultiDiGraph[int] = networkx.MultiDiGraph(complete=search.complete)
    for state in range(search.size):
        marking = Marking(flat, search.tokens(state))
        graph.add_node(state, marking=marking, expanded=state < search.expanded, **timing(search.time(state)))
    for source, target, transition, binding, time in search.arcs():
        named = BindingElement.of(transition, binding).binding
        graph.add_edge(source, target, transition=transition.name, binding=named, **timing(time))
    return graph


def to_figure(exploration: Exploration) -> Figure:
    """Draw the state space, without the places that never change and without long values in bindings."""
    search, net = exploration.search, exploration.net
    if search.size > MOST_DRAWN_STATES or search.edge_count > MOST_DRAWN_EDGES:
        raise LimitError(
            f"{search.size:,} markings and {search.edge_count:,} edges are too many to draw; a figure has at most "
            f"{MOST_DRAWN_STATES} and {MOST_DRAWN_EDGES}. Draw the first with max_states=20 (--max-states 20), "
            "or use to_networkx()"
        )
    printer = MarkingPrinter((), net.cached(legend_of))
    markings = [search.tokens(state) for state in range(search.size)]
    names, transitions = short_names(net.flat.places), short_names(net.flat.transitions)
    labels: dict[tuple[int, int], list[str]] = defaultdict(list)
    depths = {0: 0}
    for source, target, transition, binding, time in search.arcs():
        items = ", ".join(binding_items(printer, transition, {own.name: value for own, value in binding.items()}))
        wait = f" after {time}" if search.is_condensed and time else ""
        labels[source, target].append(transitions[transition.name] + wait + (items and f"\n{items}"))
        depths.setdefault(target, depths[source] + 1)
    del markings[len(depths) :]  # a search that was cut short may have found some by edges that it did not keep
    shown = [p for p in range(len(net.flat.places)) if len({own[p] for own in markings}) > 1 or len(markings) == 1]
    sources = {source for source, _ in labels}
    states = [
        DrawnState(
            [f"{name} {time}" for name, time in timing(search.time(state)).items()]
            + _marking_lines(printer, names, [(net.flat.places[p], tokens[p]) for p in shown if tokens[p]]),
            "live" if state in sources else "dead" if state < search.expanded else "unexplored",
            depths[state],
        )
        for state, tokens in enumerate(markings)
    ]
    return Figure(state_graph(states, labels))


def _marking_lines(
    printer: MarkingPrinter, names: Mapping[str, str], marked: Sequence[tuple[FlatPlace, Multiset]]
) -> list[str]:
    """Return a marking as text: the places with black tokens on shared lines, then a line for each coloured place."""
    black = [(names[place.name], tokens.size) for place, tokens in marked if _is_black(place)]
    items = [name if count == 1 else f"{name}: {count}" for name, count in black]
    lines = [", ".join(items[first : first + _BLACK_A_LINE]) for first in range(0, len(items), _BLACK_A_LINE)]
    for place, tokens in marked:
        if not _is_black(place):
            plus = " +++ " if place.colour.timed else " ++ "
            lines.append(f"{names[place.name]}: {plus.join(token_texts(printer, tokens, place.colour))}")
    return lines


def _is_black(place: FlatPlace) -> bool:
    return place.colour.sort is UNIT and not place.colour.timed
