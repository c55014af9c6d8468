"""Every entry that takes a net, with every trait: it treats the trait exactly, or names it and gives no verdict."""

from dataclasses import replace
from pathlib import Path

import pytest

import boosting
import hcpn
import verification
from boosting.compiler.sources import with_sample
from hcpn import INT, Arc, Code, NetError, Place
from hcpn.net.monitors import Monitor, Reaction
from hcpn.net.traits import obstacle_in
from hcpn.terms.references import RunValue

RULES = [boosting.Rule([("age", "<", 65)], -1.0), boosting.Rule([("age", ">=", 65)], 1.0)]
STUMP = boosting.Ensemble(["age"], [boosting.Channel(0.0, [RULES])], classes=["no", "yes"])
MODEL = boosting.to_net(STUMP)
N, M, LIMIT = hcpn.Variable("count", INT), hcpn.Variable("result", INT), hcpn.Reference("limit", 2)
DIE, ROWS = hcpn.random.discrete(1, 6), [[30.0]]


def counter(host, guard=N < 2, given=N + 1, colour=INT, initial=0, declared=(), monitors=(), **more):
    """The host with a counter beside it, or the counter alone."""
    place = Place("counted", colour, hcpn.times(1, initial))
    tick = hcpn.Transition("tick", guard, (Arc("counted", "input", N), Arc("counted", "output", given)), **more)
    host = host or hcpn.Net([hcpn.Module("Top", (place,))])
    net = host.with_place(top := host.tops[0].name, place).with_transition(top, tick)
    return hcpn.Net(net.modules, [*net.declarations, *declared], monitors=monitors)


#: The words that name each trait, and the counter that has it. With these, the counter has three states.
EXACT = {
    "time": {"colour": hcpn.Int("TIMED", timed=True), "delay": hcpn.term(3)},
    "a code segment": {"code": Code(N + 1, (M,)), "given": M},
    "a reference": {"guard": LIMIT.value > N, "initial": LIMIT.value - 2},
}
INEXACT = [
    ("a random function", {"given": N + DIE}),
    ("a random function", {"initial": DIE}),
    ("a random function", {"guard": hcpn.val("drawn", DIE) > N}),
    ("a random function", {"guard": hcpn.Reference("drawn", DIE).value > N}),
    ("an assignment", {"guard": LIMIT.value > N, "code": Code(LIMIT.assign(1))}),
    ("runs at the start", {"guard": LIMIT.value > N, "declared": [RunValue("setup", LIMIT.assign(1))]}),
    (
        "monitor Meddler",
        {
            "guard": LIMIT.value > N,
            "monitors": [Monitor("Meddler", "user defined", (), (Reaction(None, value=LIMIT.assign(1)),))],
        },
    ),
    ("the Python function following", {"given": hcpn.PythonFunction(lambda n: n + 1, [INT], INT, "following")(N)}),
    ("the count of steps", {"given": hcpn.step()}),
    ("the clock in a guard", {"guard": hcpn.time() < 2}),
]
EVERY = [*EXACT.items(), *INEXACT]

REFUSING = [
    verification.invariants,
    lambda net: verification.certify(net, "proof"),
    lambda net: verification.export(net, "out.pnml", dialect="pt"),
    lambda net: verification.export(net, "out.pnml", dialect="symmetric"),
    lambda net: verification.audit(net, "wanted.toml"),
    lambda net: verification.compare(net, MODEL),
    lambda net: verification.compare(MODEL, net),
    lambda net: verification.never(net, "yes"),
    lambda net: verification.monotone(net, "age"),
    lambda net: verification.fair(net, ["age"]),
    lambda net: verification.robust(net, ROWS, 1.0),
    verification.reachable_labels,
    verification.score_range,
    verification.dead_rules,
    *(
        lambda net, entry=entry: entry(net, ROWS)
        for entry in (
            *(verification.reasons, verification.smallest_change, verification.unused_rules),
            *(boosting.predict, boosting.predict_proba, boosting.scores, boosting.explain),
        )
    ),
]
REFUSING_COMMANDS = [
    "audit net.cpn wanted.toml",
    "certify net.cpn -o proof",
    "export net.cpn -o out.pnml --dialect pt",
    "explore net.cpn --invariants",
    "predict net.cpn rows.csv",
    "explain net.cpn rows.csv",
    "robust net.cpn rows.csv --eps 1",
    "labels net.cpn",
    "range net.cpn",
    "monotone net.cpn age",
    "fair net.cpn age",
    "compare net.cpn net.cpn",
    "rules net.cpn",
]


