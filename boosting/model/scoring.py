"""An `Ensemble`'s own answers, straight from its rules. A net is held against these, and these against the library."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from boosting.model.activation import decision_function
from boosting.model.ensemble import Channel, Ensemble, Group, Label, groups_of
from boosting.model.rules import Stage
from hcpn.boxes.guards import Guards
from hcpn.boxes.predicates import ABOVE, AT_MOST, WITHIN, Predicates
from hcpn.boxes.sets import Sets
from hcpn.support.arrays import Indices, Reals, batches, offsets

#: So many rows are tested against so many predicates at a time, which stays in the processor's cache.
_ROWS, _PREDICATES = 1024, 128
#: Trees share their thresholds, and each is tested once for so many rules.
_RULES = 16_384


def running_scores(ensemble: Ensemble, channel: int, rows: Reals) -> Iterator[Reals]:
    """Each row's score after each stage. It is NaN from a stage in which not exactly one rule applies."""
    scores, stages = np.full(len(rows), ensemble.channels[channel].start), ensemble.tables[channel]
    group = next(own for own in groups_of(ensemble) if channel in own.channels)
    for stage, chosen in zip(stages, _chosen_rules(stages, rows), strict=True):
        scores = _after(group, scores, _values(stage, chosen))
        yield scores


def final_scores(ensemble: Ensemble, rows: Reals) -> Reals:
    """A row of scores, one a channel, for each row of features."""
    columns: list[Reals] = []
    for group in groups_of(ensemble):
        channels, tables = [ensemble.channels[c] for c in group.channels], [ensemble.tables[c] for c in group.channels]
        sums = [np.full(len(rows), channel.start) for channel in channels]
        for chosen, *stages in zip(_chosen_rules(tables[0], rows), *tables, strict=True):
            sums = [_after(group, own, _values(stage, chosen)) for own, stage in zip(sums, stages, strict=True)]
        columns += map(_finished, channels, sums)
    return np.column_stack(columns)


def leaf_values(ensemble: Ensemble, rows: Reals) -> list[list[Reals]]:
    """For each channel and stage, the value of the rule that each row meets."""
    return [list(map(_values, stages, _chosen_rules(stages, rows))) for stages in ensemble.tables]


def scores_by_rule(ensemble: Ensemble) -> Reals:
    """A row of scores for each rule of an ensemble that is one tree."""
    (group,) = groups_of(ensemble)
    parts = zip(ensemble.channels, ensemble.tables, strict=True)
    return np.column_stack(
        [_finished(own, _after(group, np.full(len(stage), own.start), stage.values)) for own, (stage,) in parts]
    )


def answers(ensemble: Ensemble, scores: Reals) -> list[Label]:
    """The label, or a regressor's value, for each row of scores."""
    decide = cache(decision_function(ensemble).apply)  # a vote's function is long, and rows often share their scores
    return [decide(*row) for row in scores.tolist()]


def predictions(ensemble: Ensemble, rows: Reals) -> tuple[Reals, list[Label]]:
    """The scores and the answers, as a reader gives its library's."""
    scores = final_scores(ensemble, rows)
    return scores, answers(ensemble, scores)


def _chosen_rules(stages: Sequence[Stage], rows: Reals) -> Iterator[Indices]:
    """For each stage and row, the position of the one rule that applies, or else -1. No split tree is consulted."""
    parts = [np.ascontiguousarray(rows[first : first + _ROWS].T) for first in range(0, max(1, len(rows)), _ROWS)]
    for batch in batches(stages, len, _RULES):
        guards, sizes = Guards.concatenated([stage.guards for stage in batch]), list(map(len, batch))
        yield from np.hstack([_only_rules(_meeting(guards, columns), sizes, columns.shape[1]) for columns in parts])


