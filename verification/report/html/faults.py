"""Where each counterexample goes wrong: the blamed transitions, and what each test of their guards gives there."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import NamedTuple, TypeAlias

from hcpn import FiringError, LimitError, Term, Trace, Variable
from hcpn.net.flattening import FlatNet, FlatTransition
from hcpn.semantics.firing import each_binding, occur, token_matches
from hcpn.symbolic.paths import selection
from hcpn.terms.colours import Value
from hcpn.terms.evaluation import Binding, evaluate
from hcpn.terms.traversal import fold
from verification.counterexamples.evidence import Run
from verification.counterexamples.verdicts import Verdicts

_MOST_SUSPECTS = 8
_MOST_MATCHES = 100


class Test(NamedTuple):
    """An item of a guard, under one binding."""

    item: Term
    #: None if the item has an unbound variable, or fails with an error.
    holds: bool | None
    #: The value of each variable, or part of one, that it reads.
    operands: dict[Term, Value]


class Suspect(NamedTuple):
    """A blamed transition, when it last fired or else at the end of the run."""

    transition: FlatTransition
    #: Completes a sentence that starts with the transition's name.
    state: str
    binding: Binding
    #: Those that do not hold come first.
    tests: list[Test]
    #: The number of the step, if it is shown as it fired.
    step: int | None = None


class Scene(NamedTuple):
    """A run of a counterexample, with its replay and its suspects."""

    run: Run
    trace: Trace
    suspects: list[Suspect]


#: The scenes of each violated property, by its name.
Faults: TypeAlias = dict[str, list[Scene]]


def faults_of(report: Verdicts) -> Faults:
    """Replay the counterexamples. Those with the same runs share their traces."""
    faults: Faults = {}
    for verdict in report.properties:
        if found := verdict.counterexample:
            known = (own for own in faults.values() if tuple(scene.run for scene in own) == found.runs)
            traces = [scene.trace for scene in next(known, ())] or found.replay()
            faults[verdict.name] = [
                Scene(run, trace, _suspects(report.net.flat, found.rules, trace, len(found.runs) > 1))
                for run, trace in zip(found.runs, traces, strict=True)
            ]
    return faults


def _suspects(flat: FlatNet, rules: Sequence[str], trace: Trace, is_one_of_two: bool) -> list[Suspect]:
    steps = {step.transition: number for number, step in enumerate(trace.steps, start=1)}
    if is_one_of_two and steps.keys().isdisjoint(rules):
        return [Suspect(flat.transition(name), "does not fire in this run", {}, []) for name in rules[:_MOST_SUSPECTS]]
    own = [name for name in rules if name in steps or not is_one_of_two]
    return [_suspect(flat, flat.transition(name), trace, steps.get(name)) for name in own[:_MOST_SUSPECTS]]


def _suspect(flat: FlatNet, blamed: FlatTransition, trace: Trace, step: int | None) -> Suspect:
    def under(binding: Binding, state: str, step: int | None = None) -> Suspect:
        tests = (_test(item, binding) for item in blamed.transition.guard)
        return Suspect(blamed, state, binding, sorted(tests, key=lambda test: bool(test.holds)), step)

    # The plain firing rule knows nothing of stamps, code or effects, so it may not say why such a transition waits.
    is_plain = blamed.transition.is_plain and not flat.is_timed
    tokens, enabling = trace.final.tokens, None
    try:
        for enabling in islice(each_binding(blamed, tokens) if is_plain else (), _MOST_MATCHES):
            occur(flat, blamed, enabling, tokens)
    except (FiringError, LimitError):
        return under(enabling or _nearest_match(blamed, trace) or {}, "fails with an error")
    if step is not None:
        values = trace.steps[step - 1].binding
        binding = {variable: values[variable.name] for variable in blamed.transition.plan.variables}
        return under(binding, f"fires in step {step:,}", step)
    if not is_plain:
        return Suspect(blamed, "does not fire in this run", {}, [])
    if enabling is not None:
        return under(enabling, "has its tokens, and passes its guard")
    if (nearest := _nearest_match(blamed, trace)) is None:
        return under({}, "lacks its tokens")
    return under(nearest, "fails its guard" if _failures(blamed, nearest) else "is not enabled")


def _nearest_match(blamed: FlatTransition, trace: Trace) -> Binding | None:
    """Return the binding of the input arcs under which the fewest tests fail, or None if there is none."""
    matches: list[Binding] = []
    with suppress(LimitError):
        matches.extend(binding for binding, _ in islice(token_matches(blamed, trace.final.tokens), _MOST_MATCHES))
    return min(matches, key=lambda binding: _failures(blamed, binding), default=None)


def _failures(blamed: FlatTransition, binding: Binding) -> int:
    return sum(_test(item, binding).holds is False for item in blamed.transition.guard)


def _test(item: Term, binding: Binding) -> Test:
    operands = {own: evaluate(own, binding) for own in operands_of(item) if own.variables <= binding.keys()}
    with suppress(FiringError, LimitError):
        if item.variables <= binding.keys():
            return Test(item, evaluate(item, binding), operands)
    return Test(item, None, operands)


def operands_of(root: Term) -> Sequence[Term]:
    """Return each variable that a term reads, or else the fields of it that the term selects."""

    def within(node: Term, parts: Sequence[Sequence[Term]]) -> Sequence[Term]:
        return [node] if isinstance(selection(node)[0], Variable) else list(dict.fromkeys(chain(*parts)))

    return fold(root, within, {})
