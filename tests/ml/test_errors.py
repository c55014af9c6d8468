"""Whatever the text, the outcome is a term or an error that gives the place and the cause."""

import random
import re

import pytest
from ml import programs

import hcpn
from hcpn import INT
from hcpn.ml.scope import Scope
from hcpn.terms import recursion
from hcpn.terms.evaluation import evaluate

DECLARED = """colset INT = int; colset R = real; colset T = int timed; colset SAME = T; colset E = with a | b;
colset U = union A : INT + B; colset P = record p : INT; colset Q = record p : INT * q : R; var k : INT;"""


def scope(is_file=False):
    made = Scope(is_file=is_file)
    made.declare(DECLARED)
    return made


def check(read, marked, cause):
    """The error must be where the text has its `¡`."""
    before = marked.partition("¡")[0].split("\n")
    with pytest.raises(hcpn.MlError, match=cause) as raised:
        read(marked.replace("¡", ""))
    assert (raised.value.line, raised.value.column) == (len(before), len(before[-1]) + 1)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("(k + 1¡", r"'\)' is missing"),
        ("if k > 1 then 2¡ ", "'else' is missing"),
        ("k + ¡-1", "minus sign of ML is ~"),
        ("k ¡$ 1", "not expected"),
        ("k (* fine *) + ¡(* open", "never closed"),
        ('size ¡"\\q"', "not an escape"),
        ("floor ¡1E999", "too large"),
        ("¡" + "9" * 4000, "digits"),
        ("k +\n  ¡2.0", "this is real, where int is needed; write reals with a point"),
        ("if ¡k then 1 else 2", "this is int, where bool is needed"),
        ("if k = 1 then 1`k else ¡k", "this is int, where int list is needed"),
        ("¡1`a", "this is E list, where int list is needed"),
        ("¡a", "this is E, where int is needed"),
        ("k ¡2", "takes no argument"),
        ("¡kk + 1", "kk is not declared"),
        ("#r ¡{p = 1}", "where a record or tuple with #r is needed"),
        ("#p {p = 1, ¡p = 2}", "field p twice"),
        ("case B of ¡A => 1", "takes an argument"),
        ("case (1, 2) of (x, ¡x) => x", "binds x twice"),
        ("case a of ¡1 => 1", "where E is needed"),
        ("length [fn f => f ¡f]", "is needed"),
        ("¡if abs = abs then 1 else 2", "'=' does not apply"),
        ("hd ([1] ¡@ [2])", r"time stamp; `\^\^` joins lists"),
        ("¡INT.ran ()", "no range to draw from"),
        ("!¡k", "ref is needed"),
        ("¡inst ()", "instances"),
        ("hd [] handle ¡Io _ => 0", "catches"),
        ("hd [] handle e => size (¡exnName e)", "exnName"),
        ("valOf (¡TextIO.inputLine TextIO.stdIn)", "`TextIO.inputLine` reaches outside"),
    ],
    ids=lambda text: ascii(text[:30]),
)
def test_an_inscription_is_refused_at_its_fault(text, cause):
    check(lambda text: scope().tokens(text, INT), text, cause)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("fun f 0 = 1\n  | ¡g n = 2", "every clause of f"),
        ("fun f x = x + 1; val y = f ¡1.0", "real, where int"),
        ("fun f r = ¡#p r", "nothing tells the colour set"),
        ("fun f x = x + ¡k", "only an inscription can use the variable k"),
        ("val x = ¡1 div 0", "x: an integer is divided by zero"),
        ("var x : ¡NONESUCH", "no colour set NONESUCH"),
        ("colset C = with c | ¡c", "has c twice"),
        ("colset C = int with 1..¡2.0", "where int"),
        ("colset C = subset INT by ¡abs", "where bool"),
        ("colset D = int with 1..2; colset ¡C = record p : D", "other ranges"),
        ('¡use "more.sml";', "another file"),
        ("val x = 1; ¡open List;", "`open`"),
        ("datatype ¡t = X | Y of t", "recursive"),
    ],
    ids=ascii,
)
def test_a_declaration_is_refused_at_its_fault(text, cause):
    check(scope().declare, text, cause)


def test_a_guards_column_counts_from_its_start():
    check(scope().guard, "[k > 1,\n k > 2, ¡k]", "where bool is needed")


def test_an_alias_of_a_timed_colour_set_is_not_timed():
    assert [scope().colour(name).timed for name in ("T", "SAME")] == [True, False]


def test_the_builder_names_the_module_the_element_and_the_column():
    page = hcpn.Builder().module("Page")
    with pytest.raises(hcpn.MlError, match=r"^module Page, transition t, in '1 < x', column 5: x is not declared"):
        page.transition("t", guard="1 < x")


