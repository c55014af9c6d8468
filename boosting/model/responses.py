"""What a library's `predict_proba` and `decision_function` make of a model's scores, as terms with the same bits.

A threshold, a calibration or a vote turns the last bit of a response into a label, so "equal to rounding" will not do.
"""

from __future__ import annotations

import operator
from collections.abc import Sequence
from functools import reduce

import hcpn
from boosting.model.activation import first_greatest
from boosting.model.arithmetic import DOUBLE, SINGLE, Precision, numpy_sum, pairwise
from boosting.model.bindings import Bindings
from boosting.model.cutoffs import label_by
from boosting.model.ensemble import Ensemble, Label
from boosting.model.routines import catboost_exp
from hcpn import REAL, Function, Term, Variable
from hcpn.symbolic.unrolling import called
from hcpn.terms.operators import Op

#: XGBoost's sigmoid limits its exponent to this, so that single precision does not overflow.
_GREATEST_EXPONENT = SINGLE.cast(88.7)


def probability_precision(ensemble: Ensemble) -> Precision:
    return SINGLE if ensemble.float32_probabilities else DOUBLE


def probabilities(ensemble: Ensemble, scores: Sequence[Term], bindings: Bindings) -> list[Term]:
    """The columns of `predict_proba`."""
    precision = probability_precision(ensemble)
    if ensemble.probability:
        return [precision.rounded(_call(item, ensemble.probability, scores)) for item in _items(ensemble.probability)]
    if len(scores) > 1:
        return softmax(scores, precision, bindings, ensemble.softmax)
    exponent = -(2.0 * scores[0] if ensemble.link == "half-logit" else scores[0])
    second = precision.logistic(hcpn.minimum(exponent, _GREATEST_EXPONENT) if precision is SINGLE else exponent)
    return [precision.rounded(1.0 - second), second]


def softmax(scores: Sequence[Term], precision: Precision, bindings: Bindings, library: str = "numpy") -> list[Term]:
    """The softmax with a library's exponential. NumPy adds pairwise, and the others in order and in doubles."""
    exp = catboost_exp() if library == "catboost" else precision.numpy_exp if library == "numpy" else precision.c_exp
    top = bindings.let(pairwise(hcpn.maximum, scores))
    weights = [bindings.let(exp(precision.rounded(score - top))) for score in scores]
    total = numpy_sum(weights, precision) if library == "numpy" else precision.rounded(reduce(operator.add, weights))
    total = bindings.let(total)
    return [precision.rounded(weight / total) for weight in weights]


def likeliest(ensemble: Ensemble) -> Function:
    """The function `decide` of a library that takes the first class with the greatest probability, as rounded."""
    assert ensemble.classes is not None
    scores, bindings = [Variable(f"s{number + 1}", REAL) for number in range(len(ensemble.channels))], Bindings()
    chances = probabilities(ensemble, scores, bindings)
    return Function("label_of", scores, first_likeliest(chances, ensemble.classes, bindings))


def first_likeliest(chances: Sequence[Term], classes: Sequence[Label], bindings: Bindings) -> Term:
    """The first class with the greatest probability, as a closed term."""
    if len(classes) == 2:
        return label_by(bindings.closed(chances[1] > chances[0]), classes[1], classes[0])
    return bindings.closed(first_greatest(list(map(bindings.let, chances)), classes))


def margins(ensemble: Ensemble, scores: Sequence[Term]) -> list[Term]:
    """The columns of `decision_function`, for a model that has that method. They are doubles."""
    if ensemble.margins is None:
        return list(scores)
    return [_call(item, ensemble.margins, scores) for item in _items(ensemble.margins)]


def _items(function: Function) -> list[Function]:
    """From a function that gives a list, a function for each item, of just the parameters that the item uses."""
    body = function.body
    if body.op is Op.CALL and not body.applies:  # inlining the call would repeat the values that it names
        items = [_call(item, body.payload, body.args) for item in _items(body.payload)]
    else:
        items = list((body if body.op is Op.LIST else called(function, function.parameters)).args)
    return [Function("response", [own for own in function.parameters if own in item.variables], item) for item in items]


def _call(item: Function, whole: Function, arguments: Sequence[Term]) -> Term:
    """An item of a function, on the arguments of the whole."""
    given: dict[Term, Term] = dict(zip(whole.parameters, arguments, strict=True))
    if not item.body.args:
        return given.get(item.body, item.body)
    return item(*map(given.__getitem__, item.parameters))
