"""Small models that add up their trees as other libraries do."""

from dataclasses import replace

from worked_example import STAGES

import hcpn
from boosting import Channel, Ensemble, Rule
from hcpn import Function

a, b, c = (hcpn.Variable(name, hcpn.REAL) for name in "abc")


def divided_by(divisor):
    return Function("mean", [a], a / divisor)


def with_values(change):
    """The worked example's stages with other values, on the very same conditions."""
    return [[Rule(rule.conditions, change(rule.value)) for rule in stage] for stage in STAGES]


def single_precision():
    """A label and probabilities that go through a rounded sigmoid."""
    sigmoid = Function("sigmoid", [a], hcpn.to_single(1.0 / (1.0 + hcpn.exp(-a))))
    return Ensemble(
        ["x1", "x2"],
        [Channel(0.4, STAGES)],
        learning_rate=0.1,
        classes=[0, 1],
        float32=True,
        decide=Function("label", [a], hcpn.if_(sigmoid(a) > 0.5, 1, 0)),
        probability=Function("both", [a], [1.0 - sigmoid(a), sigmoid(a)]),
    )


def forest():
    """A vector of three scores, each divided by the number of trees."""
    changes = [abs, lambda value: value * value / 2, lambda value: 1.0 - value]
    channels = [Channel(0.0, with_values(change), finish=divided_by(3.0)) for change in changes]
    shares = Function("shares", [a, b, c], [a, b, c])
    return Ensemble(["x1", "x2"], channels, classes="abc", joint=True, probability=shares)


def scaled():
    """A regressor with its bias added last, and an exponential link."""
    channel = Channel(0.0, STAGES, finish=Function("scaled", [a], 0.3 * a + 0.7))
    return Ensemble(["x1", "x2"], [channel], decide=Function("link", [a], hcpn.exp(a)))


def all_at_once():
    """A rounded vector whose components end differently. `single-precision.pnml` is its net, so it must not change."""
    finishes = [divided_by(3.0), None, Function("signed_square", [a], hcpn.if_(a < 0.0, -(a * a), a * a))]
    channels = [Channel(0.1, old.stages, finish=new) for old, new in zip(forest().channels, finishes, strict=True)]
    return replace(forest(), channels=channels, learning_rate=0.3, float32=True)


MODELS = {build.__name__: build for build in (single_precision, forest, scaled, all_at_once)}
