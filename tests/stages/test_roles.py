"""Nets written by hand, each with a role that a guess would get wrong."""

import math
from dataclasses import replace

import pandas as pd
import pytest
from support.shapes import without_ports

import boosting
import hcpn
import verification
from boosting import Channel, Ensemble, Rule
from hcpn.stages.roles import Roles

DECLARATIONS = """
colset ROW = record dose : REAL * weight : REAL; colset PAIR = product ROW * REAL;
colset BOTH = product REAL * REAL;
colset TONE = with dark | light; colset CASE = record dose : REAL * visits : INT * smokes : BOOL * tone : TONE;
colset WORD = with no | yes | a | b; colset NOTED = record dose : REAL * note : STRING;
fun plausible (x : ROW) = #dose x >= 0.0; colset VALID = subset ROW by plausible;
var x : ROW; var c : CASE; var n : NOTED; var s, t, u : REAL; var k : INT; var label : WORD; var flag : BOOL;
"""
ROW = "{dose = 0.0, weight = 0.0}"
CASE = "{dose = 0.0, visits = 0, smokes = false, tone = dark}"


class Sketch:
    """A top page with the ports In and Out. Arcs are given by the names of their places."""

    def __init__(self, colour="ROW", sample=ROW, answer="REAL"):
        self.builder = hcpn.Builder()
        self.builder.declare(DECLARATIONS)
        self.top = self.builder.module("Top")
        self.places = {}
        self.place("In", colour, sample, "in")
        self.place("Out", answer, port="out")

    def place(self, name, colour, initial=None, port=None):
        self.places[name] = self.top.place(name, colour, initial, port=port)
        return self

    def step(self, name, inputs, outputs, guard=(), reads=None):
        arcs = {"inputs": inputs, "outputs": outputs, "reads": reads or {}}
        self.top.transition(
            name, guard=guard, **{k: {self.places[p]: v for p, v in a.items()} for k, a in arcs.items()}
        )
        return self

    def tree(self, name, inputs, target, rules, reads=None):
        """A subpage with a rule for each guard, which gives its value to the target."""
        page, reads = self.builder.module(name), reads or {}
        kinds = dict.fromkeys(inputs, "in") | dict.fromkeys(reads, "io") | {target: "io" if target in inputs else "out"}
        ports = {p: page.place(p, self.places[p].colour, port=kind) for p, kind in kinds.items()}
        for number, (guard, value) in enumerate(rules.items()):
            arcs = {"inputs": inputs, "outputs": {target: value}, "reads": reads}
            page.transition(
                f"r{number}", guard=guard, **{k: {ports[p]: v for p, v in a.items()} for k, a in arcs.items()}
            )
        self.top.substitution(name.lower(), page, {port: self.places[p] for p, port in ports.items()})
        return self

    def channel(self, name, target, test):
        """A page with one tree below it, and the target as its output port."""
        tree, page = self.builder.module(f"{name}_tree"), self.builder.module(name)
        row, result = tree.place("Row", "ROW", port="io"), tree.place("Result", "REAL", port="out")
        go = tree.place("Go", "UNIT", "()")
        for number, (guard, value) in enumerate(split(test).items()):
            tree.transition(f"r{number}", guard=guard, reads={row: "x"}, inputs={go: "()"}, outputs={result: value})
        ports = page.place("Row", "ROW", port="io"), page.place("Result", "REAL", port="out")
        page.substitution("tree", tree, dict(zip((row, result), ports, strict=True)))
        self.top.substitution(name.lower(), page, dict(zip(ports, map(self.places.get, ("In", target)), strict=True)))
        return self

    @property
    def net(self):
        return self.builder.build()


def split(test, low="~1.0", high="2.0"):
    return {f"not ({test})": low, test: high}


def stump(feature, threshold=1.0, low=-1.0, high=2.0):
    return [Rule([(feature, "<=", threshold)], low), Rule([(feature, ">", threshold)], high)]


def two_levels(decision="if s >= 0.0 then yes else no"):
    sketch = Sketch(answer="WORD").place("Score", "REAL")
    sketch.tree("Tree", {"In": "x"}, "Score", split("#dose x > 1.0"))
    return sketch.step("decide", {"Score": "s"}, {"Out": decision}).net


