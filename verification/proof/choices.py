"""Candidates that compete form a choice. Where they are exclusive and alike in effect, the choice is one step."""

from __future__ import annotations

import itertools
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias

from hcpn.boxes.box import BoxReader
from hcpn.boxes.cells import confirmed_index
from hcpn.net.flattening import Instance
from hcpn.semantics.firing import BindingElement
from hcpn.stages.pages import awaited_places
from hcpn.support.budget import Budget, Undecided
from hcpn.symbolic.execution import Candidate
from hcpn.symbolic.markings import Placed, SymbolicMarking, tokens_after
from hcpn.symbolic.simplify import Guard, all_of, any_of, negation
from hcpn.terms.colours import REAL, Value
from hcpn.terms.evaluation import evaluate
from hcpn.terms.operators import CONSTRUCTORS, ROUNDING, Op
from hcpn.terms.term import FALSE, TRUE, Term, Variable, make, term
from hcpn.terms.traversal import subterms
from verification.proof.conditions import holds, inside
from verification.proof.solver import Solver
from verification.proof.subject import Subject
from verification.proof.symbols import Symbols


@dataclass(eq=False, slots=True)
class Move:
    """Exclusive candidates whose effects differ only in reals. Exactly one is enabled where `condition` holds."""

    stage: Instance | None
    candidates: Sequence[Candidate]
    condition: Term
    taken: tuple[Placed, ...]
    given: tuple[Placed, ...]
    symbols: Sequence[Variable]
    #: Whether most of the choice does otherwise. A counterexample names such rules, as the likely fault.
    is_exception: bool = False

    @property
    def stages(self) -> Sequence[Instance]:
        """The stages that fire, in order."""
        return [] if self.stage is None else [self.stage]

    @property
    def length(self) -> int:
        """How many transitions occur."""
        return 1

    def rules_for(self, symbol: Variable | None) -> list[str]:
        """The transitions that decide a symbol; with None, all."""
        decides = symbol is None or any(own is symbol for own in self.symbols)
        return [candidate.transition.name for candidate in self.candidates if decides]

    def occur(self, values: dict[Variable, Value], symbols: Symbols) -> list[BindingElement]:
        """The steps of this move for the symbols' concrete values, to which those that it computes are added."""
        chosen = next((c for c in self.candidates if all(holds(item, values) for item in c.guard)), None)
        if chosen is None:
            raise Undecided("the input that was found does not follow the suspected run")
        binding = {variable: evaluate(value, values) for variable, value in chosen.binding.items()}
        symbols.compute(self.symbols, values)
        return [BindingElement.of(chosen.transition, binding)]


@dataclass(eq=False, slots=True)
class Choice:
    """The candidates of one stage, or others that take the same tokens.

    None is enabled in `gap`. `uncovered` is the same before priorities. Two are enabled in each of `overlaps`.
    """

    stage: Instance | None
    gap: Term
    uncovered: Term
    overlaps: list[Term]
    moves: list[Move]


@dataclass(slots=True)
class _Partition:
    possible: list[int]
    gap: Term = field(default_factory=lambda: FALSE)
    overlaps: dict[tuple[int, int], Term] = field(default_factory=dict)


#: The tokens taken, and the tokens given.
_Effect: TypeAlias = tuple[tuple[Placed, ...], tuple[Placed, ...]]


class _Skeletons(dict[Term, Hashable]):
    """A token without the reals that may differ within a move: all but copies of the input's."""

    def __init__(self, symbols: Symbols) -> None:
        super().__init__((symbol, symbol) for symbol in symbols.sample)

    def __missing__(self, token: Term) -> Hashable:
        if token.sort is REAL:
            return None
        parts = tuple(self[arg] for arg in token.args) if token.op in CONSTRUCTORS else ()
        is_whole = all(part is arg for part, arg in zip(parts, token.args, strict=False))
        self[token] = token if is_whole else (token.op, token.payload, parts)
        return self[token]


