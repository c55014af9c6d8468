"""Whether a net's model time is whole or real."""

from __future__ import annotations

from collections.abc import Iterable

from hcpn.net.modules import Module
from hcpn.support.errors import ColourError
from hcpn.terms.basis.clock import CLOCKS
from hcpn.terms.colours import INT, REAL
from hcpn.terms.inner_sorts import Stamped
from hcpn.terms.operators import Op
from hcpn.terms.term import Term
from hcpn.terms.traversal import subterms


def uses_real_time(modules: Iterable[Module], is_declared: bool) -> bool:
    """Whether time is declared real, or a delay, a stamp or the clock is. The clock cannot be read as both."""
    terms: list[Term] = []
    is_real = bool(is_declared)
    for module in modules:
        is_timed = any(place.colour.timed for place in module.places)
        terms += [p.initial for p in module.places if p.initial is not None and (is_timed or p.initial.effects)]
        for own in (own for own in module.templates if is_timed or not own.is_plain):
            terms += own.terms
            is_real |= any(d is not None and d.sort is REAL for d in (own.delay, *(arc.delay for arc in own.arcs)))
    parts = list(subterms(terms))
    clocks = {own.sort for own in parts if own.op is Op.BUILTIN and own.payload.name in CLOCKS.values()}
    is_real |= REAL in clocks or any(isinstance(own.sort, Stamped) and own.sort.time is REAL for own in parts)
    if is_real and INT in clocks:
        raise ColourError("the net has real time, and reads the clock as an integer")
    return is_real
