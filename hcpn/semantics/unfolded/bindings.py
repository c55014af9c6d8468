"""The bindings of one transition during unfolding: an incremental join over colours that arrive one by one."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence, Set
from typing import NamedTuple, TypeAlias

from hcpn.net.binding import BindingPlan, Definition, Take, backtrack, is_pattern, match, variables_of
from hcpn.net.flattening import FlatTransition
from hcpn.net.modules import Transition
from hcpn.semantics.unfolded.totality import is_total
from hcpn.support.errors import FiringError
from hcpn.support.progress import checkpoint
from hcpn.terms.colours import Value
from hcpn.terms.evaluation import evaluate
from hcpn.terms.operators import CONSTRUCTORS, Op
from hcpn.terms.term import Term, Variable, make

_Partial: TypeAlias = dict[Variable, Value]
#: A binding, and whether its guard is undefined. Then it may lack variables.
Found: TypeAlias = tuple[_Partial, bool]


class _Lookup(NamedTuple):
    """One step of a join: a pattern's matches by the variables bound before it, and the guard items to test then."""

    keys: tuple[Variable, ...]
    matches: dict[tuple[Value, ...], list[_Partial]]
    tests: Sequence[Term]


class Join:
    """Finds each binding once. Patterns are joined through indexes, and a guard item is tested once it is bound."""

    def __init__(self, transition: FlatTransition, spend: Callable[[int], None]) -> None:
        (self._plan, self._guard), self._spend = _with_more_patterns(transition.transition), spend
        self.takes = self._plan.takes
        self._indexes: list[dict[tuple[Variable, ...], dict[tuple[Value, ...], list[_Partial]]]] = [
            {} for _ in self.takes
        ]
        spend(len(self.takes) ** 3 // 16 if self._plan.matched else len(self.takes))
        self._lookups = [self._order(first) for first in range(len(self.takes))] if self._plan.matched else None
        self._unmatched = len(self.takes)

    def with_token(self, position: int, colour: Value) -> Iterator[Found]:
        """Yield the bindings that are new, now that the pattern at this position can have this colour."""
        self._spend(1)
        own: _Partial = {}
        if not match(self.takes[position].pattern, colour, own):
            return
        if self._lookups is None:  # as in a P/T net, which may have hundreds of arcs on a transition
            self._unmatched -= 1
            yield from () if self._unmatched else self.complete(own)
            return
        for keys, matches in self._indexes[position].items():
            matches[tuple([own[key] for key in keys])].append(own)
        if _none_is_false(self._completed(set(), own.keys()), own):
            for binding in backtrack(own, self._lookups[position], self._joined):
                yield from self.complete(binding)

    def complete(self, matched: _Partial) -> Iterator[Found]:
        """Yield each extension of a match to the variables that no token binds, unless the guard is false for it."""
        bound, levels = set(matched), []
        for definition in self._plan.definitions:
            levels.append((definition, self._completed(bound, definition.pattern.variables)))
            bound |= definition.pattern.variables
        for binding, is_undefined in backtrack((matched, False), levels, self._defined):
            outcomes = [None] if is_undefined else [_outcome(item, binding) for item in self._guard]
            if False not in outcomes:
                yield binding, None in outcomes

    def _joined(self, binding: _Partial, lookup: _Lookup) -> Iterator[_Partial]:
        others = lookup.matches.get(tuple([binding[key] for key in lookup.keys]), ())
        self._spend(1 + len(others))
        return (wider for other in others if _none_is_false(lookup.tests, wider := binding | other))

    def _defined(self, found: Found, level: tuple[Definition, list[Term]]) -> Iterator[Found]:
        (binding, is_undefined), (definition, tests) = found, level
        try:
            values = None if is_undefined else _values_for(definition, binding)
        except FiringError:
            values = None
        if values is None:
            yield binding, True
            return
        self._spend(len(values))
        for value in values:
            if match(definition.pattern, value, wider := binding.copy()) and _none_is_false(tests, wider):
                yield wider, False

    def _order(self, first: int) -> list[_Lookup]:
        """Plan the join of the other patterns with this one, taking next the one with the fewest new variables."""
        own = [take.pattern.variables for take in self.takes]
        bound, left, lookups = set(own[first]), [p for p in range(len(own)) if p != first], []
        while left:
            position = min(left, key=lambda other: (len(own[other] - bound), -len(own[other])))
            left.remove(position)
            keys = tuple(sorted(own[position] & bound, key=lambda variable: variable.name))
            matches = self._indexes[position].setdefault(keys, defaultdict(list))
            lookups.append(_Lookup(keys, matches, self._completed(bound, own[position])))
            bound |= own[position]
        return lookups

    def _completed(self, bound: Set[Variable], added: Set[Variable]) -> list[Term]:
        """Return the guard items that can be tested once the `added` variables are bound too, and not before."""
        wider = {*bound, *added}
        return [item for item in self._guard if item.variables <= wider and not item.variables <= bound]


def _with_more_patterns(transition: Transition) -> tuple[BindingPlan, tuple[Term, ...]]:
    """Return an equivalent binding plan and guard, in which tokens bind variables that would be enumerated.

    The input `(n + 1, a)` is no pattern, so nothing binds `a`. But `(m, a)` is one, with the guard item `m = n + 1`.
    The transition's own plan is returned if a binding that this skips could raise an error.
    """
    plan, guard = transition.plan, list(transition.guard)
    chosen = variables_of(pattern for pattern, value in plan.definitions if value is None)
    if not (chosen and all(map(is_total, [*guard, *(demand for _, demand in plan.demands)]))):
        return plan, transition.guard
    prefix = max((variable.name for variable in plan.variables), key=len)

    def as_pattern(part: Term) -> Term:
        if is_pattern(part):
            return part
        if part.op in CONSTRUCTORS:
            return make(part.op, tuple(map(as_pattern, part.args)), part.payload)
        fresh = Variable(f"{prefix}'{len(guard)}", part.sort)
        guard.append(make(Op.EQ, (fresh, part)))
        return fresh

    takes = list(plan.takes)
    for place, demand in plan.demands:
        is_counted = demand.op is Op.TIMES and demand.args[0].op is Op.CONSTANT and demand.args[0].payload > 0
        token = demand.args[1] if is_counted else demand
        if token.op in CONSTRUCTORS and token.variables & chosen:
            takes.append(Take(place, as_pattern(token), 1))
    matched = variables_of(take.pattern for take in takes)
    definitions = tuple(each for each in plan.definitions if not each.pattern.variables <= matched)
    return BindingPlan(tuple(takes), definitions, plan.demands), tuple(guard)


def _values_for(definition: Definition, binding: _Partial) -> Sequence[Value]:
    if definition.value is not None:
        return [evaluate(definition.value, binding)]
    assert isinstance(definition.pattern, Variable)
    return definition.pattern.colour.values


def _outcome(item: Term, binding: _Partial) -> bool | None:
    """Evaluate a guard item. None means that it raises an error."""
    checkpoint()
    try:
        return bool(evaluate(item, binding))
    except FiringError:
        return None


def _none_is_false(tests: Sequence[Term], binding: _Partial) -> bool:
    return all(_outcome(test, binding) is not False for test in tests)
