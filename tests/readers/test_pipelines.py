"""Pipelines, held against the libraries' own predictions on raw rows."""

import math

import catboost
import imblearn.pipeline
import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from imblearn.over_sampling import SMOTE
from imblearn.under_sampling import RandomUnderSampler
from scipy import sparse
from sklearn import feature_selection, preprocessing
from sklearn.compose import ColumnTransformer, make_column_selector, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.impute import KNNImputer, MissingIndicator, SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier
from support.pipelines import NUMBERS, TEXTS, accepts, applicants, odd_values, random_pipeline, telling_rows, with_value

import boosting
import hcpn
import verification
from boosting.readers import to_ensemble
from boosting.readers.pipelines import scalers

pytestmark = pytest.mark.filterwarnings("ignore")

X, Y = applicants()
COMPLETE = X[["age", "debt", "rooms"]]
CATEGORIES = X.drop(columns="note").astype({"job": "category", "town": "category", "rooms": "category"})


def tree():
    return DecisionTreeClassifier(max_depth=5, random_state=0)


def histograms():
    return HistGradientBoostingClassifier(max_iter=3, min_samples_leaf=3)


def xgb(**options):
    return xgboost.XGBClassifier(n_estimators=4, max_depth=4, n_jobs=1, **options)


def lgbm():
    return lightgbm.LGBMClassifier(n_estimators=3, min_child_samples=3, min_data_per_group=3, n_jobs=1, verbose=-1)


def one_hot(**options):
    return OneHotEncoder(handle_unknown="ignore", **options)


def columns(*branches, **options):
    return make_column_transformer(*branches, verbose_feature_names_out=False, **options)


def passing_categories():
    return columns((StandardScaler(), NUMBERS), remainder="passthrough").set_output(transform="pandas")


def assert_same(model, rows):
    """A wrong leaf moves a probability by far more than the rounding of XGBoost's sigmoid does."""
    net = boosting.to_net(model)
    assert (boosting.predict(net, rows) == np.ravel(model.predict(rows))).all()
    np.testing.assert_allclose(boosting.predict_proba(net, rows), model.predict_proba(rows), rtol=0, atol=2e-7)
    return net


@pytest.mark.parametrize("seed", range(12))
def test_a_random_pipeline_is_its_net_at_every_threshold(seed):
    pipeline = random_pipeline(seed)
    assert_same(pipeline, telling_rows(to_ensemble(pipeline), X))
    assert verification.verify(pipeline)


@pytest.mark.parametrize("seed", range(12, 15))
def test_a_net_takes_the_gaps_and_unseen_labels_that_its_pipeline_takes(seed):
    pipeline = random_pipeline(seed)
    net = boosting.to_net(pipeline)
    for feature in ["income", "rooms", *TEXTS]:
        for value in odd_values(X, feature):
            rows = with_value(X[:2], feature, value).astype(dict.fromkeys(TEXTS, object))
            if accepts(pipeline, rows):
                assert (boosting.predict(net, rows) == pipeline.predict(rows)).all()
            else:
                with pytest.raises(hcpn.ModelError, match=feature):
                    boosting.predict(net, rows)


