"""Voting: the weighted votes of the members, or the weighted mean of their probabilities or values."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from boosting.model.arithmetic import DOUBLE, SINGLE
from boosting.model.committee import Committee
from boosting.model.ensemble import class_labels
from boosting.readers import outputs
from boosting.readers.committees.members import Member, Reading, members_on_tables
from boosting.readers.committees.pooling import Pool, have_single_values
from boosting.readers.refusals import damaged
from hcpn import Term
from hcpn.support.arrays import Reals
from hcpn.support.errors import ModelError


def read_classifier(model: Any) -> Reading:
    classes = class_labels(model.le_.classes_)
    members, weights, count = _members(model), _weights(model), len(classes)
    committee = Committee([member.ensemble for member in members])
    if any(own.classes != tuple(range(count)) for own in committee.members):
        raise ModelError(f"each member of this {type(model).__name__} must have the classes 0 to {count - 1}")
    if model.voting == "soft":
        are_single = all(own.float32_probabilities for own in committee.members)
        pool = _mean(committee, list(map(committee.probabilities, range(len(members)))), weights, are_single)
        ensemble = pool.ensemble(classes, chances=outputs.independent_probabilities(outputs.identity, count))
        ensemble = replace(ensemble, float32_probabilities=pool.is_single)
        return Reading(ensemble, members, model.predict_proba if pool.channel_jobs else None)
    shares = [1.0] * len(members) if weights is None else weights.astype(np.float64).tolist()
    if min(shares) < 0:  # the library would pass over the classes after the last that got a vote
        raise ModelError(f"this {type(model).__name__} has a negative weight, which hard voting cannot take")
    votes = [[committee.vote(n, label, share, 0.0) for label in range(count)] for n, share in enumerate(shares)]
    pool = Pool(committee, votes, 1.0)
    return Reading(pool.ensemble(classes), members, partial(_tally, model, shares) if pool.channel_jobs else None)


def read_regressor(model: Any) -> Reading:
    members = _members(model)
    committee = Committee([member.ensemble for member in members])
    values = [[committee.answer(number)] for number in range(len(members))]
    pool = _mean(committee, values, _weights(model), have_single_values(committee))
    return Reading(pool.ensemble(), members, model.predict if pool.channel_jobs else None)


def _members(model: Any) -> list[Member]:
    names = [name for name, estimator in model.estimators if estimator != "drop"]
    if len(names) != len(model.estimators_):
        raise ModelError(f"the estimators of this {type(model).__name__} were changed after fitting: fit it again")
    return members_on_tables(model, names)


def _weights(model: Any) -> NDArray[Any] | None:
    """The weights of the members that are not dropped."""
    if model.weights is None:
        return None
    weights = np.asarray(model._weights_not_none)
    if weights.shape != (len(model.estimators_),) or weights.dtype.kind not in "biuf" or not np.isfinite(weights).all():
        raise damaged("it does not have a finite weight for each member")
    return weights


def _mean(
    committee: Committee, results: Sequence[Sequence[Term]], weights: NDArray[Any] | None, is_single: bool
) -> Pool:
    """The arithmetic of `numpy.average`, which keeps to float32 unless a result or a weight needs more."""
    if weights is None:
        return Pool(committee, results, len(results), is_single)
    is_single = is_single and np.result_type(np.float32, weights.dtype) == np.float32
    if not (total := float(weights.sum(dtype=np.float32 if is_single else np.float64))):
        raise ModelError("the weights of this model's members add up to 0, so it cannot predict")
    rounded = (SINGLE if is_single else DOUBLE).rounded
    addends = [[rounded(result * float(w)) for result in own] for own, w in zip(results, weights, strict=True)]
    return Pool(committee, addends, total, is_single)


def _tally(model: Any, weights: Sequence[float], table: Any) -> Reals:
    """The library's sum of the weights for each class."""
    labels = np.column_stack([estimator.predict(table) for estimator in model.estimators_])
    return np.array([np.bincount(row, weights, len(model.le_.classes_)) for row in labels])
