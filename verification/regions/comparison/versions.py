"""Two nets as one subject of a search. Its prediction is the pair of theirs, and its scores are both lists in turn."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from itertools import product

import numpy as np

from hcpn import ModelError, Net
from hcpn.boxes.box import narrow
from hcpn.boxes.intervals import common, outside
from hcpn.support.arrays import Reals
from hcpn.support.budget import Undecided
from hcpn.symbolic.simplify import substitute
from hcpn.terms.colours import Value
from hcpn.terms.term import Term, Variable
from verification.regions.answers import Example
from verification.regions.comparison.cancellation import Cancellation
from verification.regions.comparison.inputs import CommonInputs, View
from verification.regions.comparison.joining import ProductProgram
from verification.regions.comparison.pairing import SIDES
from verification.regions.disjuncts import Tests, where_label
from verification.regions.domain import Domain, Region
from verification.regions.nonlinear.goals import NonlinearGoal
from verification.regions.pruning import Goal
from verification.regions.solver import Decision, Predicate, RegionSolver
from verification.regions.subject import NO_REPLAY, Subject
from verification.regions.witnesses import require_inside, with_whole_categories


class ProductSolver(RegionSolver):
    """It searches the product program, and leaves the decision on each point to the versions' own programs."""

    def __init__(self, solvers: Sequence[RegionSolver], views: Sequence[View], optional: Sequence[bool]) -> None:
        super().__init__(program := ProductProgram([own.program for own in solvers], views, np.array(optional)))
        self._solvers, self._views = solvers, views
        self.cancellation, results = Cancellation(program, self.problem), self.problem.outputs[0].results
        self._sums: list[dict[Variable, Term]] = [
            {
                sum_: results[renaming[result]]
                for result, sum_ in own.problem.outputs[0].results.items()
                if isinstance(sum_, Variable)
            }
            for own, renaming in zip(solvers, program.renamings, strict=True)
        ]
        self._where = cache(self._where_label)

    def joined(self, side: int, own: Term) -> Term:
        """Return a term in one version's sums as one in those of the product."""
        return substitute(own, self._sums[side])

    def decisions(self, rows: Reals) -> list[Decision | None]:
        old, new = (solver.decisions(view.rows(rows)) for solver, view in zip(self._solvers, self._views, strict=True))
        return [one and other and _both(one, other) for one, other in zip(old, new, strict=True)]

    def halves(self, both: Decision) -> tuple[Decision, Decision]:
        count = len(self.scores_in(self._solvers[0].problem))
        return Decision(both.prediction[0], both.scores[:count]), Decision(both.prediction[1], both.scores[count:])

    def goals_for(self, label: Value, is_given: bool) -> list[Goal | NonlinearGoal]:
        """`label` is a pair of an old and a new one."""
        if (label, is_given) not in self._goals:
            either = (tests for side in (0, 1) for tests in self._where(side, label[side], False))
            self._goals[label, is_given] = list(
                map(self.problem.goal, self._where_both(*label) if is_given else either)
            )
        return self._goals[label, is_given]

    def _where_both(self, old: Value, new: Value) -> Iterator[Tests]:
        others = (own for own in self._solvers[0].labels or () if own != old)
        excluding = {frozenset(tests) for own in others for tests in self._where(0, own, True)}
        for ours, theirs in product(self._where(0, old, True), self._where(1, new, True)):
            yield from self.cancellation.of_labels(ours, theirs, excluding)

    def _where_label(self, side: int, label: Value, is_given: bool) -> list[Tests]:
        ways = [(self.joined(side, a), self.joined(side, b)) for a, b in self._solvers[side].problem.outputs[0].ways]
        return where_label(ways, label, is_given, self.problem.structure)


class Versions(Subject):
    """`net` is that of the model of the `inputs`."""

    def __init__(self, net: Net, sides: Sequence[Subject], inputs: CommonInputs) -> None:
        super().__init__(net)
        self.sides, self._views, self._columns = sides, inputs.views, inputs.columns
        self.preferred = self.preferred.copy()
        for side, view in zip(sides[::-1], self._views[::-1], strict=True):
            is_plain = [not self.features.is_categorical(self.features.names[at]) for at in view.columns]
            self.preferred[view.columns[is_plain]] = side.preferred[is_plain]

    def region(self, where: str | None = None, missing: bool = True, domain: Domain | None = None) -> Region:
        """Leave out what a version refuses. Where missing values are left out, so is what it takes for one."""
        region, limits = super().region(where, missing, domain), {}
        for at, own in enumerate(self._columns):
            has_gaps = missing and (not domain or domain.entries.get(own.name, {}).get("missing", True))
            limits[at] = own.taken if has_gaps else common(own.taken, outside(own.gaps)), True
        if not (boxes := [box for box in region.boxes if all(narrow(box, *limit) for limit in limits.items())]):
            raise ModelError("no input of the region is taken by both versions, so anything would hold there")
        return domain.cut(boxes) if domain else region._replace(boxes=boxes)

    @cached_property
    def fixed(self) -> dict[str, str]:
        sides = zip(SIDES, self.sides, strict=True)
        return {f"the {side} {name}": value for side, own in sides for name, value in own.fixed.items()}

    @cached_property
    def solver(self) -> ProductSolver:
        optional = [own is not None for own in self.features.optionals]
        return ProductSolver([side.solver for side in self.sides], self._views, optional)

    def confirmed(self, rows: Reals, region: Region, holds: Predicate) -> Example:
        """Check that a witness lies in the region, fire both nets on it, and check the claim on what they give."""
        require_inside(rows := with_whole_categories(self, rows, region), region)
        pairs = zip(self.sides, self._views, strict=True)
        (old,), (new,) = (side.replayed(view.rows(rows), lambda _: True) for side, view in pairs)
        if not holds(both := _both(Decision(old.prediction, old.scores), Decision(new.prediction, new.scores))):
            raise Undecided(NO_REPLAY)
        return self.example(rows[0], both)

    def halves(self, both: Example) -> tuple[Example, Example]:
        """Return an example as each version has it: its own row, and the same raw values under its own names."""
        values, decisions = list(both.features.values()), self.solver.halves(Decision(both.prediction, both.scores))
        old, new = (
            side.example(view.rows(both.row[None])[0], decision)._replace(
                features={name: values[at] for name, at in zip(side.features.names, view.columns, strict=True)}
            )
            for side, view, decision in zip(self.sides, self._views, decisions, strict=True)
        )
        return old, new


def _both(old: Decision, new: Decision) -> Decision:
    return Decision((old.prediction, new.prediction), old.scores + new.scores)
