"""Conflict sets: transitions that wait on the same places, indexed so that few are tried to find the enabled."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from hcpn.boxes.box import BoxReader
from hcpn.boxes.cells import confirmed_index
from hcpn.boxes.guard_index import GuardIndex
from hcpn.net.binding import BindingPlan
from hcpn.net.flattening import FlatNet, FlatTransition, Instance, Template
from hcpn.semantics.dispatch import Component, Dispatch, component_of
from hcpn.semantics.firing import Tokens
from hcpn.terms.colours import Value
from hcpn.terms.optional import number_in
from hcpn.terms.term import Term


class ConflictSet:
    """Transitions of one priority whose enabling depends on the same places. A template stands for its table."""

    def __init__(self, priority: int, places: frozenset[int], transitions: Sequence[FlatTransition]) -> None:
        self.priority = priority
        self.places = places
        self.transitions = transitions
        self.size = sum(len(each.members) for each in transitions)
        plans = {(each.instance, each.transition.plan) for each in transitions}
        #: The places from which every transition of the set needs a token.
        self.needs = tuple(sorted(places.intersection(*([at.places[t.place] for t in p.takes] for at, p in plans))))
        self._dispatch = Dispatch(each for each in transitions if not isinstance(each, Template))
        self._tables = Dispatch(each for each in transitions if isinstance(each, Template))
        self._indexes: dict[FlatTransition, GuardIndex[Component]] = {}

    def candidates(self, tokens: Tokens) -> list[FlatTransition]:
        """A superset of the enabled transitions, as small as the indexes can make it."""
        found: list[FlatTransition] = []
        for place in self.needs:
            if not tokens[place]:
                return found
        is_one_point = all(len(tokens[place]) == 1 for place in self.places)
        for bucket in self._dispatch.buckets(partial(_values_of, tokens)):
            if len(bucket) > 1 and is_one_point:
                members = self._index(bucket).lookup(lambda axis: number_in(_values_of(tokens, axis)[0]))
                found += [bucket[member] for member in members]
            else:
                found += bucket
        for bucket in self._tables.buckets(partial(_values_of, tokens)):
            found += [rule for template in bucket for rule in _candidates_in(template, tokens)]
        return found

    def _index(self, bucket: list[FlatTransition]) -> GuardIndex[Component]:
        if bucket[0] not in self._indexes:
            readers: dict[tuple[Instance, BindingPlan], BoxReader[Component]] = {}
            boxes = []
            for flat in bucket:
                key = (flat.instance, flat.transition.plan)
                if key not in readers:
                    readers[key] = BoxReader(partial(_axis_of, *key))
                # An item that may fail must be evaluated, so it rules nothing out.
                boxes.append(readers[key].box([item for item in flat.transition.guard if not item.may_fail])[0])
            self._indexes[bucket[0]] = confirmed_index(boxes)
        return self._indexes[bucket[0]]


class ConflictSets:
    """All the transitions of a net as conflict sets, and the sets that wait on each place."""

    def __init__(self, flat: FlatNet) -> None:
        grouped: dict[tuple[int, frozenset[int]], list[FlatTransition]] = {}
        for transition in flat.templates:
            arcs, places = transition.transition.arcs, transition.instance.places
            awaited = frozenset([places[arc.place] for arc in arcs if arc.kind not in ("output", "reset")])
            grouped.setdefault((transition.transition.priority, awaited), []).append(transition)
        self.groups = [ConflictSet(*key, transitions) for key, transitions in grouped.items()]
        self.waiting_on: list[list[ConflictSet]] = [[] for _ in flat.places]
        for group in self.groups:
            for place in group.places:
                self.waiting_on[place].append(group)

    def candidates(self, tokens: Tokens) -> list[FlatTransition]:
        return [transition for group in self.groups for transition in group.candidates(tokens)]


def _candidates_in(template: FlatTransition, tokens: Tokens) -> list[FlatTransition]:
    assert isinstance(template, Template)
    positions = template.table.candidates(lambda place: tokens[template.instance.places[place]])
    return [template.members[position] for position in positions]


def _axis_of(instance: Instance, plan: BindingPlan, term: Term) -> Component | None:
    component = component_of(term, plan)
    return component and (instance.places[component[0]], component[1])


def _values_of(tokens: Tokens, component: Component) -> list[Value]:
    place, path = component
    values = list(tokens[place])
    for position in path:
        values = [value[position] for value in values]
    return values
