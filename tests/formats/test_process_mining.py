"""A copy of a process-mining net keeps its labels, its silent steps and its final markings."""

import pickle

import pytest
from formats.pnml_samples import arc, document, page, place, read, size, tag, text, transition
from lxml import etree

import hcpn
import verification

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

SILENT = tag("toolspecific", tool="ProM", version="6.4", activity="$invisible$")
STEPS = {"a": text("name", "pay"), "b": text("name", "pay"), "c": text("name", "skip") + SILENT}
STEPS["d"] = SILENT.replace("$invisible$", r"d\n\n$invisible$")
STEPS["e"] = text("name", "check  twice") + tag("toolspecific", tool="ProM", version="6.4", activity="check  twice")
PLACES = place("i", 1, text("name", "open")) + place("o", 0, text("name", "end")) + place("x", 0, text("name", "end"))
TRANSITIONS = "".join(transition(key, labels) + arc("i", key) + arc(key, "o") for key, labels in STEPS.items())


def final(*markings):
    listed = [[tag("place", tag("text", n), idref=key) for key, n in marking.items()] for marking in markings]
    return tag("finalmarkings", *(tag("marking", *places) for places in listed))


FLAT = document(page("g", PLACES, TRANSITIONS) + final({"o": 1, "i": 0}, {"x": 2, "i": 1}))
NESTED = document(page("g", page("h", PLACES), TRANSITIONS) + final({"o": 1, "i": 0}, {"x": 2, "i": 1}))


def as_a_miner_sees_it(path):
    """The label of each transition, and the final markings by the places' labels and whether anything fills them."""
    net = etree.parse(path).find("{*}net")
    labels = [
        None if each.find("{*}toolspecific[@activity='$invisible$']") is not None else each.findtext("{*}name/{*}text")
        for each in net.iterfind("{*}page/{*}transition")
    ]
    filled = {each.get("target") for each in net.iterfind("{*}page/{*}arc")}
    places = {
        p.get("id"): (p.findtext("{*}name/{*}text"), p.get("id") in filled) for p in net.iterfind("{*}page/{*}place")
    }
    markings = net.iterfind("{*}finalmarkings/{*}marking")
    return labels, [{places[each.get("idref")]: int(each.findtext("{*}text")) for each in m} for m in markings]


@pytest.mark.parametrize("content", [FLAT, NESTED], ids=["one page", "two pages"])
def test_a_copy_and_its_copy_keep_them(tmp_path, content):
    net = read(tmp_path, content)
    for _ in range(2):
        hcpn.write(pickle.loads(pickle.dumps(net)), tmp_path / "copy.pnml")
        assert as_a_miner_sees_it(tmp_path / "copy.pnml") == (
            ["pay", "pay", None, None, "check  twice"],
            [{("end", True): 1}, {("end", False): 2, ("open", False): 1}],
        )
        net, before = hcpn.read(tmp_path / "copy.pnml"), net
        assert net == before


@pytest.mark.parametrize("content", [FLAT, NESTED], ids=["one page", "two pages"])
def test_so_does_a_copy_by_way_of_cpn_tools(tmp_path, content):
    hcpn.write(net := read(tmp_path, content), tmp_path / "direct.pnml")
    for _ in range(2):
        hcpn.write(net, tmp_path / "copy.cpn")
        net = hcpn.read(tmp_path / "copy.cpn")
    hcpn.write(net, tmp_path / "copy.pnml")
    assert as_a_miner_sees_it(tmp_path / "copy.pnml") == as_a_miner_sees_it(tmp_path / "direct.pnml")


def test_a_step_that_was_renamed_in_cpn_tools_is_pointed_out(tmp_path):
    hcpn.write(read(tmp_path, FLAT), path := tmp_path / "copy.cpn")
    path.write_text(path.read_text().replace("<text>skip<", "<text>jump<"))
    with pytest.warns(UserWarning, match="hcpn_workflow, skip: its entry fits no node"):
        assert hcpn.read(path).modules[0].workflow.silent == {"d"}


