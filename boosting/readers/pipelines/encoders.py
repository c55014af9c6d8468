"""OneHotEncoder, OrdinalEncoder and TargetEncoder, each as a table of what it gives for every category.

The table is the encoder's own output, so it follows all the options for unknown, rare, missing and dropped levels.
"""

from __future__ import annotations

import copy
import warnings
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.preprocessing import OneHotEncoder, TargetEncoder

from boosting.model.substitution import Lookup, through_lookups
from boosting.readers.pipelines.dtypes import ColumnType
from boosting.readers.pipelines.tape import Column, Table, Tape
from hcpn.boxes.predicates import Predicates


def encoded(tape: Tape, encoder: Any, table: Table) -> Table:
    takes_unseen = getattr(encoder, "handle_unknown", "ignore") != "error"
    known = [own.tolist() for own in encoder.categories_]
    keys = list(map(Column.doubles_of, table.columns, known))
    for column, values, doubles in zip(table.columns, encoder.categories_, keys, strict=True):
        column.takes_none_for("category" if None in values.tolist() else "unseen")
        column.source.holds_objects |= column.is_raw and values.dtype == object
        if not takes_unseen:
            tape.demand(column, doubles[~np.isnan(doubles)].tolist(), takes_missing=bool(np.isnan(doubles).any()))
    inputs = np.repeat(np.arange(len(known)), _widths(encoder))
    outputs = cache(lambda: _outputs(encoder, known, takes_unseen))

    def lookup(output: int) -> Lookup:
        matrix, own = outputs(), keys[inputs[output]]
        stored = slice(*matrix.indptr[output : output + 2])
        results = np.zeros(matrix.shape[0])
        results[matrix.indices[stored]] = matrix.data[stored]
        values, other = results[: len(own)], results[-1] if takes_unseen else 0.0
        is_gap = np.isnan(own)
        is_listed = ~is_gap & (values != other)
        return Lookup(output, own[is_listed], values[is_listed], other, values[is_gap][0] if is_gap.any() else other)

    def preimage(predicates: Predicates) -> Predicates:
        return through_lookups({output: lookup(output) for output in set(predicates.axis.tolist())}, predicates)

    is_one_hot = isinstance(encoder, OneHotEncoder)
    traits = {"is_raw": False, "may_be_none": False, "may_be_missing": not is_one_hot}
    result = tape.mapped(table.picked(inputs.tolist()), preimage, **traits)._replace(form="array")
    result = result.typed(ColumnType.fixed(getattr(encoder, "dtype", None)))
    return tape.sparse(result) if is_one_hot and encoder.sparse_output else result


def _widths(encoder: Any) -> Sequence[int] | int:
    """How many columns the encoder makes of each."""
    if isinstance(encoder, OneHotEncoder):
        return list(encoder._n_features_outs)
    return len(encoder.classes_) if isinstance(encoder, TargetEncoder) and encoder.target_type_ == "multiclass" else 1


def _outputs(encoder: Any, known: Sequence[Sequence[Any]], takes_unseen: bool) -> sparse.csc_array:
    """The encoder's output, where row n has each column's nth category. The last has unseen ones, if it takes them."""
    rows = np.empty((max(map(len, known)) + 1, len(known)), object)
    for column, values in zip(rows.T, known, strict=True):
        column[:] = object() if takes_unseen else values[0]
        column[: len(values)] = values
    alike = copy.copy(encoder)
    alike.sparse_output, alike._sklearn_output_config = True, {}
    with warnings.catch_warnings(action="ignore"), config_context(transform_output="default"):
        output = alike.transform(rows)
    return sparse.csc_array(output.astype(np.float64))
