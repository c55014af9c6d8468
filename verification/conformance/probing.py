"""A test of the reader and of the object: its own predictions, against those of its `Ensemble`."""

from __future__ import annotations

import math
from contextlib import suppress
from importlib.util import find_spec
from typing import Any

import numpy as np
from numpy.typing import NDArray

from boosting import Ensemble
from boosting.model import scoring
from boosting.readers import reader_for
from boosting.readers.features import Framer, has_preprocessing, wraps_an_encoder
from boosting.readers.overrides import override_in
from hcpn import ColourError, FiringError, ModelError, Multiset, simulate
from hcpn.support.budget import Undecided
from verification.conformance.matching import MATCHES_MODEL
from verification.conformance.mismatch import Mismatch
from verification.conformance.probe_rows import (
    accepted_rows,
    rows_across_scores,
    rows_beside_thresholds,
    with_known_cases,
    with_known_codes,
)
from verification.conformance.wiring import wire
from verification.counterexamples.evidence import Counterexample, Run, confirmed
from verification.proof.findings import Findings
from verification.proof.subject import Subject

#: A library may take a regressor's last step, such as an exponential, in single precision.
_ANSWER_TOLERANCE = 1e-6
_MOST_REPLAYS = 5


def probe(subject: Subject, model: object, ensemble: Ensemble, findings: Findings) -> str:
    """A failed probe goes to the findings. The result is a note: a passed probe is a test, and no proof."""
    trust = f"{MATCHES_MODEL} trusts that the {type(model).__name__} was read correctly"
    override, rows = override_in(model), rows_beside_thresholds(ensemble)
    if override:
        rows = rows_across_scores(ensemble, rows)
    trials = _trials(model, ensemble, rows)
    authority = f"this {type(model).__name__}'s own predict" if override else "the library"
    complaints = [complaint for trial in trials.values() if (complaint := _judge(trial, subject, findings, authority))]
    complaints += [] if trials else ["no data frame could be made to test that, and the object takes no array"]
    if override:
        findings.leave_unknown(MATCHES_MODEL, f"{override}, so its trees may not be all that it does")
        return f"{MATCHES_MODEL} can be refuted but not proved, since {override}. All else is about the net alone."
    if complaints:
        findings.leave_unknown(MATCHES_MODEL, complaints[0])
        return f"{trust}, but {complaints[0]}."
    tested = f"{min(len(trial.rows) for trial in trials.values()):,} rows at thresholds, as {' and as '.join(trials)}"
    note = f"{trust}. As a test of that, it gave the same scores and answers on {tested}"
    if bound := max(trial.fusing_bound for trial in trials.values()):
        # The factor keeps the two digits from rounding the bound down.
        return (
            f"{note}, once multiply and add were fused as in this build of the library. So on any input its scores may "
            f"differ from the net's by up to {1.06 * bound:.2g}, and its label only where that much decides it."
        )
    return f"{note}."


def _trials(model: object, ensemble: Ensemble, rows: NDArray[np.float64]) -> dict[str, _Trial]:
    """A trial for each form of rows that the object takes. With preprocessing or hashed labels, they must be raw."""
    is_raw = bool(ensemble.intakes) or has_preprocessing(model)
    takes_codes = not (is_raw or (ensemble.categories and wraps_an_encoder(model)))
    trials = {"an array": _Trial(model, ensemble, rows, np.copy)} if takes_codes else {}
    can_frame = find_spec("pandas") if ensemble.has_names else not takes_codes
    if can_frame and (framer := reader_for(model).framer(model, ensemble)):
        rows = (with_known_cases if is_raw else with_known_codes)(ensemble, rows)
        trial = (_RawTrial if is_raw else _Trial)(model, ensemble, rows, framer)
        trials["a data frame" if ensemble.has_names else "an array"] = trial
    return trials


