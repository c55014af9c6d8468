"""`certify`: prove a net, write its certificate, and have the checker confirm that."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import textwrap
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from boosting.compiler.sources import as_net
from hcpn.stages.roles import Roles
from hcpn.support.errors import FormatError
from hcpn.support.files import PathLike, as_path, check_destination, make_folder, writing
from hcpn.support.progress import task
from verification.certificate.eligibility import certifiable_shape, missing_role
from verification.certificate.writing import CERTIFICATE, CHECKER, FILES, NET, checker_source, write_files
from verification.report.report import Report
from verification.results.documents import unversioned, versioned
from verification.results.status import Result, Status
from verification.verifier import DEFAULT_MAX_STATES, verify

#: Isolated, and without site packages: the checker can import nothing but the standard library.
_ARGUMENTS = ("-I", "-S", CHECKER, NET, CERTIFICATE)


@dataclass(frozen=True, repr=False)
class Certification(Result):
    """What `certify` found. It is `proved` only if the checker accepted the files that are now in `folder`.

    If it is `violated`, `report` has the counterexamples. If it is `unknown`, `reason` says what stands in the way.

    >>> import tempfile
    >>> from boosting import Channel, Ensemble, Rule
    >>> rules = [Rule([("age", "<=", 64)], -1.0), Rule([("age", ">=", 65)], 1.0)]
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     result = certify(Ensemble(["age"], [Channel(0.0, [rules])]), folder)
    >>> result.status, result.folder, result.report["rules_exhaustive"].counterexample.input
    ('violated', None, {'age': 64.1})
    """

    status: Status
    #: What `verify` says of the net. None if it has no input or no stages, and so was not verified.
    report: Report | None
    #: Where the files are. None if none was written.
    folder: Path | None = None
    #: What the checker printed: the SHA-256 of the net's file, and what it established.
    statement: str | None = None
    reason: str | None = None

    def to_dict(self) -> dict[str, Any]:
        """The result in the types of JSON."""
        folder = self.folder and str(self.folder)
        report = None if self.report is None else unversioned(self.report.to_dict())
        content = {"status": self.status, "folder": folder, "statement": self.statement, "reason": self.reason}
        return versioned(content | {"report": report})

    def __repr__(self) -> str:
        if self.folder:
            again = f"To check it again, run this in that folder:\n  python {' '.join(_ARGUMENTS)}"
            return f"Status: proved\nWrote {', '.join(FILES)} in {self.folder}\n\n{self.statement}\n\n{again}"
        if self.report is None or self.report.ok:
            return f"Status: unknown\n{textwrap.fill(f'There is no certificate: {self.reason}.', 100)}"
        return f"{self.report}\n\nThere is no certificate: {self.reason}."


def certify(
    net: object,
    folder: PathLike,
    *,
    input_place: str | None = None,
    output_place: str | None = None,
    max_states: int = DEFAULT_MAX_STATES,
    timeout: float = 60.0,
) -> Certification:
    """Write a proof of a net's eight properties that can be checked without hcpn, and check it.

    `net` is a net, a model, or the path of either, and the options are those of `verify`. The folder gets `net.pnml`,
    `certificate.json` and `check.py`, and is made if need be. Nothing is written unless the checker accepts them.

    >>> import os, tempfile
    >>> from boosting import Channel, Ensemble, Rule
    >>> rules = [Rule([("age", "<", 65)], -1.0), Rule([("age", ">=", 65)], 1.0)]
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     certify(Ensemble(["age"], [Channel(0.0, [rules])]), folder).status, sorted(os.listdir(folder))
    ('proved', ['certificate.json', 'check.py', 'net.pnml'])
    """
    folder = as_path(folder)
    check_folder(folder, net if isinstance(net, str | os.PathLike) else None)
    net = as_net(net)
    if reason := missing_role(Roles.of(net.flat, input_place, output_place)):
        return Certification("unknown", None, reason=reason)
    report = verify(net, input_place=input_place, output_place=output_place, max_states=max_states, timeout=timeout)
    if report.certificate_obstacle:
        status: Status = "violated" if report.status == "violated" else "unknown"
        return Certification(status, report, reason=report.certificate_obstacle)
    make_folder(folder)
    with writing(folder), tempfile.TemporaryDirectory(prefix=".", suffix=".partial", dir=folder) as draft:
        write_files(net, certifiable_shape(report), Path(draft))
        with task("Checking the certificate"):
            check = subprocess.run([sys.executable, *_ARGUMENTS], cwd=draft, capture_output=True, text=True)
        if check.returncode:
            return Certification("unknown", report, reason=f"the checker did not accept it: {check.stderr.strip()}")
        for name in FILES:
            Path(draft, name).replace(folder / name)
    return Certification("proved", report, folder, check.stdout.strip())


def check_folder(folder: Path, source: PathLike | None) -> None:
    """Refuse a folder in which the files would replace the source, or anything but an earlier certificate."""
    with writing(folder):
        if folder.exists() and not folder.is_dir():
            raise FormatError(f"cannot write in {folder}: it is not a folder")
        present = [folder / name for name in FILES if (folder / name).exists()]
        for path in present:
            check_destination(path, [source])
        title = checker_source().partition(b":")[0]
        if present and not (folder / CHECKER in present and (folder / CHECKER).read_bytes().startswith(title)):
            raise FormatError(f"cannot write {present[0]}: it is no part of a certificate, so choose another folder")
