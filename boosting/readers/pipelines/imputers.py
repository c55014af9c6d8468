"""SimpleImputer and MissingIndicator, which single out the value that marks a gap."""

from __future__ import annotations

import math
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from boosting.readers.pipelines.preimages import passing, with_all_numbers, with_point
from boosting.readers.pipelines.tape import Table, Tape
from hcpn.boxes.predicates import Predicates
from hcpn.support.arrays import Flags


def imputed(tape: Tape, imputer: Any, table: Table) -> Table:
    marker, statistics = imputer.missing_values, imputer.statistics_
    if imputer.strategy not in ("most_frequent", "constant") and imputer._fit_dtype.kind != "O":
        tape.take_numbers(table)
        table = Table([own._replace(may_be_none=False) for own in table.columns], table.form).typed(table.float_dtype)
    _note_marker(tape, marker, table)
    # A column that was empty in training has no statistic, and is left out.
    kept = np.flatnonzero([imputer.keep_empty_features or own == own for own in statistics])
    fills = statistics[kept].astype(getattr(imputer, "_fill_dtype", statistics.dtype))
    fills = fills if table.dtype == np.float64 else fills.astype(table.dtype)
    result = _filled(tape, marker, table.picked(kept), fills.tolist())
    if imputer.add_indicator:
        flags = _flags(tape, marker, table.picked(imputer.indicator_.features_), table.form == "sparse")
        result = result._replace(columns=[*result.columns, *flags.columns])
    return result.typed(table.dtype)


def indicated(tape: Tape, indicator: Any, table: Table) -> Table:
    """With `error_on_new`, a column that had no gap in training takes none."""
    marker = indicator.missing_values
    _note_marker(tape, marker, table)
    if indicator.error_on_new and (_is_nan(marker) or _is_na(marker)):
        tape.refuse_missing(table.picked(np.setdiff1d(np.arange(len(table.columns)), indicator.features_)))
    is_sparse = table.form == "sparse" if indicator.sparse == "auto" else indicator.sparse
    return _flags(tape, marker, table.picked(indicator.features_), is_sparse)


def _note_marker(tape: Tape, marker: Any, table: Table) -> None:
    """Where something else marks a gap, NaN is refused."""
    is_value = not (_is_nan(marker) or _is_na(marker))
    if is_value:
        tape.refuse_missing(table)
    for column in table.columns:
        column.takes_none_for("missing" if _is_na(marker) else "category" if marker is None else "unseen")
        if is_value and marker is not None and column.is_raw:
            column.source.markers.append(marker)


def _filled(tape: Tape, marker: Any, table: Table, fills: Sequence[Any]) -> Table:
    doubles = np.array([column.source.double_of(fill) for column, fill in zip(table.columns, fills, strict=True)])
    for column, fill in zip(table.columns, fills, strict=True):
        if column.is_raw and fill is not None and fill == fill:
            column.source.fills.append(fill)

    def preimage(predicates: Predicates) -> Predicates:
        return _with_gaps(predicates, marker, table, passing(predicates, doubles[predicates.axis]))

    traits = {"may_be_none": False} if marker is None or _is_na(marker) else {}
    return tape.mapped(table, preimage, may_be_missing=bool(np.isnan(doubles).any()), **traits)


def _flags(tape: Tape, marker: Any, table: Table, is_sparse: bool) -> Table:
    def preimage(predicates: Predicates) -> Predicates:
        elsewhere = with_all_numbers(predicates, passing(predicates, 0.0))
        elsewhere.passes_missing[:] = passing(predicates, 0.0)
        return _with_gaps(elsewhere, marker, table, passing(predicates, 1.0))

    flags = tape.mapped(tape.dense(table), preimage, is_raw=False, may_be_missing=False, may_be_none=False)
    return (tape.sparse(flags) if is_sparse else flags).typed(np.bool_)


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
