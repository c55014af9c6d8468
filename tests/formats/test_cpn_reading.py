"""What a `.cpn` file means, and what is refused."""

import pytest
from formats.cpn_files import (
    WORKSHOP_SIZES,
    arc,
    as_cpn_ide_saves,
    colset,
    countdown,
    document,
    fused,
    fusion,
    ids,
    instances,
    label,
    ml,
    page,
    place,
    port,
    subst,
    trans,
    var,
    workshop,
)

import hcpn
import verification

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "net.cpn").write_text(text, encoding="utf-8")
        return hcpn.read(tmp_path / "net.cpn")

    return read


def one_page(*content, **options):
    return document(page("Top", *content), **options)


def sizes(net):
    space = verification.explore(net)
    return space.states, space.edges, space.dead_markings


def initial(net):
    return {place.name: sorted(place.initial.items()) for place in net.flat.places}


@pytest.mark.parametrize("version", ["5", "6"])
def test_a_net_with_hierarchy_fusion_and_special_arcs(read, version):
    net = read(workshop().replace('format="6"', f'format="{version}"'))
    assert sizes(net) == WORKSHOP_SIZES
    assert [place.name for place in net.flat.places] == ["Raw parts", "Größe", "tool"]
    assert [t.name for t in net.flat.transitions] == ["close", "left/work", "right/work"]


def test_cpn_ides_indented_texts_and_order_change_nothing(read):
    assert read(as_cpn_ide_saves(workshop())) == read(workshop())


SMALL = colset("SMALL", f"<int><with>{ml('1', '3')}</with></int>")
COLOUR_SETS = {
    "unit": ("<unit/>", 1),
    "named unit": (f"<unit><with>{ids('e')}</with></unit>", 1),
    "bool": ("<bool/>", 2),
    "named bool": (f"<bool><with>{ids('no', 'yes')}</with></bool>", 2),
    "range": (f"<int><with>{ml('~2', '1 + 1 (* two *)')}</with></int>", 5),
    "intinf range": (f"<intinf><with>{ml('1', '4')}</with></intinf>", 4),
    "enumeration": (f"<enum>{ids('a', 'b', 'c')}</enum>", 3),
    "index": (f"<index>{ml('0', '3')}{ids('seat')}</index>", 4),
    "product": (f"<product>{ids('SMALL', 'SMALL')}</product>", 9),
    "record": (f"<record><recordfield>{ids('a', 'SMALL')}</recordfield></record>", 3),
    "union": (
        f"<union><unionfield>{ids('Some')}<type>{ids('SMALL')}</type></unionfield>"
        f"<unionfield>{ids('Nothing')}</unionfield></union>",
        4,
    ),
    "alias": (f"<alias>{ids('SMALL')}</alias>", 3),
    "subset by": (f"<subset>{ids('SMALL')}<by>{ml('fn i => i <> 2')}</by></subset>", 2),
    "subset with": (f"<subset>{ids('SMALL')}<with>{ml('[1, 3]')}</with></subset>", 2),
    "declare": (f"<declare>{ids('all', 'ms')}</declare><enum>{ids('a', 'b')}</enum>", 2),
}


@pytest.mark.parametrize("kind", COLOUR_SETS)
def test_a_finite_colour_set_has_its_colours(read, kind):
    form, count = COLOUR_SETS[kind]
    net = read(one_page(place("p", "C", "C.all()"), declarations=SMALL + colset("C", form)))
    assert len(initial(net)["p"]) == count


LARGE_COLOUR_SETS = {
    "intinf": ("<intinf/>", "7", 7),
    "real": ("<real/>", "~1.5", -1.5),
    "string": ("<string/>", '"<&>"', "<&>"),
    "list": (f"<list>{ids('INT')}</list>", "1`[1, 2]", (1, 2)),
}


@pytest.mark.parametrize("kind", LARGE_COLOUR_SETS)
def test_an_infinite_colour_set_holds_its_token(read, kind):
    form, marking, token = LARGE_COLOUR_SETS[kind]
    assert initial(read(one_page(place("p", "C", marking), declarations=colset("C", form)))) == {"p": [(token, 1)]}


BOUNDED_COLOUR_SETS = {
    "real": (f"<real><with>{ml('0.0', '1.0')}</with></real>", "0.5", "1.5"),
    "letters": (f"""<string><with>{ml('"a"', '"f"')}</with></string>""", '"fade"', '"gate"'),
    "length": (f"""<string><with>{ml('"a"', '"z"')}<and>{ml("1", "2")}</and></with></string>""", '"ab"', '"abc"'),
    "list": (f"<list><with>{ml('0', '1')}</with>{ids('INT')}</list>", "1`[1]", "1`[1, 2]"),
    "list in CPN IDE": (f"<list>{ids('INT')}{ml('0', '1')}</list>", "1`[1]", "1`[1, 2]"),
}


