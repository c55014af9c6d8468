"""Partial evaluation of terms: substitution, inlining and constant folding.

The result has the value of the original wherever the original is defined.
Two kinds of call are kept as atoms, like `x <= 3.0`: comparing an optional real with a constant, and testing a set.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, TypeAlias

from hcpn.boxes.thresholds import UNNAMED_SET, function_for
from hcpn.support.errors import ColourError, FiringError, LimitError
from hcpn.terms.colours import BOOL
from hcpn.terms.comparison import is_set_test
from hcpn.terms.evaluation import evaluate, meaning
from hcpn.terms.functions import Function
from hcpn.terms.operators import CONSTRUCTORS, Op
from hcpn.terms.optional import is_numeric
from hcpn.terms.term import FALSE, TRUE, Term, Variable, constant, make, operands, term, to_multiset

#: Conditions that must all hold.
Guard: TypeAlias = tuple[Term, ...]

_LEAVES = frozenset({Op.CONSTANT, Op.VARIABLE})
_UNKNOWNS = frozenset({Op.VARIABLE, Op.FIELD})
_ARITHMETIC = frozenset({Op.ADD, Op.SUBTRACT, Op.MULTIPLY})


class Simplifier(dict[Any, Term]):
    """A substitution. Looking up a term that is no key gives its simplified form under the substitution, memoised."""

    def __missing__(self, node: Term) -> Term:
        if node.effects:  # a rewrite could drop, repeat or reorder them
            simplified = make(node.op, tuple(map(self.__getitem__, node.args)), node.payload, node.sort)
        elif node.op in _ARITHMETIC:  # the commonest case, which needs none of the rewrites
            left, right = node.args
            simplified = _arithmetic(node, self[left], self[right])
        elif node.op in _LEAVES:
            return node
        elif node.op is Op.CALL:
            simplified = _call(node.payload, tuple(map(self.__getitem__, node.args)))
        else:
            simplified = simple(node.op, *map(self.__getitem__, node.args), payload=node.payload)
        self[node] = simplified
        return simplified


def inlined(function: Function, arguments: Sequence[Term]) -> Term:
    return Simplifier(zip(function.parameters, arguments, strict=True))[function.body]


def substitute(root: Term, values: Mapping[Variable, Term]) -> Term:
    relevant = {variable: values[variable] for variable in root.variables if variable in values}
    return Simplifier(relevant)[root] if relevant else root


def simple(op: Op, *args: Term, payload: Any = None) -> Term:
    """The simplified term for an operator on simplified operands."""
    rewrite = _REWRITES.get(op)
    rewritten = rewrite(args, payload) if rewrite else None
    if rewritten is not None:
        return rewritten
    built = make(op, args, payload)
    if built.variables or op in CONSTRUCTORS or op is Op.CLOSURE or built.is_multiset:
        return built
    try:
        return term(evaluate(built), built.sort)
    except (FiringError, LimitError, ColourError):  # undefined, endless or NaN: no constant stands for it
        return built


def all_of(conditions: Iterable[Term]) -> Term:
    return _connect(Op.AND, conditions, neutral=TRUE, decisive=FALSE)


def any_of(conditions: Iterable[Term]) -> Term:
    return _connect(Op.OR, conditions, neutral=FALSE, decisive=TRUE)


def conjuncts(condition: Term) -> Guard:
    return () if condition is TRUE else operands(condition, Op.AND)


def negation(condition: Term) -> Term:
    if condition.op is Op.CONSTANT:
        return FALSE if condition.payload else TRUE
    return simple(Op.NOT, condition)


def equal(left: Term, right: Term) -> Term:
    return simple(Op.EQ, left, right)


def cases(root: Term, splits: Callable[[Term], bool]) -> Iterator[tuple[Guard, Term]]:
    """Case analysis: yield each outcome of the conditionals that `splits` accepts, with what is left of the term.

    The search for conditionals does not enter a subterm that `splits` rejects.
    """
    pending: list[tuple[Guard, Term]] = [((), root)]
    while pending:
        conditions, form = pending.pop()
        test = _first_test(form, splits)
        if test is None:
            yield conditions, form
        else:
            pending.append((conditions + conjuncts(negation(test)), Simplifier({test: FALSE})[form]))
            pending.append((conditions + conjuncts(test), Simplifier({test: TRUE})[form]))


def _first_test(root: Term, splits: Callable[[Term], bool]) -> Term | None:
    if root.branches and splits(root):
        if root.op is Op.IF:
            return root.args[0]
        for arg in root.args:
            if (test := _first_test(arg, splits)) is not None:
                return test
    return None


def _call(function: Function, arguments: tuple[Term, ...]) -> Term:
    if function.comparison and arguments[0].op in _UNKNOWNS and arguments[1].op is Op.CONSTANT:
        return make(Op.CALL, arguments, function_for(function.comparison), BOOL)  # the same term, whatever the name
    is_on_one_number = len(arguments) == 1 and arguments[0].op in _UNKNOWNS and is_numeric(arguments[0].sort)
    if is_on_one_number and (unnamed := _as_unnamed_set(function)):
        return make(Op.CALL, arguments, unnamed, BOOL)
    return inlined(function, arguments)


@lru_cache(maxsize=4096)
def _as_unnamed_set(function: Function) -> Function | None:
    return Function(UNNAMED_SET, function.parameters, function.body) if is_set_test(function.body) else None


def _arithmetic(node: Term, left: Term, right: Term) -> Term:
    if left.variables or right.variables:
        return make(node.op, (left, right), None, node.sort)
    if not (left.args or right.args) and (value := meaning(node)(left.payload, right.payload)) == value:
        return constant(value, node.sort)
    return simple(node.op, left, right)


def _connect(op: Op, conditions: Iterable[Term], neutral: Term, decisive: Term) -> Term:
    distinct = dict.fromkeys(operand for condition in conditions for operand in operands(condition, op))
    if decisive in distinct:
        return decisive
    distinct.pop(neutral, None)
    return make(op, tuple(distinct)) if len(distinct) > 1 else next(iter(distinct), neutral)


def _equal(args: Sequence[Term], _: None) -> Term | None:
    left, right = args
    if left is right and (left.op is Op.VARIABLE or not left.sort.holds_reals):  # a computed real may be NaN
        return TRUE
    if left.op in CONSTRUCTORS and right.op is left.op:
        if left.payload != right.payload or len(left.args) != len(right.args):
            return FALSE
        return all_of(map(equal, left.args, right.args))
    return None


def _if(args: Sequence[Term], _: None) -> Term | None:
    test, then, otherwise = args
    if test is TRUE or then is otherwise:
        return then
    return otherwise if test is FALSE else None


def _field(whole: Term, position: int) -> Term:
    """Select a component of a tuple or record, or of both branches of a conditional."""
    if whole.op is not Op.IF:
        return whole.args[position]
    return simple(Op.IF, whole.args[0], *(simple(Op.FIELD, branch, payload=position) for branch in whole.args[1:]))


def _on(ops: Iterable[Op], rewrite: Callable[[Term, Any], Term | None]) -> Callable[[Sequence[Term], Any], Term | None]:
    """A rewrite of a unary operator that applies to operands built by one of `ops`."""
    return lambda args, payload: rewrite(args[0], payload) if args[0].op in ops else None


def _cons(args: Sequence[Term], _: None) -> Term | None:
    head, tail = args
    return make(Op.LIST, (head, *tail.args), tail.payload) if tail.op is Op.LIST else None


def _concat(args: Sequence[Term], _: None) -> Term | None:
    left, right = args
    return make(Op.LIST, left.args + right.args, left.payload) if left.op is right.op is Op.LIST else None


_REWRITES: dict[Op, Callable[[Sequence[Term], Any], Term | None]] = {
    Op.AND: lambda args, _: all_of(args),
    Op.OR: lambda args, _: any_of(args),
    Op.NOT: _on([Op.NOT], lambda inner, _: inner.args[0]),
    Op.EQ: _equal,
    Op.NE: lambda args, _: negation(equal(*args)),
    Op.IF: _if,
    Op.FIELD: _on([Op.TUPLE, Op.RECORD, Op.IF], _field),
    Op.NUMBER: _on([Op.INDEX], lambda index, _: index.args[0]),
    Op.IS_VARIANT: _on([Op.VARIANT], lambda value, tag: TRUE if value.payload[1] == tag else FALSE),
    Op.PAYLOAD: _on([Op.VARIANT], lambda value, tag: value.args[0] if value.payload[1] == tag else None),
    Op.CONS: _cons,
    Op.CONCAT: _concat,
    Op.HEAD: _on([Op.LIST], lambda items, _: items.args[0] if items.args else None),
    Op.TAIL: _on([Op.LIST], lambda items, _: make(Op.LIST, items.args[1:], items.payload) if items.args else None),
    Op.LENGTH: _on([Op.LIST], lambda items, _: term(len(items.args))),
    Op.TO_MULTISET: _on([Op.LIST, Op.TO_LIST], lambda items, _: to_multiset(items)),
}
