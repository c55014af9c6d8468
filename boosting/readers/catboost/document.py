"""Converting CatBoost's JSON document into an `Ensemble`."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from itertools import compress
from typing import Any

import numpy as np
from msgspec import UNSET

import hcpn
from boosting.model.documents import parsed_json, require, validated
from boosting.model.ensemble import Channel, Ensemble, Label, class_labels
from boosting.readers import outputs
from boosting.readers.catboost.categories import categories_of
from boosting.readers.catboost.counters import tables_of
from boosting.readers.catboost.diagrams import Diagrams
from boosting.readers.catboost.expansion import expanded_nodes
from boosting.readers.catboost.schema import Document, Information, Loss, document_of
from boosting.readers.catboost.trees import nodes_of
from boosting.readers.features import are_names, feature_names
from boosting.readers.nodes import Nodes, stages_of_trees
from boosting.readers.offers import Unlabelled
from boosting.readers.refusals import several_outputs, unknown_objective
from hcpn import Function
from hcpn.net.intakes import Intake
from hcpn.support.errors import ModelError

_CLASSIFYING = ("Logloss", "CrossEntropy", "Focal", "MultiClass", "MultiClassOneVsAll")
_EXPONENTIAL = ("Poisson", "Tweedie")
_PLAIN = (
    *("RMSE", "MAE", "MAPE", "Quantile", "LogLinQuantile", "Expectile", "Huber", "Lq", "LogCosh", "Cox", "SurvivalAft"),
    *("YetiRank", "YetiRankPairwise", "PairLogit", "PairLogitPairwise", "QueryRMSE", "QuerySoftMax", "LambdaMart"),
)
_COLLISIONS = "a label that was not given has the same 32-bit hash as a known one, which CatBoost takes it for"
_LABEL_TYPES: dict[str, type[Label]] = {"Integer": int, "Float": float, "Boolean": bool, "String": str}


def from_file(parsed: Any) -> Ensemble | Unlabelled:
    """Read a parsed file. One with categorical features is read when it is used, and may be given labels."""
    document = document_of(parsed)
    if document.features_info.ctrs and not document.model_info.params:
        raise ModelError(
            "it is a sum of CatBoost models with categorical features, and its JSON may have lost some of their "
            "statistics: give the object, or a .skops file of it"
        )
    read = partial(from_document, document)
    return Unlabelled(read) if document.features_info.categorical_features else read()


def from_document(document: Document, prediction_type: str | None = None) -> Ensemble:
    """Read a document. The default `prediction_type` is that of CatBoost's own estimator for the loss."""
    numeric, categorical = document.features_info.float_features, document.features_info.categorical_features
    ids = {own.flat_feature_index: own.feature_id for kind in (numeric, categorical) for own in kind}
    names = [ids[column] for column in range(len(ids))]
    features = feature_names(names, len(names))

    scale, biases = document.scale_and_bias
    info, width = document.model_info, len(biases)
    loss = _loss(info, width)
    prediction_type = prediction_type or _usual_prediction_type(info, loss)
    if width > 1 and prediction_type != "Class":
        raise several_outputs(f"this CatBoost model with the loss {loss!r}")
    classes = _classes(info, max(2, width)) if prediction_type == "Class" else None

    nodes, intakes = _expanded(document, features, width) if categorical else (nodes_of(document, width), {})
    optional = np.array([feature not in intakes for feature in features], np.bool_)
    stages = stages_of_trees(features, optional, nodes)
    return Ensemble(
        features,
        [
            Channel(0.0, trees, finish=outputs.rescaling(channel + 1, scale, biases[channel]))
            for channel, trees in enumerate(zip(*stages, strict=True))
        ],
        classes=classes,
        may_be_missing=list(compress(features, optional)),
        intakes=intakes,
        has_names=are_names(names),
        joint=width > 1,
        softmax="catboost",
        exceptions=frozenset([_COLLISIONS] if any(own.takes_unseen for own in intakes.values()) else []),
        decide=_decision(info, prediction_type, classes, width),
        probability=outputs.independent_probabilities(outputs.sigmoid, width) if loss == "MultiClassOneVsAll" else None,
    )


def _expanded(document: Document, features: Sequence[str], width: int) -> tuple[Nodes, dict[str, Intake]]:
    """The nodes of a model with categorical features, and those features' intakes."""
    info, tables = document.features_info, tables_of(document)
    columns = [own.flat_feature_index for own in info.categorical_features]
    names = [features[column] for column in columns]
    categories = categories_of(info, tables, names)
    by_column = dict(zip(columns, categories.intakes, strict=True))
    nodes = expanded_nodes(document, width, Diagrams(info, tables, categories), by_column)
    return nodes, dict(zip(names, categories.intakes, strict=True))


def _loss(info: Information, width: int) -> str:
    if info.params is not UNSET:
        loss = info.params.loss_function.type
    else:
        loss = validated(parsed_json(info.loss_function), Loss, "model_info.loss_function").type
    if width > 1 and loss not in _CLASSIFYING:
        raise several_outputs(f"this CatBoost model with the loss {loss!r}")
    if loss not in _CLASSIFYING + _EXPONENTIAL + _PLAIN:
        raise unknown_objective("CatBoost", loss)
    return loss


def _usual_prediction_type(info: Information, loss: str) -> str:
    if loss in _CLASSIFYING:
        return "Class"
    return "Exponent" if loss in _EXPONENTIAL and info.params is not UNSET else "RawFormulaVal"


def _classes(info: Information, count: int) -> Sequence[Label]:
    if (described := info.class_params) is UNSET:
        require(info.multiclass_params is None, "model_info", "has its classes in the form of an old CatBoost")
        return range(count)
    names = described.class_names
    if described.class_to_label != list(range(count)) or max(len(names), described.classes_count) > count:
        raise ModelError(
            "this CatBoost model has classes that were not in its training data, and scores them minus infinity: "
            "leave them out of classes_count and class_names"
        )
    return class_labels(map(_LABEL_TYPES[described.class_label_type], names)) if names else range(count)


def _decision(info: Information, prediction_type: str, classes: Sequence[Label] | None, width: int) -> Function | None:
    """The ensemble's function `decide`. None stands for the default."""
    if classes is None:
        return outputs.value_by(hcpn.exp) if prediction_type == "Exponent" else None
    if width > 1:
        return None
    probability = float(info.binclass_probability_threshold)
    require(0.0 <= probability <= 1.0, "model_info", "has a probability threshold that is not between 0 and 1")
    if probability in (0.0, 1.0):
        return outputs.second_class_above(math.inf if probability else -math.inf, classes)
    return outputs.second_class_above(0.0 - math.log(1.0 / probability - 1.0), classes)
