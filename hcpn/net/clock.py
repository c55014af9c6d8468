"""Whether a net's model time is whole or real."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from hcpn.net.modules import Module
from hcpn.net.monitors import Monitor
from hcpn.support.errors import ColourError
from hcpn.terms.basis.clock import CLOCKS
from hcpn.terms.colours import INT, REAL, ColourSet
from hcpn.terms.inner_sorts import Stamped
from hcpn.terms.operators import Op
from hcpn.terms.term import Term
from hcpn.terms.traversal import subterms

_MISREAD = {
    INT: "as an integer, but the net has real time: write hcpn.time(hcpn.REAL), or for text Builder(real_time=True)",
    REAL: "as a real, but the net's time is whole: write hcpn.time(), or Builder(real_time=True)",
}


def uses_real_time(modules: Iterable[Module], is_declared: bool) -> bool:
    """Whether time is declared real, or a delay, a stamp or the clock is."""
    terms: list[Term] = []
    for module in modules:
        terms += [own for _, owned in _timed_nodes(module) for own in owned]
        for own in (own for own in module.templates if not own.is_plain):
            if any(d is not None and d.sort is REAL for d in (own.delay, *(arc.delay for arc in own.arcs))):
                return True
    parts = subterms(terms)
    return bool(is_declared) or any(
        _reads_clock(own, REAL) or (isinstance(own.sort, Stamped) and own.sort.time is REAL) for own in parts
    )


def check_clock(modules: Iterable[Module], monitors: Iterable[Monitor], is_real: bool) -> None:
    """Refuse a node or a monitor that reads the clock as another sort than that of the net's time."""
    readers: dict[str, Sequence[Term]] = {f"monitor {own.name}": own.terms for own in monitors}
    for module in modules:
        readers |= {f"{node} of module {module.name}": terms for node, terms in _timed_nodes(module)}
    wrong = INT if is_real else REAL
    if _any_reads_clock((own for terms in readers.values() for own in terms), wrong):
        first = next(name for name, terms in readers.items() if _any_reads_clock(terms, wrong))
        raise ColourError(f"{first} reads the clock {_MISREAD[wrong]}")


def _timed_nodes(module: Module) -> Iterator[tuple[str, list[Term]]]:
    """The nodes whose terms may have a stamp or the clock in them."""
    is_timed = any(place.colour.timed for place in module.places)
    for place in module.places:
        if place.initial is not None and (is_timed or place.initial.effects):
            yield f"place {place.name}", [place.initial]
    for transition in module.templates:
        if is_timed or not transition.is_plain:
            yield f"transition {transition.name}", transition.terms


def _any_reads_clock(terms: Iterable[Term], sort: ColourSet) -> bool:
    return any(_reads_clock(part, sort) for part in subterms(own for own in terms if own.effects))


def _reads_clock(part: Term, sort: ColourSet) -> bool:
    return part.op is Op.BUILTIN and part.payload.name == CLOCKS[sort]
