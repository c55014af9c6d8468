"""Enclosures, envelopes and differences hold at sampled points, and the sampling notices when they do not."""

import math
from random import Random

import pytest
from regions.last_steps import random_real
from regions.sampling import SUMS, Sample

import hcpn
from boosting.model import activation, responses
from boosting.model.arithmetic import DOUBLE, SINGLE
from boosting.model.bindings import Bindings
from boosting.model.routines import piecewise
from hcpn.symbolic.simplify import Simplifier
from verification.regions.nonlinear import curves, differences, enclosures, envelopes, patterns, trends

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

A, B, C = SUMS
SOFTMAX = Simplifier()[activation.softmax(SUMS)].args[0]
STEP_DOWN = piecewise(A, [0.0], [0.1 * A, 0.1 * A - 1e-4])


@pytest.mark.parametrize("first", range(0, 60, 20))
def test_bounds_on_random_terms(first):
    for random in map(Random, range(first, first + 20)):
        real = random_real(random, SUMS[: random.choice([1, 2, 3])], random.choice([1, 1, 2]))
        Sample(random, Simplifier()[real], count=6).check()


@pytest.mark.parametrize(("precision", "library"), [(SINGLE, "numpy"), (SINGLE, "xgboost"), (DOUBLE, "catboost")])
def test_a_softmax_is_read_with_each_librarys_exponential(precision, library):
    bindings = Bindings()
    share = Simplifier()[bindings.closed(responses.softmax(SUMS, precision, bindings, library)[0])]
    assert patterns.softmax(share)
    Sample(Random(0), share, count=6).check()


def changing(change):
    return lambda original: lambda *arguments: change(original(*arguments))


FAULTS = {
    "no NaN between corners": (enclosures, "_has_zero", changing(lambda own: own & False), 1.0 / A, "enclosure"),
    "exp too narrow": (enclosures, "_EXP_ERROR", lambda own: -own, hcpn.exp(A), "enclosure"),
    "exact softmax": (
        patterns,
        "softmax",
        changing(lambda own: own and own._replace(relative=0.0, absolute=0.0)),
        SOFTMAX,
        "enclosure",
    ),
    "exact share": (
        patterns,
        "share",
        changing(lambda own: own and own._replace(error=0.0)),
        abs(A) / (abs(A) + abs(B)),
        "enclosure",
    ),
    "flat product": (envelopes, "_centred", changing(lambda own: (own[0], own[1] / 2)), A * B, "relaxations"),
    "low line": (curves.Curve, "line_above", changing(lambda own: (own[0], own[1] - 1e-3)), abs(A) + B, "relaxations"),
    "late inversion": (curves, "_outermost", changing(lambda own: math.nextafter(own, 9e9)), A * A * A, "relaxations"),
    "slow table": (curves.Curve, "most_rise", changing(lambda own: own / 2), DOUBLE.logistic(A), "differences"),
    "no rounding": (
        differences.Difference,
        "rounded",
        lambda _: lambda own, _: own,
        SINGLE.rounded(A * B),
        "differences",
    ),
    "no slack": (trends, "Trend", changing(lambda own: own._replace(slack=0.0)), STEP_DOWN, "trend"),
}


@pytest.mark.parametrize(("owner", "name", "damaged", "real", "check"), FAULTS.values(), ids=FAULTS)
def test_a_planted_fault_is_noticed(owner, name, damaged, real, check, monkeypatch):
    def first_failure(seeds):
        for seed in seeds:
            try:
                getattr(Sample(Random(seed), real, count=6), f"check_{check}")()
            except AssertionError:
                return seed
        return None

    monkeypatch.setattr(differences, "_of_function", differences._of_function.__wrapped__)  # keeps its cache clean
    with monkeypatch.context() as patch:
        patch.setattr(owner, name, damaged(getattr(owner, name)))
        seed = first_failure(range(200))
    assert seed is not None
    assert first_failure([seed]) is None
