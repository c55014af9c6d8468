"""A requirement as a call on one net. Its arguments are checked, and its files read, before any search starts."""

from __future__ import annotations

from typing import Any

from boosting import to_net
from boosting.compiler.signature import Features
from boosting.compiler.sources import as_net, opened, refuse_override
from boosting.model.thresholds import threshold_of
from boosting.readers.given_labels import read_like
from boosting.tables.rows import rows_and_labels
from hcpn import Net
from verification.auditing.limits import Limits, as_it_is
from verification.auditing.requirements import Entry
from verification.auditing.vacuity import refuse_vacuous
from verification.auditing.values import argument_for, text_of
from verification.regions.comparison.inputs import CommonInputs
from verification.regions.domain import Domain
from verification.regions.subject import Subject
from verification.report.audit_verdicts import Requirement
from verification.results.provenance import source_file
from verification.verifier import declared_categories


class Call:
    """`defaults` has the audit's `timeout`, `threshold` and `allow_pickle`."""

    def __init__(self, entry: Entry, net: Net, domain: Domain, defaults: dict[str, Any]) -> None:
        self._entry, self._net, question = entry, net, entry.question
        shared = {"domain": domain.entries, "timeout": defaults["timeout"]}
        self._arguments = own = {key: shared[key] for key in shared.keys() & question.keys if shared[key] is not None}
        subject = net.cached(Subject)
        if question.first == "old":  # a region or a domain may then name the features of either version
            with entry.at("old"):
                own["old"] = _old_net(entry, net, defaults)
                subject = as_net(CommonInputs(Features.of(own["old"]), subject.features).model).cached(Subject)
                domain = Domain(domain.entries, subject.features)
        for key in (key for key in entry.given if key != "old"):
            with entry.at(key):
                own[key] = argument_for(key, entry.given[key], subject)
        #: What its own domain asks, in words. The audit states only the one that all share.
        self._own_domain = ""
        if "domain" in entry.given:
            self._own_domain = "; ".join(own["domain"].sentences(self.is_about_rows))
            own["domain"] = domain.entries | own["domain"].entries
        limits = {"at_least": 1} if "y" in own else {}  # true labels would otherwise play no part in the verdict
        limits |= {key: own.pop(key) for key in question.limit_keys if key in own}
        self._limits = limits.get("exactly") or (Limits(**limits) if limits else None)
        with entry.at():
            refuse_vacuous(question.function.__name__, own, self._limits, subject)
        self._read_table()
        self._file = source_file(entry.path)

    def _read_table(self) -> None:
        entry, own = self._entry, self._arguments
        reading = own.pop("encoding", "utf-8"), own.pop("decimal", None)
        if entry.path and self.is_about_rows:
            with entry.at("X"):
                own["X"], y = rows_and_labels(self._net, entry.path, text_of(own.get("y"), "y"), *reading)
                own |= {} if y is None else {"y": y}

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
        statement = found.statement + f" (in its own domain, {self._own_domain})" * bool(self._own_domain)
        return Requirement(entry.name, found.status, statement, answer, tuple(failing), self._file, is_figure)


def _old_net(entry: Entry, new: Net, defaults: dict[str, Any]) -> Net:
    """Open the older version. A model gets the audit's threshold and the new one's labels, where it lacks its own."""
    text_of(entry.given["old"], "compare")
    refuse_override(source := opened(entry.path, allow_pickle=defaults["allow_pickle"]))
    if isinstance(source, Net):
        return as_net(source)
    ensemble = read_like(source, declared_categories(new))
    return to_net(ensemble, threshold=None if threshold_of(ensemble) else defaults["threshold"])
