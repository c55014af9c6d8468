"""An `Ensemble` as a net of three levels: the model, a channel for each score, and a module for each tree."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import TypeVar

import numpy as np

import hcpn
from boosting.compiler import signature
from boosting.compiler.accumulators import SCORE, Accumulator, accumulators_of, score_variables
from boosting.compiler.guards import GuardItems
from boosting.model import activation
from boosting.model.ensemble import Channel, Ensemble, answer_colour, groups_of
from boosting.model.rules import Stage
from hcpn import Arc, Function, LimitError, Module, Net, Place, Substitution, Term, Transition, Variable
from hcpn.boxes.split_tree import SplitTree
from hcpn.net.modules import NORMAL_PRIORITY
from hcpn.stages.axes import axes_of
from hcpn.stages.form import RuleForm, form_of, holes
from hcpn.stages.table import RuleTable, confirm_together
from hcpn.stages.tabulation import tabulated
from hcpn.support.caching import OnDemand
from hcpn.support.progress import track

_INPUT_FUSION_SET = "FS_GBDT"

_Item = TypeVar("_Item")


def compile_ensemble(ensemble: Ensemble, sample: tuple[float, ...], compact: bool) -> Net:
    return _Compiler(ensemble, compact).net(sample)


class _Compiler:
    def __init__(self, ensemble: Ensemble, compact: bool) -> None:
        self._ensemble = ensemble
        self._compact = compact

        self._vec = signature.input_colour(ensemble)
        self._stage = hcpn.Int("STAGE", 1, 1 + max(map(len, ensemble.tables)))
        self._x, self._kappa = Variable("x", self._vec), Variable("kappa", self._stage)
        self._items = GuardItems(ensemble.features, axes_of(self._x))
        self._input_port = Place("P_in", self._vec, port="io", fusion=_INPUT_FUSION_SET)

        #: By the number of the net's channel.
        self._accumulators = dict(enumerate(accumulators_of(ensemble), start=1))
        distinct = dict.fromkeys(self._accumulators.values())
        self._forms = {own: self._form(own) for own in distinct}
        self._tree_places = {
            own: (self._input_port, Place("P_out", own.colour, port="io"), Place("P_stage", self._stage, port="io"))
            for own in distinct
        }

    def net(self, sample: tuple[float, ...]) -> Net:
        scores = score_variables(len(self._ensemble.channels))
        channels = zip(self._by_token(self._ensemble.channels), self._by_token(self._ensemble.tables), strict=True)
        modules = [
            self._top_module(scores, sample),
            *(self._channel_module(c, own, len(tables[0])) for c, (own, tables) in enumerate(channels, start=1)),
            *self._tree_modules(),
        ]
        return Net(modules, [self._vec, SCORE, self._stage, *signature.declarations(self._ensemble, scores)])

    def _by_token(self, items: Sequence[_Item]) -> list[Sequence[_Item]]:
        """From an item for each channel of the model to those of each channel of the net."""
        return [items[own.channels.start : own.channels.stop] for own in groups_of(self._ensemble)]

    def _top_module(self, scores: Sequence[Variable], sample: tuple[float, ...]) -> Module:
        label = answer_colour(self._ensemble)
        decide = Function("decide", scores, activation.decision(self._ensemble, scores))
        results = {c: self._accumulators[c].token(own) for c, own in enumerate(self._by_token(scores), start=1)}
        collect = [Arc(f"P_score_{c}", "input", result) for c, result in results.items()]
        return Module(
            "s_GBDT",
            (
                Place("P_in", self._vec, hcpn.times(1, hcpn.term(sample, self._vec)), "in", _INPUT_FUSION_SET),
                *(Place(f"P_score_{c}", self._accumulators[c].colour) for c in results),
                Place("P_out", label, port="out"),
            ),
            (Transition("t_act", (), (*collect, Arc("P_out", "output", decide(*scores)))),),
            tuple(
                Substitution(f"t_ch_{c}", f"s_channel_{c}", (("P_in", "P_in"), ("P_result", f"P_score_{c}")))
                for c in results
            ),
        )

    def _channel_module(self, c: int, channels: Sequence[Channel], stage_count: int) -> Module:
        accumulator = self._accumulators[c]
        finalize = Transition(
            "t_finalize",
            (self._kappa == stage_count + 1,),
            (
                Arc("P_accum", "input", accumulator.taken),
                Arc("P_stage", "input", self._kappa),
                Arc("P_result", "output", accumulator.finished(channels)),
            ),
        )
        (start,) = accumulator.constants([[channel.start] for channel in channels])
        sockets = (("P_in", "P_in"), ("P_out", "P_accum"), ("P_stage", "P_stage"))
        return Module(
            f"s_channel_{c}",
            (
                self._input_port,
                Place("P_accum", accumulator.colour, hcpn.times(1, start)),
                Place("P_stage", self._stage, hcpn.times(1, 1)),
                Place("P_result", accumulator.colour, port="out"),
            ),
            (finalize,),
            tuple(Substitution(f"t_stage_{k}", f"s_DT_{c}_{k}", sockets) for k in range(1, stage_count + 1)),
        )

    def _tree_modules(self) -> Iterator[Module]:
        tables = {
            (c, k): self._table(self._accumulators[c], k, stages)
            for c, channels in enumerate(self._by_token(self._ensemble.tables), start=1)
            for k, stages in enumerate(zip(*channels, strict=True), start=1)
        }
        if self._compact:
            confirm_together(tables.values())
        for (c, k), table in track(tables.items(), "Compiling trees"):
            accumulator = self._accumulators[c]
            name, places = f"s_DT_{c}_{k}", self._tree_places[accumulator]
            if self._compact and (calling := self._arcs_calling(accumulator, f"tree_{c}_{k}", table)):
                yield tabulated(Module(name, places, [Transition(f"r_{k}", self._kappa == k, calling)]))
            else:
                table.written = self._items.of_sets(table.guards)
                yield Module(name, places, table)

    def _table(self, accumulator: Accumulator, k: int, stages: Sequence[Stage]) -> RuleTable:
        """`stages` has the tree once for each component of the score."""
        guards = stages[0].guards
        values = stages[0].values[:, None] if len(stages) == 1 else np.column_stack([own.values for own in stages])
        names = OnDemand(len(guards), partial(_rule_name, k))
        return RuleTable(self._forms[accumulator], k, names, guards, values, {})

    def _form(self, accumulator: Accumulator) -> RuleForm:
        form = form_of(self._arcs_adding(accumulator, accumulator.token(holes(accumulator.width))), NORMAL_PRIORITY)
        assert form is not None
        return form

    def _arcs_calling(self, accumulator: Accumulator, name: str, table: RuleTable) -> tuple[Arc, ...] | None:
        """None if the rules must stay transitions: they do not partition the inputs, or are too deep for a term."""
        leaves = accumulator.constants(table.values.T.tolist())
        for tree in _trees_of(table):
            with suppress(LimitError, RecursionError):
                function = Function(name, [self._x], self._items.nested_ifs(tree, leaves))
                return self._arcs_adding(accumulator, function(self._x))
        return None

    def _arcs_adding(self, accumulator: Accumulator, leaf: Term) -> tuple[Arc, ...]:
        return (
            Arc("P_in", "double", self._x),
            Arc("P_out", "input", accumulator.taken),
            Arc("P_stage", "input", self._kappa),
            Arc("P_stage", "output", self._kappa + 1),
            Arc("P_out", "output", accumulator.plus(leaf)),
        )


def _trees_of(table: RuleTable) -> Iterator[SplitTree]:
    """Trees that lead each input to its one rule: the table's own, and then a searched one, which has no dead branch,
    may be shallower, and exists for more partitions."""
    if table.dead_rows is not None and not table.dead_rows.any():
        yield table.split_tree
    if searched := table.guards.with_searched_tree(table.form.axes.optional).tree:
        yield searched


def _rule_name(k: int, row: int) -> str:
    return f"r_{k}_{row + 1}"
