"""Merging several ensembles over the same features into one, which decides from the scores of them all."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import Any

from boosting.model import activation, responses
from boosting.model.bindings import Bindings
from boosting.model.ensemble import Ensemble, Group, Label, groups_of, has_probabilities
from boosting.model.recoding import unified
from hcpn import REAL, Function, Term, Variable
from hcpn.support.errors import ModelError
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
        self.members = unified(members)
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

    def ensemble(
        self, answer: Term, classes: Sequence[Label] | None = None, probabilities: Sequence[Term] | Term | None = None
    ) -> Ensemble:
        """The merged ensemble. Its answer, and the probability of each class, are terms in `scores`."""
        scores = [score for own in self.scores for score in own]
        groups = [
            group._replace(channels=channels[group.channels.start : group.channels.stop])
            for member, channels in zip(self.members, self.channels, strict=True)
            for group in groups_of(member)
        ]
        return _with_groups(
            self.members[0],
            groups,
            channels=[channel for member in self.members for channel in member.channels],
            classes=classes,
            decide=Function("verdict", scores, answer),
            probability=None
            if probabilities is None
            else Function("chances", scores, probabilities if isinstance(probabilities, Term) else list(probabilities)),
        )


def part_of(ensemble: Ensemble, channels: range) -> Ensemble:
    """The channels of one member of a merged ensemble. Only its scores mean anything."""
    groups = [
        group._replace(channels=range(group.channels.start - channels.start, group.channels.stop - channels.start))
        for group in groups_of(ensemble)
        if group.channels.start in channels
    ]
    scores = [Variable(f"s{channel}", REAL) for channel in channels]
    own, decide = [ensemble.channels[channel] for channel in channels], Function("first", scores, scores[0])
    return _with_groups(ensemble, groups, channels=own, classes=None, decide=decide, probability=None)


def _with_groups(ensemble: Ensemble, groups: Sequence[Group], **changes: Any) -> Ensemble:
    """An ensemble with other channels. It has `groups` only if the three plain fields cannot describe them."""
    channels, rate, is_single = groups[0]
    is_uniform = len(groups) == 1 or all(len(own.channels) == 1 and own[1:] == (rate, is_single) for own in groups)
    if is_uniform:
        changes.update(learning_rate=rate, float32=is_single, joint=len(channels) > 1, groups=())
    else:
        changes.update(learning_rate=1.0, float32=False, joint=False, groups=groups)
    return replace(ensemble, link="logit", float32_probabilities=False, margins=None, source=None, **changes)


def _applied(function: Function, name: str, scores: Sequence[Variable]) -> Term:
    """A call of the function under another name, or just the score or constant that it gives."""
    is_trivial = function.body.op in (Op.VARIABLE, Op.CONSTANT)
    return called(function, scores) if is_trivial else Function(name, function.parameters, function.body)(*scores)
