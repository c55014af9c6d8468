"""A file's monitors. One that cannot be read is kept as text, and is left out of runs with a warning."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from hcpn.formats.cpn.monitors import FORMS
from hcpn.formats.cpn.reading.page import CpnPage
from hcpn.formats.markup import Element
from hcpn.formats.obstacles import Refusal, Remarks
from hcpn.ml.scope import Scope
from hcpn.ml.spellings import structure_of
from hcpn.monitors.specialising import as_action, specialised
from hcpn.net.flattening import Instance
from hcpn.net.monitors import (
    ACTIONS,
    COLLECTORS,
    SIZES,
    Monitor,
    Reaction,
    bound_by,
    check_monitor,
    is_timed,
    marks_of,
)
from hcpn.net.net import Net
from hcpn.support.errors import HcpnError, MlError, NetError
from hcpn.support.names import UniqueNames
from hcpn.terms.colours import BOOL, INT, REAL, ColourSet
from hcpn.terms.inner_sorts import option
from hcpn.terms.references import affects
from hcpn.terms.term import Term, term
from hcpn.terms.traversal import subterms
from hcpn.terms.world import READS

_KINDS = {form.type: kind for kind, form in FORMS.items()}
_ML_NAME = re.compile(r"[\w']*")
_ONLY_LOGS = "it only writes files or logs, which hcpn never does, so runs leave it out"


class _Node(NamedTuple):
    path: str
    #: What ML calls it, as in `Page'Node`, and the number of its page's instance.
    identifier: str
    instance: int
    is_place: bool


class _Drawn(NamedTuple):
    """A monitor with its functions as text, in `source`."""

    element: Element
    monitor: Monitor
    transitions: list[_Node]


def read_monitors(
    cpnet: Element, pages: Mapping[str, CpnPage], net: Net, scope: Scope, remarks: Remarks
) -> list[Monitor]:
    """The monitors of a file whose pages make this net."""
    nodes, names, drawn = dict(_nodes(cpnet, pages, net)), UniqueNames(), []
    for element in cpnet.iterfind("monitorblock//monitor"):
        try:
            own = _drawn(element, nodes, names)
            check_monitor(own.monitor, net.flat)
            drawn.append(own)
        except NetError as error:
            remarks.add(element, f"monitor {element.get('name')}", f"it is dropped: {error}")
    return _Functions(net, scope, remarks).read(drawn)


def _nodes(cpnet: Element, pages: Mapping[str, CpnPage], net: Net) -> Iterator[tuple[tuple[str, str], _Node]]:
    """Each node of each instance, by the ids of both. A page's instances are numbered in the file's order."""
    by_path = {instance.path: instance for instance in net.flat.instances}
    tops = {instance.module.name: instance for instance in net.flat.instances if instance.parent is None}
    numbers: Counter[str] = Counter()

    def below(element: Element, page_id: str, instance: Instance) -> Iterator[tuple[tuple[str, str], _Node]]:
        page = pages[page_id]
        numbers[page_id] += 1
        for node_id, (name, caption) in page.nodes.items():
            identifier = f"{_ml_name(page.name)}'{_ml_name(caption)}"
            node = _Node(instance.path_to(name), identifier, numbers[page_id], node_id in page.places)
            yield (element.get("id", ""), node_id), node
        subpages = {subpage.name: subpage.page for subpage in page.subpages}
        for child in element:
            if (name := page.nodes.get(child.get("trans", ""), [""])[0]) in subpages:
                yield from below(child, subpages[name], by_path[instance.path_to(name)])

    for element in cpnet.iterfind("instances/instance"):
        page_id = element.get("page", "")
        if page_id in pages and (top := next((name for name in pages[page_id].modules if name in tops), None)):
            yield from below(element, page_id, tops.pop(top))


def _ml_name(caption: str) -> str:
    found = _ML_NAME.match(structure_of(caption))
    return found[0] if found else ""


def _drawn(element: Element, nodes: Mapping[tuple[str, str], _Node], names: UniqueNames) -> _Drawn:
    if (kind := _KINDS.get(element.get("type", ""))) is None:
        raise NetError(f"hcpn knows no monitor of type {element.get('type')!r}")
    keys = dict.fromkeys((own.get("pageinstanceidref", ""), own.get("idref", "")) for own in element.iterfind("node"))
    if not all(key in nodes for key in keys):
        raise NetError("it watches a node that is not in the net")
    form = FORMS[kind]
    texts = {own.get("name", ""): own.findtext("ml", "").strip() for own in element.iterfind("declaration")}
    options = {own.get("name", ""): own.get("value", "") for own in element.iterfind("option")}
    switch = options.pop(form.switch, "").strip().lower() == "true"
    places = _in_order([nodes[key] for key in keys if nodes[key].is_place], texts.get("Predicate", ""))
    transitions = [] if kind in SIZES else [nodes[key] for key in keys if not nodes[key].is_place]
    monitor = Monitor(
        names.fresh(" ".join(element.get("name", "").split()) or "unnamed monitor"),
        kind,
        tuple(place.path for place in places),
        tuple(Reaction(own.path) for own in transitions),
        timed=switch and kind == "data collector",
        stops_if=switch or kind not in ("place content", "transition enabled"),
        enabled=element.get("disabled", "").strip().lower() != "true",
        options=tuple(own for own in options.items() if own not in form.options),
        source=tuple((title, texts.get(title, "")) for _, title in form.titles),
    )
    return _Drawn(element, monitor, transitions)


def _in_order(places: list[_Node], predicate: str) -> list[_Node]:
    """The places in the order of the functions' parameters, where those have the names that the editor gives."""
    found = {own: predicate.find(f"{own.identifier}_{own.instance}_mark") for own in places}
    return places if -1 in found.values() else sorted(places, key=found.__getitem__)


