"""What a counterexample claims, each checked on concrete runs alone. Nothing here trusts the prover."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from hcpn import FiringError, Net, Step, Trace
from hcpn.ml.printer import Printer
from hcpn.net.flattening import FlatNet, FlatTransition, Instance
from hcpn.semantics.firing import BindingElement, bindings, enabled, occur, resolve
from hcpn.semantics.time_equivalence import behave_alike
from hcpn.semantics.timed_states import State, StepError, TimedRule
from hcpn.semantics.trace import Marking
from hcpn.stages.pages import ChannelInstance
from hcpn.stages.roles import Roles
from hcpn.support.wording import abridged
from hcpn.symbolic.paths import Path
from hcpn.terms.colours import Value
from verification.counterexamples.blame import blamed, first_idle, writers
from verification.counterexamples.lassos import can_repeat
from verification.counterexamples.taint import TaintTracker
from verification.counterexamples.token_use import TokenUse


class Replay(NamedTuple):
    """A run that the plain firing rule has accepted. `loop_entry` is its marking where a loop starts."""

    input: Value
    trace: Trace
    input_place: str | None
    output_place: str | None
    loop: Sequence[Step] = ()
    loop_entry: Marking | None = None
    #: All its states, if the net has time or code.
    states: Sequence[State] = ()


class Evidence(NamedTuple):
    message: str
    rules: Sequence[str] = ()


class Claim:
    """A way in which a property can be violated, with the check that concrete runs show it."""

    #: Completes "possibly ...".
    description: ClassVar[str]

    def evidence(self, net: Net, runs: Sequence[Replay]) -> Evidence | None:
        """The message and the rules of a counterexample, or None if the runs do not show the violation."""
        raise NotImplementedError


@dataclass(frozen=True)
class Overlap(Claim):
    description = "two rules of a stage are enabled together"
    stage: str

    def evidence(self, net: Net, runs: Sequence[Replay]) -> Evidence | None:
        elements = _enabled_rules(net.flat, self.stage, runs[0].trace.final)
        if len(elements) < 2:
            return None
        rules = list(dict.fromkeys(element.transition for element in elements))
        if len(rules) > 1:
            return Evidence(f"{abridged(rules)} are enabled together", rules)
        first, second = elements[0].binding, elements[1].binding
        differing = ", ".join(name for name in first if first[name] != second[name])
        return Evidence(f"{rules[0]} is enabled with {len(elements)} bindings, which differ in {differing}", rules)


@dataclass(frozen=True)
class Gap(Claim):
    description = "a stage has no enabled rule"
    stage: str

    def evidence(self, net: Net, runs: Sequence[Replay]) -> Evidence | None:
        trace, stage = runs[0].trace, _stage(net.flat, self.stage)
        if _firings(net.flat, self.stage, trace) or any(bindings(t, trace.final.tokens) for t in stage.transitions):
            return None
        if not any(map(TaintTracker(net.flat, trace, runs[0].input_place).is_reached, stage.transitions)):
            return None
        return Evidence(
            f"the stage {self.stage} is reached, but none of its rules is enabled", blamed(stage.transitions, trace)
        )


@dataclass(frozen=True)
class Repeated(Claim):
    description = "a stage fires twice"
    stage: str

    def evidence(self, net: Net, runs: Sequence[Replay]) -> Evidence | None:
        rules = _firings(net.flat, self.stage, runs[0].trace)
        return Evidence(f"the stage {self.stage} fires {len(rules)} times", rules) if len(rules) > 1 else None


@dataclass(frozen=True)
class Skipped(Claim):
    description = "a run ends before a stage has fired"
    stage: str

    def evidence(self, net: Net, runs: Sequence[Replay]) -> Evidence | None:
        trace = runs[0].trace
        if _firings(net.flat, self.stage, trace) or not has_ended(net.flat, trace):
            return None
        rules = blamed(_stage(net.flat, self.stage).transitions, trace)
        return Evidence(f"the run ends, and no rule of the stage {self.stage} has fired", rules)


@dataclass(frozen=True)
class Early(Claim):
    description = "a result appears before a stage has fired"
    place: str
    stage: str

    def evidence(self, net: Net, runs: Sequence[Replay]) -> Evidence | None:
        trace, results = runs[0].trace, _channel(net.flat, self.stage).results
        if net.flat.place_position(self.place) not in results and not _is_output(net.flat, self.place, runs[0]):
            return None
        if _firings(net.flat, self.stage, trace) or not trace.final[self.place]:
            return None
        return Evidence(f"a result is in {self.place} before the stage {self.stage} has fired", _last(trace))


@dataclass(frozen=True)
class Disordered(Claim):
    description = "a channel's stages fire in two orders"
    channel: str
    one: str
    other: str

    def evidence(self, net: Net, runs: Sequence[Replay]) -> Evidence | None:
        channel, orders = _channel(net.flat, self.one), []
        stages = set(channel.stages)
        for run in (runs[0], runs[-1]):
            instances = (net.flat.transition(step.transition).instance for step in run.trace.steps)
            orders.append([instance.path for instance in dict.fromkeys(instances) if instance in stages])
        for position, (one, other) in enumerate(zip(*orders, strict=False), start=1):
            if one != other and (self.channel, self.one, self.other) == (channel.instance.name, one, other):
                message = f"stage number {position} of {self.channel} is {one} in one run and {other} in another"
                return Evidence(message, [*_last(runs[0].trace), *_last(runs[-1].trace)])
        return None


@dataclass(frozen=True)
class Altered(Claim):
    """The component at `path` of a token in `place` differs from the input's component at `origin`.

    Without an origin, a rule tests the component and it equals no part of the input.
    """

    description = "a rule tests something other than the input"
    stage: str
    place: str
    path: Path
    origin: Path | None

    def evidence(self, net: Net, runs: Sequence[Replay]) -> Evidence | None:
        flat, run, place = net.flat, runs[0], net.flat.place_position(self.place)
        if self.origin is None and (place, self.path) in Roles.of(flat, run.input_place, run.output_place).decided_from:
            return None
        for element in _enabled_rules(flat, self.stage, run.trace.final):
            use = TokenUse(flat, run.trace, run.input_place, element, place, self.path)
            if self._is_shown(use, run.input):
                rule, writer = element.transition, writers(run.trace, self.place)[-1:]
                origin = f"what {writer[0]} left" if writer else "the initial token"
                return Evidence(f"{rule} tests {origin} in {self.place}, which is not the input", [*writer, rule])
        return None

    def _is_shown(self, use: TokenUse, original: Value) -> bool:
        if self.origin is None:
            return use.tests_a_stand_in(parts(original))
        return use.differs(original, self.origin)


@dataclass(frozen=True)
class Unsafe(Claim):
    description = "a place holds two tokens"
    place: str

    def evidence(self, net: Net, runs: Sequence[Replay]) -> Evidence | None:
        count = runs[0].trace.final[self.place].size
        return Evidence(f"{self.place} holds {count} tokens", _last(runs[0].trace)) if count > 1 else None


@dataclass(frozen=True)
class NoResult(Claim):
    description = "a run ends without exactly one output token"
    place: str

    def evidence(self, net: Net, runs: Sequence[Replay]) -> Evidence | None:
        trace = runs[0].trace
        count = trace.final[self.place].size
        if count == 1 or not _is_output(net.flat, self.place, runs[0]) or not _is_over(net.flat, runs[0]):
            return None
        rules = writers(trace, self.place) if count or runs[0].states else blamed(first_idle(net.flat, trace), trace)
        return Evidence(f"the run ends with {count or 'no'} tokens in the net's output, {self.place}", rules)


@dataclass(frozen=True)
class Failure(Claim):
    description = "an inscription is undefined, or gives a token outside its colour set"
    transition: str

    def evidence(self, net: Net, runs: Sequence[Replay]) -> Evidence | None:
        transition, tokens = net.flat.transition(self.transition), runs[0].trace.final.tokens
        try:
            if runs[0].states:
                TimedRule(net).successors(runs[0].states[-1])
                return None
            for element in _enabled_among(net.flat, [transition], runs[0].trace.final):
                occur(net.flat, *resolve(net.flat, element, tokens), tokens)
        except FiringError as error:
            if isinstance(error, StepError) and error.transition != self.transition:
                return None
            return Evidence(f"the run stops with an error in {error}", [self.transition])
        return None


@dataclass(frozen=True)
class Endless(Claim):
    description = "a run never ends"

    def evidence(self, net: Net, runs: Sequence[Replay]) -> Evidence | None:
        trace, loop, entry, states = runs[0].trace, runs[0].loop, runs[0].loop_entry, runs[0].states
        if states:
            repeats = behave_alike(net, states[-1 - len(loop)], states[-1])
        else:
            repeats = entry is not None and can_repeat(net.flat, loop, entry, trace.final)
        if not (loop and repeats):
            return None
        rules = list(dict.fromkeys(step.transition for step in loop))
        return Evidence(f"the run need never end: {abridged(rules)} can fire again and again", rules)


@dataclass(frozen=True)
class Diverging(Claim):
    description = "two runs on one input end differently"

    def evidence(self, net: Net, runs: Sequence[Replay]) -> Evidence | None:
        first, second = runs[0].trace, runs[-1].trace
        if first.initial != second.initial or first.final == second.final:
            return None
        if not (_is_over(net.flat, runs[0]) and _is_over(net.flat, runs[-1])):
            return None
        place = next(p for p in reversed(net.flat.places) if first.final[p.name] != second.final[p.name])
        one, other = (Printer().tokens(trace.final[place.name], place.colour) for trace in (first, second))
        fired = [dict.fromkeys(step.transition for step in trace.steps) for trace in (first, second)]
        rules = [name for own, others in (fired, fired[::-1]) for name in [n for n in own if n not in others][:1]]
        return Evidence(f"one run ends with {one} in {place.name}, and another with {other}", rules)


def parts(value: Value) -> Iterator[Value]:
    """A colour and all its components, at any depth."""
    yield value
    for item in value if type(value) is tuple else ():
        yield from parts(item)


def has_ended(flat: FlatNet, trace: Trace) -> bool:
    """Whether nothing is enabled at the end of a run. `Trace.dead` relies on an index, so every transition is tried."""
    return trace.dead and not enabled(flat.templates, trace.final.tokens)


def _is_over(flat: FlatNet, run: Replay) -> bool:
    return run.trace.dead if run.states else has_ended(flat, run.trace)


def _is_output(flat: FlatNet, place: str, run: Replay) -> bool:
    return run.output_place is not None and flat.place_position(place) == flat.place_position(run.output_place)


def _channel(flat: FlatNet, stage: str) -> ChannelInstance:
    for channel in flat.cached(Roles).channels:
        if any(own.path == stage for own in channel.stages):
            return channel
    raise FiringError(f"the net has no stage {stage}")


def _stage(flat: FlatNet, path: str) -> Instance:
    return next(stage for stage in _channel(flat, path).stages if stage.path == path)


def _firings(flat: FlatNet, stage: str, trace: Trace) -> list[str]:
    rules = {transition.name for transition in _stage(flat, stage).transitions}
    return [step.transition for step in trace.steps if step.transition in rules]


def _last(trace: Trace) -> list[str]:
    return [step.transition for step in trace.steps[-1:]]


def _enabled_rules(flat: FlatNet, stage: str, marking: Marking) -> list[BindingElement]:
    return _enabled_among(flat, _stage(flat, stage).transitions, marking)


def _enabled_among(flat: FlatNet, transitions: Sequence[FlatTransition], marking: Marking) -> list[BindingElement]:
    found = enabled(transitions, marking.tokens)
    level = found[0][0].transition.priority if found else None
    higher = (other for other in flat.templates if level is not None and other.transition.priority < level)
    return [] if enabled(higher, marking.tokens) else [BindingElement.of(*element) for element in found]
