"""Time, chance, code and references from Python values mean what their CPN ML does."""

import itertools
import math
import re

import numpy as np
import pytest
from production_line import production_line

import hcpn
from hcpn import INT, REAL, Variable, delayed, random, stamped

JOB = hcpn.Int("JOB", timed=True)
n, d, e = Variable("n", INT), Variable("d", INT), Variable("e", INT)
total = hcpn.Reference("total", 0)


def shop(initial=1, takes=n, gives=n, colour=JOB, real_time=False, **more):
    builder = hcpn.Builder(real_time=real_time)
    builder.declare(n, d, e, total)
    page = builder.module("Shop")
    todo, done = page.place("todo", JOB, initial), page.place("done", colour)
    page.transition("work", inputs={todo: takes}, outputs={done: gives}, **more)
    return builder.build()


def done(**arguments):
    return dict(hcpn.simulate(shop(**arguments)).final["done"])


@pytest.mark.parametrize(
    ("values", "text", "tokens"),
    [
        ({"delay": 3}, {"delay": "@+3"}, {(1, 3): 1}),
        ({"delay": np.float32(0.5)}, {"delay": "0.5"}, {(1, 0.5): 1}),
        ({"gives": delayed(n + 1, n * 4), "delay": 1}, {"gives": "n + 1 @+ (n * 4)", "delay": "1"}, {(2, 5): 1}),
        ({"gives": stamped(n, 9)}, {"gives": "1`n@9"}, {(1, 9): 1}),
        ({"initial": [stamped(1, 5), 2]}, {"initial": "1`1@5 +++ 1`2@0"}, {(1, 5): 1, (2, 0): 1}),
        ({"initial": delayed([1, 2], 4)}, {"initial": "(1`1 ++ 1`2)@+4"}, {(1, 4): 1, (2, 4): 1}),
        (
            {"initial": stamped(1, 10), "takes": delayed(n, 3), "gives": hcpn.time()},
            {"initial": "1`1@10", "takes": "n @+ 3", "gives": "time()"},
            {(7, 7): 1},
        ),
        ({"gives": hcpn.step()}, {"gives": "step()"}, {(1, 0): 1}),
        (
            {"code": {d: n + 1, e: n + 2}, "gives": e, "delay": d},
            {"code": "input (n); output (d, e); action (n + 1, n + 2)", "gives": "e", "delay": "d"},
            {(3, 2): 1},
        ),
        (
            {"code": {total: total.value + 5}, "gives": total.value},
            {"code": "action total := !total + 5", "gives": "!total"},
            {(5, 0): 1},
        ),
    ],
)
def test_values_and_text_build_one_net(values, text, tokens):
    assert shop(**values) == shop(**text)
    assert done(**values) == tokens


def test_each_item_of_a_list_has_its_own_time():
    gives = [delayed(n, 2), delayed(7, 0.5), stamped(8, 1), 9]
    assert done(initial=stamped(1, 10), gives=gives) == {(1, 12.0): 1, (7, 10.5): 1, (8, 1.0): 1, (9, 10.0): 1}


def test_whole_delays_and_stamps_serve_in_real_time():
    for net in (shop([stamped(1, 0.5), stamped(2, 1)], delay=2), shop(delay=2, real_time=True)):
        assert net.real_time
        assert {type(stamp) for _, stamp in hcpn.simulate(net).final["done"]} == {float}
    for clock in ({"gives": hcpn.time(REAL)}, {"gives": "time()", "real_time": True}):
        assert done(initial=stamped(1, 2), colour=REAL, **clock) == {2.0: 1}


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_code_runs_in_order(order):
    steps = [(d, total.value + 1), (total, total.value + 10), (e, total.value + 2)]
    store, values = 0, {}
    for position in order:
        store += 10 * (position == 1)
        values[position] = store + {0: 1, 1: 0, 2: 2}[position]
    assert done(code=dict(steps[at] for at in order), gives=d, delay=e) == {(values[0], values[2]): 1}


def test_a_term_draws_at_each_use_and_a_variable_holds_one_draw():
    draw, jobs = random.discrete(1, 10**9), [1, 2, 3]
    assert all(colour != stamp for colour, stamp in done(initial=jobs, gives=draw, delay=draw))
    held = done(initial=jobs, code={d: draw, e: d}, gives=d, delay=e)
    assert [colour == stamp for colour, stamp in held] == [True] * 3


