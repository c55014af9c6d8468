"""Small fitted models that several test files share."""

from functools import cache

from sklearn.datasets import load_iris
from sklearn.ensemble import GradientBoostingClassifier

IRIS = load_iris()


@cache
def iris_model():
    return GradientBoostingClassifier(n_estimators=3, max_depth=2, random_state=0).fit(IRIS.data, IRIS.target)
