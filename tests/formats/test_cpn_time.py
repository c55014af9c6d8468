"""Time, code segments and references in files. Each net is also written and read again."""

import warnings
from dataclasses import replace

import pytest
from formats.cpn_files import arc, colset, countdown, document, ids, label, ml, page, place, trans, var
from lxml import etree

import hcpn
from hcpn import Arc, Module, Net, Place, Transition
from hcpn.net.modules import Code

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

TIMED = colset("T", "<timed/><int/>") + colset("PAIR", f"<timed/><product>{ids('INT', 'INT')}</product>")
TOTAL = f"<globref>{ids('total')}{ml('10')}</globref>"
REAL_TIME = '<options><option name="realtimestamp"><value><boolean>true</boolean></value></option></options>'
N, M = hcpn.Variable("n", hcpn.INT), hcpn.Variable("m", hcpn.INT)
T = hcpn.Int("T", timed=True)


@pytest.fixture
def read(tmp_path):
    def read(*content, declarations="", options=""):
        (tmp_path / "net.cpn").write_text(document(page("Top", *content), options, declarations=TIMED + declarations))
        return hcpn.read(tmp_path / "net.cpn")

    return read


@pytest.fixture
def again(tmp_path):
    def again(net, name="again.cpn"):
        hcpn.write(net, tmp_path / name)
        return hcpn.read(tmp_path / name)

    return again


def moving(taken="n", given="n", marking="1@4", **inscriptions):
    """A transition from the timed place a to the timed place b."""
    nodes = place("a", "T", marking) + place("b", "T") + trans("t", **inscriptions)
    return nodes + arc("a", "PtoT", "t", taken) + arc("b", "TtoP", "t", given)


@pytest.mark.parametrize(
    ("content", "made"),
    [
        (moving(), {(1, 4): 1}),
        (moving(time="@+5"), {(1, 9): 1}),
        (moving(given="n + 1 @+ 2", time="@+(n + 4)"), {(2, 11): 1}),
        (moving(given="n @+ ~3"), {(1, 1): 1}),
        (moving(given="n@20", time="@+5"), {(1, 25): 1}),
        (moving(given="1`n@+1 +++ 2`7@+2"), {(1, 5): 1, (7, 6): 2}),
        (moving(taken="n@+3"), {(1, 1): 1}),
        (moving(marking="(1`1 ++ 1`2)@+6"), {(1, 6): 1, (2, 6): 1}),
        (moving(marking="1`1@5000000000 +++ 1`2@0"), {(1, 5_000_000_000): 1, (2, 0): 1}),
        (moving(given="m", time="@+m", code="input (n); output (m); action n + intTime ();"), {(5, 9): 1}),
        (moving(given="m", code="input n; output m; action (total := !total + n; !total);"), {(11, 4): 1}),
        (moving(given="discrete (3, 3)", marking="!total"), {(3, 0): 1}),
    ],
    ids=range(12),
)
def test_each_form_has_its_meaning_and_is_written_back(read, again, content, made):
    net = read(content, declarations=TOTAL)
    assert hcpn.simulate(net).final["b"] == made
    assert again(net) == net


def test_real_time_is_an_option_that_follows_the_pages(read, again):
    content = moving(given="n @+ 1", marking="1@0.25", time="@++0.5")
    net = read(content, options=REAL_TIME)
    assert hcpn.simulate(net).final["b"] == {(1, 1.75): 1}
    assert again(net) == net
    assert again(read(countdown(), options=REAL_TIME)).real_time
    with pytest.raises(hcpn.FormatError, match="time inscription"):
        read(content, options=REAL_TIME.replace("true", "false"))


def test_a_rewritten_pattern_keeps_the_delays_and_the_code(read, again):
    nodes = place("a", "PAIR", "(2, 7)@3") + place("k", "INT", "1") + place("b", "T")
    step = trans("t", time="@+10", code="input (m); output (d); action m * 2;")
    arcs = arc("k", "PtoT", "t", "n") + arc("b", "TtoP", "t", "d @+ 100")
    for pattern in ("(n + 1, m) @+ 1", "(1 + 1, m) @+ 1"):
        net = read(nodes, step, arcs, arc("a", "PtoT", "t", pattern), declarations=var("INT", "d"))
        assert hcpn.simulate(net).final["b"] == hcpn.simulate(again(net)).final["b"] == {(14, 112): 1}


def test_a_name_does_not_hide_a_random_function(read, again):
    (page,) = read(moving(given="discrete (3, 3)")).modules
    net = Net([page], [hcpn.Variable("discrete", hcpn.INT)])
    assert again(net) == net


def test_a_segment_that_only_logs_is_left_out_with_one_warning(read, tmp_path):
    log = tmp_path / "log.txt"
    logging = f'action TextIO.output (TextIO.openOut "{log}", "fired");'
    with pytest.warns(UserWarning, match="only draws or logs.*TextIO.openOut.*print") as issued:
        net = read(moving(code=logging), trans("u", cond="false", code='action print "never";'))
    assert (len(issued), [own.code for own in net.modules[0].transitions]) == (1, [None, None])
    assert hcpn.simulate(net).steps
    assert not log.exists()