@pytest.mark.parametrize(
    ("declarations", "cause"),
    [
        ("fun f x = f x + 1", "calls deep: does f ever return"),
        ("fun f x = g x + 0 and g x = f x", "calls deep"),
        ("fun f x = if x > 60 then 1 else f (x + 1) + f (x + 1)", "steps"),
        ("fun grow l = grow (1 :: l) + 0; fun f x = grow [x]", "steps"),
        ("fun f x = hd (List.tabulate (1000000000, fn i => i + x))", "steps"),
        ("fun f x = length (100000000`x)", "grown past"),
        ("fun f x = f (x * x + 2) + 0", "bits"),
    ],
)
def test_an_evaluation_that_would_not_end_is_an_error(declarations, cause, monkeypatch):
    monkeypatch.setattr(recursion, "MAX_STEPS", 100_000)
    monkeypatch.setattr(recursion, "MAX_CALL_DEPTH", 5_000)
    made = scope()
    made.declare(declarations)
    with pytest.raises(hcpn.LimitError, match=cause):
        evaluate(made.term("f 1"))


def test_a_value_bound_by_let_is_computed_once():
    made = scope()
    made.declare("fun f 0 = 1 | f n = let val r = f (n - 1) in r + r end")
    assert evaluate(made.term("f 100")) == 2**100


def doubling(first, later, count=40):
    return " ".join([first, *(later.format(number + 1, number) for number in range(count))])


@pytest.mark.parametrize(
    "text",
    [
        "val x = " + "[" * 20_000 + "1" + "]" * 20_000,
        "val x = " + "1 + " * 20_000 + "1",
        doubling("fun f0 x = (x, x)", "fun f{0} x = f{1} (f{1} x)"),
        doubling("fun f0 x = x + 1", "fun f{0} x = f{1} (f{1} x)"),
        doubling("val v0 = (1, 1)", "val v{0} = (v{1}, v{1})"),
        doubling("val x = let val v0 = (1, 1)", "val v{0} = (v{1}, v{1})") + " in v40 = v40 end",
        doubling("val x = let fun f0 x = x + 1", "fun f{0} x = f{1} x + f{1} x") + " in f40 1 end",
    ],
    ids=["brackets", "sum", "types", "calls", "values", "local values", "local calls"],
)
def test_text_that_unfolds_without_bound_is_refused(text):
    with pytest.raises(hcpn.MlError, match=r"nested|more than|unfold"):
        Scope().declare(text)


def test_long_flat_text_is_read():
    tokens = Scope().tokens(" ++ ".join(f"1`{number}" for number in range(3000)), INT)
    assert evaluate(tokens).size == 3000


def test_a_table_of_a_thousand_clauses_gives_the_first_that_matches():
    made = scope()
    made.declare("fun f " + " | f ".join(f"{number * 7 % 900} = {number}" for number in range(1000)))
    assert evaluate(made.term("List.tabulate (900, fn n => f (n * 7 mod 900))")) == tuple(range(900))
    with pytest.raises(hcpn.FiringError, match="no pattern of f matches"):
        evaluate(made.term("f 900"))


def test_an_endless_function_is_reported_with_its_transition():
    builder = hcpn.Builder()
    builder.declare("fun again n = again (n + 1) andalso true")
    builder.module("Page").transition("spin", guard="again 0")
    with pytest.raises(hcpn.LimitError, match=r"transition spin: .* does again ever return"):
        hcpn.simulate(builder.build())


def mutated(text, choose):
    words = re.findall(r'"[^"]*"|[\w.\']+|[<>=+^:-]+|\S', text)
    for _ in range(choose.randint(1, 2)):
        position, other = choose.randrange(len(words)), choose.choice(words)
        words[position : position + choose.randint(0, 1)] = choose.choice([[], [other], [other[::-1]]])
    return " ".join(words)


def test_damaged_programs_give_a_value_or_an_error():
    outcomes = set()
    for seed in range(150):
        program, choose, made = programs.Program(seed % 30), random.Random(seed), Scope()
        texts = [programs.COLOUR_SETS, *program.declarations, program.expressions[0][1]]
        damaged = choose.randrange(len(texts))
        texts[damaged] = mutated(texts[damaged], choose)
        try:
            for text in texts[:-1]:
                made.declare(text)
            evaluate(made.term(texts[-1]))
            outcomes.add("value")
        except (hcpn.MlError, hcpn.FiringError, hcpn.LimitError) as error:
            outcomes.add(type(error))
    assert {"value", hcpn.MlError} <= outcomes
