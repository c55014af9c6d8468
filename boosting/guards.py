"""A rule's conditions as a box, as the items of a guard, and as nested ifs."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Sequence
from functools import cache

import hcpn
from boosting.conditions import Condition, Test
from boosting.ensemble import Ensemble, Rule
from hcpn import REAL, Term
from hcpn.operators import Op
from hcpn.simplify import Guard, Simplifier
from hcpn.structure.boxes import Box, narrow
from hcpn.structure.guard_index import GuardIndex, Node
from hcpn.structure.spans import span_of
from hcpn.thresholds import presence_test, threshold_test

#: How each operator tests a number, and whether a missing value passes.
_MEANINGS = {"<=": (Op.LE, False), ">": (Op.GT, False), "<= or missing": (Op.LE, True), "> or missing": (Op.GT, True)}


def box_of(rule: Rule, may_be_missing: Collection[str]) -> Box[str] | None:
    """The inputs that a rule applies to, by feature; None if there are none."""
    box: Box[str] = {}
    for feature, operator, threshold in rule.conditions:
        op, passes_missing = _MEANINGS[operator]
        if not narrow(box, feature, span_of(op, threshold, passes_missing if feature in may_be_missing else None)):
            return None
    return box


def guard_item(condition: Test, value: Term) -> Term:
    """A condition on the term that holds its feature."""
    op, passes_missing = _MEANINGS[condition.operator]
    if condition.threshold == math.inf and value.sort is not REAL and passes_missing == (op is Op.GT):
        return presence_test(value, is_missing=passes_missing)
    return threshold_test(value, op, condition.threshold, passes_missing)


def simplified_item(test: Test, value: Term) -> Term:
    """The same term as a symbolic run makes of a compiled guard item, so that equal stages are seen at once."""
    item = guard_item(test, value)
    return item if type(test) is Condition and test.threshold < math.inf else Simplifier({})[item]


class Guards:
    """The tests of one net, on the variable that holds its input."""

    def __init__(self, ensemble: Ensemble, x: Term) -> None:
        self._may_be_missing = frozenset(ensemble.may_be_missing)
        self._values = {feature: x[position] for position, feature in enumerate(ensemble.features)}
        self._item = cache(self._new_item)

    def of(self, rule: Rule) -> Guard:
        return tuple(map(self._item, rule.conditions))

    def nested_ifs(self, rules: Sequence[Rule], value_at: Callable[[int], Term]) -> Term | None:
        """`value_at` the position of the rule that applies. None if that would hide a gap or an overlap."""
        index = GuardIndex([box_of(rule, self._may_be_missing) for rule in rules])
        return self._under(index.root, value_at) if index.is_partition else None

    def _new_item(self, test: Test) -> Term:
        return guard_item(test, self._values[test.feature])

    def _under(self, node: Node[str], value_at: Callable[[int], Term], first: int = 0, last: int | None = None) -> Term:
        """The value under the children `first` to `last` of a node of the guard index."""
        if node.axis is None:
            return value_at(node.members[0])
        last = len(node.cuts) if last is None else last
        if first == last:
            return self._under(node.children[first], value_at)
        middle = (first + last) // 2
        is_missing_below = node.missing is not None and first <= node.missing <= middle
        return hcpn.if_(
            self._item(Condition(node.axis, "<= or missing" if is_missing_below else "<=", node.cuts[middle])),
            self._under(node, value_at, first, middle),
            self._under(node, value_at, middle + 1, last),
        )
