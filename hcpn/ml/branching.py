"""Connectives, conditionals and clauses as terms. Where a list meets a multiset, it becomes one."""

from __future__ import annotations

from collections.abc import Sequence

from hcpn.terms import colours
from hcpn.terms.basis import builtin
from hcpn.terms.operators import Op
from hcpn.terms.term import FALSE, TRUE, Term, make, multiset_sum, operands, term, to_multiset

_CONNECTIVES = {"andalso": Op.AND, "orelse": Op.OR}
#: A longer chain of clauses is split in two, since a table of hundreds would nest deeper than a term may.
_LONGEST_CHAIN = 48


def chain(operator: str, items: Sequence[Term]) -> Term:
    if operator not in _CONNECTIVES:
        summands = list(map(to_multiset, items))
        return multiset_sum(summands, summands[0].token_sort)
    op = _CONNECTIVES[operator]
    flat = tuple(operand for item in items for operand in operands(item, op))
    return make(op, flat) if flat[1:] else flat[0]


def conditional(test: Term, then: Term, otherwise: Term) -> Term:
    if then.is_multiset or otherwise.is_multiset:
        then, otherwise = to_multiset(then), to_multiset(otherwise)
    return make(Op.IF, (test, then, otherwise))


def first_match(cases: Sequence[tuple[list[Term], Term]], partial_in: str) -> Term:
    """The body of the first case whose tests hold. `partial_in` names the match, if there may be none."""
    *earlier, (tests, result) = cases
    if len(tests) == 1 and not earlier and tests[0].op is Op.IS_VARIANT:  # how these two operators are printed
        selects = result.op is Op.PAYLOAD and result.args[0] is tests[0].args[0] and result.payload == tests[0].payload
        if selects and partial_in != "val":  # that raises Bind, not Match
            return result
        if result is TRUE and not partial_in:
            return tests[0]
    if partial_in:
        earlier.append((tests, result))
        sort = colours.List("", result.token_sort) if result.is_multiset else result.sort
        result = builtin("raise", term(f"no pattern of {partial_in} matches"), colour=sort)
    return _chosen([(chain("andalso", tests or [TRUE]), body) for tests, body in earlier], result)


def _chosen(cases: Sequence[tuple[Term, Term]], otherwise: Term) -> Term:
    if len(cases) > _LONGEST_CHAIN:
        first, second = cases[: len(cases) // 2], cases[len(cases) // 2 :]
        is_in_first = chain("orelse", [test for test, _ in first])
        return conditional(is_in_first, _chosen(first[:-1], first[-1][1]), _chosen(second, otherwise))
    for test, body in reversed(cases):
        if test is TRUE:
            otherwise = body
        else:
            otherwise = test if body is TRUE and otherwise is FALSE else conditional(test, body, otherwise)
    return otherwise
