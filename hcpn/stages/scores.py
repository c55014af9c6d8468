"""Which reals are a net's scores, and whose they are, by their flow into its decision."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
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

#: How far a score is raised above the others, to see whose it is. The last would overflow a softmax.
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
        """The reals from which alone the answer is made: those before a sigmoid or softmax, or else the last."""
        last: list[Component] = []
        for reals in self._operands_by_distance():
            answer = self._answer_as_term(reals)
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
        reached, steps = self._flow.reach(reals), self._steps_from(reals)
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
        """The reals as scores: in the one order in which functions take them all, or else in that of their classes.

        None if there are none, or several of which the net does not tell whose they are.
        """
        if self._are_refilled(reals):
            return None
        calls = {tuple(self.reals_in(call)) for step in self._steps_from(reals) for call in step.calls}
        orders = [own for own in calls if set(own) == set(reals)]
        arguments = orders[0] if len(orders) == 1 else reals if len(reals) == 1 else None
        answer = self._answer_as_term(arguments or reals)
        scores = Scores(tuple(arguments or reals), None if answer is None else classes_of(answer, _variables(reals)))
        if arguments or answer is None:
            return scores if arguments else None
        order = answer.sort.constants.index if isinstance(answer.sort, Enumeration) else None
        return scores.in_order_of(sorted(scores.classes or (), key=order))

    def _make_the_answer(self, reals: Sequence[Component]) -> bool:
        """Whether each real has a say in the answer. An answer that is a real must come from them alone."""
        steps = self._steps_to_answer(reals)
        tested = Components(own for step in steps for test in step.tests for own in test.sources)
        tested.add(self._answer)
        own = {step.transition for step in steps}
        if not all(tested.meets(self._flow.reach([real], lambda move: move.step.transition in own)) for real in reals):
            return False
        if self._answer in reals or self.reals_in([self._answer]) != [self._answer]:
            return True
        on_the_way = {place for place, _ in self._flow.reach(reals)} - {place for place, _ in reals}
        places = on_the_way & {place for step in steps for place in step.tokens.values()} | {self._answer[0]}
        has_bypass = any(giver not in own for place in places for giver in self._flow.givers(place))
        return not has_bypass and self._answer_as_term(reals) is not None

    def _are_refilled(self, reals: Sequence[Component]) -> bool:
        """Whether a step after the decision gives the reals new values, which would then be their last."""
        later: set[int] = set()
        for step in self._steps_from(reals):
            later |= {own.target[0] for own in step.assignments}.difference(step.tokens.values())
        later.difference_update(place for place, _ in reals)
        takers = (self._flow.step(each) for place in later for each in self._flow.takers(place))
        return Components(reals).meets(own.target for step in takers for own in step.assignments)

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

    def _steps_to_answer(self, reals: Sequence[Component]) -> list[Step]:
        """Those of the steps that follow on the reals from which a token can lead to the answer."""
        steps, places, leading = self._steps_from(reals), [self._answer[0]], set()
        for place in places:  # grows as it is read
            for step in steps:
                if step.transition not in leading and any(own.target[0] == place for own in step.assignments):
                    leading.add(step.transition)
                    places += step.tokens.values()
        return [step for step in steps if step.transition in leading]

    def _answer_as_term(self, reals: Sequence[Component]) -> Term | None:
        """The answer in terms of the reals alone, by running the last steps on them. None if it needs more."""
        known: dict[int, dict[Path, Term]] = defaultdict(dict)
        for (place, path), value in {**self._constants, **dict(zip(reals, _variables(reals), strict=True))}.items():
            known[place][path] = value
        try:
            is_exact = self._run(self._steps_to_answer(reals), known, frozenset(_variables(reals)))
        except LimitError:
            return None
        labels = [leaf for leaf, colour in self._flow.leaves(self._answer) if colour.sort is not REAL]
        place, path = labels[0] if len(labels) == 1 else self._answer  # a probability may stand beside the label
        answer = known[place].get(path)
        return answer if is_exact and answer is not None and answer.variables <= {*_variables(reals)} else None

    def _run(self, steps: list[Step], known: dict[int, dict[Path, Term]], scores: frozenset[Variable]) -> bool:
        """Add what the steps give to what is known. False unless the scores alone choose among the steps.

        A step without a rival can only wait, so its tests of anything else are passed over.
        """
        is_marked: dict[int, Term] = {}
        waiting = steps
        while ready := _ready(waiting):
            waiting = [step for step in waiting if all(step is not own for own in ready)]
            for step in sorted(ready, key=lambda own: -own.transition.transition.priority):  # the last one prevails
                tokens = step.tokens.items()
                value_of = Simplifier((term_at(t, path), own) for t, at in tokens for path, own in known[at].items())
                guards = [value_of[test.value] for test in step.tests if test.kind == "guard"]
                tests = [test for test in guards if test.sort is BOOL and test.variables <= scores]
                carrying = {
                    at for _, at in tokens if at in is_marked or any(own.variables for own in known[at].values())
                }
                rivals = [own for own in steps if own is not step and not carrying.isdisjoint(own.tokens.values())]
                if rivals and (tests != guards or any(_needs(own) != _needs(step) for own in rivals)):
                    return False
                fires = all_of([*tests, *(is_marked.get(place, TRUE) for _, place in tokens)])
                for target, value, _, _ in step.assignments:
                    if target[0] in carrying:  # it could fire any number of times
                        return False
                    is_marked[target[0]] = any_of([is_marked.get(target[0], FALSE), fires])
                    for (place, path), _ in self._flow.leaves(target) if not value.is_multiset else ():
                        own = value_of[term_at(value, path[len(target[1]) :])]
                        known[place][path] = simple(Op.IF, fires, own, known[place].get(path, own))
        return not waiting


def _variables(reals: Sequence[Component]) -> list[Variable]:
    return [Variable(f"score {number}", REAL) for number in range(len(reals))]


def _needs(step: Step) -> Counter[object]:
    """How many tokens a step needs in each place, and which places it needs empty."""
    places, transition = step.transition.instance.places, step.transition.transition
    needs = Counter[object]((places[arc.place], "empty") for arc in transition.arcs if arc.kind == "inhibitor")
    for take in transition.plan.takes:
        needs[places[take.place]] += take.copies
    return needs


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
                # In a blend, a light score leads to the other class only because the heavy ones are so low.
                if label({score: -leads[-1]}, 0.0) == own != label({score: leads[-1]}, 0.0):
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
