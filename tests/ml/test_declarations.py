import pytest

import hcpn
from hcpn import INT, STRING, Multiset, Variable
from hcpn.ml.cpn_tools import TO_SINGLE
from hcpn.ml.scope import Scope
from hcpn.terms.evaluation import evaluate
from hcpn.terms.operators import Op

BASICS = "colset INT = int; colset S = string; colset E = with a | b | c; val n = 3; colset I = index i with 1..n;"


def scope_of(text, **options):
    scope = Scope(**options)
    scope.declare(BASICS + text)
    return scope


@pytest.mark.parametrize(
    ("definition", "members", "strangers"),
    [
        ("unit with e", [()], [0]),
        ("bool with (no, yes)", [False, True], [0]),
        ("int with ~1..n*2", [-1, 6], [-2, 7]),
        ("intinf", [10**30], [1.0]),
        ("real with 0.0..1.5", [0.0, 1.5], [-0.1, 1.6]),
        ('string with "a".."c"', ["", "cab"], ["abd"]),
        ('string with "a".."c" and 1..2', ["a", "cc"], ["", "aaa"]),
        ("list E with 1..2", [("a",), ("a", "b")], [(), ("a", "a", "a")]),
        ("product E * I declare all, mult", [("a", 3)], [("a", 4)]),
        ("record z : E * y : I", [("a", 3)], [(3, "a")]),
        ("union A : I + B", [("A", 1), ("B", ())], [("A", 0)]),
        ("subset INT with [2, n]", [2, 3], [4]),
        ("subset I by (fn i k => k mod 2 = 1)", [1, 3], [2, 5]),
        ("E", ["a"], ["d"]),
    ],
)
def test_a_colour_set_has_the_colours_that_its_declaration_says(definition, members, strangers):
    scope = scope_of(f"colset C = {definition}")
    assert [value in scope.colour("C") for value in members + strangers] == [True] * len(members) + [False] * len(
        strangers
    )
    assert hcpn.Net([hcpn.Module("m")], scope.declarations).declarations[-1] == scope.colour("C")


@pytest.mark.parametrize(
    ("declarations", "text", "value"),
    [
        ("colset P = product I * E", "P.mult (I.all () -- 1`i 2, 2`b)", ((1, "b"), (1, "b"), (3, "b"), (3, "b"))),
        ("", "(E.ord c, I.col 0, I.size (), E.lt (a, c), I.legal (i 4), INT.mkstr ~1)", (2, 1, 3, True, False, "(~1)")),
        ("colset U = union A : I + B", "(U.of_A B, U.of_B B)", (False, True)),
        ("colset R = record p : INT * q : S", 'R.set_q {q = "", p = 1} "x"', (1, "x")),
        ("colset B = bool with (no, yes); fun f x = if x = no then 1 else 2", "(f false, f yes)", (1, 2)),
        ("", "ms_to_list ([1, 2, 1] ++ 2`3 ++ (if n > 1 then 1`1 else empty))", (1, 2, 1, 3, 3, 1)),
        ("", '(size (2`a ++ 1`b), size "abcd", [n > 1, true] % 5, [false] // [5])', (3, 4, (5,), ())),
        ("val (p, _ :: q) = (1, [2, 3]) and n = n + 1", "(p, q, n)", (1, (3,), 4)),
        ("fun f x = x + n; val n = 10; fun g x = f x + n", "g 0", 13),
        ("local val n = 7 in fun f x = x * n end", "f n", 21),
        ('val firsts = map #1 [(1, #"a")]; fun f x = x :: firsts', "map f firsts", ((1, 1),)),
        ("val rec f = fn 0 => 1 | k => k * f (k - 1)", "f 5", 120),
        ("type pair = int * E; exception Odd of int; fun f (p : pair) = #2 p", "f (1, c)", "c"),
        ("fun id x = x; val id = id 4; val none = []", "(id, 1 :: none, a :: none)", (4, (1,), ("a",))),
        ("colset R = record p : INT * q : S; fun get r = #p r", 'get {p = 4, q = ""}', 4),
        ("fun add x y = x + y; val next = add 1", "next (* (* nested *) *) 0x10", 17),
        ("fun hd x = x + 1; fun mem x = x", "(hd 1, ins_new [1] 2)", (2, (1, 2))),
        ("fun count [] = 0 | count (_ :: rest) = 1 + count rest", "count (List.tabulate (3000, fn k => k))", 3000),
        ("", r'"\195\169 (*"', "é (*"),
    ],
)
def test_declared_names_have_their_values(declarations, text, value):
    scope = scope_of(declarations)
    assert evaluate(hcpn.terms.term.to_list(scope.term(text))) == value
    assert hcpn.Net([hcpn.Module("m")], scope.declarations)


