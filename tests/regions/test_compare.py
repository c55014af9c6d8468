"""Two versions of a model, held against their own predictions."""

import json
import math
import pickle
from dataclasses import replace
from functools import cache
from random import Random

import numpy as np
import pytest
import xgboost
from regions.comparison_oracle import Fitted, check_damaged, check_libraries, check_probabilities, check_toys

import boosting
import hcpn
from boosting import Channel, Ensemble, Rule
from boosting.readers import to_ensemble
from verification import compare
from verification.regions.comparison import joining
from verification.regions.comparison.versions import ProductSolver

fitted = cache(Fitted)


def stump(limit=65.0, values=(-1.0, 1.0), name="age", features=None, ops=("<", ">="), **options):
    rules = [Rule([(name, op, limit)], value) for op, value in zip(ops, values, strict=True)]
    return Ensemble(features or [name], [Channel(0.0, [rules])], **{"classes": ["no", "yes"]} | options)


@pytest.mark.parametrize("seed", range(8))
def test_every_answer_is_that_of_a_plain_walk_down_the_trees(seed):
    assert {"proved", "violated"} & set(check_toys(Random(seed)))


def test_probabilities_and_thresholds_are_those_of_batch_prediction():
    assert "range proved" in check_probabilities(Random(3))


def test_the_oracle_catches_a_tally_that_counts_the_wrong_way(monkeypatch):
    sound = joining._with_signs

    def swapped(old, new):
        ours, theirs, rises, falls = np.hsplit(sound(old, new), 4)
        return np.hstack([ours, theirs, falls, rises])

    monkeypatch.setattr(joining, "_with_signs", swapped)
    with pytest.raises(AssertionError):
        list(map(check_toys, map(Random, range(8))))


def test_a_damaged_net_is_answered_as_it_fires_or_not_at_all():
    seen = {status for seed in range(10) for status in check_damaged(Random(seed))}
    assert {"proved", "unknown", "rules proved", "rules unknown"} <= seen


@pytest.mark.parametrize(
    ("old", "new"),
    [("one-hot", "lightgbm"), ("xgboost", "ordinal"), ("strict", "catboost"), ("histogram", "calibrated")],
)
def test_models_with_other_categories_and_columns_differ_as_their_libraries_do(old, new):
    answer, _ = check_libraries(fitted(old, 2), fitted(new, 1))
    assert answer.status == "violated"


def test_a_box_holds_for_the_libraries():
    old, new = fitted("one-hot", 2), fitted("lightgbm", 1)
    answer, _ = check_libraries(old, new)
    assert answer.boxes.keys() == {example.prediction for example in answer.examples}
    for way, box in answer.boxes.items():
        inside = compare(old.net, new.net, box, answer.question["domain"])
        assert [example.prediction for example in inside.examples] == [way]


def test_none_counts_where_only_one_version_takes_it_for_missing():
    old, new = fitted("ordinal", 1), fitted("xgboost", 1)
    (example,) = compare(old.net, new.net, "rooms = 1").examples
    assert example.features["job"] is None
    assert old.predict([example.features])[0] != new.predict([example.features, new.first])[0]
    assert compare(old.net, new.net, "rooms = 1", missing=False).ok


def test_what_one_version_refuses_is_left_out_and_named():
    old, new = fitted("strict", 2), fitted("lightgbm", 1)
    (job,) = set(new.jobs) - set(old.jobs)
    answer = compare(old.net, new.net, domain={"job": {"values": new.jobs}})
    assert f"job = {job!r}" in answer.question["left_out"]
    with pytest.raises(hcpn.ModelError, match="taken by both versions"):
        compare(old.net, new.net, f"job = {job}")


@pytest.fixture(scope="module")
def large():
    """Far too many inputs have a score near the cut-off for them to be tried one by one."""
    draw = np.random.default_rng(0)
    X = draw.normal(size=(400, 12))
    model = xgboost.XGBClassifier(n_estimators=40, max_depth=3).fit(X, X[:, :6].sum(axis=1) + draw.normal(size=400) > 0)
    return to_ensemble(model), boosting.to_net(model)


def statuses(answer):
    return {way: own.status for way, own in answer.directions.items()}


def test_a_large_model_agrees_with_its_exports(large, tmp_path):
    ensemble, net = large
    hcpn.write(boosting.to_net(ensemble, compact=True), tmp_path / "compact.cpn")
    answer = compare(net, tmp_path / "compact.cpn", tolerance=0.0, probability=True)
    assert answer.ok
    assert (answer.moves[1].ok, answer.moves[1].least, answer.moves[1].greatest) == (True, 0.0, 0.0)


def test_a_lower_threshold_changes_labels_only_one_way(large):
    ensemble, net = large
    answer = compare(net, boosting.to_net(ensemble, threshold=0.4))
    assert statuses(answer) == {(0, 1): "violated", (1, 0): "proved"}
    assert answer.claim.endswith("at the new cut-off of 0.4 on the probability of 1")
    assert 0.4 <= answer.directions[0, 1].new.probabilities[1] <= 0.5


