"""From the command line's FILE and --sample to a net."""

from __future__ import annotations

import csv
import math
from pathlib import Path

from hcpn import ModelError, Net
from hcpn_cli.tables.spelling import MISSING


def open_net(file: Path, sample: str | None, compact: bool, allow_pickle: bool) -> tuple[Net, object]:
    """The net in a file or compiled from it, and the model if it held one."""
    from boosting.sources import opened, to_net, with_sample

    row = None if sample is None else parse_sample(sample)
    source = opened(file, allow_pickle=allow_pickle)
    if not isinstance(source, Net):
        return to_net(source, sample=row, compact=compact), source
    if compact:
        raise ModelError(f"--compact changes how a model is compiled, and {file} is a net already")
    return source if row is None else with_sample(source, row), None


def parse_sample(text: str) -> list[float] | dict[str, float]:
    """One row: numbers in feature order, or name=number pairs, between commas, semicolons, tabs or spaces.

    An empty item, or a word such as NA, is a missing value. One separator at the end is not an item.
    """
    line = " ".join(text.splitlines()).strip()
    if line[:1] + line[-1:] in ("[]", "()"):
        line = line[1:-1].strip()
    separator = next((mark for mark in ";\t," if mark in line), "," if line.count("=") == 1 else " ")
    (items,) = csv.reader([line.removesuffix(separator)], delimiter=separator, skipinitialspace=True)
    pairs = [item.rpartition("=") for item in items]
    values = [_number(value) for _, _, value in pairs]
    if not any(equals for _, equals, _ in pairs):
        return values
    named = {name.strip(): value for (name, equals, _), value in zip(pairs, values, strict=True) if equals}
    if len(named) < len(values):
        raise ModelError("--sample must name every value, each once, or none of them")
    return named


def _number(text: str) -> float:
    if text.strip().lower() in MISSING:
        return math.nan
    try:
        return float(text)
    except ValueError:
        advice = "write decimals with a point" if "," in text else "write it as 5.1,3.5 or age=61,dose=2.5"
        raise ModelError(f"--sample has {text.strip()!r} where a number belongs: {advice}") from None
