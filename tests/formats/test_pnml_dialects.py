"""What other tools add to PNML is honoured or refused by name. It is never dropped."""

import gzip

import pytest
from formats.pnml_samples import (
    MOVE,
    PIPE,
    WOPED,
    arc,
    coloured_place,
    declarations,
    declare,
    document,
    marking,
    number,
    old_document,
    op,
    page,
    place,
    read,
    size,
    sort,
    structure,
    tag,
    text,
    transition,
    use,
    value,
)

import hcpn
from hcpn.formats.pnml.foreign import document as foreign_document
from hcpn.positions import Point, Size

pytestmark = pytest.mark.filterwarnings("error", "ignore:.*(rates and mean times|each capacity)")

BYSTANDER = place("r", 1) + transition("u") + arc("r", "u")


def test_markings_and_weights_count(tmp_path):
    body = place("p", 7) + place("q") + transition("t") + arc("p", "t", text("inscription", " 3 ")) + arc("t", "q")
    net = read(tmp_path, document(page("g", body)))
    assert (marking(net), size(net)) == ({"p": {(): 7}}, (3, 2))


def test_a_packed_file_in_another_encoding_reads_the_same(tmp_path):
    content = old_document(MOVE + place("größe"))
    (tmp_path / "net.xml.gz").write_bytes(gzip.compress(content.encode("utf-16")))
    assert hcpn.read(tmp_path / "net.xml.gz") == read(tmp_path, content)


def test_names_are_the_tools_and_ids_tell_namesakes_apart(tmp_path):
    names = {"n1": "pay\n  now", "n2": "wait", "n3": "wait", "go": "go", "n4": "go", "n5": ""}
    net = read(tmp_path, old_document("".join(place(key, 0, text("name", name)) for key, name in names.items())))
    assert [each.name for each in net.flat.places] == ["pay now", "wait (n2)", "wait (n3)", "go", "go (n4)", "n5"]


def test_positions_are_kept_with_y_upwards(tmp_path):
    box = tag("graphics", tag("position", x=10, y=20.5), tag("dimension", x=40, y=30))
    path = tag("graphics", tag("position", x=1, y=2), tag("position", x=3, y=4))
    nowhere = tag("graphics", tag("position", x="nan", y="?"))
    positions = read(tmp_path, old_document(place("p", 0, box) + transition("t", nowhere) + arc("t", "p", path)))
    nodes, arcs, _ = positions.modules[0].positions
    assert [node[:3] for node in nodes] == [("p", Point(10, -20.5), Size(40, 30))]
    assert arcs[0].bends == (Point(3, -4), Point(1, -2))


def test_chains_of_references_lead_to_one_place_and_one_transition(tmp_path):
    first = page("first", tag("referencePlace", id="p2", ref="p1"), transition("t"), arc("p2", "t"))
    inner = page("inner", tag("referencePlace", id="p1", ref="p"), tag("referenceTransition", id="t1", ref="t2"))
    outer = page(
        "outer", place("p", 2), place("q"), tag("referenceTransition", id="t2", ref="t"), arc("t1", "q"), inner
    )
    net = read(tmp_path, document(first + outer))
    assert (len(net.flat.places), len(net.flat.transitions), size(net)) == (2, 1, (3, 2))
    assert net.module("inner").place("p").port == "io"
    assert hcpn.simulate(net).final["outer/q"] == {(): 2}


def test_a_long_chain_of_references_is_followed(tmp_path):
    chain = [tag("referencePlace", id=f"p{n + 1}", ref=f"p{n}") for n in reversed(range(3000))]
    net = read(tmp_path, document(page("g", *chain, place("p0", 1), transition("t"), arc("p3000", "t"))))
    assert size(net) == (2, 1)


INHIBITORS = {
    "ProM and pm4py": arc("r", "t", text("arctype", "inhibitor")),
    "PIPE": arc("r", "t", value("inscription", "Default,1"), tag("type", value="inhibition")),
    "GreatSPN and TINA": arc("r", "t", tag("type", value="inhibitor")),
    "ePNK": arc("r", "t", text("type", "inhibitor")),
    "TAPAAL's export": arc("r", "t", type="inhibitor"),
    "TAPAAL's editor": arc("r", "t", type="tapnInhibitor", inscription="[0,inf)", weight=1),
    "TAPAAL's engine": tag("inhibitorArc", source="r", target="t"),
}


