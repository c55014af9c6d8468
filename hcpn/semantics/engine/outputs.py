"""The code segment, the delays and the output arcs of a transition, prepared for one run."""

from __future__ import annotations

from collections.abc import Callable, Sequence, Set
from typing import TypeAlias

from hcpn.net.flattening import FlatPlace, FlatTransition
from hcpn.net.modules import Arc
from hcpn.semantics.engine.bags import Entry
from hcpn.semantics.engine.patterns import Check, checker, whole_checker
from hcpn.semantics.engine.places import Places
from hcpn.semantics.firing import named
from hcpn.support.errors import FiringError, LimitError
from hcpn.terms.colours import Value
from hcpn.terms.evaluation import Binding, evaluator
from hcpn.terms.inner_sorts import Stamped
from hcpn.terms.multiset import Multiset
from hcpn.terms.operators import Op
from hcpn.terms.term import Term, Variable
from hcpn.terms.world import Time

#: Appends the tokens of one arc to a list, given the binding and the transition's delay.
_Giver: TypeAlias = Callable[[Binding, Time, list[Entry]], None]


class Outputs:
    """They `are_fixed` if the binding alone decides them."""

    def __init__(self, transition: FlatTransition, places: Places, arcs: Sequence[Arc]) -> None:
        own, at = transition.transition, transition.instance.places
        is_timed = any(places.flat.places[at[arc.place]].colour.timed for arc in arcs)
        self._transition, self._code = transition, own.code
        self._delay = evaluator(own.delay) if own.delay is not None and is_timed else None
        self._givers = [_giver(arc, at[arc.place], places, own.plan.matched) for arc in arcs]
        self.are_fixed = not (is_timed or any(term.effects for term in own.terms))

    def under(self, binding: Binding) -> tuple[Binding, list[Entry]]:
        """Return the binding with the results of the code, and the tokens to add."""
        given: list[Entry] = []
        try:
            if self._code:
                binding = {**binding, **self._code.results(binding)}
            delay = self._delay(binding) if self._delay else 0
            for give in self._givers:
                give(binding, delay, given)
        except (FiringError, LimitError) as error:
            raise named(error, self._transition) from error.__cause__
        return binding, given


def _giver(arc: Arc, position: int, places: Places, matched: Set[Variable]) -> _Giver:
    """Prepare what `FlatPlace.tokens_for` does."""
    tokens, place, bag, world = arc.inscription, places.flat.places[position], places.bags[position], places.world
    assert tokens is not None
    value, own_delay = evaluator(tokens), None if arc.delay is None else evaluator(arc.delay)
    is_stamped, fits = isinstance(tokens.token_sort, Stamped), _checker_of_tokens(tokens, place, matched)
    as_time, is_multiset = type(places.flat.start), tokens.is_multiset

    def give_one(binding: Binding, _: Time, given: list[Entry]) -> None:
        colour = value(binding)
        given.append((bag, colour if fits is None or fits(colour) else _admitted(place, colour), 1))

    def give(binding: Binding, _: Time, given: list[Entry]) -> None:
        for colour, copies in value(binding):
            given.append((bag, colour if fits is None or fits(colour) else _admitted(place, colour), copies))

    def give_stamped(binding: Binding, delay: Time, given: list[Entry]) -> None:
        if own_delay:
            delay += own_delay(binding)
        for token, copies in value(binding) if is_multiset else ((value(binding), 1),):
            colour, stamp = (token[0], as_time(token[1] + delay)) if is_stamped else (token, world.clock + delay)
            if fits is not None and not fits(colour):
                colour = _admitted(place, colour)
            if stamp - stamp:  # NaN, unless it is finite
                raise FiringError(f"{place.name} cannot hold a token with the time stamp {stamp!r}")
            given.append((bag, (colour, stamp), copies))

    return give_stamped if place.colour.timed else give if is_multiset else give_one


def _checker_of_tokens(tokens: Term, place: FlatPlace, matched: Set[Variable]) -> Check | None:
    one = tokens.args[1] if tokens.op is Op.TIMES else tokens
    if one.is_multiset or isinstance(one.sort, Stamped):
        return whole_checker(place.colour)
    return checker(one, place.colour, matched)


def _admitted(place: FlatPlace, colour: Value) -> Value:
    (held,) = place.admit(Multiset.from_counts({colour: 1}))
    return held
