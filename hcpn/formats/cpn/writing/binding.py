"""CPN Tools binds variables in fewer ways than the engine does, and a transition that it cannot bind never fires."""

from __future__ import annotations

from dataclasses import replace

from hcpn.net.binding import plan_binding, variables_of
from hcpn.net.modules import Transition
from hcpn.support.errors import FormatError, NetError
from hcpn.terms.evaluation import evaluate
from hcpn.terms.operators import CONSTRUCTORS, Op
from hcpn.terms.term import Term, make, term

#: The most colours that CPN Tools tries for a variable that nothing binds.
MAX_TRIED = 100

_REMEDY = "put it in a pattern of variables and literals on an input arc, or add a guard item that defines it"


def with_literal_patterns(transition: Transition) -> Transition:
    """The transition with each constant expression in an input pattern replaced by its value, as ML needs."""
    if all(_is_plain(take.pattern) or not take.pattern.variables for take in transition.plan.takes):
        return transition
    patterns = {take.pattern for take in transition.plan.takes if take.pattern.variables}

    def rewritten(tokens: Term) -> Term:
        if tokens in patterns:
            return _literal(tokens)
        is_counting = tokens.op in (Op.SUM, Op.TIMES)
        return make(tokens.op, tuple(map(rewritten, tokens.args)), tokens.payload) if is_counting else tokens

    arcs = [
        replace(arc, inscription=rewritten(arc.inscription))
        if arc.kind in ("input", "double") and arc.inscription is not None
        else arc
        for arc in transition.arcs
    ]
    return replace(transition, arcs=tuple(arcs))


def _literal(pattern: Term) -> Term:
    if not pattern.variables:
        return term(evaluate(pattern), pattern.sort)
    return make(pattern.op, tuple(map(_literal, pattern.args)), pattern.payload) if pattern.args else pattern


def binding_guard(transition: Transition) -> list[Term]:
    """The guard, with each item that defines variables written as `pattern = value`, which binds in CPN Tools."""
    plan = transition.plan
    if not plan.definitions and all(_is_plain(take.pattern) for take in plan.takes):
        return list(transition.guard)
    inputs = tuple((take.place, take.pattern) for take in plan.takes if _is_plain(take.pattern))
    equations = tuple(item for item in transition.guard if item.op is Op.EQ and any(map(_is_plain, item.args)))
    needed = variables_of(transition.terms) - set(transition.code.outputs if transition.code else ())
    try:
        definitions = plan_binding(inputs, equations, needed).definitions
    except NetError as error:
        raise FormatError(f"in CPN Tools, whose patterns hold only variables and literals, {error}") from None
    turned = {}
    for pattern, value in definitions:
        names = ", ".join(sorted(variable.name for variable in pattern.variables))
        if not _is_plain(pattern):
            raise FormatError(f"CPN Tools cannot bind {names} through {pattern}: {_REMEDY}")
        if value is not None:
            turned[make(Op.EQ, (value, pattern))] = make(Op.EQ, (pattern, value))
        elif any(len(variable.colour.values) > MAX_TRIED for variable in pattern.variables):
            raise FormatError(f"CPN Tools tries at most {MAX_TRIED} colours for the free variable {names}: {_REMEDY}")
    return [turned.get(item, item) for item in transition.guard]


def _is_plain(pattern: Term) -> bool:
    """Whether ML accepts the term as a pattern. The engine also accepts constant expressions in one."""
    if pattern.op in CONSTRUCTORS or pattern.op is Op.CONS:
        return all(map(_is_plain, pattern.args))
    return pattern.op in (Op.VARIABLE, Op.CONSTANT)
