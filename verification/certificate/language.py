"""The colour sets and terms that `check.py` understands, and the bounds that it finds for tokens."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

from hcpn.ml.printer import Printer
from hcpn.support.arrays import Reals
from hcpn.support.budget import Undecided
from hcpn.terms.colours import (
    BOOL,
    INT,
    REAL,
    STRING,
    Alias,
    Bool,
    ColourSet,
    Composite,
    Int,
    Product,
    Real,
    String,
    Union,
)
from hcpn.terms.evaluation import to_nearest_single
from hcpn.terms.operators import ORDERINGS, ROUNDING, Op
from hcpn.terms.optional import is_numeric, optional_real
from hcpn.terms.term import Term, Variable
from hcpn.terms.traversal import subterms
from verification.proof.intervals import Intervals

_ARITHMETIC = ROUNDING | {Op.NEGATE, Op.ABS, Op.MAX, Op.MIN, Op.EXP, Op.TO_SINGLE}
_ON_ANY_SORT = frozenset({Op.VARIABLE, Op.FIELD, Op.IS_VARIANT, Op.PAYLOAD})


def require(fact: object, reason: str) -> None:
    if not fact:
        raise Undecided(reason)


def require_known_colour(colour: ColourSet) -> None:
    is_known = type(colour) in (Real, Int, Bool, String, Alias) or isinstance(colour, Composite)
    is_optional = type(colour) is Union and optional_real(colour)
    require(is_known or is_optional, f"the checker knows no colour set like {colour}")
    for part in colour.parts:
        require_known_colour(part)


def require_known_terms(terms: Iterable[Term], in_rule: bool) -> None:
    for term in subterms(terms):
        if term.op not in _ON_ANY_SORT and not _is_known(term, in_rule):
            raise Undecided(f"the checker does not follow {Printer().term(term)[:80]}")


def _is_known(term: Term, in_rule: bool) -> bool:
    match term.op:
        case Op.CONSTANT:
            return term.sort in (REAL, INT, BOOL) or (term.sort is STRING and not in_rule)
        case Op.TUPLE:
            return not any(isinstance(arg.sort, Composite) for arg in term.args)
        case Op.BUILTIN:
            return bool(term.payload.name == "Math.ln")
        case Op.CALL:
            return not term.payload.is_local
        case Op.IF:
            return term.args[0].op is not Op.CONSTANT
        case Op.AND | Op.OR | Op.NOT:
            return all(arg.op is not Op.CONSTANT for arg in term.args)
        case Op.VARIANT:
            return not term.args
        case Op.EQ:
            return term.args[0].sort in (REAL, INT) or any(arg.op is Op.VARIANT for arg in term.args)
        case op if op in ORDERINGS or op in _ARITHMETIC:
            return term.args[0].sort is REAL or (op is Op.ADD and term.sort is INT)
    return False


def one_token(tokens: Term | None) -> Term:
    if tokens is not None and tokens.op is Op.TIMES and tokens.args[0].payload == 1:
        tokens = tokens.args[1]
    if tokens is None or tokens.is_multiset:
        raise Undecided("an arc or a marking is not written as one token")
    return tokens


def require_plain_sample(token: Term) -> None:
    """The checker ignores the values of the input's initial token, but must see that it is one token."""
    require(token.op is Op.RECORD, "the input's initial token is not written out")
    values = (field.args if field.op is Op.VARIANT else [field] for field in token.args)
    require_known_terms((value for own in values for value in own), in_rule=False)


class TokenBounds(dict[Term, Any]):
    """A memo from terms to their bounds, computed on look-up.

    Those of a number are an interval, or None if it may be NaN. A tuple has a list of them, and anything else None.
    """

    def __init__(self) -> None:
        super().__init__()
        #: The conditions that were met, also within functions.
        self.conditions: list[Term] = []

    def bind(self, pattern: Term, bounds: Any) -> None:
        if pattern.op is Op.TUPLE:
            for component, own in zip(pattern.args, bounds, strict=True):
                self.bind(component, own)
        elif isinstance(pattern, Variable):
            require(pattern not in self and are_colours(bounds, pattern.colour), "an input arc tests its token")
            self[pattern] = bounds
        else:
            require(pattern.op is Op.CONSTANT and bounds and self[pattern] == bounds, "an input arc tests its token")

    def __missing__(self, term: Term) -> Any:
        operands = term.args[1:] if term.op is Op.IF else term.args
        self[term] = bounds = self._of(term, [self[operand] for operand in operands])
        return bounds

    def _of(self, term: Term, operands: list[Any]) -> Any:
        match term.op:
            case Op.CONSTANT if term.sort in (REAL, INT):
                return term.payload, term.payload
            case Op.TUPLE:
                return operands
            case Op.FIELD if isinstance(term.args[0].sort, Product):
                return operands[0] and operands[0][term.payload]
            case Op.IF:
                self.conditions.append(term.args[0])
                return hull(*operands)
            case Op.CALL:
                inner = TokenBounds()
                inner.update(zip(term.payload.parameters, operands, strict=True))
                inner.conditions = self.conditions
                return inner[term.payload.body]
            case Op.EXP:
                return operands[0] and (0.0, math.inf)
            case Op.ADD if term.sort is INT:
                return all(operands) and (operands[0][0] + operands[1][0], operands[0][1] + operands[1][1])
            case op if op in _ARITHMETIC:
                return Intervals(zip(term.args, operands, strict=True))[term]
        return None


def hull(one: Any, other: Any) -> Any:
    if isinstance(one, list):
        return list(map(hull, one, other))
    return one and other and (min(one[0], other[0]), max(one[1], other[1]))


def after_adding(score: Any, addends: Reals, is_single: bool) -> Any:
    """The bounds of a score, or of a tuple of them, once some row of the addends is added."""
    if isinstance(score, list):
        return [after_adding(own, addends[:, [at]], is_single) for at, own in enumerate(score)]
    values = addends.ravel().tolist()
    ends = [end + addend for end in score for addend in (min(values), max(values))]
    rounded = to_nearest_single if is_single else float
    return None if any(map(math.isnan, ends)) else (rounded(ends[0]), rounded(ends[-1]))


def are_colours(bounds: Any, colour: ColourSet) -> bool:
    """Whether all that lies within the bounds is a colour. The input's record stands for itself."""
    while isinstance(colour, Alias):
        colour = colour.parent
    if isinstance(colour, Product):
        return bool(bounds) and all(map(are_colours, bounds, colour.parts))
    return not (is_numeric(colour.sort) or colour.sort is INT) or bool(bounds and all(end in colour for end in bounds))
