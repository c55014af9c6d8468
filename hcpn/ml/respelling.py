"""The names that a file's identifiers stand for, where CPN Tools would not take the names themselves."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TypeVar

from hcpn.ml import syntax

_Syntax = TypeVar("_Syntax")


class Respelling:
    """A map from a file's identifiers to the net's names.

    The key of a record's field starts with `#`, since fields have a name space of their own.

    >>> respelling = Respelling({"val_": "val", "#x_3rd": "3rd"})
    >>> respelling.name("val_"), respelling.name("x_3rd")
    ('val', 'x_3rd')
    """

    def __init__(self, names: Mapping[str, str]) -> None:
        self._names = names
        # In ML, a record whose labels are numbers is a tuple.
        self._fields = {key[1:]: name for key, name in names.items() if key.startswith("#") and not name.isdigit()}

    def name(self, identifier: str) -> str:
        return self._names.get(identifier, identifier)

    def with_fields(self, parsed: _Syntax) -> _Syntax:
        """Give each field in freshly parsed syntax its name, in place."""
        for node in syntax.nodes_in(parsed) if self._fields else ():
            self._rename(node)
        return parsed

    def _rename(self, node: syntax.Node) -> None:
        match node:
            case syntax.Selector():
                node.label = self.field(node.label)
            case syntax.Record():
                node.fields = {self.field(label): value for label, value in node.fields.items()}
            case syntax.Annotation():
                node.labels = tuple(map(self.field, node.labels))
            case syntax.Colset(kind="record"):
                node.labels = [syntax.Name(label.at, self.field(label.text)) for label in node.labels]

    def field(self, label: str) -> str:
        return self._fields.get(label, label)
