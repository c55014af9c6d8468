"""Unfolding on symbols, against evaluating on values, for random CPN ML."""

import itertools
import math
import random

from support.editing import set_output, variable
from support.missing_values import patients

import boosting
import hcpn
import verification
from hcpn.symbolic.unrolling import Intractable, Unroller
from hcpn.terms.evaluation import evaluate

DECLARATIONS = """
colset INT = int; colset REAL = real; var n : INT; var r, q : REAL;
fun total [] = 0.0 | total (first :: rest) = first + total rest;
fun second (_ :: (v : real) :: _) = v;
fun twice (f : real -> real) v = f (f v);
fun upto (k : int) = if k <= 0 then [] else real k :: upto (k - 1);
"""
#: By sort, with a letter for each operand: B(ool), I(nt), R(eal), L(ist of reals) or F(unction on reals).
FORMS = {
    "B": [
        *("r <= 1.0", "n > 0", "$R < $R", "$I = $I", "$B andalso $B", "$B orelse $B", "not $B", "null $L"),
        *("List.exists (fn v => $F v > $R) $L", "List.all (fn v => $F v > q) $L", "mem [$I, $I] $I"),
    ],
    "I": ["n", "1", "length $L", "$I div $I", "Int.rem ($I, $I)", "Real.floor $R", "if $B then 0 else 1"],
    "R": [
        *("r", "q", "$R - $R", "$F $R", "hd $L", "total $L", "second $L", "List.last $L", "List.nth ($L, $I)"),
        *("if $B then $R else $R", "if $B then $R else raise Div", "let val v = $R in $F q end", "ms_to_col $L"),
        *("foldr (fn (a, b) => $F a - b) $R $L", "valOf (if $B then SOME $R else NONE)"),
        *("case $L of [] => $R | [v] => v", "foldl (fn ((a, b), c) => a - b * c) 1.0 (ListPair.zip ($L, $L))"),
    ],
    "L": [
        *("[r, q]", "upto 2", "[$R]", "$R :: $L", "tl $L", "rev $L", "$L ^^ $L", "map $F $L", "if $B then $L else $L"),
        *("List.take ($L, $I)", "List.drop ($L, 1)", "List.tabulate ($I, fn k => real k + $R)", "List.concat [$L, $L]"),
        "rev (1`$R ++ 1`$R)",
    ],
    "F": ["fn (v : real) => v + r", "fn (v : real) => 2.0", "fn (v : real) => $R", "twice $F", "if $B then $F else $F"],
}


def expression(choose, sort, depth):
    head, *rest = choose.choice(FORMS[sort] if depth else FORMS[sort][:2]).split("$")
    return "(" + head + "".join(expression(choose, part[0], depth - 1) + part[1:] for part in rest) + ")"


def result(term, binding):
    try:
        return repr(evaluate(term, binding))
    except hcpn.FiringError:
        return "undefined"


def test_unfolding_keeps_the_value_and_knows_where_there_is_none():
    builder = hcpn.Builder()
    builder.declare(DECLARATIONS)
    variables = [builder.parse(name) for name in "nrq"]
    points = itertools.product([0, 1], [-1.0, 2.5, math.inf], [0.5, math.inf])
    bindings = [dict(zip(variables, point, strict=True)) for point in points]
    partial, intractable = 0, 0
    for seed in range(200):
        choose = random.Random(seed)
        term = builder.parse(expression(choose, choose.choice("BIRL"), 3))
        try:
            value, defined = Unroller({}).outcome(term)
        except Intractable:
            intractable += 1
            continue
        expected = [result(term, binding) for binding in bindings]
        assert [result(value, b) if evaluate(defined, b) else "undefined" for b in bindings] == expected, term
        assert not value.applies
        partial += 0 < expected.count("undefined") < len(expected)
    assert intractable < 40
    assert partial > 15, "many are defined at some of the points only"


def test_a_sum_that_doubles_as_it_is_inlined_is_unknown_and_not_walked():
    v = hcpn.Variable("v", hcpn.REAL)
    twice, net = hcpn.Function("twice", [v], v + v), boosting.to_net(patients())
    total = variable(net, "s")
    for _ in range(40):
        total = twice(total)
    report = verification.verify(set_output(net, "s_DT_1_1", "r_1_1", "P_out", total))
    assert report.status == "unknown"
    assert "20,000,000 parts" in report["safe"].reason
