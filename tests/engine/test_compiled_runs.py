"""Long runs, which change over to the compiled walk, against the plain firing rule."""

import pickle
import subprocess
import sys
from collections import Counter
from contextlib import nullcontext
from itertools import pairwise

import pytest
from support.memory import peak_of_streaming
from support.small_nets import EVERYTHING, plain_net, random_net

import hcpn
from hcpn import INT, BindingElement, Multiset
from hcpn.semantics import firing, simulation
from hcpn.semantics.engine import long_runs
from hcpn.semantics.unfolded import walk
from hcpn.semantics.unfolded.unfolding import unfold
from hcpn.support.progress import reporting_to, watched_by

n = hcpn.Variable("n", INT)
LOOP = plain_net({"a": 2, "b": 0}, there=("a", "b"), back=("b", "a"), stay=("a", "a"))


@pytest.fixture(autouse=True)
def walked(monkeypatch):
    """Change over after two steps. The list has the number of steps that each call of the kernel made."""
    monkeypatch.setattr(long_runs, "CHANGE_OVER", 2)
    monkeypatch.setattr(long_runs, "LONG", 10)
    monkeypatch.setattr(long_runs, "_MAX_WORK", 20_000)
    counts, run = [], walk.Walk.run

    def counted(self, count):
        fired = run(self, count)
        counts.append(len(fired))
        return fired

    monkeypatch.setattr(walk.Walk, "run", counted)
    return counts


def counter(following, **options):
    builder = hcpn.Builder()
    page = builder.module("Counter")
    count = page.place("count", INT, 0)
    page.transition("tick", inputs={count: n}, outputs={count: following}, **options)
    return builder.build()


def check_run(net, trace):
    flat, tokens = net.flat, trace.initial.tokens
    for step in trace.steps:
        changed = firing.occur(flat, *firing.resolve(flat, step, tokens), tokens)
        assert step.changes == {flat.places[p].name: own for p, own in changed.items() if own != tokens[p]}
        tokens = tuple(changed.get(place, own) for place, own in enumerate(tokens))
    assert tokens == trace.final.tokens
    assert trace.dead == (trace.stopped_by == "dead") == (not firing.enabled(flat.transitions, tokens))


def test_every_step_is_one_of_the_plain_rule_and_dead_means_dead(walked):
    endings = Counter()
    for seed in range(300):
        net = random_net(seed, ("inhibitors", "priorities") if seed % 3 else EVERYTHING[:3])
        walked.clear()
        trace = hcpn.simulate(net, seed=seed, max_steps=25)
        check_run(net, trace)
        endings[trace.stopped_by] += sum(walked) > 0
    assert min(endings["dead"], endings["max_steps"]) > 20


def test_the_walk_draws_a_transition_and_then_a_binding_uniformly():
    builder = hcpn.Builder()
    page = builder.module("Page")
    many = page.place("many", INT, [0, 0, 0, 0, 1, 2, 3])
    for name, guard in {"all": (), "one": n == 1, "none": n < 0}.items():
        page.transition(name, guard=guard, reads={many: n})
    page.transition("twice", reads={many: hcpn.times(2, n)}, guard=n > 0)
    unfolding = unfold(builder.build().flat)
    fired = [unfolding.transitions[position] for position in walk.Walk(unfolding, 0).run(40_000)]
    shares = {(0, value): 1 / 8 for value in range(4)} | {(1, 1): 1 / 2}
    pairs = {(a, b): 40_000 * shares[a] * shares[b] for a in shares for b in shares}
    assert Counter(pairwise((own.origin, own.binding[n]) for own in fired)) == pytest.approx(pairs, rel=0.15)


def test_a_seed_gives_one_run_however_it_is_read_or_cut(walked):
    trace, whole = (hcpn.simulate(LOOP, seed=1, max_steps=1500, keep_steps=keep) for keep in (False, True))
    assert sum(walked) == 2 * 1498
    assert trace == whole == pickle.loads(pickle.dumps(trace))
    assert trace.steps[-1] == whole.steps[-1]
    assert hcpn.simulate(LOOP, seed=1, max_steps=700).steps == whole.steps[:700]
    assert hcpn.simulate(LOOP, seed=2, max_steps=700).steps[2:] != whole.steps[2:700]


def test_the_walk_starts_from_the_given_marking(walked):
    net = counter(n - 1, guard=n > 0)
    trace = hcpn.simulate(net, marking={"count": [40, 7]}, max_steps=100)
    assert (sum(walked), trace.stopped_by, trace.final["count"]) == (45, "dead", Multiset([0, 0]))


