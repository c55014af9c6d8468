"""A small stream whose concept changes at row 1500, and adaptive models sized for it."""

import numpy as np

from boosting import AdaptivePKBoostClassifier


def drifting():
    random = np.random.default_rng(0)
    X = random.normal(size=(3650, 4))
    margin = np.where(np.arange(len(X)) < 1500, X[:, 0], X[:, 1]) + 0.3 * random.normal(size=len(X))
    X[random.random(X.shape) < 0.02] = np.nan
    return X, (margin > 0.6).astype(int)


def adaptive(**options):
    return AdaptivePKBoostClassifier(**{"n_estimators": 20, "window_size": 300, "random_state": 0, **options})


def begun(**options):
    """Trained on the first 600 rows, and validated on the next 300."""
    X, y = drifting()
    return adaptive(**options).fit(X[:600], y[:600], eval_set=(X[600:900], y[600:900]))
