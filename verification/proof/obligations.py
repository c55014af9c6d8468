"""The properties, as what must not be seen during the symbolic run. Whatever is seen goes to the findings."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence

from hcpn.colours import REAL, Alias, ColourSet, Composite
from hcpn.errors import LimitError
from hcpn.flattening import FlatTransition, Instance
from hcpn.operators import Op
from hcpn.terms import FALSE, TRUE, Term, Variable
from verification import claims
from verification.proof.budget import Budget, Undecided
from verification.proof.candidates import Candidate, Hazard
from verification.proof.choices import Choice, Move
from verification.proof.findings import Findings
from verification.proof.simplify import all_of, any_of, equal, negation, simple
from verification.proof.states import State
from verification.proof.subject import Subject
from verification.proof.symbols import Symbols


class Obligations:
    def __init__(self, subject: Subject, symbols: Symbols, findings: Findings) -> None:
        self.ends: list[State] = []
        self._reached: set[Instance] = set()
        self.enabled: set[FlatTransition] = set()
        self._subject = subject
        self._symbols = symbols
        self._suspect = findings.suspect
        self._findings = findings
        self._has_races = False
        self._nth_stages: dict[tuple[int, int], tuple[Instance, State]] = {}

    def on_choices(self, state: State, choices: Sequence[Choice], hazards: Sequence[Hazard]) -> None:
        self._has_races |= len(choices) > 1 or any(choice.overlaps for choice in choices)
        for transition, condition in hazards:
            if self._suspect("terminates", claims.Failure(transition.name), [state], condition):
                self._findings.leave_unfinished(f"{transition.name} may fail, and runs are not followed past that")
        for choice in choices:
            if choice.stage is not None:
                self._reached.add(choice.stage)
                for overlap in choice.overlaps:
                    self._suspect("rules_exclusive", claims.Overlap(choice.stage.path), [state], overlap)
                if choice.uncovered is not FALSE and not state.fired & self._subject.bit(choice.stage):
                    self._suspect("rules_exhaustive", claims.Gap(choice.stage.path), [state], choice.uncovered)

    def on_move(self, state: State, move: Move, successor: State) -> None:
        self.on_arrival(successor, [place for place, _ in move.given])
        if move.stage is not None:
            self.enabled.update([candidate.transition for candidate in move.candidates])
            self._check_turn(state, move.stage, successor)
            self._check_input(state, move.stage, move)

    def on_arrival(self, state: State, places: Iterable[int]) -> None:
        """Tokens have arrived in these places."""
        for place in places:
            name = self._subject.flat.places[place].name
            if len(state.marking[place]) > 1:
                self._suspect("safe", claims.Unsafe(name), [state])
            for channel in self._subject.results.get(place, ()):
                if waiting := self._subject.channel_bits[channel] & ~state.fired:
                    self._suspect("stage_order", claims.Early(name, self._subject.first_stage(waiting).path), [state])

    def on_growth(self, state: State, place: int) -> None:
        self._findings.leave_unfinished(f"tokens pile up in {self._subject.flat.places[place].name}")

    def on_loop(self, ancestor: State, state: State) -> None:
        loop_start = len(ancestor.moves())
        if self._suspect("terminates", claims.Endless(), [state], loop_start=loop_start):
            self._suspect("deterministic", claims.Endless(), [state], loop_start=loop_start)
            self._findings.leave_unfinished("a run comes back to the same control values, and is not followed further")

    def on_end(self, state: State) -> None:
        self.ends.append(state)
        if skipped := ((1 << len(self._subject.stages)) - 1) & ~state.fired:
            self._suspect("one_rule_per_stage", claims.Skipped(self._subject.first_stage(skipped).path), [state])
        output = self._subject.output
        if output is not None and len(state.marking.get(output, ())) != 1:
            self._suspect("terminates", claims.NoResult(self._subject.flat.places[output].name), [state])

    def conclude(self, budget: Budget) -> None:
        """What can be told only once the run is over."""
        if self._subject.output is None:
            self._findings.doubt("terminates", "no single output place was found: name it with output_place")
        if not self._findings.unfinished:
            for stage in [stage for stage in self._subject.stages if stage not in self._reached][:1]:
                self._findings.doubt("rules_exhaustive", f"{stage.path} is never reached, so it was not checked")
        try:
            self._compare_ends(budget)
        except (Undecided, LimitError) as obstacle:
            self._findings.doubt("deterministic", str(obstacle))

    def _compare_ends(self, budget: Budget) -> None:
        """Without a race, one input has one end. With one, ends that share an input must be equal."""
        for first, second in itertools.combinations(self.ends, 2) if self._has_races else ():
            if self._findings.is_violated("deterministic"):
                return
            budget.spend(10)
            self._suspect("deterministic", claims.Diverging(), [first, second], _differ(first, second))

    def _check_turn(self, state: State, stage: Instance, successor: State) -> None:
        if successor.fired == state.fired:
            self._suspect("one_rule_per_stage", claims.Repeated(stage.path), [successor])
            self._suspect("stage_order", claims.Repeated(stage.path), [successor])
            return
        channel = self._subject.channel_of[stage]
        turn = (state.fired & self._subject.channel_bits[channel]).bit_count()
        usual, usual_state = self._nth_stages.setdefault((channel, turn), (stage, successor))
        if usual is not stage:
            claim = claims.Disordered(self._subject.channels[channel].instance.name, usual.path, stage.path)
            self._findings.suspect_on_any_inputs("stage_order", claim, [usual_state, successor])

    def _check_input(self, state: State, stage: Instance, move: Move) -> None:
        """A rule may take nothing for the input but the input, and test no real computed from the input's."""
        symbols, places = self._symbols, self._subject.flat.places
        for place, token in move.taken:
            for path, part, is_whole in self._components(token, places[place].colour, place == self._subject.input):
                if is_whole:
                    readers = [c for c in move.candidates if place in _matched_places(c)]
                    originals = [symbols.input]
                elif isinstance(part, Variable) and part in symbols.pieces and part in symbols.from_input:
                    readers = [candidate for candidate in move.candidates if part in _tested(candidate)]
                    originals = [symbol for symbol in symbols.sample if symbol.sort is REAL]
                else:
                    continue
                is_read = any_of(all_of(reader.guard) for reader in readers)
                is_altered = all_of([is_read, *(negation(equal(part, original)) for original in originals)])
                claim = claims.Altered(stage.path, places[place].name, path, is_whole)
                self._suspect("input_unchanged", claim, [state], is_altered)

    def _components(
        self, token: Term, colour: ColourSet, is_input: bool = False, path: tuple[int, ...] = ()
    ) -> Iterator[tuple[tuple[int, ...], Term, bool]]:
        """The parts of a token that are not plainly the input, and whether each stands for the whole of it."""
        if token is self._symbols.input:
            return
        input_colour = _unaliased(self._subject.flat.places[self._subject.input].colour)
        if is_input or (isinstance(colour.sort, Composite) and _unaliased(colour) == input_colour):
            yield path, token, True
        elif isinstance(shape := _unaliased(colour), Composite) or isinstance(shape := colour.sort, Composite):
            for position, part in enumerate(shape.components):
                yield from self._components(simple(Op.FIELD, token, payload=position), part, False, (*path, position))
        else:
            yield path, token, False


def _unaliased(colour: ColourSet) -> ColourSet:
    return _unaliased(colour.parent) if isinstance(colour, Alias) else colour


def _matched_places(candidate: Candidate) -> set[int]:
    flat = candidate.transition
    return {flat.instance.places[take.place] for take in flat.transition.plan.takes}


def _tested(candidate: Candidate) -> frozenset[Variable]:
    """The symbols in a candidate's guard, or in the conditions of what it gives."""
    tests, pending = list(candidate.guard), [token for _, token in candidate.given]
    for part in pending:  # grows as it is read
        tests += part.args[:1] if part.op is Op.IF else ()
        pending += part.args
    return frozenset().union(*(test.variables for test in tests))


def _differ(first: State, second: State) -> Term:
    """Holds at least wherever the two markings differ."""
    differences = []
    for place in sorted(first.marking.keys() | second.marking.keys()):
        left, right = first.marking.get(place, ()), second.marking.get(place, ())
        if len(left) != len(right):
            return TRUE
        if sorted(map(id, left)) != sorted(map(id, right)):
            differences += [negation(equal(one, other)) for one, other in zip(left, right, strict=True)]
    return any_of(differences)
