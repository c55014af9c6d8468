"""One channel unrolled into a chain: its initial score, a step for each stage, and the steps up to the output."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from hcpn.drawing.labels.legend import legend_of
from hcpn.drawing.labels.reasons import passed_tests, records_in
from hcpn.drawing.labels.spelling import FigurePrinter, MarkingPrinter
from hcpn.drawing.views.page import MAX_NODES, Label, PageArc, PageNode, PageView, label, row
from hcpn.layout.folding import folded, more_note
from hcpn.net.flattening import FlatNet, FlatTransition, Instance
from hcpn.net.net import Net
from hcpn.semantics.simulation import simulate
from hcpn.semantics.trace import Trace
from hcpn.stages.roles import Roles
from hcpn.support.errors import LimitError, NetError
from hcpn.support.wording import abridged, counted
from hcpn.terms.colours import REAL
from hcpn.terms.evaluation import Binding, evaluate, evaluate_tokens
from hcpn.terms.multiset import Multiset
from hcpn.terms.operators import Op
from hcpn.terms.term import Term, Variable, make, term

_MOST_OTHERS = 3


class _Passage(NamedTuple):
    """A transition that takes a score and gives a token made of it. Places are positions in the flat net."""

    transition: FlatTransition
    source: int
    taken: Term
    target: int
    given: Term


class _Firing(NamedTuple):
    passage: _Passage
    binding: Binding

    @property
    def result(self) -> Multiset:
        return evaluate_tokens(self.passage.given, self.binding)


def describe_accumulation(net: Net, module: str | None, fold: int | None, run: Trace | None) -> PageView:
    """The chain of the channel that `page` names; by default the first, or the one that scores highest in the run."""
    channels = net.flat.cached(Roles).channels
    named = [channel for channel in channels if module in (None, channel.instance.module.name)]
    if not named:
        names = abridged(dict.fromkeys(channel.instance.module.name for channel in channels))
        raise NetError(
            f"{'the net has no' if module is None else f'{module} is no'} channel, which is a module with "
            f"leaf modules directly below it{f'; the channels are {names}' if channels else ''}"
        )
    steps = {net.flat.transition(step.transition): step.binding for step in (run or simulate(net)).steps}
    order = {transition.instance: position for position, transition in enumerate(steps)}
    bindings = {t: {v: steps[t][v.name] for v in t.transition.plan.variables} for t in steps} if run else {}
    chains = [
        _Chain(net, channel.instance, sorted(channel.stages, key=lambda s: order.get(s, len(steps))), bindings)
        for channel in (named if run else named[:1])
    ]
    return max(chains, key=_Chain.last_score).page(fold, run)


class _Chain:
    def __init__(
        self, net: Net, channel: Instance, stages: Sequence[Instance], bindings: Mapping[FlatTransition, Binding]
    ) -> None:
        self._flat, self._channel, self._stages, self._bindings = net.flat, channel, stages, bindings
        self._categories = net.cached(legend_of)
        self._values = MarkingPrinter((), self._categories)
        self._places: list[PageNode] = []
        self._transitions: list[PageNode] = []
        self._arcs: list[PageArc] = []

    def last_score(self) -> float:
        firing = self._firing(self._passages(self._stages[-1]))
        return next((s for s in (firing.result if firing else ()) if isinstance(s, float)), -float("inf"))

    def page(self, fold: int | None, run: Trace | None) -> PageView:
        shown = folded(len(self._stages), fold)
        if 2 * len(shown) > MAX_NODES:
            raise LimitError(f"{len(shown):,} stages are more than a figure holds: show fewer with a smaller `fold`")
        first = self._passages(self._stages[0])[0].source
        start = run.initial.tokens[first] if run else self._flat.places[first].initial
        self._add_place("s_0", first, "initial score", start)
        for position, hidden in shown.items():
            self._add_stage(position + 1)
            if hidden:
                self._add_omission(position + 1 + hidden, hidden)
        for passage in _onwards(self._flat, self._passages(self._stages[-1])[0].target):
            self._add_last_step(passage)
        return PageView(self._channel.module.name, self._places, self._transitions, self._arcs)

    def _add_stage(self, number: int) -> None:
        stage = self._stages[number - 1]
        passages = self._passages(stage)
        name = next(s.name for s in self._channel.module.substitutions if self._channel.path_to(s.name) == stage.path)
        if firing := self._firing(passages):
            rule, binding = firing.passage.transition.transition, firing.binding
            tests = passed_tests(rule, binding)
            guard = FigurePrinter(tests, self._categories, records_in(binding)).guard(tests)
            rows = [row({"subpage": stage.module.name, "rule": rule.name}), row({"guard": guard})]
            sums = [_with_leaf(firing.passage, lambda leaf: term(evaluate(leaf, binding), leaf.sort))]
        else:
            rows = [row({"subpage": stage.module.name})]
            sums = [_with_leaf(passage, lambda leaf: Variable(f"v_{number}", leaf.sort)) for passage in passages]
        node = PageNode(name, "substitution", label("name", name), (), tuple(rows), ("fired",) if firing else ())
        given = " or ".join(map(self._values.term, dict.fromkeys(sums)))
        self._add_transition(node, self._values.term(passages[0].taken), label("formula", given))
        self._add_score(number)

    def _add_omission(self, last: int, count: int) -> None:
        note = row({"fold": counted(count, "more stage")})
        self._add_transition(PageNode("...", "omission", label("name", "· · ·"), (), (note,)), "", label("formula", ""))
        self._add_score(last)

    def _add_score(self, number: int) -> None:
        passages = self._passages(self._stages[number - 1])
        firing = self._firing(passages)
        role = "final score" if number == len(self._stages) else ""
        self._add_place(f"s_{number}", passages[0].target, role, firing.result if firing else None)

    def _add_last_step(self, passage: _Passage) -> None:
        name, firing = passage.transition.transition.name, self._firing([passage])
        others = list(self._other_scores(passage, firing))
        others[_MOST_OTHERS:] = more_note(len(others) - _MOST_OTHERS)
        note = row({"formula": f"also takes {', '.join(others)}" if others else ""})
        node = PageNode(name, "transition", label("name", name), (), (note,), ("fired",) if firing else ())
        given = label("inscription", self._values.term(passage.given))
        self._add_transition(node, self._values.term(passage.taken), given)
        role = "prediction" if passage.target in self._flat.cached(Roles).outputs else ""
        self._add_place(_target_name(passage), passage.target, role, firing.result if firing else None)

    def _other_scores(self, passage: _Passage, firing: _Firing | None) -> Iterator[str]:
        for other in {p.source: p for p in _all_passages(passage.transition) if p.source != passage.source}.values():
            value = firing and self._shown(evaluate_tokens(other.taken, firing.binding), other.source)
            yield self._values.term(other.taken) + (f" = {value}" if value else "")

    def _add_transition(self, node: PageNode, taken: str, given: Label) -> None:
        place, transition = len(self._places) - 1, len(self._transitions)
        self._transitions.append(node)
        self._arcs.append(PageArc(place, transition, "input", label("inscription", taken)))
        self._arcs.append(PageArc(place + 1, transition, "output", given))

    def _add_place(self, name: str, place: int, role: str, tokens: Multiset | None) -> None:
        notes = row({"score": self._shown(tokens, place) if tokens else "", "note": role})
        self._places.append(PageNode(name, "place", label("name", name), (), (notes,)))

    def _shown(self, tokens: Multiset, place: int) -> str:
        return " ++ ".join(self._values.value(token, self._flat.places[place].colour) for token in sorted(tokens))

    def _passages(self, stage: Instance) -> list[_Passage]:
        passages = [passage for rule in stage.transitions if (passage := next(_sums(rule), None))]
        if not passages:
            raise NetError(
                f"this view needs rules that add to a score themselves, and those of {stage.name} do not: draw its page"
            )
        return passages

    def _firing(self, passages: Sequence[_Passage]) -> _Firing | None:
        return next(
            (_Firing(p, self._bindings[p.transition]) for p in passages if p.transition in self._bindings), None
        )


def _all_passages(transition: FlatTransition) -> Iterator[_Passage]:
    places, arcs = transition.instance.places, transition.transition.arcs
    taken, given = (
        [(places[arc.place], arc.inscription) for arc in arcs if arc.kind == kind and arc.inscription is not None]
        for kind in ("input", "output")
    )
    for source, pattern in taken:
        for target, result in given:
            if any(_is_score(variable) for variable in pattern.variables & result.variables):
                yield _Passage(transition, source, pattern, target, result)


def _sums(rule: FlatTransition) -> Iterator[_Passage]:
    return (passage for passage in _all_passages(rule) if passage.given is not passage.taken)


def _is_score(variable: Variable) -> bool:
    return variable.sort is REAL


def _onwards(flat: FlatNet, place: int) -> Iterator[_Passage]:
    """The steps that the score takes after the stages, except those that only move it."""
    stages = {stage for channel in flat.cached(Roles).channels for stage in channel.stages}
    others = (t for instance in flat.instances if instance not in stages for t in instance.transitions)
    leaving: dict[int, _Passage] = {}
    for passage in (passage for transition in others for passage in _all_passages(transition)):
        leaving.setdefault(passage.source, passage)
    while step := leaving.pop(place, None):
        place = step.target
        if step.given is not step.taken:
            yield step


def _target_name(passage: _Passage) -> str:
    return next(arc.place for arc in passage.transition.transition.arcs if arc.inscription is passage.given)


def _with_leaf(passage: _Passage, replace: Callable[[Term], Term]) -> Term:
    """What the rule gives, with each real that it contributes replaced. Named values, such as η, stay."""
    scores = set(filter(_is_score, passage.taken.variables))

    def is_named(part: Term) -> bool:
        return part.op is Op.VARIABLE or (part.op is Op.CALL and not part.args)

    def visit(part: Term) -> Term:
        if is_named(part) or not part.sort.holds_reals:
            return part
        is_scaled = part.op is Op.MULTIPLY and any(map(is_named, part.args))
        if part.variables & scores or is_scaled:
            return make(part.op, tuple(map(visit, part.args)), part.payload)
        return replace(part)

    return visit(passage.given)
