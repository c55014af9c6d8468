"""Which transition occurs next. As in CPN Tools, one that is found disabled sleeps until one of its places changes."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from hcpn.net.flattening import FlatNet, FlatTransition, Template
from hcpn.semantics.conflicts import ConflictSet, ConflictSets
from hcpn.semantics.engine.bags import Sleeper
from hcpn.semantics.engine.places import Places
from hcpn.semantics.engine.plain import Choice, PlainRule, is_untimed
from hcpn.semantics.engine.rules import Rule, is_restless
from hcpn.semantics.firing import naming
from hcpn.semantics.timed import constant_delay, leads_of
from hcpn.terms.colours import Value
from hcpn.terms.world import Time

#: A conflict set with more transitions than this is searched through its indexes.
_FEW_TRANSITIONS = 16
#: A prepared search nests a few calls for each pattern and definition.
_MAX_LEVELS = 60


class Candidate(Sleeper):
    """A transition that may be enabled while it is awake. Its `rule` is prepared when that pays."""

    def __init__(self, transition: FlatTransition, places: Places, queue: list[Any], gate: _Gate | None) -> None:
        super().__init__(queue)
        self.transition, self.gate, self._places = transition, gate, places
        self.rule: Any = None
        self.find: Callable[[], Any] = self._find_first
        #: The colours of the places without which it is not worth trying.
        self.needed: list[dict[Value, int]] = []

    def _find_first(self) -> Any:
        """Most rules of a tree are tried once, on one token. That is quicker without preparation."""
        own, at, bags = self.transition.transition, self.transition.instance.places, self._places.bags
        is_easy = not own.plan.definitions and all(len(bags[at[take.place]].counts) < 2 for take in own.plan.takes)
        if not (is_easy and is_untimed(self.transition, self._places)):
            return self._prepare()
        self.rule, self.find = PlainRule(self.transition, self._places), self._prepare
        return self.rule.find()

    def _prepare(self) -> Any:
        plan = self.transition.transition.plan
        is_deep = len(plan.takes) + len(plan.definitions) > _MAX_LEVELS
        self.rule = (PlainRule if is_deep else Rule)(self.transition, self._places)
        self.find, self.needed = self.rule.find, [] if is_deep else self.rule.needed
        return self.find() if all(self.needed) else None


class _Gate(Sleeper):
    """Waits on the places of a large conflict set, and wakes only the transitions that the set's indexes select."""

    def __init__(self, group: ConflictSet, queue: list[Any]) -> None:
        super().__init__(queue)
        self.group = group


