"""An `Ensemble` as a net of three levels: the model, a channel for each score, and a module for each tree."""

from __future__ import annotations

from collections.abc import Sequence

import hcpn
from boosting import activation, signature
from boosting.ensemble import Channel, Ensemble, Rule
from boosting.guards import Guards
from hcpn import REAL, Arc, Function, Module, Net, Place, Substitution, Term, Transition, Variable
from hcpn.operators import Op
from hcpn.progress import track
from hcpn.terms import constant, make

_ADD, _MULTIPLY = Op.ADD, Op.MULTIPLY
_SCORE = hcpn.Real("SCORE")
_INPUT_FUSION_SET = "FS_GBDT"
_LABEL_KINDS = {bool: hcpn.Bool, int: hcpn.Int, float: hcpn.Real, str: hcpn.String}


def compile_ensemble(ensemble: Ensemble, sample: tuple[float, ...], compact: bool) -> Net:
    return _Compiler(ensemble, compact).net(sample)


class _Compiler:
    def __init__(self, ensemble: Ensemble, compact: bool) -> None:
        self._ensemble = ensemble
        self._compact = compact

        self._vec = signature.input_colour(ensemble)
        self._stage = hcpn.Int("STAGE", 1, 1 + max(len(channel.stages) for channel in ensemble.channels))
        self._x, self._s, self._kappa = (
            Variable("x", self._vec),
            Variable("s", _SCORE),
            Variable("kappa", self._stage),
        )
        self._guards = Guards(ensemble, self._x)
        self._eta = hcpn.val("eta", ensemble.learning_rate)

        self._input_port = Place("P_in", self._vec, port="io", fusion=_INPUT_FUSION_SET)
        self._tree_places = (
            self._input_port,
            Place("P_out", _SCORE, port="io"),
            Place("P_stage", self._stage, port="io"),
        )
        self._rule_arcs = (
            Arc("P_in", "double", self._x),
            Arc("P_out", "input", self._s),
            Arc("P_stage", "input", self._kappa),
            Arc("P_stage", "output", self._kappa + 1),
        )

    def net(self, sample: tuple[float, ...]) -> Net:
        channels = list(enumerate(self._ensemble.channels, start=1))
        scores = [Variable(f"s{c}", _SCORE) for c, _ in channels]
        trees = [(c, k, rules) for c, channel in channels for k, rules in enumerate(channel.stages, start=1)]
        modules = [
            self._top_module(scores, sample),
            *(self._channel_module(c, channel) for c, channel in channels),
            *(self._tree_module(*tree) for tree in track(trees, "Compiling trees")),
        ]
        return Net(modules, [self._vec, _SCORE, self._stage, *signature.declarations(self._ensemble, scores)])

    def _top_module(self, scores: Sequence[Variable], sample: tuple[float, ...]) -> Module:
        classes = self._ensemble.classes
        label = _LABEL_KINDS[type(classes[0]) if classes else float]("LABEL")
        decide = Function("decide", scores, activation.decision(self._ensemble, scores))
        numbers = range(1, len(scores) + 1)
        collect = [Arc(f"P_score_{c}", "input", score) for c, score in zip(numbers, scores, strict=True)]
        return Module(
            "s_GBDT",
            (
                Place("P_in", self._vec, hcpn.times(1, hcpn.term(sample, self._vec)), "in", _INPUT_FUSION_SET),
                *(Place(f"P_score_{c}", _SCORE) for c in numbers),
                Place("P_out", label, port="out"),
            ),
            (Transition("t_act", (), (*collect, Arc("P_out", "output", decide(*scores)))),),
            tuple(
                Substitution(f"t_ch_{c}", f"s_channel_{c}", (("P_in", "P_in"), ("P_result", f"P_score_{c}")))
                for c in numbers
            ),
        )

    def _channel_module(self, c: int, channel: Channel) -> Module:
        stage_count = len(channel.stages)
        finalize = Transition(
            "t_finalize",
            (self._kappa == stage_count + 1,),
            (
                Arc("P_accum", "input", self._s),
                Arc("P_stage", "input", self._kappa),
                Arc("P_result", "output", self._s),
            ),
        )
        sockets = (("P_in", "P_in"), ("P_out", "P_accum"), ("P_stage", "P_stage"))
        return Module(
            f"s_channel_{c}",
            (
                self._input_port,
                Place("P_accum", _SCORE, hcpn.times(1, channel.start)),
                Place("P_stage", self._stage, hcpn.times(1, 1)),
                Place("P_result", _SCORE, port="out"),
            ),
            (finalize,),
            tuple(Substitution(f"t_stage_{k}", f"s_DT_{c}_{k}", sockets) for k in range(1, stage_count + 1)),
        )

    def _tree_module(self, c: int, k: int, rules: Sequence[Rule]) -> Module:
        its_turn = self._kappa == k
        values = [constant(rule.value, REAL) for rule in rules]
        # Rules that do not partition the inputs stay transitions.
        if self._compact and (body := self._guards.nested_ifs(rules, values.__getitem__)) is not None:
            transitions = [self._rule(f"r_{k}", (its_turn,), Function(f"tree_{c}_{k}", [self._x], body)(self._x))]
        else:
            transitions = [
                self._rule(f"r_{k}_{i}", (its_turn, *self._guards.of(rule)), value)
                for i, (rule, value) in enumerate(zip(rules, values, strict=True), start=1)
            ]
        return Module(f"s_DT_{c}_{k}", self._tree_places, tuple(transitions))

    def _rule(self, name: str, guard: tuple[Term, ...], value: Term) -> Transition:
        new_score = make(_ADD, (self._s, make(_MULTIPLY, (self._eta, value), None, REAL)), None, REAL)  # s + eta * v
        return Transition(name, guard, (*self._rule_arcs, Arc("P_out", "output", new_score)))
