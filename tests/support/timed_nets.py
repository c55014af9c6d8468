"""Random timed nets as plain data, and their state spaces by brute force. The search uses nothing of hcpn.

It lets the clock tick by one, and tries every assignment of single tokens to the input arcs.
"""

import random
from collections import deque
from itertools import permutations, product
from typing import NamedTuple

import hcpn
from hcpn.terms.basis import builtin
from support.naive_ctl import Textbook

BIT, TIMED_BIT = hcpn.Int("BIT", 0, 1), hcpn.Int("TIMED_BIT", 0, 1, timed=True)
X, Y = hcpn.Variable("x", BIT), hcpn.Variable("y", BIT)
#: `y` is the result of a code segment, which gives 1 - x.
TERMS = {"x": X, "y": Y, "1 - x": 1 - X, "0": hcpn.term(0), "1": hcpn.term(1)}
#: No input delay is further from 0.
REACH = 2


class Link(NamedTuple):
    kind: str
    place: int
    colour: str | None = None
    copies: int = 0
    delay: int = 0


class Move(NamedTuple):
    links: list
    priority: int
    delay: int


class Sketch:
    """Places 0 to 2 are timed, and place 3 is not. A `fuel` of steps, in place 4, keeps the state space finite."""

    def __init__(self, seed, fuel):
        rng = self.rng = random.Random(seed)
        self.marking = [
            *([(rng.randrange(2), rng.randrange(-1, 5)) for _ in range(rng.randrange(1, 5))] for _ in range(3)),
            [(rng.randrange(2), None) for _ in range(rng.randrange(3))],
            [(0, None)] * (fuel or 0),
        ]
        self.moves = [self._move(fuel) for _ in range(rng.randrange(3, 5))]

    def _move(self, fuel):
        rng = self.rng

        def link(kind, colours, copies, delays):
            place = rng.randrange(4)
            return Link(kind, place, rng.choice(colours), copies, rng.choice(delays) if place < 3 else 0)

        early, links = [0, 0, 0, 1, REACH, -1, -REACH], []
        for colours in (["x"], ["x", "1 - x", "0", "1"])[: rng.choice([1, 1, 2])]:
            links.append(link(rng.choice(["input", "input", "double"]), colours, rng.choice([1, 1, 1, 2]), early))
            if links[-1].kind == "input":
                links.append(link("output", list(TERMS), links[-1].copies, [0, 0, 1, 3, -2]))
        links += [Link(kind, rng.randrange(4)) for kind in ("inhibitor", "reset") if rng.random() < 0.25]
        return Move(links + [Link("input", 4, "0", 1)] * bool(fuel), rng.choice([1, 2, 2]), rng.choice([0, 0, 1, 2]))

    def net(self):
        places = []
        for number, tokens in enumerate(self.marking):
            terms = [hcpn.times(1, c if at is None else builtin("@", hcpn.term(c), hcpn.term(at))) for c, at in tokens]
            initial = sum(terms[1:], terms[0]) if terms else None
            places.append(hcpn.Place(f"p{number}", TIMED_BIT if number < 3 else BIT, initial))
        transitions = []
        for number, (links, priority, delay) in enumerate(self.moves):
            arcs = [
                hcpn.Arc(f"p{place}", kind, colour and hcpn.times(copies, TERMS[colour]), hcpn.term(d) if d else None)
                for kind, place, colour, copies, d in links
            ]
            code = hcpn.Code(1 - X, (Y,)) if any(link.colour == "y" for link in links) else None
            transitions.append(hcpn.Transition(f"t{number}", (), arcs, priority, hcpn.term(delay), code))
        return hcpn.Net([hcpn.Module("Top", tuple(places), tuple(transitions))])


class BruteForce:
    """`steps` maps each state to its edges. With `forgets`, stamps count from the clock, and stop at `-REACH`."""

    def __init__(self, sketch, forgets=False, most=300):
        self.net, self._moves, self._forgets = sketch.net(), sketch.moves, forgets
        self.initial, self.steps = self._state(sketch.marking, 0), {}
        pending = deque([self.initial])
        while pending and len(self.steps) < most:
            if (state := pending.popleft()) not in self.steps:
                self.steps[state] = [(number, after) for number, _, after in self._edges(*state)]
                pending += [after for _, after in self.steps[state]]
        self.complete = all(state in self.steps for state in pending)

    def _state(self, marking, clock):
        if self._forgets:
            marking = [[(c, at if at is None else max(at - clock, -REACH)) for c, at in own] for own in marking]
        return tuple(tuple(sorted(own)) for own in marking), 0 if self._forgets else clock

    def _edges(self, marking, clock):
        last = max([clock, *(at for tokens in marking[:3] for _, at in tokens)]) + REACH
        for now in range(clock, last + 1):
            found = {
                (number, x, self._state(after, now))
                for (number, move), x in product(enumerate(self._moves), (0, 1))
                for after in _fired(move, x, marking, now)
            }
            if found:
                highest = min(self._moves[number].priority for number, _, _ in found)
                return [edge for edge in found if self._moves[edge[0]].priority == highest]
        return []


def _fired(move, x, marking, now):
    value = {"x": x, "y": 1 - x, "1 - x": 1 - x, "0": 0, "1": 1}
    inputs = [link for link in move.links if link.kind in ("input", "double") for _ in range(link.copies)]
    for place in (link.place for link in move.links if link.kind == "inhibitor"):
        early = max((link.delay for link in inputs if link.place == place), default=0)
        if any(at is None or at <= now + early for _, at in marking[place]):
            return
    wanted = [[link for link in inputs if link.place == place] for place in range(len(marking))]
    ways = [
        [
            chosen
            for chosen in permutations(range(len(tokens)), len(links))
            if all(
                tokens[i][0] == value[link.colour] and (tokens[i][1] is None or tokens[i][1] <= now + link.delay)
                for i, link in zip(chosen, links, strict=True)
            )
        ]
        for tokens, links in zip(marking, wanted, strict=True)
    ]
    for way in product(*ways):
        after = [[own for i, own in enumerate(tokens) if i not in way[place]] for place, tokens in enumerate(marking)]
        for place in (link.place for link in move.links if link.kind == "reset"):
            after[place] = [(colour, at) for colour, at in after[place] if at is not None and at > now]
        for link in (link for link in move.links if link.kind in ("output", "double")):
            stamp = now + move.delay + link.delay if link.place < 3 else None
            after[link.place] += [(value[link.colour], stamp)] * link.copies
        yield after


class TimedTextbook(Textbook):
    def sum(self):
        place, colour = self.rng.randrange(4), self.rng.choice([None, 0, 1])
        counts = {state: sum(colour in (None, own) for own, _ in state[0][place]) for state in self.steps}
        return f"p{place}" + ("" if colour is None else f"[{colour}]"), counts


def plain_state(node):
    """A node of `to_networkx()`, as the brute force writes it."""
    places = [[own for own, count in tokens.items() for _ in range(count)] for tokens in node["marking"].tokens]
    return tuple(tuple(sorted(t if n < 3 else (t, None) for t in own)) for n, own in enumerate(places)), node["time"]
