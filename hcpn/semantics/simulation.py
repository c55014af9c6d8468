"""Running a net, by hand or at random."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import partial
from numbers import Real
from typing import Any

from hcpn.monitors.tables import Monitored
from hcpn.net.flattening import FlatTransition
from hcpn.net.net import Net, require_net
from hcpn.net.traits import traits_of
from hcpn.semantics.engine.journal import Journal, RecordedSteps, last_step
from hcpn.semantics.engine.long_runs import Runner
from hcpn.semantics.engine.places import Record
from hcpn.semantics.engine.plain import Choice
from hcpn.semantics.engine.repeating import refuse_to_repeat, repeater_of
from hcpn.semantics.engine.replay import check_outcome, check_time, obstacle_to_replay, recorded_choice
from hcpn.semantics.engine.running import Engine
from hcpn.semantics.engine.start import replacements, started
from hcpn.semantics.firing import BindingElement, resolve
from hcpn.semantics.monitoring import observers_of
from hcpn.semantics.trace import MAX_KEPT, Ending, Marking, Step, Trace, default_length
from hcpn.support.arguments import check_count, check_whole
from hcpn.support.errors import FiringError, NetError
from hcpn.support.progress import checkpoint, task
from hcpn.terms.world import Time

#: Without `max_steps`, a run ends after this many steps that meet no breakpoint, or bring `max_time` no closer.
_PATIENCE = 1_000_000
#: The steps between two reports of progress.
_BATCH, _COMPILED_BATCH = 500, 20_000


class Simulator:
    """A run of a net, step by step. A step looks only at the transitions that wait on the places it changed.

    `marking` replaces the initial tokens of the places that it names. A timed place also takes `stamped` tokens, or a
    `Multiset` of pairs of a colour and a stamp. A simulator does not stop at breakpoints.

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
        replaced, observers = replacements(net, marking or {}), observers_of(net)
        self._engine, self._tokens = started(net, replaced, seed, observers)
        self._world = self._engine.world
        self._initial = Marking(self._flat, self._tokens)
        self._journal = Journal(self._flat, self._initial.tokens, repeater_of(net, replaced, seed, observers))
        self._changed: set[int] = set()
        self._listed: list[tuple[FlatTransition, Choice]] | None = None
        named = {self._flat.places[position].name: own for position, own in replaced.items()}
        self._anew = partial(Simulator, net, marking=named, seed=seed)

    def __reduce__(self) -> tuple[object, ...]:
        """The engine's closures cannot be copied, so a copy makes the same steps: from the seed, or by replay."""
        steps = self._world.steps if self._journal.is_repeatable else tuple(self._journal.steps())
        state = (steps, self._world.random.getstate())
        return self._anew, (), state

    def __setstate__(self, state: tuple[int | Sequence[Step], tuple[Any, ...]]) -> None:
        if isinstance(state[0], int):
            for _ in range(state[0]):
                self.step()
            return
        for step in state[0]:
            self.fire(step)
        self._journal.is_repeatable = False
        self._world.random.setstate(state[1])

    @property
    def marking(self) -> Marking:
        """The tokens as they are now."""
        while self._changed:
            place = self._changed.pop()
            self._tokens[place] = self._engine.tokens(place)
        return Marking(self._flat, self._tokens)

    @property
    def time(self) -> Time:
        """The clock."""
        return self._world.clock

    @property
    def trace(self) -> Trace:
        """Everything that has happened so far."""
        with self._world.entered():
            dead, monitors = self._engine.is_dead(), Monitored(self._engine.results())
        steps = self._journal.steps()
        return Trace(self._initial, steps, self.marking, dead, self._net, self.time, monitors=monitors)

    def enabled(self) -> list[BindingElement]:
        """The binding elements that can fire next, priorities considered. The clock moves on until there is one."""
        return [BindingElement.of(transition, choice.binding) for transition, choice in self._choices()]

    def fire(self, element: BindingElement) -> Step:
        """Let one binding element occur. The plain firing rule checks that it is enabled.

        A `Step` occurs as it did before: at its time, with its draws, and on tokens with its stamps. If it
        cannot, or has another outcome, that is a `FiringError`.
        """
        self._journal.is_repeatable = False
        with self._world.entered():
            if not self._net.cached(traits_of):
                transition, binding = resolve(self._flat, element, self._engine.places.live)
                self._engine.fire(transition, Choice(binding), self._keep)
            elif isinstance(element, Step):
                self._replay(element)
            else:
                self._engine.fire(*self._listed_as(element), self._keep)
        return self._journal.last

    def step(self) -> Step | None:
        """Let a random enabled binding element occur, if there is one."""
        self._listed = None
        try:
            with self._world.entered():
                return self._journal.last if self._engine.run(1, self._keep) else None
        except BaseException:
            self._journal.is_repeatable = False
            raise

    def _keep(self, record: Record) -> None:
        self._journal.add(record)
        self._changed.update([bag.position for bag, _, _ in (*record[2], *record[3])])
        self._listed = None

    def _choices(self) -> list[tuple[FlatTransition, Choice]]:
        """They are listed once in each marking, since a random guard could answer differently a second time."""
        if self._listed is None:
            self._journal.is_repeatable = False  # listing puts transitions to sleep
            with self._world.entered():
                self._listed = self._engine.scheduler.choices()
        return self._listed

    def _listed_as(self, element: BindingElement) -> tuple[FlatTransition, Choice]:
        wanted = self._flat.transition(element.transition)
        for transition, choice in self._choices():
            if transition is wanted and BindingElement.of(wanted, choice.binding).binding == element.binding:
                return transition, choice
        raise FiringError(f"{element.transition} is not enabled with the binding {dict(element.binding)}")

    def _replay(self, step: Step) -> None:
        if obstacle := self._net.cached(obstacle_to_replay):
            raise FiringError(f"no step can be replayed, since {obstacle}: make the run again from its seed")
        world, tokens, transition = self._world, self._engine.places.live, self._flat.transition(step.transition)
        check_time(self._flat, transition, step, tokens, world.clock)
        time = type(world.clock)(step.time)
        before, world.clock = world.clock, time
        try:
            choice = recorded_choice(self._flat, transition, step, tokens)
        finally:
            world.clock = before
        self._engine.wait_until(time)
        self._listed, world.script = None, iter(step.draws)
        try:
            self._engine.fire(transition, choice, self._keep)
        finally:
            world.script = None
        check_outcome(self._journal.last, step)