MODEL = Ensemble(["dose", "weight"], [Channel(0.0, [stump("dose")])], classes=["no", "yes"])


@pytest.fixture(params=["memory", "pnml", "cpn"])
def stored(request, tmp_path):
    def through_a_file(net):
        hcpn.write(net, path := tmp_path / f"net.{request.param}")
        return hcpn.read(path)

    return (lambda net: net) if request.param == "memory" else through_a_file


# ---- The input


def with_an_integer_input():
    sketch = Sketch("INT", "3").place("Start", "REAL", "0.5")
    return sketch.tree("Tree", {"In": "k", "Start": "s"}, "Out", {"k < 7": "s - 1.0", "k > 7": "s + 1.0"}).net


def test_a_file_keeps_the_input_so_that_a_marked_score_is_not_taken_for_it(stored):
    report = verification.verify(stored(with_an_integer_input()))
    assert (report.input_place, report["rules_exhaustive"].counterexample.input) == ("In", 7)


def test_without_ports_a_score_is_still_no_input():
    report = verification.verify(without_ports(with_an_integer_input()))
    assert {verdict.status for verdict in report.properties} == {"unknown"}
    assert "input_place" in report.properties[0].reason


def with_a_second_place(rules):
    return Sketch().place("Other", "REAL", "1.0").tree("Tree", {"In": "x"}, "Out", rules, reads={"Other": "t"}).net


def test_a_second_place_that_is_tested_as_a_feature_is_puts_the_input_in_doubt(stored):
    net = stored(with_a_second_place({"t < 5.0": "1.0", "t > 5.0": "2.0"}))
    report = verification.verify(net)
    assert "proved" not in {verdict.status for verdict in report.properties}
    assert "Other" in report["rules_exhaustive"].reason
    assert "Other" in verification.score_range(net).reason


def test_naming_the_input_settles_the_doubt_and_the_scope_says_what_is_fixed():
    report = verification.verify(with_a_second_place({"t < 5.0": "1.0", "t > 5.0": "2.0"}), input_place="In")
    assert report["rules_exhaustive"].ok
    assert report.fixed == {"Other": "1.0"}


def test_a_threshold_in_a_place_is_a_parameter():
    report = verification.verify(with_a_second_place(split("#dose x > t")))
    assert report.ok
    assert report.fixed == {"Other": "1.0"}


def test_a_second_place_is_in_doubt_even_if_it_is_clipped_where_it_lies():
    sketch = Sketch().place("Age", "INT", "30").place("Ready", "ROW")
    sketch.step("clip", {"In": "x", "Age": "k"}, {"Ready": "x", "Age": "if k > 120 then 120 else k"})
    report = verification.verify(sketch.tree("Tree", {"Ready": "x", "Age": "k"}, "Out", split("k > 60")).net)
    assert (report.status, "Age" in report["rules_exhaustive"].reason) == ("unknown", True)


def test_without_ports_an_input_that_rules_clip_where_it_lies_does_not_yield_to_an_unused_place():
    sketch = Sketch("REAL", "0.0", "WORD").place("Weight", "REAL", "2.0").place("Go", "UNIT", "()").place("Ok", "UNIT")
    for name, (guard, value) in {"over": ("s > 100.0", "100.0"), "within": ("s <= 100.0", "s")}.items():
        sketch.step(name, {"In": "s", "Go": "()"}, {"In": value, "Ok": "()"}, guard)
    for label, guard in {"no": "s <= 1.0", "yes": "s > 2.0"}.items():
        sketch.step(label, {"In": "s", "Ok": "()", "Weight": "t"}, {"Out": label}, guard)
    assert verification.verify(without_ports(sketch.net)).status == "unknown"


