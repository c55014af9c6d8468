"""scikit-learn's `CalibratedClassifierCV`: a committee of folds, each a model with a map to probabilities."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.calibration import CalibratedClassifierCV

import hcpn
from boosting.model import responses, scoring
from boosting.model.activation import probability_function
from boosting.model.arithmetic import DOUBLE, numpy_sum
from boosting.model.bindings import Bindings
from boosting.model.committee import Committee
from boosting.model.ensemble import Ensemble, Label, class_labels, has_probabilities
from boosting.readers import calibrators, reader_for
from boosting.readers.features import Framer
from boosting.readers.fused import Fused
from boosting.readers.refusals import damaged, not_fitted
from boosting.readers.wrappers import own_predict
from hcpn import Term
from hcpn.support.errors import ModelError

_MAPS = {"sigmoid": calibrators.sigmoid, "isotonic": calibrators.isotonic}
#: The name of the class that calibrates, for each method.
_CALIBRATORS = {
    "sigmoid": "_SigmoidCalibration",
    "isotonic": "IsotonicRegression",
    "temperature": "_TemperatureScaling",
}


def supports(model: object) -> bool:
    return isinstance(model, CalibratedClassifierCV)


def read(model: Any) -> Ensemble:
    """The probabilities are the means of the folds', and the label is the first with the greatest."""
    committee = Committee([reader_for(inner).read(inner) for inner in _models(model)])
    classes, bindings = class_labels(model.classes_), Bindings()
    folds = zip(model.calibrated_classifiers_, committee.members, committee.scores, strict=True)
    columns = zip(*(_Fold(*fold, bindings).probabilities(classes) for fold in folds), strict=True)
    means = [own[0] if len(own) == 1 else reduce(operator.add, own) / float(len(own)) for own in columns]
    label = responses.first_likeliest(means, classes, bindings)
    return committee.ensemble(label, classes, bindings.closed(hcpn.term(means)))


def predictions(model: Any, table: Any) -> tuple[NDArray[np.float64], list[Any]]:
    scores = [reader_for(inner).predictions(inner, table)[0] for inner in _models(model)]
    return np.hstack(scores), own_predict(model, table).tolist()


def framer(model: Any, ensemble: Ensemble) -> Framer | None:
    first = _models(model)[0]
    return reader_for(first).framer(first, ensemble)


def fused(model: Any, ensemble: Ensemble, rows: NDArray[np.float64]) -> Fused | None:
    committee = Committee([reader_for(inner).read(inner) for inner in _models(model)])
    folds = [
        reader_for(own).fused(own, member, rows) for own, member in zip(_models(model), committee.members, strict=True)
    ]
    if not (found := list(filter(None, folds))) or len(found) < len(folds):
        return None
    return Fused(np.hstack([own.scores for own in found]), max(own.bound for own in found))


def _models(model: Any) -> list[object]:
    if not getattr(model, "calibrated_classifiers_", None):
        raise not_fitted(model)
    return [fold.estimator for fold in model.calibrated_classifiers_]


class _Fold:
    """One model and its calibrators. They take its `decision_function`, or for want of that its `predict_proba`."""

    def __init__(self, fold: Any, ensemble: Ensemble, scores: Sequence[Term], bindings: Bindings) -> None:
        self._fold, self._ensemble, self._bindings = fold, ensemble, bindings
        self._has_margins = hasattr(fold.estimator, "decision_function")
        if ensemble.classes is None or not (self._has_margins or has_probabilities(ensemble)):
            raise ModelError(f"a {type(fold.estimator).__name__} without scores for its classes cannot be calibrated")
        for kind in map(type, fold.calibrators):
            if _CALIBRATORS.get(fold.method) not in [base.__name__ for base in kind.__mro__]:
                raise ModelError(f"calibration by a {kind.__name__}, with method={fold.method!r}, is not supported")
        self._classes = ensemble.classes
        if self._has_margins:
            self._responses, self._precision = responses.margins(ensemble, scores), DOUBLE
        else:
            columns = responses.probabilities(ensemble, scores, bindings)
            self._responses = columns[1:] if len(columns) == 2 else columns
            self._precision = responses.probability_precision(ensemble)

    def probabilities(self, classes: Sequence[Label]) -> list[Term]:
        """The fold's probability of each class of the whole model, some of which its own data may have lacked."""
        if len(self._fold.classes) != len(classes) or not self._fold.calibrators:
            raise damaged("a fold has other classes than the whole model, or no calibrator")
        if self._fold.method == "temperature":
            return self._scaled(len(classes))
        mapped = self._mapped()
        if len(classes) == 2:
            second = self._bindings.let(mapped[0])
            # Interpolation can round to just above 1, which the library mends only in that column.
            return [1.0 - second, hcpn.minimum(second, 1.0) if self._fold.method == "isotonic" else second]
        by_class = dict(zip(self._classes, map(self._bindings.let, mapped), strict=False))
        weights = [by_class.get(label, hcpn.term(0.0)) for label in classes]
        total = self._bindings.let(numpy_sum(weights))
        return [hcpn.if_(total > 0.0, weight / total, 1 / len(classes)) for weight in weights]

    def _mapped(self) -> list[Term]:
        if len(self._fold.calibrators) != len(self._responses):
            raise damaged("a fold has not one calibrator for each response of its model")
        pairs = zip(self._fold.calibrators, self._responses, strict=True)
        return [_MAPS[self._fold.method](calibrator, response, self._precision) for calibrator, response in pairs]

    def _scaled(self, class_count: int) -> list[Term]:
        if len(self._classes) != class_count:
            raise ModelError("a fold of this CalibratedClassifierCV lacks a class, so its temperature has no use")
        if not (self._has_margins or _gives_distributions(self._ensemble)):
            raise ModelError(
                f"temperature scaling of this {type(self._fold.estimator).__name__} is not supported: its "
                "predict_proba is no distribution, so the answer for a row depends on the others in the call"
            )
        logits = self._responses
        if class_count == 2:
            second = self._bindings.let(logits[0])
            logits = [-second if self._has_margins else self._precision.rounded(1.0 - second), second]
        if not self._has_margins:
            logits = calibrators.logits(logits, self._precision)
        return calibrators.temperature(self._fold.calibrators[0], logits, self._precision, self._bindings)


def _gives_distributions(ensemble: Ensemble) -> bool:
    """False for one-against-all sigmoids and for raw scores. One score is tried far out, and several on a row."""
    row = np.zeros((1, len(ensemble.features)))
    scores = [2.0] if len(ensemble.channels) == 1 else scoring.final_scores(ensemble, row)[0].tolist()
    chances = probability_function(ensemble).apply(*scores)
    return min(chances) >= 0.0 and math.isclose(sum(chances), 1.0, rel_tol=1e-6)
