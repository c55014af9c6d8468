"""What a term may depend on besides its variables: the clock, chance and references. Only a run has them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from random import Random
from typing import Any, TypeAlias

from hcpn.support.errors import FiringError
from hcpn.terms.colours import Value

#: A model time: an integer, or a double in a net with real time.
Time: TypeAlias = int | float

#: The bits of `Term.effects`. HISTORY is the count of steps, or a monitor's statistics.
CLOCK, HISTORY, CHANCE, READS, WRITES, PYTHON = (1 << bit for bit in range(6))


class World:
    """The state of a run apart from its marking. A term with effects is evaluated `with world.entered()`."""

    def __init__(self, seed: int = 0, clock: Time = 0) -> None:
        self.random, self.clock, self.steps = Random(seed), clock, 0
        #: The values of the references, and the statistics of the monitors by name.
        self.store: dict[object, Value] = {}
        self.statistics: Mapping[str, Any] = {}
        #: What the present step has drawn. While a step is replayed, `script` gives its draws again.
        self.draws: list[Value] = []
        self.script: Iterator[Value] | None = None

    def draw(self, sample: Callable[[Random], Value]) -> Value:
        """Draw a value, and record it for the step."""
        if (value := sample(self.random) if self.script is None else next(self.script, None)) is None:
            raise FiringError("the step that is replayed draws more values than it has recorded")
        self.draws.append(value)
        return value

    @contextmanager
    def entered(self) -> Iterator[None]:
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)


_current: ContextVar[World | None] = ContextVar("world", default=None)


def current_world() -> World:
    """The world of the run. Without one there is no value, so no analysis can take a draw for a constant."""
    if (world := _current.get()) is None:
        raise FiringError("the clock, a random function or a reference has a value only in a run")
    return world