MARKED = X[["age", "job"]].fillna("?")
KINDS = {
    "a search over a pipeline, as a last step": (
        X,
        columns((SimpleImputer(), NUMBERS), ("passthrough", TEXTS)).set_output(transform="pandas"),
        GridSearchCV(make_pipeline(columns((one_hot(), TEXTS), (StandardScaler(), NUMBERS)), tree()), {}, cv=2),
    ),
    "one imputer for text and numbers": (
        X,
        SimpleImputer(strategy="most_frequent", add_indicator=True),
        columns((one_hot(), [1, 4]), (StandardScaler(), [0, 2, 5]), ("passthrough", [7, 8])),
        tree(),
    ),
    "text that marks a gap": (
        MARKED,
        SimpleImputer(missing_values="?", strategy="most_frequent"),
        columns((OneHotEncoder(), [1]), remainder="passthrough"),
        tree(),
    ),
    "None as a category": (X.assign(job=X.job.where(X.job.notna(), None)), columns((OneHotEncoder(), TEXTS)), tree()),
    "truth values": (X.assign(old=X.age > 50), columns((OneHotEncoder(drop="if_binary"), ["old", "rooms"])), tree()),
    "branches that know different labels": (
        X,
        columns((OrdinalEncoder(), ["town"]), (make_pipeline(one_hot(categories=[["Wick", "York"]])), ["town"])),
        tree(),
    ),
    "an empty column that is dropped": (COMPLETE.assign(debt=math.nan), SimpleImputer(), StandardScaler(), tree()),
    "an empty column that is scaled": (COMPLETE.assign(debt=math.nan), StandardScaler(), SimpleImputer(), tree()),
    "zeros of a sparse matrix in XGBoost": (
        X,
        columns((StandardScaler(with_mean=False), NUMBERS), (one_hot(), TEXTS), sparse_threshold=1),
        preprocessing.MaxAbsScaler(),
        xgb(),
    ),
    "a union with its input": (X[NUMBERS], make_union("passthrough", MissingIndicator(sparse=True)), xgb()),
    "columns by type": (X, columns((one_hot(), make_column_selector(dtype_exclude="number"))), tree()),
    "a frozen step": (COMPLETE, FrozenEstimator(StandardScaler().fit(COMPLETE)), histograms()),
    "a selector with a model": (COMPLETE, feature_selection.RFE(tree(), n_features_to_select=2), histograms()),
    "a step that writes to its input": (COMPLETE * 1.0, StandardScaler(copy=False), histograms()),
    "text that fills a gap among numbers": (
        X,
        columns((make_pipeline(SimpleImputer(strategy="constant"), one_hot()), ["rooms", "job"])),
        tree(),
    ),
    "a number that fills a gap among text": (
        X,
        columns((make_pipeline(SimpleImputer(strategy="constant", fill_value=0), one_hot()), ["town"])),
        tree(),
    ),
    "a marker among float32": (
        X,
        columns((OrdinalEncoder(dtype=np.float32), ["town"])),
        preprocessing.MinMaxScaler((0.1, 0.9)),
        SimpleImputer(missing_values=0.1, strategy="constant", fill_value=5),
        tree(),
    ),
    "bins that were empty": (
        X.assign(age=X.age + 500 * (X.age > 70))[["age"]],
        preprocessing.KBinsDiscretizer(20, encode="ordinal", strategy="uniform"),
        OneHotEncoder(),
        tree(),
    ),
}


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_step_is_folded(kind):
    data, *steps = KINDS[kind]
    pipeline = make_pipeline(*steps).fit(data.copy(), Y)
    rows = data if "bins" in kind else telling_rows(to_ensemble(pipeline), data)
    assert_same(pipeline, rows.astype(object) if "writes" in kind else rows)
    assert verification.verify(pipeline)


@pytest.mark.parametrize("last", [xgb(enable_categorical=True), lgbm(), histograms()], ids=type)
def test_categorical_columns_pass_through_to_a_model_that_takes_them(last):
    pipeline = make_pipeline(passing_categories(), last).fit(CATEGORIES, Y)
    folded = to_ensemble(pipeline)
    assert folded.intakes["job"].takes_unseen != isinstance(last, xgboost.XGBModel)
    rows = telling_rows(folded, X).drop(columns="note")
    rows = rows[rows.rooms % 1 == 0].astype({"rooms": int}).astype(dict.fromkeys([*TEXTS, "rooms"], "category"))
    assert_same(pipeline, rows)
    assert verification.verify(pipeline)


def test_imputed_text_passes_through_to_catboost():
    last = catboost.CatBoostClassifier(4, depth=3, cat_features=TEXTS, one_hot_max_size=9, thread_count=1)
    last.set_params(verbose=False, allow_writing_files=False)
    steps = columns((SimpleImputer(strategy="constant"), TEXTS), (StandardScaler(), NUMBERS))
    pipeline = make_pipeline(steps.set_output(transform="pandas"), last).fit(X, Y)
    net = boosting.to_net(pipeline, categories={name: sorted(X[name].dropna().unique()) for name in TEXTS})
    rows = pd.concat([X, X.assign(town="never seen")])
    assert (boosting.scores(net, rows) == pipeline.predict(rows, prediction_type="RawFormulaVal")).all()
    assert verification.verify(net, pipeline)


def test_samplers_do_nothing():
    steps = [SimpleImputer(), SMOTE(random_state=0), StandardScaler(), RandomUnderSampler(random_state=0), histograms()]
    pipeline = imblearn.pipeline.make_pipeline(*steps).fit(X[NUMBERS], X.age > 65)
    assert_same(pipeline, telling_rows(to_ensemble(pipeline), X[NUMBERS]))
    assert verification.verify(pipeline)


