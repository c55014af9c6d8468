"""The result of `verify`."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from hcpn.drawing.tables import Table, Tabulated
from hcpn.support.files import PathLike, atomic_output, check_destination
from verification.counterexamples.verdicts import Verdicts
from verification.report.audit_verdicts import AuditVerdicts
from verification.report.text import report_table, report_text
from verification.results.provenance import Provenance

REPORT_SUFFIXES = (".html", ".json")


@dataclass(frozen=True, repr=False)
class Report(Verdicts, Tabulated):
    """The verdicts on a net. It is true only if all are proved; `report["safe"]` is one of them.

    >>> from boosting import Channel, Ensemble, Rule
    >>> from verification import verify
    >>> rules = [Rule([("age", "<=", 64)], -1.0), Rule([("age", ">=", 65)], 1.0)]
    >>> report = verify(Ensemble(["age"], [Channel(0.0, [rules])]))
    >>> report.scope, report.status, bool(report)
    ('all inputs', 'violated', False)
    """

    _provenance: Provenance = field(default_factory=Provenance, compare=False)

    def save(self, path: PathLike) -> None:
        """Write `.html`, one self-contained file in which to browse the net and its runs, or `to_dict` as `.json`.

        >>> import pathlib, tempfile, verification
        >>> from boosting import Channel, Ensemble, Rule
        >>> report = verification.verify(Ensemble(["x"], [Channel(0.0, [[Rule([], 2.4)]])]))
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     report.save(path := pathlib.Path(folder, "report.html"))
        ...     "All 9 properties are proved" in path.read_text("utf-8")
        True
        """
        save_report(path, self)

    def __repr__(self) -> str:
        return report_text(self)

    def _table(self, fold: int | None) -> Table:
        return report_table(self)


def save_report(
    path: PathLike, report: Report, audit: AuditVerdicts | None = None, inputs: Sequence[Path] = ()
) -> None:
    """Write the page of a report and its audit, or else the JSON, but never over what they were made from."""
    from verification.report.html.document import document

    check_destination(path, [*report._provenance.paths, *inputs], REPORT_SUFFIXES)
    if Path(path).suffix.lower() == ".json":
        text = json.dumps((report if audit is None else audit).to_dict(), indent=2, allow_nan=False) + "\n"
    else:
        text = document(report, report._provenance, audit)
    with atomic_output(path) as stream:
        stream.write(text.encode())
