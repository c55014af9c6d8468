"""AdaBoost: the weighted votes of SAMME, and the weighted median of AdaBoost.R2."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

import hcpn
from boosting.model import responses
from boosting.model.arithmetic import DOUBLE
from boosting.model.bindings import Bindings
from boosting.model.committee import Committee
from boosting.model.ensemble import class_labels
from boosting.readers import outputs
from boosting.readers.committees.median import unsearched_ties, weighted_median
from boosting.readers.committees.members import Member, Reading, members_on_columns
from boosting.readers.committees.pooling import Pool
from boosting.readers.refusals import damaged
from hcpn import REAL, Function, ModelError, Variable


def read_classifier(model: Any) -> Reading:
    if getattr(model, "algorithm", None) == "SAMME.R":
        raise ModelError(f"this {type(model).__name__} has algorithm='SAMME.R', which scikit-learn has removed")
    classes = class_labels(model.classes_)
    members, weights = _members(model), _weights(model)
    committee, count = Committee([member.ensemble for member in members]), len(classes)
    if not (total := float(model.estimator_weights_.sum())):
        raise damaged("its members have no weight")
    # Of two classes the library takes the second's score less the first's, which is its negation.
    scored, divisor = (classes[1:], total / 2) if count == 2 else (classes, total)
    votes = [[committee.vote(n, c, w, -1 / (count - 1) * w) for c in scored] for n, w in enumerate(weights)]
    pool = Pool(committee, votes, divisor)
    ensemble = pool.ensemble(classes, outputs.second_class_above(0.0, classes) if count == 2 else None, _chances(count))
    if pool.channel_jobs:
        return Reading(ensemble, members, model.decision_function)
    return Reading(replace(ensemble, margins=committee.function("margins", pool.totals())), members)


def read_regressor(model: Any) -> Reading:
    members = _members(model)
    committee = Committee([member.ensemble for member in members])
    values = list(map(committee.answer, range(len(members))))
    ensemble = committee.ensemble(weighted_median(weights := _weights(model))(*values))
    return Reading(replace(ensemble, exceptions=ensemble.exceptions | unsearched_ties(weights)), members)


def _members(model: Any) -> list[Member]:
    columns = [np.arange(model.n_features_in_)] * len(model.estimators_)
    return members_on_columns(model, columns, takes_missing=False)


def _weights(model: Any) -> Sequence[float]:
    """After an early stop, the library has more weights than members."""
    weights = np.asarray(model.estimator_weights_, np.float64)
    if weights.ndim != 1 or len(weights) < len(model.estimators_) or not (np.isfinite(weights) & (weights >= 0)).all():
        raise damaged("it does not have a finite weight of 0 or more for each member")
    return list(weights[: len(model.estimators_)].tolist())


def _chances(count: int) -> Function:
    """The function `probability`: the softmax of the scores, which the library scales down first."""
    scores = [Variable(f"s{number}", REAL) for number in range(1, 2 if count == 2 else count + 1)]
    scaled = [-scores[0] / 2.0, scores[0] / 2.0] if count == 2 else [score / (count - 1.0) for score in scores]
    bindings = Bindings()
    chances = responses.softmax(list(map(bindings.let, scaled)), DOUBLE, bindings, "c")  # NumPy adds by columns here
    return Function("chances", scores, bindings.closed(hcpn.term(chances)))
