"""The costs of a change, and the values of its witness. `Enumeration.check_row` tries each library."""

import math
from functools import partial, reduce
from itertools import product
from operator import add
from random import Random

import numpy as np
import pandas as pd
import pytest
from readers.fitting import small_lightgbm, small_xgboost
from regions.enumeration import Enumeration, costs_of
from regions.test_pruning import enumeration_of
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import GradientBoostingClassifier

import boosting
import hcpn
import verification
from boosting import Channel, Ensemble, Rule
from boosting.readers import reader_for, to_ensemble
from verification.regions import cheapest, nearest
from verification.regions.neighbours import Found

pytestmark = pytest.mark.filterwarnings("ignore:.*categorical_column")


def stumps(start, *steps):
    """A model that adds a gain once a feature reaches a threshold, and says "yes" above zero."""
    stages = [[Rule([(name, "<", at)], 0.0), Rule([(name, ">=", at)], gain)] for name, at, gain in steps]
    return Ensemble(list(dict.fromkeys(name for name, *_ in steps)), [Channel(start, stages)], classes=["no", "yes"])


#: Three small moves will do, or two of which one is greater, or one great one.
WAYS = stumps(-2.5, ("a", 2, 1.0), ("b", 2, 1.0), ("c", 2, 1.0), ("a", 3, 1.0), ("c", 9, 2.0), ("b", 7, 2.0))


@pytest.mark.parametrize(
    ("cost", "distance", "claim"),
    [("max", 2, "smallest move that"), ("sum", 5, "smallest sum of moves"), ("count", 1, "number of features")],
)
def test_each_cost_has_its_own_answer(cost, distance, claim):
    (answer,) = verification.smallest_change(WAYS, [0, 0, 0], cost=cost)
    assert (answer.ok, answer.distance, answer.question["cost"], claim in answer.claim) == (True, distance, cost, True)


def test_the_fewest_features_are_those_that_move_least():
    assert verification.smallest_change(WAYS, [0, 0, 0], cost="count").witness.tolist() == [0, 7, 0]
    assert verification.smallest_change(WAYS, [0, 0, 0], [1, 1, 2], cost="count").witness.tolist() == [0, 0, 9]
    assert verification.smallest_change(WAYS, [0, 0, 0], {"a": 1}, cost="count")[0].distance == math.inf


def test_the_sum_is_that_of_doubles_in_the_order_of_the_features():
    steps = [("a", 0.1, 1.0), ("b", 0.2, 1.0), ("c", 0.3, 1.0)]
    for order, alone in product([steps, steps[::-1]], [0.6, math.nextafter(0.6, 1), math.nextafter(0.6, 0)]):
        (answer,) = verification.smallest_change(stumps(-2.5, *order, ("d", alone, 3.0)), [0] * 4, cost="sum")
        assert answer.distance == min(reduce(add, [at for _, at, _ in order]), alone)


@pytest.mark.parametrize("options", [{"label": 0}, {"label": 3}, {"tolerance": 1.0}], ids=str)
def test_a_wanted_label_or_a_tolerance(options):
    coarse = enumeration_of("xgboost classes")
    grid = Enumeration(coarse.net, coarse.ensemble, coarse.predict)
    grid.check_smallest_change([0.3, 4.2, 3.4, 0.7], [1.0, 0.3, 0.0, 2.0], **options)


@pytest.mark.parametrize("name", ["xgboost classes", "lightgbm sets"])
def test_many_trees_that_disagree(name):
    grid, random = enumeration_of(name), Random(0)
    domain = {name: {"min": -1, "max": 6, "integer": True} for name in grid.names}
    rows = np.array(list(product(range(-1, 7), repeat=4)), float)
    labels = np.array(grid.predict(rows)[1])
    for position, cost in product(random.sample(range(len(rows)), 5), ["sum", "count"]):
        (answer,) = verification.smallest_change(grid.net, rows[position], cost=cost, domain=domain, timeout=60)
        assert answer.distance == costs_of(rows[labels != labels[position]], rows[position], [1] * 4, cost).min()


@pytest.mark.parametrize("method", ["sigmoid", "isotonic"])
def test_folds_of_a_calibration(method):
    random = np.random.default_rng(0)
    X = random.integers(0, 5, (200, 3)).astype(float)
    base = GradientBoostingClassifier(n_estimators=5, max_depth=2, learning_rate=0.5, random_state=0)
    model = CalibratedClassifierCV(base, method=method, cv=2).fit(X, X.sum(axis=1) + random.normal(size=200) > 6)
    grid = Enumeration(boosting.to_net(model), to_ensemble(model), partial(reader_for(model).predictions, model))
    for row in ([0.0, 0.2, 1.0], [4.0, 3.0, 3.7]):
        grid.check_smallest_change(row, [1.0, 3.0, 0.5])


