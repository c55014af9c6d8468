"""The words of a reason, and what is left of it when time runs out or a part is at fault."""

import itertools
import json
import math
import pickle
from random import Random

import numpy as np
import pytest
from regions.reason_oracle import ReasonOracle

import boosting
import hcpn
import verification
from boosting import Channel, Ensemble, Rule
from boosting.model.scoring import predictions
from hcpn.support.budget import Clock, Undecided
from verification.regions import growing, reasons


def stump(feature, test, threshold, value):
    opposite = {">": "<=", ">=": "<", "in": "not in"}[test]
    return [Rule([(feature, test, threshold)], value), Rule([(feature, opposite, threshold)], 0.0)]


def loans(months="months", account="account", labels=("none", "low", "high")):
    stages = [stump(months, ">", 33, 2.0), stump(account, "in", [0], 2.0), stump("pay", ">=", 900.25, -0.5)]
    channel = Channel(-3.0, [*stages, stump(months, ">", 40, 0.25)])
    return Ensemble([months, account, "pay"], [channel], classes=["granted", "refused"], categories={account: labels})


MODEL = loans()
NET, ROW = boosting.to_net(MODEL), [48.0, 0.0, 100.0]
AXES = {"months": [33, math.nextafter(33, 99), 40, 48], "account": [0, 1, 2], "pay": [100, 900.25]}
ORACLE = ReasonOracle(NET, AXES, lambda rows: predictions(MODEL, rows), {"none": 0, "low": 1, "high": 2})


def test_a_reason_is_data_and_words():
    (answer,) = answers = ORACLE.check([ROW])
    assert answer.sentence == "refused because months > 33 and account = none"
    assert answer.sentence in repr(answers)
    (row,) = json.loads(json.dumps(answers.to_dict(), allow_nan=False))["rows"]
    assert row["features"] == ["months", "account"]
    assert row["ranges"] == {
        "months": {"min": math.nextafter(33, 99), "max": "inf"},
        "account": {"values": ["none"], "or_missing": False},
    }


def test_a_constant_label_needs_no_value():
    (answer,) = verification.reasons(NET, [20, "low", 0], domain={"months": {"max": 30}})
    assert (answer.ok, answer.features, answer.where) == (True, (), None)
    assert answer.sentence == "granted whatever the values are, within the domain"


def test_a_row_outside_the_domain_has_no_reason():
    (answer,) = verification.reasons(NET, ROW, domain={"months": {"max": 30}})
    assert (answer.status, answer.sentence) == ("unknown", None)
    assert answer.reason == "the row itself lies outside the domain, in months"


def test_a_regressor_needs_a_tolerance():
    with pytest.raises(hcpn.ModelError, match="say with tolerance"):
        verification.reasons(Ensemble(["pay"], [Channel(0.0, [stump("pay", ">", 1, 1.0)])]), [0])


@pytest.mark.parametrize(
    ("months", "account", "labels"),
    [
        ("loan (months)", "in", ["a, b", "a", "b"]),
        ("33", "not pay", ["and", "or", "it's"]),
        ("pay > 33", "pay = pay", ["", " ", '"']),
        ("1", "0", [33, 0, 1]),
    ],
)
def test_awkward_names_read_back(months, account, labels):
    net = boosting.to_net(loans(months, account, labels))
    for label, other in [(labels[0], "granted"), (labels[1], "refused")]:
        (answer,) = verification.reasons(net, {months: 48, account: label, "pay": 0})
        assert verification.never(net, other, answer.where)


def test_a_printed_bound_holds_of_the_row_and_only_narrows_the_range():
    random = Random(0)
    for _ in range(40):
        low = random.choice([0.0, 1e-35, -2.5, 1e22, 5e-324, round(random.uniform(-9, 9), 3), random.gauss(0, 1e5)])
        high = random.choice([math.nextafter(low, math.inf), low + 1e-7, low + 3, 1e300])
        high = max(high, math.nextafter(low, math.inf))
        value = random.choice([math.nextafter(low, math.inf), high, min(high, math.floor(low) + 1.0)])
        value = max(value, math.nextafter(low, math.inf))
        channel = Channel(-1.0, [stump("x", ">", low, 2.0), stump("x", ">", high, -2.0)])
        (answer,) = verification.reasons(Ensemble(["x"], [channel], classes=[0, 1]), [value])
        words = compile(answer.where.replace(" = ", " == "), "where", "eval")
        holds = [eval(words, {"x": x}) for x in (low, value, math.nextafter(high, math.inf))]
        assert holds == [False, True, False], (low, high, answer.where)


def test_whenever_time_runs_out_the_reason_still_holds(monkeypatch):
    doubts = set()
    for allowance in itertools.count():
        looks = itertools.count()

        def check(_, looks=looks, allowance=allowance):
            if next(looks) >= allowance:
                raise Undecided("no time")

        with monkeypatch.context() as patch:
            patch.setattr(Clock, "check", check)
            (answer,) = verification.reasons(NET, ROW)
        ORACLE.check_answer(np.array(ROW), answer)
        assert verification.never(NET, "granted", answer.where)
        if answer.ok:
            break
        doubts.add(answer.reason.removeprefix("the reason holds, but it is unknown whether "))
    assert doubts == {"it is minimal: no time", "its ranges could be wider: no time"}


@pytest.mark.parametrize("witness", [ROW, [0.0, 1.0, 100.0]])
def test_a_false_witness_does_not_show_a_feature_needed(witness, monkeypatch):
    monkeypatch.setattr(growing.GrowingBox, "witness", lambda *_: np.array(witness))
    (answer,) = verification.reasons(NET, ROW)
    assert (answer.status, answer.needed) == ("unknown", ())


def test_local_search_that_finds_nothing_or_lies_changes_no_answer(monkeypatch):
    def lie(forest, ascent, limit, allowed, axis, cells, starts):
        if not len(cells) or next(lies) > 20:
            return len(cells)
        ascent.found[:], ascent.found[axis] = starts[0], cells[0]
        return 0

    lies = itertools.count()
    monkeypatch.setattr(growing, "first_reached", lie)
    ORACLE.check(ORACLE.rows[::3])


def test_the_search_can_be_sent_to_another_process(monkeypatch):
    monkeypatch.setattr(reasons, "search_rows", lambda search, rows, _: list(pickle.loads(pickle.dumps(search))(rows)))
    ORACLE.check([ROW])
