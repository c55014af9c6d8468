"""The ports that CPN Tools cannot draw are stated in a declaration, and come back from it."""

import random

import pytest
from formats.cpn_files import as_cpn_ide_saves
from formats.specimens import random_hierarchy

import hcpn
from hcpn import INT, Module, Net, Place, Substitution, Variable

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

BELOW = Module("Tree", (Place("before", INT, port="in"), Place("after", INT, port="out")))
TOP = Module(
    "Top page",
    (Place("größe (cm)", INT, hcpn.term(1), "in", "F"), Place("sum", INT), Place("Label", INT, port="out")),
    substitutions=(Substitution("tree", "Tree", (("before", "sum"), ("after", "sum"))),),
)
NET = Net([TOP, BELOW])


def ports(net):
    return [[place.port for place in module.places] for module in net.modules]


def read_back(net, folder, edit=str):
    hcpn.write(net, path := folder / "net.cpn")
    path.write_text(edit(path.read_text()))
    return hcpn.read(path)


@pytest.mark.parametrize("edit", [str, as_cpn_ide_saves])
def test_ports_come_back_and_their_declaration_does_not(tmp_path, edit):
    back = read_back(NET, tmp_path, edit)
    assert ports(back) == [["in", None, "out"], ["in", "out"]]
    assert back.declarations == NET.declarations


def test_every_port_of_a_random_hierarchy_keeps_its_kind(tmp_path):
    for seed in range(25):
        net = random_hierarchy(random.Random(seed))
        assert sorted(map(str, ports(read_back(net, tmp_path)))) == sorted(map(str, ports(net))), seed


def test_a_nets_own_name_does_not_hide_the_declaration(tmp_path):
    back = read_back(Net(NET.modules, [Variable("hcpn_ports", INT)]), tmp_path)
    assert ports(back) == ports(NET)
    assert [declared.name for declared in back.declarations] == ["INT", "hcpn_ports"]


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("<text>Label</text>", "<text>Answer</text>", "Label on the page Top_page, and the file has none"),
        ("<text>sum</text>", "<text>Label</text>", "Label on the page Top_page, and the file has 2"),
        ('name="Top_page"', 'name="Main"', "the file has none"),
        ('"Label", "Out"', '"Label", "Up"', "'Up' is not In, Out or I/O"),
        ('"Label", "Out"', '"grosse_cm", "Out"', "lists a place twice"),
        ("hcpn_ports = [", "hcpn_ports = length [", r"not a list of \(page, place, kind\)"),
    ],
)
def test_a_declaration_that_no_longer_fits_makes_no_port_at_all(tmp_path, old, new, reason):
    with pytest.warns(UserWarning, match=reason):
        back = read_back(NET, tmp_path, lambda text: text.replace(old, new))
    assert ports(back) == [[None, None, None], ["io", "io"]]


def test_a_port_that_was_given_another_kind_keeps_it(tmp_path):
    with pytest.warns(UserWarning, match="calls before on the page Tree In, which does not fit"):
        back = read_back(NET, tmp_path, lambda text: text.replace('type="I/O"', 'type="Out"'))
    assert ports(back) == [[None, None, None], ["out", "out"]]