def simulate(
    net: Net,
    *,
    marking: Mapping[str, object] | None = None,
    seed: int = 0,
    max_steps: int | None = None,
    max_time: float | None = None,
    keep_steps: bool = False,
    observations: bool = False,
) -> Trace:
    """Fire at random until nothing is enabled, or a limit or a breakpoint is met. One seed gives one trace.

    Steps at `max_time` still occur. `max_steps` defaults to 1,000 more than the net has transitions; with a breakpoint
    to a million, and with `max_time` to a million at one time. A long run keeps only its first steps, and is made
    again if more are read. One that calls Python functions cannot be, so reading them all needs `keep_steps`.
    With `observations`, monitors keep each value as well as their statistics. From `max_steps=1_000_000` on, a net
    that unfolds goes on in a compiled kernel after 50,000 steps, so only those are the steps of a shorter run.

    >>> import hcpn
    >>> builder, n = hcpn.Builder(), hcpn.Variable("n", hcpn.INT)
    >>> page = builder.module("Counter")
    >>> count = page.place("count", hcpn.INT, initial=0)
    >>> page.transition("tick", guard=n < 3, inputs={count: n}, outputs={count: n + 1})
    >>> simulate(builder.build(), marking={"count": [2]}).final
    count: 1`3
    """
    flat, replaced = require_net(net).flat, replacements(net, marking or {})
    if max_steps is not None:
        check_whole("max_steps", max_steps)
        check_count("max_steps", max_steps, least=0)
    until = math.inf if max_time is None else _time_limit(net, max_time)
    observers = observers_of(net, observations)
    if max_steps is None and max_time is None:
        max_steps = _PATIENCE if any(own.may_stop for own in observers) else default_length(flat)
    again = repeater_of(net, replaced, seed, observers, max_steps)
    kept = math.inf if keep_steps else max(default_length(flat), 0 if again else MAX_KEPT)
    engine, initial = started(net, replaced, seed, observers, heeds_breakpoints=True)
    first: list[Record] = []
    with engine.world.entered():
        ending, dead = _ending(engine, _run(net, engine, max_steps, until, first, kept), until)
        engine.finish()
        monitors = Monitored(engine.results())
    final, length = Marking(flat, [engine.tokens(place) for place in range(len(initial))]), engine.world.steps
    last = engine.last and last_step(flat, engine.last, final.tokens)
    steps = RecordedSteps(flat, initial, length, first, last, partial(again or refuse_to_repeat, length))
    return Trace(
        Marking(flat, initial), steps, final, dead, net, engine.world.clock, ending, engine.breakpoint, monitors
    )


def _time_limit(net: Net, max_time: float) -> Time:
    if not (isinstance(max_time, Real) and 0 <= max_time < math.inf):
        raise NetError(f"max_time must be a finite number, at least 0, not {max_time!r}")
    if not any(place.colour.timed for place in net.flat.places):
        raise NetError("max_time needs a net with a timed place, since no other has a clock that moves: use max_steps")
    return float(max_time) if net.real_time else math.floor(max_time)


def _run(net: Net, engine: Engine, max_steps: int | None, until: Time, first: list[Record], kept: float) -> bool:
    """Run in batches, and append the `kept` records to `first`. Return whether the limit on steps ended the run."""
    world, limit = engine.world, _PATIENCE if max_steps is None else max_steps
    runner = Runner(net, engine, max_steps)
    with task("Simulating", max_steps if until == math.inf else math.ceil(until)) as advance:
        while world.steps < limit:
            room, clock = kept - world.steps, world.clock
            batch = _COMPILED_BATCH if runner.is_compiled else _BATCH
            wanted = int(min(batch, limit - world.steps, room if room > 0 else batch))
            made = runner.run(wanted, first.append if room > 0 else None, until)
            advance(made if until == math.inf else int(world.clock) - int(clock))
            checkpoint()
            if made < wanted:
                return False
            if max_steps is None and world.clock > clock:
                limit = world.steps + _PATIENCE
    return True


def _ending(engine: Engine, is_out_of_steps: bool, until: Time) -> tuple[Ending, bool]:
    """Move the clock to the end of the run. Return why it has ended, and whether the net is dead."""
    dead = engine.is_dead()
    if engine.breakpoint is None and is_out_of_steps and not dead:
        return "max_steps", False
    if engine.breakpoint is None and is_out_of_steps:
        engine.scheduler.choose(until)  # finds nothing, but waits for the last tokens as a longer run would
    if engine.breakpoint is not None:
        return "breakpoint", dead
    if engine.scheduler.is_exhausted():
        return "dead", True
    engine.wait_until(until)
    return "max_time", dead
