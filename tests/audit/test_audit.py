"""A file of requirements: each verdict against the model's own predictions, and each slip with its line."""

import hashlib
import json
import pickle
import re
from itertools import product
from pathlib import Path

import catboost
import joblib
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import FixedThresholdClassifier

import boosting
import hcpn
import verification
from boosting import Channel, Ensemble, Rule

DOMAIN = """\
threshold = 0.3

[domain]
age = { min = 18, max = 40, integer = true, missing = false, change = "up" }
months = { min = 1, max = 12, integer = true, missing = false }
sex = { min = 0, max = 1, integer = true, missing = false, change = "none" }
"""
EVERYONE = pd.DataFrame(product(range(18, 41), range(1, 13), (0, 1)), columns=["age", "months", "sex"])


@pytest.fixture(scope="module")
def model():
    X = EVERYONE
    y = X.months / 3 - X.age / 10 + X.sex + np.random.default_rng(0).normal(0, 0.3, len(X)) > 0
    return xgboost.XGBClassifier(n_estimators=8, max_depth=3, monotone_constraints=(-1, 1, 0)).fit(X, y)


@pytest.fixture
def audited(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*requirements, top=DOMAIN, net=model, **options):
        tables = (f'[[require]]\nname = "R{n}"\n{own}\n' for n, own in enumerate(requirements))
        Path("needs.toml").write_text("\n".join([top, *tables]))
        return verification.audit(net, "needs.toml", **options)

    return run


def statuses(result):
    return [own.status for own in result.requirements]


def test_each_verdict_is_that_of_the_library_at_the_threshold(audited, model):
    chances = model.predict_proba(EVERYONE)[:, 1]
    last = int(EVERYONE.months[chances >= 0.3].min()) - 1
    age, months, sex = EVERYONE[(chances >= 0.3) & (chances < 0.5)].iloc[0]
    result = audited(
        'monotone = "months"',
        'monotone = "months"\nincreasing = false',
        'fair = ["sex"]',
        f'never = 1\nwhere = "months <= {last}"',
        f'never = 1\nwhere = "months <= {last + 1}"',
        f"never = 1\ndomain.months.max = {last}\ndomain.months.missing = false",
        f'reachable_labels = "months <= {last}"\nexactly = [0]',
        "reachable_labels = true\nexactly = [0]",
        f'reachable_labels = "months <= {last}"\nexactly = [0, 1]',
        f'never = 1\nwhere = "age = {age} and months = {months} and sex = {sex}"',
        n_jobs=2,
    )
    assert [own == "proved" for own in statuses(result)] == [1, 0, 0, 1, 0, 1, 1, 0, 0, 0]
    assert (result.status, result.structure.status, result.threshold.value) == ("violated", "proved", 0.3)
    pair = pd.DataFrame([own.features for own in result["R2"].answer.examples])
    assert sorted(model.predict_proba(pair)[:, 1] >= 0.3) == [False, True]
    assert pickle.loads(pickle.dumps(result.requirements))[2].claim == result["R2"].claim


def test_limits_on_a_range_are_held_to_the_bit(audited, model):
    scores = model.predict(EVERYONE, output_margin=True).astype(float)
    low, high = scores.min().item(), scores.max().item()
    limits = [
        f"at_least = {low!r}\nat_most = {high!r}",
        f"at_most = {np.nextafter(high, 0).item()!r}",
        f"at_least = {np.nextafter(low, 0).item()!r}",
        f"at_most = {high!r}\ntimeout = 0",
    ]
    result = audited(*(f"score_range = true\n{own}" for own in limits))
    assert statuses(result) == ["proved", "violated", "violated", "unknown"]
    assert result["R1"].answer.ok
    assert result["R1"].claim.startswith("Refuted: The score for 1 of every input, within the domain, is at most")


