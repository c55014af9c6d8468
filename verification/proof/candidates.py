"""The firing rule on symbolic tokens: which binding elements may occur, when, and to what effect."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from hcpn.binding import BindingPlan
from hcpn.colours import REAL
from hcpn.flattening import FlatNet, FlatTransition, Instance
from hcpn.operators import Op
from hcpn.structure.roles import awaited_places
from hcpn.terms import FALSE, TRUE, Term, Variable, operands, term
from verification.proof.budget import Budget, Undecided
from verification.proof.conditions import defined, matches, member
from verification.proof.simplify import Simplifier, all_of, any_of, cases, equal, negation
from verification.proof.symbols import Symbols

#: The tokens of each marked place. Their number is always known; their values are terms over symbols.
SymbolicMarking: TypeAlias = Mapping[int, tuple[Term, ...]]
Placed: TypeAlias = tuple[int, Term]
Guard: TypeAlias = tuple[Term, ...]

#: A guard item with the values of its variables, to what is left of it. Trees share many of their tests.
Residues: TypeAlias = dict[tuple[Term, ...], Guard]

MAX_TOKENS = 1000


@dataclass(eq=False, slots=True)
class Candidate:
    """A binding element that is enabled, priorities aside, exactly where its guard holds."""

    transition: FlatTransition
    binding: Mapping[Variable, Term]
    guard: Guard
    taken: tuple[Placed, ...]
    given: tuple[Placed, ...]


class Hazard(NamedTuple):
    """Where `condition` holds, the transition may raise an error: in its guard, or as the candidate occurs."""

    transition: FlatTransition
    condition: Term


class _Taking(NamedTuple):
    """Some of the marking's tokens, by place and position there, and the conditions on taking them."""

    slots: tuple[tuple[int, int], ...]
    conditions: Guard
    binding: dict[Variable, Term]


class _Output(NamedTuple):
    """One form of an arc's tokens, with the condition under which they do not fit their place."""

    conditions: Guard
    tokens: tuple[Placed, ...]
    misfit: Term


class _Match:
    """One binding of a plan's variables, with what the rules that share the plan can share."""

    def __init__(self, taking: _Taking, token_conditions: Guard, taken: tuple[Placed, ...], known: Residues) -> None:
        self._known = known
        self.taking = taking
        self.token_conditions = token_conditions
        self.taken = taken
        self.simplify = Simplifier(taking.binding)
        self.outputs: dict[tuple[int, Term], list[_Output]] = {}

    def residue(self, item: Term) -> Guard:
        """The conjuncts that are left of a guard item."""
        key = (item, *map(self.taking.binding.__getitem__, item.variables))
        if (found := self._known.get(key)) is None:
            found = self._known[key] = _conjuncts(self.simplify[item])
        return found


