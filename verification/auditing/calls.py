"""A requirement as a call on one net. Its arguments are checked, and its files read, before any search starts."""

from __future__ import annotations

from typing import Any

from boosting import to_net
from boosting.compiler.sources import as_net, opened, refuse_override
from boosting.model.naming import position_of
from boosting.tables.rows import rows_and_labels
from hcpn import ModelError, Net
from hcpn.support.arguments import check_timeout
from verification.auditing.limits import Limits, as_it_is, limit_of
from verification.auditing.requirements import Entry
from verification.regions.domain import Domain
from verification.regions.options import columns_of, label_among, sizes_of
from verification.regions.subject import Subject
from verification.report.audit_verdicts import Requirement
from verification.results.provenance import source_file


class Call:
    """`defaults` has the audit's `timeout`, `threshold` and `allow_pickle`."""

    def __init__(self, entry: Entry, net: Net, domain: Domain, defaults: dict[str, Any]) -> None:
        self._entry, self._net, question = entry, net, entry.question
        shared = {"domain": domain.entries, "timeout": defaults["timeout"]}
        self._arguments = own = {key: shared[key] for key in shared.keys() & question.keys if shared[key] is not None}
        for key, value in entry.given.items():
            with entry.at(key):
                own[key] = _checked(key, value, net.cached(Subject), domain)
        limits = {key: own.pop(key) for key in question.limit_keys if key in own}
        self._limits = limits.get("exactly") or (Limits(**limits) if limits else None)
        reading = own.pop("encoding", "utf-8"), own.pop("decimal", None)
        with entry.at(question.first):
            if entry.path and self.is_about_rows:
                own["X"], y = rows_and_labels(net, entry.path, _checked_text(own.get("y"), "y"), *reading)
                own |= {} if y is None else {"y": y}
            elif entry.path:
                own[question.first] = _other_net(
                    opened(entry.path, allow_pickle=defaults["allow_pickle"]), defaults["threshold"]
                )
        self._file = source_file(entry.path)

    @property
    def is_about_rows(self) -> bool:
        return self._entry.question.first == "X"

    def __call__(self, n_jobs: int | None = None) -> Requirement:
        entry, question = self._entry, self._entry.question
        jobs = {"n_jobs": n_jobs} if "n_jobs" in question.parameters else {}
        with entry.at():
            answer = question.function(**{question.subject: self._net}, **self._arguments, **jobs)
        found = question.judge(answer, self._limits) if question.judge and self._limits else as_it_is(answer)
        failing = (n for status in ("violated", "unknown") for n, own in enumerate(found.rows) if own == status)
        is_figure = not (question.is_claim or self._limits)
        return Requirement(entry.name, found.status, found.statement, answer, tuple(failing), self._file, is_figure)


def _checked(key: str, value: Any, subject: Subject, domain: Domain) -> Any:
    """Return the argument for a key's value. The names in it are looked up, so that a slip waits for no search."""
    features = subject.features
    match key:
        case "feature":
            position_of(value, features.names)
        case "features":
            columns_of(value, features.names)
        case "where":
            subject.region(value)
        case "eps" | "scale":
            sizes_of(value, features, key)
        case "label" if subject.classes:
            label_among(value, subject.classes)
        case "timeout":
            check_timeout(value)
        case "at_least" | "at_most":
            return limit_of(value, key)
        case "encoding" | "decimal" | "old":
            return _checked_text(value, key)
        case "exactly":
            if not (isinstance(value, list) and value):
                raise ModelError(f"exactly is a list of labels, not {value!r}")
            return [label_among(own, subject.classes) if subject.classes else own for own in value]
        case "domain":
            if not isinstance(value, dict):
                raise ModelError(f"a requirement's domain is a table by feature, not {value!r}")
            return domain.entries | Domain(value, features).entries
    return value


def _checked_text(value: object, key: str) -> str | None:
    if not isinstance(value, str | None):
        raise ModelError(f"{key} is text here, not {value!r}")
    return value


def _other_net(source: object, threshold: float | None) -> Net:
    """A model gets the audit's threshold, and a net keeps its own decision."""
    refuse_override(source)
    return as_net(source) if isinstance(source, Net) else to_net(source, threshold=threshold)
