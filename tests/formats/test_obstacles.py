"""What cannot change a net does not stop it from opening, and a refusal lists all that can."""

import re
from pathlib import Path

import pytest
from formats import cpn_files as cpn
from formats import pnml_samples as pnml
from formats.cpn_files import colset, countdown, ids, ml
from formats.pnml_samples import MOVE, declarations, declare, sort, tag, text, value

import hcpn
import verification

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def read(folder, content):
    (folder / "net.xml").write_text(content, encoding="utf-8")
    return hcpn.read(folder / "net.xml")


def obstacles(folder, content):
    with pytest.raises(hcpn.FormatError) as refusal:
        read(folder, content)
    return str(refusal.value).splitlines()


def assert_lists(found, expected):
    assert len(found) == len(expected), found
    for line, pattern in zip(found, expected, strict=True):
        assert re.search(rf"net\.xml, line \d+: .*{pattern}", line)


def one_page(*content, **options):
    return cpn.document(cpn.page("Top", *content), **options)


PLAIN = one_page(countdown())
COUNTER = cpn.page("Counter", countdown().replace("</place>", cpn.port("I/O") + "</place>"))
HARMLESS_IN_CPN = {
    "a drawn state space": one_page(countdown(), '<ssnode id="s"><descriptor/></ssnode><ssarc/>'),
    "a text in an arc": PLAIN.replace("</arc>", "<text> </text><seg-conn/></arc>"),
    "snapping and styles": PLAIN.replace("</cond>", "<snap/><posattr/><posattr/></cond>"),
    "markup in a name": PLAIN.replace("<text>t<", "<text><b>t</b><"),
    "an empty code segment": one_page(countdown(code="input (); (* later *) action ()")),
    "a page that is left out": cpn.document(
        cpn.page("Top", countdown()), cpn.page("Draft", cpn.trans("u", time="@+1"), "<queue/>"), cpn.instances("Top")
    ),
    "a deleted fusion member": cpn.document(cpn.page("Top", countdown()), cpn.fusion("F", "deleted")),
    "one in several sets": cpn.document(cpn.page("Top", countdown()), *(cpn.fusion(name, "gone") for name in "FFG")),
    "an instance of a deleted page": cpn.document(cpn.page("Top", countdown()), cpn.instances("Gone", "Top")),
    "a blank guard before and after": PLAIN.replace("<cond", "<cond/><cond").replace("</cond>", "</cond><cond/>"),
    **{
        name: one_page(countdown(), declarations=declared)
        for name, declared in {
            "an unfinished declaration": "<errordecl>var n = ;</errordecl>",
            "a syntax error": ml("fun broken n = let val m = in n end"),
            "a type error": ml('val wrong = 1 + "a";'),
            "an open comment": ml("val a = 1; (* not closed"),
            "a structure": ml("structure Log = struct open TextIO val n = 1 end;"),
            "a local open": ml("local open Math; local in open List end in fun root x = sqrt x end;"),
            "a colour set without a definition": colset("C", ""),
            "a channel and a multiset variable": f"<channel/><msvar>{ids('many')}</msvar>",
        }.items()
    },
}


@pytest.mark.parametrize("name", HARMLESS_IN_CPN)
def test_a_cpn_file_is_the_same_net_with(tmp_path, name):
    assert read(tmp_path, HARMLESS_IN_CPN[name]).modules == read(tmp_path, PLAIN).modules


def test_the_assignment_of_a_deleted_port_is_passed_over(tmp_path):
    top = cpn.page("Top", cpn.place("s", "INT", "1"), cpn.trans("use", cpn.subst("Counter", p="s", deleted="s")))
    net = read(tmp_path, cpn.document(top, COUNTER))
    assert (pnml.size(net), len(net.warnings)) == ((2, 1), 1)


def test_the_editors_placeholder_is_a_blank_arc_unless_it_is_declared(tmp_path):
    taking = [cpn.trans("t"), cpn.arc("p", "PtoT", "t", "expr")]
    assert pnml.size(read(tmp_path, one_page(cpn.place("p", "UNIT", "2"), *taking))) == (3, 2)
    taking.append(cpn.place("p", "INT", "1`4 ++ 1`5"))
    assert_lists(obstacles(tmp_path, one_page(*taking)), ["it needs an inscription"])
    assert hcpn.simulate(read(tmp_path, one_page(*taking, declarations=ml("val expr = 4;")))).final["p"] == {5: 1}


