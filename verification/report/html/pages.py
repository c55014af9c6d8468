"""The net as data for the viewer. unpack.js names the positions in these lists."""

from __future__ import annotations

from hcpn import Module, Net, Substitution, Transition
from hcpn.net.modules import NORMAL_PRIORITY, PORT_TAGS, SOCKET_ARCS
from verification.report.html.captions import Captions
from verification.report.html.spelling import ExactPrinter
from verification.report.html.texts import Texts


def net_data(net: Net, texts: Texts, captions: Captions) -> dict[str, object]:
    modules = {module.name: number for number, module in enumerate(net.modules)}
    instances = {instance: number for number, instance in enumerate(net.flat.instances)}
    of_places, of_pages = captions.of_places(), captions.of_pages()
    return {
        "declarations": list(map(texts.of, map(ExactPrinter().declaration, net.declarations))),
        "modules": [_module(net, module, texts) for module in net.modules],
        "places": [[texts.of(own.name), texts.of(of_places.get(n, ""))] for n, own in enumerate(net.flat.places)],
        "pages": [
            [
                texts.of(instance.name),
                modules[instance.module.name],
                instance.parent and instances[instance.parent],
                [instance.places[place.name] for place in instance.module.places],
                texts.of(of_pages.get(instance, "")),
            ]
            for instance in net.flat.instances
        ],
    }


def _module(net: Net, module: Module, texts: Texts) -> list[object]:
    positions = {place.name: position for position, place in enumerate(module.places)}

    def substitution(node: Substitution) -> list[object]:
        ports = net.module(node.module)
        arcs = dict.fromkeys(
            (positions[socket], SOCKET_ARCS[ports.place(port).port], 0) for port, socket in node.sockets
        )
        return [texts.of(node.name), list(arcs), [], None, []]

    def transition(node: Transition) -> list[object]:
        arcs = [(positions[arc.place], arc.kind, texts.arc(arc, module.place(arc.place).colour)) for arc in node.arcs]
        priority = None if node.priority == NORMAL_PRIORITY else node.priority
        extras = [] if node.delay is None else [texts.printer.delay(node.delay)]
        extras += texts.printer.code(node.code).split("\n") if node.code else []
        return [texts.of(node.name), arcs, list(map(texts.term, node.guard)), priority, list(map(texts.of, extras))]

    places = [
        list(map(texts.of, (place.name, str(place.colour), PORT_TAGS[place.port], place.fusion or "")))
        for place in module.places
    ]
    nodes = [*map(substitution, module.substitutions), *map(transition, module.transitions)]
    return [texts.of(module.name), places, nodes]
