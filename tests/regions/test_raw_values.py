"""Witnesses and counterexamples in raw values. Each digit of the model's answer tells how it read one feature."""

import json
from dataclasses import replace

import pandas as pd
import pytest
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder
from support.intakes import MODEL, ROW, positions

import boosting
import hcpn
import verification
from boosting import Channel, Ensemble, Rule
from hcpn.net.intakes import Intake

NET = boosting.to_net(MODEL)
ROOMS = boosting.to_net(positions({"rooms": Intake((1, 2, 4), takes_unseen=True)}))


def test_the_extremes_are_rows_that_the_model_takes():
    answer = verification.score_range(NET, missing=False)
    least, greatest = (example.features for example in answer.examples)
    assert [*least.values()][:5] == ["clerk", "Ayr", 2, -1.5, False]
    assert [*greatest.values()][:5] == ["<unseen>", "Bath", 5, 4.0, True]
    assert boosting.predict(NET, pd.DataFrame([least, greatest])).tolist() == [0, 12114]
    assert "An unseen category is included, for the job, floor." in repr(answer)
    assert "pay = " in repr(answer)
    assert "id = " not in repr(answer)


@pytest.mark.parametrize(
    ("where", "cases"),
    [
        ("the job != cook", (0, 4)),
        ("the job not in {clerk, cook, <unseen>}", (2, 3)),
        ("the job = <unseen>", (4, 4)),
        ("the job in {cook, nurse}", (1, 2)),
    ],
)
def test_a_region_speaks_in_labels(where, cases):
    answer = verification.score_range(NET, where, missing=False)
    assert (answer.least % 10, answer.greatest % 10) == cases
    assert ("for the job" in repr(answer)) == (4 in cases)


def test_a_region_does_not_take_a_misspelt_label_for_the_unseen_one():
    with pytest.raises(hcpn.ModelError, match="<unseen> stands for every other"):
        verification.score_range(NET, "the job = coook")


def test_none_is_no_missing_value_in_a_witness_or_its_json():
    answer = verification.score_range(NET, "the job = <None> or the job is missing")
    assert answer.examples[0].features["the job"] is None
    assert [own["features"]["the job"] for own in answer.to_dict()["examples"]] == ["<None>", None]


@pytest.mark.parametrize(("where", "unseen"), [(None, 5), ("2 <= rooms <= 4", 3), ("1 <= rooms <= 2", 1.1)])
def test_an_unseen_number_is_whole_wherever_the_region_has_one(where, unseen):
    assert verification.score_range(ROOMS, where).examples[1].features == {"rooms": unseen}


def test_numeric_categories_are_at_distance_one():
    assert verification.robust(ROOMS, [[2]], 0.9, tolerance=0).ok
    (answer,) = verification.smallest_change(ROOMS, [[1]], tolerance=2.5)
    assert (answer.distance, answer.examples[0].features) == (1.0, {"rooms": 5})
    assert {own.features["rooms"] for own in verification.fair(ROOMS, "rooms", tolerance=2.5).examples} == {1, 5}


def test_only_known_numeric_categories_have_an_order():
    with pytest.raises(hcpn.ModelError, match=r"rooms in \{1, 2, 4\}"):
        verification.monotone(ROOMS, "rooms")
    assert verification.monotone(ROOMS, "rooms", "rooms in {1, 2, 4}").ok
    assert [own.features["rooms"] for own in verification.monotone(NET, "rooms", increasing=False).examples] == [2, 5]


def test_a_counterexample_is_a_raw_row():
    jobs, *others = MODEL.channels[0].stages
    broken = replace(MODEL, channels=[Channel(0.0, [jobs[:4] + jobs[5:], *others])])
    report = verification.verify(boosting.to_net(broken, sample=ROW))
    found = report["rules_exhaustive"].counterexample
    assert found.input == ROW | {"the job": "<unseen>", "id": 0.0}
    assert "the job = '<unseen>', town = 'Bath', rooms = 5" in str(report)
    assert json.loads(json.dumps(found.to_dict()))["input"] == found.input
    assert not hcpn.simulate(boosting.to_net(broken, sample=found.input)).final["P_out"]


def test_a_witness_has_an_unseen_category_only_where_no_known_one_scores_alike():
    job = Intake(("clerk", "cook", "nurse"), takes_unseen=True)
    rules = [Rule([("job", "in", job.doubles_of(own))], value) for own, value in (([0, 3], 1.0), ([1, 2], 0.0))]
    net = boosting.to_net(Ensemble(["job"], [Channel(0.0, [rules])], intakes={"job": job}), sample=["nurse"])
    assert verification.score_range(net).examples[1].features == {"job": "clerk"}
    assert verification.score_range(net, "job != clerk").examples[1].features == {"job": "<unseen>"}


def test_a_pipeline_confirms_its_witnesses():
    rows = [("clerk", 1, 0), ("cook", 1, 0), ("clerk", 2, 0), ("cook", 2, 0), ("nurse", 3, 1), (None, 3, 0)] * 5
    X = pd.DataFrame(rows, columns=["job", "rooms", "y"]).astype({"job": object})
    encoder = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=9, encoded_missing_value=-1)
    pipeline = make_pipeline(encoder, GradientBoostingClassifier(n_estimators=3, learning_rate=1.0))
    net = boosting.to_net(pipeline.fit(X, X.pop("y")))
    assert verification.never(net, 1, "job in {clerk, cook}").ok
    refuted = verification.never(net, 1, "job != nurse and rooms != 3")
    assert refuted.examples[0].features["job"] == "<unseen>"
    answers = [refuted, verification.fair(net, "job"), *verification.smallest_change(net, X.head(6))]
    examples = [example for answer in answers for example in answer.examples]
    frame = pd.DataFrame([example.features for example in examples]).astype({"job": object})
    assert pipeline.predict(frame).tolist() == [example.prediction for example in examples]
    assert len(examples) == 8  # a missing job stays missing, so its row keeps its label
