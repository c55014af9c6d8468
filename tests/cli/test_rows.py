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


def lookup(labels):
    """Saves a net whose answer is the position of its input among the labels, or -1 if it is missing."""
    rules = [boosting.Rule([("kind", "in", [code])], code) for code in range(len(labels))]
    rules.append(boosting.Rule([("kind", "not in or missing", range(len(labels)))], -1))
    channels = [boosting.Channel(0.0, [rules])]
    ensemble = boosting.Ensemble(["kind", "n"], channels, may_be_missing=["kind"], categories={"kind": labels})
    hcpn.write(boosting.to_net(ensemble), "lookup.pnml")


@pytest.mark.parametrize(
    ("labels", "layout"),
    [([" Private", " State "], {}), (["Good", "Average"], {}), ([0.5, 2.25], {"sep": ";", "decimal": ","})],
)
def test_labels_are_found_as_pandas_writes_them(command, labels, layout):
    lookup(labels)
    pd.DataFrame({"kind": [None, *labels], "n": 1}).to_csv("data.csv", index=False, **layout)
    assert command("predict lookup.pnml data.csv") == (0, "prediction\n-1.0\n0.0\n1.0\n", "")
    assert "Answer: 1.0" in command("simulate lookup.pnml --data data.csv --row 2")[1]
    assert "P_out: 1`1.0" in command(f"simulate lookup.pnml --sample {str(labels[1]).strip()},1")[1]


def test_labels_that_a_file_cannot_tell_apart_are_refused_and_unknown_ones_warned_of(command):
    lookup(["a", "a ", "b"])
    Path("data.csv").write_text("kind,n\nb,1\na ,1\n")
    status, _, err = command("predict lookup.pnml data.csv")
    assert (status, "differ only in spaces" in err) == (2, True)
    Path("data.csv").write_text("kind,n\nb,1\nB,1\n")
    status, _, err = command("predict lookup.pnml data.csv")
    assert (status, "line 3, column 'kind': the model has no category 'B' of kind, but has 'b'" in err) == (2, True)
    Path("data.csv").write_text("kind,n\nb,1\nc,1\nNA,1\nd,1\nc,1\n")
    status, out, err = command("predict lookup.pnml data.csv")
    assert (status, out.split()[1:], err.count("\n")) == (0, ["2.0", *["-1.0"] * 4], 1)
    assert "no category for 3 values" in err


def test_a_sample_names_features_and_labels_as_a_table_does(command):
    lookup(["a", "b"])
    assert "P_out: 1`1.0" in command("simulate lookup.pnml --sample N=1,Kind=b")[1]
    assert command("simulate lookup.pnml --sample NA,1")[::2] == (0, "")
    assert "but has 'b'" in command("simulate lookup.pnml --sample B,1")[2]
    assert "no feature 'm'" in command("simulate lookup.pnml --sample kind=a,n=1,m=2")[2]


@pytest.fixture
def unlabelled(model):
    """Saves the model without its labels, and gives the options that supply them."""
    text = Path("model.txt").read_text()
    Path("bare.txt").write_text(text[: text.index("pandas_categorical:")] + "pandas_categorical:null\n")
    return "--categories Colour=blue,green,red --categories zip=1,10,30"


@pytest.mark.parametrize(
    "line",
    [
        "predict {} data.csv",
        "predict {} data.parquet",
        "simulate {} --sample 0.5,green,10",
        "range {} --where colour=red",
        "robust {} data.csv --eps 0.01 --target target",
    ],
)
def test_categories_give_a_model_the_labels_that_it_lacks(command, unlabelled, line):
    expected = command(line.format("model.txt"))
    assert expected[0] in (0, 1)
    assert command(f"{line.format('bare.txt')} {unlabelled}")[:2] == expected[:2]


def test_a_net_with_given_labels_is_still_the_model(command, unlabelled):
    status, out, _ = command("verify bare.txt --categories colour=blue,green,red")
    assert (status, "proved    matches_model" in out) == (0, True)


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("predict bare.txt data.csv", "--categories"),
        ("predict model.pnml data.csv --categories zip=1,10,30", "a net already"),
        ("predict model.txt data.csv --categories zip=30,10,1", "own categories"),
        ("predict bare.txt data.csv --categories zip", "write a feature and its labels"),
        ("predict bare.txt data.csv --categories zip=1,,30", "write a feature and its labels"),
        ("predict bare.txt data.csv --categories zip=1,10 --categories zip=30", "given twice"),
        ("predict bare.txt data.csv --categories code=1,10,30", "no feature 'code'"),
    ],
)
def test_labels_that_are_lacking_or_misgiven_are_named(command, unlabelled, line, complaint):
    status, out, err = command(line)
    assert (status, out, complaint in err) == (2, "", True), err


def summing(colour, token, start):
    """Saves a net whose input carries the sum to which its one stage adds 1 or 2, from 0.5."""
    builder = hcpn.Builder()
    builder.declare(f"colset ROW = {colour}; var s, a, b : REAL;")
    tree, top = builder.module("Tree"), builder.module("Top")
    before, after = tree.place("before", "ROW", port="in"), tree.place("after", "ROW", port="out")
    for name, guard, leaf in (("low", "a <= b", 1.0), ("high", "a > b", 2.0)):
        tree.transition(name, guard=guard, inputs={before: token % "s"}, outputs={after: token % f"s + {leaf}"})
    source, target = top.place("In", "ROW", start, port="in"), top.place("Out", "ROW", port="out")
    top.substitution("stage", tree, {before: source, after: target})
    hcpn.write(builder.build(), "sum.pnml")


READERS = ["predict sum.pnml", "simulate sum.pnml --row 1 --data", "export sum.pnml -o out.cpn --row 1 --data"]


@pytest.mark.parametrize("line", [*READERS, "robust sum.pnml --eps 1 --tolerance 1"])
@pytest.mark.parametrize("cell", ["7", "NA"])
def test_a_column_that_starts_a_sum_elsewhere_is_refused(command, line, cell):
    summing(
        "record score : REAL * a : REAL * b : REAL", "{score = %s, a = a, b = b}", "{score = 0.5, a = 0.0, b = 0.0}"
    )
    Path("data.csv").write_text(f"Score,a,b\n0.5,1,2\n{cell},4,3\n")
    status, out, err = command(line, "data.csv")
    assert (status, out, f"line 3, column 'Score': '{cell}' is given for a sum" in err) == (2, "", True), err


def test_a_column_that_starts_a_sum_as_the_net_does_is_no_feature(command):
    summing("record s : REAL * x1 : REAL * x2 : REAL", "{s = %s, x1 = a, x2 = b}", "{s = 0.5, x1 = 0.0, x2 = 0.0}")
    Path("data.csv").write_text("s,a,b\n0.5,1,2\n0.5,4,3\n")
    assert command("predict sum.pnml data.csv")[:2] == (0, "prediction\n1.5\n2.5\n")


@pytest.mark.parametrize("header", ["", "s,a,b\n", "x1,x2,x3\n"])
def test_a_whole_tuple_is_not_taken_for_its_features(command, header):
    summing("product REAL * REAL * REAL", "(%s, a, b)", "(0.5, 0.0, 0.0)")
    Path("data.csv").write_text(f"{header}0.5,1,2\n0.5,4,3\n")
    status, _, err = command("predict sum.pnml data.csv")
    assert (status, "only 2 of the parts of the token in In are features" in err) == (2, True), err
    Path("data.csv").write_text("id,x1,x2\n7,1,2\n8,4,3\n")
    assert command("predict sum.pnml data.csv") == (0, "prediction\n1.5\n2.5\n", "")
