"""Which of a CSV file's first rows is its header: the one that holds the names that are sought."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from itertools import pairwise, takewhile
from pathlib import Path
from typing import NamedTuple

from boosting.model.naming import pair
from boosting.tables.spelling import is_value
from boosting.tables.table import listed
from hcpn import ModelError


class Row(NamedTuple):
    first_line: int
    last_line: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return list(filter(None, self.cells))


class Sought(NamedTuple):
    """The names of the columns that are needed."""

    names: Sequence[str]
    #: Whether they are x1, x2, ..., so that a file may have other names for them or none.
    may_be_absent: bool = False
    #: Words that are values, as the labels of categories are.
    labels: Collection[str] = ()

    def is_value(self, cell: str) -> bool:
        return is_value(cell) or cell in self.labels


def row_with_names(rows: Sequence[Row], names: Sequence[str]) -> Row | None:
    """The first row that holds all the names. A name alone on its line may be a title, so other rows are preferred."""
    rows = sorted((row for row in rows if len(row.cells) >= len(names)), key=lambda row: len(row.filled) == 1)
    return next((row for row in rows if all(pair(names, row.cells))), None)


def find_header(path: Path, rows: Sequence[Row], sought: Sought) -> Row | None:
    """The header, or None if the file has none and needs none. The rows above it are a title."""
    header = row_with_names(rows, sought.names)
    if header is None:
        if not sought.may_be_absent:
            raise _no_header(path, rows, sought.names)
        header = _row_with_other_names(path, rows, sought)
    if header and header is not rows[-1]:
        position = rows.index(header)
        for row in rows[:position]:
            if _is_like(row, rows[position + 1], sought):
                raise ModelError(
                    f"{path}, line {row.first_line} looks like data, but is above the header, line "
                    f"{header.first_line}: move the header to the top, or delete what is above it"
                )
    return header


def _no_header(path: Path, rows: Sequence[Row], names: Sequence[str]) -> ModelError:
    best = max(rows, key=lambda row: (sum(map(bool, pair(names, row.cells))), not any(map(is_value, row.cells))))
    missing = [name for name, found in zip(names, pair(names, best.cells), strict=True) if not found]
    if len(missing) == len(names) and any(map(is_value, best.cells)):
        return ModelError(
            f"{path}, line {best.first_line} holds values, not names: add a header line that names {listed(names)}"
        )
    return ModelError(
        f"{path} has no column {listed(missing)}: its header, line {best.first_line}, has {listed(best.filled)}"
    )


def _row_with_other_names(path: Path, rows: Sequence[Row], sought: Sought) -> Row | None:
    """For columns that go by their order: the row of words above the first values, or pandas' 0, 1, 2."""
    count, numbers = len(sought.names), map(str, range(len(rows[0].cells)))
    worded = [row for row in rows if len(row.filled) >= count and not any(map(sought.is_value, row.filled[:count]))]
    if worded:
        above_values = (row for row, below in pairwise(rows) if sum(map(sought.is_value, below.cells)) >= count)
        return next((row for row in above_values if row in worded), worded[0])
    first, *others = rows
    counted = len(list(takewhile(bool, map(str.__eq__, first.filled, numbers))))
    if counted >= max(count, 3) and (not first.cells[0] or any("." in cell for row in others for cell in row.cells)):
        return first
    columns = zip(first.cells, others[0].cells if others else (), strict=False)
    if counted >= count or any(own and not sought.is_value(own) and sought.is_value(below) for own, below in columns):
        raise ModelError(
            f"{path}, line {first.first_line} may be a header or data: give the file a header of x1 to x{count}"
        )
    return None


def _is_like(row: Row, data: Row, sought: Sought) -> bool:
    """Whether a row has values, and no words, where a row of data has its values."""
    cells = [own for own, other in zip(row.cells, data.cells, strict=False) if own and sought.is_value(other)]
    return len(cells) >= min(2, len(data.cells)) and all(map(sought.is_value, cells))
