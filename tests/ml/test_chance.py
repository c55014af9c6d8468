"""The random functions have SciPy's distributions, under CPN Tools' conventions."""

import math
from collections import Counter
from itertools import product

import pytest
from scipy import stats

import hcpn
from hcpn.ml.scope import Scope
from hcpn.terms.evaluation import evaluate
from hcpn.terms.world import World

DRAWS = 2000
DECLARED = """colset DIE = int with 1..6; colset SPAN = real with 1.0..3.0; colset BIT = bool;
colset HUGE = int with 0..999999999; colset WIDE = product HUGE * SPAN; colset BITS = list BIT with 1..2;
colset WORD = string with "a".."b" and 0..1; colset EITHER = union Bit : BIT + Neither;
colset ODD = subset DIE by (fn n => n mod 2 = 1); val generator = Random.rand (Time.toSeconds (Time.now ()), 2);"""


def sample(text, seed=0, count=DRAWS):
    scope = Scope()
    scope.declare(DECLARED)
    term = scope.term(text)
    with World(seed).entered():
        return [evaluate(term) for _ in range(count)]


DISTRIBUTIONS = {
    "bernoulli 0.3": stats.bernoulli(0.3),
    "binomial (10, 0.3)": stats.binom(10, 0.3),
    "binomial (100000, 0.9)": stats.binom(100_000, 0.9),
    "poisson 4.0": stats.poisson(4),
    "poisson 5000.0": stats.poisson(5000),
    "discrete (~1, 4)": stats.randint(-1, 5),
    "uniform (2.0, 8.0)": stats.uniform(2, 6),
    "exponential 4.0": stats.expon(scale=1 / 4),
    "erlang (3, 2.0)": stats.erlang(3, scale=1 / 2),
    "normal (10.0, 4.0)": stats.norm(10, 2),
    "gamma (2.0, 3.5)": stats.gamma(3.5, scale=1 / 2),
    "weibull (3.0, 2.0)": stats.weibull_min(2, scale=3),
    "rayleigh 2.0": stats.rayleigh(scale=2),
    "beta (2.0, 3.0)": stats.beta(2, 3),
    "beta_pert (1.0, 13.0, 4.0)": stats.beta(7 / 3, 14 / 3, loc=1, scale=12),  # mean 5, deviation 2
    "chisq 4": stats.chi2(4),
    "student 3": stats.t(3),
    "DIE.ran ()": stats.randint(1, 7),
    "#1 (WIDE.ran ())": stats.randint(0, 10**9),
    "#2 (WIDE.ran ())": stats.uniform(1, 2),
    "RandomValues.int 3": stats.randint(0, 3),
    "RandomValues.real 3.0": stats.uniform(0, 3),
    "Random.randRange (2, 4) generator": stats.randint(2, 5),
    "Random.randReal generator": stats.uniform(),
}


@pytest.mark.parametrize("text", DISTRIBUTIONS)
def test_a_function_has_its_distribution(text):
    """By the inequality of Dvoretzky, Kiefer and Wolfowitz, a sound sampler fails one time in 10,000."""
    drawn = stats.ecdf(sample(text)).cdf
    distance = abs(drawn.probabilities - DISTRIBUTIONS[text].cdf(drawn.quantiles)).max()
    assert distance < math.sqrt(math.log(20_000) / (2 * DRAWS))


@pytest.mark.parametrize(
    ("text", "weights"),
    [
        ("random (1`1 ++ 3`2)", {1: 1, 2: 3}),
        ("ODD.ran ()", {1: 1, 3: 1, 5: 1}),
        ("EITHER.ran ()", {("Bit", False): 1, ("Bit", True): 1, ("Neither", ()): 1}),
        ("WORD.ran ()", {"": 2, "a": 1, "b": 1}),
        ("BITS.ran ()", {(False,): 2, (True,): 2, **dict.fromkeys(product([False, True], repeat=2), 1)}),
    ],
)
def test_a_colour_is_drawn_by_its_weight(text, weights):
    counts = Counter(sample(text, count=800))
    assert counts.keys() == weights.keys()
    expected = [800 * weight / sum(weights.values()) for weight in weights.values()]
    assert stats.chisquare([counts[colour] for colour in weights], expected).pvalue > 1e-4


def test_a_seed_gives_one_sample_and_its_draws_replay_it():
    term = Scope().term("(student 3, random [1, 2, 3], poisson 100.0)")
    first, again, replay = World(5), World(5), World(6)
    with first.entered():
        value = evaluate(term)
    replay.script = iter(first.draws)
    for world in (again, replay):
        with world.entered():
            assert evaluate(term) == value


@pytest.mark.parametrize(
    "text",
    ["bernoulli 1.5", "binomial (0, 0.5)", "discrete (2, 1)", "exponential 0.0", "normal (0.0, ~1.0)", "chisq 0"],
)
def test_bad_parameters_raise_the_functions_exception(text):
    name = text.split()[0]
    with pytest.raises(hcpn.FiringError, match=f"{name} needs"):
        sample(text, count=1)
    assert sample(f"({text}; false) handle {name.capitalize()} => true", count=1) == [True]
