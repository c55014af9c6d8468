import operator
import pickle
import random
from dataclasses import replace

import pytest
from philosophers import philosophers
from protocol import protocol
from support.random_nets import POINTS, mutated, random_ensemble

import boosting
import hcpn
from hcpn import BOOL, INT, REAL, UNIT, Module, Multiset, Net, Place, Simulator, Substitution, Variable
from hcpn.semantics.firing import BindingElement, enabled

n, m = Variable("n", INT), Variable("m", INT)


def page():
    builder = hcpn.Builder()
    return builder, builder.module("Page")


def bindings_of(builder):
    return sorted(tuple(element.binding.values()) for element in Simulator(builder.build()).enabled())


def test_patterns_share_their_variables_and_their_tokens():
    builder, top = page()
    pairs = top.place("pairs", hcpn.Product("PAIR", [INT, INT]), [(1, 2), (2, 2), (3, 4)])
    numbers = top.place("numbers", INT, [2, 4, 4])
    top.transition("t", inputs={pairs: (n, m), numbers: hcpn.times(2, m)})
    assert bindings_of(builder) == [(4, 3)]


def test_two_variables_cannot_take_one_token():
    builder, top = page()
    top.transition("t", inputs={top.place("p", INT, [1, 2, 2]): [n, m]})
    assert bindings_of(builder) == [(1, 2), (2, 1), (2, 2)]


def test_a_guard_binds_and_a_free_variable_ranges_over_its_colours():
    builder, top = page()
    coin, place = Variable("coin", BOOL), top.place("p", INT, 3)
    top.transition("t", guard=m == n * 2, inputs={place: n}, outputs={place: hcpn.if_(coin, m, 0)})
    assert bindings_of(builder) == [(False, 6, 3), (True, 6, 3)]


def test_a_variable_takes_only_its_own_colours():
    builder, top = page()
    top.transition("t", inputs={top.place("p", INT, [1, 9]): Variable("die", hcpn.Int("DIE", 1, 6))})
    assert bindings_of(builder) == [(1,)]


def test_a_computed_input_must_be_there():
    builder, top = page()
    top.transition("t", inputs={top.place("p", INT, [1, 2, 5]): [n, n + 1]})
    assert bindings_of(builder) == [(1,)]


def test_a_false_guard_item_spares_an_undefined_one():
    builder, top = page()
    queue = hcpn.List("QUEUE", INT)
    items = Variable("items", queue)
    place = top.place("p", queue, Multiset([(), (7, 8)]))
    top.transition("t", guard=[n == hcpn.head(items), items != []], inputs={place: items})
    assert bindings_of(builder) == [((7, 8), 7)]


def test_inhibitor_reset_and_priority():
    builder, top = page()
    stock, done = top.place("stock", INT, [1, 2]), top.place("done", UNIT)
    go = top.place("go", UNIT, ())
    top.transition("sell", inputs={stock: n})
    top.transition("clear", inputs={go: ()}, resets=[stock], outputs={stock: 9}, priority=100)
    top.transition("close", inhibitors=[stock, done], outputs={done: ()})
    for seed in range(3):
        trace = hcpn.simulate(builder.build(), seed=seed)
        assert [(step.transition, step.binding) for step in trace.steps] == [
            ("clear", {}),
            ("sell", {"n": 9}),
            ("close", {}),
        ]
    with pytest.raises(hcpn.FiringError, match="not enabled"):
        Simulator(builder.build()).fire(BindingElement("sell", {"n": 1}))


def test_a_step_that_fails_changes_nothing():
    builder, top = page()
    place = top.place("p", hcpn.Int("DIE", 1, 6), 6)
    top.transition("t", inputs={place: n}, outputs={place: n + 1})
    simulator = Simulator(builder.build())
    with pytest.raises(hcpn.FiringError, match="transition t: p cannot hold 7"):
        simulator.step()
    assert simulator.marking["p"] == {6: 1}


