"""`audit`: prove a net's structure, and then each requirement of a file."""

from __future__ import annotations

from contextlib import suppress

from boosting.compiler.sources import opened, refuse_override
from boosting.model.thresholds import threshold_of
from boosting.readers.given_labels import read_like
from hcpn import ModelError, Net
from hcpn.net.traits import require_only
from hcpn.support.arguments import check_n_jobs, check_timeout
from hcpn.support.budget import Undecided
from hcpn.support.files import PathLike
from hcpn.support.progress import task
from verification.auditing.calls import Call
from verification.auditing.requirements import Requirements
from verification.regions.domain import Domain
from verification.regions.subject import Subject
from verification.report.audit import Audit
from verification.report.audit_verdicts import Requirement
from verification.verifier import declared_categories, verify, with_files


def audit(
    net: object,
    requirements: PathLike,
    *,
    model: object = None,
    threshold: float | None = None,
    timeout: float | None = None,
    n_jobs: int | None = None,
    allow_pickle: bool = False,
) -> Audit:
    """Verify a net or a model, and check each requirement of a TOML file on that one net.

    `net`, `model` and `threshold` are as for `verify`, and the file may give the threshold too. `timeout` is for each
    requirement that has none of its own. `n_jobs` is joblib's, and `allow_pickle` is for the models that are opened.

    >>> import pathlib, tempfile
    >>> from boosting import Channel, Ensemble, Rule
    >>> stump = [Rule([("dose", "<", 2)], -1.5), Rule([("dose", ">=", 2)], 1.0)]
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "requirements.toml")
    ...     _ = path.write_text('require = [{name = "More is never less", monotone = "dose"}]')
    ...     audit(Ensemble(["dose"], [Channel(0.0, [stump])]), path).status
    'proved'
    """
    return audit_against(Requirements(requirements, threshold), net, model, timeout, n_jobs, allow_pickle)


def audit_against(
    wanted: Requirements, net: object, model: object, timeout: float | None, n_jobs: int | None, allow_pickle: bool
) -> Audit:
    """For a caller that has read the requirements already."""
    check_n_jobs(n_jobs)
    if timeout is not None:
        check_timeout(timeout)
    source, compared = (opened(own, allow_pickle=allow_pickle) for own in (net, model))
    for own in (own for own in (source, compared) if own is not None):
        refuse_override(own)
    has_model = compared is not None or not isinstance(source, Net)
    structure = with_files(verify(source, compared, threshold=wanted.threshold if has_model else None), net, model)
    subject = require_only(structure.net).cached(Subject)
    if not has_model and wanted.threshold is not None:
        _require_threshold(subject, wanted.threshold)
    if wanted.threshold is not None and not wanted.replaces_threshold:
        for own in (own for own in (source, compared) if own is not None and not isinstance(own, Net)):
            _refuse_other_threshold(own, structure.net, wanted.threshold)
    domain = Domain(wanted.toml if "domain" in wanted.toml.content else None, subject.features)
    defaults = {"timeout": timeout, "threshold": wanted.threshold, "allow_pickle": allow_pickle}
    calls = [Call(entry, structure.net, domain, defaults) for entry in wanted.entries]
    with suppress(Undecided):  # each answer will give the reason
        _ = subject.solver  # made once, before the threads ask for it
    return Audit(structure, _results(calls, n_jobs), wanted.source, domain.entries, tuple(domain.sentences(True)))


def _require_threshold(subject: Subject, threshold: float) -> None:
    declared = subject.threshold
    if not (subject.classes and declared == (threshold, subject.classes[-1], "probability")):
        own = "none" if declared is None else f"{declared.value!r} on the {declared.response} of {declared.label!r}"
        raise ModelError(f"the threshold is {threshold!r}, but the net was compiled with {own}: audit the model itself")


def _refuse_other_threshold(model: object, net: Net, threshold: float) -> None:
    """A model that is deployed with a threshold of its own would otherwise be audited at one that it does not use."""
    own = threshold_of(read_like(model, declared_categories(net)))
    if own and own != net.cached(Subject).threshold:
        raise ModelError(
            f"the file's threshold is {threshold!r}, but the model has {own.value!r} on the {own.response} of "
            f"{own.label!r}: take it out of the file, or give it as threshold (--threshold) too, to replace the model's"
        )


def _results(calls: list[Call], n_jobs: int | None) -> tuple[Requirement, ...]:
    """Run the questions about regions side by side, and then those about tables, each with its rows side by side."""
    import joblib

    others, results = [call for call in calls if not call.is_about_rows], []
    with task("Checking requirements", len(others)) as advance:
        run = joblib.Parallel(n_jobs, prefer="threads", return_as="generator")
        for result in run(joblib.delayed(call)() for call in others):
            results.append(result)
            advance()
    return tuple(call(n_jobs) if call.is_about_rows else results.pop(0) for call in calls)
