"""CatBoost's categorical features, against the library's own scores on raw rows."""

import itertools
import json
import subprocess
import sys
from functools import cache

import catboost
import numpy as np
import pandas as pd
import pytest
import skops.io
from readers.fitting import small_catboost
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder, StandardScaler

import boosting
import hcpn
import verification
from boosting.readers.catboost import expansion
from boosting.readers.catboost.hashing import label_hash

LABELS = {"job": ["nurse", "cook", "clerk", "pilot", "smith"], "sex": ["m", "f"], "zip": [10115, 20095, 80331]}
_RANDOM = np.random.default_rng(0)
X = pd.DataFrame({feature: _RANDOM.choice(labels, 400) for feature, labels in LABELS.items()})
X.insert(1, "age", np.where(_RANDOM.random(400) < 0.1, np.nan, _RANDOM.integers(20, 26, 400)))
AMOUNT = 1.0 * (X.job.isin(["cook", "pilot"]) ^ (X.zip == 20095)) + ((X.job == "clerk") ^ (X.age > 22))
AMOUNT += 1.0 * ((X.sex == "f") ^ (X.zip == 10115)) + _RANDOM.normal(0, 0.1, 400)
Y = AMOUNT > 1.5
#: Every input that a model can tell apart.
ALL = pd.DataFrame(
    itertools.product([*LABELS["job"], "new"], [np.nan, *np.arange(20, 26, 0.5)], ["m", "f", "x"], [*LABELS["zip"], 7]),
    columns=X.columns,
)


def fitted(target=Y, rows=X, **options):
    kind = catboost.CatBoostRegressor if target is AMOUNT else catboost.CatBoostClassifier
    options = {"depth": 4, "max_ctr_complexity": 4, "learning_rate": 0.3, "cat_features": [0, 2, 3], **options}
    return small_catboost(kind, **options).fit(rows, target)


@cache
def combining():
    """CatBoost tries combinations only from 200 iterations on."""
    model = fitted(iterations=200, one_hot_max_size=2, model_size_reg=0)
    model.shrink(12)
    return model


def saved(model, tmp_path, **options):
    model.save_model(str(tmp_path / "model"), format="json", **options)
    return tmp_path / "model"


def assert_same(source, model, rows=ALL):
    assert (boosting.scores(source, rows) == model.predict(rows, prediction_type="RawFormulaVal")).all()


def test_the_hash_of_a_label_is_catboosts(tmp_path):
    labels = [("é0123456789" * 20)[:size] for size in range(200)]
    pool = catboost.Pool([[label] for label in labels], np.arange(200), cat_features=[0])
    model = small_catboost(catboost.CatBoostRegressor, iterations=1).fit(pool)
    stored = json.loads(saved(model, tmp_path, pool=pool).read_bytes())["features_info"]["cat_features_hash"]
    assert {own["value"]: own["hash"] for own in stored} == {label: label_hash(label) % 2**32 for label in labels}


@pytest.mark.parametrize(
    ("target", "options"),
    [
        (Y, {"one_hot_max_size": 9}),
        (Y, {"grow_policy": "Lossguide", "nan_mode": "Max"}),
        (AMOUNT.round().astype(int), {"one_hot_max_size": 0}),
        (AMOUNT, {"simple_ctr": ["Borders:TargetBorderCount=3:Prior=-0.3", "Counter:Prior=2"]}),
        (AMOUNT, {"simple_ctr": "Buckets:TargetBorderCount=2", "ctr_leaf_count_limit": 3}),
        (AMOUNT, {"simple_ctr": "BinarizedTargetMeanValue:TargetBorderCount=3:CtrBorderCount=200"}),
    ],
    ids=["one-hot", "nested", "classes", "borders", "buckets", "means"],
)
def test_the_object_and_its_file_have_the_librarys_scores(target, options, tmp_path):
    model = fitted(target, **options)
    net = boosting.to_net(model, categories=LABELS)
    assert_same(net, model)
    assert boosting.to_net(saved(model, tmp_path), categories=LABELS) == net


def test_combinations_are_exact_and_proved(tmp_path):
    counters = json.loads(saved(combining(), tmp_path).read_bytes())["features_info"]["ctrs"]
    kinds = {element["combination_element"] for counter in counters for element in counter["elements"][1:]}
    assert kinds == {"cat_feature_value", "float_feature", "cat_feature_exact_value"}
    net = boosting.to_net(combining(), categories=LABELS)
    assert_same(net, combining())
    assert verification.verify(net, combining())["matches_model"]
    assert verification.verify(net, tmp_path / "model")