class _Functions:
    """Reads the monitors' ML. A monitor's functions may read the statistics of any that can be read."""

    def __init__(self, net: Net, scope: Scope, remarks: Remarks) -> None:
        self._net, self._scope, self._remarks = net, scope, remarks
        #: The names of the monitors whose calls that log were erased.
        self._logging: set[str] = set()

    def read(self, drawn: list[_Drawn]) -> list[Monitor]:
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

    def _settled(self, drawn: _Drawn, read: Mapping[str, Monitor], faults: Mapping[str, HcpnError]) -> Monitor:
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
            effect = "no run stops there" if monitor.kind == "breakpoint" else "runs leave it out"
            remark = _ONLY_LOGS if monitor.kind == "write in file" else f"{effect}: {faults[monitor.name]}"
            self._remarks.add(drawn.element, where, remark)
        elif monitor.kind in ACTIONS and monitor.name in self._logging and not affects(monitor.terms, others):
            self._remarks.add(drawn.element, where, _ONLY_LOGS)
            return as_text
        elif monitor.kind == "write in file" or monitor.name in self._logging:
            remark = "it is run without its calls that write files or logs" if monitor.is_run else _ONLY_LOGS
            self._remarks.add(drawn.element, where, remark)
        return monitor

    def _with_statistics(self, drawn: _Drawn) -> Monitor:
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

    def _read(self, drawn: _Drawn) -> Monitor:
        monitor = drawn.monitor
        if not monitor.source:
            return monitor
        with self._scope.erasing() as erased:
            read = self._with_terms(drawn)
        if erased:
            self._logging.add(monitor.name)
        check_monitor(read, self._net.flat)
        return read

    def _with_terms(self, drawn: _Drawn) -> Monitor:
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
        start, end = (_unless(nothing, call(function, marks, nothing.sort)) for function in ("init", "stop"))
        return replace(read, at_start=start, at_end=end)

    def _binding_elements(self, drawn: _Drawn) -> list[tuple[str | None, list[Term]]]:
        """Each transition's path, with the argument that the functions get for it. None stands for every step."""
        flat, text = self._net.flat, " ".join(text for _, text in drawn.monitor.source)
        occurrences = [
            (own.identifier, _number(own, drawn.transitions, text), bound_by(flat.transition(own.path).transition))
            for own in drawn.transitions
        ]
        elements = self._scope.binding_elements(occurrences) if occurrences else []
        return [(own.path, [made]) for own, made in zip(drawn.transitions, elements, strict=True)] or [(None, [])]


def _number(node: _Node, watched: list[_Node], text: str) -> int:
    """The number of a transition's instance. Only the editor knows it, but a text that names just one tells it."""
    named = set(re.findall(rf"(?<![\w']){re.escape(node.identifier)}\s*\(\s*(\d{{1,9}})\s*,", text))
    is_alone = sum(own.identifier == node.identifier for own in watched) == 1
    return int(named.pop()) if is_alone and len(named) == 1 else node.instance


def _unless(idle: Term, own: Term) -> Term | None:
    return None if own is idle else own
