"""A point in a run, as one page shows it."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from functools import cache
from itertools import islice
from typing import NamedTuple

from hcpn.net.flattening import FlatNet, Instance
from hcpn.net.modules import Module
from hcpn.semantics.trace import Trace
from hcpn.terms.multiset import Multiset
from hcpn.terms.world import Time


class Moment(NamedTuple):
    """A page's tokens and fired transitions at one point of a run, by the names that its nodes have."""

    tokens: Mapping[str, Multiset]
    fired: Collection[str]
    #: The transitions that a counterexample blames.
    blamed: Collection[str] = ()
    #: The clock, in a net with a timed place.
    time: Time | None = None


def after_last_step(flat: FlatNet, module: Module, run: Trace) -> Moment:
    """The moment just after the last step on the module's page or below it, or else at the end of the run."""

    @cache
    def page_of(transition: str) -> Instance | None:
        return next((own for own in _lineage(flat.transition(transition).instance) if own.module is module), None)

    instance, count = next(own for own in flat.instances if own.module is module), len(run.steps)
    for number, step in enumerate(run.steps, start=1):  # a long run can only be read forwards
        if page := page_of(step.transition):
            instance, count = page, number
    return moment(flat, instance, run, count)


def moment(flat: FlatNet, instance: Instance, run: Trace, count: int, blamed: Iterable[str] = ()) -> Moment:
    """The moment after `count` steps. A substitution transition has fired if anything below it has."""
    is_last = count == len(run.steps)
    tokens, time = (list(run.final.tokens), run.time) if is_last else (list(run.initial.tokens), flat.start)
    fired = set()
    for step in islice(run.steps, count):
        fired.add(step.transition)
        if not is_last:
            time = step.time
            for place, contents in step.changes.items():
                tokens[flat.place_position(place)] = contents
    return Moment(
        {name: tokens[position] for name, position in instance.places.items()},
        _on_page(flat, instance, fired),
        _on_page(flat, instance, blamed),
        time if flat.is_timed else None,
    )


def _on_page(flat: FlatNet, page: Instance, paths: Iterable[str]) -> set[str]:
    transitions = list(map(flat.transition, set(paths)))
    above = {instance.path for transition in transitions for instance in _lineage(transition.instance)}
    own = {transition.transition.name for transition in transitions if transition.instance is page}
    return own | {node.name for node in page.module.substitutions if page.path_to(node.name) in above}


def _lineage(instance: Instance) -> list[Instance]:
    return [instance, *_lineage(instance.parent)] if instance.parent else [instance]
