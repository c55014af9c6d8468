"""An `Ensemble` as a net of three levels: the model, a channel for each score, and a module for each tree."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from functools import cache

import hcpn
from boosting import activation, signature
from boosting.conditions import Condition
from boosting.ensemble import Channel, Ensemble, Rule
from hcpn import REAL, Arc, Function, Module, Net, Place, Substitution, Term, Transition, Variable
from hcpn.operators import Op
from hcpn.progress import track
from hcpn.structure.boxes import Box, narrow
from hcpn.structure.guard_index import GuardIndex, Node
from hcpn.structure.spans import span_of
from hcpn.terms import constant, make
from hcpn.thresholds import presence_test, threshold_test

_ADD, _MULTIPLY = Op.ADD, Op.MULTIPLY
_SCORE = hcpn.Real("SCORE")
_INPUT_FUSION_SET = "FS_GBDT"
_LABEL_KINDS = {bool: hcpn.Bool, int: hcpn.Int, float: hcpn.Real, str: hcpn.String}
#: How each operator tests a number, and whether a missing value passes.
_MEANINGS = {"<=": (Op.LE, False), ">": (Op.GT, False), "<= or missing": (Op.LE, True), "> or missing": (Op.GT, True)}


def compile_ensemble(ensemble: Ensemble, sample: tuple[float, ...], compact: bool) -> Net:
    return _Compiler(ensemble, compact).net(sample)


def box_of(rule: Rule, may_be_missing: Collection[str]) -> Box[str] | None:
    """The inputs that a rule applies to, by feature; None if there are none."""
    box: Box[str] = {}
    for feature, operator, threshold in rule.conditions:
        op, passes_missing = _MEANINGS[operator]
        if not narrow(box, feature, span_of(op, threshold, passes_missing if feature in may_be_missing else None)):
            return None
    return box


def guard_item(condition: Condition, value: Term) -> Term:
    """A condition on the term that holds its feature."""
    op, passes_missing = _MEANINGS[condition.operator]
    if condition.threshold == math.inf and value.sort is not REAL and passes_missing == (op is Op.GT):
        return presence_test(value, is_missing=passes_missing)
    return threshold_test(value, op, condition.threshold, passes_missing)


class _Compiler:
    def __init__(self, ensemble: Ensemble, compact: bool) -> None:
        self._ensemble = ensemble
        self._compact = compact
        self._may_be_missing = frozenset(ensemble.may_be_missing)
        self._test = cache(self._new_test)

        self._vec = signature.input_colour(ensemble)
        self._stage = hcpn.Int("STAGE", 1, 1 + max(len(channel.stages) for channel in ensemble.channels))
        self._x, self._s, self._kappa = (
            Variable("x", self._vec),
            Variable("s", _SCORE),
            Variable("kappa", self._stage),
        )
        self._values = {feature: self._x[position] for position, feature in enumerate(ensemble.features)}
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
        # Nested ifs would hide a gap or an overlap, so rules that do not partition the inputs stay transitions.
        if self._compact and (index := GuardIndex([box_of(rule, self._may_be_missing) for rule in rules])).is_partition:
            tree = Function(f"tree_{c}_{k}", [self._x], self._nested_ifs(index.root, rules))
            transitions = [self._rule(f"r_{k}", (its_turn,), tree(self._x))]
        else:
            transitions = [
                self._rule(
                    f"r_{k}_{i}",
                    (its_turn, *map(self._test, rule.conditions)),
                    constant(rule.value, REAL),
                )
                for i, rule in enumerate(rules, start=1)
            ]
        return Module(f"s_DT_{c}_{k}", self._tree_places, tuple(transitions))

    def _rule(self, name: str, guard: tuple[Term, ...], value: Term) -> Transition:
        new_score = make(_ADD, (self._s, make(_MULTIPLY, (self._eta, value), None, REAL)), None, REAL)  # s + eta * v
        return Transition(name, guard, (*self._rule_arcs, Arc("P_out", "output", new_score)))

    def _new_test(self, condition: Condition) -> Term:
        return guard_item(condition, self._values[condition.feature])

    def _nested_ifs(self, node: Node[str], rules: Sequence[Rule], first: int = 0, last: int | None = None) -> Term:
        """The value under the children `first` to `last` of a node of the guard index."""
        if node.axis is None:
            return hcpn.term(rules[node.members[0]].value)
        last = len(node.cuts) if last is None else last
        if first == last:
            return self._nested_ifs(node.children[first], rules)
        middle = (first + last) // 2
        is_missing_below = node.missing is not None and first <= node.missing <= middle
        return hcpn.if_(
            self._test(Condition(node.axis, "<= or missing" if is_missing_below else "<=", node.cuts[middle])),
            self._nested_ifs(node, rules, first, middle),
            self._nested_ifs(node, rules, middle + 1, last),
        )
