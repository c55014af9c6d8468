"""Dead and unused rules, held against the leaves that the libraries reach."""

import json
import math
from itertools import product

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from regions.comparison_oracle import JOBS, Fitted
from sklearn.ensemble import GradientBoostingClassifier

import boosting
from boosting import Channel, Ensemble, Rule
from verification import dead_rules, unused_rules, verify

DOMAIN = {name: {"min": 1, "max": 4, "integer": True, "missing": False} for name in "abc"}
GRID = pd.DataFrame(list(product([1.0, 2.0, 3.0, 4.0], repeat=3)), columns=list("abc"))
MODELS = {
    "scikit-learn": (GradientBoostingClassifier(n_estimators=4, random_state=0), "apply", {}),
    "xgboost": (xgboost.XGBClassifier(n_estimators=4, max_depth=3), "apply", {}),
    "lightgbm": (
        lightgbm.LGBMClassifier(n_estimators=4, min_child_samples=4, verbose=-1),
        "predict",
        {"pred_leaf": True},
    ),
}


@pytest.fixture(scope="module", params=MODELS)
def library(request):
    """A model, and a function from rows to the leaf that each reaches in each tree."""
    model, method, options = MODELS[request.param]
    X = pd.DataFrame(np.random.default_rng(0).uniform(-1, 7, (200, 3)), columns=list("abc"))
    model.fit(X, np.sin(3 * X["a"]) + X["b"] / 3 > X["c"] / 3)
    return model, X, lambda rows: getattr(model, method)(rows, **options).reshape(len(rows), -1)


@pytest.mark.filterwarnings("ignore:X has feature names")
@pytest.mark.parametrize("compact", [False, True])
def test_the_idle_rules_are_the_leaves_that_the_library_does_not_reach(library, compact):
    model, X, leaves = library
    net, rows = boosting.to_net(model, compact=compact), GRID.query("a >= 3 or b <= 1")
    dead, unused = dead_rules(net, "a >= 3 or b <= 1", domain=DOMAIN), unused_rules(net, rows)
    assert (dead.status, dead.rules) == ("violated", unused.rules)
    assert unused_rules(net, X).ok
    assert dead_rules(net).ok

    # The guard of a rule picks out the training rows of one leaf, which names that leaf for the library.
    trained = leaves(X)
    found = [(rule.stage - 1, set(trained[X.eval(as_query(rule.guard)), rule.stage - 1])) for rule in dead.rules]
    missed = [(tree, {leaf}) for tree in range(4) for leaf in set(trained[:, tree]) - set(leaves(rows)[:, tree])]
    assert sorted((tree, *own) for tree, own in found) == sorted((tree, *own) for tree, own in missed)
    assert dead.total == sum(len(set(column)) for column in trained.T)


def as_query(guard):
    return guard.replace(" is missing", ".isna()")


@pytest.mark.parametrize("kind", ["one-hot", "lightgbm"])
def test_guards_speak_of_raw_values_and_select_just_their_own_rule(kind):
    net = Fitted(kind, 1).net
    rows = pd.DataFrame(list(product(JOBS[:2], [1, 7], [0.0, 3.0])), columns=["job", "rooms", "net pay"])
    rules = unused_rules(net, rows[rows["rooms"] == 1]).rules
    assert any("job" in rule.guard for rule in rules)
    for rule in rules[:: 1 + len(rules) // 8]:
        inside = dead_rules(net, rule.guard)
        others = {own.leaf for own in inside.rules if own.stage == rule.stage}
        assert rule.leaf not in others
        assert others | {rule.leaf} == set(range(1, max(others | {rule.leaf}) + 1))


def model_of(*stages):
    return Ensemble(["age"], [Channel(0.0, stages)], classes=["no", "yes"], may_be_missing=["age"])


YOUNG, OLD = Rule([("age", "<", 18)], -1.0), Rule([("age", ">= or missing", 18)], 1.0)


def test_a_contradictory_guard_is_dead_as_verify_says():
    net = boosting.to_net(model_of([YOUNG, Rule([("age", "<", 3), ("age", ">", 5)], 2.0), OLD]))
    answer = dead_rules(net)
    assert [(rule.leaf, rule.guard) for rule in answer.rules] == [(2, "age < 3 and age > 5")]
    assert tuple(rule.transition for rule in answer.rules) == verify(net).dead_rules
    assert json.loads(json.dumps(answer.to_dict()))["rules"] == pd.DataFrame(answer.rules).to_dict("records")


def test_one_double_or_the_missing_value_keeps_a_rule_alive():
    model = model_of([YOUNG, OLD])
    assert dead_rules(model, f"age >= {math.nextafter(18, 0)!r}").ok
    assert dead_rules(model, domain={"age": {"max": 17}}).ok
    (rule,) = dead_rules(model, domain={"age": {"max": 17}}, missing=False).rules
    assert rule.guard == "(age >= 18 or age is missing)"


def test_a_stage_with_a_gap_leaves_the_answer_unknown_only_there():
    model = model_of([YOUNG, Rule([("age", "> or missing", 18)], 1.0)], [YOUNG, OLD])
    assert dead_rules(model).status == unused_rules(model, [[3], [18]]).status == "unknown"
    assert dead_rules(model, "age != 18").ok
    assert [(rule.stage, rule.leaf) for rule in dead_rules(model, "age < 18").rules] == [(1, 2), (2, 2)]
    assert [(rule.stage, rule.leaf) for rule in unused_rules(model, [[30]]).rules] == [(1, 1), (2, 1)]