def test_the_two_zeros_are_one_colour_and_nan_is_none():
    builder, top = page()
    r, source, target = Variable("r", REAL), top.place("source", REAL, -0.0), top.place("target", REAL)
    top.transition("t", inputs={source: r}, outputs={target: r / r + 1.0 / r})
    assert repr(list(Simulator(builder.build()).marking["source"])) == "[0.0]"
    with pytest.raises(hcpn.FiringError, match="cannot hold nan"):
        hcpn.simulate(builder.build())


@pytest.mark.parametrize(("colour", "start", "grow"), [(hcpn.STRING, "a", operator.add), (INT, 2, operator.mul)])
def test_a_value_that_doubles_in_size_meets_a_limit(colour, start, grow):
    builder, top = page()
    value, place = Variable("value", colour), top.place("p", colour, start)
    top.transition("t", inputs={place: value}, outputs={place: grow(value, value)})
    with pytest.raises(hcpn.LimitError):
        hcpn.simulate(builder.build())


def test_instances_have_their_own_places_but_share_sockets_and_fusion_sets():
    flat = protocol().flat
    position = flat.place_position
    assert position("forward/Out") == position("B") == position("receiver/In") != position("back/Out")
    assert position("forward/Budget") == position("back/Budget")
    assert position("forward/Lost") == position("back/Lost") == position("sender/Timeout")


def test_a_port_takes_its_sockets_marking():
    inner = Module("Inner", [Place("port", INT, hcpn.term(1), port="io")])
    outer = Module(
        "Outer", [Place("socket", INT, hcpn.term(2))], [], [Substitution("use", "Inner", [("port", "socket")])]
    )
    assert dict(Simulator(Net([outer, inner])).marking) == {"socket": Multiset([2])}


def nested(count, instances):
    uses = [[Substitution(f"use{i}", f"M{level + 1}", []) for i in range(instances)] for level in range(count)]
    return [Module(f"M{level}", substitutions=below) for level, below in enumerate([*uses, []])]


def user_of(inner_place, *sockets):
    use = Substitution("use", "Inner", sockets)
    return [Module("Outer", [Place("socket", INT)], [], [use]), Module("Inner", [inner_place])]


def with_transition(*arcs, guard=()):
    return [Module("Page", [Place("p", INT)], [hcpn.Transition("t", guard, arcs)])]


@pytest.mark.parametrize(
    ("modules", "complaint"),
    [
        (lambda: with_transition(hcpn.Arc("p", "output", n)), "transition t: nothing binds the variable n"),
        (lambda: with_transition(hcpn.Arc("q", "input", n)), "no place 'q'"),
        (lambda: with_transition(hcpn.Arc("p", "input", hcpn.term(1.0))), "carries REAL, but the place holds INT"),
        (lambda: with_transition(hcpn.Arc("p", "input", n), guard=(n,)), "not a term of BOOL"),
        (lambda: with_transition(hcpn.Arc("p", "input", n), guard=(Variable("n", BOOL),)), "declarations are named n"),
        (lambda: [Module("Page", [Place("p", INT), Place("p", INT)])], "2 nodes named p"),
        (lambda: [Module("Page", [Place("p", hcpn.Int("DIE", 1, 6), hcpn.term(7))])], "initial marking of p"),
        (lambda: [Module("Page", [Place("p", INT, hcpn.term(1), fusion="F"), Place("q", INT, fusion="F")])], "differ"),
        (lambda: [Module("Page", [Place("p", INT, fusion="F"), Place("q", REAL, fusion="F")])], "hold INT and REAL"),
        (lambda: user_of(Place("port", INT, port="in")), "one socket for each port"),
        (lambda: user_of(Place("port", hcpn.Int("DIE", 1, 6), port="in"), ("port", "socket")), "holds DIE"),
        (lambda: [Module("A", substitutions=[Substitution("a", "A", [])])], "contain each other"),
        (lambda: nested(1, 1)[:1], "no module 'M1'"),
        (lambda: nested(2000, 1), "levels"),
        (lambda: nested(60, 2), "nodes once its modules are instantiated"),
    ],
)
def test_an_ill_formed_net_is_refused_as_it_is_built(modules, complaint):
    with pytest.raises(hcpn.HcpnError, match=complaint):
        Net(modules())


