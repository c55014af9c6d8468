"""The encoded problem: a net's symbolic run as a grid, a forest over it, and terms for its answer and scores."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from boosting.prediction.program import Chain, Program
from boosting.prediction.run import Formula
from hcpn.boxes.spans import Span
from hcpn.support.arrays import Flags, Reals
from hcpn.support.budget import Undecided
from hcpn.symbolic.simplify import substitute
from hcpn.terms.colours import REAL
from hcpn.terms.evaluation import evaluate
from hcpn.terms.operators import ORDERINGS, Op
from hcpn.terms.term import Term, Variable
from verification.regions.disjuncts import Tests, Ways
from verification.regions.forest import AXIS, FIRST, LAST, NO_AXIS, Forest, build_nodes
from verification.regions.grid import Grid
from verification.regions.linear import Linear, LinearForms, satisfying_interval
from verification.regions.nonlinear.envelopes import Envelope
from verification.regions.nonlinear.goals import Lead, NonlinearGoal, Twin, inverted
from verification.regions.nonlinear.structure import ChainSum, Structure
from verification.regions.pruning import Goal


class Outputs(NamedTuple):
    """The net's answer and scores for one input, as terms over the results of its chains of stages."""

    answer: Term
    ways: Ways
    scores: Sequence[Term]
    #: The result of each step of the program.
    results: Mapping[Variable, Term]


