"""AdaBoost, Bagging, Voting and IsolationForest, each held against its own predictions."""

import imblearn.ensemble
import lightgbm
import numpy as np
import pandas as pd
import pytest
import skops.io
import xgboost
from joblib import parallel_config
from readers.comparing import AMOUNT, FRAME, FULL, HOLES, THREE, TWO, WORDS, awkward_rows
from readers.fitting import small_histograms, small_lightgbm, small_xgboost
from scipy import sparse
from sklearn import ensemble
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from support.pipelines import applicants, telling_rows

import boosting
import hcpn
import verification
from boosting.readers import to_ensemble

#: scikit-learn checks rows by their sum, and ours hold the greatest float32.
pytestmark = pytest.mark.filterwarnings("ignore:(overflow|invalid value) encountered in reduce")

RARE = np.where(np.arange(len(THREE)) < 3, 0, THREE + 1)


@pytest.fixture(autouse=True)
def quiet_threads():
    with parallel_config("threading"):
        yield


def tree(depth=2, kind=DecisionTreeClassifier):
    return kind(max_depth=depth, random_state=0)


def regression_tree(depth=2):
    return tree(depth, DecisionTreeRegressor)


def forest():
    return ensemble.RandomForestClassifier(2, max_depth=2, random_state=0)


def gradients():
    return ensemble.GradientBoostingClassifier(n_estimators=2, max_depth=2, random_state=0)


def xgboost_regressor(**options):
    return small_xgboost(xgboost.XGBRegressor, n_estimators=2, **options)


def ada(member=None, count=5, kind=ensemble.AdaBoostClassifier):
    return kind(member, n_estimators=count, random_state=0)


def bag(member, count=5, kind=ensemble.BaggingClassifier, **options):
    return kind(member, n_estimators=count, random_state=0, **options)


def vote(*members, kind=ensemble.VotingClassifier, **options):
    return kind([(f"m{number}", member) for number, member in enumerate(members)], **options)


def isolation(**options):
    return ensemble.IsolationForest(**{"n_estimators": 4, "max_samples": 16, "random_state": 0, **options})


def rows_for(model):
    read = to_ensemble(model)
    rows = awkward_rows(read)
    return rows[~np.isnan(rows[:, ~read.optional]).any(axis=1)][::3]


def assert_same(model, rows):
    net = boosting.to_net(model)
    np.testing.assert_array_equal(boosting.predict(net, rows), model.predict(rows))
    if hasattr(model, "predict_proba"):  # NumPy's exp may differ from the C library's
        np.testing.assert_allclose(boosting.predict_proba(net, rows), model.predict_proba(rows), rtol=0, atol=1e-7)
    report = verification.verify(model)
    assert report, str(report)
    return net


