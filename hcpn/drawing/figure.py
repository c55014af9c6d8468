"""A figure of one page of a net."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from hcpn.drawing.notation import page_graph
from hcpn.drawing.page import describe
from hcpn.drawing.rendering import render
from hcpn.errors import FormatError, NetError
from hcpn.files import PathLike, atomic_output
from hcpn.net import Net, require_net

if TYPE_CHECKING:
    from graphviz import Digraph

_FORMATS = ("svg", "pdf", "png", "dot")


@dataclass(frozen=True, eq=False, repr=False)
class Figure:
    """A drawn page. To restyle it, change its `graphviz` graph and save it again.

    >>> import hcpn
    >>> figure = draw(hcpn.Net([hcpn.Module("Shop", (hcpn.Place("stock", hcpn.INT),))]))
    >>> figure.graphviz.node("stock", style="filled", fillcolor="gold")
    >>> 'fill="gold"' in figure._repr_svg_()
    True
    """

    graphviz: Digraph

    def __repr__(self) -> str:
        return f"<Figure {self.graphviz.name}>"

    def save(self, path: PathLike) -> None:
        """Write the figure as SVG, PDF, PNG or DOT, as the suffix says."""
        file_format, source = _format_of(path), self.graphviz.source
        content = source.encode() if file_format == "dot" else render(source, file_format)
        with atomic_output(path) as stream:
            stream.write(content)

    def _repr_svg_(self) -> str:
        return render(self.graphviz.source, "svg").decode()


def draw(net: Net, path: PathLike | None = None, *, page: str | None = None, fold: int | None = 8) -> Figure:
    """Draw one page of a net in Jensen's notation, and save it if a path is given.

    `page` names a module; the default is the top one. Of the transitions that have the same arcs, at most `fold`
    are shown, the first ones and the last, with a count of the rest. `fold=None` shows them all.

    >>> import hcpn
    >>> draw(hcpn.Net([hcpn.Module("Shop", (hcpn.Place("stock", hcpn.INT),))]))
    <Figure Shop>
    """
    require_net(net)
    if fold is not None and not (isinstance(fold, int) and fold >= 2):
        raise NetError(f"fold is how many like transitions to show, 2 or more, or None for all; not {fold!r}")
    figure = Figure(page_graph(describe(net, net.tops[0] if page is None else net.module(page), fold)))
    if path is not None:
        figure.save(path)
    return figure


def _format_of(path: PathLike) -> str:
    file_format = Path(path).suffix.lower().removeprefix(".")
    if file_format not in _FORMATS:
        raise FormatError(f"cannot draw to {path}: end its name with one of .{', .'.join(_FORMATS)}")
    return file_format
