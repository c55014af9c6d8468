"""Questions about calibrated models, votes and other last steps that are not linear, against the whole grid."""

from functools import partial
from itertools import product
from random import Random

import numpy as np
import pytest
from regions.last_steps import random_channel, with_probability
from regions.quantities import Quantities, one_per_cell
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import GradientBoostingClassifier, HistGradientBoostingClassifier, VotingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.tree import DecisionTreeClassifier

import boosting
import hcpn
import verification
from boosting import Channel, Ensemble, Rule
from boosting.model.arithmetic import DOUBLE, SINGLE
from boosting.model.scoring import predictions
from boosting.readers import reader_for
from hcpn.support.budget import Undecided
from verification.regions import pair_search
from verification.regions.nonlinear import envelopes, goals

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

S, T = hcpn.Variable("s", hcpn.REAL), hcpn.Variable("t", hcpn.REAL)
boosted = partial(GradientBoostingClassifier, n_estimators=4, max_depth=2, learning_rate=0.5, random_state=0)


def fitted(model, class_count=2):
    generator = np.random.default_rng(0)
    X = generator.integers(0, 5, (120, 2)).astype(float)
    merit = X[:, 0] + np.sin(2 * X[:, 1]) + generator.normal(0, 1, len(X))
    return model.fit(X, np.searchsorted(np.quantile(merit, np.arange(1, class_count) / class_count), merit)), X


def check(grid):
    grid.check(Random(0))
    assert {status for _, status in grid.counts} == {"proved", "violated"}


def grid_of(model, values, **options):
    ensemble = reader_for(model).read(model)

    def predict(rows):
        return values(rows), model.predict(rows).tolist()

    net, axes = boosting.to_net(model), one_per_cell(ensemble)
    return Quantities(net, ensemble.features, axes, predict, ensemble.classes, **options)


@pytest.mark.parametrize(("method", "class_count"), [("sigmoid", 2), ("isotonic", 2), ("sigmoid", 3)])
def test_folds_of_a_calibration(method, class_count):
    model, X = fitted(CalibratedClassifierCV(boosted(), method=method, cv=2), class_count)
    net = boosting.to_net(model)
    np.testing.assert_allclose(boosting.predict_proba(net, X), model.predict_proba(X), atol=1e-14)
    check(grid_of(model, partial(boosting.predict_proba, net), probability=True))


def test_a_threshold_at_the_greatest_probability():
    model, X = fitted(CalibratedClassifierCV(boosted(), method="isotonic", cv=2))
    top = model.predict_proba(X[X[:, 0] <= 1])[:, 1].max()
    for threshold, status in [(top, "violated"), (np.nextafter(top, 1.0), "proved")]:
        deployed, _ = fitted(FixedThresholdClassifier(FrozenEstimator(model), threshold=threshold))
        domain = {"x1": {"min": 0, "max": 1, "integer": True}, "x2": {"min": 0, "max": 4, "integer": True}}
        assert verification.never(deployed, 1, domain=domain).status == status


def test_a_hard_vote_is_about_its_tallies():
    members = [boosted(), DecisionTreeClassifier(max_depth=2), DecisionTreeClassifier(max_depth=4, random_state=0)]
    model, _ = fitted(VotingClassifier(list(zip("abc", members, strict=True))))

    def tallies(rows):
        return np.array([np.bincount(votes, minlength=2) for votes in model.transform(rows)], float)

    check(grid_of(model, tallies))


def by_hand(real):
    random, axes = Random(1), [[0.0, 1.0, 2.0, 3.0, 4.0]] * 2
    channels = [random_channel(random) for _ in "st"]
    scores, _ = predictions(with_probability(channels, real, [S, T]), np.array(list(product(*axes))))
    cutoff = sorted(hcpn.Function("f", [S, T], real).apply(*own) for own in scores.tolist())[-1]
    model = with_probability(channels, real, [S, T], cutoff)

    def predict(rows):
        scores, labels = predictions(model, rows)
        return np.array([model.probability.apply(*own) for own in scores.tolist()]), labels

    return Quantities(boosting.to_net(model), "xy", axes, predict, [0, 1], probability=True)


