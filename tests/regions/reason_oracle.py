"""A reason held against a library's own answers on every point of a grid."""

from itertools import product

import numpy as np

import verification
from verification.regions.subject import Subject


class ReasonOracle:
    """`axes` has the values of each feature, by name. `predict` gives the scores and the labels of some rows.

    `codes` has the number that stands for each category of text.
    """

    def __init__(self, net, axes, predict, codes=None):
        self.net, self.predict, self.codes = net, predict, codes or {}
        self.rows = np.array(list(product(*axes.values())), float)
        self.columns = dict(zip(axes, self.rows.T, strict=True))
        self.scores, self.labels = predict(self.rows)

    def check(self, rows, tolerance=None, domain=None):
        answers = verification.reasons(self.net, np.array(rows), tolerance=tolerance, domain=domain, timeout=60)
        for row, answer in zip(rows, answers, strict=True):
            assert answer.ok, answer
            self.check_answer(np.array(row), answer, tolerance, domain)
        return answers

    def check_answer(self, row, answer, tolerance=None, domain=None):
        (own_scores,), (own_label,) = self.predict(row[None])

        def changes(scores, labels):
            if tolerance is None:
                return np.array(labels, object) != own_label
            return (np.abs(scores - own_scores) > tolerance).any(axis=1)

        is_changed, by_name = changes(self.scores, self.labels), dict(zip(self.columns, row, strict=True))
        ranges = {name: self._coded(own) for name, own in answer.ranges.items()}
        inside = {name: is_within(self.columns[name], own) for name, own in ranges.items()}
        assert all(is_within(by_name[name], own) for name, own in ranges.items())
        assert not is_changed[np.all([*inside.values(), is_changed], axis=0)].any(), "the ranges are sufficient"

        for name, example in zip(answer.needed, answer.examples, strict=True):
            others = [n for n, other in enumerate(self.columns) if other in inside and other != name]
            np.testing.assert_array_equal(example.row[others], row[others])
            assert changes(*self.predict(example.row[None])).all(), "each feature is needed"
        if not answer.ok:
            return
        assert answer.needed == answer.features

        for name, own in ranges.items():
            column = self.columns[name]
            culprits = column[np.all([is_changed, *(inside[other] for other in inside if other != name)], axis=0)]
            assert set(map(str, next_to(own, np.unique(column)))) <= set(map(str, culprits)), "no range can be widened"

        assert (answer.where is None) == (not answer.features)
        for other in set(self.labels) - {own_label} if tolerance is None else ():
            assert verification.never(self.net, other, answer.where, domain=domain), "the words are true"
        if answer.where:
            assert Subject.of(self.net, 1).region(answer.where).has(row[None]), "the words hold of the row"

    def _coded(self, own):
        return own | {"values": [self.codes.get(each, each) for each in own["values"]]} if "values" in own else own


def is_within(values, own):
    if "is_missing" in own:
        return np.isnan(values)
    if "min" in own:
        return (own["min"] <= values) & (values <= own["max"])
    is_listed = np.isin(values, own["values"]) if "values" in own else ~np.isin(values, own["except"])
    return np.where(np.isnan(values), own["or_missing"], is_listed)


def next_to(own, values):
    """The values that would widen a range by one step."""
    if "is_missing" in own:
        return []
    if "min" not in own:
        return values[~is_within(values, own)]
    return [*values[values < own["min"]][-1:], *values[values > own["max"]][:1]]
