"""Rewriting the input arcs that bind variables in CPN Tools, but are not patterns to the engine."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from hcpn.net.binding import is_pattern
from hcpn.net.modules import Arc
from hcpn.terms.colours import ColourSet, Derived
from hcpn.terms.evaluation import evaluate
from hcpn.terms.functions import times
from hcpn.terms.operators import Op
from hcpn.terms.term import Term, Variable, make, multiset_sum, operands

#: Gives a variable that no text uses, and another for each number.
Spares = Callable[[ColourSet, int], Variable]


def as_patterns(arcs: Sequence[Arc], colours: Mapping[str, ColourSet], spare: Spares) -> tuple[list[Arc], list[Term]]:
    """Arcs and further guard items with the same bindings. `colours` are those of the places, by name.

    ``N`x`` gets its number, and `(n + 1, data)` becomes `(part, data)` under the guard `part = n + 1`.
    """
    equations: list[Term] = []

    def component(value: Term, colour: ColourSet) -> Term:
        if is_pattern(value):
            return value
        variable = spare(colour, len(equations))
        equations.append(variable == value)
        return variable

    def summand(tokens: Term, colour: ColourSet) -> Term:
        is_fixed = tokens.op is Op.TIMES and not (tokens.args[0].variables or tokens.args[0].effects)
        if is_fixed and (count := evaluate(tokens.args[0])) > 0:
            return times(count, summand(tokens.args[1], colour))
        if tokens.op not in (Op.TUPLE, Op.RECORD):
            return tokens
        while isinstance(colour, Derived):
            colour = colour.parent
        return make(tokens.op, tuple(map(component, tokens.args, colour.parts)), tokens.payload)

    def rewritten(arc: Arc) -> Arc:
        if arc.kind not in ("input", "double") or arc.inscription is None:
            return arc
        summands = [summand(tokens, colours[arc.place]) for tokens in operands(arc.inscription, Op.SUM)]
        is_sum = arc.inscription.op is Op.SUM
        return replace(arc, inscription=multiset_sum(summands, arc.inscription.token_sort) if is_sum else summands[0])

    return list(map(rewritten, arcs)), equations
