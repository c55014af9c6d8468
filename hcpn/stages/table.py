"""The rule table: a stage as one template transition, arrays of predicates and values, and a split tree."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property

import numpy as np

from hcpn.boxes.guards import Guards
from hcpn.boxes.partition import dead_rules_of_partitions
from hcpn.boxes.split_tree import SplitTree
from hcpn.net.modules import Table, Transition
from hcpn.stages.axes import Axes
from hcpn.stages.form import RuleForm
from hcpn.support.arrays import Flags, Reals
from hcpn.symbolic.paths import value_at
from hcpn.terms.colours import BOOL, INT, Value
from hcpn.terms.multiset import Multiset
from hcpn.terms.operators import Op
from hcpn.terms.optional import number_in
from hcpn.terms.term import Term, constant, make

#: Checking a split tree costs about as much as testing every predicate so many times.
_SCANS = 8


class RuleTable(Table):
    """Row r is the rule `names[r]`. Its guard is `count = number` and `guards[r]`, and `values[r]` fills its arcs.

    `written` has the guard items that are not in the plain spelling, by their positions in `guards.predicates`.
    In a compact stage the rows are the branches of a function, which the page's only transition, `folded`, calls,
    and the positions are those of its conditionals.
    """

    def __init__(
        self,
        form: RuleForm,
        number: int,
        names: Sequence[str],
        guards: Guards,
        values: Reals,
        written: Mapping[int, Term],
        folded: Transition | None = None,
    ) -> None:
        super().__init__(len(names), self._rule)
        self.form = form
        self.number = number
        self.names = names
        self.guards = guards
        self.values = values
        self.written = written
        self.folded = folded
        is_due = make(Op.EQ, (form.count, constant(number, INT)), None, BOOL)
        self.template = Transition(names[0], is_due, form.template_arcs, form.priority)
        self._lookups = 0

    @cached_property
    def addends(self) -> Reals:
        """What each row adds to each score."""
        with np.errstate(all="ignore"):
            return self.values * self.form.rates

    @cached_property
    def hinted_guards(self) -> Guards:
        """The guards with a split tree: that of the source, or else one that a search finds, if any."""
        return self.guards if self.guards.tree else self.guards.with_searched_tree(self.form.axes.optional)

    @cached_property
    def dead_rows(self) -> Flags | None:
        """Which rows hold on no input; None unless the rows are confirmed to partition the inputs."""
        return dead_rules_of_partitions([self.hinted_guards], self.form.axes.optional)[0]

    @property
    def split_tree(self) -> SplitTree:
        """The tree with row r at leaf r. The rows must partition the inputs."""
        assert self.dead_rows is not None
        assert self.hinted_guards.tree is not None
        return self.hinted_guards.tree

    def position_of(self, row: int) -> int:
        """The position of the transition that a row belongs to."""
        return 0 if self.folded else row

    def row_for(self, token: Value) -> int:
        """The one row that holds on an input. The rows must partition the inputs."""
        paths = self.form.axes.paths
        return self.split_tree.leaf_for(lambda axis: number_in(value_at(token, paths[axis])))

    def candidates(self, tokens_in: Callable[[str], Multiset]) -> Iterable[int]:
        if self.folded:
            return [0]
        tokens, self._lookups = tokens_in(self.form.input), self._lookups + 1
        if self._lookups > _SCANS and self.dead_rows is not None:
            return sorted(set(map(self.row_for, tokens)))
        predicates, paths = self.guards.predicates, self.form.axes.paths
        values = np.empty((len(paths), len(tokens)))
        for axis in set(predicates.axis.tolist()):
            values[axis] = [number_in(value_at(token, paths[axis])) for token in tokens]
        # Token by token, as the index answers: a seed's run must not depend on how many came before.
        rows, failing = set(range(len(self))), ~predicates.passed_by(values[predicates.axis])
        return sorted({row for own in failing.T for row in rows.difference(self.guards.owners[own].tolist())})

    def terms(self) -> list[Term]:
        if self.folded:
            return self.folded.terms
        items = self.form.axes.examples(self.guards.predicates, self.written) | dict(self.written)
        positions = sorted(items)
        terms, in_first_rule = [items[at] for at in positions], bisect_left(positions, self.guards.starts.item(1))
        return [*terms[:in_first_rule], *self.template.terms, *terms[in_first_rule:]]

    def _rule(self, row: int) -> Transition:
        if self.folded:
            return self.folded
        positions = enumerate(self.guards[row], start=self.guards.starts.item(row))
        items = [self.written[at] if at in self.written else self.form.axes.item(each) for at, each in positions]
        arcs = self.form.arcs_with(self.values[row].tolist())
        return Transition(self.names[row], (*self.template.guard, *items), arcs, self.form.priority)


def confirm_together(tables: Iterable[RuleTable]) -> None:
    """Work out `dead_rows` of many tables at once, which is far quicker than one by one."""
    by_axes: dict[Axes, list[RuleTable]] = defaultdict(list)
    for table in tables:
        if "dead_rows" not in vars(table):
            by_axes[table.form.axes].append(table)
    for axes, alike in by_axes.items():
        found = dead_rules_of_partitions([table.hinted_guards for table in alike], axes.optional)
        for table, dead_rows in zip(alike, found, strict=True):
            table.dead_rows = dead_rows
