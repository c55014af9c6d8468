"""Names for the values of a numeric field. A net declares them as a list: the label of code 0, of code 1, and so on."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

from hcpn.colours import BOOL, INT, REAL, STRING, List, Value
from hcpn.functions import Function, val
from hcpn.net import Net
from hcpn.terms import Term

Labels: TypeAlias = tuple[Value, ...]

_SUFFIX = "_categories"
_LISTS = [List("", sort) for sort in (STRING, INT, REAL, BOOL)]


def declare_labels(field: str, labels: Sequence[Value]) -> Term:
    return val(field + _SUFFIX, list(labels), None if labels else _LISTS[0])


def declared_labels(net: Net) -> dict[str, Labels]:
    """By the name of the field."""
    return {
        declared.name.removesuffix(_SUFFIX): tuple(declared.apply())
        for declared in net.declarations
        if isinstance(declared, Function) and declared.name.endswith(_SUFFIX)
        if not (declared.parameters or declared.may_fail) and declared.body.sort in _LISTS
    }


def label_of(code: float, labels: Labels) -> Value | None:
    return labels[int(code)] if 0 <= code < len(labels) and code == int(code) else None