def test_without_ports_a_tested_place_that_rules_add_to_does_not_yield_to_an_unused_one():
    sketch = Sketch("REAL", "0.0", "WORD").place("Weight", "REAL", "2.0").place("Go", "UNIT", "()").place("Ok", "UNIT")
    sketch.step("shift", {"In": "s", "Go": "()"}, {"In": "if s > 100.0 then s - 100.0 else s", "Ok": "()"})
    for label, guard in {"no": "s <= 1.0", "yes": "s > 2.0"}.items():
        sketch.step(label, {"In": "s", "Ok": "()", "Weight": "t"}, {"Out": label}, guard)
    assert verification.verify(without_ports(sketch.net)).status == "unknown"


def test_a_counter_on_the_top_page_is_listed_as_fixed():
    sketch = Sketch().place("Turn", "INT", "0").place("Ready", "ROW")
    sketch.step("count", {"In": "x", "Turn": "k"}, {"Ready": "x", "Turn": "k + 1"})
    report = verification.verify(sketch.tree("Tree", {"Ready": "x", "Turn": "k"}, "Out", split("k > 0")).net)
    assert (report.status, report.fixed) == ("proved", {"Turn": "0"})


# ---- Features


def test_an_input_that_a_pattern_takes_apart_has_the_same_features_in_a_file(stored):
    net = stored(Sketch().tree("Tree", {"In": "{dose = s, weight = t}"}, "Out", split("s > 1.0")).net)
    assert verification.verify(net).ok
    assert boosting.predict(net, [[1.0, 9.0], [1.5, 9.0]]).tolist() == [-1.0, 2.0]
    assert verification.score_range(net).attained == (-1.0, 2.0)


@pytest.mark.parametrize(
    ("test", "column", "values"),
    [
        ("#visits c > 2", "visits", [2, 3]),
        ("#smokes c", "smokes", [False, True]),
        ("#tone c = light", "tone", ["dark", "light"]),
    ],
)
def test_a_part_that_is_no_real_is_not_frozen_at_the_sample(test, column, values, stored):
    net = stored(Sketch("CASE", CASE).tree("Tree", {"In": "c"}, "Out", split(test)).net)
    table = pd.DataFrame({"dose": 0.0, "visits": 0, "smokes": False, "tone": "dark"} | {column: values})
    assert boosting.predict(net, table).tolist() == [-1.0, 2.0]
    assert verification.score_range(net).status == "unknown"


def test_a_text_that_is_only_carried_along_is_no_feature_and_one_that_is_tested_is_refused():
    def net(test):
        return Sketch("NOTED", '{dose = 0.0, note = ""}').tree("Tree", {"In": "n"}, "Out", split(test)).net

    assert boosting.predict(net("#dose n > 1.0"), [[1.0], [1.5]]).tolist() == [-1.0, 2.0]
    with pytest.raises(hcpn.ModelError, match="note"):
        boosting.predict(net('#note n = "urgent"'), [[1.0]])


@pytest.mark.parametrize("changed", ["#weight x * 2.0", "#weight x + 6.0", "#weight x + #dose x"])
def test_a_feature_that_is_computed_anew_before_its_test_is_no_score(changed, stored):
    sketch = Sketch(answer="BOOL").place("Ready", "ROW")
    sketch.step("prepare", {"In": "x"}, {"Ready": f"{{dose = #dose x, weight = {changed}}}"})
    net = stored(sketch.step("decide", {"Ready": "x"}, {"Out": "#weight x > 10.0"}).net)
    assert boosting.predict(net, pd.DataFrame({"dose": 5.0, "weight": [1.0, 6.0]})).tolist() == [False, True]
    assert not verification.never(net, True).ok


def carrying(answer, colour):
    sketch = Sketch("PAIR", f"({ROW}, 0.25)", colour).place("Summed", "PAIR")
    sketch.tree("Tree", {"In": "(x, s)"}, "Summed", split("#dose x > 1.0", "(x, s - 1.0)", "(x, s + 2.0)"))
    return sketch.step("finish", {"Summed": "(x, s)"}, {"Out": answer}).net


