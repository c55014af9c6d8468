"""Hash indexes of the colours in a place, from which one can be drawn in constant time."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from random import Random

from hcpn.terms.colours import Value


class Pool:
    """A set kept as a list, so that adding, removing and drawing at random all take constant time."""

    __slots__ = ("_positions", "items")

    def __init__(self, distinct: list[Value]) -> None:
        self.items = distinct
        self._positions = {item: position for position, item in enumerate(distinct)}

    def add(self, item: Value) -> None:
        if item not in self._positions:
            self._positions[item] = len(self.items)
            self.items.append(item)

    def discard(self, item: Value) -> None:
        if (position := self._positions.pop(item, None)) is not None:
            last = self.items.pop()
            if position < len(self.items):
                self.items[position], self._positions[last] = last, position


class WeightedPool:
    """Items to draw in proportion to their weights.

    They are grouped by the bit length of the weight. Within a group, rejection sampling accepts over half its draws.
    """

    def __init__(self) -> None:
        self.weights: dict[Value, int] = {}
        self._groups: dict[int, Pool] = {}
        self._totals: dict[int, int] = {}

    def change(self, item: Value, by: int) -> None:
        if weight := self.weights.pop(item, 0):
            self._groups[weight.bit_length()].discard(item)
            self._totals[weight.bit_length()] -= weight
        if weight := weight + by:
            if (bits := weight.bit_length()) not in self._groups:
                self._groups[bits], self._totals[bits] = Pool([]), 0
            self._groups[bits].add(item)
            self._totals[bits] += weight
            self.weights[item] = weight

    def draw(self, random: Random) -> Value:
        left = random.randrange(sum(self._totals.values()))
        bits = next(bits for bits, total in self._totals.items() if (left := left - total) < 0)
        while True:
            item = random.choice(self._groups[bits].items)
            if bits == 1 or random.getrandbits(bits) < self.weights[item]:
                return item


class Index:
    """The colours of which a place has at least so many `copies`, by key. One whose key is None is left out."""

    def __init__(self, key_of: Callable[[Value], Value], copies: int) -> None:
        self._key_of, self._copies = key_of, copies
        self._keys: dict[Value, Value] = {}
        self.buckets: dict[Value, Pool] = {}
        self._join: tuple[Index, Pool] | None = None

    def __getitem__(self, key: Value) -> Sequence[Value]:
        return self.buckets[key].items if key in self.buckets else ()

    def update(self, colour: Value, count: int) -> None:
        """Note that the place now has this many tokens of the colour."""
        if count < self._copies:
            if (key := self._keys.pop(colour, None)) is not None:
                self._leave(key, colour)
        elif colour not in self._keys and (key := self._key_of(colour)) is not None:
            self._keys[colour] = key
            self._enter(key, colour)

    def _enter(self, key: Value, colour: Value) -> None:
        if key not in self.buckets:
            self.buckets[key] = Pool([])
            if self._join and key in self._join[0].buckets:
                self._join[1].add(key)
        self.buckets[key].add(colour)

    def _leave(self, key: Value, colour: Value) -> None:
        self.buckets[key].discard(colour)
        if not self.buckets[key].items:
            del self.buckets[key]
            if self._join:
                self._join[1].discard(key)

    def joined_with(self, other: Index) -> Pool:
        """The keys that both indexes have, kept up to date from now on. An index has one partner."""
        if self._join:
            return self._join[1]
        common = Pool([key for key in self.buckets if key in other.buckets])
        self._join, other._join = (other, common), (self, common)
        return common