@pytest.mark.parametrize("kind", BOUNDED_COLOUR_SETS)
def test_a_colour_sets_bounds_hold(read, kind):
    form, inside, outside = BOUNDED_COLOUR_SETS[kind]
    assert len(initial(read(one_page(place("p", "C", inside), declarations=colset("C", form))))["p"]) == 1
    with pytest.raises(hcpn.FormatError, match="not a colour of C"):
        read(one_page(place("p", "C", outside), declarations=colset("C", form)))


def test_blocks_nest_and_keep_the_files_order(read):
    inner = f"<block>{ids('Inner')}{ml('val b = a + 1;', '(* nothing *)', '')}</block>"
    blocks = f"<block>{ids('Outer')}{ml('val a = 1')}{inner}{ml('val c = 2 * b;')}</block>"
    assert initial(read(one_page(place("p", "INT", "c"), declarations=blocks))) == {"p": [(4, 1)]}


def test_the_structure_counts_and_a_layout_that_differs_is_pointed_out(read):
    declarations = "<ml><layout>val top = 9;</layout>val top = 2;</ml>"
    declarations += colset("C", f"<int><with>{ml('1', 'top')}</with></int><layout>color C = int with 1..top;</layout>")
    with pytest.warns(UserWarning, match=r"line \d+: the declaration 'val top = 2;': its <layout> says something"):
        assert len(initial(read(one_page(place("p", "C", "C.all()"), declarations=declarations)))["p"]) == 2


def test_what_is_unsupported_and_unused_is_left_out_with_one_warning(read):
    unused = ml("fun today () = Time.now ();", "fun load name = TextIO.openIn name;")
    with pytest.warns(UserWarning, match=r"today is left out: .*load is left out") as caught:
        assert sizes(read(one_page(countdown(), declarations=unused))) == (4, 3, 1)
    assert len(caught) == 1


def test_priorities_need_no_declaration_and_follow_one(read):
    choice = [place("p", "INT", "1")]
    for name, priority in [("a", "P_HIGH"), ("b", "150"), ("c", "(* usual *)")]:
        choice += [trans(name, priority=priority), arc("p", "PtoT", name, "n")]
    assert [t.priority for t in read(one_page(*choice)).modules[0].transitions] == [100, 150, 1000]
    net = read(one_page(*choice, declarations=ml("val P_HIGH = 200;")))
    assert [step.transition for step in hcpn.simulate(net).steps] == ["b"]
    with pytest.warns(UserWarning, match="P_NORMAL: a transition with no priority still has 1000"):
        assert read(one_page(*choice, declarations=ml("val P_NORMAL = 5;"))).modules[0].transition("c").priority == 1000


def test_an_editors_placeholders_are_no_inscriptions(read):
    unfilled = countdown(time="@+", code="input ();\noutput ();\naction\n();", channel="(* none *)")
    assert read(one_page(unfilled)) == read(one_page(countdown()))


def test_a_place_transition_net_may_leave_out_the_unit(read):
    nodes = [place("p", "", "5"), place("q", "UNIT (* done *)"), trans("t")]
    with pytest.warns(UserWarning, match="output arc to q: it has no inscription, and is read as moving one token"):
        net = read(one_page(*nodes, arc("p", "PtoT", "t", "2"), arc("q", "TtoP", "t")))
    final = hcpn.simulate(net).final
    assert (final["p"].size, final["q"].size) == (1, 2)


def test_arcs_between_the_same_nodes_add_up(read):
    assert sizes(read(one_page(place("p", "INT", "5`1"), trans("t"), 2 * arc("p", "PtoT", "t", "n")))) == (3, 2, 1)


@pytest.mark.parametrize(("orientation", "expected"), [("Inhibitor", (1, 0, 1)), ("Reset", (2, 1, 1))])
def test_an_inhibitor_or_reset_arc_is_about_every_token(read, orientation, expected):
    nodes = [place("go", "INT", "1"), place("p", "INT", "2`7"), trans("t"), arc("go", "PtoT", "t", "n")]
    assert sizes(read(one_page(*nodes, arc("p", orientation, "t", "empty")))) == expected
    with pytest.warns(UserWarning, match="arc from p: its inscription has no effect"):
        assert sizes(read(one_page(*nodes, arc("p", orientation, "t", "n")))) == expected


def test_every_node_and_page_gets_a_name_of_its_own(read):
    names = {"a": "", "b": "", "c": "Send\n  packet ", "d": "Send packet (2)"}
    nodes = [place(id_, name=name) for id_, name in names.items()] + [trans("t", name="Send packet")]
    net = read(document(page("A", *nodes, name="P"), page("B", trans("u", name=""), name="P"), page("C", name="")))
    assert {module.name: [node.name for node in module.places + module.transitions] for module in net.modules} == {
        "P": ["unnamed place", "unnamed place (2)", "Send packet", "Send packet (2)", "Send packet (3)"],
        "P (2)": ["unnamed transition"],
        "unnamed page": [],
    }


