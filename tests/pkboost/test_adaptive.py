from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score
from support import pkboost_oracle as oracle
from support.streams import adaptive, begun, drifting

import boosting
from boosting import PKBoostClassifier
from boosting.pkboost import drift, stream
from boosting.readers import to_ensemble
from hcpn import ModelError

X, Y = drifting()


def outcomes(model):
    return [entry["outcome"] for entry in model.history_ if entry["outcome"]]


@pytest.mark.parametrize("r", [1e-7, 0.001, 0.3])
def test_vulnerability(r):
    scores, y = np.linspace(-5, 5, 21), np.arange(21) % 2 == 0
    expected = [oracle.vulnerability(oracle.sigmoid(score), label, r) for score, label in zip(scores, y, strict=True)]
    np.testing.assert_allclose(drift.vulnerability(scores, y, r), expected)


def test_the_thresholds_depend_on_the_share_of_positives():
    found = [drift.threshold_factors(r) for r in (0.019, 0.02, 0.099, 0.1, 0.199, 0.2)]
    assert found == [(1.5, 2.0), (1.8, 2.5), (1.8, 2.5), (2.0, 3.0), (2.0, 3.0), (2.5, 3.5)]


@pytest.mark.parametrize("rate", [0.1, 0.02])
def test_the_monitor_follows_the_oracle_row_by_row(rate):
    model = begun(ema_rate=rate)
    p, r = model.predict_proba(X)[:, 1], Y[:600].mean()
    values = [oracle.vulnerability(*pair, r) for pair in zip(p, Y, strict=True)]
    averages = [np.mean(values[600:900])]
    for value in values[900:1250]:
        averages.append(rate * value + (1 - rate) * averages[-1])
    assert model.vulnerability_ == pytest.approx(averages[0])
    assert model.partial_fit(X[900:1250], Y[900:1250]).vulnerability_ == pytest.approx(averages[-1])
    assert r > 0.2
    assert (model.alert_threshold_, model.metamorphosis_threshold_) == pytest.approx(np.array([2.5, 3.5]) * averages[0])
    assert model.history_ == [
        {
            "rows_seen": 300,
            "pr_auc": pytest.approx(average_precision_score(Y[900:1200], p[900:1200])),
            "baseline_pr_auc": pytest.approx(average_precision_score(Y[600:900], p[600:900])),
            "vulnerability": pytest.approx(np.mean(averages[1:301])),
            "alert_threshold": model.alert_threshold_,
            "metamorphosis_threshold": model.metamorphosis_threshold_,
            "dead_features": model.history_[0]["dead_features"],
            "state": "normal",
            "candidate_pr_auc": None,
            "outcome": None,
        }
    ]


def test_utility_follows_the_oracle_row_by_row():
    model = begun(n_estimators=2, utility_decay=0.05, colsample_bytree=1, early_stopping=False)
    ensemble, utility, seen = to_ensemble(model), np.ones(4), set()
    for row in range(900, 1230):
        utility *= 0.95
        utility[list(oracle.tested_features(ensemble, X[row]))] = 1
        model.partial_fit(X[[row]], Y[[row]])
        np.testing.assert_allclose(model.feature_utility_, utility)
        assert model.dead_features_.tolist() == np.flatnonzero(utility < 0.15).tolist()
        seen |= set(utility)
    assert {1.0, 0.95} < seen


def test_a_feature_dies_after_3794_idle_rows():
    wide = np.column_stack([X, np.zeros(len(X))])
    model = adaptive().fit(wide[:900], Y[:900])
    rows = np.arange(3793) % 900
    assert 4 not in model.partial_fit(wide[rows], Y[rows]).dead_features_
    assert 4 in model.partial_fit(wide[:1], Y[:1]).dead_features_


def test_after_a_drift_it_alerts_then_replaces_and_recovers():
    model = begun()
    frozen = model.decision_function(X[-600:])
    history = pd.DataFrame(model.partial_fit(X[900:-600], Y[900:-600]).history_)
    assert history.state.tolist()[:6] == ["normal", "normal", "alert", "metamorphosis", "alert", "metamorphosis"]
    assert outcomes(model)[:2] == ["replaced", "replaced"]
    assert history.baseline_pr_auc[4] == history.candidate_pr_auc[3] > history.pr_auc[3]
    adapted = model.decision_function(X[-600:])
    assert average_precision_score(Y[-600:], adapted) > 2 * average_precision_score(Y[-600:], frozen)


@pytest.mark.parametrize(
    ("options", "states"),
    [
        ({"alert_factor": 0.1}, ["alert", "alert"]),
        ({"metamorphosis_factor": 0.1}, ["alert", "metamorphosis"]),
        ({}, ["normal", "normal"]),
    ],
)
def test_vulnerability_alone_raises_an_alert_or_a_metamorphosis(options, states):
    model = begun(pr_auc_factor=0, **options).partial_fit(X[900:1500], Y[900:1500])
    assert ([entry["state"] for entry in model.history_], model.state_) == (states, states[-1])


