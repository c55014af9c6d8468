"""The commands about sets of inputs, on a model whose answers can be read off its rules."""

import json
from pathlib import Path

import pytest

import boosting
import hcpn
from boosting import Channel, Ensemble, Rule

BY_AGE = [Rule([("age", "<", 65)], -1.0), Rule([("age", ">= or missing", 65)], 1.0)]
BY_DOSE = [Rule([("daily dose", "<", 2)], 0.5), Rule([("daily dose", ">=", 2)], -0.25)]
BY_WARD = [Rule([("ward", "in", [0])], 0.0), Rule([("ward", "not in", [0])], 0.125)]
PATIENTS = "ill,Ward,age,daily dose\nno,north,30,1\nno,south,64,1\nyes,north,80,3\nno,north,NA,3\n"


@pytest.fixture(autouse=True)
def files(command):
    model = Ensemble(
        ["age", "daily dose", "ward"],
        [Channel(0.0, [BY_AGE, BY_DOSE, BY_WARD])],
        classes=["no", "yes"],
        may_be_missing=["age"],
        categories={"ward": ["north", "south"]},
    )
    hcpn.write(boosting.to_net(model), "net.cpn")
    Path("patients.csv").write_text(PATIENTS)


@pytest.mark.parametrize(
    ("line", "more", "status", "expected"),
    [
        ("labels net.cpn", [], 0, {"labels": ["no", "yes"], "excluded": []}),
        ("labels net.cpn --where", ["age >= 65 and daily dose < 2"], 0, {"labels": ["yes"], "excluded": ["no"]}),
        ("labels net.cpn --never yes --where", ["not age >= 65"], 1, {"witness": [None, 0.0, 0.0]}),
        ("labels net.cpn --never yes --no-missing --where", ["not age >= 65"], 0, {"witness": None}),
        ("labels net.cpn --never yes --timeout 0", [], 3, {"witness": None}),
        ("range net.cpn", [], 0, {"least": -1.25, "greatest": 1.625}),
        ("range net.cpn --where ward=north", [], 0, {"least": -1.25, "greatest": 1.5}),
        ("monotone net.cpn age", [], 0, {}),
        ("monotone net.cpn", ["daily dose"], 1, {"witness": [[0.0, 0.0, 0.0], [0.0, 2.0, 0.0]]}),
        ("monotone net.cpn --decreasing", ["daily dose"], 0, {}),
        ("fair net.cpn ward", ["daily dose"], 0, {}),
        ("fair net.cpn age", [], 1, {}),
        ("fair net.cpn ward --tolerance 0.125", [], 0, {}),
        ("fair net.cpn ward --tolerance 0.12", [], 1, {}),
        ("robust net.cpn patients.csv --eps 0.5 --target ill", [], 0, {"accuracy": 0.75, "certified_accuracy": 0.75}),
        ("robust net.cpn patients.csv --eps age=2 --target ill", [], 1, {"violated": 1, "certified_accuracy": 0.5}),
        ("robust net.cpn patients.csv --eps 0,1,0 --tolerance 0.5", [], 1, {"proved": 2, "violated": 2}),
    ],
)
def test_a_question_gets_its_answer_and_exit_status(command, line, more, status, expected):
    exit_status, output, _ = command(line, *more, "--json")
    answer = json.loads(output)
    assert (exit_status, answer["status"]) == (status, {0: "proved", 1: "violated", 3: "unknown"}[status])
    assert {key: answer[key] for key in expected} == expected
    assert command(line, *more)[1].startswith(f"Status: {answer['status']}\n")


def test_the_smallest_change_is_in_units_of_eps(command):
    rows = json.loads(command("robust net.cpn patients.csv --smallest --eps age=10 --json")[1])["rows"]
    assert [row["distance"] for row in rows] == pytest.approx([3.5, 0.1, 1.5, "inf"])


def test_the_smallest_change_has_a_cost_and_a_wanted_label(command):
    output = command("robust net.cpn patients.csv --smallest --cost count --label yes")[1]
    assert "The smallest number of features whose moves change the label to 'yes'" in output
    assert [line for line in output.splitlines() if "moved" in line] == [f"  Features moved: {n}" for n in (1, 1, 0, 0)]


def test_the_target_is_no_feature_of_a_model_without_names(command):
    stump = [Rule([("x1", "<", 5)], -1.0), Rule([("x1", ">=", 5)], 1.0)]
    hcpn.write(boosting.to_net(Ensemble(["x1"], [Channel(0.0, [stump])], classes=[0, 1], has_names=False)), "net.pnml")
    Path("rows.csv").write_text("label;size\n0;1,5\n1;9,5\n")
    assert "Certified accuracy: 100.00%" in command("robust net.pnml rows.csv --eps 1 --target label")[1]


@pytest.mark.parametrize("classes", [["0", "1"], [" <=50K", " >50K"]])
def test_the_target_may_spell_classes_that_are_text(command, classes):
    hcpn.write(
        boosting.to_net(Ensemble(["age"], [Channel(0.0, [BY_AGE])], classes=classes, may_be_missing=["age"])), "m.pnml"
    )
    Path("rows.csv").write_text("age,y\n30,{0}\n80,{1}\n90,{0}\n20,{0}\n".format(*classes))
    assert json.loads(command("robust m.pnml rows.csv --eps 1 --target y --json")[1])["accuracy"] == 0.75


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("robust net.cpn patients.csv", "say with --eps"),
        ("robust net.cpn patients.csv --eps wide", "--eps has 'wide' where a number belongs"),
        ("robust net.cpn patients.csv --eps agee=1", "did you mean 'age'"),
        ("robust net.cpn patients.csv --eps 1 --target outcome", "has no column 'outcome'"),
        ("robust net.cpn patients.csv --smallest --target ill", "does not go with --smallest"),
        ("robust net.cpn patients.csv --eps 1 --cost sum", "go with --smallest"),
        ("labels net.cpn --never maybe", "no label 'maybe', only 'no', 'yes'"),
        ("range net.cpn --where 9<age<3", "no input lies in the region"),
        ("monotone net.cpn ward", "have no order"),
    ],
)
def test_a_slip_is_named(command, line, complaint):
    status, output, errors = command(line)
    assert (status, output) == (2, "")
    assert complaint in errors
