"""A rule's guard in raw names and labels, with its exact bounds."""

from __future__ import annotations

import math
from collections.abc import Iterable

from boosting.compiler.signature import Features
from hcpn.boxes.intervals import Intervals, common, joined, outside, simplest_bound
from hcpn.boxes.spans import REALS, Span
from verification.regions.conditions import categories_of


def guard_text(tests: Iterable[tuple[int, Span]], features: Features) -> str:
    """Word a conjunction of tests, each a column and the values that pass."""
    return " and ".join(filter(None, (_test(column, span, features) for column, span in tests))) or "always"


def _test(column: int, span: Span, features: Features) -> str:
    name, is_optional, (intervals, has_missing) = features.names[column], features.optionals[column] is not None, span
    if intervals == REALS:
        return f"{name} is not missing" * (is_optional and not has_missing)
    ways = _categories(column, intervals, features) or [_interval(name, low, high) for low, high in intervals]
    ways = [*filter(None, ways), *[f"{name} is missing"] * bool(is_optional and has_missing)]
    return f"({' or '.join(ways)})" if len(ways) > 1 else ways[0] if ways else f"{name} in {{}}"


def _categories(column: int, intervals: Intervals, features: Features) -> list[str]:
    """Word a set of categories, which may be empty. Return nothing if the values are no such set."""
    name, known = features.names[column], categories_of(features, column)
    if not known:
        return []
    intake, unseen = features.intakes.get(name), outside(joined((point, point) for point in known))
    passing = common(intervals, unseen) if intake and intake.takes_any_number else ()
    if passing not in ((), unseen):
        return []
    listed = [
        str(label) for point, label in known.items() if bool(common([(point, point)], intervals)) != bool(passing)
    ]
    if passing:
        others = f"{name} not in {{{', '.join(listed)}}}"
        return [f"{others} and {name} is not missing" if features.optionals[column] else others]
    return [f"{name} in {{{', '.join(listed)}}}" if len(listed) > 1 else "".join(f"{name} = {own}" for own in listed)]


def _interval(name: str, low: float, high: float) -> str:
    if low == high:
        return f"{name} = {_number(low)}"
    least, most = simplest_bound(low, -math.inf), simplest_bound(high, math.inf)
    below, above = "=" * (least == low), "=" * (most == high)
    if high == math.inf:
        return f"{name} >{below} {_number(least)}"
    return f"{f'{_number(least)} <{below} ' * (low > -math.inf)}{name} <{above} {_number(most)}"


def _number(value: float) -> str:
    return repr(value + 0.0).removesuffix(".0")
