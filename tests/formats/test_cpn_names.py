"""A name that CPN Tools refuses is respelt in the file, and comes back when the file is read."""

import pytest
from formats.specimens import AWKWARD_NAMES, everything
from lxml import etree

import hcpn
from hcpn import INT, Arc, Module, Net, Place, Transition, Variable

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def written(net, folder):
    hcpn.write(net, folder / "net.cpn")
    return etree.parse(folder / "net.cpn").find("cpnet")


def passing_on(colour, variable="v", guard=lambda _: ()):
    v = Variable(variable, colour)
    return Net([Module("Page", [Place("p", colour)], [Transition("t", guard(v), [Arc("p", "double", v)])])])


def test_no_field_clashes_with_the_simulators_names_or_another_fields(tmp_path):
    refused = ["Error", "Stop", "Cancel", "CancelManBind", "concat", "funsig", "start", "len"]
    fields = ["a", "a_", "new_a", "new_new_a", "new_a_", "new_Stop_", *refused]
    net = passing_on(hcpn.Record("ROW", dict.fromkeys(fields, INT)), guard=lambda v: v["new_a"] < v["Stop"])
    spelt = written(net, tmp_path).xpath("globbox//recordfield/id[1]/text()")
    assert len(set(spelt)) == len(fields)
    assert not set(spelt) & {*refused, *(f"new_{field}" for field in spelt)}
    assert hcpn.read(tmp_path / "net.cpn") == net


def test_a_field_does_not_clash_with_the_padding(tmp_path):
    net = passing_on(hcpn.Record("ROW", dict.fromkeys(["x", "new_row"], hcpn.REAL)))
    assert written(net, tmp_path).xpath("globbox//recordfield/id[1]/text()") == ["x", "new_row_", "row"]


@pytest.mark.parametrize("name", ["expr", "Student", "no_singleton", "Normal", "same", "msvar"])
def test_a_variable_avoids_the_editors_and_the_simulators_names(tmp_path, name):
    assert written(net := passing_on(INT, name), tmp_path).xpath("page/arc/annot/text/text()") == [f"{name}_"]
    assert hcpn.read(tmp_path / "net.cpn") == net


def test_no_ordinary_arc_reads_as_a_blank_one(tmp_path):
    words = hcpn.Enumeration("WORD", ["expr"])
    arcs = [Arc("p", "input", hcpn.term("expr", words)), Arc("q", "output", hcpn.val("expr", 1)), Arc("q", "inhibitor")]
    net = Net([Module("Page", [Place("p", words), Place("q", INT)], [Transition("t", (), arcs)])])
    assert written(net, tmp_path).xpath("page/arc/annot/text/text()") == ["expr_", "expr__2", "expr"]
    assert hcpn.read(tmp_path / "net.cpn") == net


def test_constants_avoid_the_state_space_tools_names_and_come_back(tmp_path):
    constants = ["left", "right", "key", "name", "first", "no", "true", "up"]
    net = passing_on(hcpn.Enumeration("WAY", constants), guard=lambda v: v != "true")
    assert written(net, tmp_path).xpath("globbox//enum/id/text()") == [*(f"{c}_" for c in constants[:-1]), "up"]
    assert hcpn.read(tmp_path / "net.cpn") == net


def test_a_respelt_tag_still_matches_in_a_pattern(tmp_path):
    side = hcpn.Union("SIDE", {"left": INT, "no": None})
    net = passing_on(side, guard=lambda v: hcpn.has_tag(v, "left"))
    written(net.with_place("Page", Place("p", side, hcpn.times(1, hcpn.term(("left", 4), side)))), tmp_path)
    (step,) = hcpn.Simulator(hcpn.read(tmp_path / "net.cpn")).enabled()
    assert step.binding == {"v": ("left", 4)}


@pytest.mark.parametrize("name", ["sort", "Posix", "Int8", "IntArray", "RealVector", "TIME", "UNIT"])
def test_a_colour_set_avoids_built_in_names(tmp_path, name):
    assert written(net := passing_on(hcpn.Int(name)), tmp_path).xpath("globbox/color/id/text()") == [f"{name}_"]
    assert hcpn.read(tmp_path / "net.cpn") == net


def test_any_declared_name_comes_back(tmp_path):
    names = [name for name in AWKWARD_NAMES if name != "\ud800"]  # UTF-8 has no half of a pair
    record = hcpn.Record("ROW", dict.fromkeys(names, INT))
    values = [hcpn.val(name, number) for number, name in enumerate(names)]
    net = Net(passing_on(record).modules, [hcpn.Enumeration("WORD", names), *values])
    written(net, tmp_path)
    assert hcpn.read(tmp_path / "net.cpn") == net
    written(everything(), tmp_path)
    back = {declared.name for declared in hcpn.read(tmp_path / "net.cpn").declarations}
    assert back >= {declared.name for declared in everything().declarations}


def test_fields_that_are_numbers_stay_respelt_since_they_would_make_a_tuple(tmp_path):
    written(passing_on(hcpn.Record("ROW", {"1": INT, "2": INT})), tmp_path)
    assert hcpn.read(tmp_path / "net.cpn").flat.places[0].colour.fields == ("x_1", "x_2")
