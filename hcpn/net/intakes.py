"""Which raw values a model takes for a feature, the double that stands for each, and how a net declares that."""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from itertools import chain, count, pairwise
from typing import Any, Literal, TypeAlias

from hcpn.boxes.intervals import Intervals, joined, outside
from hcpn.net.categories import Labels, declared_list
from hcpn.net.net import Net
from hcpn.support.errors import ModelError
from hcpn.support.wording import abridged
from hcpn.terms.colours import Value
from hcpn.terms.references import val
from hcpn.terms.term import Term

#: What Python's None is to a model: the same as NaN, an unseen category, a category of its own, or an error.
NoneMeaning: TypeAlias = Literal["missing", "unseen", "category", "refused"]

#: The labels that stand for every unseen category, and for None where that is a category.
UNSEEN, NONE = "<unseen>", "<None>"

#: Each of these declarations lists the features whose intakes have an attribute at a value.
_TRAITS = {
    "takes_unseen": ("takes_unseen", True),
    "none_is_unseen": ("none", "unseen"),
    "none_is_category": ("none", "category"),
    "none_is_refused": ("none", "refused"),
    "needs_doubles": ("needs_doubles", True),
    "needs_wide_integers": ("needs_wide_integers", True),
    "needs_floats": ("needs_floats", True),
    "needs_dense": ("needs_dense", True),
    "presence_features": ("is_presence", True),
    "ignored_features": ("is_ignored", True),
}
#: The features with categories of text, and those with numbers. The nth of the latter has its numbers in a list.
_CODED, _NUMERIC, _NUMBERS = "coded_features", "discrete_features", "discrete_values_{}"
#: Doubles skip some whole numbers from here on.
_LARGEST_CATEGORY = 2**53 - 1


