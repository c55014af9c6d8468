"""The rows on which a library's object is held against its `Ensemble`."""

from __future__ import annotations

import math
import random
from bisect import bisect_right
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from boosting import Ensemble
from boosting.model.scoring import final_scores
from hcpn.boxes.guards import box_of
from hcpn.boxes.predicates import Predicate
from hcpn.boxes.spans import Span
from hcpn.net.intakes import Intake
from hcpn.support.arrays import offsets

MAX_ROWS = 1000
_GENERATIONS, _PARENTS = 8, 100
_ROWS_OF_CASES, _MOST_CALLS = 250, 100
_LARGEST_FLOAT32 = float(np.finfo(np.float32).max)


def with_known_codes(ensemble: Ensemble, rows: NDArray[np.float64]) -> NDArray[np.float64]:
    """The rows with each value of a feature that has labels moved to a code, so that a label can stand for it.

    More rows follow that take the labels in turn, since those at thresholds have only the ends of each set of codes.
    """
    choose, count = np.random.default_rng(0), len(rows)
    rows = np.vstack([rows, choose.choice(rows, MAX_ROWS * any(ensemble.categories.values()))])
    for column, feature in zip(rows.T, ensemble.features, strict=True):
        if labels := ensemble.categories.get(feature):
            column[count:] = choose.permutation(max(MAX_ROWS, len(labels)))[:MAX_ROWS]
            column[:] = column.round() % len(labels)
    return rows


def with_known_cases(ensemble: Ensemble, rows: NDArray[np.float64]) -> NDArray[np.float64]:
    """The rows with each value of a categorical feature moved to one of its cases. More rows take those in turn.

    What stands in for infinity becomes 0, since a scaler could push it out of range.
    """
    choose, rows = np.random.default_rng(0), np.where(abs(rows) == _LARGEST_FLOAT32, 0.0, rows)
    extra = _ROWS_OF_CASES * any(own.categories for own in ensemble.intakes.values())
    rows = np.vstack([rows[: len(rows) - extra] if len(rows) > MAX_ROWS - extra else rows, choose.choice(rows, extra)])
    for column, feature in zip(rows.T, ensemble.features, strict=True):
        intake = ensemble.intakes.get(feature) or Intake(tuple(map(str, ensemble.categories.get(feature, ()))))
        if intake.categories:
            values, which = np.unique(column, return_inverse=True)
            points = [value if math.isnan(value) else intake.points[intake.position_of(value)] for value in values]
            column[:] = np.take(points, which)
            column[len(column) - extra :] = choose.permutation(np.resize(choose.permutation(intake.points), extra))
    return rows


def accepted_rows(accepts: Callable[[NDArray[np.float64]], bool], rows: NDArray[np.float64]) -> NDArray[np.float64]:
    """As many of the rows as a few calls show to be accepted, by halving each batch that is refused."""
    found, pending = [rows[:0]], [rows]
    for _ in range(_MOST_CALLS):
        if not pending:
            break
        if accepts(batch := pending.pop()):
            found.append(batch)
        elif len(batch) > 1:
            pending += np.array_split(batch, 2)
    return np.vstack(found)


def rows_across_scores(ensemble: Ensemble, rows: NDArray[np.float64]) -> NDArray[np.float64]:
    """The rows, and mixtures of them whose scores are ever more extreme, or ever closer to a change of label.

    This is a genetic search. A changed last step, such as another cut-off or a clipped value, shows on such rows.
    """
    choose, parents, found = np.random.default_rng(0), rows, [rows]
    for _ in range(_GENERATIONS):
        is_inherited = choose.random((MAX_ROWS, rows.shape[1])) < choose.uniform(0.3, 1.0, (MAX_ROWS, 1))
        found.append(np.where(is_inherited, choose.choice(parents, MAX_ROWS), choose.choice(rows, MAX_ROWS)))
        population = np.vstack([parents, found[-1]])
        scores = np.sort(final_scores(ensemble, population))
        leads = scores[:, -1] - (scores[:, -2] if scores.shape[1] > 1 else 0.0)
        _, rising = np.unique(leads, return_index=True)
        closest = rising[np.argsort(abs(leads[rising]))]
        parents = population[np.concatenate([closest[: 2 * _PARENTS], rising[:_PARENTS], rising[-_PARENTS:]])]
    return np.vstack(found)


def rows_beside_thresholds(ensemble: Ensemble) -> NDArray[np.float64]:
    """Rows that reach a rule's test: on both sides of where it changes and, where that is allowed, missing."""
    choose = random.Random(0)
    stages, optional = [stage for own in ensemble.tables for stage in own], ensemble.optional
    tested = np.flatnonzero(np.concatenate([stage.guards.starts[1:] > stage.guards.starts[:-1] for stage in stages]))
    firsts = offsets(list(map(len, stages))).tolist()
    row = np.zeros(len(optional))
    rows = [] if len(tested) else [row]
    if optional.any():
        rows.append(np.where(optional, math.nan, 0.0))
    for sampled in choose.sample(range(len(tested)), min(len(tested), MAX_ROWS // (3 if optional.any() else 2))):
        stage = bisect_right(firsts, rule := tested.item(sampled)) - 1
        guard = stages[stage].guards[rule - firsts[stage]]
        row = row.copy()  # other features keep the values of earlier rows, which lie at thresholds too
        for axis, span in (box_of(guard, optional) or {}).items():
            row[axis] = choose.choice(_edges(span))
        test = choose.choice(guard)
        for value in _telling_values(test, choose) + [math.nan] * optional.item(test.axis):
            rows.append(row.copy())
            rows[-1][test.axis] = value
        if len(rows) > MAX_ROWS:
            break
    return np.array(rows, dtype=np.float64).clip(-_LARGEST_FLOAT32, _LARGEST_FLOAT32)


def _telling_values(test: Predicate, choose: random.Random) -> list[float]:
    if test.intervals is None:
        return [test.limit, math.nextafter(test.limit, math.inf)]
    ends = _edges((test.intervals, False)) or [0.0]
    end, beyond = choose.choice(ends), math.ceil(ends[-1]) + 1.0
    # Libraries differ over zeros, and over codes that are negative, fractional or unseen.
    odd = [0.0, -0.0, -0.5, -1.0, round(end) + 0.5, beyond, beyond + 1000.0]
    return [
        math.nextafter(end, -math.inf),
        end,
        math.nextafter(end, math.inf),
        float(round(end)),
        *choose.sample(odd, 2),
    ]


def _edges(span: Span) -> list[float]:
    intervals, has_missing = span
    numbers = [end for interval in intervals for end in interval if math.isfinite(end)] or [0.0] * bool(intervals)
    return numbers + [math.nan] * bool(has_missing)
