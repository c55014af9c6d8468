"""`certify` and `hcpn certify`: what gets a certificate, what does not and why, and the folder."""

import json
from dataclasses import replace
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from philosophers import philosophers
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from support.certificates import answer
from support.editing import edit, set_output, variable

import hcpn
from boosting import Channel, Ensemble, Rule, to_net
from verification import certifier, certify, verify

STUMP = [Rule([("a", "<", 0.0)], 2.0), Rule([("a", ">=", 0.0)], 5e-324)]
MODEL = Ensemble(["a", "b"], [Channel(0.0, [STUMP, STUMP])], classes=["no", "yes"])
NET = to_net(MODEL)
FILES = ["certificate.json", "check.py", "net.pnml"]


def fitted(kind):
    random = np.random.default_rng(0)
    X = pd.DataFrame({"age": random.normal(size=200), "job": pd.Categorical(random.choice(list("uvwxyz"), 200))})
    y = X.job.isin(["u", "x"]) + (X.age > 0).astype(int)
    numbers = X.assign(job=X.job.cat.codes)
    gaps = X.assign(age=X.age.mask(X.index % 7 == 0))
    return {
        "many classes": lambda: GradientBoostingClassifier(n_estimators=2, max_depth=2).fit(numbers, y),
        "vectors": lambda: RandomForestClassifier(2, max_depth=3, random_state=0).fit(numbers, y),
        "float32": lambda: xgboost.XGBClassifier(n_estimators=2, max_depth=2, enable_categorical=True).fit(gaps, y > 0),
        "a square": lambda: lightgbm.LGBMRegressor(n_estimators=2, reg_sqrt=True, verbose=-1).fit(gaps, y - 1),
        "subnormal": lambda: MODEL,
    }[kind]()


@pytest.mark.parametrize("kind", ["many classes", "vectors", "float32", "a square", "subnormal"])
@pytest.mark.parametrize("compact", [False, True])
def test_a_compiled_net_is_certified_also_from_a_cpn_file(kind, compact, tmp_path):
    net = to_net(fitted(kind), compact=compact)
    hcpn.write(net, tmp_path / "net.cpn")
    assert certify(tmp_path / "net.cpn", tmp_path / "proof")
    assert certify(net, tmp_path / "proof")
    assert hcpn.read(tmp_path / "proof" / "net.pnml") == net
    assert sorted(path.name for path in (tmp_path / "proof").iterdir()) == FILES


def test_rules_that_no_tree_has_as_its_leaves_are_certified(tmp_path):
    pinwheel = [
        [("a", "<=", 2), ("b", "<=", 1)],
        [("a", ">", 2), ("b", "<=", 2)],
        [("a", ">", 1), ("b", ">", 2)],
        [("a", "<=", 1), ("b", ">", 1)],
        [("a", ">", 1), ("a", "<=", 2), ("b", ">", 1), ("b", "<=", 2)],
    ]
    assert certify(Ensemble(["a", "b"], [Channel(0.0, [[Rule(own, 1.0) for own in pinwheel]])]), tmp_path)


def test_a_stage_whose_first_rule_is_dead_and_whose_other_always_holds_is_certified(tmp_path):
    rules = [Rule([("a", "in", [])], 1.0), Rule([("a", "not in", [])], 2.0)]
    assert certify(Ensemble(["a"], [Channel(0.0, [rules])], classes=[0, 10**400]), tmp_path)


def test_names_stay_text(tmp_path):
    names = ['a "b" <c> &\n', "_x0041_\a", "größe\r", ""]
    stages = [[Rule([(name, "<", 0)], 1.0), Rule([(name, ">=", 0)], 2.0)] for name in names]
    net = to_net(Ensemble(names, [Channel(0.0, stages)]))
    for rule, name in zip(net.module("s_DT_1_1").transitions, names, strict=False):
        net = net.without_transition("s_DT_1_1", rule.name).with_transition("s_DT_1_1", replace(rule, name=name))
    assert certify(net, tmp_path)


def test_stages_are_written_in_the_order_in_which_they_fire(tmp_path):
    channel = NET.module("s_channel_1")
    assert certify(NET.with_module(replace(channel, substitutions=channel.substitutions[::-1])), tmp_path)
    assert hcpn.read(tmp_path / "net.pnml") == NET