def test_a_sum_that_nothing_tests_is_an_accumulator_whose_start_the_scope_gives():
    net = carrying("s", "REAL")
    assert (Roles.of(net.flat).features, Roles.of(net.flat).accumulators) == ([(0, 0), (0, 1)], [(1,)])
    assert boosting.predict(net, [[1.0, 0.0], [2.0, 0.0]]).tolist() == [-0.75, 2.25]
    report = verification.verify(net, Ensemble(MODEL.features, [Channel(0.25, [stump("dose")])]))
    assert report.ok
    assert report.fixed == {"#2 In": "0.25"}


def test_the_answer_is_the_accumulator_of_a_token_that_is_built_anew(stored):
    leaves = ("{dose = #dose x, weight = #weight x - 1.0}", "{dose = #dose x, weight = #weight x + 2.0}")
    net = stored(Sketch(answer="ROW").tree("Tree", {"In": "x"}, "Out", split("#dose x > 1.0", *leaves)).net)
    assert boosting.predict(net, [[1.0], [1.5]]).tolist() == [-1.0, 2.0]
    assert verification.verify(net, Ensemble(["dose"], [Channel(0.0, [stump("dose")])])).ok


def test_a_frame_with_a_column_for_the_accumulator_does_not_shift_the_features():
    sketch = Sketch("BOTH", "(0.0, 0.0)").tree("Tree", {"In": "(s, t)"}, "Out", split("t > 1.0", "s - 1.0", "s + 2.0"))
    assert boosting.predict(sketch.net, pd.DataFrame({"x1": [5.0]})).tolist() == [2.0]
    with pytest.raises(hcpn.ModelError, match="only 1 of the parts"):
        boosting.predict(sketch.net, pd.DataFrame({"x1": [0.0], "x2": [5.0]}))


def test_the_start_of_a_sum_that_is_tested_is_a_feature():
    net = carrying("s > 50.0", "BOOL")
    assert boosting.predict(net, [[2.0, 0.0, 0.25], [2.0, 0.0, 49.0]]).tolist() == [False, True]
    assert not verification.never(net, True).ok


# ---- input_unchanged


@pytest.mark.parametrize("colour", ["ROW", "VALID"])
@pytest.mark.parametrize(
    ("handed_on", "status"),
    [
        ("x", "proved"),
        ("{dose = #dose x, weight = #weight x}", "proved"),
        ("{dose = #weight x, weight = #dose x}", "violated"),
        ("{dose = #dose x, weight = #dose x}", "violated"),
    ],
)
def test_fields_must_keep_their_places_whatever_subset_the_input_is_of(colour, handed_on, status, stored):
    sketch = Sketch(colour).place("Ready", "ROW").step("hand_on", {"In": "x"}, {"Ready": handed_on})
    net = sketch.tree("Tree", {"Ready": "x"}, "Out", split("#weight x > 1.0")).net
    assert verification.verify(stored(net))["input_unchanged"].status == status


@pytest.mark.parametrize("vote", ["t > 1.0", "if t > 1.0 then true else false", "not (t <= 1.0)"])
@pytest.mark.parametrize(("value", "status"), [("#dose x", "proved"), ("#dose x + 1.0", "violated")])
def test_a_truth_value_that_a_rule_gives_is_a_test(vote, value, status):
    sketch = Sketch(answer="BOOL").place("Value", "REAL").step("select", {"In": "x"}, {"Value": value})
    net = sketch.tree("Tree", {"Value": "t"}, "Out", {"true": vote}).net
    assert verification.verify(net)["input_unchanged"].status == status


def test_a_decision_on_a_page_of_its_own_may_test_the_score():
    sketch = Sketch(answer="WORD").place("Score", "REAL").tree("Tree", {"In": "x"}, "Score", split("#dose x > 1.0"))
    net = sketch.tree("Decide", {"Score": "s"}, "Out", {"s < 0.0": "no", "s >= 0.0": "yes"}).net
    assert verification.verify(net, MODEL).ok


def test_a_tree_that_tests_a_binned_feature_does_not_test_the_input():
    sketch = Sketch().place("Bin", "REAL").tree("Binning", {"In": "x"}, "Bin", split("#dose x > 1.0"))
    net = sketch.tree("Tree", {"Bin": "s"}, "Out", split("s > 0.0")).net
    assert verification.verify(net)["input_unchanged"].status == "violated"


