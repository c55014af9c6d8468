"""The engine for any net without traits: breadth-first search by the plain firing rule, memoised.

Markings are collapsed, so a transition's bindings are computed once for each contents of its own places, and a
binding's effect on a place once for each contents of that.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Sequence
from operator import itemgetter
from typing import Any, NamedTuple, TypeAlias

from hcpn import FiringError, Multiset, Net
from hcpn.net.binding import variables_of
from hcpn.net.flattening import FlatTransition
from hcpn.semantics.conflicts import ConflictSet, ConflictSets
from hcpn.semantics.firing import PlaceChange, Tokens, each_binding, moves
from hcpn.support.progress import checkpoint
from hcpn.terms.evaluation import Binding
from verification.statespace.collapsed import BYTES_AN_ENTRY, Collapsed, CollapsedSearch, Contents, Costs, Failed

#: A partial-order reduction: from a marking and its enabled groups of transitions to those that are to be fired.
Chooser: TypeAlias = Callable[[Tokens, Collection[ConflictSet]], Collection[ConflictSet]]

#: A unit of effort is the work of making one edge.
_EFFORT_OF_BINDINGS, _EFFORT_OF_MOVE = 40, 10
_STATES_AT_ONCE = 256


class _Change(dict[int, int]):
    """Maps the number of a place's contents before a move to the number after it."""

    def __init__(self, costs: Costs, contents: Contents, move: PlaceChange) -> None:
        self._costs, self._contents, self._move = costs, contents, move

    def __missing__(self, before: int) -> int:
        self._costs.charge(_EFFORT_OF_MOVE, BYTES_AN_ENTRY // 2)
        self[before] = self._contents[self._move.on(self._contents.listed[before])]
        return self[before]


class _Effect(NamedTuple):
    """What a binding element does to each place. An `error` in its outputs counts only if it is fired."""

    transition: int
    changes: Sequence[tuple[int, _Change]]
    error: FiringError | None = None


class _Group(NamedTuple):
    """Transitions with the same input places, and their enabled effects, memoised by the contents of those places."""

    conflict_set: ConflictSet
    key_of: Callable[[Collapsed], object]
    effects: dict[object, list[_Effect]]


class GeneralSearch(CollapsedSearch):
    def __init__(self, net: Net, choose: Chooser | None = None) -> None:
        super().__init__(net, is_reduced=choose is not None)
        flat, self._choose = net.flat, choose
        self._markings = [tuple(held[place.initial] for held, place in zip(self._contents, flat.places, strict=True))]
        self._numbers = {self._markings[0]: 0}
        groups = flat.cached(ConflictSets).groups
        self._groups = [_Group(group, itemgetter(*group.places) if group.places else len, {}) for group in groups]
        self._has_priorities = len({group.priority for group in groups}) > 1
        self._effects: dict[tuple[object, ...], _Effect] = {}
        self._changes: dict[tuple[int, PlaceChange], _Change] = {}

    def _expand(self, state: int, max_states: int) -> bool:
        marking, numbers, targets, fired = self._markings[state], self._numbers, [], []
        enabled = self._enabled(marking)
        self.dead_count += not enabled
        if self._choose:
            chosen = self._choose(self.tokens(state), dict(enabled))
            enabled = [group for group in enabled if group[0] in chosen]
            self._costs.effort += _EFFORT_OF_BINDINGS
        for _, effects in enabled:
            for transition, changes, error in effects:
                if error:
                    raise Failed(self._flat.transitions[transition], error)
                reached = list(marking)
                for place, change in changes:
                    reached[place] = change[reached[place]]
                target = numbers.get(successor := tuple(reached))
                if target is None:
                    if self.size >= max_states:
                        return False
                    if not self.size % _STATES_AT_ONCE:
                        checkpoint()
                    target = numbers[successor] = self.size
                    self._markings.append(successor)
                    self._parents.append(state)
                    self.size += 1
                targets.append(target)
                fired.append(transition)
        self._costs.effort += len(self._groups) // 4 + (1 + len(targets)) * (1 + len(marking) // 64)
        self._add_edges(targets, fired)
        return True

    def _enabled_transitions(self, state: int) -> list[int]:
        return [effect.transition for _, effects in self._enabled(self._markings[state]) for effect in effects]

    def _enabled(self, marking: Collapsed) -> list[tuple[ConflictSet, list[_Effect]]]:
        enabled = []
        for conflict_set, key_of, known in self._groups:
            effects = known.get(key := key_of(marking))
            if effects is None:
                effects = known[key] = self._effects_of(conflict_set, marking)
            if effects:
                enabled.append((conflict_set, effects))
        if self._has_priorities and enabled:
            highest = min(conflict_set.priority for conflict_set, _ in enabled)
            return [group for group in enabled if group[0].priority == highest]
        return enabled

    def _effects_of(self, conflict_set: ConflictSet, marking: Collapsed) -> list[_Effect]:
        tokens: Any = {place: self._contents[place].listed[marking[place]] for place in conflict_set.places}
        effects = []
        for transition in conflict_set.candidates(tokens):
            self._costs.effort += _EFFORT_OF_BINDINGS + sum(map(len, tokens.values())) + 4 * free_choices(transition)
            try:
                effects += [self._effect(transition, binding) for binding in each_binding(transition, tokens)]
            except FiringError as error:
                raise Failed(transition, error) from None
        self._costs.charge(2 + 4 * len(effects), BYTES_AN_ENTRY + 8 * (len(tokens) + len(effects)))
        return effects

    def _effect(self, transition: FlatTransition, binding: Binding) -> _Effect:
        key = (transition, *map(binding.__getitem__, transition.transition.plan.variables))
        if key not in self._effects:
            self._costs.charge(_EFFORT_OF_BINDINGS, 2 * BYTES_AN_ENTRY)
            try:
                changes = [
                    (place, self._change(place, move)) for place, move in moves(self._flat, transition, binding).items()
                ]
                self._effects[key] = _Effect(self._positions[transition], changes)
            except FiringError as error:
                self._effects[key] = _Effect(self._positions[transition], (), error)
        return self._effects[key]

    def _change(self, place: int, move: PlaceChange) -> _Change:
        if (place, move) not in self._changes:
            self._costs.size += 5 * BYTES_AN_ENTRY
            self._changes[place, move] = _Change(self._costs, self._contents[place], move)
        return self._changes[place, move]

    def tokens(self, state: int) -> tuple[Multiset, ...]:
        return tuple([held.listed[number] for held, number in zip(self._contents, self._markings[state], strict=True)])


def free_choices(transition: FlatTransition) -> int:
    """Count the combinations of colours for the variables that no arc or guard item binds."""
    free = variables_of(pattern for pattern, value in transition.transition.plan.definitions if value is None)
    return math.prod(int(variable.colour.size) for variable in free)
