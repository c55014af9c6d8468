"""Builds of the libraries that fuse multiply and add, imitated with exact fractions and the libraries' own leaves."""

import json
import re
from dataclasses import replace
from fractions import Fraction

import catboost
import numpy as np
import pytest
import xgboost
from readers.comparing import AMOUNT, FULL, THREE, TWO
from readers.fitting import small_catboost, small_xgboost
from sklearn.ensemble import GradientBoostingClassifier, GradientBoostingRegressor

import boosting
from boosting.readers import reader_for
from verification import verify


def rounded(exact, kind):
    near = kind(float(exact))
    around = [near, np.nextafter(near, kind("inf")), np.nextafter(near, kind("-inf"))]
    return min(around, key=lambda value: abs(Fraction(float(value)) - exact))


def multiply_add(factor, values, addends, kind=np.float64):
    pairs = np.broadcast(values, addends)
    exact = [Fraction(float(factor)) * Fraction(float(value)) + Fraction(float(addend)) for value, addend in pairs]
    return np.reshape([rounded(each, kind) for each in exact], pairs.shape).astype(np.float64)


def gradient_boosting(kind, target):
    def build(monkeypatch):
        def predict_stages(estimators, X, scale, out):
            for trees in estimators:
                for channel, tree in enumerate(trees):
                    out[:, channel] = multiply_add(scale, tree.tree_.predict(X).ravel(), out[:, channel])

        monkeypatch.setattr("sklearn.ensemble._gb.predict_stages", predict_stages)
        return kind(n_estimators=4, max_depth=2, learning_rate=0.3, random_state=0).fit(FULL, target)

    return build


def with_scores(monkeypatch, model, scores):
    """Native code cannot be patched, so the reader is told these scores by a regressor."""

    def predictions(model, rows):
        return scores(rows)[:, None], scores(rows).tolist()

    monkeypatch.setattr(reader_for(model), "predictions", predictions)
    return model


def dart(monkeypatch):
    model = small_xgboost(xgboost.XGBRegressor, booster="dart", rate_drop=0.5).fit(FULL, AMOUNT).get_booster()
    learner = json.loads(model.save_raw("json"))["learner"]
    booster = learner["gradient_booster"]
    forest = booster.get("gbtree", booster)["model"]
    weights = np.float32(booster.get("weight_drop") or forest["weight_drop"])

    def scores(rows):
        total = np.float32(learner["learner_model_param"]["base_score"].strip("[]"))
        leaves = model.predict(xgboost.DMatrix(rows), pred_leaf=True).astype(int)
        for tree, weight, leaf in zip(forest["trees"], weights, leaves.T, strict=True):
            total = multiply_add(weight, np.float32(tree["split_conditions"])[leaf], total, np.float32)
        return total

    return with_scores(monkeypatch, model, scores)


def scaled_catboost(monkeypatch):
    model = small_catboost(catboost.CatBoostRegressor, iterations=4).fit(FULL, AMOUNT)
    plain = model.copy()
    plain.set_scale_and_bias(1.0, 0.0)
    model.set_scale_and_bias(0.7, 0.3)
    return with_scores(monkeypatch, model, lambda rows: multiply_add(0.7, plain.predict(rows), 0.3))


BUILDS = {
    "two classes": gradient_boosting(GradientBoostingClassifier, TWO),
    "three classes": gradient_boosting(GradientBoostingClassifier, THREE),
    "regressor": gradient_boosting(GradientBoostingRegressor, AMOUNT),
    "dart": dart,
    "catboost": scaled_catboost,
}


@pytest.fixture(params=BUILDS)
def model(request, monkeypatch):
    return BUILDS[request.param](monkeypatch)


def test_fusing_is_no_violation_and_the_report_bounds_the_difference(model):
    report = verify(model)
    assert report
    bound = float(re.search(r"fused.*by up to (\S+),", " ".join(report.notes))[1])
    theirs, _ = reader_for(model).predictions(model, FULL)
    difference = abs(boosting.scores(model, FULL).reshape(theirs.shape) - theirs).max()
    assert 0 < difference <= bound < 100 * difference


def test_another_difference_of_one_bit_is_a_violation(model, monkeypatch):
    reader = reader_for(model)
    fused = reader.predictions

    def predictions(model, rows):
        scores, answers = fused(model, rows)
        return np.nextafter(scores, np.inf), answers

    monkeypatch.setattr(reader, "predictions", predictions)
    assert verify(model)["matches_model"].status == "violated"


def test_a_misread_learning_rate_is_not_excused(monkeypatch):
    model = BUILDS["regressor"](monkeypatch)
    read = reader_for(model).read(model)
    monkeypatch.setattr(reader_for(model), "read", lambda _: replace(read, learning_rate=0.3 + 1e-12))
    assert verify(model)["matches_model"].status == "violated"


@pytest.mark.parametrize("name", ["dart", "catboost"])
def test_a_misread_weight_is_not_excused_by_a_recomputation_that_has_it_right(name, monkeypatch):
    model = BUILDS[name](monkeypatch)
    other = model.copy()
    if name == "dart":
        document = json.loads(model.save_raw("json"))
        booster = document["learner"]["gradient_booster"]
        (booster.get("weight_drop") or booster["model"]["weight_drop"])[1] *= 1.001
        other.load_model(bytearray(json.dumps(document).encode()))
    else:
        other.set_scale_and_bias(0.7 + 1e-12, 0.3)
    misread = reader_for(other).read(other)
    monkeypatch.setattr(reader_for(model), "read", lambda _: misread)
    assert verify(model)["matches_model"].status == "violated"
