"""Giving several models of the same columns one set of codes, where they were fitted on different categories."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from boosting.model.ensemble import Ensemble
from boosting.model.substitution import substituted
from hcpn.boxes.predicates import Predicate, Predicates
from hcpn.net.intakes import Intake, NoneMeaning
from hcpn.support.errors import ModelError
from hcpn.terms.colours import Value

_NEEDS = ("needs_doubles", "needs_wide_integers", "needs_floats", "needs_dense")


class _Reading(NamedTuple):
    """The double that one model takes each raw text for. None stands for a refusal."""

    codes: Mapping[Value, float]
    unseen: float | None
    none: float | None

    def double_of(self, case: Value) -> float | None:
        return self.none if case is None else self.codes.get(case, self.unseen)


def unified(ensembles: Sequence[Ensemble]) -> list[Ensemble]:
    """The same models with equal `intakes`, `categories` and `may_be_missing`.

    Together they take the raw values that each of them takes.
    """
    features = ensembles[0].features
    if any(own.features != features for own in ensembles):
        raise ModelError("the parts of this model do not take the same features")
    if len({(*own.intakes.items(), *own.categories.items(), *own.may_be_missing) for own in ensembles}) == 1:
        return list(ensembles)
    users = {feature: [own for own in ensembles if not _intake(own, feature).is_ignored] for feature in features}
    intakes = {
        f: _with_needs(_common_intake(f, models), [_intake(own, f) for own in ensembles]) for f, models in users.items()
    }
    categories = {f: models[0].categories[f] for f, models in users.items() if models and f in models[0].categories}
    optional = [f for f, models in users.items() if models and all(f in own.may_be_missing for own in models)]
    return [
        substituted(own, partial(_recoded, own, intakes), features, optional, intakes=intakes, categories=categories)
        for own in ensembles
    ]


def recoded(ensemble: Ensemble, changed: Mapping[str, Intake]) -> Ensemble:
    """The same model with other intakes for some features. It must take each of their cases."""
    if all(intake == _intake(ensemble, feature) for feature, intake in changed.items()):
        return ensemble
    intakes = {feature: changed.get(feature) or _intake(ensemble, feature) for feature in ensemble.features}
    preimage = partial(_recoded, ensemble, intakes)
    return substituted(ensemble, preimage, ensemble.features, ensemble.may_be_missing, intakes=intakes)


def _intake(model: Ensemble, feature: str) -> Intake:
    return model.intakes.get(feature) or Intake()


def _common_intake(feature: str, models: Sequence[Ensemble]) -> Intake:
    if not models:
        return Intake(is_ignored=True)
    intakes, labels = [_intake(own, feature) for own in models], {own.categories.get(feature) for own in models}
    if len(set(intakes)) == len(labels) == 1:
        return intakes[0]
    if labels == {None}:
        return _common_numbers(feature, intakes)
    if all(own and isinstance(own[0], str) for own in labels):
        return _common_texts(feature, [_reading(own, feature) for own in models])
    raise ModelError(f"the parts of this model disagree about the categories of {feature!r}, and not all are text")


def _with_needs(common: Intake, intakes: Sequence[Intake]) -> Intake:
    needs: dict[str, Any] = {name: any(getattr(own, name) for own in intakes) for name in _NEEDS}
    return replace(common, **needs)


def _common_numbers(feature: str, intakes: Sequence[Intake]) -> Intake:
    nones = {"refused" if own.is_presence else own.none for own in intakes}
    none: NoneMeaning = nones.pop() if len(nones) == 1 else "refused"
    if closed := [set(own.categories) for own in intakes if not own.takes_any_number]:
        known = _some(feature, sorted(set.intersection(*closed)))
    elif all(own.categories for own in intakes):
        known = sorted({value for own in intakes for value in own.categories})
    else:
        return Intake(none=none)
    values = known if len(set(map(type, known))) == 1 else map(float, known)
    return Intake(tuple(values), takes_unseen=not closed, none=none)


def _common_texts(feature: str, readings: Sequence[_Reading]) -> Intake:
    texts = sorted({text for own in readings for text in own.codes})
    known = _some(feature, [text for text in texts if all(own.double_of(text) is not None for own in readings)])
    none: NoneMeaning = "category"
    if any(own.none is None for own in readings):
        none = "refused"
    elif all(own.none != own.none for own in readings):
        none = "missing"
    elif all(own.none == own.unseen for own in readings):
        none = "unseen"
    return Intake(tuple(known), takes_unseen=all(own.unseen is not None for own in readings), none=none)


def _some(feature: str, categories: list[Value]) -> list[Value]:
    if not categories:
        raise ModelError(f"no category of {feature!r} is taken by all parts of this model, so it can predict nothing")
    return categories


def _reading(model: Ensemble, feature: str) -> _Reading:
    missing = math.nan if feature in model.may_be_missing else None
    if (intake := model.intakes.get(feature)) is None:  # the library's own categories, to which unseen is missing
        codes = {label: float(code) for code, label in enumerate(model.categories[feature])}
        return _Reading(codes, None if model.conventions == "xgboost" else missing, missing)
    unseen = intake.points[-1] if intake.takes_unseen else None
    nones = {"missing": missing, "unseen": unseen, "category": float(len(intake.categories)), "refused": None}
    return _Reading(dict(zip(intake.categories, intake.points, strict=False)), unseen, nones[intake.none])


def _recoded(model: Ensemble, intakes: Mapping[str, Intake], predicates: Predicates) -> Predicates:
    """Each of a model's predicates as a test of the cases of the common intakes."""
    found = predicates[np.arange(len(predicates))]
    for axis in np.unique(predicates.axis).tolist():
        intake = intakes[feature := model.features[axis]]
        if intake.takes_any_number or intake == _intake(model, feature):
            continue
        old = list(map(_reading(model, feature).double_of, intake.cases)) if intake.is_coded else intake.points
        tests = predicates[rows := np.flatnonzero(predicates.axis == axis)]
        passes = tests.passed_by(np.broadcast_to(np.array(old, np.float64), (len(tests), len(old))))
        sets = (intake.doubles_of(np.flatnonzero(own).tolist()) for own in passes)
        spans = zip(sets, tests.passes_missing.tolist(), strict=True)
        found[rows] = Predicates.of(Predicate.of(axis, span) for span in spans)
    return found