COUNTER = page("Counter", countdown().replace("</place>", port("I/O") + "</place>"))


def test_a_port_takes_its_sockets_marking_and_a_subpage_may_come_first(read):
    top = page("Top", place("s", "INT", "1"), trans("use", subst("Counter", p="s")), arc("s", "BOTHDIR", "use", "?!"))
    assert sizes(read(document(COUNTER, top))) == (2, 1, 1)


def test_a_port_without_a_socket_is_a_place_of_its_instance(read):
    free = [trans("a", subst("Counter")), trans("b", subst("Counter"))]
    assert initial(read(document(page("Top", *free), COUNTER))) == {"a/p": [(3, 1)], "b/p": [(3, 1)]}
    net = read(document(page("Top", place("s", "INT", "1"), trans("c", subst("Counter", p="s")), *free), COUNTER))
    assert initial(net) == {"s": [(1, 1)], "p of a": [(3, 1)], "p of b": [(3, 1)]}
    assert sizes(net)[0] == 2 * 4 * 4


def test_the_instances_tell_the_top_pages(read):
    pages = [page("Top", trans("use", subst("Counter"))), COUNTER, page("Draft", place("d"))]
    assert [top.name for top in read(document(*pages, "<instances/>")).tops] == ["Top", "Draft"]
    with pytest.warns(UserWarning, match="page Draft: <instances> has no instance of it"):
        net = read(document(*pages, instances("Top", "Counter", "Counter")))
    assert [top.name for top in net.tops] == ["Top", "Counter (2)", "Counter (3)"]
    assert sizes(net)[0] == 4**3


def test_a_guard_on_a_substitution_transition_has_no_effect(read):
    top = page("Top", *(trans(name, subst("Counter"), cond="[false]") for name in "ab"))
    remark = r"page Top, transition a \(and 1 more\): a guard on a substitution transition has no effect"
    with pytest.warns(UserWarning, match=remark) as caught:
        assert sizes(read(document(top, COUNTER)))[0] == 4 * 4
    assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.parametrize(("tag", "listed"), [(fused("F"), ""), ("", fusion("F", "a", "b"))], ids=["tags", "list"])
def test_a_fusion_set_that_is_stated_once_counts(read, tag, listed):
    with pytest.warns(UserWarning, match="only one of <fusion> and <fusioninfo>"):
        net = read(document(page("A", place("a", "INT", "1", tag)), page("B", place("b", "INT", "1", tag)), listed))
    assert initial(net) == {"A/a": [(1, 1)]}


def test_decoration_is_passed_over(read):
    decoration = '<group><group_elm idref="p"/></group><vguideline x="1"/><Aux><text>@+ 5</text></Aux><constraints/>'
    assert read(document(page("Top", countdown(), decoration))) == read(one_page(countdown()))


def declaring(declarations, colour="C", marking=""):
    """A faulty declaration matters only if it is used."""
    return one_page(countdown(), place("q", colour, marking), declarations=declarations)


def above_counter(*content):
    return document(page("Top", place("s"), *content), COUNTER)


