"""Symbolic execution with state merging: one run of a net for all rows, recorded as the arithmetic that it does."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from boosting.compiler.signature import Features
from boosting.prediction.clusters import NotBatchable, clusters
from boosting.prediction.effects import COMPOSITES, Effect, as_sum
from boosting.prediction.options import Option, Options
from boosting.prediction.trees import Trees
from hcpn.boxes.box import Box
from hcpn.net.flattening import FlatNet, FlatTransition, Instance
from hcpn.semantics.dispatch import Dispatch
from hcpn.stages.axes import Axes
from hcpn.stages.chains import Link
from hcpn.stages.form import scores_in
from hcpn.stages.sums import ZERO
from hcpn.stages.table import RuleTable
from hcpn.support.arrays import Indices
from hcpn.support.progress import task
from hcpn.symbolic.markings import known_values
from hcpn.symbolic.paths import term_at
from hcpn.symbolic.simplify import all_of, any_of, negation, simple
from hcpn.terms.colours import ColourSet
from hcpn.terms.functions import if_
from hcpn.terms.operators import Op
from hcpn.terms.term import FALSE, Term, Variable, make, term


class Stage(NamedTuple):
    """Each result is its base, plus what the row's leaf in each of some `SymbolicRun.trees` adds."""

    trees: Sequence[int]
    bases: tuple[Term, ...]
    results: tuple[Variable, ...]
    #: None if rounding to single precision would change nothing, as in the first stage of a model that rounds.
    is_single: bool | None


class Formula(NamedTuple):
    """Any other arithmetic, on the results of earlier steps."""

    result: Variable
    value: Term


