"""From a data file to a saved PKBoost model."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

import boosting
from boosting.tables.labels import read_labels
from boosting.tables.numbers import read_numbers
from boosting.tables.spelling import TRUTH
from boosting.tables.table import Column, Table, listed, quoted
from hcpn import ModelError
from hcpn_cli.terminal import show, tell

_ADVICE_ON_TEXT = ": code the column as numbers, or leave it out with --ignore"


def train_and_save(
    data: Table,
    validation: Table | None,
    target: str,
    ignored: Sequence[str],
    pos_label: str | None,
    parameters: Mapping[str, Any],
    output: Path,
) -> None:
    (target_column,) = data.columns_named([target])
    labels = read_labels(data, target_column)
    counts = _two_classes(data, target_column, labels)
    names = _feature_names(data, [target_column, *data.columns_named(ignored)])
    features = _features(data, names)
    eval_set = None
    if validation is not None:
        eval_set = (_features(validation, names), _validation_labels(validation, target_column.name, list(counts)))

    positive = None if pos_label is None else _class_spelled(pos_label, list(counts))
    model = boosting.PKBoostClassifier(pos_label=positive, **parameters).fit(features, labels, eval_set=eval_set)
    model.save(output)
    show(f"Rows: {len(labels):,} ({', '.join(f'{count:,} of class {quoted(c)}' for c, count in counts.items())})")
    show(f"Features: {len(names):,} ({listed(names)})")
    show(f"Trees: {model.n_estimators_:,}")
    if model.best_score_ is not None:
        show(f"Validation PR-AUC: {model.best_score_:.4f}")
    elif model.early_stopping:
        tell("There are too few rows to hold some out, so training did not stop early")
    show(f"Wrote {output}")


def _two_classes(table: Table, column: Column, labels: NDArray[Any]) -> dict[Any, int]:
    """The number of rows of each class."""
    classes, first_rows, counts = np.unique(labels, return_index=True, return_counts=True)
    if len(classes) == 1:
        raise ModelError(f"{table.path}: {column} has only one class, {listed(classes.tolist())}: training needs two")
    if len(classes) > 2:
        rarest = counts.argmin()
        raise ModelError(
            f"{table.locate(first_rows[rarest], column)}: {quoted(classes.tolist()[rarest])} is one of "
            f"{len(classes):,} classes ({listed(classes.tolist())}), and training takes two"
        )
    return dict(zip(classes.tolist(), counts.tolist(), strict=True))


def _class_spelled(text: str, classes: Sequence[Any]) -> Any:
    for label in classes:
        if text == str(label) or (isinstance(label, bool) and TRUTH.get(text.lower()) is label):
            return label
    raise ModelError(f"--pos-label is {quoted(text)}, but the classes are {listed(classes)}")


def _feature_names(table: Table, excluded: Sequence[Column]) -> list[str]:
    names = []
    for column in table.columns:
        if column in excluded:
            continue
        if column.is_index:
            tell(f"{table.path}: {column} is a row index, so it is not a feature")
        elif column.name:
            names.append(column.name)
        else:
            raise ModelError(f"{table.path}: {column} has no name in the header: name it, or delete it")
    if not names:
        raise ModelError(f"{table.path} has no column left to be a feature")
    return names


def _features(table: Table, names: Sequence[str]) -> pa.Table:
    rows = read_numbers(table, table.columns_named(names), _ADVICE_ON_TEXT)
    return pa.table(list(rows.T), names=names)


def _validation_labels(table: Table, target: str, classes: Sequence[Any]) -> NDArray[Any]:
    (column,) = table.columns_named([target])
    labels = read_labels(table, column, classes)
    for row, label in enumerate(labels.tolist()):
        if label not in classes:
            raise ModelError(
                f"{table.locate(row, column)}: {quoted(label)} is not a class of the training data ({listed(classes)})"
            )
    _two_classes(table, column, labels)
    return labels
