"""A reset arc acts before the outputs in the engine and after them in CPN Tools. Each file keeps its own meaning."""

import random
import runpy
import warnings
from collections import Counter
from pathlib import Path

import pytest
from formats.cpn_files import arc, colset, document, fused, fusion, ml, page, place, port, subst, trans, var
from lxml import etree

import hcpn
import verification
from hcpn import Arc, Module, Net, Place, Transition, Variable

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

BIT = hcpn.Int("BIT", 0, 1)
GO = place("go", "INT", "1") + trans("t") + arc("go", "PtoT", "t", "n")
HEAP = place("heap", "INT", "2`7") + arc("heap", "Reset", "t", "expr")


def read(folder, text):
    (folder / "net.cpn").write_text(text)
    return hcpn.read(folder / "net.cpn")


def sizes(net):
    space = verification.explore(net)
    return space.states, space.edges


@pytest.mark.parametrize(
    "giving", [arc("heap", "TtoP", "t", "n"), arc("heap", "BOTHDIR", "t", "7")], ids=["out", "both"]
)
def test_cpn_tools_loses_what_is_given_to_a_reset_place(tmp_path, giving):
    trace = hcpn.simulate(read(tmp_path, document(page("Top", GO, HEAP, giving))))
    assert (len(trace.steps), trace.final["heap"]) == (1, {})


def test_a_double_arc_beside_a_reset_arc_still_needs_its_tokens(tmp_path):
    assert sizes(read(tmp_path, document(page("Top", GO, HEAP, arc("heap", "BOTHDIR", "t", "8"))))) == (1, 0)


def test_another_transition_keeps_its_output_to_that_place(tmp_path):
    later = place("done", "INT") + arc("done", "TtoP", "t", "n") + trans("u") + arc("done", "PtoT", "u", "n")
    content = [GO, HEAP, arc("heap", "TtoP", "t", "n"), later, arc("heap", "TtoP", "u", "n + 1")]
    assert hcpn.simulate(read(tmp_path, document(page("Top", *content)))).final["heap"] == {2: 1}


def test_a_variable_of_the_lost_tokens_still_tells_bindings_apart(tmp_path):
    declarations = colset("FEW", f"<int><with>{ml('1', '3')}</with></int>") + var("FEW", "k")
    text = document(page("Top", GO, HEAP, arc("heap", "TtoP", "t", "k")), declarations=declarations)
    assert sizes(read(tmp_path, text)) == (2, 3)


@pytest.mark.parametrize(
    ("colour", "given", "failure"),
    [
        ("FEW", "n + 2", None),
        ("FEW", "n + 3", "cannot hold 4"),
        ("FEW", "1`n ++ 2`(n - 1)", "cannot hold 0"),
        ("SOME_FEW", "[n, 3]", None),
        ("SOME_FEW", "[n, 4]", "cannot hold"),
        ("INT", "1 div n", None),
        ("INT", "2`(1 div (n - 1))", "zero"),
    ],
)
def test_a_lost_output_still_fails_where_it_would(tmp_path, colour, given, failure):
    declarations = colset("FEW", f"<int><with>{ml('1', '3')}</with></int>")
    declarations += colset("SOME_FEW", "<list><id>FEW</id></list>")
    content = [GO, place("heap", colour), arc("heap", "Reset", "t"), arc("heap", "TtoP", "t", given)]
    net = read(tmp_path, document(page("Top", *content), declarations=declarations))
    for name in ("again.cpn", "again.pnml"):
        with warnings.catch_warnings(action="ignore"):
            hcpn.write(net, tmp_path / name)
    for own in (net, hcpn.read(tmp_path / "again.cpn"), hcpn.read(tmp_path / "again.pnml")):
        if failure:
            with pytest.raises(hcpn.FiringError, match=failure):
                hcpn.simulate(own)
        else:
            assert (sizes(own), hcpn.simulate(own).final["heap"]) == ((2, 1), {})


def test_a_fused_place_is_reset_through_any_member(tmp_path):
    twins = [place(name, "INT", "7", fused("F")) for name in "ab"]
    content = [GO, *twins, arc("a", "Reset", "t"), arc("b", "TtoP", "t", "n")]
    assert not hcpn.simulate(read(tmp_path, document(page("Top", *content), fusion("F", "a", "b")))).final["a"]


def test_a_page_whose_instances_would_differ_is_refused(tmp_path):
    ports = [place(name, "INT", "", port("I/O")) for name in "ab"]
    below = page("Below", GO, *ports, arc("a", "Reset", "t"), arc("b", "TtoP", "t", "n"))
    uses = trans("same", subst("Below", a="x", b="x")), trans("apart", subst("Below", a="x", b="y"))
    with pytest.raises(hcpn.FormatError, match="page Below, transition t: in some instances only"):
        read(tmp_path, document(page("Top", place("x"), place("y"), *uses), below))