def test_bad_windows_must_come_in_a_row():
    rows = np.r_[1500:1800, 900:1200, 1800:2100]
    assert [entry["state"] for entry in begun().partial_fit(X[rows], Y[rows]).history_] == ["alert", "normal", "alert"]


def test_candidates_never_see_the_window_that_judges_them(monkeypatch):
    model, trained_on, train = begun(buffer_size=1500), [], stream.train
    monkeypatch.setattr(stream, "train", lambda rows, *rest: trained_on.append((rows.X, rest[0])) or train(rows, *rest))
    model.partial_fit(X[900:2100], Y[900:2100])
    np.testing.assert_equal(trained_on, [(X[600:1800], None), (X[1200:1800], None)])


def test_a_model_that_is_no_better_is_not_taken(monkeypatch):
    def upside_down(*arguments):
        training = train(*arguments)
        return training._replace(forest=replace(training.forest, learning_rate=-1.0))

    model, train = begun(gate=lambda _: pytest.fail("the gate is only for better models")), stream.train
    before = model.decision_function(X)
    monkeypatch.setattr(stream, "train", upside_down)
    assert outcomes(model.set_params(metamorphosis_factor=0.1).partial_fit(X[900:1500], Y[900:1500])) == ["not better"]
    assert (model.decision_function(X) == before).all()


@pytest.mark.parametrize("verdict", [True, False])
def test_the_gate_sees_the_candidate_and_decides(verdict):
    frame, offered = pd.DataFrame(X, columns=list("abcd")), []
    model = adaptive(gate=lambda new: offered.append(new) or verdict).fit(frame[:900], Y[:900])
    before = model.decision_function(frame)
    model.partial_fit(frame[900:2100], Y[900:2100])
    assert (outcomes(model), type(offered[0])) == (["replaced" if verdict else "refused by gate"], PKBoostClassifier)
    assert (model.decision_function(frame) == (offered[0].decision_function(frame) if verdict else before)).all()
    assert (boosting.scores(model, frame[:5]) == model.decision_function(frame[:5])).all()


def test_an_error_in_the_gate_leaves_the_stream_as_it_was():
    model = begun(gate=lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        model.partial_fit(X[900:], Y[900:])
    assert (
        model.set_params(gate=None).partial_fit(X[900:], Y[900:]).history_
        == begun().partial_fit(X[900:], Y[900:]).history_
    )


def test_the_size_of_the_batches_makes_no_difference():
    whole, model = begun().partial_fit(X[900:], Y[900:]), begun()
    for rows in np.split(np.arange(900, len(Y)), [1, 2, 299, 300, 1000, 1201]):
        model.partial_fit(X[rows], Y[rows])
    assert (model.history_, model.vulnerability_) == (whole.history_, whole.vulnerability_)
    assert (model.decision_function(X) == whole.decision_function(X)).all()


@pytest.mark.parametrize("pos_label", ["fraud", None])
def test_the_first_class_may_be_the_positive_one(pos_label):
    labels = np.where(Y, "fraud", "ok")
    model = adaptive(pos_label=pos_label).fit(X[:600], labels[:600], eval_set=(X[600:900], labels[600:900]))
    assert model.partial_fit(X[900:], labels[900:]).history_ == begun().partial_fit(X[900:], Y[900:]).history_


def test_windows_of_one_class_judge_no_model():
    model = begun(metamorphosis_factor=0.1).partial_fit(X[900:1500], np.zeros(600, int))
    assert ([entry["pr_auc"] for entry in model.history_], outcomes(model)) == ([None, None], ["one class"])


def test_without_validation_rows_the_first_window_sets_the_baseline():
    model = adaptive(early_stopping=False).partial_fit(X[:900], Y[:900], classes=[0, 1])
    assert (model.vulnerability_, model.alert_threshold_, model.history_) == (None, None, [])
    first, second = model.partial_fit(X[900:1500], Y[900:1500]).history_
    assert (first["baseline_pr_auc"], second["baseline_pr_auc"]) == (None, first["pr_auc"])


@pytest.mark.parametrize(
    ("call", "complaint"),
    [
        (lambda: begun().partial_fit(X[:1], [7]), "label 7"),
        (lambda: begun().partial_fit(X[:1], ["1"]), "label '1'"),
        (lambda: begun().partial_fit(X[:1], [1], classes=[1, 2]), "classes"),
        (lambda: adaptive().partial_fit(X[:9], np.zeros(9), classes=[0, 1]), "one class"),
        (lambda: begun(buffer_size=800), "three windows"),
        (lambda: begun(gate=True), "gate must be a function"),
    ],
)
def test_bad_input_is_named(call, complaint):
    with pytest.raises(ModelError, match=complaint):
        call()
