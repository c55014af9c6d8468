"""Pairing a net's features and scores with a model's."""

from __future__ import annotations

from boosting import Ensemble
from boosting.activation import decision_function
from boosting.naming import moved, pair
from boosting.signature import Features
from hcpn import FiringError, ModelError
from hcpn.optional import is_numeric
from hcpn.stages.scores import Scores, classes_of
from hcpn.structure.paths import Path
from verification.budget import Undecided
from verification.conformance.mismatch import Wiring
from verification.proof.subject import Subject
from verification.report import NO_OUTPUT


def wire(subject: Subject, ensemble: Ensemble) -> Wiring:
    if subject.output is None:
        raise Undecided(NO_OUTPUT)
    try:
        features = Features.of(subject.net, subject.roles)
    except (ModelError, FiringError) as error:
        raise Undecided(str(error)) from None
    paths = _paired_features(features, ensemble)
    if subject.roles.accumulators and not features.place.initial:
        raise Undecided(f"{features.place.name} needs an initial token, to say where the score in it starts")
    scores, places = _paired_scores(subject.roles.scores, ensemble), subject.flat.places
    named = [(places[place].name, path) for place, path in scores.components]
    return Wiring(features, paths, named, scores.are_declared, places[subject.output].name, subject.roles.answer)


def _paired_features(features: Features, ensemble: Ensemble) -> list[Path]:
    """By name if both have names and the net has all the model's, and otherwise by position.

    Whatever else the net takes is left free, so that it matches only if that makes no difference.
    """
    reals = {
        n: p for n, p, sort in zip(features.names, features.paths, features.sorts, strict=True) if is_numeric(sort)
    }
    names, paths = list(reals), list(reals.values())
    found = pair(ensemble.features, names)
    if ensemble.has_names and features.has_names is not False and all(len(own) == 1 for own in found):
        return [paths[position] for (position,) in found]
    if len(names) != len(ensemble.features):
        kind = "features" if len(names) == len(features.names) else "features that are reals"
        raise Undecided(f"the net takes {len(names)} {kind}, and the model {len(ensemble.features)}")
    for name in moved(names, ensemble.features) + moved(ensemble.features, names):
        raise Undecided(f"the net's features are not the model's, and {name!r} is at another position")
    return paths


def _paired_scores(scores: Scores, ensemble: Ensemble) -> Scores:
    """By class where both have a score for each, and otherwise in order. Empty if their numbers differ."""
    if len(scores.components) != len(ensemble.channels):
        return Scores()
    decide = decision_function(ensemble)
    return scores.in_order_of(classes_of(decide.body, decide.parameters)) or scores
