"""Names for the values of a numeric field. A net declares them as a list: the label of code 0, of code 1, and so on."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import TypeAlias

from hcpn.net.net import Net
from hcpn.terms.colours import BOOL, INT, REAL, STRING, UNIT, ColourSet, List, Product, Value
from hcpn.terms.evaluation import evaluate
from hcpn.terms.functions import Function
from hcpn.terms.references import val
from hcpn.terms.term import Term

Labels: TypeAlias = tuple[Value, ...]

_SUFFIX = "_categories"
_OWNERS = "categories_by_feature"
_LISTS = [List("", sort) for sort in (STRING, INT, REAL, BOOL)]


def declare_labels(field: str, labels: Sequence[Value]) -> Term:
    return val(field + _SUFFIX, list(labels), None if labels else _LISTS[0])


def declare_owners(lists: Mapping[str, Term]) -> list[Term]:
    """The declaration that pairs each feature's name with its list, if a `.cpn` file would lose that link.

    Such a file respells a name that is no identifier, and gives an empty list no type. That is `()` in the tuple.
    """
    known = {feature: labels for feature, labels in lists.items() if evaluate(labels)}
    if len(known) == len(lists) and all(re.fullmatch("[A-Za-z][A-Za-z0-9_]*", feature) for feature in lists):
        return []
    return [val(_OWNERS, tuple(item for feature in lists for item in (feature, known.get(feature, ()))))]


def labels_by_feature(net: Net, fields: Mapping[str, str]) -> dict[str, Labels]:
    """The declared labels of each feature. `fields` maps a feature to its field, whose name may differ."""
    owners = net.function(_OWNERS)
    if owners and not (owners.parameters or owners.may_fail) and _is_table(owners.body.sort):
        items = owners.apply()
        return {feature: labels for feature, labels in zip(items[::2], items[1::2], strict=True) if feature in fields}
    declared = net.cached(declared_labels)
    stems = {name: name if name in declared else field for name, field in fields.items()}
    return {name: declared[stem] for name, stem in stems.items() if stem in declared}


def _is_table(sort: ColourSet) -> bool:
    names, lists = sort.parts[::2], sort.parts[1::2]
    return isinstance(sort, Product) and names == (STRING,) * len(lists) and set(lists) <= {*_LISTS, UNIT}


def declared_labels(net: Net) -> dict[str, Labels]:
    """Every declared list of labels, by the name of its field."""
    return {
        declared.name.removesuffix(_SUFFIX): tuple(declared.apply())
        for declared in net.declarations
        if isinstance(declared, Function) and declared.name.endswith(_SUFFIX) and _is_list(declared)
    }


def declared_list(net: Net, name: str) -> Labels:
    """The texts, numbers or truth values of a declared list. There are none if the net has no such list."""
    declared = net.function(name)
    return tuple(declared.apply()) if declared and _is_list(declared) else ()


def _is_list(declared: Function) -> bool:
    return not (declared.parameters or declared.may_fail) and declared.body.sort in _LISTS


def label_of(code: float, labels: Labels) -> Value | None:
    return labels[int(code)] if 0 <= code < len(labels) and code == int(code) else None
