"""The adaptive classifier beside its frozen first model, on streams.

Usage: pkboost_drift.py [FOLDER]    With the folder, two real streams are run too.
"""

import sys

import numpy as np
from data_sets import read
from scipy.special import expit
from sklearn.metrics import average_precision_score

from boosting import AdaptivePKBoostClassifier

SEEDS = 10
BATCH = 1000


def synthetic(seed, is_abrupt):
    random = np.random.default_rng(seed)
    x = random.normal(size=(40_000, 10)).T
    logit = 2 * x[0] + 1.5 * x[1] * x[2] - 1.5 * x[3] - 5
    if is_abrupt:
        logit[20_000:] = (2 * x[4] + 1.5 * x[1] * x[5] + 1.5 * x[3] - 5)[20_000:]
    return x.T, random.random(40_000) < expit(logit)


def follow(X, y, seed):
    """The mean PR-AUC of the frozen and the adaptive model over the batches, and the count of replacements."""
    model = AdaptivePKBoostClassifier(random_state=seed)
    model.fit(X[:4000], y[:4000], eval_set=(X[4000:5000], y[4000:5000]))
    frozen, scores = model.decision_function(X), []
    for first in range(5000, len(y) - BATCH + 1, BATCH):
        batch = slice(first, first + BATCH)
        scores.append(
            [average_precision_score(y[batch], s) for s in (frozen[batch], model.decision_function(X[batch]))]
        )
        model.partial_fit(X[batch], y[batch])
    return *np.mean(scores, axis=0), sum(entry["outcome"] == "replaced" for entry in model.history_)


if __name__ == "__main__":
    streams = {
        "abrupt": [synthetic(seed, True) for seed in range(SEEDS)],
        "stationary": [synthetic(seed, False) for seed in range(SEEDS)],
    }
    for name in ("electricity", "weather") if sys.argv[1:] else ():
        streams[name] = [read(sys.argv[1], f"stream_{name}")] * SEEDS
    for name, runs in streams.items():
        frozen, adaptive, replacements = np.array([follow(*run, seed) for seed, run in enumerate(runs)]).T
        ratios = adaptive / frozen
        print(
            f"{name:<12} frozen {frozen.mean():.3f}, adaptive {adaptive.mean():.3f}, ratio {ratios.mean():.2f} "
            f"({ratios.min():.3f} to {ratios.max():.3f}), {replacements.mean():.1f} replacements",
            flush=True,
        )
