"""From scores to the label and the probabilities, as terms."""

from __future__ import annotations

import operator
from collections.abc import Sequence

import hcpn
from boosting.model.arithmetic import pairwise
from boosting.model.embedding import embedded
from boosting.model.ensemble import Ensemble, Label
from hcpn import Function, Term, Variable


def decision(ensemble: Ensemble, scores: Sequence[Variable]) -> Term:
    """The model's answer: its label, or for a regressor the score itself."""
    if ensemble.decide:
        return embedded(ensemble.decide, scores, "decide")
    if ensemble.classes is None:
        return scores[0]
    if len(scores) == 1:
        return hcpn.if_(scores[0] >= 0.0, ensemble.classes[1], ensemble.classes[0])
    return first_greatest(scores, ensemble.classes)


def decision_function(ensemble: Ensemble) -> Function:
    scores = [Variable(f"s{c}", hcpn.REAL) for c in range(len(ensemble.channels))]
    return Function("decide", scores, decision(ensemble, scores))


def probability_function(ensemble: Ensemble) -> Function:
    scores = [Variable(f"s{c}", hcpn.REAL) for c in range(len(ensemble.channels))]
    return Function("probability", scores, probabilities(ensemble, scores))


def probabilities(ensemble: Ensemble, scores: Sequence[Variable]) -> Term:
    """The list of each class's probability."""
    if ensemble.probability:
        return embedded(ensemble.probability, scores, "probability")
    if len(scores) == 1:
        margin = 2.0 * scores[0] if ensemble.link == "half-logit" else scores[0]
        positive = 1.0 / (1.0 + hcpn.exp(-margin))
        return hcpn.term([1.0 - positive, positive])
    return softmax(scores)


def softmax(scores: Sequence[Variable]) -> Term:
    """The list of each score's exponential, over the sum of them all."""
    # Subtracting the greatest score keeps exp from overflowing. Functions name the two shared values.
    top, total = Variable("top", scores[0].colour), Variable("total", scores[0].colour)
    weights = [hcpn.exp(score - top) for score in scores]
    shares = Function("shares", [total, top, *scores], [weight / total for weight in weights])
    shifted = Function("softmax", [top, *scores], shares(pairwise(operator.add, weights), top, *scores))
    return shifted(pairwise(hcpn.maximum, scores), *scores)


def first_greatest(scores: Sequence[Term], labels: Sequence[Label]) -> Term:
    """The label of the first greatest score. Halving keeps the term shallow however many classes there are."""
    if len(scores) == 1:
        return hcpn.term(labels[0])
    half = len(scores) // 2
    return hcpn.if_(
        pairwise(hcpn.maximum, scores[:half]) >= pairwise(hcpn.maximum, scores[half:]),
        first_greatest(scores[:half], labels[:half]),
        first_greatest(scores[half:], labels[half:]),
    )
