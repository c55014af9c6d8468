import numpy as np
import pytest
import skops.io
from readers.comparing import AMOUNT, FRAME, FULL, HOLES, POSITIVE, THREE, TWO, WORDS, assert_same, coded, reordered
from readers.fitting import small_histograms
from sklearn.ensemble import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import Normalizer
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor, ExtraTreeClassifier

import boosting
import hcpn
from boosting.model import scoring
from boosting.readers import to_ensemble


def seeded(kind, **options):
    return kind(random_state=0, **options)


def search(**options):
    return GridSearchCV(
        make_pipeline(seeded(DecisionTreeClassifier)), {"decisiontreeclassifier__max_depth": [2, 3]}, **options
    )


TREES = {
    "tree": (seeded(DecisionTreeClassifier), WORDS),
    "weighted tree": (seeded(DecisionTreeClassifier, max_leaf_nodes=9, class_weight="balanced"), TWO == 1),
    "extra tree": (seeded(ExtraTreeClassifier, max_depth=5), THREE),
    "one leaf": (seeded(DecisionTreeClassifier, min_impurity_decrease=9.0), np.arange(len(TWO)) % 2),
    "pruned regressor": (seeded(DecisionTreeRegressor, ccp_alpha=0.05), AMOUNT),
    "forest with tied votes": (seeded(RandomForestClassifier, n_estimators=2), TWO),
    "forest on threads": (seeded(RandomForestClassifier, n_estimators=7, max_depth=4, n_jobs=2), WORDS),
    "forest regressor": (seeded(RandomForestRegressor, n_estimators=7, max_depth=4, criterion="poisson"), POSITIVE),
    "extra trees": (seeded(ExtraTreesClassifier, n_estimators=3, max_depth=5), THREE * 2.0),
    "extra trees regressor": (seeded(ExtraTreesRegressor, n_estimators=3, max_depth=5), AMOUNT),
    "search over a pipeline": (search(cv=2, scoring="accuracy"), THREE),
    "pipeline": (Pipeline([("none", "passthrough"), ("tree", seeded(DecisionTreeRegressor, max_depth=3))]), AMOUNT),
}
HISTOGRAMS = {
    "binary": (HistGradientBoostingClassifier, TWO, {}),
    "multiclass": (HistGradientBoostingClassifier, WORDS, {"max_bins": 20}),
    "categories": (HistGradientBoostingClassifier, THREE, {"categorical_features": [3, 4]}),
    "stopped": (HistGradientBoostingClassifier, TWO, {"early_stopping": True, "max_iter": 99, "tol": 0.1}),
    "tied leaf": (HistGradientBoostingClassifier, np.arange(len(TWO)) % 2, {"min_samples_leaf": 999}),
    "regressor": (HistGradientBoostingRegressor, AMOUNT, {"categorical_features": [3]}),
    **{
        loss: (HistGradientBoostingRegressor, POSITIVE, {"loss": loss, "quantile": 0.3})
        for loss in ("absolute_error", "quantile", "poisson", "gamma")
    },
}


@pytest.mark.parametrize("rows", [FULL, HOLES], ids=["full", "holes"])
@pytest.mark.parametrize("name", TREES)
def test_trees_and_forests_are_read_exactly(name, rows):
    model, target = TREES[name]
    assert_same(model.fit(rows, target))


@pytest.mark.parametrize("rows", [FULL, HOLES], ids=["full", "holes"])
@pytest.mark.parametrize("name", HISTOGRAMS)
def test_histogram_boosting_is_read_exactly(name, rows):
    kind, target, options = HISTOGRAMS[name]
    assert_same(small_histograms(kind, **options).fit(rows, target), infinite=name not in ("categories", "regressor"))


def test_histogram_boosting_names_text_categories_and_tests_numeric_ones_by_value():
    model = small_histograms().fit(FRAME, TWO)
    ensemble, frame = assert_same(model), reordered(FRAME, unseen=True)
    assert ensemble.categories == {"ward": ("a", "b", "c", "d d", "e")}
    assert (scoring.final_scores(ensemble, coded(frame, ensemble))[:, 0] == model.decision_function(frame)).all()


def test_a_forests_classes_share_their_conditions_and_its_threads_are_left_alone():
    model = seeded(RandomForestClassifier, n_estimators=2, max_depth=2, n_jobs=2).fit(FULL, TWO)
    first, second = (stages[1] for stages in assert_same(model).tables)
    assert first.guards is second.guards
    assert model.n_jobs == 2


@pytest.mark.parametrize(
    ("model", "rows"),
    [
        (seeded(ExtraTreesClassifier, n_estimators=2, max_depth=3), HOLES),
        (small_histograms(), FRAME),
        (search(cv=2), HOLES),
        (search(cv=2, scoring=["accuracy", "f1_macro"], refit="f1_macro"), HOLES),
    ],
    ids=["forest", "histograms", "search", "scored search"],
)
def test_a_skops_file_gives_the_same_model(model, rows, tmp_path):
    skops.io.dump(model.fit(rows, THREE), tmp_path / "model.skops")
    assert assert_same(boosting.load(tmp_path / "model.skops")) == to_ensemble(model)


@pytest.mark.parametrize(
    ("field", "value"),
    [("left", 0), ("right", 10**6), ("feature_idx", -1), ("feature_idx", 5), ("bitset_idx", 99), ("bins", 10**6)],
)
def test_damaged_histogram_trees_are_refused_before_the_library_follows_them(field, value):
    model = small_histograms(categorical_features=[3, 4]).fit(HOLES, TWO)
    if field == "bins":
        model._bin_mapper.bin_thresholds_[0][0] = value
    else:
        model._predictors[0][0].nodes[field] = value
    with pytest.raises(hcpn.ModelError, match="damaged"):
        to_ensemble(model)


@pytest.mark.parametrize(
    ("model", "complaint"),
    [
        (RandomForestClassifier, "RandomForestClassifier is not fitted"),
        (DecisionTreeRegressor, "not fitted"),
        (HistGradientBoostingRegressor, "not fitted"),
        (search, "GridSearchCV is not fitted"),
        (lambda: search(cv=2, refit=False).fit(FULL, TWO), "refit=False"),
        (lambda: make_pipeline(Normalizer(), DecisionTreeRegressor()), "Normalizer. mixes features"),
        (lambda: DecisionTreeRegressor().fit(FULL, FULL), "multi-output"),
        (lambda: DecisionTreeClassifier().fit(FULL, TWO * 0), "two or more"),
        (
            lambda: small_histograms(categorical_features=[0]).fit(np.where(TWO, None, "a")[:, None], TWO),
            "all text or all numbers",
        ),
    ],
)
def test_what_cannot_be_exact_is_refused_by_name(model, complaint):
    with pytest.raises(hcpn.ModelError, match=complaint):
        to_ensemble(model())
