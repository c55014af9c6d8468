"""The ML of a file's monitors as terms. One that cannot be read stays text, and is left out of runs with a warning."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from hcpn.formats.cpn.monitors import FORMS
from hcpn.formats.markup import Element
from hcpn.formats.obstacles import Refusal, Remarks
from hcpn.ml.scope import Scope
from hcpn.monitors.specialising import as_action, specialised
from hcpn.net.monitors import (
    ACTIONS,
    COLLECTORS,
    Monitor,
    Reaction,
    bound_by,
    check_monitor,
    is_timed,
    marks_of,
)
from hcpn.net.net import Net
from hcpn.support.errors import HcpnError, MlError, NetError
from hcpn.terms.colours import BOOL, INT, REAL, ColourSet
from hcpn.terms.inner_sorts import option
from hcpn.terms.references import affects
from hcpn.terms.term import Term, term
from hcpn.terms.traversal import subterms
from hcpn.terms.world import READS


class Node(NamedTuple):
    path: str
    #: What ML calls it, as in `Page'Node`, and the number of its page's instance.
    identifier: str
    instance: int
    is_place: bool


class DrawnMonitor(NamedTuple):
    """A monitor with its functions as text, in `source`."""

    element: Element
    monitor: Monitor
    transitions: list[Node]


class FunctionReader:
    """Reads the monitors' ML. A monitor's functions may read the statistics of any that can be read."""

    def __init__(self, net: Net, scope: Scope, remarks: Remarks) -> None:
        self._net, self._scope, self._remarks = net, scope, remarks
        #: The names of the monitors whose calls that log were erased.
        self._logging: set[str] = set()

    def read(self, drawn: list[DrawnMonitor]) -> list[Monitor]:
        read: dict[str, Monitor] = {}
        faults: dict[str, HcpnError] = {}
        earlier = -1
        while earlier < len(read):
            earlier = len(read)
            for own in (own for own in drawn if own.monitor.name not in read):
                try:
                    read[own.monitor.name] = self._with_statistics(own)
                except HcpnError as error:
                    faults[own.monitor.name] = error
        return [self._settled(own, read, faults) for own in drawn]

    def _settled(self, drawn: DrawnMonitor, read: Mapping[str, Monitor], faults: Mapping[str, HcpnError]) -> Monitor:
        """The monitor as the net keeps it. Warn if a run leaves it out, and refuse it if that might change the run."""
        as_text, where = drawn.monitor, f"monitor {drawn.monitor.name}"
        monitor = read.get(as_text.name, as_text)
        if not monitor.enabled:
            return as_text if monitor.name in self._logging else monitor
        others = [own for other in read.values() if other is not monitor and other.enabled for own in other.terms]
        others += self._net.terms
        if monitor.name not in read:
            text = " ".join(text for _, text in as_text.source)
            if self._scope.may_assign(text) and any(own.effects & READS for own in others):
                reason = f"it may assign to a reference, and cannot be read: {faults[monitor.name]}"
                raise Refusal(drawn.element, f"{where}: {reason}")
            if monitor.kind == "write in file":
                self._scope.note_erased(where)
            else:
                effect = "no run stops there" if monitor.kind == "breakpoint" else "runs leave it out"
                self._remarks.add(drawn.element, where, f"{effect}: {faults[monitor.name]}")
        elif monitor.kind in ACTIONS and monitor.name in self._logging and not affects(monitor.terms, others):
            self._scope.note_erased(where)
            return as_text
        elif monitor.kind == "write in file" or monitor.name in self._logging:
            self._scope.note_erased(f"the output of {where}" if monitor.is_run else where)
        return monitor

    def _with_statistics(self, drawn: DrawnMonitor) -> Monitor:
        """Read a monitor, and declare its statistics. It may read those itself, so each sort is tried for them."""
        scope, name, faults = self._scope, drawn.monitor.name, []
        if drawn.monitor.kind not in COLLECTORS:
            return self._read(drawn)
        for values in (INT, REAL):
            scope.declare_statistics(name, values, is_timed(drawn.monitor, self._net.flat))
            try:
                if (monitor := self._read(drawn)).values is values:
                    return monitor
            except HcpnError as error:
                faults.append(error)
        scope.refuse_statistics(name, f"the monitor {name} is left out")
        raise faults[0] if faults else NetError("its observations depend on their own type")

    def _read(self, drawn: DrawnMonitor) -> Monitor:
        monitor = drawn.monitor
        if not monitor.source:
            return monitor
        with self._scope.erasing() as erased:
            read = self._with_terms(drawn)
        if erased:
            self._logging.add(monitor.name)
        check_monitor(read, self._net.flat)
        return read

    def _with_terms(self, drawn: DrawnMonitor) -> Monitor:
        monitor, kind = drawn.monitor, drawn.monitor.kind
        declarations = dict(zip(dict(FORMS[kind].titles), monitor.source, strict=True))
        marks: list[Term] = [*marks_of(self._net.flat, monitor.places)]

        def call(function: str, arguments: list[Term], colour: ColourSet | None = None) -> Term:
            title, text = declarations[function]
            try:
                return specialised(self._scope.applied(text, function, arguments, colour))
            except MlError as error:
                raise error.within(title) from None

        reactions = []
        for path, element in self._binding_elements(drawn):
            when = call("pred", [*element, *marks], BOOL)
            value = call("obs", [*element, *marks]) if "obs" in declarations else None
            if value is not None and "action" in declarations:
                value = as_action(call("action", [value]))
            parts = subterms([when] if value is None else [when, value])
            if element and any(part.sort == element[0].sort for part in parts):
                raise NetError("it computes with a whole binding element: take that apart with a pattern")
            reactions.append(Reaction(path, when, value))
        read = replace(monitor, reactions=tuple(reactions), source=())
        if kind == "breakpoint":
            return read
        if kind == "user defined":
            start, end = (as_action(call(function, marks)) for function in ("init", "stop"))
            return replace(read, at_start=_unless(term(()), start), at_end=_unless(term(()), end))
        if kind == "write in file":
            return replace(read, at_start=call("init", marks), at_end=call("stop", marks))
        nothing = term("NONE", option(read.values))
        start, end = (call(function, marks, nothing.sort) for function in ("init", "stop"))
        return replace(read, at_start=_unless(nothing, start), at_end=_unless(nothing, end))

    def _binding_elements(self, drawn: DrawnMonitor) -> list[tuple[str | None, list[Term]]]:
        """Each transition's path, with the argument that the functions get for it. None stands for every step."""
        flat, text = self._net.flat, " ".join(text for _, text in drawn.monitor.source)
        occurrences = [
            (own.identifier, _number(own, drawn.transitions, text), bound_by(flat.transition(own.path).transition))
            for own in drawn.transitions
        ]
        elements = self._scope.binding_elements(occurrences) if occurrences else []
        return [(own.path, [made]) for own, made in zip(drawn.transitions, elements, strict=True)] or [(None, [])]


def _number(node: Node, watched: list[Node], text: str) -> int:
    """The number of a transition's instance. Only the editor knows it, but a text that names just one tells it."""
    named = set(re.findall(rf"(?<![\w']){re.escape(node.identifier)}\s*\(\s*(\d{{1,9}})\s*,", text))
    is_alone = sum(own.identifier == node.identifier for own in watched) == 1
    return int(named.pop()) if is_alone and len(named) == 1 else node.instance


def _unless(idle: Term, own: Term) -> Term | None:
    return None if own is idle else own
