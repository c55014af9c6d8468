"""Building the test of a value against a threshold, whether or not the value may be missing."""

from __future__ import annotations

from functools import lru_cache

from hcpn.colours import BOOL, REAL
from hcpn.comparison import Comparison
from hcpn.functions import Function, has_tag, payload
from hcpn.operators import Op
from hcpn.optional import optional_real
from hcpn.terms import Term, Variable, constant, make

_NAMES = {Op.LE: "at_most", Op.GT: "above", Op.LT: "below", Op.GE: "at_least"}


def threshold_test(value: Term, op: Op, threshold: float, passes_missing: bool) -> Term:
    """`value op threshold`. On an optional real it is a call, such as `at_most_or_missing(value, 3.0)`."""
    operands = (value, constant(float(threshold), REAL))
    if optional := optional_real(value.sort):
        return make(Op.CALL, operands, function_for(Comparison(optional, op, passes_missing)), BOOL)
    return make(op, operands)


def presence_test(value: Term, is_missing: bool) -> Term:
    """`is_missing(value)` or `is_present(value)`. Standard ML has no `=` on a union that holds reals."""
    optional = optional_real(value.sort)
    assert optional is not None
    name, tag = ("is_missing", optional.missing_tag) if is_missing else ("is_present", optional.number_tag)
    parameter = Variable("v", optional.union)
    return Function(name, [parameter], has_tag(parameter, tag))(value)


@lru_cache(maxsize=256)
def function_for(comparison: Comparison) -> Function:
    optional, op, passes_missing = comparison
    value, threshold = Variable("v", optional.union), Variable("t", REAL)
    test = make(op, (payload(value, optional.number_tag), threshold))
    if passes_missing:
        return Function(f"{_NAMES[op]}_or_missing", [value, threshold], has_tag(value, optional.missing_tag) | test)
    return Function(_NAMES[op], [value, threshold], has_tag(value, optional.number_tag) & test)
