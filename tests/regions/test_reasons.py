"""Reasons, held against each library on every point of its grid."""

import math
from functools import partial
from random import Random

import numpy as np
import pandas as pd
import pytest
from regions.enumeration import telling_values
from regions.reason_oracle import ReasonOracle
from regions.test_against_enumeration import MODELS, awkward_ensemble, training_data
from regions.test_categories_and_extremes import LEVELS, WITH_CATEGORIES, frame_of
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import boosting
import verification
from boosting.model.scoring import predictions
from boosting.readers import reader_for, to_ensemble
from verification.regions.ascent import Ascent
from verification.regions.subject import Subject

SMALL = partial(GradientBoostingClassifier, n_estimators=6, learning_rate=0.5, random_state=0)


def oracle_for(net, ensemble, predict):
    values = zip(ensemble.features, telling_values(ensemble), strict=True)
    axes = {name: own + [math.nan] * (name in ensemble.may_be_missing) for name, own in values}
    return ReasonOracle(net, axes, predict)


def by_labels(predict):
    return lambda rows: (np.zeros((len(rows), 1)), predict(rows))


@pytest.mark.parametrize("name", MODELS)
def test_a_reason_is_sufficient_minimal_and_maximal_for_the_library(name):
    make, (*_, classes), has_missing = MODELS[name]
    X, y = training_data(classes, has_missing, seed=0)
    model = make().fit(X, y)
    oracle = oracle_for(boosting.to_net(model), to_ensemble(model), partial(reader_for(model).predictions, model))
    answers = oracle.check([*X[:2], *X[np.isnan(X).any(axis=1)][:2]], tolerance=None if classes else 0.8)
    assert any(answer.features for answer in answers)


@pytest.mark.parametrize("seed", range(10))
def test_ties_and_rounding_count_as_in_the_model(seed):
    model = awkward_ensemble(random := Random(seed))
    rows = [[random.uniform(-1, 4), random.choice([math.nan, 1.0, 2.5]), float(random.randrange(4))] for _ in "ab"]
    oracle = oracle_for(boosting.to_net(model), model, partial(predictions, model))
    oracle.check(rows, tolerance=None if model.classes else 0.5)


def test_calibration_folds_with_a_threshold_in_a_domain_of_whole_numbers():
    X, y = training_data(2, False, seed=0)
    model, names = CalibratedClassifierCV(SMALL(), cv=2).fit(X, y), ["x1", "x2", "x3"]
    predict = by_labels(lambda rows: (model.predict_proba(rows)[:, 1] >= 0.3).astype(int))
    oracle = ReasonOracle(boosting.to_net(model, threshold=0.3), dict.fromkeys(names, range(1, 5)), predict)
    domain = {name: {"min": 0.5, "max": 4, "integer": True, "change": "none"} for name in names}
    for answer in oracle.check(X[X.min(axis=1) > 0][:4], domain=domain):
        assert "." not in answer.sentence
        assert answer.sentence.endswith(", within the domain")
        assert all(example.row.tolist() in oracle.rows.tolist() for example in answer.examples)


def categorical_model(library):
    draw = np.random.default_rng(0)
    X = draw.integers(0, [7, 5, 3], (400, 3)).astype(float)
    y = np.sin(5 * X[:, 0]) + np.cos(2 * X[:, 1]) + X[:, 2] / 2 + draw.normal(size=len(X)) / 3 > 0.5
    X[draw.random(X.shape) < 0.05] = np.nan
    return WITH_CATEGORIES[library]().fit(frame_of(X), y), X


def test_categories_are_widened_to_sets():
    model, X = categorical_model("lightgbm")
    axes = {name: [*range(count), math.nan] for name, count in [("colour", 7), ("size", 5), ("price", 3)]}
    codes = {label: code for labels in LEVELS.values() for code, label in enumerate(labels)}
    oracle = ReasonOracle(boosting.to_net(model), axes, by_labels(lambda rows: model.predict(frame_of(rows))), codes)
    answers = verification.reasons(oracle.net, frame_of(X[:8]), domain=(domain := {"price": {"integer": True}}))
    for row, answer in zip(X, answers, strict=False):
        oracle.check_answer(row, answer, domain=domain)
    assert answers.ok
    assert any("colour in {tone" in answer.where for answer in answers)


def test_a_pipeline_is_explained_in_raw_values_with_its_unseen_categories():
    jobs, draw = ["clerk", "cook", "nurse", "<unseen>"], np.random.default_rng(0)

    def frame(rows):
        names = [math.nan if math.isnan(code) else jobs[int(code)] for code in rows[:, 0]]
        return pd.DataFrame({"job": pd.Series(names, dtype=object), "rooms": rows[:, 1], "age": rows[:, 2]})

    X = np.column_stack([draw.integers(0, 3, 200), draw.choice([1, 2, 4], 200), draw.integers(20, 26, 200)]) * 1.0
    y = np.where(1.0 * (X[:, 0] == 1) + (X[:, 1] == 2) + (X[:, 2] > 22) > 1, "refused", "granted")
    steps = (OneHotEncoder(handle_unknown="ignore"), ["job", "rooms"]), (StandardScaler(), ["age"])
    model = make_pipeline(make_column_transformer(*steps), SMALL()).fit(frame(X), y)
    axes = {"job": [0, 1, 2, 3, math.nan], "rooms": [1, 2, 3, 4, 5, math.nan], "age": range(19, 28)}
    codes = {job: code for code, job in enumerate(jobs)}
    oracle = ReasonOracle(boosting.to_net(model), axes, by_labels(lambda rows: model.predict(frame(rows))), codes)
    rows = np.array([[1, 1, 25], [3, 3, 25], [math.nan, 2, 20], [0, 2, 24]])
    answers = verification.reasons(oracle.net, frame(rows))
    for row, answer in zip(rows, answers, strict=True):
        oracle.check_answer(row, answer)
    assert [answer.sentence for answer in answers] == [
        "refused because job = cook and age >= 23",
        "granted because job != cook and rooms != 2",
        "granted because job is missing and age <= 22",
        "refused because rooms = 2 and age >= 23",
    ]


def test_the_heights_around_a_point_are_the_scores_after_each_move():
    subject = Subject.of(categorical_model("xgboost")[0], 1)
    problem, (goal,) = subject.solver.problem, subject.solver.goals_for(1, True)
    (cells,), draw = subject.cell_sets(subject.region()), np.random.default_rng(0)
    allowed = np.flatnonzero(cells.allowed)
    for _ in range(10):
        point = np.array([draw.choice(allowed[problem.grid.axis_of[allowed] == axis]) for axis in range(3)])
        moved = np.where(problem.grid.axis_of[allowed, None] == np.arange(3), allowed[:, None], point)
        scores = [own.scores[0] - problem.forest.starts[0] for own in subject.solver.decisions(cells.lows[moved])]
        heights = Ascent.on(problem.forest, goal).heights_around(problem.forest, point)
        np.testing.assert_allclose(heights[allowed], scores, atol=1e-5)
