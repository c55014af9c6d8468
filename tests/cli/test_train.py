import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import boosting

RANDOM = np.random.default_rng(0)
X = pd.DataFrame(RANDOM.normal(size=(200, 3)), columns=["age", "daily dose", "weight"])
Y = np.where(X["age"] + RANDOM.normal(size=200) / 2 > 0.5, "ill", "well")
X.iloc[::9, 1] = np.nan
FRAME = X.assign(label=Y)
TRAIN = "train --target label -o model.json --n-estimators 5"


def trained(command, arguments):
    status, _, err = command(f"{TRAIN} {arguments}")
    assert status == 0, err
    return Path("model.json").read_bytes()


def fitted(eval_set=None, **parameters):
    model = boosting.PKBoostClassifier(**{"n_estimators": 5, "random_state": 0, **parameters})
    model.fit(X, Y, eval_set=eval_set).save("expected.json")
    return Path("expected.json").read_bytes()


def test_every_form_of_the_data_gives_the_estimators_own_model(command):
    FRAME.to_csv("plain.csv", index=False)
    FRAME.to_csv("indexed.csv.gz")
    FRAME.to_csv("german.csv", sep=";", decimal=",", na_rep="#N/A", index=False, encoding="utf-16")
    FRAME.astype({"label": "category"}).set_axis(RANDOM.permutation(200)).to_parquet("indexed.parquet")
    FRAME.assign(id="a", note="b").to_csv("more.csv", index=False)
    forms = ["plain.csv", "indexed.csv.gz", "german.csv --encoding utf-16", "indexed.parquet"]
    assert {trained(command, form) for form in [*forms, "more.csv --ignore ID --ignore note"]} == {fitted()}


def test_the_options_reach_the_estimator(command):
    FRAME.to_csv("data.csv", index=False)
    FRAME.iloc[:80, ::-1].to_parquet("held.parquet")
    options = "--no-early-stopping --learning-rate 0.5 --max-depth 2 --seed 7 --n-jobs 1"
    parameters = {"early_stopping": False, "learning_rate": 0.5, "max_depth": 2, "random_state": 7, "n_jobs": 1}
    assert trained(command, f"data.csv {options}") == fitted(**parameters)
    assert trained(command, "data.csv --pos-label ill") == fitted(pos_label="ill") != fitted()
    assert trained(command, "data.csv --validation held.parquet") == fitted(eval_set=(X[:80], Y[:80]))


@pytest.mark.parametrize("labels", [Y, Y == "ill", (Y == "ill").astype(int)], ids=["text", "bool", "int"])
def test_a_trained_model_predicts_exports_and_is_proved(command, labels):
    X.assign(label=labels).to_csv("data.csv")
    status, out, err = command(f"{TRAIN} data.csv")
    model = boosting.load("model.json")
    assert (status, err.splitlines()[0]) == (0, "data.csv: column 1 is a row index, so it is not a feature")
    assert f"Trees: {model.n_estimators_}\nValidation PR-AUC: {model.best_score_:.4f}\n" in out
    assert repr(model.classes_.tolist()) == repr(np.unique(labels).tolist())
    assert command("export model.json -o model.pnml --sample 1,NA,3")[0] == command("verify model.json")[0] == 0
    for file, tolerance in [("model.json", 0), ("model.pnml", 1e-12)]:
        table = pd.read_csv(io.StringIO(command(f"predict {file} data.csv")[1]), dtype=object)
        assert table["prediction"].tolist() == list(map(str, model.predict(X)))
        np.testing.assert_allclose(table.iloc[:, 1:].astype(float), model.predict_proba(X), rtol=0, atol=tolerance)


def test_too_few_rows_to_stop_early_is_said(command):
    Path("data.csv").write_text("a,label\n1,0\n2,1\n")
    assert "too few rows" in command(f"{TRAIN} data.csv")[2]


def with_cell(column, value):
    return FRAME.assign(**{column: FRAME[column].mask(FRAME.index == 3, value)})


@pytest.mark.parametrize(
    ("frame", "options", "complaint"),
    [
        (FRAME.assign(label="ill"), "", "column 'label' has only one class, 'ill'"),
        (with_cell("label", "Ill"), "", "line 5, column 'label': 'Ill' is one of 3 classes"),
        (with_cell("label", None), "", "line 5, column 'label' has no label"),
        (with_cell("weight", -np.inf), "", "line 5, column 'weight': '-inf' is infinite"),
        (FRAME.assign(city="Oslo"), "", "column 'city': 'Oslo' is text"),
        (FRAME.rename(columns={"weight": "age"}), "", "columns 1 and 3 are both named 'age'"),
        (FRAME.rename(columns={"weight": ""}), "", "column 3 has no name"),
        (FRAME[["label"]], "", "no column left"),
        (X, "", "no column 'label'"),
        (FRAME, "--pos-label sick", "the classes are 'ill', 'well'"),
        (FRAME, "--ignore id", "no column 'id'"),
        (FRAME, "--learning-rate -1", "learning_rate"),
        (FRAME, "--validation absent.csv", "cannot read absent.csv"),
        (FRAME.replace("ill", "sick"), "--validation held.csv", "'ill' is not a class of the training data"),
        (FRAME, "-o model.pkl", "ends in .json"),
        (FRAME, "-o nowhere/model.json", "no folder nowhere"),
        (FRAME, "-o data.csv", "one of the inputs"),
    ],
)
def test_bad_input_is_named_and_leaves_no_file(command, frame, options, complaint):
    frame.to_csv("data.csv", index=False)
    FRAME.to_csv("held.csv", index=False)
    status, out, err = command(
        f"{TRAIN.replace('-o model.json', '') if '-o ' in options else TRAIN} data.csv {options}"
    )
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert complaint in err
    assert {path.name for path in Path().iterdir()} == {"data.csv", "held.csv"}