BY_HAND = {
    "quotient": S * T / (1.0 + abs(T)),
    "negative weight": DOUBLE.logistic(S) - 0.5 * SINGLE.logistic(SINGLE.rounded(T)),
    "overflow": hcpn.minimum(hcpn.exp(900.0 * S), 2.0) + DOUBLE.numpy_log(abs(T) + 1e-300),
    "jump": hcpn.if_(S < T, S * S, hcpn.maximum(T, 0.25)),
}


@pytest.mark.parametrize("real", BY_HAND.values(), ids=BY_HAND)
def test_last_steps_written_by_hand(real):
    check(by_hand(real))


@pytest.mark.parametrize(
    ("owner", "name", "damaged"),
    [(envelopes, "_centred", lambda own: (own[0], 0.0)), (goals.Lead, "is_possible", lambda *_: False)],
)
def test_the_grid_notices_a_bound_that_does_not_hold(owner, name, damaged, monkeypatch):
    monkeypatch.setattr(owner, name, damaged)
    with pytest.raises(AssertionError, match="Status: proved"):
        check(by_hand(BY_HAND["quotient"]))


def steps(*values):
    """A score that is `values[i]` for x above i - 1 and up to i."""
    ends = [[("x", ">", i - 1)] * (i > 0) + [("x", "<=", i)] * (i < len(values) - 1) for i in range(len(values))]
    return Channel(0.0, [list(map(Rule, ends, values))])


def with_dip(depth):
    real = hcpn.if_(S < 0.5, 0.5, 0.5 - depth + hcpn.maximum(S - 1.0, 0.0) / 10.0)
    return with_probability([steps(0.0, 1.0, 2.0)], real, [S])


FALLS = {
    "a dip of 1e-4": with_dip(1e-4),
    "a dip of 1e-8": with_dip(1e-8),
    "a saturated sigmoid": Ensemble(["x"], [steps(-30.0, -40.0)], classes=[0, 1]),
    "an underflowing softmax": Ensemble(["x"], [steps(0.0), steps(-720.0, -730.0), steps(0.0)], classes=[0, 1, 2]),
    "a tiny parabola": with_probability([steps(-1.0, 0.0, 1.0)], 1e-15 * S * S, [S]),
    "one member of two": with_probability([steps(0.0, 1e-11), steps(0.0, -2e-11)], hcpn.exp(S) + hcpn.exp(T), [S, T]),
}


@pytest.mark.parametrize("model", FALLS.values(), ids=FALLS)
def test_a_small_fall_is_not_taken_for_rounding(model):
    answer = verification.monotone(model, "x", label=1, probability=True)
    assert answer.status == "violated"
    assert answer.examples[0].probabilities[1] > answer.examples[1].probabilities[1]


def test_a_constrained_model_stays_monotonic_through_its_calibration():
    inner = HistGradientBoostingClassifier(max_iter=10, max_depth=2, monotonic_cst=[1, 0])
    answer = verification.monotone(fitted(CalibratedClassifierCV(inner, cv=2))[0], "x1")
    assert (answer.status, answer.question["allowance"]) == ("proved", 1e-12)
    assert "except by at most 1e-12" in answer.claim


def test_a_larger_slack_proves_nothing_and_is_told(monkeypatch):
    def time_out(_):
        raise Undecided("no time")

    monkeypatch.setattr(pair_search.Steps, "fall", time_out)
    answer = verification.monotone(with_dip(5e-5), "x", probability=True)
    assert (answer.status, "allowance" in answer.question) == ("unknown", False)
    assert answer.reason.endswith("exceeds 0.0001")


def test_the_local_search_finds_a_move_that_needs_a_missing_value(monkeypatch):
    monkeypatch.setattr(pair_search, "_QUICK", 0.0)
    monkeypatch.setattr(goals.Lead, "is_possible", lambda *_: False)  # so that no other search finds it
    gap = [Rule([("y", "> or missing", np.inf)], 0.0), Rule([("y", "<=", np.inf)], 9.0)]
    channel = Channel(0.0, [*steps(-1.0, 1.0).stages, gap])
    model = Ensemble(["x", "y"], [channel], classes=[0, 1], may_be_missing=["y"])
    answer = verification.fair(model, "x", tolerance=0.4, probability=True)
    assert answer.status == "violated"
    assert np.isnan(answer.witness[:, 1]).all()
    assert verification.fair(model, "x", tolerance=0.4, probability=True, missing=False).witness is None
