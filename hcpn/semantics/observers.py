"""How a monitor observes a run."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any, Protocol

from hcpn.net.flattening import FlatTransition
from hcpn.terms.evaluation import Binding
from hcpn.terms.multiset import Multiset
from hcpn.terms.world import World


class Run(Protocol):
    """What an observer sees of a run. A place is given by its position in the flat net."""

    world: World

    def size(self, place: int) -> int:
        """The number of tokens, ready or not, in constant time."""

    def tokens(self, place: int) -> Multiset:
        """A copy of the tokens. Those of a timed place are pairs of a colour and a stamp."""

    def is_enabled(self, transition: FlatTransition) -> bool:
        """Whether the transition has a binding that is enabled at this time, priorities aside."""

    def stop(self, name: str) -> None:
        """End the run before its next step, at the breakpoint of this name."""


class Observer:
    """One monitor in one run. Each method is called with the run's `World` entered, and by default does nothing."""

    name: str = ""
    #: The transitions after which `after_step` is called. None stands for all of them.
    transitions: Collection[FlatTransition] | None = None
    #: The effects of all its terms, and whether it is a breakpoint.
    effects: int = 0
    may_stop: bool = False
    #: What terms read as `World.statistics[name]`.
    statistics: Any = None

    def start(self, run: Run) -> None:
        """See the initial marking."""

    def after_step(self, run: Run, transition: FlatTransition, binding: Binding) -> None:
        """See the marking after a step. The binding has the results of the code segment too."""

    def after_wait(self, run: Run) -> None:
        """See that the clock has moved, and tokens have become ready."""

    def finish(self, run: Run) -> None:
        """See the end of a run of `simulate`."""

    def result(self, run: Run) -> Any:
        """The entry for `Trace.monitors`, or None for none. Later steps must not change it."""
