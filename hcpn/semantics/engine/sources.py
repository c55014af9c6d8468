"""The patterns that a search joins, and the equations that let it look their tokens up."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence, Set
from typing import NamedTuple, TypeAlias

from hcpn.net.flattening import FlatTransition
from hcpn.semantics.engine.bags import Bag
from hcpn.terms.colours import ColourSet
from hcpn.terms.operators import PARTIAL, Op
from hcpn.terms.term import Term, Variable

#: Two terms that are equal in every enabled binding, and that raise no error.
Equation: TypeAlias = tuple[Term, ...]
#: A larger term that may fail is not looked into.
_LARGE = 1000


class Source(NamedTuple):
    """A pattern on an input arc, and where its tokens are."""

    number: int
    pattern: Term
    copies: int
    bag: Bag
    colour: ColourSet


def sources_of(transition: FlatTransition, bags: Mapping[str, Bag]) -> list[Source]:
    module, takes = transition.instance.module, transition.transition.plan.takes
    return [
        Source(number, take.pattern, take.copies, bags[take.place], module.place(take.place).colour)
        for number, take in enumerate(takes)
    ]


def computed_sources(transition: FlatTransition, bags: Mapping[str, Bag]) -> Iterator[tuple[Source, Term]]:
    """Each input token that a term computes, such as `#machine job`, as a new variable that must equal the term."""
    plan = transition.transition.plan
    for number, (place, token) in enumerate(plan.demands, start=len(plan.takes)):
        if token.op is Op.TIMES and token.args[0].op is Op.CONSTANT and token.args[0].payload > 0:
            token = token.args[1]
        if token.variables and not token.is_multiset and _is_total(token):
            colour = transition.instance.module.place(place).colour
            name = f"token {number}"
            while any(variable.name == name for variable in plan.variables):
                name += "'"
            yield Source(number, Variable(name, colour), 1, bags[place], colour), token


def equations_in(guard: Sequence[Term]) -> list[Equation]:
    return [item.args for item in guard if item.op is Op.EQ and _is_total(item)]


def key_terms(source: Source, bound: Set[Variable], equations: Sequence[Equation]) -> tuple[list[Term], list[Term]]:
    """Terms over the pattern's variables, and the terms over the bound ones that they must equal."""
    variables = source.pattern.variables
    pairs: list[tuple[Term, Term]] = [(v, v) for v in sorted(variables & bound, key=lambda v: v.name)]
    for own, other in (sides for equation in equations for sides in (equation, equation[::-1])):
        if own.variables <= variables and own.variables - bound and other.variables and other.variables <= bound:
            pairs.append((own, other))
    return [own for own, _ in pairs], [other for _, other in pairs]


def _is_total(term: Term) -> bool:
    """Whether the term has a value under every binding. Unlike `may_fail`, this knows a divisor that is not zero."""
    if not term.may_fail:
        return True
    if term.op in (Op.DIV, Op.MOD):
        is_safe = term.args[1].op is Op.CONSTANT and term.args[1].payload != 0
    else:
        is_safe = term.op not in PARTIAL and term.op not in (Op.BUILTIN, Op.CLOSURE)
    parts = (*term.args, term.payload.body) if term.op is Op.CALL else term.args
    return is_safe and term.size < _LARGE and not term.effects and all(map(_is_total, parts))
