"""Arrays of sets of doubles. Trees repeat a few sets many times, so each distinct case is worked out once."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from hcpn.boxes.intervals import Intervals, common
from hcpn.support.arrays import Indices, run_starts

#: An array whose items are `Intervals`.
Sets: TypeAlias = NDArray[np.object_]


def sets_of(sets: Iterable[Intervals]) -> Sets:
    return np.fromiter(sets, object)


def distinct_sets(sets: Sets) -> tuple[Sets, Indices]:
    """The different sets, and the position of each given one among them. An object that recurs is hashed once."""
    examples, which = distinct_rows(np.fromiter(map(id, sets.tolist()), np.intp, len(sets)))
    numbers: dict[Intervals, int] = {}
    positions = np.array([numbers.setdefault(own, len(numbers)) for own in sets[examples].tolist()], np.intp)
    return sets_of(numbers), positions[which]


def distinct_rows(*columns: NDArray[Any]) -> tuple[Indices, Indices]:
    """One row for each different combination of the columns' values, and the position of each row's among those.

    >>> [own.tolist() for own in distinct_rows(np.array([7, 5, 7, 7]), np.array([0.5, 0.5, 0.5, 2.0]))]
    [[1, 0, 3], [1, 0, 1, 2]]
    """
    order = np.lexsort(columns[::-1]) if len(columns) > 1 else np.argsort(columns[0])
    is_new = np.arange(len(order)) == 0
    for column in columns:
        ordered = column[order]
        is_new[1:] |= ordered[1:] != ordered[:-1]
    which = np.empty(len(order), np.intp)
    which[order] = np.cumsum(is_new) - 1
    return order[is_new], which


def intersections(sets: Sets, keys: Indices) -> tuple[Sets, Indices]:
    """The intersection of each run of sets with equal keys, as some sets and a position among them for each run.

    A run is joined from its end. On the paths from leaves up to a root, each split is then worked out only once.

    >>> found, which = intersections(sets_of([((0, 5),), ((3, 9),), ((1, 2),)]), np.array([4, 4, 6]))
    >>> found[which].tolist()
    [((3, 5),), ((1, 2),)]
    """
    firsts, (given, numbers) = run_starts(keys), distinct_sets(sets)
    known = {own: number for number, own in enumerate(given)}
    lengths, runs = np.diff(firsts, append=len(keys)), np.arange(len(firsts))
    which = numbers[lasts := firsts + lengths - 1]
    for position in range(1, lengths.max(initial=0)):
        runs = runs[lengths[runs] > position]
        ones, others = which[runs], numbers[lasts[runs] - position]
        examples, pair = distinct_rows(ones * len(given) + others)
        found = map(common, sets_of(known)[ones[examples]], given[others[examples]])
        which[runs] = np.array([known.setdefault(own, len(known)) for own in found])[pair]
    return sets_of(known), which