def test_a_copy_keeps_inhibitor_and_reset_arcs_where_miners_see_them(tmp_path):
    special = arc("x", "a", text("arctype", "inhibitor")) + arc("o", "b", text("arctype", "reset"))
    net = read(tmp_path, document(page("g", PLACES, TRANSITIONS, special)))
    hcpn.write(net, path := tmp_path / "copy.pnml")
    assert hcpn.read(path) == net
    copy = etree.parse(path)
    assert [each.text for each in copy.iterfind(".//{*}arc/{*}arctype/{*}text")] == ["inhibitor", "reset"]
    etree.strip_elements(copy, "{*}toolspecific")
    copy.write(path)
    assert size(hcpn.read(path)) == size(net)


@pytest.mark.parametrize("way", ["copy.pnml", "copy.cpn"])
def test_those_arcs_alone_make_a_mined_net(tmp_path, way):
    nodes = place("p", 1) + transition("t", text("name", "check order")) + arc("p", "t", text("arctype", "inhibitor"))
    hcpn.write(read(tmp_path, document(page("g", nodes))), tmp_path / way)
    hcpn.write(hcpn.read(tmp_path / way), path := tmp_path / "last.pnml")
    assert etree.parse(path).findtext(".//{*}arc/{*}arctype/{*}text") == "inhibitor"
    assert as_a_miner_sees_it(path) == (["check order"], [])


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [(">reset<", ">read<", "not 'read'"), ('source="p" target="t"', 'source="t" target="p"', "earlier transition")],
)
def test_such_an_arc_in_a_copy_is_refused_once_it_is_spoilt(tmp_path, old, new, reason):
    nodes = place("p", 1) + transition("t") + arc("p", "t", text("arctype", "reset"))
    hcpn.write(read(tmp_path, document(page("g", nodes))), path := tmp_path / "copy.pnml")
    with pytest.raises(hcpn.FormatError, match=reason):
        read(tmp_path, path.read_text().replace(old, new))


def test_a_label_that_looks_like_an_escape_stays_as_it_is(tmp_path):
    labels = {"a": "a_x0020_b", "b": "_x0041_", "c": "_x0041_"}
    steps = [transition(key, text("name", label)) for key, label in labels.items()]
    net = read(tmp_path, document(page("g", *steps)))
    for _ in range(2):
        hcpn.write(net, path := tmp_path / "copy.pnml")
        assert as_a_miner_sees_it(path)[0] == ["a_x0020_b", "_x0041_", "_x0041_"]
        net, before = hcpn.read(path), net
        assert net == before


def test_they_outlive_an_edit(tmp_path):
    net = read(tmp_path, FLAT).without_transition("n", "pay (a)").with_transition("n", hcpn.Transition("new"))
    hcpn.write(net, tmp_path / "copy.pnml")
    assert as_a_miner_sees_it(tmp_path / "copy.pnml")[0] == ["pay", None, None, "check  twice", "new"]


def test_the_spelling_of_proms_data_nets_is_read_too(tmp_path):
    nodes = place("o", 0, text("finalMarking", 1)) + transition("t", invisible="true") + arc("t", "o")
    hcpn.write(read(tmp_path, document(page("g", nodes))), tmp_path / "copy.pnml")
    assert as_a_miner_sees_it(tmp_path / "copy.pnml") == ([None], [{("o", True): 1}])


@pytest.mark.parametrize("dialect", ["pt", "symmetric"])
def test_a_file_for_model_checkers_has_labels_but_no_final_marking(tmp_path, dialect):
    verification.export(read(tmp_path, FLAT), tmp_path / "out.pnml", dialect=dialect)
    assert [each.get("idref") for each in etree.parse(tmp_path / "out.pnml").iter("{*}place")] == [None] * 3
    assert as_a_miner_sees_it(tmp_path / "out.pnml") == (["pay", "pay", None, None, "check  twice"], [])
