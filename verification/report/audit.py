"""The result of `audit`."""

from __future__ import annotations

import textwrap
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from boosting.compiler.signature import declared_threshold
from boosting.model.thresholds import Threshold
from hcpn import ModelError
from hcpn.support.files import PathLike
from hcpn.support.wording import abridged, counted, on_one_line
from verification.regions.answers import RegionAnswer, RowAnswers
from verification.report.report import Report, save_report
from verification.results.documents import as_json, unversioned, versioned
from verification.results.provenance import SourceFile
from verification.results.status import Result, Status, overall, qualified, warning_lines

_ROWS_SHOWN = 3


@dataclass(frozen=True, repr=False, eq=False)
class Requirement(Result):
    """A requirement's verdict, with the `answer` to its question.

    The two statuses differ where a figure has limits: the range of a score may be proved, and yet be too wide.

    >>> import pathlib, tempfile, verification
    >>> from boosting import Channel, Ensemble, Rule
    >>> stump = [Rule([("dose", "<", 2)], -1.5), Rule([("dose", ">=", 2)], 1.0)]
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "requirements.toml")
    ...     _ = path.write_text('require = [{name = "No gain", score_range = true, at_most = 0}]')
    ...     (own,) = verification.audit(Ensemble(["dose"], [Channel(0.0, [stump])]), path).requirements
    >>> own.claim, own.answer.greatest
    ('Refuted: The score of every input is at most 0', 1.0)
    """

    name: str
    status: Status
    _statement: str
    answer: RegionAnswer | RowAnswers[Any]
    #: The positions of the rows that are not proved to meet it, the violated ones first.
    failing_rows: tuple[int, ...] = ()
    #: The table or the other model that it names.
    file: SourceFile | None = None

    @property
    def claim(self) -> str:
        """What the status is about. Unless it is proved, it starts with "Refuted:" or "Undecided:"."""
        return qualified(self._statement, self.status)

    def to_dict(self) -> dict[str, Any]:
        """The verdict in the types of JSON."""
        summary = {"name": self.name, "status": self.status, "claim": self.claim}
        evidence = {"failing_rows": list(self.failing_rows), "file": self.file and self.file.to_dict()}
        return summary | evidence | {"answer": unversioned(self.answer.to_dict())}

    def __repr__(self) -> str:
        details = textwrap.indent("\n".join([self.claim, *self._evidence()]), " " * 12)
        return f"  {self.status:<8}  {on_one_line(self.name)}\n{details}"

    def _evidence(self) -> Iterator[str]:
        if not isinstance(self.answer, RowAnswers):
            yield from textwrap.dedent("\n".join(self.answer._lines())).splitlines()
            return
        yield f"{len(self.answer) - len(self.failing_rows):,} of {counted(len(self.answer), 'row')} proved"
        for number in self.failing_rows[:_ROWS_SHOWN]:
            yield from [f"Row {number}:", *self.answer[number]._lines()]


@dataclass(frozen=True, repr=False, eq=False)
class Audit(Result):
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
    requirements: tuple[Requirement, ...]
    #: The file of the requirements.
    file: SourceFile
    #: The domain that they share, as it was understood.
    domain: Mapping[str, Mapping[str, Any]]
    #: The same in words, a sentence for each feature.
    _limits: tuple[str, ...]

    @property
    def status(self) -> Status:
        """`violated` if the structure or any requirement is, and `proved` only if all are."""
        return overall(own.status for own in (self.structure, *self.requirements))

    @property
    def threshold(self) -> Threshold | None:
        """The cut-off that the net declares: its `value`, the `label` that it gives, and its `response`."""
        return declared_threshold(self.structure.net)

    def __getitem__(self, name: str) -> Requirement:
        for own in self.requirements:
            if own.name == name:
                return own
        raise ModelError(f"there is no requirement {name!r}, only {abridged(repr(r.name) for r in self.requirements)}")

    __iter__ = None

    def save(self, path: PathLike) -> None:
        """Write `.html`, the report with every requirement, or `to_dict` as `.json`."""
        inputs = [self.file.path, *(own.file.path for own in self.requirements if own.file)]
        save_report(path, self.structure, self.to_dict, inputs)

    def to_dict(self) -> dict[str, Any]:
        """The audit in the types of JSON."""
        content = {
            "status": self.status,
            "requirements": [own.to_dict() for own in self.requirements],
            "requirements_file": self.file.to_dict(),
            "domain": as_json(dict(self.domain)),
            "threshold": self.threshold and as_json(self.threshold._asdict()),
            "structure": unversioned(self.structure.to_dict()),
        }
        return versioned(content)

    def __repr__(self) -> str:
        structure = self.structure
        summary = [
            f"Status: {self.status}",
            f"Requirements: {_counts(own.status for own in self.requirements)}",
            f"Properties of the net: {_counts(own.status for own in structure.properties)}",
            *([f"Domain: {'; '.join(self._limits)}"] if self._limits else []),
            *warning_lines(structure.warnings),
        ]
        return "\n\n".join(["\n".join(summary), *map(repr, self.requirements), *[repr(structure)] * (not structure.ok)])


def _counts(statuses: Iterator[Status]) -> str:
    counts = Counter(statuses)
    return ", ".join(f"{counts[own]:,} {own}" for own in ("violated", "unknown", "proved") if counts[own])
