"""Verdicts on nets with set tests, against trying a point of every cell."""

import math
from dataclasses import replace
from random import Random

import pytest
from support.categorical import COLOURS, POINTS, over_a_and_b, paints, random_rules, truncated, values_at

import boosting
import hcpn
from boosting import Channel, Ensemble, Rule
from boosting.model.conditions import Membership
from boosting.readers import scikit_learn
from hcpn.boxes.intervals import common, joined, outside
from verification import verify
from verification.conformance.probe_rows import rows_beside_thresholds


def damaged(rules, random):
    """A category added to a rule's set or taken from it, or the rule's mind changed about a missing value."""
    position = random.randrange(len(rules))
    tests = list(rules[position].conditions)
    which = random.randrange(len(tests))
    test, category = tests[which], (truncated(random.randrange(5)),)
    intervals = random.choice([joined(test.intervals + category), common(test.intervals, outside(category))])
    passes_missing = test.passes_missing != (test.feature == "a" and random.random() < 0.3)
    tests[which] = Membership(test.feature, "in or missing" if passes_missing else "in", intervals)
    return [*rules[:position], Rule(tests, rules[position].value), *rules[position + 1 :]]


def status(holds):
    return "proved" if holds else "violated"


@pytest.mark.parametrize("seed", range(60))
def test_verdicts_are_those_of_brute_force(seed):
    random = Random(seed)
    first, sound = random_rules(random), random_rules(random)
    rules = sound
    for _ in range(seed % 3):
        rules = damaged(rules, random)
    report = verify(boosting.to_net(over_a_and_b(first, rules), compact=seed % 2 == 1), over_a_and_b(first, sound))
    found = [values_at(rules, point) for point in POINTS]
    assert report["rules_exclusive"].status == status(all(len(values) <= 1 for values in found))
    assert report["rules_exhaustive"].status == status(all(found))
    assert report["matches_model"].status == status(found == [values_at(sound, point) for point in POINTS])
    assert not any("z3" in verdict.method for verdict in report.properties)


def stump(left, right):
    rules = [
        Rule([("colour", "in", map(truncated, left))], 1.0),
        Rule([("colour", "not in", map(truncated, right))], 2.0),
    ]
    return Ensemble(["colour"], [Channel(0.0, [rules])], categories={"colour": COLOURS})


@pytest.mark.parametrize(
    ("left", "right", "violated"),
    [([1, 3], [1], "rules_exclusive"), ([1], [1, 3], "rules_exhaustive"), ([1, 3], [1, 3], "matches_model")],
)
@pytest.mark.parametrize("compact", [False, True])
def test_a_misplaced_category_is_the_witness(left, right, violated, compact):
    report = verify(boosting.to_net(stump(left, right), compact=compact), stump([1], [1]))
    assert report[violated].counterexample.input == {"colour": 3.0}
    assert "colour = 'teal' (code 3)" in str(report)


def test_a_witness_among_points_is_a_whole_code():
    rules = [Rule([("x", "not in", [0, 1, 2])], 1.0), Rule([], 2.0)]
    assert verify(Ensemble(["x"], [Channel(0.0, [rules])]))["rules_exclusive"].counterexample.input == {"x": 3.0}


def test_a_witness_is_a_sample_though_labels_are_integers():
    faulty = replace(stump([1, 3], [1]), categories={"colour": [3, 2, 1, 0]})
    witness = verify(faulty)["rules_exclusive"].counterexample
    for sample in (witness.input, witness.to_dict()["input"]):
        assert list(hcpn.simulate(boosting.to_net(faulty, sample=sample)).initial["P_in"]) == [(3.0,)]


@pytest.mark.parametrize("colours", [{"colour": COLOURS[::-1]}, {"colour": COLOURS[:3]}])
def test_a_net_with_other_labels_is_not_the_model(colours):
    other = paints(categories={"size": [30, 1, 20]} | colours)
    for net, model in ((other, paints()), (paints(), other)):
        verdict = verify(boosting.to_net(net), model)["matches_model"]
        assert verdict.status == "unknown"
        assert "categories of colour" in verdict.reason


def test_a_function_that_only_looks_like_a_set_is_read_for_what_it_says():
    net = boosting.to_net(stump([1], [1]))
    rule = net.module("s_DT_1_1").transition("r_1_1")
    turn, call = rule.guard
    v = call.payload.parameters[0]
    lookalike = hcpn.Function("in_set", [v], call.payload.body | (v * 2.0 == 14.0))
    edited = net.with_transition("s_DT_1_1", replace(rule, guard=(turn, lookalike(call.args[0]))))
    assert verify(edited)["rules_exclusive"].counterexample.input == {"colour": 7.0}


def test_the_probe_tries_ends_zeros_unseen_codes_and_the_missing_value():
    rules = [Rule([("x", "in", [truncated(2)])], 1.0), Rule([("x", "not in or missing", [truncated(2)])], 2.0)]
    values = rows_beside_thresholds(Ensemble(["x"], [Channel(0.0, [rules] * 40)], may_be_missing=["x"]))[:, 0]
    assert {0.0, -0.5, math.nextafter(2.0, 0), 2.0, 2.5, math.nextafter(3.0, 0), 3.0, 4.0} <= set(values)
    assert any(map(math.isnan, values))


@pytest.mark.parametrize(
    ("answer", "expected"),
    [(lambda a: a * (1 + 1e-7), "proved"), (lambda a: a * (1 + 1e-5), "violated")],
)
def test_the_probe_lets_a_regressors_answer_be_rounded(monkeypatch, answer, expected):
    from sklearn.ensemble import GradientBoostingRegressor

    def predictions(model, rows, exact=scikit_learn.predictions):
        scores, answers = exact(model, rows)
        return scores, list(map(answer, answers))

    monkeypatch.setattr(scikit_learn, "predictions", predictions)
    model = GradientBoostingRegressor(n_estimators=2).fit([[0.0], [1.0]], [1.0, 2.0])
    assert verify(model)["matches_model"].status == expected
