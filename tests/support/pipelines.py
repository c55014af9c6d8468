"""Seeded random pipelines on a frame with text and gaps, and raw rows at and beside their folded thresholds."""

import math
import random
import warnings

import lightgbm
import numpy as np
import pandas as pd
import xgboost
from sklearn import ensemble, feature_selection, impute, preprocessing
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import FeatureUnion, make_pipeline

NUMBERS, TEXTS = ["age", "income", "debt"], ["job", "town"]


def applicants(seed=0, count=200):
    """A frame and its labels. `income` and `job` have gaps, `rooms` has few values, and `note` is of no use."""
    draw = np.random.default_rng(seed)
    job = draw.choice(["clerk", "cook", "nurse", "pilot", "smith"], count, p=[0.35, 0.3, 0.27, 0.04, 0.04])
    X = pd.DataFrame(
        {
            "age": draw.integers(18, 80, count),
            "job": pd.Series(job, dtype=object).mask(draw.random(count) < 0.1),
            "income": np.where(draw.random(count) < 0.15, np.nan, draw.lognormal(10, 0.7, count)),
            "note": [f"file {number}" for number in range(count)],
            "town": draw.choice(["Ely", "Leek", "Wick"], count),
            "debt": draw.normal(0, 0.01, count) * (draw.random(count) < 0.7),
            "rooms": draw.choice([1, 2, 3, 5], count),
        }
    )
    risk = X.age / 20 + 90 * X.debt + 1.5 * (X.job == "cook") - 2 * X.job.isna() + (X.town == "Ely")
    risk += 1.5 * (X.income > 25_000) + X.income.isna() - (X.rooms == 2) + draw.normal(0, 0.5, count)
    return X, (risk > risk.median()).to_numpy(int)


def random_pipeline(seed, last=None):
    """A pipeline that is fitted on `applicants()`. Draws that the libraries cannot fit or apply are passed over."""
    choose, (X, y) = random.Random(seed), applicants()
    for _ in range(100):
        pipeline = unfitted_pipeline(choose, last)
        try:
            with warnings.catch_warnings(action="ignore"):
                pipeline.fit(X, y).predict(X)
        except (ValueError, TypeError):
            continue
        return pipeline
    raise AssertionError(f"no pipeline of seed {seed} could be fitted")


def unfitted_pipeline(choose, last=None):
    branches = [
        ("numbers", _numeric(choose), choose.sample(NUMBERS, choose.randint(2, 3))),
        ("texts", _categorical(choose, "none"), choose.sample(TEXTS, choose.randint(1, 2))),
        ("rooms", choose.choice([_categorical(choose, 0), "passthrough", "drop"]), ["rooms"]),
        ("again", _numeric(choose), [choose.choice([*NUMBERS, "rooms"])]),
        ("other", choose.choice([_encoder(choose), "drop"]), [choose.choice(TEXTS)]),
        ("unused", "drop", ["note", *TEXTS]),
    ]
    columns = ColumnTransformer(
        choose.sample(branches, len(branches)),
        remainder=choose.choice(["drop", "passthrough"]),
        sparse_threshold=choose.choice([0, 1, 1]),
        transformer_weights=choose.choice([None, None, {"numbers": -0.3, "texts": 2.0, "rooms": 3, "again": 0.0}]),
    )
    after = [
        preprocessing.StandardScaler(with_mean=False),
        preprocessing.MaxAbsScaler(),
        impute.SimpleImputer(add_indicator=True),
        feature_selection.VarianceThreshold(0.01),
        feature_selection.SelectKBest(k=5),
        preprocessing.Binarizer(threshold=0.4),
    ]
    pipeline = make_pipeline(columns, *choose.sample(after, choose.choice([0, 0, 1, 2])), last or _model(choose))
    return pipeline.set_output(transform="pandas") if choose.random() < 0.35 else pipeline


def _numeric(choose, depth=0):
    if depth < 2 and choose.random() < 0.25:
        branches = [(name, _numeric(choose, depth + 1)) for name in "ab"]
        return FeatureUnion(branches, transformer_weights=choose.choice([None, {"b": 1.7}]))
    imputers = [
        impute.SimpleImputer(strategy=choose.choice(["mean", "median", "most_frequent"]), add_indicator=_coin(choose)),
        impute.SimpleImputer(strategy="constant", fill_value=-1),
        make_pipeline(impute.SimpleImputer(), impute.SimpleImputer(missing_values=0, add_indicator=_coin(choose))),
        "passthrough",
    ]
    encode, dtype = choose.choice(["ordinal", "onehot", "onehot-dense"]), choose.choice([None, np.float32])
    others = [
        preprocessing.StandardScaler(with_mean=_coin(choose), with_std=_coin(choose)),
        preprocessing.StandardScaler(),
        preprocessing.MinMaxScaler((-1, 3), clip=_coin(choose)),
        preprocessing.MaxAbsScaler(),
        preprocessing.RobustScaler(with_centering=_coin(choose)),
        preprocessing.Binarizer(threshold=choose.choice([0.0, 0.1, 40])),
        preprocessing.KBinsDiscretizer(4, encode=encode, strategy=choose.choice(["uniform", "quantile"]), dtype=dtype),
        preprocessing.FunctionTransformer(feature_names_out="one-to-one"),
        impute.MissingIndicator(features=choose.choice(["all", "missing-only"])),
    ]
    return make_pipeline(choose.choice(imputers), *choose.sample(others, choose.choice([1, 1, 2])))


