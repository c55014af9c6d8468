"""A domain: the values that each feature really takes, and the ways in which a row's own may change."""

from __future__ import annotations

import math
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from numbers import Integral, Real
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from boosting.compiler.signature import Features
from boosting.model.naming import position_of
from hcpn import ModelError
from hcpn.boxes.box import Box, narrow
from hcpn.boxes.intervals import Intervals, common, joined
from hcpn.boxes.spans import REALS, Span, intersection
from hcpn.net.intakes import NONE, UNSEEN
from hcpn.support.arguments import require_among, truth_of
from hcpn.support.arrays import Flags, Reals
from hcpn.support.files import PathLike
from hcpn.support.toml import TomlFile
from hcpn.support.wording import abridged
from verification.regions.language import number_for

#: A domain as users give it: for some features, a dict with any of the `_KEYS`; or a TOML file with a table `domain`.
Entries: TypeAlias = Mapping[str, Mapping[str, Any]] | PathLike

_KEYS = ("min", "max", "integer", "values", "missing", "change")
_CHANGES = {"any": "", "up": "may only rise", "down": "may only fall", "none": "may not change"}
_EXAMPLE = '{"age": {"min": 18, "max": 100, "integer": True, "change": "up"}}'


class Region(NamedTuple):
    """The inputs in any of some boxes that have whole numbers for the `integers`. A box has a span for each feature."""

    boxes: Sequence[Box[int]]
    integers: Flags
    #: The middle of each feature that a domain bounds on both sides, and 0 for any other.
    middles: Reals | float = 0.0

    def typical(self, sample: Reals) -> Reals:
        """Return the row near which witnesses are sought. A sample's 0 is mostly a placeholder, and no likely value."""
        return np.where(sample == 0, self.middles, sample)

    def has(self, rows: Reals) -> bool:
        """Whether all the rows are among these inputs."""
        wholes = rows[:, self.integers]
        if (np.floor(wholes) < wholes).any():
            return False
        return all(any(_is_inside(row, box) for box in self.boxes) for row in rows.tolist())


class Domain:
    """Bounds hold in every question. Directions hold only for moves from a row, so they never excuse a pair."""

    def __init__(self, given: Entries | TomlFile | None, features: Features) -> None:
        self._names, self._dropped = features.names, features.schema.ignored
        self._box: Box[int] = {}
        #: The domain as it was understood.
        self.entries: dict[str, dict[str, Any]] = {}
        file = TomlFile(given) if isinstance(given, str | os.PathLike) else given
        table = file.content.get("domain") if isinstance(file, TomlFile) else {} if file is None else file
        if not isinstance(table, Mapping):
            wrong = f"{file.path} has no table [domain]" if isinstance(file, TomlFile) else f"not {given!r}"
            raise ModelError(f"a domain is a dict by feature, such as {_EXAMPLE}, or a TOML file; {wrong}")
        for name, entry in table.items():
            with file.at("domain", name) if isinstance(file, TomlFile) else nullcontext():
                self._add(position_of(name, features.names), entry, features)
        entries = [self.entries.get(name, {}) for name in features.names]
        self.integers: Flags = np.array([own.get("integer", False) for own in entries])
        middles = [own.get("min", math.nan) / 2 + own.get("max", math.nan) / 2 for own in entries]
        self._middles = np.nan_to_num(middles, posinf=0.0, neginf=0.0)
        self.may_rise: Flags = np.array([own.get("change", "any") in ("any", "up") for own in entries])
        self.may_fall: Flags = np.array([own.get("change", "any") in ("any", "down") for own in entries])

    def _add(self, column: int, entry: object, features: Features) -> None:
        if (name := features.names[column]) in self.entries:
            raise ModelError(f"the domain names {name!r} twice: keep one")
        try:
            self.entries[name] = _checked(entry, bool(features.categories.get(name)))
            self._box[column] = _span(self.entries[name], name, features)
        except ModelError as error:
            raise ModelError(f"in the domain of {name}, {error}") from None

    def cut(self, boxes: Sequence[Box[int]]) -> Region:
        """Return the part of some boxes that lies in the domain."""
        parts = []
        for box in map(dict, boxes):
            if all(narrow(box, column, self._rounded(box[column], column)) for column in self._box):
                parts.append(box)
        return Region(parts, self.integers, self._middles)

    def _rounded(self, span: Span, column: int) -> Span:
        intervals, has_missing = intersection(span, self._box[column])
        if self.integers[column]:
            ends = ((float(np.ceil(low)), float(np.floor(high))) for low, high in intervals)
            intervals = tuple((low, high) for low, high in ends if low <= high)
        return intervals, has_missing

    def filled(self, rows: Reals) -> Reals:
        """Return the rows with a value of the domain for each feature that the model drops, whose own is not read."""
        rows = rows.copy()
        for column in (own for own in self._box if self._names[own] in self._dropped):
            ((low, high),), _ = self._rounded(self._box[column], column)
            rows[:, column] = min(max(0.0, low), high)
        return rows

    def outside(self, row: Reals) -> list[str]:
        """Return the features whose values in a row are not in the domain."""
        return [
            self._names[column]
            for column, span in self._box.items()
            if not _is_in(row[column], span) or (self.integers[column] and np.floor(row[column]) < row[column])
        ]

    def allows(self, row: Reals, moved: Reals) -> bool:
        """Whether a row may change into another. A feature with a direction neither becomes missing nor ceases to."""
        goes = (self.may_rise & self.may_fall) | (self.may_rise & (moved > row)) | (self.may_fall & (moved < row))
        return bool(goes[differences(row, moved)].all()) and not self.outside(moved)

    def sentences(self, with_changes: bool) -> Iterator[str]:
        """Say what the domain asks of each feature that it limits."""
        for name, own in self.entries.items():
            ends = " ".join(f"{word} {own[key]!r}" for key, word in _end_words(own) if key in own)
            kind = " ".join(filter(None, ["a whole number" * own.get("integer", False), ends]))
            values = f"one of {abridged(map(repr, own['values']), 20)}" if "values" in own else ""
            facts = [f"is {fact}" for fact in (kind, values, "never missing" * (not own.get("missing", True))) if fact]
            if facts := [*filter(None, [*facts, _CHANGES[own.get("change", "any")] * with_changes])]:
                yield f"{name} {' and '.join(facts)}"


