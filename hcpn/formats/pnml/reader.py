"""A PNML file as a net, read in one pass that keeps no more XML than one node.

The standard content decides how the net behaves. `toolspecific` only adds what the standard cannot say,
and a file in which the two disagree is refused.
"""

from __future__ import annotations

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO, NamedTuple

from lxml import etree

from hcpn.errors import FormatError, HcpnError
from hcpn.files import PathLike
from hcpn.formats.markup import Element
from hcpn.formats.pnml.declaration_reader import DeclarationReader
from hcpn.formats.pnml.elements import PREFIX, Parts, Refusal, check_tool, children, leaf, name_of, unexpected
from hcpn.formats.pnml.page_reader import PageReader, PlaceNode, TextCheck
from hcpn.formats.pnml.symbols import Symbols
from hcpn.formats.pnml.vocabulary import NET_TYPE, TOOL
from hcpn.hierarchy import MAX_LEVELS
from hcpn.ml.printer import Printer
from hcpn.modules import Module
from hcpn.net import Net
from hcpn.progress import task

MAX_BYTES = 16 * 2**30

_NET, _PAGE, _DECLARATION = (PREFIX + tag for tag in ("net", "page", "declaration"))
_NODE_READERS: dict[object, Callable[[PageReader, Element], None]] = {
    PREFIX + "place": PageReader.place,
    PREFIX + "referencePlace": PageReader.reference_place,
    PREFIX + "transition": PageReader.transition,
    PREFIX + "arc": PageReader.arc,
}
_STREAMED = [_PAGE, _DECLARATION, *map(str, _NODE_READERS)]
_FOREIGN = "hcpn did not write this file, and it does not read other tools' PNML yet"


def read_pnml(path: PathLike) -> Net:
    reader = _NetReader()
    try:
        if Path(path).stat().st_size > MAX_BYTES:
            raise FormatError(f"cannot read {path}: it is larger than {MAX_BYTES // 2**30} GiB")
        with Path(path).open("rb") as stream:
            net = reader.read(stream)
    except OSError as error:
        raise FormatError(f"cannot read {path}: {error.strerror or error}") from None
    except etree.XMLSyntaxError as error:
        raise FormatError(f"{path}, line {error.lineno or 1}: not well-formed XML: {error.msg}") from None
    except Refusal as refusal:
        raise FormatError(f"{path}, line {refusal.line}: {refusal}") from None
    if lines := reader.texts.lines:
        others = f" here and in {len(lines) - 1:,} more" if lines[1:] else ""
        warnings.warn(
            f"{path}, line {lines[0]}: a label's <text> disagrees with its <structure>{others}; the structure counts",
            stacklevel=3,
        )
    return net


class _Page(NamedTuple):
    """What is kept of a page, to compare with the net once that is built."""

    line: int | None
    places: dict[str, PlaceNode]


