"""The marking of a run, which changes in place. Adding or removing a token wakes the transitions that wait for that."""

from __future__ import annotations

from collections.abc import Callable
from heapq import heappop, heappush
from itertools import count
from typing import Any, TypeAlias

from hcpn.semantics.engine.indexes import Index, Pool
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
        counts[token] = present = counts.get(token, 0) + copies
        self.size += copies
        if self._indexes:
            for index in self._indexes:
                index.update(token, present)
        for sleeper in self.woken_by_more:
            if not sleeper.is_awake:
                sleeper.wake()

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
        self._heap: list[tuple[Time, int, ReadyBag, Value]] = []
        self._order = count()

    def add(self, time: Time, bag: ReadyBag, token: Value) -> None:
        heappush(self._heap, (time, next(self._order), bag, token))

    def next_time(self) -> Time | None:
        heap = self._heap
        while heap and heap[0][3] not in heap[0][2].waiting:  # an input delay has taken it early
            heappop(heap)
        return heap[0][0] if heap else None

    def release(self, clock: Time) -> None:
        heap = self._heap
        while heap and heap[0][0] <= clock:
            _, _, bag, token = heappop(heap)
            bag.release(token)


class TimedBag(Bag):
    """The pairs of a colour and a stamp in a timed place. Transitions see them through its `views`, by input delay."""

    def __init__(self, position: int) -> None:
        super().__init__(position)
        self.views: dict[Time, ReadyBag] = {}
        #: The most copies that any token has had.
        self.peak = 1

    def add(self, token: Value, copies: int) -> None:
        self.counts[token] = present = self.counts.get(token, 0) + copies
        self.size += copies
        if present > self.peak:
            self.peak = present
        for view in self.views.values():
            view.arrive(token, copies)

    def remove(self, token: Value, copies: int) -> None:
        if left := self.counts.pop(token) - copies:
            self.counts[token] = left
        self.size -= copies
        for view in self.views.values():
            view.depart(token, copies, left)


class ReadyBag(Bag):
    """The colours of those tokens in a timed place whose stamps are at most `lead` after the clock."""

    def __init__(self, place: TimedBag, lead: Time, world: World, agenda: Agenda) -> None:
        super().__init__(place.position)
        self._place, self._lead, self._world, self.agenda = place, lead, world, agenda
        self.waiting: set[Value] = set()
        self.stamps: dict[Value, Pool] = {}

    def arrive(self, token: Value, copies: int) -> None:
        if token in self.waiting:
            return
        if token[1] <= self._world.clock + self._lead:
            self._admit(token, copies)
        else:
            self.waiting.add(token)
            self.agenda.add(ready_at(token[1], self._lead) if self._lead else token[1], self, token)

    def release(self, token: Value) -> None:
        if token in self.waiting:
            self.waiting.remove(token)
            self._admit(token, self._place.counts[token])

    def _admit(self, token: Value, copies: int) -> None:
        colour, stamp = token
        if (stamps := self.stamps.get(colour)) is None:
            stamps = self.stamps[colour] = Pool()
        stamps.add(stamp)
        self.add(colour, copies)

    def depart(self, token: Value, copies: int, left: int) -> None:
        if self.waiting and token in self.waiting:
            if not left:
                self.waiting.remove(token)
            return
        colour, stamp = token
        self.remove(colour, copies)
        if colour not in self.counts:
            del self.stamps[colour]
        elif not left:
            self.stamps[colour].discard(stamp)

    def take(self, colour: Value, copies: int, taken: list[Entry]) -> None:
        """Remove ready tokens of a colour, each as likely as any other."""
        place, stamps = self._place, self.stamps[colour].items
        while copies:
            if len(stamps) == 1:
                token, some = (colour, stamps[0]), copies
            elif copies == self.counts[colour]:
                token, some = (colour, stamps[-1]), place.counts[colour, stamps[-1]]
            else:
                token, some = (colour, self._any_stamp(colour, stamps)), 1
            place.remove(token, some)
            taken.append((place, token, some))
            copies -= some

    def _any_stamp(self, colour: Value, stamps: list[Time]) -> Time:
        """Draw a stamp in proportion to its copies: by rejection, until a scan would have been as quick."""
        random, counts, peak = self._world.random, self._place.counts, self._place.peak
        for _ in stamps:
            stamp = random.choice(stamps)
            if random.randrange(peak) < counts[colour, stamp]:
                return stamp
        return random.choices(stamps, [counts[colour, stamp] for stamp in stamps])[0]
