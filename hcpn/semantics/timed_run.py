"""A run of a net with time, code segments or effects, by the plain firing rule."""

from __future__ import annotations

from typing import NamedTuple

from hcpn.net.flattening import FlatNet, FlatTransition
from hcpn.semantics.firing import BindingElement
from hcpn.semantics.timed import Need, meeting, next_time, occurrence, ready_bindings
from hcpn.semantics.trace import Step
from hcpn.support.errors import FiringError
from hcpn.terms.evaluation import Binding
from hcpn.terms.multiset import EMPTY, Multiset
from hcpn.terms.world import Time, World


class _Choice(NamedTuple):
    transition: FlatTransition
    binding: Binding
    needs: list[Need]


class TimedRun:
    """As in CPN Tools, a disabled transition sleeps until one of its places changes, or a token there becomes ready."""

    def __init__(self, flat: FlatNet, tokens: list[Multiset], world: World) -> None:
        self._flat, self._tokens, self._world = flat, tokens, world
        self._sleeping: dict[FlatTransition, Time | None] = {}

    def enabled(self) -> list[BindingElement]:
        return [BindingElement.of(own.transition, own.binding) for own in self._choices(every=True)]

    def is_dead(self) -> bool:
        clock, sleeping, state = self._world.clock, dict(self._sleeping), self._world.random.getstate()
        if not self._choices(every=False):
            return True
        self._world.clock, self._sleeping = clock, sleeping
        self._world.random.setstate(state)
        return False

    def step(self) -> Step | None:
        choices = self._choices(every=False)
        return self._occur(self._world.random.choice(choices)) if choices else None

    def fire(self, element: BindingElement) -> Step:
        for own in self._choices(every=True):
            named = BindingElement.of(own.transition, own.binding)
            if named.transition == element.transition and named.binding.items() <= element.binding.items():
                return self._occur(own)
        raise FiringError(f"{element.transition} is not enabled with the binding {dict(element.binding)}")

    def _choices(self, every: bool) -> list[_Choice]:
        """Move the clock until something is enabled. Return the choices of one transition, or of `every` one."""
        while not (found := self._choices_now(every)):
            if (time := min((own for own in self._sleeping.values() if own is not None), default=None)) is None:
                break
            self._world.clock = time
            self._sleeping = {transition: own for transition, own in self._sleeping.items() if own != time}
        return found

    def _choices_now(self, every: bool) -> list[_Choice]:
        awake, clock = [own for own in self._flat.transitions if own not in self._sleeping], self._world.clock
        self._world.random.shuffle(awake)
        found: list[_Choice] = []
        with self._world.entered():
            for own in sorted(awake, key=lambda own: own.transition.priority):
                if found and not (every and own.transition.priority == found[0].transition.transition.priority):
                    break
                if not (choices := [_Choice(own, *each) for each in ready_bindings(own, self._tokens, clock)]):
                    self._sleeping[own] = next_time(own, self._tokens, clock)
                found += choices
        return found

    def _occur(self, choice: _Choice) -> Step:
        world, places, taken = self._world, self._flat.places, dict[int, Multiset]()
        for need in choice.needs:
            left = meeting(need, self._tokens[need.place] - taken.get(need.place, EMPTY))
            chosen = world.random.sample(list(left), need.copies, counts=list(left.values()))
            taken[need.place] = taken.get(need.place, EMPTY) + Multiset(chosen)
        world.steps, world.draws = world.steps + 1, []
        with world.entered():
            binding, transfers = occurrence(
                self._flat, choice.transition, choice.binding, taken, self._tokens, world.clock
            )
        changes = {}
        for place, transfer in transfers.items():
            if transfer.taken != transfer.given:
                self._tokens[place] = changes[places[place].name] = (
                    self._tokens[place] - transfer.taken + transfer.given
                )
        self._sleeping = {
            own: time
            for own, time in self._sleeping.items()
            if not any(
                own.instance.places[arc.place] in transfers
                for arc in own.transition.arcs
                if arc.kind not in ("output", "reset")
            )
        }
        stamped = {places[place].name: own for place, own in taken.items() if places[place].colour.timed}
        named = {variable.name: value for variable, value in binding.items()}
        return Step(choice.transition.name, named, changes, world.clock, tuple(world.draws), stamped)
