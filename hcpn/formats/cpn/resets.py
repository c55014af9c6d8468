"""The engine empties a reset place before a transition's outputs arrive, and CPN Tools after.

So the reader drops an output that CPN Tools would lose, and the writer hands it to a second transition. A reset
takes only tokens that are ready, so an output with a delay is not affected.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from hcpn.ml.frames import closure
from hcpn.ml.outside import can_change_the_run
from hcpn.ml.timing import after
from hcpn.net.binding import variables_of
from hcpn.net.modules import Arc, Module, Place, Transition
from hcpn.net.net import Net
from hcpn.net.traits import Trait, traits_of
from hcpn.support.errors import FormatError, NetError
from hcpn.support.names import distinct
from hcpn.terms.basis import builtin
from hcpn.terms.colours import UNIT, ColourSet, equivalent
from hcpn.terms.evaluation import evaluate
from hcpn.terms.functions import empty
from hcpn.terms.inner_sorts import Stamped, unnamed
from hcpn.terms.term import Term, Variable, as_multiset, term, to_list, to_multiset
from hcpn.terms.world import WRITES

#: How the name of such a second transition starts, and those of the places between the two.
_REFILL = "hcpn_refill"
_GIVING = ("output", "double")


def _refilling_arcs(net: Net) -> dict[tuple[str, str], set[frozenset[Arc]]]:
    """By module and transition, the arcs that may give ready tokens to a place that it resets.

    There is a set for each way in which instances merge the places.
    """
    found = defaultdict(set)
    for each in net.flat.templates:
        arcs, positions = each.transition.arcs, each.instance.places
        if reset := {positions[arc.place] for arc in arcs if arc.kind == "reset"}:
            module, own = each.instance.module, each.transition
            giving = (arc for arc in arcs if arc.kind in _GIVING and positions[arc.place] in reset)
            found[module.name, own.name].add(frozenset(a for a in giving if _is_ready(module, own, a) is not False))
    return {site: by_instance for site, by_instance in found.items() if any(by_instance)}


def _is_ready(module: Module, transition: Transition, arc: Arc) -> bool | None:
    """Whether the tokens that an arc gives are ready at once. None if that depends on the run."""
    if not module.place(arc.place).colour.timed:
        return True
    delays = [delay for delay in (transition.delay, arc.delay) if delay is not None]
    if any(own.variables or own.effects for own in delays):
        return None
    is_stamped = arc.inscription is not None and isinstance(arc.inscription.token_sort, Stamped)
    return None if is_stamped else sum(map(evaluate, delays)) <= 0


def _without_outputs(transition: Transition, giving: Collection[Arc]) -> list[Arc]:
    kept = (arc for arc in transition.arcs if arc.kind != "output" or arc not in giving)
    return [replace(arc, kind="input") if arc in giving else arc for arc in kept]


def _terms(arcs: Iterable[Arc]) -> list[Term]:
    return [own for arc in arcs for own in (arc.inscription, arc.delay) if own is not None]


def _failure_of(output: Arc, colour: ColourSet) -> Arc | None:
    """An arc that gives no token, but fails where this one does: by an exception, or by a colour out of range."""
    tokens = output.inscription
    assert tokens is not None
    is_copy = isinstance(tokens, Variable) and equivalent(tokens.colour, colour)
    if colour.is_restricted and not is_copy:
        token = Variable("token'", unnamed(colour.sort))
        is_illegal = closure([token], ~builtin("legal", token, colour=colour))
        kept = builtin("List.filter", is_illegal, to_list(as_multiset(tokens)))
    elif can_change_the_run(tokens):
        kept = after(to_list(tokens), to_list(empty(colour)))
    else:
        return None
    return replace(output, inscription=to_multiset(kept))


def with_resets_last(net: Net) -> Net:
    """The net that behaves as CPN Tools runs this one."""
    refilled = _refilling_arcs(net)

    def rewritten(module: Module, transition: Transition) -> Transition:
        lost, *others = refilled.get((module.name, transition.name), [frozenset()])
        where = f"page {module.name}, transition {transition.name}"
        if others:
            raise NetError(
                f"{where}: in some instances only, it gives tokens to a place that it resets, where CPN Tools loses "
                "them: give those instances a page of their own"
            )
        if not lost:
            return transition
        arcs = _without_outputs(transition, lost)
        for arc in (arc for arc in transition.arcs if arc in lost):
            if not _is_ready(module, transition, arc):
                raise NetError(
                    f"{where}: it resets {arc.place} and gives it tokens whose time stamps vary, of which CPN Tools "
                    "loses those that are ready: give them a constant delay"
                )
            if any(own.effects & WRITES for own in _terms([arc])):
                raise NetError(f"{where}: it resets {arc.place}, and the arc to that place assigns to a reference")
            if arc.kind == "output" and (failing := _failure_of(arc, module.place(arc.place).colour)):
                arcs.append(failing)
        used = variables_of([*transition.guard, *_terms(arcs)])
        # A variable of the lost tokens alone still tells bindings apart.
        idle = [variable == variable for variable in transition.plan.variables if variable not in used]
        return replace(transition, guard=(*transition.guard, *idle), arcs=tuple(arcs))

    if not refilled:
        return net
    modules = [replace(m, transitions=tuple(rewritten(m, t) for t in m.transitions)) for m in net.modules]
    return net.with_modules(modules)


def with_refills(net: Net) -> Net:
    """The net that CPN Tools runs as the engine does this one, but for a further step after some resets.

    That step goes before any other, and gives what the transition would have given to its reset places.
    """
    refilled = _refilling_arcs(net)
    if not refilled:
        return net
    if _counts_steps(net):
        (module, name), *_ = refilled
        raise _unsplittable(module, name, "the net's monitors or its count of steps would show that")
    priority = min(each.transition.priority for each in net.flat.templates) - 1
    modules = {module.name: module for module in net.modules}
    for (module, name), by_instance in refilled.items():
        modules[module] = _split(modules[module], name, frozenset().union(*by_instance), priority)
    return net.with_modules(modules.values())


def _counts_steps(net: Net) -> bool:
    return bool(net.monitors) or Trait.HISTORY in net.cached(traits_of)


def _unsplittable(module: str, transition: str, reason: str) -> FormatError:
    return FormatError(
        f"module {module}, transition {transition}: it gives tokens to a place that it resets, which takes CPN Tools "
        f"a second step, and {reason}"
    )


def _split(module: Module, name: str, refilling: Collection[Arc], priority: int) -> Module:
    """The module with a transition split in two. New places carry a control token and each variable to the second."""
    whole = module.transition(name)
    outputs = [replace(arc, kind="output") for arc in whole.arcs if arc in refilling]
    needed = variables_of(_terms(outputs))
    variables: list[Variable] = [*whole.plan.variables, *(whole.code.outputs if whole.code else ())]
    carried = [("turn", UNIT, term(())), *((v.name, v.colour, v) for v in variables if v in needed)]
    taken = [node.name for nodes in (module.places, module.transitions, module.substitutions) for node in nodes]
    wanted = [f"{_REFILL}_{name}", *(f"{_REFILL}_{name}_{label}" for label, _, _ in carried)]
    own, *between = distinct([*taken, *wanted])[len(taken) :]
    places = [Place(place, colour) for place, (_, colour, _) in zip(between, carried, strict=True)]
    handed = [Arc(place, "output", token) for place, (_, _, token) in zip(between, carried, strict=True)]
    first = replace(whole, arcs=(*_without_outputs(whole, refilling), *handed))
    second = Transition(own, (), [*(replace(arc, kind="input") for arc in handed), *outputs], priority)
    transitions = [first if transition is whole else transition for transition in module.transitions]
    split = replace(module, places=(*module.places, *places), transitions=(*transitions, second))
    if _misses_delay(split, first, second):
        raise _unsplittable(module.name, name, "that step would miss the transition's delay: put it on the arcs")
    return split


def _misses_delay(module: Module, first: Transition, second: Transition) -> bool:
    """Whether the first half of a step has a delay that would matter to the second."""
    return first.delay is not None and any(module.place(arc.place).colour.timed for arc in second.arcs)


def without_refills(net: Net) -> Net:
    """Undo `with_refills`, wherever the two transitions still act as one step."""
    if not any(name.startswith(_REFILL) for module in net.modules for name in module.transition_names):
        return net
    transitions = [transition for module in net.modules for transition in module.transitions]
    ordinary = [transition.priority for transition in transitions if not transition.name.startswith(_REFILL)]
    if not ordinary or _counts_steps(net):
        return net
    return net.with_modules([_joined(module, min(ordinary)) for module in net.modules])


def _joined(module: Module, highest_priority: int) -> Module:
    transitions, gone = {transition.name: transition for transition in module.transitions}, set()
    for first, second in _halves(module, highest_priority):
        between = {arc.place for arc in second.arcs if arc.kind == "input"}
        arcs = (*transitions[first].arcs, *transitions.pop(second.name).arcs)
        transitions[first] = replace(transitions[first], arcs=tuple(arc for arc in arcs if arc.place not in between))
        gone |= between
    places = tuple(place for place in module.places if place.name not in gone)
    return replace(module, places=places, transitions=tuple(transitions.values()))


def _halves(module: Module, highest_priority: int) -> Iterator[tuple[str, Transition]]:
    """Each second transition that fires once, at once and with the same binding, and the name of its first."""
    uses = Counter(arc.place for transition in module.transitions for arc in transition.arcs)
    uses.update(socket for substitution in module.substitutions for _, socket in substitution.sockets)
    private = {p.name for p in module.places if uses[p.name] == 2 and p.initial is None and not (p.port or p.fusion)}
    givers = {arc: t.name for t in module.transitions for arc in t.arcs if arc.kind == "output"}
    for second in module.transitions:
        if not second.name.startswith(_REFILL) or second.priority >= highest_priority:
            continue
        inputs = [arc for arc in second.arcs if arc.kind != "output"]
        first, *others = {givers.get(replace(arc, kind="output")) for arc in inputs if arc.kind == "input"} or {None}
        is_bound = not (second.guard or second.plan.definitions or any(t.args for t in _terms(inputs)))
        is_private = all(arc.kind == "input" and arc.delay is None and arc.place in private for arc in inputs)
        if not first or others or first.startswith(_REFILL) or not (is_bound and is_private):
            continue
        if second.delay is None and not second.code and not _misses_delay(module, module.transition(first), second):
            yield first, second
