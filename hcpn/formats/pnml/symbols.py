"""What the ids of a file stand for."""

from __future__ import annotations

from typing import NamedTuple, TypeVar

from hcpn.colours import ColourSet
from hcpn.formats.markup import Element
from hcpn.formats.pnml.elements import Refusal, attribute
from hcpn.operators import Op

Meaning = TypeVar("Meaning")


class Operator(NamedTuple):
    """An `arbitraryoperator` that stands for one of the engine's."""

    op: Op
    payload: object
    inputs: list[ColourSet]


class Symbols:
    """An id is declared before it is used. That lets a file be read in one pass, and rules out cycles."""

    def __init__(self) -> None:
        self._meanings: dict[str, object] = {}

    def define(self, element: Element, meaning: object = None) -> str:
        new_id = attribute(element, "id")
        if new_id in self._meanings:
            raise Refusal(element, f"the id {new_id!r} is used twice")
        self._meanings[new_id] = meaning
        return new_id

    def meaning(self, element: Element, reference: str) -> object:
        return self._meanings.get(attribute(element, reference))

    def resolve(self, element: Element, reference: str, kind: type[Meaning], what: str) -> Meaning:
        meaning = self.meaning(element, reference)
        if not isinstance(meaning, kind):
            raise Refusal(element, f"{element.get(reference)!r} is not the id of {what} earlier in the file")
        return meaning
