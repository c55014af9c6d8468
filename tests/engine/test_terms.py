import copy
import math
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.singles import hard_to_round, rounded

import hcpn
from hcpn import BOOL, INT, REAL, STRING, Multiset, Variable
from hcpn.ml.printer import Printer
from hcpn.symbolic.simplify import Simplifier
from hcpn.symbolic.unrolling import Unroller
from hcpn.terms import colours
from hcpn.terms.evaluation import evaluate
from hcpn.terms.operators import Op
from hcpn.terms.term import make
from hcpn.terms.traversal import fold
from verification.proof.intervals import Intervals
from verification.proof.smt import Smt

n, m, r, q = Variable("n", INT), Variable("m", INT), Variable("r", REAL), Variable("q", REAL)
REALS = st.sampled_from([0.0, 1.0, -2.5, 0.1, 1e308, 5e-324, math.inf, -math.inf])
INTS = st.integers(-4, 4)


def applied(ops, *operands):
    return st.builds(lambda op, *args: make(op, args), st.sampled_from(ops), *operands)


def numbers(leaves, unary, binary, depth):
    if depth == 0:
        return leaves
    smaller = numbers(leaves, unary, binary, depth - 1)
    test = applied([Op.LT, Op.LE, Op.GT, Op.GE, Op.EQ, Op.NE], smaller, smaller)
    logic = test | applied([Op.AND, Op.OR], test, test) | applied([Op.NOT], test)
    common = [Op.ADD, Op.SUBTRACT, Op.MULTIPLY, Op.MAX, Op.MIN]
    return st.one_of(
        applied(common + binary, smaller, smaller),
        applied([Op.NEGATE, Op.ABS, *unary], smaller),
        applied([Op.IF], logic, smaller, smaller),
        leaves,
    )


REAL_TERMS = numbers(
    st.sampled_from([r, q, hcpn.val("eta", 0.1)]) | REALS.map(hcpn.term), [Op.TO_SINGLE], [Op.DIVIDE], depth=2
)
INT_TERMS = numbers(st.sampled_from([n, m]) | INTS.map(hcpn.term), [], [Op.DIV, Op.MOD], depth=2)
BINDINGS = st.fixed_dictionaries({n: INTS, m: INTS, r: REALS, q: REALS})

UFUNCS = {
    Op.ADD: np.add,
    Op.SUBTRACT: np.subtract,
    Op.MULTIPLY: np.multiply,
    Op.DIVIDE: np.divide,
    Op.DIV: np.floor_divide,
    Op.MOD: np.mod,
    Op.NEGATE: np.negative,
    Op.ABS: np.abs,
    Op.TO_SINGLE: np.float32,
    Op.NOT: np.logical_not,
    Op.LT: np.less,
    Op.LE: np.less_equal,
    Op.GT: np.greater,
    Op.GE: np.greater_equal,
    Op.EQ: np.equal,
    Op.NE: np.not_equal,
    Op.MAX: lambda a, b: a if a == b else np.fmax(a, b),
    Op.MIN: lambda a, b: a if a == b else np.fmin(a, b),
}


def walk(term, binding):
    """A plain tree walk on NumPy's IEEE arithmetic."""
    if term.op is Op.VARIABLE:
        return binding[term]
    if term.op is Op.CONSTANT:
        return term.payload
    if term.op is Op.CALL:
        return walk(term.payload.body, {})
    first, *rest = term.args
    if term.op is Op.IF:
        return walk(rest[0] if walk(first, binding) else rest[1], binding)
    if term.op in (Op.AND, Op.OR):
        return (all if term.op is Op.AND else any)(walk(arg, binding) for arg in term.args)
    values = [walk(arg, binding) for arg in term.args]
    if term.op in (Op.DIV, Op.MOD) and values[1] == 0:
        raise hcpn.FiringError
    with np.errstate(all="ignore"):
        return np.asarray(UFUNCS[term.op](*values)).item()


def outcome(function, term, binding):
    try:
        return repr(function(term, binding))
    except hcpn.FiringError:
        return "undefined"


@given(REAL_TERMS | INT_TERMS, BINDINGS)
def test_evaluation_agrees_with_a_plain_walk(term, binding):
    assert outcome(evaluate, term, binding) == outcome(walk, term, binding)


