import math

import catboost
import numpy as np
import pytest
from catboost import CatBoostClassifier, CatBoostRegressor
from readers.comparing import AMOUNT, FULL, HOLES, POSITIVE, SHARE, THREE, TWO, WORDS, assert_same
from readers.fitting import small_catboost

import boosting
import hcpn
from boosting.model import scoring
from boosting.readers import to_ensemble

GRID = {
    "binary": (CatBoostClassifier, TWO == 1, {}),
    "bias": (CatBoostClassifier, TWO * 1.0, {"boost_from_average": True, "nan_mode": "Max"}),
    "multiclass": (CatBoostClassifier, WORDS, {}),
    "named classes": (CatBoostClassifier, THREE, {"class_names": [2, 0, 1]}),
    "multiclass of two": (CatBoostClassifier, TWO, {"loss_function": "MultiClass"}),
    "one against all": (CatBoostClassifier, THREE, {"loss_function": "MultiClassOneVsAll"}),
    "cross entropy": (CatBoostClassifier, SHARE, {"loss_function": "CrossEntropy"}),
    "focal": (CatBoostClassifier, TWO, {"loss_function": "Focal:focal_alpha=0.4;focal_gamma=2"}),
    "target border": (CatBoostClassifier, AMOUNT, {"target_border": 2.0}),
    "depthwise": (CatBoostClassifier, THREE, {"grow_policy": "Depthwise"}),
    "lossguide": (CatBoostRegressor, AMOUNT, {"grow_policy": "Lossguide", "nan_mode": "Max"}),
    "single leaves": (CatBoostRegressor, AMOUNT, {"depth": 0}),
    "ignored features": (CatBoostRegressor, AMOUNT, {"ignored_features": [0, 2]}),
    "shrinking": (CatBoostRegressor, AMOUNT, {"model_shrink_rate": 0.1}),
    "many borders": (CatBoostRegressor, AMOUNT, {"border_count": 1000, "depth": 5}),
    "plain": (catboost.CatBoost, THREE, {"loss_function": "MultiClass"}),
    **{
        loss: (CatBoostRegressor, POSITIVE, {"loss_function": loss})
        for loss in (
            *("MAE", "MAPE", "Quantile:alpha=0.3", "LogLinQuantile", "Expectile:alpha=0.3", "Huber:delta=1", "Lq:q=3"),
            *("LogCosh", "Cox", "Poisson", "Tweedie:variance_power=1.5"),
        )
    },
}


def saved(model, folder):
    model.save_model(str(folder / "model.json"), format="json")
    return boosting.load(folder / "model.json")


@pytest.mark.parametrize("rows", [FULL, HOLES], ids=["full", "holes"])
@pytest.mark.parametrize("name", GRID)
def test_a_model_and_its_file_are_read_exactly(name, rows, tmp_path):
    kind, target, options = GRID[name]
    model = small_catboost(kind, **options).fit(rows, target)
    ensemble = assert_same(model, infinite=True)
    assert saved(model, tmp_path) == ensemble
    if kind is not catboost.CatBoost:
        np.testing.assert_equal(
            scoring.predictions(ensemble, rows[:1])[0].ravel(), np.ravel(model.predict(rows[0], "RawFormulaVal"))
        )
    if ensemble.classes:
        assert repr(list(ensemble.classes)) == repr(model.classes_.tolist())


@pytest.mark.parametrize("nan_mode", ["Min", "Max"])
@pytest.mark.parametrize("grow_policy", ["SymmetricTree", "Depthwise"])
def test_infinite_borders_are_read_though_the_library_cannot_write_them(grow_policy, nan_mode):
    rows = HOLES.copy()
    rows[:, 0] = np.choose(np.arange(len(rows)) % 5, [-np.inf, np.inf, np.nan, FULL[:, 0], FULL[:, 0]])
    model = small_catboost(grow_policy=grow_policy, nan_mode=nan_mode).fit(rows, np.arange(len(rows)) % 5)
    borders = model.get_borders()
    assert_same(model, infinite=True)
    assert np.isinf(borders[0]).any()
    assert model.get_borders() == borders


def test_a_ranker_is_a_regressor():
    model = small_catboost(catboost.CatBoostRanker).fit(HOLES, SHARE, group_id=np.arange(len(SHARE)) // 30)
    assert assert_same(model).classes is None


def test_early_stopping_scale_and_bias_are_followed():
    model = small_catboost(iterations=99, learning_rate=1.0, early_stopping_rounds=2)
    model.fit(HOLES[:200], THREE[:200], eval_set=(HOLES[200:], THREE[200:]))
    model.set_scale_and_bias(0.3, [0.1, 0.0, -0.7])
    assert len(assert_same(model).channels[0].stages) < 99


@pytest.mark.parametrize("losses", [("Poisson", "Poisson"), ("RMSE", "MAE")], ids=str)
def test_a_sum_of_models_is_read(losses, tmp_path):
    parts = [small_catboost(CatBoostRegressor, loss_function=loss).fit(HOLES, POSITIVE) for loss in losses]
    model = catboost.sum_models(parts, [0.3, 0.7])
    assert assert_same(model) == saved(model, tmp_path)


@pytest.mark.parametrize("probability", [0.5, 0.7, 0.123, 0.9])
def test_a_score_at_the_probability_threshold_is_the_first_class(probability, tmp_path):
    model = small_catboost().fit(FULL, TWO)
    model.set_probability_threshold(probability)
    threshold = -math.log(1 / probability - 1)
    for bias, label in [(threshold, 0), (math.nextafter(threshold, math.inf), 1)]:
        model.set_scale_and_bias(0.0, bias)
        assert scoring.predictions(saved(model, tmp_path), FULL[:1])[1] == model.predict(FULL[:1]).tolist() == [label]


@pytest.mark.parametrize(
    ("model", "complaint"),
    [
        (CatBoostClassifier, "not fitted"),
        (lambda: small_catboost(CatBoostRegressor, loss_function="MultiRMSE").fit(FULL, FULL), "multi-output"),
        (
            lambda: small_catboost(CatBoostRegressor, loss_function="RMSEWithUncertainty").fit(FULL, AMOUNT),
            "multi-output",
        ),
        (lambda: small_catboost(loss_function="MultiLogloss").fit(FULL, 1 * (FULL[:, :2] > 0)), "multi-output"),
        (lambda: small_catboost(classes_count=5).fit(FULL, THREE), "not in its training data"),
    ],
)
def test_what_cannot_be_exact_is_refused_by_name(model, complaint):
    with pytest.raises(hcpn.ModelError, match=complaint):
        to_ensemble(model())