class _Trial:
    """The object's predictions for rows in one form, with each difference that is known to be harmless taken out."""

    def __init__(self, model: object, ensemble: Ensemble, rows: NDArray[np.float64], table_of: Framer) -> None:
        self.ensemble, self.rows = ensemble, rows
        #: Above 0 once the library has been seen to fuse multiply and add.
        self.fusing_bound = 0.0
        self._model, self._reader, self._table_of = model, reader_for(model), table_of

    def __call__(self, rows: NDArray[np.float64]) -> tuple[NDArray[np.float64], list[Any]]:
        return self._reconciled(rows, *scoring.predictions(self.ensemble, rows))

    def failed_rows(self) -> NDArray[np.float64]:
        own_scores, own_answers = scoring.predictions(self.ensemble, self.rows)
        scores, answers = self._reconciled(self.rows, own_scores, own_answers)
        other_answers = [theirs is not own for own, theirs in zip(own_answers, answers, strict=True)]
        return self.rows[np.flatnonzero((scores != own_scores).any(axis=1) | other_answers)]

    def _reconciled(
        self, rows: NDArray[np.float64], own_scores: NDArray[np.float64], own_answers: list[Any]
    ) -> tuple[NDArray[np.float64], list[Any]]:
        table = self._table_of(rows)
        try:
            scores, answers = self._reader.predictions(self._model, table)
        except Exception as error:  # another author's code, or a model of another version, can fail in any way
            raise Undecided(f"the object could not predict: {str(error) or type(error).__name__}") from None
        if scores.shape != own_scores.shape or len(answers) != len(rows):
            raise Undecided("the object gives another number of scores or answers than its trees do")
        expected = own_answers
        if (scores != own_scores).any() and (fused := self._reader.fused(self._model, self.ensemble, rows)):
            # Beyond the bound, the recomputation would cover up for a misread weight or bias.
            is_fused = (scores != own_scores) & (scores == fused.scores) & (abs(scores - own_scores) <= fused.bound)
            self.fusing_bound = fused.bound if is_fused.any() else self.fusing_bound
            expected = scoring.answers(self.ensemble, np.where(is_fused, scores, own_scores))
            scores = np.where(is_fused, own_scores, scores)
        triples = zip(answers, expected, own_answers, strict=True)
        return scores, [own if self._agrees(theirs, wanted) else theirs for theirs, wanted, own in triples]

    def _agrees(self, theirs: Any, wanted: Any) -> bool:
        if theirs == wanted:
            return True
        is_value = self.ensemble.classes is None and isinstance(theirs, float) and wanted is not None
        return is_value and math.isclose(wanted, theirs, rel_tol=_ANSWER_TOLERANCE)


class _RawTrial(_Trial):
    """A trial that leaves out the rows which a step refuses, such as those in a bin that was empty in training."""

    def failed_rows(self) -> NDArray[np.float64]:
        with suppress(Undecided):
            return super().failed_rows()
        accepted = accepted_rows(self._accepts, self.rows)
        self.rows = accepted if len(accepted) else self.rows
        return super().failed_rows()

    def _accepts(self, rows: NDArray[np.float64]) -> bool:
        try:
            self._reader.predictions(self._model, self._table_of(rows))
        except Exception as error:  # what is no refusal is reported when the rows are tried in earnest
            return not isinstance(error, ValueError)
        return True


def _judge(trial: _Trial, subject: Subject, findings: Findings, authority: str) -> str | None:
    """What is wrong, if the trial is not passed. A row on which the net differs from the object is a violation."""
    try:
        failed = trial.failed_rows()
    except Undecided as obstacle:
        return str(obstacle)
    if not len(failed):
        return None
    for row in failed[:_MOST_REPLAYS]:
        # The net may not take the row, or may agree with the object where the Ensemble does not.
        with suppress(FiringError, ColourError, ModelError):
            findings.accept(MATCHES_MODEL, _replayed(subject, trial, row.tolist(), authority))
            break
    return f"the library and its Ensemble disagree on {len(failed):,} of {len(trial.rows):,} rows at thresholds"


def _replayed(subject: Subject, trial: _Trial, row: list[float], authority: str) -> Counterexample:
    wiring = wire(subject, trial.ensemble)
    features, token = wiring.input, wiring.token(row)
    steps = tuple(simulate(subject.net, marking={features.place.name: Multiset([token])}).steps)
    return confirmed(subject.net, features.place.name, Mismatch(wiring, trial, authority), [Run(token, steps)])
