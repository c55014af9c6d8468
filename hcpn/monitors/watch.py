"""A net's monitors as observers of one run. The run's `World` must be entered whenever they are called."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Protocol, TypeAlias

from hcpn.monitors.statistics import Statistics
from hcpn.monitors.tables import Monitored
from hcpn.net.flattening import FlatTransition
from hcpn.net.monitors import BREAKPOINTS, COLLECTORS, SIZES, Monitor, Reaction, is_timed, marks_of, neighbours
from hcpn.net.net import Net
from hcpn.support.errors import FiringError
from hcpn.terms.colours import INT, Value
from hcpn.terms.evaluation import Binding, Evaluator, evaluator
from hcpn.terms.functions import length
from hcpn.terms.term import TRUE, Term, Variable, make, to_list
from hcpn.terms.traversal import fold
from hcpn.terms.values import check_length
from hcpn.terms.world import World

#: It is called after a step, with the step's binding.
Observer: TypeAlias = Callable[[Binding], None]


class Run(Protocol):
    """What monitors see of a run. Places are given by their positions in the flat net."""

    def size(self, position: int, /) -> int: ...
    def tokens(self, position: int, /) -> Iterable[tuple[Value, int]]: ...
    def is_enabled(self, transition: FlatTransition, /) -> bool: ...


class Watch:
    def __init__(self, net: Net, world: World, run: Run, observations: bool = False) -> None:
        self._flat, self._world, self._run = net.flat, world, run
        self._monitors = [own for own in net.monitors if own.is_run]
        self._statistics = {
            own.name: Statistics(is_timed(own, net.flat), observations)
            for own in self._monitors
            if own.kind in COLLECTORS
        }
        world.statistics = _Present(self._statistics, world)
        #: The name of the breakpoint that holds, if one does.
        self.stopped_by: str | None = None
        self.has_breakpoint = any(own.kind in BREAKPOINTS for own in self._monitors)
        #: By the path of a transition, or None for every step. The numbers keep the order of the monitors.
        self._observers: dict[str | None, list[tuple[int, Observer]]] = defaultdict(list)
        self._on_clock: list[Observer] = []
        for number, monitor in enumerate(self._monitors):
            for path, observer in self._observers_of(monitor):
                self._observers[path].append((number, observer))
        #: Whether `time_passed` does anything.
        self.waits = bool(self._on_clock)

    def start(self) -> None:
        for monitor in self._monitors:
            self._at_an_end(monitor, monitor.at_start, measures=True)

    def after(self, transition: FlatTransition) -> tuple[Observer, ...]:
        """The observers to call, in order, once this transition has moved its tokens."""
        numbered = [*self._observers.get(transition.name, ()), *self._observers.get(None, ())]
        return tuple(observer for _, observer in sorted(numbered, key=lambda pair: pair[0]))

    def time_passed(self) -> None:
        for observer in self._on_clock:
            observer({})

    def results(self) -> Monitored:
        """The statistics if the run ended now. The run can go on as if nobody had asked."""
        with self._on_trial():
            for monitor in self._monitors:
                self._at_an_end(monitor, monitor.at_end, measures=is_timed(monitor, self._flat))
            return Monitored(self._world.statistics)

    @contextmanager
    def _on_trial(self) -> Iterator[None]:
        world, statistics = self._world, self._statistics
        present, store, draws, state = world.statistics, dict(world.store), world.draws, world.random.getstate()
        self._statistics = {name: own.copy() for name, own in statistics.items()}
        world.statistics, world.draws = _Present(self._statistics, world), []
        try:
            yield
        finally:
            self._statistics, world.statistics, world.draws = statistics, present, draws
            world.store.clear()
            world.store.update(store)
            world.random.setstate(state)

    def _at_an_end(self, monitor: Monitor, own: Term | None, measures: bool) -> None:
        if monitor.kind in SIZES and measures:
            self._measuring(monitor)({})
        elif own is not None:
            try:
                value = self._evaluator(monitor, own)({})
            except FiringError as error:
                raise FiringError(f"monitor {monitor.name}: {error}") from None
            if monitor.kind == "data collector" and value[0] == "SOME":
                self._statistics[monitor.name].add(self._world.steps, self._world.clock, value[1])

    def _observers_of(self, monitor: Monitor) -> list[tuple[str | None, Observer]]:
        flat, run = self._flat, self._run
        if monitor.kind in SIZES:
            measure = self._measuring(monitor)
            paths = neighbours(flat, monitor.places[0]) if is_timed(monitor, flat) else None
            return [(None, measure)] if paths is None else [(path, measure) for path in paths]
        if monitor.kind == "place content":
            position = flat.place_position(monitor.places[0])
            stop = self._stopping(monitor, lambda: not run.size(position))
            return [(path, stop) for path in monitor.transitions] or [(None, stop)]
        if monitor.kind == "transition enabled":
            watched = list(map(flat.transition, monitor.transitions))
            self._on_clock.append(self._stopping(monitor, lambda: any(map(run.is_enabled, watched))))
            return [(None, self._on_clock[-1])]
        return [(own.transition, self._reacting(monitor, own)) for own in monitor.reactions]

    def _stopping(self, monitor: Monitor, test: Callable[[], bool]) -> Observer:
        def observe(_: Binding) -> None:
            if test() == monitor.stops_if:
                self.stopped_by = self.stopped_by or monitor.name

        return observe

    def _measuring(self, monitor: Monitor) -> Observer:
        world, run, add = self._world, self._run, self._statistics[monitor.name].add
        position = self._flat.place_position(monitor.places[0])
        if monitor.kind == "marking size":
            return lambda _: add(world.steps, world.clock, run.size(position))
        is_stamped = self._flat.places[position].colour.timed

        def observe(_: Binding) -> None:
            if (size := run.size(position)) != 1:
                raise FiringError(f"monitor {monitor.name}: {monitor.places[0]} must hold one list, and holds {size}")
            ((token, _count),) = run.tokens(position)
            add(world.steps, world.clock, len(token[0] if is_stamped else token))

        return observe

    def _reacting(self, monitor: Monitor, reaction: Reaction) -> Observer:
        world, statistics, stops = self._world, self._statistics.get(monitor.name), monitor.kind == "breakpoint"
        when = None if reaction.when is TRUE else self._evaluator(monitor, reaction.when)
        value = None if reaction.value is None else self._evaluator(monitor, reaction.value)

        def observe(binding: Binding) -> None:
            try:
                if when is not None and not when(binding):
                    return
                observed = 1 if value is None else value(binding)
            except FiringError as error:
                raise FiringError(f"monitor {monitor.name}: {error}") from None
            if statistics is not None:
                statistics.add(world.steps, world.clock, observed)
            elif stops:
                self.stopped_by = self.stopped_by or monitor.name

        return observe

    def _evaluator(self, monitor: Monitor, root: Term) -> Evaluator:
        """Evaluate a term on the marking as it is. A place's tokens are not listed only to be counted."""
        sources: dict[Variable, Callable[[], Value]] = {}
        sizes: dict[Term, Term] = {}
        for mark, path in zip(marks_of(self._flat, monitor.places), monitor.places, strict=True):
            position, sizes[length(mark)] = self._flat.place_position(path), (size := Variable(f"#{mark.name}", INT))
            sources |= {mark: partial(self._listed, position), size: partial(self._run.size, position)}
        root = to_list(root)
        if sizes:
            root = fold(root, lambda node, args: make(node.op, tuple(args), node.payload) if args else node, sizes)
        compute, needed = evaluator(root), [pair for pair in sources.items() if pair[0] in root.variables]
        return (lambda binding: compute({**binding, **{own: read() for own, read in needed}})) if needed else compute

    def _listed(self, position: int) -> tuple[Value, ...]:
        check_length(self._run.size(position))
        return tuple([token for token, count in sorted(self._run.tokens(position)) for _ in range(count)])


class _Present(Mapping[str, Statistics]):
    """The statistics, each brought up to the clock when it is read."""

    def __init__(self, statistics: Mapping[str, Statistics], world: World) -> None:
        self._statistics, self._world = statistics, world

    def __getitem__(self, name: str) -> Statistics:
        self._statistics[name].advance(self._world.clock)
        return self._statistics[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._statistics)

    def __len__(self) -> int:
        return len(self._statistics)
