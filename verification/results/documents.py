"""Results as JSON."""

from __future__ import annotations

from typing import Any

from hcpn.net.intakes import NONE
from hcpn.support.documents import FORMAT_VERSION, as_json, versioned

__all__ = ["FORMAT_VERSION", "as_json", "if_any", "unversioned", "versioned", "with_none_named"]


def unversioned(document: dict[str, Any]) -> dict[str, Any]:
    """The document without its versions, to go inside another one."""
    stamp = versioned({})
    return {key: value for key, value in document.items() if key not in stamp}


def if_any(**entries: Any) -> dict[str, Any]:
    """The entries that are not empty, in the types of JSON."""
    return {key: as_json(value) for key, value in entries.items() if value}


def with_none_named(row: Any) -> Any:
    """A row by feature, with a label for None, which a model may tell from the missing value that null stands for."""
    return {name: NONE if value is None else value for name, value in row.items()} if isinstance(row, dict) else row
