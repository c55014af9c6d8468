"""A model's last steps, as functions of its scores: averages, links and tie rules."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeAlias

import hcpn
from boosting.model import activation
from boosting.model.ensemble import Ensemble, Label
from hcpn import REAL, Function, Term, Variable

#: From a score to a regressor's value, or to a probability.
Response: TypeAlias = Callable[[Term], Term]

_SCORE = Variable("s", REAL)


def identity(score: Term) -> Term:
    return score


def sigmoid(score: Term) -> Term:
    return 1.0 / (1.0 + hcpn.exp(-score))


def mean_of(count: float) -> Function | None:
    """The last step of a forest's channel, which divides the sum by the trees' number or weight. None for 1."""
    return None if count == 1 else Function("mean", [_SCORE], _SCORE / float(count))


def rescaling(channel: int, scale: float, bias: float) -> Function | None:
    """The last step `scale * score + bias` of a channel. None if it changes nothing."""
    scaled = _SCORE if scale == 1.0 else scale * _SCORE
    body = scaled if bias == 0.0 else scaled + bias
    return None if body is _SCORE else Function(f"rescaled_{channel}", [_SCORE], body)


def value_by(response: Response) -> Function | None:
    """A regressor's function `decide`. None for the identity."""
    body = response(_SCORE)
    return None if body is _SCORE else Function("response", [_SCORE], body)


def second_class_above(threshold: float, classes: Sequence[Label]) -> Function:
    """A binary classifier's function `decide`, where a score equal to the threshold gives the first class."""
    return Function("label_of", [_SCORE], hcpn.if_(threshold < _SCORE, classes[1], classes[0]))


def binary_probabilities(response: Response) -> Function:
    """The function `probability` of two classes, where the response is the probability of the second."""
    return Function("chances", [_SCORE], [1.0 - response(_SCORE), response(_SCORE)])


def independent_probabilities(response: Response, count: int) -> Function:
    """The function `probability` where each class has the response of its own score, with no normalisation."""
    scores = _scores(count)
    return Function("chances", scores, [response(score) for score in scores])


def softmax_probabilities(response: Response, ensemble: Ensemble) -> Function:
    """The function `probability` that applies the ensemble's softmax to the responses of the scores."""
    scores = _scores(len(ensemble.channels))
    usual = Function("usual_chances", scores, activation.probabilities(ensemble, scores))
    return Function("chances", scores, usual(*map(response, scores)))


def _scores(count: int) -> list[Variable]:
    return [Variable(f"s{channel}", REAL) for channel in range(1, count + 1)]
