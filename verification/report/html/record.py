"""The machine-readable part of the file."""

from __future__ import annotations

import platform
from importlib.metadata import version
from typing import Any

import hcpn
from verification.counterexamples.verdicts import Verdicts
from verification.report.audit_verdicts import AuditVerdicts
from verification.report.html.digests import model_digest, net_digest
from verification.results.documents import as_json
from verification.results.provenance import Provenance

#: Keys may be added within a version; none changes its meaning.
FORMAT_VERSION = 1

_DEPENDENCIES = ("z3-solver", "numpy", "numba", "pygraphviz")


def record_of(report: Verdicts, made_from: Provenance, audit: AuditVerdicts | None) -> dict[str, Any]:
    return {
        "format": "hcpn-report",
        "format_version": FORMAT_VERSION,
        "file": made_from.file and made_from.file.to_dict(),
        "model_file": made_from.model_file and made_from.model_file.to_dict(),
        "net_sha256": net_digest(report.net),
        "model_sha256": made_from.ensemble and model_digest(made_from.ensemble),
        "options": as_json(made_from.options),
        "versions": {
            "hcpn": hcpn.__version__,
            "Python": platform.python_version(),
            **made_from.libraries,
            **{name: version(name) for name in _DEPENDENCIES},
        },
        "report": report.to_dict(),
        **({} if audit is None else {"audit": _audit(audit)}),
    }


def _audit(audit: AuditVerdicts) -> dict[str, Any]:
    """Return the audit without its structure, which is under `report`, and without the answer for each row of a table.

    A page is passed on, and must not carry people's data where nobody sees it.
    """
    content = {key: value for key, value in audit.to_dict().items() if key != "structure"}
    for requirement in content["requirements"]:
        requirement["answer"].pop("rows", None)
    return content
