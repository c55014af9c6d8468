"""A table's rows as a model takes them."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from boosting.rows import Categories, default_feature_names
from hcpn import ModelError
from hcpn_cli.tables.categories import read_codes
from hcpn_cli.tables.matching import columns_for_unnamed, columns_named
from hcpn_cli.tables.numbers import read_numbers
from hcpn_cli.tables.table import Table


@dataclass(frozen=True)
class Wanted:
    """What a model or a net asks of its input."""

    names: Sequence[str]
    may_be_missing: Collection[str]
    categories: Categories

    @property
    def labels(self) -> set[str]:
        return {str(label).strip() for labels in self.categories.values() for label in labels}

    def rows(self, table: Table, only: int | None = None) -> NDArray[np.float64]:
        """All the rows, or just one. A column of categories holds their labels."""
        has_names = list(self.names) != default_feature_names(len(self.names))
        columns = columns_named(table, self.names) if has_names else columns_for_unnamed(table, len(self.names))
        rows = np.empty((len(columns[0].cells), len(columns)))
        if only is not None and only >= len(rows):
            raise ModelError(f"--row is {only}, but the rows of {table.path} are 0 to {len(rows) - 1}")
        if numeric := [position for position, name in enumerate(self.names) if not self.categories.get(name)]:
            rows[:, numeric] = read_numbers(table, [columns[position] for position in numeric])
        for values, name, column in zip(rows.T, self.names, columns, strict=True):
            if self.categories.get(name):
                values[:] = read_codes(table, column, self.categories[name])

        rows = rows if only is None else rows[only : only + 1]
        is_required = [name not in self.may_be_missing for name in self.names]
        for row, position in np.argwhere(np.isnan(rows) & is_required)[:1]:
            raise ModelError(
                f"{table.locate(row + (only or 0), columns[position])}: the value is missing, and this model needs "
                "one: fill it in, or delete the row"
            )
        return rows
