"""The result of `audit`."""

from __future__ import annotations

from dataclasses import dataclass

from hcpn import ModelError
from hcpn.support.files import PathLike
from hcpn.support.wording import abridged
from verification.report.audit_verdicts import AuditVerdicts, Requirement
from verification.report.report import Report, save_report
from verification.report.text import status_counts
from verification.results.status import warning_lines


@dataclass(frozen=True, repr=False, eq=False)
class Audit(AuditVerdicts):
    """The proof of a net's `structure`, and the verdict on each requirement. It is true only if all are proved.

    >>> import pathlib, tempfile, verification
    >>> from boosting import Channel, Ensemble, Rule
    >>> stump = [Rule([("sex", "<", 1)], -1.0), Rule([("sex", ">=", 1)], 1.0)]
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "requirements.toml")
    ...     _ = path.write_text('require = [{name = "Sex plays no part", fair = "sex"}]')
    ...     result = verification.audit(Ensemble(["sex"], [Channel(0.0, [stump])], classes=[0, 1]), path)
    >>> result.structure.status, result["Sex plays no part"].status, result.status
    ('proved', 'violated', 'violated')
    """

    structure: Report

    def __getitem__(self, name: str) -> Requirement:
        for own in self.requirements:
            if own.name == name:
                return own
        raise ModelError(f"there is no requirement {name!r}, only {abridged(repr(r.name) for r in self.requirements)}")

    __iter__ = None

    def save(self, path: PathLike) -> None:
        """Write `.html`, the report with every requirement, or `to_dict` as `.json`."""
        inputs = [self.file.path, *(own.file.path for own in self.requirements if own.file)]
        save_report(path, self.structure, self, inputs)

    def __repr__(self) -> str:
        structure = self.structure
        required = [own.status for own in self.requirements if own._verdict != "measured"]
        figures = len(self.requirements) - len(required)
        summary = [
            f"Status: {self.status}",
            f"Requirements: {status_counts(required) if required else 'none'}",
            *[f"Figures without limits: {figures:,} measured"] * bool(figures),
            f"Properties of the net: {status_counts(own.status for own in structure.properties)}",
            *([f"Domain: {'; '.join(self._limits)}"] if self._limits else []),
            *warning_lines(structure.warnings),
        ]
        return "\n\n".join(["\n".join(summary), *map(repr, self.requirements), *[repr(structure)] * (not structure.ok)])
