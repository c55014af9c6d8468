"""A faulty search offers witnesses against claims that are true. None may be confirmed."""

import itertools
import math

import numpy as np
import pytest

import verification
from boosting import Channel, Ensemble, Rule, to_net
from verification.regions import nearest, neighbours, ranges, solver
from verification.regions.neighbours import Found

BY_AGE = [Rule([("age", "<", 65)], -1.0), Rule([("age", ">=", 65)], 2.0)]
BY_DOSE = [Rule([("dose", "<= or missing", 3.0)], 0.25), Rule([("dose", ">", 3.0)], -0.5)]
MODEL = Ensemble(["age", "dose"], [Channel(0.0, [BY_AGE, BY_DOSE])], classes=["no", "yes"], may_be_missing=["dose"])
NET = to_net(MODEL)
ROWS = list(itertools.product([30.0, 64.0, 70.0], [1.0, 5.0, math.nan]))

TRUE_CLAIMS = {
    "never": (1, lambda: verification.never(NET, "yes", "age < 65")),
    "never missing": (1, lambda: verification.never(NET, "no", "age >= 65 and dose is missing")),
    "rising": (2, lambda: verification.monotone(NET, "age")),
    "falling": (2, lambda: verification.monotone(NET, "age", increasing=False, label="no")),
    "rising in a region": (2, lambda: verification.monotone(NET, "dose", "dose <= 3")),
    "fair": (2, lambda: verification.fair(NET, "dose")),
    "fair within a tolerance": (2, lambda: verification.fair(NET, "dose", tolerance=0.75)),
    "fair in a region": (2, lambda: verification.fair(NET, "age", "age < 65")),
}


@pytest.mark.parametrize("name", TRUE_CLAIMS)
def test_no_row_or_pair_refutes_a_true_claim(name, monkeypatch):
    count, ask = TRUE_CLAIMS[name]
    assert ask().status == "proved"
    for rows in itertools.product(ROWS, repeat=count):
        monkeypatch.setattr(solver.RegionSolver, "find", lambda *_, rows=rows: np.array(rows))
        answer = ask()
        assert (answer.status, answer.examples) == ("unknown", ()), rows


def test_an_extreme_score_outside_the_region_is_not_shown(monkeypatch):
    monkeypatch.setattr(
        ranges.Maximisation, "_maximise", lambda search, *_: setattr(search, "_row", np.array([70.0, 1.0]))
    )
    monkeypatch.setattr(ranges.Maximisation, "_objective_at", lambda search, _: search._sign * 2.25)
    assert verification.score_range(NET, "age < 65").status == "unknown"


@pytest.mark.parametrize(
    "options", [{"eps": 0.5}, {"eps": {"dose": math.inf}}, {"eps": {"dose": 1}, "tolerance": 0.1}], ids=str
)
def test_no_row_refutes_the_robustness_of_a_robust_row(options, monkeypatch):
    assert verification.robust(NET, [64.0, 5.0], **options).status == "proved"
    for row in ROWS:
        monkeypatch.setattr(neighbours.Neighbours, "changing", lambda *_, row=row: np.array(row))
        assert verification.robust(NET, [64.0, 5.0], **options).status == "unknown", row


def test_a_smallest_change_must_be_as_far_as_is_said(monkeypatch):
    monkeypatch.setattr(
        nearest, "_smallest_change", lambda *given: Found(given[-1], np.array([70.0, 1.0]), None, 1.0, 1.0)
    )
    (answer,) = verification.smallest_change(NET, [64.0, 1.0])
    assert (answer.status, answer.at_least, answer.distance, answer.witness) == ("unknown", 0.0, math.inf, None)