def _categorical(choose, fill):
    imputers = [
        impute.SimpleImputer(strategy="most_frequent"),
        impute.SimpleImputer(strategy="constant", fill_value=fill),
        impute.SimpleImputer(strategy="most_frequent", missing_values=pd.NA),
        "passthrough",
        "passthrough",
    ]
    after = choose.choice([[], [], [preprocessing.StandardScaler()]])
    return make_pipeline(choose.choice(imputers), _encoder(choose), *after)


def _encoder(choose):
    rare = choose.choice([{}, {"min_frequency": 20}, {"max_categories": 3}])
    dtype = choose.choice([np.float64, np.float32])
    one_hot = preprocessing.OneHotEncoder(
        handle_unknown=choose.choice(["error", "ignore", "infrequent_if_exist"]),
        drop=choose.choice([None, "first", "if_binary"]),
        sparse_output=_coin(choose),
        dtype=choose.choice([dtype, np.int8]),
        **rare,
    )
    unknown = choose.choice([{}, *({"handle_unknown": "use_encoded_value", "unknown_value": v} for v in (-1, np.nan))])
    missing = choose.choice([np.nan, -2])
    ordinal = preprocessing.OrdinalEncoder(encoded_missing_value=missing, dtype=dtype, **unknown, **rare)
    return choose.choice([one_hot, one_hot, ordinal, preprocessing.TargetEncoder()])


def _model(choose):
    small = {"max_depth": 4, "random_state": 0}
    return choose.choice(
        [
            ensemble.GradientBoostingClassifier(n_estimators=4, max_features=0.5, **small),
            ensemble.ExtraTreesClassifier(4, **small),
            ensemble.HistGradientBoostingClassifier(max_iter=4, min_samples_leaf=3, **small),
            xgboost.XGBClassifier(n_estimators=4, n_jobs=1, **small),
            xgboost.XGBClassifier(n_estimators=4, n_jobs=1, colsample_bynode=0.3, **small),
            lightgbm.LGBMClassifier(n_estimators=4, min_child_samples=3, n_jobs=1, verbose=-1, **small),
        ]
    )


def _coin(choose):
    return choose.random() < 0.5


def telling_values(folded, feature):
    """The ends of every test of a numeric feature in an `Ensemble`, and the doubles beside them."""
    tests = {test for rule in folded.rules() for test in rule.conditions if test.feature == feature}
    ends = {end for test in tests for interval in test.intervals for end in interval if abs(end) < 1e30}
    return sorted(ends | {math.nextafter(end, side) for end in ends for side in (-math.inf, math.inf)})


def accepts(model, X):
    try:
        with warnings.catch_warnings(action="ignore"):
            model.predict(X)
    except (ValueError, TypeError):
        return False
    return True


def with_value(X, feature, value):
    return X.assign(**{feature: pd.Series([value] * len(X), X.index, float if type(value) is float else object)})


def odd_values(X, feature):
    """Values that a model may or may not take: gaps, and an unseen category."""
    return [math.nan, 4.0] if X[feature].dtype.kind in "iuf" else [math.nan, None, "never seen"]


def telling_rows(folded, X, seed=0, count=600):
    """Rows like those of X, with values at thresholds, gaps and unseen labels wherever an `Ensemble` takes them."""
    draw, columns = np.random.default_rng(seed), {}
    for feature in X:
        intake, is_text = folded.intakes.get(feature), X[feature].dtype.kind not in "iuf"
        values = list(intake.cases) if intake and intake.categories else X[feature].dropna().tolist()[:4]
        values += telling_values(folded, feature) if not is_text and (not intake or intake.takes_any_number) else []
        values += [math.nan] * (feature in folded.may_be_missing) * (1 + len(values) // 10)
        values += [None] * bool(is_text and intake and intake.none != "refused")
        dtype = object if is_text else float
        columns[feature] = pd.Series(np.array(values, dtype)[draw.integers(len(values), size=count)], dtype=dtype)
    return pd.DataFrame(columns)