#: The model, its data, and the method that gives the scores.
OF_TREES = {
    "AdaBoost": (ada(), FULL, TWO, "decision_function"),
    "AdaBoost, three classes": (ada(tree()), FULL, WORDS, "decision_function"),
    "AdaBoost, stopped early": (ada(tree()), FULL, FULL[:, 0] > 0, "decision_function"),
    "Bagging, repeated features": (
        bag(tree(3), max_features=4, bootstrap_features=True),
        HOLES,
        WORDS,
        "predict_proba",
    ),
    "Bagging, a class left out": (bag(make_pipeline(tree()), max_samples=0.1), FULL, RARE, "predict_proba"),
    "Bagging, one class seen": (bag(make_pipeline(tree()), max_samples=3), FULL, TWO, "predict_proba"),
    "Bagging, pure leaves in jobs": (bag(tree(None), max_samples=9, n_jobs=2), FULL, TWO, "predict_proba"),
    "Bagging, regression": (
        bag(regression_tree(), kind=ensemble.BaggingRegressor, max_features=2),
        HOLES,
        AMOUNT,
        "predict",
    ),
    "soft Voting": (
        vote(tree(1), "drop", tree(3), voting="soft", weights=[0.1, 5, 0.7]),
        HOLES,
        WORDS,
        "predict_proba",
    ),
    "Voting, regression": (
        vote(*map(regression_tree, [1, 2, 3]), kind=ensemble.VotingRegressor),
        HOLES,
        AMOUNT,
        "predict",
    ),
}
OF_OTHERS = {
    "AdaBoost of forests": (ada(forest(), 3), FULL, WORDS),
    "AdaBoost, regression": (ada(regression_tree(), 9, ensemble.AdaBoostRegressor), FULL, AMOUNT),
    "Bagging in jobs": (bag(regression_tree(), 7, ensemble.BaggingRegressor, n_jobs=3), HOLES, AMOUNT),
    "Bagging of boosting": (bag(gradients(), 2, max_features=2), FULL, THREE),
    "Bagging in float32": (bag(xgboost_regressor(), 3, ensemble.BaggingRegressor), HOLES, AMOUNT),
    "Bagging of votes": (bag(vote(tree(1), forest()), 3), FULL, THREE),
    "hard Voting of trees": (vote(tree(1), tree(2), tree(3), weights=[0.1, 0.2, 0.3]), HOLES, WORDS),
    "hard Voting": (vote(forest(), small_xgboost(), gradients(), ada()), FULL, WORDS),
    "soft Voting": (vote(forest(), small_xgboost(), small_lightgbm(), voting="soft", weights=[1, 2, 4]), HOLES, WORDS),
    "Voting in float32": (
        vote(*(xgboost_regressor(max_depth=d) for d in (1, 2, 3)), kind=ensemble.VotingRegressor),
        HOLES,
        AMOUNT,
    ),
    "Voting of precisions": (
        vote(
            xgboost_regressor(), small_lightgbm(lightgbm.LGBMRegressor), kind=ensemble.VotingRegressor, weights=[3, 4]
        ),
        HOLES,
        AMOUNT,
    ),
    "RUSBoost": (imblearn.ensemble.RUSBoostClassifier(n_estimators=3, random_state=0), FULL, WORDS),
    "EasyEnsemble": (imblearn.ensemble.EasyEnsembleClassifier(2, ada(count=3), random_state=0), FULL, TWO),
    "BalancedBagging": (imblearn.ensemble.BalancedBaggingClassifier(tree(), 3, random_state=0), FULL, TWO),
    "BalancedRandomForest": (
        imblearn.ensemble.BalancedRandomForestClassifier(3, max_depth=2, random_state=0),
        FULL,
        WORDS,
    ),
}


@pytest.mark.filterwarnings("ignore:Using the fractional value max_samples")
@pytest.mark.parametrize("name", OF_TREES)
def test_single_trees_are_one_sum_with_the_librarys_scores(name):
    model, X, y, method = OF_TREES[name]
    rows = rows_for(model := clone(model).fit(X, y))
    np.testing.assert_array_equal(boosting.scores(assert_same(model, rows), rows), getattr(model, method)(rows))


@pytest.mark.parametrize("name", OF_OTHERS)
def test_any_members_give_the_librarys_answers(name):
    model, X, y = OF_OTHERS[name]
    assert_same(model := clone(model).fit(X, y), rows_for(model))


@pytest.mark.parametrize(
    ("model", "frame"),
    [
        (vote(small_lightgbm(), small_xgboost(enable_categorical=True), voting="soft"), FRAME),
        (vote(small_histograms(), small_lightgbm(), voting="soft"), FRAME.drop(columns="site")),
        (vote(small_lightgbm(), forest(), voting="soft"), pd.DataFrame(HOLES[:, :2], columns=["a b", "c"])),
        (vote(forest(), small_xgboost()), pd.DataFrame(HOLES)),
    ],
)
def test_libraries_that_read_a_frame_in_their_own_ways_vote_together(model, frame):
    assert_same(clone(model).fit(frame, TWO), frame)


@pytest.mark.parametrize("options", [{}, {"max_features": 2, "contamination": 0.2}, {"max_samples": 1}])
def test_an_isolation_forest_has_the_librarys_labels_and_path_lengths(options):
    model = isolation(**options).fit(HOLES)
    net = assert_same(model, rows := np.vstack([HOLES, rows_for(model)]))
    np.testing.assert_array_equal(-(2 ** -boosting.scores(net, rows)), model.score_samples(rows))


