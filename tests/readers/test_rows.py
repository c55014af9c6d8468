"""A row means what it means to the library, or is refused. The library's own scores are the oracle."""

import itertools
import json
import warnings

import catboost
import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from readers.comparing import AMOUNT, FRAME, FULL, reordered
from readers.fitting import small_catboost, small_histograms, small_lightgbm, small_xgboost
from scipy import sparse
from sklearn import ensemble

import boosting
import hcpn
from verification import verify

pytestmark = pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")

REGRESSORS = {
    "boosting": lambda: ensemble.GradientBoostingRegressor(n_estimators=4, random_state=0),
    "forest": lambda: ensemble.RandomForestRegressor(3, max_depth=4, random_state=0),
    "histograms": lambda: small_histograms(ensemble.HistGradientBoostingRegressor),
    "xgboost": lambda: small_xgboost(xgboost.XGBRegressor, enable_categorical=True),
    "lightgbm": lambda: small_lightgbm(lightgbm.LGBMRegressor),
    "catboost": lambda: small_catboost(catboost.CatBoostRegressor),
}
WITH_LABELS = ["histograms", "xgboost", "lightgbm"]
THINNED = np.where(np.random.default_rng(0).random(FULL.shape) < 0.3, 0.0, FULL)


def fitted(library, table, **options):
    return REGRESSORS[library]().fit(table, AMOUNT, **options)


def assert_agrees(source, model, table):
    np.testing.assert_array_equal(boosting.predict(source, table), model.predict(table))


def through_file(net, path):
    hcpn.write(net, path)
    return hcpn.read(path)


@pytest.mark.parametrize("library", sorted(set(REGRESSORS) - {"histograms"}))
def test_an_absent_entry_means_what_it_does_to_the_library(library, tmp_path):
    matrix = sparse.csr_matrix(THINNED)
    matrix.data[::9] = 0.0  # a zero that is stored is never missing
    model = fitted(library, matrix)
    net = boosting.to_net(model)
    for table in (matrix, matrix.tocsc(), sparse.csr_array(matrix)):
        np.testing.assert_array_equal(boosting.predict(net, table), model.predict(matrix))
    for suffix in ("cpn", "pnml"):
        assert_agrees(through_file(net, tmp_path / f"net.{suffix}"), model, matrix)
    assert boosting.explain(net, matrix[3]).answer == model.predict(matrix[3])[0]
    assert (model.predict(matrix) != model.predict(matrix.toarray())).any() == (library == "xgboost")


def test_a_net_that_does_not_say_what_an_absent_entry_is_refuses_it():
    model = fitted("xgboost", THINNED)
    net = boosting.to_net(model)
    silent = hcpn.Net(net.modules, [d for d in net.declarations if getattr(d, "name", "") != "data_conventions"])
    assert_agrees(silent, model, THINNED)
    with pytest.raises(hcpn.ModelError, match="does not say if an absent entry"):
        boosting.predict(silent, sparse.csr_matrix(THINNED))


def test_an_entry_that_is_stored_twice_is_refused():
    matrix = sparse.csr_matrix(([1.0, 2.0], [0, 0], [0, 2]), shape=(1, 5))
    with pytest.raises(hcpn.ModelError, match="sum_duplicates"):
        boosting.predict(fitted("xgboost", FULL), matrix)


@pytest.mark.filterwarnings("ignore:Sparse arrays from pandas")
@pytest.mark.parametrize("library", ["xgboost", "lightgbm", "catboost"])
@pytest.mark.parametrize("fill", [0.0, 1.0])
def test_a_frame_of_sparse_columns_means_what_it_does_to_the_library(library, fill):
    model = fitted(library, sparse.csr_matrix(THINNED))
    frame = pd.DataFrame(np.where(THINNED == 0, fill, THINNED)).astype(pd.SparseDtype(float, fill))
    assert_agrees(model, model, frame)


def test_sparse_columns_with_nan_are_refused_since_a_forest_misreads_them():
    frame = pd.DataFrame(np.where(THINNED == 0, np.nan, THINNED)).astype(pd.SparseDtype(float, 0.0))
    with pytest.raises(hcpn.ModelError, match="to_dense"):
        boosting.predict(fitted("forest", FULL), frame)


NAMINGS = [["a", "b", "c"], ["x1", "x2", "x3"], ["x0", "x1", "x2"], ["a b", "A", "a"]]


