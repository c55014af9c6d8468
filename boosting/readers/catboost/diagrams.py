"""Each split of a model with categorical features, as a decision diagram over the cases of the raw features.

A case of a categorical feature is one of its intake's. A case of a numeric one is the number of borders below its
value. A set of cases is an integer, with a bit for each.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain, pairwise
from operator import itemgetter
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np

from boosting.model.documents import damaged_at, require
from boosting.readers.catboost.categories import Categories
from boosting.readers.catboost.counters import Table, counter_values
from boosting.readers.catboost.schema import Counter, Element, Features, Split

_Next = TypeVar("_Next")


class Branch(NamedTuple):
    """A test of one column: for each of some sets that partition its cases, what follows."""

    column: int
    arms: tuple[tuple[int, Diagram], ...]


#: A diagram's leaves tell whether the split sends a row to the right.
Diagram: TypeAlias = Branch | bool


class _Variable(NamedTuple):
    """An element of a combination: its column, and the cases for which it has each of its values."""

    column: int
    cases: Mapping[int, int]


class Diagrams:
    """The diagrams of a model's splits. Each is made when it is first asked for."""

    def __init__(self, info: Features, tables: Mapping[str, Table], categories: Categories) -> None:
        self._info, self._tables, self._categories = info, tables, categories
        #: The set of all the cases of each column.
        self.everything = {own.flat_feature_index: 2 ** (len(own.borders or ()) + 1) - 1 for own in info.float_features}
        for own in info.float_features:
            require(all(a < b for a, b in pairwise(own.borders or ())), "float_features", "has borders out of order")
        self._labels = []
        for feature, hashes in zip(info.categorical_features, categories.hashes, strict=True):
            self.everything[feature.flat_feature_index] = 2 ** (len(hashes) + 1) - 1
            cases: dict[int, int] = defaultdict(int)
            for position, code in enumerate(hashes):
                cases[code] |= 1 << position
            self._labels.append(_Variable(feature.flat_feature_index, dict(cases)))
        self._tests = list(_numbered_tests(info))
        self._diagram = cache(self._new_diagram)

    def of(self, split: Split) -> Diagram:
        """The diagram of a split. CatBoost goes by `split_index`, so the other fields must agree."""
        test, border = self._tests[split.split_index] if split.split_index < len(self._tests) else (None, 0.0)
        if split.split_type == "OnlineCtr":
            is_same = isinstance(test, Counter) and border == split.border
        elif split.split_type == "FloatFeature":
            is_same = test == Element("float_feature", 0, split.float_feature_index, split.border)
        else:
            is_same = test == Element("cat_feature_exact_value", split.cat_feature_index, value=split.value)
        if not is_same:
            raise damaged_at("a split", f"is not the test that its split_index, {split.split_index}, names")
        return self._diagram(split.split_index)

    def _new_diagram(self, index: int) -> Diagram:
        test, border = self._tests[index]
        if isinstance(test, Element):
            return self._reduced([self._variable(test)], [[1]], usual=False)
        with np.errstate(over="ignore"):
            passes = counter_values(test, self._tables[test.identifier]) > np.float32(border)
        variables = list(map(self._variable, test.elements))
        # The last variable splits in two, and any other may split into all its values.
        order = sorted(range(len(variables)), key=lambda n: len(variables[n].cases))
        exceptions = self._categories.values[test.identifier][passes[:-1] != passes[-1]]
        return self._reduced([variables[n] for n in order], exceptions[:, order].tolist(), usual=bool(passes[-1]))

    def _variable(self, element: Element) -> _Variable:
        if element.combination_element == "float_feature":
            feature = self._info.float_features[element.float_feature_index]
            column, borders = feature.flat_feature_index, feature.borders or []
            require(element.border in borders, "a counter", "has a border that its feature lacks")
            passing = self.everything[column] & -(2 << borders.index(element.border))
        else:
            labels = self._labels[element.cat_feature_index]
            if element.combination_element == "cat_feature_value":
                return labels
            require(element.value in labels.cases, "a counter", "has a one-hot value that its feature lacks")
            column, passing = labels.column, labels.cases[element.value]
        return _Variable(column, {0: self.everything[column] ^ passing, 1: passing})

    def _reduced(self, variables: Sequence[_Variable], exceptions: Sequence[Sequence[int]], usual: bool) -> Diagram:
        """The diagram that gives `usual`, except for some rows of the variables' values."""
        if not (exceptions and variables):
            return usual != bool(exceptions)
        (column, cases), rows = variables[0], defaultdict(list)
        for first, *rest in exceptions:
            rows[first].append(rest)
        arms = [(cases[value], self._reduced(variables[1:], own, usual)) for value, own in rows.items()]
        others = self.everything[column] - sum(own for own, _ in arms)
        merged = joined_arms(chain(arms, [(others, usual)]))
        return Branch(column, merged) if len(merged) > 1 else merged[0][1]


def _numbered_tests(info: Features) -> Iterator[tuple[Element | Counter, float]]:
    """What each `split_index` names, with its border."""
    for number, numeric in enumerate(info.float_features):
        for border in numeric.borders or ():
            yield Element("float_feature", float_feature_index=number, border=border), border
    for number, categorical in enumerate(info.categorical_features):
        for value in categorical.values or ():
            yield Element("cat_feature_exact_value", number, value=value), 0.0
    for counter in info.ctrs:
        for border in counter.borders or ():
            yield counter, border


def joined_arms(arms: Iterable[tuple[int, _Next]]) -> tuple[tuple[int, _Next], ...]:
    """The arms that have cases, with those that lead to the same thing made one, in the order of their last cases."""
    cases: dict[_Next, int] = defaultdict(int)
    for own, following in arms:
        cases[following] |= own
    return tuple(sorted(((own, following) for following, own in cases.items() if own), key=itemgetter(0)))
