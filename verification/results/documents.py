"""Results as JSON."""

from __future__ import annotations

import math
from typing import Any

from hcpn import __version__
from hcpn.net.intakes import NONE

#: The version of every result's `to_dict`. Keys may be added within a version; none changes its meaning.
FORMAT_VERSION = 1


def versioned(content: dict[str, Any]) -> dict[str, Any]:
    """The content as a whole document, with the versions of its format and of hcpn."""
    return {"format_version": FORMAT_VERSION, "hcpn_version": __version__, **content}


def unversioned(document: dict[str, Any]) -> dict[str, Any]:
    """The document without its versions, to go inside another one."""
    stamp = versioned({})
    return {key: value for key, value in document.items() if key not in stamp}


def if_any(**entries: Any) -> dict[str, Any]:
    """The entries that are not empty, in the types of JSON."""
    return {key: as_json(value) for key, value in entries.items() if value}


def as_json(value: Any) -> Any:
    """A value in the types of JSON: a tuple becomes a list, an infinity "inf" or "-inf", and NaN null."""
    if isinstance(value, dict):
        return {key: as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(as_json, value))
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value


def with_none_named(row: Any) -> Any:
    """A row by feature, with a label for None, which a model may tell from the missing value that null stands for."""
    return {name: NONE if value is None else value for name, value in row.items()} if isinstance(row, dict) else row
