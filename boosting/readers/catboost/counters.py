"""CatBoost's counters (CTRs): tables of statistics by the hash of some features, and the numbers made of them."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from boosting.model.documents import require, validated
from boosting.readers.catboost.schema import Counter, Document, Element, StoredTable
from hcpn.support.errors import ModelError

#: The key of an empty bucket, which CatBoost exports along with the others.
_EMPTY = 2**64 - 1
_FREQUENCIES, _MEANS = ("Counter", "FeatureFreq"), ("BinarizedTargetMeanValue", "FloatTargetMeanValue")


class Table(NamedTuple):
    #: The values that make a key: whole categorical features, and then the outcomes of splits.
    elements: list[Element]
    keys: NDArray[np.uint64]
    #: A row for each key, and a last row of zeros for any other.
    statistics: NDArray[np.float64]
    denominator: int


def tables_of(document: Document) -> dict[str, Table]:
    """The tables that the counters use, by their identifiers."""
    tables: dict[str, Table] = {}
    for number, counter in enumerate(document.features_info.ctrs):
        where, stored = f"ctrs[{number}]", document.ctr_data or {}
        require(counter.identifier in stored, where, "has no table in ctr_data")
        if counter.identifier not in tables:
            tables[counter.identifier] = _table(counter, stored[counter.identifier], f"the table of {where}")
        table = tables[counter.identifier]
        require(table.elements == counter.elements, where, "has other elements than its table")
        least = counter.target_border_idx + 1 if counter.ctr_type == "Buckets" else 1 + (counter.ctr_type in _MEANS)
        require(table.statistics.shape[1] >= least, where, "needs more statistics than its table has")
    _check_one_table_a_type(document)
    return tables


@np.errstate(all="ignore")
def counter_values(counter: Counter, table: Table) -> NDArray[np.float32]:
    """The counter's value for each key of its table, and last for any other. CatBoost computes it in float32."""
    rows, border = table.statistics, counter.target_border_idx
    if counter.ctr_type in _MEANS:
        count, total = rows[:, 0], rows[:, 1]
    elif counter.ctr_type in _FREQUENCIES:
        count, total = rows[:, 0], np.full(len(rows), table.denominator)
    elif counter.ctr_type == "Buckets":
        count, total = rows[:, border], rows.sum(axis=1)
    else:
        count, total = rows[:, border + 1 if rows.shape[1] > 2 else 1 :].sum(axis=1), rows.sum(axis=1)
    numerator = count.astype(np.float32) + np.float32(counter.prior_numerator)
    ratio = numerator / (total.astype(np.float32) + np.float32(counter.prior_denomerator))
    return (ratio + np.float32(counter.shift)) * np.float32(counter.scale)


def _table(counter: Counter, stored: StoredTable, where: str) -> Table:
    items, stride = stored.hash_map, stored.hash_stride
    require(len(items) % stride == 0, where, "does not end with a whole row")
    keys = validated(items[::stride], list[int], where, strict=False)
    require(len(set(keys)) == len(keys) and all(0 <= key <= _EMPTY for key in keys), where, "has a wrong key")
    columns = [validated(items[column::stride], list[float], where) for column in range(1, stride)]
    hashes = np.array(keys, np.uint64)
    statistics = np.vstack([np.array(columns).T[hashes != _EMPTY], np.zeros(stride - 1)])
    return Table(counter.elements, hashes[hashes != _EMPTY], statistics, stored.counter_denominator)


def _check_one_table_a_type(document: Document) -> None:
    """The JSON names a table by its elements and its type, so of two that differ in their classes it loses one."""
    params, used = document.model_info.params, {counter.ctr_type for counter in document.features_info.ctrs}
    if not params:
        return
    options = params.cat_feature_params
    for descriptions in (options.simple_ctrs, options.combinations_ctrs, *options.per_feature_ctrs.values()):
        binarizations = defaultdict(list)
        for own in (own for own in descriptions if own.ctr_type in used - set(_FREQUENCIES)):
            binarizations[own.ctr_type].append(own.target_binarization)
            if own.target_binarization != binarizations[own.ctr_type][0]:
                raise ModelError(
                    f"this CatBoost model has counters of the type {own.ctr_type} with different target borders, and "
                    "CatBoost exports the statistics of only one: give them the same TargetBorderCount and type"
                )
