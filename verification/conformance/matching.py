"""Holding the scores and the answer of a symbolic run against an `Ensemble`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import zip_longest

from boosting.compiler.signature import declared_threshold
from boosting.model.activation import decision_function, probability_function
from boosting.model.ensemble import Ensemble, has_probabilities
from boosting.model.scoring import predictions
from boosting.model.thresholds import threshold_of
from hcpn import REAL, Function
from hcpn.boxes.thresholds import presence_test
from hcpn.support.budget import Budget
from hcpn.symbolic.paths import term_at
from hcpn.symbolic.simplify import Simplifier, all_of, any_of, equal, negation, simple
from hcpn.symbolic.unrolling import called
from hcpn.terms.colours import Bool, ColourSet, Enumeration
from hcpn.terms.operators import Op
from hcpn.terms.term import FALSE, TRUE, Term, term
from verification.conformance.mismatch import Mismatch, OtherProbabilities, UnwantedMissing, WrongContribution
from verification.conformance.sums import (
    Additions,
    before_finish,
    constant_table,
    differences,
    from_zero,
    model_tables,
    net_sum,
    same_in_arrays,
)
from verification.conformance.wiring import wire
from verification.proof.additions import symbolic_plus
from verification.proof.findings import Findings
from verification.proof.solver import Solver
from verification.proof.states import SymbolicState
from verification.proof.subject import Subject
from verification.proof.symbols import Symbols

MATCHES_MODEL = "matches_model"


class Matching:
    """The property is proved by structure: stage by stage the same additions, then the same last steps."""

    def __init__(
        self, subject: Subject, ensemble: Ensemble, symbols: Symbols, solver: Solver, findings: Findings, budget: Budget
    ) -> None:
        self._subject = subject
        self._ensemble = ensemble
        self._symbols = symbols
        self._solver = solver
        self._findings = findings
        self._budget = budget
        self._wiring = wire(subject, ensemble)
        self._mismatch = Mismatch(self._wiring, partial(predictions, ensemble))
        self._axes = symbols.symbols_at(self._wiring.features)
        self._tables = model_tables(ensemble, self._axes)
        self._decide = decision_function(ensemble)
        carried = {term_at(symbols.input, path) for path in subject.roles.sums if path not in self._wiring.features}
        #: A sum in the input's token is none of the model's features, so it starts as the initial marking has it.
        self._starts: dict[Term, Term] = {s: term(value) for s, value in symbols.sample.items() if s in carried}
        #: The channels whose scores are the model's whatever the path.
        self._matched: set[tuple[int, Term]] = set()
        #: Whether the solver has failed to rule out an input with another result.
        self._may_differ = False

    def check(self, ends: Sequence[SymbolicState], timeout: float) -> None:
        started = [equal(score, start) for score, start in self._starts.items()]
        ends = [replace(end, path=all_of([end.path, *started])) for end in ends]
        self._check_missing_values(ends)
        self._check_ranges()
        self._check_starts()
        for end in ends:
            if self._findings.is_violated(MATCHES_MODEL):
                return
            self._budget.spend(len(self._subject.stages))
            tokens = end.marking.get(self._subject.flat.place_position(self._wiring.output), ())
            outputs = [term_at(token, self._wiring.answer) for token in tokens]
            scores = self._scores(end)
            if len(outputs) != 1 or scores is None:
                self._findings.check(MATCHES_MODEL, self._mismatch, [end])
            elif not scores:
                self._look_for_difference(end, [], outputs[0], "its channels are not the model's")
            elif all(self._check_channel(end, channel, score) for channel, score in enumerate(scores)):
                self._check_results(end, self._other_answer(outputs[0], scores))
            else:
                self._look_for_difference(end, scores, outputs[0], "its scores are not built as the model's")
        self._check_declarations(ends)
        if self._may_differ and not self._findings.is_violated(MATCHES_MODEL):
            from verification.conformance.differing import differing_inputs

            inputs = differing_inputs(self._subject, self._wiring, self._ensemble, timeout)
            self._findings.try_inputs(MATCHES_MODEL, self._mismatch, inputs)

    def _check_missing_values(self, ends: Sequence[SymbolicState]) -> None:
        """The net must take a missing value for just the features that the model does."""
        optional, limited = set(self._ensemble.may_be_missing), self._symbols.assumption.variables
        for feature, axis in zip(self._ensemble.features, self._axes, strict=True):
            is_missing = FALSE if axis.sort is REAL else Simplifier({})[presence_test(axis, is_missing=True)]
            if feature not in optional:
                for end in ends if is_missing is not FALSE else ():
                    claim = UnwantedMissing(self._wiring, self._ensemble, feature)
                    self._findings.check(MATCHES_MODEL, claim, [end], is_missing)
            elif is_missing is FALSE or (axis in limited and not self._solver.possible(is_missing)):
                # No run of the net can show this, so there is no counterexample.
                self._findings.leave_unknown(
                    MATCHES_MODEL, f"the model takes a missing {feature}, but the net does not"
                )
                return

    def _check_ranges(self) -> None:
        """A model takes every real, so a net whose input has a range or is a subset is at best part of it."""
        for feature, axis in zip(self._ensemble.features, self._axes, strict=True):
            if axis.variables & self._symbols.assumption.variables:
                self._findings.leave_unknown(
                    MATCHES_MODEL, f"the net's input place may not take every value of {feature}"
                )
                return

    def _check_starts(self) -> None:
        """The start of a sum that the net tests is a feature, of which only the initial value is compared."""
        features = self._wiring.input
        for name, path in zip(features.names, features.paths, strict=True):
            if path in self._subject.roles.sums and path not in self._wiring.features:
                reason = f"the net adds to {name} and tests the sum, so it is a feature, which the model lacks"
                self._findings.leave_unknown(MATCHES_MODEL, f"{reason}: start the sum in a place of its own")

    def _check_declarations(self, ends: Sequence[SymbolicState]) -> None:
        """The classes, threshold and probabilities must be the model's, where the net declares them."""
        net, ensemble = self._subject.net, self._ensemble
        classes, probability = net.function("classes"), net.function("probability")
        if classes and (ensemble.classes is None or _value_of(classes) is not term(list(ensemble.classes))):
            self._findings.leave_unknown(MATCHES_MODEL, "the net declares other classes than the model has")
        if declared_threshold(net) not in (None, threshold_of(ensemble)):
            self._findings.leave_unknown(MATCHES_MODEL, "the net declares a threshold that is not the model's")
        if probability is None or ensemble.classes is None:
            return
        if not has_probabilities(ensemble):
            self._findings.leave_unknown(MATCHES_MODEL, "the net declares probabilities, and the model has none")
            return
        expected, reals = probability_function(ensemble), [REAL] * len(ensemble.channels)
        if [p.sort for p in probability.parameters] != reals or not _is_same(probability, expected):
            for end in ends[:1] if self._wiring.scores else ():
                self._findings.check(MATCHES_MODEL, OtherProbabilities(self._wiring, ensemble), [end])
            self._findings.leave_unknown(
                MATCHES_MODEL, "the net's function `probability` is not written as the model's"
            )

    def _scores(self, end: SymbolicState) -> list[Term] | None:
        """The scores on the way to an end; None if a place of scores never held a token, or last held several."""
        scores: list[Term] = []
        for name, path in self._wiring.scores:
            tokens = end.scores.get(self._subject.flat.place_position(name), ())
            if len(tokens) != 1:
                return None if self._wiring.has_declared_scores else []
            scores.append(term_at(tokens[0], path))
        if list(self._wiring.scores) == [(self._wiring.output, self._wiring.answer)] and self._ensemble.decide:
            # The net shows only its answer, in which the model's last step has been taken.
            return [own for own in [before_finish(scores[0], self._decide, self._symbols)] if own is not None]
        return scores

    def _check_channel(self, end: SymbolicState, channel: int, score: Term) -> bool:
        start, finish = self._ensemble.channels[channel].start, self._ensemble.channels[channel].finish
        if finish is None:
            return self._check_sum(end, channel, score)
        if score.op is Op.CONSTANT:
            total = self._constant_sum(end, start, self._tables[channel])
            return total is not None and finish.apply(total + 0.0) == score.payload
        unfinished = before_finish(score, finish, self._symbols)
        return unfinished is not None and self._check_sum(end, channel, unfinished)

    def _check_sum(self, end: SymbolicState, channel: int, score: Term) -> bool:
        if (channel, score) in self._matched:
            return True
        found = net_sum(score, self._symbols, self._starts)
        if found is None:
            return False
        own, tables = from_zero(found.start, found.stages), self._tables[channel]
        first_stage = len(tables) - len(own)
        start = self._constant_sum(end, self._ensemble.channels[channel].start, tables[:first_stage])
        if first_stage < 0 or start is None:
            return False
        model = from_zero(start, tables[first_stage:])
        is_alike, same = first_stage == 0, same_in_arrays(own, model)
        for position, (table, model_table, symbol) in enumerate(zip_longest(own, model, found.symbols)):
            for condition in () if position in same else differences(table, model_table, self._solver.reader):
                is_alike = False
                if not self._is_possible(end, condition):
                    continue
                rules = frozenset(name for move in end.moves() for name in move.rules_for(symbol))
                claim = WrongContribution(self._wiring, self._ensemble, channel, first_stage + position, rules)
                if self._findings.check(MATCHES_MODEL, claim, [end], condition):
                    return False
        if is_alike:
            self._matched.add((channel, score))
        return True

    def _constant_sum(self, end: SymbolicState, start: float, tables: Sequence[Additions]) -> float | None:
        """The run folds leading stages that have one value on its path. This does the same with the model's."""
        for table in tables:
            sums = table.with_start(start)
            values = (value for guard, (value, _) in sums.rows if self._solver.possible(all_of([end.path, *guard])))
            start = next(values, start)
            if any(self._is_possible(end, c) for c in differences(constant_table(start), sums, self._solver.reader)):
                return None
        return start

    def _is_possible(self, end: SymbolicState, condition: Term) -> bool:
        self._budget.spend()
        return self._solver.possible(all_of([end.path, condition]))

    def _other_answer(self, output: Term, scores: Sequence[Term]) -> Term:
        expected = _in_colours_of(output.sort, called(self._decide, scores))
        return FALSE if output is expected else TRUE if expected is None else negation(equal(output, expected))

    def _look_for_difference(self, end: SymbolicState, scores: Sequence[Term], output: Term, complaint: str) -> None:
        """The structure differs, so nothing will be proved; an input on which the results differ may be found."""
        if self._findings.is_violated(MATCHES_MODEL) or not self._solver.possible(end.path):
            return
        model_scores = [self._model_score(channel) for channel in range(len(self._tables))]
        compared = zip(scores if self._wiring.has_declared_scores else (), model_scores, strict=False)
        different = [negation(equal(own, wanted)) for own, wanted in compared]
        self._check_results(end, any_of([*different, self._other_answer(output, model_scores)]))
        self._findings.leave_unknown(
            MATCHES_MODEL, f"no input was found on which the net differs from the model, but {complaint}"
        )

    def _check_results(self, end: SymbolicState, condition: Term) -> None:
        self._may_differ |= self._findings.check(MATCHES_MODEL, self._mismatch, [end], condition)

    def _model_score(self, channel: int) -> Term:
        score, finish = term(self._ensemble.channels[channel].start), self._ensemble.channels[channel].finish
        for table in self._tables[channel]:
            score = self._symbols.define([(guard, symbolic_plus(score, addition)) for guard, addition in table.rows])
        return self._symbols.define([((), called(finish, [score]))]) if finish else score


def _in_colours_of(sort: ColourSet, answer: Term) -> Term | None:
    """The model's answer in the net's sort, whose constants or truth values may stand for the labels equal to them."""
    if answer.sort == sort:
        return answer
    if answer.op is Op.IF:
        then, otherwise = (_in_colours_of(sort, branch) for branch in answer.args[1:])
        return None if then is None or otherwise is None else simple(Op.IF, answer.args[0], then, otherwise)
    colours = sort.values if answer.op is Op.CONSTANT and isinstance(sort, Enumeration | Bool) else ()
    return next((term(colour, sort) for colour in colours if colour == answer.payload), None)


def _is_same(one: Function, other: Function) -> bool:
    """Whether two functions differ only in their names and those of their parameters."""
    return called(one, other.parameters) is called(other, other.parameters)


def _value_of(declared: Function) -> Term | None:
    return None if declared.parameters else called(declared, ())
