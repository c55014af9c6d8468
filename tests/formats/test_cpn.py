"""`.cpn` files, as the lint and the model checker cpncheck see them."""

import itertools
import random
import runpy
from dataclasses import replace

import cpncheck
import numpy as np
import pandas as pd
import pytest
from formats.specimens import everything, random_hierarchy, random_page
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from lxml import etree
from philosophers import philosophers
from protocol import protocol
from sklearn.datasets import load_iris
from sklearn.ensemble import GradientBoostingClassifier, GradientBoostingRegressor
from support.missing_values import patients
from support.other_sums import MODELS
from worked_example import worked_example

import boosting
import hcpn
import verification
from hcpn import INT, REAL, Arc, Module, Net, Place, Transition, Variable

FEATURES = ["sepal length (cm)", "größe", 'the "val"', "val"]
IRIS, SPECIES = load_iris(return_X_y=True)
FLOWERS = pd.DataFrame(IRIS, columns=FEATURES)
STAGES = 2
TARGETS = {
    "binary": SPECIES.clip(0, 1) - 1,
    "bool": SPECIES == 2,
    "float": SPECIES * 2.0 - 2.0,
    "string": np.array(["if then", 'a "b" \\ (*', "<end> & `~1"])[SPECIES],
}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("cpn") / "net.cpn"


def state_space(net, path):
    hcpn.write(net, path)
    return cpncheck.build_state_space(cpncheck.ColouredNet(cpncheck.CPNNet(path)))


def final_tokens(space, name):
    (dead,) = space.dead
    (position,) = [position for position, place in enumerate(space.net.places) if place["name"] == name]
    return list(space.tokens(dead, position))


def written(net, path):
    hcpn.write(net, path)
    return etree.parse(path).find("cpnet")


def one_transition(places, arcs, guard=()):
    return Net([Module("Page", places, [Transition("t", guard, arcs)])])


@pytest.mark.parametrize("compact", [False, True])
@pytest.mark.parametrize("target", TARGETS)
def test_cpncheck_finds_every_marking_and_the_models_label(path, target, compact):
    model = GradientBoostingClassifier(n_estimators=STAGES, learning_rate=1.0, random_state=0)
    model.fit(FLOWERS, TARGETS[target])
    for row in (0, 70, 140):
        space = state_space(boosting.to_net(model, sample=IRIS[row], compact=compact), path)
        assert space.n_nodes == (STAGES + 2) ** model.n_trees_per_iteration_ + 1
        assert final_tokens(space, "P_out") == model.predict(FLOWERS[row : row + 1]).tolist()


@pytest.mark.parametrize("compact", [False, True])
def test_cpncheck_finds_a_regressors_value_to_the_bit(path, compact):
    model = GradientBoostingRegressor(n_estimators=5, random_state=0).fit(IRIS[:, 1:], -IRIS[:, 0])
    space = state_space(boosting.to_net(model, sample=IRIS[9, 1:], compact=compact), path)
    assert (space.n_nodes, final_tokens(space, "P_out")) == (5 + 2 + 1, model.predict(IRIS[9:10, 1:]).tolist())


@pytest.mark.parametrize("compact", [False, True])
def test_cpncheck_sends_missing_values_where_the_model_does(path, compact):
    model = replace(patients(), classes=None)
    for row in itertools.product([None, 70.0], [1.0, 3.0], [None, -60.0, 90.0]):
        space = state_space(boosting.to_net(model, sample=row, compact=compact), path)
        assert (space.n_nodes, final_tokens(space, "P_out")) == (2 + 2 + 1, boosting.predict(model, [row]).tolist())


@pytest.mark.parametrize("compact", [False, True])
@pytest.mark.parametrize("name", MODELS)
def test_cpncheck_runs_rounded_sums_and_vectors_of_scores(path, name, compact):
    model = MODELS[name]()
    for row in [(2.0, 7.0), (5.0, 1.0)]:
        net = boosting.to_net(model, sample=row, compact=compact)
        space = state_space(net, path)
        assert (space.n_nodes, final_tokens(space, "P_out")) == (3 + 2 + 1, list(hcpn.simulate(net).final["P_out"]))


