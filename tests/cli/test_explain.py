"""`hcpn explain`, and the id columns that it shares with `hcpn predict`."""

import json
import uuid
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet
from regions.test_reason_answers import NET, stump

import boosting
import hcpn
from boosting import Channel, Ensemble

LOANS = "Case,months,account,pay\n007,48,none,100\n=1+1,20,low,100\n12345678901234567890,34,none,100\n"


@pytest.fixture(autouse=True)
def files(command):
    hcpn.write(NET, "net.pnml")
    Path("loans.csv").write_text(LOANS)
    Path("domain.toml").write_text('[domain]\nmonths = {integer = true}\naccount = {change = "none"}\n')


def test_a_row_gets_its_decision_reason_and_nearest_change_and_no_rules(command):
    status, out, err = command("explain net.pnml loans.csv --id case --domain domain.toml --cost count")
    assert (status, err) == (0, "")
    assert out.splitlines()[:3] == [
        "Row 0 (Case 007): refused, with probability 77.7%",
        "  Reason: refused because months >= 34 and account = none, within the domain",
        "  Nearest change: months from 48 to 33 gives granted, with probability 73.1%",
    ]
    assert "  Nearest change: there is none" in out.split("\n\n")[1]
    assert "r_1_1" not in out


def test_one_row_keeps_its_number_and_id_and_has_the_rules_of_simulate(command):
    status, out, _ = command("explain net.pnml loans.csv --row 2 --id Case --rules --json")
    (row,) = json.loads(out)["rows"]
    assert (status, row["row"], row["id"], row["prediction"]) == (0, 2, {"Case": "12345678901234567890"}, "refused")
    assert list(row["probabilities"].values()) == boosting.predict_proba(NET, [[34, 0, 100]])[0].tolist()
    assert (row["reason"]["features"], row["nearest_change"]["distance"]) == (["months", "account"], 1.0)
    assert [own["contribution"] for own in row["rules"]] == [2, 2, 0, 0]
    rules = command("simulate net.pnml --data loans.csv --row 2")[1].splitlines()
    assert all(line in command("explain net.pnml loans.csv --row 2 --rules")[1] for line in rules[:2])


def test_what_is_unknown_is_said(command):
    status, out, _ = command("explain net.pnml loans.csv --row 0 --timeout 0")
    assert (status, "unknown whether it is minimal" in out, "Nearest change: unknown" in out) == (3, True, True)


def test_a_regressor_gets_its_value_and_with_a_tolerance_a_reason(command):
    hcpn.write(boosting.to_net(Ensemble(["months"], [Channel(1.0, [stump("months", ">", 33, 2.0)])])), "value.pnml")
    status, out, _ = command("explain value.pnml loans.csv --row 0")
    assert (status, out.splitlines()[0], "--tolerance" in out) == (0, "Row 0: 3.0", True)
    status, out, _ = command("explain value.pnml loans.csv --row 0 --tolerance 1")
    assert (status, "because months > 33" in out, "months from 48 to 33 gives 1.0" in out) == (0, True, True)


def first_cells(out, count):
    return [line.split(",")[:count] for line in out.splitlines()]


def test_ids_keep_their_text_and_a_feature_may_be_one(command):
    assert first_cells(command("predict net.pnml loans.csv --id Case --id months")[1], 3) == [
        ["Case", "months", "prediction"],
        ["007", "48", "refused"],
        ["'=1+1", "20", "granted"],
        ["12345678901234567890", "34", "refused"],
    ]


def test_ids_in_parquet_stay_exact(command):
    ids = {"long": [2**63 - 1, None], "text": ["007", None], "gaps": [1e17, np.nan]}
    ids["key"] = pa.array([uuid.UUID(int=1).bytes, None], pa.uuid())
    features = {"months": [48, 20], "account": ["none", "low"], "pay": [1.0, 2.0], "blob": [b"\xff", b""]}
    parquet.write_table(pa.table(ids | features), "loans.parquet")
    out = command("predict net.pnml loans.parquet --id long --id text --id gaps --id key")[1]
    assert first_cells(out, 4)[1:] == [[str(2**63 - 1), "007", str(10**17), str(uuid.UUID(int=1))], ['""'] * 4]
    assert "no text" in command("predict net.pnml loans.parquet --id blob")[2]


def test_a_model_without_names_does_not_take_the_id_for_a_feature(command):
    model = Ensemble(["x1"], [Channel(0.0, [stump("x1", ">", 33, 2.0)])], has_names=False)
    hcpn.write(boosting.to_net(model), "bare.pnml")
    Path("bare.csv").write_text("number,months\n050,20\n001,40\n")
    assert command("predict bare.pnml bare.csv --id number")[:2] == (0, "number,prediction\n050,0.0\n001,2.0\n")


@pytest.mark.parametrize(("name", "message"), [("cse", "no column 'cse'"), ("prediction", "a column of its own")])
def test_a_wrong_id_is_refused(command, name, message):
    Path("loans.csv").write_text(LOANS.replace("Case", "prediction"))
    status, out, err = command("predict net.pnml loans.csv --id", name)
    assert (status, out, message in err) == (2, "", True)
