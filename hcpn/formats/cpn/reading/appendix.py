"""The named values in which hcpn's files state what CPN Tools has no place for. They are no part of the net."""

from __future__ import annotations

import re
from collections.abc import Sequence

from hcpn.colours import STRING, List, Product
from hcpn.errors import MlError
from hcpn.formats.cpn.reading.remarks import Remarks
from hcpn.ml.identifiers import NAMES, PORTS
from hcpn.ml.scope import Scope

_ROWS = {PORTS: ("page", "place", "kind"), NAMES: ("identifier", "name")}
_START = re.compile(rf"val\s+({PORTS}|{NAMES})\s*=")


class Appendix:
    """`names` are by identifier, and `ports` are (page, place, kind)."""

    def __init__(self, remarks: Remarks) -> None:
        self._remarks = remarks
        self.names: dict[str, str] = {}
        self.ports: Sequence[tuple[str, ...]] = ()

    def take(self, source: str, line: int | None) -> bool:
        """Read a declaration if it is one of these."""
        found = _START.match(source)
        if found is None:
            return False
        columns = _ROWS[found[1]]
        rows: Sequence[tuple[str, ...]] = ()
        try:
            rows = Scope().value(source[found.end() :].rstrip(";"), List("", Product("", [STRING] * len(columns))))
        except MlError:
            remark = f"it is not a list of ({', '.join(columns)}), and is passed over"
            self._remarks.add(line, f"the declaration of {found[1]}", remark)
        if found[1] == PORTS:
            self.ports = rows
        else:
            self.names = {identifier: name for identifier, name in rows if name}
        return True
