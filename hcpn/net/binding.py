"""How a transition's variables get their values: from patterns, from guard items `v = e`, or by choice."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple, TypeVar

from hcpn.support.errors import NetError
from hcpn.terms.colours import MAX_ENUMERATED, Value
from hcpn.terms.evaluation import evaluate
from hcpn.terms.operators import CONSTRUCTORS, Op
from hcpn.terms.term import Term, Variable, operands

Way = TypeVar("Way")
Level = TypeVar("Level")


class Take(NamedTuple):
    """`copies` equal tokens that match a pattern."""

    place: str
    pattern: Term
    copies: int


class Definition(NamedTuple):
    """A guard item that binds: the pattern must match the value. Without a value, any colour will do."""

    pattern: Term
    value: Term | None


@dataclass(frozen=True, eq=False)
class BindingPlan:
    """Match `takes`, then apply `definitions` in order; `demands` are the input tokens left to compute.

    Transitions with equal input arcs share a plan, so an analysis of it serves all the rules of a model.
    """

    takes: tuple[Take, ...]
    definitions: tuple[Definition, ...]
    demands: tuple[tuple[str, Term], ...]

    @cached_property
    def matched(self) -> frozenset[Variable]:
        """The variables that tokens bind."""
        return variables_of(take.pattern for take in self.takes)

    @cached_property
    def variables(self) -> tuple[Variable, ...]:
        defined = variables_of(definition.pattern for definition in self.definitions)
        return tuple(sorted(self.matched | defined, key=lambda variable: variable.name))

    def tests_in(self, guard: Sequence[Term]) -> list[Term]:
        """The items of a guard but the definitions with effects, which a second evaluation could contradict."""
        defining = {(id(own.pattern), id(own.value)) for own in self.definitions}
        return [
            item
            for item in guard
            if not (item.effects and item.op is Op.EQ and defining & {(ids := tuple(map(id, item.args))), ids[::-1]})
        ]


def variables_of(terms: Iterable[Term]) -> frozenset[Variable]:
    return frozenset().union(*[term.variables for term in terms])


def plan_binding(inputs: tuple[tuple[str, Term], ...], guard: tuple[Term, ...], used: Set[Variable]) -> BindingPlan:
    """The plan that binds every variable in `used`, or an error that names one which nothing binds."""
    plan = _plan_inputs(inputs)
    if used <= plan.matched:
        return plan
    bound, definitions = set(plan.matched), []
    while not used <= bound:
        definition = next(_definitions(guard, bound), None) or _choice(used - bound)
        definitions.append(definition)
        bound |= definition.pattern.variables
    return BindingPlan(plan.takes, tuple(definitions), plan.demands)


@lru_cache(maxsize=256)
def _plan_inputs(inputs: tuple[tuple[str, Term], ...]) -> BindingPlan:
    takes, demands = [], []
    for place, tokens in inputs:
        for summand in operands(tokens, Op.SUM):
            copies, token = 1, summand
            if summand.op is Op.TIMES and summand.args[0].op is Op.CONSTANT:
                copies, token = summand.args[0].payload, summand.args[1]
            if copies > 0 and is_pattern(token):
                takes.append(Take(place, token, copies))
            else:
                demands.append((place, summand))
    return BindingPlan(tuple(takes), (), tuple(demands))


def _definitions(guard: tuple[Term, ...], bound: set[Variable]) -> Iterator[Definition]:
    for item in guard:
        if item.op is Op.EQ:
            for pattern, value in (item.args, item.args[::-1]):
                if value.variables <= bound and not pattern.variables <= bound and is_pattern(pattern):
                    yield Definition(pattern, value)


def _choice(unbound: Set[Variable]) -> Definition:
    variable = min(unbound, key=lambda candidate: (candidate.colour.size, candidate.name))
    if variable.colour.size > MAX_ENUMERATED:
        raise NetError(
            f"nothing binds the variable {variable.name}, and {variable.colour} has too many colours to try: "
            f"put it on an input arc, or add a guard item that equates it with a value"
        )
    return Definition(variable, None)


def is_pattern(term: Term) -> bool:
    """Whether matching a colour against the term gives each of its variables a value."""
    if not term.variables:
        return not (term.is_multiset or term.may_fail)
    if term.op in CONSTRUCTORS or term.op is Op.CONS:
        return all(map(is_pattern, term.args))
    return term.op is Op.VARIABLE


def backtrack(start: Way, levels: Sequence[Level], extend: Callable[[Way, Level], Iterator[Way]]) -> Iterator[Way]:
    """Each way to extend `start` through all the levels, depth first. There may be more levels than Python nests.

    >>> list(backtrack("", ["ab", "xy"], lambda word, letters: (word + letter for letter in letters)))
    ['ax', 'ay', 'bx', 'by']
    """
    stack = [iter([start])]
    while stack:
        for way in stack[-1]:
            if len(stack) <= len(levels):
                stack.append(extend(way, levels[len(stack) - 1]))
                break
            yield way
        else:
            stack.pop()


def match(pattern: Term, value: Value, binding: dict[Variable, Value]) -> bool:
    """Extend the binding so that the pattern stands for the value, if that can be done."""
    if isinstance(pattern, Variable):
        if pattern in binding:
            return bool(binding[pattern] == value)
        binding[pattern] = value
        return not pattern.colour.is_restricted or value in pattern.colour
    if not pattern.variables:
        return bool(evaluate(pattern) == value)
    parts = value
    if pattern.op is Op.INDEX:
        parts = (value,)
    elif pattern.op is Op.VARIANT:
        parts = value[1:] if value[0] == pattern.payload[1] else ()
    elif pattern.op is Op.CONS:
        parts = (value[0], value[1:]) if value else ()
    return len(parts) == len(pattern.args) and all(
        match(arg, part, binding) for arg, part in zip(pattern.args, parts, strict=True)
    )
