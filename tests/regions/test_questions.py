"""An answer says what was asked, and uses or refuses every argument."""

import json
import math
import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support.constructions import carried, stumps

import hcpn
import verification
from boosting import Channel, Ensemble, Rule, scores, to_net
from hcpn import ModelError

BY_AGE = [Rule([("age", "<", 65)], -1.0), Rule([("age", ">=", 65)], 2.0)]
BY_DOSE = [Rule([("daily_dose", "<= or missing", 3.0)], 0.25), Rule([("daily_dose", ">", 3.0)], -0.5)]
MODEL = Ensemble(
    ["age", "daily_dose"], [Channel(0.0, [BY_AGE, BY_DOSE])], classes=["no", "yes"], may_be_missing=["daily_dose"]
)
NET, ROWS = to_net(MODEL), [[64.0, 1.0], [30.0, 1.0]]
s = hcpn.Variable("s", hcpn.REAL)

#: Each question, with its status and how its arguments are recorded.
QUESTIONS = {
    "never": (
        lambda **more: verification.never(NET, "yes", "age < 70", missing=False, **more),
        "violated",
        {"label": "yes", "where": "age < 70", "missing": False},
    ),
    "reachable_labels": (
        lambda **more: verification.reachable_labels(NET, **more),
        "proved",
        {"where": None, "missing": True},
    ),
    "score_range": (
        lambda **more: verification.score_range(NET, label="no", **more),
        "proved",
        {"label": "no", "where": None, "missing": True},
    ),
    "monotone": (
        lambda **more: verification.monotone(NET, "Daily Dose", **more),
        "violated",
        {"feature": "daily_dose", "increasing": True, "label": "yes", "where": None, "missing": True},
    ),
    "fair": (
        lambda **more: verification.fair(NET, "age", tolerance=1, **more),
        "violated",
        {"features": ["age"], "tolerance": 1.0, "where": None, "missing": True},
    ),
    "robust": (
        lambda **more: verification.robust(NET, ROWS, {"AGE": 2}, **more),
        "violated",
        {"eps": {"age": 2.0, "daily_dose": 0.0}, "tolerance": None},
    ),
    "smallest_change": (
        lambda **more: verification.smallest_change(NET, ROWS, [10, 1], tolerance=0.5, **more),
        "proved",
        {"cost": "max", "scale": {"age": 10.0, "daily_dose": 1.0}, "tolerance": 0.5},
    ),
}


@pytest.mark.parametrize("name", QUESTIONS)
def test_an_answer_records_its_arguments_as_they_were_understood(name):
    ask, status, arguments = QUESTIONS[name]
    answer = pickle.loads(pickle.dumps(ask()))
    written = json.loads(json.dumps(answer.to_dict(), allow_nan=False))
    assert (answer.status, written["question"]) == (status, {"name": name, **arguments, "score_classes": ["yes"]})
    assert answer.question.items() >= arguments.items()
    assert str(answer).splitlines()[:2] == [f"Status: {status}", written["claim"]]


@pytest.mark.parametrize("name", QUESTIONS)
@pytest.mark.parametrize("timeout", [0, 60])
def test_only_a_proved_claim_reads_as_a_fact(name, timeout):
    answer = QUESTIONS[name][0](timeout=timeout)
    assert answer.status == (QUESTIONS[name][1] if timeout else "unknown")
    written = answer.to_dict()
    for each in [written, *written.get("rows", [])]:
        prefix = each["claim"].split(": ")[0] if ": " in each["claim"] else None
        assert prefix == {"proved": None, "violated": "Refuted", "unknown": "Undecided"}[each["status"]]


def test_a_table_that_is_all_proved_still_says_its_eps():
    assert str(verification.robust(NET, ROWS[1:], [5, 0])).splitlines() == [
        "Status: proved",
        "No move of age by at most 5.0 changes the label",
        "The other features stay as they are.",
        "A missing value stays missing, and no other value becomes so.",
        "1 row: 1 proved, 0 violated, 0 unknown",
    ]


def test_no_feature_is_left_out_of_a_long_claim():
    names = [f"f{number}" for number in range(12)]
    model = Ensemble(names, [Channel(0.0, [[Rule([], 1.0)]])], classes=[0, 1])
    assert "f11 by at most 12.0" in str(verification.robust(model, np.zeros(12), np.arange(1, 13)))
    assert ", ".join(names) in verification.fair(model, names).claim


@pytest.mark.parametrize(
    ("ask", "note"),
    [
        (lambda: verification.never(NET, "no"), "Missing values are included, for daily_dose."),
        (lambda: verification.never(NET, "no", missing=False), "No input with a missing value is included."),
        (lambda: verification.never(NET, "no", "daily_dose < 9"), "No input with a missing value is included."),
        (lambda: verification.monotone(NET, "daily_dose"), "No input with a missing value is included."),
        (lambda: verification.robust(NET, ROWS, math.inf), "Missing values are included, for daily_dose."),
    ],
)
def test_an_answer_says_whether_missing_values_count(ask, note):
    assert note in str(ask()).splitlines()


def test_the_first_of_two_classes_has_the_negated_score():
    second, first = (verification.score_range(NET, label=label) for label in ("yes", "no"))
    assert (second.least, second.greatest, second.attained) == (-1.5, 2.25, (-1.5, 2.25))
    assert (first.least, first.greatest, first.attained) == (-2.25, 1.5, (-2.25, 1.5))
    assert scores(NET, first.witness).tolist() == [2.25, -1.5]
    assert first.claim == "The score for 'no' (the negation of that for 'yes') of every input"
    assert verification.score_range(NET).claim == second.claim == "The score for 'yes' of every input"


