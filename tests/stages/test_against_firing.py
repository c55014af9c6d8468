"""Every answer about random hand-built classifiers, held against firing the net on a grid of inputs."""

from collections import Counter
from contextlib import suppress
from functools import partial
from random import Random

import numpy as np
import pandas as pd
import pytest
from regions.enumeration import Enumeration
from support.shapes import NAMES, REALS, answers, build, random_shape, without_ports

import boosting
import hcpn
import verification
from boosting.model.scoring import predictions

FORMS = ["memory", "pnml", "cpn", "no ports"]


def stored(net, form, folder):
    if form in ("memory", "no ports"):
        return net if form == "memory" else without_ports(net)
    hcpn.write(net, path := folder / f"net.{form}")
    return hcpn.read(path)


class Case:
    """The net in one form. The oracle fires the one in memory, which has no padding."""

    def __init__(self, seed, form, folder):
        self.shape, self.form, self.random = random_shape(seed), form, Random(seed)
        self.original = build(self.shape)
        self.net = stored(self.original, form, folder)
        self.fired = {row: answers(self.original, self.token(row)) for row in self.shape.rows()}
        self.labels = {row: found[0] for row, (found, _) in self.fired.items() if len(found) == 1}
        self.has_gap, self.has_overlap = len(self.labels) < len(self.fired), any(o for _, o in self.fired.values())

    def token(self, row, start=None):
        start = self.shape.model.channels[0].start if start is None else start
        return (row, start) if self.shape.carrying == "input" else row

    def check_verdicts(self):
        shape = self.shape
        report = verification.verify(self.net, shape.model, timeout=10)
        status = {verdict.name: verdict.status for verdict in report.properties}
        expected = predictions(shape.model, np.array([(a, shape.number(b)) for a, b in self.fired]))[1]
        faults = {
            "rules_exclusive": self.has_overlap,
            "rules_exhaustive": self.has_gap,
            "one_rule_per_stage": self.has_gap,
            "terminates": self.has_gap,
            "input_unchanged": shape.preparation not in (None, "handed on"),
            "matches_model": [self.labels.get(row) for row in self.fired] != expected,
        }
        assert not [name for name, is_there in faults.items() if is_there and status.get(name) == "proved"], report
        if shape.is_faithful:
            assert report.status != "violated" or shape.logs, report  # a page that logs counts as a stage
            assert report.ok or not self.is_plain or shape.logs, report
        return report.status

    @property
    def is_plain(self):
        """Whether the net should get every service."""
        shape = self.shape
        is_tested_start = shape.carrying == "input" and shape.decision != "none"
        return shape.is_faithful and shape.kind == "real" and shape.token != "subset" and not is_tested_start

    def check_predictions(self):
        table = pd.DataFrame(list(self.labels), columns=NAMES)
        start = self.shape.model.channels[0].start
        if self.shape.carrying == "input" and self.shape.decision != "none":  # the start reaches a test
            start += 1.0
            table["x3"] = start
        expected = [answers(self.original, self.token(row, start))[0][0] for row in self.labels]
        try:
            found = boosting.predict(self.net, table)
        except hcpn.ModelError:
            assert self.form == "no ports" or self.has_overlap
            return "refused"
        assert found.tolist() == expected
        with suppress(*[hcpn.ModelError] * (not self.is_plain)):
            scores = boosting.scores(self.net, table).reshape(len(table), -1) - (
                start - self.shape.model.channels[0].start
            )
            assert scores[:, np.argsort(self.columns)].tolist() == [self.shape.scores(*row) for row in self.labels]
        return "predicted"

    @property
    def columns(self):
        """The channel in each column of scores: as a function takes them, or else by their sorted labels."""
        shape = self.shape
        return (
            shape.order
            if shape.decision == "function"
            else np.argsort(shape.model.classes[:3] if shape.order[1:] else [0])
        )

    def check_regions(self):
        label = self.shape.model.classes[0] if self.shape.order[1:] else None
        try:
            answer = verification.score_range(self.net, label=label)
        except hcpn.ModelError:
            assert not self.is_plain
            return "refused"
        if answer.status == "unknown":
            assert not self.is_plain or self.shape.logs or self.shape.preparation, answer
            assert not any(question().ok for question in self.questions())
            return "unknown"

        def predict(rows):
            scores = np.array([self.shape.scores(*row) for row in rows.tolist()])[:, list(self.columns)]
            return scores, [answers(self.original, self.token(tuple(row)))[0][0] for row in rows.tolist()]

        model = self.shape.model
        grid = Enumeration(self.net, model, predict, [[0.0, *REALS[3:7]]] * 2)
        grid.classes = [model.classes[c] for c in self.columns] if self.shape.order[1:] else model.classes
        grid.check_region(self.random, [None] * 2)
        grid.check_row([self.random.choice(own) for own in grid.values], self.random)
        return "answered"

    def questions(self):
        """Those about labels, where the net has any."""
        if self.shape.model.classes:
            yield partial(verification.reachable_labels, self.net)
            yield partial(verification.never, self.net, self.shape.model.classes[1])
            yield partial(verification.fair, self.net, "x1")


def outcomes(seed, form, folder):
    case = Case(seed, form, folder)
    return case.check_verdicts(), case.check_predictions(), case.check_regions()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("form", FORMS)
def test_no_answer_is_contradicted_by_firing_the_net(form, tmp_path):
    seeds = range(FORMS.index(form) * 24, FORMS.index(form) * 24 + 18)
    counts = Counter(outcome for seed in seeds for outcome in outcomes(seed, form, tmp_path))
    assert min(counts["proved"], counts["violated"], counts["answered"]) >= 2, counts
    assert counts["predicted"] >= 15, counts