def test_the_builder_names_the_element_at_fault():
    builder, top = page()
    place = top.place("p", INT)
    with pytest.raises(hcpn.ColourError, match=r"module Page, transition t: 1\.5 is not a colour of INT"):
        top.transition("t", outputs={place: 1.5})
    with pytest.raises(hcpn.NetError, match="use a port or a fusion set"):
        builder.module("Other").transition("t", inputs={place: n})


def test_an_edit_gives_a_new_net():
    net = philosophers()
    edited = net.with_transition("Table", replace(net.module("Table").transition("Put"), priority=1))
    assert net == philosophers() == pickle.loads(pickle.dumps(net)) != edited
    assert hash(net) == hash(philosophers())


def test_a_model_is_answered_with_to_net():
    with pytest.raises(hcpn.NetError, match="to_net"):
        hcpn.simulate(random_ensemble(random.Random(0)))


def test_one_seed_gives_one_trace_and_it_reads_well():
    texts = [str(hcpn.simulate(philosophers(), seed=seed, max_steps=20)) for seed in (1, 1, 2)]
    assert texts[0] == texts[1] != texts[2]
    assert " 1  Take  <p = ph(" in texts[0]
    assert "Marking after 20 steps (the net can go on)" in texts[0]


@pytest.mark.parametrize("seed", range(60))
def test_the_indexed_simulator_enables_what_the_plain_rule_does(seed):
    choose = random.Random(seed)
    net = [protocol(), philosophers()][seed] if seed < 2 else mutated(boosting.to_net(random_ensemble(choose)), choose)
    marking = {} if seed < 2 else {"P_in": (choose.choice(POINTS), choose.choice(POINTS))}
    simulator = Simulator(net, marking=marking, seed=seed)
    for _ in range(20):
        plain = [BindingElement.of(*element) for element in enabled(net.flat.transitions, simulator.marking.tokens)]
        assert sorted(map(repr, simulator.enabled())) == sorted(map(repr, plain))
        try:
            simulator.step()
        except hcpn.FiringError:
            break


@pytest.mark.parametrize("stages", [5, 200])
def test_a_step_tries_one_rule_however_many_there_are(stages, monkeypatch):
    rules = [boosting.Rule([("x", ">", i), ("x", "<=", i + 1)], 1.0) for i in range(-10, 10)]
    net = boosting.to_net(boosting.Ensemble(["x"], [boosting.Channel(0.0, [rules] * stages)]))
    tried, plain = [], hcpn.semantics.engine.plain.bindings
    monkeypatch.setattr(hcpn.semantics.engine.plain, "bindings", lambda *args: tried.append(args) or plain(*args))
    steps = hcpn.simulate(net).steps
    assert len(steps) == stages + 2
    assert stages <= len(tried) <= len(steps) + 2


def with_free_variables(size, guard):
    builder, free = hcpn.Builder(), [hcpn.Variable(name, hcpn.Int("WIDE", 1, size)) for name in "abcd"]
    page = builder.module("Page")
    page.transition("t", guard=guard(*free), outputs={page.place("p", hcpn.INT): sum(free[1:], free[0])})
    return hcpn.Simulator(builder.build())


def test_the_guard_prunes_free_variables_one_by_one():
    simulator = with_free_variables(100, lambda a, b, c, d: [a < 3, b < a, c > 99, 6 // (d - 1) > 2, d > 1])
    assert [tuple(element.binding.values()) for element in simulator.enabled()] == [(2, 1, 100, 2), (2, 1, 100, 3)]


def test_too_many_combinations_of_free_variables_are_refused():
    with pytest.raises(hcpn.LimitError, match="transition t: its free variables have more than"):
        with_free_variables(4000, lambda a, b, c, d: a + b + c + d < 5).enabled()
