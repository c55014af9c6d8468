"""Small models of each library, seeded and on one thread."""

import catboost
import lightgbm
import xgboost
from sklearn.ensemble import HistGradientBoostingClassifier


def small_histograms(kind=HistGradientBoostingClassifier, **options):
    return kind(**{"max_iter": 4, "min_samples_leaf": 5, "max_leaf_nodes": 12, "random_state": 0, **options})


def small_xgboost(kind=xgboost.XGBClassifier, **options):
    return kind(**{"n_estimators": 5, "max_depth": 3, "n_jobs": 1, "random_state": 0, **options})


def small_lightgbm(kind=lightgbm.LGBMClassifier, **options):
    usual = {"n_estimators": 4, "num_leaves": 9, "min_child_samples": 5, "min_data_per_group": 5, "cat_smooth": 1}
    return kind(**{**usual, "n_jobs": 1, "verbose": -1, "random_state": 0, **options})


def small_catboost(kind=catboost.CatBoostClassifier, **options):
    options = {"iterations": 9, "depth": 3, "thread_count": 1, "allow_writing_files": False, "verbose": 0, **options}
    return kind(options) if kind is catboost.CatBoost else kind(**options)
