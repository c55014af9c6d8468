"""The bounds on a term that is not linear, held against its values at many points."""

import math
from fractions import Fraction

import numpy as np

from hcpn import REAL, Variable, term
from hcpn.terms.evaluation import evaluate, to_nearest_single
from verification.regions.linear import LinearForms
from verification.regions.nonlinear.differences import Difference, TabulatedDifferences
from verification.regions.nonlinear.envelopes import Envelope
from verification.regions.nonlinear.goals import inverted
from verification.regions.nonlinear.structure import ChainSum, Structure
from verification.regions.nonlinear.trends import trend_of

SUMS = [Variable(name, REAL) for name in "abc"]


class Sample:
    """A real over `SUMS`, with its values at points of a random box. Points come in clusters of neighbours."""

    def __init__(self, random, real, count=12):
        size, is_single = random.choice([3.0, 3.0, 50.0, 1000.0]), random.random() < 0.3
        self.random, self.real, self.rounded = random, real, to_nearest_single if is_single else float
        forms = LinearForms(np.full(len(SUMS), size))
        for number, own in enumerate(SUMS):
            forms.add_sum(own, number, term(0.0), 1, is_single)
        self.structure = Structure(forms, {own: ChainSum(n, term(0.0), is_single) for n, own in enumerate(SUMS)})
        self.box = {own: self.interval(size) for own in SUMS}
        self.clusters = [self.cluster() for _ in range(count)]
        self.values = [pair for cluster in self.clusters for pair in cluster]

    def interval(self, size):
        middle = self.random.choice([self.random.uniform(-size, size), self.random.randrange(-8, 9) / 4])
        radius = size * self.random.choice([0.0, 1e-15, 1e-7, 1e-3, 0.1, 0.1, 0.5, 2.0])
        return self.rounded(max(middle - radius, -size)), self.rounded(min(middle + radius, size))

    def cluster(self):
        choice, uniform = self.random.choice, self.random.uniform
        centre = {own: choice([*ends, uniform(*ends), round(4 * uniform(*ends)) / 4]) for own, ends in self.box.items()}
        step, points = choice([2.0**-52, 2.0**-23, 1e-4, 0.1]), []
        for _ in range(3):
            moved = {own: value + choice([-1, 0, 0, 1]) * step * (abs(value) or 1.0) for own, value in centre.items()}
            points.append({own: self.rounded(min(max(moved[own], a), b)) for own, (a, b) in self.box.items()})
        return [(point, evaluate(self.real, point)) for point in points]

    def check(self):
        self.check_enclosure()
        self.check_differences()
        self.check_trend()
        self.check_relaxations()

    def check_relaxations(self):
        for _, value in self.random.sample(self.values, 2):
            if not math.isnan(value):
                self.check_relaxation(self.random.choice([self.real >= value, self.real <= value]))

    def enclosures(self):
        return self.structure.enclosed(self.structure.in_order([self.real]), self.box, {})

    def check_enclosure(self):
        low, high = self.enclosures()[self.real]
        assert math.isnan(low) or all(low <= value <= high for _, value in self.values)

    def check_differences(self):
        bounds = self.enclosures()
        pairs = [cluster[:2] for cluster in self.clusters] + [self.random.sample(self.values, 2) for _ in range(4)]
        for (one, first), (other, second) in pairs:
            moves = {own: Difference(excess(one[own], other[own]), excess(other[own], one[own])) for own in SUMS}
            rise, fall = TabulatedDifferences(self.structure, moves, bounds)[self.real]
            assert not first - second > rise
            assert not second - first > fall

    def check_trend(self):
        if trend := trend_of(self.real, self.structure):
            for point, value in self.values:
                for other, other_value in self.values:
                    is_lower = all(
                        (way.rise or point[own] <= other[own]) and (way.fall or point[own] >= other[own])
                        for own, way in trend.lowering.items()
                    )
                    assert not (is_lower and value - other_value > trend.slack)

    def check_relaxation(self, test):
        passing = [point for point, _ in self.values if evaluate(test, point)]
        for implied in inverted(test, self.structure) or ():
            assert all(evaluate(implied, point) for point in passing)
        envelope = Envelope(self.structure, [test])
        bounds = envelope.enclosed(self.box, {})
        rows = None if bounds is None else envelope.rows(bounds)
        assert rows is not None
        for coefficients, limit in rows:
            for point in passing:
                total = sum(
                    Fraction(factor) * Fraction(point[own]) for factor, own in zip(coefficients, SUMS, strict=True)
                )
                assert total >= limit


def excess(one, other):
    return math.nextafter(one - other, math.inf) if one > other else 0.0
