"""The figures of the pages, as trees of SVG elements in which each node and arc knows what it stands for."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from xml.etree.ElementTree import Element, fromstring

from hcpn import LimitError, Module, Multiset, Net, Substitution, Transition
from hcpn.drawing.output.rendering import render
from hcpn.drawing.views.moments import Moment
from hcpn.drawing.views.notation import page_graph
from hcpn.drawing.views.page import PageView, describe
from hcpn.support.progress import track
from hcpn.support.wording import visible
from verification.report.html.faults import Faults

FOLD = 8
#: The nodes and arcs of all figures together. Drawing 1,000 trees would take most of a minute.
BUDGET = 6000

_TOO_LARGE = "It is too large to draw."
_TOO_MANY = "It has no figure, since the net has too many pages to draw them all."
_NODE_CLASSES = {"place", "port", "transition", "substitution"}


def figures_data(net: Net, faults: Faults) -> list[object]:
    """For each module, its figure or the reason why it has none."""
    blamed: dict[str, set[str]] = {}
    for suspect in (suspect for scenes in faults.values() for scene in scenes for suspect in scene.suspects):
        blamed.setdefault(suspect.transition.instance.module.name, set()).add(suspect.transition.transition.name)
    left = BUDGET
    figures: dict[str, object] = {}
    for module in track(_worth_drawing(net, blamed), "Drawing pages"):
        if left <= 0:
            break
        try:
            # A moment keeps the blamed transitions from being folded away.
            moment = Moment(defaultdict(Multiset), (), blamed[module.name]) if module.name in blamed else None
            page = describe(net, module, FOLD, moment)
            figures[module.name] = _figure(module, page)
        except LimitError:
            figures[module.name] = _TOO_LARGE
        else:
            left -= len(page.places) + len(page.transitions) + len(page.arcs)
    return [figures.get(module.name, _TOO_MANY) for module in net.modules]


def _worth_drawing(net: Net, blamed: Iterable[str]) -> list[Module]:
    """The modules to draw, in order: the top ones, those blamed, those with subpages, and the rest if all fit."""
    wanted = [*net.tops, *map(net.module, blamed), *(module for module in net.modules if module.substitutions)]
    if sum(map(_folded_size, net.modules)) <= BUDGET:
        wanted += net.modules
    return list({module.name: module for module in wanted}.values())


def _folded_size(module: Module) -> int:
    """A lower bound on the nodes and arcs of a module's folded figure. It is exact for a tree."""
    return len(module.places) + sum(1 + len(transition.arcs) for transition in module.content[:FOLD])


def _figure(module: Module, page: PageView) -> object:
    svg = fromstring(render(page_graph(page).source, "svg"))
    own: list[Substitution | Transition] = [*module.substitutions, *module.transitions]
    keys = {place.name: f"p{number}" for number, place in enumerate(module.places)}
    keys |= {node.name: f"t{number}" for number, node in enumerate(own)}
    # A node's title is its name, or its number on the page if Graphviz would read something into the name.
    keys |= {f"#{number}": keys[node.name] for number, node in enumerate([*page.places, *page.transitions])}
    for group in svg.iterfind(".//{*}g[@class]"):
        group.attrib.update(_meaning(set(group.attrib["class"].split()), group.findtext("{*}title", ""), keys))
    return _tree(svg)


def _meaning(classes: set[str], title: str, keys: dict[str, str]) -> dict[str, str]:
    if "arc" in classes:
        return {"data-arc": " ".join(keys[end] for end in title.split("->"))}
    if "fold" in classes:
        return {"data-fold": keys[title.rpartition("/")[0]]}
    return {"data-node": keys[title]} if classes & _NODE_CLASSES and "label" not in classes else {}


def _tree(element: Element) -> list[object]:
    """An SVG element as a list of its name, its attributes, and then its content."""
    attributes = {name: value for name, value in element.attrib.items() if name != "id" and "}" not in name}
    return [_name(element), attributes, *_content(element)]


def _content(element: Element) -> Iterator[object]:
    is_text = _name(element) in ("text", "tspan")
    if is_text:
        yield visible(element.text or "")
    for child in element:
        # The initial marking is left out, since a counterexample starts with another input.
        if _name(child) != "title" and "marking" not in child.get("class", "").split():
            yield _tree(child)
        if is_text:
            yield visible(child.tail or "")


def _name(element: Element) -> str:
    return element.tag.rpartition("}")[2]
