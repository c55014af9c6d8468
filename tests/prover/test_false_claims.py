"""Every kind of claim, made with every plausible argument about every prefix of the runs of sound nets.

The nets are proved, so no claim is true, and none may be confirmed.
"""

import itertools
import math
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial

import pytest
from support.constructions import carried, chained, stumps
from support.hand_written import STUMP, STUMP_ON_MISSING, STYLES, STYLES_ON_MISSING

import hcpn
from boosting import Channel, Ensemble, Rule, to_net
from boosting.compiler.signature import Features
from boosting.model.scoring import predictions
from hcpn import INT, REAL, Variable
from hcpn.stages.roles import Roles
from verification import verify
from verification.conformance import mismatch
from verification.conformance.wiring import wire
from verification.counterexamples import claims
from verification.counterexamples.evidence import Run, confirmed, replayed
from verification.proof.subject import Subject

x, s, k = Variable("x", REAL), Variable("s", REAL), Variable("k", INT)


def staged(counter, *stages):
    """Stages that share an input, a score and a counter. A rule is its guard, and its next score and counter."""
    builder = hcpn.Builder()
    top = builder.module("top")
    shared = top.place("row", REAL, 0.0, port="in"), top.place("score", REAL, 0.0), top.place("turn", counter.colour, 0)
    result = top.place("result", REAL, port="out")
    top.transition("end", guard=counter == 9, inputs={shared[1]: s, shared[2]: counter}, outputs={result: s})
    for number, rules in enumerate(stages):
        page = builder.module(f"stage{number}")
        row, score, turn = ports = [page.place(own.name, own.colour, port="io") for own in shared]
        for i, (guard, total, target) in enumerate(rules):
            arcs = {"reads": {row: x}, "inputs": {score: s, turn: counter}, "outputs": {score: total, turn: target}}
            page.transition(f"r{i}", guard=guard, **arcs)
        top.substitution(page.name, page, dict(zip(ports, shared, strict=True)))
    return builder.build()


def split(is_due, targets, value=x):
    return [([is_due, value <= 0.5], s - 1.0, targets[0]), ([is_due, value > 0.5], s + 2.0, targets[-1])]


def one_guard_item():
    due = hcpn.Function("due", [k, x], (k == 1) & (x <= 0.5))
    return staged(k, split(k == 0, [1]), [(due(k, x), s + 1.0, 9), ((k == 1) & (x > 0.5) | (k == 77), s, 9)])


def stored_threshold():
    builder, limit = hcpn.Builder(), Variable("limit", REAL)
    top, page = builder.module("top"), builder.module("stage")
    row, result = page.place("row", REAL, port="in"), page.place("result", REAL, port="out")
    arcs = {"inputs": {row: x}, "reads": {page.place("store", REAL, 3.0): limit}}
    page.transition("low", guard=x <= limit, outputs={result: 1.0}, **arcs)
    page.transition("high", guard=x > limit, outputs={result: 2.0}, **arcs)
    sockets = {row: top.place("row", REAL, port="in"), result: top.place("result", REAL, port="out")}
    top.substitution("stage", page, sockets)
    return builder.build()


def decided_on_a_page():
    builder = hcpn.Builder()
    top = builder.module("top")
    places = top.place("row", REAL, port="in"), top.place("score", REAL), top.place("label", hcpn.BOOL, port="out")
    for name, sockets, values in [("tree", places[:2], (-1.0, 2.0)), ("decision", places[1:], (False, True))]:
        page = builder.module(name)
        ports = page.place("given", REAL, port="in"), page.place("result", sockets[1].colour, port="out")
        for rule, guard, value in zip(("low", "high"), (x <= 0.5, x > 0.5), values, strict=True):
            page.transition(rule, guard=guard, inputs={ports[0]: x}, outputs={ports[1]: value})
        top.substitution(name, page, dict(zip(ports, sockets, strict=True)))
    return builder.build()