@given(REAL_TERMS | INT_TERMS, BINDINGS)
def test_simplifying_keeps_the_value_and_knows_where_there_is_none(term, binding):
    expected = outcome(walk, term, binding)
    simplify = Unroller({variable: hcpn.term(binding[variable]) for variable in (n, r)})
    unfolded, defined = simplify.outcome(term)
    assert evaluate(defined, binding) == (expected != "undefined")
    assert expected in ("undefined", outcome(evaluate, unfolded, binding))
    assert expected in ("undefined", outcome(evaluate, simplify[term], binding))


@given(REAL_TERMS, BINDINGS, REALS, REALS)
def test_bounds_hold_every_value(term, binding, one_end, other_end):
    spans = {v: (min(binding[v], end), max(binding[v], end)) for v, end in [(r, one_end), (q, other_end)]}
    bounds = Intervals(spans)[term]
    assert bounds is None or bounds[0] <= walk(term, binding) <= bounds[1]


@given(REAL_TERMS | INT_TERMS, BINDINGS)
def test_z3_is_given_the_same_arithmetic(term, binding):
    if outcome(walk, term, binding) != "undefined":
        value = walk(term, binding)
        is_value = term == value if value == value else ~(term == term)
        # Rebuilt without simplifying, so that z3 does the arithmetic.
        closed = fold(is_value, lambda t, args: make(t.op, tuple(args)) if args else t, as_terms(binding))
        closed = fold(closed, without_not_equal, {})
        assert Smt(10).solve(~closed, {}) is None


def test_z3_rounds_to_single_precision_as_numpy_does():
    agreeing = tuple(hcpn.to_single(real) == rounded(real) for real in hard_to_round())
    assert Smt(10).solve(~make(Op.AND, agreeing), {}) is None


@given(REALS, REALS, REALS)
def test_bounds_hold_an_exponential(one, two, three):
    low, value, high = sorted([one, two, three])
    least, most = Intervals({r: (low, high)})[hcpn.exp(r)]
    assert least <= evaluate(hcpn.exp(value)) <= most


def test_a_component_of_a_conditional_is_a_conditional_of_components():
    pair = hcpn.if_(n > 0, hcpn.term((r, 1.0)), hcpn.if_(m > 0, (2.0, q), (2.0, 3.0)))
    assert Simplifier({})[pair[0]] is hcpn.if_(n > 0, r, 2.0)


def as_terms(binding):
    return {name: hcpn.term(value) for name, value in [*binding.items(), (hcpn.val("eta", 0.1), 0.1)]}


def without_not_equal(term, args):
    return ~make(Op.EQ, tuple(args)) if term.op is Op.NE else make(term.op, tuple(args)) if args else term


def test_a_named_value_is_folded_on_either_side():
    eta = hcpn.val("eta", 0.5)
    assert Simplifier({})[r + 3.0 * eta] is Simplifier({})[r + eta * 3.0] is (r + 1.5)


def test_equal_terms_are_one_object_and_look_alikes_are_not():
    assert (n + 1) is (Variable("n", INT) + 1)
    alike = [1, 1.0, True, 0, 0.0, -0.0, False, "", "''"]
    assert len({hcpn.term(value) for value in alike}) == len(alike)


def test_a_term_has_no_truth_value():
    with pytest.raises(hcpn.ColourError, match="no truth value"):
        assert 0 < n < 3


def test_operands_keep_their_order():
    assert str(n + 1 < m) == "n + 1 < m"
    assert str(r + (q + 1.0)) == "r + (q + 1.0)"
    assert str(np.float64(2.0) * r) == "2.0 * r"


