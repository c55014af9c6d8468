"""Ensembles whose channels differ in their arithmetic, and are more than the classes."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

import boosting
import hcpn
import verification
from boosting import Channel, Ensemble, Rule
from boosting.model.committee import Committee

ROWS = np.array(list(product([-1.0, 0.5, 2.0], repeat=2)))


def member(width, feature, **options):
    def stump(threshold, low, high):
        return [Rule([(feature, "<=", threshold)], low), Rule([(feature, ">", threshold)], high)]

    channels = [Channel(0.1 * c, [stump(0.0, 0.7 - c, c - 0.3), stump(1.0, 0.1, -0.9 * c)]) for c in range(width)]
    return Ensemble(["a", "b"], channels, classes=range(max(2, width)), **options)


MEMBERS = [
    member(1, "a", learning_rate=0.3, float32=True),
    member(2, "b", joint=True),
    member(3, "a", joint=True, learning_rate=0.3),
    member(2, "b", joint=True, float32=True),
]


def merged():
    committee = Committee(MEMBERS)
    first = sum(committee.probabilities(number)[0] for number in range(len(MEMBERS))) / 4.0
    return committee.ensemble(hcpn.if_(first > 0.45, "yes", "no"), ["yes", "no"], [first, 1.0 - first])


@pytest.mark.parametrize(("suffix", "compact"), [(".pnml", False), (".cpn", True)])
def test_each_member_keeps_its_own_scores_through_a_file(suffix, compact, tmp_path):
    model = merged()
    hcpn.write(boosting.to_net(model, compact=compact), path := tmp_path / f"net{suffix}")
    net = hcpn.read(path)
    assert (boosting.scores(net, ROWS) == np.column_stack([boosting.scores(own, ROWS) for own in MEMBERS])).all()
    first = sum(boosting.predict_proba(own, ROWS)[:, 0] for own in MEMBERS) / 4
    assert (boosting.predict_proba(net, ROWS)[:, 0] == first).all()
    assert boosting.predict(net, ROWS).tolist() == np.where(first > 0.45, "yes", "no").tolist()
    assert len(set(first > 0.45)) == 2
    assert verification.verify(net, model=model)


def test_a_merged_net_is_certified(tmp_path):
    assert verification.certify(merged(), tmp_path / "proof").status == "proved"


@pytest.mark.parametrize("change", [{"float32": False}, {"learning_rate": 0.25}])
def test_another_arithmetic_in_one_group_is_no_match(change):
    model = merged()
    other = replace(model, groups=[model.groups[0]._replace(**change), *model.groups[1:]])
    assert verification.verify(boosting.to_net(other), model=model)["matches_model"].status == "violated"


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"decide": None}, "without decide"),
        ({"float32": True}, "groups replaces"),
        ({"groups": [(range(3), 1.0, False)]}, "into ranges"),
        ({"groups": [(range(1), 1.0, False), (range(1, 8), 1.0, False)]}, "channels 2 and 4 differ"),
    ],
)
def test_channels_that_do_not_fit_are_refused(change, complaint):
    with pytest.raises(hcpn.ModelError, match=complaint):
        replace(merged(), **change)
