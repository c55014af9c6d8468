"""An `Ensemble`'s own answers, straight from its rules. A net is held against these, and these against the library."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import reduce
from operator import and_

import numpy as np
from numpy.typing import NDArray

import hcpn
from boosting.activation import decision
from boosting.conditions import Test, passing
from boosting.ensemble import Channel, Ensemble, Label, Rule


class RowSets(dict[Test, int]):
    """The rows that meet each condition, as the bits of an integer: those intersect faster than arrays."""

    def __init__(self, ensemble: Ensemble, rows: NDArray[np.float64]) -> None:
        self.count = len(rows)
        self._columns = dict(zip(ensemble.features, np.ascontiguousarray(rows.T), strict=True))

    def __missing__(self, condition: Test) -> int:
        holds = passing(condition, self._columns[condition.feature])
        self[condition] = int.from_bytes(np.packbits(holds, bitorder="little").tobytes(), "little")
        return self[condition]


def running_scores(ensemble: Ensemble, channel: Channel, row_sets: RowSets) -> Iterator[NDArray[np.float64]]:
    """Each row's score after each stage. It is NaN from a stage in which not exactly one rule applies."""
    scores = np.full(row_sets.count, channel.start)
    for stage in channel.stages:
        with np.errstate(over="ignore", invalid="ignore"):
            scores = scores + ensemble.learning_rate * _values(stage, row_sets)
            scores = scores.astype(np.float32).astype(np.float64) if ensemble.float32 else scores
        yield scores


def final_scores(ensemble: Ensemble, rows: NDArray[np.float64]) -> NDArray[np.float64]:
    """A row of scores, one a channel, for each row of features."""
    row_sets = RowSets(ensemble, rows)
    table = np.empty((len(rows), len(ensemble.channels)))
    for column, channel in enumerate(ensemble.channels):
        for scores in running_scores(ensemble, channel, row_sets):
            table[:, column] = scores
        if channel.finish:
            table[:, column] = list(map(channel.finish.apply, table[:, column].tolist()))
    return table


def answers(ensemble: Ensemble, scores: NDArray[np.float64]) -> list[Label]:
    """The label, or a regressor's value, for each row of scores."""
    variables = [hcpn.Variable(f"s{c}", hcpn.REAL) for c in range(len(ensemble.channels))]
    decide = hcpn.Function("decide", variables, decision(ensemble, variables))
    return [decide.apply(*row) for row in scores.tolist()]


def predictions(ensemble: Ensemble, rows: NDArray[np.float64]) -> tuple[NDArray[np.float64], list[Label]]:
    """The scores and the answers, as a reader gives its library's."""
    scores = final_scores(ensemble, rows)
    return scores, answers(ensemble, scores)


def _values(stage: Sequence[Rule], row_sets: RowSets) -> NDArray[np.float64]:
    count = row_sets.count
    every_row = (1 << count) - 1
    applying = [
        reduce(and_, map(row_sets.__getitem__, rule.conditions), every_row).to_bytes((count + 7) // 8, "little")
        for rule in stage
    ]
    packed = np.frombuffer(b"".join(applying), dtype=np.uint8).reshape(len(stage), -1)
    applies = np.unpackbits(packed, axis=1, count=count, bitorder="little").view(np.bool_)
    rules, rows_found = np.divmod(np.flatnonzero(applies), count)
    values = np.full(count, np.nan)
    values[rows_found] = np.array([rule.value for rule in stage])[rules]
    return np.where(np.bincount(rows_found, minlength=count) == 1, values, np.nan)
