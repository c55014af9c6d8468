"""The colour sets, variables and functions that a net uses, each after those it depends on."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import chain
from typing import TypeAlias

from hcpn.net.modules import Module, Table
from hcpn.support.errors import NetError
from hcpn.terms.colours import ColourSet
from hcpn.terms.functions import Function, Subset
from hcpn.terms.inner_sorts import BUILT_IN
from hcpn.terms.operators import Op
from hcpn.terms.term import Term, Variable

Declaration: TypeAlias = ColourSet | Variable | Function


def collect_declarations(
    declared: Iterable[Declaration | Term], modules: Iterable[Module], observed: Iterable[Term] = ()
) -> tuple[Declaration, ...]:
    """Those given, then those that the modules and monitors' terms use. Two different ones cannot share a name."""
    collector = _Collector()
    for declaration in declared:
        collector.add(declaration)
    for module in modules:
        for place in module.places:
            collector.add(place.colour)
        collector.scan([place.initial for place in module.places if place.initial is not None])
        if isinstance(module.content, Table):
            collector.scan(module.content.terms())
        else:
            collector.scan(list(dict.fromkeys(chain.from_iterable(t.terms for t in module.content))))
            for own in (own for t in module.content if t.code for own in t.code.outputs):
                collector.add(own)
    collector.scan(list(observed), in_function=True)
    return tuple(collector.by_name.values())


class _Collector:
    def __init__(self) -> None:
        self.by_name: dict[tuple[bool, str], Declaration] = {}
        self._scanned: set[Term] = set()
        self._scanned_in_functions: set[Term] = set()

    def add(self, declaration: Declaration | Term) -> None:
        if isinstance(declaration, Term) and not isinstance(declaration, Variable):
            self.scan([declaration])
            return
        if not isinstance(declaration, Declaration):
            raise NetError(f"{declaration!r} is not a colour set, variable, function or named value")
        key = (isinstance(declaration, ColourSet), declaration.name)
        if key not in self.by_name:
            self._add_dependencies(declaration)
        known = self.by_name.setdefault(key, declaration)
        if known is not declaration and (
            isinstance(known, Term) or isinstance(declaration, Term) or known != declaration
        ):
            raise NetError(f"two different declarations are named {declaration.name}: rename one")

    def _add_dependencies(self, declaration: Declaration) -> None:
        if isinstance(declaration, Variable):
            self.add(declaration.colour)
        elif isinstance(declaration, Function):
            for parameter in declaration.parameters:
                (self.add if parameter.colour.name else self._add_sort)(parameter.colour)
            self.scan([declaration.body], in_function=True)
        else:
            if not declaration.name:
                raise NetError(f"the colour set '{declaration}' needs a name")
            for part in declaration.parts:
                self.add(part)
            if isinstance(declaration, Subset):
                self.add(declaration.predicate)

    def scan(self, terms: list[Term], in_function: bool = False) -> None:
        scanned = self._scanned_in_functions if in_function else self._scanned
        for term in terms:  # grows as it is read
            if term in scanned:
                continue
            scanned.add(term)
            terms += term.args
            if term.payload is None or type(term.payload) is float:
                continue
            if isinstance(term.payload, Function) and term.payload.is_local:
                self._add_dependencies(term.payload)
            elif isinstance(term.payload, Function) or term.op is Op.ALL:
                self.add(term.payload)
            elif term.op is Op.BUILTIN and term.payload.colour and term.payload.name != "raise":
                self.add(term.payload.colour)
            elif isinstance(term, Variable):
                if not in_function:
                    self.add(term)
            else:
                self._add_sort(term.sort)

    def _add_sort(self, sort: ColourSet) -> None:
        """Declare the enumerations, indices, records and unions in a sort; the rest is built into CPN ML."""
        if not sort.name:
            for part in sort.parts:
                self._add_sort(part)
        elif sort not in BUILT_IN:
            self.add(sort)
