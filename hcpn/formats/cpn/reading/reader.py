"""A `.cpn` file as a net, read in one pass that keeps no more XML than the nodes of one page."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from hcpn.formats.cpn import REAL_TIME, TOOL
from hcpn.formats.cpn.mining import with_workflows
from hcpn.formats.cpn.reading.appendix import Appendix
from hcpn.formats.cpn.reading.declarations import read_declarations
from hcpn.formats.cpn.reading.drawn import UnjoinedArc
from hcpn.formats.cpn.reading.elements import parts_of, unexpected
from hcpn.formats.cpn.reading.fusion import settle_fusion
from hcpn.formats.cpn.reading.hierarchy import modules_of
from hcpn.formats.cpn.reading.monitors import read_monitors
from hcpn.formats.cpn.reading.page import CpnPage, read_page
from hcpn.formats.cpn.reading.ports import restore_ports
from hcpn.formats.cpn.reading.uses import UsedFiles
from hcpn.formats.cpn.resets import with_resets_last, without_refills
from hcpn.formats.markup import Element
from hcpn.formats.obstacles import Obstacles, Refusal, Remarks
from hcpn.formats.source import Source
from hcpn.ml.identifiers import PORTS, WORKFLOW
from hcpn.ml.scope import Scope
from hcpn.net.net import Net
from hcpn.support.collector import paused_collector
from hcpn.support.errors import HcpnError
from hcpn.support.files import as_path
from hcpn.support.progress import task

_FORMATS = ("5", "6")
_SECTIONS = {"globbox", "page", "fusion", "instances", "options", "binders", "monitorblock", "IndexNode", "group"}


class _RealTime(Exception):
    """The net turns out to have real time, which a file states only after its pages."""


def read_cpn(source: Source, follow_use: bool) -> Net:
    folder = as_path(source.path).parent if follow_use else None
    try:
        return _read(source, folder, real_time=False)
    except _RealTime:
        source.obstacles = Obstacles()
        return _read(source, folder, real_time=True)


def _read(source: Source, folder: Path | None, real_time: bool) -> Net:
    with source.elements(["generator", "globbox", "page", "arc", "workspaceElements"]) as events, paused_collector():
        return _NetReader(source, UsedFiles(folder), real_time).read(element for _, element in events)


class _NetReader:
    def __init__(self, source: Source, files: UsedFiles, real_time: bool) -> None:
        self._files = files
        self._source = source
        self._real_time = real_time
        self._obstacles = source.obstacles
        self._scope = Scope(real_time=real_time)
        self._remarks = Remarks()
        self._appendix = Appendix(self._remarks)
        self._pages: dict[str, CpnPage] = {}
        self._place_ids: set[str] = set()
        #: The arcs of the page that is being parsed.
        self._arcs: list[UnjoinedArc] = []

    def read(self, parsed: Iterator[Element]) -> Net:
        elements = self._without_arcs(parsed)
        element = next(elements)
        _check_format(element)
        is_from_hcpn, has_globbox = element.get("tool") == TOOL, False
        with task("Reading pages") as advance:
            for element in elements:
                if (parent := element.getparent()) is None:
                    continue
                if parent.tag != "cpnet" or element.tag not in _SECTIONS:
                    raise unexpected(element)
                if element.tag == "page":
                    self._add_page(element)
                    advance()
                elif self._pages or has_globbox:
                    raise Refusal(element, "the declarations must come before the pages, in one <globbox>")
                else:
                    self._scope = read_declarations(
                        element, self._files, self._appendix, self._remarks, self._obstacles, self._real_time
                    )
                    has_globbox = True
                element.clear()
        if not self._real_time and _has_real_time(element):
            raise _RealTime
        try:
            return self._with_engine_resets(self._as_drawn(element), is_from_hcpn)
        except HcpnError as error:
            raise Refusal(None, str(error)) from None

    def _without_arcs(self, elements: Iterator[Element]) -> Iterator[Element]:
        """Read and free each arc as soon as it is parsed, while it is in the CPU's cache. Arcs are most of a file."""
        for element in elements:
            if element.tag != "arc":
                yield element
            elif (parent := element.getparent()) is not None and parent.tag == "page":
                self._arcs.append(UnjoinedArc(element))
                element.clear(keep_tail=True)

    def _add_page(self, element: Element) -> None:
        page, page_id = read_page(element, self._arcs, self._scope, self._remarks), element.get("id", "")
        self._arcs = []
        if self._pages.setdefault(page_id, page) is not page:
            self._obstacles.add(Refusal(element, f"two pages have the id {page_id!r}"))
        for repeated in sorted(self._place_ids.intersection(page.places)):
            self._obstacles.add(Refusal(element, f"page {page.name}: two places have the id {repeated!r}"))
        self._place_ids.update(page.places)

    def _as_drawn(self, root: Element) -> Net:
        remarks, obstacles = self._remarks, self._obstacles
        cpnet = parts_of(root, {"generator", "cpnet"}, obstacles=obstacles).get("cpnet")
        if cpnet is None or not self._pages:
            raise Refusal(root, "the file has no page")
        for section in cpnet:
            if section.tag not in _SECTIONS:
                obstacles.add(unexpected(section))
        settle_fusion(self._pages.values(), cpnet.iterfind("fusion"), remarks, obstacles)
        restore_ports(self._pages, self._appendix.rows[PORTS], remarks)
        modules = modules_of(self._pages, cpnet.find("instances"), remarks, obstacles, self._real_time)
        if rows := self._appendix.rows[WORKFLOW]:
            modules, stale = with_workflows(modules, rows)
            for node in stale:
                remarks.add(None, f"{WORKFLOW}, {node}", "its entry fits no node of the file, and is passed over")
        monitors = []
        if cpnet.find("monitorblock//monitor") is not None:
            unwatched = Net(modules, self._scope.declarations, real_time=self._real_time)
            monitors = read_monitors(cpnet, self._pages, unwatched, self._scope, remarks)
        warnings = self._source.located([*remarks, *((None, warning) for warning in self._scope.warnings)])
        return Net(modules, self._scope.declarations, warnings, self._real_time, monitors)

    def _with_engine_resets(self, net: Net, is_from_hcpn: bool) -> Net:
        """Translate CPN Tools' reset arcs. hcpn's files of version 1 inscribe them, and need no translation."""
        if is_from_hcpn and any(page.has_inscribed_reset for page in self._pages.values()):
            return net
        return without_refills(with_resets_last(net))


def _has_real_time(root: Element) -> bool:
    return root.findtext(f"cpnet/options/option[@name='{REAL_TIME}']/value/boolean", "").strip().lower() == "true"


def _check_format(first: Element) -> None:
    if first.tag != "generator":
        raise Refusal(first, "the file does not start with a <generator>, which states its format")
    if (stated := first.get("format")) not in _FORMATS:
        raise Refusal(first, f"the file has format {stated!r}, and hcpn reads 5 and 6: save it with CPN Tools 4")
