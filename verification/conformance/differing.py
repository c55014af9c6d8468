"""Looking for an input on which a net and a model differ, where there are too many trees for the solver to unfold."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from boosting import Ensemble
from boosting.model.activation import decision_function
from boosting.model.scoring import predictions
from boosting.prediction.predict import Predictor
from hcpn import HcpnError
from hcpn.support.budget import Clock, Undecided
from hcpn.symbolic.unrolling import called
from hcpn.terms.colours import Value
from hcpn.terms.term import TRUE
from verification.conformance.mismatch import Wiring
from verification.conformance.probe_rows import rows_beside_thresholds
from verification.proof.subject import Subject
from verification.regions import subject as regions
from verification.regions.disjuncts import labels_of, where_label
from verification.regions.search import Case
from verification.regions.solver import Decision

_MOST_ROWS_TRIED = 3


def differing_inputs(subject: Subject, wiring: Wiring, ensemble: Ensemble, timeout: float) -> Iterator[Value]:
    """Input tokens that are likely to show a difference. They are only proposals, which the caller replays."""
    with suppress(Undecided, HcpnError):
        predictor = Predictor(subject.net, subject.roles)
        if predictor.program is not None:
            places = subject.flat.place_position
            columns = [predictor.scores.components.index((places(name), path)) for name, path in wiring.scores]
            yield from _beside_thresholds(predictor, wiring, ensemble, columns)
            yield from _decided_otherwise(regions.Subject(subject.net, predictor), ensemble, columns, timeout)


def _beside_thresholds(predictor: Predictor, wiring: Wiring, ensemble: Ensemble, columns: list[int]) -> list[Value]:
    """`columns` has the net's score for each of the model's channels."""
    assert predictor.program is not None
    rows = rows_beside_thresholds(ensemble)
    tokens = list(map(wiring.token, rows.tolist()))
    (answers, *scores), _ = predictor.program.plainly(np.array(list(map(predictor.features.row, tokens))))
    model_scores, model_answers = predictions(ensemble, rows)
    differs = np.array([own != theirs for own, theirs in zip(answers.tolist(), model_answers, strict=True)])
    for channel, column in enumerate(columns if wiring.has_declared_scores else ()):
        differs |= scores[column] != model_scores[:, channel]
    return [tokens[row] for row in np.flatnonzero(differs)[:_MOST_ROWS_TRIED]]


def _decided_otherwise(net: regions.Subject, ensemble: Ensemble, columns: list[int], timeout: float) -> Iterator[Value]:
    """Search all inputs for scores that the net gives another label than the model, as after a moved cut-off."""
    solver, decide = net.solver, decision_function(ensemble)
    outputs, structure = solver.problem.outputs[0], solver.problem.structure
    if not columns or labels_of(answer := called(decide, [outputs.scores[column] for column in columns])) is None:
        return

    def differs(own: Decision | None) -> bool:
        return own is not None and own.prediction != decide.apply(*(own.scores[column] for column in columns))

    (everything,) = net.cell_sets(net.region())
    cases = (
        Case(solver.problem.goal(ours + theirs), everything)
        for label in solver.labels or ()
        for ours in where_label(outputs.ways, label, True, structure)
        for theirs in where_label([(TRUE, answer)], label, False, structure)
    )
    if (rows := solver.find(cases, differs, Clock(timeout))) is not None:
        yield net.features.token(rows[0].tolist())
