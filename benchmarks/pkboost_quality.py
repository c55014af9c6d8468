"""Test PR-AUC with default settings on seven imbalanced sets, beside XGBoost and LightGBM.

Usage: pkboost_quality.py FOLDER
"""

import sys
import warnings
from functools import partial

import lightgbm
import numpy as np
import xgboost
from data_sets import read
from sklearn.metrics import average_precision_score
from sklearn.model_selection import train_test_split

from boosting import PKBoostClassifier

SETS = ["hypothyroid", "abalone19", "mammography", "satimage", "creditcard_sample", "chess_krk_one", "adult"]
SPLITS = 3
#: PKBoost samples rows and features, so the whole table is repeated with other seeds for it.
REPEATS = 5


def fit_pkboost(train, validation, seed, **options):
    return PKBoostClassifier(random_state=seed, **options).fit(*train, eval_set=validation)


def fit_xgboost(train, validation, _):
    model = xgboost.XGBClassifier(n_estimators=1000, early_stopping_rounds=50, eval_metric="aucpr")
    return model.fit(*train, eval_set=[validation], verbose=False)


def fit_lightgbm(train, validation, _):
    model = lightgbm.LGBMClassifier(n_estimators=1000, metric="average_precision", verbose=-1)
    return model.fit(*train, eval_set=[validation], callbacks=[lightgbm.early_stopping(50, verbose=False)])


def score(fit, X, y, split, seed):
    """60% of the rows to train on, 20% to stop by and 20% to test on."""
    X_train, X_rest, y_train, y_rest = train_test_split(X, y, test_size=0.4, stratify=y, random_state=split)
    X_val, X_test, y_val, y_test = train_test_split(X_rest, y_rest, test_size=0.5, stratify=y_rest, random_state=split)
    model = fit((X_train, y_train), (X_val, y_val), seed)
    return average_precision_score(y_test, model.predict_proba(X_test)[:, 1])


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    warnings.filterwarnings("ignore", module="lightgbm|sklearn")
    data = [read(sys.argv[1], name) for name in SETS]
    print(f"{'':<24}", *SETS, "mean")
    for name, fit, repeats in [
        ("PKBoost", fit_pkboost, REPEATS),
        ("PKBoost, mi_weight=0", partial(fit_pkboost, mi_weight=0), REPEATS),
        ("PKBoost, max_bin=255", partial(fit_pkboost, max_bin=255), REPEATS),
        ("XGBoost", fit_xgboost, 1),
        ("LightGBM", fit_lightgbm, 1),
    ]:
        table = np.array(
            [
                [
                    np.mean([score(fit, X, y, split, SPLITS * repeat + split) for split in range(SPLITS)])
                    for X, y in data
                ]
                for repeat in range(repeats)
            ]
        )
        cells = [f"{value:>{len(column)}.3f}" for column, value in zip(SETS, table.mean(axis=0), strict=True)]
        means = table.mean(axis=1)
        print(f"{name:<24}", *cells, f"{means.mean():.4f} ({means.min():.4f} to {means.max():.4f})", flush=True)
