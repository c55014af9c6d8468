"""A state of the symbolic run: it stands for one marking for each input that satisfies its path."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass

from hcpn.colours import REAL
from hcpn.operators import CONSTRUCTORS
from hcpn.terms import Term
from verification.proof.choices import Move
from verification.proof.independence import Family
from verification.proof.simplify import all_of
from verification.proof.tokens import SymbolicMarking, tokens_after


@dataclass(frozen=True, eq=False, slots=True)
class State:
    """`fired` has a bit for each stage that has fired. A `frozen` family can never fire on this path."""

    marking: SymbolicMarking
    path: Term
    fired: int = 0
    frozen: frozenset[Family] = frozenset()
    parent: State | None = None
    move: Move | None = None

    def after(self, move: Move, stage_bit: int) -> State:
        marking = tokens_after(self.marking, move.taken, move.given)
        return State(marking, all_of([self.path, move.condition]), self.fired | stage_bit, self.frozen, self, move)

    def stuck(self, condition: Term, families: list[Family]) -> State:
        """This state on the inputs for which the families have nothing enabled."""
        return State(self.marking, all_of([self.path, condition]), self.fired, self.frozen.union(families), self)

    def lineage(self) -> Iterator[State]:
        """This state and its ancestors, latest first."""
        state: State | None = self
        while state is not None:
            yield state
            state = state.parent

    def moves(self) -> list[Move]:
        return [state.move for state in self.lineage() if state.move][::-1]

    def identity(self) -> Hashable:
        contents = frozenset((place, _unordered(tokens)) for place, tokens in self.marking.items())
        return contents, self.path, self.fired, self.frozen

    def control(self) -> Hashable:
        """The marking without its reals. If a run comes back to it, the run may go round for ever."""
        contents = frozenset((p, _unordered(tuple(map(_control, tokens)))) for p, tokens in self.marking.items())
        return contents, self.frozen


def _unordered(tokens: tuple[Hashable, ...]) -> Hashable:
    return tokens if len(tokens) == 1 else frozenset(Counter(tokens).items())


def _control(token: Term) -> Hashable:
    if token.op in CONSTRUCTORS and token.sort.holds_reals:
        return (token.payload, *[_control(arg) for arg in token.args if arg.sort is not REAL])
    return None if token.sort is REAL else token