def test_the_bounds_of_a_negated_score_hold_when_time_runs_out():
    answer = verification.score_range(NET, label="no", timeout=0)
    assert -2.26 < answer.least <= -2.25 <= answer.attained[0] <= answer.attained[1] <= 1.5 <= answer.greatest < 1.51


@pytest.mark.parametrize("label", ["no", "yes"])
@pytest.mark.parametrize("increasing", [False, True])
@pytest.mark.parametrize("is_reversed", [False, True])
def test_a_class_s_score_rises_with_a_feature_just_if_the_feature_leads_to_that_class(label, increasing, is_reversed):
    old, young = ("no", "yes") if is_reversed else ("yes", "no")
    model = replace(MODEL, decide=hcpn.Function("decide", [s], hcpn.if_(s >= 0.0, old, young)))
    answer = verification.monotone(model, "age", label=label, increasing=increasing)
    assert answer.status == ("proved" if increasing == (label == old) else "violated")
    assert f"the score for {label!r}" in answer.claim
    assert [(own.row[0] >= 65, own.prediction) for own in answer.examples] in ([], [(False, young), (True, old)])
    assert f"the score for {old!r} never" in verification.monotone(model, "age").claim


def test_a_net_that_declares_no_classes_has_its_score_s_class_from_its_decision():
    net = hcpn.Net(NET.modules, [own for own in NET.declarations if own.name != "classes"])
    assert len(net.declarations) < len(NET.declarations)
    ranges = [verification.score_range(net, label=label) for label in ("no", "yes")]
    assert [(own.least, own.greatest) for own in ranges] == [(-2.25, 1.5), (-1.5, 2.25)]


def test_an_answer_says_where_an_accumulator_starts():
    net = carried(replace(stumps(1, 2), classes=None))
    answer = verification.score_range(net)
    ((name, start),) = answer.to_dict()["fixed"].items()
    assert answer.claim == f"The score of every input, with {name} starting at {start}"
    assert "fixed" not in verification.score_range(NET).to_dict()


def test_a_score_that_speaks_for_no_class_is_given_none():
    model = replace(MODEL, decide=hcpn.Function("decide", [s], hcpn.if_(abs(s) >= 1.25, "yes", "no")))
    assert verification.score_range(model).claim == "The score of every input"
    for answer in (verification.score_range(model, label="no"), verification.monotone(model, "age", label="no")):
        assert (answer.status, answer.question["label"]) == ("unknown", "no")
        assert "score for 'no'" in answer.claim
        assert "does not show which class" in answer.reason


def test_with_a_score_for_each_of_two_classes_neither_is_negated():
    model = replace(MODEL, channels=[Channel(0.0, [BY_DOSE]), Channel(0.0, [BY_AGE])])
    ranges = [verification.score_range(model, label=label) for label in ("no", "yes", None)]
    assert [(own.least, own.greatest) for own in ranges] == [(-0.5, 0.25), (-1.0, 2.0), (-1.0, 2.0)]
    assert "scores -0.5, -1.0 for 'no', 'yes'" in str(ranges[0])


FRAME = pd.DataFrame(ROWS, columns=MODEL.features, index=[7, 3])


@pytest.mark.parametrize(
    ("ask", "complaint"),
    [
        (lambda: verification.robust(NET, ROWS, {"daily_dose": 1, "Daily Dose": 2}), "eps names 'daily_dose' twice"),
        (lambda: verification.smallest_change(NET, ROWS, pd.Series([1, 2], ["age", "age"])), "scale names 'age' twice"),
        (lambda: verification.fair(NET, ["age", "Age"]), "features names 'age' twice"),
        (lambda: verification.fair(NET, {"age": 0.5}), "a dict's values would play no part"),
        (lambda: verification.robust(NET, ROWS, 1, y=["no"]), "a label for each of the 2 rows"),
        (lambda: verification.robust(NET, ROWS[:1], 1, y={"no": 1}), "not a dict"),
        (lambda: verification.robust(NET, ROWS * 2, 1, y=[["no", "no"]] * 2), r"its shape is \(2, 2\)"),
        (lambda: verification.robust(NET, FRAME, 1, y=pd.Series(["no", "yes"], [3, 7])), "different indexes"),
        (lambda: verification.robust(NET, FRAME, 1, y=pd.Series(["no", "yes"], [7, 4])), "different indexes"),
        (lambda: verification.robust(NET, ROWS, 1, y=["no", "no"], tolerance=1), "goes with no tolerance"),
        (lambda: verification.monotone(NET, "age", increasing="no"), "increasing is True or False"),
        (lambda: verification.never(NET, "no", missing="no"), "missing is True or False"),
        (lambda: verification.score_range(NET, label="maybe"), "no label 'maybe'"),
        (lambda: verification.score_range(replace(MODEL, classes=None), label=0), "leave out the label"),
    ],
)
def test_an_argument_that_would_be_dropped_or_misread_is_refused(ask, complaint):
    with pytest.raises(ModelError, match=complaint):
        ask()


def test_labels_go_by_position_where_an_index_cannot_mean_anything_else():
    for X, index in [(FRAME, [7, 3]), (FRAME, [0, 1]), (FRAME.reset_index(drop=True), [9, 8])]:
        assert verification.robust(NET, X, 1, y=pd.Series(["no", "yes"], index)).is_correct == (True, False)


def test_no_accuracy_is_given_if_the_label_of_a_row_is_not_known():
    answers = verification.robust(NET.without_transition("s_DT_1_1", "r_1_2"), [[30, 1], [70, 1]], 1, y=["no", "yes"])
    assert (answers.to_dict()["accuracy"], answers.certified_accuracy) == (None, 0.5)
    assert "Accuracy: unknown" in str(answers)
