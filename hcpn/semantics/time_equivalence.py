"""Time equivalence: states that differ only by a shift in time, or in stamps that no arc can tell apart.

It is a bisimulation if the net cannot see the clock (Christensen, Kristensen and Mailund, *Condensed state spaces for
timed Petri nets*, 2001), so the classes have the runs of the states, but for the times.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

from hcpn.net.modules import Transition
from hcpn.net.net import Net
from hcpn.semantics.timed_states import State
from hcpn.support.errors import NetError
from hcpn.terms.basis.clock import CLOCKS
from hcpn.terms.colours import Value
from hcpn.terms.evaluation import evaluate
from hcpn.terms.inner_sorts import Stamped
from hcpn.terms.multiset import Multiset
from hcpn.terms.operators import Op
from hcpn.terms.term import Term
from hcpn.terms.world import CLOCK, Time


class TimeEquivalence:
    """The classes of a net's states. It refuses a net for which they are not exact. Input delays must be constant."""

    def __init__(self, net: Net) -> None:
        if obstacle := obstacle_to_equivalence(net):
            raise NetError(f"time equivalence is not exact for this net, since {obstacle}: leave it off")
        #: For each timed place, the relative stamp up to which every arc finds a token ready.
        self._floors = {position: 0 for position, place in enumerate(net.flat.places) if place.colour.timed}
        for own in net.flat.templates:
            for arc in own.transition.arcs:
                if arc.kind != "output" and arc.delay is not None:
                    place = own.instance.places[arc.place]
                    self._floors[place] = min(self._floors[place], evaluate(arc.delay))

    def representative(self, state: State) -> State:
        """The equivalent state at time 0, in which the stamps that have passed for every arc are equal."""
        tokens = list(state.tokens)
        for place, floor in self._floors.items():
            if tokens[place]:
                tokens[place] = _shifted(tokens[place], state.clock, floor)
        return State(tuple(tokens), 0)


def behave_alike(net: Net, one: State, other: State) -> bool:
    """Whether two states are equal, or equivalent in a net for which that is exact."""
    if one == other or obstacle_to_equivalence(net):
        return one == other
    representative = TimeEquivalence(net).representative
    return representative(one) == representative(other)


def obstacle_to_equivalence(net: Net) -> str | None:
    """Say why a shift in time could change what the net does, if it could."""
    if net.real_time:
        return "it has real time, and sums of reals are rounded otherwise as the clock grows"
    for module in net.modules:
        for transition in module.templates:
            if use := _use_of_absolute_time(transition):
                return f"transition {transition.name} of module {module.name} {use}"
    return None


def _use_of_absolute_time(transition: Transition) -> str | None:
    is_relative = cache(lambda tokens: _stamps_from_now(tokens, is_relative))  # a term may share its parts
    for own in transition.terms:
        if not isinstance(own.token_sort, Stamped):
            if own.effects & CLOCK:
                return "reads the clock"
        elif not is_relative(own):
            return "reads the clock, or gives a stamp that is not written as a delay"
    return None


def _stamps_from_now(tokens: Term, is_relative: Callable[[Term], bool]) -> bool:
    """Whether each token has the form `c @ (time () + d)`, as `@+` makes it, and nothing else reads the clock."""
    match tokens.op, tokens.args:
        case Op.SUM, summands:
            return all(map(is_relative, summands))
        case Op.TIMES | Op.IF, (first, *branches):
            return _ignores_clock(first) and all(map(is_relative, branches))
        case Op.CALL, arguments:
            return all(map(_ignores_clock, arguments)) and is_relative(tokens.payload.body)
        case Op.BUILTIN, (colour, stamp) if tokens.payload.name == "@":
            return _ignores_clock(colour) and _is_from_now(stamp)
    return False


def _is_from_now(stamp: Term) -> bool:
    if stamp.op is Op.ADD:
        return any(_ignores_clock(delay) and _is_from_now(rest) for rest, delay in (stamp.args, stamp.args[::-1]))
    return stamp.op is Op.BUILTIN and stamp.payload.name in CLOCKS.values()


def _ignores_clock(term: Term) -> bool:
    return not term.effects & CLOCK


def _shifted(tokens: Multiset, clock: Time, floor: Time) -> Multiset:
    counts: dict[Value, int] = {}
    for (colour, stamp), count in tokens.items():
        token = colour, max(stamp - clock, floor)
        counts[token] = counts.get(token, 0) + count
    return Multiset.from_counts(counts)
