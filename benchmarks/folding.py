"""Time to verify a pipeline, beside the time to verify its last step alone."""

import time
import warnings

import lightgbm
import measuring
import numpy as np
import pandas as pd
import xgboost
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingClassifier, HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler, TargetEncoder

ROWS, REPEATS = 5_000, 5
NUMBERS = [f"number{n}" for n in range(12)]
LEVELS = {"text0": 3, "text1": 8, "text2": 15, "text3": 40}
MODELS = {
    "GradientBoosting": lambda: GradientBoostingClassifier(max_features=0.3, random_state=0),
    "RandomForest": lambda: RandomForestClassifier(30, random_state=0),
    "HistGradientBoosting": lambda: HistGradientBoostingClassifier(random_state=0),
    "XGBoost": lambda: xgboost.XGBClassifier(n_estimators=300, n_jobs=1),
    "LightGBM": lambda: lightgbm.LGBMClassifier(n_jobs=1, verbose=-1),
}
#: The encoder, and the sparse_threshold of the ColumnTransformer.
ENCODINGS = {
    "one-hot": (lambda: OneHotEncoder(handle_unknown="ignore"), 0),
    "sparse one-hot": (lambda: OneHotEncoder(handle_unknown="ignore"), 1),
    "target": (TargetEncoder, 0),
}


def data():
    draw = np.random.default_rng(0)
    X = pd.DataFrame(draw.normal(50, 20, (ROWS, len(NUMBERS))), columns=NUMBERS)
    risk = (X[NUMBERS] - 50) @ draw.normal(0, 0.02, len(NUMBERS)) + draw.normal(0, 1, ROWS)
    for name, count in LEVELS.items():
        codes = draw.integers(count, size=ROWS)
        X[name], risk = [f"level {code}" for code in codes], risk + draw.normal(0, 0.7, count)[codes]
    return X.mask(draw.random(X.shape) < 0.05), risk > risk.median()


def pipeline(model, encoder, sparse_threshold):
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    texts = make_pipeline(SimpleImputer(strategy="most_frequent"), encoder)
    columns = make_column_transformer((numbers, NUMBERS), (texts, list(LEVELS)), sparse_threshold=sparse_threshold)
    return make_pipeline(columns, model)


def seconds(model):
    started = time.process_time()
    measuring.verify(model)
    return time.process_time() - started


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    X, y = data()
    print(measuring.machine())
    print(f"{'last step':<21} {'text':<15} {'alone, s':>9} {'pipeline, s':>12} {'ratio':>6}")
    for name, model in MODELS.items():
        for encoding, (encoder, sparse_threshold) in ENCODINGS.items():
            if sparse_threshold and name == "HistGradientBoosting":  # it takes no sparse matrix
                continue
            fitted = pipeline(model(), encoder(), sparse_threshold).fit(X, y.astype(int))
            alone, whole = np.min([(seconds(fitted[-1]), seconds(fitted)) for _ in range(REPEATS)], axis=0)
            print(f"{name:<21} {encoding:<15} {alone:9.3f} {whole:12.3f} {whole / alone:6.2f}", flush=True)
