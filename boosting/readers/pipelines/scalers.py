"""The steps that compute on one number and keep its order: scalers, the binarizer, bins and a branch's weight.

Each is a few of IEEE's operations with a constant, a comparison or a search. These round correctly, so they are
monotone on the doubles too.
"""

from __future__ import annotations

import math
import numbers
from collections.abc import Callable
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.preprocessing import Binarizer, MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler

from boosting.readers.pipelines import encoders
from boosting.readers.pipelines.dtypes import DOUBLE, ColumnType
from boosting.readers.pipelines.preimages import (
    Cuts,
    bisected,
    passing,
    through_cuts,
    through_negation,
    with_all_numbers,
    with_point,
)
from boosting.readers.pipelines.tape import Table, Tape
from boosting.readers.refusals import damaged
from boosting.readers.splits import fold_float32_cast
from hcpn.boxes.predicates import Predicates
from hcpn.support.arrays import Flags, Indices, Reals
from hcpn.support.errors import ModelError

#: The attributes that each scaler computes with, which have an item for each column, or are None.
PARAMETERS = {
    StandardScaler: ("mean_", "scale_"),
    MinMaxScaler: ("min_", "scale_"),
    MaxAbsScaler: ("scale_",),
    RobustScaler: ("center_", "scale_"),
}


def scaled(tape: Tape, scaler: Any, table: Table) -> Table:
    """The arithmetic is the library's own, which differs between versions, dtypes, and dense and sparse tables."""
    kind = next(kind for kind in PARAMETERS if isinstance(scaler, kind))
    arrays = {name: np.asarray(own) for name in PARAMETERS[kind] if (own := getattr(scaler, name, None)) is not None}
    if any(own.shape != (len(table.columns),) or np.isinf(own).any() for own in arrays.values()):
        raise damaged(f"its {kind.__name__} does not have a finite number for each column")
    if np.any(arrays.get("scale_", 1.0) <= 0.0):
        raise damaged(f"its {kind.__name__} has a scale that is not positive")
    precision = table.type.floating()
    applied = partial(_applied, precision.usual, table.form == "sparse")

    def restricted(columns: Indices) -> Any:
        """A scaler of these columns, which checks nothing about the names or the number of its features."""
        alike = kind.__new__(kind)
        vars(alike).update(vars(scaler), **{name: own[columns] for name, own in arrays.items()})
        for name in ("feature_names_in_", "n_features_in_", "_sklearn_output_config"):
            vars(alike).pop(name, None)
        return alike

    def images(columns: Indices, rows: Reals) -> Reals:
        return applied(restricted(columns).transform, rows)

    def cuts(columns: Indices, limits: Reals) -> Reals:
        (guesses,) = applied(restricted(columns).inverse_transform, limits[None])
        return bisected(images, columns, limits, guesses)

    result = _computed(tape, table, precision, cuts).typed(precision)
    if not any(np.isnan(own).any() for own in arrays.values()):
        return result
    # A column that was empty in training has NaN for its statistics, and so for every result.
    (is_lost,) = np.isnan(images(np.arange(len(table.columns)), np.zeros((1, len(table.columns)))))
    return tape.mapped(result, partial(_through_loss, is_lost), may_be_missing=True)


def _applied(dtype: np.dtype[Any], is_sparse: bool, method: Callable[[Any], Any], rows: Reals) -> Reals:
    """What a scaler's method gives for rows that are handed to it in this type and form."""
    with config_context(assume_finite=True, transform_output="default"), np.errstate(all="ignore"):
        rows = rows.astype(dtype)
        if not is_sparse:
            return np.asarray(method(rows), np.float64)
        stored = sparse.csr_array(np.ones_like(rows))
        stored.data = rows.ravel()
        return np.asarray(method(stored).data, np.float64).reshape(rows.shape)


def _through_loss(is_lost: Flags, predicates: Predicates) -> Predicates:
    """The preimages where every value of some columns becomes missing."""
    found, rows = predicates.copy(), is_lost[predicates.axis]
    found[rows] = with_all_numbers(found[rows], found.passes_missing[rows])
    return found