class SymbolicFiring:
    """Collects the candidates and hazards of transitions in one marking."""

    def __init__(
        self, flat: FlatNet, symbols: Symbols, marking: SymbolicMarking, residues: Residues, budget: Budget
    ) -> None:
        self.candidates: list[Candidate] = []
        self.hazards: list[Hazard] = []
        self._flat = flat
        self._symbols = symbols
        self._marking = marking
        self._residues = residues
        self._budget = budget
        self._matches: dict[tuple[Instance, BindingPlan], list[_Match]] = {}

    def consider(self, flat: FlatTransition) -> None:
        transition, places = flat.transition, flat.instance.places
        for arc in transition.arcs:
            if arc.kind == "inhibitor" and places[arc.place] in self._marking:
                return
        key = (flat.instance, transition.plan)
        if key not in self._matches:
            self._matches[key] = list(self._match(*key))
        for match in self._matches[key]:
            self._budget.spend()
            guard = self._guard(flat, match)
            if guard is not None:
                for conditions, taken in self._with_demands(flat, match, guard):
                    self._add_candidates(flat, match, conditions, taken)

    def _match(self, instance: Instance, plan: BindingPlan) -> Iterator[_Match]:
        ways = [_Taking((), (), {})]
        for place, pattern, copies in plan.takes:
            position = instance.places[place]
            if copies > len(self._marking.get(position, ())):
                return
            for _ in range(copies):
                ways = [way for earlier in ways for way in self._take(earlier, position, pattern, is_pattern=True)]
        for way in ways:
            for completed in self._complete(way, plan):
                yield _Match(completed, way.conditions, self._tokens_at(way.slots), self._residues)

    def _take(self, earlier: _Taking, place: int, wanted: Term, is_pattern: bool) -> Iterator[_Taking]:
        """Each way to take one more token: one that matches a pattern, or one that equals a value."""
        free = {t: (place, i) for i, t in enumerate(self._marking.get(place, ())) if (place, i) not in earlier.slots}
        for token, slot in free.items():
            self._budget.spend()
            binding = dict(earlier.binding)
            fits = matches(wanted, token, binding) if is_pattern else equal(wanted, token)
            if fits is not FALSE:
                yield _Taking((*earlier.slots, slot), (*earlier.conditions, *_conjuncts(fits)), binding)

    def _complete(self, way: _Taking, plan: BindingPlan) -> list[_Taking]:
        ways = [way]
        for pattern, definition in plan.definitions:
            extended = []
            for slots, conditions, earlier in ways:
                if definition is not None:
                    values = [Simplifier(earlier)[definition]]
                else:
                    colour = pattern.payload[1]
                    self._budget.spend(int(colour.size))
                    values = [term(value, colour) for value in colour.values]
                for value in values:
                    binding = dict(earlier)
                    fits = matches(pattern, value, binding)
                    if fits is not FALSE:
                        extended.append(_Taking(slots, (*conditions, *_conjuncts(fits)), binding))
                    elif definition is not None and definition.may_fail:
                        self._require_defined(Simplifier(earlier)[defined(definition)], definition)
            ways = extended
        return ways

    def _require_defined(self, condition: Term, definition: Term) -> None:
        if condition is not TRUE:
            raise Undecided(f"the prover cannot tell whether {definition} is defined")

    def _guard(self, flat: FlatTransition, match: _Match) -> Guard | None:
        """What is left of the guard under the binding; None if it is false whatever the input."""
        simplify, items = match.simplify, flat.transition.guard
        guard, may_fail = match.taking.conditions, False
        for item in items:
            may_fail |= item.may_fail
            guard += match.residue(item)
        if may_fail:
            undefined = [simplify[~defined(item)] for item in items]
            # A false item spares the others, if the tokens alone give its variables their values.
            not_false = [
                any_of([failure, simplify[item]])
                for item, failure in zip(items, undefined, strict=True)
                if item.variables <= flat.transition.plan.matched
            ]
            self._beware(flat, match.token_conditions, all_of([any_of(undefined), *not_false]))
        return None if id(FALSE) in map(id, guard) else guard

    def _with_demands(
        self, flat: FlatTransition, match: _Match, guard: Guard
    ) -> list[tuple[Guard, tuple[Placed, ...]]]:
        """Each way to take the input tokens that are computed rather than matched."""
        demands = flat.transition.plan.demands
        if not demands:
            return [(guard, match.taken)]
        ways = [_Taking(match.taking.slots, guard, {})]
        for place, demand in demands:
            self._beware(flat, guard, match.simplify[~defined(demand)])
            extended = []
            for conditions, tokens in self._forms(match.simplify[demand], decide_control=True):
                taking = [way._replace(conditions=way.conditions + conditions) for way in ways]
                for token in tokens:
                    position = flat.instance.places[place]
                    taking = [way for earlier in taking for way in self._take(earlier, position, token, False)]
                extended += taking
            ways = extended
        return [(way.conditions, self._tokens_at(way.slots)) for way in ways]

    def _add_candidates(self, flat: FlatTransition, match: _Match, guard: Guard, taken: tuple[Placed, ...]) -> None:
        places = flat.instance.places
        ways: list[tuple[Guard, tuple[Placed, ...]]] = [(guard, ())]
        for arc in flat.transition.arcs:
            tokens = arc.inscription
            if arc.kind == "reset":
                place = places[arc.place]
                taken = (*(t for t in taken if t[0] != place), *((place, t) for t in self._marking.get(place, ())))
            elif tokens is not None and arc.kind != "input":
                if tokens.may_fail:
                    self._beware(flat, guard, match.simplify[~defined(tokens)])
                key = (places[arc.place], tokens)
                if key not in match.outputs:
                    match.outputs[key] = self._outputs(key[0], match.simplify[tokens])
                extended = []
                for conditions, placed, misfit in match.outputs[key]:
                    if misfit is not FALSE:
                        self._beware(flat, guard + conditions, misfit)
                    for earlier, given in ways:
                        extended.append((earlier + conditions, given + placed))
                ways = extended
                if len(ways) > 1:
                    self._budget.spend(len(ways))
        for conditions, given in ways:
            self.candidates.append(Candidate(flat, match.taking.binding, conditions, taken, given))

    def _outputs(self, place: int, tokens: Term) -> list[_Output]:
        colour = self._flat.places[place].colour
        if tokens.sort is REAL and not (colour.is_restricted or self._symbols.may_hold_nan(tokens)):
            return [_Output((), ((place, tokens),), FALSE)]  # once a rule, so worth a shortcut
        outputs = []
        for conditions, listed in self._forms(tokens, decide_control=place in self._flat.cached(awaited_places)):
            fits = [member(token, colour) for token in listed]
            fits += [equal(token, token) for token in listed if self._symbols.may_hold_nan(token)]
            outputs.append(_Output(conditions, tuple((place, token) for token in listed), negation(all_of(fits))))
        return outputs

    def _forms(self, tokens: Term, decide_control: bool) -> Iterator[tuple[Guard, list[Term]]]:
        """The tokens one by one, in each case of the conditionals that set their number or their control values."""

        def splits(part: Term) -> bool:
            return part.sort is not REAL if decide_control or tokens.is_multiset else False

        for conditions, form in cases(tokens, splits):
            self._budget.spend()
            yield conditions, _listed(form)

    def _tokens_at(self, slots: Sequence[tuple[int, int]]) -> tuple[Placed, ...]:
        return tuple((place, self._marking[place][position]) for place, position in slots)

    def _beware(self, flat: FlatTransition, guard: Guard, failure: Term) -> None:
        if (condition := all_of([*guard, failure])) is not FALSE:
            self.hazards.append(Hazard(flat, condition))


