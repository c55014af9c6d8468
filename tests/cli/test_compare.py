"""`hcpn compare` and `hcpn rules`, on models whose answers can be read off their rules."""

import json
from pathlib import Path

import pytest

import boosting
import hcpn
from boosting import Channel, Ensemble, Rule


@pytest.fixture(autouse=True)
def files(command):
    for name, age, wards, classes in [
        ("old.cpn", 65, ["north", "south"], ["no", "yes"]),
        ("new.pnml", 67, ["south", "north"], [0, 1]),
    ]:
        by_age = [Rule([("age", "<", age)], -1.0), Rule([("age", ">=", age)], 1.0)]
        by_ward = [Rule([("ward", op, [wards.index("north")])], value) for op, value in (("in", 0.0), ("not in", 2.0))]
        model = Ensemble(
            ["age", "ward"], [Channel(0.0, [by_age, by_ward])], classes=classes, categories={"ward": wards}
        )
        hcpn.write(boosting.to_net(model), name)
    Path("rows.csv").write_text("Ward,age\nnorth,30\nnorth,80\n")


def test_compare_shows_where_the_labels_differ(command):
    status, out, _ = command("compare old.cpn new.pnml --classes no=0,yes=1")
    assert status == 1
    assert "'yes' becomes 0\n    at age = 65.0, ward = 'north'" in out
    assert "and wherever 65 <= age < 67 and ward = north" in out
    assert "The score for 'yes' moves by -2.0 to 0.0" in out
    status, out, _ = command("compare old.cpn new.pnml --classes no=0,yes=1 --json --where ward=south")
    assert (status, json.loads(out)["status"]) == (0, "proved")


def test_rules_lists_the_dead_and_the_unused(command):
    assert command("rules old.cpn")[0] == 0
    status, out, _ = command("rules old.cpn --where age>70")
    assert (status, out.splitlines()[-1]) == (1, "    channel 1, stage 1, leaf 1: age < 65")
    status, out, _ = command("rules new.pnml rows.csv --json")
    assert (status, [rule["guard"] for rule in json.loads(out)["rules"]]) == (1, ["ward = south"])


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("compare old.cpn new.pnml", "say which is which"),
        ("compare old.cpn new.pnml --classes no=0,no=1", "each old label once"),
        ("compare old.cpn old.cpn --new-threshold 0.2", "is a net already"),
        ("rules old.cpn rows.csv --where age>70", "does not go with --where"),
    ],
)
def test_bad_usage_is_refused_with_its_cause(command, line, complaint):
    status, _, error = command(line)
    assert status == 2
    assert complaint in error
