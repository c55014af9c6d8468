"""Finding the columns that a data frame's category labels belong to. LightGBM stores only their order."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from boosting.ensemble import Label
from boosting.readers.lightgbm.text import Text
from boosting.readers.refusals import damaged
from hcpn.errors import ModelError


def categories_of(text: Text, features: Sequence[str]) -> dict[str, list[Label]]:
    lists = text.frame_categories or []
    if not (isinstance(lists, list) and all(isinstance(labels, list) for labels in lists)):
        raise damaged("pandas_categorical is not a list of lists")
    if not lists:
        return {}
    seen = text.header.words("feature_infos")
    text.header.require(len(seen) == len(features), "feature_infos", "does not describe every feature")

    # Unless told otherwise, LightGBM declares just the frame's unordered categorical columns.
    declared = sorted(column for column in set(text.declared_categorical) if column < len(features))
    columns = declared if len(declared) == len(lists) and _placed(lists, declared, seen) else range(len(features))
    earliest, latest = _placed(lists, columns, seen), _placed(lists[::-1], reversed(columns), seen)[::-1]
    if not earliest:
        raise damaged("the labels in pandas_categorical fit none of its features")
    categories = {}
    for labels, first, last in zip(lists, earliest, latest, strict=True):
        if first == last and labels:
            categories[features[first]] = labels
        elif not _are_safe_to_drop(labels):
            raise ModelError(
                f"LightGBM does not record whether the categories {labels[:5]} belong to {features[first]!r} or to "
                f"{features[last]!r}: fit with unordered categories and categorical_feature='auto', or on the codes"
            )
    return categories


def _placed(lists: Sequence[Sequence[Any]], columns: Iterable[int], seen: Sequence[str]) -> list[int]:
    """For each list in turn, the next column that can hold its codes. Empty if the columns run out."""
    remaining = iter(columns)
    found = [next((c for c in remaining if _can_be_codes(seen[c], len(labels))), -1) for labels in lists]
    return [] if -1 in found else found


def _can_be_codes(seen: str, count: int) -> bool:
    """Training saw `[low:high]` of a numeric feature, `a:b:c` of a categorical one, and `none` of a constant."""
    values = [] if seen == "none" else [float(value) for value in seen.strip("[]").split(":")]
    lowest = 0 if seen.startswith("[") else -1  # the bin of missing values
    return all(value.is_integer() and lowest <= value < count for value in values)


def _are_safe_to_drop(labels: Sequence[Any]) -> bool:
    """A feature without labels takes codes. It refuses text, but would take any other number for a code."""
    return all(label == code or (isinstance(label, str) and not _is_number(label)) for code, label in enumerate(labels))


def _is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True
