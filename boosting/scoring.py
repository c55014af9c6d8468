"""An `Ensemble`'s own answers, straight from its rules. A net is held against these, and these against the library."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

import hcpn
from boosting.activation import decision
from boosting.ensemble import Channel, Condition, Ensemble, Label, Rule


def running_scores(ensemble: Ensemble, channel: Channel, rows: NDArray[np.float64]) -> Iterator[NDArray[np.float64]]:
    """Each row's score after each stage. It is NaN from a stage in which not exactly one rule applies."""
    columns = dict(zip(ensemble.features, np.ascontiguousarray(rows.T), strict=True))
    scores = np.full(len(rows), channel.start)
    for stage in channel.stages:
        with np.errstate(over="ignore", invalid="ignore"):
            scores = scores + ensemble.learning_rate * _values(stage, columns, len(rows))
        yield scores


def final_scores(ensemble: Ensemble, rows: NDArray[np.float64]) -> NDArray[np.float64]:
    """A row of scores, one a channel, for each row of features."""
    table = np.empty((len(rows), len(ensemble.channels)))
    for column, channel in enumerate(ensemble.channels):
        for scores in running_scores(ensemble, channel, rows):
            table[:, column] = scores
    return table


def answers(ensemble: Ensemble, scores: NDArray[np.float64]) -> list[Label]:
    """The label, or a regressor's value, for each row of scores."""
    variables = [hcpn.Variable(f"s{c}", hcpn.REAL) for c in range(len(ensemble.channels))]
    decide = hcpn.Function("decide", variables, decision(ensemble, variables))
    return [decide.apply(*row) for row in scores.tolist()]


def _values(stage: Sequence[Rule], columns: dict[str, NDArray[np.float64]], count: int) -> NDArray[np.float64]:
    """Sets of rows are the bits of integers, which Python intersects faster than NumPy can be called."""
    holding: dict[Condition, int] = {}
    applying = []
    for rule in stage:
        rows = (1 << count) - 1
        for condition in rule.conditions:
            if condition not in holding:
                feature, operator, threshold = condition
                holds = columns[feature] <= threshold if operator == "<=" else columns[feature] > threshold
                holding[condition] = int.from_bytes(np.packbits(holds, bitorder="little").tobytes(), "little")
            rows &= holding[condition]
        applying.append(rows.to_bytes((count + 7) // 8, "little"))
    packed = np.frombuffer(b"".join(applying), dtype=np.uint8).reshape(len(stage), -1)
    applies = np.unpackbits(packed, axis=1, count=count, bitorder="little").view(np.bool_)
    rules, rows_found = np.divmod(np.flatnonzero(applies), count)
    values = np.full(count, np.nan)
    values[rows_found] = np.array([rule.value for rule in stage])[rules]
    return np.where(np.bincount(rows_found, minlength=count) == 1, values, np.nan)
