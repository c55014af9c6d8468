"""The search for a split tree is not trusted: with faults planted in it, a faulty net is never proved."""

import math
from random import Random

import pytest
from support.brute_force import BruteForce
from support.missing_values import MUTATIONS, grid, random_ensemble
from support.random_nets import mutated

from boosting import Channel, Ensemble, Rule, to_net
from hcpn.boxes import cells
from hcpn.boxes.guard_index import GuardIndex
from hcpn.boxes.spans import intersection, span_of
from hcpn.terms.operators import Op
from verification import verify


def keep_one_member(index):
    for cell in index.cells:
        cell.members = cell.members[:1]


def lend_a_member(index):
    for cell in index.cells:
        cell.members = cell.members or index.root.members[:1]


def lose_the_odd_cells(index):
    nodes = [index.root]
    for node in nodes:
        node.children = [child for child in node.children if child.children or len(child.members) == 1]
        nodes += node.children


def stop_at_the_root(index):
    root = index.root
    root.children, root.members, root.settled = (), root.members[:1], True


def settle_for_the_first_rule(index):
    """Only the leaves are left as a partition's would be."""
    keep_one_member(index)
    lend_a_member(index)
    for cell in index.cells:
        cell.settled = True


def shrink_the_odd_cells(index):
    for cell in index.cells:
        if len(cell.members) != 1:
            cell.region = {axis: intersection(span, span_of(Op.GT, math.inf)) for axis, span in cell.region.items()}
    settle_for_the_first_rule(index)


FAULTS = [keep_one_member, lose_the_odd_cells, stop_at_the_root, settle_for_the_first_rule, shrink_the_odd_cells]
LOW, HIGH = ("a", "<=", 1.0), ("a", ">", 1.0)
STAGES = {
    "rules_exhaustive": [Rule([LOW], 1.0), Rule([("a", ">", math.nextafter(1.0, 2))], 2.0)],
    "rules_exclusive": [Rule([LOW], 1.0), Rule([HIGH], 2.0), Rule([HIGH, ("b", "<=", 0.0)], 3.0)],
}


def plant(monkeypatch, fault):
    search = GuardIndex.__init__

    def faulty(self, boxes):
        search(self, boxes)
        fault(self)

    monkeypatch.setattr(GuardIndex, "__init__", faulty)


@pytest.mark.parametrize("name", STAGES)
@pytest.mark.parametrize("fault", FAULTS[1:])
def test_the_check_turns_a_wrong_proof_into_unknown(monkeypatch, fault, name):
    plant(monkeypatch, fault)
    model = Ensemble(["a", "b"], [Channel(0.0, [STAGES[name]])])
    report = verify(to_net(model))
    assert {verdict.status for verdict in report.properties} == {"unknown"}
    assert "failed its check" in report[name].reason
    monkeypatch.setattr(cells, "_is_right", lambda *_: True)
    assert verify(to_net(model))[name].status == "proved"


@pytest.mark.parametrize("fault", FAULTS)
def test_no_property_that_fails_on_the_grid_is_proved(monkeypatch, fault):
    faulty = 0
    for seed in range(12):
        model = random_ensemble(random := Random(seed), depth=1)
        net = mutated(to_net(model), random, [*MUTATIONS[1:3], lambda n, m, t, _: n.without_transition(m, t.name)])
        violated = BruteForce(net, grid(model)).violated
        with monkeypatch.context() as patch:
            plant(patch, fault)
            assert violated.isdisjoint(verdict.name for verdict in verify(net).properties if verdict.ok), seed
        faulty += bool(violated)
    assert faulty > 5


def test_a_faulty_comparison_with_the_model_is_unknown(monkeypatch):
    stumps = [[Rule([("a", "<=", limit)], 1), Rule([("a", ">", limit)], 2)] for limit in (1, 2)]
    model, other = (Ensemble(["a"], [Channel(0.0, [stump])]) for stump in stumps)
    assert verify(net := to_net(model), other)["matches_model"].status == "violated"
    plant(monkeypatch, stop_at_the_root)
    assert verify(net, other)["matches_model"].status == "unknown"


DAMAGE = ["overlap", "two missing", "no missing", "other axis", "stranger", "cut", "route", "box"]


@pytest.mark.parametrize("damage", DAMAGE)
def test_each_way_in_which_children_can_fail_to_partition_is_seen(monkeypatch, damage):
    def fault(index):
        low, high = index.root.children
        (intervals, _), (others, _) = low.region["a"], high.region["a"]
        low.settled = high.settled = False
        match damage:
            case "overlap":
                high.region = {"a": (((0.0, math.inf),), False)}
            case "two missing":
                high.region = {"a": (others, True)}
            case "no missing":
                low.region = {"a": (intervals, None)}
            case "other axis":
                low.region = low.region | {"b": span_of(Op.LE, 0.0)}
            case "stranger":
                low.members = [*low.members, 2]
            case "cut":
                index.root.cuts = [2.0]
            case "route":
                index.root.missing = 1
            case "box":
                low.members, low.settled = [0, 1], True
                index._boxes[1].clear()

    boxes = [{"a": span_of(Op.LE, 1.0, True)}, {"a": span_of(Op.GT, 1.0, False)}, None]
    assert [cell.members for cell in cells.confirmed_index(boxes).cells] == [[0], [1]]
    plant(monkeypatch, fault)
    with pytest.raises(cells.Undecided):
        cells.confirmed_index(boxes)
