"""A model follows a drifting stream, and each replacement must first be proved as a net."""

import numpy as np

from boosting import AdaptivePKBoostClassifier
from verification import verify


def is_proved(candidate):
    report = verify(candidate)
    print(f"  a candidate of {candidate.n_estimators_} trees: {report.status}")
    return report.ok


if __name__ == "__main__":
    random = np.random.default_rng(0)
    X = random.normal(size=(12_000, 4))
    cause = np.where(np.arange(len(X)) < 6000, X[:, 0], X[:, 1])  # halfway, another feature takes over
    y = cause + 0.5 * random.normal(size=len(X)) > 1.5

    model = AdaptivePKBoostClassifier(n_estimators=50, gate=is_proved, random_state=0).fit(X[:4000], y[:4000])
    for first in range(4000, len(X), 1000):
        window = model.partial_fit(X[first : first + 1000], y[first : first + 1000]).history_[-1]
        print(f"from row {first}: PR-AUC {window['pr_auc']:.2f}, {window['state']}", window["outcome"] or "")
