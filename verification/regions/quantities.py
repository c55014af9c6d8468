"""The number that a question is about: a raw score, the probability of a class, its votes, or a regressor's value."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import Literal, NamedTuple, TypeAlias

from hcpn import REAL, ModelError, Term, Variable
from hcpn.support.arguments import truth_of
from hcpn.support.budget import Undecided
from hcpn.support.wording import abridged
from hcpn.symbolic.simplify import Simplifier, simple, substitute
from hcpn.symbolic.unrolling import called
from hcpn.terms.colours import Value
from hcpn.terms.evaluation import evaluate
from hcpn.terms.operators import Op
from verification.regions.disjuncts import argmax_of
from verification.regions.encoding import EncodedProblem
from verification.regions.options import label_among
from verification.regions.solver import Decision, RegionSolver
from verification.regions.subject import Subject

Kind: TypeAlias = Literal["score", "probability", "votes", "value"]

_NOT_ESTABLISHED = "the net's decision does not show which class a score speaks for, so label (--label) chooses none"
_NAMES: Mapping[Kind, str] = {"score": "score for", "probability": "probability of", "votes": "vote for"}
_VALUE = Variable("value", REAL)


@cache
def _score(position: int) -> Variable:
    return Variable(f"score {position}", REAL)


class Quantity(NamedTuple):
    """`sign` times a `formula` in the net's scores, or its value. `label` chooses it, and a claim calls it `name`."""

    kind: Kind = "score"
    formula: Term = _score(0)
    label: Value = None
    name: str = "score"
    sign: float = 1.0

    @classmethod
    def of_class(cls, kind: Kind, formula: Term, label: Value) -> Quantity:
        return cls(kind, formula, label, kind if label is None else f"{_NAMES[kind]} {label!r}")

    @classmethod
    def asked(cls, label: Value, probability: bool) -> Quantity:
        """Return the quantity as the question names it, for an answer that is unknown before it is found."""
        return cls.of_class("probability" if truth_of(probability, "probability") else "score", _score(0), label)

    def unsigned(self, decision: Decision) -> float:
        if self.formula is _VALUE:
            return float(decision.prediction)
        return float(evaluate(self.formula, {_score(position): own for position, own in enumerate(decision.scores)}))

    def term_in(self, problem: EncodedProblem, copy: int = 0) -> Term:
        """Return the formula as a term in the sums of one of a problem's inputs."""
        scores = {_score(position): own for position, own in enumerate(RegionSolver.scores_in(problem, copy))}
        return substitute(self.formula, {**scores, _VALUE: problem.outputs[copy].answer})


PREDICTED_VALUE = Quantity("value", _VALUE, None, "predicted value")


def chosen_quantity(subject: Subject, label: Value, probability: bool) -> Quantity:
    """Return a class's quantity. Without a label it is the only one, or the second class's of two.

    Of two classes that share one score, the class that it speaks against has its negation.
    """
    count, by_label = subject.score_count(), _in_place_of_scores(subject, probability)
    if None in by_label and label is None:
        return by_label[None]
    if by_label and None not in by_label:
        if label is None and len(by_label) > 2:
            labels, kind = abridged(map(repr, by_label)), next(iter(by_label.values())).kind
            raise ModelError(f"each class has its own {kind}: choose one with label (--label) from {labels}")
        return by_label[list(by_label)[-1] if label is None else label_among(label, list(by_label))]
    if (owners := subject.score_classes) is None:
        return _unowned_score(subject, label, count)
    return _score_of_class(subject, label, owners)


def all_quantities(subject: Subject, probability: bool) -> tuple[str, list[Quantity]]:
    """Return the quantities to which a tolerance applies, after the words for any one of them."""
    count, quantities = subject.score_count(), list(_in_place_of_scores(subject, probability).values())
    if not quantities:
        return scores_in_words(subject), [Quantity(formula=_score(position)) for position in range(count)]
    if len(quantities) > 2:
        return f"the {_NAMES[quantities[0].kind]} any class", quantities
    return f"the {quantities[-1].name}", quantities[-1:]


def scores_in_words(subject: Subject) -> str:
    owners = known_classes(subject) or ()
    return f"the score for {owners[0]!r}" if len(owners) == 1 else "a score"