@pytest.mark.parametrize("make", [small_lightgbm, small_xgboost])
@pytest.mark.parametrize("cost", ["max", "sum", "count"])
def test_a_witness_can_be_written_into_a_table_of_float32(make, cost):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 3)).astype(np.float32), columns=["a", "b", "c"])
    model = make(n_estimators=10).fit(X, X.sum(axis=1) > 0)
    net, rows = boosting.to_net(model), X.head(8)
    singles, doubles = (verification.smallest_change(net, own, cost=cost) for own in (rows, rows.astype(float)))
    for changed in ([own.witness for own in singles], [own.rounded.row for own in doubles]):
        assert (model.predict(pd.DataFrame(changed, columns=X.columns, dtype=np.float32)) != model.predict(rows)).all()
    assert [own.distance for own in singles] == pytest.approx([own.distance for own in doubles], abs=1e-6)
    assert ("float32" in str(singles), "float32" in str(doubles)) == (True, False)


def test_the_witness_is_also_given_in_round_numbers():
    model = stumps(-1.5, ("pay", 3972.3001, 1.0), ("children", 1.5, 1.0))
    (answer,) = verification.smallest_change(model, [3500, 1], cost="sum")
    assert str(answer).endswith(
        "pay = 3972.3001, children = 1.5\n    or, in round numbers, pay = 3973.0, children = 2.0"
    )
    assert answer.to_dict()["rounded"]["row"] == [3973, 2]


def test_an_infinite_value_counts_as_one_feature_but_is_no_finite_distance_away():
    distances = [verification.smallest_change(WAYS, [0, math.inf, 0], cost=own)[0].distance for own in ("sum", "count")]
    assert distances == [math.inf, 1]


@pytest.mark.parametrize("cost", ["sum", "count"])
def test_nothing_is_proved_across_a_gap(cost):
    net = boosting.to_net(WAYS).without_transition("s_DT_1_1", "r_1_2")
    (answer,) = verification.smallest_change(net, [0, 0, 0], cost=cost)
    assert (answer.status, "no rule" in answer.reason, answer.at_least <= 2) == ("unknown", True, True)


@pytest.mark.parametrize(
    ("cost", "witness", "distance", "rounded"),
    [
        ("sum", [3, 2, 0], 3, [3, 2, 0]),  # it costs more than is said
        ("count", [3, 2, 0], 1, [3, 2, 0]),
        ("count", [0, 0, 9], 1, [0, 0, 9]),  # its scale of 0 holds that feature
        ("count", [0, 8, 0], 1, [0, 8, 0]),  # it leaves the domain
        ("sum", [2, 2, 0], 4, [2, 2, 0]),  # it keeps the label
        ("sum", [3, 2, 0], 5, [2, 2, 0]),  # its round numbers do
        ("sum", [3, 2, 0], 5, [3, 8, 0]),
    ],
)
def test_a_false_witness_is_not_shown(cost, witness, distance, rounded, monkeypatch):
    ask = partial(verification.smallest_change, WAYS, [0, 0, 0], [1, 1, 0], cost=cost, domain={"b": {"max": 7}})
    assert ask().ok
    false = (np.array(witness, float), None, distance, distance, np.array(rounded, float))
    monkeypatch.setattr(nearest, "_smallest_change", lambda *given: Found(given[-1], *false))
    (answer,) = ask()
    assert (answer.status, answer.witness, answer.rounded, answer.at_least) == ("unknown", None, None, 0)


def test_no_lower_bound_on_the_way_exceeds_the_least_sum(monkeypatch):
    def recorded(search, clock):
        for bound in lower_bounds(search, clock):
            bounds.append(bound)
            yield bound

    bounds, lower_bounds = [], cheapest.Cheapest.lower_bounds
    monkeypatch.setattr(cheapest.Cheapest, "lower_bounds", recorded)
    monkeypatch.setattr(cheapest, "_BRIEF", 0)  # so that no early witness caps the bounds
    (answer,) = verification.smallest_change(WAYS, [0, 0, 0], 8, cost="sum")
    assert bounds == sorted(bounds)
    assert 0 < bounds[0] < bounds[-1] == answer.distance == 5 / 8


def test_enumeration_shows_a_budget_that_is_too_tight(monkeypatch):
    coarse, within = enumeration_of("xgboost classes"), cheapest._within
    grid = Enumeration(coarse.net, coarse.ensemble, coarse.predict)
    monkeypatch.setattr(cheapest, "_within", lambda goal, budget: within(goal, budget / 4))
    with pytest.raises(AssertionError, match="smallest sum of moves"):
        grid.check_smallest_change([0.3, 1.1, 3.4, 0.7], [1.0, 1.0, 0.0, 1.0], tolerance=1.0)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"cost": "cuont"}, "did you mean 'count'"),
        ({"cost": None}, "one of max, sum, count"),
        ({"label": "maybe"}, "no label 'maybe'"),
        ({"label": "yes", "tolerance": 1}, "goes with no tolerance"),
    ],
)
def test_a_slip_is_named(options, complaint):
    with pytest.raises(hcpn.ModelError, match=complaint):
        verification.smallest_change(WAYS, [0, 0, 0], **options)
