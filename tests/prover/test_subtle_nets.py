"""Nets on which a plausible shortcut in the prover would give a wrong `proved`."""

from dataclasses import replace

import pytest
from worked_example import worked_example

import boosting
import hcpn
from boosting import Channel, Ensemble, Rule
from hcpn import BOOL, INT, REAL, Variable
from verification import explore, verify

x, s, k = Variable("x", REAL), Variable("s", REAL), Variable("k", INT)
VALUE = hcpn.Union("VALUE", {"Num": REAL, "Missing": None})
POINT = hcpn.Record("POINT", {"a": REAL, "b": REAL})


class Machine:
    """A net with an input x, a score s and a program counter k. A rule is (guard, value to add, next k)."""

    def __init__(self):
        self.builder = hcpn.Builder()
        self.top = self.builder.module("top")
        self.row = self.top.place("row", REAL, port="in")
        self.score, self.counter = self.top.place("score", REAL, 0.0), self.top.place("counter", INT, 0)
        result = self.top.place("result", REAL, port="out")
        self.top.transition("end", guard=k == 99, inputs={self.score: s, self.counter: k}, outputs={result: s})

    def stage(self, name, *rules):
        module = self.builder.module(name)
        sockets = {module.place(p.name, p.colour, port="io"): p for p in (self.row, self.score, self.counter)}
        row, score, counter = sockets
        for i, (guard, value, target) in enumerate(rules):
            outputs = {score: s + value, counter: target}
            module.transition(f"r{i}", guard=guard, reads={row: x}, inputs={score: s, counter: k}, outputs=outputs)
        self.top.substitution(name, module, sockets)


def test_a_run_that_no_input_takes_does_not_set_the_order_of_stages():
    machine = Machine()
    machine.stage("first", ([k == 0, x <= 0.0], -1.0, 1), ([k == 0, x > 0.0], 1.0, 1))
    for name, test, target in [("never", s == 0.0, 30), ("low", s < 0.0, 10), ("high", s > 0.0, 20)]:
        arcs = {"reads": {machine.score: s}, "inputs": {machine.counter: 1}, "outputs": {machine.counter: target}}
        machine.top.transition(name, guard=test, **arcs)
    machine.stage("A", ((k == 10) | (k == 30), 0.5, 11), (k == 21, 0.5, 99))
    machine.stage("B", (k == 11, 0.25, 99), (k == 20, 0.25, 21))
    assert verify(machine.builder.build())["stage_order"].status == "violated"


def test_a_gap_on_a_score_that_a_fork_made_constant():
    machine = Machine()
    machine.stage("first", ([k == 0, x <= 0.0], -1.0, 1), ([k == 0, x > 0.0], 1.0, 2))
    its_turn = (k == 1) | (k == 2)
    machine.stage("second", ([its_turn, s <= 0.0], 0.5, 99), ([its_turn, s > 2.0], 0.25, 99))
    report = verify(machine.builder.build())
    assert report["rules_exhaustive"].counterexample.input > 0.0
    assert report["input_unchanged"]


def handing_on(colour, copy_colour, copy, test):
    original, received = Variable("original", colour), Variable("received", copy_colour)
    builder = hcpn.Builder()
    top, stage = builder.module("top"), builder.module("stage")
    row, handed = top.place("row", colour, port="in"), top.place("handed", copy_colour)
    top.transition("hand_on", inputs={row: original}, outputs={handed: copy(original)})
    entry, result = stage.place("entry", copy_colour, port="in"), stage.place("result", REAL, port="out")
    stage.transition("yes", guard=test(received), inputs={entry: received}, outputs={result: 1.0})
    stage.transition("no", guard=~test(received), inputs={entry: received}, outputs={result: 2.0})
    top.substitution("use", stage, {entry: handed, result: top.place("result", REAL, port="out")})
    return builder.build()


def is_small(value):
    return value <= 3


