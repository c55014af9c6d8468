"""A page's inscriptions as terms: its places, its transitions, and its unresolved substitution transitions."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple, TypeVar

from hcpn.formats.cpn.reading.drawn import DrawnArc, DrawnNode, DrawnPage, UnjoinedArc
from hcpn.formats.cpn.reading.patterns import as_patterns
from hcpn.formats.markup import Element
from hcpn.formats.obstacles import Obstacles, Refusal, Remarks
from hcpn.ml.identifiers import BLANK_ARC
from hcpn.ml.scope import Scope
from hcpn.ml.syntax import Fault, is_blank, without_comments
from hcpn.net.binding import variables_of
from hcpn.net.modules import NORMAL_PRIORITY, Arc, Place, PortKind, Transition
from hcpn.positions import Positions
from hcpn.support.errors import HcpnError, MlError, NetError
from hcpn.support.wording import on_one_line
from hcpn.terms.colours import INT, UNIT, ColourSet
from hcpn.terms.functions import empty
from hcpn.terms.term import Term, term

_Meaning = TypeVar("_Meaning")

_PORT_KINDS: dict[str, PortKind] = {"in": "in", "out": "out", "i/o": "io", "inout": "io", "general": "io"}
_PAIR = re.compile(r"\(([^(),]+),([^(),]+)\)")
_INSCRIPTIONS = {
    "cond": "guard",
    "priority": "priority",
    "time": "time inscription",
    "code": "code segment",
    "channel": "channel",
}
#: What the editors show for an inscription that is not filled in, or a part of that, without spaces or comments.
_PLACEHOLDERS = {
    "cond": re.compile(r"\[\]"),
    "priority": re.compile("P_NORMAL"),
    "time": re.compile(r"@\+"),
    "code": re.compile(r"(input\(\);?)?(output\(\);?)?(action(\(\))?;?)?"),
}


class Subpage(NamedTuple):
    """A substitution transition. The page and the (port, socket) pairs are ids."""

    name: str
    page: str
    pairs: list[tuple[str, str]]
    line: int | None


@dataclass
class CpnPage:
    name: str
    line: int | None
    positions: Positions
    #: By id.
    places: dict[str, Place] = field(default_factory=dict)
    #: The places' names as they are drawn, which need not differ. By id.
    captions: dict[str, str] = field(default_factory=dict)
    #: The name and the caption of each node, by id, and the names of the modules that the page became.
    nodes: dict[str, tuple[str, str]] = field(default_factory=dict)
    modules: list[str] = field(default_factory=list)
    #: The line of each place that was read in full, by id.
    sound_places: dict[str, int | None] = field(default_factory=dict)
    transitions: list[Transition] = field(default_factory=list)
    subpages: list[Subpage] = field(default_factory=list)
    #: These are reported only if the net has an instance of the page.
    obstacles: Obstacles = field(default_factory=Obstacles)
    has_inscribed_reset: bool = False


def read_page(element: Element, arcs: Iterable[UnjoinedArc], scope: Scope, remarks: Remarks) -> CpnPage:
    title = element.find("pageattr")
    name = on_one_line("" if title is None else title.get("name", "")) or "unnamed page"
    in_the_drawing = Obstacles()
    drawn = DrawnPage(element, arcs, in_the_drawing)
    page = CpnPage(name, element.sourceline, drawn.positions)
    page.obstacles.include(in_the_drawing, f"page {name}: ")
    return _Interpreter(page, scope, remarks).read(drawn)


class _Interpreter:
    def __init__(self, page: CpnPage, scope: Scope, remarks: Remarks) -> None:
        self._page = page
        self._scope = scope
        self._remarks = remarks
        #: The rules of a tree have most of their arcs in common.
        self._arcs: dict[tuple[str, str, str], Arc] = {}
        #: The names of the places whose colour set is refused, and whose arcs therefore cannot be read.
        self._colourless: set[str] = set()

    def read(self, drawn: DrawnPage) -> CpnPage:
        page = self._page
        for place_id, node in drawn.places.items():
            in_the_place = Obstacles()
            page.places[place_id] = self._place(node, in_the_place)
            page.obstacles.include(in_the_place)
            if not in_the_place:
                page.sound_places[place_id] = node.element.sourceline
        page.captions = {place_id: node.caption for place_id, node in drawn.places.items()}
        page.nodes = {key: (node.name, node.caption) for key, node in (drawn.places | drawn.transitions).items()}
        for node in drawn.transitions.values():
            with page.obstacles:
                if "subst" in node.parts:
                    page.subpages.append(self._subpage(node))
                elif transition := self._transition(node):
                    page.transitions.append(transition)
        return page

    def _place(self, node: DrawnNode, obstacles: Obstacles) -> Place:
        """Read a place. A refused part is left out, so that the rest of the file can still be checked."""
        colour, initial = self._colour(node, obstacles), None
        if colour is None:
            self._colourless.add(node.name)
        else:
            with obstacles:
                read = partial(self._scope.marking, _counted(node.labels["initmark"].text, colour), colour)
                initial = self._meaning(node, node.parts.get("initmark"), "initial marking", read)
        port, fusion = node.parts.get("port"), node.parts.get("fusioninfo")
        kind = None if port is None else _PORT_KINDS.get(port.get("type", "").lower())
        if port is not None and kind is None:
            reason = f"a port's type is In, Out or I/O, not {port.get('type')!r}"
            obstacles.add(Refusal(port, f"{self._where(node)}: {reason}"))
            kind = "io"
        try:
            return Place(node.name, colour or UNIT, initial, kind, None if fusion is None else fusion.get("name", ""))
        except HcpnError as error:
            obstacles.add(Refusal(node.element, f"page {self._page.name}, {error}"))
            return Place(node.name, colour or UNIT, port=kind)

    def _colour(self, node: DrawnNode, obstacles: Obstacles) -> ColourSet | None:
        """A place's colour set, or None if it is refused."""
        name = node.labels["type"].text if _is_filled_in(node, "type") else "UNIT"
        with obstacles:
            return self._meaning(node, node.element, "colour set", lambda: self._scope.colour(name))
        return None

    def _transition(self, node: DrawnNode) -> Transition | None:
        """Read a transition. None if a part is refused; its bindings then go unchecked, as that part may bind."""
        guard: Sequence[Term] = ()
        arcs, priority, obstacles = [], NORMAL_PRIORITY, Obstacles()
        if _is_filled_in(node, "channel"):
            reason = "it has a channel, which hcpn does not support"
            obstacles.add(Refusal(node.parts["channel"], f"{self._where(node)}: {reason}"))
        delay = self._optional(node, "time", self._scope.delay, obstacles)
        code = self._optional(node, "code", self._scope.code, obstacles)
        with obstacles:
            read = partial(self._scope.guard, node.labels["cond"].text)
            guard = self._meaning(node, node.parts.get("cond"), "guard", read)
        with obstacles:
            priority = self._priority(node)
        for drawn in node.arcs:
            if self._page.places[drawn.place].name not in self._colourless:
                try:
                    arcs.append(self._arc(node, drawn))
                except Refusal as refusal:
                    obstacles.add(refusal)
        if obstacles or len(arcs) < len(node.arcs):
            self._page.obstacles.include(obstacles)
            return None
        try:
            transition = self._bound(node, guard, arcs, partial(Transition, priority=priority, delay=delay, code=code))
        except HcpnError as error:
            raise Refusal(node.element, f"page {self._page.name}, {error}") from None
        for drawn, arc in zip(node.arcs, arcs, strict=True):
            if arc.inscription is None and drawn.inscription != BLANK_ARC:
                with self._page.obstacles:
                    self._check_idle_inscription(node, drawn, transition)
        return transition

    def _optional(
        self, node: DrawnNode, tag: str, read: Callable[[str], _Meaning], obstacles: Obstacles
    ) -> _Meaning | None:
        """The meaning of a label, or None if it is not filled in or is refused."""
        if _is_filled_in(node, tag):
            with obstacles:
                return self._meaning(node, node.parts[tag], _INSCRIPTIONS[tag], partial(read, node.labels[tag].text))
        return None

    def _bound(
        self, node: DrawnNode, guard: Sequence[Term], arcs: Sequence[Arc], make: partial[Transition]
    ) -> Transition:
        """Make the transition. Its input arcs are rewritten as patterns only if a variable is otherwise unbound."""
        with suppress(NetError):
            return make(node.name, guard, arcs)
        colours = {place.name: place.colour for place in (self._page.places[arc.place] for arc in node.arcs)}
        arcs, equations = as_patterns(arcs, colours, self._scope.spare_variable)
        return make(node.name, (*guard, *equations), arcs)

    def _priority(self, node: DrawnNode) -> int:
        text = node.labels["priority"].text
        if not text or is_blank(text):
            return NORMAL_PRIORITY
        priority: int = self._meaning(node, node.parts["priority"], "priority", lambda: self._scope.value(text, INT))
        return priority

    def _arc(self, node: DrawnNode, drawn: DrawnArc) -> Arc:
        key = (drawn.place, drawn.kind, drawn.inscription)
        if key in self._arcs:
            return self._arcs[key]
        place = self._page.places[drawn.place]
        if drawn.kind in ("inhibitor", "reset"):
            return Arc(place.name, drawn.kind)
        tokens, delay = self._inscription(node, drawn)
        if tokens is not None:
            return self._arcs.setdefault(key, Arc(place.name, drawn.kind, tokens, delay))
        where = f"{self._where(node)}, {self._role(drawn)}"
        if place.colour.sort is not UNIT:
            raise Refusal(drawn.line, f"{where}: it needs an inscription")
        self._remarks.add(drawn.line, where, "it has no inscription, and is read as moving one token")
        return Arc(place.name, drawn.kind, term(()))

    def _check_idle_inscription(self, node: DrawnNode, drawn: DrawnArc, transition: Transition) -> None:
        """Check the inscription of an inhibitor or reset arc, which has no effect: the arc tests the whole place."""
        tokens, delay = self._inscription(node, drawn)
        where = f"{self._where(node)}, {self._role(drawn)}"
        if delay is not None:
            raise Refusal(drawn.line, f"{where}: hcpn reads no delay on such an arc: remove it")
        self._page.has_inscribed_reset |= drawn.kind == "reset" and tokens is not None
        if tokens is None or tokens is empty(self._page.places[drawn.place].colour):
            return
        if not tokens.variables <= variables_of(transition.terms):
            raise Refusal(drawn.line, f"{where}: its inscription has a variable that nothing else uses: remove it")
        self._remarks.add(drawn.line, where, "its inscription has no effect, since the arc is about every token")

    def _inscription(self, node: DrawnNode, drawn: DrawnArc) -> tuple[Term | None, Term | None]:
        """An arc's tokens and its delay."""
        if drawn.inscription == BLANK_ARC and not self._scope.declares(BLANK_ARC):
            return None, None
        colour = self._page.places[drawn.place].colour
        read = partial(self._scope.arc, _counted(drawn.inscription, colour), colour, drawn.kind != "output")
        return self._meaning(node, drawn.line, self._role(drawn), read)

    def _subpage(self, node: DrawnNode) -> Subpage:
        for tag, inscription in _INSCRIPTIONS.items():
            if _is_filled_in(node, tag):
                remark = f"a {inscription} on a substitution transition has no effect"
                self._remarks.add(node.parts[tag], self._where(node), remark)
        subst = node.parts["subst"]
        pairs = "".join(subst.get("portsock", "").split())
        if _PAIR.sub("", pairs):
            raise Refusal(subst, f"{self._where(node)}: portsock is not a list of (port,socket) pairs")
        return Subpage(node.name, subst.get("subpage", ""), _PAIR.findall(pairs), subst.sourceline)

    def _meaning(
        self, node: DrawnNode, element: Element | int | None, role: str, read: Callable[[], _Meaning]
    ) -> _Meaning:
        try:
            return read()
        except HcpnError as error:
            separator = "," if isinstance(error, MlError) else ":"
            raise Refusal(element, f"{self._where(node)}, {role}{separator} {error}") from None

    def _where(self, node: DrawnNode) -> str:
        return f"page {self._page.name}, {node.kind} {node.name}"

    def _role(self, arc: DrawnArc) -> str:
        return f"{arc.kind} arc {'to' if arc.kind == 'output' else 'from'} {self._page.places[arc.place].name}"


def _counted(text: str, colour: ColourSet) -> str:
    """The text, with a bare number at a unit place spelt as so many tokens."""
    return f"{text}`()" if colour.sort is UNIT and text.isdecimal() else text


def _is_filled_in(node: DrawnNode, tag: str) -> bool:
    text = node.labels[tag].text
    if not text or is_blank(text):
        return False
    with suppress(Fault):
        text = without_comments(text)
    return tag not in _PLACEHOLDERS or not _PLACEHOLDERS[tag].fullmatch("".join(text.split()))