def test_an_arc_without_arrows_is_a_double_arc_and_braces_are_the_unit(tmp_path):
    nodes = [cpn.place("p", "UNIT", "2`({} : {})"), cpn.trans("t", cond="(fn {} => true) ()")]
    assert pnml.size(read(tmp_path, one_page(*nodes, cpn.arc("p", "NODIR", "t", "{}")))) == (1, 1)


@pytest.mark.parametrize(
    ("faulty", "use"),
    [
        ("val top = 2 +;", "top"),
        ('val other = 1 and (_, top) = (1, 2 + "a");', "top"),
        ("local val a = 1 in fun length [] = a end +", "length [1]"),
        ("local open List in val top = length [1] end", "top"),
        ("structure List = struct fun length _ = 9 end", "List.length [1]"),
        ("datatype 'a t = red | top of 'a and u = V", "top"),
        ("datatype t = red and u = V", "(fn red => 1) 2"),
    ],
)
def test_a_faulty_declaration_hides_what_it_may_declare_again(tmp_path, faulty, use):
    (line,) = obstacles(tmp_path, one_page(countdown(use), declarations=ml("val top = 1;", faulty)))
    assert re.search(r"initial marking, .*the declaration on line \d+ is left out", line)


def test_a_colour_set_that_is_left_out_hides_its_earlier_namesake(tmp_path):
    declared = colset("C", "<int/>") + colset("C", f"<subset>{ids('INT')}<by>{ml('fn k => k > time ()')}</by></subset>")
    assert read(tmp_path, one_page(countdown(), declarations=declared)).modules == read(tmp_path, PLAIN).modules
    assert_lists(obstacles(tmp_path, one_page(cpn.place("p", "C"), declarations=declared)), ["C is left out"])


def test_a_faulty_declaration_hides_no_constructor_that_it_only_matches(tmp_path):
    declared = ml("val (NONE, a) = (NONE, 1 +);", "fun count NONE = 0 | count _ = 5;")
    net = read(tmp_path, one_page(countdown("count (SOME 1)"), declarations=declared))
    assert net.flat.places[0].initial == {5: 1}


@pytest.mark.parametrize(
    "sweeping",
    ["open List;", "local in open List end", "infix 9 -;", "fun a - b = a + b;", "val op - = op +;", "use f;"],
)
def test_a_declaration_that_could_change_any_name_is_refused(tmp_path, sweeping):
    assert_lists(obstacles(tmp_path, one_page(countdown(), declarations=ml(sweeping))), ["the declaration"])


def test_every_obstacle_in_a_cpn_file_is_listed_and_nothing_that_follows_from_one(tmp_path):
    first = [
        cpn.place("untimed"),
        cpn.place("unknown", "NONESUCH", "1"),
        cpn.trans("u", time="1", code="action (send 1);", cond="k > 0"),
        cpn.arc("untimed", "TtoP", "u", "n @+ 2"),
        cpn.arc("unknown", "PtoT", "u", "n"),
        cpn.arc("nowhere", "PtoT", "u", "n"),
    ]
    second = [countdown("dice ()"), "<queue/>\n", cpn.trans("below", cpn.subst("Gone"))]
    declared = '<use><ml>"more.sml"</ml></use>'
    content = cpn.document(cpn.page("A", *first), cpn.page("B", *second), declarations=declared)
    expected = ["`use .*more.sml", "NONESUCH", "time inscription", "code segment", "guard.* k "]
    expected += ["output arc to untimed.*time", "'nowhere'", "page B.*dice", "<queue>", "subpage 'Gone'"]
    assert_lists(obstacles(tmp_path, content), expected)


