"""What a .skops file may hold, and that nothing else in it is imported or called."""

import json
import sys
import zipfile
from functools import partial

import numpy as np
import pytest
import skops.io
from readers.comparing import FRAME, HOLES, TWO
from readers.fitting import small_catboost, small_lightgbm, small_xgboost
from sklearn.base import BaseEstimator
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import make_scorer
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV, RepeatedStratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, SplineTransformer
from sklearn.tree import DecisionTreeClassifier
from xgboost.callback import EvaluationMonitor

import boosting
import hcpn
from boosting.readers import to_ensemble
from verification import verify

ROWS = np.nan_to_num(HOLES)


def gain(truth, answers):
    return float(np.mean(truth == answers))


def double(rows):
    return 2 * rows


class Doubler(BaseEstimator):
    def fit(self, rows, labels):
        return self

    def transform(self, rows):
        return 2 * rows


def tree():
    return DecisionTreeClassifier(max_depth=2, random_state=0)


def reloaded(model, tmp_path):
    skops.io.dump(model, tmp_path / "model")
    return boosting.load(tmp_path / "model")


def with_node(node, tmp_path):
    """The file of a tree that has this node as an attribute."""
    skops.io.dump(tree().fit(ROWS, TWO), tmp_path / "sound")
    with zipfile.ZipFile(tmp_path / "sound") as sound, zipfile.ZipFile(tmp_path / "edited", "w") as edited:
        schema = json.loads(sound.read("schema.json"))
        schema["content"]["content"]["class_weight"] = node
        for name in sound.namelist():
            edited.writestr(name, json.dumps(schema) if name == "schema.json" else sound.read(name))
    return tmp_path / "edited"


@pytest.mark.parametrize(
    ("model", "rows"),
    [
        (small_xgboost(n_estimators=2, callbacks=[EvaluationMonitor()]), HOLES),
        (small_lightgbm(n_estimators=2), FRAME),
        (small_catboost(iterations=2), HOLES),
        (boosting.PKBoostClassifier(n_estimators=2), HOLES),
    ],
    ids=["xgboost", "lightgbm", "catboost", "pkboost"],
)
def test_the_other_libraries_are_read(model, rows, tmp_path):
    loaded = reloaded(model.fit(rows, TWO), tmp_path)
    assert to_ensemble(loaded) == to_ensemble(model)
    assert verify(loaded)


def test_what_only_fitting_uses_may_be_anything(tmp_path):
    folds = RepeatedStratifiedKFold(n_splits=2, n_repeats=1, random_state=0)
    search = GridSearchCV(tree(), {"max_depth": [1, 2]}, cv=folds, scoring=make_scorer(gain)).fit(ROWS, TWO)
    loaded = reloaded(search, tmp_path)
    assert (loaded.predict(ROWS) == search.predict(ROWS)).all()
    assert loaded.cv.get_n_splits() == 2
    with pytest.raises(hcpn.ModelError, match=r"needs .*gain"):
        loaded.score(ROWS, TWO)


@pytest.mark.parametrize("step", [SplineTransformer(), Doubler(), FunctionTransformer(double)], ids=type)
def test_an_unsupported_step_is_refused_by_its_name(step, tmp_path):
    with pytest.raises(hcpn.ModelError, match=type(step).__name__):
        reloaded(make_pipeline(step, tree()).fit(ROWS, TWO), tmp_path)


@pytest.mark.parametrize(
    ("loader", "path"),
    [
        ("ConstructorFromReduceNode", "xgboost.core.Booster"),
        ("TypeNode", "lightgbm.basic.Booster"),
        ("FunctionNode", "numpy.load"),
        ("ObjectNode", "sklearn.calibration.Parallel"),
        ("ObjectNode", "colorsys.Thing"),
    ],
)
def test_a_name_is_trusted_for_one_use_and_in_its_own_module(loader, path, tmp_path, monkeypatch):
    monkeypatch.delitem(sys.modules, "colorsys", raising=False)
    module, _, name = path.rpartition(".")
    with pytest.raises(hcpn.FormatError, match=f"no part of a supported model: {path}"):
        boosting.load(with_node({"__loader__": loader, "__module__": module, "__class__": name}, tmp_path))
    assert "colorsys" not in sys.modules


@pytest.mark.parametrize(
    ("extra", "complaint"),
    [
        (CountVectorizer(input="filename"), "CountVectorizer"),
        (partial(make_scorer(gain)), "functools.partial"),
        (FixedThresholdClassifier(tree(), response_method="fit"), "'fit' is no response method"),
    ],
    ids=["vectoriser", "partial", "method"],
)
def test_what_could_open_a_file_or_call_any_method_is_refused(extra, complaint, tmp_path):
    model = tree().fit(ROWS, TWO)
    model.extra = extra
    with pytest.raises(hcpn.HcpnError, match=complaint):
        reloaded(model, tmp_path)


def test_a_tree_that_no_reader_sees_is_checked_too(tmp_path):
    model = tree().fit(ROWS, TWO)
    model.extra = tree().fit(ROWS, TWO)
    model.extra.tree_.feature[0] = 99
    with pytest.raises(hcpn.ModelError, match="damaged"):
        reloaded(model, tmp_path)
