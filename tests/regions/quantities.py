"""Questions about a probability, a vote or a value, asked at the very edge and held against the whole grid."""

import math
from collections import Counter
from itertools import product

import numpy as np

import verification


def one_per_cell(ensemble):
    """For each feature, the greatest double of each cell between its thresholds, and one above them all."""
    ends = {feature: set() for feature in ensemble.features}
    for test in {test for rule in ensemble.rules() for test in rule.conditions}:
        for low, high in test.intervals:
            ends[test.feature] |= {math.nextafter(low, -math.inf), high}
    finite = [sorted(end for end in own if abs(end) < 1e30) or [0.0] for own in ends.values()]
    return [[*own, own[-1] + 1.0] for own in finite]


class Quantities:
    """`predict` gives some rows' quantities, with a column for each of `labels`, and their labels or None.

    `options` go to each question about a quantity. `counts` has how often each question got each status.
    """

    def __init__(self, net, names, axes, predict, labels, timeout=60.0, **options):
        self.net, self.names, self.axes, self.labels, self.timeout = net, list(names), axes, labels, timeout
        self.predict, self.options, self.counts = predict, options, Counter()
        self.rows = np.array(list(product(*axes))).reshape(*map(len, axes), -1)
        values, answers = predict(self.rows.reshape(-1, len(axes)))
        self.values = np.reshape(values, (*self.rows.shape[:-1], -1))
        self.answers = None if answers is None else np.array(answers, object).reshape(self.rows.shape[:-1])
        #: A tolerance is on the second class of two.
        self.compared = self.values[..., -1:] if len(labels) == 2 else self.values

    def is_decided(self, name, answer):
        self.counts[name, answer.status] += 1
        return answer.status != "unknown"

    def expect(self, name, answer, holds):
        assert not self.is_decided(name, answer) or answer.ok == holds, (holds, answer)

    def check(self, random):
        ends = [sorted(random.sample(range(len(own)), 2)) if random.random() < 0.3 else None for own in self.axes]
        part = tuple(slice(own[0], own[1] + 1) if own else slice(None) for own in ends)
        limits = {
            name: {"min": axis[own[0]], "max": axis[own[1]]}
            for name, axis, own in zip(self.names, self.axes, ends, strict=True)
            if own
        }
        where = " and ".join(f"{own['min']!r} <= {name} <= {own['max']!r}" for name, own in limits.items())
        region = {"where": where or None} if random.random() < 0.5 else {"domain": limits}
        region |= {"missing": False, "timeout": self.timeout}
        column, axis = random.randrange(len(self.labels)), random.randrange(len(self.axes))
        self.check_range(self.values[part][..., column], label=self.labels[column], **region)
        self.check_monotone(self.values[part][..., column], axis, label=self.labels[column], **region)
        self.check_fair(self.compared[part], axis, **region)
        if self.answers is not None:
            self.check_labels(self.answers[part], axis, **region)
        self.check_around(tuple(random.randrange(len(own)) for own in self.axes), random.choice([0.5, 1.0, 2.5]))

    def check_range(self, values, **question):
        answer = verification.score_range(self.net, **question, **self.options)
        if self.is_decided("score_range", answer):
            assert (answer.least, answer.greatest) == answer.attained == (values.min(), values.max()), answer
        assert not answer.examples or answer.least <= values.min() <= values.max() <= answer.greatest, answer

    def check_monotone(self, values, axis, **question):
        for sign in (1, -1):
            name, own = self.names[axis], sign * values
            answer = verification.monotone(self.net, name, increasing=sign > 0, **question, **self.options)
            tops, allowance = np.maximum.accumulate(own, axis), answer.question.get("allowance", 0.0)
            assert allowance <= 1e-9
            self.expect("monotone", answer, not (tops > own + allowance).any())

    def check_fair(self, values, axis, **question):
        for tolerance, holds in edges(np.ptp(values, axis=axis).max()):
            answer = verification.fair(self.net, self.names[axis], tolerance=tolerance, **question, **self.options)
            self.expect("fair", answer, holds)

    def check_labels(self, answers, axis, **question):
        answer = verification.reachable_labels(self.net, **question)
        assert not self.is_decided("reachable_labels", answer) or set(answer.labels) == set(answers.flat), answer
        for label in (*answer.labels, *answer.excluded)[-1:]:
            self.expect("never", verification.never(self.net, label, **question), label not in set(answers.flat))
        is_fair = (answers == answers.take([0], axis)).all()
        self.expect("fair", verification.fair(self.net, self.names[axis], **question), is_fair)

    def check_around(self, point, eps):
        row = self.rows[point]
        distances = np.max(np.meshgrid(*map(distances_to_cells, self.axes, row), indexing="ij"), axis=0)
        changes = np.abs(self.compared - self.compared[point]).max(axis=-1)
        is_near = np.all(
            np.meshgrid(*(is_met(*own, eps) for own in zip(self.axes, row, strict=True)), indexing="ij"), 0
        )
        edge = edges(changes[is_near].max())
        questions = [({"tolerance": tolerance, **self.options}, changes > tolerance) for tolerance, _ in edge]
        questions += [] if self.answers is None else [({}, self.answers != self.answers[point])]
        for question, is_changed in questions:
            (answer,) = verification.robust(self.net, [row], eps, self.timeout, **question)
            self.expect("robust", answer, not is_changed[is_near].any())
            (answer,) = verification.smallest_change(self.net, [row], 1.0, self.timeout, **question)
            nearest = distances[is_changed].min(initial=math.inf)
            assert answer.at_least <= nearest <= answer.distance, (nearest, answer)
            assert not self.is_decided("smallest_change", answer) or answer.distance == nearest, (nearest, answer)


def edges(greatest):
    """The least tolerance that a change keeps to and the double below it, each with whether it is kept."""
    return [(float(greatest), True), *[(math.nextafter(greatest, 0.0), False)] * bool(greatest)]


def cells(axis):
    return np.array([-math.inf, *np.nextafter(axis[:-1], math.inf)]), np.array([*axis[:-1], math.inf])


def distances_to_cells(axis, value):
    return np.abs(np.clip(value, *cells(axis)) - value)


def is_met(axis, value, eps):
    lows, highs = cells(axis)
    return (lows <= value + eps) & (value - eps <= highs)
