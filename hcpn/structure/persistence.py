"""Which enabled steps are enough to try, to find every dead marking: those that nothing else can disturb."""

from __future__ import annotations

from collections.abc import Sequence

from hcpn.evaluation import Binding
from hcpn.firing import Tokens, enabled
from hcpn.flattening import FlatNet, FlatTransition
from hcpn.structure.rivals import Rivalries, Rivals


class Persistence:
    """Stubborn sets whose members are groups of rivals."""

    def __init__(self, flat: FlatNet) -> None:
        self._rivalries = flat.cached(Rivalries)
        self._has_priorities = len({group.priority for group in self._rivalries.groups}) > 1
        self._changes = {group: _changed(group.transitions) for group in self._rivalries.groups}
        self._needs = {group: _needed(group.transitions) for group in self._rivalries.groups}
        self._changers: list[list[Rivals]] = [[] for _ in flat.places]
        for group, places in self._changes.items():
            for place in places:
                self._changers[place].append(group)

    def steps(self, tokens: Tokens) -> list[tuple[FlatTransition, Binding]]:
        if self._has_priorities:
            return enabled(self._rivalries.candidates(tokens), tokens)
        stubborn = next(([g] for g in self._rivalries.groups if enabled(g.candidates(tokens), tokens)), [])
        members, steps = set(stubborn), []
        for group in stubborn:  # grows as it is read
            own = enabled(group.candidates(tokens), tokens)
            steps += own
            others = self._dependent(group) if own else self._enablers(group, tokens, members)
            stubborn += [other for other in dict.fromkeys(others) if other not in members]
            members.update(others)
        return steps

    def _dependent(self, group: Rivals) -> list[Rivals]:
        changes = self._changes[group]
        changers = [other for place in group.places | changes for other in self._changers[place]]
        return changers + [other for place in changes for other in self._rivalries.waiting_on[place]]

    def _enablers(self, group: Rivals, tokens: Tokens, members: set[Rivals]) -> list[Rivals]:
        """One empty place is reason enough to be disabled, so take the one that adds the fewest members."""
        reasons = [self._changers[place] for place in self._needs[group] if not tokens[place]]
        if reasons:
            return min(reasons, key=lambda changers: len(set(changers) - members))
        return [other for place in group.places for other in self._changers[place]]


def _changed(transitions: Sequence[FlatTransition]) -> frozenset[int]:
    arcs = ((each.instance, arc) for each in transitions for arc in each.transition.arcs)
    return frozenset(instance.places[arc.place] for instance, arc in arcs if arc.kind not in ("double", "inhibitor"))


def _needed(transitions: Sequence[FlatTransition]) -> frozenset[int]:
    """The places from which every one of them needs a token."""
    plans = {(each.instance, each.transition.plan) for each in transitions}
    return frozenset.intersection(*(frozenset(at.places[take.place] for take in plan.takes) for at, plan in plans))
