"""The rules that no input of a region enables, and those that no row of a table does."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from boosting.compiler.sources import as_net
from boosting.prediction.run import SymbolicRun
from boosting.prediction.trees import Trees, add_trees_plainly
from hcpn import Net
from hcpn.boxes.box import Box
from hcpn.net.flattening import Instance
from hcpn.stages.roles import Roles
from hcpn.support.arrays import Flags, Indices, Reals
from hcpn.support.budget import Clock, Undecided
from hcpn.support.wording import counted
from verification.regions.answers import Question, RegionAnswer
from verification.regions.batches import rows_of
from verification.regions.domain import Entries, Region
from verification.regions.forest import AXIS, FIRST, NO_AXIS, build_nodes
from verification.regions.grid import Grid
from verification.regions.guards import guard_text
from verification.regions.queries import Query, RegionQuery
from verification.regions.search import TIMEOUT
from verification.regions.subject import Subject

_SHOWN = 20


class IdleRule(NamedTuple):
    """A rule that never fires. Channels, their stages and a stage's leaves count from 1.

    In a compact net, all leaves of a stage are one transition.
    """

    channel: int
    stage: int
    leaf: int
    transition: str
    guard: str


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class IdleRules(RegionAnswer):
    """The `rules` that never fire, of the `total` of the net. `pandas.DataFrame(answer.rules)` makes a table."""

    rules: tuple[IdleRule, ...] = ()
    total: int | None = None

    def _figures(self) -> dict[str, Any]:
        return {"total": self.total, "rules": [own._asdict() for own in self.rules]}

    def _lines(self) -> list[str]:
        if self.total is None:
            return super()._lines()
        lines = [f"  Never enabled: {len(self.rules):,} of {counted(self.total, 'rule')}"]
        for own in self.rules[:_SHOWN]:
            lines.append(f"    channel {own.channel}, stage {own.stage}, leaf {own.leaf}: {own.guard}")
        return lines + [f"    ({len(self.rules) - _SHOWN:,} more)"] * (len(self.rules) > _SHOWN)


def dead_rules(
    net: object,
    where: str | None = None,
    *,
    domain: Entries | None = None,
    missing: bool = True,
    timeout: float = TIMEOUT,
) -> IdleRules:
    """Prove that each rule is enabled by some input of a region, or list those that none enables.

    The arguments are those of `never`.

    >>> from boosting import Channel, Ensemble, Rule
    >>> stump = [Rule([("age", "<", 18)], -1.0), Rule([("age", ">=", 18)], 1.0)]
    >>> answer = dead_rules(Ensemble(["age"], [Channel(0.0, [stump])]), domain={"age": {"min": 18}})
    >>> answer.status, [rule.guard for rule in answer.rules]
    ('violated', ['age < 18'])
    """
    query = RegionQuery("dead_rules", net := as_net(net), where, missing, domain, timeout)
    question, clock = _plainly(query, f"Each rule is enabled by some {query.input}{query.within}"), Clock(timeout)
    try:
        query.subject.solver.require_no_fault(query.subject.cell_sets(query.region), clock)
        rules = net.cached(_Rules)
        return rules.answer(question, rules.enabled_in(query.region, clock), "reachability in each tree")
    except Undecided as obstacle:
        return IdleRules(question, "unknown", reason=str(obstacle))


def unused_rules(net: object, X: Any) -> IdleRules:
    """List the rules that fire on no row of a table. It is `proved` if there are none.

    >>> from boosting import Channel, Ensemble, Rule
    >>> stump = [Rule([("age", "<", 18)], -1.0), Rule([("age", ">=", 18)], 1.0)]
    >>> [rule.guard for rule in unused_rules(Ensemble(["age"], [Channel(0.0, [stump])]), [[3], [12]]).rules]
    ['age >= 18']
    """
    query = Query("unused_rules", net := as_net(net), None, TIMEOUT)
    rows = rows_of(X, query.subject.features)
    question = _plainly(
        query, f"Each rule is enabled by some row of the table, which has {len(rows):,}", rows=len(rows)
    )
    try:
        for number in np.flatnonzero(query.subject.solver.program(rows, None)[1])[:1]:
            raise Undecided(f"on row {number} the net does not simply add constants and decide: verify shows any fault")
        rules = net.cached(_Rules)
        return rules.answer(question, rules.enabled_by(rows), "firing each row")
    except Undecided as obstacle:
        return IdleRules(question, "unknown", reason=str(obstacle))


def _plainly(query: Query, statement: str, **arguments: Any) -> Question:
    """Make the record of a question in which a threshold on the label plays no part."""
    return query.question(statement, "score", **arguments)


class _Rules:
    """Numbers the rules of a net, and has each stage as a tree whose leaves hold those numbers.

    Where the net has no fault, an input passes through every stage, and enables just the rule at its leaf.
    """

    def __init__(self, net: Net) -> None:
        self._subject = net.cached(Subject)
        self._run, self._trees = SymbolicRun(net.flat, self._subject.features), Trees()
        #: For each stage: its channel, its number there, its page, and the number of its first rule.
        self._stages: list[tuple[int, int, Instance, int]] = []
        self._count = 0
        for channel, own in enumerate(net.flat.cached(Roles).channels, start=1):
            for number, stage in enumerate(own.stages, start=1):
                self._stages.append((channel, number, stage, self._count))
                self._count += self._add(stage)
        if not self._stages:
            raise Undecided("the net has no pages that are stages, so it does not say which transitions are rules")
        self._tables = self._trees.tables(len(self._subject.features.names))

    def _add(self, stage: Instance) -> int:
        """Add a stage's tree, and return the number of its rules."""
        if stage in self._run.chained:
            table, columns = self._run.chained[stage]
            self._trees.add(
                table.split_tree, self._count + np.arange(len(table.guards), dtype=np.float64)[:, None], columns
            )
            return len(table.guards)
        leaves = list(self._choices(stage))
        boxes = {self._count + float(at): box for at, (_, box) in enumerate(leaves) if box is not None}
        if not boxes:
            raise Undecided(f"{stage.name} is never reached")
        self._trees.add_boxes(list(boxes.values()), [[number] for number in boxes], 1)
        return len(leaves)

    def _choices(self, stage: Instance) -> Iterator[tuple[str, Box[int] | None]]:
        """Yield each way in which a stage that is no rule table fires. A transition that has none gets None."""
        for rule in stage.transitions:
            boxes: Sequence[Box[int] | None] = self._run.boxes.get(rule, ())
            yield from ((rule.name, box) for box in boxes or [None])

    def enabled_in(self, region: Region, clock: Clock) -> Flags:
        axes, is_enabled = np.arange(len(region.integers)), np.zeros(self._count, np.bool_)
        grid = Grid(self._tables, axes.tolist())
        for box in region.boxes:
            clock.check()
            allowed = grid.within(box, region.integers, self._subject.preferred).allowed
            nodes, _, _ = build_nodes(self._tables, axes[None], grid.ends, allowed, 1)
            is_enabled[_numbers(self._tables.values[nodes[nodes[:, AXIS] == NO_AXIS, FIRST]])] = True
        return is_enabled

    def enabled_by(self, rows: Reals) -> Flags:
        is_enabled = np.zeros(self._count, np.bool_)
        for tree in range(len(self._stages)):
            add_trees_plainly(numbers := np.zeros((1, len(rows))), rows, self._tables, np.array([tree]), False)
            is_enabled[_numbers(numbers)] = True
        return is_enabled

    def answer(self, question: Question, is_enabled: Flags, method: str) -> IdleRules:
        ends = [*(first for *_, first in self._stages[1:]), self._count]
        rules = tuple(
            IdleRule(channel, number, leaf + 1, *described)
            for (channel, number, stage, first), end in zip(self._stages, ends, strict=True)
            for leaf, *described in self._described(stage, np.flatnonzero(~is_enabled[first:end]).tolist())
        )
        return IdleRules(question, "violated" if rules else "proved", method=method, rules=rules, total=self._count)

    def _described(self, stage: Instance, leaves: Sequence[int]) -> Iterator[tuple[int, str, str]]:
        """Yield some leaves of a stage, each with its transition's name and its guard."""
        features = self._subject.features
        if stage in self._run.chained:
            table, columns = self._run.chained[stage]
            for leaf in leaves:
                tests = [(columns.item(own.axis), own.span(True)) for own in table.guards[leaf]]
                yield leaf, stage.path_to(table.names[table.position_of(leaf)]), guard_text(tests, features)
            return
        choices = list(self._choices(stage))
        for leaf in leaves:
            name, box = choices[leaf]
            yield leaf, name, "never" if box is None else guard_text(box.items(), features)


def _numbers(values: Reals) -> Indices:
    if np.isnan(values).any():
        raise Undecided("the rules of a page do not form one choice by the input")
    return values.astype(np.intp)
