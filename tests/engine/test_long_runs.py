"""How a run ends, what it keeps, and what a step costs."""

import copy
import pickle
import sys
from contextlib import contextmanager
from dataclasses import replace

import pytest
from support.memory import peak_of_streaming

import hcpn
from hcpn import INT, REAL, Multiset, Simulator, Variable, delayed, random, stamped
from hcpn.support.collector import paused_collector
from hcpn.support.progress import reporting_to, watched_by

JOB, PAIR = hcpn.Int("JOB", timed=True), hcpn.Product("PAIR", [INT, INT])
n, m, k, pair = Variable("n", INT), Variable("m", INT), Variable("k", INT), Variable("pair", PAIR)


def clock(delay=2, next_number=n + 1, **more):
    builder = hcpn.Builder()
    page = builder.module("Clock")
    count, log = page.place("count", JOB, 0), page.place("log", INT)
    page.transition("tick", inputs={count: n}, outputs={count: delayed(next_number, delay), log: n % 2}, **more)
    return builder.build()


@paused_collector()  # or the finalisers of what other tests left would be counted
def calls_a_step(size, inputs, guard=()):
    """`many` and `others` hold tokens that no step can take. A source puts in tokens that one can."""
    builder = hcpn.Builder()
    page, idle = builder.module("Page"), range(-size, 0)
    places = {
        "many": page.place("many", PAIR),
        "others": page.place("others", INT),
        "one": page.place("one", INT, 0),
        "jobs": page.place("jobs", JOB),
    }
    count = page.place("count", INT, 0)
    given = {count: n + 1, places["many"]: hcpn.times(2, (n, 0)), places["others"]: n, places["jobs"]: delayed(0, 1)}
    page.transition("source", guard=n < 100, inputs={count: n}, outputs=given)
    page.transition("t", guard=guard, inputs={places[name]: own for name, own in inputs.items()})
    marking = {
        "many": Multiset((2 * own, 2 * own - 1) for own in idle),
        "others": Multiset(2 * own + 1 - 4 * size for own in idle),
        "jobs": Multiset([*((0, own) for own in idle), *((own, 10**6 - own) for own in idle)]),
    }
    simulator, calls = Simulator(builder.build(), marking=marking), []
    for _ in range(20):  # builds the indexes
        simulator.step()
    sys.setprofile(lambda *_: calls.append(None))
    try:
        assert all(simulator.step() for _ in range(60))
    finally:
        sys.setprofile(None)
    return len(calls) / 60


@pytest.mark.parametrize(
    ("inputs", "guard"),
    [
        ({"many": pair}, ()),
        ({"many": (n, 0)}, ()),
        ({"many": (n, m)}, n >= 0),
        ({"many": hcpn.times(2, pair)}, ()),
        ({"many": (n, m), "one": m}, ()),
        ({"many": (n, m), "others": n}, ()),
        ({"many": pair, "others": k}, pair[0] == k),
        ({"many": (n, m), "one": k}, m % 2 == k),
        ({"many": pair, "one": pair[1]}, ()),
        ({"many": pair, "others": pair[0]}, ()),
        ({"many": pair, "others": k}, k > 1000),
        ({"jobs": n}, ()),
    ],
    ids=str,
)
def test_the_work_of_a_step_does_not_grow_with_the_tokens(inputs, guard):
    assert calls_a_step(1500, inputs, guard) < 1.5 * calls_a_step(30, inputs, guard)


def test_a_run_says_why_it_has_ended():
    ends = [hcpn.simulate(clock(), **limit) for limit in ({"max_steps": 3}, {"max_time": 7.5}, {"max_time": 8})]
    ends += [hcpn.simulate(clock(guard=n < 3), max_steps=steps) for steps in (3, 9)]
    ends += [hcpn.simulate(hcpn.with_monitor(clock(), "Late", stop_when=n == 1500, on="tick"))]
    assert [(len(own.steps), own.time, own.stopped_by, own.dead, own.breakpoint) for own in ends] == [
        (3, 4, "max_steps", False, None),
        (4, 7, "max_time", False, None),
        (5, 8, "max_time", False, None),
        (3, 6, "dead", True, None),
        (3, 6, "dead", True, None),
        (1501, 3000, "breakpoint", False, "Late"),
    ]
    assert "  4  @6  tick  <n = 3>" in str(ends[1])
    assert "Marking after 4 steps, at time 7 (the time is up)" in str(ends[1])


def test_a_run_whose_clock_stands_still_ends_too(monkeypatch):
    monkeypatch.setattr(hcpn.semantics.simulation, "_PATIENCE", 700)
    assert hcpn.simulate(clock(0), max_time=5).stopped_by == "max_steps"
    assert hcpn.simulate(clock(1), max_time=2000).stopped_by == "max_time"


@pytest.mark.parametrize("limit", [-1, float("nan"), float("inf"), "3"])
def test_a_wrong_time_limit_is_refused(limit):
    with pytest.raises(hcpn.NetError, match="max_time must be a finite number"):
        hcpn.simulate(clock(), max_time=limit)


def test_the_steps_of_a_long_run_are_made_again():
    net = hcpn.with_monitor(clock(random.exponential(1.0)), "Noise", observe=random.uniform(0.0, 1.0))
    trace, whole = (hcpn.simulate(net, seed=4, max_steps=1300, keep_steps=keep) for keep in (False, True))
    assert (type(whole.steps), type(trace.steps) is tuple) == (tuple, False)
    assert (trace.steps[-1], trace.steps[5], trace.steps[:3]) == (whole.steps[-1], whole.steps[5], whole.steps[:3])
    assert trace.steps[1200:] == whole.steps[1200:]
    assert trace == whole == pickle.loads(pickle.dumps(trace))
    assert "... 1,280 more" in trace.abridged()
    assert str(trace) == str(whole)


