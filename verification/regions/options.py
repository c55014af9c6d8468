"""The arguments of a question, read against its net."""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from functools import partial
from typing import Any

import numpy as np

from boosting.kernels import Reals
from boosting.rows import codes_of
from hcpn import ModelError
from hcpn.colours import Value
from hcpn.wording import abridged
from verification.regions.changes import Change
from verification.regions.language import column_of
from verification.regions.subject import Subject


def by_feature(subject: Subject, given: Any, what: str) -> Reals:
    """One number for all features, one for each in order, or some by name and 0 for the rest."""
    names = subject.features.names
    try:
        if hasattr(given, "keys"):
            numbers = np.zeros(len(names))
            numbers[list(map(partial(column_of, names=names), given.keys()))] = [given[name] for name in given.keys()]  # noqa: SIM118
        else:
            numbers = np.broadcast_to(np.asarray(given, np.float64), len(names))
    except ModelError:
        raise
    except (TypeError, ValueError):
        raise ModelError(
            f"{what} is one number, a dict by name, or a number for each of the {len(names)} features"
        ) from None
    if not (numbers >= 0).all():
        raise ModelError(f"{what} must be at least 0, not {given!r}")
    return numbers


def require_comparable(subject: Subject, change: Change) -> None:
    if change.tolerance is None:
        subject.labels("say with tolerance (--tolerance) by how much its score may change")
    else:
        subject.score_count()


def score_number(subject: Subject, label: Value) -> int:
    """Of the score that a question is about. With two classes it is by default the second's."""
    count = subject.score_count()
    if label is None and count <= 2:
        return count - 1
    if count == 1:
        raise ModelError("the net has one score, so leave out the label")
    labels = subject.classes or range(count)
    if label is None:
        raise ModelError(f"each class has a score: choose one with label (--label) from {abridged(map(repr, labels))}")
    if len(labels) != count:
        raise ModelError(f"the net declares {len(labels)} classes, but has {count} scores")
    return position_of(label, labels)


def position_of(label: Value, labels: Sequence[Value]) -> int:
    """Text also finds the number or truth value that it spells."""
    if not isinstance(label, Hashable) or math.isnan(position := codes_of([label], labels)[0]):
        raise ModelError(f"the net has no label {label!r}, only {abridged(map(repr, labels))}")
    return int(position)


def inputs_in(where: str | None, missing: bool) -> str:
    """For a claim."""
    return f"{'input' if missing else 'complete input'}{'' if where is None else ' with ' + ' '.join(where.split())}"


def score_name(label: Value) -> str:
    return "score" if label is None else f"score for {label!r}"