def test_the_corpus_nets_of_this_shape_are_certified(shared, tmp_path):
    for name in ("worked-3-channels", "worked-missing-value"):
        assert certify(shared / "corpus" / "nets" / f"{name}.cpn", tmp_path)


def test_a_report_says_which_verdicts_are_certifiable():
    report = verify(MODEL)
    assert [own.name for own in report.properties if not own.certifiable] == ["matches_model"]
    assert [own["certifiable"] for own in report.to_dict()["properties"]] == [True] * 8 + [False]
    assert [line.endswith("not certifiable") for line in str(report).splitlines() if line.startswith("  proved")] == [
        *[False] * 8,
        True,
    ]


S, X = variable(NET, "s"), variable(NET, "x")
OTHER_SHAPES = {
    "has a priority": edit(NET, "s_DT_1_1", "r_1_1", priority=100),
    "places of its own": NET.with_place("s_DT_1_1", hcpn.Place("spare", hcpn.INT)),
    "the places are not": NET.with_place("s_GBDT", hcpn.Place("spare", hcpn.INT)),
    "one feature": set_output(NET, "s_DT_1_1", "r_1_1", "P_out", hcpn.if_(X["a"] < X["b"], S, 1.0)),
    "does not follow": set_output(NET, "s_DT_1_1", "r_1_1", "P_out", S + hcpn.to_real(1)),
}


@pytest.mark.parametrize("reason", OTHER_SHAPES)
def test_a_sound_net_of_another_shape_is_unknown_with_the_reason(reason, tmp_path):
    result = certify(OTHER_SHAPES[reason], tmp_path / "proof")
    assert (result.status, result.report.status, result.folder) == ("unknown", "proved", None)
    assert reason in result.reason
    assert reason in " ".join(str(result.report).split())
    assert not any(verdict.certifiable for verdict in result.report.properties)
    assert not (tmp_path / "proof").exists()


def test_nothing_is_left_unless_the_checker_accepts(monkeypatch, tmp_path):
    """Here the prover is made to pass a net with a gap."""
    gap = NET.without_transition("s_DT_1_1", "r_1_2")
    report, shape = replace(verify(NET), net=gap), certifier.certifiable_shape(verify(NET))
    monkeypatch.setattr(certifier, "verify", lambda *_, **__: report)
    monkeypatch.setattr(certifier, "certifiable_shape", lambda _: shape)
    result = certify(gap, tmp_path)
    assert (result.status, list(tmp_path.iterdir())) == ("unknown", [])
    assert "REJECTED" in result.reason


def test_the_exit_status_of_the_command(command):
    hcpn.write(NET, "sound.pnml")
    hcpn.write(NET.without_transition("s_DT_1_1", "r_1_2"), "gap.pnml")
    hcpn.write(OTHER_SHAPES["places of its own"], "other.pnml")
    hcpn.write(philosophers(), "table.pnml")
    status, out, _ = command("certify sound.pnml -o deep/proof --json")
    assert (status, json.loads(out)["status"], answer(Path("deep/proof"))) == (0, "proved", None)
    status, out, _ = command("certify gap.pnml -o none")
    assert (status, "Violated: rules_exhaustive" in out, "input: a = " in out) == (1, True, True)
    for file, reason in [("other.pnml", "places of its own"), ("table.pnml", "no input place")]:
        status, out, _ = command(f"certify {file} -o none")
        assert (status, reason in " ".join(out.split())) == (3, True)
    assert not Path("none").exists()


@pytest.mark.parametrize("name", FILES)
def test_only_an_earlier_certificate_is_replaced(command, name):
    hcpn.write(NET, "sound.pnml")
    Path(name).write_text("mine")
    status, _, error = command("certify sound.pnml -o .")
    assert (status, "choose another folder" in error, Path(name).read_text()) == (2, True, "mine")
    assert command(f"certify sound.pnml -o {name}")[0] == 2


def test_the_source_is_never_replaced(command):
    assert certify(NET, "proof")
    status, _, error = command("certify proof/net.pnml -o proof")
    assert (status, "one of the inputs" in error) == (2, True)
