"""Which column is which: by name, and by position only for a model that has no names."""

from __future__ import annotations

import re
import unicodedata
import warnings
from collections import defaultdict
from collections.abc import Sequence

from hcpn import ModelError
from hcpn_cli.tables.spelling import is_value
from hcpn_cli.tables.table import Column, Table, listed, quoted


def columns_named(table: Table, names: Sequence[str]) -> list[Column]:
    """A column for each name. Case, spaces and underscores count only where columns differ in nothing else."""
    if not table.has_header:
        raise ModelError(f"{table.locate(0)} holds values, not names: add a header line that names {listed(names)}")
    alike = defaultdict(list)
    for column in table.columns:
        alike[_folded(column.name)].append(column)
    found: dict[Column, str] = {}
    missing = []
    for name in names:
        candidates = alike[_folded(name)]
        candidates = [column for column in candidates if column.name == name] or candidates
        if len(candidates) > 1:
            positions = " and ".join(str(column.position) for column in candidates[:2])
            raise ModelError(f"{table.path}: columns {positions} are both named {quoted(name)}: rename one")
        if not candidates:
            missing.append(name)
        elif found.setdefault(candidates[0], name) != name:
            both = f"{quoted(found[candidates[0]])} and {quoted(name)}"
            raise ModelError(f"{table.path}: {candidates[0]} cannot be both {both}: give each its own column")
    if missing:
        header = "its columns are" if table.header_line is None else f"its header, line {table.header_line}, has"
        present = listed(column.name for column in table.columns)
        raise ModelError(f"{table.path} has no column {listed(missing)}: {header} {present}")
    return list(found)


def columns_for_unnamed(table: Table, count: int) -> list[Column]:
    """The columns for a model whose features are x1, x2, ... only for want of names."""
    numbered = {name for column in table.columns if re.fullmatch(r"x\d+", name := _folded(column.name))}
    if numbered and "x0" not in numbered:
        return columns_named(table, [f"x{number}" for number in range(1, count + 1)])
    if numbered and f"x{count}" in numbered:
        raise ModelError(
            f"{table.path} has both x0 and x{count}, and the model has {count} features without names: "
            "remove or rename whichever is not one of them"
        )
    columns = columns_named(table, [f"x{number}" for number in range(count)]) if numbered else _first(table, count)
    used = listed(column.name or column.position for column in columns)
    warnings.warn(f"the model has no feature names, so it gets these columns, in this order: {used}", stacklevel=1)
    return columns


def _first(table: Table, count: int) -> list[Column]:
    columns = [column for column in table.columns if not column.is_index][:count]
    names = [column.name for column in columns]
    if len(columns) < count:
        raise ModelError(f"the model takes {count} features, but {table.path} has columns for {len(columns)}")
    if table.header_line and all(map(is_value, names)) and names != list(map(str, range(count))):
        raise ModelError(
            f"{table.path}, line {table.header_line} may be a header or data: give the file a header of x1 to x{count}"
        )
    return columns


def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).casefold().replace("_", " ").split())
