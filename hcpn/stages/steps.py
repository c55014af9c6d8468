"""A transition as tests and assignments on the components of its tokens, whatever its variables and patterns."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from hcpn.net.binding import BindingPlan
from hcpn.net.flattening import FlatNet, FlatTransition
from hcpn.semantics.dispatch import Component
from hcpn.support.errors import LimitError
from hcpn.symbolic.matching import destructured
from hcpn.symbolic.paths import selection
from hcpn.symbolic.simplify import equal, inlined, simple
from hcpn.symbolic.unrolling import Unroller
from hcpn.terms.colours import BOOL, ColourSet, Composite, Derived, equivalent
from hcpn.terms.functions import Subset
from hcpn.terms.operators import COMPARISONS, Op
from hcpn.terms.optional import is_numeric
from hcpn.terms.term import Term, Variable, check_size
from hcpn.terms.traversal import subterms

_CONNECTIVES = frozenset({Op.NOT, Op.AND, Op.OR})


class Test(NamedTuple):
    """A value that steers a transition: whether it is enabled, what it gives, or whether it fails."""

    kind: Literal["guard", "branch", "check"]
    value: Term
    sources: frozenset[Component]


class Assignment(NamedTuple):
    """A component of a token that is given. `sources` flow into it as data, which the conditions in it do not."""

    target: Component
    value: Term
    sources: frozenset[Component]
    is_copy: bool


class Step(NamedTuple):
    """Its terms are over one variable for each token that it takes. A token that it puts back is not assigned."""

    transition: FlatTransition
    #: The place of each such variable.
    tokens: dict[Variable, int]
    tests: list[Test]
    assignments: list[Assignment]
    #: The components in the arguments of each function whose call is a whole output, in order.
    calls: list[list[Component]]


def component_in(value: Term, tokens: dict[Variable, int]) -> Component | None:
    """The component of a taken token that a term selects, if it does nothing else."""
    token, path = selection(value)
    return (tokens[token], path) if isinstance(token, Variable) and token in tokens else None


def tests_reals(*terms: Term) -> bool:
    """To ask whether a real is missing is a test of it too, and so is a library call that makes no real of it."""
    return any(
        (part.op in COMPARISONS and part.args[0].sort.holds_reals)
        or (part.op is Op.IS_VARIANT and is_numeric(part.args[0].sort))
        or (part.op is Op.BUILTIN and not part.sort.holds_reals and any(arg.sort.holds_reals for arg in part.args))
        for part in subterms(terms)
    )


class StepReader:
    """Reads the transitions that have one binding plan on the same places, such as all the rules of a channel."""

    def __init__(self, flat: FlatNet, plan: BindingPlan, places: dict[str, int]) -> None:
        self._flat = flat
        self._tokens: dict[Variable, int] = {}
        self._binding: dict[Variable, Term] = {}
        self._known: dict[tuple[str, Term], list[Test]] = {}
        self._counts: Counter[int] = Counter()
        conditions: list[Term] = []
        for name, pattern, _ in plan.takes:
            conditions += self._bound(pattern, self._token_of(places[name]), flat.places[places[name]].colour)
        for pattern, value in plan.definitions:
            if value is not None:
                conditions += self._bound(pattern, Unroller(self._binding).plainest(value), pattern.sort)
        self._unroller = Unroller(self._binding)
        self._defining = {frozenset(each) for each in plan.definitions if not (each[1] is None or each[1].may_fail)}
        self._common = [test for condition in conditions for test in self._tests("guard", condition)]
        for name, demand in plan.demands:
            token, wanted = self._token_of(places[name]), self._unroller[demand]
            self._common.append(Test("guard", token, self._sources([token, wanted])))

    def step(self, each: FlatTransition) -> Step:
        step = Step(each, self._tokens, list(self._common), [], [])
        for item in each.transition.guard:
            if not (item.op is Op.EQ and frozenset(item.args) in self._defining):
                step.tests.extend(self._tests("guard", self._value(item, step)))
        for arc in each.transition.arcs:
            if arc.kind == "output" and arc.inscription is not None:
                self._give(each.instance.places[arc.place], self._value(arc.inscription, step), step)
                call = arc.inscription.args[1] if arc.inscription.op is Op.TIMES else arc.inscription
                if call.op is Op.CALL:
                    step.calls.append([own for arg in call.args for own in self._selections([self._unroller[arg]])])
        return step

    def _token_of(self, place: int) -> Variable:
        self._counts[place] += 1
        token = Variable(f"token {self._counts[place]} in {place}", self._flat.places[place].colour)
        self._tokens[token] = place
        return token

    def _bound(self, pattern: Term, value: Term, colour: ColourSet) -> Iterator[Term]:
        """Bind the pattern's variables to parts of a value of this colour set, and yield what matching tests."""
        if isinstance(pattern, Variable) and pattern not in self._binding:
            self._binding[pattern] = value
            if not equivalent(pattern.colour, colour):
                yield from _membership(value, pattern.colour)
        elif isinstance(pattern, Variable) or not pattern.variables:
            yield equal(Unroller(self._binding)[pattern], value)
        elif pattern.op in (Op.TUPLE, Op.RECORD):
            for (part, inner), own in zip(destructured(pattern, value), underlying(colour).parts, strict=True):
                yield from self._bound(part, inner, own)
        else:
            yield simple(Op.IS_VARIANT, value, payload=pattern.payload[1]) if pattern.op is Op.VARIANT else value
            for part, inner in destructured(pattern, value):
                yield from self._bound(part, inner, inner.sort)

    def _value(self, inscription: Term, step: Step) -> Term:
        """The inscription with functions inlined. Whatever it may fail on is added to the step's tests."""
        try:
            value, defined = self._unroller.outcome(inscription)
        except LimitError:
            value = self._unroller[inscription]
            mentioned = [self._unroller[variable] for variable in inscription.variables]
            step.tests.append(Test("branch", value, self._sources(mentioned)))
            return value
        # Only a label may be huge, as a calibration's is: guards and sums are walked part by part, shared or not.
        if step.transition.transition.guard or value.token_sort.holds_reals:
            check_size(value)
        step.tests.extend(self._tests("check", defined))
        return value

    def _give(self, place: int, tokens: Term, step: Step) -> None:
        if tokens.op is Op.SUM or (tokens.is_multiset and tokens.op in (Op.IF, Op.TIMES)):
            has_selector = tokens.op is not Op.SUM  # a condition or a count
            step.tests.extend(self._tests("branch", tokens.args[0]) if has_selector else ())
            for part in tokens.args[has_selector:]:
                self._give(place, part, step)
            return
        colour, copied = self._flat.places[place].colour, component_in(tokens, self._tokens)
        if not (copied and not copied[1] and equivalent(self._flat.places[copied[0]].colour, colour)):
            conditions = [tokens] * colour.is_restricted if tokens.is_multiset else _membership(tokens, colour)
            step.tests.extend(test for condition in conditions for test in self._tests("check", condition))
        self._assign((place, ()), tokens, step)

    def _assign(self, target: Component, value: Term, step: Step) -> None:
        if copied := component_in(value, self._tokens):
            if copied != target:
                step.assignments.append(Assignment(target, value, frozenset([copied]), True))
        elif isinstance(value.sort, Composite) and value.op in (Op.TUPLE, Op.RECORD, Op.IF):
            for position in range(len(value.sort.parts)):
                self._assign((target[0], (*target[1], position)), simple(Op.FIELD, value, payload=position), step)
        else:
            step.assignments.append(Assignment(target, value, self._sources([value], with_conditions=False), False))
            for condition in _conditions_in(value):
                step.tests.extend(self._tests("branch", condition))

    def _tests(self, kind: Literal["guard", "branch", "check"], value: Term) -> list[Test]:
        """One for each of the conditions that connectives join. A constant tests nothing, unless it disables."""
        if (kind, value) not in self._known:
            if value.op in _CONNECTIVES and kind != "guard":
                found = list({id(own): own for part in value.args for own in self._tests(kind, part)}.values())
            else:
                found = [Test(kind, value, self._sources([value]))] if value.variables or kind == "guard" else []
            self._known[kind, value] = found
        return self._known[kind, value]

    def _sources(self, values: Iterable[Term], with_conditions: bool = True) -> frozenset[Component]:
        return frozenset(self._selections(values, with_conditions))

    def _selections(self, values: Iterable[Term], with_conditions: bool = True) -> Iterator[Component]:
        pending = list(values)
        seen = set(pending)
        for part in pending:  # grows as it is read
            if component := component_in(part, self._tokens):
                yield component
                continue
            for arg in part.args[part.op is Op.IF and not with_conditions :]:
                if arg.variables and arg not in seen:
                    seen.add(arg)
                    pending.append(arg)


def _conditions_in(value: Term) -> Iterator[Term]:
    """The largest parts of a value that are truth values, or library calls that take functions."""
    pending, seen = [value], {value}
    for part in pending:  # grows as it is read
        if part.sort is BOOL or (part.op in (Op.BUILTIN, Op.APPLY) and part.applies):
            yield part
        else:
            pending += [arg for arg in dict.fromkeys(part.args) if arg.variables and arg not in seen]
            seen.update(part.args)


def _membership(value: Term, colour: ColourSet) -> Iterator[Term]:
    """The values on which it depends whether a term is in the ranges and subsets of a colour set."""
    if isinstance(colour, Subset):
        yield inlined(colour.predicate, [value])
    if isinstance(colour, Derived):
        yield from _membership(value, colour.parent)
    elif isinstance(colour, Composite) and colour.is_restricted:
        for position, part in enumerate(colour.parts):
            yield from _membership(simple(Op.FIELD, value, payload=position), part)
    elif colour.is_restricted:
        yield value


def underlying(colour: ColourSet) -> ColourSet:
    """The colour set without the aliases and subsets around it."""
    return underlying(colour.parent) if isinstance(colour, Derived) else colour
