"""The checker's answers on damaged files, against enumeration."""

from collections import Counter
from random import Random

import pytest
from support.certificates import TEXT_DAMAGE, answer, damaged, edited, random_net, truth, violations, write

import verification

pytestmark = pytest.mark.filterwarnings("ignore")


def test_whatever_is_accepted_after_damage_is_sound(tmp_path):
    rejected, accepted = Counter(), 0
    for seed in range(130):
        kind = damaged(seed, tmp_path)
        if answer(tmp_path):
            rejected[kind] += 1
        elif kind != "the certificate":
            accepted += 1
            assert truth(tmp_path) != "faulty", seed
    assert all(rejected[damage.__name__] > 3 for damage in TEXT_DAMAGE)
    assert accepted > 10  # it judges the net, and does not just notice a change


def test_every_compiled_net_is_accepted(tmp_path):
    for seed in range(60):
        write(random_net(Random(seed)), tmp_path)
        assert answer(tmp_path) is None, seed


def test_a_report_calls_certifiable_only_what_the_checker_accepts(tmp_path):
    flags = Counter()
    for seed in range(80):
        random = Random(seed)
        net = edited(random_net(random), random)
        report = verification.verify(net, timeout=2)
        flags[report.status, report["safe"].certifiable] += 1
        if report["safe"].certifiable:
            write(net, tmp_path)
            assert (answer(tmp_path), violations(net)) == (None, set()), seed
    assert flags["proved", True] > 3
    assert flags["proved", False] > 3
