"""Arrays, sparse matrices and the columns of data frames, as NumPy's plain arrays."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hcpn.errors import ModelError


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


def is_sparse(data: object) -> bool:
    return hasattr(data, "tocsr")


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
