"""Converting XGBoost's document, of a `.json` or `.ubj` file or of a Booster, into an `Ensemble`."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from msgspec import UNSET

import hcpn
from boosting.model.documents import damaged_at, require
from boosting.model.ensemble import ROUNDED_TIES, Channel, Ensemble
from boosting.model.rules import Stage
from boosting.readers import outputs
from boosting.readers.features import are_names, feature_names
from boosting.readers.nodes import stages_of_trees
from boosting.readers.refusals import several_outputs, unknown_objective
from boosting.readers.xgboost.categories import categories_of
from boosting.readers.xgboost.objectives import BINARY, MULTICLASS, OBJECTIVES
from boosting.readers.xgboost.schema import Document, Forest, Learner, document_of, singles, wrapper_note
from boosting.readers.xgboost.trees import nodes_of
from hcpn import Function

_LEAST_PROBABILITY = np.float32(1e-6)


class Wrapper(NamedTuple):
    """The settings by which a scikit-learn wrapper predicts otherwise than the Booster in it."""

    is_classifier: bool
    missing: float


def from_file(parsed: Any) -> Ensemble:
    """Read a parsed file as the object that saved it: a wrapper if that left its note, and otherwise a Booster."""
    document = document_of(parsed)
    if (text := document.learner.attributes.scikit_learn) is UNSET:
        return from_document(document, None)
    note = wrapper_note(text)
    missing = math.nan if note.missing is None else note.missing
    return from_document(document, Wrapper(note.estimator_type == "classifier", missing))


@np.errstate(all="ignore")  # what is not finite is refused later
def from_document(document: Document, wrapper: Wrapper | None) -> Ensemble:
    learner = document.learner
    sizes, objective = learner.learner_model_param, learner.objective.name
    if objective not in OBJECTIVES:
        raise unknown_objective("XGBoost", objective)
    width = max(1, sizes.num_class)
    if sizes.num_target > 1 or (width > 1 and objective not in MULTICLASS):
        raise several_outputs("this XGBoost model")
    features = feature_names(learner.feature_names, sizes.num_feature)
    starts = _starts(sizes.base_score, objective, width, document.version.tolist())
    joint = learner.gradient_booster.forest.trees[0].tree_param.size_leaf_vector > 1
    stages = _stages(learner, features, starts, joint, wrapper)
    is_classifier = wrapper.is_classifier if wrapper else objective in BINARY + MULTICLASS
    decide, probability = _last_steps(objective, is_classifier, width)
    return Ensemble(
        features,
        list(map(Channel, starts, stages)),
        classes=range(max(2, width)) if is_classifier else None,
        may_be_missing=features,
        categories=categories_of(document, features),
        has_names=are_names(learner.feature_names),
        conventions="xgboost",
        float32=True,
        joint=joint,
        decide=decide,
        probability=probability,
        float32_probabilities=is_classifier,
        softmax="numpy" if objective == "multi:softmax" else "c",
        exceptions=frozenset([ROUNDED_TIES] if objective == "multi:softprob" else []),
    )


def unweighted(document: Document, wrapper: Wrapper | None) -> tuple[Ensemble, list[list[float]]] | None:
    """Read a DART model with unit weights, and return it with the weights of each channel's trees.

    None if the model is no DART. The document is changed.
    """
    booster = document.learner.gradient_booster
    if (weights := booster.weights) is None:
        return None
    booster.forest.weight_drop = np.ones_like(weights)
    ensemble = from_document(document, wrapper)
    return ensemble, [
        weights[ensemble.joint | (booster.forest.tree_info == channel)][: len(stages)].tolist()
        for channel, stages in enumerate(ensemble.tables)
    ]


def _stages(
    learner: Learner, features: Sequence[str], starts: Sequence[float], joint: bool, wrapper: Wrapper | None
) -> list[list[Stage]]:
    """The stages of each channel. After early stopping a wrapper uses the best rounds, and a Booster all."""
    booster, width, best = learner.gradient_booster, len(starts), learner.attributes.best_iteration
    trees, owners = booster.forest.trees, booster.forest.tree_info
    require(len(owners) == len(trees), "tree_info", f"has {len(owners)} items, not {len(trees)}")
    require(((owners >= 0) & (owners < width)).all(), "tree_info", f"is not all between 0 and {width - 1}")
    if wrapper and best is not UNSET:
        trees = trees[: _tree_count(booster.forest, best + 1, width)]
        require(trees, "best_iteration", "leaves no trees")
    # The channels that each tree adds to.
    channels = np.tile(np.arange(width), (len(trees), 1)) if joint else owners[: len(trees), None]

    nodes = nodes_of(trees, channels.shape[1], wrapper.missing if wrapper else math.nan)
    values = nodes.values
    if wrapper and booster.name == "dart":  # it predicts each tree from the start, and then subtracts the start
        start = np.array(starts, np.float32)[channels].repeat(nodes.sizes, axis=0)
        values = (values + start) - start
    if (weights := booster.weights) is not None:
        values = values * weights[: len(trees), None].repeat(nodes.sizes, axis=0)

    stages: list[list[Stage]] = [[] for _ in starts]
    by_tree = stages_of_trees(features, optional=True, nodes=nodes._replace(values=values))
    for its_channels, its_stages in zip(channels.tolist(), by_tree, strict=True):
        for channel, stage in zip(its_channels, its_stages, strict=True):
            stages[channel].append(stage)
    return stages


def _tree_count(forest: Forest, rounds: int, width: int) -> int:
    """The number of trees that the first rounds made."""
    if forest.iteration_indptr is None:
        return rounds * width * (forest.gbtree_model_param.num_parallel_tree or 0)
    ends: list[int] = forest.iteration_indptr.tolist()
    require(rounds < len(ends), "iteration_indptr", "ends before the best iteration")
    require(0 <= ends[rounds] <= len(forest.trees), "iteration_indptr", "names a tree that does not exist")
    return ends[rounds]


def _starts(base_score: str, objective: str, width: int, version: list[int]) -> list[float]:
    """The score at which each channel starts."""
    try:
        scores = singles(np.array(base_score.strip("[]").split(","), np.float64))
    except ValueError:
        raise damaged_at("base_score", "is not a list of numbers") from None
    require(len(scores) in (1, width), "base_score", f"has {len(scores)} items, not {width}")
    start, response, _ = OBJECTIVES[objective]
    if response is outputs.sigmoid and version >= [3, 2]:
        scores = scores.clip(_LEAST_PROBABILITY, np.float32(1.0) - _LEAST_PROBABILITY)
    return [start(score) for score in np.broadcast_to(scores, width)]


def _last_steps(objective: str, is_classifier: bool, width: int) -> tuple[Function | None, Function | None]:
    """The ensemble's functions `decide` and `probability`. None stands for the default."""
    _, response, tie = OBJECTIVES[objective]
    if objective in MULTICLASS:
        if not is_classifier or width == 1:
            raise several_outputs(f"an XGBoost regressor with the objective {objective!r}")
        return None, None
    if not is_classifier:
        is_plain = response is outputs.identity
        return None if is_plain else outputs.value_by(lambda score: hcpn.to_single(response(score))), None
    if tie is None:
        raise unknown_objective("XGBClassifier", objective)
    probability = None if response is outputs.sigmoid else outputs.binary_probabilities(response)
    return outputs.second_class_above(tie, (0, 1)), probability
