"""Predicting by firing the net, row by row."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from boosting.rows import as_rows
from boosting.signature import Features, only_place, probability_function
from boosting.sources import as_net
from hcpn import ModelError, Multiset, Net, Trace, simulate
from hcpn.colours import Value
from hcpn.progress import track
from hcpn.structure import roles


def predict(net: object, X: Any) -> NDArray[Any]:
    """The token that each row leaves in the output place: a label, or a regressor's value."""
    return np.array(_Predictor(as_net(net)).run(X)[0])


def scores(net: object, X: Any) -> NDArray[np.float64]:
    """The raw scores, shaped as `decision_function` gives them: a column a channel, or flat for one channel."""
    table = _Predictor(as_net(net)).scores(X)
    return table[:, 0] if table.shape[1] == 1 else table


def predict_proba(net: object, X: Any) -> NDArray[np.float64]:
    """Each class's probability, by the net's own function `probability`."""
    predictor = _Predictor(as_net(net))
    probability = probability_function(predictor.net, len(predictor.score_places))
    return np.array([probability.apply(*row) for row in predictor.scores(X).tolist()], dtype=np.float64)


def results_in(trace: Trace, place: str) -> list[Value]:
    """The tokens that appeared in a place during a run."""
    return [token for step in trace.steps if place in step.changes for token in step.changes[place]]


class _Predictor:
    def __init__(self, net: Net) -> None:
        self.net = net
        self._features = Features.of(net)
        output = only_place(net, roles.output_candidates(net.flat), "output")
        self._output = net.flat.places[output].name
        self.score_places = [net.flat.places[place].name for place in roles.score_places(net.flat, output)]

    def run(self, X: Any) -> tuple[list[Value], list[list[list[Value]]]]:
        """For each row, the output and the results of each channel."""
        outputs, results = [], []
        rows = as_rows(X, self._features.names, may_be_missing=self._features.may_be_missing)
        for number, row in enumerate(track(rows.tolist(), "Firing rows")):
            trace = simulate(self.net, marking={self._features.place.name: Multiset([self._features.token(row)])})
            output = trace.final[self._output]
            if not trace.dead or output.size != 1:
                ending = f"ends with {output.size} tokens in {self._output}" if trace.dead else "does not end"
                raise ModelError(f"on row {number} the net {ending}: verification.verify(net) shows why")
            outputs.append(next(iter(output)))
            results.append([results_in(trace, place) for place in self.score_places])
        return outputs, results

    def scores(self, X: Any) -> NDArray[np.float64]:
        results = self.run(X)[1]
        if not self.score_places or any(list(map(type, found)) != [float] for row in results for found in row):
            raise ModelError("the net has no scores: each channel must put one real into an output port")
        return np.array(results, dtype=np.float64).reshape(len(results), len(self.score_places))
