"""Which reals are a net's scores, and whose they are, by their flow into its decision."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import groupby
from typing import NamedTuple

from hcpn.colours import BOOL, REAL, Enumeration, Value
from hcpn.errors import FiringError, LimitError
from hcpn.evaluation import evaluate
from hcpn.operators import Op
from hcpn.simplify import Simplifier, all_of, any_of, simple
from hcpn.stages.flow import Components, Flow
from hcpn.stages.steps import Step
from hcpn.structure.dispatch import Component
from hcpn.structure.paths import Path, term_at
from hcpn.terms import FALSE, TRUE, Term, Variable
from hcpn.traversal import subterms

#: How far a score is raised above the others, to see whose it is. A softmax overflows on the last.
_LEADS = (1.0, 30.0, 1e30)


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
    """The last steps of a net, from some of its reals to its answer.

    `from_input` is what the features flow into as data, and `constants` has the components that never change.
    """

    def __init__(
        self, flow: Flow, answer: Component, from_input: Components, constants: Mapping[Component, Term]
    ) -> None:
        self._flow = flow
        self._answer = answer
        self._from_input = from_input
        self._constants = constants

    def operands(self) -> list[Component]:
        """The reals that the steps which give the answer take. There are none if a rule gives it."""
        places, seen = [self._answer[0]], {self._answer[0]}
        while places:
            steps = [self._flow.step(each) for place in places for each in self._flow.givers(place)]
            if any(map(self._tests_input, steps)):
                break
            used = {own for step in steps for test in step.tests for own in test.sources}
            used.update(own for step in steps for assignment in step.assignments for own in assignment.sources)
            if reals := [real for real in self.reals_in(sorted(used)) if real not in self._from_input]:
                return reals
            places = list(dict.fromkeys(place for step in steps for place in step.tokens.values() if place not in seen))
            seen.update(places)
        return []

    def reals_in(self, components: Iterable[Component]) -> list[Component]:
        leaves = (leaf for own in components for leaf, colour in self._flow.leaves(own) if colour.sort is REAL)
        return [leaf for leaf in dict.fromkeys(leaves) if leaf not in self._constants]

    def are_final(self, reals: Sequence[Component]) -> bool:
        """Whether no tree adds to these reals, and no other real joins them, on their way to the answer."""
        reached = self._flow.reach(reals)
        moves = [move for own in reached for move in self._flow.moves(own)]
        computed = [move for move in moves if self.reals_in([move.target]) and not move.assignment.is_copy]
        if any(move.target in reals or self._tests_input(move.step) for move in computed):
            return False
        tests = [test for step in self._steps_from(reals) for test in step.tests]
        beside = self.reals_in(own for test in tests for own in test.sources)
        beside += self.reals_in(own for move in moves for own in move.assignment.sources)
        return all(own in reached or own in self._from_input for own in beside)

    def told_apart(self, reals: Sequence[Component]) -> Scores | None:
        """The reals as scores: in the order in which one function takes them all, or else in that of their classes.

        None if there are none, or several of which the net does not tell whose they are.
        """
        calls = (self.reals_in(call) for step in self._steps_from(reals) for call in step.calls)
        arguments = next((own for own in calls if set(own) == set(reals)), reals if len(reals) == 1 else None)
        variables = [Variable(f"score {number}", REAL) for number in range(len(reals))]
        try:
            answer = self._answer_as_term(arguments or reals, variables)
        except LimitError:
            answer = None
        scores = Scores(tuple(arguments or reals), None if answer is None else classes_of(answer, variables))
        if arguments or answer is None:
            return scores if arguments else None
        order = answer.sort.constants.index if isinstance(answer.sort, Enumeration) else None
        return scores.in_order_of(sorted(scores.classes or (), key=order))

    def _tests_input(self, step: Step) -> bool:
        return any(self._from_input.meets(test.sources) for test in step.tests if test.kind != "check")

    def _steps_from(self, reals: Sequence[Component]) -> list[Step]:
        """The steps that follow on the reals' tokens, but for those that still update the reals."""
        places, steps, own = list(dict.fromkeys(place for place, _ in reals)), {}, Components(reals)
        for place in places:  # grows as it is read
            for step in map(self._flow.step, self._flow.takers(place)):
                targets = [assignment.target for assignment in step.assignments]
                if step.transition not in steps and not own.meets(targets):
                    steps[step.transition] = step
                    places += [given for given in dict.fromkeys(given for given, _ in targets) if given not in places]
        return list(steps.values())

    def _answer_as_term(self, reals: Sequence[Component], variables: Sequence[Variable]) -> Term | None:
        """Run the last steps on the reals alone. A test of anything else passes. None if the answer needs more."""
        known: dict[int, dict[Path, Term]] = defaultdict(dict)
        for (place, path), value in {**self._constants, **dict(zip(reals, variables, strict=True))}.items():
            known[place][path] = value
        is_marked: dict[int, Term] = {}
        waiting, scores = self._steps_from(reals), frozenset(variables)
        while ready := _ready(waiting):
            waiting = [step for step in waiting if all(step is not own for own in ready)]
            for step in sorted(ready, key=lambda own: -own.transition.transition.priority):  # the last one prevails
                tokens = step.tokens.items()
                value_of = Simplifier((term_at(t, path), own) for t, at in tokens for path, own in known[at].items())
                tests = [value_of[test.value] for test in step.tests if test.kind == "guard"]
                tests = [test for test in tests if test.sort is BOOL and test.variables <= scores]
                fires = all_of([*tests, *(is_marked.get(place, TRUE) for _, place in tokens)])
                for target, value, _, _ in step.assignments:
                    is_marked[target[0]] = any_of([is_marked.get(target[0], FALSE), fires])
                    for (place, path), _ in self._flow.leaves(target) if not value.is_multiset else ():
                        own = value_of[term_at(value, path[len(target[1]) :])]
                        known[place][path] = simple(Op.IF, fires, own, known[place].get(path, own))
        answer = known[self._answer[0]].get(self._answer[1])
        return answer if answer is not None and answer.variables <= scores else None


