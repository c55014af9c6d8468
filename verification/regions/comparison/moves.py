"""How far a score, a probability or a predicted value moves from the old version to the new one."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial

from hcpn import ModelError
from hcpn.support.arrays import Reals
from hcpn.support.budget import Clock, Undecided
from hcpn.terms.colours import Value
from verification.regions.answers import Example, Question, ScoreRange
from verification.regions.comparison.versions import Versions
from verification.regions.domain import Region
from verification.regions.quantities import _VALUE, Quantity, chosen_quantity
from verification.regions.search import Case, bounds_within
from verification.regions.solver import Decision

#: The steps for one limit on the move, and for the last, which makes the range exact.
_STEPS, _LAST_STEPS = 12, 100
#: The most limits that are tried for one end, and of those the most that may stay undecided.
_MOST_LIMITS, _MOST_UNDECIDED = 80, 6
_NOT_EXACT = "the range is not exact: ask about a limit of your own with tolerance (--tolerance)"


class Steps(Clock):
    """A clock that also expires after some steps of a search, each of a few milliseconds."""

    def __init__(self, steps: int, within: Clock) -> None:
        super().__init__(within=within)
        self._steps = steps

    def check(self, error: type[Exception] = Undecided) -> None:
        super().check(error)
        self._steps -= 1
        if self._steps < 0:
            raise OutOfSteps


class OutOfSteps(Undecided):
    pass


class Move:
    """A quantity of the new version less the same of the old one, by the subtraction of doubles."""

    def __init__(self, versions: Versions, old: Quantity, new: Quantity) -> None:
        self.versions, self._quantities = versions, (old, new)
        self.kind, self.label = old.kind, old.label
        self.name = old.name if old.sign > 0 else Quantity.asked(old.label, False).name
        owners = zip(versions.sides, self._quantities, strict=True)
        reals = [versions.solver.joined(at, own.term_in(side.solver.problem)) for at, (side, own) in enumerate(owners)]
        self._old, self._new = (real if own.sign > 0 else -real for real, own in zip(reals, (old, new), strict=True))

    def size(self, sign: int, both: Decision) -> float:
        """Return how far the quantity moves up, or with a `sign` of -1 down."""
        halves = zip(self._quantities, self.versions.solver.halves(both), strict=True)
        old, new = (own.sign * own.unsigned(decision) for own, decision in halves)
        return 0.0 if old == new else sign * (new - old)

    def exceeds(self, sign: int, limit: float, both: Decision) -> bool:
        return self.size(sign, both) > limit

    def cases(self, sign: int, limit: float, region: Region) -> Iterator[Case]:
        solver = self.versions.solver
        goals = list(map(solver.problem.goal, solver.cancellation.of_move(self._old, self._new, sign, limit)))
        return (Case(goal, cells) for cells in self.versions.cell_sets(region) for goal in goals)

    def range(self, question: Question, region: Region, clock: Clock) -> ScoreRange:
        """Return the least and the greatest move, or true bounds on them if a short search does not settle them."""
        versions, problem = self.versions, self.versions.solver.problem
        first, move = next(versions.cell_sets(region)), self._new - self._old
        row = first.values_at(problem.grid.cheapest(first, first.allowed))
        bounds = [(0.0, 0.0)]
        if self._old is not self._new:
            bounds = [bounds_within(problem.forest, problem.structure, move, own) for own in versions.cell_sets(region)]
        noise = 3 * form.error if (form := problem.forms[move]) else 1e-6
        down, up = ends = [_End(self, sign, row, region, clock) for sign in (-1, 1)]
        for end, sizes in zip(ends, ([-low for low, _ in bounds], [high for _, high in bounds]), strict=True):
            end.settle(math.inf if any(map(math.isnan, sizes)) else max(sizes), noise)
        examples = down.replayed(), up.replayed()
        reason = None if all(own.best == own.bound for own in ends) else _NOT_EXACT
        return ScoreRange(
            question,
            "unknown" if reason else "proved",
            examples,
            reason,
            least=0.0 - down.bound,
            greatest=up.bound + 0.0,
            attained=(0.0 - down.best, up.best + 0.0),
        )


class _End:
    """Bisects on the limit that a move exceeds. `best` is its size at `row`, and `bound` is proved."""

    def __init__(self, move: Move, sign: int, row: Reals, region: Region, clock: Clock) -> None:
        self._move, self._sign, self._region, self._clock = move, sign, region, clock
        self._solver = move.versions.solver
        self._take(row)
        self.bound = math.inf

    def settle(self, bound: float, noise: float) -> None:
        """Many inputs may be within the `noise` of rounding of the best, so that is left for the end."""
        self.bound, undecided = bound, list[float]()
        with suppress(Undecided):
            self._try(0.0, _STEPS)
            for turn in range(_MOST_LIMITS):
                if self.bound <= self.best + noise or len(undecided) == _MOST_UNDECIDED:
                    break
                marks = [self.best, *sorted(own for own in undecided if self.best < own < self.bound), self.bound]
                low, high = marks[:2] if turn % 2 else marks[-2:]
                limit = (low + high) / 2 if high < math.inf else low + 4 * abs(low) + 1
                if not self._try(limit := low + noise if turn % 2 and len(marks) == 2 else limit, _STEPS):
                    undecided.append(limit)
            steps = Steps(_LAST_STEPS, self._clock)
            while self.best < self.bound <= self.best + noise:
                self._ask(self.best, steps)

    def replayed(self) -> Example:
        return self._move.versions.confirmed(
            self.row[None], self._region, lambda both: self._move.size(self._sign, both) == self.best
        )

    def _try(self, limit: float, steps: int) -> bool:
        """Ask about a limit, and return whether that was decided."""
        try:
            if self.best <= limit < self.bound:
                self._ask(limit, Steps(steps, self._clock))
        except OutOfSteps:
            return False
        return True

    def _ask(self, limit: float, clock: Clock) -> None:
        cases = self._move.cases(self._sign, limit, self._region)
        if (rows := self._solver.find(cases, partial(self._move.exceeds, self._sign, limit), clock)) is None:
            self.bound = limit
        else:
            self._take(rows[0])

    def _take(self, row: Reals) -> None:
        (decision,) = self._solver.decisions(row[None])
        assert decision is not None
        self.row, self.best = row, self._move.size(self._sign, decision)


def moves_of(versions: Versions, classes: Mapping[Value, Value] | None, probability: bool) -> list[Move]:
    """Return the move of a regressor's value, of the second class's quantity of two, or of each class's of more."""
    if classes is None:
        if probability:
            raise ModelError("regressors have no probabilities: leave out probability (--probability)")
        return [Move(versions, *[Quantity("value", _VALUE, None, "predicted value")] * 2)]
    labels = list(classes.items())
    if all(len(side.labels("")) == 2 for side in versions.sides):
        labels = labels[-1:]

    def quantities(probability: bool) -> list[list[Quantity]]:
        return [
            [chosen_quantity(*own, probability) for own in zip(versions.sides, each, strict=True)] for each in labels
        ]

    found = quantities(probability)
    if any(old.kind != new.kind for old, new in found):  # as when only one version is calibrated on several folds
        if not all(side.probability for side in versions.sides):
            raise Undecided(f"the old version has a {found[0][0].name}, and the new one a {found[0][1].name}")
        found = quantities(True)
    return [Move(versions, *own) for own in found]
