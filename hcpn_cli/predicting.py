"""From a model or a net, and a data file, to a table of predictions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from boosting.compiler.signature import declared_classes
from boosting.compiler.sources import as_net
from boosting.model.rows import Schema
from boosting.prediction.predict import Predictor
from boosting.readers.features import estimator_features, features_by_position, has_names
from boosting.tables.features import read_inputs, read_rows, sought_for
from boosting.tables.header import Sought
from boosting.tables.table import Table
from hcpn import ModelError, Net

#: The answers, the classes, and a column of probabilities for each.
_Predicted: TypeAlias = tuple[NDArray[Any], Sequence[object], NDArray[np.float64]]
#: Reads the table whose header has these names.
_Reader: TypeAlias = Callable[[Sought], Table]


def predictions(source: Any, read: _Reader) -> tuple[list[str], list[NDArray[Any]]]:
    """The header and the columns: the prediction, then each class's probability."""
    is_pkboost = type(source).__module__.startswith("boosting.pkboost.")
    answers, classes, probabilities = _ask(source, read) if is_pkboost else _fire(as_net(source), read)
    return ["prediction", *(f"probability_{label}" for label in classes)], [answers, *probabilities.T]


def _ask(model: Any, read: _Reader) -> _Predicted:
    """Predict with a PKBoost model itself, which gives the same as its net without the wait for compiling it."""
    names = estimator_features(model)
    schema = Schema(names, names, has_names=has_names(model))
    rows = read_rows(read(sought_for(schema)), schema, model.classes_.tolist())
    with features_by_position():
        return model.predict(rows), model.classes_.tolist(), model.predict_proba(rows)


def _fire(net: Net, read: _Reader) -> _Predicted:
    predictor, classes = net.cached(Predictor), declared_classes(net)
    outcome = predictor.fire(read_inputs(read(sought_for(predictor.features.schema)), net), None)
    if classes is None or net.function("probability") is None:
        return outcome.answers, (), np.empty((0, 0))
    probabilities = outcome.probabilities(net)
    if probabilities.shape[1] != len(classes):
        raise ModelError(f"the net declares {len(classes)} classes, but {probabilities.shape[1]} probabilities")
    return outcome.answers, classes, probabilities
