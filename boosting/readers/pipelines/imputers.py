"""SimpleImputer and MissingIndicator, which single out the value that marks a gap."""

from __future__ import annotations

import math
import numbers
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from boosting.readers.pipelines.dtypes import DOUBLE, ColumnType
from boosting.readers.pipelines.preimages import passing, with_all_numbers, with_point
from boosting.readers.pipelines.tape import Column, Table, Tape
from hcpn.boxes.predicates import Predicates
from hcpn.support.arrays import Flags


def imputed(tape: Tape, imputer: Any, table: Table) -> Table:
    statistics, table = imputer.statistics_, table.typed(table.type)
    if imputer.strategy not in ("most_frequent", "constant") and imputer._fit_dtype.kind != "O":
        tape.take_numbers(table)
        floats = table.type.floating()
        table = table._replace(columns=[own._replace(may_be_none=False, type=floats) for own in table.columns])
    marker, array_type = _noted_marker(tape, imputer.missing_values, table), table.type
    # A column that was empty in training has no statistic, and is left out.
    kept = np.flatnonzero([imputer.keep_empty_features or own == own for own in statistics])
    fills = statistics[kept].astype(getattr(imputer, "_fill_dtype", statistics.dtype))
    fills = fills if array_type.usual == DOUBLE else fills.astype(array_type.usual)
    result = _filled(tape, marker, table.picked(kept), fills.tolist())
    if imputer.add_indicator:
        flags = _flags(tape, marker, table.picked(imputer.indicator_.features_), table.form == "sparse")
        result = result._replace(columns=[*result.columns, *flags.columns])
    return result.typed(array_type)


def indicated(tape: Tape, indicator: Any, table: Table) -> Table:
    """With `error_on_new`, a column that had no gap in training takes none."""
    table = table.typed(table.type)
    marker = _noted_marker(tape, indicator.missing_values, table)
    if indicator.error_on_new and (_is_nan(marker) or _is_na(marker)):
        tape.refuse_missing(table.picked(np.setdiff1d(np.arange(len(table.columns)), indicator.features_)))
    is_sparse = table.form == "sparse" if indicator.sparse == "auto" else indicator.sparse
    return _flags(tape, marker, table.picked(indicator.features_), is_sparse)


def _noted_marker(tape: Tape, marker: Any, table: Table) -> Any:
    """Note what marks a gap, and return it as NumPy rounds it to compare it with the table. Any but NaN refuses NaN."""
    is_value = not (_is_nan(marker) or _is_na(marker))
    if isinstance(marker, numbers.Real) and table.type.times(marker).usual == np.float32:
        marker = float(np.float32(marker))
    if is_value:
        tape.refuse_missing(table)
    for column in table.columns:
        column.takes_none_for("missing" if _is_na(marker) else "category" if marker is None else "unseen")
        if is_value and marker is not None and column.is_raw:
            column.source.markers.append(marker)
        _note_rounding(tape, column, marker)
    return marker


def _note_rounding(tape: Tape, column: Column, constant: Any) -> None:
    """Note if a marker or a fill would be another number in a table of float32.

    A raw column that is float64 keeps the table from being one. So does one of wide integers.
    """
    with np.errstate(over="ignore"):
        if isinstance(constant, numbers.Real) and constant == constant and float(np.float32(constant)) != constant:
            own = column.type.floating()
            tape.round_in(own._replace(deciders=own.deciders & {column.source.position}) if column.is_raw else own)


def _filled(tape: Tape, marker: Any, table: Table, fills: Sequence[Any]) -> Table:
    pairs = list(zip(table.columns, fills, strict=True))
    for column, fill in pairs:
        if column.is_raw and fill is not None and fill == fill:
            column.source.fills.append(fill)
        _note_rounding(tape, column, fill)
        if isinstance(fill, float) and fill % 1 and column.type.narrow.kind != "f" and column.source.markers:
            column.source.needs_floats = True  # a table of integers would cut the fraction off

    def preimage(predicates: Predicates) -> Predicates:
        doubles = np.array([own.source.double_of_fill(fill) for own, fill in pairs])
        return _with_gaps(predicates, marker, table, passing(predicates, doubles[predicates.axis]))

    traits = {"may_be_none": False} if marker is None or _is_na(marker) else {}
    return tape.mapped(table, preimage, may_be_missing=any(map(_is_nan, fills)), **traits)


def _flags(tape: Tape, marker: Any, table: Table, is_sparse: bool) -> Table:
    for column in table.columns:
        column.source.had_none |= marker is None and column.may_be_none

    def preimage(predicates: Predicates) -> Predicates:
        elsewhere = with_all_numbers(predicates, passing(predicates, 0.0))
        elsewhere.passes_missing[:] = passing(predicates, 0.0)
        return _with_gaps(elsewhere, marker, table, passing(predicates, 1.0))

    flags = tape.mapped(tape.dense(table), preimage, is_raw=False, may_be_missing=False, may_be_none=False)
    return (tape.sparse(flags) if is_sparse else flags).typed(ColumnType.fixed(np.bool_))


def _with_gaps(predicates: Predicates, marker: Any, table: Table, passes: Flags) -> Predicates:
    """The predicates, each changed so that a gap passes or fails as given. No text marks a gap among numbers."""
    found = predicates.copy()
    for value in [math.nan, None] if _is_na(marker) else [marker]:
        is_text = value is None or isinstance(value, str)
        can_hold = np.array([_is_nan(value) or is_text == (own.is_raw and own.source.is_text) for own in table.columns])
        rows = can_hold[predicates.axis]
        points = np.array([column.source.double_of(value) for column in table.columns])
        found[rows] = with_point(found[rows], points[predicates.axis[rows]], passes[rows])
    return found


def _is_nan(marker: Any) -> bool:
    return isinstance(marker, float | np.floating) and math.isnan(marker)


def _is_na(marker: Any) -> bool:
    """Whether the marker is pandas' NA, which stands for NaN and None too."""
    return (pandas := sys.modules.get("pandas")) is not None and marker is pandas.NA
