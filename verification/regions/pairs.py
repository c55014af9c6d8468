"""Questions about two inputs that differ only in some features: monotonicity and fairness."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import product

from boosting.model.naming import position_of
from hcpn import ModelError
from hcpn.boxes.box import Box
from hcpn.boxes.intervals import common
from hcpn.boxes.spans import Span
from hcpn.support.arguments import truth_of
from hcpn.support.budget import Undecided
from hcpn.support.wording import abridged
from hcpn.terms.colours import Value
from verification.regions.answers import Example, RegionAnswer, status_of
from verification.regions.changes import Change
from verification.regions.disjuncts import where_label
from verification.regions.domain import Entries
from verification.regions.encoding import EncodedProblem
from verification.regions.grid import CellSet
from verification.regions.options import columns_of
from verification.regions.pair_search import Pairs, Steps
from verification.regions.quantities import Quantity, chosen_quantity
from verification.regions.queries import RegionQuery
from verification.regions.search import TIMEOUT, Case
from verification.regions.subject import Subject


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
    If only the last bits of the net's last steps could go against the trend, by 1e-9 at most, the claim says so.

    >>> from boosting import Channel, Ensemble, Rule
    >>> stump = [Rule([("dose", "<", 2)], -1.5), Rule([("dose", ">=", 2)], 1.0)]
    >>> model = Ensemble(["dose"], [Channel(0.0, [stump])])
    >>> monotone(model, "dose").status, monotone(model, "dose", increasing=False).witness.tolist()
    ('proved', [[0.0], [2.0]])
    """
    query, quantity = RegionQuery("monotone", net, where, missing, domain, timeout), Quantity.asked(label, probability)
    subject, increasing = query.subject, truth_of(increasing, "increasing")
    column = position_of(feature, subject.features.names)
    box = _only_box(query, [column], counts_missing=False)
    _require_order(subject, name := subject.features.names[column], box[column])

    examples: tuple[Example, ...] = ()
    trend, reason = None, None
    try:
        quantity = chosen_quantity(subject, label, probability)
        steps = Steps(Pairs(subject, [column], query.region, [quantity], timeout), column, quantity, increasing)
        if not ((trend := steps.followed_trend()) and trend.is_negligible):
            examples = steps.fall()
    except Undecided as obstacle:
        reason = str(obstacle)
        if trend:
            reason += f". Every score keeps to the trend, so no move against it exceeds {trend.slack!r}"
    forbidden = "falls" if increasing else "rises"
    statement = f"{_between(query, [column])}, the {quantity.name} never {forbidden} as that rises"
    if allowance := trend.slack if trend and trend.is_negligible else 0.0:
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
        """By symmetry, let the first input have a label that is not the last."""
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
        pairs = Pairs(subject, columns, query.region, change.quantities, timeout)
        if change.tolerance is None:
            examples, reason = pairs.refuting(cases_in(pairs.problem, pairs.cells), change), None
        else:
            examples, reason = pairs.further_apart(change.tolerance, change.quantities, change), None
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


def _only_box(query: RegionQuery, free: Sequence[int], counts_missing: bool = True) -> Box[int]:
    """Return the region's box. It must leave each free feature two values, or anything would hold of the pairs."""
    subject, (box, *others) = query.subject, query.region.boxes
    place = "region" if query.within else "domain"
    if others:
        raise ModelError("for pairs of inputs, an `or` in the region must be about one feature: ask about each part")
    for column in free if query.within or query.domain.entries else ():
        intervals, has_missing = box[column]
        if bool(has_missing and counts_missing) + sum(1 if low == high else 2 for low, high in intervals) < 2:
            raise ModelError(
                f"both inputs of a pair lie in the {place}, which leaves {subject.features.names[column]} one value: "
                f"take that feature out of the {place}"
            )
    return box
