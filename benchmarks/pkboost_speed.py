"""PKBoost beside XGBoost and LightGBM on equal work: 200,000 x 30, 200 trees of depth 6, 32 bins, no sampling."""

import statistics
import time

import lightgbm
import xgboost
from measuring import machine
from sklearn.datasets import make_classification
from sklearn.metrics import average_precision_score

from boosting import PKBoostClassifier

ROUNDS = 5
WORK = {"n_estimators": 200, "max_depth": 6, "max_bin": 32, "learning_rate": 0.1}
WORK |= {"reg_lambda": 1, "min_child_weight": 1, "subsample": 1, "colsample_bytree": 1, "random_state": 0}


def models(n_jobs):
    return {
        "PKBoost": PKBoostClassifier(**WORK, gamma=0, early_stopping=False, n_jobs=n_jobs),
        "XGBoost": xgboost.XGBClassifier(**WORK, tree_method="hist", n_jobs=n_jobs),
        "LightGBM": lightgbm.LGBMClassifier(**WORK, num_leaves=64, min_child_samples=1, verbose=-1, n_jobs=n_jobs),
    }


def seconds_to_fit(model, X, y):
    started = time.perf_counter()
    model.fit(X, y)
    return time.perf_counter() - started


if __name__ == "__main__":
    X, y = make_classification(250_000, 30, n_informative=15, n_redundant=5, weights=[0.95], random_state=0)
    print(f"{machine()}, XGBoost {xgboost.__version__}, LightGBM {lightgbm.__version__}")
    for model in models(1).values():
        model.fit(X[:1000], y[:1000])  # loads the kernels
    for n_jobs in (1, 2):
        rivals = models(n_jobs)
        # In turns, so that all meet the same load.
        turns = [[seconds_to_fit(m, X[:200_000], y[:200_000]) for m in rivals.values()] for _ in range(ROUNDS)]
        for (name, model), times in zip(rivals.items(), zip(*turns, strict=True), strict=True):
            score = average_precision_score(y[200_000:], model.predict_proba(X[200_000:])[:, 1])
            spread = f"{min(times):.2f} to {max(times):.2f}"
            print(f"n_jobs={n_jobs} {name:<9} {statistics.median(times):.2f} s ({spread}), test PR-AUC {score:.3f}")