class EncodedProblem:
    """A net, encoded for one input; or by self-composition for two in a region that differ only in `free` features.

    The forest has a sum for each result of a chain and each input. A pair has more: for each result, the gains of the
    first input over the second, tree by tree; `with_losses`, its losses; and then the number of trees that tell the two
    apart. The last sum is a dummy, which pads trees that add to fewer scores than others.
    """

    def __init__(
        self,
        program: Program,
        free: Sequence[int] = (),
        region: Mapping[int, Span] | None = None,
        with_losses: bool = False,
    ) -> None:
        feature_count = len(program.tables.ends) - 1
        self.grid = Grid(program.tables, [*range(feature_count), *free])
        #: For each input, the axis of each feature.
        self.axes = np.tile(np.arange(feature_count), (1 + bool(free), 1))
        self.axes[1:, list(free)] = feature_count + np.arange(len(free))
        self._chains = [step for step in program.steps if isinstance(step, Chain)]
        self._count = sum(len(chain.results) for chain in self._chains)
        self._sums_a_result = 3 + with_losses if free else 1
        allowed = np.ones(self.grid.ends[-1], np.bool_)
        if region is not None:
            allowed = self.grid.within(region, np.zeros(feature_count, np.bool_), np.zeros(feature_count)).allowed
        self.forest, self.faulty_leaves, magnitudes = self._forest(program, allowed)
        self.forms = LinearForms(magnitudes)
        self._sums: dict[Variable, ChainSum] = {}
        self._needs: dict[Variable, set[int]] = {}
        self.outputs = [self._outputs(program, copy) for copy in range(len(self.axes))]
        self.structure = Structure(self.forms, self._sums)

    @property
    def is_for_pairs(self) -> bool:
        return len(self.axes) > 1

    @property
    def twins(self) -> dict[Variable, Twin]:
        """For each result of a chain for the first input of a pair, what goes with it."""
        results, count = list(self._sums), self._count
        return {results[n]: Twin(results[count + n], 2 * count + n, 3 * count + n) for n in range(count)}

    def _forest(self, program: Program, allowed: Flags) -> tuple[Forest, Flags, Reals]:
        """Return the forest, its faulty leaves, and a bound on each sum's magnitude.

        A leaf is faulty where the net does not simply add a constant. It adds nothing in the forest.
        """
        width = max((len(chain.results) for chain in self._chains), default=1)
        nodes, segments, roots = build_nodes(program.tables, self.axes, self.grid.ends, allowed, width)
        count, blocks = self._count, self._sums_a_result
        filler = blocks * count + self.is_for_pairs
        sums = np.full((len(roots), width), filler)
        first = 0
        for chain in self._chains:
            sums[chain.trees, : len(chain.results)] = first + np.arange(len(chain.results))
            first += len(chain.results)
        leaves = np.flatnonzero(nodes[:, AXIS] == NO_AXIS)
        is_used = (sums != filler)[np.searchsorted(roots, leaves, side="right") - 1]
        positions = [nodes[leaves, field][:, None] + np.arange(sums.shape[1]) for field in (FIRST, LAST)]
        one, other = (np.where(is_used, program.tables.values.take(own, mode="clip"), 0.0) for own in positions)
        is_faulty = np.count_nonzero(~(np.isfinite(one) & np.isfinite(other)), axis=1) > 0
        one[is_faulty] = other[is_faulty] = 0.0
        values = one
        if self.is_for_pairs:
            with np.errstate(over="ignore"):  # such values are refused with their sums
                excesses = [np.maximum(a - b, 0.0) for a, b in [(one, other), (other, one)][: blocks - 2]]
            values = np.column_stack([one, other, *excesses, (one != other).any(axis=1)])
            by_block = [np.where(sums == filler, filler, sums + block * count) for block in range(blocks)]
            sums = np.column_stack([*by_block, np.full(len(roots), blocks * count)])
        largest = np.maximum.reduceat(np.abs(values), np.searchsorted(leaves, roots)) if len(roots) else values
        magnitudes = np.bincount(sums.ravel(), largest.ravel(), filler + 1).astype(np.float64)
        starts, is_single = np.zeros(filler + 1), np.zeros(filler + 1, np.bool_)
        return Forest(nodes, segments, roots, values, sums, starts, is_single, self.grid.ends), is_faulty, magnitudes

    def _outputs(self, program: Program, copy: int) -> Outputs:
        """Return the outputs of one input, and record each sum's start, linear form and dependencies."""
        known: dict[Variable, Term] = {}
        for step in program.steps:
            if isinstance(step, Formula):
                known[step.result] = substitute(step.value, known)
                continue
            for result, base in zip(step.results, [substitute(base, known) for base in step.bases], strict=True):
                known[result] = own = Variable(f"{result.name}_{copy}", REAL)
                number = len(self._sums)
                self._sums[own] = ChainSum(number, base, step.is_single)
                self._needs[own] = {number, *self._sums_in([base])}
                self.forms.add_sum(own, number, base, len(step.trees), step.is_single)
                if not self.forms[own]:
                    raise Undecided("a stage adds to a score that is not linear in earlier ones, or that may overflow")
                self.forest.starts[number] = 0.0 if base.variables else evaluate(base)
                self.forest.is_single[number] = step.is_single and not base.variables
        answer, *scores = (substitute(wanted, known) for wanted in program.wanted)
        ways = [(substitute(test, known), substitute(value, known)) for test, value in program.ways]
        return Outputs(answer, ways, scores, known)

    def _sums_in(self, terms: Sequence[Term]) -> set[int]:
        return {number for each in terms for variable in each.variables for number in self._needs[variable]}

    def goal(self, tests: Tests) -> Goal | NonlinearGoal:
        """Relax a conjunction of tests to constraints on the sums, which every input that passes the tests meets.

        For a pair, the tests must imply that the two inputs reach different leaves.
        """
        linear: list[Term] = []
        others: list[Term] = []
        for test in tests:
            if self._form_of(test):
                linear.append(test)
            elif bounds_on_pivot := inverted(test, self.structure):
                linear += bounds_on_pivot
            else:
                others.append(test)
        if not others:
            return self._linear_goal(linear, tests, 0)
        envelope = Envelope(self.structure, others)
        return NonlinearGoal(self._linear_goal(linear, tests, len(envelope.sides)), self.structure, envelope, None)

    def goal_of_lead(self, test: Term, real: Term, margin: float) -> Goal | NonlinearGoal:
        """Relax a test on a pair. Only pairs count whose `real` is greater for the first input, by over `margin`.

        Unless that real is linear, the problem must be one `with_losses`.
        """
        goal, count = self.goal((test,)), self._count
        if isinstance(goal, NonlinearGoal):
            return goal._replace(lead=Lead(real, margin, self.twins) if self._sums_a_result > 3 else None)
        form = self.forms[real]
        if form and form.only is not None and form.coefficients[number := self._sums[form.only].number] > 0:
            goal.lowest[2 * count + number] = math.ulp(0.0)
        return goal

    def _form_of(self, test: Term) -> Linear | None:
        """Return the greater side of a comparison less the other, if that is linear."""
        sides = test.args if test.op in (Op.GT, Op.GE) else test.args[::-1]
        return self.forms.difference(*sides) if test.op in ORDERINGS else None

    def _linear_goal(self, linear: Sequence[Term], tests: Tests, spare_rows: int) -> Goal:
        """Make a goal with a row for each `linear` test. The trees that matter are those of all the `tests`."""
        count = len(self.forest.starts)
        lowest, highest = np.full(count, -np.inf), np.full(count, np.inf)
        rows, limits, magnitude = [], [], 0.0
        for test in linear:
            if form := self._form_of(test):
                rows.append(form.coefficients)
                limits.append(-form.offset - form.error)
                magnitude = max(magnitude, self.forms.magnitude(form))
            if form and form.only is not None:
                low, high = satisfying_interval(test, form.only, self.structure.size_of(form.only))
                number = self._sums[form.only].number
                lowest[number], highest[number] = max(lowest[number], low), min(highest[number], high)
        if self.is_for_pairs:
            lowest[self._sums_a_result * self._count] = 1.0
        coefficients = np.array(rows + [np.zeros(count)] * spare_rows, np.float64).reshape(-1, count)
        matters = np.zeros(count, np.bool_)
        matters[list(self._sums_in(tests))] = True
        trees = np.flatnonzero(matters[self.forest.sums].any(axis=1))
        return Goal(trees, matters, lowest, highest, coefficients, np.array(limits + [-1.0] * spare_rows), magnitude)
