"""The plain firing rule with time, on nets whose runs are worked out by hand."""

import pytest

import hcpn
import verification
from hcpn import INT, Arc, Module, Multiset, Net, Place, Transition, term
from hcpn.net.modules import Code
from hcpn.semantics.timed import Need, ready_at, takings
from hcpn.terms.basis import builtin

JOB = hcpn.Int("JOB", timed=True)
x, y = hcpn.Variable("x", JOB), hcpn.Variable("y", INT)


def at(*pairs):
    return sum(
        (hcpn.times(1, builtin("@", term(own), term(stamp))) for own, stamp in pairs[1:]),
        hcpn.times(1, builtin("@", *map(term, pairs[0]))),
    )


def run(initial, *transitions):
    places = [Place(name, JOB, initial.get(name)) for name in "abc"]
    return hcpn.simulate(Net([Module("M", places, transitions)]))


def test_delays_add_up_and_a_double_arc_is_a_lock():
    arcs = [Arc("a", "input", x), Arc("b", "double", term(0)), Arc("c", "output", x, term(100))]
    trace = run({"a": at((1, 0), (2, 1), (3, 20)), "b": term(0)}, Transition("t", (), arcs, delay=term(5)))
    assert [step.time for step in trace.steps] == [0, 5, 20]
    assert (trace.time, trace.dead) == (25, True)
    assert repr(trace.final) == "b: 1`0@25; c: 1`1@105 +++ 1`2@110 +++ 1`3@125"


def test_an_input_delay_takes_a_token_early_and_a_real_delay_makes_time_real():
    arcs = [Arc("a", "input", x, term(3)), Arc("b", "output", x, term(0.5))]
    assert run({"a": at((1, 10))}, Transition("t", (), arcs)).final["b"] == Multiset([(1, 7.5)])


def test_inhibitor_and_reset_arcs_see_only_ready_tokens():
    initial = {"a": at((1, 5)), "b": at((2, 9)), "c": at((3, 4), (4, 6))}
    trace = run(initial, Transition("t", (), [Arc("a", "input", x), Arc("b", "inhibitor"), Arc("c", "reset")]))
    assert (len(trace.steps), trace.final["c"], trace.time) == (1, Multiset([(4, 6)]), 9)


def test_a_code_segment_feeds_the_delay_and_the_outputs():
    code = Code(x * builtin("time") + builtin("step"), (y,))
    rule = Transition("t", (), [Arc("a", "input", x), Arc("b", "output", y)], delay=y, code=code)
    assert run({"a": at((7, 2))}, rule).final["b"] == Multiset([(15, 17)])
    with pytest.raises(hcpn.NetError, match="y is an output of the code"):
        Transition("t", y > 0, rule.arcs, code=code)


def test_every_choice_of_stamps_is_a_way_to_take_tokens():
    tokens = [Multiset([(7, 1), (7, 1), (7, 2), (7, 8), (6, 0)])]
    ways = takings([Need(0, 7, 1, 1), Need(0, 7, 1, 8)], tokens)
    assert sorted(sorted(way[0].items()) for way in ways) == [
        [((7, 1), 1), ((7, 2), 1)],
        [((7, 1), 1), ((7, 8), 1)],
        [((7, 1), 2)],
    ]


def test_a_token_is_ready_at_the_time_that_is_waited_for():
    pairs = [(stamp / 7, lead / 11) for stamp in range(1, 60) for lead in range(1, 30)]
    assert any(stamp - lead + lead < stamp for stamp, lead in pairs)
    assert all(ready_at(stamp, lead) + lead >= stamp for stamp, lead in pairs)


def test_an_analysis_that_knows_no_time_names_it():
    net = Net([Module("M", [Place("a", JOB, term(1))])])
    with pytest.raises(hcpn.NetError, match=r"time \(at place a of module M\)"):
        verification.invariants(net)
