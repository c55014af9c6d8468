from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support.editing import edit, set_output, variable
from support.models import IRIS, iris_model

import boosting
import hcpn
from boosting import Channel, Ensemble, Rule

AGE = [Rule([("age", "<= or missing", 65)], -0.3), Rule([("age", ">", 65)], 0.7)]
COLOUR = [Rule([("colour", "in", [0, 2])], 1.1), Rule([("colour", "not in or missing", [0, 2])], 2.2)]
PATIENTS = Ensemble(
    ["age", "colour"],
    [Channel(0.1, [AGE, COLOUR, [Rule([], 5.0)]])],
    learning_rate=0.1,
    classes=["well", "ill"],
    may_be_missing=["age", "colour"],
    categories={"colour": ["red", "green", "blue"]},
)


@pytest.mark.parametrize("compact", [False, True])
def test_the_running_scores_are_the_librarys_staged_ones(compact):
    model, row = iris_model(), IRIS.data[77]
    explanation = boosting.explain(boosting.to_net(model, compact=compact), row)
    table = pd.DataFrame(explanation.steps).pivot(index="stage", columns="channel")
    assert (table.score.to_numpy() == np.vstack(list(model.staged_decision_function([row])))).all()
    leaves = [[tree.predict([row])[0] for tree in stage] for stage in model.estimators_]
    assert (table.contribution.to_numpy() == model.learning_rate * np.array(leaves)).all()
    assert (explanation.scores, explanation.answer) == (
        tuple(model.decision_function([row])[0]),
        model.predict([row])[0],
    )


@pytest.mark.parametrize("compact", [False, True])
@pytest.mark.parametrize(
    ("row", "guards"),
    [
        ({"age": None, "colour": "blue"}, ["age ≤ 65.0 or missing", "colour ∈ {red, blue}", "always"]),
        ({"age": 70, "colour": "teal"}, ["age > 65.0", "colour ∉ {red, blue} or missing", "always"]),
    ],
)
def test_guards_are_in_the_names_of_features_and_categories(row, guards, compact):
    net = boosting.to_net(PATIENTS, sample=row, compact=compact)
    assert [step.guard for step in boosting.explain(net).steps] == guards
    assert all(guard in str(boosting.explain(net, row)) for guard in guards)


def test_a_vector_of_scores_and_single_precision():
    other = [Rule(rule.conditions, 1.0) for rule in AGE]
    channels = [Channel(0, [AGE]), Channel(2, [other])]
    (step,) = boosting.explain(replace(PATIENTS, channels=channels, joint=True, float32=True), [70, 0]).steps
    assert (step.contribution, step.score) == ((0.1 * 0.7, 0.1), (float(np.float32(0.1 * 0.7)), float(np.float32(2.1))))


def test_a_rule_that_adds_no_constant_shows_none():
    net = boosting.to_net(PATIENTS)
    explanation = boosting.explain(set_output(net, "s_DT_1_3", "r_3_1", "P_out", variable(net, "s") * 0.0), [1, 1])
    assert (explanation.steps[-1].contribution, explanation.scores) == (None, (0.0,))


def test_a_row_with_two_endings_is_not_explained():
    net = boosting.to_net(PATIENTS)
    with pytest.raises(hcpn.ModelError, match="on this row the net is not deterministic"):
        boosting.explain(edit(net, "s_DT_1_1", "r_1_2", guard=(variable(net, "kappa") == 1,)), [1, 1])
