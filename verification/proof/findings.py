"""Discharging verification conditions: the solver refutes each, or finds an input whose runs are then replayed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

from hcpn import BindingElement, FiringError, LimitError, Multiset, simulate
from hcpn.support.budget import Undecided
from hcpn.symbolic.simplify import all_of
from hcpn.terms.colours import Value
from hcpn.terms.term import FALSE, TRUE, Term
from verification.counterexamples.claims import Claim
from verification.counterexamples.evidence import Counterexample, Run, confirmed
from verification.counterexamples.verdicts import Verdict
from verification.proof.solver import Solution, Solver
from verification.proof.states import SymbolicState
from verification.proof.subject import Subject
from verification.proof.symbols import Symbols

#: After this many undecided verification conditions, a property stays unknown without more tries.
_MOST_UNDECIDED = 5


class Findings:
    """A property is proved only if the search finished and each of its verification conditions was discharged."""

    def __init__(self, subject: Subject, symbols: Symbols, solver: Solver, on_violation: Callable[[], None]) -> None:
        self.unfinished: str | None = None
        self._subject = subject
        self._symbols = symbols
        self._solver = solver
        self._on_violation = on_violation
        self._violations: dict[str, Counterexample] = {}
        self._unknown_reasons: dict[str, str] = {}
        self._undecided_counts: Counter[str] = Counter()

    def check(
        self,
        name: str,
        claim: Claim,
        states: Sequence[SymbolicState],
        condition: Term = TRUE,
        loop_start: int | None = None,
    ) -> bool:
        """Check that no one input meets the condition and reaches all the states. Return whether one may.

        If one does, its runs are replayed as a counterexample that shows the claim.
        """
        full = all_of([condition, *(state.path for state in states)])
        return self._examine(name, claim, [(full, states)], loop_start)

    def check_on_any_inputs(self, name: str, claim: Claim, states: Sequence[SymbolicState]) -> None:
        """As `check`, but each run may have an input of its own."""
        self.check(name, claim, states)
        if not self.is_violated(name):
            self._examine(name, claim, [(state.path, [state]) for state in states], None)

    def try_inputs(self, name: str, claim: Claim, inputs: Iterable[Value]) -> None:
        """Simulate the net on one input after another, until a run bears the claim out."""
        place = self._subject.flat.places[self._subject.input].name
        for token in inputs:
            with suppress(FiringError, LimitError):
                steps = tuple(simulate(self._subject.net, marking={place: Multiset([token])}).steps)
                self._confirm(name, claim, [Run(token, steps)])
                return

    def accept(self, name: str, counterexample: Counterexample) -> None:
        self._violations.setdefault(name, counterexample)
        self._on_violation()

    def leave_unknown(self, name: str, reason: str) -> None:
        self._unknown_reasons.setdefault(name, reason)
        self._undecided_counts[name] += 1

    def leave_unknown_if(self, name: str, reason: str, state: SymbolicState, condition: Term) -> None:
        """Withhold `proved` if an input may reach the state and meet the condition. Faults are still looked for."""
        if name not in self._unknown_reasons and self._solver.possible(all_of([condition, state.path])):
            self._unknown_reasons[name] = reason

    def leave_unfinished(self, reason: str) -> None:
        self.unfinished = self.unfinished or reason

    def is_violated(self, name: str) -> bool:
        return name in self._violations

    def is_settled(self, name: str) -> bool:
        """Whether the property is violated, or is unknown and no longer worth a try."""
        return self.is_violated(name) or self._undecided_counts[name] >= _MOST_UNDECIDED

    def verdict(self, name: str, method: str) -> Verdict:
        if name in self._violations:
            return Verdict(name, "violated", "replayed counterexample", self._violations[name])
        if reason := self._unknown_reasons.get(name, self.unfinished):
            return Verdict(name, "unknown", method, reason=reason)
        return Verdict(name, "proved", method)

    def _examine(
        self, name: str, claim: Claim, groups: Sequence[tuple[Term, Sequence[SymbolicState]]], loop_start: int | None
    ) -> bool:
        if any(condition is FALSE for condition, _ in groups):
            return False
        if self.is_settled(name):
            return all(self._solver.possible(condition) for condition, _ in groups)
        try:
            runs, forks = [], []
            for condition, states in groups:
                solution = self._solver.witness(condition)
                if solution is None:
                    return False
                for state in states:
                    run, its_forks = self._run_to(state, solution, loop_start)
                    runs.append(run)
                    forks += its_forks
            self._confirm(name, claim, runs, forks)
        except (Undecided, FiringError, LimitError) as obstacle:
            self.leave_unknown(name, f"possibly {claim.description}, but {obstacle}")
        return True

    def _confirm(self, name: str, claim: Claim, runs: Sequence[Run], also_involved: Sequence[str] = ()) -> None:
        places, output = self._subject.flat.places, self._subject.output
        input_place, output_place = places[self._subject.input].name, None if output is None else places[output].name
        self.accept(
            name, confirmed(self._subject.net, input_place, claim, runs, also_involved, output_place=output_place)
        )

    def _run_to(self, state: SymbolicState, solution: Solution, loop_start: int | None) -> tuple[Run, list[str]]:
        """The steps that lead to a state on one input, and those of them that set the run apart from others."""
        values = {**self._symbols.sample, **solution}
        steps: list[BindingElement] = []
        forks = []
        for move in state.moves():
            steps += move.occur(values, self._symbols)
            if move.is_exception:
                forks.append(steps[-1].transition)
        return Run(self._symbols.input_value(solution), tuple(steps), loop_start), forks