def test_labels_stay_where_they_were_and_new_ones_lie_apart(read, again, tmp_path):
    labels = label("time", "@+5", (40, 30)) + label("code", "output (m); action 1;", (50, -60))
    net = read(place("a", centre=(-200, 0)), trans("t", labels, centre=(0, 0)), arc("a", "TtoP", "t", "m"))
    node = again(net).modules[0].positions.nodes[-1]
    assert (node.delay, node.code) == ((40, 30), (50, -60))

    action = "(" + "total := !total + n; " * 8 + "n)"
    long = read(
        moving(given="m", cond="n > 0", time="@+5", code=f"input n; output m; action {action}"), declarations=TOTAL
    )
    node = again(long).modules[0].positions.nodes[-1]
    lines = etree.parse(tmp_path / "again.cpn").findtext(".//code/text").splitlines()
    assert (lines[:2], max(map(len, lines)) <= 48) == (["input (n);", "output (m);"], True)
    assert node.delay.y - 13 >= node.guard.y > node.centre.y
    assert node.code.y + 13 * len(lines) / 2 <= node.centre.y - node.size.height / 2


HEAP = place("heap", "T", "1`7@0 +++ 1`8@50") + arc("heap", "Reset", "t")


@pytest.mark.parametrize(
    ("time", "given", "kept"),
    [("", "n", {}), ("@+2", "n @+ ~2", {}), ("@+2", "n", {(1, 6): 1}), ("", "n @+ 3", {(1, 7): 1})],
)
def test_a_reset_takes_the_outputs_that_are_ready(read, again, time, given, kept):
    net = read(moving(time=time), HEAP, arc("heap", "TtoP", "t", given))
    assert hcpn.simulate(net).final["heap"] == {(8, 50): 1} | kept
    assert again(net) == net


@pytest.mark.parametrize("given", ["n @+ n", "n@4", "n @+ discrete (0, 1)", "(total := 1; n)"])
def test_an_output_that_a_reset_cannot_just_keep_or_drop_is_refused(read, given):
    with pytest.raises(hcpn.FormatError, match="transition t: it resets heap"):
        read(moving(), HEAP, arc("heap", "TtoP", "t", given), declarations=TOTAL)


def refilling(heap, arc_delay=None, **more):
    arcs = [Arc("go", "input", N), Arc("heap", "reset"), Arc("heap", "output", M, arc_delay)]
    step = Transition("t", (), arcs, code=Code(N + 1, (M,)), **more)
    return Net([Module("Top", [Place("go", T, hcpn.term(1)), Place("heap", heap)], [step])], real_time=True)


@pytest.mark.parametrize("net", [refilling(T, N), refilling(hcpn.INT, delay=hcpn.term(2))])
def test_a_refill_keeps_code_delays_and_real_time(again, tmp_path, net):
    assert (again(net).modules, again(net).real_time) == (net.modules, True)
    assert "hcpn_refill_t" in (tmp_path / "again.cpn").read_text()


def test_a_refill_that_would_change_the_run_is_refused(read, again):
    with pytest.raises(hcpn.FormatError, match=r"transition t: .* would miss the transition's delay"):
        again(refilling(T, delay=N))
    counting = replace(read(moving(given="IntInf.toInt (step ())")).modules[0], name="Other")
    with pytest.raises(hcpn.FormatError, match=r"transition t: .* count of steps"):
        again(refilling(T).with_module(counting))


@pytest.mark.parametrize(
    ("content", "trait"),
    [
        (moving(), "time"),
        (countdown(time="@+1"), "time"),
        (countdown(code="output m; action 1;"), "a code segment"),
        (countdown("discrete (1, 6)"), "a random function"),
        (countdown("!total"), "reference"),
    ],
)
def test_pnml_refuses_each_trait_by_name(read, tmp_path, content, trait):
    with pytest.raises(hcpn.FormatError, match=rf"{trait} \(at .* of module Top\).*write it as \.cpn"):
        hcpn.write(read(content, declarations=TOTAL), tmp_path / "net.pnml")
    assert not (tmp_path / "net.pnml").exists()


def test_pnml_leaves_out_what_no_step_depends_on_with_one_warning(read, again):
    unused = (
        TOTAL
        + var("T", "late")
        + ml(
            "colset JOB = record due : INT * size : INT timed;",
            "val dice = discrete (1, 6);",
            "fun stamp (v@t : INT ModelTime.timed) = t;",
        )
    )
    net = read(countdown(), declarations=unused, options=REAL_TIME)
    with pytest.warns(UserWarning, match="total.*dice.*`timed` in T.*real time") as issued:
        assert again(net, "net.pnml").modules == net.modules
    assert len(issued) == 1


@pytest.mark.parametrize("name", ["net.cpn", "net.pnml"])
def test_no_file_takes_a_python_function(tmp_path, name):
    half = hcpn.PythonFunction(lambda n: n // 2, [hcpn.INT], hcpn.INT, name="half")
    step = Transition("t", (), [Arc("p", "input", N), Arc("p", "output", half(N))])
    with pytest.raises(hcpn.FormatError, match=r"Python function half \(at transition t .*which no file"):
        hcpn.write(Net([Module("Top", [Place("p", hcpn.INT)], [step])]), tmp_path / name)
    setting = hcpn.val("setting", hcpn.Reference("total", 0).assign(half(4)))
    with pytest.raises(hcpn.FormatError, match="the declaration of setting: it calls a Python function"):
        hcpn.write(Net([Module("Top")], [setting]), tmp_path / "net.cpn")


@pytest.mark.parametrize("marking", ["ModelTime.col (3@1)", "first 3", "!(ref 3)"])
def test_pnml_refuses_a_stamp_or_a_reference_inside_a_plain_term(read, tmp_path, marking):
    with warnings.catch_warnings(action="ignore"), pytest.raises(hcpn.FormatError, match=r"PNML lacks.*\.cpn"):
        hcpn.write(
            read(countdown(marking), declarations=ml("fun first k = case k@1 of v@_ => v + 0;")), tmp_path / "n.pnml"
        )
