"""The symmetric dialect has only what TAPAAL and GreatSPN read."""

import pytest
from lxml import etree
from worked_example import worked_example

import hcpn
from verification import explore
from verification.abstraction.export import export

DECLARED = """
colset A = int with ~1..1; colset B = int with ~1..1; colset SAME = A; colset PH = index ph with 1..2;
colset PAIR = product SAME * PH; colset SEAT = record who : PH * at : SAME; colset WAY = with up | down;
var a : A; var b : B; var s : SAME; var p : PH; var w : WAY; val start = up;
colset FLAG = bool; colset MARKED = product FLAG * WAY; var f : FLAG; var g : BOOL;
fun kept (way : WAY) = way; fun unused k = k + 1;
"""
#: The colour set, marking, input and output of one place, and a guard.
NETS = {
    "equal ranges apart": ("A", "0", "a", "1", "[a < 1, b >= 0]"),
    "equal ranges compared": ("A", "A.all ()", "a", "b", "[a < b, b <> 0]"),
    "aliases": ("PAIR", "(0, ph(1))", "(s, p)", "(a, ph(2))", "s <> a"),
    "a record": ("SEAT", "{who = ph(1), at = 0}", "{who = p, at = s}", "{who = ph(2), at = ~1}", "s = 0"),
    "functions": ("WAY", "start", "w", "kept down", "w = start"),
    "booleans": ("MARKED", "1`(true, up) ++ 1`(false, up)", "(f, w)", "(g, down)", "[f orelse not g, true]"),
    "all booleans": ("FLAG", "FLAG.all ()", "f", "empty", "f <> false"),
    "black tokens": ("UNIT", "2`()", "()", "empty", ()),
    "nested negations": ("A", "A.all ()", "a", "1", "not (not (a < 0) andalso not (a = 0 orelse not (b > 0)))"),
}


def looping(colour, marking, taken, given, guard):
    builder = hcpn.Builder()
    builder.declare(DECLARED)
    page = builder.module("Page")
    here = page.place("here", colour, marking)
    page.transition("t", guard=guard, inputs={here: taken}, outputs={here: given})
    return builder.build()


def as_others_read_it(path):
    """A reader without hcpn's parts has to type every constant and variable by its own sort."""
    tree = etree.parse(path)
    assert not tree.xpath("//*[local-name() = 'variable'][not(ancestor::*[local-name() = 'page'])]")
    etree.strip_elements(tree, "{*}toolspecific")
    assert tree.find("{*}net").get("type").endswith("symmetricnet")
    definitions = {etree.QName(each[0]).localname for each in tree.iter("{*}namedsort")}
    assert definitions <= {"dot", "cyclicenumeration", "productsort"}
    assert not list(tree.iter("{*}finiteintrangeconstant", "{*}namedoperator", "{*}booleanconstant", "{*}empty"))
    assert not tree.findall(".//{*}not//{*}not")
    constants = [each.get("name") for each in tree.iter("{*}feconstant")]
    assert len(set(constants)) == len(constants)
    tree.write(path)
    return hcpn.read(path)


def sizes(net):
    space = explore(net)
    return space.states, space.edges


@pytest.mark.parametrize("name", NETS)
def test_a_net_keeps_its_state_space_on_enumerations_alone(tmp_path, name):
    (path,) = export(net := looping(*NETS[name]), tmp_path / "net.pnml", dialect="symmetric")
    assert sizes(as_others_read_it(path)) == sizes(net) > (1, 0)


def test_a_comparison_that_is_used_as_a_token_keeps_the_standards_booleans(tmp_path):
    net = looping("FLAG", "true", "f", "a < 0", ())
    (path,) = export(net, tmp_path / "net.pnml", dialect="symmetric")
    assert (sizes(hcpn.read(path)), "<booleanconstant" in path.read_text()) == ((2, 6), True)


def test_so_does_a_models_abstraction(tmp_path):
    path, _ = export(worked_example(3), tmp_path / "net.pnml", dialect="symmetric")
    assert sizes(hcpn.read(path)) == sizes(as_others_read_it(path))


def test_any_symmetric_file_has_its_ranges_as_enumerations_unless_it_mixes_them(tmp_path):
    hcpn.write(apart := looping(*NETS["equal ranges apart"]), path := tmp_path / "net.pnml")
    assert (hcpn.read(path), sizes(as_others_read_it(path))) == (apart, sizes(apart))
    hcpn.write(mixed := looping(*NETS["equal ranges compared"]), path)
    assert (hcpn.read(path), "<finiteintrangeconstant" in path.read_text()) == (mixed, True)
