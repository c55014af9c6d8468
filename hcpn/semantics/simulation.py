"""Running a net, by hand or at random."""

from __future__ import annotations

import random
from collections.abc import Mapping

from hcpn.net.flattening import FlatTransition
from hcpn.net.net import Net, require_net
from hcpn.net.traits import traits_of
from hcpn.semantics.conflicts import ConflictSet, ConflictSets
from hcpn.semantics.firing import BindingElement, bindings, each_binding, occur, resolve
from hcpn.semantics.timed_run import TimedRun
from hcpn.semantics.trace import Marking, Step, Trace
from hcpn.support.arguments import check_count, check_whole
from hcpn.support.errors import FiringError, NetError
from hcpn.terms.evaluation import Binding
from hcpn.terms.multiset import Multiset
from hcpn.terms.references import start_run
from hcpn.terms.term import inscription
from hcpn.terms.world import Time, World


class Simulator:
    """A run of a net, step by step. A step looks only at the transitions that wait on the places it changed.

    `marking` replaces the initial tokens of the places that it names.

    >>> import hcpn
    >>> builder, n = hcpn.Builder(), hcpn.Variable("n", hcpn.INT)
    >>> page = builder.module("Counter")
    >>> count = page.place("count", hcpn.INT, initial=0)
    >>> page.transition("tick", guard=n < 3, inputs={count: n}, outputs={count: n + 1})
    >>> simulator = Simulator(builder.build())
    >>> simulator.fire(simulator.enabled()[0]).changes
    {'count': Multiset({1: 1})}
    """

    def __init__(self, net: Net, *, marking: Mapping[str, object] | None = None, seed: int = 0) -> None:
        self._net, self._flat = net, require_net(net).flat
        self._conflict_sets = self._flat.cached(ConflictSets)
        self._random = random.Random(seed)
        self._world = World(seed, self._flat.start)
        with self._world.entered():
            start_run(net.declarations)
            self._tokens = _initial_tokens(net, marking or {})
        self._timed = TimedRun(self._flat, self._tokens, self._world) if net.cached(traits_of) else None
        self._initial = self.marking
        self._steps: list[Step] = []
        self._stale = dict.fromkeys(self._conflict_sets.groups)
        self._elements: dict[ConflictSet, list[tuple[FlatTransition, Binding]]] = {}
        self._ready: dict[int, _Pool] = {}

    @property
    def marking(self) -> Marking:
        """The tokens as they are now."""
        return Marking(self._flat, self._tokens)

    @property
    def time(self) -> Time:
        """The clock."""
        return self._world.clock

    @property
    def trace(self) -> Trace:
        """Everything that has happened so far."""
        try:
            dead = self._timed.is_dead() if self._timed else self._is_dead()
        except FiringError:  # the next step will report it
            dead = False
        return Trace(self._initial, tuple(self._steps), self.marking, dead, self._net, self.time)

    def enabled(self) -> list[BindingElement]:
        """The binding elements that can fire now, priorities considered."""
        if self._timed:
            return self._timed.enabled()
        return [BindingElement.of(*element) for group in self._ready_groups() for element in self._elements[group]]

    def fire(self, element: BindingElement) -> Step:
        """Let one binding element occur. The plain firing rule checks that it is enabled."""
        if self._timed:
            self._steps.append(self._timed.fire(element))
            return self._steps[-1]
        return self._occur(*resolve(self._flat, element, self._tokens))

    def step(self) -> Step | None:
        """Let a random enabled binding element occur, if there is one."""
        if self._timed:
            step = self._timed.step()
            self._steps += [step] if step else []
            return step
        groups = self._ready_groups()
        if not groups:
            return None
        return self._occur(*self._random.choice(self._elements[self._random.choice(groups)]))

    def _occur(self, transition: FlatTransition, binding: Binding) -> Step:
        changes = {}
        for position, tokens in occur(self._flat, transition, binding, self._tokens).items():
            if tokens != self._tokens[position]:
                self._tokens[position] = changes[self._flat.places[position].name] = tokens
                self._stale.update(dict.fromkeys(self._conflict_sets.waiting_on[position]))
        self._steps.append(Step(transition.name, BindingElement.of(transition, binding).binding, changes))
        return self._steps[-1]

    def _is_dead(self) -> bool:
        """Whether nothing is enabled. One binding refutes that, so the others are not listed."""
        if any(elements for group, elements in self._elements.items() if group not in self._stale):
            return False
        transitions = (transition for group in self._stale for transition in group.candidates(self._tokens))
        return all(next(each_binding(transition, self._tokens), None) is None for transition in transitions)

    def _ready_groups(self) -> list[ConflictSet]:
        """The groups of the highest priority that has an enabled binding element."""
        for group in self._stale:
            self._elements[group] = [
                (transition, binding)
                for transition in group.candidates(self._tokens)
                for binding in bindings(transition, self._tokens)
            ]
            if group.priority not in self._ready:
                self._ready[group.priority] = _Pool()
            self._ready[group.priority].include(group, bool(self._elements[group]))
        self._stale.clear()
        return next((pool.groups for _, pool in sorted(self._ready.items()) if pool.groups), [])


class _Pool:
    """A set kept as a list, so that adding, removing and drawing at random all take constant time."""

    def __init__(self) -> None:
        self.groups: list[ConflictSet] = []
        self._positions: dict[ConflictSet, int] = {}

    def include(self, group: ConflictSet, wanted: bool) -> None:
        if wanted and group not in self._positions:
            self._positions[group] = len(self.groups)
            self.groups.append(group)
        elif not wanted and group in self._positions:
            position, last = self._positions.pop(group), self.groups.pop()
            if last is not group:
                self.groups[position], self._positions[last] = last, position


def simulate(
    net: Net, *, marking: Mapping[str, object] | None = None, seed: int = 0, max_steps: int | None = None
) -> Trace:
    """Fire at random until nothing is enabled. One seed gives one trace.

    `max_steps` defaults to 1,000 more than the net has transitions.

    >>> import hcpn
    >>> builder, n = hcpn.Builder(), hcpn.Variable("n", hcpn.INT)
    >>> page = builder.module("Counter")
    >>> count = page.place("count", hcpn.INT, initial=0)
    >>> page.transition("tick", guard=n < 3, inputs={count: n}, outputs={count: n + 1})
    >>> simulate(builder.build(), marking={"count": [2]}).final
    count: 1`3
    """
    simulator = Simulator(net, marking=marking, seed=seed)
    if max_steps is not None:
        check_whole("max_steps", max_steps)
        check_count("max_steps", max_steps, least=0)
    for _ in range(1000 + net.flat.transition_count if max_steps is None else max_steps):
        if simulator.step() is None:
            break
    return simulator.trace


def _initial_tokens(net: Net, replaced: Mapping[str, object]) -> list[Multiset]:
    start = net.flat.start
    tokens = [own.initial if own.drawn is None else own.tokens_for(own.drawn, {}, start) for own in net.flat.places]
    names: dict[int, str] = {}
    for name, value in replaced.items():
        position = net.flat.place_position(name)
        if (first := names.setdefault(position, name)) != name:
            raise NetError(f"marking names one place twice, as {first!r} and as {name!r}: keep one")
        place = net.flat.places[position]
        if isinstance(value, Multiset) and not place.colour.timed and all(token in place.colour for token in value):
            tokens[position] = place.admit(value)
        else:
            tokens[position] = place.tokens_for(inscription(value, place.colour), {}, start)
    return tokens
