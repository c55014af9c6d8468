"""A test of the reader: the library's own predictions beside thresholds, against the `Ensemble`'s."""

from __future__ import annotations

import math
import random
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from boosting import Ensemble
from boosting.conditions import Condition, Test
from boosting.guards import box_of
from boosting.readers import reader_for
from boosting.scoring import predictions
from hcpn import ColourError, FiringError, ModelError, Multiset, simulate
from hcpn.structure.spans import Span
from verification.conformance.matching import MATCHES_MODEL
from verification.conformance.mismatch import Mismatch, Predictor
from verification.conformance.wiring import wire
from verification.evidence import Run, confirmed
from verification.proof.findings import Findings
from verification.proof.subject import Subject

MAX_ROWS = 1000
#: A library may take a regressor's last step, such as an exponential, in single precision.
_ANSWER_TOLERANCE = 1e-6
_LARGEST_FLOAT32 = float(np.finfo(np.float32).max)


def probe(subject: Subject, model: object, ensemble: Ensemble, findings: Findings) -> str:
    """A failed probe goes to the findings. The result is a note: a passed probe is a test, and no proof."""
    trust = f"{MATCHES_MODEL} trusts that the {type(model).__name__} was read correctly"
    predict = partial(reader_for(model).predictions, model)
    rows = rows_beside_thresholds(ensemble)
    try:
        library_scores, library_answers = predict(rows)
    except Exception as error:  # a model saved by another version of its library can fail in any way
        return f"{trust}. The library could not predict, so that was not probed: {error}"
    scores, answers = predictions(ensemble, rows)
    other_answers = [_contradicts(theirs, own, ensemble) for own, theirs in zip(answers, library_answers, strict=True)]
    failed = np.flatnonzero((scores != library_scores).any(axis=1) | other_answers)
    if not len(failed):
        compared = "scores" if None in library_answers else "scores and answers"
        return f"{trust}. As a test of that, it gave the same {compared} on {len(rows):,} rows at thresholds."

    wiring = wire(subject, ensemble)
    features = wiring.input
    complaint = f"the library and its Ensemble disagree on {len(failed):,} of {len(rows):,} rows at thresholds"
    try:
        token = wiring.token(rows[failed[0]].tolist())
        steps = simulate(subject.net, marking={features.place.name: Multiset([token])}).steps
        claim = Mismatch(wiring, partial(_reconciled, predict, ensemble), "the library")
        findings.accept(MATCHES_MODEL, confirmed(subject.net, features.place.name, claim, [Run(token, steps)]))
    except (FiringError, ColourError, ModelError):  # the last two if the net does not take the row
        findings.doubt(MATCHES_MODEL, complaint)
    return f"{trust}, but {complaint}."


def _reconciled(
    predict: Predictor, ensemble: Ensemble, rows: NDArray[np.float64]
) -> tuple[NDArray[np.float64], list[Any]]:
    """The library's scores and answers. An answer that does not contradict the `Ensemble`'s is given as that."""
    scores, answers = predict(rows)
    pairs = zip(predictions(ensemble, rows)[1], answers, strict=True)
    return scores, [theirs if _contradicts(theirs, own, ensemble) else own for own, theirs in pairs]


def _contradicts(theirs: Any, own: Any, ensemble: Ensemble) -> bool:
    if theirs is None or theirs == own:  # None is an answer that cannot be compared
        return False
    return ensemble.classes is not None or own is None or not math.isclose(own, theirs, rel_tol=_ANSWER_TOLERANCE)


def rows_beside_thresholds(ensemble: Ensemble) -> NDArray[np.float64]:
    """Rows that reach a rule's test: on both sides of where it changes and, where that is allowed, missing."""
    choose = random.Random(0)
    columns = {feature: column for column, feature in enumerate(ensemble.features)}
    rules = [rule for rule in ensemble.rules() if rule.conditions]
    row = [0.0] * len(columns)
    optional = frozenset(ensemble.may_be_missing)
    rows = [row] if not rules else []
    if optional:
        rows.append([math.nan if feature in optional else 0.0 for feature in columns])
    for rule in choose.sample(rules, min(len(rules), MAX_ROWS // (3 if optional else 2))):
        row = list(row)  # other features keep the values of earlier rows, which lie at thresholds too
        for feature, span in (box_of(rule, optional) or {}).items():
            row[columns[feature]] = choose.choice(_edges(span))
        test = choose.choice(rule.conditions)
        column = columns[test.feature]
        for value in _telling_values(test, choose) + [math.nan] * (test.feature in optional):
            rows.append([*row[:column], value, *row[column + 1 :]])
        if len(rows) > MAX_ROWS:
            break
    return np.array(rows, dtype=np.float64).clip(-_LARGEST_FLOAT32, _LARGEST_FLOAT32)


def _telling_values(test: Test, choose: random.Random) -> list[float]:
    if isinstance(test, Condition):
        return [test.threshold, math.nextafter(test.threshold, math.inf)]
    ends = _edges((test.intervals, False)) or [0.0]
    end, beyond = choose.choice(ends), math.ceil(ends[-1]) + 1.0
    # Libraries differ over zeros, and over codes that are negative, fractional or unseen.
    odd = [0.0, -0.0, -0.5, -1.0, round(end) + 0.5, beyond, beyond + 1000.0]
    return [
        math.nextafter(end, -math.inf),
        end,
        math.nextafter(end, math.inf),
        float(round(end)),
        *choose.sample(odd, 2),
    ]


def _edges(span: Span) -> list[float]:
    intervals, has_missing = span
    numbers = [end for interval in intervals for end in interval if math.isfinite(end)] or [0.0] * bool(intervals)
    return numbers + [math.nan] * bool(has_missing)
