"""Time, code segments and references, in the notation of Jensen and Kristensen's book."""

import math

import pytest
from drawing.ink import touches
from drawing.subjects import texts
from production_line import production_line

import hcpn
from hcpn import delayed, stamped

n, d = hcpn.Variable("n", hcpn.INT), hcpn.Variable("d", hcpn.INT)
JOB = hcpn.Int("JOB", timed=True)


def shop(initial=1, gives=n, **more):
    builder = hcpn.Builder()
    builder.declare(n)
    page = builder.module("Shop")
    todo, done = page.place("todo", JOB, initial), page.place("done", JOB)
    page.transition("work", inputs={todo: n}, outputs={done: gives}, **more)
    return builder.build()


@pytest.mark.parametrize(
    ("arguments", "kind", "text"),
    [
        ({"delay": 2.5}, "delay", "@+2.5"),
        ({"delay": n + 1}, "delay", "@+(n + 1)"),
        ({"gives": delayed(n, -3)}, "output", "n @+(−3)"),
        ({"gives": delayed(hcpn.if_(n > 0, n, 0), 4)}, "output", "(if n > 0 then n else 0) @+4"),
        ({"gives": "1`n@+2 +++ 1`7@+3"}, "output", "1`n@+2 +++ 1`7@+3"),
        ({"initial": [stamped(1, 12345.678), 2]}, "marking", "1`1@12345.68 +++ 1`2@0.0"),
        ({"code": {d: n * 2}}, "code", "input (n); output (d); action n · 2;"),
    ],
)
def test_a_page_shows_delays_stamps_and_code(arguments, kind, text):
    assert texts(hcpn.draw(shop(**arguments)), kind) == [text]


def test_a_run_shows_stamps_and_the_clock():
    net = shop([stamped(1, 5), stamped(2, 7)], delay=d, code={d: n * 10})
    run = hcpn.simulate(net)
    figure = hcpn.draw(net, run=run)
    assert (texts(figure, "marking"), texts(figure, "clock")) == (["1`1@15 +++ 1`2@27"], ["time 7"])
    assert texts(hcpn.draw(net), "clock") == []
    for cell in (">Time<", ">7<", "d = 20", "done: 1`1@15 +++ 1`2@27", "The clock is at 7."):
        assert cell in run._repr_html_()


def test_a_page_shows_the_time_of_its_own_last_step():
    builder = hcpn.Builder()
    for name, stamp in (("Early", 3), ("Late", 8)):
        page = builder.module(name)
        page.transition("go", inputs={page.place("due", JOB, stamped(1, stamp)): n})
    run = hcpn.simulate(net := builder.build())
    assert [texts(hcpn.draw(net, page=own, run=run), "clock") for own in ("Early", "Late")] == [["time 3"], ["time 8"]]


def test_the_declarations_show_what_is_timed_a_reference_or_python():
    steps, factorial = hcpn.Reference("steps", 0), hcpn.PythonFunction(math.factorial, [JOB], hcpn.INT)
    (text,) = texts(hcpn.draw(shop(gives=factorial(steps.value)), view="declarations"), "declarations")
    for part in ("colset JOB = int timed;", "globref steps = 0;", "val factorial : JOB -> INT; (* Python *)"):
        assert part in text


def test_nothing_touches_in_a_timed_figure():
    net = production_line()
    assert not touches(hcpn.draw(net, run=hcpn.simulate(net, max_steps=30)))
