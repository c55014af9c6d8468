"""The marking of a run, which changes in place. Adding or removing a token wakes the transitions that wait for that."""

from __future__ import annotations

import math
from collections.abc import Callable
from heapq import heappop, heappush
from itertools import count
from typing import Any, TypeAlias

from hcpn.semantics.engine.indexes import Index, WeightedPool
from hcpn.semantics.timed import ready_at
from hcpn.terms.colours import Value
from hcpn.terms.world import Time, World

#: A place with at most this many colours is scanned. One with more is searched through an index.
FEW = 8

#: So many copies of a token, in a bag.
Entry: TypeAlias = tuple["Bag", Value, int]


class Sleeper:
    """Work that is in its `queue` while it is awake."""

    def __init__(self, queue: list[Any]) -> None:
        self.queue, self.is_awake = queue, False

    def wake(self) -> None:
        if not self.is_awake:
            self.is_awake = True
            self.queue.append(self)


class Bag:
    """The tokens of the place at a position."""

    def __init__(self, position: int) -> None:
        self.position, self.size = position, 0
        self.counts: dict[Value, int] = {}
        self.woken_by_more: list[Sleeper] = []
        self.woken_by_fewer: list[Sleeper] = []
        self._indexes: list[Index] = []

    def add(self, token: Value, copies: int) -> None:
        counts = self.counts
        counts[token] = present = counts[token] + copies if token in counts else copies
        self.size += copies
        if self._indexes:
            for index in self._indexes:
                index.update(token, present)
        for sleeper in self.woken_by_more:
            if not sleeper.is_awake:  # `wake`, without the cost of a call
                sleeper.is_awake = True
                sleeper.queue.append(sleeper)

    def remove(self, token: Value, copies: int) -> None:
        counts = self.counts
        if left := counts.pop(token) - copies:
            counts[token] = left
        self.size -= copies
        if self._indexes:
            for index in self._indexes:
                index.update(token, left)
            if len(counts) == FEW:  # a dict keeps its table when it shrinks, and a scan would walk all of that
                few = list(counts.items())
                counts.clear()
                counts.update(few)
        if self.woken_by_fewer:
            for sleeper in self.woken_by_fewer:
                sleeper.wake()

    def take(self, colour: Value, copies: int, taken: list[Entry]) -> None:
        """Remove tokens of a colour from the place, and append them to `taken`."""
        self.remove(colour, copies)
        taken.append((self, colour, copies))

    def indexed(self, key_of: Callable[[Value], Value], copies: int) -> Index:
        """A new index, which follows the tokens from now on."""
        index = Index(key_of, copies)
        for colour, present in self.counts.items():
            index.update(colour, present)
        self._indexes.append(index)
        return index


class Agenda:
    """A heap of the tokens that are not ready yet, by the time at which they will be."""

    def __init__(self) -> None:
        self.heap: list[tuple[Time, int, ReadyBag, Value]] = []
        #: Breaks ties, so that bags are never compared.
        self.order = count()
        #: The size of the greatest input delay, if time is real.
        self.real_lead = 0.0

    def next_time(self) -> Time | None:
        heap = self.heap
        while heap and heap[0][3] not in heap[0][2].waiting:  # an input delay has taken it early
            heappop(heap)
        return heap[0][0] if heap else None

    def release(self, clock: Time) -> None:
        """Admit the tokens that are ready. By rounding, an input delay may accept one just before its time."""
        heap, not_yet = self.heap, []
        horizon = clock + 4 * math.ulp(clock + self.real_lead) if self.real_lead else clock
        while heap and heap[0][0] <= horizon:
            time, _, view, token = entry = heappop(heap)
            if time > clock and token[1] > clock + view.lead:
                not_yet.append(entry)
            elif token in view.waiting:
                view.waiting.remove(token)
                view.admit(token, view.place.counts[token])
        for entry in not_yet:
            heappush(heap, entry)


class TimedBag(Bag):
    """The pairs of a colour and a stamp in a timed place. Transitions see them through its `views`."""

    def __init__(self, position: int) -> None:
        super().__init__(position)
        self.views: list[ReadyBag] = []

    def add(self, token: Value, copies: int) -> None:
        self.counts[token] = self.counts.get(token, 0) + copies
        self.size += copies
        for view in self.views:
            view.arrive(token, copies)

    def remove(self, token: Value, copies: int) -> None:
        if left := self.counts.pop(token) - copies:
            self.counts[token] = left
        self.size -= copies
        for view in self.views:
            if view.waiting and token in view.waiting:
                if not left:
                    view.waiting.remove(token)
                continue
            colour = token[0]
            view.remove(colour, copies)
            if colour not in view.counts:
                del view.stamps[colour]
            elif isinstance(stamps := view.stamps[colour], WeightedPool):
                stamps.change(token[1], -copies)


class ReadyBag(Bag):
    """The colours of those tokens in a timed place whose stamps are at most `lead` after the clock."""

    def __init__(self, place: TimedBag, lead: Time, world: World, agenda: Agenda) -> None:
        super().__init__(place.position)
        self.place, self.lead, self._world, self._agenda = place, lead, world, agenda
        if isinstance(world.clock, float) and lead < math.inf:
            agenda.real_lead = max(agenda.real_lead, abs(lead))
        self.waiting: set[Value] = set()
        #: The stamps of each ready colour. Most colours have one, which needs no pool.
        self.stamps: dict[Value, Time | WeightedPool] = {}

    def arrive(self, token: Value, copies: int) -> None:
        if token in self.waiting:
            return
        stamp, lead, agenda = token[1], self.lead, self._agenda
        if stamp <= self._world.clock + lead:
            self.admit(token, copies)
        else:
            self.waiting.add(token)
            heappush(agenda.heap, (ready_at(stamp, lead) if lead else stamp, next(agenda.order), self, token))

    def admit(self, token: Value, copies: int) -> None:
        colour, stamp = token
        if colour not in self.stamps:
            self.stamps[colour] = stamp
        elif (stamps := self.stamps[colour]) != stamp:
            if not isinstance(stamps, WeightedPool):
                only, stamps = stamps, WeightedPool()
                stamps.change(only, self.counts[colour])
                self.stamps[colour] = stamps
            stamps.change(stamp, copies)
        self.add(colour, copies)

    def stamps_of(self, colour: Value) -> list[Time]:
        return list(stamps.weights) if isinstance(stamps := self.stamps[colour], WeightedPool) else [stamps]

    def take(self, colour: Value, copies: int, taken: list[Entry]) -> None:
        """Remove ready tokens of a colour, each as likely as any other."""
        place, stamps = self.place, self.stamps[colour]
        while copies:
            if isinstance(stamps, WeightedPool):
                token = (colour, stamps.draw(self._world.random))
                has_choice = len(stamps.weights) > 1 and copies < self.counts[colour]
                some = 1 if has_choice else min(copies, place.counts[token])
            else:
                token, some = (colour, stamps), copies
            place.remove(token, some)
            taken.append((place, token, some))
            copies -= some
