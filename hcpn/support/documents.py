"""What every result has as JSON: its versions, and only the types of JSON."""

from __future__ import annotations

import math
from typing import Any

from hcpn.support.version import __version__

#: The version of every result's `to_dict`. Keys may be added within a version; none changes its meaning.
FORMAT_VERSION = 1


def versioned(content: dict[str, Any]) -> dict[str, Any]:
    """The content as a whole document, with the versions of its format and of hcpn."""
    return {"format_version": FORMAT_VERSION, "hcpn_version": __version__, **content}


def as_json(value: Any) -> Any:
    """A value in the types of JSON: a tuple becomes a list, an infinity "inf" or "-inf", and NaN null."""
    if isinstance(value, dict):
        return {key: as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(as_json, value))
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value
