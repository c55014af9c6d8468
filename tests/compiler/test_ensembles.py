import math
from dataclasses import replace

import pytest
from philosophers import philosophers
from support.editing import set_output, variable
from worked_example import ROW, STAGES, running_scores, worked_example

import boosting
import hcpn
from boosting import Channel, Ensemble, Rule


@pytest.mark.parametrize(
    ("stages", "printed_scores", "printed_probability"),
    [(2, [0.4055, 0.6455, 0.5555], 0.6353), (3, [0.4055, 0.6455, 0.5555, 0.6755], 0.6626)],
)
def test_the_papers_worked_example(stages, printed_scores, printed_probability):
    net = boosting.to_net(worked_example(stages), sample=ROW)
    scores = running_scores(net)
    assert [round(score, 4) for score in scores] == printed_scores
    probability = boosting.predict_proba(net, [ROW])[0, 1]
    assert probability == pytest.approx(1 / (1 + math.exp(-scores[-1])), rel=1e-15)
    # The paper's probabilities are one unit low in their last digit.
    assert round(probability, 4) == pytest.approx(printed_probability + 0.0001)
    assert boosting.predict(net, [ROW]).tolist() == [1]


@pytest.mark.parametrize("threshold", [3.0, 0.0, math.inf, -math.inf])
@pytest.mark.parametrize(("low", "high"), [("<", ">="), ("<=", ">")])
def test_each_operator_means_what_it_says(low, high, threshold):
    rules = [Rule([("x", low, threshold)], 1.0), Rule([("x", high, threshold)], 2.0)]
    values = [math.nextafter(threshold, -math.inf), threshold, math.nextafter(threshold, math.inf)]
    expected = [1.0 if (x < threshold if low == "<" else x <= threshold) else 2.0 for x in values]
    assert boosting.predict(Ensemble(["x"], [Channel(0.0, [rules])]), [[x] for x in values]).tolist() == expected


def test_channels_may_differ_in_length():
    ensemble = Ensemble(["x1", "x2"], [Channel(0.0, STAGES[:1]), Channel(0.0, STAGES)], classes=["a", "b"])
    assert boosting.scores(ensemble, [ROW]).tolist() == [[2.4, 2.4 - 0.9 + 1.2]]


def test_an_edited_net_predicts_as_what_it_now_says():
    net = boosting.to_net(worked_example(2))
    edited = set_output(net, "s_DT_1_2", "r_2_2", "P_out", variable(net, "s") - 9.0)
    assert (boosting.predict(net, [ROW]), boosting.predict(edited, [ROW])) == (1, 0)
    with pytest.raises(hcpn.ModelError, match="on row 1 the net ends with 0 tokens"):
        boosting.predict(net.without_transition("s_DT_1_2", "r_2_2"), [(0.0, 0.0), ROW])


def test_a_net_that_is_no_classifier_or_is_too_new_is_refused():
    with pytest.raises(hcpn.ModelError, match="one input port"):
        boosting.predict(philosophers(), [[1.0]])
    newer = hcpn.Net(boosting.to_net(worked_example(2)).modules, [hcpn.val("format_version", 3)])
    with pytest.raises(hcpn.ModelError, match="format version 3"):
        boosting.predict(newer, [ROW])


@pytest.mark.parametrize(
    ("build", "complaint"),
    [
        (lambda: Rule([("x", "=", 1.0)], 1.0), "a condition is"),
        (lambda: Rule(("x", "<=", 1.0), 1.0), "a condition is"),
        (lambda: Rule([("x", "<=", math.nan)], 1.0), "a condition is"),
        (lambda: Rule([], math.inf), "finite"),
        (lambda: Channel(0.0, STAGES[0]), "each a list"),
        (lambda: replace(worked_example(2), features=["x1"]), "tests 'x2'"),
        (lambda: replace(worked_example(2), features=["x1", "x2", "x1"]), "named 'x1'"),
        (lambda: replace(worked_example(2), classes=[0, 1, 2]), "1 channels do not fit 3 classes"),
        (lambda: replace(worked_example(2), classes=[0, "a"]), "all int"),
        (lambda: replace(worked_example(2), link="probit"), "link"),
    ],
)
def test_an_ill_formed_ensemble_is_refused(build, complaint):
    with pytest.raises(hcpn.ModelError, match=complaint):
        build()
