"""Questions about two inputs that differ only in some features: monotonicity and fairness."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise, product

import numpy as np

from boosting.model.naming import position_of
from hcpn import ModelError
from hcpn.boxes.box import Box
from hcpn.boxes.intervals import common
from hcpn.boxes.spans import Span
from hcpn.support.arguments import truth_of
from hcpn.support.budget import Clock, Undecided
from hcpn.support.wording import abridged
from hcpn.terms.colours import Value
from verification.regions.answers import Example, RegionAnswer, status_of
from verification.regions.changes import Change
from verification.regions.disjuncts import where_label
from verification.regions.domain import Entries, Region
from verification.regions.encoding import EncodedProblem
from verification.regions.grid import CellSet
from verification.regions.nonlinear.goals import rounding_allowance
from verification.regions.options import columns_of
from verification.regions.quantities import Quantity, chosen_quantity
from verification.regions.queries import RegionQuery
from verification.regions.search import TIMEOUT, Case
from verification.regions.solver import Decision, Predicate
from verification.regions.subject import Subject
from verification.regions.witnesses import OUTSIDE_THE_QUESTION, require_pair, with_whole_categories

#: Where `monotone` allows for rounding, it shows no smaller fall than this as a witness.
_NOISE = 1e-12


def monotone(
    net: object,
    feature: str,
    where: str | None = None,
    *,
    increasing: bool = True,
    label: Value = None,
    probability: bool = False,
    domain: Entries | None = None,
    missing: bool = True,
    timeout: float = TIMEOUT,
) -> RegionAnswer:
    """Prove that the raw score never falls as a feature rises, or, unless `increasing`, that it never rises.

    Both rows of a pair lie in the region. The witness has the lower value first. See `score_range` for the rest.
    Where rounding in the net's last steps could go against the trend, the claim says by how much.

    >>> from boosting import Channel, Ensemble, Rule
    >>> stump = [Rule([("dose", "<", 2)], -1.5), Rule([("dose", ">=", 2)], 1.0)]
    >>> model = Ensemble(["dose"], [Channel(0.0, [stump])])
    >>> monotone(model, "dose").status, monotone(model, "dose", increasing=False).witness.tolist()
    ('proved', [[0.0], [2.0]])
    """
    query, quantity = RegionQuery("monotone", net, where, missing, domain, timeout), Quantity.asked(label, probability)
    subject, increasing = query.subject, truth_of(increasing, "increasing")
    column = position_of(feature, subject.features.names)
    box = _only_box(query, [column])
    _require_order(subject, name := subject.features.names[column], box[column])

    def cases_in(problem: EncodedProblem, cells: CellSet) -> list[Case]:
        """Make a case for each two adjacent cells, which suffices for monotonicity. The first input scores more."""
        greater, less = (quantity.term_in(problem, copy) for copy in (0, 1))
        goal = problem.goal_of_lead(greater - less > noise if noise else greater > less, greater, allowance)
        one, other = problem.grid.ends[problem.axes[:, column]].tolist()
        steps = pairwise(np.flatnonzero(cells.allowed[one : problem.grid.missing[column]]).tolist())
        return [Case(goal, cells, (one + a, other + b) if order > 0 else (one + b, other + a)) for a, b in steps]

    def falls(one: Decision, other: Decision) -> bool:
        return quantity.unsigned(one) - quantity.unsigned(other) > noise

    allowance = 0.0
    try:
        quantity, single = chosen_quantity(subject, label, probability), subject.solver.problem
        allowance = rounding_allowance(quantity.term_in(single), single.structure)
        noise = min(allowance, _NOISE)
        order = 1 if increasing == (quantity.sign > 0) else -1  # 1 if it is the net's own score that must not fall
        examples, reason = _pair(subject, [column], query.region, [quantity], cases_in, falls, timeout)[::order], None
        if examples and not examples[0].row[column] < examples[1].row[column]:
            raise Undecided(OUTSIDE_THE_QUESTION)
    except Undecided as obstacle:
        examples, reason = (), str(obstacle)
    forbidden = "falls" if increasing else "rises"
    statement = f"{_between(query, [column])}, the {quantity.name} never {forbidden} as that rises"
    if allowance := 0.0 if examples else allowance:
        statement += f", except by at most {allowance!r}, which is left for rounding"
    arguments = {"label": quantity.label} | ({"allowance": allowance} if allowance else {})
    question = query.question(statement, quantity.kind, feature=name, increasing=increasing, **arguments)
    return RegionAnswer(question, status_of(examples, reason), examples, reason)


def fair(
    net: object,
    features: str | Iterable[str],
    where: str | None = None,
    *,
    tolerance: float | None = None,
    probability: bool = False,
    domain: Entries | None = None,
    missing: bool = True,
    timeout: float = TIMEOUT,
) -> RegionAnswer:
    """Prove that changing only some features never changes the label, or a raw score by more than `tolerance`.

    With `probability`, the tolerance is on that of a class. Both rows of a pair lie in the region, and agree on all
    other features. See `never` for the rest.

    >>> from boosting import Channel, Ensemble, Rule
    >>> by_pay = [Rule([("pay", "<", 30)], -1.0), Rule([("pay", ">=", 30)], 1.0)]
    >>> by_sex = [Rule([("sex", "<", 1)], -0.25), Rule([("sex", ">=", 1)], 0.25)]
    >>> model = Ensemble(["pay", "sex"], [Channel(0.0, [by_pay, by_sex])], classes=["no", "yes"])
    >>> fair(model, "sex").status, fair(model, "sex", tolerance=0.4).status
    ('proved', 'violated')
    """
    query, change = RegionQuery("fair", net, where, missing, domain, timeout), Change(tolerance, probability)
    subject = query.subject
    columns = columns_of(features, subject.features.names)
    if not columns:
        raise ModelError("fair needs at least one feature that may change")

    def cases_in(problem: EncodedProblem, cells: CellSet) -> Iterable[Case]:
        """By symmetry, let the first input have the greater score, or a label that is not the last."""
        if (most := change.tolerance) is not None:
            reals = [(own.term_in(problem, 0), own.term_in(problem, 1)) for own in change.quantities]
            return [Case(problem.goal_of_lead(one - other > most, one, most), cells) for one, other in reals]
        first, second = (outputs.ways for outputs in problem.outputs)
        return (
            Case(problem.goal(ours + theirs), cells)
            for own in (subject.solver.labels or [])[:-1]
            for ours, theirs in product(
                where_label(first, own, True, problem.structure), where_label(second, own, False, problem.structure)
            )
        )

    _only_box(query, columns)
    names = [subject.features.names[column] for column in columns]
    change = change.on(subject)
    try:
        if change.obstacle:
            raise Undecided(change.obstacle)
        examples, reason = _pair(subject, columns, query.region, change.quantities, cases_in, change, timeout), None
    except Undecided as obstacle:
        examples, reason = (), str(obstacle)
    statement = f"{_between(query, columns)}, nothing changes {change.text}"
    question = query.question(statement, change.kind, features=names, tolerance=change.tolerance)
    return RegionAnswer(question, status_of(examples, reason), examples, reason)


def _require_order(subject: Subject, name: str, span: Span) -> None:
    if subject.features.categories.get(name):
        raise ModelError(f"the categories of {name} have no order: fair tells whether they matter")
    intake = subject.features.intakes.get(name)
    if intake and intake.takes_unseen and common(span[0], intake.doubles_of([len(intake.categories)])):
        known = abridged(map(repr, intake.categories))
        raise ModelError(
            f"the model encodes {name} as categories, and an unseen one has no place in their order: "
            f"ask about the known ones, with the region {name} in {{{known}}}"
        )


def _between(query: RegionQuery, free: Sequence[int]) -> str:
    names = ", ".join(query.subject.features.names[column] for column in free)
    return f"Between two {query.input}s{query.within and f', both{query.within},'} that differ only in {names}"


def _only_box(query: RegionQuery, free: Sequence[int]) -> Box[int]:
    subject, (box, *others) = query.subject, query.region.boxes
    place = "region" if query.within else "domain"
    if others:
        raise ModelError("for pairs of inputs, an `or` in the region must be about one feature: ask about each part")
    for column in free if query.within or query.domain.entries else ():
        intervals, has_missing = box[column]
        if bool(has_missing) + sum(1 if low == high else 2 for low, high in intervals) < 2:
            raise ModelError(
                f"both inputs of a pair lie in the {place}, which leaves {subject.features.names[column]} one value: "
                f"take that feature out of the {place}"
            )
    return box


def _pair(
    subject: Subject,
    free: Sequence[int],
    region: Region,
    compared: Sequence[Quantity],
    cases_in: Callable[[EncodedProblem, CellSet], Iterable[Case]],
    refutes: Predicate,
    timeout: float,
) -> tuple[Example, ...]:
    """Return two inputs that refute a claim, or none if it holds."""
    solver, clock, (box,) = subject.solver, Clock(timeout), region.boxes
    is_linear = all(solver.problem.forms[own.term_in(solver.problem)] for own in compared)
    problem = EncodedProblem(solver.program, free, box, with_losses=not is_linear)
    cases = cases_in(problem, problem.grid.within(box, region.integers, subject.preferred))
    solver.require_no_fault(subject.cell_sets(region), clock)
    if (rows := solver.find(cases, refutes, clock, problem)) is None:
        return ()
    require_pair(rows := with_whole_categories(subject, rows, region), region, free)
    return subject.replayed(rows, refutes)