# ---- Stages


def test_transitions_that_compete_on_the_input_outside_any_stage_are_not_passed_over():
    def status(second):
        sketch = Sketch().place("Start", "REAL", "0.0").place("Score", "REAL")
        sketch.tree("Tree", {"Start": "s"}, "Score", split("#dose x > 1.0", "s - 1.0", "s + 2.0"), reads={"In": "x"})
        for name, guard in {"light": "#weight x <= 5.0", "heavy": second}.items():
            sketch.step(name, {"Score": "s"}, {"Out": "s"}, guard, reads={"In": "x"})
        return verification.verify(sketch.net)["rules_exclusive"].status

    assert (status("#weight x > 5.0"), status("#weight x >= 5.0")) == ("proved", "unknown")


def test_a_gap_among_votes_is_not_proved_away():
    def status(second):
        sketch = Sketch(answer="WORD").place("Votes", "INT")
        sketch.tree("Tree", {"In": "x"}, "Votes", split("#dose x > 1.0", "0", "1"))
        net = sketch.tree("Count", {"Votes": "k"}, "Out", {"k < 1": "no", second: "yes"}).net
        return verification.verify(net)["rules_exhaustive"].status

    assert (status("k >= 1"), status("k > 1")) == ("proved", "unknown")


def test_a_gap_below_the_root_of_a_tree_that_is_drawn_node_by_node_is_not_proved_away():
    def status(last):
        sketch = Sketch()
        page = sketch.builder.module("Tree")
        root, node = page.place("Root", "ROW", port="in"), page.place("Node", "ROW")
        leaf = page.place("Leaf", "REAL", port="out")
        page.transition("down", inputs={root: "x"}, outputs={node: "x"})
        for name, guard in {"light": "#weight x <= 1.0", "heavy": last}.items():
            page.transition(name, guard=guard, inputs={node: "x"}, outputs={leaf: "1.0"})
        sketch.top.substitution("tree", page, {root: sketch.places["In"], leaf: sketch.places["Out"]})
        return verification.verify(sketch.net)["rules_exhaustive"].status

    assert (status("#weight x > 1.0"), status("#weight x > 7.0")) == ("proved", "unknown")


# ---- Scores and their classes


def test_a_classifier_of_two_levels_gets_every_service(stored):
    net, rows = stored(two_levels()), [[1.0, 0.0], [1.5, 0.0]]
    assert verification.verify(net, MODEL).ok
    assert (boosting.scores(net, rows).tolist(), boosting.predict(net, rows).tolist()) == ([-1.0, 2.0], ["no", "yes"])
    assert verification.score_range(net).attained == (-1.0, 2.0)
    assert verification.never(net, "yes", where="dose <= 1").ok
    assert verification.never(net, "yes", where="dose <= 1.5").status == "violated"
    assert [answer.status for answer in verification.robust(net, rows, 0.25)] == ["violated", "proved"]


@pytest.mark.parametrize(
    ("decision", "status"), [("if s < 0.0 then no else yes", "proved"), ("if s >= 0.0 then no else yes", "violated")]
)
def test_the_constants_of_an_enumeration_stand_for_the_labels_that_they_spell(decision, status):
    assert verification.verify(two_levels(decision), MODEL).status == status
    assert verification.verify(two_levels(decision), replace(MODEL, classes=["no", "YES"])).status == "violated"


@pytest.mark.parametrize(("leaf", "status"), [(-1.0, "proved"), (1.0, "violated")])
def test_to_subtract_is_to_add_the_negation(leaf, status):
    model = Ensemble(MODEL.features, [Channel(0.25, [stump("dose", low=leaf)])])
    assert verification.verify(carrying("s", "REAL"), model).status == status


