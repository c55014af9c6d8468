"""Deciding between two classes by a threshold on a probability or on a score."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from typing import Any, Literal, NamedTuple

import numpy as np

from boosting.model import responses
from boosting.model.arithmetic import DOUBLE
from boosting.model.bindings import Bindings
from boosting.model.cutoffs import label_by
from boosting.model.ensemble import ROUNDED_TIES, Ensemble, Label, has_probabilities
from hcpn import REAL, Function, Term, Variable
from hcpn.support.errors import ModelError


class Threshold(NamedTuple):
    """The answer is `label` where its probability, or its score, is at least `value`.

    The score of the second class is the library's `decision_function`, and that of the first is its negation.
    """

    #: Until it is declared, it keeps its type: NumPy compares singles with a `np.float64` otherwise than with a float.
    value: Any
    label: Label
    response: Literal["probability", "score"]


class _Thresholding(Function):
    """A function `decide` that carries its threshold, so that no `Ensemble` keeps one without the other."""

    threshold: Threshold

    def __init__(self, scores: Sequence[Variable], body: Term, threshold: Threshold) -> None:
        super().__init__("label_of", scores, body)
        object.__setattr__(self, "threshold", threshold)


def threshold_of(ensemble: Ensemble) -> Threshold | None:
    return ensemble.decide.threshold if isinstance(ensemble.decide, _Thresholding) else None


def with_threshold(ensemble: Ensemble, threshold: Threshold) -> Ensemble:
    """The two-class model with this decision in place of its own. The comparison has the dtype that NumPy gives it."""
    assert ensemble.classes is not None
    if not isinstance(value := threshold.value, float | int | np.floating | np.integer) or float(value) != value:
        raise ModelError(f"the threshold {value!r} is not a number that a float holds")
    scores, bindings = [Variable(f"s{number + 1}", REAL) for number in range(len(ensemble.channels))], Bindings()
    position = ensemble.classes.index(threshold.label)
    if threshold.response == "probability":
        response = responses.probabilities(ensemble, scores, bindings)[position]
        precision = responses.probability_precision(ensemble).with_scalar(threshold.value)
    else:
        (margin,) = responses.margins(ensemble, scores)
        response, precision = margin if position else -margin, DOUBLE
    test = bindings.closed(response >= precision.cast(threshold.value))
    label = label_by(test, threshold.label, ensemble.classes[1 - position])
    decide = _Thresholding(scores, label, threshold._replace(value=float(threshold.value)))
    return replace(ensemble, decide=decide, exceptions=ensemble.exceptions - {ROUNDED_TIES})


def checked_cutoff(probability: Any) -> Any:
    """A user's threshold as a float. One of NumPy keeps its type."""
    if isinstance(probability, bool) or not isinstance(probability, Real) or not 0 <= float(probability) <= 1:
        raise ModelError(f"the threshold is a probability, a number from 0 to 1, not {probability!r}")
    return probability if isinstance(probability, np.floating) else float(probability)


def with_cutoff(ensemble: Ensemble, probability: Any) -> Ensemble:
    """The model that gives its second class where that has at least this probability. It checks a user's value.

    >>> from boosting import Channel, Rule
    >>> model = Ensemble(["x"], [Channel(0.0, [[Rule([], 1.0)]])], classes=["no", "yes"])
    >>> with_cutoff(model, 0.2).decide.body
    if s1 < ~1.3862943611198906 then "no" else "yes"
    """
    value = checked_cutoff(probability)
    if ensemble.classes is None or len(ensemble.classes) != 2:
        kind = "is a regressor" if ensemble.classes is None else f"has {len(ensemble.classes)}"
        raise ModelError(f"a threshold decides between two classes, and this model {kind}")
    if not has_probabilities(ensemble):
        raise ModelError("a threshold is on a probability, and this model gives none")
    return with_threshold(ensemble, Threshold(value, ensemble.classes[1], "probability"))
