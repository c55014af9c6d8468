"""What the first screen says, and the captions and labels of the viewer, against the models' own libraries."""

import re

import lightgbm
import numpy as np
import pytest
from philosophers import philosophers
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_iris
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from support.pipelines import applicants
from support.reported import lender, stumps

import boosting
import hcpn
from boosting import Channel, Ensemble, Rule
from boosting.compiler.signature import Features
from hcpn.terms.evaluation import evaluate
from verification import verify
from verification.report.html.captions import Captions
from verification.report.html.spelling import LabelledPrinter


def test_a_green_report_says_that_nothing_was_asked_about_decisions(text_of):
    text = text_of(verify(lender(), threshold=0.3))
    assert " ".join(text("headline").split()) == (
        "The net is structurally sound, and is the model. Nothing was asked about what it decides."
    )
    for words in [
        "hcpn audit",
        "hcpn's prover, its firing rule and its reading of the model",
        "age, job, income, town, debt. Any may be missing. The model drops note, rooms.",
        "gives 'refused' where its probability is at least 0.3",
    ]:
        assert words in text("overview")
    assert "town 'Ely', 'Leek', 'Wick', or any other yes" in text("features")


@pytest.mark.parametrize(
    ("make", "start"),
    [
        (lambda: verify(boosting.to_net(stumps(1))), "The net is structurally sound. "),
        (lambda: verify(boosting.to_net(stumps(1)), stumps(2)), "The net is structurally sound, but is not the model"),
        (lambda: verify(stumps(1, gap_at=1)), "The net has a structural fault."),
        (lambda: verify(philosophers(2), stumps(1)), "The net's structure is undecided."),
        (lambda: verify(philosophers(2)), "Refuted: safe, terminates, deterministic."),
    ],
)
def test_the_headline_says_no_more_than_the_verdicts(text_of, make, start):
    assert text_of(make())("headline").startswith(start)


def captions_of(net):
    return Captions(verify(net), LabelledPrinter(net))


def test_each_score_is_named_by_its_class_and_the_end_has_the_librarys_probabilities():
    X, y = load_iris(return_X_y=True)
    labels, boosted = np.array(["c", "a", "b"])[y], GradientBoostingClassifier(n_estimators=1, max_depth=2)
    calibrated = CalibratedClassifierCV(boosted, cv=2).fit(X, labels)
    forest = RandomForestClassifier(2, max_depth=2, random_state=0).fit(X, labels)
    for model, wanted in [(calibrated, [f"score for '{c}'" for c in "abcabc"]), (forest, ["scores for 'a', 'b', 'c'"])]:
        captions = captions_of(net := boosting.to_net(model, sample=X[70]))
        assert list(captions.of_places().values()) == wanted
        ending = captions.of_result(hcpn.simulate(net))
        assert f"the answer '{model.predict(X[70:71])[0]}'" in ending
        shown = [float(number) for number in re.findall(r"([\d.e-]+) for '", ending)]
        assert shown == pytest.approx(model.predict_proba(X[70:71])[0], rel=1e-3)


def test_only_the_default_row_is_called_a_placeholder():
    model = Ensemble(["x", "y"], [Channel(0.0, [[Rule([], 1.0)]])])
    nets = [boosting.to_net(model, sample=sample) for sample in (None, [0.0, 2.0])]
    assert [captions_of(net).is_placeholder(hcpn.Simulator(net).marking) for net in nets] == [True, False]


def native_categories():
    X, y = applicants()
    frame = X[["job", "town", "age"]].astype({"job": "category", "town": "category"})
    options = {"min_child_samples": 3, "min_data_per_group": 3, "cat_smooth": 1, "n_jobs": 1, "verbose": -1}
    return lightgbm.LGBMClassifier(n_estimators=2, **options).fit(frame, y)


@pytest.mark.parametrize("make", [lender, native_categories])
def test_a_test_of_categories_lists_just_those_that_pass_it(make):
    net = boosting.to_net(make())
    printer, features = LabelledPrinter(net), Features.of(net)
    items = {item for module in net.modules for rule in module.transitions for item in rule.guard}
    tests = {item: printer.term(item) for item in items if "job" in str(item) and "is_" not in str(item)}
    assert len(tests) > 1
    for item, text in tests.items():
        sign, members, or_missing = re.fullmatch(r"x\.job ([∈∉]) \{(.*)\}( or missing)?", text).groups()
        for code, label in [*enumerate(features.categories["job"]), (np.nan, None)]:
            token = features.token([float(code) if name == "job" else 0.0 for name in features.names])
            passes = evaluate(item, dict.fromkeys(item.variables, token))
            assert passes == ((label in members.split(", ")) == (sign == "∈") if label else bool(or_missing))