def test_a_raised_leaf_changes_labels_only_one_way(large):
    ensemble, net = large
    stages = [list(stage) for stage in ensemble.channels[0].stages]
    stages[20][2] = Rule(stages[20][2].conditions, stages[20][2].value + 0.25)
    edited = boosting.to_net(replace(ensemble, channels=[replace(ensemble.channels[0], stages=stages)]))
    answer = compare(net, edited)
    assert statuses(answer) == {(0, 1): "violated", (1, 0): "proved"}
    move = answer.moves[1]
    assert move.least == 0.0 < 0.2499 < move.attained[1] <= move.greatest < 0.251
    assert compare(net, edited, tolerance=0.063, probability=True).ok
    assert compare(net, edited, tolerance=0.05, probability=True).status == "violated"


@pytest.mark.parametrize(
    ("old", "new", "age"),
    [
        (stump(65.0), stump(math.nextafter(65.0, 99)), 65.0),
        (stump(values=(-1.0, 0.0)), stump(values=(-1.0, -5e-324)), 65.0),
        (
            stump(ops=("<", ">= or missing"), may_be_missing=["age"]),
            stump(ops=("< or missing", ">="), may_be_missing=["age"]),
            math.nan,
        ),
    ],
)
def test_the_least_difference_is_found(old, new, age):
    (example,) = compare(old, new).examples
    assert example.prediction == ("yes", "no")
    np.testing.assert_array_equal(example.row, [age])


def test_a_missing_value_that_only_one_version_takes_is_left_out():
    answer = compare(stump(), stump(ops=("<", ">= or missing"), may_be_missing=["age"]))
    assert answer.ok
    assert "Left out, since only one version takes it: age = missing." in str(answer)


def test_a_feature_of_one_version_takes_every_value():
    answer = compare(stump(name="Net_Pay"), stump(name="age", features=["age", "net pay"]), "age >= 70")
    assert (answer.examples[0].features, answer.question["only_in"]) == (
        {"Net_Pay": 0.0, "age": 70.0},
        {"new": ["age"]},
    )
    assert answer.directions["no", "yes"].new.features == {"age": 70.0, "net pay": 0.0}


@pytest.mark.parametrize(
    ("old", "new", "classes"),
    [([0, 1], [False, True], None), (["0", "1"], [0, 1], None), (["no", "yes"], [0, 1], {"no": "0", "yes": 1})],
)
def test_classes_are_paired_by_what_they_spell(old, new, classes):
    assert compare(stump(classes=old), stump(classes=new), classes=classes).ok
    assert compare(stump(classes=old), stump(values=(1.0, -1.0), classes=new[::-1]), classes=classes).ok
    assert len(compare(stump(classes=old), stump(classes=new[::-1]), classes=classes).examples) == 2


@pytest.mark.parametrize(
    ("old", "new", "options", "complaint"),
    [
        (stump(classes=[0, 1]), stump(classes=[1, 2]), {}, "say which is which"),
        (stump(), stump(), {"classes": {"no": "yes", "yes": "yes"}}, "one to one"),
        (stump(), stump(classes=None), {}, "only the old version gives a label"),
        (stump(classes=None), stump(classes=None), {}, "say with tolerance"),
        (stump(), stump(name="years"), {}, "no feature in common"),
        (stump(features=["age", "Pay", "pay "]), stump(features=["age", "PAY"]), {}, "may or may not be"),
        (stump(name="x1", has_names=False), stump(features=["age", "pay"]), {}, "go by their order"),
        (stump(categories={"age": ["young", "old"]}), stump(), {}, "as text, and the new one as numbers"),
        (stump(categories={"age": ["young", "old"]}), stump(categories={"age": []}), {}, "new version has no labels"),
        (stump(), stump(), {"tolerance": -1}, "at least 0"),
    ],
)
def test_a_doubt_is_refused_with_its_cause(old, new, options, complaint):
    with pytest.raises(hcpn.ModelError, match=complaint):
        compare(old, new, **options)


def test_a_stage_with_a_gap_leaves_the_answer_unknown_only_there():
    faulty = stump(ops=("<", ">"))
    assert (answer := compare(faulty, faulty)).status == "unknown"
    assert "[65.0]" in answer.reason
    assert compare(stump(), faulty, "age != 65").ok


@pytest.mark.parametrize(("row", "complaint"), [(10.0, "does not replay"), (66.0, "not among the inputs")])
def test_a_false_witness_is_caught(monkeypatch, row, complaint):
    monkeypatch.setattr(ProductSolver, "find", lambda *_: np.array([[row]]))
    answer = compare(stump(), stump(67.0), "age < 60")
    assert (answer.status, answer.examples) == ("unknown", ())
    assert complaint in answer.directions["yes", "no"].reason


def test_running_out_of_time_is_no_proof():
    assert compare(stump(), stump(67.0), timeout=0).status == "unknown"


def test_an_answer_survives_json_and_pickle():
    answer = pickle.loads(pickle.dumps(compare(stump(), stump(67.0))))
    document = json.loads(json.dumps(answer.to_dict(), allow_nan=False))
    found = [(own["old_label"], own["new_label"], own["status"], own["box"]) for own in document["directions"]]
    assert found == [("no", "yes", "proved", None), ("yes", "no", "violated", "65 <= age < 67")]
    assert [(own["label"], own["least"], own["greatest"]) for own in document["moves"]] == [("yes", -2.0, 0.0)]