def test_questions_about_a_table_count_its_rows(audited, model):
    labels = (model.predict_proba(EVERYONE)[:, 1] >= 0.3).reshape(23, 12, 2)
    of_rows = labels[10, :, 0]
    distances = np.abs(np.arange(12) - np.flatnonzero(np.diff(of_rows))[0] - 0.5) + 0.5
    rows = EVERYONE[(EVERYONE.age == 28) & (EVERYONE.sex == 0)].assign(truth=[1, *of_rows[1:].astype(int)])
    rows.to_csv("rows.csv", index=False, sep=";")
    robust, smallest = 'robust = "rows.csv"\neps.months = 1\n', 'smallest_change = "rows.csv"\nscale.months = 1\n'
    result = audited(
        robust,
        robust + f"at_least = {10 / 12}",
        robust + f'y = "truth"\nat_least = {10 / 12}',
        robust + 'y = "truth"\nat_least = 0.75',
        smallest + f"at_least = 1\nat_most = {distances.max()}",
        smallest + "at_least = 3",
        smallest + f"at_most = {distances.max() - 1}",
        smallest + "at_most = 99\ntimeout = 0",
    )
    assert statuses(result) == ["violated", "proved", "violated", "proved", "proved", "violated", "violated", "unknown"]
    assert result["R5"].failing_rows == tuple(np.flatnonzero(distances < 3))
    assert result["R0"].file.sha256 == hashlib.sha256(Path("rows.csv").read_bytes()).hexdigest()
    with pytest.raises(hcpn.FormatError, match="one of the inputs"):
        result.save("rows.csv")


def test_versions_and_rules_are_asked_about_at_the_threshold(audited, model):
    model.save_model("old.json")
    hcpn.write(boosting.to_net(model), "old.pnml")
    EVERYONE.to_csv("all.csv", index=False)
    EVERYONE[:1].to_csv("one.csv", index=False)
    asked = ['compare = "old.json"', 'compare = "old.pnml"', "dead_rules = true", 'dead_rules = "age > 39"']
    result = audited(*asked, 'unused_rules = "all.csv"', 'unused_rules = "one.csv"', "score_range = true", n_jobs=2)
    assert statuses(result) == [*["proved", "violated"] * 3, "proved"]
    assert [own.is_figure for own in result.requirements] == [False] * 6 + [True]
    result.save("audit.html")
    assert "old.pnml" in Path("audit.html").read_text()