class Chooser:
    def __init__(self, subject: Subject, symbols: Symbols, solver: Solver, budget: Budget) -> None:
        self._stage_of = subject.stage_of
        self._awaited = subject.flat.cached(awaited_places)
        self._symbols = symbols
        self._solver = solver
        self._budget = budget
        axes: dict[Term, Variable] = {axis: axis for axis in symbols.sample}
        self._reader = BoxReader(axes.get)
        self._skeletons = _Skeletons(symbols)

    def choices(self, candidates: Sequence[Candidate], marking: SymbolicMarking) -> list[Choice]:
        ranked = _with_priorities(candidates)
        groups: dict[Hashable, list[int]] = {}
        for position, candidate in enumerate(candidates):
            groups.setdefault(self._stage_of(candidate.transition) or frozenset(candidate.taken), []).append(position)
        choices = []
        for key, positions in groups.items():
            choice = self._choice(key if isinstance(key, Instance) else None, [ranked[i] for i in positions], marking)
            if ranked is not candidates:
                choice.uncovered = self._partition([candidates[i].guard for i in positions]).gap
            choices.append(choice)
        return choices

    def _choice(self, stage: Instance | None, candidates: list[Candidate], marking: SymbolicMarking) -> Choice:
        partition = self._partition([candidate.guard for candidate in candidates])
        effects = {i: (candidates[i].taken, candidates[i].given) for i in partition.possible}
        groups = self._alike(effects, partition)
        if len(groups) > 1:  # different arcs can still have one effect
            effects = _on_common_places(effects, marking)
            groups = self._alike(effects, partition)
        is_certain = len(groups) == 1 and partition.gap is FALSE
        moves = [
            self._move(stage, [candidates[i] for i in group], [effects[i] for i in group], is_certain)
            for group in sorted(groups, key=len)  # an odd one out is the likeliest fault, so it goes first
        ]
        for move in moves if len(moves) > 1 else ():
            move.is_exception = 2 * len(move.candidates) <= len(partition.possible)
        return Choice(stage, partition.gap, partition.gap, list(partition.overlaps.values()), moves)

    def _alike(self, effects: Mapping[int, _Effect], partition: _Partition) -> list[list[int]]:
        # A symbol must be a function of the input, so a candidate that overlaps another joins no other.
        alone = {position for pair in partition.overlaps for position in pair}
        groups: dict[Hashable, list[int]] = {}
        for position, (taken, given) in effects.items():
            shape = (taken, *[(place, self._skeletons[token]) for place, token in given])
            groups.setdefault(position if position in alone else shape, []).append(position)
        return list(groups.values())

    def _partition(self, guards: Sequence[Guard]) -> _Partition:
        """Where no guard holds and where two do. The guard index leaves the solver only its unclear cells."""
        boxes, rests = zip(*map(self._reader.box, guards), strict=True)
        is_plain = self._symbols.assumption is TRUE
        partition = _Partition(
            [
                position
                for position, box in enumerate(boxes)
                if box is not None and ((is_plain and not rests[position]) or self._may_hold(guards[position]))
            ]
        )
        gaps = []
        for cell in confirmed_index(boxes).cells:
            if cell.settled and len(cell.members) == 1 and not rests[cell.members[0]]:
                continue
            uncovered = all_of([inside(cell.region), *(negation(all_of(guards[i])) for i in cell.members)])
            if self._solver.possible(uncovered):
                gaps.append(uncovered)
            for first, second in itertools.combinations(sorted(cell.members), 2):
                self._budget.spend()
                if self._solver.possible(both := all_of([*guards[first], *guards[second]])):
                    partition.overlaps[first, second] = both
        partition.gap = any_of(gaps)
        return partition

    def _may_hold(self, guard: Guard) -> bool:
        """Knowing that a rule is dead is a nicety, and not worth what rounded arithmetic costs z3."""
        return any(part.op in ROUNDING and part.sort is REAL for part in subterms(guard)) or self._solver.possible(
            all_of(guard)
        )

    def _move(self, stage: Instance | None, group: list[Candidate], effects: list[_Effect], is_certain: bool) -> Move:
        guards = [candidate.guard for candidate in group]
        symbols: list[Variable] = []
        given = []
        for column in zip(*[tokens for _, tokens in effects], strict=True):
            place = column[0][0]
            given.append((place, self._joined([token for _, token in column], guards, place in self._awaited, symbols)))
        condition = TRUE if is_certain else any_of(map(all_of, guards))
        return Move(stage, group, condition, effects[0][0], tuple(given), symbols)

    def _joined(self, tokens: Sequence[Term], guards: list[Guard], is_awaited: bool, symbols: list[Variable]) -> Term:
        """One token for those of all the candidates. Its computed reals are symbols, which are added to `symbols`."""
        first = tokens[0]
        if first.sort is not REAL:
            if self._skeletons[first] is first:
                return first
            columns = zip(*(token.args for token in tokens), strict=True)
            return make(first.op, tuple(self._joined(c, guards, is_awaited, symbols) for c in columns), first.payload)
        if all(token is first for token in tokens):
            if first.op is Op.CONSTANT:
                return term(first.payload + 0.0)  # -0.0 becomes 0.0
            if first.op is Op.VARIABLE or not is_awaited:
                return first
        symbols.append(self._symbols.define(list(zip(guards, tokens, strict=True))))
        return symbols[-1]


def _on_common_places(effects: Mapping[int, _Effect], marking: SymbolicMarking) -> dict[int, _Effect]:
    """The same effects, each written as emptying and refilling every place that any of them involves."""
    places = sorted({place for taken, given in effects.values() for place, _ in (*taken, *given)})
    before = {place: marking[place] for place in places if place in marking}

    def contents(part: SymbolicMarking) -> tuple[Placed, ...]:
        return tuple((place, token) for place in places for token in part.get(place, ()))

    return {i: (contents(before), contents(tokens_after(before, *effect))) for i, effect in effects.items()}


def _with_priorities(candidates: Sequence[Candidate]) -> Sequence[Candidate]:
    """The candidates, each also guarded by 'none of a higher priority is enabled'."""
    priorities = [candidate.transition.transition.priority for candidate in candidates]
    levels = sorted(set(priorities))
    if len(levels) < 2:
        return candidates
    unblocked = {
        level: negation(
            any_of(all_of(c.guard) for c, other in zip(candidates, priorities, strict=True) if other < level)
        )
        for level in levels
    }
    return [
        replace(candidate, guard=(*candidate.guard, unblocked[level]))
        for candidate, level in zip(candidates, priorities, strict=True)
    ]