def test_a_long_run_and_a_loop_over_its_steps_take_no_more_memory():
    net = clock(next_number=(n + 1) % 7)
    assert peak_of_streaming(net, 4000) < 1.2 * peak_of_streaming(net, 2000)


def test_a_simulator_keeps_only_the_steps_that_its_seed_does_not_decide():
    simulator = Simulator(clock(random.discrete(1, 9)), seed=3)
    steps = [simulator.step() for _ in range(1100)]
    steps += [simulator.fire(simulator.enabled()[0]), simulator.step()]
    trace = simulator.trace
    assert (trace.steps == tuple(steps), type(trace.steps) is tuple) == (True, False)


@pytest.mark.parametrize("copied", [copy.deepcopy, lambda own: pickle.loads(pickle.dumps(own))])
def test_a_copy_of_a_simulator_goes_on_by_itself(copied):
    simulator = Simulator(clock(random.discrete(1, 9)), marking={"count": stamped(4, 9)})
    for _ in range(3):
        simulator.step()
    before, twin = simulator.trace, copied(simulator)
    assert (twin.trace, twin.step().binding, simulator.trace) == (before, {"n": 7}, before)


def test_a_run_with_a_python_function_is_never_made_again(monkeypatch):
    monkeypatch.setattr(hcpn.semantics.simulation, "MAX_KEPT", 0)
    seen = []
    net = clock(next_number=hcpn.PythonFunction(lambda own: seen.append(own) or own + 1, [INT], INT, name="next")(n))
    trace = hcpn.simulate(net, max_steps=1100)
    with pytest.raises(hcpn.LimitError, match="keep_steps=True"):
        list(trace.steps)
    assert (len(seen), trace.steps[-1].binding) == (1100, {"n": 1099})
    assert len(list(hcpn.simulate(net, max_steps=1100, keep_steps=True).steps)) == 1100


def test_a_run_reports_its_progress_and_can_be_stopped():
    reports = []

    @contextmanager
    def reporter(_, total):
        reports.append([total])
        yield reports[-1].append

    def interrupt(_):
        raise KeyboardInterrupt

    with reporting_to(reporter):
        hcpn.simulate(clock(), max_steps=1200)
        hcpn.simulate(clock(), max_time=3000)
    assert [(total, sum(parts), len(parts) > 2) for total, *parts in reports] == [
        (1200, 1200, True),
        (3000, 3000, True),
    ]
    with watched_by(interrupt), pytest.raises(KeyboardInterrupt):
        hcpn.simulate(clock(next_number=n), max_steps=10**9)


@pytest.mark.parametrize("tokens", [Multiset([(4, 9)]), stamped(4, 9), [stamped(4, 9)]], ids=repr)
def test_a_marking_has_stamps(tokens):
    assert hcpn.simulate(clock(), marking={"count": tokens}, max_steps=1).final["count"] == {(5, 11): 1}


@pytest.mark.parametrize("tokens", [Multiset([(4, 0.5)]), stamped(4, 0.5)], ids=repr)
def test_a_real_stamp_is_refused_in_whole_time(tokens):
    with pytest.raises(hcpn.NetError, match="the net's time is whole"):
        Simulator(clock(), marking={"count": tokens})


@pytest.mark.parametrize(
    ("forged", "complaint"),
    [
        ({"time": 1}, "the clock does not stop there"),
        ({"time": 9}, "tick comes first, at 3"),
        ({"binding": {"n": 9}}, "not enabled"),
        ({"binding": {}}, "not enabled"),
        ({"taken": {"count": Multiset([(4, 2)])}}, "cannot take those tokens"),
        ({"taken": {"count": Multiset([(4, 3), (7, 9)])}}, "cannot take those tokens"),
        ({"draws": ()}, "draws more values"),
    ],
)
def test_a_forged_step_does_not_replay(forged, complaint):
    net, marking = clock(random.discrete(1, 5)), {"count": Multiset([(4, 3), (7, 9)])}
    step, simulator = Simulator(net, marking=marking).step(), Simulator(net, marking=marking)
    with pytest.raises(hcpn.FiringError, match=complaint):
        simulator.fire(replace(step, **forged))
    assert simulator.fire(step) == step


def test_looking_at_a_run_does_not_change_it():
    net = clock(random.discrete(1, 5), guard=random.discrete(0, 99) > 0)
    simulator = Simulator(net, seed=2)
    while simulator.trace.dead is False and len(simulator.trace.steps) < 30:
        simulator.step()
    assert simulator.trace.steps == hcpn.simulate(net, seed=2, max_steps=30).steps


@pytest.mark.parametrize(("item", "complaint"), [(3.0, None), (float("inf"), "cannot hold")])
def test_a_list_is_checked_where_it_grows(item, complaint):
    builder, reals = hcpn.Builder(), hcpn.List("REALS", REAL)
    page, items, x = builder.module("Page"), Variable("items", reals), Variable("x", REAL)
    queue, source = page.place("queue", reals, []), page.place("source", REAL, [1.0, 2.0, item])
    page.transition("t", inputs={queue: items, source: x}, outputs={queue: items + hcpn.term([-(x - x)])})
    for seed in range(4):
        if complaint:
            with pytest.raises(hcpn.FiringError, match=f"transition t: queue {complaint}"):
                hcpn.simulate(builder.build(), seed=seed)
        else:
            assert repr(list(hcpn.simulate(builder.build(), seed=seed).final["queue"])) == "[(0.0, 0.0, 0.0)]"
