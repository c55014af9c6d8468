"""The verdict on one requirement, and the verdicts of a whole audit."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from boosting.compiler.signature import declared_threshold
from boosting.model.thresholds import Threshold
from hcpn.support.wording import counted, on_one_line
from verification.counterexamples.verdicts import Verdicts
from verification.regions.answers import RegionAnswer, RowAnswers
from verification.results.documents import as_json, unversioned, versioned
from verification.results.provenance import SourceFile
from verification.results.status import Result, Status, overall, qualified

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
    #: Whether it asks for a figure and sets no limit. Then `proved` says only that the figure is exact.
    is_figure: bool = False

    @property
    def claim(self) -> str:
        """What the status is about. Unless it is proved, it starts with "Refuted:" or "Undecided:"."""
        return qualified(self._statement, self.status)

    @property
    def _verdict(self) -> str:
        """The status as it is shown. An exact figure that has no limit must not read as a requirement met."""
        return "measured" if self.is_figure and self.ok else self.status

    def to_dict(self) -> dict[str, Any]:
        """The verdict in the types of JSON."""
        summary = {"name": self.name, "status": self.status, "claim": self.claim, "is_figure": self.is_figure}
        evidence = {"failing_rows": list(self.failing_rows), "file": self.file and self.file.to_dict()}
        return summary | evidence | {"answer": unversioned(self.answer.to_dict())}

    def __repr__(self) -> str:
        details = textwrap.indent("\n".join([self.claim, *self._evidence()]), " " * 12)
        return f"  {self._verdict:<8}  {on_one_line(self.name)}\n{details}"

    def _evidence(self) -> Iterator[str]:
        if not isinstance(self.answer, RowAnswers):
            yield from textwrap.dedent("\n".join(self.answer._lines())).splitlines()
            return
        yield f"{len(self.answer) - len(self.failing_rows):,} of {counted(len(self.answer), 'row')} proved"
        for number in self.failing_rows[: 0 if self.ok else _ROWS_SHOWN]:
            wrong = ["  The net does not give it its true label"] * self.answer._is_wrong(number)
            yield from [f"Row {number}:", *wrong, *self.answer[number]._lines()]


@dataclass(frozen=True, repr=False, eq=False)
class AuditVerdicts(Result):
    """What an audit found out. An `Audit` adds the ways to show and save it."""

    structure: Verdicts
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
