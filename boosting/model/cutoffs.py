"""The exact scores at which a test of one score changes its outcome, by bisection with interval arithmetic.

Plain bisection would assume that the test changes once. Rounding can make it change several times within a few
doubles, so a range of scores is settled only when the bounds on the test's value agree.
"""

from __future__ import annotations

import math
import sys
from collections.abc import Mapping
from itertools import product
from typing import Any, TypeAlias

import numpy as np

import hcpn
from boosting.model.arithmetic import ROUTINES, Routine
from boosting.model.ensemble import Label
from boosting.model.routines import piecewise
from hcpn import Term, Variable
from hcpn.boxes.intervals import double_at, rank_of
from hcpn.terms.evaluation import meaning
from hcpn.terms.operators import ORDERINGS, ROUNDING, Op

#: The least and the greatest value of a real or of a test.
_Bounds: TypeAlias = tuple[Any, Any]

#: Each is monotone in each operand on either side of zero. For `exp`, that is a trust in the C library.
_MONOTONE = ROUNDING | ORDERINGS | {Op.NEGATE, Op.ABS, Op.MAX, Op.MIN, Op.EXP, Op.TO_SINGLE}
_MOST_RANGES, _MOST_CUTOFFS = 4_000, 64


class _Unbounded(Exception):
    """A term may be NaN, or has an operator that interval arithmetic does not cover."""


def label_by(test: Term, passing: Label, failing: Label) -> Term:
    """The label that a test chooses. A test of one score becomes comparisons of that score with constants.

    >>> s = Variable("s", hcpn.REAL)
    >>> label_by(1.0 / (1.0 + hcpn.exp(-s)) >= 0.75, "yes", "no")
    if s < 1.0986122886681098 then "no" else "yes"
    """
    starts = _outcomes(test, *test.variables) if len(test.variables) == 1 else None
    if starts is None:
        return hcpn.if_(test, passing, failing)
    if len(starts) == 1:  # the term still names its score and both labels, from which their roles are found
        starts = [(-math.inf, not starts[0][1]), (-math.inf, starts[0][1])]
    labels = [hcpn.term(passing if passes else failing) for _, passes in starts]
    return piecewise(next(iter(test.variables)), [start for start, _ in starts[1:]], labels)


def _outcomes(test: Term, score: Variable) -> list[tuple[float, bool]] | None:
    """The first score and the outcome of each range of finite scores, in order. None if they cannot be settled."""
    starts: list[tuple[float, bool]] = []
    pending = [(rank_of(-sys.float_info.max), rank_of(sys.float_info.max))]
    for _ in range(_MOST_RANGES):
        first, last = pending.pop()
        try:
            always, sometimes = _bounds(test, {score: (double_at(first), double_at(last))})
        except _Unbounded:
            if first == last:
                return None
            always, sometimes = False, True
        if always != sometimes:
            middle = (first + last) // 2
            pending += [(middle + 1, last), (first, middle)]
        elif not starts or starts[-1][1] != always:
            starts.append((double_at(first), always))
        if not pending:
            return starts if len(starts) <= _MOST_CUTOFFS else None
    return None


def _bounds(term: Term, known: Mapping[Term, _Bounds]) -> _Bounds:
    if term in known:
        return known[term]
    if term.op is Op.CONSTANT:
        return term.payload, term.payload
    if term.op is Op.IF:
        return _of_conditional(term, known)
    operands = [_bounds(arg, known) for arg in term.args]
    if term.op is Op.CALL:
        if term.payload in ROUTINES:
            return _of_routine(ROUTINES[term.payload], *operands[0])
        return _bounds(term.payload.body, dict(zip(term.payload.parameters, operands, strict=True)))
    is_monotone = term.op in _MONOTONE or (term.op is Op.BUILTIN and term.payload.name == "Math.ln")
    if not is_monotone or (term.op is Op.DIVIDE and operands[1][0] <= 0 <= operands[1][1]):
        raise _Unbounded
    operation = meaning(term)
    corners = product(*((low, 0.0, high) if low < 0 < high else (low, high) for low, high in operands))
    return _spanning([operation(*corner) for corner in corners])


def _of_conditional(term: Term, known: Mapping[Term, _Bounds]) -> _Bounds:
    test, then, otherwise = term.args
    always, sometimes = _bounds(test, known)
    if always == sometimes:
        return _bounds(then if always else otherwise, known)
    below = above = known
    if test.op is Op.LT and test.args[1].op is Op.CONSTANT:  # each piece of a map is bounded on its own range
        value, knot = test.args[0], test.args[1].payload
        low, high = _bounds(value, known)
        below, above = {**known, value: (low, math.nextafter(knot, -math.inf))}, {**known, value: (knot, high)}
    return _spanning([*_bounds(then, below), *_bounds(otherwise, above)])


@np.errstate(all="ignore")
def _of_routine(routine: Routine, low: float, high: float) -> _Bounds:
    ends = np.array([routine.compute(np.float32(end)) for end in (low, high)], np.float32)
    for _ in range(0 if low == high else routine.slack):
        ends = np.nextafter(ends, np.array([-np.inf, np.inf], np.float32))
    return _spanning(ends.tolist())


def _spanning(values: list[Any]) -> _Bounds:
    if any(map(math.isnan, values)):
        raise _Unbounded
    return min(values), max(values)