@pytest.mark.parametrize("tool", INHIBITORS)
def test_an_inhibitor_arc_inhibits(tmp_path, tool):
    assert size(read(tmp_path, old_document(MOVE + BYSTANDER + INHIBITORS[tool]))) == (4, 3)


def test_a_reset_arc_empties_its_place(tmp_path):
    net = read(tmp_path, old_document(MOVE + place("r", 5) + arc("r", "t", text("arctype", "reset"), weight=2)))
    assert not hcpn.simulate(net).final["r"]


@pytest.mark.parametrize(("held", "states"), [(1, 1), (2, 3)])
def test_a_read_arc_needs_its_tokens_and_leaves_them(tmp_path, held, states):
    test = arc("r", "t", tag("type", value="test"), text("inscription", 2))
    assert size(read(tmp_path, old_document(MOVE + place("r", held) + test)))[0] == states


def test_proms_final_marking_is_no_place(tmp_path):
    mark = tag("toolspecific", tool="ProM", version="6.4", activity="reset the timer")
    final = tag("finalmarkings", tag("marking", tag("place", tag("text", 2), idref="q")))
    net = read(tmp_path, old_document(page("g", MOVE, transition("u", mark), arc("q", "u")) + final))
    assert [each.name for each in net.flat.places] == ["p", "q"]


def test_tapaals_arcs_without_time_are_ordinary(tmp_path):
    nodes = place("p", initialMarking=4, invariant="&lt; inf", positionX=5, positionY=6) + place("q") + place("r")
    arcs = tag("transportArc", source="p", transition="t", target="q", inscription="[0,inf)", weight=2)
    arcs += arc("t", "r", type="normal", inscription=1, weight=3)
    net = read(tmp_path, old_document(nodes + transition("t", urgent="false", priority=0) + arcs))
    assert dict(hcpn.simulate(net).final) == {"p": {}, "q": {(): 4}, "r": {(): 6}}
    assert net.modules[0].positions.nodes[0].centre == Point(5, -6)


def test_tapaals_stochastic_settings_count_only_in_a_stochastic_net(tmp_path):
    settings = {"distribution": "constant", "value": "1.0", "weight": "1.0", "firingMode": "Oldest"}
    content = old_document(MOVE + transition("u", **settings) + arc("q", "u"))
    plain, stochastic = (
        content.replace("</pnml>", tag("feature", isStochastic=is_so) + "</pnml>") for is_so in ("false", "true")
    )
    assert size(read(tmp_path, plain)) == (6, 6)
    for refused in (stochastic, content):
        with pytest.raises(hcpn.FormatError, match="a distribution, and hcpn does not read stochastic time"):
            read(tmp_path, refused)


def test_tapaal_names_the_dot_by_its_sort(tmp_path):
    dots = coloured_place("p", sort("dot"), op("add", op("numberof", number(2, "positive"), use("dot"))))
    content = old_document(dots).replace("</pnml>", declarations(declare("namedsort", "dot", tag("dot"))) + "</pnml>")
    assert marking(read(tmp_path, content)) == {"p": {(): 2}}


def test_a_label_and_an_empty_list_of_variables_change_nothing(tmp_path):
    body = MOVE + transition("u", text("label", "send")) + arc("q", "u") + tag("variables")
    assert size(read(tmp_path, old_document(body, "http://www.laas.fr/tina/tpn"))) == (6, 6)


def interval(closure, low, high):
    return tag("delay", tag("interval", tag("cn", low), high, closure=closure, xmlns="urn:mathml"))


def test_tinas_widest_interval_is_no_time(tmp_path):
    body = MOVE + transition("u", interval("closed-open", 0, tag("ci", "infty"))) + arc("q", "u")
    assert size(read(tmp_path, old_document(body))) == (6, 6)


def test_a_woped_subprocess_runs_in_place_of_its_transition(tmp_path):
    net = read(tmp_path, WOPED)
    assert size(net) == (4, 4)
    assert [each.name for each in net.flat.transitions][:2] == ["check/choose (t_op_1)", "check/choose (t_op_2)"]