def test_guards_on_values_that_may_be_missing_are_short(path):
    texts = written(boosting.to_net(patients()), path).xpath("page/trans/cond/text/text()")
    guards = [text.replace("\n", " ") for text in texts]
    assert "[kappa = 1, at_most_or_missing(#age x, 65.0), #dose x > 2.5]" in guards
    assert "[kappa = 2, is_missing(#weight x)]" in guards


def test_cpncheck_finds_the_state_spaces_of_the_examples(path):
    table, link = state_space(philosophers(), path), state_space(protocol(), path)
    assert (table.n_nodes, table.n_arcs, len(table.dead)) == (11, 30, 0)
    assert (link.n_nodes, link.n_arcs, len(link.dead)) == (78, 90, 3)


@settings(max_examples=80)
@given(st.randoms(use_true_random=True))
def test_ports_fusion_and_special_arcs_keep_their_meaning(path, random):
    net = random_hierarchy(random)
    assume(len(net.flat.places) <= 4)
    ours, theirs = verification.explore(net), state_space(net, path)
    assume("hcpn_refill" not in path.read_text())  # test_cpn_resets.py has the nets that get a further step
    assert len(theirs.net.places) == len(net.flat.places)
    assert (theirs.n_nodes, theirs.n_arcs, len(theirs.dead)) == (ours.states, ours.edges, ours.dead_markings)


def test_every_file_passes_the_lint(shared, path):
    faults = runpy.run_path(shared / "tools/cpn_lint.py")["faults"]
    model = GradientBoostingClassifier(n_estimators=STAGES).fit(FLOWERS, TARGETS["string"])
    nets = [everything(), philosophers(), protocol(), Net([Module("Nothing")])]
    models = [model, patients(), MODELS["all_at_once"]()]
    nets += [boosting.to_net(each, compact=compact) for each in models for compact in (False, True)]
    nets += [random_page(random.Random(seed)) for seed in range(10)]
    nets += [random_hierarchy(random.Random(seed)) for seed in range(60)]
    for net in nets:
        hcpn.write(net, path)
        assert list(faults(path)) == []


def test_the_input_is_a_padded_record_of_legal_names_and_no_fusion_set(path):
    model = GradientBoostingClassifier(n_estimators=1).fit(FLOWERS, np.array(["é", "b", "c"])[SPECIES])
    cpnet = written(boosting.to_net(model), path)
    assert path.read_bytes().isascii()
    assert cpnet.xpath("globbox/color[id='VEC']/layout/text()") == [
        "colset VEC = record sepal_length_cm : REAL * grosse : REAL * the_val : REAL * val_ : REAL * row : INT;"
    ]
    assert r'val classes = ["b", "c", "\195\169"];' in cpnet.xpath("globbox/ml/text()")
    assert not cpnet.xpath("fusion | .//fusioninfo | page[1]/place/port")


def test_padding_makes_way_for_the_nets_own_names(path):
    record = hcpn.Record("INT", {"row": REAL, "column": REAL})
    cpnet = written(Net([Module("Page", [Place("p", record, hcpn.term((1.0, 2.0), record))])]), path)
    assert cpnet.findtext("page/place/initmark/text") == "{row = 1.0, column = 2.0, row_2 = 0}"
    assert cpnet.xpath("globbox/color/id/text()") == ["INT", "REAL", "INT_2"]


def test_a_constructor_does_not_capture_a_variable_of_its_name(path):
    light = hcpn.Enumeration("LIGHT", ["red", "green"])
    red = Variable("red", light)
    net = one_transition([Place("p", light, hcpn.every(light))], [Arc("p", "input", red)])
    assert state_space(net, path).n_nodes == 4


def test_a_place_of_lists_tells_no_token_from_the_empty_list(path):
    queue = hcpn.List("QUEUE", INT)
    places = [Place("none", queue, hcpn.empty(queue)), Place("one", queue, hcpn.term([], queue))]
    markings = written(Net([Module("Page", places)]), path).xpath("page/place/initmark/text/text()")
    assert markings == ["(empty : QUEUE ms)", "1`[]"]


