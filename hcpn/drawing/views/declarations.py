"""A net's declarations in a box, spelled as the labels of its figures are."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from hcpn.drawing.labels.legend import legend_of
from hcpn.drawing.labels.spelling import FigurePrinter, MarkingPrinter
from hcpn.drawing.labels.typesetting import Text
from hcpn.drawing.labels.wrapping import wrap
from hcpn.drawing.output.canvas import Canvas
from hcpn.layout.folding import fold_note, folded, more_note
from hcpn.layout.geometry import Point, Size
from hcpn.ml.printer import Printed
from hcpn.net.declarations import Declaration
from hcpn.net.net import Net
from hcpn.support.errors import LimitError
from hcpn.terms import colours
from hcpn.terms.operators import Op
from hcpn.terms.term import Term, Variable

MAX_LINES = 500

_LINE_LENGTH = 44
_INDENT = "    "
_PADDING = Size(10.0, 8.0)
_DATA = (Op.LIST, Op.RECORD, Op.TUPLE, Op.SUM)
_NUMBERS = re.compile(r"\d+")


def declarations_canvas(net: Net, fold: int | None) -> Canvas:
    lines: list[str] = []
    for declaration in _Listing(net, fold).texts():
        first, *rest = wrap(declaration, _LINE_LENGTH, fold + 1 if fold else MAX_LINES + 1)
        lines += [first, *(_INDENT + line for line in rest)]
        if len(lines) > MAX_LINES:
            raise LimitError(
                f"the declarations would take more than {MAX_LINES:,} lines: "
                "show fewer with a smaller `fold`, or write the net as a .cpn file and read them in CPN Tools"
            )
    canvas, text = Canvas("declarations"), Text(tuple(lines or ["no declarations"]), flush_left=True)
    size = Size(*map(sum, zip(canvas.size(text), _PADDING, strict=True)))
    canvas.node("declarations", text, Point(0.0, 0.0), size, {"class": "declarations", "shape": "box"})
    return canvas


class _Listing(MarkingPrinter):
    """Colour sets, variables, then functions. Those whose names differ only in their numbers are alike."""

    def __init__(self, net: Net, fold: int | None) -> None:
        super().__init__((), net.cached(legend_of), most_items=fold)
        self._declarations, self._fold = net.declarations, fold

    def texts(self) -> Iterator[str]:
        yield from self._alike([d for d in self._declarations if isinstance(d, colours.ColourSet)])
        variables: dict[str, list[str]] = {}
        for variable in (d for d in self._declarations if isinstance(d, Variable)):
            variables.setdefault(self.colour(variable.colour), []).append(self.term(variable))
        yield from (f"var {', '.join(self._few(names))} : {colour};" for colour, names in variables.items())
        yield from self._alike([d for d in self._declarations if not isinstance(d, colours.ColourSet | Variable)])

    def node(self, node: Term, args: Sequence[Printed]) -> Printed:
        """One term as text. Only data is abridged item by item; a function's body is cut at its end."""
        return (MarkingPrinter if node.op in _DATA else FigurePrinter).node(self, node, args)

    def colour_definition(self, colour: colours.ColourSet) -> str:
        if isinstance(colour, colours.Record):
            fields = zip(colour.fields, self._components(colour), strict=True)
            return "record\n" + " ×\n".join(self._few([f"{field} : {part}" for field, part in fields]))
        if isinstance(colour, colours.Product):
            return "product " + " × ".join(self._few(self._components(colour)))
        if isinstance(colour, colours.Enumeration):
            return "with " + " | ".join(self._few(colour.constants))
        return super().colour_definition(colour)

    def _components(self, colour: colours.Record | colours.Product) -> list[str]:
        return list(map(self.colour, colour.components))

    def _alike(self, declarations: Sequence[Declaration]) -> Iterator[str]:
        groups: dict[str, list[Declaration]] = {}
        for declaration in declarations:
            groups.setdefault(_NUMBERS.sub("0", declaration.name), []).append(declaration)
        for group in groups.values():
            for position, hidden in folded(len(group), self._fold).items():
                text = self.declaration(group[position])
                is_long_function = text.startswith("fun ") and len(text) > _LINE_LENGTH
                yield text.replace(") = ", ") =\n", 1) if is_long_function else text
                if hidden:
                    yield fold_note(hidden)

    def _few(self, items: Sequence[str]) -> list[str]:
        if self._fold is None or len(items) <= self._fold:
            return list(items)
        return [*items[: self._fold - 1], *more_note(len(items) - self._fold + 1)]
