"""A code segment from a Python program's assignments."""

from __future__ import annotations

from collections.abc import Mapping

from hcpn.net.modules import Code
from hcpn.support.errors import NetError
from hcpn.terms.basis import builtin
from hcpn.terms.functions import LocalFunction
from hcpn.terms.operators import Op
from hcpn.terms.references import Reference
from hcpn.terms.term import Term, Variable, make, term


def code_of(assignments: Mapping[object, object]) -> Code | None:
    """The segment that gives variables and references their values, in order. Each sees those before it."""
    steps = [(target, _step(target, value)) for target, value in assignments.items()]
    results: dict[Variable, Term] = {target: target for target, _ in steps if isinstance(target, Variable)}
    # The last outputs need no `let` while none of them uses another.
    used: set[Variable] = set()
    while steps and isinstance(last := steps[-1][0], Variable) and last not in used:
        results[last] = steps.pop()[1]
        used |= results[last].variables
    values = tuple(results.values())
    if not (values or steps):
        return None
    action = term(values) if values[1:] else values[0] if values else steps.pop()[1]
    for target, made in reversed(steps):
        action = _let(target, made, action) if isinstance(target, Variable) else builtin(";", made, action)
    return Code(action, tuple(results))


def _step(target: object, value: object) -> Term:
    if isinstance(target, Variable):
        return term(value, target.colour)
    if isinstance(target, Reference):
        return target.assign(value)
    raise NetError(f"code gives values to variables and references, not to {target!r}")


def _let(variable: Variable, value: Term, body: Term) -> Term:
    captured = sorted(body.variables - {variable}, key=lambda own: own.name)
    return make(Op.CALL, (value, *captured), LocalFunction("", (variable, *captured), body))
