"""Cells as the labels that a model knows, in spite of what CSV does to them."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from typing import Any

from boosting.tables.numbers import read_numbers
from boosting.tables.spelling import AMBIGUOUS, MISSING
from boosting.tables.table import Column, Table, listed
from hcpn import ModelError
from hcpn.net.intakes import Intake


def read_categories(table: Table, column: Column, labels: Sequence[Any]) -> list[Any]:
    """A column's labels, with None or NaN for a missing cell."""
    cells = column.cells.to_pylist()
    texts = [cell for cell in dict.fromkeys(cells) if isinstance(cell, str)]
    if not isinstance(labels[0], str) and any("," in text or re.match(AMBIGUOUS, text) for text in texts):
        return list(read_numbers(table, [column])[:, 0].tolist())
    meant = missing_among(texts, labels) | (untrimmed(texts, labels) if table.separator else {})
    return [meant.get(cell, cell) for cell in cells]


def raw_value(intake: Intake, cell: Any) -> Any:
    """A cell as the model is given it. A gap is NaN, and where None is a category, its label stands for it."""
    if cell is None:
        return math.nan
    return None if intake.none == "category" and cell == intake.labels[len(intake.categories)] else cell


def missing_among(texts: Iterable[str], labels: Sequence[Any]) -> dict[str, str | None]:
    """A map to None from each text that spells a missing value, unless a label looks like it.

    >>> missing_among(["NA", "None", "red"], ["none", "red"])
    {'NA': None}
    """
    words = MISSING - {str(label).strip().lower() for label in labels}
    return dict.fromkeys(text for text in texts if text.lower() in words)


def untrimmed(cells: Iterable[str], labels: Sequence[Any]) -> dict[str, str]:
    """The labels of cells that were read without the spaces around them.

    >>> untrimmed(["Private"], [" Private", " State"])
    {'Private': ' Private'}
    """
    wanted = set(cells)
    found: dict[str, str] = {}
    for label in labels:
        if isinstance(label, str) and label.strip() in wanted and found.setdefault(label.strip(), label) != label:
            raise ModelError(
                f"the model's labels {listed([found[label.strip()], label])} differ only in spaces, which are "
                "not read: give the data as Parquet"
            )
    return found
