"""Marking the input place with a row of a data file, and explaining that row."""

from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
import pytest

import boosting
import hcpn

RANDOM = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "daily dose": RANDOM.normal(size=300).round(3),
        "colour": pd.Categorical(RANDOM.choice(["red", "green", "blue", None], 300)),
        "zip": pd.Categorical(RANDOM.choice([30, 10, 1], 300)),
    }
)
LABELS = (FRAME["daily dose"] + (FRAME["colour"] == "red") - (FRAME["zip"] == 1) > 0).astype(int)


@pytest.fixture
def model(command):
    options = {"n_estimators": 4, "num_leaves": 6, "min_data_per_group": 5, "n_jobs": 1, "verbose": -1}
    fitted = lightgbm.LGBMClassifier(**options).fit(FRAME, LABELS)
    fitted.booster_.save_model("model.txt")
    hcpn.write(boosting.to_net(fitted), "model.pnml")
    FRAME.iloc[:, ::-1].assign(target=LABELS).to_csv("data.csv", index=False)
    FRAME.to_parquet("data.parquet")
    return fitted


@pytest.mark.parametrize("file", ["model.txt", "model.pnml"])
@pytest.mark.parametrize("data", ["data.csv", "data.parquet"])
def test_categories_are_read_by_their_labels(command, model, file, data):
    lines = command(f"predict {file} {data}")[1].splitlines()[1:]
    np.testing.assert_allclose([float(line.split(",")[2]) for line in lines], model.predict_proba(FRAME)[:, 1])
    status, out, _ = command(f"simulate {file} --data {data} --row 7")
    assert (status, out.split()[:6]) == (0, ["channel", "stage", "rule", "contribution", "score", "guard"])
    assert f"Score: {model.predict(FRAME, raw_score=True)[7]}\nAnswer: {model.predict(FRAME)[7]}" in out
    assert "daily_dose" in out


@pytest.mark.parametrize("file", ["model.txt", "model.pnml"])
def test_export_and_draw_mark_the_input_place(command, model, file):
    row = int(FRAME.index[(FRAME["colour"] == "green") & (FRAME["zip"] == 1)][0])
    dose = FRAME["daily dose"][row]
    for options in (
        f"--data data.csv --row {row}",
        f"--sample {dose},green,1",
        f"--sample zip=1,colour=green,daily_dose={dose}",
    ):
        assert command(f"export {file} -o out.pnml {options}")[0] == 0
        assert hcpn.read("out.pnml") == boosting.to_net(model, sample=FRAME.iloc[[row]])
    assert command(f"draw {file} -o top.svg --data data.csv --row {row}")[0] == 0
    assert "green" in Path("top.svg").read_text()


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("--row 1", "go together"),
        ("--data data.csv", "go together"),
        ("--data data.csv --row 300", "0 to 299"),
        ("--data data.csv --row 0 --sample 1,2,3", "give one of them"),
    ],
)
def test_a_slip_in_choosing_the_row_is_named(command, model, options, complaint):
    status, out, err = command(f"simulate model.txt {options}")
    assert (status, out, complaint in err) == (2, "", True)
