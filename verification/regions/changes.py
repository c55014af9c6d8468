"""What counts as a different decision."""

from __future__ import annotations

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Real

from hcpn import ModelError
from hcpn.support.arguments import truth_of
from hcpn.support.budget import Undecided
from hcpn.terms.colours import Value
from verification.regions.nonlinear.goals import NonlinearGoal
from verification.regions.options import label_among
from verification.regions.pruning import Goal
from verification.regions.quantities import Kind, Quantity, all_quantities, scores_in_words
from verification.regions.solver import Decision, RegionSolver
from verification.regions.subject import Subject


@dataclass(frozen=True)
class Change:
    """The test of whether two decisions differ: in the label or, given a tolerance, in a quantity by more than that."""

    tolerance: float | None
    probability: bool = False
    #: The label that is wanted, if not just any other.
    label: Value = None
    #: These three are set by `on`: what may move, the words for it, and why the question cannot be answered.
    quantities: Sequence[Quantity] = ()
    name: str = "the label"
    obstacle: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "probability", truth_of(self.probability, "probability"))
        if self.tolerance is None:
            if self.probability:
                raise ModelError("say with tolerance (--tolerance) by how much the probability may change")
            return
        if self.label is not None:
            raise ModelError("label is the label that is wanted, and goes with no tolerance")
        is_number = isinstance(self.tolerance, Real) and not isinstance(self.tolerance, bool)
        if not (is_number and 0 <= self.tolerance < math.inf and int(self.tolerance) <= sys.float_info.max):
            raise ModelError(f"tolerance is a finite number, at least 0, not {self.tolerance!r}")
        # NumPy would compare a difference with a float32 in single precision.
        object.__setattr__(self, "tolerance", float(self.tolerance))

    def on(self, subject: Subject) -> Change:
        """Return the test for one net."""
        try:
            if self.tolerance is None:
                labels = subject.labels("say with tolerance (--tolerance) by how much its score may change")
                return self if self.label is None else replace(self, label=label_among(self.label, labels))
            name, quantities = all_quantities(subject, self.probability)
            return replace(self, quantities=quantities, name=name)
        except Undecided as obstacle:
            name = "a probability" if self.probability else scores_in_words(subject)
            return replace(self, name=self.name if self.tolerance is None else name, obstacle=str(obstacle))

    def __call__(self, one: Decision, other: Decision) -> bool:
        if self.tolerance is None:
            return bool(one.prediction != other.prediction if self.label is None else other.prediction == self.label)
        return any(abs(own.unsigned(one) - own.unsigned(other)) > self.tolerance for own in self.quantities)

    def goals(self, solver: RegionSolver, own: Decision) -> Sequence[Goal | NonlinearGoal]:
        """Return goals of which every input that changes the decision `own` meets one."""
        if self.label is not None:
            return solver.goals_for(self.label, True)
        if self.tolerance is None:
            return solver.goals_for(own.prediction, False)
        reals = [(each.term_in(solver.problem), each.unsigned(own)) for each in self.quantities]
        changes = [change for real, value in reals for change in (real - value, value - real)]
        return [solver.problem.goal((change > self.tolerance,)) for change in changes]

    @property
    def text(self) -> str:
        """What changes, as a claim words it."""
        return self.name if self.tolerance is None else f"{self.name} by more than {self.tolerance!r}"

    @property
    def kind(self) -> Kind | None:
        """The kind of the quantities, or None for the label."""
        if self.tolerance is None:
            return None
        return self.quantities[0].kind if self.quantities else "probability" if self.probability else "score"
