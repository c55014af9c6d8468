"""A column of labels as the codes that a model gives them."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from boosting.rows import codes_of
from hcpn import ModelError
from hcpn_cli.tables.numbers import read_numbers
from hcpn_cli.tables.spelling import MISSING
from hcpn_cli.tables.table import Column, Table, listed, quoted


def read_codes(table: Table, column: Column, labels: Sequence[Any]) -> NDArray[np.float64]:
    """NaN for a missing cell and, with a warning, for a label that the model does not know."""
    cells = column.cells.to_pylist()
    distinct = list(dict.fromkeys(cell for cell in cells if isinstance(cell, str)))
    if not any(isinstance(label, str) for label in labels) and any("," in cell for cell in distinct):
        cells = read_numbers(table, [column])[:, 0].tolist()
    elif table.separator:
        meant = untrimmed(distinct, labels)
        cells = [meant.get(cell, cell) for cell in cells]
    codes = codes_of(cells, labels)
    unknown = (row for row in np.flatnonzero(np.isnan(codes)).tolist() if str(cells[row]).lower() not in MISSING)
    if (row := next(unknown, None)) is not None:
        warnings.warn(
            f"{table.locate(row, column)}: the model has no category {quoted(cells[row])}, and takes such a value "
            f"as missing; it knows {listed(labels)}",
            stacklevel=1,
        )
    return codes


def untrimmed(cells: Sequence[str], labels: Sequence[Any]) -> dict[str, str]:
    """The labels of cells that were read without the spaces around them.

    >>> untrimmed(["Private"], [" Private", " State"])
    {'Private': ' Private'}
    """
    wanted = set(cells)
    found: dict[str, str] = {}
    for label in labels:
        if isinstance(label, str) and label.strip() in wanted and found.setdefault(label.strip(), label) != label:
            raise ModelError(
                f"the model's categories {listed([found[label.strip()], label])} differ only in spaces, which are "
                "not read: give the data as Parquet"
            )
    return found