@pytest.mark.parametrize(
    "net", [counter(n + 1 + 0 * (1 // (20 - n))), counter(n + 1, guard=[n < 30, 1 // (20 - n) < 5])]
)
def test_an_error_is_that_of_the_firing_rule(net, walked):
    with pytest.raises(hcpn.FiringError) as plain:
        hcpn.Simulator(net, marking={"count": 20}).fire(BindingElement("tick", {"n": 20}))
    assert hcpn.simulate(net, max_steps=20).final["count"] == {20: 1}
    with pytest.raises(hcpn.FiringError) as compiled:
        hcpn.simulate(net, max_steps=100)
    assert (str(compiled.value), walked) == (str(plain.value), [18, 18])


def test_an_error_binding_that_is_drawn_is_not_drawn_again():
    builder = hcpn.Builder()
    page = builder.module("Page")
    count = page.place("count", INT, 0)
    page.transition("tick", guard=n < 9, inputs={count: n}, outputs={count: n + 1})
    page.transition("fail", guard=n == 5, inputs={count: n}, outputs={count: 1 // (n - 5)})
    net, failures = builder.build(), 0
    for seed in range(200):
        try:
            hcpn.simulate(net, seed=seed, max_steps=20)
        except hcpn.FiringError:
            failures += 1
    assert failures == pytest.approx(100, abs=20)


@pytest.mark.parametrize(("initial", "in_kernel"), [(walk.MAX_COUNT - 10, 9), (2**64, 0)])
def test_a_count_that_outgrows_the_kernel_goes_on_in_python(initial, in_kernel, walked):
    net = plain_net({"a": 0}, grow=("a", "aa"))
    trace = hcpn.simulate(net, marking={"a": Multiset({(): initial})}, max_steps=1200)
    assert (sum(walked), trace.final["a"]) == (in_kernel, {(): initial + 1200})
    check_run(net, trace)


def test_a_walk_that_tries_too_many_bindings_goes_on_in_python(monkeypatch, walked):
    monkeypatch.setattr(long_runs, "_MAX_WORK", 200_000)
    builder = hcpn.Builder()
    page = builder.module("Page")
    many, lock = page.place("many", INT, Multiset(range(3000))), page.place("lock", hcpn.UNIT, ())
    held = page.place("held", hcpn.UNIT)
    page.transition("take", reads={many: n}, inputs={lock: ()}, outputs={held: ()}, priority=1)
    page.transition("give", inputs={held: ()}, outputs={lock: ()})
    trace = hcpn.simulate(builder.build(), max_steps=10_000)
    assert 0 < sum(walked) < 9000
    assert (len(trace.steps), trace.final["lock"].size, trace.final["many"].size) == (10_000, 1, 3000)


@pytest.mark.parametrize(
    "net",
    [
        counter(n + 1),
        counter(hcpn.random.discrete(0, 3)),
        counter("List.foldl op+ 0 [n, 1] mod 3"),
        hcpn.with_monitor(counter(n), "Seen", observe=n, on="tick"),
        plain_net({"a": 1, "b": 0}, fill=("a", "ab"), clear=("a", "a", {"resets": "b"})),
    ],
)
def test_what_the_kernel_cannot_run_stays_in_python(net, walked):
    assert hcpn.simulate(net, max_steps=30).steps[:9] == hcpn.simulate(net, max_steps=9).steps
    assert not walked


def test_a_loop_over_the_steps_takes_no_more_memory(monkeypatch):
    monkeypatch.setattr(simulation, "_COMPILED_BATCH", 500)
    hcpn.simulate(LOOP, max_steps=10)
    assert peak_of_streaming(LOOP, 4000) < 1.2 * peak_of_streaming(LOOP, 2000)


def test_the_walk_reports_its_progress_and_can_be_stopped(walked):
    parts = []

    def interrupt(_):
        if sum(walked) > 200_000:
            raise KeyboardInterrupt

    with reporting_to(lambda *_: nullcontext(parts.append)):
        hcpn.simulate(LOOP, max_steps=100_000)
    assert (sum(parts), max(parts)) == (100_000, simulation._COMPILED_BATCH)
    with watched_by(interrupt), pytest.raises(KeyboardInterrupt):
        hcpn.simulate(LOOP, max_steps=10**12)


def test_a_run_that_ends_early_never_imports_numba():
    script = "import hcpn, pickle, sys; hcpn.simulate(pickle.load(sys.stdin.buffer), max_steps=10**9)"
    command = [sys.executable, "-c", f"{script}; assert 'numba' not in sys.modules"]
    subprocess.run(command, input=pickle.dumps(counter(n + 1, guard=n < 2000)), check=True)