def test_a_file_of_version_1_resets_first_and_may_have_a_variable_named_expr():
    assert hcpn.simulate(hcpn.read(Path(__file__).with_name("version-1-reset.cpn"))).final["heap"] == {7: 1}


def refilling(chance):
    """Each transition takes a bit, and gives at most one, to a place that it may also reset or read."""
    b, transitions = Variable("b", BIT), []
    for number in range(3):
        source, target, other = chance.choices("pqr", k=3)
        arcs = [Arc(source, "input", b), Arc(target, "output", chance.choice([b, 1 - b, hcpn.term(1)]))]
        arcs += chance.sample([Arc(target, "reset"), Arc(other, "reset"), Arc(other, "double", hcpn.term(0))], 2)
        transitions.append(Transition(f"t{number}", (), arcs, chance.choice([5, 1000, 1000])))
    return Net([Module("Page", [Place(name, BIT, hcpn.every(BIT)) for name in "pqr"], transitions)])


def markings_in_cpn_tools(path):
    """Those in which no added step is due, by running the file's arcs in the order of CPN Tools' simulator."""
    top = etree.parse(path).find("cpnet/page")
    names = {each.get("id"): each.findtext("text") for each in top.iterfind("place")}
    tokens = {"b": lambda b: b, "1 - b": lambda b: 1 - b, "0": lambda _: 0, "1": lambda _: 1, "()": lambda _: 0}

    def fired(marking, transition, b):
        taken, given, reset = Counter(), Counter(), set()
        for each in top.xpath("arc[transend/@idref = $own]", own=transition.get("id")):
            way, at, text = (
                each.get("orientation"),
                names[each.find("placeend").get("idref")],
                each.findtext("annot/text"),
            )
            reset |= {at} if (way, text) == ("Reset", "expr") else set()
            taken.update([(at, tokens[text](b))] if way in ("PtoT", "BOTHDIR") else [])
            given.update([(at, tokens[text](b))] if way in ("TtoP", "BOTHDIR") else [])
        after = (Counter(marking) - taken + given).elements()
        return tuple(sorted(token for token in after if token[0] not in reset)) if taken <= Counter(marking) else None

    seen = [tuple((name, bit) for name in "pqr" for bit in (0, 1))]
    for marking in seen:
        steps = [
            (int(transition.findtext("priority/text", "1000")), after)
            for transition in top.iterfind("trans")
            for b in (0, 1)
            if (after := fired(marking, transition, b)) is not None
        ]
        seen += {after for priority, after in steps if priority == min(steps)[0]} - set(seen)
    return {marking for marking in seen if all(name in "pqr" for name, _ in marking)}


def markings_in_the_engine(net):
    seen = [tuple((name, bit) for name in "pqr" for bit in (0, 1))]
    for marking in seen:
        start = {name: [bit for at, bit in marking if at == name] for name in "pqr"}
        for step in hcpn.Simulator(net, marking=start).enabled():
            (simulator := hcpn.Simulator(net, marking=start)).fire(step)
            held = simulator.marking
            after = tuple((name, bit) for name in "pqr" for bit in (0, 1) for _ in range(held[name][bit]))
            seen += {after} - set(seen)
    return set(seen)


def test_a_written_net_has_its_markings_in_cpn_tools_and_reads_back_whole(tmp_path):
    split = 0
    for seed in range(25):
        hcpn.write(net := refilling(random.Random(seed)), path := tmp_path / "net.cpn")
        assert markings_in_cpn_tools(path) == markings_in_the_engine(net), seed
        assert sizes(hcpn.read(path)) == sizes(net), seed
        split += "hcpn_refill" in path.read_text()
    assert split > 15


def test_a_second_step_that_no_longer_comes_at_once_stays_a_step(tmp_path):
    b = Variable("b", BIT)
    arcs = [Arc("go", "input", b), Arc("heap", "reset"), Arc("heap", "output", b)]
    net = Net([Module("Page", [Place("go", BIT, hcpn.term(1)), Place("heap", BIT)], [Transition("t", (), arcs)])])
    hcpn.write(net, tmp_path / "net.cpn")
    edited = read(tmp_path, (tmp_path / "net.cpn").read_text().replace("<text>999<", "<text>1000<"))
    assert [step.transition for step in hcpn.simulate(edited).steps] == ["t", "hcpn_refill_t"]


def test_the_written_files_pass_the_lint(shared, tmp_path):
    faults = runpy.run_path(shared / "tools/cpn_lint.py")["faults"]
    for seed in range(5):
        hcpn.write(refilling(random.Random(seed)), tmp_path / "net.cpn")
        assert list(faults(tmp_path / "net.cpn")) == []
