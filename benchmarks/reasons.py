"""Reasons for 100 trees of depth 5 on 30 features, beside a plain loop over `robust` that finds no ranges.

The times are processor milliseconds a row, on one thread and on rows that the model was not fitted on.
"""

import math
import time

import numpy as np
import xgboost
from measuring import machine
from sklearn.datasets import load_breast_cancer, make_classification
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.model_selection import train_test_split

import boosting
import verification

ROWS, TIMEOUT = 50, 60
DATA = {
    "Breast cancer": load_breast_cancer(return_X_y=True),
    "2 informative": make_classification(5000, 30, random_state=0),
    "8 informative": make_classification(5000, 30, n_informative=8, random_state=0),
    "15 informative": make_classification(5000, 30, n_informative=15, random_state=0),
}
MODELS = {"XGBoost": xgboost.XGBClassifier(n_jobs=1), "scikit-learn": GradientBoostingClassifier(random_state=0)}


def by_reasons(net, row):
    (answer,) = verification.reasons(net, row, timeout=TIMEOUT)
    assert answer.ok
    return len(answer.features)


def by_robust(net, row):
    eps = np.zeros(len(row))
    for column in range(len(row)):
        eps[column] = math.inf
        if not verification.robust(net, row, eps, TIMEOUT):
            eps[column] = 0.0
    return np.count_nonzero(eps == 0)


def measured(explain, net, rows):
    explain(net, rows[0])  # loads the kernels
    times, lengths = [], []
    for row in rows:
        start = time.process_time()
        lengths.append(explain(net, row))
        times.append(1000 * (time.process_time() - start))
    return f"{np.median(times):.0f} | {np.mean(times):.0f} | {max(times):.0f} | {np.mean(lengths):.1f}"


if __name__ == "__main__":
    print(machine())
    print("| Data | Model | Median | Mean | Most | Features | The loop: median | Mean | Most | Features |")
    for name, (X, y) in DATA.items():
        fitted_on, others, labels, _ = train_test_split(X, y, random_state=0)
        for library, model in MODELS.items():
            net = boosting.to_net(model.set_params(n_estimators=100, max_depth=5).fit(fitted_on, labels))
            figures = [measured(explain, net, others[:ROWS]) for explain in (by_reasons, by_robust)]
            print(f"| {name} | {library} | {' | '.join(figures)} |", flush=True)