@pytest.fixture
def ask(command, monkeypatch):
    """Runs a command on a net, which may be one that no file can hold."""
    Path("wanted.toml").write_text('[[require]]\nname = "Never"\nnever = "yes"\n')
    Path("rows.csv").write_text("age\n30\n")
    hcpn.write(MODEL, "net.cpn")

    def run(net, *words):
        monkeypatch.setattr(hcpn, "read", lambda *_, **__: net)
        status, *texts = command(*words)
        return status, " ".join("".join(texts).split())

    return run


@pytest.mark.parametrize(("words", "changes"), EVERY)
def test_a_question_about_inputs_is_refused_or_unknown(words, changes, ask):
    net = with_sample(counter(MODEL, **changes), [70.0])
    for entry in REFUSING:
        with pytest.raises(NetError, match=words):
            entry(net)
    for report in (verification.verify(net), verification.verify(net, STUMP)):
        assert all(own.status == "unknown" and words in own.reason for own in report.properties)


@pytest.mark.parametrize(("words", "changes"), [EVERY[0], INEXACT[0]])
def test_so_it_is_by_the_commands(words, changes, ask):
    net = counter(MODEL, **changes)
    for line in REFUSING_COMMANDS:
        status, text = ask(net, line)
        assert (status, words in text) == (2, True), line
    assert [ask(net, line)[0] for line in ("verify net.cpn", "report net.cpn -o net.html")] == [3, 3]
    assert {path.name for path in Path().iterdir()} == {"wanted.toml", "rows.csv", "net.cpn", "net.html"}


@pytest.mark.parametrize(("words", "changes"), INEXACT)
def test_no_state_space_is_made_of_one_sample(words, changes, ask):
    net = counter(None, **changes)
    for entry in (verification.explore, lambda net: verification.check(net, "counted <= 1")):
        with pytest.raises(NetError, match=words):
            entry(net)
    assert all(own.status == "unknown" and words in own.reason for own in verification.verify(net).properties)
    assert [ask(net, *line)[0] for line in (["explore net.cpn"], ["check net.cpn", "true"])] == [2, 2]


@pytest.mark.parametrize("changes", EXACT.values())
def test_time_pure_code_and_constant_references_have_a_state_space(changes, ask):
    net = counter(None, **changes)
    assert verification.explore(net).states == 3
    assert verification.check(net, "AF counted[2] = 1", "counted[0] = 1 and enabled(tick)").ok
    assert verification.verify(net)["deterministic"].ok
    doubling = counter(None, **(changes | {"given": hcpn.times(2, changes.get("given", N + 1))}))
    assert ask(doubling, "report net.cpn -o net.html")[0] == 1
    assert verification.verify(doubling)["safe"].counterexample.draw("fault.svg")


def test_what_the_net_does_not_use_is_no_obstacle():
    other = hcpn.Reference("other", DIE)
    watcher = Monitor("Watcher", "user defined", (), (Reaction(None, value=other.assign(hcpn.step())),))
    net = counter(None, guard=LIMIT.value > N, declared=[RunValue("setup", other.assign(1))], monitors=[watcher])
    assert verification.explore(net).states == 3
    assert obstacle_in(counter(None, monitors=[replace(watcher, name="Alone")])) is None


def test_a_colour_set_cannot_depend_on_the_run():
    with pytest.raises(hcpn.ColourError, match="is_low"):
        hcpn.Subset("LOW", INT, hcpn.Function("is_low", [N], N < DIE))
