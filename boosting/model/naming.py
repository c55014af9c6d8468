"""Which name is which feature: of a table's columns, a sample's keys, a region, an option, or another model.

A model without names for its features has them called x1, x2, ... Since a model may really have those names,
`has_names` goes with them: True, False, or None for a net that does not say.
"""

from __future__ import annotations

import difflib
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from hcpn.support.errors import ModelError
from hcpn.support.wording import abridged

_Value = TypeVar("_Value")


def default_feature_names(count: int) -> list[str]:
    return [f"x{number}" for number in range(1, count + 1)]


def are_default(features: Sequence[str]) -> bool:
    return list(features) == default_feature_names(len(features))


def pair(features: Sequence[str], names: Iterable[object]) -> list[list[int]]:
    """For each feature, the positions of the names that mean it: one, none, or several that mean it equally well.

    The same spelling counts first. Then spacing and underscores are ignored, since LightGBM calls a column "a b" `a_b`,
    and then letter case too. A name that could mean two features means neither.

    >>> pair(["unit_price", "Age", "sex"], ["age", "id", "unit price"])
    [[2], [0], []]
    """
    texts = [str(name) for name in names]
    found: list[list[int]] = [[] for _ in features]
    for spelling in (str, _spaced, _folded):
        owners, given = _grouped(features, spelling), _grouped(texts, spelling)
        for key, (feature, *rivals) in owners.items():
            if not (found[feature] or rivals):
                found[feature] = given.get(key, [])
        if all(found):
            break
    return found


def _spaced(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).replace("_", " ").split())


def _folded(name: str) -> str:
    return _spaced(name).casefold()


def squeezed(label: object) -> str:
    """A label without its spaces and its letter case, by which it resembles another."""
    return "".join(unicodedata.normalize("NFC", str(label)).casefold().split())


def _grouped(names: Sequence[str], spelling: Callable[[str], str]) -> dict[str, list[int]]:
    groups = defaultdict(list)
    for position, name in enumerate(names):
        groups[spelling(name)].append(position)
    return groups


def feature_named(name: object, features: Sequence[str]) -> int | None:
    """The position of the feature that a name means, if there is one."""
    if name in features:
        return features.index(name)
    return next((position for position, found in enumerate(pair(features, [name])) if found), None)


def position_of(name: object, features: Sequence[str]) -> int:
    """The position of the feature that a name means, or an error that suggests one."""
    if (position := feature_named(name, features)) is None:
        close = difflib.get_close_matches(str(name)[:200], features, n=1)
        advice = f"did you mean {close[0]!r}?" if close else f"the features are {abridged(features)}"
        raise ModelError(f"there is no feature {name!r}: {advice}")
    return position


def positions_of(names: Iterable[object], features: Sequence[str], what: str) -> list[int]:
    """The position of each name's feature. Each name must mean a feature, and no two the same one."""
    exact: dict[object, int] = {feature: position for position, feature in enumerate(features)}
    found: dict[int, object] = {}
    for name in names:
        position = exact[name] if isinstance(name, str) and name in exact else position_of(name, features)
        if position in found:
            first = found[position]
            raise ModelError(f"{what} names {features[position]!r} twice, as {first!r} and as {name!r}: keep one")
        found[position] = name
    return list(found)


def by_feature(option: Mapping[Any, _Value], features: Sequence[str], what: str) -> dict[str, _Value]:
    """An option's values under the features' own names.

    >>> by_feature({"Unit Price": 0.5}, ["age", "unit_price"], "eps")
    {'unit_price': 0.5}
    """
    owners = map(features.__getitem__, positions_of(option, features, what))
    return dict(zip(owners, option.values(), strict=True))


class Columns(NamedTuple):
    #: The column of each feature.
    positions: list[int]
    #: False if the first columns were taken in their order. The caller judges whether more may follow them.
    by_name: bool


def columns_for(features: Sequence[str], names: Sequence[object], what: str, has_names: bool | None = True) -> Columns:
    """The columns of a table, which messages call `what`: by name, or in order for a model without names.

    Where the names and the order could each be meant, and they disagree, the table is refused.

    >>> columns_for(["x1", "x2"], ["x2", "x1"], "X", has_names=True)
    Columns(positions=[1, 0], by_name=True)
    >>> columns_for(["x1", "x2"], ["age", "dose"], "X", has_names=False)
    Columns(positions=[0, 1], by_name=False)
    """
    found = pair(features, names)
    if not has_names:
        return _columns_for_unnamed(found, names, what, is_sure=has_names is False)
    if all(found):
        return Columns(_single(found, features, names, what), True)
    # A frame that was made from an array has its columns numbered. A file's numbers are text.
    numbers = [str(name) if are_default(features) else name for name in range(len(features))]
    given = [str(name) if are_default(features) else name for name in names]
    if given == numbers and not moved(features, names):
        return Columns(list(range(len(features))), False)
    missing = abridged(repr(feature) for feature, positions in zip(features, found, strict=True) if not positions)
    raise ModelError(f"{what} has no value for {missing}: it has {abridged(map(repr, names))}")


def _columns_for_unnamed(found: list[list[int]], names: Sequence[object], what: str, is_sure: bool) -> Columns:
    count = len(found)
    from_one, from_zero = default_feature_names(count), [f"x{number}" for number in range(count)]
    model = "the model has no feature names" if is_sure else "the net does not say if x1, x2, ... are its own names"
    if all(found) and all(pair(from_zero, names)):
        raise ModelError(f"{what} has both x0 and x{count}, and {model}: remove or rename whichever is no feature")
    for series in (from_one, from_zero, [str(number) for number in range(count)]):
        if all(paired := pair(series, names)):
            positions = _single(paired, series, names, what)
            if positions != sorted(positions):
                raise ModelError(
                    f"{what} has the columns {abridged(str(names[p]) for p in sorted(positions))}, and {model}, so "
                    "either the names or the order could be meant: put the columns in the order of training, and "
                    f"call them x1 to x{count}"
                )
            return Columns(positions, series is from_one)
    if len(names) < count:
        raise ModelError(f"{what} has {len(names)} values a row, but the model takes {count}")
    if any(found) and (not is_sure or len(names) > count):
        missing = abridged(repr(name) for name, positions in zip(from_one, found, strict=True) if not positions)
        raise ModelError(f"{what} has no value for {missing}: call the features x1 to x{count}, or none of them so")
    return Columns(list(range(count)), False)


def _single(found: list[list[int]], features: Sequence[str], names: Sequence[object], what: str) -> list[int]:
    for feature, (first, *others) in zip(features, found, strict=True):
        if others:
            raise ModelError(
                f"{what} has two columns for {feature!r}, {names[first]!r} and {names[others[0]]!r}: rename one"
            )
    return [first for first, *_ in found]


def moved(features: Sequence[str], names: Sequence[object]) -> list[str]:
    """The features whose names are among `names` at another position than their own.

    >>> moved(["a", "b", "c"], ["A", "c", "d"])
    ['c']
    """
    found = enumerate(pair(features, names))
    return [features[position] for position, positions in found if positions not in ([], [position])]
