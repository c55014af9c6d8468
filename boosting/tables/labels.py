"""A column as class labels, which keep their kind: whole numbers, truth values or text."""

from __future__ import annotations

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from boosting.tables.categories import untrimmed
from boosting.tables.spelling import MISSING, TRUTH
from boosting.tables.table import Column, Table, is_text
from hcpn import ModelError

#: "None" and "missing" are fair names for a class.
_NO_LABEL = MISSING - {"none", "missing"}
#: A leading zero makes 007 a code, not a number.
_NUMBER = re.compile(r"(?i)[+-]?(0|[1-9][0-9]*)(\.[0-9]*)?(e[+-]?[0-9]{1,2})?")


def read_labels(table: Table, column: Column, classes: Sequence[object] = ()) -> NDArray[Any]:
    """A column's class labels.

    CSV cannot tell the text "1" from the number, so there a cell that spells one of `classes` is that class.
    """
    cells = column.cells.cast(pa.large_string()) if is_text(column.cells) else column.cells
    kind = cells.type
    tests = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_boolean, pa.types.is_null)
    if not is_text(cells) and not any(test(kind) for test in tests):
        raise ModelError(f"{table.path}: {column} holds {kind}, but a label is a number, a truth value or text")
    distinct = pc.unique(cells)
    codes = pc.index_in(cells, distinct).to_numpy()
    labels = distinct.to_pylist()
    known = untrimmed(labels, classes) if table.separator else {}
    is_absent = np.array([label not in known and _is_absent(label, table) for label in labels])[codes]
    if is_absent.any():
        raise ModelError(
            f"{table.locate(int(is_absent.argmax()), column)} has no label: give it one, or delete the row "
            f"(rows with no label: {is_absent.sum():,} of {len(codes):,})"
        )
    if table.separator:
        labels = [known.get(label, label) for label in labels] if known else _typed(labels)
    found: NDArray[Any] = _as_array(labels)[codes]
    return found


def _is_absent(label: object, table: Table) -> bool:
    """Whether a label is missing. Parquet has a null of its own, so there NA is a word like any other."""
    if isinstance(label, str):
        return label.lower() in _NO_LABEL if table.separator else not label.strip()
    return label is None or label != label


def labels_from(words: list[str]) -> list[Any]:
    """The labels that a column with these cells would have."""
    return list(_as_array(_typed(words)).tolist())


def _typed(words: list[str]) -> list[Any]:
    """Truth values or numbers, if that is what all the words spell."""
    if all(word.lower() in TRUTH for word in words):
        return [TRUTH[word.lower()] for word in words]
    return list(map(Decimal, words)) if all(map(_NUMBER.fullmatch, words)) else words


def _as_array(labels: list[Any]) -> NDArray[Any]:
    """The labels as an array. Whole reals become integers, since pandas writes 1.0 for 1 in a column with gaps."""
    if isinstance(labels[0], str):
        return np.array(labels, dtype=object)
    if isinstance(labels[0], bool):
        return np.array(labels, dtype=bool)
    is_whole = all(abs(label) < 2**63 and label == int(label) for label in labels)
    return np.array(list(map(int if is_whole else float, labels)))