@pytest.mark.parametrize(
    ("colour", "copy_colour", "faithful", "altered", "test"),
    [
        (REAL, REAL, lambda v: v, lambda v: v + 1.0, is_small),
        (REAL, REAL, lambda v: v, lambda _: 7.0, is_small),
        (REAL, REAL, lambda v: v, lambda v: hcpn.if_(v > 9.0, 0.0, 5.0), is_small),
        (INT, INT, lambda v: v, lambda v: v + 1, is_small),
        (BOOL, BOOL, lambda v: v, lambda v: ~v, lambda v: v),
        (REAL, VALUE, lambda v: ("Num", v), lambda v: ("Num", -v), lambda v: hcpn.payload(v, "Num") <= 3.0),
        (POINT, hcpn.List("REALS", REAL), lambda v: [v["a"]], lambda v: [v["a"] * 2], lambda v: hcpn.head(v) <= 3.0),
    ],
)
def test_a_copy_may_be_tested_and_an_altered_one_may_not(colour, copy_colour, faithful, altered, test):
    assert verify(handing_on(colour, copy_colour, faithful, test))
    assert verify(handing_on(colour, copy_colour, altered, test))["input_unchanged"].status == "violated"


def test_a_threshold_may_come_in_a_token():
    pair = hcpn.Product("PAIR", [REAL, REAL])
    assert verify(handing_on(REAL, pair, lambda v: (v, 3.0), lambda v: v[0] <= v[1]))


def test_a_guard_can_fail_in_a_binding_that_is_then_dropped():
    n, quotient, die = Variable("n", INT), Variable("quotient", INT), Variable("die", hcpn.Int("DIE", 1, 6))
    builder = hcpn.Builder()
    top = builder.module("top")
    row, result = top.place("row", INT, port="in"), top.place("result", INT, port="out")
    top.transition("never", guard=[quotient == 10 // n, die == 7], inputs={row: n}, outputs={result: quotient})
    top.transition("end", inputs={row: n}, outputs={result: n})
    assert verify(builder.build())["terminates"].counterexample.input == 0


def test_a_score_is_not_taken_for_the_input():
    flag = Variable("flag", BOOL)
    builder = hcpn.Builder()
    top = builder.module("top")
    inputs = {top.place("row", BOOL, True): flag, top.place("score", REAL, 0.0): s}
    top.transition("only_if_true", guard=flag, inputs=inputs, outputs={top.place("result", REAL): s})
    assert verify(builder.build()).status == "unknown"
    assert verify(builder.build(), input_place="row").status == "violated"


def test_an_empty_set_of_inputs_proves_nothing():
    nothing = hcpn.Subset("NOTHING", REAL, hcpn.Function("never", [x], (x > 1.0) & (x < 0.0)))
    assert verify(handing_on(nothing, REAL, lambda v: v, is_small)).status == "unknown"


def test_an_extra_rule_with_the_same_label_is_not_the_model():
    rules = [Rule([("x", "<=", 3.0)], 2.0), Rule([("x", ">", 3.0)], -1.0)]
    model, other = (Ensemble(["x"], [Channel(0.0, [r])], classes=[0, 1]) for r in (rules, [*rules, Rule([], 99.0)]))
    assert verify(boosting.to_net(other), model)["matches_model"].status == "violated"
    same_labels = replace(model, channels=[Channel(0.0, [[*rules, Rule(rules[0].conditions, 99.0)]])])
    assert verify(boosting.to_net(same_labels), model)["matches_model"].status == "violated"


def test_other_probabilities_are_not_the_model():
    report = verify(boosting.to_net(worked_example(2)), replace(worked_example(2), link="half-logit"))
    assert "probabilities" in report["matches_model"].counterexample.message


def test_the_tokens_1_and_true_stay_apart():
    builder = hcpn.Builder()
    top = builder.module("top")
    top.place("flag", BOOL, True)
    count, pile = top.place("count", INT, 0), top.place("pile", hcpn.UNIT)
    top.transition("up", guard=k < 3, inputs={count: k}, outputs={count: k + 1, pile: ()})
    assert explore(builder.build()).states == 4
    assert verify(builder.build())["safe"].status == "violated"


def test_two_output_ports_leave_termination_open_without_an_input_too():
    net = hcpn.Net([hcpn.Module("top", [hcpn.Place(name, INT, port="out") for name in "ab"])])
    assert verify(net)["terminates"].status == "unknown"
