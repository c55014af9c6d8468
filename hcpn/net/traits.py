"""What a net has beyond a plain coloured net. Each analysis states once which of it it can take."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from enum import Enum

from hcpn.net.modules import Module, Transition, has_varying_delay
from hcpn.net.net import Net
from hcpn.support.errors import NetError
from hcpn.terms import world
from hcpn.terms.python import python_functions
from hcpn.terms.references import RunValue, affects
from hcpn.terms.term import Term


class Trait(Enum):
    """A trait, with the words that name it in a message."""

    TIME = "time"
    CODE = "a code segment"
    #: With this, whether a transition is enabled depends on when it was last tried, and not only on the state.
    CLOCK_IN_ENABLING = "the clock in a guard or an input arc, or an input delay that varies"
    HISTORY = "the count of steps, or a monitor's statistics"
    CHANCE = "a random function"
    #: Without an assignment, each is a constant.
    REFERENCES = "a reference"
    ASSIGNMENT = "an assignment to a reference"
    PYTHON = "a Python function"


_OF_EFFECTS = {
    world.CLOCK: Trait.TIME,
    world.HISTORY: Trait.HISTORY,
    world.CHANCE: Trait.CHANCE,
    world.READS: Trait.REFERENCES,
    world.WRITES: Trait.ASSIGNMENT,
    world.PYTHON: Trait.PYTHON,
}


def traits_of(net: Net) -> dict[Trait, str]:
    """Each trait of a net, with the first node that has it. Use it through `net.cached`."""
    found: dict[Trait, str] = {}
    for module in net.modules:
        for trait, node in _traits_in(module):
            found.setdefault(trait, f"{node} of module {module.name}")
    if Trait.REFERENCES in found and (writer := next(_writers_outside(net), None)):
        found.setdefault(Trait.ASSIGNMENT, writer)
    return found


def obstacle_in(net: Net, supported: Collection[Trait] = ()) -> str | None:
    """Name the traits of a net that are not `supported`, if it has any, as in "time (at place P of module M)"."""
    traits = net.cached(traits_of).items()
    return " and ".join(f"{_named(own, net)} (at {at})" for own, at in traits if own not in supported) or None


def _named(trait: Trait, net: Net) -> str:
    if trait is not Trait.PYTHON:
        return str(trait.value)
    names = python_functions([*net.terms, *(own for monitor in net.monitors for own in monitor.terms)])
    return f"the Python function{'s' * (len(names) > 1)} {', '.join(names)}"


def require_only(net: Net, supported: Collection[Trait] = ()) -> Net:
    """Return the net, or refuse it by naming the traits that are not `supported`."""
    if obstacle := obstacle_in(net, supported):
        raise NetError(f"{inexact(obstacle)}. The net can be simulated")
    return net


def inexact(obstacle: str) -> str:
    """The reason for a refusal or an `unknown`."""
    return f"the net has {obstacle}, which this analysis cannot treat exactly"


def _writers_outside(net: Net) -> Iterator[str]:
    """Name what may change a reference that the places and transitions use, without being one of them."""
    terms = net.terms
    for declared in net.declarations:
        if isinstance(declared, RunValue) and affects([declared.definition], terms):
            yield f"the declaration of {declared.name}, which runs at the start"
    for monitor in net.monitors:
        if monitor.enabled and affects(monitor.terms, terms):
            yield f"monitor {monitor.name}"


def _traits_in(module: Module) -> Iterator[tuple[Trait, str]]:
    for place in module.places:
        if place.colour.timed:
            yield Trait.TIME, f"place {place.name}"
        if place.initial is not None and place.initial.effects:
            yield from ((trait, f"place {place.name}") for trait in _of_terms([place.initial]))
    for transition in module.templates:
        if not transition.is_plain:
            yield from ((trait, f"transition {transition.name}") for trait in _of_transition(transition))


def _of_transition(transition: Transition) -> Iterator[Trait]:
    yield from _of_terms(transition.terms)
    if transition.delay is not None:
        yield Trait.TIME
    if transition.code:
        yield Trait.CODE
    inputs = [arc for arc in transition.arcs if arc.kind != "output" and arc.inscription is not None]
    tested = [*transition.guard, *(arc.inscription for arc in inputs if arc.inscription is not None)]
    if any(map(has_varying_delay, inputs)) or any(own.effects & world.CLOCK for own in tested):
        yield Trait.CLOCK_IN_ENABLING


def _of_terms(terms: list[Term]) -> list[Trait]:
    return [trait for bits, trait in _OF_EFFECTS.items() if any(own.effects & bits for own in terms)]