def test_records_with_the_same_fields_are_one_type():
    scope = scope_of("colset A = record p : INT * q : S; colset B = record q : S * p : INT; var x : A;")
    assert scope.tokens("x", scope.colour("B")).sort == scope.colour("B").sort


def test_a_nets_variables_are_seen_only_by_inscriptions():
    scope = scope_of("var n : S; fun f x = x + n;")
    assert evaluate(scope.term("(f 1, n)"), {next(iter(scope.term("n").variables)): "s"}) == (4, "s")
    assert hcpn.Net([hcpn.Module("m")], scope.declarations)


def test_a_bound_name_does_not_capture_a_variable():
    scope = scope_of("var x, items : INT;")
    term = scope.term("let val y = x fun add k = k + y in map (fn x => add x * items) (ins [x + 1] items) end")
    binding = {variable: {"x": 1, "items": 10}[variable.name] for variable in term.variables}
    assert evaluate(term, binding) == evaluate(scope.term(str(term)), binding) == (30, 110)


def test_a_function_with_clauses_is_plain_conditionals_and_cannot_fail():
    scope = scope_of("colset R = real; colset V = union Num : R + Missing; var v : V;")
    scope.declare("fun at_most (Num x, t) = x <= t | at_most (Missing, _) = false;")
    call = scope.term("at_most (v, 3.0)")
    assert (call.payload.comparison.op, call.payload.comparison.passes_missing, call.may_fail) == (Op.LE, False, False)


def test_the_exported_rounding_function_is_the_operator_again_unless_it_was_edited():
    assert scope_of(TO_SINGLE).term("to_single 0.1").op is Op.CALL
    scope = Scope()
    scope.declare(TO_SINGLE)
    assert scope.term("to_single 0.1").op is Op.TO_SINGLE
    scope.declare(TO_SINGLE.replace("+ 0.5", "+ 0.75"))
    assert scope.term("to_single 0.1").op is Op.CALL


def test_the_exported_rounding_function_computes_what_the_operator_does():
    scope = scope_of(TO_SINGLE)
    for real in [0.1, -1e39, 1e-44, 16777217.0, 0.0]:
        assert evaluate(scope.term(f"to_single {hcpn.term(real)}")) == evaluate(hcpn.to_single(real))


def test_a_list_is_a_multiset_unless_the_place_holds_lists():
    scope = scope_of("colset L = list INT;")
    lists = scope.colour("L")
    assert evaluate(scope.tokens("[1, 2, 1]", INT)) == Multiset([1, 1, 2])
    assert [evaluate(scope.tokens(text, lists)) for text in ("[1, 2]", "[]", "1`5")] == [(1, 2), (), (5,)]
    assert evaluate(scope.tokens("(empty : L ms)", lists)) == Multiset()
    assert not scope.warnings
    assert evaluate(scope.tokens("empty", lists)) == ()
    assert "takes 'empty' for one token" in scope.warnings[0]
    assert hcpn.parse("empty", colour=lists) is hcpn.empty(lists)


def test_a_guard_is_a_condition_or_any_list_of_them():
    scope = scope_of("var k : INT; fun tests x = [x > 0, x < 3];")
    assert [len(scope.guard(text)) for text in ("", " (* none *) ", "[]", "k > 1", "[k > 1, k < 3]")] == [0, 0, 0, 1, 2]
    (test,) = scope.guard("tests k")
    assert [evaluate(test, {Variable("k", INT): k}) for k in range(4)] == [False, True, True, False]


def test_what_is_not_run_is_refused_only_once_it_is_used():
    scope = scope_of("val n = inst (); fun f x = x + n; globref g = TextIO.stdIn; val fine = 1;")
    assert len(scope.left_out) == 2
    assert evaluate(scope.term("fine")) == 1
    for text, cause in [("f 1", "declaration of n .* instances"), ("n", "instances"), ("g", "reaches outside")]:
        with pytest.raises(hcpn.MlError, match=cause):
            scope.term(text)


def test_a_builder_takes_text_beside_objects():
    word, light = Variable("word", STRING), hcpn.Enumeration("LIGHT", ["red", "green"])
    builder = hcpn.Builder()
    builder.declare(word, "var count : INT;", light)
    builder.declare("fun next red = green | next green = red; var now : LIGHT; colset INT = int;")
    page = builder.module("Page")
    words, lamp = page.place("words", STRING, "word"), page.place("lamp", light, "red")
    counter = page.place("counter", "INT", "2`0")
    page.transition(
        "step",
        guard=["count < 2", word != "stop"],
        inputs={words: word, lamp: "now", counter: "2`count"},
        outputs={words: builder.parse('word ^ "s"'), lamp: "next now", counter: "[count + 1, 1 + count]"},
    )
    final = hcpn.simulate(builder.build()).final
    assert [final[name] for name in ("words", "lamp", "counter")] == [{"wordss": 1}, {"red": 1}, {2: 2}]
