"""Monitors in `.cpn` files, and the statistics that CPN Tools gives for them."""

import json
from dataclasses import replace

import pytest
from formats.cpn_files import arc, countdown, document, ids, ml, page, place, port, subst, trans
from support.queues import three_jobs

import hcpn

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

TOP = '<instances><instance id="top" page="Top"/></instances>'
STRIDE = f"<globref>{ids('stride')}{ml('1')}</globref>"


def monitor(name, kind, *nodes, disabled="false", **texts):
    watched = "".join('<node idref="{}" pageinstanceidref="{}"/>'.format(*own.split()) for own in nodes)
    functions = "".join(
        f'<declaration name="{key.replace("_", " ")}">{ml(own)}</declaration>' for key, own in texts.items()
    )
    return f'<monitor name="{name}" type="{kind}" disabled="{disabled}">{watched}{functions}</monitor>'


def collector(name, *nodes, obs, pred="fun pred _ = true", **more):
    ends = {"Init_function": "fun init _ = NONE", "Stop": "fun stop _ = NONE"}
    return monitor(name, 3, *nodes, Predicate=pred, Observer=obs, **ends, **more)


def acting(action):
    texts = {"Init": "fun init () = ()", "Predicate": "fun pred () = true", "Observer": "fun obs () = 1"}
    return monitor("Act", 2, **texts, Action=f"fun action x = {action}", Stop="fun stop () = ()")


@pytest.fixture
def read(tmp_path):
    def read(*monitors, pages=None, declarations=""):
        block = f"<monitorblock><monitorblock>{''.join(monitors)}</monitorblock></monitorblock>"
        (path := tmp_path / "net.cpn").write_text(
            document(pages or page("Top", countdown()) + TOP, block, declarations=declarations)
        )
        return hcpn.read(path)

    return read


@pytest.fixture
def copied(tmp_path):
    def copied(net):
        hcpn.write(net, tmp_path / "copy.cpn")
        return hcpn.read(tmp_path / "copy.cpn")

    return copied


def test_every_kind_survives_a_file(copied):
    builder = three_jobs()
    builder.declare("globref seen = 0;")
    for number, what in enumerate(
        [
            {"size": "busy"},
            {"length": "line"},
            {"count": ["serve", "leave"]},
            {"observe": "time () - #since job", "on": ["serve", "leave"], "when": "#id job > 1", "timed": True},
            {"observe": "real (size b + size d)", "places": {"d": "done", "b": "busy"}, "at_start": 0, "at_end": 7},
            {"do": "seen := !seen + n", "on": "arrive"},
            {"stop_when": "M2.count () + !seen > 10"},
            {"stop_if_marked": "done"},
            {"stop_if_enabled": "leave"},
        ]
    ):
        builder.monitor(f"M{number}", **what)
    net = builder.build()
    net = net.with_monitors([*net.monitors[:-2], *(replace(own, enabled=False) for own in net.monitors[-2:])])
    assert copied(net).monitors == net.monitors
    assert hcpn.simulate(copied(net)).breakpoint == "M6"


def test_a_monitor_tells_instances_apart(read, copied):
    top = [
        place(own, "INT", start) + trans(f"to {own}", subst("Sub", p=own)) for own, start in (("a", "2"), ("b", "5"))
    ]
    sub = place("p", "INT", "", port("I/O")) + trans("t", name="Count\ndown", cond="n > 0")
    below = '<instance id="one" trans="to a"/><instance id="two" trans="to b"/>'
    pages = page("Top", *top) + page("Sub", sub, arc("p", "PtoT", "t", "n"), arc("p", "TtoP", "t", "n - 1"))
    obs = """fun obs (element, marked) = let val n = 100 * size marked
        fun at (Sub'Count_down (1, {n = m})) = m + n | at (Sub'Count_down (2, {n})) = ~n in at element end"""
    net = read(
        collector("Late", obs="fun obs () = Both.count ()"),
        collector("Both", "t one", "t two", "a top", obs=obs),
        pages=f'{pages}<instances><instance id="top" page="Top">{below}</instance></instances>',
    )
    for own in (net, copied(net)):
        monitors = hcpn.simulate(own).monitors
        assert (monitors["Both"].sum, monitors["Late"].max) == (203 - 15, 6)


def test_what_only_logs_is_left_out_with_one_warning_and_stays_in_the_file(read, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    texts = {"Init": 'fun init () = ""', "Predicate": "fun pred () = true", "Stop": 'fun stop () = ""'}
    with pytest.warns(UserWarning, match="only draws or logs is left out.*: print, monitor Save, monitor ") as seen:
        net = read(
            monitor("Save", 4, **texts, Observer='fun obs () = "step"'),
            acting('TextIO.output (TextIO.openOut "log", "step")'),
            declarations=ml('fun say () = print "hello"'),
        )
    assert (len(seen), len(hcpn.simulate(net).steps), len(list(tmp_path.iterdir()))) == (1, 3, 1)
    with pytest.warns(UserWarning, match="as they were read"):
        hcpn.write(net, "copy.cpn")
    assert all(text in (tmp_path / "copy.cpn").read_text() for text in ("TextIO.openOut", 'name="Save"'))
    assert "<option " not in (tmp_path / "copy.cpn").read_text()


def test_a_monitor_that_cannot_be_read_is_never_passed_over_in_silence(read):
    with pytest.warns(UserWarning, match="monitor Halt: no run stops there: Predicate.*mystery"):
        assert read(monitor("Halt", 1, Predicate="fun pred () = mystery ()")).monitors[0].source
    with pytest.warns(UserWarning, match="monitor Size: it is dropped"):
        assert not read(monitor("Size", 0, "gone top")).monitors
    assert not read(monitor("Halt", 1, disabled="true", Predicate="fun pred () = mystery ()")).monitors[0].enabled
    pages = page("Top", countdown(cond="n > !stride")) + TOP
    with pytest.raises(hcpn.FormatError, match="monitor Act: it may assign to a reference"):
        read(acting("stride := mystery x"), pages=pages, declarations=STRIDE)
    with pytest.warns(UserWarning, match="left out.*: the output of monitor"):
        net = read(acting('(print "x"; stride := 2)'), pages=pages, declarations=STRIDE)
    assert len(hcpn.simulate(net).steps) == 1


def test_no_file_loses_a_monitor_in_silence(read, tmp_path):
    net = read(monitor("Size", 0, "p top"))
    with pytest.warns(UserWarning, match="PNML has no monitors.*Size"):
        hcpn.write(net, tmp_path / "net.pnml")
    with pytest.raises(hcpn.FormatError, match="monitor Mine: it has a Python function"):
        hcpn.write(hcpn.with_monitor(net, "Mine", observe=lambda: 1), tmp_path / "net.cpn")


def test_the_statistics_and_the_breakpoint_are_those_of_cpn_tools(shared, copied):
    folder = shared / "corpus/timed"
    expected = json.loads((folder / "expected.json").read_text())
    net = hcpn.read(folder / "monitors.cpn")
    for monitors in (hcpn.simulate(net).monitors, hcpn.simulate(copied(net)).monitors):
        for name, values in expected["monitors.cpn"]["monitors"].items():
            found = {key: getattr(monitors[name], {"avrg": "mean", "vari": "variance"}.get(key, key)) for key in values}
            assert found == pytest.approx(values, rel=1e-11)
    trace = hcpn.simulate(hcpn.read(folder / "breakpoint.cpn"))
    assert (len(trace.steps), trace.time) == (expected["breakpoint.cpn"]["steps"], expected["breakpoint.cpn"]["time"])
