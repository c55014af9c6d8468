"""Merging several ensembles over the same features into one, which decides from the scores of them all."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import Any

import hcpn
from boosting.model import activation, responses
from boosting.model.bindings import Bindings
from boosting.model.ensemble import ROUNDED_TIES, Channel, Ensemble, Group, Label, groups_of, has_probabilities
from boosting.model.recoding import unified
from hcpn import REAL, Function, Term, Variable
from hcpn.net.intakes import Intake
from hcpn.support.errors import ModelError
from hcpn.symbolic.simplify import Simplifier
from hcpn.symbolic.unrolling import called
from hcpn.terms.operators import Op


class Committee:
    """The channels of some members side by side, and what each member makes of its own scores, as terms.

    >>> from boosting import Channel, Rule
    >>> committee = Committee([Ensemble(["x"], [Channel(start, [[Rule([], 1.0)]])]) for start in (0.0, 2.0)])
    >>> committee.channels
    [range(0, 1), range(1, 2)]
    >>> committee.ensemble((committee.answer(0) + committee.answer(1)) / 2.0).decide.apply(1.0, 3.0)
    2.0
    """

    def __init__(self, members: Sequence[Ensemble]) -> None:
        self.members = _with_one_convention(unified(members))
        #: The members' exceptions, but for rounded ties, which votes and probabilities follow.
        self.exceptions = frozenset[str]().union(*(own.exceptions for own in members)) - {ROUNDED_TIES}
        ends = list(accumulate((len(own.channels) for own in members), initial=0))
        #: For each member, its channels in the merged ensemble, and the variables for their scores.
        self.channels = [range(first, end) for first, end in pairwise(ends)]
        self.scores = [[Variable(f"s{channel + 1}", REAL) for channel in own] for own in self.channels]

    def answer(self, member: int) -> Term:
        """A member's label, or its value."""
        return _applied(activation.decision_function(self.members[member]), "member", self.scores[member])

    def probabilities(self, member: int) -> list[Term]:
        """A member's probability of each of its classes, with the bits of the library's `predict_proba`."""
        own = self.members[member]
        if not has_probabilities(own):
            raise ModelError(f"member {member + 1} of this model gives no probabilities")
        scores, bindings = [Variable(f"s{channel}", REAL) for channel in range(len(own.channels))], Bindings()
        columns = map(bindings.closed, responses.probabilities(own, scores, bindings))
        return [_applied(Function("chance", scores, column), "chance", self.scores[member]) for column in columns]

    def margins(self, member: int) -> list[Term]:
        """The columns of a member's `decision_function`."""
        return responses.margins(self.members[member], self.scores[member])

    def vote(self, member: int, label: Label, cast: float, withheld: float) -> Term:
        """`cast` where a member's answer is the label, and elsewhere `withheld`."""

        def weight(answer: Term) -> Term:
            return Simplifier({})[hcpn.if_(answer == label, cast, withheld)]

        own = self.members[member]
        function = responses.likeliest(own) if ROUNDED_TIES in own.exceptions else activation.decision_function(own)
        return _applied(_composed(weight, function), "vote", self.scores[member])

    def function(self, name: str, body: Sequence[Term] | Term) -> Function:
        """A function of all the scores."""
        return Function(name, [score for own in self.scores for score in own], body)

    def ensemble(
        self, answer: Term, classes: Sequence[Label] | None = None, probabilities: Sequence[Term] | Term | None = None
    ) -> Ensemble:
        """The merged ensemble. Its answer, and the probability of each class, are terms in `scores`."""
        groups = [
            group._replace(channels=channels[group.channels.start : group.channels.stop])
            for member, channels in zip(self.members, self.channels, strict=True)
            for group in groups_of(member)
        ]
        return with_channels(
            self.members[0],
            [channel for member in self.members for channel in member.channels],
            groups,
            classes=classes,
            exceptions=self.exceptions,
            decide=self.function("verdict", answer),
            probability=None if probabilities is None else self.function("chances", probabilities),
            link="none" if probabilities is None else "logit",
        )


def with_channels(ensemble: Ensemble, channels: Sequence[Channel], groups: Sequence[Group], **changes: Any) -> Ensemble:
    """An ensemble with other channels. It has `groups` only if the three plain fields cannot describe them."""
    first, rate, is_single = groups[0]
    is_uniform = len(groups) == 1 or all(len(own.channels) == 1 and own[1:] == (rate, is_single) for own in groups)
    if is_uniform:
        changes.update(learning_rate=rate, float32=is_single, joint=len(first) > 1, groups=())
    else:
        changes.update(learning_rate=1.0, float32=False, joint=False, groups=groups)
    return replace(ensemble, channels=channels, float32_probabilities=False, margins=None, source=None, **changes)


def _applied(function: Function, name: str, scores: Sequence[Variable]) -> Term:
    """A call of the function under another name, or just the score or constant that it gives."""
    is_trivial = function.body.op in (Op.VARIABLE, Op.CONSTANT)
    return called(function, scores) if is_trivial else Function(name, function.parameters, function.body)(*scores)


def _composed(last: Callable[[Term], Term], function: Function) -> Function:
    """The function with `last` applied to each of its results. Inlining its calls would repeat shared values."""

    def mapped(body: Term) -> Term:
        if body.op is Op.CALL:
            return _composed(last, body.payload)(*body.args)
        if body.op is Op.IF:
            return hcpn.if_(body.args[0], *map(mapped, body.args[1:]))
        return last(body)

    return Function(function.name, function.parameters, mapped(function.body))


def _with_one_convention(members: Sequence[Ensemble]) -> list[Ensemble]:
    """The members, all reading data as the strictest of their libraries does."""
    conventions = {member.conventions for member in members}
    if len(conventions) == 1:
        return list(members)
    if "xgboost" not in conventions:
        return [replace(member, conventions="plain") for member in members]
    # An absent entry of a sparse matrix is missing to XGBoost, and 0 to the others.
    first = members[0]
    others = {feature: Intake() for feature in first.features if feature not in first.categories}
    intakes = {feature: replace(own, needs_dense=True) for feature, own in {**others, **first.intakes}.items()}
    return [replace(member, conventions="xgboost", intakes=intakes) for member in members]
