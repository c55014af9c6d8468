"""A row as it is typed on the command line."""

from __future__ import annotations

import csv
import math
from collections.abc import Sequence
from itertools import chain, repeat
from typing import TYPE_CHECKING

from hcpn import ModelError
from hcpn_cli.tables.spelling import MISSING, is_number

if TYPE_CHECKING:
    from boosting.rows import Categories


def parse_sample(
    text: str, names: Sequence[str] = (), categories: Categories | None = None, option: str = "--sample"
) -> list[float | str] | dict[str, float | str]:
    """One row: numbers in feature order, or name=number pairs, between commas, semicolons, tabs or spaces.

    An empty item, or a word such as NA, is a missing value. One separator at the end is not an item.
    A feature that has `categories` takes the label of one.
    """
    line = " ".join(text.splitlines()).strip()
    if line[:1] + line[-1:] in ("[]", "()"):
        line = line[1:-1].strip()
    separator = next((mark for mark in ";\t," if mark in line), "," if line.count("=") == 1 else " ")
    (items,) = csv.reader([line.removesuffix(separator)], delimiter=separator, skipinitialspace=True)
    pairs = [item.rpartition("=") for item in items]
    features = [name.strip() or own for (name, _, _), own in zip(pairs, chain(names, repeat("")), strict=False)]
    values: list[float | str] = [
        _label(value.strip(), labels) if (labels := (categories or {}).get(feature)) else _number(value, option)
        for feature, (_, _, value) in zip(features, pairs, strict=True)
    ]
    if not any(equals for _, equals, _ in pairs):
        return values
    named = {name.strip(): value for (name, equals, _), value in zip(pairs, values, strict=True) if equals}
    if len(named) < len(values):
        raise ModelError(f"{option} must name every value, each once, or none of them")
    return named


def parse_eps(texts: Sequence[str]) -> list[float | str] | dict[str, float | str]:
    """The sizes of every `--eps`, each written as a row is. Several are merged if they name different features."""
    merged: dict[str, float | str] = {}
    for text in texts:
        sizes = parse_sample(text, option="--eps")
        if isinstance(sizes, dict):
            if twice := sizes.keys() & merged.keys():
                raise ModelError(f"--eps is given twice for {min(twice)!r}")
            merged |= sizes
        elif len(texts) > 1:
            raise ModelError("--eps may be repeated only with names, as in --eps age=2 --eps dose=0.5")
        elif len(sizes) > 1 and is_number(text.strip()):
            raise ModelError(
                f"--eps {text} may be one number or {len(sizes)}: write one like 50000 or 0.5, "
                "and several with their features' names, or in brackets"
            )
        else:
            return sizes
    return merged


def _label(text: str, labels: Sequence[object]) -> str:
    from hcpn_cli.tables.categories import untrimmed

    return untrimmed([text], labels).get(text, text)


def _number(text: str, option: str) -> float:
    if text.strip().lower() in MISSING:
        return math.nan
    try:
        return float(text)
    except ValueError:
        advice = "write decimals with a point" if "," in text else "write it as 5.1,3.5 or age=61,dose=2.5"
        raise ModelError(f"{option} has {text.strip()!r} where a number belongs: {advice}") from None
