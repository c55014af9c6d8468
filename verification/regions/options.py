"""The arguments of a question, read against its net. Whatever is given is used, or else refused."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from boosting.compiler.signature import Features
from boosting.model.naming import positions_of
from boosting.model.rows import codes_of
from hcpn import ModelError
from hcpn.support.arrays import Flags, Reals
from hcpn.support.wording import abridged
from hcpn.terms.colours import Value


def label_among(label: Value, labels: Sequence[Value]) -> Value:
    """Return the one of the labels that is meant. Text also finds the number or truth value that it spells."""
    if not isinstance(label, Hashable) or math.isnan(position := codes_of([label], labels)[0]):
        raise ModelError(f"the net has no label {label!r}, only {abridged(map(repr, labels))}")
    return labels[int(position)]


def columns_of(features: object, names: Sequence[str]) -> list[int]:
    """Return the columns of one feature's name, or of several."""
    if isinstance(features, Mapping):
        raise ModelError("features is a name or a list of names, and a dict's values would play no part")
    given = list(features) if isinstance(features, Iterable) and not isinstance(features, str) else [features]
    return positions_of(given, names, "features")


class Sizes(NamedTuple):
    """A size for each feature. A relative one is in per cent of a row's own value."""

    amounts: Reals
    is_relative: Flags

    def at(self, row: Reals) -> Reals:
        """Return the sizes for a row. A share of a missing or infinite value is 0."""
        own = np.where(np.isfinite(row), np.abs(row), 0.0)
        with np.errstate(all="ignore"):  # dividing last rounds less often, but may overflow
            product = own * self.amounts
            shares = np.nan_to_num(np.where(np.isfinite(product), product / 100, own / 100 * self.amounts))
        return np.where(self.is_relative, shares, self.amounts)

    def listed(self) -> list[float | str]:
        pairs = zip(self.amounts.tolist(), self.is_relative, strict=True)
        return [f"{amount!r}".removesuffix(".0") + "%" if is_relative else amount for amount, is_relative in pairs]


def sizes_of(given: Any, features: Features, what: str) -> Sizes:
    """Read one size for all features, a size for each in order, or some by name and 0 for the rest.

    A size is a number, or text such as "10%". Categories have no share, so one for all leaves them as they are.
    """
    names = features.names
    try:
        if hasattr(given, "items"):
            pairs, items = list(given.items()), np.zeros(len(names), object)
            items[positions_of([key for key, _ in pairs], names, what)] = [size for _, size in pairs]
        else:
            items = np.broadcast_to(np.asarray(given, object), len(names))
        is_relative = np.array([isinstance(own, str) and own.rstrip().endswith("%") for own in items])
        numbers = [own.rstrip()[:-1] if is_share else own for own, is_share in zip(items, is_relative, strict=True)]
        amounts = np.array(numbers, np.float64).reshape(len(names))
    except ModelError:
        raise
    except (TypeError, ValueError, OverflowError):
        raise ModelError(
            f'{what} is one number or a share such as "10%", a dict by name, '
            f"or a number for each of the {len(names)} features"
        ) from None
    if not (amounts >= 0).all():
        raise ModelError(f"{what} must be at least 0, not {given!r}")
    if np.isinf(amounts[is_relative]).any():
        raise ModelError(f"a share in {what} must be finite, not {given!r}")
    for column in (own for own in np.flatnonzero(is_relative).tolist() if features.is_categorical(names[own])):
        if not isinstance(given, str):
            raise ModelError(f"{names[column]} has categories, so its {what} is no share: give 1 to let it change")
        amounts[column], is_relative[column] = 0.0, False
    return Sizes(amounts, is_relative)


def true_labels(y: Any, X: Any, row_count: int) -> list[Any]:
    """Read a label for each row of X, by position."""
    if isinstance(y, Mapping):
        raise ModelError("y is a list with a label for each row, not a dict")
    labels = np.asarray(y, object)
    if labels.size != row_count or labels.shape[1:] not in ((), (1,)):
        raise ModelError(f"y must have a label for each of the {row_count:,} rows, but its shape is {labels.shape}")
    if row_count > 1 and all(hasattr(getattr(table, "index", None), "equals") for table in (X, y)):
        ours, theirs = list(X.index), list(y.index)
        is_renumbered = list(range(row_count)) in (ours, theirs) and set(ours) != set(theirs)
        if ours != theirs and not is_renumbered:
            raise ModelError(
                "X and y have different indexes: give y.loc[X.index] to pair them by index, or y.to_numpy() by position"
            )
    return list(labels.ravel().tolist())