@pytest.mark.parametrize(
    ("build", "complaint"),
    [
        (lambda: n + r, "to_real"),
        (lambda: n + 1.5, "1.5 is not a colour of INT"),
        (lambda: r // 2.0, "'div' does not apply"),
        (lambda: n & (r > 0), "does not apply"),
        (lambda: r <= math.nan, "nan is not a colour"),
        (lambda: n["field"], "has no field"),
        (lambda: hcpn.if_(n > 0, n, r), "where INT is needed"),
        (lambda: hcpn.term("blue", hcpn.Enumeration("LIGHT", ["red"])), "not a colour of LIGHT"),
        (lambda: hcpn.Function("f", [n], n + m), "uses m"),
        (lambda: hcpn.Int("DIE", 6, 1), "not a range"),
        (lambda: hcpn.Enumeration("E", ["a", "a"]), "twice"),
        (lambda: hcpn.every(INT), "too many to list"),
        (lambda: sum([n] * 500, n), "nested more than"),
        (lambda: Multiset({"a": -1}), "whole numbers"),
    ],
)
def test_an_ill_formed_term_is_refused_with_the_cause(build, complaint):
    with pytest.raises(hcpn.HcpnError, match=complaint):
        build()


def test_a_tuple_with_a_computed_nan_is_not_equal_to_itself():
    pair = Variable("pair", hcpn.Product("PAIR", [REAL, INT]))
    assert not evaluate(hcpn.Function("same", [pair], pair == pair)((r - r, 1)), {r: math.inf})


def test_lists_unions_and_indices():
    queue, value = hcpn.List("QUEUE", INT), hcpn.Union("VALUE", {"Num": REAL, "Missing": None})
    items = hcpn.cons(1, hcpn.term([2], queue)) + [3]  # noqa: RUF005
    assert [evaluate(f(items)) for f in (hcpn.head, hcpn.tail, hcpn.length)] == [1, (2, 3), 3]
    assert evaluate(hcpn.payload(hcpn.term(("Num", 2), value), "Num")) == 2.0
    assert not evaluate(hcpn.has_tag(hcpn.term("Missing", value), "Num"))
    assert evaluate(hcpn.number(hcpn.term(3, hcpn.Index("PH", "ph", 1, 5)))) == 3
    with pytest.raises(hcpn.FiringError, match="empty list"):
        evaluate(hcpn.head(hcpn.term([], queue)))


def test_finite_colour_sets_list_their_colours():
    die = hcpn.Int("DIE", 1, 6)
    d = Variable("d", die)
    even = hcpn.Subset("EVEN", hcpn.Alias("THROW", die), hcpn.Function("is_even", [d], d % 2 == 0))
    assert even.values == (2, 4, 6)
    assert len(hcpn.Record("R", {"a": even, "b": BOOL}).values) == 6
    assert hcpn.Union("U", {"A": BOOL, "B": None}).values == (("A", False), ("A", True), ("B", ()))
    assert [value in STRING for value in ("a", 1)] == [True, False]


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda thing: pickle.loads(pickle.dumps(thing))])
def test_a_copy_of_a_term_is_the_term(duplicate):
    term = hcpn.head(Variable("rs", hcpn.List("RS", REAL))) + hcpn.val("eta", 0.1)
    assert duplicate(term) is term


def test_a_printed_comparison_does_not_capture_its_threshold():
    value, limit = Variable("v", hcpn.Union("VALUE", {"Num": REAL, "Missing": None})), Variable("v'", REAL)
    function = hcpn.Function("f", [value, limit], hcpn.has_tag(value, "Num") & (hcpn.payload(value, "Num") <= limit))
    assert "Num v'' => v'' <= v' |" in Printer().declaration(function)


def test_wide_records_that_were_found_equal_are_not_compared_field_by_field_again():
    comparisons = []

    class Counted(colours.Real):
        def __getattribute__(self, name):
            comparisons.append(name)
            return super().__getattribute__(name)

    first, second, other = (
        colours.Record("ROW", {f"x{at}": Counted("FEATURE") for at in range(width)}) for width in (50, 50, 49)
    )
    assert first == second != other
    assert comparisons
    comparisons.clear()
    assert second == first == second
    assert not comparisons


def test_a_term_with_shared_parts_is_evaluated_once_a_part_but_no_net_holds_it():
    doubled = n
    for _ in range(60):
        doubled = hcpn.if_(doubled > 0, doubled + doubled, doubled // 0)
    assert evaluate(doubled, {n: 1}) == 2**60
    assert "20,000,000 parts" in repr(doubled)
    for hold in (lambda: hcpn.Function("f", [n], doubled), lambda: hcpn.Arc("p", "output", doubled)):
        with pytest.raises(hcpn.LimitError, match="20,000,000 parts"):
            hold()
    with pytest.raises(hcpn.LimitError, match="20,000,000 parts"):
        hcpn.Transition("t", doubled > 0, [hcpn.Arc("p", "input", n)])
