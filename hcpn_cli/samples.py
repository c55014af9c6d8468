"""What is typed on the command line: a row, the sizes of moves, and the labels of categories."""

from __future__ import annotations

import csv
import math
from collections.abc import Sequence
from itertools import chain, repeat
from typing import TYPE_CHECKING, Any, TypeAlias

from hcpn import ModelError

if TYPE_CHECKING:
    from boosting.model.rows import Schema

#: A number, or a share such as "10%".
Size: TypeAlias = float | str


def parse_sample(text: str, schema: Schema | None = None) -> list[Any] | dict[str, Any]:
    """One row: numbers in feature order, or name=number pairs, between commas, semicolons, tabs or spaces.

    An empty item, or a word such as NA, is a missing value. One separator at the end is not an item.
    With a schema, each name must be a feature's, and a feature that has categories takes the label of one.
    """
    from boosting.model.naming import by_feature

    if isinstance(items := _row_items(text, "--sample"), list):
        features = chain(schema.features if schema else (), repeat(""))
        return [_value(item, feature, schema) for item, feature in zip(items, features, strict=False)]
    named = by_feature(items, schema.features, "--sample") if schema else items
    return {feature: _value(item, feature, schema) for feature, item in named.items()}


def _row_items(text: str, option: str) -> list[str] | dict[str, str]:
    line = " ".join(text.splitlines()).strip()
    if line[:1] + line[-1:] in ("[]", "()"):
        line = line[1:-1].strip()
    separator = next((mark for mark in ";\t," if mark in line), "," if line.count("=") == 1 else " ")
    items = _items(line.removesuffix(separator), separator, option)
    pairs = [item.rpartition("=") for item in items]
    if not any(equals for _, equals, _ in pairs):
        return items
    named = {name.strip(): value for name, equals, value in pairs if equals}
    if len(named) < len(items):
        raise ModelError(f"{option} must name every value, each once, or none of them")
    return named


def parse_eps(texts: Sequence[str]) -> Size | list[Size] | dict[str, Size]:
    """The sizes of every `--eps`, each written as a row is. Several are merged if they name different features."""
    from boosting.tables.spelling import is_number

    merged: dict[str, Size] = {}
    for text in texts:
        sizes = _row_items(text.replace(" %", "%"), "--eps")
        if isinstance(sizes, dict):
            if twice := sizes.keys() & merged.keys():
                raise ModelError(f"--eps is given twice for {min(twice)!r}")
            merged |= {name: _size(own) for name, own in sizes.items()}
        elif len(texts) > 1:
            raise ModelError("--eps may be repeated only with names, as in --eps age=2 --eps dose=0.5")
        elif len(sizes) > 1 and is_number(text.strip(" %")):
            raise ModelError(
                f"--eps {text} may be one number or {len(sizes)}: write one like 50000 or 0.5, "
                "and several with their features' names, or in brackets"
            )
        else:
            return _size(sizes[0]) if len(sizes) == 1 else list(map(_size, sizes))
    return merged


def _size(text: str) -> Size:
    number = _number(text.rstrip().removesuffix("%"), "--eps")
    return f"{number}%" if text.rstrip().endswith("%") else number


def parse_categories(texts: Sequence[str], *, keeps_spelling: bool = False) -> dict[str, list[Any]]:
    """The labels of every `--categories`, by feature. A label in quotes keeps its commas and its leading spaces.

    With `keeps_spelling`, labels are text unless they are integers as Python writes them.
    """
    from boosting.tables.labels import labels_from

    categories: dict[str, list[Any]] = {}
    for text in texts:
        feature, _, line = (part.strip() for part in text.partition("="))
        labels = _items(line, ",", "--categories")
        if not (feature and labels and all(labels)):
            raise ModelError(f"--categories has {text!r}: write a feature and its labels, as in job=clerk,cook,nurse")
        if feature in categories:
            raise ModelError(f"--categories is given twice for {feature!r}")
        typed = labels_from(labels)
        is_spelled_alike = type(typed[0]) is int and list(map(str, typed)) == labels
        categories[feature] = labels if keeps_spelling and not is_spelled_alike else typed
    return categories


def parse_classes(text: str) -> dict[str, str]:
    """The new label for each old one in `--classes`."""
    pairs = [[part.strip() for part in item.split("=")] for item in _items(text, ",", "--classes")]
    if not pairs or any(len(pair) != 2 for pair in pairs) or len({pair[0] for pair in pairs}) < len(pairs):
        raise ModelError(f"--classes has {text!r}: write each old label once, with its new one, as in no=0,yes=1")
    return dict(pairs)


def _items(line: str, separator: str, option: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise ModelError(f"{option} cannot be read: {error}") from None


def _value(text: str, feature: str, schema: Schema | None) -> Any:
    from boosting.tables.categories import missing_among, raw_value, untrimmed
    from boosting.tables.spelling import MISSING, TRUTH

    intake = schema.intakes.get(feature) if schema else None
    if intake and intake.is_ignored:
        return text
    if intake and intake.is_presence:
        return math.nan if text.strip().lower() in MISSING else 0.0
    if schema and text.strip().lower() in TRUTH and feature not in schema.categories:
        return TRUTH[text.strip().lower()]
    if schema:
        schema.require_labels(feature)
    if not (labels := schema and schema.categories.get(feature)):
        return _number(text, "--sample")
    text = text.strip()
    label = math.nan if missing_among([text], labels) else untrimmed([text], labels).get(text, text)
    return raw_value(intake, label) if intake else label


def _number(text: str, option: str) -> float:
    from boosting.tables.spelling import MISSING

    if text.strip().lower() in MISSING:
        return math.nan
    try:
        return float(text)
    except ValueError:
        advice = "write decimals with a point" if "," in text else "write it as 5.1,3.5 or age=61,dose=2.5"
        raise ModelError(f"{option} has {text.strip()!r} where a number belongs: {advice}") from None