def encoded(member, **options):
    texts = make_pipeline(OneHotEncoder(sparse_output=False, **options))
    return make_pipeline(ColumnTransformer([("job", texts, [1]), ("age", StandardScaler(), [0])]), member)


@pytest.mark.parametrize(
    "model",
    [
        vote(encoded(forest(), handle_unknown="ignore"), encoded(small_xgboost(), max_categories=3), voting="soft"),
        bag(encoded(tree(3), handle_unknown="ignore"), 4, max_samples=0.2),
        encoded(vote(tree(), ada(), make_pipeline(StandardScaler(), gradients()))),
        encoded(isolation(), handle_unknown="ignore"),
    ],
)
def test_pipelines_may_be_members_or_end_in_a_committee(model):
    X, y = applicants()
    assert_same(model := clone(model).fit(X, y), telling_rows(to_ensemble(model), X, count=200))


def test_a_row_that_scores_just_the_offset_is_an_inlier():
    model = isolation().fit(FULL)
    for score in model.score_samples(FULL[:3]):
        for model.offset_ in (score, np.nextafter(score, 0)):
            np.testing.assert_array_equal(boosting.predict(model, FULL), model.predict(FULL))


@pytest.mark.parametrize("name", ["AdaBoost, regression", "hard Voting", "soft Voting"])
def test_a_saved_model_is_certified(name, tmp_path):
    model, X, y = OF_OTHERS[name]
    skops.io.dump(clone(model).fit(X, y), path := tmp_path / "model.skops")
    assert verification.certify(path, tmp_path / "proof").status == "proved"


@pytest.mark.parametrize("model", [vote(tree(), tree(1)), vote(forest(), tree()), isolation()])
def test_what_has_no_predict_proba_has_no_probabilities(model):
    with pytest.raises(hcpn.ModelError, match="probabilit"):
        boosting.predict_proba(clone(model).fit(FULL, TWO), FULL)


def test_the_whole_takes_only_what_all_its_members_take():
    for model in (ada(), vote(tree(), gradients())):
        with pytest.raises(hcpn.ModelError, match="no missing values"):
            boosting.predict(model.fit(FULL, TWO), HOLES)
    with pytest.raises(hcpn.ModelError, match="sparse"):
        boosting.predict(vote(forest(), small_xgboost()).fit(FULL, TWO), sparse.csr_array(FULL))


def test_a_patched_member_is_no_match():
    model = vote(forest(), tree(), voting="soft").fit(FULL, TWO)
    model.estimators_[1].predict_proba = lambda X: np.tile([0.0, 1.0], (len(X), 1))
    with pytest.warns(UserWarning, match="predict_proba of its own"):
        boosting.to_net(model)
    assert verification.verify(model)["matches_model"].status == "violated"


def changed(model, y=TWO, **attributes):
    vars(model.fit(FULL, y)).update(attributes)
    return model


@pytest.mark.parametrize(
    ("make", "complaint"),
    [
        (lambda: ensemble.StackingClassifier([("t", tree())]), "StackingClassifier is not supported"),
        (
            lambda: changed(vote(tree(), LogisticRegression())),
            "member 'm1' of this VotingClassifier.*LogisticRegression",
        ),
        (lambda: changed(vote(tree(), tree(), weights=[1, -2])), "negative weight"),
        (lambda: changed(vote(tree(), tree(), voting="soft", weights=[1, -1])), "add up to 0"),
        (lambda: changed(bag(tree(), 1), estimators_features_=[np.arange(1, 6)]), "not among its columns"),
        (lambda: changed(bag(tree()), n_estimators=3), "n_estimators=3"),
        (
            lambda: changed(ada(None, 4, ensemble.AdaBoostRegressor), AMOUNT, estimator_weights_=np.full(4, 0.1)),
            "half of its weight",
        ),
        *((make, "not fitted") for make in (ada, isolation, lambda: bag(tree()), lambda: vote(tree()))),
    ],
)
def test_what_cannot_be_exact_is_refused_by_name(make, complaint):
    with pytest.raises(hcpn.ModelError, match=complaint):
        boosting.to_net(make())
