"""XGBoost's objectives: each one's link function, for the base score, and its inverse, for the final score."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

import hcpn
from boosting.model.arithmetic import c_function
from boosting.readers.outputs import Response, identity, sigmoid
from hcpn import Term


def _log(number: np.float32) -> float:
    """The C library's `logf`, as XGBoost calls it. NumPy's, and a rounded double, often differ in the last bit."""
    return c_function("logf", ctypes.c_float, 1)(number)


def _logit(probability: np.float32) -> float:
    one = np.float32(1.0)
    return -_log(one / probability - one)


def _step(score: Term) -> Term:
    return hcpn.if_(score > 0.0, 1.0, 0.0)


class Objective(NamedTuple):
    #: From the stored base score to the score at which the sum starts.
    start: Callable[[np.float32], float]
    response: Response
    #: The greatest score whose response, in float32, is at most one half. None if no classifier can use it.
    tie: float | None


_PLAIN = Objective(float, identity, 0.5)
_LOGISTIC = Objective(_logit, sigmoid, 1.5 * 2.0**-24)
_LOGARITHMIC = Objective(_log, hcpn.exp, None)

#: A Booster with one of these is a classifier.
BINARY = ("binary:logistic", "binary:hinge")
MULTICLASS = ("multi:softprob", "multi:softmax")

OBJECTIVES = {
    "binary:logistic": _LOGISTIC,
    "binary:logitraw": _PLAIN,
    "binary:hinge": Objective(float, _step, 0.0),
    "multi:softprob": _PLAIN,
    "multi:softmax": _PLAIN,
    "reg:logistic": _LOGISTIC,
    "reg:squarederror": _PLAIN,
    "reg:squaredlogerror": _PLAIN,
    "reg:pseudohubererror": _PLAIN,
    "reg:absoluteerror": _PLAIN,
    "reg:quantileerror": _PLAIN,
    "reg:gamma": _LOGARITHMIC,
    "reg:tweedie": _LOGARITHMIC,
    "count:poisson": _LOGARITHMIC,
    "survival:cox": _LOGARITHMIC,
    "survival:aft": _LOGARITHMIC,
    "rank:ndcg": _PLAIN,
    "rank:map": _PLAIN,
    "rank:pairwise": _PLAIN,
}