def classes_of(answer: Term, scores: Sequence[Variable]) -> tuple[Value, ...] | None:
    """For each score, the label that the answer is when that score is far above zero and the others far below.

    None unless each has a label of its own, or a single score leaves each label for good as it rises.

    >>> from hcpn import if_
    >>> s, t = Variable("s", REAL), Variable("t", REAL)
    >>> classes_of(if_(s < t, "yes", "no"), [s, t]), classes_of(if_(s < 5.0, "yes", "no"), [s])
    (('no', 'yes'), ('no',))
    """
    for lead in _LEADS if scores and _is_label(answer) else ():
        with suppress(FiringError, LimitError):
            if len(scores) == 1:
                points = sorted({-lead, lead, *_beside_constants(answer)})
                labels = [label for label, _ in groupby(evaluate(answer, {scores[0]: point}) for point in points)]
            else:
                labels = [evaluate(answer, dict.fromkeys(scores, -lead) | {score: lead}) for score in scores]
            if len(set(labels)) == len(labels) > 1:
                return tuple(labels[-len(scores) :])
    return None


def _beside_constants(answer: Term) -> Iterator[float]:
    """The likely places for a term to change its value: zero, its reals and their negations, and the next doubles."""
    reals = {part.payload for part in subterms([answer]) if part.op is Op.CONSTANT and part.sort is REAL}
    for real in filter(math.isfinite, {0.0, *reals, *(-own for own in reals)}):
        yield from (math.nextafter(real, -math.inf), real, math.nextafter(real, math.inf))


def _ready(waiting: Sequence[Step]) -> list[Step]:
    """The steps that take from no place which another of them has yet to fill."""
    unfilled = {
        own.target[0] for step in waiting for own in step.assignments if own.target[0] not in step.tokens.values()
    }
    return [step for step in waiting if unfilled.isdisjoint(step.tokens.values())]


def _is_label(answer: Term) -> bool:
    """A real is a label only if it is chosen from constants."""
    if answer.sort is not REAL or not answer.variables:
        return True
    return answer.op is Op.IF and all(map(_is_label, answer.args[1:]))
