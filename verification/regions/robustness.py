"""Whether rows keep their decisions nearby, in batches that joblib runs."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from boosting.kernels import Reals
from boosting.rows import codes_of
from hcpn import ModelError
from hcpn.arguments import check_n_jobs
from hcpn.progress import task
from hcpn.wording import abridged
from verification.budget import Undecided
from verification.regions.answers import Example, RegionAnswer, RowAnswers, SmallestChange
from verification.regions.changes import Change
from verification.regions.decider import Decision
from verification.regions.neighbours import Found, Neighbours
from verification.regions.options import by_feature, require_comparable
from verification.regions.subject import NO_REPLAY, Subject
from verification.results import Status

ROW_TIMEOUT = 2.0
#: Each part of a batch takes the net's tables with it, and is one step of progress.
_PARTS, _PARTS_A_JOB = 50, 4

_Work: TypeAlias = Callable[[Neighbours, Reals, Reals], list[Found]]


def robust(
    net: object,
    X: Any,
    eps: Any,
    timeout: float = ROW_TIMEOUT,
    *,
    y: Any = None,
    tolerance: float | None = None,
    n_jobs: int | None = None,
) -> RowAnswers[RegionAnswer]:
    """For each row, prove that it keeps its label while each feature moves by at most `eps`, or find a witness.

    `X` is a table, or one row. `eps` is one number, one for each feature, or a dict of some by name. With `tolerance`,
    the question is whether a raw score moves by more than that. With the true labels `y`, the result has a
    `certified_accuracy`. `timeout` is in seconds a row, and `n_jobs` is joblib's.

    >>> from boosting import Channel, Ensemble, Rule
    >>> stump = [Rule([("age", "<", 65)], -1.0), Rule([("age", ">=", 65)], 1.0)]
    >>> answers = robust(Ensemble(["age"], [Channel(0.0, [stump])], classes=["no", "yes"]), [[30], [64]], eps=2)
    >>> answers[0].status, answers[1].status, answers[1].witness.tolist()
    ('proved', 'violated', [65.0])
    """
    batch = _Batch(Subject.of(net, timeout), X, Change(tolerance), timeout)
    radii = by_feature(batch.subject, eps, "eps")
    truths = None if y is None else np.ravel(np.asarray(y, object)).tolist()
    if truths is not None and (len(truths) != len(batch.rows) or tolerance is not None):
        raise ModelError(f"y must have a label for each of the {len(batch.rows):,} rows, and goes with no tolerance")
    claim = f"No move of {batch.sizes_text(radii, 'by at most')} changes {batch.change}"
    found, answers = batch.search(Neighbours.within, radii, n_jobs), []
    for origin, own, examples in batch.replayed(found):
        status: Status = "violated" if examples else "unknown" if own.obstacle else "proved"
        answers.append(RegionAnswer(claim + batch.label_of(own), status, examples, own.obstacle, origin=origin))
    return RowAnswers(tuple(answers), truths and _is_correct(batch.subject, found, truths))


def smallest_change(
    net: object,
    X: Any,
    scale: Any = 1.0,
    timeout: float = ROW_TIMEOUT,
    *,
    tolerance: float | None = None,
    n_jobs: int | None = None,
) -> RowAnswers[SmallestChange]:
    """For each row, the nearest input with another label. A distance is the greatest move of any one feature.

    Each move is divided by its feature's `scale`, which is given as `robust` takes `eps`; a feature of scale 0 stays.

    >>> from boosting import Channel, Ensemble, Rule
    >>> stump = [Rule([("age", "<", 65)], -1.0), Rule([("age", ">=", 65)], 1.0)]
    >>> (answer,) = smallest_change(Ensemble(["age"], [Channel(0.0, [stump])], classes=["no", "yes"]), [60])
    >>> answer.distance, answer.witness.tolist()
    (5.0, [65.0])
    """
    batch, answers = _Batch(Subject.of(net, timeout), X, Change(tolerance), timeout), []
    if not np.isfinite(scales := by_feature(batch.subject, scale, "scale")).all():
        raise ModelError(f"scale must be finite, not {scale!r}")
    units = "" if (scales == 1).all() else f", counting {batch.sizes_text(scales, 'in steps of')}"
    for origin, own, examples in batch.replayed(batch.search(Neighbours.nearest, scales, n_jobs)):
        claim = f"The smallest move that changes {batch.change}{batch.label_of(own)}{units}"
        answer = SmallestChange(claim, "unknown" if own.obstacle else "proved", examples, own.obstacle, origin=origin)
        answers.append(replace(answer, distance=own.distance, at_least=own.at_least))
    return RowAnswers(tuple(answers))


class _Batch:
    def __init__(self, subject: Subject, X: Any, change: Change, timeout: float) -> None:
        self.subject, self.change, self._timeout = subject, change, timeout
        is_one = isinstance(X, Mapping) or len(getattr(X, "shape", None) or np.asarray(X, object).shape) == 1
        self.rows = np.array([subject.features.row_from(X)]) if is_one else subject.features.rows_from(X)
        if not len(self.rows):
            raise ModelError("X has no rows")

    def search(self, work: _Work, sizes: Reals, n_jobs: int | None) -> list[Found]:
        """The kernels release the interpreter's lock, so threads serve unless joblib is set to something else."""
        import joblib

        check_n_jobs(n_jobs)
        subject, found = self.subject, []
        try:
            require_comparable(subject, self.change)
        except Undecided as obstacle:
            return [Found(None, obstacle=str(obstacle))] * len(self.rows)
        is_categorical = np.array([bool(subject.features.categories.get(name)) for name in subject.features.names])
        (everything,) = subject.domains([subject.everything(missing=True)])
        neighbours = Neighbours(subject.decider, everything, is_categorical, self.change, self._timeout)
        most_parts = max(_PARTS, _PARTS_A_JOB * joblib.effective_n_jobs(n_jobs))
        parts = np.array_split(self.rows, min(len(self.rows), most_parts))
        run = joblib.Parallel(n_jobs, prefer="threads", return_as="generator")
        try:
            with task("Searching around rows", len(self.rows)) as advance:
                for results in run(joblib.delayed(work)(neighbours, sizes, part) for part in parts):
                    found += results
                    advance(len(results))
        finally:
            neighbours.is_abandoned = True
        return found

    def replayed(self, found: list[Found]) -> Iterator[tuple[dict[str, Any], Found, tuple[Example, ...]]]:
        """Each row by name, what was found, and its witness if the net bears that out."""
        fired = iter(self.subject.fired(np.array([each.witness for each in found if each.witness is not None])))
        for row, each in zip(self.rows, found, strict=True):
            examples = () if each.witness is None else (next(fired),)
            if each.own and not all(self.change(each.own, Decision(own.prediction, own.scores)) for own in examples):
                each, examples = Found(each.own, obstacle=NO_REPLAY), ()
            yield self.subject.named(row), each, examples

    def sizes_text(self, sizes: Reals, relation: str) -> str:
        if len(set(sizes)) == 1:
            return f"each feature {relation} {sizes[0].item()!r}"
        by_name = zip(self.subject.features.names, sizes.tolist(), strict=True)
        return abridged(f"{name} {relation} {size!r}" for name, size in by_name if size)

    def label_of(self, found: Found) -> str:
        return f" {found.own.prediction!r}" if found.own and self.change.tolerance is None else ""


def _is_correct(subject: Subject, found: list[Found], truths: list[Any]) -> tuple[bool, ...] | None:
    if all(own.own is None for own in found):
        return (False,) * len(found)
    labels = subject.labels("")
    if np.isnan(codes := codes_of(truths, labels)).all():
        given = abridged(map(repr, dict.fromkeys(truths)))
        raise ModelError(f"the true labels are {given}, but the net's are {abridged(map(repr, labels))}")
    if strangers := dict.fromkeys(repr(truths[row]) for row in np.flatnonzero(np.isnan(codes))):
        warnings.warn(f"the net has no label {abridged(strangers)}, so those rows count as wrong", stacklevel=3)
    predicted = codes_of([own.own and own.own.prediction for own in found], labels)
    return tuple((codes == predicted).tolist())
