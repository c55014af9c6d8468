"""Fault localisation: the transitions that a reader should look at first. No verdict depends on it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import islice

from hcpn import REAL, Term, Trace
from hcpn.boxes.box import BoxReader
from hcpn.boxes.intervals import outside
from hcpn.boxes.spans import as_threshold
from hcpn.net.flattening import FlatNet, FlatTransition
from hcpn.semantics.firing import token_matches
from hcpn.stages.roles import Roles
from hcpn.terms.evaluation import Binding, evaluate
from hcpn.terms.operators import ORDERINGS, Op
from hcpn.terms.optional import number_in


def writers(trace: Trace, place: str) -> list[str]:
    """The transitions that changed a place, in order."""
    return [step.transition for step in trace.steps if place in step.changes]


def first_idle(flat: FlatNet, trace: Trace) -> Sequence[FlatTransition]:
    """The rules of the first stage that has not fired, or else the other transitions that have not."""
    fired = {flat.transition(step.transition) for step in trace.steps}
    stages = dict.fromkeys(stage for channel in flat.cached(Roles).channels for stage in channel.stages)
    busy = {each.instance for each in fired}
    idle_stages = (stage.transitions for stage in stages if stage not in busy)
    others = (each for instance in flat.instances if instance not in stages for each in instance.transitions)
    return next(idle_stages, []) or [each for each in others if each not in fired]


def blamed(disabled: Sequence[FlatTransition], trace: Trace) -> list[str]:
    """The transitions to blame for these being disabled: the two nearest to firing, or those that took their tokens.

    First come those that fail only thresholds of which no rule has the other side, as every split of a tree would.
    """
    ranks, lone = {}, _lone_thresholds(disabled)
    for flat in disabled:
        for binding, _ in islice(token_matches(flat, trace.final.tokens), 1):
            distances = {item: _distance(item, binding) for item in flat.transition.guard}
            ranks[flat.name] = any(own and item not in lone for item, own in distances.items()), sum(distances.values())
    if ranks:
        return sorted(ranks, key=ranks.__getitem__)[:2]
    names = list(trace.final)
    needed = dict.fromkeys(names[t.instance.places[take.place]] for t in disabled for take in t.transition.plan.takes)
    starvers = [name for place in needed if not trace.final[place] for name in writers(trace, place)[-1:]]
    return starvers or [flat.name for flat in disabled[:2]]


def _lone_thresholds(rules: Sequence[FlatTransition]) -> set[Term]:
    reader: BoxReader[Term] = BoxReader(lambda value: value)
    bounds = ((item, reader.bound(item)) for flat in rules for item in flat.transition.guard)
    sides = {item: (bound[0], bound[1][0]) for item, bound in bounds if bound and as_threshold(bound[1][0])}
    known = set(sides.values())
    return {item for item, (axis, intervals) in sides.items() if (axis, outside(intervals)) not in known}


def _distance(item: Term, binding: Binding) -> float:
    """The branch distance of a guard item: how far it is from holding. It is infinite unless the item tests a real."""
    if not item.variables <= binding.keys() or item.may_fail or evaluate(item, binding):
        return 0.0
    if (item.op in ORDERINGS and item.args[0].sort is REAL) or (item.op is Op.CALL and item.payload.comparison):
        value, threshold = (number_in(evaluate(arg, binding)) for arg in item.args)
        if math.isnan(value) and item.op is Op.CALL:  # a missing value is as near to one side as to the other
            return math.ulp(0.0)
        distance = abs(value - threshold)
        return math.inf if math.isnan(distance) else distance + math.ulp(0.0)
    is_set_test = item.op is Op.CALL and BoxReader(lambda value: value).bound(item)
    return math.ulp(0.0) if is_set_test else math.inf  # categories have no order, so all are equally near