REGRESSOR = replace(stumps(1, 3), classes=None)
#: Each net, with its model if it has one.
SOUND = {
    "compiled": lambda: (to_net(stumps(1, 4)), stumps(1, 4)),
    "three classes": lambda: (to_net(stumps(3, 2)), stumps(3, 2)),
    "vector score": lambda: (to_net(stumps(3, 2, joint=True)), stumps(3, 2, joint=True)),
    "compact": lambda: (to_net(stumps(1, 3), compact=True), stumps(1, 3)),
    "missing values": lambda: (to_net(STUMP_ON_MISSING), STUMP_ON_MISSING),
    "copies handed on": lambda: (chained(stumps(1, 2)), stumps(1, 2)),
    "carried score": lambda: (carried(REGRESSOR), REGRESSOR),
    "closures": lambda: (STYLES["map and fold"](), STUMP),
    "patterns": lambda: (STYLES["record pattern"](), STUMP),
    "clauses": lambda: (STYLES_ON_MISSING["clauses"](), STUMP_ON_MISSING),
    "stored threshold": lambda: (stored_threshold(), None),
    "decided on a page": lambda: (decided_on_a_page(), None),
    "tested score": lambda: (staged(k, split(k == 0, [1]), split(k == 1, [9], value=s)), None),
    "forked counter": lambda: (
        staged(k, split(k == 0, [1, 2]), split((k == 1) | (k == 2), [3]), split(k == 3, [9])),
        None,
    ),
    "counter in an if": lambda: (
        staged(k, [(k == 0, s, hcpn.if_(x > 0.5, 1, 2))], split((k == 1) | (k == 2), [3]), split(k == 3, [9])),
        None,
    ),
    "one guard item": lambda: (one_guard_item(), None),
}


class Sound:
    """A proved net, its runs, and what a claim could name in it."""

    def __init__(self, net, model):
        report = verify(net, model)
        assert report.status == "proved", report
        self.net, self.model, self.input, self.output = net, model, report.input_place, report.output_place
        self.pages = [instance.path for instance in net.flat.instances]
        self.places = [place.name for place in net.flat.places]
        self.runs = [self._run(token, seed) for seed, token in enumerate(self._tokens())]
        self.prefixes = [replace(run, steps=run.steps[:n]) for run in self.runs for n in range(len(run.steps) + 1)]
        if model:
            self.wiring = wire(Subject(net, net.flat.cached(Roles)), model)

    def _tokens(self):
        if not self.model:
            return [0.25, 7.0]
        features = Features.of(self.net)
        low, high = ([start + column / 64 for column in range(len(features.names))] for start in (0.03, 7.5))
        lacking = [math.nan if optional else 4.0 for optional in features.optionals]
        return [features.token(row) for row in [low, high, *[lacking] * any(features.optionals)]]

    def _run(self, token, seed):
        return Run(token, hcpn.simulate(self.net, marking={self.input: hcpn.Multiset([token])}, seed=seed).steps)

    def cases(self, kind):
        if kind in (claims.Disordered, claims.Diverging):
            return [*([run] for run in self.runs), *itertools.product(self.runs, self.prefixes)]
        if kind is claims.Endless:
            return [[replace(run, loop_start=n)] for run in self.prefixes for n in (None, *range(len(run.steps) + 1))]
        return [[run] for run in self.prefixes]


@cache
def sound(name):
    return Sound(*SOUND[name]())


PATHS = [(), (0,), (1,), (2,), (0, 0), (0, 1), (2, 1)]


def of_a_model(arguments):
    return lambda own: arguments(own) if own.model else []


