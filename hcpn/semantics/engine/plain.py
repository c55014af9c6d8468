"""Steps of a run by the plain firing rules, which need no preparation and can list every binding."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import islice
from typing import NamedTuple

from hcpn.net.flattening import FlatTransition
from hcpn.semantics.engine.places import Places, Record, sampled
from hcpn.semantics.firing import MAX_BINDINGS, bindings, check_bindings, moves, naming
from hcpn.semantics.timed import Need, occurrence, ready_bindings
from hcpn.terms.evaluation import Binding
from hcpn.terms.multiset import Multiset


class Choice(NamedTuple):
    """An enabled binding. It has `needs` unless the transition is one of a plain coloured net."""

    binding: Binding
    needs: list[Need] | None = None
    #: The tokens to take, if they are not left to chance.
    taken: Mapping[int, Multiset] | None = None


class PlainRule:
    """A transition whose steps take time in proportion to the tokens that it looks at."""

    def __init__(self, transition: FlatTransition, places: Places) -> None:
        self._transition, self._places = transition, places

    def choices(self) -> list[Choice]:
        transition, places = self._transition, self._places
        if is_untimed(transition, places):
            return [Choice(binding) for binding in bindings(transition, places.live)]
        ready = ready_bindings(transition, places.live, places.world.clock)
        found = [Choice(*own) for own in islice(ready, MAX_BINDINGS + 1)]
        with naming(transition):
            check_bindings(len(found))
        return found

    def find(self) -> Choice | None:
        choices = self.choices()
        return self._places.world.random.choice(choices) if len(choices) > 1 else next(iter(choices), None)

    def occur(self, choice: Choice) -> Record:
        transition, places, (binding, needs, taken) = self._transition, self._places, choice
        if needs is None:
            changes = moves(places.flat, transition, binding).items()
            taken = {place: places.live[place] if own.is_reset else own.taken for place, own in changes}
            return places.transfer(transition, binding, taken, {place: own.given for place, own in changes})
        taken = sampled(needs, places.live, places.world.random) if taken is None else taken
        binding, transfers = occurrence(places.flat, transition, binding, dict(taken), places.live, places.world.clock)
        taken = {place: own.taken for place, own in transfers.items()}
        return places.transfer(transition, binding, taken, {place: own.given for place, own in transfers.items()})


def is_untimed(transition: FlatTransition, places: Places) -> bool:
    """Whether the transition has nothing that only the timed rule knows."""
    own, at, timed = transition.transition, transition.instance.places, places.timed
    return own.is_plain and not (timed and any(at[arc.place] in timed for arc in own.arcs))