def test_ports_on_one_socket_share_a_double_arc(path):
    inner = Module("Inner", [Place("a", INT, port="in"), Place("b", INT, port="out")])
    outer = Module("Outer", [Place("s", INT)], (), [hcpn.Substitution("inner", "Inner", [("a", "s"), ("b", "s")])])
    cpnet = written(Net([inner, outer]), path)
    assert cpnet.xpath("page/pageattr/@name") == ["Outer", "Inner"]
    assert cpnet.xpath("page/arc/@orientation | page/place/port/@type") == ["BOTHDIR", "I/O", "I/O"]


def test_a_guard_item_that_binds_has_its_variable_on_the_left(path):
    m, n = Variable("m", INT), Variable("n", INT)
    net = one_transition([Place("p", INT)], [Arc("p", "input", m), Arc("p", "output", n)], [m + 1 == n])
    assert written(net, path).findtext("page/trans/cond/text") == "[n = m + 1]"


def test_a_free_variable_may_have_100_colours_and_no_more(path):
    def choosing(count):
        colour = hcpn.Int("FEW", 1, count)
        arcs = [Arc("go", "input", hcpn.term(())), Arc("p", "output", Variable("n", colour))]
        return one_transition([Place("go", hcpn.UNIT, hcpn.term(())), Place("p", colour)], arcs)

    assert state_space(choosing(100), path).n_nodes == 101
    with pytest.raises(hcpn.FormatError, match=r"module Page, transition t: .* at most 100 .* variable n"):
        hcpn.write(choosing(101), path)


def test_a_pattern_that_only_the_engine_can_match_is_refused(path):
    pair, n = hcpn.Product("PAIR", [INT, INT]), Variable("n", INT)
    whole = Variable("whole", pair)
    rule = hcpn.Transition("t", [hcpn.term((n, hcpn.term(1) + 1)) == whole], [Arc("p", "input", whole)])
    net = Net([Module("Page", [Place("p", pair)], [rule])])
    with pytest.raises(hcpn.FormatError, match=r"transition t: .*bind n through"):
        hcpn.write(net, path)


def test_integers_have_31_bits(path):
    hcpn.write(Net([Module("Page")], [hcpn.Int("WIDEST", -(2**30), 2**30 - 1)]), path)
    with pytest.raises(hcpn.FormatError, match=r"declaration of WIDE: the integer 1073741824 .* 31 bits"):
        hcpn.write(Net([Module("Page")], [hcpn.Int("WIDE", 0, 2**30)]), path)
    with pytest.raises(hcpn.FormatError, match="module Page, place p: the integer -1073741825"):
        hcpn.write(Net([Module("Page", [Place("p", INT, hcpn.term(-(2**30) - 1))])]), path)


def test_a_file_name_that_cpn_tools_refuses_is_pointed_out(tmp_path):
    with pytest.warns(UserWarning, match="until its name is ASCII"):
        hcpn.write(philosophers(), tmp_path / "dîner.cpn")


def test_a_long_inscription_is_broken_between_strings_and_never_inside_one(path):
    words = ['one, two ++ "three", ' * 3, "four, five, " * 4]
    net = Net([Module("Page", [Place("p", hcpn.STRING, hcpn.times(1, words[0]) + words[1])])])
    assert written(net, path).findtext("page/place/initmark/text").count("\n") == 1
    assert sorted(final_tokens(state_space(net, path), "p")) == sorted(words)


@pytest.mark.parametrize("net", [protocol(), boosting.to_net(worked_example(3))], ids=["protocol", "boosting"])
def test_no_node_or_inscription_covers_another(path, net):
    def extent(element):
        outline, lines = element.xpath("ellipse | box"), element.findtext("text").splitlines()
        size = map(float, outline[0].values()) if outline else (6 * max(map(len, lines)), 12 * len(lines))
        return list(zip(map(float, element.find("posattr").values()), size, strict=True))

    for page in written(net, path).iterfind("page"):
        for one, other in itertools.combinations(map(extent, page.xpath(".//*[text != '']")), 2):
            assert any(abs(a - b) >= (size_a + size_b) / 2 for (a, size_a), (b, size_b) in zip(one, other, strict=True))