@dataclass(frozen=True)
class Intake:
    """How a model with encoders or other preprocessing reads one raw column.

    Categories of text are held as codes, and numbers and truth values as themselves. Every double stands for one of
    the `cases`, so a net has no input that its model could not be given. NaN is the missing value, and no case.

    >>> job = Intake(("cook", "nurse"), takes_unseen=True)
    >>> job.cases, job.points, job.doubles_of([1])
    (('cook', 'nurse', '<unseen>'), (0.0, 1.0, 2.0), ((1.0, 1.9999999999999998),))
    >>> rooms = Intake((2, 5), takes_unseen=True)
    >>> rooms.cases, rooms.doubles_of([1])
    ((2, 5, 6), ((5.0, 5.0),))
    """

    #: The categories of training: all text, or else all of one type and ascending. None and NaN are not among them.
    categories: Labels = ()
    _: KW_ONLY
    takes_unseen: bool = False
    none: NoneMeaning = "missing"
    #: Whether a step computes in the precision of the data, so that float32 could give another answer.
    needs_doubles: bool = False
    #: Whether truth values, or integers of under 64 bits, could make a step compute in float32 or overflow.
    needs_wide_integers: bool = False
    #: Whether integers of any width could give another answer than the same numbers as doubles.
    needs_floats: bool = False
    #: Whether a step treats a sparse matrix otherwise than the same data in an array.
    needs_dense: bool = False
    #: Whether the model asks only if the value is NaN, so that the column may hold text as well as numbers.
    is_presence: bool = False
    #: Whether the model drops the column, which may then hold anything, or be left out.
    is_ignored: bool = False

    def __post_init__(self) -> None:
        known = tuple(each.item() if hasattr(each, "item") else each for each in self.categories)
        object.__setattr__(self, "categories", known)
        if set(map(type, known)) not in (set(), {str}, {int}, {float}, {bool}) or len(set(known)) < len(known):
            raise ModelError(f"categories must be different, and all text or all numbers: {abridged(map(repr, known))}")
        if self.is_numeric and not all(a < b for a, b in pairwise([-_LARGEST_CATEGORY, *known, _LARGEST_CATEGORY])):
            raise ModelError(f"numeric categories must ascend, and lie within 2^53: {abridged(map(repr, known))}")
        meanings = ["missing", "refused"] + self.is_coded * ["category"] + self.takes_unseen * ["unseen"]
        if self.none not in meanings:
            raise ModelError(f"for this feature, None can be one of {meanings}, but not {self.none!r}")
        if self.takes_unseen and not known:
            raise ModelError("only a feature with categories can take an unseen one")

    @property
    def is_coded(self) -> bool:
        """Whether the categories are text."""
        return bool(self.categories) and isinstance(self.categories[0], str)

    @property
    def is_numeric(self) -> bool:
        """Whether the categories are numbers or truth values."""
        return bool(self.categories) and not self.is_coded

    @cached_property
    def cases(self) -> Labels:
        """A raw value for each that the model tells apart: the categories, None if it is one, and an unseen one."""
        nones = [None] * (self.none == "category")
        return (*self.categories, *nones, *([self._unseen()] if self.takes_unseen else []))

    @cached_property
    def labels(self) -> Labels:
        """The text for each code, as a net declares it. It is empty unless the categories are text."""
        return tuple(self._placeholder(NONE) if case is None else case for case in self.cases if self.is_coded)

    @cached_property
    def points(self) -> tuple[float, ...]:
        """The double of each case: its code or its value."""
        return tuple(map(float, range(len(self.cases)) if self.is_coded else self.cases))

    @property
    def takes_any_number(self) -> bool:
        """Whether every double stands for itself, so that none needs to be moved to a case."""
        return not self.categories or (self.is_numeric and self.takes_unseen)

    def takes_dtype(self, dtype: Any) -> bool:
        """Whether the model treats numbers of a NumPy dtype as it does the same numbers as doubles."""
        if dtype.kind == "f":
            return not (self.needs_doubles and dtype.itemsize < 8)
        return not (self.needs_floats or (self.needs_wide_integers and dtype.itemsize < 8))

    def doubles_of(self, positions: Iterable[int]) -> Intervals:
        """The doubles that stand for the cases at these positions.

        An unseen number stands for itself. Otherwise a double stands for the last point up to it, or else the first.
        """
        chosen, points, last = set(positions), self.points, len(self.points) - 1
        if self.takes_any_number and last in chosen:
            return outside(joined((point, point) for n, point in enumerate(points) if n not in chosen))
        if self.takes_any_number:
            return joined((points[n], points[n]) for n in chosen)
        ordered = sorted(chosen)
        lows = [points[n] + 0.0 if n else -math.inf for n in ordered if n - 1 not in chosen]
        ends = [n + 1 for n in ordered if n + 1 not in chosen]
        highs = [math.nextafter(points[n], -math.inf) + 0.0 if n <= last else math.inf for n in ends]
        return tuple(zip(lows, highs, strict=True))

    def positions_in(self, intervals: Intervals) -> list[int]:
        """The positions of the cases whose points lie in the intervals."""
        runs = (range(bisect_left(self.points, low), bisect_right(self.points, high)) for low, high in intervals)
        return list(chain.from_iterable(runs))

    def position_of(self, double: float) -> int:
        """The position of the case that a double stands for."""
        position = max(bisect_right(self.points, double) - 1, 0)
        return len(self.points) - 1 if self.takes_any_number and self.points[position] != double else position

    def case_of(self, double: float) -> Value:
        """The case that a double stands for. It is the double itself if that is NaN, or if there are no categories."""
        return self.cases[self.position_of(double)] if self.categories and not math.isnan(double) else double

    def raw(self, double: float) -> Value:
        """The raw value that a double stands for: its case, except that an unseen number stays the number it is.

        >>> Intake(("cook", "nurse")).raw(7.5), Intake((2, 5)).raw(4.0), Intake((2, 5), takes_unseen=True).raw(4.0)
        ('nurse', 2, 4)
        """
        if not self.is_unseen_number(double):
            return self.case_of(double)
        is_whole = double.is_integer() and abs(double) <= _LARGEST_CATEGORY
        return int(double) if is_whole and not isinstance(self.categories[0], float) else double

    def is_unseen_number(self, double: float) -> bool:
        is_possible = self.is_numeric and self.takes_unseen and not math.isnan(double)
        return is_possible and self.position_of(double) == len(self.categories)

    def _unseen(self) -> Value:
        if self.is_coded:
            return self._placeholder(UNSEEN)
        beyond = math.floor(self.categories[-1]) + 1
        return float(beyond) if isinstance(self.categories[0], float) else beyond

    def _placeholder(self, word: str) -> str:
        """The word, in as many more brackets as it takes to differ from every category."""
        return next(text for n in count() if (text := "<" * n + word + ">" * n) not in self.categories)


def declare_intakes(intakes: Mapping[str, Intake]) -> list[Term]:
    """The declarations of all but the labels, which are declared as any feature's are."""
    lists: dict[str, Sequence[Value]] = {
        _CODED: [feature for feature, own in intakes.items() if own.is_coded],
        _NUMERIC: [feature for feature, own in intakes.items() if own.is_numeric],
    }
    lists |= {_NUMBERS.format(n): intakes[feature].categories for n, feature in enumerate(lists[_NUMERIC], start=1)}
    for name, (attribute, value) in _TRAITS.items():
        lists[name] = [feature for feature, own in intakes.items() if getattr(own, attribute) == value]
    return [val(name, list(items)) for name, items in lists.items() if items]


def declared_intakes(net: Net, labels: Mapping[str, Labels]) -> dict[str, Intake]:
    """The intakes that a net declares, by feature. `labels` has the declared labels of each feature."""
    traits: dict[str, dict[str, Value]] = {}
    for name, (attribute, value) in _TRAITS.items():
        for feature in declared_list(net, name):
            traits.setdefault(feature, {})[attribute] = value
    for n, feature in enumerate(declared_list(net, _NUMERIC), start=1):
        traits.setdefault(feature, {})["categories"] = declared_list(net, _NUMBERS.format(n))
    for feature in declared_list(net, _CODED):
        own, listed = traits.setdefault(feature, {}), labels.get(feature, ())
        own["categories"] = listed[: len(listed) - ("takes_unseen" in own) - (own.get("none") == "category")]
    return {feature: Intake(**own) for feature, own in traits.items()}
