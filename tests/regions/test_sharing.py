"""Last steps with 2^30 paths through their terms are read once for each node, not once for each path."""

import pytest

import hcpn
import verification
from boosting import Channel, Ensemble, Rule
from boosting.model.bindings import Bindings

SCORE, TEST = hcpn.Variable("score", hcpn.REAL), hcpn.Variable("test", hcpn.BOOL)


def shared_tests():
    test = SCORE > 0.0
    for n in range(30):
        body = (TEST | (n + 5.0 < SCORE)) & (TEST | (-n - 5.0 > SCORE))
        test = hcpn.Function(f"f{n}", [TEST, SCORE], body)(test, SCORE)
    return test


def shared_reals(step, last):
    bindings, real = Bindings(), SCORE
    for n in range(30):
        real = bindings.let(step(real, n + 5.0))
    return bindings.closed(last(real) > 0.0)


CONDITIONS = {
    "tests": shared_tests,
    "minima": lambda: shared_reals(lambda x, c: hcpn.maximum(hcpn.minimum(x, c), hcpn.minimum(x, c + 1)), hcpn.term),
    "sums": lambda: shared_reals(lambda x, _: x + x, lambda x: 1.0 / x),
}


@pytest.mark.parametrize("kind", CONDITIONS)
def test_a_decision_with_much_sharing_is_decided(kind):
    decide = hcpn.Function("label_of", [SCORE], hcpn.if_(CONDITIONS[kind](), 1, 0))
    stump = [Rule([("x", "<", 1)], -1.0), Rule([("x", ">=", 1)], 1.0)]
    model = Ensemble(["x"], [Channel(0.0, [stump])], classes=[0, 1], decide=decide)
    assert verification.fair(model, "x").status == "violated"
