"""A score as a sum of stages, each a table from regions of the input to what it adds."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from operator import is_
from typing import NamedTuple

from boosting import Channel, Ensemble
from boosting.guards import simplified_item
from hcpn.operators import Op
from hcpn.simplify import Guard, all_of, any_of, negation
from hcpn.structure.boxes import BoxReader
from hcpn.structure.guard_index import GuardIndex
from hcpn.terms import Term, Variable, term
from verification.proof.conditions import inside
from verification.proof.symbols import Symbols


class Table(NamedTuple):
    """What one stage adds under each guard. `symbol` is where the net's rules decide it."""

    rows: list[tuple[Guard, float]]
    symbol: Variable | None = None


class ModelSums:
    """An ensemble's channels over the symbols of a net's input."""

    def __init__(self, ensemble: Ensemble, axes: Mapping[str, Term]) -> None:
        self._learning_rate = ensemble.learning_rate
        self._test = cache(lambda test: simplified_item(test, axes[test.feature]))

    def tables(self, channel: Channel) -> list[Table]:
        rate, test = self._learning_rate, self._test
        return [Table([(tuple(map(test, rule.conditions)), rate * rule.value) for rule in s]) for s in channel.stages]


def net_sum(score: Term, symbols: Symbols) -> tuple[float, list[Table]] | None:
    """The start and the stages of a score in the symbolic run; None if it is not such a sum."""
    tables = []
    while score.op is not Op.CONSTANT:
        step = _last_addition(score, symbols)
        if step is None:
            return None
        score, table = step
        tables.append(table)
    return score.payload, tables[::-1]


def _last_addition(score: Term, symbols: Symbols) -> tuple[Term, Table] | None:
    """The earlier score and what is added to it. A first stage, which is all constants, adds itself to zero."""
    if not isinstance(score, Variable) or score in symbols.sample:
        return None
    pieces = symbols.branches(score)
    if table := _table(pieces, score):
        return term(0.0), table
    first = pieces[0][1]
    for earlier in first.args if first.op is Op.ADD else [first]:
        added = [(guard, _added_to(earlier, value)) for guard, value in pieces]
        if table := _table(added, score):
            return earlier, table
        # The rules may have left their value in a token, for a later step to add.
        value = added[0][1]
        if isinstance(value, Variable) and len(added) == 1 and (table := _table(symbols.branches(value), value)):
            return earlier, table
    return None


def _table(pieces: Sequence[tuple[Guard, Term | None]], symbol: Variable) -> Table | None:
    """None unless every value is a constant."""
    rows = [(guard, value.payload) for guard, value in pieces if value is not None and value.op is Op.CONSTANT]
    return Table(rows, symbol) if 0 < len(rows) == len(pieces) else None


def _added_to(earlier: Term, value: Term) -> Term | None:
    if value is earlier:
        return term(0.0)
    if value.op is Op.ADD:  # IEEE addition commutes
        left, right = value.args
        return right if left is earlier else left if right is earlier else None
    return None


def from_zero(start: float, tables: Sequence[Table]) -> list[Table]:
    """The same sum with its start folded into the first stage, as a symbolic run folds it."""
    if not tables:
        return [Table([((), start)])]
    return [Table([(guard, start + value) for guard, value in tables[0].rows], tables[0].symbol), *tables[1:]]


def differences(net: Table, model: Table, reader: BoxReader[Variable]) -> Iterator[Term]:
    """Conditions that together hold wherever the net adds what no rule of the model does, or two of them apply."""
    if len(net.rows) == len(model.rows) and all(map(_same_row, net.rows, model.rows)):
        return
    rows = net.rows + model.rows
    boxes, rests = zip(*(reader.box(guard) for guard, _ in rows), strict=True)
    for cell in GuardIndex(boxes).cells:
        own = [member for member in cell.members if member < len(net.rows)]
        rules = [member for member in cell.members if member >= len(net.rows)]
        if (
            cell.settled
            and len(rules) == 1
            and not rests[rules[0]]
            and all(rows[i][1] == rows[rules[0]][1] for i in own)
        ):
            continue
        region = inside(cell.region)
        for member in own:
            agreeing = any_of(all_of(rows[rule][0]) for rule in rules if rows[rule][1] == rows[member][1])
            yield all_of([region, *rows[member][0], negation(agreeing)])
        for first, second in itertools.combinations(rules, 2):
            yield all_of([*rows[first][0], *rows[second][0]])


def _same_row(first: tuple[Guard, float], second: tuple[Guard, float]) -> bool:
    return first[1] == second[1] and len(first[0]) == len(second[0]) and all(map(is_, first[0], second[0]))
