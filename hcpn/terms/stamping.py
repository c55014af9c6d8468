"""Terms for time stamps, and for multisets that carry them."""

from __future__ import annotations

from hcpn.terms.basis import builtin
from hcpn.terms.basis.clock import CLOCKS
from hcpn.terms.colours import INT, ColourSet
from hcpn.terms.functions import LocalFunction, to_real
from hcpn.terms.inner_sorts import Stamped, unnamed
from hcpn.terms.operators import Op
from hcpn.terms.term import Term, Variable, make, multiset_sum, operands, term, to_list, to_multiset
from hcpn.terms.world import CLOCK


def as_time(sort: ColourSet, number: Term) -> Term:
    if number.sort is sort or sort is INT:
        return number
    return term(number.payload, sort) if number.op is Op.CONSTANT else to_real(number)


def from_now(sort: ColourSet, delay: Term) -> Term:
    return builtin(CLOCKS[sort]) + as_time(sort, delay)


def stamped(tokens: Term, stamp: Term) -> Term:
    """The multiset with one stamp on all its tokens. The tokens are evaluated first, and the stamp once."""
    summands = operands(tokens, Op.SUM)
    is_repeatable = not (stamp.effects & ~CLOCK or stamp.applies) or len(summands) == 1
    if summands and is_repeatable and all(own.op is Op.TIMES for own in summands):
        counted = [make(Op.TIMES, (own.args[0], builtin("@", own.args[1], stamp))) for own in summands]
        return multiset_sum(counted, Stamped("", tokens.token_sort, stamp.sort))
    items = to_list(tokens)
    each, listed, time = (
        Variable(name, unnamed(sort))
        for name, sort in (("token'", tokens.token_sort), ("tokens'", items.sort), ("stamp'", stamp.sort))
    )
    stamping = make(Op.CLOSURE, (time,), LocalFunction("", [each, time], builtin("@", each, time)))
    mapping = LocalFunction("", [listed, time], builtin("List.map", stamping, listed))
    return to_multiset(make(Op.CALL, (items, stamp), mapping))