class _NetReader:
    def __init__(self) -> None:
        self.texts = TextCheck()
        self._symbols = Symbols()
        self._declarations = DeclarationReader(self._symbols)
        self._net: Element | None = None
        self._open: list[tuple[Element, PageReader]] = []
        self._modules: dict[str, Module] = {}
        self._pages_by_top: dict[str, list[_Page]] = {}
        self._pages: list[_Page] = []

    def read(self, stream: BinaryIO) -> Net:
        events = etree.iterparse(
            stream,
            events=("start", "end"),
            tag=_STREAMED,
            resolve_entities=False,
            load_dtd=False,
            no_network=True,
            remove_comments=True,
            remove_pis=True,
            huge_tree=True,  # a term of depth 200 takes 400 levels, and the parser's default limit is 256
        )
        with task("Reading pages") as advance:
            for event, element in events:
                if self._net is None:
                    self._net = _own_net(element.getroottree().getroot())
                if event == "end":
                    self._take(element, advance)
                elif element.tag == _PAGE:
                    self._open_page(element)
        assert events.root is not None
        return self._finish(_own_net(events.root))

    def _check_position(self, element: Element) -> None:
        container = self._open[-1][0] if self._open else self._net
        if element.getparent() is not container or (element.tag in _NODE_READERS and not self._open):
            raise unexpected(element)

    def _take(self, element: Element, advance: Callable[[], None]) -> None:
        try:
            if element.tag == _PAGE:
                self._close_page(element)
                advance()
            else:
                self._check_position(element)
                if element.tag == _DECLARATION:
                    self._declare(element)
                else:
                    _NODE_READERS[element.tag](self._open[-1][1], element)
        except HcpnError as error:
            raise Refusal(element, str(error)) from None
        element.clear(keep_tail=True)

    def _declare(self, element: Element) -> None:
        label = Parts(element, "text", "structure", "toolspecific")
        declared = self._declarations.read(label)
        self.texts.compare(label, lambda: " ".join(map(Printer().declaration, declared)))

    def _open_page(self, element: Element) -> None:
        self._check_position(element)
        if len(self._open) == MAX_LEVELS:
            raise Refusal(element, f"pages are nested more than {MAX_LEVELS} deep")
        self._symbols.define(element)
        parent = self._open[-1][1] if self._open else None
        page = PageReader(self._symbols, self._declarations.terms, self.texts, parent)
        self._open.append((element, page))
        self._pages.append(_Page(element.sourceline, page.places))

    def _close_page(self, element: Element) -> None:
        module = self._open.pop()[1].finish(_labels(element))
        if self._modules.setdefault(module.name, module) != module:
            raise Refusal(
                element,
                f"this page differs from an earlier instance of the module {module.name}: "
                "edit every instance alike, or give this one a module name of its own",
            )
        if not self._open:
            if module.name in self._pages_by_top:
                raise Refusal(element, f"two top pages are named {module.name}: rename one")
            self._pages_by_top[module.name], self._pages = self._pages, []

    def _finish(self, element: Element) -> Net:
        self._symbols.define(element)
        listed = [name_of(leaf(module)) for module in children(_labels(element)["toolspecific"], ["module"])]
        names = dict.fromkeys(name for name in [*listed, *self._modules] if name in self._modules)
        try:
            net = Net([self._modules[name] for name in names], self._declarations.declared.values())
        except HcpnError as error:
            raise Refusal(element, str(error)) from None
        tops = {top.name for top in net.tops}
        for name, pages in self._pages_by_top.items():
            if name not in tops:
                raise Refusal(pages[0].line, f"the top page {name} is also the module of a subpage: rename it")
        _check_references(net, [page for top in net.tops for page in self._pages_by_top[top.name]])
        return net


def _own_net(root: Element) -> Element:
    """The one net of a file that hcpn wrote."""
    if root.getroottree().docinfo.doctype:
        raise Refusal(root, "the file has a DOCTYPE, which PNML never needs and hcpn does not read")
    if etree.QName(root).localname != "pnml":
        raise Refusal(root, f"not PNML: the root element is <{etree.QName(root).localname}>")
    marks = [mark for mark in root.iterfind(f"{_NET}/{PREFIX}toolspecific") if mark.get("tool") == TOOL]
    if not marks:
        raise Refusal(root, _FOREIGN)
    check_tool(marks[0])
    net = Parts(root, "net")["net"]
    if net.get("type") != NET_TYPE:
        raise Refusal(net, f"the net's type is not {NET_TYPE}")
    return net


def _labels(container: Element) -> Parts:
    """What is left of a net or a page once its streamed elements are read."""
    return Parts(container, "name", "toolspecific", among=[child for child in container if child.tag not in _STREAMED])


def _check_references(net: Net, pages: list[_Page]) -> None:
    """The ports and fusion sets must merge exactly the places that the file's references merge."""
    origins: dict[int, str] = {}
    positions: dict[str, int] = {}
    for instance, page in zip(net.flat.instances, pages, strict=True):
        for place, origin, line in page.places.values():
            position = instance.places[place.name]
            if origins.setdefault(position, origin) != origin or positions.setdefault(origin, position) != position:
                raise Refusal(
                    line,
                    f"by the file's references {instance.path_to(place.name)} is the place {origin!r}, but the ports "
                    "and fusion sets in <toolspecific> say otherwise: make them agree",
                )