def tokens_after(before: SymbolicMarking, taken: Sequence[Placed], given: Sequence[Placed]) -> SymbolicMarking:
    marking = dict(before)
    for place, token in taken:
        tokens = marking.pop(place)
        if len(tokens) > 1:
            position = next(i for i, other in enumerate(tokens) if other is token)
            marking[place] = tokens[:position] + tokens[position + 1 :]
    for place, token in given:
        marking[place] = (*marking.get(place, ()), token)
    return marking


def _conjuncts(condition: Term) -> Guard:
    return () if condition is TRUE else operands(condition, Op.AND)


def _listed(tokens: Term) -> list[Term]:
    if not tokens.is_multiset:
        return [tokens]
    if tokens.op is Op.SUM:
        return [token for summand in tokens.args for token in _listed(summand)]
    if tokens.op is Op.ALL and tokens.payload.size <= MAX_TOKENS:
        return [term(value, tokens.payload) for value in tokens.payload.values]
    if tokens.op is Op.TIMES and tokens.args[0].op is Op.CONSTANT and tokens.args[0].payload <= MAX_TOKENS:
        return [tokens.args[1] for _ in range(tokens.args[0].payload)]
    raise Undecided(f"an arc moves more than {MAX_TOKENS:,} tokens, or a number of them that depends on the input")