def binarized(tape: Tape, binarizer: Binarizer, table: Table) -> Table:
    if np.ndim(binarizer.threshold):
        raise damaged("its Binarizer has more than one threshold")
    precision = table.type.floating()

    def images(_: Indices, rows: Reals) -> Reals:
        return np.where(rows.astype(precision.usual) > binarizer.threshold, 1.0, 0.0)

    tape.refuse_missing(table)
    result = _computed(tape, tape.dense(table), precision, partial(bisected, images), may_be_missing=False)
    return (tape.sparse(result) if table.form == "sparse" else result).typed(table.type)


def binned(tape: Tape, discretizer: Any, table: Table) -> Table:
    """A value's bin is the number of inner edges up to it."""
    edges = [np.asarray(own[1:-1], np.float64) for own in discretizer.bin_edges_]
    if len(edges) != len(table.columns) or not all((np.diff(own) >= 0.0).all() for own in edges):
        raise damaged("its KBinsDiscretizer does not have rising edges for each column")
    precision = ColumnType.fixed(discretizer.dtype) if discretizer.dtype else table.type.floating()
    counts, flat = np.array(list(map(len, edges))), np.concatenate([*edges, [math.inf]])

    def cuts(columns: Indices, limits: Reals) -> Reals:
        bins = np.floor(limits).clip(-1, counts[columns]).astype(np.intp)
        last = np.nextafter(flat[(np.cumsum(counts) - counts)[columns] + bins], -math.inf)
        last = fold_float32_cast(last) if precision.usual == np.float32 else last
        return np.where(bins < 0, math.nan, np.where(bins == counts[columns], math.inf, last))

    tape.take_numbers(table)
    tape.refuse_missing(table)
    bins = tape.mapped(table, partial(through_cuts, cuts), is_raw=False, may_be_missing=False, may_be_none=False)
    if discretizer.encode != "ordinal":
        bins = encoders.encoded(tape, discretizer._encoder, bins)
    return bins.typed(precision)


def weighted(tape: Tape, weight: Any, table: Table) -> Table:
    """The output of a branch, times its item of `transformer_weights`. Each column of a frame has its own type."""
    if not (isinstance(weight, numbers.Real) and math.isfinite(weight)):
        raise ModelError(f"transformer_weights must be finite numbers, not {weight!r}")
    runs = [Table(list(run), table.form) for _, run in groupby(table.columns, lambda column: column.type)]
    return table._replace(columns=[column for run in runs for column in _multiplied(tape, weight, run).columns])


def _multiplied(tape: Tape, weight: Any, table: Table) -> Table:
    product = table.type.times(weight)
    precision = product.floating().usual
    if product.usual.kind in "iu" and product.usual.itemsize < DOUBLE.itemsize and abs(weight) > 1:
        raise ModelError(f"the weight {weight} can overflow its branch's {product.usual}: make it {float(weight)}")

    def images(_: Indices, rows: Reals) -> Reals:
        return np.asarray(rows.astype(precision) * abs(weight), np.float64)

    if weight == 0:
        tape.take_numbers(table)
        result = tape.mapped(table, _through_zero, is_raw=False, may_be_none=False)
    else:
        result = _computed(tape, table, product, partial(bisected, images))
    return (tape.mapped(result, through_negation) if weight < 0 else result).typed(product)


def _through_zero(predicates: Predicates) -> Predicates:
    """Zero times infinity is NaN."""
    found = with_all_numbers(predicates, passing(predicates, 0.0))
    return with_point(with_point(found, math.inf, found.passes_missing), -math.inf, found.passes_missing)


def _computed(tape: Tape, table: Table, precision: ColumnType, cuts: Cuts, **traits: Any) -> Table:
    """Record arithmetic that is done in this type."""
    tape.take_numbers(table)
    tape.round_in(precision)
    for column in table.columns:
        column.source.is_operand |= column.is_raw
    return tape.mapped(table, partial(through_cuts, cuts), is_raw=False, may_be_none=False, **traits)
