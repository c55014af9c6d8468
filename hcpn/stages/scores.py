"""Which reals are a net's scores, and whose they are, by their flow into its decision."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import groupby
from typing import NamedTuple

from hcpn.semantics.dispatch import Component
from hcpn.stages.flow import Components, Flow
from hcpn.stages.last_steps import LastSteps
from hcpn.stages.steps import Step
from hcpn.support.errors import FiringError, LimitError
from hcpn.terms.colours import REAL, Enumeration, Value
from hcpn.terms.evaluation import evaluate
from hcpn.terms.operators import Op
from hcpn.terms.term import Term, Variable
from hcpn.terms.traversal import subterms

#: How far a score is raised above the others, to see whose it is. The last would overflow a softmax.
_LEADS = (1.0, 30.0, 1e30)
#: Where the other scores are held, to see whether a score can win the answer for its class.
_RESTS = (0.0, 1.0, -1.0)


class Scores(NamedTuple):
    """The reals that the answer is decided from. Each has the last value that its component takes in a run."""

    components: tuple[Component, ...] = ()
    #: The class that each score speaks for, if each has one of its own.
    classes: tuple[Value, ...] | None = None
    #: Whether the output ports of channels say that these are the scores.
    are_declared: bool = False

    @property
    def places(self) -> list[int]:
        return list(dict.fromkeys(place for place, _ in self.components))

    def in_order_of(self, classes: Sequence[Value] | None) -> Scores | None:
        """The scores in the order of these classes, if they are theirs."""
        if (
            self.classes is None
            or classes is None
            or len(classes) != len(self.classes)
            or {*classes} != {*self.classes}
        ):
            return None
        by_class = dict(zip(self.classes, self.components, strict=True))
        return self._replace(components=tuple(by_class[label] for label in classes), classes=tuple(classes))


class Decision:
    """The tests that reals must pass to be the scores from which a net's answer is decided.

    `from_input` is what the features flow into as data, and `constants` has the components that never change.
    """

    def __init__(
        self, flow: Flow, answer: Component, from_input: Components, constants: Mapping[Component, Term]
    ) -> None:
        self._flow = flow
        self._answer = answer
        self._from_input = from_input
        self._constants = constants
        self._last_steps = cache(partial(LastSteps, flow, answer, constants))

    def operands(self) -> list[Component]:
        """The reals from which alone the answer is made: those before a sigmoid or softmax, or else the last."""
        last: list[Component] = []
        for reals in self._operands_by_distance():
            answer = self._last_steps(tuple(reals)).term
            if answer is not None and _has_exp(answer):
                return reals
            last = last or ([] if answer is None else reals)
        return last

    def _operands_by_distance(self) -> Iterator[list[Component]]:
        """The reals that the steps which give the answer take, then those of the steps before, back to the rules."""
        places, seen = [self._answer[0]], {self._answer[0]}
        while places:
            steps = []
            for step in (self._flow.step(each) for place in places for each in self._flow.givers(place)):
                if self._tests_input(step):
                    return
                steps.append(step)
            used = {own for step in steps for test in step.tests for own in test.sources}
            used.update(own for step in steps for assignment in step.assignments for own in assignment.sources)
            if reals := [real for real in self.reals_in(sorted(used)) if real not in self._from_input]:
                yield reals
            places = list(dict.fromkeys(place for step in steps for place in step.tokens.values() if place not in seen))
            seen.update(places)

    def reals_in(self, components: Iterable[Component]) -> list[Component]:
        leaves = (leaf for own in components for leaf, colour in self._flow.leaves(own) if colour.sort is REAL)
        return [leaf for leaf in dict.fromkeys(leaves) if leaf not in self._constants]

    def are_final(self, reals: Sequence[Component]) -> bool:
        """Whether the answer is made from each of these reals, and no tree or other real joins them on their way."""
        reached, steps = self._flow.reach(reals), self._last_steps(tuple(reals)).following
        moves = [move for own in reached for move in self._flow.moves(own)]
        computed = [move for move in moves if self.reals_in([move.target]) and not move.assignment.is_copy]
        if any(move.target in reals or self._tests_input(move.step) for move in computed):
            return False
        tested = [own for step in steps for test in step.tests for own in test.sources]
        joining = [own for own in self.reals_in(tested) if own not in self._from_input]
        joining += self.reals_in(own for move in moves for own in move.assignment.sources)
        for step, assignment, _, _ in computed:
            joining += assignment.sources.union(*(test.sources for test in step.tests if test.kind == "branch"))
        if not all(own in reached or own in self._constants for own in joining):
            return False
        return self._make_the_answer(reals)

    def told_apart(self, reals: Sequence[Component]) -> Scores | None:
        """The reals as scores, in the order in which functions take them all, or else in that of their classes.

        None if there are no reals, or several whose classes the net does not tell.
        """
        last = self._last_steps(tuple(reals))
        if last.refill_the_reals:
            return None
        calls = {tuple(self.reals_in(call)) for step in last.following for call in step.calls}
        orders = [own for own in calls if set(own) == set(reals)]
        arguments = orders[0] if len(orders) == 1 else reals if len(reals) == 1 else None
        answer = self._last_steps(tuple(arguments or reals)).term
        scores = Scores(tuple(arguments or reals), None if answer is None else classes_of(answer, last.variables))
        if arguments or answer is None:
            return scores if arguments else None
        order = answer.sort.constants.index if isinstance(answer.sort, Enumeration) else None
        return scores.in_order_of(sorted(scores.classes or (), key=order))

    def _make_the_answer(self, reals: Sequence[Component]) -> bool:
        """Whether the answer is made from each real. An answer that is a real must come from them alone."""
        last = self._last_steps(tuple(reals))
        steps = last.to_answer
        tested = Components(own for step in steps for test in step.tests for own in test.sources)
        tested.add(self._answer)
        own = {step.transition for step in steps}
        has_say = [tested.meets(self._flow.reach([real], lambda move: move.step.transition in own)) for real in reals]
        # A threshold on a forest's second probability is passed the first too, and ignores it.
        are_passed = any(set(self.reals_in(call)) == set(reals) for step in steps for call in step.calls)
        if not (all(has_say) or are_passed):
            return False
        if self._answer in reals or self.reals_in([self._answer]) != [self._answer]:
            return True
        on_the_way = {place for place, _ in self._flow.reach(reals)} - {place for place, _ in reals}
        places = on_the_way & {place for step in steps for place in step.tokens.values()} | {self._answer[0]}
        has_bypass = any(giver not in own for place in places for giver in self._flow.givers(place))
        return not has_bypass and last.term is not None

    def _tests_input(self, step: Step) -> bool:
        return any(self._from_input.meets(test.sources) for test in step.tests if test.kind != "check")


def classes_of(answer: Term, scores: Sequence[Variable]) -> tuple[Value, ...] | None:
    """For each score, the label that the answer is when that score is far above zero and the others far below.

    None unless each has a label of its own, or a single score leaves each label for good as it rises.

    >>> from hcpn import if_
    >>> s, t = Variable("s", REAL), Variable("t", REAL)
    >>> classes_of(if_(s < t, "yes", "no"), [s, t]), classes_of(if_(s < 5.0, "yes", "no"), [s])
    (('no', 'yes'), ('no',))
    """
    if not (scores and _is_label(answer)):
        return None
    leads = _LEADS[: -1 if _has_exp(answer) else None]

    def label(values: dict[Variable, float], others: float) -> Value:
        return evaluate(answer, dict.fromkeys(scores, others) | values)

    with suppress(FiringError, LimitError):
        if len(scores) == 1:
            points = sorted({*leads, *(-lead for lead in leads), *_beside_constants(answer)})
            labels = [own for own, _ in groupby(label({scores[0]: point}, 0.0) for point in points)]
        else:
            labels = [label({score: leads[-1]}, -leads[-1]) for score in scores]
            for score, own in zip(scores, labels, strict=True):
                # In a blend, a light score comes with the other class only because the heavy ones are so low.
                changes = ((label({score: -leads[-1]}, rest), label({score: leads[-1]}, rest)) for rest in _RESTS)
                if not any(low != own == high for low, high in changes):
                    return None
        if len(set(labels)) == len(labels) > 1:
            return tuple(labels[-len(scores) :])
    return None


def _has_exp(answer: Term) -> bool:
    return any(part.op is Op.EXP for part in subterms([answer]))


def _beside_constants(answer: Term) -> Iterator[float]:
    """The likely places for a term to change its value: zero, its reals and their negations, and the next doubles."""
    reals = {part.payload for part in subterms([answer]) if part.op is Op.CONSTANT and part.sort is REAL}
    for real in filter(math.isfinite, {0.0, *reals, *(-own for own in reals)}):
        yield from (math.nextafter(real, -math.inf), real, math.nextafter(real, math.inf))


def _is_label(answer: Term) -> bool:
    """A real is a label only if it is chosen from constants."""
    if answer.sort is not REAL or not answer.variables:
        return True
    return answer.op is Op.IF and all(map(_is_label, answer.args[1:]))
