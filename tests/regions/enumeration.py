"""Every question answered by trying each point of the threshold grid, and our answers held against that."""

import math
from itertools import product

import numpy as np

import verification

LARGEST = float(np.finfo(np.float32).max)


def telling_values(ensemble):
    """For each feature, a double on either side of every place where a rule's test changes."""
    values = {feature: {0.0} for feature in ensemble.features}
    for test in {test for rule in ensemble.rules() for test in rule.conditions}:
        for end in (end for interval in test.intervals for end in interval):
            values[test.feature] |= {math.nextafter(end, -math.inf), end, math.nextafter(end, math.inf)}
    return [sorted(value for value in own if abs(value) < LARGEST) for own in values.values()]


class Enumeration:
    """`predict` gives the scores and the labels of some rows, and owes nothing to the search."""

    def __init__(self, net, ensemble, predict, values=None):
        self.net, self.names, self.predict = net, ensemble.features, predict
        self.values = values or telling_values(ensemble)
        self.optional = [name in ensemble.may_be_missing for name in self.names]
        self.ensemble, self.classes = ensemble, ensemble.classes

    def table(self, bounds, missing):
        """The scores and labels on the grid within some bounds, with an axis for each feature. None is no bound."""
        axes = []
        for values, own, optional in zip(self.values, bounds, self.optional, strict=True):
            if own is None:
                axes.append(values + [math.nan] * (missing and optional))
            else:
                axes.append(sorted({*own, *(value for value in values if own[0] <= value <= own[1])}))
        scores, labels = self.predict(np.array(list(product(*axes))))
        shape = list(map(len, axes))
        return scores.reshape(*shape, -1), np.array(labels, object).reshape(shape)

    def checked_examples(self, answer, bounds, missing=True):
        for example in answer.examples:
            scores, labels = self.predict(example.row[None])
            assert example.scores == tuple(scores[0])
            assert not self.classes or labels[0] == example.prediction
            for value, own in zip(example.row, bounds, strict=True):
                assert (missing or value == value) if own is None else own[0] <= value <= own[1] or own[0] != own[0]
        return answer.examples

    def random_bounds(self, random):
        return [tuple(sorted(random.choices(own, k=2))) if random.random() < 0.5 else None for own in self.values]

    def text_of(self, bounds):
        tests = [f"{own[0]!r} <= {name} <= {own[1]!r}" for name, own in zip(self.names, bounds, strict=True) if own]
        return " and ".join(tests) or None

    def check_region(self, random, bounds=None):
        bounds, missing = bounds or self.random_bounds(random), random.random() < 0.6
        region = {"where": self.text_of(bounds), "missing": missing}
        scores, labels = self.table(bounds, missing)
        number = random.randrange(scores.shape[-1])
        label = self.classes[number] if scores.shape[-1] > 1 else None
        statuses = []

        answer = verification.score_range(self.net, label=label, **region)
        assert answer.ok
        assert (answer.least, answer.greatest) == (scores[..., number].min(), scores[..., number].max())
        assert tuple(e.scores[number] for e in self.checked_examples(answer, bounds, missing)) == answer.attained

        if self.classes:
            answer = verification.reachable_labels(self.net, **region)
            assert answer.ok
            assert set(answer.labels) == set(labels.flat)
            assert set(answer.excluded) == set(self.classes) - set(labels.flat)
            self.checked_examples(answer, bounds, missing)

        if not (movable := [axis for axis, own in enumerate(bounds) if not own or own[0] < own[1]]):
            return statuses
        axis, increasing = random.choice(movable), random.random() < 0.5
        has_missing = missing and self.optional[axis] and bounds[axis] is None
        ordered = np.moveaxis(scores[..., number], axis, 0)[: -1 if has_missing else None]
        holds = (ordered[1:] >= ordered[:-1]).all() if increasing else (ordered[1:] <= ordered[:-1]).all()
        answer = verification.monotone(self.net, self.names[axis], increasing=increasing, label=label, **region)
        statuses.append(self.checked_pair(answer, holds, [axis], bounds, missing))
        if not holds:
            low, high = answer.examples
            assert low.row[axis] < high.row[axis]
            assert low.scores[number] > high.scores[number] if increasing else low.scores[number] < high.scores[number]

        free = tuple(random.sample(movable, min(len(movable), random.choice([1, 1, 2]))))
        names, widest = [self.names[axis] for axis in free], float(np.ptp(scores, axis=free).max())
        for tolerance in {widest, math.nextafter(widest, 0.0), 0.0}:
            answer = verification.fair(self.net, names, tolerance=tolerance, **region)
            statuses.append(self.checked_pair(answer, tolerance >= widest, free, bounds, missing))
        if self.classes:
            holds = not np.ptp(np.vectorize(self.classes.index)(labels), axis=free).any()
            answer = verification.fair(self.net, names, **region)
            statuses.append(self.checked_pair(answer, holds, free, bounds, missing))
            assert len({example.prediction for example in answer.examples}) == 2 * (not holds)
        return statuses

    def checked_pair(self, answer, holds, free, bounds, missing):
        assert answer.status == ("proved" if holds else "violated"), answer
        if self.checked_examples(answer, bounds, missing):
            np.testing.assert_array_equal(*np.delete(answer.witness, free, axis=1))
        return answer.status

    def check_row(self, row, random):
        status = self.check_robust(row, [random.choice([0.0, 0.3, 0.5, 1.0, 2.5]) for _ in row])
        if self.classes:
            self.check_smallest_change(row, [random.choice([0.0, 1.0, 3.0]) for _ in row])
        return status

    def check_robust(self, row, eps):
        bounds = [(value - own, value + own) for value, own in zip(row, eps, strict=True)]
        scores, labels = self.table([own if own[0] == own[0] else own[:1] * 2 for own in bounds], False)
        (own_scores,), (own_label,) = self.predict(np.array([row]))
        widest = float(np.abs(scores - own_scores).max())
        questions = [(widest, True), *[(math.nextafter(widest, 0.0), False)] * (widest > 0)]
        questions += [(None, set(labels.flat) == {own_label})] * bool(self.classes)
        for tolerance, holds in questions:
            (answer,) = verification.robust(self.net, [row], eps, 60, tolerance=tolerance)
            assert answer.status == ("proved" if holds else "violated"), answer
            assert len(self.checked_examples(answer, bounds)) == (not holds)
        return answer.status

    def check_smallest_change(self, row, scales, **options):
        """The options are `label` or `tolerance`."""
        (own_scores,), (own_label,) = self.predict(np.array([row]))
        axes = [[x] + own * (x == x and scale > 0) for x, own, scale in zip(row, self.values, scales, strict=True)]

        def changes(rows):
            scores, labels = self.predict(rows)
            if "tolerance" in options:
                return np.abs(scores - own_scores).max(axis=1) > options["tolerance"]
            return np.array(labels, object) == options["label"] if options else np.array(labels, object) != own_label

        rows = np.array(list(product(*axes)))
        others = rows[changes(rows)]
        for cost in ("max", "sum", "count"):
            nearest = costs_of(others, row, scales, cost).min(initial=math.inf)
            (answer,) = verification.smallest_change(self.net, [row], scales, 60, cost=cost, **options)
            assert (answer.status, answer.distance, answer.at_least) == ("proved", nearest, nearest), answer
            assert len(answer.examples) == (nearest < math.inf)
            for example in self.checked_examples(answer, [None] * len(row)):
                assert changes(np.array([example.row, answer.rounded.row])).all()
                assert answer.rounded.scores == example.scores
                assert costs_of(example.row[None], row, scales, cost) == nearest


def costs_of(rows, row, scales, cost):
    moves = np.nan_to_num(np.abs(rows - row))
    if cost == "count":
        return np.count_nonzero(moves, axis=1).astype(float)
    moves /= np.where(scales, scales, 1.0)
    return moves.max(axis=1) if cost == "max" else moves.cumsum(axis=1)[:, -1]
