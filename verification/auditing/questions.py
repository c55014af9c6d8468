"""The questions that a requirement may ask, and the keys that each takes."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from verification.auditing import limits
from verification.regions.comparison.comparing import compare
from verification.regions.labels import never, reachable_labels
from verification.regions.pairs import fair, monotone
from verification.regions.ranges import score_range
from verification.regions.reasons import reasons
from verification.regions.robustness import robust, smallest_change
from verification.regions.rules import dead_rules, unused_rules

_LIMITS = ("at_least", "at_most")


@dataclass(frozen=True)
class Question:
    function: Callable[..., Any]
    #: The keys that limit the figure that it answers with, and what holds that figure against them.
    limit_keys: tuple[str, ...] = ()
    judge: Callable[[Any, Any], limits.Judgement] | None = None
    #: False if it asks for a figure, of which only limits require something.
    is_claim: bool = True

    @cached_property
    def parameters(self) -> dict[str, inspect.Parameter]:
        """Those of the function, but for the net that is audited."""
        return {name: own for name, own in inspect.signature(self.function).parameters.items() if name != self.subject}

    @cached_property
    def subject(self) -> str:
        """The parameter that takes the net."""
        return "new" if "new" in inspect.signature(self.function).parameters else "net"

    @property
    def first(self) -> str:
        """The parameter that takes the value of the key that names the question."""
        return next(iter(self.parameters))

    @property
    def keys(self) -> list[str]:
        """Those that a requirement may have beside its name and its question."""
        of_tables = ["encoding", "decimal"] * (self.first == "X")
        return [*(name for name in self.parameters if name != "n_jobs"), *self.limit_keys, *of_tables]


QUESTIONS = {
    own.function.__name__: own
    for own in (
        Question(never),
        Question(reachable_labels, ("exactly",), limits.labels_exactly, is_claim=False),
        Question(score_range, _LIMITS, limits.range_within, is_claim=False),
        Question(monotone),
        Question(fair),
        Question(robust, ("at_least",), limits.share_within),
        Question(smallest_change, _LIMITS, limits.distances_within, is_claim=False),
        Question(reasons, is_claim=False),
        Question(compare),
        Question(dead_rules),
        Question(unused_rules),
    )
}
