import csv
import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn.ensemble import GradientBoostingClassifier, GradientBoostingRegressor

import boosting
import hcpn

FRAME = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 3)), columns=["age", "daily dose", "weight"])
RANKS = FRAME["age"].rank().astype(int).to_numpy() - 1


def saved(model, labels, data=FRAME):
    model.set_params(n_estimators=3, max_depth=3, learning_rate=1.0, random_state=0).fit(data, labels)
    skops.io.dump(model, "model.skops")
    hcpn.write(boosting.to_net(model), "model.pnml")
    FRAME.to_csv("data.csv", index=False)
    return model


def parsed(out):
    """Columns of text, which `astype(float)` hands to Python's own `float`."""
    return pd.read_csv(io.StringIO(out), dtype=object, keep_default_na=False)


@pytest.mark.parametrize("file", ["model.skops", "model.pnml"])
@pytest.mark.parametrize("classes", [[-1, 1], [False, True], ["high", "low", "mid"]])
def test_a_classifier_gives_its_own_labels_and_probabilities(command, file, classes):
    model = saved(GradientBoostingClassifier(), np.array(classes)[RANKS * len(classes) // 40])
    FRAME.iloc[:, ::-1].assign(note="free, text", ratio=np.inf).rename(columns=str.upper).to_csv("data.csv")
    status, out, err = command(f"predict {file} data.csv")
    table = parsed(out)
    assert (status, err, list(table)) == (0, "", ["prediction", *(f"probability_{label}" for label in classes)])
    assert table["prediction"].tolist() == list(map(str, model.predict(FRAME)))
    printed = table.iloc[:, 1:].astype(float)
    np.testing.assert_array_equal(printed, boosting.predict_proba(model, FRAME))
    np.testing.assert_allclose(printed, model.predict_proba(FRAME), rtol=1e-12)


@pytest.mark.parametrize("file", ["model.skops", "model.pnml"])
def test_a_regressor_without_names_gives_its_own_values(command, file):
    model = saved(GradientBoostingRegressor(), FRAME["weight"], FRAME.to_numpy())
    expected = {"prediction": model.predict(FRAME.to_numpy()).tolist()}
    status, out, err = command(f"predict {file} data.csv")
    assert (status, parsed(out).astype(float).to_dict("list")) == (0, expected)
    assert "in this order: 'age', 'daily dose', 'weight'" in err
    FRAME.set_axis(["x1", "x2", "x3"], axis=1).to_parquet("data.parquet")
    assert command(f"predict {file} data.parquet") == (0, out, "")
    FRAME.set_axis(["x3", "x2", "x1"], axis=1).to_parquet("data.parquet")
    assert "either the names or the order could be meant" in command(f"predict {file} data.parquet")[2]


def test_labels_come_out_as_inert_text(command):
    written = {
        "=1+1": "'=1+1",
        "@A1": "'@A1",
        "-2+3": "'-2+3",
        "-5": "-5",
        'a,"b"\nc': 'a,"b"\nc',
        "\x1b[2J": r"\x1b[2J",
    }
    model = saved(GradientBoostingClassifier(), np.array(list(written))[RANKS * len(written) // 40])
    header, *rows = csv.reader(io.StringIO(command("predict model.skops data.csv")[1]))
    assert [row[0] for row in rows] == [written[label] for label in model.predict(FRAME)]
    assert {row[0] for row in rows} == set(written.values())
    assert {"probability_=1+1", r"probability_\x1b[2J"} < set(header)


@pytest.mark.parametrize("file", ["model.skops", "model.pnml"])
@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("age,weight\n1,2\n", "no column 'daily dose'"),
        ("age,daily dose,weight\n1,2,3\n4,,6\n", "line 3, column 'daily dose': the value is missing"),
        ("age,daily dose,weight\n1,2,inf\n", "line 2, column 'weight': 'inf' is infinite"),
        ("age,daily dose,weight\nold,2,3\n", "line 2, column 'age': 'old' is text"),
    ],
)
def test_data_that_does_not_fit_is_named(command, file, content, complaint):
    saved(GradientBoostingClassifier(), RANKS % 2)
    Path("data.csv").write_text(content)
    status, out, err = command(f"predict {file} data.csv")
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert complaint in err


def test_closing_the_pipe_is_quiet(command):
    saved(GradientBoostingClassifier(), RANKS % 2)
    pd.concat([FRAME] * 1000).to_csv("data.csv")
    line = [sys.executable, "-m", "hcpn_cli", "predict", "model.skops", "data.csv"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"prediction,probability_0,probability_1\n"
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.parametrize("name", ["mixed_auto", "mixed_manual"])
def test_a_model_of_the_rust_library_gives_that_librarys_probabilities(command, shared, name):
    model, rows = (shared / "corpus" / "pkboost" / f"{name}.{kind}" for kind in ("model.json", "rows.csv"))
    status, out, err = command("predict", str(model), str(rows))
    assert (status, "'x0', 'x1'" in err) == (0, True)
    expected = parsed(rows.read_text())["proba"].astype(float)
    np.testing.assert_allclose(parsed(out)["probability_1"].astype(float), expected, rtol=0, atol=1e-12)
