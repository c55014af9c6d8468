"""A box around a row as conditions on its features: as data, and as the text of a region."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Callable, Mapping
from decimal import ROUND_CEILING, Context, Decimal
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from boosting.compiler.signature import Features
from hcpn import HcpnError
from hcpn.boxes.box import Box
from hcpn.boxes.intervals import common, joined, outside
from hcpn.boxes.spans import Span, intersection
from hcpn.support.arrays import Reals
from hcpn.terms.colours import Value
from verification.regions.domain import Region
from verification.regions.grid import Grid
from verification.regions.language import boxes_of

#: A bound is shown with so many significant digits, or more if the row's value needs them.
_DIGITS = 4
#: It starts with no more decimals than these, so that LightGBM's threshold of 1e-35 reads as zero.
_MOST_DECIMALS = 12
#: Enough digits for any double, so that only the last place is rounded.
_UPWARDS = Context(prec=1500, rounding=ROUND_CEILING)


def categories_of(features: Features, column: int) -> dict[float, Value]:
    """Return a feature's known categories, each by the double that stands for it. A plain number has none."""
    name = features.names[column]
    if labels := features.categories.get(name):
        return {float(code): label for code, label in enumerate(labels)}
    return {float(each): each for each in features.intakes[name].categories} if name in features.intakes else {}


def parts_of(span: Span, categories: Mapping[float, Value]) -> list[Span]:
    """Split a span into its categories, and the numbers that are none. Those all count as one unseen category."""
    points = [(point, point) for point in categories]
    parts = [*((point,) for point in points if holds(span, point[0])), common(outside(joined(points)), span[0])]
    return [(part, False) for part in parts if part]


def holds(span: Span, number: float) -> bool:
    position = bisect_right(span[0], (number, math.inf))
    return position > 0 and number <= span[0][position - 1][1]


class Condition(NamedTuple):
    """A feature lies in a `span`, which holds the row's `value`. `whole` is all that the feature can take."""

    name: str
    value: float
    span: Span
    whole: Span
    categories: Mapping[float, Value]
    #: Whether the bounds are shown as whole numbers.
    is_count: bool

    def to_dict(self) -> dict[str, Any]:
        if math.isnan(self.value):
            return {"is_missing": True}
        if not self._is_set:
            return {"min": self.span[0][0][0], "max": self.span[0][0][1]}
        is_listed = not self._has_unseen_numbers(self.span)
        return {"values" if is_listed else "except": self._labels(is_listed), "or_missing": bool(self.span[1])}

    def text(self, spelt: Callable[[Value], str]) -> str:
        """Word the condition. A bound that only repeats the domain's is left out."""
        name = spelt(self.name)
        if math.isnan(self.value):
            return f"{name} is missing"
        if self.span[0] == self.whole[0] and self.whole[1]:
            return f"{name} is not missing"
        if self._is_set:
            return self._set_text(name, spelt)
        ((low, high),) = self.span[0]
        least, is_strict_below = _bound(low, self.value, self.is_count)
        most, is_strict_above = _bound(-high, -self.value, self.is_count)
        if least == -most:
            return f"{name} = {_number(least)}"
        below, above = "=" * (not is_strict_below), "=" * (not is_strict_above)
        if high == self.whole[0][-1][1]:
            return f"{name} >{below} {_number(least)}"
        start = "" if low == self.whole[0][0][0] else f"{_number(least)} <{below} "
        return f"{start}{name} <{above} {_number(-most)}"

    def _set_text(self, name: str, spelt: Callable[[Value], str]) -> str:
        """List the categories in the set or those outside it, whichever is shorter. The first omits a missing value."""
        inside, others = (list(map(spelt, self._labels(is_inside))) for is_inside in (True, False))
        positive = f"{name} = {inside[0]}" if len(inside) == 1 else f"{name} in {{{', '.join(inside)}}}"
        negative = f"{name} != {others[0]}" if len(others) == 1 else f"{name} not in {{{', '.join(others)}}}"
        negative += f" and {name} is not missing" * (self.whole[1] != self.span[1])
        if self._has_unseen_numbers(self.whole):
            return negative if self._has_unseen_numbers(self.span) else positive
        return min(positive, negative, key=len)

    @property
    def _is_set(self) -> bool:
        """Whether the span is made of `parts_of`, and is neither a range nor one unseen number."""
        return self.value in self.categories or (bool(self.categories) and self.span[0] != ((self.value,) * 2,))

    def _has_unseen_numbers(self, span: Span) -> bool:
        return any(low < high or low not in self.categories for low, high in span[0])

    def _labels(self, is_inside: bool) -> list[Value]:
        possible = (each for each in self.categories.items() if holds(self.whole, each[0]))
        return [label for point, label in possible if holds(self.span, point) == is_inside]


