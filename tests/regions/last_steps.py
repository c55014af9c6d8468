"""Random last steps for a net: the forms that libraries use, near misses of them, and plain awkward arithmetic."""

import math
import operator
from functools import reduce

import hcpn
from boosting import Channel, Ensemble, Rule
from boosting.model.arithmetic import DOUBLE, SINGLE
from boosting.model.routines import piecewise

CONSTANTS = [0.0, 1.0, -1.0, 0.5, 2.0, -3.0, 0.1, 1e-7, -1e-4, 40.0]
EXTREMES = [1e-300, 1e-40, 700.0, -1e20, 1e39, 1e300, math.inf]
BINARY = [operator.add, operator.sub, operator.mul, operator.truediv, hcpn.maximum, hcpn.minimum]
TESTS = [operator.lt, operator.le, operator.gt, operator.ge, operator.eq, operator.ne]


def random_real(random, scores, depth):
    if depth == 0:
        return random.choice(scores)
    form = random.choice([binary, binary, with_constant, unary, choice, sigmoid, by_cases, share, softmax])
    return form(random, lambda: random_real(random, scores, random.randrange(depth)), random.choice([DOUBLE, SINGLE]))


def constant(random):
    return hcpn.term(random.choice(EXTREMES if random.random() < 0.1 else CONSTANTS))


def binary(random, real, _):
    return random.choice(BINARY)(real(), real())


def with_constant(random, real, _):
    return random.choice(BINARY)(*random.sample([real(), constant(random)], 2))


def unary(random, real, precision):
    forms = [operator.neg, abs, hcpn.to_single, precision.c_exp, precision.numpy_exp, precision.numpy_log]
    forms += [lambda x: precision.numpy_log(abs(x) + 1e-12), lambda x: precision.c_exp(precision.rounded(x))]
    return random.choice(forms)(real())


def choice(random, real, _):
    def part():
        return real() if random.random() < 0.5 else constant(random)

    test = random.choice(TESTS)(real(), part())
    test = random.choice([test, test, ~test, test & (real() < 1.0), test | (real() > 1.0)])
    return hcpn.if_(test, part(), part())


def sigmoid(random, real, precision):
    lead, one = precision.rounded(constant(random) * real()), random.choice([1.0] * 4 + [2.0, 0.0])
    if random.random() < 0.5:
        return precision.rounded(1.0 / precision.rounded(one + precision.c_exp(lead)))
    lesser = precision.numpy_exp(random.choice([-abs(lead)] * 4 + [abs(lead), -lead]))
    weight = hcpn.if_(lead < random.choice([0.0] * 4 + [1.0]), *random.sample([hcpn.term(1.0), lesser], 2))
    return precision.rounded(weight / precision.rounded(one + lesser))


def by_cases(random, real, precision):
    """An interpolation that mostly rises and is mostly continuous."""
    x, knots, rounded = precision.rounded(real()), sorted(random.sample(range(-8, 9), 5)), precision.rounded
    pieces, value = [hcpn.term(0.0)], 0.0
    for start, end in zip(knots, [*knots[1:], 9], strict=True):
        slope = precision.cast(random.choice([0.0, 0.1, 0.3, 0.3, 0.7, -0.1]))
        value = precision.cast(value + random.choice([0.0] * 8 + [0.1, -0.1, -1e-5]))
        pieces.append(rounded(rounded(slope * rounded(x - start / 4)) + value) if slope else hcpn.term(value))
        value += slope * (end - start) / 4
    return piecewise(x, [knot / 4 for knot in knots], pieces)


def share(random, real, precision):
    weights = [random.choice([abs, abs, hcpn.exp, hcpn.term])(real()) for _ in range(random.choice([2, 3]))]
    total = reduce(lambda one, other: precision.rounded(one + other), weights)
    quotient = precision.rounded(random.choice(weights) / total)
    return random.choice([quotient, *(hcpn.if_(total > own, quotient, 0.25) for own in (0.0, 0.0, 1.0))])


def softmax(random, real, precision):
    factor, rounded = random.choice([1.0, 1.0, 15.0, 300.0]), precision.rounded
    scores = [factor * real() for _ in range(random.choice([2, 3]))]
    top = reduce(random.choice([hcpn.maximum] * 5 + [hcpn.minimum]), scores[random.random() < 0.1 :])
    weights = [precision.c_exp(rounded(score - top)) for score in scores]
    return rounded(random.choice(weights) / rounded(reduce(operator.add, weights)))


def random_channel(random):
    """A few stumps and trees of depth two on x and y. In half of the channels no tree falls as x rises."""
    stages, rises = [], random.random() < 0.5
    for _ in range(random.randrange(2, 5)):
        values = [random.choice([random.randrange(-4, 5) / 4, random.uniform(-1, 1)]) for _ in range(3)]
        low, middle, high = sorted(values) if rises else values
        (one, other), cuts = random.choices("xy", k=2), random.choices([0.0, 1.0, 2.0, 3.0], k=2)
        above = [(one, ">", cuts[0])]
        rules = [Rule([*above, (other, "<=", cuts[1])], middle), Rule([*above, (other, ">", cuts[1])], high)]
        is_stump = one == other and cuts[1] <= cuts[0]
        stages.append([Rule([(one, "<=", cuts[0])], low), *([Rule(above, high)] if is_stump else rules)])
    return Channel(random.choice([0.0, 0.3]), stages)


def with_probability(channels, real, scores, cutoff=0.5, **options):
    """An ensemble whose second class has `real` as its probability, and wins from the cutoff on."""
    decide = hcpn.Function("decide", scores, hcpn.if_(real >= cutoff, 1, 0))
    probability = hcpn.Function("chances", scores, [1.0 - real, real])
    return Ensemble(["x", "y"], channels, classes=[0, 1], decide=decide, probability=probability, **options)
