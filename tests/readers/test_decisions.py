"""Thresholds, calibration and rounded ties, each held against the library's own labels and probabilities."""

import json
import math
from fractions import Fraction

import catboost
import lightgbm
import numpy as np
import pytest
import xgboost
from readers.comparing import AMOUNT, FRAME, FULL, THREE, TWO, WORDS
from sklearn import ensemble
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.tree import DecisionTreeClassifier

import boosting
import hcpn
import verification
from boosting.model import routines
from boosting.readers.committees.median import unsearched_ties, weighted_median

NINE = np.argsort(np.argsort(AMOUNT)) * 9 // len(AMOUNT)
TEXT = np.array(["bad", "good"])[TWO]


def xgb(**options):
    return xgboost.XGBClassifier(n_estimators=2, max_depth=2, n_jobs=1, **options)


def lgb(**options):
    return lightgbm.LGBMClassifier(n_estimators=2, max_depth=2, n_jobs=1, verbose=-1, **options)


def cat(**options):
    return catboost.CatBoostClassifier(2, depth=2, thread_count=1, verbose=0, allow_writing_files=False, **options)


def gradients():
    return ensemble.GradientBoostingClassifier(n_estimators=1, max_depth=2, random_state=0)


def calibrated(model, method="sigmoid", **options):
    return CalibratedClassifierCV(model, method=method, cv=2, **options)


def voting(model):
    return ensemble.VotingClassifier([("own", model), ("tree", DecisionTreeClassifier(max_depth=1))], voting="soft")


MODELS = {
    "sigmoid folds": (calibrated(xgb()), TWO),
    "one isotonic map of singles": (calibrated(xgb(), "isotonic", ensemble=False), TWO),
    "isotonic folds": (calibrated(lgb(), "isotonic"), TEXT),
    "NumPy's logarithm and exponential": (calibrated(xgb(), "temperature"), TWO),
    "NumPy's softmax": (calibrated(xgb(objective="multi:softmax"), "isotonic"), THREE),
    "CatBoost's exponential": (calibrated(cat(), "isotonic"), WORDS),
    "nine classes, whose inlined term is huge": (calibrated(xgb(), "isotonic"), NINE),
    "NumPy's order of nine addends": (voting(gradients()), NINE),
    "AdaBoost's softmax": (voting(ensemble.AdaBoostClassifier(n_estimators=3)), NINE),
}
#: The routines that the terms follow. With AVX-512, NumPy has an exponential of its own for doubles.
_FEATURES = np._core._multiarray_umath.__cpu_features__
on_avx2 = pytest.mark.skipif(not _FEATURES["AVX2"] or _FEATURES["AVX512F"], reason="other routines")


@on_avx2
@pytest.mark.parametrize("name", MODELS)
def test_labels_and_probabilities_have_the_bits_of_the_library(name):
    model = MODELS[name][0].fit(FULL, MODELS[name][1])
    net, chances = boosting.to_net(model), model.predict_proba(FULL)
    assert (boosting.predict(net, FULL) == model.predict(FULL)).all()
    assert (boosting.predict_proba(net, FULL) == chances).all()
    for at in np.unique(chances[:, 1])[1:4] if chances.shape[1] == 2 else ():
        for threshold in (at, np.nextafter(at, 1)):
            cut = FixedThresholdClassifier(model, threshold=threshold)
            assert (boosting.predict(cut, FULL) == cut.predict(FULL)).all()


@on_avx2
def test_the_routines_have_the_bits_of_numpy():
    singles = np.exp(np.random.default_rng(0).uniform(-27, 0, 500)).astype(np.float32)
    assert [routines.numpy_logf().apply(own) for own in singles.tolist()] == np.log(singles).tolist()
    singles = np.float32([*4 * np.log(singles), 0.0, -17.67525291442871])
    assert [routines.numpy_expf().apply(own) for own in singles.tolist()] == np.exp(singles).tolist()


@pytest.mark.parametrize("pos_label", [None, 0])
@pytest.mark.parametrize("kind", [float, np.float32, np.float64])
def test_a_threshold_at_a_probability_is_compared_in_the_precision_of_numpy(kind, pos_label):
    model = xgb().fit(FULL, TWO)
    at = float(model.predict_proba(FULL)[0, 1 if pos_label is None else 0])
    cut = FixedThresholdClassifier(FrozenEstimator(model), threshold=kind(at + 1e-12), pos_label=pos_label)
    assert (boosting.predict(cut, FULL) == cut.predict(FULL)).all()


