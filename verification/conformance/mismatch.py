"""The claim that a net and a model disagree on an input, checked on a concrete run."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from boosting import Ensemble
from boosting.scoring import RowSets, running_scores
from hcpn import Function, Net, Trace
from hcpn.colours import Value
from hcpn.optional import number_in
from verification.blame import blamed, first_idle, writers
from verification.claims import Claim, Evidence, Replay, parts

#: From rows of features to their raw scores and answers.
Predictor = Callable[[NDArray[np.float64]], tuple[NDArray[np.float64], list[Any]]]


@dataclass(frozen=True)
class Wiring:
    """Where a model's features, scores and answer are in a net."""

    positions: Sequence[int]
    #: The number of scores in each channel's result.
    score_places: Mapping[str, int]
    output: str

    def row(self, token: Any) -> NDArray[np.float64]:
        return np.array([[number_in(token[position]) for position in self.positions]], dtype=np.float64)

    def results(self, scores: Sequence[float]) -> dict[str, Value]:
        """The token that each channel should give."""
        left = iter(scores)
        return {place: tuple(islice(left, n)) if n > 1 else next(left) for place, n in self.score_places.items()}


@dataclass(frozen=True)
class Mismatch(Claim):
    """The run's scores or answer are not those that `predict` gives."""

    suspicion = "the net and the model disagree"
    wiring: Wiring
    predict: Predictor
    authority: str = "the model"

    def evidence(self, net: Net, runs: Sequence[Replay]) -> Evidence | None:
        trace = runs[0].trace
        scores, (answer,) = self.predict(self.wiring.row(runs[0].input))
        if not trace.dead or np.isnan(scores).any():
            return None
        outputs = [token for token, count in trace.final[self.wiring.output].items() for _ in range(count)]
        expected = self.wiring.results(scores[0].tolist()).items()
        for place, found, wanted in [
            *((place, _results_in(trace, place), score) for place, score in expected),
            (self.wiring.output, outputs, answer),
        ]:
            if found != [wanted]:
                given = " and ".join(map(repr, found)) or "nothing"
                rules = writers(trace, place)[:1] or blamed(first_idle(net.flat, trace), trace)
                return Evidence(f"the net puts {given} into {place}, where {self.authority} gives {wanted!r}", rules)
        return None


@dataclass(frozen=True)
class WrongContribution(Claim):
    """One of `rules` fires, and does not bring the score to the model's after that stage."""

    suspicion = "a rule adds another value than the model's"
    wiring: Wiring
    ensemble: Ensemble
    channel: int
    stage: int
    rules: frozenset[str]

    def evidence(self, net: Net, runs: Sequence[Replay]) -> Evidence | None:
        trace, channel = runs[0].trace, self.ensemble.channels[self.channel]
        row = RowSets(self.ensemble, self.wiring.row(runs[0].input))
        score = float(list(running_scores(self.ensemble, channel, row))[self.stage][0])
        fired = [position for position, step in enumerate(trace.steps) if step.transition in self.rules]
        if not fired or math.isnan(score) or score in _reals_from(trace, fired[0]):
            return None
        rule = trace.steps[fired[0]].transition
        where = f"after tree {self.stage + 1} of channel {self.channel + 1}"
        return Evidence(f"the model's score {where} is {score!r}, but {rule} leads to another", [rule])


@dataclass(frozen=True)
class UnwantedMissing(Claim):
    """The run's input lacks a feature that the model must have."""

    suspicion = "the net takes a missing value that the model refuses"
    feature: str
    position: int

    def evidence(self, net: Net, runs: Sequence[Replay]) -> Evidence | None:
        if not math.isnan(number_in(runs[0].input[self.position])):
            return None
        return Evidence(f"the net takes a missing value for {self.feature}, which the model refuses")


@dataclass(frozen=True)
class OtherProbabilities(Claim):
    """On the run's scores, the net's function `probability` is further from the model's than rounding explains."""

    suspicion = "the net's probabilities are not the model's"
    wiring: Wiring
    expected: Function

    def evidence(self, net: Net, runs: Sequence[Replay]) -> Evidence | None:
        results = [token for place in self.wiring.score_places for token in _results_in(runs[0].trace, place)]
        scores = [part for token in results for part in parts(token) if type(part) is float]
        own = net.function("probability")
        if own is None or len(scores) != len(self.expected.parameters) or not _is_typed_alike(own, self.expected):
            return None
        found, wanted = own.apply(*scores), self.expected.apply(*scores)
        if len(found) == len(wanted) and np.allclose(found, wanted, rtol=1e-9, atol=0):
            return None
        return Evidence(f"the net's probabilities are {list(found)}, where the model's are {list(wanted)}")


def _results_in(trace: Trace, place: str) -> list[Value]:
    """The tokens that appeared in a place during a run."""
    return [token for step in trace.steps if place in step.changes for token in step.changes[place]]


def _is_typed_alike(one: Function, other: Function) -> bool:
    return [p.sort for p in (*one.parameters, one.body)] == [p.sort for p in (*other.parameters, other.body)]


def _reals_from(trace: Trace, first_step: int) -> set[float]:
    """Every real that the steps from this one on bind or leave."""
    steps = trace.steps[first_step:]
    values = [token for step in steps for tokens in step.changes.values() for token in tokens]
    values += [value for step in steps for value in step.binding.values()]
    return {part for value in dict.fromkeys(values) for part in parts(value) if type(part) is float}
