"""A net as a function from rows to decisions, with the searches from which every region question is answered.

The solver holds no `Net`, so it is cheap to send to another process.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple, TypeAlias

import numpy as np

from boosting.prediction.program import Program
from boosting.prediction.run import Formula
from hcpn.support.arrays import Reals
from hcpn.support.budget import Clock, Undecided
from hcpn.symbolic.simplify import negation, simple
from hcpn.terms.colours import REAL, Value
from hcpn.terms.operators import Op
from hcpn.terms.term import Term, term
from verification.proof.intervals import Intervals
from verification.regions.disjuncts import disjuncts, labels_of, where_label
from verification.regions.encoding import EncodedProblem
from verification.regions.grid import CellSet
from verification.regions.nonlinear.goals import NonlinearGoal
from verification.regions.pruning import Goal
from verification.regions.search import Case, PointCheck, RegionSearch, find

_SECONDS_FOR_Z3 = 3.0


class Decision(NamedTuple):
    """What the net makes of a row: a label or a regressor's value, and the scores."""

    prediction: Value
    scores: tuple[float, ...]

    @classmethod
    def each_of(cls, predictions: Sequence[Value], scores: Sequence[Sequence[float]]) -> list[Decision]:
        """Pair predictions with scores. A net that gives a real and shows no scores has that real as its score."""
        return [
            cls(own, tuple(row) or (own,) * isinstance(own, float))
            for own, row in zip(predictions, scores, strict=True)
        ]


#: A test of the decision on one row, or of the two decisions on a pair.
Predicate: TypeAlias = Callable[..., bool]


class RegionSolver:
    def __init__(self, program: Program) -> None:
        self.program, self.problem = program, EncodedProblem(program)
        self.labels = labels_of(self.problem.outputs[0].answer)
        self._goals: dict[tuple[Value, bool], list[Goal | NonlinearGoal]] = {}
        formulas = [step for step in program.steps if isinstance(step, Formula) and step.result.sort is REAL]
        self._nan_goals = [goal for formula in formulas for goal in self._goals_for_nan(formula)]

    @staticmethod
    def scores_in(problem: EncodedProblem, copy: int = 0) -> Sequence[Term]:
        outputs = problem.outputs[copy]
        return outputs.scores or ([outputs.answer] if outputs.answer.sort is REAL else [])

    def decisions(self, rows: Reals) -> list[Decision | None]:
        """Return each row's decision, or None for a row on which the net does not simply add and decide."""
        (predictions, *scores), is_open = self.program(rows, 1)
        decisions = Decision.each_of(predictions.tolist(), np.reshape(scores, (-1, len(rows))).T.tolist())
        return [None if lacks else own for own, lacks in zip(decisions, is_open.tolist(), strict=True)]

    def goals_for(self, label: Value, is_given: bool) -> list[Goal | NonlinearGoal]:
        if (label, is_given) not in self._goals:
            ways = where_label(self.problem.outputs[0].ways, label, is_given, self.problem.structure)
            self._goals[label, is_given] = list(map(self.problem.goal, ways))
        return self._goals[label, is_given]

    def find(
        self, cases: Iterable[Case], holds: Predicate, clock: Clock, problem: EncodedProblem | None = None
    ) -> Reals | None:
        """Return the row, or the pair of rows, of a witness on which `holds` is true, or None if no case has one."""
        problem = problem or self.problem

        def check_in(cells: CellSet) -> PointCheck:
            return lambda point: holds(*self.decisions(cells.values_at(point)[problem.axes]))

        found = find(problem.forest, problem.grid, cases, check_in, clock)
        return found and found[1].values_at(found[0])[problem.axes]

    def require_no_fault(self, cell_sets: Iterable[CellSet], clock: Clock) -> None:
        """Raise Undecided if the net does not simply add and decide on some input in these sets of cells."""
        for cells in cell_sets if self._nan_goals or self.problem.faulty_leaves.any() else ():
            if fault := self.fault_in(cells, clock):
                raise Undecided(fault)

    def fault_in(self, cells: CellSet, clock: Clock) -> str | None:
        """Describe an input in the cells on which the net does not simply add and decide, if there is one."""
        if (row := self._faulty_stage(cells, clock)) is not None:
            fault = "a stage has no rule, or several, or one that does more than add a constant in a box of inputs"
        elif (rows := self.find([Case(goal, cells) for goal in self._nan_goals], _is_undefined, clock)) is not None:
            row, fault = rows[0], "the net's last steps give no result, or several"
        else:
            return None
        return f"at {row.tolist()} {fault}: verify shows any fault"

    def _faulty_stage(self, cells: CellSet, clock: Clock) -> Reals | None:
        """Return an input that reaches a faulty leaf, if any, by a search of a forest that counts those leaves."""
        forest, is_faulty, one = self.problem.forest, self.problem.faulty_leaves, np.ones(1)
        if not is_faulty.any():
            return None
        sums = np.zeros((len(forest.roots), 1), np.int64)
        faults = forest._replace(values=is_faulty[:, None] * one, sums=sums, starts=0 * one, is_single=one == 0)
        goal = Goal(np.arange(len(sums)), one > 0, one, math.inf * one, one[None], 0.5 * one, float(len(sums)))
        point = RegionSearch(faults, goal, cells.allowed, cells.costs).next_point(clock)
        return None if point is None else cells.values_at(point)

    def _goals_for_nan(self, formula: Formula) -> list[Goal | NonlinearGoal]:
        """Return the goals under which a formula may be NaN: an error, or the mark of no single last step."""
        results, structure = self.problem.outputs[0].results, self.problem.structure
        sizes = {each: structure.size_of(results[each]) for each in formula.value.variables if each.sort is REAL}
        bounds = {each: (-size, size) for each, size in sizes.items()}
        if Intervals(bounds.items())[formula.value] is not None or structure.is_number(results[formula.result]):
            return []
        from verification.proof.smt import Smt

        with suppress(Undecided):  # what z3 cannot rule out for all scores is left to the search of each region
            if Smt(_SECONDS_FOR_Z3).solve(negation(_is_number(formula.value)), bounds) is None:
                return []
        return list(map(self.problem.goal, disjuncts(_is_number(results[formula.result]), False, structure)))


def _is_number(real: Term) -> Term:
    """Return the condition that a real is not NaN. It is put on each branch, as z3 is far quicker on comparisons."""
    if real.op is not Op.IF:
        return real <= math.inf
    return simple(Op.IF, real.args[0], *(simple(Op.LE, branch, term(math.inf)) for branch in real.args[1:]))


def _is_undefined(decision: Decision | None) -> bool:
    return decision is None
