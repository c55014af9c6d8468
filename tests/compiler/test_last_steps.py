"""The options by which an Ensemble adds up its trees in another way: what is refused, and what the net declares."""

import math
from dataclasses import replace

import pytest
from support.other_sums import a, all_at_once, b, forest, scaled, single_precision
from worked_example import STAGES

import boosting
import hcpn
import verification
from boosting import Channel, Ensemble, Rule
from hcpn import Function
from verification import verify


def joint(*stages):
    return Ensemble(["x1", "x2"], [Channel(0.0, STAGES), Channel(0.0, stages)], classes=[0, 1], joint=True)


@pytest.mark.parametrize(
    ("build", "complaint"),
    [
        (lambda: joint(*STAGES[:2]), "channels 1 and 2 differ in stage 3"),
        (lambda: joint(STAGES[0], STAGES[1][::-1], STAGES[2]), "differ in stage 2"),
        (lambda: joint(STAGES[0][:1], *STAGES[1:]), "differ in stage 1"),
        (lambda: Channel(0.0, STAGES, finish=abs), "finish must be an hcpn.Function of one real score"),
        (lambda: Channel(0.0, STAGES, finish=Function("f", [a], a > 0.0)), "must give REAL, but f gives BOOL"),
        (lambda: replace(forest(), decide=Function("f", [a, b], "a")), "of 3 real scores"),
        (lambda: replace(single_precision(), decide=Function("f", [a], a)), "decide must give INT"),
        (lambda: replace(single_precision(), probability=Function("f", [a], a)), "probability must give"),
        (lambda: replace(single_precision(), probability=Function("f", [a], [a])), "each of the 2 classes, not 1"),
        (lambda: replace(scaled(), probability=Function("f", [a], [a])), "a regressor has no probabilities"),
        (lambda: replace(scaled(), categories=["x1"]), "must map features"),
        (lambda: replace(scaled(), categories={"x3": ["u"]}), "'x3', which is not among the features"),
        (lambda: replace(scaled(), categories={"x1": ["u", 1]}), "categories of 'x1' must be all int"),
        (lambda: replace(scaled(), categories={"x1": ["u", "u"]}), "must all be different"),
        (lambda: replace(scaled(), categories={"x1": 3}), "must be a list"),
    ],
)
def test_an_option_that_does_not_fit_is_refused(build, complaint):
    with pytest.raises(hcpn.ModelError, match=complaint):
        build()


def test_a_rule_adds_to_each_component_and_rounds():
    net = boosting.to_net(all_at_once())
    rule, finalize = net.module("s_DT_1_1").transitions[0], net.module("s_channel_1").transition("t_finalize")
    assert str(rule.arcs[-1].inscription).startswith("(to_single (s1 + eta * 2.4), to_single (s2 + eta * 2.88), ")
    assert str(finalize.arcs[-1].inscription) == "(finish_1(s1), s2, finish_2(s3))"


@pytest.mark.parametrize("name", ["decide", "finish", "probability", "eta", "classes", "s", "x", "tree_1_1", "add"])
def test_the_models_functions_may_have_any_names(name, tmp_path):
    score = hcpn.Variable("kappa", hcpn.Real("VEC"))
    inner = Function(name, [score], score + hcpn.val(name, 1.0))
    outer = Function(name, [score], inner(score) * 2.0)
    model = Ensemble(
        ["x1", "x2"],
        [Channel(0.0, STAGES, finish=finish) for finish in (inner, outer)],
        classes=[False, True],
        joint=True,
        decide=Function(name, [a, b], outer(a) > inner(b)),
        probability=Function(name, [a, b], [inner(a), outer(b)]),
    )
    hcpn.write(boosting.to_net(model, compact=True), tmp_path / "net.pnml")
    net = hcpn.read(tmp_path / "net.pnml")
    assert net.function("probability").apply(1.0, 2.0) == (2.0, 6.0)
    assert verify(net, model)


def ladder(depth):
    """A tree whose every split has a leaf on one side, and tests the other feature than the split above."""
    rules, path = [], {}
    for level in range(depth):
        feature = f"x{level % 2 + 1}"
        rules.append(Rule([*path.values(), (feature, "<=", float(level))], level / 7))
        path[feature] = (feature, ">", float(level))
    return [*rules, Rule(path.values(), -1.0)]


@pytest.mark.parametrize(("depth", "transitions"), [(190, 1), (197, 198), (600, 601)])
def test_a_tree_too_deep_for_a_term_keeps_its_rules_in_a_compact_net(depth, transitions):
    channels = [Channel(start, [STAGES[0], ladder(depth)]) for start in (0.0, 1.0)]
    model = Ensemble(["x1", "x2"], channels, classes=[0, 1], joint=True)
    net = boosting.to_net(model, compact=True)
    assert len(net.module("s_DT_1_2").transitions) == transitions
    assert verify(net, model)


@pytest.mark.parametrize("compact", [False, True])
def test_a_stage_whose_only_live_rule_is_not_its_first_adds_that_rule(compact, tmp_path):
    stage = [Rule([("a", ">", math.inf)], 1.0), Rule([("a", "<=", math.inf)], 2.0)]
    net = boosting.to_net(Ensemble(["a"], [Channel(0.0, [stage])]), compact=compact)
    assert boosting.predict(net, [[0.0]]).tolist() == [2.0]
    assert verification.certify(net, tmp_path / "proof").status == "proved"
