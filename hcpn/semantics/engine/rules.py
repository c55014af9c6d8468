"""A transition prepared for one run: closures that find a binding element, and that let it occur."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import NamedTuple

from hcpn.net.flattening import FlatTransition
from hcpn.net.modules import Arc, has_varying_delay
from hcpn.semantics.engine.bags import Bag, Entry, ReadyBag
from hcpn.semantics.engine.outputs import Outputs
from hcpn.semantics.engine.patterns import Partial
from hcpn.semantics.engine.places import Places, Record, sampled
from hcpn.semantics.engine.search import Search
from hcpn.semantics.firing import holds, named
from hcpn.semantics.timed import are_met, constant_delay, leads_of, needs_of
from hcpn.support.errors import FiringError, LimitError
from hcpn.terms.colours import Value
from hcpn.terms.evaluation import Binding, evaluator
from hcpn.terms.multiset import Multiset
from hcpn.terms.term import Term
from hcpn.terms.values import weight_of
from hcpn.terms.world import CHANCE

#: How many bindings of one transition are remembered at most.
_MAX_REMEMBERED = 2048


class Element:
    """A binding that the guard allows, with the tokens that it takes. It is enabled if the `demands` are met."""

    __slots__ = ("binding", "demands", "given", "is_remembered", "taken")

    def __init__(self, binding: Binding, taken: list[Entry], demands: Sequence[_Demand]) -> None:
        self.binding, self.taken, self.demands = binding, taken, demands
        self.is_remembered = False
        self.given: list[Entry] | None = None


class _Demand(NamedTuple):
    counts: dict[Value, int]
    colour: Value
    copies: int


class Rule:
    """What the arcs of a transition without effects need and give is remembered by binding: a lazy unfolding."""

    def __init__(self, transition: FlatTransition, places: Places) -> None:
        own, at = transition.transition, transition.instance.places
        self._transition, self._places, self._world = transition, places, places.world
        leads = leads_of(transition)
        inputs = [arc for arc in own.arcs if arc.kind != "output" and arc.inscription is not None]
        bags = {arc.place: places.seen(at[arc.place], leads.get(at[arc.place], 0)) for arc in inputs}
        #: Unless all arcs from a timed place have one constant delay, the stamps of a colour are compared one by one.
        self._compares_stamps = any(
            at[arc.place] in leads and (leads[at[arc.place]] is None or constant_delay(arc) != leads[at[arc.place]])
            for arc in inputs
        )
        self._resets = [places.seen(at[arc.place], 0) for arc in own.arcs if arc.kind == "reset"]
        reset = {bag.position for bag in self._resets}
        moves_all = self._compares_stamps or _effects_of_inputs(transition)

        def only_reads(arc: Arc) -> bool:
            return arc.kind == "double" and not (moves_all or at[arc.place] in leads or at[arc.place] in reset)

        computed = {bags[place] for place, _ in own.plan.demands}
        self._inputs = [
            (bags[arc.place], _runs_of(arc.inscription), not only_reads(arc), bags[arc.place] in computed)
            for arc in inputs
            if arc.inscription is not None and (bags[arc.place] in computed or not only_reads(arc))
        ]
        self._outputs = Outputs(
            transition, places, [arc for arc in own.arcs if arc.kind in ("output", "double") and not only_reads(arc)]
        )
        self._chooses_stamps = not self._compares_stamps and any(at[arc.place] in leads for arc in inputs)
        self.needed = [bags[take.place].counts for take in own.plan.takes]
        self.needed += [bags[place].counts for place, term in own.plan.demands if not term.is_multiset]
        inhibiting = [at[arc.place] for arc in own.arcs if arc.kind == "inhibitor"]
        self._inhibiting = [places.seen(place, leads.get(place) or 0).counts for place in inhibiting]
        self._remembered: dict[Value, Element | None] = {}
        self._search = Search(transition, bags, places.world.random.random, self._completing).finder()

    def find(self) -> Element | None:
        """A random enabled binding element, priorities aside. The caller has seen that nothing `needed` is empty."""
        if self._inhibiting and any(self._inhibiting):
            return None
        try:
            return self._search()
        except (FiringError, LimitError) as error:
            raise named(error, self._transition) from error.__cause__

    def occur(self, element: Element) -> Record:
        """Change the marking. An error in a term leaves it as it was."""
        binding, taken, given = element.binding, element.taken, element.given
        if given is None:
            binding, given = self._outputs.under(binding)
            if element.is_remembered and self._outputs.are_fixed and self._has_room_for(given):
                element.binding, element.given = binding, given
        if self._chooses_stamps or self._resets:
            taken = []
            for bag, colour, copies in element.taken:
                bag.take(colour, copies, taken)
            for bag in self._resets:
                for colour, copies in list(bag.counts.items()):
                    bag.take(colour, copies, taken)
        else:
            for bag, token, copies in taken:
                bag.remove(token, copies)
        for bag, token, copies in given:
            bag.add(token, copies)
        return self._transition, binding, taken, given, self._world.clock, self._world.draws

    def _completing(self, guard: list[Term]) -> Callable[[Partial], Element | None]:
        """The end of the search: test the rest of the guard, and the input arcs that are no patterns."""
        own, remembered = self._transition.transition, self._remembered
        element_of = self._by_stamps if self._compares_stamps else self._by_colours
        is_pure = not (self._compares_stamps or is_restless(self._transition))
        # Reals seldom recur, and their two zeros would be one key.
        remembers = is_pure and not any(variable.colour.holds_reals for variable in own.plan.variables)
        key_of = itemgetter(*own.plan.variables) if own.plan.variables else len

        def complete(binding: Partial) -> Element | None:
            if remembers and (key := key_of(binding)) in remembered:
                element = remembered[key]
            else:
                element = element_of(binding.copy()) if not guard or holds(guard, binding) else None
                if remembers and len(remembered) < _MAX_REMEMBERED and self._places.room > 0:
                    self._remember(key, element)
            if element is not None:
                for counts, colour, copies in element.demands:
                    if counts.get(colour, 0) < copies:
                        return None
            return element

        return complete

    def _remember(self, key: Value, element: Element | None) -> None:
        self._places.room -= 100 + weight_of(key)
        if element is None or self._has_room_for([*element.taken, *element.demands]):
            self._remembered[key] = element
            if element is not None:
                element.is_remembered = True

    def _has_room_for(self, entries: Sequence[tuple[object, Value, int]]) -> bool:
        if self._places.room > 0:
            self._places.room -= sum(10 + weight_of(token) for _, token, _ in entries)
        return self._places.room > 0

    def _by_colours(self, binding: Binding) -> Element:
        taken: list[Entry] = []
        needed: dict[tuple[Bag, Value], int] = {}
        for bag, runs, is_taken, is_computed in self._inputs:
            for colour, copies in runs(binding):
                if is_taken:
                    taken.append((bag, colour, copies))
                if is_computed:
                    needed[bag, colour] = needed.get((bag, colour), 0) + copies
        demands = [_Demand(bag.counts, colour, n) for (bag, colour), n in needed.items()] if needed else ()
        return Element(binding, taken, demands)

    def _by_stamps(self, binding: Binding) -> Element | None:
        """Apply the plain rule to the tokens that have the colours which the binding needs."""
        places, leads = self._places, leads_of(self._transition)
        needs = needs_of(self._transition, binding, self._world.clock)
        alike: dict[int, dict[Value, int]] = {need.place: {} for need in needs}
        for need in needs:
            bag, counts = places.seen(need.place, leads.get(need.place, 0)), places.bags[need.place].counts
            if need.colour in bag.counts:
                stamps = bag.stamps_of(need.colour) if isinstance(bag, ReadyBag) else None
                tokens = [need.colour] if stamps is None else [(need.colour, stamp) for stamp in stamps]
                alike[need.place] |= {token: counts[token] for token in tokens}
        marking = [Multiset.from_counts(alike.get(place, {})) for place in range(max(alike, default=0) + 1)]
        if not are_met(needs, marking):
            return None
        return Element(binding, places.entries(sampled(needs, marking, self._world.random)), ())


def _runs_of(tokens: Term) -> Callable[[Binding], Sequence[tuple[Value, int]]]:
    """An inscription's evaluator, which gives pairs of a token and a count."""
    value = evaluator(tokens)
    return value if tokens.is_multiset else lambda binding: ((value(binding), 1),)


def is_restless(transition: FlatTransition) -> bool:
    """Whether the transition's enabling depends on more than the ready tokens: on effects, or a delay that varies."""
    own = transition.transition
    if own.is_plain:
        return False
    varies = any(has_varying_delay(arc) for arc in own.arcs if arc.kind != "output")
    return varies or any(item.effects for item in own.guard) or bool(_effects_of_inputs(transition))


def draws_inputs(transition: FlatTransition) -> bool:
    """Whether an input arc has a random inscription or delay."""
    return bool(_effects_of_inputs(transition) & CHANCE)


def _effects_of_inputs(transition: FlatTransition) -> int:
    effects = 0
    for arc in () if transition.transition.is_plain else transition.transition.arcs:
        for term in (arc.inscription, arc.delay):
            effects |= 0 if term is None or arc.kind == "output" else term.effects
    return effects
