"""Bagging: the mean of the members' probabilities or values."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from joblib import effective_n_jobs

import hcpn
from boosting.model.committee import Committee
from boosting.model.ensemble import class_labels
from boosting.readers import outputs
from boosting.readers.committees.members import Member, Reading, members_on_columns
from boosting.readers.committees.pooling import Pool, have_single_values
from boosting.readers.refusals import damaged
from hcpn import Term
from hcpn.support.arrays import Reals


def read_classifier(model: Any) -> Reading:
    classes = class_labels(model.classes_)
    members, count = _members(model), len(classes)
    committee = Committee([member.ensemble for member in members])
    addends = [_probabilities(committee, n, member.estimator, count) for n, member in enumerate(members)]
    pool = Pool(committee, addends, len(members), jobs=_jobs(model), keeps_channels=hasattr(model, "decision_function"))
    ensemble = pool.ensemble(classes, chances=outputs.independent_probabilities(outputs.identity, count))
    if pool.keeps_channels and all(len(member.estimator.classes_) == count for member in members):
        margins = replace(pool, addends=list(map(committee.margins, range(len(members))))).totals()
        ensemble = replace(ensemble, margins=committee.function("margins", margins))
    return Reading(ensemble, members, _scorer(pool, members, model.predict_proba, partial(_own_probabilities, count)))


def read_regressor(model: Any) -> Reading:
    members = _members(model)
    committee = Committee([member.ensemble for member in members])
    addends = [[committee.answer(number)] for number in range(len(members))]
    pool = Pool(committee, addends, len(members), have_single_values(committee), _jobs(model))
    return Reading(pool.ensemble(), members, _scorer(pool, members, model.predict, _own_values))


def _members(model: Any) -> list[Member]:
    if model.n_estimators != len(model.estimators_):
        raise damaged(f"it has {len(model.estimators_)} members, and n_estimators={model.n_estimators!r}")
    return members_on_columns(model, model.estimators_features_, takes_missing=True)


def _jobs(model: Any) -> list[range]:
    """The members of each of the library's jobs. The first jobs take those that are left over."""
    count = len(model.estimators_)
    parts = np.array_split(np.arange(count), min(effective_n_jobs(model.n_jobs), count))
    return [range(part[0], part[-1] + 1) for part in parts]


def _probabilities(committee: Committee, member: int, estimator: Any, count: int) -> list[Term]:
    """A member knows the classes by their positions, and only those in its sample."""
    known = committee.members[member].classes or ()
    if not (known and list(known) == sorted(set(known) & set(range(count)))):
        raise damaged(f"the classes of member {member} are not positions among its own")
    if not hasattr(estimator, "predict_proba"):
        return [committee.vote(member, label, 1.0, 0.0) for label in range(count)]
    by_label = dict(zip(known, committee.probabilities(member), strict=True))
    return [by_label.get(label, hcpn.term(0.0)) for label in range(count)]


def _scorer(
    pool: Pool, members: Sequence[Member], mean: Callable[[Any], Reals], addends: Callable[[Any, Any], Reals]
) -> Callable[[Any], Reals] | None:
    """The library's scores: the mean where the net has one channel, or the sums of its jobs."""

    def sums(table: Any) -> Reals:
        results = [addends(member.estimator, member.table(table)) for member in members]
        return np.column_stack([sum(results[member] for member in job) for job in pool.channel_jobs])

    return None if not pool.channel_jobs else mean if len(pool.channel_jobs) == 1 else sums


def _own_probabilities(count: int, estimator: Any, table: Any) -> Reals:
    if not hasattr(estimator, "predict_proba"):
        return np.array(np.eye(count)[estimator.predict(table)])
    probabilities = np.zeros((table.shape[0], count))
    probabilities[:, estimator.classes_] = estimator.predict_proba(table)
    return probabilities


def _own_values(estimator: Any, table: Any) -> Reals:
    return np.asarray(estimator.predict(table))
