"""The net against the library, to the bit."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import make_classification, make_regression
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import GradientBoostingClassifier, GradientBoostingRegressor
from support.models import IRIS, iris_model

import boosting
import hcpn
from boosting.readers.splits import fold_float32_cast
from verification import verify

X, THREE = make_classification(150, 5, n_informative=4, n_redundant=0, n_classes=3, weights=[0.5, 0.3], random_state=0)
TWO = THREE == 1
AMOUNT = make_regression(150, 5, random_state=0)[1] + 40 * X[:, 0]
FLOAT32_MAX = float(np.finfo(np.float32).max)

CLASSIFIERS = {
    "binary": (TWO.astype(int), {}),
    "multiclass": (THREE, {"learning_rate": 0.3}),
    "exponential": (TWO.astype(int), {"loss": "exponential"}),
    "zero init": (THREE, {"init": "zero"}),
    "binary zero init": (TWO, {"init": "zero"}),
    "early stopping": (THREE, {"n_estimators": 200, "n_iter_no_change": 1, "tol": 0.05}),
    "float labels": (THREE * 2.0 - 1, {"subsample": 0.6}),
    "string labels": (np.array(["é", 'a "b"', "val"])[THREE], {"max_leaf_nodes": 5, "max_depth": None}),
    "single leaves": (THREE, {"min_impurity_decrease": 1e9}),
    "pruned": (TWO, {"ccp_alpha": 0.01, "n_estimators": 12}),
}
REGRESSORS = [{"loss": loss} for loss in ("squared_error", "absolute_error", "huber", "quantile")] + [{"init": "zero"}]


def rows_to_compare(model):
    """Training rows, and rows that reach a split with a value at or beside its threshold, as double and float32."""
    choose = np.random.default_rng(0)
    rows = list(X[:15])
    for estimator in choose.choice(model.estimators_.ravel(), 4):
        tree, paths = estimator.tree_, estimator.decision_path(X).toarray()
        for node in np.flatnonzero(tree.children_left >= 0)[:4]:
            near = np.float32(tree.threshold[node])
            singles = [float(v) for v in (np.nextafter(near, -np.inf), near, np.nextafter(near, np.inf))]
            centres = [tree.threshold[node], (singles[0] + singles[1]) / 2, (singles[1] + singles[2]) / 2]
            for value in [
                *singles,
                *(v for c in centres for v in (np.nextafter(c, -np.inf), c, np.nextafter(c, np.inf))),
            ]:
                rows.append(X[paths[:, node].argmax()].copy())
                rows[-1][tree.feature[node]] = value
    return np.array(rows)


@pytest.mark.parametrize("compact", [False, True])
@pytest.mark.parametrize("name", CLASSIFIERS)
def test_a_classifier_gives_the_librarys_scores_and_labels(name, compact):
    labels, options = CLASSIFIERS[name]
    model = GradientBoostingClassifier(**{"n_estimators": 5, "random_state": 0, **options}).fit(X, labels)
    net, rows = boosting.to_net(model, compact=compact), rows_to_compare(model)
    assert boosting.scores(net, rows).tobytes() == model.decision_function(rows).tobytes()
    assert boosting.scores(net, rows[:3]).shape == model.decision_function(rows[:3]).shape
    predicted = boosting.predict(net, rows[::3])
    assert predicted.tolist() == model.predict(rows[::3]).tolist()
    assert predicted.dtype.kind == labels.dtype.kind
    np.testing.assert_allclose(boosting.predict_proba(net, rows[:9]), model.predict_proba(rows[:9]), rtol=1e-14)
    assert verify(net, model)
    assert name != "early stopping" or len(model.estimators_) < 200


@pytest.mark.parametrize("options", REGRESSORS, ids=str)
def test_a_regressor_gives_the_librarys_values(options):
    model = GradientBoostingRegressor(n_estimators=6, random_state=0, **options).fit(X, AMOUNT)
    rows = rows_to_compare(model)
    assert (
        boosting.predict(model, rows).tobytes()
        == boosting.scores(model, rows).tobytes()
        == model.predict(rows).tobytes()
    )
    assert verify(model)
    with pytest.raises(hcpn.ModelError, match="probability"):
        boosting.predict_proba(model, rows)


@given(st.floats(-FLOAT32_MAX, FLOAT32_MAX) | st.floats(width=32, allow_nan=False, allow_infinity=False))
def test_a_folded_threshold_is_the_last_double_that_goes_left(threshold):
    (folded,) = fold_float32_cast(np.array([threshold]))
    with np.errstate(over="ignore"):
        assert float(np.float32(folded)) <= threshold < float(np.float32(np.nextafter(folded, np.inf)))


@pytest.mark.parametrize("classes", [2, 3, 5])
def test_ties_go_as_in_the_library(classes):
    rows, labels = np.zeros((2 * classes, 1)), np.arange(2 * classes) % classes
    model = GradientBoostingClassifier(n_estimators=1, init="zero", learning_rate=0.0).fit(rows, labels)
    assert boosting.predict(model, rows[:1]) == model.predict(rows[:1])


def test_a_data_frames_columns_are_matched_by_name():
    frame = pd.DataFrame(X, columns=["âge", "two words", "val", 'a"b', ""])
    model = GradientBoostingClassifier(n_estimators=3).fit(frame, TWO)
    net = boosting.to_net(model, sample=frame.iloc[0, ::-1])
    assert list(hcpn.Simulator(net).marking["P_in"]) == [tuple(X[0])]
    shuffled = frame.iloc[:9, ::-1].assign(note="text")
    assert (boosting.scores(net, shuffled) == model.decision_function(frame[:9])).all()
    assert verify(model)
    with pytest.raises(hcpn.ModelError, match="no value for 'val'"):
        boosting.predict(net, frame.drop(columns="val"))


def test_a_model_without_names_takes_a_data_frames_columns_in_order():
    frame = pd.DataFrame(IRIS.data[::50], columns=["x0", "x1", "x2", "x3"])
    assert boosting.predict(iris_model(), frame).tolist() == [0, 1, 2]


def test_features_can_be_named():
    net = boosting.to_net(iris_model(), feature_names=list("abcd"), sample=dict(zip("dcba", range(4), strict=True)))
    assert list(hcpn.Simulator(net).marking["P_in"]) == [(3.0, 2.0, 1.0, 0.0)]
    assert verify(net, iris_model())


def test_compact_keeps_the_modules_and_gives_each_tree_one_transition():
    full, compact = boosting.to_net(iris_model()), boosting.to_net(iris_model(), compact=True)
    assert [module.name for module in compact.modules] == [module.name for module in full.modules]
    assert {len(module.transitions) for module in compact.modules} == {1}


def with_uniform_start():
    return GradientBoostingClassifier(init=DummyClassifier(strategy="uniform"), n_estimators=1).fit(X, TWO)


@pytest.mark.parametrize(
    ("call", "complaint"),
    [
        (lambda: boosting.to_net(GradientBoostingClassifier()), "not fitted"),
        (lambda: boosting.to_net(DummyClassifier().fit(X, TWO)), "DummyClassifier is not supported"),
        (lambda: verify(None), "NoneType is not supported"),
        (lambda: verify(GradientBoostingClassifier(init=DummyClassifier(), n_estimators=1).fit(X, TWO)), "custom init"),
        (lambda: verify(with_uniform_start().set_params(init=None)), "custom init"),
        (lambda: boosting.to_net(iris_model(), sample=[1, 2, 3]), "has 3 values a row, but the model takes 4"),
        (lambda: boosting.to_net(iris_model(), sample=IRIS.data[:2]), "one row, not 2"),
        (lambda: boosting.to_net(iris_model(), sample=[1, 2, 3, "x"]), "only numbers"),
        (lambda: boosting.to_net(iris_model(), feature_names=["a"]), "the model has 4 features"),
        (lambda: boosting.predict(iris_model(), [[1, np.nan, 3, 4]]), "NaN for x2 in row 0"),
        (lambda: boosting.predict(iris_model(), IRIS.data[0]), "write \\[row\\] for one"),
    ],
)
def test_bad_input_is_refused_with_the_cause(call, complaint):
    with pytest.raises(hcpn.ModelError, match=complaint):
        call()