TWO_PLACES = page("Top", place("a", "INT", "", fused("F")), place("b", "INT", "1", fused("F")))
REFUSALS = {
    "delay": (one_page(countdown(time="5")), "page Top, transition t, time inscription, .* starts with @"),
    "delay on an arc": (one_page(countdown()).replace("n - 1", "n @+ 1"), "output arc to p, column 3: .*time"),
    "time stamp": (one_page(countdown("1`3@0")), "place p, initial marking, .*time"),
    "random priority": (one_page(countdown(priority="discrete (1, 6)")), "transition t, priority"),
    "code": (one_page(countdown(code='action TextIO.openIn "f";')), "t, code segment, .*`TextIO.openIn` reaches"),
    "channel": (one_page(countdown(channel="c!n")), "transition t: it has a channel"),
    "use": (declaring("<use><ml>more</ml></use>"), "`use`"),
    "constraint": (one_page("<constraints><constraint/></constraints>"), "page Top: .* Declare constraints"),
    "guard": (one_page(countdown(cond="[n > 0,\n   k < 2]")), "page Top, transition t, guard, line 2, column 4: .*k"),
    "priority": (one_page(countdown(priority="n")), "transition t, priority"),
    "unbound variable": (one_page(countdown(cond="m > 0")), "page Top, transition t: .* variable m"),
    "unknown colour set": (one_page(place("p", "NONESUCH")), "place p, colour set.*NONESUCH"),
    "variable in a marking": (one_page(place("p", "INT", "n")), "page Top, place p"),
    "no inscription": (one_page(countdown(), arc("p", "PtoT", "t")), "input arc from p: it needs an inscription"),
    "idle variable": (one_page(countdown(), arc("p", "Reset", "t", "m")), "a variable that nothing else uses"),
    "orientation": (one_page(countdown(), arc("p", "Up", "t", "n")), "between p and t has the orientation 'Up'"),
    "dangling arc": (one_page(countdown(), arc("t", "PtoT", "t", "n")), "ends at 't', which is no place"),
    "second guard": (one_page(trans("t", label("cond", "false"), cond="true")), "<trans> has a second <cond>"),
    "markup in a text": (one_page(countdown()).replace("n - 1", "n<b/> - 1"), "does not read <b> in <text>"),
    "unknown label": (one_page(place("p", "INT", "", label("capacity", "1"))), "does not read <capacity> in <place>"),
    "unknown node": (one_page("<queue/>"), "does not read <queue> in <page>"),
    "unknown section": (document(page("Top"), "<rules/>"), "does not read <rules> in <cpnet>"),
    "page in a page": (one_page(page("Inner")), "does not read <page> in <page>"),
    "node id": (one_page(place("p"), trans("p")), "two nodes have the id 'p'"),
    "place id": (document(page("A", place("p")), page("B", place("p"))), "two places have the id 'p'"),
    "page id": (document(page("A"), page("A")), "two pages have the id 'A'"),
    "no page": (document(), "has no page"),
    "format": (one_page(version="7"), "has format '7'"),
    "no generator": (one_page().replace('<generator format="6"/>', ""), "<generator>"),
    "late declarations": (document(page("A"), "<globbox/>"), "before the pages"),
    "declaration": (
        declaring(ml("val a = 1;\nval b = a + ();"), "INT", "b"),
        "'val a = 1; val b = a . ..;', line 2, column 13",
    ),
    "unknown declaration": (declaring("<rule/>"), "does not read <rule> in <globbox>"),
    "only a layout": (declaring(colset("C", "<layout>colset C = int;</layout>")), "C needs one definition"),
    "constant twice": (declaring(colset("C", f"<enum>{ids('a', 'a')}</enum>")), r"with a \| a;': C has a twice"),
    "one bound": (declaring(colset("C", f"<int><with>{ml('1')}</with></int>")), "<with> needs two bounds"),
    "code in a name": (declaring(var("INT", "a : INT; var b"), "INT", "b"), "is not an identifier"),
    "code in a bound": (
        declaring(colset("C", f"<int><with>{ml('1', '2); val a = (3')}</with></int>")),
        "'2.; val a = .3' in a declaration is no expression",
    ),
    "port type": (one_page(place("p", "INT", "", port("Up"))), "place p: a port's type"),
    "no subpage": (above_counter(trans("use", subst("Gone"))), "transition use: its subpage 'Gone' is not in"),
    "socket first": (above_counter(trans("use", subst("Counter", s="p"))), r"\(s,p\) is not a port on Counter"),
    "portsock": (above_counter(trans("use", '<subst subpage="Counter" portsock="p,s"/>')), "portsock is not a list"),
    "socket's colour": (above_counter(place("u", "UNIT"), trans("use", subst("Counter", p="u"))), "socket u holds"),
    "cycle": (one_page(trans("again", subst("Top"))), "contain each other"),
    "too many instances": (
        document(page("Top", *(place(f"p{n}") for n in range(501))), instances(*["Top"] * 10_000)),
        "more than 5,000,000 nodes",
    ),
    "instance": (document(page("Top"), instances("Gone")), "lists the page 'Gone'"),
    "fused markings": (document(TWO_PLACES, fusion("F", "a", "b")), "initial markings differ"),
    "fusion tag": (document(TWO_PLACES, fusion("G", "a")), "place a: it is listed in the fusion set G, but tagged F"),
    "fusion twice": (document(TWO_PLACES, fusion("F", "a"), fusion("G", "a")), "listed in two fusion sets"),
    "fusion name": (document(TWO_PLACES, fusion("F", "a"), fusion("F", "b")), "a name of its own"),
}


@pytest.mark.parametrize("fault", REFUSALS)
def test_what_cannot_be_read_exactly_is_refused_by_name(read, fault):
    text, message = REFUSALS[fault]
    with pytest.raises(hcpn.FormatError, match=rf"net\.cpn.*{message}"):
        read(text)


def test_a_refusal_gives_the_line_in_the_file(read):
    text = one_page(countdown(cond="n >"))
    line = 1 + text[: text.index("<cond>")].count("\n")
    with pytest.raises(hcpn.FormatError, match=rf"net\.cpn, line {line}: page Top, transition t, guard, column \d"):
        read(text)