def test_a_label_that_is_overridden_is_not_the_models():
    sketch = Sketch(answer="WORD").place("Start", "REAL", "0.0").place("Score", "REAL").place("Label", "WORD")
    sketch.tree("Tree", {"Start": "s"}, "Score", split("#dose x > 1.0", "s - 1.0", "s + 2.0"), reads={"In": "x"})
    sketch.step("decide", {"Score": "s"}, {"Label": "if s >= 0.0 then yes else no"})
    sketch.step("veto", {"Label": "label"}, {"Out": "if #weight x > 123.0 then no else label"}, reads={"In": "x"})
    found = verification.verify(sketch.net, MODEL)["matches_model"].counterexample.input
    assert found["dose"] > 1.0
    assert found["weight"] > 123.0


@pytest.mark.parametrize("order", ["ab", "ba"])
def test_a_score_belongs_to_the_class_that_it_speaks_for_wherever_it_is_drawn(order):
    sketch, leaves = Sketch(answer="WORD"), {"a": ("s + 1.0", "s + 2.0"), "b": ("s + 0.5", "s + 30.0")}
    for name in order:
        sketch.place(f"Start_{name}", "REAL", "0.0").place(f"Score_{name}", "REAL")
        rules = split("#dose x > 1.0", *leaves[name])
        sketch.tree(f"Tree_{name}", {f"Start_{name}": "s"}, f"Score_{name}", rules, reads={"In": "x"})
    net = sketch.step("decide", {"Score_b": "t", "Score_a": "s"}, {"Out": "if t > s then b else a"}).net
    assert boosting.scores(net, [[2.0, 0.0]]).tolist() == [[2.0, 30.0]]
    assert [verification.score_range(net, label=name).attained for name in "ab"] == [(1.0, 2.0), (0.5, 30.0)]
    assert verification.verify(net).ok


def beside_a_channel(answer="REAL"):
    """A channel gives -1 or 2 to Score, by the dose, and a tree tells Heavy whether the weight is above 1."""
    sketch = Sketch(answer=answer).place("Score", "REAL").place("Heavy", "BOOL").place("Go", "UNIT", "()")
    sketch.tree("Scale", {"Go": "()"}, "Heavy", split("#weight x > 1.0", "false", "true"), reads={"In": "x"})
    return sketch.channel("Channel", "Score", "#dose x > 1.0")


@pytest.mark.parametrize(
    ("endings", "attained"),
    [
        ({"true": "if flag then 7.0 else 5.0"}, (5.0, 7.0)),
        ({"true": "s + (if flag then 100.0 else 0.0)"}, (-1.0, 102.0)),
        ({"flag": "100.0", "not flag": "s"}, (-1.0, 100.0)),
    ],
)
def test_a_channels_result_is_no_score_if_the_answer_depends_on_more(endings, attained):
    sketch = beside_a_channel()
    for number, (guard, value) in enumerate(endings.items()):
        sketch.step(f"end{number}", {"Score": "s", "Heavy": "flag"}, {"Out": value}, guard)
    corners = [[dose, weight] for dose in (0.0, 2.0) for weight in (0.0, 2.0)]
    found = boosting.scores(sketch.net, corners)
    assert (found.min(), found.max()) == attained
    assert not verification.fair(sketch.net, "weight", tolerance=0.0).ok


def test_a_threshold_that_is_handed_on_beside_a_vote_is_no_score():
    sketch = Sketch(answer="WORD").place("Limit", "REAL", "0.25").place("Twice", "REAL").place("Votes", "INT")
    sketch.tree("Tree", {"In": "x"}, "Votes", split("#dose x > 1.0", "0", "1"))
    sketch.step("double", {"Limit": "t"}, {"Twice": "t * 2.0"})
    net = sketch.step("decide", {"Votes": "k", "Twice": "t"}, {"Out": "if real k > t then yes else no"}).net
    with pytest.raises(hcpn.ModelError, match="no scores"):
        verification.monotone(net, "dose")


def test_an_answer_that_is_a_black_token_is_one_value_a_row():
    net = Sketch(answer="UNIT").step("pass", {"In": "x"}, {"Out": "()"}).net
    assert boosting.predict(net, [[0.0, 0.0]]).tolist() == [()]
    assert verification.smallest_change(net, [[0.0, 0.0]]).status == "unknown"


