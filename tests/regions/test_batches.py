"""Tables of rows: certified accuracy, joblib's backends, and the answers as JSON."""

import json
from pathlib import Path

import joblib
import pytest
from dask.distributed import Client, LocalCluster, get_task_stream
from support.categorical import paints
from support.models import IRIS, iris_model
from worked_example import worked_example

import boosting
import hcpn
import verification

X, Y = IRIS.data[::3], IRIS.target[::3]


@pytest.fixture(scope="module")
def net():
    return boosting.to_net(iris_model())


@pytest.fixture(scope="module")
def alone(net):
    answers = verification.robust(net, X, 0.3, y=Y)
    assert {answer.status for answer in answers} == {"proved", "violated"}
    return answers.to_dict()


def test_threads_give_the_answers_of_one_worker(net, alone):
    assert verification.robust(net, X, 0.3, y=Y, n_jobs=2).to_dict() == alone


def test_a_dask_cluster_does_the_work_and_gives_the_same_answers(net, alone):
    cluster = LocalCluster(n_workers=1, threads_per_worker=2, dashboard_address=None)
    with cluster, Client(cluster), joblib.parallel_config(backend="dask"), get_task_stream() as tasks:
        assert verification.robust(net, X, 0.3, y=Y, n_jobs=-1).to_dict() == alone
    assert any("search_part" in task["key"] for task in tasks.data)


def test_certified_accuracy_counts_the_rows_that_are_right_and_stay_so(net):
    truths = Y.copy()
    truths[:5] = 2
    answers = verification.robust(net, X, 0.3, y=truths)
    is_right = iris_model().predict(X) == truths
    assert answers.to_dict()["accuracy"] == is_right.mean()
    assert answers.certified_accuracy == (is_right & [answer.ok for answer in answers]).mean() < is_right.mean()


def test_a_row_without_an_answer_is_not_certified(net):
    answers = verification.robust(net, X, 0.3, timeout=0, y=Y)
    assert (answers.status, answers.certified_accuracy, bool(answers)) == ("unknown", 0.0, False)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"y": Y[:-1]}, "a label for each of the 50 rows"),
        ({"y": IRIS.target_names[Y]}, "the true labels are 'setosa'.*the net's are 0, 1, 2"),
        ({"n_jobs": 0}, "n_jobs must be"),
        ({"eps": [0.1, 0.2]}, "each of the 4 features"),
        ({"eps": -0.1}, "at least 0"),
    ],
)
def test_a_slip_in_the_arguments_is_named(net, options, complaint):
    with pytest.raises(hcpn.ModelError, match=complaint):
        verification.robust(net, X, **{"eps": 0.1} | options)


def test_the_json_of_version_1_is_still_written():
    model = worked_example(3)
    answers = {
        "never": verification.never(model, 1, "x1 > 4"),
        "reachable_labels": verification.reachable_labels(model),
        "score_range": verification.score_range(paints(), "colour is missing"),
        "monotone": verification.monotone(model, "x2"),
        "robust": verification.robust(model, [[2, 7], [3.5, 7]], 1.0, y=[1, 1]),
        "smallest_change": verification.smallest_change(model, [[2, 7]]),
    }
    claims = {
        "never": "Refuted: No input with x1 > 4 gets the label 1",
        "monotone": "Refuted: Between two inputs that differ only in x2, the score for 1 never falls as that rises",
    }
    sample = json.loads((Path(__file__).parent / "answers-version-1.json").read_text())
    for name, answer in answers.items():
        written = json.loads(json.dumps(answer.to_dict(), allow_nan=False))
        reworded = {"hcpn_version": hcpn.__version__} | ({"claim": claims[name]} if name in claims else {})
        assert {key: written[key] for key in sample[name]} == sample[name] | reworded
