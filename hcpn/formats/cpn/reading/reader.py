"""A `.cpn` file as a net, read in one pass that keeps no more XML than one page."""

from __future__ import annotations

from collections.abc import Iterator

from hcpn.collector import paused_collector
from hcpn.errors import HcpnError
from hcpn.formats.cpn.reading.declarations import declare_all
from hcpn.formats.cpn.reading.elements import parts_of, unexpected
from hcpn.formats.cpn.reading.fusion import settle_fusion
from hcpn.formats.cpn.reading.hierarchy import modules_of
from hcpn.formats.cpn.reading.page import CpnPage, read_page
from hcpn.formats.cpn.reading.ports import restore_ports
from hcpn.formats.cpn.reading.remarks import Remarks
from hcpn.formats.markup import Element
from hcpn.formats.source import Refusal, Source
from hcpn.ml.identifiers import PORTS
from hcpn.ml.scope import Scope
from hcpn.net import Net
from hcpn.progress import task

_FORMATS = ("5", "6")
_SECTIONS = {"globbox", "page", "fusion", "instances", "options", "binders", "monitorblock", "IndexNode", "group"}
#: The monitors that stop a simulation: on a predicate, on a place's content, and on an enabled transition.
_BREAKPOINTS = ("1", "7", "8")


def read_cpn(source: Source) -> Net:
    with source.elements(["generator", "globbox", "page", "workspaceElements"]) as events, paused_collector():
        return _NetReader(source).read(element for _, element in events)


class _NetReader:
    def __init__(self, source: Source) -> None:
        self._source = source
        self.scope = Scope()
        self.remarks = Remarks()
        self._pages: dict[str, CpnPage] = {}
        self._place_ids: set[str] = set()

    def read(self, elements: Iterator[Element]) -> Net:
        element = next(elements)
        _check_format(element)
        with task("Reading pages") as advance:
            for element in elements:
                if (parent := element.getparent()) is None:
                    continue
                if parent.tag != "cpnet" or element.tag not in _SECTIONS:
                    raise unexpected(element)
                if element.tag == "page":
                    self._add_page(element)
                    advance()
                elif self._pages:
                    raise Refusal(element, "the declarations must come before the pages")
                else:
                    declare_all(element, self.scope, self.remarks)
                element.clear()
        return self._finish(element)

    def _add_page(self, element: Element) -> None:
        page, page_id = read_page(element, self.scope, self.remarks), element.get("id", "")
        if self._pages.setdefault(page_id, page) is not page:
            raise Refusal(element, f"two pages have the id {page_id!r}")
        if repeated := self._place_ids.intersection(page.places):
            raise Refusal(element, f"page {page.name}: two places have the id {min(repeated)!r}")
        self._place_ids.update(page.places)

    def _finish(self, root: Element) -> Net:
        cpnet = parts_of(root, {"generator", "cpnet"}).get("cpnet")
        if cpnet is None or not self._pages:
            raise Refusal(root, "the file has no page")
        for section in cpnet:
            if section.tag not in _SECTIONS:
                raise unexpected(section)
        for monitor in cpnet.iterfind("monitorblock//monitor"):
            if monitor.get("type") in _BREAKPOINTS and monitor.get("disabled") != "true":
                self.remarks.add(monitor, f"monitor {monitor.get('name')}", "hcpn does not stop at a breakpoint")
        settle_fusion(self._pages.values(), cpnet.iterfind("fusion"), self.remarks)
        restore_ports(self._pages, self.scope, self.remarks)
        declarations = [declared for declared in self.scope.declarations if declared.name != PORTS]
        try:
            modules = modules_of(self._pages, cpnet.find("instances"), self.remarks)
            remarks = [*self.remarks, *((None, warning) for warning in self.scope.warnings)]
            return Net(modules, declarations, self._source.located(remarks))
        except HcpnError as error:
            raise Refusal(None, str(error)) from None


def _check_format(first: Element) -> None:
    if first.tag != "generator":
        raise Refusal(first, "the file does not start with a <generator>, which states its format")
    if (stated := first.get("format")) not in _FORMATS:
        raise Refusal(first, f"the file has format {stated!r}, and hcpn reads 5 and 6: save it with CPN Tools 4")
