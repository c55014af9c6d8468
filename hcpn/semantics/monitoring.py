"""A net's monitors as the observers of a run."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from operator import or_
from typing import Any, TypeAlias

from hcpn.monitors.statistics import Statistics
from hcpn.net.flattening import FlatNet, FlatTransition
from hcpn.net.monitors import BREAKPOINTS, COLLECTORS, Monitor, is_timed, marks_of, neighbours
from hcpn.net.net import Net
from hcpn.semantics.observers import Observer, Run
from hcpn.support.errors import FiringError
from hcpn.terms.colours import INT, Value
from hcpn.terms.evaluation import Binding, Evaluator, evaluator
from hcpn.terms.functions import length
from hcpn.terms.term import TRUE, Term, Variable, make, to_list
from hcpn.terms.traversal import fold
from hcpn.terms.values import check_length
from hcpn.terms.world import current_world

#: A variable that stands for something of a place, the function that reads that from a run, and the place.
_Reading: TypeAlias = tuple[Variable, Callable[[Run, int], Value], int]


def observers_of(net: Net, observations: bool = False) -> list[Observer]:
    """New observers for one run, in the order in which they are called. They keep their `observations` if asked."""
    return [_CLASSES.get(own.kind, _Reacting)(own, net.flat, observations) for own in net.monitors if own.is_run]


class _Monitoring(Observer):
    def __init__(self, monitor: Monitor, flat: FlatNet, observations: bool) -> None:
        self._monitor, self._flat, self.name = monitor, flat, monitor.name
        self._places = list(map(flat.place_position, monitor.places))
        self._collected = Statistics(is_timed(monitor, flat), observations)
        self.transitions = list(map(flat.transition, monitor.transitions)) or None
        self.effects = reduce(or_, (own.effects for own in monitor.terms), 0)
        self.may_stop = monitor.kind in BREAKPOINTS
        self.statistics = _Present(self._collected) if monitor.kind in COLLECTORS else None

    def result(self, run: Run) -> Statistics | None:
        if self.statistics is None:
            return None
        collected = self._collected.copy()
        collected.advance(run.world.clock)
        return collected


class _Present:
    """Statistics as terms read them: the last value has held until now."""

    def __init__(self, statistics: Statistics) -> None:
        self._statistics = statistics

    def __getattr__(self, name: str) -> Any:
        self._statistics.advance(current_world().clock)
        return getattr(self._statistics, name)


class _MarkingSize(_Monitoring):
    """In a timed net it observes where the size may change, and at the end. Otherwise it does after every step."""

    def __init__(self, monitor: Monitor, flat: FlatNet, observations: bool) -> None:
        super().__init__(monitor, flat, observations)
        if self._collected.timed:
            self.transitions = list(map(flat.transition, neighbours(flat, monitor.places[0])))

    def start(self, run: Run) -> None:
        self._collected.add(run.world.steps, run.world.clock, self._measure(run))

    def after_step(self, run: Run, transition: FlatTransition, binding: Binding) -> None:
        self._collected.add(run.world.steps, run.world.clock, self._measure(run))

    def finish(self, run: Run) -> None:
        if self._collected.timed:
            self.start(run)

    def _measure(self, run: Run) -> int:
        return run.size(self._places[0])


class _ListLength(_MarkingSize):
    def _measure(self, run: Run) -> int:
        place = self._places[0]
        if (size := run.size(place)) != 1:
            raise FiringError(f"monitor {self.name}: {self._monitor.places[0]} must hold one list, and holds {size}")
        (token,) = run.tokens(place)
        return len(token[0] if self._flat.places[place].colour.timed else token)


class _PlaceContent(_Monitoring):
    def after_step(self, run: Run, transition: FlatTransition, binding: Binding) -> None:
        if (not run.size(self._places[0])) == self._monitor.stops_if:
            run.stop(self.name)


class _TransitionEnabled(_Monitoring):
    def __init__(self, monitor: Monitor, flat: FlatNet, observations: bool) -> None:
        super().__init__(monitor, flat, observations)
        self._watched, self.transitions = self.transitions or (), None

    def after_step(self, run: Run, transition: FlatTransition, binding: Binding) -> None:
        self.after_wait(run)

    def after_wait(self, run: Run) -> None:
        if any(map(run.is_enabled, self._watched)) == self._monitor.stops_if:
            run.stop(self.name)


class _Reacting(_Monitoring):
    """A monitor that evaluates terms: a data collector, a count, a breakpoint, or one that assigns to references."""

    def __init__(self, monitor: Monitor, flat: FlatNet, observations: bool) -> None:
        super().__init__(monitor, flat, observations)
        self._reactions = {
            None if own.transition is None else flat.transition(own.transition): (
                None if own.when is TRUE else self._compiled(own.when),
                None if own.value is None else self._compiled(own.value),
            )
            for own in monitor.reactions
        }

    def start(self, run: Run) -> None:
        self._at_an_end(run, self._monitor.at_start)

    def after_step(self, run: Run, transition: FlatTransition, binding: Binding) -> None:
        when, value = self._reactions[transition if self.transitions else None]
        if when is None or self._value(when, run, binding):
            observed = 1 if value is None else self._value(value, run, binding)
            if self.statistics is not None:
                self._collected.add(run.world.steps, run.world.clock, observed)
            elif self.may_stop:
                run.stop(self.name)

    def finish(self, run: Run) -> None:
        self._at_an_end(run, self._monitor.at_end)

    def _at_an_end(self, run: Run, own: Term | None) -> None:
        if own is not None:
            observed = self._value(self._compiled(own), run, {})
            if self.statistics is not None and observed[0] == "SOME":
                self._collected.add(run.world.steps, run.world.clock, observed[1])

    def _compiled(self, root: Term) -> tuple[Evaluator, list[_Reading]]:
        """A term's evaluator, and what it reads of the marking. Tokens are not listed only to be counted."""
        readings: list[_Reading] = []
        sizes: dict[Term, Term] = {}
        for mark, place in zip(marks_of(self._flat, self._monitor.places), self._places, strict=True):
            sizes[length(mark)] = size = Variable(f"size of {mark.name}", INT)
            readings += [(mark, _listed, place), (size, lambda run, place: run.size(place), place)]
        if readings:
            root = fold(root, lambda node, args: make(node.op, tuple(args), node.payload) if args else node, sizes)
        return evaluator(to_list(root)), [own for own in readings if own[0] in root.variables]

    def _value(self, compiled: tuple[Evaluator, list[_Reading]], run: Run, binding: Binding) -> Value:
        compute, readings = compiled
        if readings:
            binding = {**binding, **{variable: read(run, place) for variable, read, place in readings}}
        try:
            return compute(binding)
        except FiringError as error:
            raise FiringError(f"monitor {self.name}: {error}") from error.__cause__


def _listed(run: Run, place: int) -> tuple[Value, ...]:
    check_length(run.size(place))
    return tuple([token for token, count in sorted(run.tokens(place).items()) for _ in range(count)])


_CLASSES: dict[str, type[_Monitoring]] = {
    "marking size": _MarkingSize,
    "list length": _ListLength,
    "place content": _PlaceContent,
    "transition enabled": _TransitionEnabled,
}
