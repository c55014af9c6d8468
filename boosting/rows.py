"""Users' data as rows of doubles, in the order of a model's features."""

from __future__ import annotations

import sys
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hcpn.errors import ModelError
from hcpn.flattening import abridged


def default_feature_names(count: int) -> list[str]:
    return [f"x{number}" for number in range(1, count + 1)]


def as_rows(
    data: Any, features: Sequence[str], what: str = "X", *, may_be_missing: Collection[str] = ()
) -> NDArray[np.float64]:
    """A table as an array, with NaN for a missing value. A data frame's columns go by name if the features have any."""
    if hasattr(data, "columns"):
        columns = list(data.columns)
        if set(features) <= set(columns) or list(features) != default_feature_names(len(features)):
            data = np.asarray(data)[:, _positions(columns, features, what)]
    try:
        dense = _dense(data)
        rows = dense.astype(np.float64, casting="same_kind" if dense.dtype.kind == "c" else "unsafe")
    except (TypeError, ValueError, OverflowError) as error:
        raise ModelError(f"{what} must hold only numbers, in rows of equal length: {error}") from None
    if rows.ndim != 2:
        raise ModelError(f"{what} must have a row for each input, but its shape is {rows.shape}: write [row] for one")
    if rows.shape[1] != len(features):
        raise ModelError(
            f"{what} has {rows.shape[1]} values a row, but the model takes {len(features)}: {abridged(features)}"
        )
    for row, column in np.argwhere(np.isnan(rows) & [feature not in may_be_missing for feature in features])[:1]:
        limit = f"missing values only for {abridged(may_be_missing)}" if may_be_missing else "no missing values"
        raise ModelError(f"{what} has NaN for {features[column]} in row {row}, and the model takes {limit}")
    return rows


def as_row(sample: Any, features: Sequence[str], *, may_be_missing: Collection[str] = ()) -> tuple[float, ...]:
    """One input, given as a sequence, a mapping or series by feature name, or a table of one row."""
    if isinstance(sample, Mapping) or (hasattr(sample, "keys") and not hasattr(sample, "columns")):
        names = list(sample.keys())
        sample = [sample[names[position]] for position in _positions(names, features, "the sample")]
    is_table = np.asarray(sample, dtype=object).ndim == 2
    rows = as_rows(sample if is_table else [sample], features, "the sample", may_be_missing=may_be_missing)
    if len(rows) != 1:
        raise ModelError(f"the sample must be one row, not {len(rows)}")
    return tuple(rows[0].tolist())


def _dense(data: Any) -> NDArray[Any]:
    """Masked entries and pandas' NA become NaN. None does when the array is cast."""
    dense = np.asarray(data.toarray() if hasattr(data, "toarray") else data)
    if np.ma.is_masked(data):
        dense = np.where(data.mask, np.nan, dense.astype(object))
    if dense.dtype == object and (pandas := sys.modules.get("pandas")):  # there is no NA unless it is imported
        dense = np.where(pandas.isna(dense), np.nan, dense)
    return dense


def _positions(names: list[Any], features: Sequence[str], what: str) -> list[int]:
    positions = {name: position for position, name in enumerate(names)}
    missing = [feature for feature in features if feature not in positions]
    if not missing:
        if len(positions) < len(names):
            raise ModelError(f"{what} has two columns of the same name")
        return [positions[feature] for feature in features]
    is_unnamed = list(features) == default_feature_names(len(features)) and len(missing) == len(features)
    if is_unnamed or not any(isinstance(name, str) for name in names):  # only the order can be meant
        return list(range(len(names)))
    raise ModelError(f"{what} has no value for {abridged(map(repr, missing))}")
