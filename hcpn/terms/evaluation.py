"""The value of a term under a binding.

A term is turned into nested Python closures on first use. No source text is generated, so nothing that a
user or a file wrote can run as code.
"""

from __future__ import annotations

import math
import operator
import struct
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import chain
from typing import Any, TypeAlias, cast

from hcpn.support.errors import FiringError, LimitError
from hcpn.terms.colours import MultisetSort, Value
from hcpn.terms.multiset import Multiset
from hcpn.terms.operators import Op
from hcpn.terms.recursion import Closure, Interpreter
from hcpn.terms.term import MAX_BITS, Term, Variable
from hcpn.terms.traversal import fold
from hcpn.terms.values import Raised, check_length, divisor

Binding: TypeAlias = Mapping[Variable, Value]
Evaluator: TypeAlias = Callable[[Binding], Value]
#: A multiset while it is computed: (token, count) in the order written, which `TO_LIST` must keep.
_Runs: TypeAlias = tuple[tuple[Value, int], ...]

_NO_BINDING: Binding = {}
#: A larger term is evaluated with a memo, since inlining may have shared its parts many times over.
_LARGE = 5_000
_SINGLE = struct.Struct("<f")


def evaluate(term: Term, binding: Binding = _NO_BINDING) -> Value:
    """Evaluate with IEEE arithmetic on reals, and `div` and `mod` rounding down as in CPN ML."""
    value = (term.compiled or evaluator(term))(binding)
    return _counted(value) if type(term.sort) is MultisetSort else value


def evaluate_tokens(term: Term, binding: Binding = _NO_BINDING) -> Multiset:
    value = evaluate(term, binding)
    return value if term.is_multiset else Multiset.from_counts({value: 1})


def to_nearest_single(real: float) -> float:
    try:
        single: float = _SINGLE.unpack(_SINGLE.pack(real))[0]
    except OverflowError:
        return math.copysign(math.inf, real)
    return single


def evaluator(term: Term) -> Evaluator:
    """The closure that evaluates a term. It is built once, and kept on the term."""
    if term.compiled is None:
        if term.op in (Op.CALL, Op.ALL) and not (term.args or term.effects):
            term.compiled = _once(_compile(term, []))
        elif term.applies:
            term.compiled = _recursing(term)
        elif term.size > _LARGE and term.args and not term.effects:
            term.compiled = _memoised(term)
        else:
            term.compiled = _compile(term, list(map(evaluator, term.args)))
    return term.compiled


def _memoised(root: Term) -> Evaluator:
    """An evaluator that computes each distinct part at most once. A copy of the binding holds their values."""

    def remembering(part: Term, args: Sequence[Evaluator]) -> Evaluator:
        if not args:
            return evaluator(part)
        compute = _compile(part, list(args))

        def value(memo: Any) -> Value:
            return memo[part] if part in memo else memo.setdefault(part, compute(memo))

        return value

    whole = fold(root, remembering, {})
    return lambda binding: whole(dict(binding))


def _once(closed: Evaluator) -> Evaluator:
    value = cache(lambda: closed(_NO_BINDING))
    return lambda _: value()


def _recursing(term: Term) -> Evaluator:
    return lambda binding: Interpreter(evaluator, meaning).value(term, binding)


def _compile(term: Term, args: list[Evaluator]) -> Evaluator:
    if term.op in _SPECIAL_FORMS:
        return _SPECIAL_FORMS[term.op](term, args)
    function = meaning(term)
    last = term.args[-1].payload if args and term.args[-1].op is Op.CONSTANT else None
    match args:
        case []:
            return lambda _: function()
        case [_] if last is not None:
            return lambda _: function(last)
        case [left, _] if last is not None:
            return lambda binding: function(left(binding), last)
        case [left, right] if term.op in (Op.TUPLE, Op.RECORD):
            return lambda binding: (left(binding), right(binding))
        case [only]:
            return lambda binding: function(only(binding))
        case [left, right]:
            return lambda binding: function(left(binding), right(binding))
    return lambda binding: function(*[arg(binding) for arg in args])


def meaning(term: Term) -> Callable[..., Value]:
    """The Python function that the term's operator computes from the values of its operands."""
    payload = term.payload
    if term.op in _MEANINGS:
        return _MEANINGS[term.op]
    match term.op:
        case Op.CALL:
            parameters, body = payload.parameters, evaluator(payload.body)
            match parameters:
                case [only]:
                    return lambda value: body({only: value})
                case [first, second]:
                    return lambda left, right: body({first: left, second: right})
            return lambda *values: body(dict(zip(parameters, values, strict=True)))
        case Op.BUILTIN:
            return cast(Callable[..., Value], payload.meaning)
        case Op.CLOSURE:
            return lambda *captured: Closure(payload, captured)
        case Op.FIELD:
            return operator.itemgetter(payload)
        case Op.VARIANT:
            return lambda carried=(): (payload[1], carried)
        case Op.IS_VARIANT:
            return lambda value: value[0] == payload
        case Op.PAYLOAD:
            return lambda value: _payload_of(value, payload)
        case Op.ALL:
            return lambda: _singly(payload.values)
    equal = _equal if term.args[0].sort.holds_reals else operator.eq
    return equal if term.op is Op.EQ else lambda left, right: not equal(left, right)


