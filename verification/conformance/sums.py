"""A score as a sum of stages, each a table from regions of the input to what it adds."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import compress
from operator import is_
from typing import NamedTuple, TypeAlias

import numpy as np

from boosting.model.ensemble import Ensemble, groups_of
from hcpn import REAL, Function
from hcpn.boxes.box import BoxReader
from hcpn.boxes.cells import confirmed_index
from hcpn.boxes.partition import are_same_stages
from hcpn.stages.sums import ZERO, Sum, sum_on, sums_in
from hcpn.symbolic.simplify import all_of, any_of, negation
from hcpn.symbolic.unrolling import called
from hcpn.terms.operators import Op
from hcpn.terms.term import Term, Variable
from verification.proof.additions import Row, TabledAdditions, plus
from verification.proof.conditions import inside
from verification.proof.symbols import Piece, Symbols


class Rows(NamedTuple):
    """What a stage adds under each guard."""

    rows: list[Row]

    def with_start(self, start: float) -> Rows:
        """What to add to zero, for the same sums as adding these to `start`."""
        return Rows([(guard, (plus(start, addition), False)) for guard, addition in self.rows])


Additions: TypeAlias = Rows | TabledAdditions


class NetSum(NamedTuple):
    """A score in the symbolic run: where it starts, what each stage adds, and the symbol that each stage decides."""

    start: float
    stages: list[Additions]
    symbols: list[Variable]


def model_tables(ensemble: Ensemble, axes: Sequence[Variable]) -> list[list[TabledAdditions]]:
    """The stages of each of an ensemble's channels. `axes` has the net's symbol for each feature."""
    with np.errstate(over="ignore"):
        return [
            [TabledAdditions(stage.guards, axes, rate * stage.values, is_single) for stage in ensemble.tables[channel]]
            for channels, rate, is_single in groups_of(ensemble)
            for channel in channels
        ]


def before_finish(score: Term, finish: Function, symbols: Symbols) -> Term | None:
    """The symbol of which a score is the finish; None if it is not written so."""
    pieces = symbols.pieces.get(score, ()) if isinstance(score, Variable) else ()
    values = {value for _, value in pieces}
    forms = [*values, score] if len(values) == 1 else [score]
    reals = ((form, variable) for form in forms for variable in form.variables if variable.sort is REAL)
    return next((real for form, real in reals if called(finish, [real]) is form), None)


def net_sum(score: Term, symbols: Symbols, starts: Mapping[Term, Term]) -> NetSum | None:
    """None if the score is no sum of stages."""
    stages, deciding = [], []
    while (score := starts.get(score, score)).op is not Op.CONSTANT:
        if not isinstance(score, Variable) or (step := _last_stage(score, symbols)) is None:
            return None
        score, additions, symbol = step
        stages.append(additions)
        deciding.append(symbol)
    return NetSum(score.payload, stages[::-1], deciding[::-1])


def _last_stage(score: Variable, symbols: Symbols) -> tuple[Term, Additions, Variable] | None:
    """The earlier score, what is added to it, and where that is decided. A stage of constants adds them to zero."""
    if score in symbols.sums:
        return *symbols.sums[score], score
    if not (pieces := symbols.branches(score)):
        return None
    if rows := _rows(pieces, [Sum(ZERO, value, False) for _, value in pieces]):
        return ZERO, rows, score
    for earlier, added, is_single in sums_in(pieces[0][1]):
        if rows := _rows(pieces, [sum_on(earlier, value) for _, value in pieces]):
            return earlier, rows, score
        if isinstance(added, Variable) and len(pieces) == 1:  # the rules left their value in a token, for a later step
            values = symbols.branches(added)
            if rows := _rows(values, [Sum(earlier, value, is_single) for _, value in values]):
                return earlier, rows, added
    return None


def _rows(pieces: Sequence[Piece], sums: Sequence[Sum | None]) -> Rows | None:
    """None unless each piece adds a constant."""
    additions = [(own.addend.payload, own.is_single) for own in sums if own and own.addend.op is Op.CONSTANT]
    if not pieces or len(additions) < len(pieces):
        return None
    return Rows([(guard, addition) for (guard, _), addition in zip(pieces, additions, strict=True)])


def constant_table(score: float) -> Rows:
    return Rows([((), (score, False))])


def from_zero(start: float, tables: Sequence[Additions]) -> list[Additions]:
    """The same sum with its start folded into the first stage."""
    return [tables[0].with_start(start), *tables[1:]] if tables else [constant_table(start)]


def same_in_arrays(net: Sequence[Additions], model: Sequence[Additions]) -> set[int]:
    """The stages in which both have arrays, with the same boxes and addends. The net's are partitions."""
    alike: dict[tuple[int, int], dict[int, tuple[TabledAdditions, TabledAdditions]]] = defaultdict(dict)
    for stage, (own, other) in enumerate(zip(net, model, strict=True)):
        if isinstance(own, TabledAdditions) and isinstance(other, TabledAdditions) and own.is_single == other.is_single:
            alike[id(own.axes), id(other.axes)][stage] = own, other
    same: set[int] = set()
    for by_stage in alike.values():
        ours, theirs = zip(*by_stage.values(), strict=True)
        numbers = {symbol: axis for axis, symbol in enumerate(ours[0].axes)}
        axes = np.array([numbers[symbol] for symbol in theirs[0].axes], np.int32)
        optional = np.array([symbol.sort is not REAL for symbol in numbers])
        sides = ([(each.guards, each.addends) for each in side] for side in (ours, theirs))
        same.update(compress(by_stage, are_same_stages(*sides, axes=axes, optional=optional)))
    return same


def differences(net: Additions, model: Additions, reader: BoxReader[Variable]) -> Iterator[Term]:
    """Conditions that together hold wherever the net adds what no rule of the model does, or two of them apply."""
    if len(net.rows) == len(model.rows) and all(map(_same_row, net.rows, model.rows)):
        return
    rows = net.rows + model.rows
    boxes, rests = zip(*(reader.box(guard) for guard, _ in rows), strict=True)
    for cell in confirmed_index(boxes).cells:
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


def _same_row(first: Row, second: Row) -> bool:
    return first[1] == second[1] and len(first[0]) == len(second[0]) and all(map(is_, first[0], second[0]))