#: For each kind, its arguments from a sound net.
ARGUMENTS = {
    **dict.fromkeys([claims.Overlap, claims.Gap, claims.Repeated, claims.Skipped], lambda own: zip(own.pages)),
    **dict.fromkeys([claims.Unsafe, claims.NoResult], lambda own: zip(own.places)),
    **dict.fromkeys([claims.Endless, claims.Diverging], lambda _: [()]),
    claims.Early: lambda own: itertools.product(own.places, own.pages),
    claims.Disordered: lambda own: [
        (page.parent.name, page.path, other) for page in own.net.flat.instances[1:] for other in own.pages
    ],
    claims.Altered: lambda own: itertools.product(own.pages, own.places, PATHS, [None, *PATHS[:3]]),
    claims.Failure: lambda own: [(transition.name,) for transition in own.net.flat.transitions],
    mismatch.Mismatch: of_a_model(lambda own: [(own.wiring, partial(predictions, own.model))]),
    mismatch.WrongContribution: of_a_model(
        lambda own: [
            (own.wiring, own.model, c, stage, frozenset(rule.name for rule in page.transitions))
            for c, channel in enumerate(own.model.channels)
            for stage in range(len(channel.stages))
            for page in own.net.flat.instances
        ]
    ),
    mismatch.UnwantedMissing: of_a_model(lambda own: [(own.wiring, own.model, name) for name in own.model.features]),
    mismatch.OtherProbabilities: of_a_model(lambda own: [(own.wiring, own.model)] * bool(own.model.classes)),
}


def kinds_below(kind):
    return {found for below in kind.__subclasses__() for found in (below, *kinds_below(below))}


def test_every_kind_of_claim_is_given_false_ones():
    assert kinds_below(claims.Claim) == ARGUMENTS.keys()


@pytest.mark.parametrize("kind", ARGUMENTS, ids=lambda kind: kind.__name__)
def test_no_claim_about_a_sound_net_is_confirmed(kind):
    tried = 0
    for name in SOUND:
        own = sound(name)
        made = list(itertools.starmap(kind, ARGUMENTS[kind](own)))
        stride = 3 if kind is claims.Altered else 1  # there are thousands, so each is tried on every third run
        for number, runs in enumerate(own.cases(kind)):
            replays = [replayed(own.net, own.input, own.output, run) for run in runs]
            for claim in made[number % stride :: stride]:
                with suppress(hcpn.FiringError):  # it names a page that is no stage
                    assert claim.evidence(own.net, replays) is None, (name, claim, runs)
                    tried += 1
    assert tried > 20


GAPPED = Ensemble(["a"], [Channel(0.0, [[Rule([], 1.0)], [Rule([("a", "<=", 1.0)], 1.0)], [Rule([], 1.0)]])])


def test_a_gap_is_confirmed_of_the_stage_that_has_it_and_only_once_that_is_reached():
    net, found = to_net(GAPPED), []
    steps = hcpn.simulate(net, marking={"P_in": {"a": 2.0}}).steps
    for length, stage in itertools.product([0, 1], [1, 2, 3]):
        with suppress(hcpn.FiringError):
            confirmed(net, "P_in", claims.Gap(f"t_ch_1/t_stage_{stage}"), [Run((2.0,), steps[:length])])
            found.append((length, stage))
    assert found == [(1, 2)]


@pytest.mark.parametrize(
    "first",
    [split(k == 0, [1]), split(k == 0, [1, 2]), [(k == 0, s + x, 1)], [(k == 0, hcpn.if_(x > 0.5, 2.0, 0.0), 1)]],
)
def test_a_gap_in_a_score_is_confirmed_however_the_input_sets_the_score(first):
    is_due = (k == 1) | (k == 2)
    net = staged(k, first, [([is_due, s <= 1.0], s + 1.0, 9), ([is_due, s > 3.0], s + 2.0, 9)])
    assert "stage1 is reached" in verify(net)["rules_exhaustive"].counterexample.message


def test_a_stage_that_waits_for_a_counter_in_reals_is_not_reached():
    turn = Variable("turn", REAL)
    net = staged(turn, *(split(turn == now, [then]) for now, then in itertools.pairwise([0.0, 1.0, 2.0, 9.0])))
    run = Run(0.0, hcpn.simulate(net).steps[:1])
    with pytest.raises(hcpn.FiringError, match="does not show it"):
        confirmed(net, "row", claims.Gap("stage2"), [run])


def test_a_stage_that_a_wrong_counter_never_reaches_has_no_gap():
    turn = Variable("turn", REAL)
    report = verify(staged(turn, split(turn == 0.0, [1.0]), split(turn == 2.0, [9.0])))
    assert (report["rules_exhaustive"].status, report["one_rule_per_stage"].status) == ("unknown", "violated")