def _constant(term: Term, _: list[Evaluator]) -> Evaluator:
    value = term.payload
    return lambda _: value


def _if(_: Term, args: list[Evaluator]) -> Evaluator:
    test, then, otherwise = args
    return lambda binding: then(binding) if test(binding) else otherwise(binding)


def _connective(term: Term, args: list[Evaluator]) -> Evaluator:
    combine, first, last = all if term.op is Op.AND else any, args[0], args[-1]
    if len(args) > 2:
        return lambda binding: combine(arg(binding) for arg in args)
    if term.op is Op.AND:
        return lambda binding: first(binding) and last(binding)
    return lambda binding: first(binding) or last(binding)


def _equal(left: Value, right: Value) -> bool:
    """IEEE equality, also inside tuples, where Python's own would call a NaN equal to itself."""
    if type(left) is tuple:
        return len(left) == len(right) and all(map(_equal, left, right))
    return bool(left == right)


def _payload_of(value: Value, tag: str) -> Value:
    if value[0] != tag:
        raise Raised("Match", f"a {value[0]} has no {tag} payload")
    return value[1]


def _not_empty(items: Value) -> Value:
    if not items:
        raise Raised("Empty", "the empty list has no head or tail")
    return items


def _concatenate(left: Value, right: Value) -> Value:
    check_length(len(left) + len(right))
    return left + right


def _multiply(left: Value, right: Value) -> Value:
    product = left * right
    if type(product) is int and product.bit_length() > MAX_BITS:
        raise LimitError(f"an integer has grown past {MAX_BITS:,} bits")
    return product


def _divide(dividend: float, by: float) -> float:
    return dividend / by if by else dividend * math.copysign(math.inf, by)


def _overflowing(function: Callable[[Value], float]) -> Callable[[Value], float]:
    def total(number: Value) -> float:
        try:
            return function(number)
        except OverflowError:
            return math.inf if number > 0 else -math.inf

    return total


def _times(count: int, token: Value) -> _Runs:
    if count < 0:
        raise FiringError(f"a multiset cannot hold a token {count} times")
    return ((token, count),) if count else ()


def _singly(tokens: tuple[Value, ...]) -> _Runs:
    return tuple([(token, 1) for token in tokens])


def _sum(*summands: _Runs) -> _Runs:
    check_length(sum(map(len, summands)))
    return tuple(chain.from_iterable(summands))


def _listed(runs: _Runs) -> tuple[Value, ...]:
    check_length(sum(count for _, count in runs))
    return tuple([token for token, count in runs for _ in range(count)])


def _counted(runs: _Runs) -> Multiset:
    counts: dict[Value, int] = {}
    for token, count in runs:
        counts[token] = counts.get(token, 0) + count
    return Multiset.from_counts(counts)


_SPECIAL_FORMS: dict[Op, Callable[[Term, list[Evaluator]], Evaluator]] = {
    Op.CONSTANT: _constant,
    Op.VARIABLE: lambda term, _: operator.itemgetter(term),
    Op.IF: _if,
    Op.AND: _connective,
    Op.OR: _connective,
}

_MEANINGS: dict[Op, Callable[..., Value]] = {
    **dict.fromkeys([Op.TUPLE, Op.RECORD, Op.LIST], lambda *items: items),
    **dict.fromkeys([Op.INDEX, Op.NUMBER], lambda number: number),
    Op.CONS: lambda head, tail: (head, *tail),
    Op.CONCAT: _concatenate,
    Op.HEAD: lambda items: _not_empty(items)[0],
    Op.TAIL: lambda items: _not_empty(items)[1:],
    Op.LENGTH: len,
    Op.NOT: operator.not_,
    Op.LT: operator.lt,
    Op.LE: operator.le,
    Op.GT: operator.gt,
    Op.GE: operator.ge,
    Op.ADD: operator.add,
    Op.SUBTRACT: operator.sub,
    Op.MULTIPLY: _multiply,
    Op.DIVIDE: _divide,
    Op.DIV: lambda dividend, by: dividend // divisor(by),
    Op.MOD: lambda dividend, by: dividend % divisor(by),
    Op.NEGATE: operator.neg,
    Op.ABS: abs,
    # As in Standard ML, the extreme of a NaN and a number is the number.
    Op.MAX: lambda left, right: right if right > left or left != left else left,
    Op.MIN: lambda left, right: right if right < left or left != left else left,
    Op.EXP: _overflowing(math.exp),
    Op.TO_REAL: _overflowing(float),
    Op.TO_SINGLE: to_nearest_single,
    Op.TIMES: _times,
    Op.SUM: _sum,
    Op.TO_LIST: _listed,
    Op.TO_MULTISET: _singly,
}
