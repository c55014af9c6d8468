"""Many trees on few features: too many for a tree-by-tree bound to settle, and few enough cells to try them all."""

import math
from dataclasses import replace
from functools import cache, partial
from itertools import count, product
from random import Random
from types import SimpleNamespace

import numpy as np
import pytest
import xgboost
from readers.fitting import small_lightgbm, small_xgboost
from regions.enumeration import Enumeration

import boosting
import hcpn
import verification
from boosting import Channel, Ensemble, Rule
from boosting.readers import reader_for, to_ensemble
from verification.regions import batches, forest, search

MODELS = {
    "xgboost": (partial(small_xgboost, n_estimators=60, max_depth=4, base_score=0.9), 2),
    "xgboost classes": (partial(small_xgboost, n_estimators=15, max_depth=4), 4),
    "lightgbm sets": (partial(small_lightgbm, n_estimators=50, num_leaves=12, categorical_column=[1, 2]), 2),
}


@cache
def enumeration_of(name):
    """The labels are noise, so the trees disagree."""
    (make, classes), random = MODELS[name], np.random.default_rng(0)
    X = random.integers(0, 6, (500, 4)).astype(float)
    X[random.random(X.shape) < 0.1] = np.nan
    model = make().fit(X, random.integers(0, classes, len(X)))
    values = [[-1.0, *map(float, range(6)), 20.0]] * 4
    return Enumeration(
        boosting.to_net(model), to_ensemble(model), partial(reader_for(model).predictions, model), values
    )


pytestmark = pytest.mark.filterwarnings("ignore:.*categorical_column")


@pytest.mark.parametrize("name", MODELS)
def test_every_answer_is_that_of_the_library(name):
    grid, random = enumeration_of(name), Random(0)
    for _ in range(2):
        grid.check_region(random, [random.choice([None, None, (0.0, 5.0), (2.0, 4.0)]) for _ in range(4)])
        grid.check_robust([float(random.randrange(6)) for _ in range(4)], [random.choice([1.0, 2.0]) for _ in range(4)])


def test_a_case_that_is_not_settled_in_its_turn_gets_another(monkeypatch):
    monkeypatch.setattr(search, "_AT_ONCE", 1)
    grid, where = enumeration_of("xgboost"), "x1 = 1 and x2 = 1 or x1 != 1 or x1 = 1"
    scores, s = grid.table([None] * 4, missing=True)[0], hcpn.Variable("s", hcpn.REAL)
    for test in (s >= float(scores.max()), s <= float(scores.min())):
        model = replace(grid.ensemble, decide=hcpn.Function("is_extreme", [s], hcpn.if_(test, 1, 0)))
        assert verification.never(model, 1, where).status == "violated"


@pytest.fixture
def ticking(monkeypatch):
    """Each look at the clock takes a second, and the search looks after each part."""
    monkeypatch.setattr("hcpn.support.budget.time", SimpleNamespace(monotonic=count().__next__))
    monkeypatch.setattr(search, "_AT_ONCE", 1)


@pytest.mark.parametrize("where", [None, "x1 = 1 or x1 != 1 and x4 > 1 or x1 != 1 and not x4 > 1"])
def test_bounds_hold_whenever_time_runs_out(where, ticking):
    grid, widths = enumeration_of("xgboost"), set()
    scores = grid.table([None] * 4, missing=True)[0]
    for timeout in (0, 2, 3, 5, 8, 13, 21, 34, 10**6):
        answer = verification.score_range(grid.net, where, timeout=timeout)
        assert answer.least <= scores.min() <= answer.attained[0] <= answer.attained[1] <= scores.max()
        assert scores.max() <= answer.greatest < math.inf
        assert answer.ok == (timeout > 34)
        widths.add(answer.greatest - answer.least)
    assert min(widths) == np.ptp(scores)
    assert len(widths) > 2


@pytest.mark.parametrize("start", [-100.0, 100.0])
def test_bounds_allow_for_where_the_score_starts(start):
    stump = [Rule([("x", "<", 1)], 0.0), Rule([("x", ">=", 1), ("x", "<", 2)], -1.0), Rule([("x", ">=", 2)], 1.0)]
    shifted = hcpn.Function("shifted", [s := hcpn.Variable("s", hcpn.REAL)], start - s)
    answer = verification.score_range(Ensemble(["x"], [Channel(0.0, [stump], finish=shifted)]), timeout=0)
    assert start - 1.01 < answer.least <= start - 1 < start + 1 <= answer.greatest < start + 1.01


@pytest.mark.parametrize("cost", ["max", "sum", "count"])
def test_the_smallest_change_lies_between_its_bounds_whenever_time_runs_out(cost, ticking):
    net, rows = enumeration_of("xgboost classes").net, list(product([0.3, 2.6], [1.1, 4.2], [3.4], [0.7]))
    exact = [answer.distance for answer in verification.smallest_change(net, rows, timeout=10**6, cost=cost)]
    for timeout in (0, 2, 4, 8, 16):
        answers = verification.smallest_change(net, rows, timeout=timeout, cost=cost)
        assert all(own.at_least <= distance <= own.distance for own, distance in zip(answers, exact, strict=True))
        assert timeout > 2 or answers.status == "unknown"


def test_with_no_time_nothing_is_proved():
    net = enumeration_of("xgboost classes").net
    questions = [partial(verification.never, net, 0), partial(verification.reachable_labels, net)]
    questions += [partial(verification.fair, net, "x1"), partial(verification.monotone, net, "x1", label=0)]
    questions += [partial(verification.robust, net, [1, 1, 1, 1], 0.1)]
    assert {question(timeout=0).status for question in questions} == {"unknown"}


def test_a_constrained_model_that_sums_in_single_precision_is_proved_monotone_without_trying_its_ties(ticking):
    random = np.random.default_rng(0)
    X = random.random((500, 8))
    model = small_xgboost(xgboost.XGBRegressor, n_estimators=60, max_depth=4, max_bin=16, monotone_constraints=(1,))
    assert verification.monotone(model.fit(X, X.sum(axis=1) + random.normal(size=500)), "x1", timeout=100)


def test_too_many_ways_for_a_pair_are_refused(monkeypatch):
    monkeypatch.setattr(forest, "MAX_SIZE", 100)
    answer = verification.fair(enumeration_of("xgboost").net, ["x1", "x2"])
    assert (answer.status, "narrow the region" in answer.reason) == ("unknown", True)


def test_after_an_interrupt_no_worker_starts_on_another_row(monkeypatch):
    def interrupted(self, rows):
        workers.append(self)
        raise KeyboardInterrupt

    workers, stump = [], [Rule([("x", "<", 1)], -1.0), Rule([("x", ">=", 1)], 1.0)]
    monkeypatch.setattr(batches._Worker, "search_part", interrupted)
    with pytest.raises(KeyboardInterrupt):
        verification.robust(Ensemble(["x"], [Channel(0.0, [stump])], classes=[0, 1]), np.zeros((500, 1)), 1)
    monkeypatch.undo()
    assert workers[0].search_part(np.zeros((5, 1))) == []