def test_every_faulty_marking_socket_and_fusion_member_is_listed_with_the_rest(tmp_path):
    members = [("a", "INT", "1"), ("b", "INT", "2"), ("c", "UNIT", ""), ("d", "INT", "1 +"), ("e", "INT", "1")]
    nodes = [cpn.place(*member, cpn.fused("F")) for member in members]
    nodes += [cpn.place("zero", "INT", "1 div 0"), cpn.trans("use", cpn.subst("Counter", p="c"))]
    content = cpn.document(cpn.page("Top", *nodes), COUNTER, cpn.fusion("F", *"abcde"))
    expected = ["a and b, whose initial markings differ", "a and c, which hold INT and UNIT", "place d, initial"]
    assert_lists(obstacles(tmp_path, content), [*expected, "marking of zero", "port p holds INT, but its socket c"])


def test_all_that_cpn_tools_cannot_hold_is_listed_and_no_file_is_left(tmp_path):
    builder = hcpn.Builder()
    builder.declare("colset WIDE = int with 0..200; var w : WIDE; val huge = 5000000000;")
    first, second = builder.module("A"), builder.module("B")
    first.transition("t", outputs={first.place("p", "WIDE"): "w"})
    second.place("q", hcpn.INT, 2**40)
    with pytest.raises(hcpn.FormatError) as refusal:
        hcpn.write(builder.build(), tmp_path / "net.cpn")
    listed = [line.split(":")[0] for line in str(refusal.value).splitlines()]
    assert listed == ["the declaration of huge", "module A, transition t", "module B, place q"]
    assert not list(tmp_path.iterdir())


def test_beside_intinf_a_pattern_inside_an_index_is_not_written(tmp_path):
    builder = hcpn.Builder()
    builder.declare("colset BIG = intinf; colset PH = index ph with 1..3; var k : BIG;")
    page = builder.module("Page")
    page.transition("t", inputs={page.place("p", "PH", 1): "ph(k)"}, outputs={page.place("q", "BIG"): "k"})
    with pytest.raises(hcpn.FormatError, match=r"transition t: beside intinf, CPN Tools cannot bind through ph"):
        hcpn.write(builder.build(), tmp_path / "net.cpn")


def test_all_that_a_dialect_lacks_is_listed(tmp_path):
    builder = hcpn.Builder()
    page = builder.module("Page")
    places = [page.place("p", hcpn.UNIT)]
    page.transition("t", inhibitors=places, resets=places)
    page.transition("u", priority=1)
    with pytest.raises(hcpn.FormatError, match=r"^t has .*'inhibitor'.*\nt has .*'reset'.*\nu has another priority"):
        verification.export(builder.build(), tmp_path / "net.pnml", dialect="pt")


