"""Data to fit on, awkward rows to predict, and the comparison of an `Ensemble` with its library."""

import math

import numpy as np
import pandas as pd

from boosting.model import activation, scoring
from boosting.readers import reader_for, to_ensemble
from hcpn import REAL, Function, Variable

_choose = np.random.default_rng(0)
COUNT = 300

#: Two ordinary columns, one that is often 0, and two of category codes.
FULL = np.column_stack(
    [
        _choose.normal(size=(COUNT, 2)),
        _choose.normal(size=COUNT) * (_choose.random(COUNT) < 0.6),
        _choose.integers(0, 5, COUNT),
        _choose.integers(0, 12, COUNT) * 4,
    ]
)
HOLES = np.where(_choose.random(FULL.shape) < [0.2, 0, 0.1, 0.1, 0], np.nan, FULL)
AMOUNT = (
    FULL[:, 0]
    + FULL[:, 1] * (FULL[:, 2] >= 0)
    + 1.5 * (FULL[:, 2] == 0)
    + 2 * np.isin(FULL[:, 3], [0, 3])
    + 2 * np.isin(FULL[:, 4], [4, 20, 36, 40])
    + 3 * np.isnan(HOLES[:, 0])
    + _choose.normal(size=COUNT)
)
POSITIVE = np.exp(AMOUNT / 4)
SHARE = POSITIVE / (1 + POSITIVE)
TWO = np.digitize(AMOUNT, [3.0])
THREE = np.digitize(AMOUNT, [1.0, 3.5])
WORDS = np.array(["low", "mid", "top"])[THREE]

FRAME = pd.DataFrame(
    {
        "dose": HOLES[:, 0],
        "ward": pd.Categorical.from_codes(np.nan_to_num(HOLES[:, 3], nan=-1).astype(int), ["e", "d d", "c", "b", "a"]),
        "flag": (FULL[:, 1] > 0).astype(float),
        "site": pd.Categorical(FULL[:, 4].astype(int) + 100),
    }
)

_LARGEST = float(np.finfo(np.float32).max)
_TINY = float(np.float32(1e-35))
_SPECIAL = [0.0, -0.0, 5e-324, -5e-324, -1e-46, 1e-40, -0.5, -1.0, 0.999999999, 2.5, 7.0, 999.0, 2.0**24, 2.0**32]


def awkward_rows(ensemble, *, infinite=False):
    """Training rows, with one value at or beside a threshold, near 0, an unseen category, huge or missing."""
    choose = np.random.default_rng(1)
    base = (HOLES if ensemble.may_be_missing else FULL)[:, : len(ensemble.features)]
    edges = {feature: {_TINY, -_TINY} for feature in ensemble.features}
    for test in {test for rule in ensemble.rules() for test in rule.conditions}:
        edges[test.feature].update(end for interval in test.intervals for end in interval if abs(end) < _LARGEST)
    tables = [base]
    for column, feature in enumerate(ensemble.features):
        ends = np.array(sorted(edges[feature]))
        values = [*ends, *np.nextafter(ends, -np.inf), *np.nextafter(ends, np.inf), *ends.astype(np.float32)]
        values += [*_SPECIAL, _LARGEST, -_LARGEST] + [math.nan] * (feature in ensemble.may_be_missing)
        values += [math.inf, -math.inf, 1e300, -1e300] * infinite
        tables.append(base[choose.integers(0, len(base), 5 * len(values))])
        tables[-1][:, column] = np.repeat(values, 5)
    return np.vstack(tables)


def probabilities(ensemble, scores):
    variables = [Variable(f"s{channel}", REAL) for channel in range(len(ensemble.channels))]
    function = Function("probability", variables, activation.probabilities(ensemble, variables))
    return np.array([function.apply(*row) for row in scores.tolist()])


def assert_same(model, ensemble=None, *, infinite=False):
    """The library's scores to the bit, its labels, and its values and probabilities to rounding."""
    ensemble = ensemble or to_ensemble(model)
    rows = awkward_rows(ensemble, infinite=infinite)
    their_scores, their_answers = reader_for(model).predictions(model, rows)
    scores, answers = scoring.predictions(ensemble, rows)
    np.testing.assert_array_equal(scores, their_scores, strict=True)
    if ensemble.classes is None:
        np.testing.assert_allclose(answers, their_answers, rtol=1e-6)
        return ensemble
    assert answers == their_answers
    if hasattr(model, "predict_proba") and not hasattr(model, "feature_names_in_"):
        np.testing.assert_allclose(probabilities(ensemble, scores[:30]), model.predict_proba(rows[:30]), atol=1e-6)
    return ensemble


def coded(frame, ensemble):
    """A data frame as the rows that an `Ensemble` takes."""
    columns = []
    for feature, name in zip(ensemble.features, frame.columns, strict=True):
        code_of = {label: code for code, label in enumerate(ensemble.categories.get(feature, ()))}
        columns.append([code_of.get(value, math.nan) for value in frame[name]] if code_of else frame[name])
    return np.array(columns, dtype=float).T


def reordered(frame, *, unseen):
    """The same values under other codes, and perhaps some that training never saw."""
    frame = frame.copy()
    for name, new in [("ward", "new"), ("site", 7)]:
        frame[name] = frame[name].cat.set_categories([*frame[name].cat.categories[::-1], *[new] * unseen])
        if unseen:
            frame.loc[::7, name] = new
    return frame
