"""The native format of CPN Tools and CPN IDE. docs/cpn-tools.md says how a net is read, and changed to be written."""

from __future__ import annotations

from hcpn.net.modules import ArcKind

#: The words that the reader and the writer share.
TOOL = "hcpn"
REAL_TIME = "realtimestamp"

ORIENTATIONS: dict[ArcKind, str] = {
    "input": "PtoT",
    "output": "TtoP",
    "double": "BOTHDIR",
    "inhibitor": "Inhibitor",
    "reset": "Reset",
}
