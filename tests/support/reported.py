"""Models and nets whose reports the tests read."""

from functools import cache

import numpy as np
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from boosting import Channel, Ensemble, Rule
from support.pipelines import NUMBERS, TEXTS, applicants

MARKUP = [
    "</script><script>alert(1)</script>",
    "<img src=x onerror=alert(1)>",
    "<!--<script>",
    "\"'`&amp; $style",
    "]]></svg>",
    "a\u2028b",
    "__proto__",
    "a->b/fold",
    "#1",
]


def stumps(count, gap_at=None):
    def stage(k):
        return [Rule([("x", "<=", k)], 0.5), Rule([("x", ">", k + (k == gap_at))], -0.25)]

    return Ensemble(["x"], [Channel(0.0, map(stage, range(1, count + 1)))])


@cache
def lender():
    """A pipeline on `applicants()`, which has text and gaps. It drops `note` and `rooms`."""
    X, y = applicants()
    encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    columns = make_column_transformer((StandardScaler(), NUMBERS), (encoder, TEXTS))
    trees = HistGradientBoostingClassifier(max_iter=3, learning_rate=0.5, max_depth=4, min_samples_leaf=5)
    return make_pipeline(columns, trees).fit(X, np.array(["granted", "refused"])[y])


def long_rule(length=14, bound=1.0):
    """Two trees. The second's last rule tests all features but one, and leaves a gap if `bound` is below 1."""
    names = [f"a rather long name {number}" for number in range(length)]
    below = [(name, "<=", 1.0) for name in names]
    comb = [Rule([*below[:k], (name, ">", 1.0)], float(k)) for k, name in enumerate(names)]
    comb.append(Rule([*below[:-1], (names[-1], "<=", bound)], -1.0))
    return Ensemble([*names, "idle"], [Channel(0.0, [[Rule([], 0.5)], comb])])
