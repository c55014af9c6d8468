"""Converting LightGBM's text, of a file or of a Booster, into an `Ensemble`."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import hcpn
from boosting.model.ensemble import ROUNDED_TIES, Channel, Ensemble, Label
from boosting.model.responses import likeliest
from boosting.readers import outputs
from boosting.readers.features import are_names, feature_names
from boosting.readers.lightgbm.categories import categories_of
from boosting.readers.lightgbm.text import ModelText, parsed
from boosting.readers.lightgbm.trees import nodes_of
from boosting.readers.nodes import stages_of_trees
from boosting.readers.refusals import MAX_CLASSES, MAX_FEATURES, several_outputs, unknown_objective
from hcpn import Term

_MULTICLASS = ("multiclass", "multiclassova")
#: A Booster with one of these objectives is a classifier.
CLASSIFYING = ("binary", *_MULTICLASS)

_RESPONSES: dict[str, outputs.Response] = {
    **dict.fromkeys(["regression", "regression_l1", "huber", "fair", "quantile", "mape"], outputs.identity),
    **dict.fromkeys(["lambdarank", "rank_xendcg", "multiclass", "custom"], outputs.identity),
    **dict.fromkeys(["poisson", "gamma", "tweedie"], hcpn.exp),
    **dict.fromkeys(["binary", "multiclassova", "cross_entropy"], outputs.sigmoid),
}


class Wrapper(NamedTuple):
    """A scikit-learn wrapper, which knows the labels that the text leaves out. A regressor has none."""

    classes: Sequence[Label] | None


def from_text(content: str, wrapper: Wrapper | None = None) -> Ensemble:
    text = parsed(content)
    header, (objective, _) = text.header, objective_of(text)
    header.require(header.words("version") in (["v3"], ["v4"]), "version", "is neither v3 nor v4")
    if objective not in _RESPONSES:
        raise unknown_objective("LightGBM", objective)
    width = header.integer("num_tree_per_iteration", 1, MAX_CLASSES)
    header.require(text.trees and len(text.trees) % width == 0, "num_tree_per_iteration", "does not fit the trees")
    features = feature_names(header.words("feature_names"), header.integer("max_feature_idx", 0, MAX_FEATURES - 1) + 1)
    classes = wrapper.classes if wrapper else range(max(2, width)) if objective in CLASSIFYING else None
    if width > 1 and (classes is None or objective not in _MULTICLASS):
        raise several_outputs(f"this LightGBM model with the objective {objective!r}")

    stages = [stage for (stage,) in stages_of_trees(features, optional=True, nodes=nodes_of(text.trees))]
    categories, unplaced = categories_of(text, features)
    ensemble = Ensemble(
        features,
        [Channel(0.0, stages[channel::width]) for channel in range(width)],
        classes=classes,
        may_be_missing=features,
        categories=categories,
        unplaced=unplaced,
        has_names=are_names(header.words("feature_names")),
        conventions="lightgbm",
    )
    return _with_last_steps(text, ensemble)


def objective_of(text: ModelText) -> tuple[str, dict[str, str]]:
    """The name and the options in a line such as `objective=binary sigmoid:1`."""
    name, *options = (text.header.words("objective") if "objective" in text.header else []) or ["custom"]
    return name, {key: value for key, _, value in (option.partition(":") for option in options)}


def _with_last_steps(text: ModelText, ensemble: Ensemble) -> Ensemble:
    """The ensemble with its functions `decide` and `probability`, where those are not the default."""
    objective, options = objective_of(text)
    classes, width = ensemble.classes, len(ensemble.channels)
    slope = float(options.get("sigmoid", 1.0))
    text.header.require(0.0 < slope < math.inf, "objective", "has a sigmoid that is not positive")
    # A random forest's raw score is the sum of its trees, and only its answer is their mean.
    rounds = len(text.trees) // width if "average_output" in text.header else 1

    def response(score: Term) -> Term:
        mean = score if rounds == 1 else score / float(rounds)
        if "sqrt" in options:
            return mean * abs(mean)
        return _RESPONSES[objective](mean if slope == 1.0 else slope * mean)

    if classes is None:
        return replace(ensemble, decide=outputs.value_by(response))
    if objective == "multiclass":
        chances = None if rounds == 1 else outputs.softmax_probabilities(response, ensemble)
    elif objective == "multiclassova":
        chances = outputs.independent_probabilities(response, width)
    elif _RESPONSES[objective] is outputs.sigmoid:
        chances = None if slope == rounds == 1 else outputs.binary_probabilities(response)
    else:
        raise unknown_objective("LGBMClassifier", objective)
    ensemble = replace(ensemble, probability=chances)
    if width > 1:
        return replace(ensemble, exceptions=frozenset([ROUNDED_TIES]))
    return replace(ensemble, decide=likeliest(ensemble))