class SymbolicRun:
    """The one path of a free-choice net on a symbolic input, with the options of each step merged.

    A place holds at most one token, a term over the input's variables and the results of earlier steps. The run stands
    for every order of steps, because only its own cluster ever refills a place. Components of the input that are no
    features keep their initial values.
    """

    def __init__(self, flat: FlatNet, features: Features) -> None:
        self.steps: list[Stage | Formula] = []
        self.trees = Trees()
        #: For each token that a decision among transitions gives, the test and the value of each transition.
        self.ways: dict[Term, list[tuple[Term, Term]]] = {}
        #: For each stage that was taken in a chain, its table and the column of each axis.
        self.chained: dict[Instance, tuple[RuleTable, Indices]] = {}
        #: For each other transition, the boxes of inputs in which it may fire.
        self.boxes: dict[FlatTransition, list[Box[int]]] = {}
        self._flat = flat
        self._variable_count = 0
        if features.is_restricted or any(place.initial.size > 1 for place in flat.places):
            raise NotBatchable
        variables = list(map(self._variable, features.sorts))
        self.inputs = frozenset(variables)
        self._options = Options(flat, variables)
        #: The last token of each place that has had one.
        self.last = {at: term(token, place.colour) for at, place in enumerate(flat.places) for token in place.initial}
        self.last[flat.place_position(features.place.name)] = term(features.filled(variables), features.place.colour)
        self.marking = {place: (token,) for place, token in self.last.items()}
        self._fire_all()

    def _fire_all(self) -> None:
        dispatches = {taken: Dispatch(members) for taken, members in clusters(self._flat).items()}
        cluster_of = {place: taken for taken in dispatches for place in taken}
        pending = list(dispatches)
        with task("Reading the net") as advance:
            for _ in range(1000 + 2 * (self._flat.transition_count + len(self._flat.places))):
                if not pending:
                    return
                taken = pending.pop()
                if taken <= self.marking.keys():
                    given = self._fire(taken, dispatches[taken])
                    pending += dict.fromkeys(cluster_of[place] for place in given if place in cluster_of)
                    advance()
        raise NotBatchable

    def _fire(self, taken: frozenset[int], dispatch: Dispatch) -> Mapping[int, Term]:
        """Fire the cluster of the places `taken`, if anything in it is enabled, and return the tokens that it gives."""
        due = list(chain.from_iterable(dispatch.buckets(partial(known_values, self.marking))))
        if len(due) == 1 and isinstance(due[0], Link) and (gives := self._after_chain(due[0])):
            self._move(taken, gives)
            return gives
        options = self._options.of((member for each in due for member in each.members), taken, self.marking)
        if not options:
            return {}
        for option in options:
            if option.transition:
                self.boxes.setdefault(option.transition, []).append(option.box)
        is_decision = any(option.tests for option in options) and all(o.gives and not o.box for o in options)
        gives = self._decision(options) if is_decision else self._joined(options)
        self._move(taken, gives)
        return gives

    def _after_chain(self, first: Link) -> dict[int, Term] | None:
        """Add the trees of a chain from this link on. None if its rules must be considered one by one."""
        source, accumulator, counter = first.places
        if source not in self.marking or self.last[counter] is not term(first.table.number):
            return None
        total, links = self.last[accumulator], first.onwards()
        bases = scores_in(total)
        features = {axes: self._features_on(axes, self.last[source]) for axes in {own.table.form.axes for own in links}}
        if any(own is None for own in features.values()) or not total.variables.isdisjoint(self.inputs):
            return None
        trees = [
            self.trees.add(table.split_tree, table.addends, features[table.form.axes])
            for table in (link.table for link in links)
        ]
        for link in links:
            if (columns := features[link.table.form.axes]) is not None:
                self.chained[link.instance] = link.table, columns
        results = tuple(self._variable(base.sort) for base in bases)
        self.steps.append(Stage(trees, bases, results, first.table.form.is_single))
        result = make(Op.TUPLE, results) if total.op is Op.TUPLE else results[0]
        return {accumulator: result, counter: term(links[-1].table.number + 1)}

    def _features_on(self, axes: Axes, token: Term) -> Indices | None:
        """The column of each axis of a token; None if one is no feature."""
        columns = [self._options.columns.get(term_at(token, path)) for path in axes.paths]
        return None if None in columns else np.array(columns, np.intp)

    def _move(self, taken: frozenset[int], gives: Mapping[int, Term]) -> None:
        """Update the marking. A second token from outside a place's cluster would make the order of steps matter."""
        if not self.last.keys().isdisjoint(gives.keys() - taken):
            raise NotBatchable
        self.last.update(gives)
        for place in taken:
            del self.marking[place]
        self.marking.update((place, (token,)) for place, token in gives.items())

    def _decision(self, options: Sequence[Option]) -> dict[int, Term]:
        """Merge options that test only scores into conditionals. A row that enables none, or several, gets NaN."""
        tests, gives = [all_of(option.tests) for option in options], [option.gives or {} for option in options]
        if any(own.keys() != gives[0].keys() for own in gives):
            raise NotBatchable
        some = several = FALSE
        for test in tests:
            some, several = any_of([some, test]), any_of([several, all_of([some, test])])
        self._shallow(if_(any_of([negation(some), several]), ZERO / ZERO, ZERO), None)
        tokens = dict(gives[0])
        for test, own in zip(tests[1:], gives[1:], strict=True):
            tokens = {place: simple(Op.IF, test, own[place], token) for place, token in tokens.items()}
        results = {place: self._shallow(token, None) for place, token in tokens.items()}
        for place, result in results.items():
            self.ways.setdefault(result, [(test, own[place]) for test, own in zip(tests, gives, strict=True)])
        return results

    def _joined(self, options: Sequence[Option]) -> dict[int, Term]:
        """Merge the largest group of options that differ only in their addends into a tree. Other rows get NaN."""
        effects = [None if own.gives is None or own.tests else Effect.of(own.gives, self.inputs) for own in options]
        shapes = Counter(effect.shape for effect in effects if effect)
        usual = max(shapes, key=shapes.__getitem__, default=None)
        alike = [effect if effect and effect.shape == usual else None for effect in effects]
        gives, sums = next(((o.gives, e.sums) for o, e in zip(options, alike, strict=True) if e), (None, []))
        if gives is None or len({each.is_single for each in sums}) > 1:
            raise NotBatchable
        if len(options) == 1 and not options[0].box and all(each.base is ZERO for each in sums):
            return {place: self._shallow(token, None) for place, token in gives.items()}

        # A step that adds nothing still has a result, to mark the rows that must be simulated.
        bases = tuple(each.base for each in sums) or (ZERO,)
        addends = [([each.addend.payload for each in effect.sums] or [0.0]) if effect else None for effect in alike]
        tree = self.trees.add_boxes([option.box for option in options], addends, len(bases))
        results = tuple(self._variable(base.sort) for base in bases)
        is_either = all(base is ZERO for base in bases) and _are_singles([own for own in addends if own])
        self.steps.append(Stage([tree], bases, results, None if is_either else any(each.is_single for each in sums)))
        unused = iter(results)
        return {place: self._shallow(gives[place], unused) for place in sorted(gives)}

    def _shallow(self, token: Term, sums: Iterator[Variable] | None) -> Term:
        """Replace each computed part of a token by a variable: the next of `sums`, or the result of a new formula."""
        if token.op in COMPOSITES:
            return make(token.op, tuple([self._shallow(part, sums) for part in token.args]), token.payload)
        if sums is not None and as_sum(token, self.inputs):
            return next(sums)
        if isinstance(token, Variable) or not (token.variables or token.sort.holds_reals):
            return token
        if token.op is Op.CONSTANT:
            return term(token.payload + 0.0)  # as tokens, the two zeros are one colour
        if token.sort.parts or not token.variables.isdisjoint(self.inputs):
            raise NotBatchable
        result = self._variable(token.sort)
        self.steps.append(Formula(result, token))
        return result

    def _variable(self, sort: ColourSet) -> Variable:
        self._variable_count += 1
        return Variable(f"v{self._variable_count}", sort)


def _are_singles(reals: Sequence[Sequence[float]]) -> bool:
    with np.errstate(over="ignore"):
        return np.array_equal(np.array(reals, np.float32), reals)
