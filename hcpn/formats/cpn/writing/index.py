"""The ids and identifiers by which the parts of a `.cpn` file refer to each other."""

from __future__ import annotations

from typing import cast

from hcpn.formats.markup import Xml
from hcpn.ml.identifiers import LEGAL, Wish, identifiers
from hcpn.net.modules import Module

_PLAIN = list(map(str, range(1000)))
_PADDED = [digits.zfill(3) for digits in _PLAIN]


class FileIndex:
    """Gives out the ids of one file, and knows those of its pages, places and substitution transitions."""

    def __init__(self, modules: list[Module], has_monitors: bool = False) -> None:
        """Monitors refer to transitions too, whose ids are otherwise known only to their pages."""
        self._next_number = 1
        self.modules = {module.name: module for module in modules}
        self.page_ids = {module.name: self.new_id() for module in modules}
        self.page_names = identifiers({module.name: Wish(module.name) for module in modules})
        self.node_ids = {
            module.name: {node.name: self.new_id() for nodes in (module.places, module.substitutions) for node in nodes}
            for module in modules
        }
        for module in modules if has_monitors else ():
            self.node_ids[module.name] |= zip(module.transition_names, self.new_ids(len(module.content)), strict=True)
        fusion_sets = (place.fusion for module in modules for place in module.places if place.fusion)
        self.fusion_names = identifiers({name: Wish(name) for name in fusion_sets})

    def new_id(self) -> Xml:
        return self.new_ids(1)[0]

    def new_ids(self, count: int) -> list[Xml]:
        """CPN Tools needs ids like `ID12`."""
        ids: list[str] = []
        while len(ids) < count:
            # Joining two strings takes a third of the time of formatting a number.
            thousands, first = divmod(self._next_number + len(ids), 1000)
            start, ends = (f"ID{thousands}", _PADDED) if thousands else ("ID", _PLAIN)
            ids += [start + end for end in ends[first : first + count - len(ids)]]
        self._next_number += count
        return cast("list[Xml]", ids)


def node_names(module: Module) -> dict[str, str]:
    """The identifier of each node on a page."""
    names = [node.name for nodes in (module.places, module.substitutions) for node in nodes]
    names += module.transition_names
    if all(map(LEGAL.fullmatch, names)):  # a module's nodes have different names
        return dict(zip(names, names, strict=True))
    return identifiers({name: Wish(name) for name in names})