@pytest.mark.parametrize("library", REGRESSORS)
@pytest.mark.parametrize("names", [None, *NAMINGS], ids=str)
def test_columns_go_by_name_if_the_model_has_names_and_else_in_order(library, names):
    table = FULL[:, :3] if names is None else pd.DataFrame(FULL[:, :3], columns=names)
    model = fitted(library, table)
    net, right = boosting.to_net(model), model.predict(table)
    np.testing.assert_array_equal(boosting.predict(net, FULL[:, :3]), right)
    for order in map(list, itertools.permutations(range(3))):
        shuffled = table.iloc[:, order] if names else pd.DataFrame(table[:, order], columns=list("abc"))
        np.testing.assert_array_equal(
            boosting.predict(net, shuffled), right if names else model.predict(table[:, order])
        )


@pytest.mark.parametrize("library", REGRESSORS)
def test_numbered_columns_in_another_order_are_refused(library):
    frame = pd.DataFrame(FULL[:, :3])
    model = fitted(library, frame)
    assert_agrees(model, model, frame)
    with pytest.raises(hcpn.ModelError, match=r"no value for|either the names or the order"):
        boosting.predict(model, frame[[2, 0, 1]])


@pytest.mark.parametrize("library", REGRESSORS)
def test_columns_that_could_go_by_name_or_by_order_are_refused(library):
    with pytest.raises(hcpn.ModelError, match="either the names or the order"):
        boosting.predict(fitted(library, FULL[:, :3]), pd.DataFrame(FULL[:, :3], columns=["x2", "x1", "x3"]))
    named = fitted(library, pd.DataFrame(FULL[:, :3], columns=["x1", "x2", "x3"]))
    with pytest.raises(hcpn.ModelError, match="no value for 'x3'"):
        boosting.predict(named, pd.DataFrame(FULL[:, :3], columns=["id", "x1", "x2"]))


@pytest.mark.parametrize("library", WITH_LABELS)
@pytest.mark.parametrize("kind", ["int8", "uint8", "uint16", "int32", "uint32", "int64", "uint64"])
def test_integer_labels_of_any_type_keep_their_values(library, kind):
    labels = np.array([0, 1, 7, *(min(np.iinfo(kind).max, 2**53) - step for step in (1, 0))], kind)
    frame = pd.DataFrame({"dose": FULL[:, 0], "site": pd.Categorical.from_codes(FULL[:, 3].astype(int), labels)})
    try:
        model = fitted(library, frame)
    except xgboost.core.XGBoostError:
        pytest.skip(f"this XGBoost takes no labels of the type {kind}")
    other_codes = frame.assign(site=frame.site.cat.reorder_categories(labels[::-1]))
    np.testing.assert_array_equal(boosting.predict(model, other_codes), model.predict(frame))
    assert verify(model)


@pytest.mark.parametrize("library", WITH_LABELS)
@pytest.mark.parametrize(("given", "known"), [("C", "c"), (" c", "c"), ("dd", "d d"), ("D\xa0d", "d d")])
def test_a_label_that_differs_only_in_case_or_spacing_is_an_error_that_names_both(library, given, known):
    frame = FRAME.assign(ward=FRAME.ward.cat.rename_categories({known: given}))
    net = boosting.to_net(fitted(library, FRAME))
    row = frame[frame.ward == given].iloc[0]
    for ask in (lambda: boosting.predict(net, frame), lambda: boosting.explain(net, row.to_dict())):
        with pytest.raises(hcpn.ModelError) as refusal:
            ask()
        assert repr(given) in str(refusal.value)
        assert repr(known) in str(refusal.value)


@pytest.mark.parametrize("library", ["histograms", "lightgbm"])
def test_unseen_labels_go_where_the_library_sends_them_with_one_warning(library):
    model, frame = fitted(library, FRAME), reordered(FRAME, unseen=True)
    frame["ward"] = frame.ward.cat.add_categories(["other", "unused"])
    frame.loc[1:2, "ward"] = "other"
    with pytest.warns(UserWarning, match=r"'new' of ward \(43\).*'other' of ward \(2\)") as caught:
        assert_agrees(model, model, frame)
    assert len(caught) == 1
    assert "unused" not in str(caught[0].message)
    with warnings.catch_warnings(action="error"):
        assert_agrees(model, model, reordered(FRAME, unseen=False))


def test_xgboost_refuses_an_unseen_label_and_so_does_its_net():
    model, frame = fitted("xgboost", FRAME), reordered(FRAME, unseen=True)
    with pytest.raises(xgboost.core.XGBoostError, match="not in the training set"):
        model.predict(frame)
    with pytest.raises(hcpn.ModelError, match="row 0: the model has no category 'new' of ward"):
        boosting.predict(model, frame)


@pytest.mark.parametrize("library", WITH_LABELS)
def test_codes_in_a_frame_are_not_taken_for_unseen_labels(library):
    with pytest.raises(hcpn.ModelError, match="'ward' holds numbers"):
        boosting.predict(fitted(library, FRAME), FRAME.assign(ward=FRAME.ward.cat.codes))


