"""Giving a model the labels of its categories, where its library did not keep them."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from boosting.model.ensemble import Ensemble, Label, Unplaced, label_tuple
from boosting.model.naming import by_feature
from boosting.model.rows import are_words
from hcpn.net.intakes import Intake
from hcpn.support.errors import ModelError
from hcpn.support.wording import abridged


def checked_lists(categories: Mapping[str, Sequence[Label]]) -> dict[str, tuple[Label, ...]]:
    """The lists that a user gave, as tuples of Python's own values."""
    if not isinstance(categories, Mapping) or any(isinstance(labels, str) for labels in categories.values()):
        raise ModelError("categories must map features to lists of labels, in the order of their codes")
    return {feature: label_tuple(labels, f"the categories of {feature!r}") for feature, labels in categories.items()}


def labelled(ensemble: Ensemble, categories: Mapping[str, Sequence[Label]]) -> Ensemble:
    """The same model with labels for the codes of some features. They must agree with whatever it knows of them."""
    named = by_feature(checked_lists(categories), ensemble.features, "categories")
    given = {feature: named[feature] for feature in ensemble.features if feature in named}
    known, unplaced = dict(ensemble.categories), list(ensemble.unplaced)
    for feature, labels in given.items():
        if intake := ensemble.intakes.get(feature):
            _check_same(feature, intake, labels)
            continue
        if not labels and _is_given_away(ensemble, feature, given):
            del known[feature]
            continue
        stored = [each for each in unplaced if feature in each.features]
        choices = [own] if (own := known.get(feature)) else [each.labels for each in stored]
        if not choices:
            _check_new(ensemble, feature, labels)
        elif labels not in choices:
            raise ModelError(
                f"the model's own categories for {feature!r} are {' or '.join(map(_listed, choices))}, "
                f"in that order, and not {_listed(labels)}"
            )
        elif not own:
            unplaced.remove(stored[choices.index(tuple(labels))])
        known[feature] = own or labels
    # A feature that only might have had some labels is one of plain numbers once they all have their place.
    cleared = _candidates(ensemble.unplaced) - _candidates(unplaced)
    kept = {feature: labels for feature, labels in known.items() if labels or feature not in cleared}
    return replace(ensemble, categories=kept, unplaced=unplaced)


def _check_same(feature: str, intake: Intake, labels: Sequence[Label]) -> None:
    if not intake.categories:
        raise ModelError(f"the model takes the raw values of {feature!r}, and no codes: leave it out of categories")
    if set(labels) not in (set(intake.categories), set(intake.labels)):
        raise ModelError(
            f"the model's own categories for {feature!r} are {_listed(intake.categories)}, and not {_listed(labels)}"
        )


def _is_given_away(ensemble: Ensemble, feature: str, given: Mapping[str, Sequence[Label]]) -> bool:
    """Words that LightGBM stored are taken for those of a declared column, unless the user names another owner."""
    own = ensemble.categories.get(feature)
    takers = [labels for other, labels in given.items() if not ensemble.categories.get(other)]
    return ensemble.conventions == "lightgbm" and bool(own) and own in takers and are_words(own or ())


def _candidates(unplaced: Iterable[Unplaced]) -> set[str]:
    return {feature for each in unplaced for feature in each.features}


def _check_new(ensemble: Ensemble, feature: str, labels: Sequence[Label]) -> None:
    if not labels:
        raise ModelError(f"categories has no labels for {feature!r}")
    if feature in ensemble.categories:
        axis, guards = ensemble.features.index(feature), (s.guards for stages in ensemble.tables for s in stages)
        tests = {test for own in guards for test in own.predicates[own.predicates.axis == axis]}
        ends = [end for test in tests for interval in test.span(False)[0] for end in interval if math.isfinite(end)]
        if max(ends, default=0) > len(labels) + 0.5:  # the last code's values reach up to len(labels)
            raise ModelError(f"the model tests more codes of {feature!r} than the {len(labels)} labels that were given")


def _listed(labels: Sequence[Label]) -> str:
    return abridged(map(repr, labels))
