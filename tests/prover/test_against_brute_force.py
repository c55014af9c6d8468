import random

import numpy as np
import pytest
from support.brute_force import BruteForce, grid
from support.random_nets import POINTS, mutated, random_ensemble

import boosting
import hcpn
from boosting.scoring import answers, final_scores
from verification import verify

INPUTS = grid(POINTS)


def compare(seed, mutations):
    """Check every verdict on one random net against enumeration, and give the report."""
    choose = random.Random(seed)
    ensemble = random_ensemble(choose)
    net = boosting.to_net(ensemble, compact=choose.random() < 0.25)
    for _ in range(mutations):
        net = mutated(net, choose)
    report, oracle = verify(net, ensemble, max_states=3000), BruteForce(net, INPUTS, max_states=150)

    for verdict in report.properties:
        if verdict.status == "proved":
            assert verdict.name not in oracle.violated, report
        elif verdict.status == "violated":
            verdict.counterexample.replay()
            assert verdict.name in {*oracle.violated, "matches_model"} or not oracle.complete, report
    if report["matches_model"].ok:
        labels = dict(zip(INPUTS, answers(ensemble, final_scores(ensemble, np.array(INPUTS))), strict=True))
        assert all(ends == {hcpn.Multiset([labels[row]])} for row, ends in oracle.outputs.items()), report
    if oracle.violated:
        assert report.status == "violated", report
    return report


@pytest.mark.parametrize("seed", range(25))
def test_sound_nets_are_proved(seed):
    assert compare(seed, mutations=0)


@pytest.mark.parametrize("mutations", [1, 2])
def test_verdicts_on_mutated_nets_agree_with_enumeration(mutations):
    reports = [compare(seed, mutations) for seed in range(100)]
    violated = {verdict.name for report in reports for verdict in report.properties if verdict.status == "violated"}
    assert violated == {verdict.name for verdict in reports[0].properties}, "every property was put to the test"
    assert sum(report.status == "unknown" for report in reports) <= 3
    assert any(reports), "some mutations are harmless, and those nets are proved"
