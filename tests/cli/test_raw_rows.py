"""Raw rows with text, gaps and unseen labels, from files and from --sample. Each digit of an answer is one feature."""

import math
from pathlib import Path

import pandas as pd
import pytest
from support.intakes import MODEL, ROW

import boosting
import hcpn
from boosting import Channel, Ensemble, Rule
from boosting.compiler.signature import Features
from hcpn.net.intakes import Intake

TABLE = """\
the job,town,rooms,floor,owner,pay
cook,Bath,5,3,True,1.5
pilot,Ayr,2,7,FALSE,0
,Ayr,2.0,-1.5,false,0
<None>,Ayr,2,-1.5,true,0
"""


@pytest.fixture
def predicted(command):
    hcpn.write(boosting.to_net(MODEL), "net.pnml")

    def run(data):
        status, output, errors = command(f"predict net.pnml {data}")
        return errors if status else [float(line) for line in output.split()[1:]]

    return run


def test_a_csv_file_holds_raw_values_and_needs_no_dropped_column(predicted):
    Path("rows.csv").write_text(TABLE)
    assert predicted("rows.csv") == [11111, 2004, 9, 10003]


def test_an_unseen_label_that_the_model_refuses_is_pointed_at(predicted):
    Path("rows.csv").write_text(TABLE.replace("pilot,Ayr", "pilot,Crewe"))
    assert "line 3, column 'town': town is 'Crewe', and the model refuses" in predicted("rows.csv")


def test_any_text_is_present_in_a_column_of_which_only_the_gaps_count(command):
    rules = [Rule([("note", "<=", math.inf)], 0.0), Rule([("note", "in or missing", [])], 1.0)]
    model = Ensemble(
        ["n", "note"], [Channel(0.0, [rules])], may_be_missing=["note"], intakes={"note": Intake(is_presence=True)}
    )
    hcpn.write(boosting.to_net(model), "net.pnml")
    Path("rows.csv").write_text("n,note\n1,seen\n1,\n1,NA\n1,7\n")
    assert list(map(float, command("predict net.pnml rows.csv")[1].split()[1:])) == [0, 1, 1, 0]


def test_a_parquet_file_keeps_its_types_and_its_nulls_are_missing(predicted):
    frame = pd.DataFrame([ROW, ROW | {"the job": None}]).astype({"town": "category"})
    frame.to_parquet("rows.parquet")
    frame.astype({"pay": "float32"}).to_parquet("single.parquet")
    assert predicted("rows.parquet") == [11111, 11119]
    assert "'pay' as float32" in predicted("single.parquet")


@pytest.mark.parametrize(
    ("sample", "row"),
    [
        ("the job=pilot,town=Bath,rooms=5,floor=8,owner=true,pay=2", [4, 1, 5, 8, 1, 2, 0]),
        ("<None>,Ayr,2,3,False,2,A-17", [3, 0, 2, 3, 0, 2, 0]),
    ],
)
def test_a_sample_holds_raw_values(command, sample, row):
    hcpn.write(boosting.to_net(MODEL), "net.pnml")
    assert command("export net.pnml -o marked.pnml --sample", sample)[0] == 0
    features = Features.of(hcpn.read("marked.pnml"))
    assert [features.row(token) for token in features.place.initial] == [row]
