"""All the places of a run, and the record of what a step did to them."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from random import Random
from typing import TypeAlias

from hcpn.net.flattening import FlatNet, FlatTransition
from hcpn.semantics.engine.bags import Agenda, Bag, Entry, ReadyBag, TimedBag
from hcpn.semantics.firing import Tokens
from hcpn.semantics.timed import Need, meeting
from hcpn.terms.colours import Value
from hcpn.terms.evaluation import Binding
from hcpn.terms.multiset import EMPTY, Multiset
from hcpn.terms.world import Time, World

#: A step: its transition and binding, the tokens that it took and gave, its time and its draws.
Record: TypeAlias = tuple[FlatTransition, Binding, Sequence[Entry], Sequence[Entry], Time, Sequence[Value]]

#: The words of memory that a run may spend on remembering bindings.
_ROOM = 1_000_000


class Places:
    """A bag for each place. Only the tokens on the `agenda`, which some transition waits for, move the clock."""

    def __init__(self, flat: FlatNet, tokens: Tokens, world: World) -> None:
        self.flat, self.world, self.room = flat, world, _ROOM
        self.bags = [(TimedBag if own.colour.timed else Bag)(position) for position, own in enumerate(flat.places)]
        self.timed = {position for position, own in enumerate(flat.places) if own.colour.timed}
        self.agenda, self._unawaited = Agenda(), Agenda()
        self._views: dict[tuple[int, Time], ReadyBag] = {}
        for bag, own in zip(self.bags, tokens, strict=True):
            for token, copies in own.items():
                bag.add(token, copies)
        #: The marking for the plain rules. These multisets change with the bags, so none may be kept.
        self.live = [Multiset.from_counts(bag.counts) for bag in self.bags]

    def seen(self, position: int, lead: Time | None, *, is_awaited: bool = False) -> Bag:
        """The colours in a place, as an arc with this input delay sees them. With None it sees them all.

        The first call for a place and a delay decides whether they are awaited.
        """
        place, lead = self.bags[position], math.inf if lead is None else lead
        if not isinstance(place, TimedBag):
            return place
        if (position, lead) not in self._views:
            view = ReadyBag(place, lead, self.world, self.agenda if is_awaited else self._unawaited)
            self._views[position, lead] = view
            place.views.append(view)
            for token, copies in place.counts.items():
                view.arrive(token, copies)
        return self._views[position, lead]

    def move_clock(self, time: Time) -> None:
        self.world.clock = time
        self.agenda.release(time)
        if self._unawaited.heap:
            self._unawaited.release(time)

    def entries(self, tokens: Mapping[int, Multiset]) -> list[Entry]:
        return [(self.bags[place], token, copies) for place, own in tokens.items() for token, copies in own.items()]

    def transfer(
        self, transition: FlatTransition, binding: Binding, taken: Mapping[int, Multiset], given: Mapping[int, Multiset]
    ) -> Record:
        """Make the change that a plain rule has computed."""
        removed, added = self.entries(taken), self.entries(given)
        for bag, token, copies in removed:
            bag.remove(token, copies)
        for bag, token, copies in added:
            bag.add(token, copies)
        return transition, binding, removed, added, self.world.clock, self.world.draws


def sampled(needs: Sequence[Need], tokens: Tokens, random: Random) -> dict[int, Multiset]:
    """Random tokens that meet the needs, by place."""
    taken: dict[int, Multiset] = {}
    for need in needs:
        earlier = taken.get(need.place, EMPTY)
        left = meeting(need, tokens[need.place] - earlier if earlier else tokens[need.place])
        if len(left) == 1:
            chosen = Multiset(dict.fromkeys(left, need.copies))
        else:
            chosen = Multiset(random.sample(list(left), need.copies, counts=list(left.values())))
        taken[need.place] = earlier + chosen
    return taken
