"""From a model or a net, and a data file, to a table of predictions."""

from __future__ import annotations

import warnings
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

import boosting
from boosting.readers import to_ensemble
from boosting.rows import default_feature_names
from boosting.signature import Features
from hcpn import ModelError, Net
from hcpn_cli.tables.matching import columns_for_unnamed, columns_named
from hcpn_cli.tables.numbers import read_numbers
from hcpn_cli.tables.table import Table


def predictions(source: Any, data: Table) -> tuple[list[str], list[NDArray[Any]]]:
    """The header and the columns: the prediction, then each class's probability."""
    if isinstance(source, boosting.Ensemble):
        source = boosting.to_net(source)
    answers, classes, probabilities = _fire(source, data) if isinstance(source, Net) else _ask(source, data)
    return ["prediction", *(f"probability_{label}" for label in classes)], [answers, *probabilities.T]


def _ask(model: Any, data: Table) -> tuple[NDArray[Any], Sequence[object], NDArray[np.float64]]:
    ensemble = to_ensemble(model)
    rows = _rows(data, ensemble.features, ensemble.may_be_missing, has_names=hasattr(model, "feature_names_in_"))
    with warnings.catch_warnings(), np.errstate(over="ignore"):
        warnings.filterwarnings("ignore", "X does not have valid feature names")
        try:
            answers = model.predict(rows)
        except ValueError as error:  # scikit-learn's own trees take nothing beyond float32
            raise ModelError(f"the model refuses {data.path}: {error}") from None
        return answers, ensemble.classes or (), model.predict_proba(rows) if ensemble.classes else np.empty((0, 0))


def _fire(net: Net, data: Table) -> tuple[NDArray[Any], Sequence[object], NDArray[np.float64]]:
    features = Features.of(net)
    has_names = list(features.names) != default_feature_names(len(features.names))
    rows = _rows(data, features.names, features.may_be_missing, has_names=has_names)
    classes = net.function("classes")
    if classes is None or net.function("probability") is None:
        return boosting.predict(net, rows), (), np.empty((0, 0))
    return boosting.predict(net, rows), classes.apply(), boosting.predict_proba(net, rows)


def _rows(
    data: Table, features: Sequence[str], may_be_missing: Collection[str], *, has_names: bool
) -> NDArray[np.float64]:
    columns = columns_named(data, features) if has_names else columns_for_unnamed(data, len(features))
    rows = read_numbers(data, columns)
    is_required = ~np.isin(features, list(may_be_missing))
    for row, position in np.argwhere(np.isnan(rows) & is_required)[:1]:
        raise ModelError(
            f"{data.locate(row, columns[position])}: the value is missing, and this model needs one: "
            "fill it in, or delete the row"
        )
    return rows
