"""Whether a term with partial operators, such as division, is defined for all colours of its variables."""

from __future__ import annotations

import math
from itertools import product

from hcpn.support.errors import FiringError, LimitError
from hcpn.terms.evaluation import evaluate
from hcpn.terms.operators import PARTIAL, Op
from hcpn.terms.term import Term

_MOST_TRIED = 2000
#: These can fail in a body, which is not among their operands.
_OPAQUE = frozenset({Op.CALL, Op.BUILTIN, Op.CLOSURE})


def is_total(term: Term) -> bool:
    """Whether a term can never raise an error. It tries all colours if they are few, and is False if in doubt."""
    if not term.may_fail:
        return True
    has_plain_count = term.op is Op.TIMES and term.args[0].op is Op.CONSTANT and term.args[0].payload >= 0
    if has_plain_count or term.op not in PARTIAL | _OPAQUE:
        return all(map(is_total, term.args))
    variables = list(term.variables)
    if math.prod(min(variable.colour.size, _MOST_TRIED + 1) for variable in variables) > _MOST_TRIED:
        return False
    try:
        for values in product(*(variable.colour.values for variable in variables)):
            evaluate(term, dict(zip(variables, values, strict=True)))
    except (FiringError, LimitError):
        return False
    return True
