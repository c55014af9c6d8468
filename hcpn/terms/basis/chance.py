"""CPN Tools' random functions. Each call is one draw from the run's `World`, so a seed gives one run."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from random import Random

from hcpn.support.errors import FiringError
from hcpn.terms.basis.signatures import A, Builtin, list_of
from hcpn.terms.colours import INT, REAL, ColourSet, Composite, Index, Int, Value, unaliased
from hcpn.terms.values import Raised
from hcpn.terms.world import CHANCE, current_world

#: Up to this many trials are made one by one. More are split first, as in Knuth's section 3.4.1.
_FEW = 16


def any_colour(colour: ColourSet, random: Random) -> Value:
    """One colour of a finite set, each as likely as any other. Ranges and products are not listed for it."""
    match unaliased(colour):
        case Int(low=int(low), high=int(high)) | Index(low=low, high=high):
            return random.randint(low, high)
        case Composite(components=components):
            return tuple([any_colour(part, random) for part in components])
    if not colour.values:
        raise FiringError(f"{colour} has no colour to draw")
    return random.choice(colour.values)


def _binomial(random: Random, trials: int, chance: float) -> int:
    successes = 0
    while trials > _FEW and 0 < chance < 1:
        rank = 1 + trials // 2
        median = random.betavariate(rank, trials + 1 - rank)
        if median >= chance:
            trials, chance = rank - 1, chance / median
        else:
            successes, trials, chance = successes + rank, trials - rank, (chance - median) / (1 - median)
    if trials > _FEW:
        return successes + trials * (chance >= 1)
    return successes + sum(random.random() < chance for _ in range(trials))


def _poisson(random: Random, mean: float) -> int:
    count = 0
    while mean > _FEW:
        events = int(mean * 0.875)
        if (waited := random.gammavariate(events, 1.0)) >= mean:
            return count + _binomial(random, events - 1, mean / waited)
        count, mean = count + events, mean - waited
    while (mean := mean - random.expovariate(1.0)) > 0:
        count += 1
    return count


def _chi_square(random: Random, freedom: int) -> float:
    return random.gammavariate(freedom / 2, 2.0)


def _student(random: Random, freedom: int) -> float:
    return random.normalvariate() / math.sqrt(_chi_square(random, freedom) / freedom)


def _pert(random: Random, low: float, high: float, mode: float) -> float:
    """The beta distribution on a range, with mean (low + 4 mode + high) / 6 and a sixth of the range as deviation."""
    mean = (1 + 4 * (mode - low) / (high - low)) / 6
    weight = 36 * mean * (1 - mean) - 1
    return low + (high - low) * random.betavariate(mean * weight, (1 - mean) * weight)


def _distribution(
    name: str,
    parameters: Sequence[ColourSet],
    result: ColourSet,
    domain: tuple[Callable[..., bool], str],
    sample: Callable[..., Value],
) -> Builtin:
    is_allowed, needed = domain
    exception = name.partition("_")[0].capitalize()

    def draw(*values: Value) -> Value:
        if not is_allowed(*values):
            raise Raised(exception, f"{name} needs {needed}, not {', '.join(map(repr, values))}")
        try:
            return current_world().draw(lambda random: sample(random, *values))
        except OverflowError:
            raise FiringError(f"{name} overflows on {', '.join(map(repr, values))}") from None

    return Builtin(name, parameters, result, draw, effects=CHANCE)


def _member(tokens: tuple[Value, ...]) -> Value:
    if not tokens:
        raise FiringError("random has no token to draw from an empty multiset")
    return tokens[current_world().draw(lambda random: random.randrange(len(tokens)))]


_POSITIVE = (lambda *values: min(values) > 0 and all(own < math.inf for own in values), "positive parameters")
_RATE = (lambda rate: rate > 0, "a positive rate")
_RANGE = (lambda low, high: low <= high, "a lower bound that is at most the upper")
_CHANCE = (lambda chance: 0 <= chance <= 1, "a probability")
_TRIALS = (lambda trials, chance: trials >= 1 and 0 <= chance <= 1, "one or more trials and a probability")
_VARIANCE = (lambda _, variance: variance >= 0, "a mean and a variance that is not negative")
_SCALE = (lambda scale: scale >= 0, "a scale that is not negative")
_MODE = (lambda low, high, mode: -math.inf < low < mode < high < math.inf, "two bounds and a mode between them")

DISTRIBUTIONS = [
    _distribution("bernoulli", [REAL], INT, _CHANCE, lambda random, chance: int(random.random() < chance)),
    _distribution("binomial", [INT, REAL], INT, _TRIALS, _binomial),
    _distribution("poisson", [REAL], INT, _POSITIVE, _poisson),
    _distribution("discrete", [INT, INT], INT, _RANGE, Random.randint),
    _distribution("uniform", [REAL, REAL], REAL, _RANGE, Random.uniform),
    _distribution("exponential", [REAL], REAL, _RATE, Random.expovariate),
    _distribution("erlang", [INT, REAL], REAL, _POSITIVE, lambda random, n, rate: random.gammavariate(n, 1.0) / rate),
    _distribution("normal", [REAL, REAL], REAL, _VARIANCE, lambda random, m, v: random.normalvariate(m, math.sqrt(v))),
    _distribution("gamma", [REAL, REAL], REAL, _POSITIVE, lambda random, rate, k: random.gammavariate(k, 1.0) / rate),
    _distribution("weibull", [REAL, REAL], REAL, _POSITIVE, Random.weibullvariate),
    _distribution("rayleigh", [REAL], REAL, _SCALE, lambda random, scale: scale * math.sqrt(random.expovariate(0.5))),
    _distribution("beta", [REAL, REAL], REAL, _POSITIVE, Random.betavariate),
    _distribution("beta_pert", [REAL, REAL, REAL], REAL, _MODE, _pert),
    _distribution("chisq", [INT], REAL, _POSITIVE, _chi_square),
    _distribution("student", [INT], REAL, _POSITIVE, _student),
]
BUILTINS = [*DISTRIBUTIONS, Builtin("random", [list_of(A)], A, _member, effects=CHANCE)]
