"""The maps that scikit-learn fits from a model's response to a probability, as terms with the library's steps."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.interpolate import interp1d

import hcpn
from boosting.model.arithmetic import SINGLE, Precision, precision_of
from boosting.model.bindings import Bindings
from boosting.model.responses import softmax
from boosting.model.routines import piecewise
from boosting.readers.refusals import damaged
from hcpn import REAL, Function, Term, Variable
from hcpn.support.errors import ModelError

_RESPONSE = Variable("u", REAL)
#: Temperature scaling adds this to a probability before it takes the logarithm.
_FLOOR = 1e-12


def sigmoid(calibrator: Any, response: Term, precision: Precision) -> Term:
    """Platt's sigmoid of a response that has this precision."""
    precision = precision.with_scalar(calibrator.a_)
    slope, offset = (precision.cast(_finite(own)) for own in (calibrator.a_, calibrator.b_))
    return precision.logistic(precision.rounded(precision.rounded(slope * response) + offset))


def isotonic(calibrator: Any, response: Term, precision: Precision) -> Term:
    """Linear interpolation between the knots, and the value at the nearer end beyond them."""
    knots, values = _finite(calibrator.X_thresholds_), _finite(calibrator.y_thresholds_)
    if knots.ndim != 1 or knots.shape != values.shape or not len(knots) or (np.diff(knots) <= 0).any():
        raise damaged("the knots of an isotonic map are not in order, each with a value")
    if knots.dtype != values.dtype or not _follows_its_knots(calibrator, knots, values):
        raise ModelError("this IsotonicRegression is not set up as CalibratedClassifierCV fits it")
    own = precision_of(knots.dtype)
    return _interpolation(knots, values, own)(response if own is precision else own.rounded(response))


def _follows_its_knots(calibrator: Any, knots: Any, values: Any) -> bool:
    """The library predicts with limits and a function `f_` that it made from the knots, and any can be changed."""
    own = calibrator.f_
    if (calibrator.out_of_bounds, calibrator.X_min_, calibrator.X_max_) != ("clip", knots[0], knots[-1]):
        return False
    if len(knots) == 1:
        return own.__module__ == "sklearn.isotonic" and np.array_equal(own(knots), values)
    is_linear = type(own) is interp1d and own._kind == "linear"
    return is_linear and np.array_equal(own.x, knots) and np.array_equal(own.y, values)


def _interpolation(knots: Any, values: Any, precision: Precision) -> Function:
    """SciPy puts a double that equals a knot in the piece above it, and a single in the piece below."""
    rounded, slopes = precision.rounded, _finite(np.diff(values) / np.diff(knots))
    pieces = [hcpn.term(float(values[0]))]
    for knot, value, slope in zip(knots.tolist(), values.tolist(), slopes.tolist(), strict=False):
        pieces.append(rounded(rounded(slope * rounded(_RESPONSE - knot)) + value) if slope else hcpn.term(value))
    starts, last = knots.tolist(), float(values[-1])
    if precision is SINGLE:
        last = Function("last", [_RESPONSE], pieces[-1]).apply(starts[-1])
        starts = [math.nextafter(start, math.inf) for start in starts]
    pieces.append(hcpn.term(last))
    kept = [number for number in range(len(starts)) if pieces[number + 1] is not pieces[number]]
    body = piecewise(_RESPONSE, [starts[number] for number in kept], [pieces[0], *(pieces[n + 1] for n in kept)])
    return Function("isotonic", [_RESPONSE], body)


def logits(probabilities: Sequence[Term], precision: Precision) -> list[Term]:
    """What temperature scaling makes of a model that has no `decision_function`."""
    floor = precision.cast(_FLOOR)
    # No probability is negative. Saying so gives the logarithm a value for all scores, and so gives it bounds.
    return [precision.numpy_log(precision.rounded(hcpn.maximum(own, 0.0) + floor)) for own in probabilities]


def temperature(calibrator: Any, logits: Sequence[Term], precision: Precision, bindings: Bindings) -> list[Term]:
    """The softmax of the logits times the inverse temperature."""
    precision = precision.with_scalar(calibrator.beta_)
    rounded, beta = precision.rounded, precision.cast(_finite(calibrator.beta_))
    scaled = [rounded(beta * logit) for logit in logits]
    if len(scaled) > 2:
        return softmax(list(map(bindings.let, scaled)), precision, bindings)
    # The same bits, in a form that has tighter bounds.
    lead = bindings.let(rounded(scaled[1] - scaled[0]))
    lesser = bindings.let(precision.numpy_exp(-abs(lead)))
    weights, total = [hcpn.if_(lead < 0.0, 1.0, lesser), hcpn.if_(lead < 0.0, lesser, 1.0)], rounded(1.0 + lesser)
    return [rounded(weight / total) for weight in weights]


def _finite(numbers: Any) -> Any:
    if not np.isfinite(numbers).all():
        raise damaged("a calibrator has a number that is not finite")
    return numbers