def test_pipes_classes_capacity_and_time(tmp_path):
    with pytest.warns(UserWarning, match="rates and mean times|room in P1") as caught:
        net = read(tmp_path, PIPE)
    assert len(caught) == 2
    assert marking(net) == {"P0": {"Default": 1, "Red": 2}, "room in P1": {(): 1}}
    assert size(net) == (5, 4)


@pytest.mark.parametrize(
    ("first", "second", "winners"),
    [(("false", 2), ("false", 1), "t"), (("true", 9), ("false", 1), "u"), (("true", 2), ("true", 1), "tu")],
    ids=["the greater priority", "the immediate transition", "either timed transition"],
)
def test_in_pipe_a_conflict_goes_to(tmp_path, first, second, winners):
    body = place("p", 1)
    for name, (timed, priority) in zip("tu", (first, second), strict=True):
        body += transition(name, value("timed", timed), value("priority", priority)) + arc("p", name)
    levels = {t.name: t.priority for t in read(tmp_path, old_document(body)).modules[0].transitions}
    assert "".join(name for name in levels if levels[name] == min(levels.values())) == winners


def test_in_pipe_a_loop_frees_room_before_it_fills_it(tmp_path):
    body = (
        place("p", 1, value("capacity", 3)) + transition("t") + arc("p", "t") + arc("t", "p", value("inscription", 2))
    )
    assert size(read(tmp_path, old_document(body))) == (3, 2)


def from_pipe(version, *body):
    net_type = ' type="P/T net"' if version < 5 else ""
    return f'<pnml><net{net_type}><token id="Default"/>{"".join(body)}</net></pnml>'


@pytest.mark.parametrize("weight", ["Default,0", "0", ""])
@pytest.mark.parametrize(("held", "states"), [(0, 1), (1, 3)])
def test_in_pipe_5_an_input_arc_of_no_weight_needs_a_token_and_leaves_it(tmp_path, weight, held, states):
    idle = [arc("r", "t", value("inscription", weight)), arc("t", "r", value("inscription", weight))]
    net = read(tmp_path, from_pipe(5, MOVE, place("r", held), *idle))
    assert (size(net)[0], hcpn.simulate(net).final["r"].size) == (states, held)


def test_before_pipe_5_it_needs_nothing_and_with_several_classes_it_is_refused(tmp_path):
    idle = arc("r", "t", value("inscription", "Default,0"))
    assert size(read(tmp_path, from_pipe(4, MOVE, place("r"), idle))) == (3, 2)
    with pytest.raises(hcpn.FormatError, match="'r-t' takes nothing but needs a token of some class"):
        read(tmp_path, from_pipe(5, MOVE, place("r", "Red,1"), idle))


@pytest.mark.parametrize("weight", ["Default,0", "Default,2", ""])
def test_in_pipe_5_an_inhibitor_arc_has_no_weight(tmp_path, weight):
    inhibitor = arc("r", "t", value("inscription", weight), tag("type", value="inhibitor"))
    assert size(read(tmp_path, from_pipe(5, MOVE, BYSTANDER, inhibitor))) == (4, 3)


def test_tapaals_inhibitor_arc_counts_every_colour(tmp_path):
    flags = coloured_place("r", tag("bool"), tag("booleanconstant", value="false"))
    inscribed = structure("hlinscription", tag("booleanconstant", value="true"))
    inhibitor = arc("r", "t", inscribed, type="tapnInhibitor", inscription="[0,inf)", weight=1)
    assert size(read(tmp_path, old_document(MOVE + flags + inhibitor))) == (1, 0)


def test_epnk_has_a_string_in_an_attribute(tmp_path):
    words = op("add", *(tag("stringconstant", value=word) for word in ("_x0041_", "")))
    assert marking(read(tmp_path, old_document(coloured_place("p", tag("string"), words)))) == {
        "p": {"_x0041_": 1, "": 1}
    }