def test_combinations_have_a_limit(monkeypatch):
    monkeypatch.setattr(expansion, "MAX_ADDED", 0)
    with pytest.raises(hcpn.LimitError, match="max_ctr_complexity=1"):
        boosting.to_net(combining(), categories=LABELS)
    assert boosting.to_net(fitted(max_ctr_complexity=1), categories=LABELS)


@pytest.mark.parametrize("options", [{"one_hot_max_size": 9}, {}], ids=["one-hot", "counters"])
def test_a_label_that_the_model_knows_must_be_given(options):
    model = fitted(**options)
    with pytest.raises(hcpn.ModelError, match=r"labels of 'job' that were not given.*--categories"):
        boosting.to_net(model, categories=LABELS | {"job": [job for job in LABELS["job"] if job != "cook"]})
    with pytest.raises(hcpn.ModelError, match="labels of 'job', 'sex', 'zip'"):
        verification.verify(model)


def test_stored_labels_need_no_option_and_no_catboost(tmp_path):
    file = saved(combining(), tmp_path, pool=catboost.Pool(X, cat_features=[0, 2, 3]))
    assert_same(file, combining())
    script = "import sys; sys.modules['catboost'] = None; import boosting; print(boosting.to_net(sys.argv[1]))"
    done = subprocess.run([sys.executable, "-c", script, file], capture_output=True, text=True, check=True)
    assert done.stdout.strip() == repr(boosting.to_net(file))


def test_a_model_without_names_takes_labels_under_the_new_ones():
    model = fitted(rows=X.to_numpy(object))
    net = boosting.to_net(model, categories=LABELS, feature_names=list(X))
    assert (boosting.scores(net, ALL) == model.predict(ALL.to_numpy(object), "RawFormulaVal")).all()
    assert verification.verify(net, model)["matches_model"]


@pytest.mark.parametrize(
    "jobs", [SimpleImputer(strategy="constant"), OrdinalEncoder(dtype=int, encoded_missing_value=-1)]
)
def test_catboost_may_end_a_pipeline_in_a_skops_file(jobs, tmp_path):
    steps = make_column_transformer((jobs, ["job"]), (StandardScaler(), ["age"]), remainder="passthrough")
    rows = X.assign(job=X.job.where(X.job != "cook"))
    model = make_pipeline(steps, small_catboost(cat_features=[0, 2, 3], depth=4)).fit(rows, Y)
    skops.io.dump(model, tmp_path / "model")
    net = boosting.to_net(tmp_path / "model", categories=LABELS | {"job": rows.job.dropna().unique()})
    assert (boosting.scores(net, rows) == model.predict(rows, prediction_type="RawFormulaVal")).all()
    assert verification.verify(net, tmp_path / "model")["matches_model"]


def test_an_infinite_border_is_read_beside_categories():
    rows = X.assign(age=np.where(Y, X.age.fillna(20), -np.inf))
    model = fitted(rows=rows)
    assert np.isinf(model.get_borders()[1]).any()
    assert_same(boosting.to_net(model, categories=LABELS), model, rows)


def test_statistics_that_the_export_would_lose_are_refused(tmp_path):
    twice = fitted(AMOUNT, simple_ctr=["Borders:TargetBorderCount=1", "Borders:TargetBorderCount=3"])
    with pytest.raises(hcpn.ModelError, match="different target borders"):
        boosting.to_net(twice, categories=LABELS)
    parts = [fitted(AMOUNT), small_catboost(catboost.CatBoostRegressor).fit(X[:99], AMOUNT[:99], [0, 2, 3])]
    with pytest.raises(hcpn.ModelError, match="ctr_merge_policy"):
        boosting.to_net(catboost.sum_models(parts, ctr_merge_policy="KeepAllTables"), categories=LABELS)
    total = catboost.sum_models(parts)
    assert_same(boosting.to_net(total, categories=LABELS), total)
    with pytest.raises(hcpn.ModelError, match="give the object"):
        boosting.load(saved(total, tmp_path))


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ('"split_index":', '"split_index":0,"was":', "not the test that its split_index"),
        ('"ctr_data":', '"was":', "has no table"),
        ('"hash_stride":', '"hash_stride":999,"was":', "whole row"),
        ('"cat_feature_index":', '"cat_feature_index":9,"was":', "names no feature"),
        ('"flat_feature_index":', '"flat_feature_index":0,"was":', "flat_feature_index"),
    ],
)
def test_damage_is_named(old, new, complaint, tmp_path):
    file = saved(combining(), tmp_path)
    file.write_text(file.read_text().replace(old, new))
    with pytest.raises(hcpn.FormatError, match=complaint):
        boosting.to_net(file, categories=LABELS)