def test_a_pipeline_without_names_takes_an_array_with_text():
    array = X.to_numpy()
    pipeline = make_pipeline(columns((one_hot(), [1, 4]), (SimpleImputer(), [0, 2])), tree()).fit(array, Y)
    assert_same(pipeline, array)
    assert verification.verify(pipeline)


def test_a_dropped_column_may_hold_anything_or_be_left_out():
    dated = X.assign(day=pd.Timestamp("2020-02-02"))
    pipeline = make_pipeline(columns((StandardScaler(), NUMBERS)), histograms()).fit(dated, Y)
    assert_same(pipeline, dated)
    assert_same(pipeline, dated[NUMBERS])


def test_data_on_which_a_step_computes_otherwise_is_refused():
    scaled, imputed = (make_pipeline(step, xgb()).fit(COMPLETE, Y) for step in (StandardScaler(), SimpleImputer()))
    with pytest.raises(hcpn.ModelError, match="float32"):
        boosting.predict(scaled, COMPLETE.astype("float32"))
    with pytest.raises(hcpn.ModelError, match="sparse"):
        boosting.predict(imputed, sparse.csr_array(COMPLETE))


def beside_singles(*names):
    return columns((OrdinalEncoder(dtype=np.float32), ["town"]), ("passthrough", list(names)))


@pytest.mark.parametrize(
    ("feature", "dtype", "steps"),
    [
        ("age", "int16", [beside_singles("age"), StandardScaler()]),
        ("debt", "float32", [beside_singles("debt"), columns((StandardScaler(), [0]))]),
        ("debt", "float32", [columns((preprocessing.KBinsDiscretizer(encode="ordinal"), ["debt"])), StandardScaler()]),
        ("age", "uint8", [ColumnTransformer([("a", "passthrough", ["age"])], transformer_weights={"a": 5})]),
    ],
)
def test_a_dtype_that_would_change_the_arithmetic_on_any_column_is_refused(feature, dtype, steps):
    pipeline = make_pipeline(*steps, xgb()).fit(X, Y)
    net = assert_same(pipeline, X)
    with pytest.raises(hcpn.ModelError, match=f"{feature!r} as {dtype}"):
        boosting.predict(net, X.astype({feature: dtype}))


def test_float32_is_taken_where_it_first_joins_doubles():
    steps = columns((one_hot(sparse_output=False), TEXTS), ("passthrough", NUMBERS)), StandardScaler()
    singles = X.astype(dict.fromkeys(NUMBERS, "float32"))
    assert_same(make_pipeline(*steps, xgb()).fit(singles, Y), singles)


