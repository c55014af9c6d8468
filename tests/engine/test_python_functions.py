"""A Python function serves in a run, within its colour sets, and all else refuses it by name."""

import math
import pickle
import re

import numpy as np
import pytest

import hcpn
import verification
from hcpn import BOOL, INT, REAL, PythonFunction, Variable

n, m = Variable("n", INT), Variable("m", INT)
DIE = hcpn.Int("DIE", 1, 6)
factorial = PythonFunction(math.factorial, [INT], INT)


def sieve(gives=n, initial=(3, 4), declared=(), **more):
    builder = hcpn.Builder()
    builder.declare(*declared)
    page = builder.module("Sieve")
    todo, done = page.place("todo", INT, list(initial)), page.place("done", INT)
    page.transition("pass", inputs={todo: n}, outputs={done: gives}, **more)
    return builder.build()


def done(*arguments, **more):
    return hcpn.simulate(sieve(*arguments, **more)).final["done"]


def test_it_serves_in_a_guard_an_arc_a_code_segment_and_text():
    seen = []
    assert done(guard=PythonFunction(lambda k: k % 2 == 0, [INT], BOOL, "is_even")(n)) == {4: 1}
    assert done(factorial(n)) == done(m, code={m: factorial(n)}) == {6: 1, 24: 1}
    assert done("factorial n + 1", declared=[n, factorial]) == {7: 1, 25: 1}
    done(code=PythonFunction(seen.append, [INT], hcpn.UNIT)(n))
    assert sorted(seen) == [3, 4]


@pytest.mark.parametrize(
    ("returned", "colour", "value"),
    [
        (np.float32(0.5), REAL, 0.5),
        (np.True_, BOOL, True),
        (2, REAL, 2.0),
        (np.arange(2), hcpn.List("INTS", INT), (0, 1)),
        ({"y": 2, "x": 1}, hcpn.Record("POINT", {"x": INT, "y": REAL}), (1, 2.0)),
    ],
)
def test_a_result_becomes_a_colour(returned, colour, value):
    assert repr(PythonFunction(lambda: returned, [], colour, "given").apply()) == repr(value)


@pytest.mark.parametrize(
    ("function", "parameter", "result", "message"),
    [
        (lambda k: 1 // 0, INT, INT, "f(7) raised ZeroDivisionError"),
        (abs, DIE, INT, "f(7) is given 7, no colour of DIE"),
        (abs, INT, DIE, "f(7) returned 7, no colour of DIE"),
        (float, INT, INT, "f(7) returned 7.0, no colour of INT"),
        (lambda k: None, INT, INT, "f(7) returned None"),
        (lambda k: n + 1, INT, INT, "f(7) returned n + 1"),
    ],
)
def test_a_fault_names_the_function_and_the_transition(function, parameter, result, message):
    with pytest.raises(hcpn.FiringError, match=f"transition pass: the Python function {re.escape(message)}"):
        done(PythonFunction(function, [parameter], result, "f")(n), [7])


def test_the_traceback_of_an_exception_is_kept():
    broken = PythonFunction(lambda k: 1 // 0, [INT], INT, "broken")(n)
    for where in ({"gives": broken}, {"guard": broken > 0}, {"code": broken}):
        with pytest.raises(hcpn.FiringError) as raised:
            done(**where)
        assert isinstance(raised.value.__cause__, ZeroDivisionError)


@pytest.mark.parametrize("name", ["time", "step", "Math.ln", "f"])
def test_it_is_not_taken_for_a_namesake(name):
    double, negate = (PythonFunction(own, [INT], INT, name) for own in (lambda k: 2 * k, lambda k: -k))
    first, second = sieve(double(n)), sieve(negate(n))
    assert [hcpn.simulate(net).final["done"] for net in (first, second)] == [{6: 1, 8: 1}, {-3: 1, -4: 1}]
    assert str(double(n)) == f"{name}(n)"
    with pytest.raises(hcpn.NetError, match="two different declarations"):
        sieve(double(n) + negate(n))


def test_a_net_with_one_is_pickled():
    copy = pickle.loads(pickle.dumps(net := sieve(factorial(n))))
    assert copy == net
    assert hcpn.simulate(copy).final["done"] == {6: 1, 24: 1}


@pytest.mark.parametrize("name", ["net.cpn", "net.pnml"])
def test_a_file_refuses_it_by_name(tmp_path, name):
    with pytest.raises(hcpn.FormatError, match=r"Python function.* factorial"):
        hcpn.write(sieve(factorial(n)), tmp_path / name)


@pytest.mark.parametrize("name", ["net.cpn", "net.pnml"])
def test_a_file_leaves_out_one_that_nothing_uses(tmp_path, name):
    with pytest.warns(UserWarning, match="left out.* factorial.* twice"):
        hcpn.write(sieve(declared=[factorial, hcpn.Function("twice", [n], 2 * factorial(n))]), tmp_path / name)
    assert hcpn.simulate(hcpn.read(tmp_path / name)).final["done"] == {3: 1, 4: 1}


def test_an_analysis_gives_no_verdict_and_names_it():
    with pytest.raises(hcpn.NetError, match="the Python function factorial"):
        verification.explore(sieve(factorial(n)))
    report = verification.verify(sieve(factorial(n)))
    assert {own.status for own in report.properties} == {"unknown"}
    assert "the Python function factorial" in str(report)


@pytest.mark.parametrize(
    ("slip", "message"),
    [
        (lambda: PythonFunction(lambda k: k, [INT], INT), "give it one with name="),
        (lambda: PythonFunction(abs, [INT, INT], INT), "abs cannot take one argument for each colour set"),
        (lambda: PythonFunction(abs, INT, INT), "needs a list of colour sets"),
        (lambda: PythonFunction(abs, [int], INT), "needs a list of colour sets"),
        (lambda: PythonFunction("abs", [INT], INT), "takes a Python function first"),
        (lambda: factorial(0.5), "0.5 is not a colour of INT"),
        (lambda: hcpn.Subset("ODD", INT, PythonFunction(bool, [INT], BOOL)), "cannot depend on bool"),
    ],
)
def test_a_slip_is_named(slip, message):
    with pytest.raises(hcpn.HcpnError, match=re.escape(message)):
        slip()
