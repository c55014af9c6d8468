"""Whether `check.py` can follow a sound net, and what its certificate must then say.

Nothing here is trusted: a mistake can only make a certificate that the checker rejects.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import reduce
from typing import Any, NamedTuple, TypeAlias

from hcpn import Term
from hcpn.boxes.guards import Guards
from hcpn.boxes.split_tree import SplitTree
from hcpn.net.flattening import FlatNet, Instance
from hcpn.net.modules import Place
from hcpn.stages.form import RuleForm
from hcpn.stages.table import RuleTable
from hcpn.stages.tabulation import tabulate
from hcpn.support.budget import Undecided
from hcpn.terms.colours import INT, Record
from verification.certificate import language
from verification.certificate.language import TokenBounds, hull, one_token, require
from verification.certificate.steps import InputTests, Step

#: Leaf n stands for a page's transition n. A tree without a split is just that number.
Tree: TypeAlias = SplitTree | int


class Stage(NamedTuple):
    instance: Instance
    tree: Tree


class Channel(NamedTuple):
    instance: Instance
    accumulator: str
    counter: str
    result: str
    #: In the order in which they fire.
    stages: list[Stage]


class Shape(NamedTuple):
    """Each place has the name that it has on the first page on which it appears."""

    input: str
    output: str
    #: The field that each axis of a split tree stands for.
    features: list[str]
    channels: list[Channel]


def shape_of(flat: FlatNet, input_place: str, output_place: str) -> Shape:
    """The shape of a net that has the eight properties. `Undecided` says where it is not that of a compiled net."""
    return _Survey(flat, flat.place_position(input_place), flat.place_position(output_place)).shape()


@contextmanager
def _on(page: Instance) -> Iterator[None]:
    try:
        yield
    except Undecided as obstacle:
        raise Undecided(f"on the page {page.name}, {obstacle}") from None


class _Survey:
    def __init__(self, flat: FlatNet, source: int, output: int) -> None:
        self._places, self._source, self._output = flat.places, source, output
        self._below: dict[Instance | None, list[Instance]] = defaultdict(list)
        for instance in flat.instances:
            self._below[instance.parent].append(instance)
        self._first_members: dict[int, Place] = {}
        self._known_forms: set[RuleForm] = set()
        #: The tables' guard items that are not plain thresholds. Stages share parts, so they are checked together.
        self._written: dict[Term, None] = {}
        tops = self._below[None]
        stages = [self._below[channel] for channel in self._below[tops[0]]]
        has_three_levels = stages and all(own and not any(self._below[stage] for stage in own) for own in stages)
        require(has_three_levels and len(tops) == 1, "the net is not one top page over channels over stages")
        record = flat.places[source].colour.sort
        if not isinstance(record, Record):
            raise Undecided("the input is not a record")
        self._record, self._tests = record, InputTests(record)
        require(all(len(path) == 1 for path in self._tests.axes.paths), "a field of the input holds several reals")

    def shape(self) -> Shape:
        (top,) = self._below[None]
        with _on(top):
            own, decision = self._own_places(top, self._output), self._only_step(top)
        channels = [self._channel(page) for page in self._below[top]]
        language.require_known_terms(self._written, in_rule=True)
        results = {place: bounds for _, place, bounds in channels}
        with _on(top):
            places = [self._source, self._output, *(place for _, place, _ in channels)]
            require(sorted(own) == sorted(places), "the places are not the input, the output and each channel's result")
            require(not any(self._places[place].initial for place in places[1:]), "a result is marked at the start")
            require(not decision.guard, f"{decision.name} has a guard")
            self._given(decision, decision.bounds(results, [self._output]), self._output)
        features = [self._record.fields[position] for (position,) in self._tests.axes.paths]
        return Shape(self._name(self._source), self._name(self._output), features, [own for own, _, _ in channels])

    def _channel(self, page: Instance) -> tuple[Channel, int, Any]:
        """The channel, the place of its result, and the bounds of that."""
        with _on(page):
            closer = self._only_step(page)
            require(len(closer.given) == 1, f"{closer.name} does not give just a result")
            (result,) = closer.given
            own = sorted(self._own_places(page, result), key=lambda place: self._places[place].colour.sort is INT)
            is_counted = len(own) == 2 and list(self._places[own[1]].initial) == [1]
            require(is_counted, "the places are not a score, and a counter that starts at 1")
            accumulator, counter = own
            score = TokenBounds()[one_token(self._first_members[accumulator].initial)]
        stages, last = [], len(self._below[page]) + 1
        numbered = {self._number(stage, counter): stage for stage in self._below[page]}
        require(numbered.keys() == set(range(1, last)), f"the stages of {page.name} are not numbered from 1 upwards")
        for number, stage in sorted(numbered.items()):
            with _on(stage):
                require(not self._own_places(stage, None), "a stage has places of its own")
                tokens = {self._source: None, accumulator: score, counter: (number, number)}
                table = stage.module.cached(tabulate)
                tree, score = self._table(stage, table, tokens) if table else self._rules(stage, tokens)
                require(language.are_colours(score, self._places[accumulator].colour), "bounds allow a NaN")
                stages.append(Stage(stage, tree))
        with _on(page):
            require(closer.due_at(counter) == (last, []), f"{closer.name} waits for more than the last stage")
            answer = self._given(closer, closer.bounds({accumulator: score, counter: (last, last)}, [result]), result)
        return Channel(page, self._name(accumulator), self._name(counter), self._name(result), stages), result, answer

    def _number(self, stage: Instance, counter: int) -> int:
        if table := stage.module.cached(tabulate):
            return table.number
        with _on(stage):
            require(stage.transitions, "there is no rule")
            return Step.of(stage, stage.module.content[0]).due_at(counter)[0]

    def _table(self, stage: Instance, table: RuleTable, tokens: Mapping[int, Any]) -> tuple[Tree, Any]:
        """As `_rules`, for a stage whose form is known."""
        form, (_, score, _) = table.form, tokens.values()
        if form not in self._known_forms:
            language.require_known_terms(Step.of(stage, table.template).terms, in_rule=True)
            self._known_forms.add(form)
        self._written.update(dict.fromkeys(table.written.values()))
        places = [stage.places[name] for name in (form.input, form.accumulator, form.counter)]
        require(places == list(tokens), "the rules do not work on the input and their channel's places")
        is_confirmed = table.dead_rows is not None
        tree = 0 if table.folded else table.split_tree if is_confirmed else self._searched_tree(table.guards)
        return tree, language.after_adding(score, table.addends, form.is_single)

    def _rules(self, stage: Instance, tokens: Mapping[int, Any]) -> tuple[Tree, Any]:
        """The split tree, and the bounds of the new score. `tokens` has those of the input, the score and the count."""
        (source, accumulator, counter), (_, _, (number, _)) = tokens, tokens.values()
        rules, totals, guards = [Step.of(stage, rule) for rule in stage.module.content], [], []
        language.require_known_terms((term for rule in rules for term in rule.terms), in_rule=True)
        for rule in rules:
            bounds, (due, items) = rule.bounds(tokens, list(tokens)), rule.due_at(counter)
            require(rule.given[source] is rule.taken[source], f"{rule.name} does not give the input back as it was")
            is_counting = due == number and bounds[rule.given[counter]] == (number + 1, number + 1)
            require(is_counting, f"{rule.name} does not take the counter from {number} to {number + 1}")
            totals.append(self._given(rule, bounds, accumulator))
            guards.append([self._tests.predicate(item, rule.name) for item in items])
            for condition in bounds.conditions:
                self._tests.predicate(condition, rule.name)
        return self._searched_tree(Guards.of(guards)), reduce(hull, totals)

    def _searched_tree(self, guards: Guards) -> Tree:
        optional = self._tests.axes.optional
        if not (tree := guards.with_searched_tree(optional).tree):
            raise Undecided("no split tree of a workable size was found")
        return tree if len(tree.children) else [box is None for box in guards.boxes(optional)].index(False)

    def _given(self, step: Step, bounds: TokenBounds, place: int) -> Any:
        given, flat = bounds[step.given[place]], self._places[place]
        is_safe = language.are_colours(given, flat.colour) and not isinstance(flat.colour.sort, Record)
        require(is_safe, f"bounds on the scores do not show that {step.name} gives a colour of {flat.colour}")
        return given

    def _own_places(self, page: Instance, result: int | None) -> list[int]:
        """The places that first appear on this page. Only `result` may be an output port, unless it is None."""
        require(page.module.workflow is None, "there are the labels of a process-mining net")
        own = []
        for place in page.module.places:
            position = page.places[place.name]
            is_input, is_new = position == self._source, position not in self._first_members
            first = self._first_members.setdefault(position, place)
            fits = result in (None, position) if place.port == "out" else is_input or page.parent or not place.port
            require(fits, f"the port {place.name} is neither the input nor the result")
            require(is_input or not place.fusion, f"{place.name} is in a fusion set, and is not the input")
            if is_new:
                own.append(position)
                language.require_known_colour(place.colour)
                if place.initial is not None and is_input:
                    language.require_plain_sample(one_token(place.initial))
                elif place.initial is not None:
                    language.require_known_terms([one_token(place.initial)], in_rule=False)
            else:
                is_alike = place.colour == first.colour and place.initial is (None if place.port else first.initial)
                require(is_alike, f"{place.name} has a colour set or a marking of its own")
        return own

    def _only_step(self, page: Instance) -> Step:
        require(len(page.transitions) == 1, f"there are {len(page.transitions)} transitions, and not one")
        step = Step.of(page, page.module.content[0])
        language.require_known_terms(step.terms, in_rule=False)
        return step

    def _name(self, place: int) -> str:
        return self._first_members[place].name