def test_integers_that_the_model_would_round_or_fill_otherwise_are_refused():
    large, marked = X[["age"]] + 2**25, X[["age"]].where(X.age > 70, X.age // 9 + 0.5, axis=0)
    for data, last in ((large, lgbm()), (marked, xgb())):
        pipeline = make_pipeline(SimpleImputer(strategy="most_frequent", missing_values=75), last).fit(data, Y)
        net = assert_same(pipeline, data.astype(float))
        with pytest.raises(hcpn.ModelError, match="'age' as int64"):
            boosting.predict(net, data.astype(int))


def test_a_weight_of_zero_makes_infinity_missing_and_one_that_can_overflow_is_refused():
    weighted = ColumnTransformer([("a", "passthrough", ["income"])], transformer_weights={"a": 1.0})
    pipeline = make_pipeline(weighted, histograms()).fit(X, Y)
    weighted.transformer_weights = {"a": 0.0}
    assert_same(pipeline, X[:3].assign(income=[1.0, math.inf, math.nan]))
    weighted = ColumnTransformer([("a", OrdinalEncoder(dtype=np.int8), ["town"])], transformer_weights={"a": 100})
    with pytest.raises(hcpn.ModelError, match="overflow"):
        boosting.to_net(make_pipeline(weighted, tree()).fit(X, Y))


def test_truth_values_with_gaps_are_proved_and_none_is_unseen_among_them():
    flags = pd.DataFrame({"old": (X.age > 50).astype(object).mask(X.job.isna())})
    pipeline = make_pipeline(one_hot(), tree()).fit(flags, Y)
    assert_same(pipeline, pd.DataFrame({"old": [True, False, math.nan, None]}))
    assert verification.verify(pipeline)
    with pytest.raises(hcpn.ModelError, match="None for a category of 'old'"):
        boosting.to_net(pipeline.fit(flags.where(flags.notna(), None), Y))


def test_a_column_of_which_only_the_gaps_count_may_hold_text():
    pipeline = make_pipeline(columns((MissingIndicator(), ["job"])), tree()).fit(X, Y)
    assert_same(pipeline, pd.concat([X, with_value(X[:1], "job", None)]))
    assert verification.verify(pipeline)


def test_numbers_that_the_steps_refuse_add_no_answer():
    rooms = X[["rooms"]]
    pipeline = make_pipeline(StandardScaler(), OneHotEncoder(), xgboost.XGBRegressor(n_estimators=3, n_jobs=1))
    pipeline.fit(rooms, rooms.rooms)
    assert set(boosting.predict(pipeline, [[0.0], [2.5], [4.0], [9.0]])) == set(pipeline.predict(rooms).tolist())


def test_parts_that_were_fitted_on_columns_in_another_order_are_refused():
    scaler = StandardScaler().set_output(transform="pandas").fit(COMPLETE)
    turned = scaler.transform(COMPLETE).iloc[:, ::-1]
    picker = columns(("passthrough", ["age"])).fit(turned)
    by_name = catboost.CatBoostClassifier(2, verbose=False, allow_writing_files=False, thread_count=1).fit(turned, Y)
    for rest in ([picker, tree().fit(picker.transform(turned), Y)], [by_name]):
        with pytest.raises(hcpn.ModelError, match="fitted with 'rooms' where the Pipeline gives it 'age'"):
            boosting.to_net(make_pipeline(scaler, *rest))


class Clipped(StandardScaler):
    def transform(self, X):
        return super().transform(X).clip(-1, 1)


class Renamed(StandardScaler):
    def describe(self):
        return "a scaler"


@pytest.mark.parametrize(
    ("step", "name"),
    [
        (PCA(2), "'pca' .PCA. mixes"),
        (KNNImputer(), "KNNImputer"),
        (preprocessing.PolynomialFeatures(), "PolynomialFeatures"),
        (preprocessing.QuantileTransformer(n_quantiles=5), "QuantileTransformer"),
        (columns((make_pipeline(SimpleImputer(), FunctionTransformer(np.log1p)), ["age"])), "of log1p"),
        (make_union(Clipped()), "Clipped overrides transform"),
    ],
)
def test_a_step_that_cannot_be_folded_is_refused_by_name(step, name):
    pipeline = make_pipeline(step, tree()).fit(COMPLETE, Y)
    for ask in (boosting.to_net, verification.verify, lambda model: verification.monotone(model, "age")):
        with pytest.raises(hcpn.ModelError, match=name) as refusal:
            ask(pipeline)
        assert "[-1]" not in str(refusal.value)


def test_a_subclass_of_a_step_is_folded_until_it_is_patched():
    pipeline = make_pipeline(Renamed(), tree()).fit(COMPLETE, Y)
    assert verification.verify(pipeline)
    pipeline[0].transform = np.asarray
    with pytest.raises(hcpn.ModelError, match="Renamed has a transform of its own"):
        verification.verify(pipeline)


def test_an_unfitted_or_damaged_step_is_refused():
    last = tree().fit(COMPLETE, Y)
    with pytest.raises(hcpn.ModelError, match="StandardScaler is not fitted"):
        boosting.to_net(make_pipeline(StandardScaler(), last))
    with pytest.raises(hcpn.ModelError, match="takes 3 columns, but is given 2"):
        boosting.to_net(make_pipeline(StandardScaler().fit(X[["age", "debt"]]), last))
    falling = StandardScaler().fit(COMPLETE)
    falling.scale_ *= -1
    with pytest.raises(hcpn.ModelError, match="scale that is not positive"):
        boosting.to_net(make_pipeline(falling, last))


def test_the_probe_finds_a_fold_that_is_one_double_out(monkeypatch):
    pipeline = make_pipeline(columns((StandardScaler(), NUMBERS), (one_hot(sparse_output=False), TEXTS)), histograms())
    bisected = scalers.bisected
    monkeypatch.setattr(scalers, "bisected", lambda *arguments: np.nextafter(bisected(*arguments), math.inf))
    assert verification.verify(pipeline.fit(X, Y))["matches_model"].status == "violated"