def test_a_models_feature_is_not_paired_by_position_if_an_accumulator_has_its_name():
    rules = split("#weight x > 1.0", "#dose x - 1.0", "#dose x + 2.0")
    net = Sketch().tree("Tree", {"In": "x"}, "Out", rules).net
    found = {n: verification.verify(net, Ensemble([n], [Channel(0.0, [stump(n)])])).status for n in ("weight", "dose")}
    assert found == {"weight": "proved", "dose": "unknown"}


def test_the_scores_of_a_blend_are_not_taken_for_those_of_two_classes():
    sketch = Sketch(answer="WORD").place("A", "REAL").place("B", "REAL").place("Blend", "REAL")
    sketch.step("blend", {"A": "s", "B": "t"}, {"Blend": "s * 0.75 + t * 0.25"})
    sketch.step("decide", {"Blend": "s"}, {"Out": "if s > 0.0 then yes else no"})
    net = sketch.channel("First", "A", "#dose x > 1.0").channel("Second", "B", "#weight x > 1.0").net
    assert boosting.scores(net, [[0.0, 2.0]]).tolist() == [-0.25]


@pytest.mark.parametrize("is_later", [False, True])
def test_a_value_that_replaces_a_score_once_it_is_used_is_no_score(is_later):
    sketch = Sketch(answer="BOOL").place("Score", "REAL").place("Go", "UNIT", "()").place("Done", "UNIT")
    reset = {"Done": "()"} if is_later else {"Score": "0.0"}
    sketch.step("decide", {"Score": "s", "Go": "()"}, {"Out": "s > 0.0"} | reset)
    sketch.step("reset", {"Done": "()"}, {"Score": "0.0"})
    with pytest.raises(hcpn.ModelError, match="no scores"):
        boosting.scores(sketch.channel("Channel", "Score", "#dose x > 1.0").net, [[0.0, 0.0]])


def test_a_softmax_is_a_part_of_the_decision():
    sketch = Sketch(answer="WORD").place("A", "REAL").place("B", "REAL").place("P", "REAL").place("Q", "REAL")
    for place, test in {"A": "#dose x > 1.0", "B": "#weight x > 1.0"}.items():
        sketch.place(f"Go{place}", "UNIT", "()")
        sketch.tree(f"Tree{place}", {f"Go{place}": "()"}, place, split(test), reads={"In": "x"})
    shares = {place: f"Math.exp {own} / (Math.exp s + Math.exp t)" for place, own in {"P": "s", "Q": "t"}.items()}
    sketch.step("softmax", {"A": "s", "B": "t"}, shares)
    net = sketch.step("decide", {"P": "s", "Q": "t"}, {"Out": "if s >= t then a else b"}).net
    assert boosting.scores(net, [[0.0, 2.0]]).tolist() == [[-1.0, 2.0]]
    assert verification.verify(net).ok


def flipped_in_place():
    sketch = Sketch(answer="WORD").place("Score", "REAL").place("Go", "UNIT", "()")
    sketch.step("decide", {"Score": "s"}, {"Out": "if s > 0.0 then yes else no"})
    return sketch.step("flip", {"Out": "label", "Go": "()"}, {"Out": "if label = yes then no else yes"})


def with_a_dead_decision():
    sketch = Sketch(answer="WORD").place("Score", "REAL").place("Mode", "INT").place("Go", "UNIT", "()")
    sketch.step("set", {"Go": "()"}, {"Mode": "1"})
    sketch.step("live", {"Score": "s", "Mode": "1"}, {"Out": "if s > 0.0 then no else yes"})
    return sketch.step("dead", {"Score": "s", "Mode": "2"}, {"Out": "if s > 0.0 then yes else no"})


def with_a_band():
    decision = "if abs (s + 0.5) < 1.75 then yes else no"
    return Sketch(answer="WORD").place("Score", "REAL").step("decide", {"Score": "s"}, {"Out": decision})


@pytest.mark.parametrize("sketch", [flipped_in_place, with_a_dead_decision, with_a_band])
def test_a_score_is_not_given_to_the_class_that_it_speaks_against(sketch):
    net = sketch().channel("Channel", "Score", "#dose x > 1.0").net
    assert boosting.predict(net, [[0.0, 0.0], [2.0, 0.0]]).tolist() == ["yes", "no"]
    assert not verification.monotone(net, "dose", label="yes").ok


