"""The candidates and error conditions of symbolic execution, as boxes on the feature columns."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import NamedTuple

from hcpn.boxes.box import Box, BoxReader
from hcpn.net.flattening import FlatNet, FlatTransition
from hcpn.support.budget import Budget, Undecided
from hcpn.support.errors import LimitError
from hcpn.symbolic.execution import Candidate, Policy, SymbolicFiring
from hcpn.symbolic.markings import SymbolicMarking
from hcpn.symbolic.simplify import Guard, conjuncts
from hcpn.symbolic.tableau import open_cases
from hcpn.terms.operators import Op
from hcpn.terms.optional import is_numeric
from hcpn.terms.term import Term, Variable

_TABLEAU_STEPS = 2_000


class Option(NamedTuple):
    """One way to fire, for the rows in a box of feature columns."""

    box: Box[int]
    #: The token for each place. None if the rows must be simulated: the guard is no box, or something may fail.
    gives: Mapping[int, Term] | None
    #: The guard's conditions on scores.
    tests: Guard = ()
    transition: FlatTransition | None = None


class Options:
    """Finds the options of a cluster. `features` has the variable of each column."""

    def __init__(self, flat: FlatNet, features: Sequence[Variable]) -> None:
        self._flat = flat
        self._inputs = frozenset(features)
        self.columns: dict[Term, int] = {own: at for at, own in enumerate(features) if is_numeric(own.sort)}
        self._reader = BoxReader(self.columns.get)
        # A conditional on the input is a tree, as in a compact net, and each of its leaves is an option.
        self._policy = Policy(splits=lambda _, part: self._reads_input(part), may_hold_nan=_needs_nan_check)

    def of(self, transitions: Iterable[FlatTransition], taken: Set[int], marking: SymbolicMarking) -> list[Option]:
        """The options of transitions that compete for the tokens in the places `taken`."""
        firing = SymbolicFiring(self._flat, marking, self._policy, Budget(sys.maxsize, ""))
        for each in transitions:
            try:
                firing.consider(each)
            except (Undecided, LimitError):
                firing.overapproximate(each)
        failing = [(error.transition, box) for error in firing.errors for box in self._cover(error.condition)]
        options = [Option(box, None) for _, box in failing]
        covered = {(each, frozenset(box.items())) for each, box in failing}
        for candidate in firing.candidates:
            box, tests = self._reader.box(candidate.guard)
            # A candidate that may fail on all its rows must not decide the shape of the merged step.
            if box is not None and not (covered and (candidate.transition, frozenset(box.items())) in covered):
                gives = None if any(map(self._reads_input, tests)) else _gives(candidate, taken)
                options.append(
                    Option(box, None) if gives is None else Option(box, gives, tuple(tests), candidate.transition)
                )
        return options

    def _cover(self, condition: Term) -> list[Box[int]]:
        """Boxes that contain every row on which the condition may hold."""
        try:
            return [case.box for case in open_cases(condition, {}, self._reader, Budget(_TABLEAU_STEPS, ""))]
        except Undecided:
            box, _ = self._reader.box(conjuncts(condition))
            return [] if box is None else [box]

    def _reads_input(self, term: Term) -> bool:
        return not term.variables.isdisjoint(self._inputs)


def _needs_nan_check(token: Term) -> bool:
    """Whether a token is a closed term that may hold NaN. The program checks what it computes from variables."""
    return not token.variables and token.op is not Op.CONSTANT and token.sort.holds_reals


def _gives(candidate: Candidate, taken: Set[int]) -> dict[int, Term] | None:
    """The token for each place, but for the places that the cluster only reads. None if a place gets several."""
    only_read = {place for place, _ in candidate.taken if place not in taken}
    given = [(place, token) for place, token in candidate.given if place not in only_read]
    gives = dict(given)
    return gives if len(gives) == len(given) else None