def test_the_command_gives_each_obstacle_a_line(tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    Path("net.xml").write_text(one_page(countdown(time="1", code="action (send 1);")))
    status, _, errors = command("explore net.xml")
    assert (status, errors.count("error: ")) == (2, 2)
    assert_lists(errors.splitlines(), ["time inscription", "code segment"])


def test_obstacles_beyond_the_limit_are_counted(tmp_path, monkeypatch):
    monkeypatch.setattr("hcpn.formats.obstacles.MAX_LISTED", 2)
    found = obstacles(tmp_path, one_page(*(cpn.place(f"p{number}", "NONESUCH") for number in range(5))))
    assert (len(found), found[-1].endswith("and 3 more")) == (2, True)


def stochastic(distribution, priority=0):
    settings = {"distributionType": distribution, "distributionParameters": 2, "priority": priority, "weight": 1}
    properties = [tag("property", said, key=key) for key, said in settings.items()]
    return tag("toolspecific", *properties, tool="StochasticPetriNet", version="0.2")


def on_the_transition(label):
    return MOVE.replace("</transition>", label + "</transition>")


HARMLESS_IN_PNML = {
    "untagged places": MOVE.replace("</place>", value("tagged", "false") + "</place>"),
    "in capitals": MOVE.replace("</place>", value("tagged", "False") + "</place>"),
    "descriptions": on_the_transition(text("description", "moves") + tag("graphics") * 2) + tag("note", "a draft"),
    "markup in a name": on_the_transition(text("name", "<b>t</b>")),
    "data that no guard reads": on_the_transition(tag("readVariable", "a") * 2) + tag("variables", tag("variable")),
    "exponential times": on_the_transition(stochastic("EXPONENTIAL")),
    "a final marking of no place": MOVE + tag("finalmarkings", tag("marking", tag("place", "?", idref="gone"))),
    "unused declarations": MOVE
    + declarations(declare("arbitrarysort", "Matrix"), declare("variabledecl", "m", sort("Matrix")))
    + declarations(declare("namedsort", "LOOP", tag("list", sort("LOOP"))))
    + text("declaration", "val a = ;"),
}


@pytest.mark.parametrize("name", HARMLESS_IN_PNML)
def test_a_pnml_file_is_the_same_net_with(tmp_path, name):
    assert read(tmp_path, pnml.old_document(HARMLESS_IN_PNML[name])) == read(tmp_path, pnml.old_document(MOVE))


def test_a_component_that_is_switched_off_in_tapaal_is_no_part_of_the_net(tmp_path):
    content = (
        f'<pnml><net id="off" active="false">{pnml.place("r", 1)}</net><net id="n" active="true">{MOVE}</net></pnml>'
    )
    assert read(tmp_path, content) == read(tmp_path, pnml.old_document(MOVE))


@pytest.mark.parametrize("other", [stochastic("IMMEDIATE", 2), stochastic("EXPONENTIAL"), ""], ids=range(3))
def test_stochastic_settings_that_rule_out_an_order_are_refused(tmp_path, other):
    content = on_the_transition(stochastic("IMMEDIATE")) + pnml.transition("u", other)
    assert "StochasticPetriNet" in obstacles(tmp_path, pnml.old_document(content))[0]


def test_a_text_in_pnml_that_could_change_any_name_is_refused(tmp_path):
    place = tag("place", text("type", "INT"), text("hlinitialMarking", "3 - 1"), id="r")
    place += text("declaration", "colset INT = int;")
    assert read(tmp_path, pnml.old_document(place)).flat.places[0].initial == {2: 1}
    assert_lists(obstacles(tmp_path, pnml.old_document(place + text("declaration", "infixr 9 -;"))), ["infixr"])


def test_a_weighted_arc_of_a_woped_subprocess_is_refused(tmp_path):
    content = pnml.WOPED.replace(pnml.arc("in", "sub"), pnml.arc("in", "sub", text("inscription", 2)))
    assert_lists(obstacles(tmp_path, content), ["ordinary arc of weight 1"])


def test_every_obstacle_in_another_tools_pnml_is_listed_and_nothing_that_follows_from_one(tmp_path):
    lines = [
        declarations(declare("arbitrarysort", "Matrix"), declare("variabledecl", "m", sort("Matrix"))),
        pnml.coloured_place("grid", sort("Matrix")) + pnml.inscribed("grid", "t", pnml.var("m")),
        pnml.place("r", -1, invariant="&lt;= 4", bound=3),
        pnml.transition("u", guard="a &gt; 5", urgent="true"),
        pnml.arc("q", "u", text("inscription", 2), type="inhibitor"),
        pnml.arc("q", "nowhere"),
        pnml.place("full", 3, value("capacity", 2)),
        tag("toolspecific", tag("priority"), tool="Sketch"),
    ]
    expected = ["'Matrix'", "attribute bound", "invariant", "'-1'", "urgent", "guards of a data", "weighted"]
    expected += ["'nowhere'", "than its capacity", "'Sketch'"]
    assert_lists(obstacles(tmp_path, pnml.old_document("\n".join([MOVE, *lines]))), expected)


def test_every_faulty_edit_to_an_own_file_is_listed_and_nothing_that_follows_from_one(tmp_path):
    own = Path(__file__).with_name("missing-values.pnml").read_text(encoding="utf-8")
    edited = own.replace("</place>", "<capacity/></place>", 1).replace("</transition>", "<rate/></transition>", 1)
    edited = "<delay/></transition>".join(edited.rsplit("</transition>", 1))
    found = obstacles(tmp_path, edited)
    assert "<capacity> in <place>" in found[0]
    assert "<delay> in <transition>" in "".join(found)
    assert all(re.search("<capacity>|<rate>|<delay>", line) for line in found)
