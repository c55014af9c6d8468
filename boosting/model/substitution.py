"""Substituting functions of other features for a model's features, by pulling its predicates back through them."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from boosting.model.ensemble import Channel, Ensemble
from boosting.model.rules import Stage
from hcpn.boxes.guards import Guards, guards_of_trees
from hcpn.boxes.intervals import Intervals, joined, outside
from hcpn.boxes.predicates import Predicate, Predicates
from hcpn.boxes.split_tree import SplitTree
from hcpn.support.arrays import Flags, Reals, offsets

#: For each predicate on the old features, the one on the new features that holds for the same inputs.
Preimage: TypeAlias = Callable[[Predicates], Predicates]


class Lookup(NamedTuple):
    """A function of the feature at `axis`, as a table. NaN among the results is the missing value."""

    axis: int
    keys: Sequence[float] | Reals = ()
    values: Sequence[float] | Reals = ()
    #: The result for a number that is no key. None if the number itself is.
    other: float | None = None
    #: The result for the missing value.
    missing: float = math.nan


def substituted(
    ensemble: Ensemble, preimage: Preimage, features: Sequence[str], may_be_missing: Sequence[str], **fields: Any
) -> Ensemble:
    """The model over new features. `fields` replace the others that speak of features, such as `categories`.

    `preimage` is called once, with each distinct predicate. Split trees keep their shapes.
    """
    features = tuple(features)
    optional = np.fromiter(map(frozenset(may_be_missing).__contains__, features), np.bool_)
    old = list(dict.fromkeys(stage.guards for stages in ensemble.tables for stage in stages))
    new = dict(zip(old, _pulled_back(old, preimage, optional), strict=True))
    channels = [
        Channel(own.start, [Stage(features, new[stage.guards], stage.values) for stage in stages], finish=own.finish)
        for own, stages in zip(ensemble.channels, ensemble.tables, strict=True)
    ]
    return replace(ensemble, features=features, channels=channels, may_be_missing=may_be_missing, **fields)


def through_lookups(lookups: Sequence[Lookup] | dict[int, Lookup], predicates: Predicates) -> Predicates:
    """The preimage of each predicate, where `lookups[a]` gives the value on its axis a.

    >>> swapped = Lookup(0, keys=[0.0, 1.0], values=[1.0, 0.0], other=math.nan)
    >>> through_lookups([swapped], Predicates.of([Predicate.of(0, (((-math.inf, 0.5),), False))])).at(0).intervals
    ((1.0, 1.0),)
    """
    found = predicates.copy()
    order = np.argsort(predicates.axis, kind="stable")
    axes, firsts = np.unique(predicates.axis[order], return_index=True)
    for axis, rows in zip(axes.tolist(), np.split(order, firsts[1:]), strict=False):
        found[rows] = _through_lookup(lookups[axis], predicates[rows])
    return found


def _through_lookup(lookup: Lookup, predicates: Predicates) -> Predicates:
    keys = np.asarray(lookup.keys, np.float64)

    def passed_by(values: Sequence[float] | Reals) -> Flags:
        return predicates.passed_by(np.broadcast_to(np.asarray(values, np.float64), (len(predicates), len(values))))

    @cache  # many thresholds fall between the same two values
    def only_or_all_but(exceptions: tuple[float, ...], is_all_but: bool) -> Intervals:
        points = joined(zip(exceptions, exceptions, strict=True))
        return outside(points) if is_all_but else points

    usually = passed_by(keys if lookup.other is None else [lookup.other])
    is_exception = passed_by(lookup.values) != usually
    found = replace(predicates, axis=np.full(len(predicates), lookup.axis, np.int32)).copy()
    found.passes_missing[:] = passed_by([lookup.missing])[:, 0]
    rows = np.flatnonzero(is_exception.any(axis=1) | (lookup.other is not None))
    changed = []
    for row, predicate in zip(rows.tolist(), found[rows], strict=True):
        exceptions = keys[is_exception[row]]
        if lookup.other is None:
            is_lost = usually[row, is_exception[row]]
            kept = joined([*predicate.span(is_optional=False)[0], *_points(exceptions[~is_lost])])
            intervals = outside(joined([*outside(kept), *_points(exceptions[is_lost])]))
        else:
            intervals = only_or_all_but(tuple(exceptions.tolist()), usually.item(row, 0))
        changed.append(Predicate.of(lookup.axis, (intervals, predicate.passes_missing)))
    found[rows] = Predicates.of(changed)
    return found


def _points(values: Reals) -> list[tuple[float, float]]:
    return [(value, value) for value in values.tolist()]


def _pulled_back(stages: Sequence[Guards], preimage: Preimage, optional: Flags) -> list[Guards]:
    """A stage with a split tree gets its guards from the new tree, so that a path's tests of one feature are joined."""
    parts = [stage.predicates if stage.tree is None else stage.tree.splits for stage in stages]
    distinct, which = Predicates.concatenated(parts).distinct()
    found = preimage(distinct)
    found = replace(found, passes_missing=found.passes_missing & optional[found.axis])[which].compacted()
    parts = [found[first:end] for first, end in pairwise(offsets(list(map(len, parts))).tolist())]
    trees = [SplitTree(part, own.tree.children) for own, part in zip(stages, parts, strict=True) if own.tree]
    of_trees = iter(guards_of_trees(trees, optional))
    return [next(of_trees) if own.tree else Guards(part, own.starts) for own, part in zip(stages, parts, strict=True)]
