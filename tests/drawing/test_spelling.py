"""How terms read in a figure."""

import math
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

import hcpn
from hcpn.drawing.spelling import FigurePrinter, MarkingPrinter
from hcpn.drawing.wrapping import wrap

FLOWER = hcpn.Record("FLOWER", {"petal width": hcpn.REAL, "eta": hcpn.REAL, "s": hcpn.REAL})
x, y, s = hcpn.Variable("x", FLOWER), hcpn.Variable("y", FLOWER), hcpn.Variable("s", hcpn.REAL)
n = hcpn.Variable("n", hcpn.INT)


def printed(*terms):
    return list(map(FigurePrinter(terms).term, terms))


@pytest.mark.parametrize(
    ("term", "text"),
    [
        (x["petal width"] <= 0.800000011920929, "petal width ≤ 0.8"),
        (s + hcpn.val("eta", 0.1) * -0.123456, "s + η · (−0.1235)"),
        (hcpn.Variable("kappa", hcpn.INT) + 1, "κ + 1"),
        (hcpn.Variable("Lambda2", hcpn.INT) - hcpn.Variable("pi_count", hcpn.INT), "Λ2 − pi_count"),
        (x["eta"] > 123456.789, "eta > 123456.8"),
        (((n >= 1) | (n != 2)) & ~(n == 3), "(n ≥ 1 ∨ n ≠ 2) ∧ ¬(n = 3)"),
        (n - -(n + 1), "n − (−(n + 1))"),
        (s > -math.inf, "s > −∞"),
        (s < sys.float_info.max, "s < 1.7976931348623157E308"),
        (s <= x["s"], "s ≤ x.s"),
        (x["eta"] <= y["eta"], "x.eta ≤ y.eta"),
    ],
)
def test_a_term_reads_as_in_a_paper(term, text):
    assert printed(term) == [text]


def test_only_close_thresholds_on_one_feature_get_more_digits():
    width = x["petal width"]
    terms = [width <= 1.75, width > 1.7500001, width <= 0.800000011920929, x["eta"] <= 1.7500001]
    assert printed(*terms) == ["petal width ≤ 1.75", "petal width > 1.7500001", "petal width ≤ 0.8", "eta ≤ 1.75"]


@given(st.lists(st.tuples(st.floats(allow_nan=False), st.floats(0, 1e-3)), min_size=1, max_size=5))
def test_different_thresholds_never_look_equal(seeds):
    values = {near for value, step in seeds for near in (value, value * (1 + step), math.nextafter(value, 0))}
    assert len(set(printed(*(s <= value for value in values)))) == len(values)


def test_a_long_marking_says_how_much_is_left_out():
    wide = hcpn.Record("WIDE", {f"f{i}": hcpn.INT for i in range(64)})
    assert MarkingPrinter().term(hcpn.term(tuple(range(64)), wide)) == "{f0 = 0, f1 = 1, f2 = 2, … 61 more}"
    assert MarkingPrinter().term(hcpn.term(list(range(2000)))) == "[0, 1, 2, … 1,997 more]"


def test_a_guard_breaks_between_its_conjuncts():
    assert wrap("[a b ≤ 1, c d > 2, e f ≤ 3]", 22, 5) == ("[a b ≤ 1, c d > 2,", "e f ≤ 3]")


def test_an_endless_text_is_cut_and_says_so():
    assert wrap("a" * 10**6, 4, 2) == ("aaaa", "aaaa …")