def _meeting(guards: Guards, columns: Reals) -> NDArray[np.uint64]:
    """For each rule, the rows that meet its guard, as bits."""
    predicates = guards.predicates
    splits, which = _splits(predicates)
    below, missing = (np.zeros((len(own), _ROWS // 8), np.uint8) for own in (splits, columns))
    width = (columns.shape[1] + 7) // 8
    missing[:, :width] = np.packbits(np.isnan(columns), axis=1)
    (thresholds,), is_set = (splits.kind == AT_MOST).nonzero(), splits.kind == WITHIN
    for first in range(0, len(thresholds), _PREDICATES):
        own = thresholds[first : first + _PREDICATES]
        below[own, :width] = np.packbits(columns[splits.axis[own]] <= splits.limit[own, None], axis=1)
    for axis in np.unique(splits.axis[is_set]):
        own = np.flatnonzero(is_set & (splits.axis == axis))
        below[own] = _members(splits.intervals[own], columns[axis])
    with_missing = below | missing[splits.axis]
    passing = np.concatenate([below, with_missing, ~with_missing, ~below]).view(np.uint64)
    which += len(splits) * (2 * (predicates.kind == ABOVE) + predicates.passes_missing)

    meeting, lengths = np.full((len(guards), _ROWS // 64), ~np.uint64(0)), np.diff(guards.starts)
    for position in range(lengths.max()):
        rules = np.flatnonzero(lengths > position)
        meeting[rules] &= passing[which[guards.starts[rules] + position]]
    return meeting


def _splits(predicates: Predicates) -> tuple[Predicates, Indices]:
    """The distinct thresholds, as `AT_MOST`, and sets, which no missing value passes; and which each predicate has."""
    kind = np.where(predicates.kind == ABOVE, AT_MOST, predicates.kind)
    return replace(predicates, kind=kind, passes_missing=np.zeros(len(kind), np.bool_)).distinct()


def _members(sets: Sets, values: Reals) -> NDArray[np.uint8]:
    """For each set, the values that lie in it, as bits. Those below an interval cancel out of those up to its end."""
    order, counts = np.argsort(values), list(map(len, sets))
    least = np.zeros((len(values) + 1, _ROWS // 8), np.uint8)  # row n has the n least values
    least[np.arange(1, len(least)), order // 8] = 128 >> order % 8
    least = np.bitwise_or.accumulate(least.view(np.uint64))
    lows, highs = np.fromiter(chain.from_iterable(chain.from_iterable(sets)), np.float64).reshape(-1, 2).T
    inside = least[values[order].searchsorted(lows)] ^ least[values[order].searchsorted(highs, "right")]
    so_far = np.bitwise_xor.accumulate(np.vstack([least[:1], inside]))[offsets(counts)]
    members: NDArray[np.uint8] = (so_far[1:] ^ so_far[:-1]).view(np.uint8)
    return members


def _only_rules(meeting: NDArray[np.uint64], sizes: Sequence[int], row_count: int) -> Indices:
    applies = np.unpackbits(meeting.view(np.uint8), axis=1, count=row_count).view(np.bool_)
    chosen = np.full((len(sizes), row_count), -1)
    for own, first, size in zip(chosen, offsets(sizes), sizes, strict=False):
        (cells,) = applies[first : first + size].ravel().nonzero()
        rules = cells // row_count
        own[rows := cells - rules * row_count] = rules
        if len(rows) > np.count_nonzero(own + 1):
            own[np.bincount(rows, minlength=row_count) > 1] = -1
    return chosen


def _values(stage: Stage, chosen: Indices) -> Reals:
    return np.concatenate([stage.values, [np.nan]])[chosen]


def _after(group: Group, scores: Reals, values: Reals) -> Reals:
    with np.errstate(over="ignore", invalid="ignore"):
        scores = scores + group.learning_rate * values
        return scores.astype(np.float32).astype(np.float64) if group.float32 else scores


def _finished(channel: Channel, sums: Reals) -> Reals:
    """Adding 0.0 makes the two zeros one, as they are in a token."""
    if channel.finish:
        sums = np.where(np.isnan(sums), sums, list(map(channel.finish.apply, (sums + 0.0).tolist())))
    return sums + 0.0
