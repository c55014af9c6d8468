"""The check, by the plain firing rule, that a recorded step can occur again as it did."""

from __future__ import annotations

from collections.abc import Mapping

from hcpn.net.flattening import FlatNet, FlatTransition
from hcpn.net.net import Net
from hcpn.semantics.engine.plain import Choice
from hcpn.semantics.engine.rules import draws_inputs, is_restless
from hcpn.semantics.firing import Tokens, holds, naming
from hcpn.semantics.timed import Need, are_met, is_inhibited, meeting, needs_of, next_time, ready_bindings
from hcpn.semantics.trace import Step
from hcpn.support.errors import FiringError
from hcpn.terms.evaluation import Binding
from hcpn.terms.multiset import EMPTY, Multiset
from hcpn.terms.references import affects
from hcpn.terms.world import CHANCE, WRITES, Time


def obstacle_to_replay(net: Net) -> str | None:
    """Name what changes a run between its steps, in a way that they do not record. Use it through `net.cached`."""
    for module in net.modules:
        for own in module.templates:
            inputs = [part for arc in own.arcs if arc.kind != "output" for part in (arc.inscription, arc.delay)]
            if any(part is not None and part.effects & WRITES for part in (*own.guard, *inputs)):
                return f"a guard or an input arc of {own.name} assigns to a reference each time that it is tried"
    watching = [(own.name, part) for own in net.monitors if own.is_run for part in own.terms]
    drawing = [name for name, part in watching if part.effects & CHANCE]
    if drawing and affects((part for _, part in watching), net.terms):
        return f"monitor {drawing[0]} draws, and a monitor assigns to a reference that the net uses"
    return None


def check_outcome(made: Step, recorded: Step) -> None:
    """Raise unless a step that was fired again has done what it did before."""
    if (made.binding, made.draws, made.changes) != (recorded.binding, recorded.draws, recorded.changes):
        raise FiringError(
            f"{made.transition} has occurred, but not as recorded: the marking, a reference, a monitor's statistics "
            "or a Python function differs from that run's. Start from its marking and its seed"
        )


def check_time(flat: FlatNet, transition: FlatTransition, step: Step, tokens: Tokens, clock: Time) -> None:
    """Raise unless the clock comes to the step's time, and no step must occur before it.

    A restless transition may be asleep while its guard holds, so it stands in the way of none.
    """
    steady = flat.cached(_steady)
    while clock < step.time:
        _check_disabled(steady, step, tokens, clock)
        times = [time for own in flat.transitions if (time := next_time(own, tokens, clock)) is not None]
        if not times:
            break
        clock = min(times)
    if clock != step.time:
        raise FiringError(f"{step.transition} cannot occur at time {step.time}: the clock does not stop there")
    priority = transition.transition.priority
    _check_disabled([own for own in steady if own.transition.priority < priority], step, tokens, clock)


def _steady(flat: FlatNet) -> list[FlatTransition]:
    return [own for own in flat.transitions if not is_restless(own)]


def _check_disabled(transitions: list[FlatTransition], step: Step, tokens: Tokens, clock: Time) -> None:
    for own in transitions:
        if next(ready_bindings(own, tokens, clock), None):
            raise FiringError(f"{step.transition} cannot occur at time {step.time}: {own.name} comes first, at {clock}")


def recorded_choice(flat: FlatNet, transition: FlatTransition, step: Step, tokens: Tokens) -> Choice:
    """The step's binding and tokens, if they are enabled at its time. The world's clock must show that time.

    What the search drew is not drawn again: a random guard item counts as true, and random arcs take what they took.
    """
    own, variables = transition.transition, transition.transition.plan.variables
    refusal = FiringError(f"{step.transition} is not enabled with the binding {dict(step.binding)} at time {step.time}")
    if not all(v.name in step.binding and step.binding[v.name] in v.colour for v in variables):
        raise refusal
    binding: Binding = {v: step.binding[v.name] for v in variables}
    is_random = draws_inputs(transition)
    with naming(transition):
        is_allowed = holds([item for item in own.guard if not item.effects & CHANCE], binding)
        needs = needs_of(transition, binding, step.time) if is_allowed and not is_random else []
    if not is_allowed or is_inhibited(transition, tokens, step.time) or not are_met(needs, tokens):
        raise refusal
    recorded = {flat.place_position(name): taken for name, taken in step.taken.items()}
    if not (recorded or is_random):
        return Choice(binding, needs)
    taken = recorded if is_random else _latest(needs, recorded)
    reset = {transition.instance.places[arc.place] for arc in own.arcs if arc.kind == "reset"}
    for place in {*recorded, *taken}:
        chosen = recorded.get(place, taken.get(place, EMPTY))
        surplus = chosen - taken.get(place, EMPTY)
        is_reset = place in reset and flat.places[place].colour.timed and all(at <= step.time for _, at in surplus)
        if not chosen <= tokens[place] or (surplus and not is_reset):
            raise FiringError(f"{step.transition} cannot take those tokens from {flat.places[place].name}")
    if not are_met(needs, [taken.get(place, EMPTY) for place in range(len(tokens))]):
        raise FiringError(f"{step.transition} needs other tokens than the step has recorded")
    return Choice(binding, needs, taken)


def _latest(needs: list[Need], recorded: Mapping[int, Multiset]) -> dict[int, Multiset]:
    """Meet each need as far as the recorded tokens can, with the latest of them. A reset arc took the others."""
    taken: dict[int, Multiset] = {}
    for need in needs:
        earlier, wanted = taken.get(need.place, EMPTY), need.copies
        left = (
            {need.colour: wanted} if need.latest is None else meeting(need, recorded.get(need.place, EMPTY) - earlier)
        )
        chosen = {}
        for token in sorted(left, reverse=True):
            chosen[token] = min(wanted, left[token])
            wanted -= chosen[token]
        taken[need.place] = earlier + Multiset(chosen)
    return taken