def test_an_unknown_tools_part_or_net_type_is_pointed_out(tmp_path):
    with pytest.warns(UserWarning, match="line 3: .*the tool 'Sketch' are passed over"):
        read(tmp_path, old_document(MOVE + tag("toolspecific", tag("colour", "red"), tool="Sketch", version=1)))
    with pytest.warns(UserWarning, match="type 'fuzzy' is unknown"):
        read(tmp_path, old_document(MOVE, "fuzzy"))


def stochastic(key):
    return tag("toolspecific", tag("property", 1, key=key), tool="StochasticPetriNet", version="0.2")


REFUSED = {
    "weighted or coloured inhibitor": place("r") + arc("r", "t", text("inscription", 2), type="inhibitor"),
    "inhibitor arc that starts at a transition": arc("t", "p", type="inhibitor"),
    "the type 'stopwatch'": arc("q", "t", tag("type", value="stopwatch")),
    "more than one type": arc("q", "t", text("arctype", "reset"), type="normal"),
    "read arc beside another": arc("p", "t", text("type", "read")),
    r"time interval \[2,5\]": arc("q", "t", type="timed", inscription="[2,5]"),
    "two different weights": arc("q", "t", text("inscription", 2), weight=3),
    "depends on the marking": arc("q", "t", value("inscription", "Default,#(p)")),
    "'-1' where a number": place("r", -1),
    "invariant '<= 4'": place("r", invariant="&lt;= 4"),
    "urgent 'true'": transition("u", urgent="true"),
    "has a delay": transition("u", interval("closed", 4, tag("cn", 9))),
    "has a distribution": transition("u", tag("distribution", type="exponential")),
    "attribute label, which is refused": arc("q", "t", label=2),
    "rate '0'": transition("u", value("timed", "true"), value("rate", 0)),
    "which end goes first": transition("u", text("priority", 2)),
    "guards of a data Petri net": transition("u", guard="amount &gt; 5"),
    "tagged 'true'": place("r", 1, value("tagged", "true")),
    "'StochasticPetriNet', and its 'distribution'": transition("u", stochastic("distributionType")),
    "<firingRule>, which is refused": transition("u", text("firingRule", "xor")),
    "attribute bound, which is refused": place("r", bound=3),
    "second <initialMarking>": place("r", 1, text("initialMarking", 2)),
    "more tokens than its capacity": place("r", 3, value("capacity", 2)),
    "capacity and a loop": place("r", 1, text("capacity", 2)) + arc("r", "t") + arc("t", "r"),
    "arcs need fixed weights": place("r", 1, value("capacity", 2)) + arc("r", "t", type="reset"),
    "in use but disabled": tag("token", id="Default", enabled="false"),
    "id 'p' is used twice": place("p"),
    "joins two places": arc("p", "q"),
    "'nowhere', is not the id": arc("t", "nowhere"),
    "lead back to it": tag("referencePlace", id="a", ref="b") + tag("referencePlace", id="b", ref="a"),
    "'t', which is not a place": tag("referencePlace", id="a", ref="t"),
    "<initialMarking>, which is refused": tag("referencePlace", text("initialMarking", 1), id="a", ref="p"),
    "does not repeat the places": page("t", tag("net", place("p"))),
    "another initial marking": page("t", tag("net", place("p", 1), place("q"))),
    "cannot have a <capacity>": page("t", tag("net", place("p"), place("q", 0, value("capacity", 1)))),
    "no transition's id": page("nothing", tag("net", place("r"))),
    "more than 100 deep": '<page id="g">' * 200 + "</page>" * 200,
    r"2 nets \('n', 'm'\)": '</net><net id="m">',
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_refusal_names_the_line_and_the_cause(tmp_path, message):
    with pytest.raises(hcpn.FormatError, match=f"net.pnml, line 4: .*{message}"):
        read(tmp_path, old_document(f"{MOVE}\n{REFUSED[message]}"))


def test_cpn_tools_export_is_answered_with_its_own_file(tmp_path):
    with pytest.raises(hcpn.FormatError, match=r"read the \.cpn file"):
        read(tmp_path, old_document(MOVE, "http://www.daimi.au.dk/CPnets/pnml/hlpn"))


def test_a_file_of_too_many_elements_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(foreign_document, "MAX_ELEMENTS", 5)
    with pytest.raises(hcpn.FormatError, match="more than 5 elements"):
        read(tmp_path, old_document(MOVE))
