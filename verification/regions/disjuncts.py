"""Conditions on a net's sums in disjunctive normal form: lists of disjuncts, each a conjunction of tests.

The form is exact: the condition holds just where all the tests of some disjunct do.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, product
from math import prod
from typing import TypeAlias

from hcpn.symbolic.simplify import all_of, any_of, negation, simple
from hcpn.terms.colours import BOOL, Value
from hcpn.terms.evaluation import evaluate
from hcpn.terms.operators import MIRRORED, ORDERINGS, Op
from hcpn.terms.term import Term, operands, term
from verification.regions.nonlinear.patterns import piecewise
from verification.regions.nonlinear.structure import Structure

Tests: TypeAlias = tuple[Term, ...]
#: A net's answer by cases: tests of which exactly one holds, each with the answer there.
Ways: TypeAlias = Sequence[tuple[Term, Term]]

#: A condition with more disjuncts is left as one test, which the search can only bound by intervals.
_MAX_DISJUNCTS = 4096
_MAX_PIECES = 4
_OPPOSITE = {Op.LT: Op.GE, Op.LE: Op.GT, Op.GT: Op.LE, Op.GE: Op.LT}


def labels_of(answer: Term) -> list[Value] | None:
    """Return the constants among which an answer chooses, or None if it computes a value, as a regressor's does."""
    if answer.sort is BOOL:
        return [False, True]
    ends, pending, seen = [], [answer], set()
    while pending:
        if id(form := pending.pop()) in seen:
            continue
        seen.add(id(form))
        if form.op is Op.IF and form.variables:
            pending += form.args[:0:-1]
        else:
            ends.append(form)
    return None if any(end.variables for end in ends) else list(dict.fromkeys(map(evaluate, ends)))


def where_label(ways: Ways, label: Value, is_given: bool, structure: Structure) -> list[Tests]:
    """Return the disjuncts of "the answer is this label", or, unless `is_given`, of its negation."""
    argmax = (len(ways) == 1 and argmax_of(ways[0][1])) or []
    labels = [own for own, _ in argmax]
    if labels.count(label) != 1 or not all(structure.is_number(score) for _, score in argmax):
        return disjuncts(any_of(all_of([test, _gives(own, label)]) for test, own in ways), is_given, structure)
    position = labels.index(label)
    ours = argmax[position][1]
    wins = [simple(Op.GT if other < position else Op.GE, ours, theirs) for other, (_, theirs) in enumerate(argmax)]
    del wins[position]
    return [tuple(wins)] if is_given else [own for win in wins for own in disjuncts(win, False, structure)]


def disjuncts(condition: Term, truth: bool, structure: Structure) -> list[Tests]:
    """Return the disjuncts of "the condition has this truth value"."""
    if (condition, truth) not in structure.disjuncts:
        structure.disjuncts[condition, truth] = list(dict.fromkeys(_split(condition, truth, structure)))
    return structure.disjuncts[condition, truth]


def _split(condition: Term, truth: bool, structure: Structure) -> list[Tests]:
    if not condition.variables:
        return [()] if evaluate(condition) == truth else []
    if condition.op is Op.NOT:
        return disjuncts(condition.args[0], not truth, structure)
    if condition.op is Op.IF:
        test, *branches = condition.args
        ways = zip((True, False), branches, strict=True)
        found = [_all([disjuncts(test, way, structure), disjuncts(branch, truth, structure)]) for way, branch in ways]
        split = None if None in found else [own for each in found for own in each or ()]
    elif condition.op in (Op.AND, Op.OR):
        parts = [disjuncts(part, truth, structure) for part in condition.args]
        split = _all(parts) if (condition.op is Op.AND) == truth else list(chain(*parts))
    else:
        split = _comparison(condition, truth, structure) if condition.op in ORDERINGS else None
    is_split = split is not None and len(split) <= _MAX_DISJUNCTS
    return split or [] if is_split else [(condition if truth else negation(condition),)]


def _comparison(test: Term, truth: bool, structure: Structure) -> list[Tests] | None:
    """Split a comparison at its conditionals, maxima and minima. None if a side may be NaN."""
    for op, (first, second) in ((test.op, test.args), (MIRRORED[test.op], test.args[::-1])):
        if first.op is Op.IF and _is_worth_splitting(first, structure):
            branches = [simple(op, branch, second) for branch in first.args[1:]]
            return disjuncts(simple(Op.IF, first.args[0], *branches), truth, structure)
        if first.op in (Op.MAX, Op.MIN) and all(map(structure.is_number, operands(first, first.op))):
            one_suffices = (first.op is Op.MAX) == (op in (Op.GT, Op.GE))
            parts = [simple(op, part, second) for part in first.args]
            return disjuncts(simple(Op.OR if one_suffices else Op.AND, *parts), truth, structure)
    if not all(map(structure.is_number, test.args)):
        return None
    return [(test if truth else simple(_OPPOSITE[test.op], *test.args),)]


def _is_worth_splitting(choice: Term, structure: Structure) -> bool:
    """Whether a conditional has linear tests, and is no curve of many pieces, which an envelope bounds at once."""
    by_cases = piecewise(choice)
    return structure.is_linear(choice.args[0]) and not (by_cases and len(by_cases.pieces) > _MAX_PIECES)


def _all(parts: Sequence[list[Tests]]) -> list[Tests] | None:
    if prod(map(len, parts)) > _MAX_DISJUNCTS:
        return None
    return [tuple(dict.fromkeys(chain(*own))) for own in product(*parts)]


@lru_cache(maxsize=4096)
def _gives(answer: Term, label: Value) -> Term:
    if not answer.variables:
        return term(bool(evaluate(answer) == label))
    if answer.sort is BOOL:
        return answer if label else negation(answer)
    test, then, otherwise = answer.args
    return simple(Op.IF, test, _gives(then, label), _gives(otherwise, label))


def argmax_of(answer: Term, scores: Term | None = None) -> list[tuple[Value, Term]] | None:
    """Return each label with its score if the answer is the label of the first greatest score, and otherwise None."""
    if not answer.variables:
        return None if scores is None else [(evaluate(answer), scores)]
    if answer.op is not Op.IF or answer.args[0].op is not Op.GE:
        return None
    test, then, otherwise = answer.args
    first, second = argmax_of(then, test.args[0]), argmax_of(otherwise, test.args[1])
    if not (first and second):
        return None
    own = {score for _, score in first + second}
    return first + second if scores is None or own == set(operands(scores, Op.MAX)) else None
