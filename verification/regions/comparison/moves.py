"""How far a score, a probability or a predicted value moves from the old version to the new one."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from operator import itemgetter
from typing import NamedTuple

from hcpn.support.arrays import Reals
from hcpn.support.budget import Clock, Undecided
from hcpn.terms.colours import Value
from hcpn.terms.term import Term
from verification.regions.answers import Example, Question, ScoreRange
from verification.regions.comparison.versions import Versions
from verification.regions.domain import Region
from verification.regions.encoding import EncodedProblem
from verification.regions.quantities import PREDICTED_VALUE, Quantity, chosen_quantity
from verification.regions.ranges import Maximisation
from verification.regions.search import Case
from verification.regions.solver import Decision

#: The steps for maximising a move, and for each limit that is tried after that.
_MAXIMISING, _STEPS = 200, 12
_HALVINGS = 12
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


class _End(NamedTuple):
    """The size of a move at an example, and a proved bound on it."""

    best: float
    bound: float
    example: Example


class Move:
    """A quantity of the new version less the same of the old one, by the subtraction of doubles."""

    def __init__(self, versions: Versions, old: Quantity, new: Quantity) -> None:
        self._versions, self._quantities = versions, (old, new)
        self.kind, self.label = old.kind, old.label
        self.name = old.name if old.sign > 0 else Quantity.asked(old.label, False).name
        owners = zip(versions.sides, self._quantities, strict=True)
        reals = [versions.solver.joined(at, own.term_in(side.solver.problem)) for at, (side, own) in enumerate(owners)]
        self._old, self._new = (real if own.sign > 0 else -real for real, own in zip(reals, (old, new), strict=True))

    def term_in(self, problem: EncodedProblem) -> Term:
        return self._new - self._old

    def unsigned(self, decision: Decision) -> float:
        halves = zip(self._quantities, self._versions.solver.halves(decision), strict=True)
        old, new = (own.sign * own.unsigned(half) for own, half in halves)
        return 0.0 if old == new else new - old

    def exceeds(self, sign: int, limit: float, both: Decision) -> bool:
        """Whether the quantity moves up, or with a `sign` of -1 down, by more than the limit."""
        return sign * self.unsigned(both) > limit

    def cases(self, sign: int, limit: float, region: Region) -> Iterator[Case]:
        problem, cancellation = self._versions.solver.problem, self._versions.solver.cancellation
        move = self._new - self._old if sign > 0 else self._old - self._new
        for implied in cancellation.of_move(self._old, self._new, sign, limit):
            goal = problem.goal((move > limit, *implied))
            for cells in self._versions.cell_sets(region):
                if not implied or problem.forms[move] or self._may_be_met(Case(problem.goal(implied), cells)):
                    yield Case(goal, cells)

    def _may_be_met(self, linear: Case) -> bool:
        """Try a case's linear tests alone, which are often refuted far sooner than the whole."""
        with suppress(OutOfSteps):
            return self._versions.solver.find([linear], lambda _: True, Steps(_STEPS, Clock())) is not None
        return True

    def range(self, question: Question, region: Region, starts: Sequence[Reals], seconds: float) -> ScoreRange:
        """Return the least and the greatest move, or true bounds on them if a short search does not settle them."""
        down, up = (self._end(sign, region, starts, seconds / 2) for sign in (-1, 1))
        reason = None if all(own.best == own.bound for own in (down, up)) else _NOT_EXACT
        return ScoreRange(
            question,
            "unknown" if reason else "proved",
            (down.example, up.example),
            reason,
            least=0.0 - down.bound,
            greatest=up.bound + 0.0,
            attained=(0.0 - down.best, up.best + 0.0),
        )

    def _end(self, sign: int, region: Region, starts: Sequence[Reals], seconds: float) -> _End:
        """Maximise the move, and then lower its bound by asking about limits, where shared trees cancel exactly."""
        versions, clock = self._versions, Clock(seconds)
        problem, steps = versions.solver.problem, 0 if self._old is self._new else _MAXIMISING
        found = Maximisation(versions, self, sign, region, Steps(steps, Clock(seconds / 2)))
        best, row = max((self._sized(sign, own) for own in (found.row, *starts)), key=itemgetter(0))
        bound, floor = found.bound if steps else 0.0, -math.inf
        move = self.term_in(problem)
        noise = 3 * form.error if (form := problem.forms[move]) else 0.0
        with suppress(Undecided):
            for turn in range(-2, _HALVINGS):
                low = max(best, floor)
                limit = (0.0, best + noise)[turn] if turn < 0 else (low + min(bound, low + 4 * abs(low) + 1)) / 2
                if not best <= limit < bound or (turn >= 0 and bound <= best + noise):
                    continue
                try:
                    cases, holds = self.cases(sign, limit, region), partial(self.exceeds, sign, limit)
                    if (rows := versions.solver.find(cases, holds, Steps(_STEPS, clock))) is None:
                        bound = limit
                    else:
                        best, row = self._sized(sign, rows[0])
                except OutOfSteps:
                    floor = limit
        example = versions.confirmed(row[None], region, lambda both: sign * self.unsigned(both) == best)
        # The search does not see two equal infinities, whose difference is NaN, as a move of 0.
        return _End(best, bound if problem.structure.is_number(move) else max(bound, 0.0), example)

    def _sized(self, sign: int, row: Reals) -> tuple[float, Reals]:
        (decision,) = self._versions.solver.decisions(row[None])
        assert decision is not None
        return sign * self.unsigned(decision), row


def moves_of(versions: Versions, classes: Mapping[Value, Value] | None, probability: bool) -> list[Move]:
    """Return the move of a regressor's value, of the second class's quantity of two, or of each class's of more."""
    if classes is None:
        return [Move(versions, PREDICTED_VALUE, PREDICTED_VALUE)]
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
