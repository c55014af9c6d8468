"""A file's monitors: their kinds, their options, and the nodes that they watch."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping

from hcpn.formats.cpn.monitors import FORMS
from hcpn.formats.cpn.reading.monitor_functions import DrawnMonitor, FunctionReader, Node
from hcpn.formats.cpn.reading.page import CpnPage
from hcpn.formats.markup import Element
from hcpn.formats.obstacles import Remarks
from hcpn.ml.scope import Scope
from hcpn.ml.spellings import structure_of
from hcpn.net.flattening import Instance
from hcpn.net.monitors import (
    SIZES,
    Monitor,
    Reaction,
    check_monitor,
)
from hcpn.net.net import Net
from hcpn.support.errors import NetError
from hcpn.support.names import UniqueNames

_KINDS = {form.type: kind for kind, form in FORMS.items()}
_ML_NAME = re.compile(r"[\w']*")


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
    return FunctionReader(net, scope, remarks).read(drawn)


def _nodes(cpnet: Element, pages: Mapping[str, CpnPage], net: Net) -> Iterator[tuple[tuple[str, str], Node]]:
    """Each node of each instance, by the ids of both. A page's instances are numbered in the file's order."""
    by_path = {instance.path: instance for instance in net.flat.instances}
    tops = {instance.module.name: instance for instance in net.flat.instances if instance.parent is None}
    numbers: Counter[str] = Counter()

    def below(element: Element, page_id: str, instance: Instance) -> Iterator[tuple[tuple[str, str], Node]]:
        page = pages[page_id]
        numbers[page_id] += 1
        for node_id, (name, caption) in page.nodes.items():
            identifier = f"{_ml_name(page.name)}'{_ml_name(caption)}"
            node = Node(instance.path_to(name), identifier, numbers[page_id], node_id in page.places)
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


def _drawn(element: Element, nodes: Mapping[tuple[str, str], Node], names: UniqueNames) -> DrawnMonitor:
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
    return DrawnMonitor(element, monitor, transitions)


def _in_order(places: list[Node], predicate: str) -> list[Node]:
    """The places in the order of the functions' parameters, where those have the names that the editor gives."""
    found = {own: predicate.find(f"{own.identifier}_{own.instance}_mark") for own in places}
    return places if -1 in found.values() else sorted(places, key=found.__getitem__)