class Scheduler:
    """A queue of the transitions that are awake, for each priority."""

    def __init__(self, places: Places, after_wait: Callable[[], bool] | None = None) -> None:
        """`after_wait` is called when the clock has moved, and returns whether the run must stop."""
        self._places, self._after_wait, self._random = places, after_wait, places.world.random.random
        groups = places.flat.cached(ConflictSets).groups
        self._queues: dict[int, list[Candidate]] = {level: [] for level in sorted({g.priority for g in groups})}
        self._in_order = list(self._queues.values())
        self._stale: list[_Gate] = []
        self._candidates: dict[FlatTransition, Candidate] = {}
        self._probes: dict[FlatTransition, Candidate] = {}
        #: By place, the restless transitions. Any arc that touches the place wakes them, even if it changes nothing.
        self.restless: dict[int, list[Candidate]] = {}
        gated = places.flat.cached(_gated_sets)
        for group in groups:
            if group in gated:
                self._subscribe(_Gate(group, self._stale), gated[group])
                continue
            for transition in (member for template in group.transitions for member in template.members):
                own = self._candidates[transition] = Candidate(transition, places, self._queues[group.priority], None)
                with naming(transition):
                    self._subscribe(own, _awaited(transition))
                    for place in sorted(group.places) if is_restless(transition) else ():
                        self.restless.setdefault(place, []).append(own)
        # The order of a view's colours depends on when it is made, and that must not depend on a monitor's questions.
        for transition in (own for own in places.flat.templates if not is_untimed(own, places)):
            at = transition.instance.places
            resets = [(at[arc.place], 0) for arc in transition.transition.arcs if arc.kind == "reset"]
            for place, lead in (*resets, *(own for own in leads_of(transition).items() if own[1] is None)):
                places.seen(place, lead)

    def _subscribe(self, sleeper: Sleeper, awaited: list[tuple[int, Time, bool]]) -> None:
        is_woken_by_all = isinstance(sleeper, Candidate) and is_restless(sleeper.transition)
        for position, lead, inhibits in awaited:
            bag = self._places.seen(position, lead, is_awaited=True)
            (bag.woken_by_fewer if inhibits and not is_woken_by_all else bag.woken_by_more).append(sleeper)
        sleeper.wake()

    def choose(self, until: Time = math.inf) -> tuple[Candidate, Any] | None:
        """A random enabled transition of the highest priority, and a random binding element of it.

        While none is enabled the clock moves on, but not past `until`.
        """
        random = self._random
        while True:
            if self._stale:
                self._open_gates()
            for queue in self._in_order:
                while queue:
                    position = int(random() * len(queue))
                    candidate = queue[position]
                    element = candidate.find() if all(candidate.needed) else None
                    if element is None or candidate.gate:
                        candidate.is_awake = False
                        queue[position] = queue[-1]
                        queue.pop()
                    if element is not None:
                        if candidate.gate:  # it knows best whether the transition stays a candidate
                            candidate.gate.wake()
                        return candidate, element
            if not self._wait(until):
                return None

    def choices(self) -> list[tuple[FlatTransition, Choice]]:
        """Every enabled binding element, by the plain rule. While there is none the clock moves on."""
        while True:
            self._open_gates()
            for queue in self._in_order:
                listed = {own: PlainRule(own.transition, self._places).choices() for own in queue}
                for candidate, choices in listed.items():
                    candidate.is_awake = bool(choices)
                queue[:] = [candidate for candidate in queue if candidate.is_awake]
                if queue:
                    return [(own.transition, choice) for own in queue for choice in listed[own]]
            if not self._wait(math.inf):
                return []

    def is_enabled(self, transition: FlatTransition) -> bool:
        """Whether a transition is enabled now, priorities aside. The run goes on as if nobody had asked."""
        if (candidate := self._candidates.get(transition)) and not (candidate.gate or candidate.is_awake):
            return False
        if transition not in self._probes:  # the run's own rule must be prepared when it would have been
            self._probes[transition] = Candidate(transition, self._places, [], None)
        probe, random = self._probes[transition], self._places.world.random
        state = random.getstate()
        is_enabled = all(probe.needed) and probe.find() is not None
        random.setstate(state)
        return is_enabled

    def is_exhausted(self) -> bool:
        return not (self._stale or any(self._in_order)) and self._places.agenda.next_time() is None

    def sleep_like(self, other: Scheduler) -> None:
        """Put to sleep the transitions that sleep in another run with the same marking."""
        for transition, own in self._candidates.items():
            own.is_awake = other._candidates[transition].is_awake
        for queue in self._in_order:
            queue[:] = [own for own in queue if own.is_awake]

    def _wait(self, until: Time) -> bool:
        time = self._places.agenda.next_time()
        if time is None or time > until:
            return False
        self._places.move_clock(time)
        return self._after_wait is None or not self._after_wait()

    def _open_gates(self) -> None:
        while self._stale:
            gate = self._stale[-1]
            for transition in self._selected(gate.group):
                if transition not in self._candidates:
                    queue = self._queues[gate.group.priority]
                    self._candidates[transition] = Candidate(transition, self._places, queue, gate)
                self._candidates[transition].wake()
            self._stale.pop().is_awake = False

    def _selected(self, group: ConflictSet) -> list[FlatTransition]:
        """The indexes look at each token, so with more tokens than transitions it is quicker to try them all."""
        live = self._places.live
        if sum(len(live[place]) for place in group.places) > group.size + len(group.places):
            return [member for template in group.transitions for member in template.members]
        return group.candidates(live)


def _awaited(transition: FlatTransition) -> list[tuple[int, Time, bool]]:
    """The place of each arc that the transition waits on, how early it sees tokens, and whether they inhibit."""
    at, leads = transition.instance.places, leads_of(transition)
    return [
        (at[arc.place], (leads.get(at[arc.place]) if inhibits else constant_delay(arc)) or 0, inhibits)
        for arc in transition.transition.arcs
        if (inhibits := arc.kind == "inhibitor") or arc.kind in ("input", "double")
    ]


def _gated_sets(flat: FlatNet) -> dict[ConflictSet, list[tuple[int, Time, bool]]]:
    """The conflict sets that get a gate, with what it waits on. Their indexes know nothing of time or effects."""
    return {
        group: list(dict.fromkeys(each for transition in group.transitions for each in _awaited(transition)))
        for group in flat.cached(ConflictSets).groups
        if group.size > _FEW_TRANSITIONS or any(isinstance(each, Template) for each in group.transitions)
        if not any(flat.places[place].colour.timed for place in group.places)
        if not any(map(is_restless, group.transitions))
    }