def differences(one: Reals, other: Reals) -> Flags:
    """Return where two rows differ. The missing value equals itself."""
    differs: Flags = (one != other) & ~(np.isnan(one) & np.isnan(other))
    return differs


def _end_words(entry: Mapping[str, Any]) -> list[tuple[str, str]]:
    if "min" in entry and "max" in entry:
        return [("min", "from"), ("max", "to")]
    of = "of " * entry.get("integer", False)
    return [("min", f"{of}at least"), ("max", f"{of}at most")]


def _checked(entry: object, has_labels: bool) -> dict[str, Any]:
    """Return a feature's entry in plain types."""
    if not isinstance(entry, Mapping):
        raise ModelError(f"give a dict with any of {', '.join(_KEYS)}, not {entry!r}")
    own: dict[str, Any] = {}
    for key, value in entry.items():
        require_among(key, _KEYS, "key")
        if key in ("min", "max"):
            value = value.item() if isinstance(value, np.generic) else value
            if isinstance(value, bool) or not isinstance(value, Real) or value != value or not _is_double(value):
                raise ModelError(f"{key} must be a number that a double holds, not {value!r}")
            own[key] = int(value) if isinstance(value, Integral) else float(value)
        elif key == "values":
            if isinstance(value, str | Mapping) or not hasattr(value, "__len__"):
                raise ModelError(f"values must be a list of categories, not {value!r}")
            own[key] = [each.item() if isinstance(each, np.generic) else each for each in value]
        else:
            own[key] = require_among(value, list(_CHANGES), "change") if key == "change" else truth_of(value, key)
    if has_labels and (own.keys() & {"min", "max"} or own.get("integer") or own.get("change") in ("up", "down")):
        raise ModelError("the categories have no order: limit them with values, or give change as none")
    return own


def _is_double(number: Any) -> bool:
    return bool(abs(number) == math.inf or (abs(number) <= sys.float_info.max and float(number) == number))


def _span(entry: Mapping[str, Any], name: str, features: Features) -> Span:
    largest = sys.float_info.max if entry.get("integer") else math.inf
    low, high = max(float(entry.get("min", -math.inf)), -largest), min(float(entry.get("max", math.inf)), largest)
    if low > high or (entry.get("integer") and math.ceil(low) > high):
        raise ModelError(f"no {'whole ' * entry.get('integer', False)}number lies from {low!r} to {high!r}")
    span: Span = ((low, high),), entry.get("missing", True)
    if "values" in entry and name not in features.schema.ignored:
        span = intersection(span, (_categories(entry["values"], name, features), True))
    intake = features.intakes.get(name)
    taken = joined((own, own) for own in intake.points) if intake and not intake.takes_any_number else REALS
    if not common(span[0], taken):
        raise ModelError("no value is left that the model takes")
    return span


def _categories(values: Sequence[Any], name: str, features: Features) -> Intervals:
    """Return the doubles for some categories. Where those are numbers, every other number is the unseen one."""
    if not features.is_categorical(name):
        raise ModelError("values is for categories, and the model takes a number here: give min, max and integer")
    intake, intervals = features.intakes.get(name), list[tuple[float, float]]()
    for word in (str(NONE if each is None else each) for each in values):
        if word == UNSEEN and intake and intake.takes_unseen and not features.categories.get(name):
            intervals += intake.doubles_of([len(intake.categories)])
        else:
            intervals.append((code := number_for(word, name, features), code))
    return joined(intervals)


def _is_inside(row: Sequence[float], box: Box[int]) -> bool:
    return all(_is_in(row[column], span) for column, span in box.items())


def _is_in(value: float, span: Span) -> bool:
    intervals, has_missing = span
    return bool(has_missing) if math.isnan(value) else any(low <= value <= high for low, high in intervals)
