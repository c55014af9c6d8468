"""The plain firing rule for a net with time, code segments or effects, as in Jensen and Kristensen's chapter 11.

A timed place holds pairs of a colour and a time stamp. Terms with effects need their `World` to be entered.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate, takewhile
from typing import NamedTuple, TypeAlias

from hcpn.net.flattening import FlatNet, FlatTransition
from hcpn.net.modules import Arc, has_varying_delay
from hcpn.semantics.firing import Tokens, guarded_matches, naming
from hcpn.support.progress import checkpoint
from hcpn.terms.colours import Value
from hcpn.terms.evaluation import Binding, evaluate, evaluate_tokens
from hcpn.terms.multiset import EMPTY, Multiset
from hcpn.terms.world import Time

#: The tokens chosen so far, the position of the next that may be, and how many more are wanted.
_Selection: TypeAlias = tuple[dict[Value, int], int, int]
_BYTES_A_WAY = 1000


class Need(NamedTuple):
    """Tokens of one colour in a place. On a timed place, their stamps are at most `latest`; else that is None."""

    place: int
    colour: Value
    copies: int
    latest: Time | None


class Transfer(NamedTuple):
    """What a step does to one place."""

    taken: Multiset = EMPTY
    given: Multiset = EMPTY


def ready_bindings(transition: FlatTransition, tokens: Tokens, clock: Time) -> Iterator[tuple[Binding, list[Need]]]:
    """Each binding that is enabled at this time, priorities aside, with the tokens that it needs."""
    colours = list(tokens)
    for position, lead in leads_of(transition).items():
        colours[position] = colours_of(tokens[position], clock + (math.inf if lead is None else lead))
    if is_inhibited(transition, tokens, clock):
        return
    with naming(transition):
        for binding, _ in guarded_matches(transition, colours):
            needs = needs_of(transition, binding, clock)
            if are_met(needs, tokens):
                yield binding, needs


def leads_of(transition: FlatTransition) -> dict[int, Time | None]:
    """For each timed place that a transition waits on, its greatest input delay; None if one of them varies."""
    delays: dict[int, list[Time | None]] = {}
    for arc in transition.transition.arcs:
        if arc.kind not in ("output", "reset") and _is_timed(transition, arc):
            own = delays.setdefault(transition.instance.places[arc.place], [])
            own += [] if arc.kind == "inhibitor" else [constant_delay(arc)]
    return {place: None if None in own else max((d or 0 for d in own), default=0) for place, own in delays.items()}


def is_inhibited(transition: FlatTransition, tokens: Tokens, clock: Time) -> bool:
    """An inhibitor arc sees only ready tokens, and sees them as early as an input arc from the same place does."""
    leads = leads_of(transition)
    for place in (transition.instance.places[a.place] for a in transition.transition.arcs if a.kind == "inhibitor"):
        if colours_of(tokens[place], clock + (leads[place] or 0)) if place in leads else tokens[place]:
            return True
    return False


def needs_of(transition: FlatTransition, binding: Binding, clock: Time) -> list[Need]:
    """Evaluate the input arcs, once each. The needs that are most pressing come first."""
    needs = []
    for arc in transition.transition.arcs:
        if arc.kind != "output" and arc.inscription is not None:
            place, wanted = transition.instance.places[arc.place], evaluate_tokens(arc.inscription, binding)
            latest = clock + _delay(arc, binding) if _is_timed(transition, arc) else None
            needs += [Need(place, colour, count, latest) for colour, count in wanted.items()]
    return sorted(needs, key=lambda need: -math.inf if need.latest is None else need.latest)


def are_met(needs: Sequence[Need], tokens: Tokens) -> bool:
    """A token that meets one need meets each later one of its colour too, so it suffices to count."""
    wanted: Counter[tuple[int, Value]] = Counter()
    for need in needs:
        wanted[need.place, need.colour] += need.copies
        if wanted[need.place, need.colour] > sum(meeting(need, tokens[need.place]).values()):
            return False
    return True


def meeting(need: Need, tokens: Multiset) -> dict[Value, int]:
    """The tokens of a place that can meet a need, with their counts."""
    if need.latest is None:
        return {need.colour: tokens[need.colour]}
    return {token: count for token, count in tokens.items() if token[0] == need.colour and token[1] <= need.latest}


def takings(needs: Sequence[Need], tokens: Tokens) -> list[dict[int, Multiset]]:
    """Every way to meet the needs. They differ where a colour has ready tokens of several stamps."""
    ways: list[dict[int, Multiset]] = [{}]
    for need in needs:
        wider = {}
        for way in ways:
            left = meeting(need, tokens[need.place] - way.get(need.place, EMPTY))
            for chosen in _selections(left, need.copies):
                own = way | {need.place: way.get(need.place, EMPTY) + chosen}
                wider[frozenset(own.items())] = own
                checkpoint(_BYTES_A_WAY * len(wider))
        ways = list(wider.values())
    return ways


def _selections(present: dict[Value, int], copies: int) -> Iterator[Multiset]:
    """Each multiset of so many of the tokens that are present. No partial choice is a dead end."""
    tokens = list(present)
    from_here = [*reversed(list(accumulate(reversed(present.values())))), 0]

    def extended(chosen: dict[Value, int], start: int, wanted: int) -> Iterator[_Selection]:
        for position in takewhile(lambda own: from_here[own] >= wanted, range(start, len(tokens))):
            token = tokens[position]
            for count in range(max(1, wanted - from_here[position + 1]), min(wanted, present[token]) + 1):
                yield chosen | {token: count}, position + 1, wanted - count

    pending: list[Iterator[_Selection]] = [iter([({}, 0, copies)])]
    while pending:
        if (partial := next(pending[-1], None)) is None:
            pending.pop()
        elif partial[2]:
            pending.append(extended(*partial))
        else:
            yield Multiset.from_counts(partial[0])


def occurrence(
    flat: FlatNet, transition: FlatTransition, binding: Binding, taken: dict[int, Multiset], tokens: Tokens, clock: Time
) -> tuple[Binding, dict[int, Transfer]]:
    """Run the code segment, and evaluate the delays and outputs. Return the binding with the segment's results.

    A double arc takes its token, and gives one with a new stamp. A reset arc takes the tokens that are ready.
    """
    own, places = transition.transition, transition.instance.places
    taken, given = dict(taken), dict[int, Multiset]()
    for place in (places[arc.place] for arc in own.arcs if arc.kind == "reset"):
        left = tokens[place] - taken.get(place, EMPTY)
        ready = {token: n for token, n in left.items() if not flat.places[place].colour.timed or token[1] <= clock}
        taken[place] = taken.get(place, EMPTY) + Multiset.from_counts(ready)
    outputs = [arc for arc in own.arcs if arc.kind in ("output", "double")]
    with naming(transition):
        if own.code:
            binding = {**binding, **own.code.results(binding)}
        has_effect = own.delay is not None and any(_is_timed(transition, arc) for arc in outputs)
        delay = evaluate(own.delay, binding) if own.delay is not None and has_effect else 0
        for arc in outputs:
            assert arc.inscription is not None
            place = places[arc.place]
            made = flat.places[place].tokens_for(arc.inscription, binding, clock, delay + _delay(arc, binding))
            given[place] = given.get(place, EMPTY) + made
    return binding, {place: Transfer(taken.get(place, EMPTY), given.get(place, EMPTY)) for place in (*taken, *given)}


def next_time(transition: FlatTransition, tokens: Tokens, clock: Time) -> Time | None:
    """When the next token that a transition waits on becomes ready for it, if any does."""
    arcs = (arc for arc in transition.transition.arcs if arc.kind not in ("output", "reset"))
    places, leads, times = transition.instance.places, leads_of(transition), []
    for arc in (arc for arc in arcs if _is_timed(transition, arc)):
        lead = (leads[places[arc.place]] if arc.kind == "inhibitor" else constant_delay(arc)) or 0
        times += [ready_at(stamp, lead) for _, stamp in tokens[places[arc.place]] if stamp > clock + lead]
    return min(times, default=None)


def ready_at(stamp: Time, lead: Time) -> Time:
    """The time from which an input delay accepts a stamp. A difference of doubles may round to just before it."""
    time = stamp - lead
    while time + lead < stamp:
        time = max(math.nextafter(time, math.inf), time + math.ulp(stamp) / 2)
    return time


def _is_timed(transition: FlatTransition, arc: Arc) -> bool:
    return transition.instance.module.place(arc.place).colour.timed


def _delay(arc: Arc, binding: Binding) -> Time:
    delay: Time = 0 if arc.delay is None else evaluate(arc.delay, binding)
    return delay


def constant_delay(arc: Arc) -> Time | None:
    return None if has_varying_delay(arc) else _delay(arc, {})


def colours_of(stamped: Multiset, latest: Time = math.inf) -> Multiset:
    """The colours of the tokens whose stamps are at most `latest`."""
    counts: Counter[Value] = Counter()
    for (colour, stamp), count in stamped.items():
        if stamp <= latest:
            counts[colour] += count
    return Multiset(counts)
