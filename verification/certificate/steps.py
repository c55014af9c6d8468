"""The transitions of a net as `check.py` reads them: one token an arc, and a guard on the counter and the input."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from hcpn.boxes.box import BoxReader
from hcpn.boxes.predicates import Predicate
from hcpn.net.flattening import Instance
from hcpn.net.modules import NORMAL_PRIORITY, Transition
from hcpn.stages.axes import axes_of
from hcpn.support.budget import Undecided
from hcpn.symbolic.paths import selection
from hcpn.terms.colours import Record
from hcpn.terms.operators import Op
from hcpn.terms.term import Term, Variable
from verification.certificate.language import TokenBounds, one_token, require


class Step(NamedTuple):
    name: str
    guard: Sequence[Term]
    #: By the position of the place.
    taken: dict[int, Term]
    given: dict[int, Term]

    @classmethod
    def of(cls, page: Instance, transition: Transition) -> Step:
        step = cls(transition.name, transition.guard, {}, {})
        require(transition.priority == NORMAL_PRIORITY, f"{step.name} has a priority")
        for arc in transition.arcs:
            require(arc.inscription is not None, f"{step.name} has an inhibitor or a reset arc")
            for side in [step.taken] * (arc.kind != "output") + [step.given] * (arc.kind != "input"):
                require(page.places[arc.place] not in side, f"{step.name} has two arcs with the same ends")
                side[page.places[arc.place]] = one_token(arc.inscription)
        return step

    @property
    def terms(self) -> list[Term]:
        return [*self.guard, *self.taken.values(), *self.given.values()]

    def bounds(self, tokens: Mapping[int, Any], targets: Sequence[int]) -> TokenBounds:
        """The bounds of its terms if it takes tokens with these bounds. It must give to just the targets."""
        has_these_arcs = self.taken.keys() == tokens.keys() and self.given.keys() == set(targets)
        require(has_these_arcs, f"{self.name} has other arcs than a compiled net has there")
        bounds = TokenBounds()
        for place, pattern in self.taken.items():
            bounds.bind(pattern, tokens[place])
        return bounds

    def due_at(self, counter: int) -> tuple[int, list[Term]]:
        """The number that the guard wants in the counter, and the guard's other items."""
        variable = self.taken.get(counter)
        for item in self.guard:
            if item.op is Op.EQ and item.args[0] is variable and item.args[1].op is Op.CONSTANT:
                return item.args[1].payload, [other for other in self.guard if other is not item]
        raise Undecided(f"the guard of {self.name} does not compare the counter with a number")


class InputTests:
    """Reads tests of the input as predicates, whichever variable or parameter holds it."""

    def __init__(self, record: Record) -> None:
        self.axes = axes_of(Variable("x", record))
        numbers = {path: axis for axis, path in enumerate(self.axes.paths)}

        def axis_of(value: Term) -> int | None:
            token, path = selection(value)
            return numbers.get(path) if isinstance(token, Variable) and isinstance(token.sort, Record) else None

        self._reader = BoxReader(axis_of)

    def predicate(self, test: Term, rule: str) -> Predicate:
        if test.may_fail or not (bound := self._reader.bound(test)):
            raise Undecided(f"{rule} has a test that is not of one feature against constants")
        return Predicate.of(*bound)
