"""What a figure of one module shows: its nodes, arcs and texts, before any of them has a position."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple, TypeAlias

from hcpn.categories import Labels, declared_labels
from hcpn.drawing.spelling import FigurePrinter, MarkingPrinter
from hcpn.drawing.wrapping import Lines, wrap
from hcpn.errors import LimitError
from hcpn.modules import NORMAL_PRIORITY, PORT_TAGS, SOCKET_ARCS, Arc, ArcKind, Module, Place, Substitution, Transition
from hcpn.net import Net
from hcpn.terms import Term

MAX_NODES = 500
MAX_ARCS = 2500

Role: TypeAlias = Literal[
    "name", "colour", "marking", "port", "fusion", "guard", "priority", "subpage", "inscription", "fold"
]
Shape: TypeAlias = Literal["place", "port", "transition", "substitution"]

#: The most characters in a line, and the most lines.
_ROOM: dict[Role, tuple[int, int]] = {"name": (18, 6), "marking": (28, 6), "guard": (48, 40), "inscription": (28, 20)}
_DEFAULT_ROOM = (28, 3)


class Label(NamedTuple):
    role: Role
    lines: Lines


#: Labels side by side.
Row: TypeAlias = tuple[Label, ...]


class PageNode(NamedTuple):
    name: str
    shape: Shape
    label: Label
    above: tuple[Row, ...]
    below: tuple[Row, ...]


class PageArc(NamedTuple):
    place: int
    transition: int
    kind: ArcKind
    inscription: Label


class Page(NamedTuple):
    name: str
    places: list[PageNode]
    transitions: list[PageNode]
    arcs: list[PageArc]

    def labels(self) -> Iterator[Label]:
        for node in (*self.places, *self.transitions):
            yield node.label
            yield from (label for row in node.above + node.below for label in row)
        yield from (arc.inscription for arc in self.arcs)


class _SocketArc(NamedTuple):
    """The arc that a port implies between its socket and the substitution transition."""

    place: str
    kind: ArcKind
    inscription: None = None


class _Shown(NamedTuple):
    """A transition of either kind that the figure shows, and how many like it are hidden right after it."""

    node: Transition | Substitution
    arcs: Sequence[Arc | _SocketArc]
    hidden: int = 0


def describe(net: Net, module: Module, fold: int | None) -> Page:
    """The page of a module, with at most `fold` of each run of like transitions."""
    transitions = [_Shown(node, _socket_arcs(net, node)) for node in module.substitutions]
    transitions += [_Shown(node, node.arcs) for node in module.transitions]
    shown = _folded(transitions, fold)
    _check_size(module, shown, can_fold=len(_folded(transitions, 2)) < len(shown))

    shared: dict[str, Sequence[Term] | None] = {}
    guards = [_guard(net, item.node, shared) or () for item in shown]
    inscriptions = [arc.inscription for item in shown for arc in item.arcs if arc.inscription is not None]
    categories = net.cached(declared_labels)
    printer = FigurePrinter([*inscriptions, *(item for guard in guards for item in guard)], categories)
    positions = {place.name: position for position, place in enumerate(module.places)}
    return Page(
        module.name,
        [_place(place, categories) for place in module.places],
        [_transition(item, printer.guard(guard)) for item, guard in zip(shown, guards, strict=True)],
        [
            PageArc(positions[arc.place], position, arc.kind, _inscription(arc, printer))
            for position, item in enumerate(shown)
            for arc in item.arcs
        ],
    )


def _socket_arcs(net: Net, substitution: Substitution) -> tuple[_SocketArc, ...]:
    subpage = net.module(substitution.module)
    arcs = (_SocketArc(socket, SOCKET_ARCS[subpage.place(port).port]) for port, socket in substitution.sockets)
    return tuple(dict.fromkeys(arcs))


def _folded(transitions: Sequence[_Shown], most: int | None) -> list[_Shown]:
    runs: dict[tuple[object, ...], list[_Shown]] = {}
    for item in transitions:
        runs.setdefault((type(item.node), *sorted((arc.place, arc.kind) for arc in item.arcs)), []).append(item)
    for run in runs.values():
        if most is not None and len(run) > most:
            run[most - 2 : -1] = [run[most - 2]._replace(hidden=len(run) - most)]
    return [item for run in runs.values() for item in run]


def _check_size(module: Module, shown: Sequence[_Shown], can_fold: bool) -> None:
    nodes, arcs = len(module.places) + len(shown), sum(len(item.arcs) for item in shown)
    if nodes > MAX_NODES or arcs > MAX_ARCS:
        advice = "show fewer like transitions with a smaller `fold`" if can_fold else "split it into modules"
        raise LimitError(
            f"page {module.name} would show {nodes:,} nodes and {arcs:,} arcs, but a figure holds {MAX_NODES:,} "
            f"and {MAX_ARCS:,}: {advice}, or write the net as a .cpn file and browse it in CPN Tools"
        )


def _guard(
    net: Net, node: Transition | Substitution, shared: dict[str, Sequence[Term] | None]
) -> Sequence[Term] | None:
    """A transition's guard, or the items that all transitions below a substitution have; None if none is below."""
    if isinstance(node, Transition):
        return node.guard
    if node.module not in shared:
        subpage = net.module(node.module)
        below: list[Transition | Substitution] = [*subpage.transitions, *subpage.substitutions]
        guards = [guard for child in below if (guard := _guard(net, child, shared)) is not None]
        common = set.intersection(*map(set, guards)) if guards else set()
        shared[node.module] = [item for item in guards[0] if item in common] if guards else None
    return shared[node.module]


def _place(place: Place, categories: Mapping[str, Labels]) -> PageNode:
    marking = "" if place.initial is None else MarkingPrinter((), categories).term(place.initial)
    tags = _row({"port": PORT_TAGS[place.port], "fusion": place.fusion or ""})
    return PageNode(
        place.name,
        "port" if place.port else "place",
        _label("name", place.name),
        (_row({"marking": marking}),),
        (_row({"colour": str(place.colour)}), tags),
    )


def _transition(shown: _Shown, guard: str) -> PageNode:
    node = shown.node
    if isinstance(node, Substitution):
        tag = _row({"subpage": node.module})
    else:
        tag = _row({"priority": "" if node.priority == NORMAL_PRIORITY else f"priority {node.priority}"})
    return PageNode(
        node.name,
        "substitution" if isinstance(node, Substitution) else "transition",
        _label("name", node.name),
        (_row({"guard": guard}),),
        (tag, _row({"fold": f"· · · {shown.hidden:,} more · · ·" if shown.hidden else ""})),
    )


def _inscription(arc: Arc | _SocketArc, printer: FigurePrinter) -> Label:
    return _label("inscription", "" if arc.inscription is None else printer.term(arc.inscription))


def _row(texts: dict[Role, str]) -> Row:
    return tuple(_label(role, text) for role, text in texts.items() if text)


def _label(role: Role, text: str) -> Label:
    return Label(role, wrap(text, *_ROOM.get(role, _DEFAULT_ROOM)))
