"""Arrays, sparse matrices and the columns of data frames, as NumPy's plain arrays."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hcpn.support.errors import ModelError


def dense(data: Any, dtype: type | None = None) -> NDArray[Any]:
    """Masked entries and pandas' NA become NaN. None does when the array is cast."""
    array = np.asarray(data, dtype)
    if isinstance(data, np.ma.MaskedArray):
        array = np.where(data.mask, np.nan, array.astype(object))
    if array.dtype == object and (pandas := sys.modules.get("pandas")):  # there is no NA unless it is imported
        array = np.where(pandas.isna(array), np.nan, array)
    return array


def doubles(values: NDArray[Any]) -> NDArray[np.float64]:
    """Complex numbers, dates and durations are refused."""
    return values.astype(np.float64, "C", "same_kind" if values.dtype.kind in "cMm" else "unsafe", copy=False)


def columns_of(frame: Any) -> tuple[list[Any], Callable[[int], Any]]:
    """The names of the columns of a frame of pandas, Arrow or Polars, and a function that gives one by position."""
    if hasattr(frame, "iloc"):
        return list(frame.columns), lambda position: frame.iloc[:, position]
    names = list(getattr(frame, "column_names", frame.columns))
    return names, lambda position: _as_array(frame[names[position]])


def _as_array(column: Any) -> NDArray[Any]:
    """Python's own values, since NumPy would make floats of integers that have a null among them. float32 stays so."""
    is_arrow = hasattr(column, "to_pylist")
    is_single = str(column.type if is_arrow else getattr(column, "dtype", None)) in ("float", "Float32")
    return np.array(column.to_pylist() if is_arrow else list(column), np.float32 if is_single else object)


def is_categorical(column: Any) -> bool:
    return bool(column.dtype.name == "category")


def holds_text(categorical: Any) -> bool:
    return any(isinstance(label, str) for label in categorical.cat.categories)


def distinct(column: Any) -> tuple[list[Any], NDArray[np.intp]]:
    """A column's different values, with None or NaN for a missing one, and each row's position among them."""
    if is_categorical(column):
        used = column.cat.remove_unused_categories().cat
        return [None, *used.categories.tolist()], used.codes.to_numpy(np.intp) + 1
    values = dense(column.astype(object), object).tolist()
    positions = {value: position for position, value in enumerate(dict.fromkeys(values))}
    return list(positions), np.fromiter(map(positions.__getitem__, values), np.intp, len(values))


def is_sparse(data: object) -> bool:
    return hasattr(data, "tocsr")


def are_sparse_with_nan(columns: Sequence[Any]) -> bool:
    """Whether these are all sparse columns of pandas, and one stores a NaN."""
    are_sparse = all(hasattr(column, "sparse") for column in columns)
    return are_sparse and any(np.isnan(column.sparse.sp_values).any() for column in columns)


def filled(matrix: Any, absent: float | None, what: str) -> NDArray[np.float64]:
    """A sparse matrix with `absent` for the entries that it does not store. None refuses a matrix that has any."""
    stored = matrix.tocsr().tocoo()
    is_stored = np.zeros(stored.shape, np.bool_)
    is_stored[stored.row, stored.col] = True
    if is_stored.sum() < stored.nnz:
        raise ModelError(f"{what} stores an entry twice, which libraries read differently: call its sum_duplicates()")
    if absent is None and not is_stored.all():
        raise ModelError(
            f"{what} is a sparse matrix, and the net does not say if an absent entry is missing, as in XGBoost, or 0, "
            "as in the other libraries: compile the model again, or give a dense array"
        )
    table = np.full(stored.shape, absent, np.float64)
    table[stored.row, stored.col] = doubles(stored.data)
    return table