def known_classes(subject: Subject) -> tuple[Value, ...] | None:
    """Return the class of each score, or None if the net has no scores or their classes are not established."""
    with suppress(Undecided, ModelError):
        return subject.score_classes
    return None


def _in_place_of_scores(subject: Subject, probability: bool) -> dict[Value, Quantity]:
    """Return each class's probability or votes, or under None a regressor's value; nothing if raw scores are meant.

    Several scores without a class of their own are those of folds or members, and none of them speaks for the model.
    """
    if not probability and (subject.score_count() == 1 or subject.score_classes is not None):
        return {}
    if probability or (subject.probability and subject.classes):
        return _probabilities(subject)
    if subject.solver.labels is not None:
        return _votes(subject)
    is_real = subject.solver.problem.outputs[0].answer.sort is REAL
    return {None: PREDICTED_VALUE} if is_real else {}


def _probabilities(subject: Subject) -> dict[Value, Quantity]:
    if not (subject.probability and subject.classes):
        raise ModelError(
            "the net declares no classes with a function `probability` of its scores, as a regressor or a hard vote "
            "does not: leave out probability (--probability)"
        )
    listed = called(subject.probability, list(map(_score, range(subject.score_count()))))
    if len(formulas := _items(listed)) != len(subject.classes):
        raise Undecided("the net's function `probability` does not simply list a real for each class")
    return _checked("probability", dict(zip(subject.classes, formulas, strict=True)), subject)


def _items(listed: Term) -> Sequence[Term]:
    """Return the items of a list, or of a choice among lists of one length; nothing for any other term."""
    if listed.op is not Op.IF:
        return listed.args if listed.op is Op.LIST else ()
    test, (then, otherwise) = listed.args[0], map(_items, listed.args[1:])
    if len(then) != len(otherwise):
        return ()
    return [simple(Op.IF, test, *branches) for branches in zip(then, otherwise, strict=True)]


def _votes(subject: Subject) -> dict[Value, Quantity]:
    """Return the tally of each class, if the label is that with the greatest."""
    problem = subject.solver.problem
    scores = {own: _score(position) for position, own in enumerate(RegionSolver.scores_in(problem)) if own.variables}
    tallies = argmax_of(Simplifier(scores)[problem.outputs[0].answer]) or []
    is_tally = all(own.variables and own.variables <= set(scores.values()) for _, own in tallies)
    return _checked("votes", dict(tallies), subject) if is_tally and len(dict(tallies)) == len(tallies) else {}


def _checked(kind: Kind, formulas: Mapping[Value, Term], subject: Subject) -> dict[Value, Quantity]:
    problem = subject.solver.problem
    quantities = {label: Quantity.of_class(kind, formula, label) for label, formula in formulas.items()}
    for own in quantities.values():
        if not problem.structure.is_number(own.term_in(problem)):
            raise Undecided(f"the {own.name} could not be shown to be a number for all scores")
    return quantities


def _score_of_class(subject: Subject, label: Value, owners: Sequence[Value]) -> Quantity:
    labels = subject.labels("leave out the label")
    if label is None and len(owners) > 2:
        raise ModelError(f"each class has a score: choose one with label (--label) from {abridged(map(repr, owners))}")
    if label is None:
        label = [own for own in labels if own in owners][-1]
    if (label := label_among(label, labels)) in owners:
        return Quantity.of_class("score", _score(owners.index(label)), label)
    if (len(owners), len(labels)) != (1, 2):
        raise ModelError(f"{label!r} has no score of its own: only {abridged(map(repr, owners))} do")
    return Quantity("score", _score(0), label, f"score for {label!r} (the negation of that for {owners[0]!r})", -1.0)


def _unowned_score(subject: Subject, label: Value, count: int) -> Quantity:
    """Choose among scores that belong to no class, as in a regressor. There, `label` is a score's position."""
    if subject.solver.labels is not None and (label is not None or count > 1):
        if label is not None:
            label_among(label, subject.labels(""))
        raise Undecided(_NOT_ESTABLISHED)
    if count == 1:
        if label is not None:
            raise ModelError("the net has one score and no classes, so leave out the label")
        return Quantity()
    if label is None:
        raise ModelError(f"the net has {count} scores: choose one with label (--label), from 0 to {count - 1}")
    position = label_among(label, range(count))
    return Quantity("score", _score(position), label, f"score at position {position}")
