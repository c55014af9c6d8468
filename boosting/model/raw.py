"""Columns of raw values as doubles and back, for the features that have an `Intake`."""

from __future__ import annotations

import math
import sys
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from boosting.model.arrays import dense, doubles
from boosting.model.naming import squeezed
from hcpn.net.intakes import Intake
from hcpn.support.arrays import Reals
from hcpn.support.errors import ModelError
from hcpn.support.wording import abridged


def raw_column(intake: Intake, values: Reals) -> NDArray[Any]:
    """The raw values that doubles stand for, in an array of the type that a user's table would have."""
    if not intake.categories:  # any library takes an integer in a column that it does not use
        return np.zeros(len(values), np.int64) if intake.is_ignored else values
    distinct, which = np.unique(values, return_inverse=True)
    raw = list(map(intake.raw, distinct.tolist()))
    if isinstance(intake.categories[0], int):  # a fraction is unseen like any other, and would make floats of them all
        raw = [intake.cases[-1] if isinstance(own, float) and own == own else own for own in raw]
    return np.array(raw, object if intake.is_coded else None)[which]


class ColumnReader:
    """Reads one column as the model's library does, and refuses what that refuses or the net cannot follow.

    `locate` says where a row is, for a message.
    """

    def __init__(self, feature: str, intake: Intake, locate: Callable[[int], str]) -> None:
        self._feature, self._intake, self._locate = feature, intake, locate

    def read(self, column: Any, *, takes_codes: bool = False) -> Reals:
        """The doubles of an array or a series. With `takes_codes`, floats may stand for text, as its codes."""
        if holds_numbers := column.dtype.kind in "iufb":
            self._check_dtype(np.asarray(column[:0]).dtype)
        if self._intake.is_ignored:
            return np.zeros(len(column))
        if holds_numbers:
            takes_codes &= column.dtype.kind == "f"
            values = doubles(dense(column))
        else:
            cells = np.asarray(column, object).tolist()
            self._check_gaps(cells)
            if self._intake.is_presence:
                return np.array([0.0 if cell == cell else math.nan for cell in cells])
            if self._intake.is_coded and not (takes_codes and all(isinstance(cell, float) for cell in cells)):
                return self._codes(cells)
            values = self._numbers(cells)
        self._check_known(values, takes_codes)
        return values

    def _check_dtype(self, dtype: np.dtype[Any]) -> None:
        if not self._intake.takes_dtype(dtype):
            raise ModelError(
                f"the data has {self._feature!r} as {dtype}, in which the model can compute otherwise than on "
                "doubles, which the net follows: give both of them the column as float64"
            )

    def _check_gaps(self, cells: Sequence[Any]) -> None:
        """scikit-learn's imputers and encoders tell None, NaN and pandas' NA apart."""
        if (self._intake.none == "missing" and not self._intake.is_presence) or set(map(type, cells)) <= {
            str,
            float,
            int,
        }:
            return
        for row, cell in enumerate(cells):
            if _is_na(cell) or (cell is None and self._intake.none == "refused"):
                raise self._error(row, f"is {cell!r}, which this model does not take for a missing value: write NaN")

    def _codes(self, cells: Sequence[Any]) -> Reals:
        codes: dict[Any, float] = dict(zip(self._intake.cases, self._intake.points, strict=True))
        strangers = [cell for cell in dict.fromkeys(cells) if cell not in codes]
        codes |= {cell: self._code_of_stranger(cell, cells) for cell in strangers}
        self._warn_of_lookalikes([cell for cell in strangers if isinstance(cell, str)])
        return np.fromiter(map(codes.__getitem__, cells), np.float64, len(cells))

    def _code_of_stranger(self, cell: Any, cells: Sequence[Any]) -> float:
        if cell is None and self._intake.none == "unseen":
            return self._intake.points[-1]
        if cell is None or _is_na(cell) or cell != cell:
            return math.nan
        if isinstance(cell, str) and self._intake.takes_unseen:
            return self._intake.points[-1]
        raise self._stranger(next(row for row, own in enumerate(cells) if own is cell), cell)

    def _warn_of_lookalikes(self, unseen: Sequence[str]) -> None:
        known = {squeezed(label): label for label in self._intake.categories} if unseen else {}
        if pairs := [f"{text!r} is not {known[squeezed(text)]!r}" for text in unseen if squeezed(text) in known]:
            warnings.warn(f"for {self._feature}, {abridged(pairs)}, so the model takes that as unseen", stacklevel=1)

    def _numbers(self, cells: Sequence[Any]) -> Reals:
        for row, cell in enumerate(cells if self._intake.is_numeric else ()):
            if isinstance(cell, str | bytes):
                raise self._stranger(row, cell)
        for kind in set(map(type, cells)):
            if issubclass(kind, np.number):
                self._check_dtype(np.dtype(kind))
        if self._intake.none == "unseen":
            cells = [self._intake.points[-1] if cell is None else cell for cell in cells]
        try:
            return doubles(dense(np.fromiter(cells, object, len(cells))))
        except (TypeError, ValueError) as error:
            raise ModelError(f"the data must hold only numbers for {self._feature!r}: {error}") from None

    def _check_known(self, values: Reals, takes_codes: bool) -> None:
        if self._intake.takes_any_number:
            return
        points = self._intake.points if takes_codes or self._intake.is_numeric else ()
        for row in np.flatnonzero(~(np.isin(values, points) | np.isnan(values)))[:1]:
            raise self._stranger(row, values.item(row))

    def _stranger(self, row: int, value: object) -> ModelError:
        intake = self._intake
        if isinstance(value, str) != intake.is_coded:
            fault = f"but its categories are {'text' if intake.is_coded else 'numbers'}"
        elif any(squeezed(label) == squeezed(value) for label in intake.categories):
            fault = "which differs from a category in case, spacing or Unicode form: spell it as in training"
        else:
            fault = "and the model refuses an unseen category; it knows"
        return self._error(row, f"is {value!r}, {fault}: {abridged(map(repr, intake.categories))}")

    def _error(self, row: int, fault: str) -> ModelError:
        return ModelError(f"{self._locate(row)}: {self._feature} {fault}")


def _is_na(cell: object) -> bool:
    return (pandas := sys.modules.get("pandas")) is not None and cell is pandas.NA