class Wording:
    """Words boxes within `everything`, a region of one box."""

    def __init__(self, features: Features, everything: Region, grid: Grid) -> None:
        self._features, self._integers, (self._whole,) = features, everything.integers, everything.boxes
        self._categories = [categories_of(features, column) for column in range(len(features.names))]
        self._are_counts = [_is_between_wholes(grid.highs[grid.cells_of(axis)]) for axis in grid.features]

    def ranges(self, box: Box[int], row: Reals) -> dict[str, dict[str, Any]]:
        return {each.name: each.to_dict() for each in self._conditions(box, row)}

    def text(self, box: Box[int], row: Reals) -> str:
        """Return a region that holds the row and lies inside the box. Names are quoted only if that is needed."""
        conditions = self._conditions(box, row)
        plain = " and ".join(each.text(_plain) for each in conditions)
        return plain if self._reads_back(plain, box, row) else " and ".join(each.text(_quoted) for each in conditions)

    def _conditions(self, box: Box[int], row: Reals) -> list[Condition]:
        conditions = []
        for column, span in box.items():
            name, value = self._features.names[column], row.item(column)
            is_count = self._are_counts[column] and value.is_integer()
            conditions.append(Condition(name, value, span, self._whole[column], self._categories[column], is_count))
        return conditions

    def _reads_back(self, text: str, box: Box[int], row: Reals) -> bool:
        try:
            read, *others = boxes_of(text, self._features)
        except (HcpnError, ValueError):  # the latter if it is read as no box at all
            return False
        if others or read.keys() != box.keys() or not Region([read], self._integers).has(row[None]):
            return False
        spans = {column: intersection(read[column], self._whole[column]) for column in box}
        return all(intersection(own, box[column]) == own for column, own in spans.items())


def _is_between_wholes(cuts: Reals) -> bool:
    """Whether thresholds look learnt from whole numbers: each lies at one or halfway, but for single precision."""
    doubled = 2 * cuts[np.abs(cuts) < 2**53]
    return bool(np.allclose(doubled, np.round(doubled), rtol=0, atol=1e-6 * np.abs(doubled).max(initial=1.0)))


def _plain(word: Value) -> str:
    return _number(word) if isinstance(word, float) else str(word)


def _quoted(word: Value) -> str:
    mark = next((mark for mark in "\"'" if mark not in str(word)), "`")
    return f"{mark}{word}{mark}"


def _bound(low: float, value: float, is_whole: bool = False) -> tuple[float, bool]:
    """Round a lower bound up to few digits, but not past the value. Return it, and whether it is strict.

    >>> _bound(33.500001907348633, 36.0), _bound(33.500001907348633, 33.502), _bound(math.nextafter(33, 99), 36.0)
    ((33.51, False), (33.501, False), (33.0, True))
    """
    if not (math.isfinite(low) and math.isfinite(before := math.nextafter(low, -math.inf))):
        return low, False
    size = max(abs(low), abs(value) if math.isfinite(value) else 0.0)
    for decimals in count(0 if is_whole else min(max(_DIGITS - 1 - Decimal(size).adjusted(), 0), _MOST_DECIMALS)):
        place = Decimal(1).scaleb(-decimals)
        bound, strict = (float(Decimal(repr(end)).quantize(place, context=_UPWARDS)) for end in (low, before))
        if strict == before != bound and not low.is_integer():
            return before, True
        if bound <= value:
            break
    return bound, False


def _number(value: float) -> str:
    return repr(value + 0.0).removesuffix(".0")
