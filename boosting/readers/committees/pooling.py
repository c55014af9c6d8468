"""Adding up what the members contribute, in the library's order, in as few channels as that allows."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any

import numpy as np

from boosting.model import activation
from boosting.model.arithmetic import DOUBLE, SINGLE
from boosting.model.committee import Committee, with_channels
from boosting.model.ensemble import Channel, Ensemble, Group, Label, groups_of
from boosting.model.scoring import scores_by_rule
from boosting.readers import outputs
from hcpn import REAL, Function, LimitError, Term, Variable
from hcpn.support.arrays import Reals
from hcpn.terms.operators import Op

#: Each addition in `decide` makes a term deeper, and there is a limit to that.
MAX_ADDENDS = 150


@dataclass(frozen=True)
class Pool:
    """Some totals. Each is the sum of an addend of each member, over the divisor."""

    committee: Committee
    #: For each member, a term in its scores for each total.
    addends: Sequence[Sequence[Term]]
    divisor: float
    #: Whether the library adds and divides in float32.
    is_single: bool = False
    #: The members that each job adds up, before the jobs' sums are added. By default there is one job.
    jobs: Sequence[range] = ()
    #: Whether something else needs the members' own scores.
    keeps_channels: bool = False

    @cached_property
    def channel_jobs(self) -> Sequence[range]:
        """The trees of each of the net's channels, if each member is one tree. Otherwise the members keep their own."""
        members = self.committee.members
        are_trees = all(len(groups_of(own)) == len(own.tables[0]) == 1 for own in members)
        if self.keeps_channels or self.is_single or not are_trees:
            return []
        is_order_fixed = any(len(job) > 1 for job in self.jobs[1:]) and not adds_exactly(self._leaves)
        return self.jobs if is_order_fixed else [range(len(members))]

    def ensemble(
        self, classes: Sequence[Label] | None = None, decide: Function | None = None, chances: Function | None = None
    ) -> Ensemble:
        """The model whose `decide` and `probability` are these functions of the totals. None is as in `Ensemble`."""
        jobs = self.channel_jobs
        if len(jobs) == 1:
            link = "none" if classes is not None and chances is None else "logit"
            mean = outputs.mean_of(self.divisor)
            return self._sums(jobs[0], mean, classes=classes, decide=decide, probability=chances, link=link)
        if jobs:
            scores = [Variable(f"s{total}", REAL) for total in range(len(self.addends[0]))]
            committee = Committee([self._sums(job, None, decide=Function("first", scores, scores[0])) for job in jobs])
            totals = self._totals(committee.scores, ())
        else:
            committee, totals = self.committee, self.totals()
        if decide is None and classes is not None:
            scores = [Variable(f"total{number}", REAL) for number in range(1, len(totals) + 1)]
            decide = Function("first_greatest", scores, activation.first_greatest(scores, classes))
        answer = decide(*totals) if decide else totals[0]
        return committee.ensemble(answer, classes, chances(*totals) if chances else None)

    def totals(self) -> list[Term]:
        """The totals as terms in the members' own scores."""
        return self._totals(self.addends, self.jobs)

    def _totals(self, addends: Sequence[Sequence[Term]], jobs: Sequence[range]) -> list[Term]:
        if len(addends) > MAX_ADDENDS:
            raise LimitError(
                f"the model adds up {len(addends):,} members or jobs, each with scores of its own, "
                f"and a net holds at most {MAX_ADDENDS}: only single trees may be more"
            )
        rounded = (SINGLE if self.is_single else DOUBLE).rounded

        def added(terms: Iterable[Term]) -> Term:
            return reduce(lambda total, term: rounded(total + term), terms)

        columns, jobs = zip(*addends, strict=True), jobs or [range(len(addends))]
        sums = [added(added(column[member] for member in job) for job in jobs) for column in columns]
        return sums if self.divisor == 1.0 else [rounded(total / self.divisor) for total in sums]

    def _sums(self, job: range, finish: Function | None, **fields: Any) -> Ensemble:
        """The trees of a job, with their addends in their leaves."""
        trees = [(self.committee.members[member].tables[0][0], self._leaves[member]) for member in job]
        channels = [
            Channel(0.0, [replace(stage, values=leaves[total]) for stage, leaves in trees], finish=finish)
            for total in range(len(self.addends[0]))
        ]
        fields = {
            "classes": None,
            "probability": None,
            "link": "none",
            "exceptions": self.committee.exceptions,
            **fields,
        }
        return with_channels(self.committee.members[0], channels, [Group(range(len(channels)), 1.0, False)], **fields)

    @cached_property
    def _leaves(self) -> list[Reals]:
        """For each member, a row of its rules' addends for each total."""
        return list(map(_tabulated, self.committee.members, self.committee.scores, self.addends))


def adds_exactly(addends: Sequence[Reals]) -> bool:
    """Whether no sum of one number from each array is rounded, so that their order does not matter."""
    _, exponent = np.frexp(sum(abs(own).max() for own in addends))
    return not any(np.fmod(own, np.ldexp(1.0, exponent - 52)).any() for own in addends)


def have_single_values(committee: Committee) -> bool:
    """Whether the library holds the values of all the members in float32, as XGBoost does."""

    def is_single(value: Term, member: Ensemble) -> bool:
        while value.op is Op.CALL:
            value = value.payload.body
        return value.op is Op.TO_SINGLE or (value.op is Op.VARIABLE and member.float32)

    return all(is_single(committee.answer(number), member) for number, member in enumerate(committee.members))


def _tabulated(tree: Ensemble, scores: Sequence[Variable], addends: Sequence[Term]) -> Reals:
    leaves = scores_by_rule(tree)
    columns: dict[Term, Reals] = dict(zip(scores, leaves.T, strict=True))
    if computed := [addend for addend in addends if addend not in columns]:
        distinct, which = np.unique(leaves, axis=0, return_inverse=True)
        function = Function("addends", scores, computed)
        values = np.array([function.apply(*row) for row in distinct.tolist()])
        columns.update(zip(computed, values[which.ravel()].T, strict=True))
    return np.array([columns[addend] for addend in addends])
