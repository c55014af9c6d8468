import random

import numpy as np
import pytest
from support import missing_values
from support.brute_force import BruteForce, grid
from support.random_nets import MUTATIONS, POINTS, mutated, random_ensemble

import boosting
import hcpn
from boosting.model.scoring import answers, final_scores
from verification import verify

ROWS = {row: row for row in grid(POINTS)}


def compare(seed, mutations):
    """Check every verdict on one random net against enumeration, and give the report."""
    choose = random.Random(seed)
    ensemble = random_ensemble(choose)
    net = boosting.to_net(ensemble, compact=choose.random() < 0.25)
    for _ in range(mutations):
        net = mutated(net, choose)
    return checked_report(net, ensemble, ROWS)


def compare_with_missing_values(seed, mutations):
    choose = random.Random(seed)
    ensemble = missing_values.random_ensemble(choose)
    sample = [choose.choice([0.0, None]), 0.0]
    net = boosting.to_net(ensemble, sample=sample, compact=choose.random() < 0.25)
    for _ in range(mutations):
        net = mutated(net, choose, missing_values.MUTATIONS * 3 + MUTATIONS)
    return checked_report(net, ensemble, missing_values.grid(ensemble))


def checked_report(net, ensemble, rows):
    """`rows` has the row of data for each input token on the grid."""
    report, oracle = verify(net, ensemble, max_states=3000), BruteForce(net, rows, max_states=150)

    for verdict in report.properties:
        if verdict.status == "proved":
            assert verdict.name not in oracle.violated, report
        elif verdict.status == "violated":
            verdict.counterexample.replay()
            assert verdict.name in {*oracle.violated, "matches_model"} or not oracle.complete, report
    if report["matches_model"].ok:
        labels = dict(zip(rows, answers(ensemble, final_scores(ensemble, np.array(list(rows.values())))), strict=True))
        assert all(ends == {hcpn.Multiset([labels[row]])} for row, ends in oracle.outputs.items()), report
    assert oracle.fired.isdisjoint(report.dead_rules), report
    if oracle.violated:
        assert report.status == "violated", report
    return report


@pytest.mark.parametrize("seed", range(25))
def test_sound_nets_are_proved(seed):
    assert compare(seed, mutations=0)


@pytest.mark.parametrize("seed", range(25))
def test_sound_nets_with_missing_values_are_proved_without_z3(seed):
    report = compare_with_missing_values(seed, mutations=0)
    assert report
    assert not any("z3" in verdict.method for verdict in report.properties)
    ensemble = missing_values.random_ensemble(random.Random(seed))
    rules = {rule.name for rule in report.net.flat.transitions if rule.transition.name.startswith("r_")}
    assert set(report.dead_rules) == rules - BruteForce(report.net, missing_values.grid(ensemble)).fired


def test_verdicts_on_mutated_nets_with_missing_values_agree_with_enumeration():
    reports = [compare_with_missing_values(seed, mutations=1 + seed % 2) for seed in range(80)]
    violated = {verdict.name for report in reports for verdict in report.properties if verdict.status == "violated"}
    assert violated == {verdict.name for verdict in reports[0].properties}, "every property was put to the test"
    assert sum(report.status == "unknown" for report in reports) <= 3
    assert any(reports), "some mutations are harmless, and those nets are proved"


def test_verdicts_on_mutated_nets_agree_with_enumeration():
    reports = [compare(seed, mutations=2 if seed < 70 else 1) for seed in range(130)]
    violated = {verdict.name for report in reports for verdict in report.properties if verdict.status == "violated"}
    assert violated == {verdict.name for verdict in reports[0].properties}, "every property was put to the test"
    assert sum(report.status == "unknown" for report in reports) <= 3
    assert any(reports), "some mutations are harmless, and those nets are proved"