@pytest.mark.parametrize(
    ("made", "text"),
    [
        (random.binomial(n, 1), "binomial (n, 1.0)"),
        (random.normal(mean=3, variance=4), "normal (3.0, 4.0)"),
        (random.gamma(rate=2, shape=5), "gamma (2.0, 5.0)"),
        (random.weibull(scale=2, shape=5), "weibull (2.0, 5.0)"),
        (random.beta_pert(low=1, high=9, mode=2), "beta_pert (1.0, 9.0, 2.0)"),
        (random.erlang(phases=2, rate=5), "erlang (2, 5.0)"),
        (random.ran(hcpn.BOOL), "BOOL.ran ()"),
        (random.choice(range(2), REAL), "random [0.0, 1.0]"),
    ],
)
def test_a_draw_is_that_of_cpn_ml(made, text):
    assert hcpn.parse(text, [n]) is made


@pytest.mark.parametrize(
    ("slip", "message"),
    [
        (lambda: shop(colour=INT, delay=1), "transition work: the delay would have no effect"),
        (lambda: shop(colour=INT, gives=delayed(n, 1)), "delayed(n, 1) needs a timed place"),
        (lambda: shop(colour=INT, gives="n @+ 1"), "INT is not a timed colour set"),
        (lambda: shop(gives=hcpn.time(), delay=0.5), "transition work of module Shop reads the clock as an integer"),
        (lambda: shop(gives="time()", delay=0.5), "Builder(real_time=True)"),
        (lambda: shop(initial="1`1@0.5"), "Builder(real_time=True)"),
        (lambda: shop(takes=stamped(n, 1)), "the input arc at todo takes tokens whatever their stamps"),
        (lambda: shop(gives=delayed(stamped(n, 1), 1)), "has two times"),
        (lambda: shop(delay=np.random.random), "call a function of hcpn.random"),
        (lambda: shop(delay=math.nan), "a delay is a finite number"),
        (lambda: shop(delay=True), "a delay is a finite number"),
        (lambda: shop(gives=total), "read a Reference by its .value"),
        (lambda: shop(guard=lambda n: True), "PythonFunction"),
        (lambda: shop(code=print), "PythonFunction"),
        (lambda: shop(code={"d": 1}), "to variables and references, not to 'd'"),
        (lambda: shop(code={n: 1}), "n is an output of the code"),
        (lambda: shop(code={d: e, e: 1}), "e is an output of the code"),
        (lambda: hcpn.time(hcpn.BOOL), "hcpn.INT or hcpn.REAL"),
        (lambda: random.exponential(0), "exponential needs a positive rate, not 0.0"),
        (lambda: random.discrete(1, 2.5), "discrete: 2.5 is not a colour of INT"),
        (lambda: random.ran(INT), "finite colour set"),
        (lambda: random.choice([]), "not empty"),
        (lambda: hcpn.if_(n > 0, delayed(n, 1), n), "delayed(n, 1) cannot be a part of a term. Put it outermost"),
        (lambda: hcpn.times(2, stamped(n, 1)), "stamped(n, 1) cannot be a part of a term"),
    ],
)
def test_a_slip_is_named(slip, message):
    with pytest.raises(hcpn.HcpnError, match=re.escape(message)):
        slip()


def test_a_run_and_its_replay_round_an_input_delay_alike():
    builder = hcpn.Builder()
    page = builder.module("Shop")
    early, due = page.place("early", JOB, stamped(1, 0.1 + 0.2)), page.place("due", JOB, stamped(1, 0.2))
    page.transition("first", inputs={early: delayed(n, 0.1)}, priority=1)
    page.transition("second", inputs={due: n})
    steps = hcpn.simulate(net := builder.build()).steps
    assert [(own.transition, own.time) for own in steps] == [("first", 0.2), ("second", 0.2)]
    assert list(map(hcpn.Simulator(net).fire, steps)) == list(steps)


@pytest.mark.parametrize(
    "net",
    [
        production_line(),
        shop([stamped(1, 0.5), 2], gives=[delayed(n, 2), delayed(7, 0.5), stamped(8, 1), 9], delay=2),
        shop(stamped(1, 10), delayed(n, 3), hcpn.time() + hcpn.step(), delay=random.ran(hcpn.Int("DIE", 1, 6))),
        shop([1, 2, 3], gives=total.value, code={d: random.choice([4, 9]), total: total.value + d, e: d}, delay=e),
        shop(stamped(random.discrete(1, 9), random.poisson(3)), delay=hcpn.val("lag", random.normal(5, 1))),
        shop(delay=2, real_time=True),
    ],
)
def test_a_net_from_python_survives_a_cpn_file(net, tmp_path):
    hcpn.write(net, tmp_path / "net.cpn")
    copy = hcpn.read(tmp_path / "net.cpn")
    assert copy.real_time == net.real_time
    for seed in range(3):
        ours, theirs = (hcpn.simulate(own, seed=seed, max_steps=40) for own in (net, copy))
        assert (list(ours.final.values()), ours.time) == (list(theirs.final.values()), theirs.time)