def test_two_decisions_that_take_the_scores_in_different_orders_leave_the_net_without_scores():
    sketch = Sketch(answer="WORD").place("A", "REAL").place("B", "REAL")
    sketch.builder.declare("fun pick (p : real, q : real) = if p > q then a else b;")
    sketch.step("usual", {"A": "s", "B": "t"}, {"Out": "pick (s, t)"}, "#dose x <= 9.0", reads={"In": "x"})
    sketch.step("rare", {"A": "s", "B": "t"}, {"Out": "pick (t, s)"}, "#dose x > 9.0", reads={"In": "x"})
    net = sketch.channel("First", "A", "#dose x > 1.0").channel("Second", "B", "#weight x > 1.0").net
    assert boosting.predict(net, [[2.0, 0.0], [10.0, 0.0]]).tolist() == ["a", "b"]
    with pytest.raises(hcpn.ModelError, match="no scores"):
        boosting.scores(net, [[2.0, 0.0]])


def test_an_arc_that_takes_nothing_does_not_hold_its_transition_back():
    sketch = Sketch(answer="BOOL").place("Go", "UNIT", "()").place("Idle", "UNIT")
    sketch.tree("Tree", {"In": "x"}, "Out", split("#dose x > 1.0", "false", "false"))
    net = sketch.step("flip", {"Out": "flag", "Go": "()", "Idle": "empty"}, {"Out": "not flag"}).net
    assert boosting.predict(net, [[0.0, 0.0]]).tolist() == [True]
    assert not verification.never(net, True).ok


@pytest.mark.parametrize("cut", [0.3, 2.0**-12])
def test_a_moved_cut_off_is_found_even_if_few_inputs_show_it(cut):
    trees = [stump(f"f{n}", 0.0, 0.0, 2.0**-n) for n in range(13)]
    model = Ensemble([f"f{n}" for n in range(13)], [Channel(-1.0, trees)], classes=["no", "yes"])
    s = hcpn.Variable("s", hcpn.REAL)
    net = boosting.to_net(replace(model, decide=hcpn.Function("cut", [s], hcpn.if_(s >= cut, "yes", "no"))))
    row = pd.DataFrame([verification.verify(net, model)["matches_model"].counterexample.input])
    assert 0.0 <= boosting.scores(model, row)[0] < cut


def test_labels_that_differ_in_a_last_nul_stay_apart():
    net = boosting.to_net(replace(MODEL, classes=["no", "no\0"]))
    assert boosting.predict(net, [[0.0, 0.0], [2.0, 0.0]]).tolist() == ["no", "no\0"]
    assert verification.never(net, "no\0").status == "violated"


def test_a_tree_written_with_two_lists_is_followed():
    leaf = "fn (v, limit) => if v > limit then 1.0 else 0.0"
    total = f"foldl (op +) 0.0 (ListPair.map ({leaf}) ([#dose x, #weight x], [1.0, 2.0]))"
    net = Sketch().step("count", {"In": "x"}, {"Out": total}).net
    assert boosting.predict(net, [[1.0, 2.0], [1.5, 2.0], [1.5, math.inf]]).tolist() == [0.0, 1.0, 2.0]
    assert verification.verify(net)["terminates"].ok


# ---- The end of a run


@pytest.mark.parametrize(("stamps", "is_proved"), [("1`()", True), ("empty", False), ("2`()", False)])
def test_a_net_with_two_ends_terminates_only_if_every_run_leaves_one_token_in_one_of_them(stamps, is_proved):
    builder = hcpn.Builder()
    page = builder.module("Office")
    needs = {page.place("letter", "UNIT", "1`()"): "()", page.place("stamp", "UNIT", stamps): "()"}
    for end in ("sent", "shredded"):
        page.transition(f"be_{end}", inputs=needs, outputs={page.place(end, "UNIT"): "()"})
    assert verification.verify(builder.build())["terminates"].ok == is_proved
