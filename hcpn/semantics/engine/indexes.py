"""Hash indexes of the colours in a place, from which one can be drawn in constant time."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from hcpn.terms.colours import Value


class Pool:
    """A set kept as a list, so that adding, removing and drawing at random all take constant time."""

    __slots__ = ("_positions", "items")

    def __init__(self) -> None:
        self.items: list[Value] = []
        self._positions: dict[Value, int] = {}

    def add(self, item: Value) -> None:
        if self._positions.setdefault(item, len(self.items)) == len(self.items):
            self.items.append(item)

    def discard(self, item: Value) -> None:
        if (position := self._positions.pop(item, None)) is not None:
            last = self.items.pop()
            if position < len(self.items):
                self.items[position], self._positions[last] = last, position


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
            self.buckets[key] = Pool()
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
        common = Pool()
        for key in self.buckets:
            if key in other.buckets:
                common.add(key)
        self._join, other._join = (other, common), (self, common)
        return common