LABELS = {name: FRAME[name].cat.categories.tolist() for name in ("ward", "site")}


def test_labels_that_xgboost_lost_are_asked_for_and_can_be_given(tmp_path):
    model = fitted("xgboost", FRAME)
    bare, frame = without_labels(model), reordered(FRAME, unseen=False)
    with pytest.warns(UserWarning, match="no labels for the categories of 'ward', 'site'"):
        net = boosting.to_net(bare)
    with pytest.raises(hcpn.ModelError, match=r"no labels for 'ward'.*categories="):
        boosting.predict(net, FRAME.astype({"ward": object}))
    with warnings.catch_warnings(action="error"):
        net = boosting.to_net(bare, categories=LABELS)
    assert_agrees(net, model, frame)
    assert_agrees(through_file(net, tmp_path / "net.cpn"), model, frame.astype({"ward": "category"}))
    assert verify(net, model)
    assert verify(net, bare)


def without_labels(model):
    document = json.loads(model.get_booster().save_raw("json"))
    document["learner"]["gradient_booster"]["model"]["cats"] = {"enc": [], "feature_segments": [], "sorted_idx": []}
    return xgboost.Booster(model_file=bytearray(json.dumps(document).encode()))


@pytest.mark.parametrize(
    ("categories", "complaint"),
    [
        ({"ward": set(LABELS["ward"])}, "must be a list"),
        ({"ward": "edcba"}, "lists of labels"),
        ({"ward": []}, "no labels"),
        ({"ward": ["e", "e"]}, "different"),
        ({"site": [100, 104]}, "more codes"),
        ({"wart": ["e"]}, "did you mean 'ward'"),
        ({"ward": LABELS["ward"], "Ward": LABELS["ward"]}, "twice"),
    ],
)
def test_labels_that_cannot_be_the_models_are_refused(categories, complaint):
    with pytest.raises(hcpn.ModelError, match=complaint):
        boosting.to_net(without_labels(fitted("xgboost", FRAME)), categories=categories)


@pytest.mark.parametrize("library", WITH_LABELS)
def test_given_labels_never_replace_the_models_own(library):
    with pytest.raises(hcpn.ModelError, match="own categories for 'ward'"):
        boosting.to_net(fitted(library, FRAME), categories={"ward": np.roll(LABELS["ward"], 1)})


def test_labels_that_fit_two_of_lightgbms_columns_are_never_guessed(tmp_path):
    rooms = pd.Categorical(FULL[:, 3].astype(int) % 4 + 1, categories=[1, 2, 3, 4, 5], ordered=True)
    frame = pd.DataFrame({"rooms": rooms, "district": FULL[:, 4].astype(int) % 3})
    model = fitted("lightgbm", frame, categorical_feature=["district"])
    plain = frame.astype(int)
    untold = boosting.to_net(model)
    for net in (untold, *(through_file(untold, tmp_path / name) for name in ("net.cpn", "net.pnml"))):
        assert_agrees(net, model, frame)
        with pytest.raises(hcpn.ModelError, match="say whose they are"):
            boosting.predict(net, plain)
    told = boosting.to_net(model, categories={"rooms": [1, 2, 3, 4, 5]})
    np.testing.assert_array_equal(boosting.predict(told, plain), model.predict(frame))
    assert verify(told, model)


def test_words_that_are_not_of_lightgbms_declared_column_are_refused_until_they_are_moved():
    frame = pd.DataFrame({"district": FULL[:, 4].astype(int) % 3, "ward": FRAME.ward.cat.as_ordered()})
    model = fitted("lightgbm", frame, categorical_feature=["district"])
    with pytest.raises(hcpn.ModelError, match=r"and \[\] to 'district'"):
        boosting.predict(model, frame)
    with pytest.raises(hcpn.ModelError, match="own categories for 'district'"):
        boosting.to_net(model, categories={"district": []})
    moved = boosting.to_net(model, categories={"ward": LABELS["ward"], "district": []})
    assert_agrees(moved, model, frame)
    assert verify(moved, model)["matches_model"].status == "unknown"


def test_lightgbm_rounds_an_array_of_integers_and_so_does_its_net():
    table = 2**24 + np.arange(300)[:, None] % 10
    model = small_lightgbm(lightgbm.LGBMRegressor).fit(table.astype(float), table[:, 0] % 2)
    assert (model.predict(table) != model.predict(table.astype(float))).any()
    for rows in (
        table,
        table.astype(float),
        table.astype(np.longdouble),
        pd.DataFrame(table),
        pd.DataFrame(table.astype(np.int32)),
        table.tolist(),
    ):
        assert_agrees(model, model, rows)