def test_a_calibrated_model_of_three_classes_is_audited_and_hashed(audited):
    digests = set()
    for method in ("sigmoid", "isotonic"):
        model = CalibratedClassifierCV(xgboost.XGBClassifier(n_estimators=1), method=method, cv=2)
        result = audited("reasons = [[30, 6, 0]]", top="", net=model.fit(EVERYONE, EVERYONE.age % 6 // 2))
        assert result.ok
        result.save("audit.html")
        digests |= set(re.findall(r'"model_sha256": ?"(\w+)"', Path("audit.html").read_text()))
    assert len(digests) == 2


def test_a_faulty_structure_is_never_a_proved_audit(audited):
    gap = Ensemble(["x"], [Channel(0.0, [[Rule([("x", "<", 1)], -1.0), Rule([("x", ">", 2)], 1.0)]])], classes=[0, 1])
    result = audited('never = 1\nwhere = "x < 0"', top="", net=gap)
    assert (statuses(result), result.status) == (["proved"], "violated")
    assert "rules_exhaustive" in str(result)


def test_a_net_must_have_the_threshold_that_is_required(audited, model):
    assert audited('monotone = "months"', net=boosting.to_net(model, threshold=0.3))
    with pytest.raises(hcpn.ModelError, match=r"threshold is 0\.3, but the net was compiled with none"):
        audited('monotone = "months"', net=boosting.to_net(model))
    assert audited('monotone = "months"', net=boosting.to_net(model), model=model).status == "violated"
    with pytest.raises(hcpn.FormatError, match=r"line 1: the threshold is 0\.3, but 0\.4 was given too"):
        audited('monotone = "months"', threshold=0.4)


def test_an_object_with_a_decision_of_its_own_is_refused(audited, model):
    patched = pickle.loads(pickle.dumps(model))
    patched.predict = lambda X: X.sex
    with pytest.raises(hcpn.ModelError, match="trees may not be all that it does"):
        audited('fair = "sex"', net=patched)


@pytest.mark.parametrize(
    ("requirement", "message"),
    [
        ('monotonic = "age"', "line 14: in requirement 'R1', there is no key 'monotonic': did you mean 'monotone'"),
        ('monotone = "age"\nincreasng = false', "line 15: .*did you mean 'increasing'"),
        ('monotone = "aeg"', "line 14: .*no feature 'aeg': did you mean 'age'"),
        ('fair = [\n"sex",\n"rase"]', "line 14: .*no feature 'rase'"),
        ('never = 1\nwhere = "month > 3"', "line 15: .*did you mean 'months'"),
        ('never = "yes"', "line 14: .*no label 'yes'"),
        ('fair = "sex"\nmonotone = "age"', "line 15: .*this asks 2"),
        ('where = "age > 3"', "line 12: .*this asks 0"),
        ('fair = "sex"\nat_most = 1', "line 15: .*no key 'at_most'"),
        ('robust = "rows.csv"', "line 14: .*robust needs eps"),
        ('robust = "rows.csv"\neps = 1', r"line 14: .*rows\.csv"),
        ('robust = "rows.csv"\neps = { moths = 1 }', "line 15: .*no feature 'moths'"),
        ('score_range = true\nat_most = "1"', "line 15: .*at_most must be a finite number"),
        ('score_range = "age > 20"\nwhere = "age > 30"', "line 14: .*given again"),
        ("score_range = false", "line 14: .*a region is text"),
        ('monotone = "age"\nincreasing = "no"', "line 1[25]: .*increasing is True or False"),
        ('fair = "sex"\ndomain.age.mx = 3', "line 15: .*no key 'mx'"),
        ('fair = "sex"\n[[requires]]', "line 15: there is no key 'requires'"),
        ('fair = "sex"\n[[require]]\nfair = "sex"', "line 15: in requirement 3, a requirement needs a name"),
        ('fair = "sex"\n[[require]]\nname = "R0"\nfair = "sex"', "line 16: .*an earlier requirement has this name"),
        ("fair = sex", "as TOML.*line 14"),
        ("smallest_change = [[30, 6, 0]]\ncost = 'summ'", "line 15: .*did you mean 'sum'"),
        ("fair = 'sex'\ntolerance = true", "line 15: .*tolerance is a finite number"),
        pytest.param(f"fair = 'sex'\ntolerance = {10**400}", "line 15: .*tolerance is a finite", id="huge tolerance"),
        pytest.param(f"robust = [[30, 6, 0]]\neps = {10**400}", "line 15: .*eps is one number", id="huge eps"),
    ],
)
def test_a_slip_is_an_error_with_its_line(audited, requirement, message):
    with pytest.raises(hcpn.FormatError, match=message):
        audited('monotone = "months"', requirement)


@pytest.mark.parametrize(
    ("requirement", "message"),
    [
        ("robust = [[30, 6, 0]]\neps.sex = 1", "let no feature move"),
        ("robust = [[30, 6, 0]]\neps = 0.5", "let no feature move"),
        ("smallest_change = [[30, 6, 0]]\nscale.sex = 1\nat_least = 5", "let no feature move"),
        ("robust = [[30, 6, 0]]\neps = 1\nat_least = 90", "a share lies from 0 to 1"),
        ("robust = [[30, 6, 0]]\neps = 1\nat_least = 0", "a share lies from 0 to 1"),
        ("smallest_change = [[30, 6, 0]]\nat_least = 0", "a distance lies from 0"),
        ("score_range = true\nprobability = true\nat_least = 0.1\nat_most = 30", "a probability lies from 0 to 1"),
        ("score_range = true\nat_least = 3\nat_most = 1", "no number is at least 3 and at most 1"),
        ("fair = 'sex'\nprobability = true\ntolerance = 5", "5% as 0.05"),
    ],
)
def test_a_requirement_that_no_model_could_affect_is_refused(audited, requirement, message):
    with pytest.raises(hcpn.FormatError, match=f"line 8: .*{message}"):
        audited(requirement)


def test_the_text_says_what_was_required(audited, model):
    label = int(model.predict_proba(pd.DataFrame([{"age": 18, "months": 11, "sex": 1}]))[0, 1] >= 0.3)
    robust = "robust = [{ sex = 1, months = 11, age = 18 }]\neps.months = 1\n"
    own_domain = "never = 1\ndomain.months = { max = 0, missing = false }"
    result = audited(f"{robust}y = [{label}]", f"{robust}y = [{1 - label}]", own_domain, "score_range = true")
    assert statuses(result)[:2] == ["proved", "violated"]
    assert "does not give it its true label" in str(result["R1"])
    assert result["R2"].claim.endswith("(in its own domain, months is at most 0 and is never missing)")
    assert "Figures without limits: 1 measured" in str(result)
    assert str(result["R3"]).split()[0] == "measured"


def test_a_models_own_threshold_is_not_replaced_unasked(audited, model):
    deployed = FixedThresholdClassifier(model, threshold=0.8).fit(EVERYONE, model.predict(EVERYONE))
    with pytest.raises(hcpn.ModelError, match=r"threshold is 0\.3, but the model has 0\.8"):
        audited('fair = "sex"', net=deployed)
    assert audited('fair = "sex"', net=deployed, threshold=0.3).threshold.value == 0.3
    joblib.dump(deployed, "old.joblib")
    result = audited('compare = "old.joblib"', net=deployed.estimator_, allow_pickle=True)
    assert statuses(result) == ["violated"]
    witness = pd.DataFrame([result["R0"].answer.examples[0].features])
    assert (deployed.predict(witness)[0], deployed.predict_proba(witness)[0, 1] >= 0.3) == (0, True)


def test_a_comparison_may_name_a_feature_of_the_old_version_alone(audited, model):
    model.save_model("old.json")
    new = xgboost.XGBClassifier(n_estimators=1).fit(EVERYONE[["age", "months"]], EVERYONE.age > 30)
    result = audited('compare = "old.json"\nwhere = "sex > 0"\ndomain.sex = { min = 1, max = 1 }', top="", net=new)
    assert {own.features["sex"] for own in result["R0"].answer.examples} == {1}


def test_an_old_catboost_model_gets_the_labels_of_the_new_version(audited):
    X = EVERYONE.assign(sex=EVERYONE.sex.map({0: "f", 1: "m"}))
    old = catboost.CatBoostClassifier(iterations=2, depth=1, cat_features=["sex"], verbose=0, allow_writing_files=False)
    old.fit(X, X.sex == "m").save_model("old.json", format="json")
    assert audited('compare = "old.json"', top="", net=boosting.to_net(old, categories={"sex": ["f", "m"]}))


def test_a_file_that_requires_nothing_is_refused(audited):
    with pytest.raises(hcpn.FormatError, match="no list of requirements"):
        audited()


def test_the_command_has_the_exit_status_of_the_worst_verdict(command, audited, model):
    model.save_model("model.json")
    for requirement, expected in [('monotone = "months"', 0), ('fair = "sex"', 1), ('fair = "sex"\ntimeout = 0', 3)]:
        result = audited('monotone = "age"\nincreasing = false', requirement, net="model.json")
        status, output, _ = command("audit model.json needs.toml --json -o audit.html")
        assert (status, json.loads(output)) == (expected, json.loads(json.dumps(result.to_dict())))
        assert hashlib.sha256(Path("model.json").read_bytes()).hexdigest() in Path("audit.html").read_text()
    assert [own["name"] for own in json.loads(output)["requirements"]] == ["R0", "R1"]
    Path("needs.toml").write_text(DOMAIN.replace("months", "moths") + '[[require]]\nname = "R"\nfair = "sex"')
    status, _, errors = command("audit model.json needs.toml -o other.html")
    assert (status, Path("other.html").exists()) == (2, False)
    assert "needs.toml, line 5: there is no feature 'moths'" in errors
