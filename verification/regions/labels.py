"""Which labels the inputs of a region get."""

from __future__ import annotations

from hcpn.support.budget import Clock, Undecided
from hcpn.terms.colours import Value
from verification.regions.answers import Example, ReachableLabels, RegionAnswer, status_of
from verification.regions.domain import Entries, Region
from verification.regions.options import label_among
from verification.regions.queries import RegionQuery
from verification.regions.search import TIMEOUT, Case
from verification.regions.solver import Decision
from verification.regions.subject import Subject
from verification.regions.witnesses import require_inside, with_whole_categories

_FOR_REGRESSORS = "score_range (hcpn range) gives its least and greatest score"


def never(
    net: object,
    label: Value,
    where: str | None = None,
    *,
    domain: Entries | None = None,
    missing: bool = True,
    timeout: float = TIMEOUT,
) -> RegionAnswer:
    """Prove that no input in a region gets a label, or find one that does.

    `net` is a net, a model, or a file of either. `where` is the region, by default every input. `domain` has the
    values that features really take, such as `{"age": {"min": 18, "integer": True}}`. Without `missing`, no input
    with a missing value counts. After `timeout` seconds the answer is `unknown`.

    >>> from boosting import Channel, Ensemble, Rule
    >>> stump = [Rule([("age", "<", 65)], -1.0), Rule([("age", ">=", 65)], 1.0)]
    >>> never(Ensemble(["age"], [Channel(0.0, [stump])], classes=["no", "yes"]), "yes", "18 <= age < 65").status
    'proved'
    """
    query = RegionQuery("never", net, where, missing, domain, timeout)
    subject, region = query.subject, query.region
    if subject.classes:
        label = label_among(label, subject.classes)
    try:
        label, clock = label_among(label, subject.labels(_FOR_REGRESSORS)), Clock(timeout)
        subject.solver.require_no_fault(subject.cell_sets(region), clock)
        examples, reason = _example_of(subject, label, region, clock), None
    except Undecided as obstacle:
        examples, reason = (), str(obstacle)
    question = query.question(f"No {query.input}{query.within} gets the label {label!r}", label=label)
    return RegionAnswer(question, status_of(examples, reason), examples, reason)


def reachable_labels(
    net: object,
    where: str | None = None,
    *,
    domain: Entries | None = None,
    missing: bool = True,
    timeout: float = TIMEOUT,
) -> ReachableLabels:
    """The labels that inputs in a region get, each with an example. It is `proved` if the list is complete.

    The arguments are those of `never`, and `timeout` is for each label.

    >>> from boosting import Channel, Ensemble, Rule
    >>> stump = [Rule([("age", "<", 65)], -1.0), Rule([("age", ">=", 65)], 1.0)]
    >>> answer = reachable_labels(Ensemble(["age"], [Channel(0.0, [stump])], classes=["no", "yes"]), "age > 70")
    >>> answer.labels, answer.excluded
    (('yes',), ('no',))
    """
    query = RegionQuery("reachable_labels", net, where, missing, domain, timeout)
    subject, region = query.subject, query.region
    question = query.question(f"The labels of every {query.input}{query.within}")
    try:
        labels = subject.labels(_FOR_REGRESSORS)
        subject.solver.require_no_fault(subject.cell_sets(region), Clock(timeout))
    except Undecided as obstacle:
        return ReachableLabels(question, "unknown", reason=str(obstacle), undecided=tuple(subject.classes or ()))
    found, reasons = {}, {}
    for label in labels:
        try:
            found[label] = _example_of(subject, label, region, Clock(timeout))
        except Undecided as obstacle:
            reasons[label] = str(obstacle)
    return ReachableLabels(
        question,
        "unknown" if reasons else "proved",
        tuple(example for examples in found.values() for example in examples),
        next(iter(reasons.values()), None),
        excluded=tuple(label for label, examples in found.items() if not examples),
        undecided=tuple(reasons),
    )


def _example_of(subject: Subject, label: Value, region: Region, clock: Clock) -> tuple[Example, ...]:
    def has_label(decision: Decision) -> bool:
        return bool(decision.prediction == label)

    goals = subject.solver.goals_for(label, True)
    cases = (Case(goal, cells) for cells in subject.cell_sets(region) for goal in goals)
    if (rows := subject.solver.find(cases, has_label, clock)) is None:
        return ()
    require_inside(rows := with_whole_categories(subject, rows, region), region)
    return subject.replayed(rows, has_label)
