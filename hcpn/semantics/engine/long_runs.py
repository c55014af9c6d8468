"""A long run of a plain coloured net changes over to the compiled walk on its unfolding, and back when that ends."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

from hcpn.net.net import Net
from hcpn.net.traits import traits_of
from hcpn.semantics.engine.bags import Entry
from hcpn.semantics.engine.places import Record
from hcpn.semantics.engine.running import Engine
from hcpn.semantics.firing import bindings, moves
from hcpn.semantics.unfolded.unfolding import UnfoldedTransition, unfold
from hcpn.support.errors import LimitError
from hcpn.terms.world import Time

if TYPE_CHECKING:
    from hcpn.semantics.unfolded.walk import Walk

#: A run that may have `LONG` steps changes over after `CHANGE_OVER` of them. Counts decide this, never the clock.
CHANGE_OVER, LONG = 50_000, 1_000_000
#: The attempt to unfold costs a small part of what `LONG` steps take in Python.
_MAX_WORK, _MAX_TRANSITIONS = 200_000, 20_000


class Runner:
    """Makes the random steps of a run. While it `is_compiled`, the engine's marking lags until the last step."""

    def __init__(self, net: Net, engine: Engine, max_steps: int | None) -> None:
        self._engine, self._max_steps = engine, max_steps
        self._will_change = (max_steps or 0) >= LONG and _may_unfold(net)
        self._walk: Walk | None = None

    @property
    def is_compiled(self) -> bool:
        return self._walk is not None

    def run(self, count: int, keep: Callable[[Record], object] | None = None, until: Time = math.inf) -> int:
        """As `Engine.run`. The steps do not depend on how they are divided among calls."""
        engine, world = self._engine, self._engine.world
        start, end = world.steps, world.steps + count
        if self._will_change and end > CHANGE_OVER:
            engine.run(CHANGE_OVER - start, keep)
            if world.steps == CHANGE_OVER:
                self._change_over()
        if self._walk is not None:
            fired = self._walk.run(end - world.steps)
            world.steps += len(fired)
            if keep:
                for position in fired.tolist():
                    keep(self._records[position])
            if len(fired):
                engine.last = self._records[fired[-1]]
            if world.steps < end or world.steps == self._max_steps:
                self._change_back(self._walk)
        engine.run(end - world.steps, keep, until)
        return world.steps - start

    def _change_over(self) -> None:
        self._will_change, places, world = False, self._engine.places, self._engine.world
        with suppress(LimitError):  # then the run goes on as if nothing had been tried
            self._unfolding = unfold(places.flat, _MAX_WORK, places.live)
            from hcpn.semantics.unfolded.walk import Walk  # numba is slow to import

            self._walk = Walk(self._unfolding, copy.copy(world.random).getrandbits(64))
            self._records = list(map(self._record, self._unfolding.transitions))

    def _change_back(self, walk: Walk) -> None:
        """Give the engine the walk's marking. If the walk has drawn an error binding, the plain rule raises."""
        self._walk, places = None, self._engine.places
        for bag in places.bags:
            for token, copies in list(bag.counts.items()):
                bag.remove(token, copies)
        for bag, token, copies in self._entries(enumerate(walk.counts)):
            bag.add(token, copies)
        if walk.error is not None:
            transition = places.flat.transitions[walk.error.origin]
            if walk.error.binding in bindings(transition, places.live):
                moves(places.flat, transition, walk.error.binding)

    def _record(self, own: UnfoldedTransition) -> Record:
        taken, given = self._entries(own.takes.items()), self._entries(own.gives.items())
        return self._unfolding.flat.transitions[own.origin], own.binding, taken, given, self._engine.world.clock, ()

    def _entries(self, counts: Iterable[tuple[int, int]]) -> list[Entry]:
        bags, places = self._engine.places.bags, self._unfolding.places
        return [(bags[places[place][0]], places[place][1], count) for place, count in counts if count]


def _may_unfold(net: Net) -> bool:
    """Unfolding evaluates terms on colours that no run reaches, and its budget does not count recursive calls."""
    if net.cached(traits_of) or any(own.is_run for own in net.monitors) or net.flat.transition_count > _MAX_TRANSITIONS:
        return False
    return not any(term.applies for own in net.flat.templates for term in own.transition.terms)