def test_a_tuned_threshold_is_for_the_class_of_its_scorer(tmp_path):
    scorer = make_scorer(f1_score, pos_label="bad")
    model = TunedThresholdClassifierCV(gradients(), scoring=scorer, cv=2, thresholds=5).fit(FULL, TEXT)
    hcpn.write(boosting.to_net(model), tmp_path / "net.cpn")
    assert (boosting.predict(tmp_path / "net.cpn", FULL) == model.predict(FULL)).all()
    assert verification.verify(tmp_path / "net.cpn", model)
    assert verification.verify(tmp_path / "net.cpn", model, threshold=0.01)["matches_model"].status == "violated"


@pytest.mark.parametrize("threshold", [Fraction(1, 3), math.nan, "half", 2**60 + 1])
def test_a_threshold_that_is_no_float_is_refused(threshold):
    with pytest.raises(hcpn.ModelError, match="that a float holds"):
        boosting.to_net(FixedThresholdClassifier(gradients().fit(FULL, TWO), threshold=threshold))


def test_a_wrapped_model_that_encodes_its_own_labels_is_probed():
    inner = ensemble.HistGradientBoostingClassifier(max_iter=2, max_depth=2)
    assert verification.verify(calibrated(inner).fit(FRAME, TWO))


@pytest.mark.parametrize("name", ["y_thresholds_", "X_max_", "f_"])
def test_an_isotonic_map_that_does_not_follow_its_knots_is_refused(name):
    model = calibrated(gradients(), "isotonic").fit(FULL, TWO)
    own = model.calibrated_classifiers_[0].calibrators[0]
    setattr(own, name, {"y_thresholds_": own.y_thresholds_ / 2, "X_max_": own.X_min_, "f_": np.abs}[name])
    with pytest.raises(hcpn.ModelError, match="not set up as"):
        boosting.to_net(model)


def test_a_calibrator_of_another_kind_is_refused():
    model = calibrated(gradients(), "isotonic").fit(FULL, TWO)
    model.calibrated_classifiers_[0].method = "sigmoid"
    with pytest.raises(hcpn.ModelError, match="by a IsotonicRegression"):
        boosting.to_net(model)


def test_a_patched_helper_of_a_class_is_not_proved(monkeypatch):
    model, original = ensemble.IsolationForest(n_estimators=2).fit(FULL), ensemble.IsolationForest._score_samples
    monkeypatch.setattr(type(model), "_score_samples", lambda self, X: original(self, X) - (X[:, 0] == 1234.5))
    assert verification.verify(model)["matches_model"].status == "unknown"


def test_lightgbm_gives_the_first_class_until_its_probability_passes_one_half():
    text = lgb(min_split_gain=1e9).fit(FULL, np.arange(len(FULL)) % 2).booster_.model_to_string()
    text = "\n".join(line for line in text.splitlines() if not line.startswith("tree_sizes"))
    for leaf, label in [("1e-16", 0), ("3e-16", 1)]:
        booster = lightgbm.Booster(model_str=text.replace("leaf_value=0", f"leaf_value={leaf}"))
        assert boosting.predict(booster, FULL[:1])[0] == (booster.predict(FULL[:1])[0] > 0.5) == label


def test_a_rounded_tie_is_stated_or_refuted_and_a_vote_follows_it():
    vote = ensemble.VotingClassifier([("own", xgb(learning_rate=0.0))]).fit(FULL, THREE)
    model = vote.estimators_[0]
    assert "round to the same greatest probability" in " ".join(verification.verify(model).notes)
    document = json.loads(model.get_booster().save_raw("json"))
    document["learner"]["learner_model_param"]["base_score"] = "[0,1E-8,0]"
    model.get_booster().load_model(bytearray(json.dumps(document).encode()))
    assert verification.verify(model)["matches_model"].status == "violated"
    assert set(boosting.predict(vote, FULL)) == set(vote.predict(FULL)) == {0}
    notes = " ".join(verification.verify(vote).notes)
    assert ("round to the same" in notes, "last bit of an exponential" in notes) == (False, True)


def test_members_with_different_arithmetic_have_a_report(tmp_path):
    verification.verify(voting(xgb()).fit(FULL, TWO)).save(tmp_path / "report.html")
    assert "model_sha256" in (tmp_path / "report.html").read_text("utf-8")


def test_many_equal_weights_that_tie_are_found_and_too_many_others_are_stated():
    with pytest.raises(hcpn.ModelError, match="half of its weight"):
        weighted_median([0.1] * 40)
    assert not unsearched_ties([0.1] * 41)
    assert unsearched_ties(np.sqrt(np.arange(2, 52)).tolist())
