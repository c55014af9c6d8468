"""Stamps, delays, code segments, references and monitors' texts, read and printed."""

import pickle
from types import SimpleNamespace

import pytest

import hcpn
from hcpn import INT, REAL, Variable
from hcpn.ml.cpn_tools import CpnToolsPrinter, Names
from hcpn.ml.large_integers import LargeIntegerPrinter
from hcpn.ml.printer import Printer
from hcpn.ml.scope import Scope
from hcpn.terms.evaluation import evaluate, evaluate_tokens
from hcpn.terms.inner_sorts import Stamped
from hcpn.terms.references import Reference, affects, start_run
from hcpn.terms.world import World

DECLARED = """colset I = int; colset T = int timed; colset R = real; colset S = string timed; colset L = list I timed;
var x, y : I; var a, b : R; globref total = 10; val both = 1`1 ++ 1`2;"""


def scope_of(more="", real_time=False):
    scope = Scope(real_time=real_time)
    scope.declare(DECLARED + more)
    return scope


def run(scope, term, how=evaluate, **binding):
    """The term's value at time 100, with x = 1."""
    with World(clock=100).entered():
        start_run(scope.declarations)
        return how(term, {scope.term(name): value for name, value in {"x": 1, **binding}.items()})


def written(scope, printer_class=CpnToolsPrinter, real_time=False):
    """A printer for CPN Tools, and a scope that has read its declarations."""
    names, again = Names(scope.declarations), Scope(real_time=real_time)
    printer = printer_class(names, real_time)
    again.declare(" ".join(map(printer.declaration, names.declarations)))
    return printer, again


def given(scope, text):
    """The stamped tokens that an output arc gives."""
    tokens, delay = scope.arc(text, scope.colour("T"))
    made = run(scope, tokens, evaluate_tokens)
    if isinstance(tokens.token_sort, Stamped):
        return dict(made)
    return {(colour, 100 + (0 if delay is None else run(scope, delay))): count for colour, count in made.items()}


@pytest.mark.parametrize("real_time", [False, True])
@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("x+1@+5", {(2, 105): 1}),
        ("1`x ++ 2`2@+2", {(1, 102): 1, (2, 102): 2}),
        ("1`x@+2 +++ both@+3", {(1, 102): 1, (1, 103): 1, (2, 103): 1}),
        ("if x = 1 then 1`x else empty@+4", {(1, 104): 1}),
        ('size "@+" (* @+ *) @+(~30)', {(2, 70): 1}),
        ("x @++ ModelTime.fromInt (!total)", {(1, 110): 1}),
        ("2`x@(ModelTime.add (time (), time ()))", {(1, 200): 2}),
        ("(fn (c@t) => c@t) (x@time ())", {(1, 100): 1}),
    ],
)
def test_an_arc_gives_the_same_tokens_as_read_and_as_written(text, tokens, real_time):
    scope = scope_of(real_time=real_time)
    assert given(scope, text) == tokens
    for printer_class in (CpnToolsPrinter, LargeIntegerPrinter):
        printer, again = written(scope, printer_class, real_time)
        assert given(again, printer.arc(scope.colour("T"), *scope.arc(text, scope.colour("T")))) == tokens


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("7@3", {(7, 3): 1}),
        ("1`1@5 +++ 2`2@0", {(1, 5): 1, (2, 0): 2}),
        ("(1`1 ++ 1`2)@+4", {(1, 4): 1, (2, 4): 1}),
        ("both@+4 +++ 1`3@+1 +++ 1`4@2", {(1, 4): 1, (2, 4): 1, (3, 1): 1, (4, 2): 1}),
        ("1`1@++5000000000", {(1, 5_000_000_000): 1}),
        ("[1@2, 2@3]", {(1, 2): 1, (2, 3): 1}),
    ],
)
def test_a_timed_marking_needs_no_run(text, tokens):
    scope = scope_of()
    marking, (printer, again) = scope.marking(text, scope.colour("T")), written(scope)
    assert evaluate_tokens(marking) == tokens
    assert evaluate_tokens(again.marking(printer.tokens_on(scope.colour("T"), marking), again.colour("T"))) == tokens


def test_cpn_tools_gets_its_own_type_for_time():
    scope = scope_of()
    stamp = scope.tokens("x@(time () + x)", scope.colour("T"))
    assert written(scope)[0].term(stamp) == "x@(IntInf.fromInt (IntInf.toInt (time()) + x))"
    assert written(scope, LargeIntegerPrinter)[0].term(stamp) == "x@(time() + x)"
    assert Printer(real_time=True).term(scope.term("x@3")) == "x@3.0"


@pytest.mark.parametrize(
    ("read", "cause"),
    [
        (lambda scope: scope.delay("@+2+3"), "brackets"),
        (lambda scope: scope.delay("@+2@+3"), "brackets"),
        (lambda scope: scope.delay("5"), "starts with"),
        (lambda scope: scope.delay("@+0.5"), "column 3: this is real"),
        (lambda scope: scope.arc("x@+1", scope.colour("I")), "not a timed"),
        (lambda scope: scope.arc("x@+2+3", scope.colour("T")), "is needed"),
        (lambda scope: scope.arc("x@+a", scope.colour("T")), "column 4: this is real"),
        (lambda scope: scope.arc("if x = 1 then x@+1 else x", scope.colour("T")), "first @\\+"),
        (lambda scope: scope.arc("x@1", scope.colour("T"), is_input=True), "input arc"),
        (lambda scope: scope.marking("1`1 ++ 1`2@3", scope.colour("T")), "is needed"),
        (lambda scope: scope.code("output (y); action x"), "variable x"),
        (lambda scope: scope.code("output (y, y); action (1, 1)"), "twice"),
        (lambda scope: scope.code("input (z); action 1"), "z is not a variable"),
        (lambda scope: scope.code("output (y);\naction 0.5"), "line 2, column 8"),
        (lambda scope: scope.code("total := 1"), "a code segment is"),
    ],
)
def test_a_faulty_inscription_is_refused(read, cause):
    with pytest.raises(hcpn.MlError, match=cause):
        read(scope_of())


def test_a_code_segment_keeps_its_results_when_written():
    scope = scope_of("fun halves n = (real n / 2.0, real (!total));")
    printer, again = written(scope)
    for action in ("inc total; halves x;", "(real x / 2.0, real (!total + 1))"):
        code = scope.code(f"input x; (* comment *) output (a, b); action {action}")
        assert [own.name for own in code.outputs] == ["a", "b"]
        assert run(scope, code.action) == run(again, again.code(printer.code(code)).action) == (0.5, 11.0)
    assert scope.code("input ();\noutput ();\naction\n();") is scope.code(" ") is None


def test_a_val_is_evaluated_once_a_run_in_order_and_a_fun_on_each_call():
    scope = scope_of("""val (first, second) = (inc total; (!total, uniform (0.0, 1.0))); total := 49;
        val true = (inc total; true);
        fun fresh () = uniform (0.0, 1.0);""")
    term, seen = scope.term("(first, !total before inc total, second, second, fresh (), fresh ())"), set()
    for seed in range(2):
        with World(seed).entered():
            start_run(pickle.loads(pickle.dumps(scope.declarations)))
            first, total, *reals = evaluate(term)
        assert (first, total, len(set(reals))) == (11, 50, 3)
        seen.add(reals[0])
    assert len(seen) == 2
    with pytest.raises(hcpn.FiringError, match="only in a run"):
        evaluate(scope.term("second"))


def test_python_and_text_share_references_and_functions_that_draw():
    total, roll = Reference("total", 3), hcpn.Function("roll", [], Scope().term("discrete (1, 6)"))
    scope = Scope([total, roll], is_file=False)
    assert scope.term("total := !total + roll ()") is total.assign(total.value + roll())
    assert list(map(Printer().declaration, [total, roll])) == ["globref total = 3;", "fun roll () = discrete(1, 6);"]
    assert Names([Variable("discrete", INT), roll]).identifier("variable", "discrete") == "discrete_"


def test_a_monitor_reads_binding_elements_markings_and_statistics():
    scope = scope_of()
    scope.declare_statistics("Queue  delay", INT)
    declared = scope.declarations
    element = scope.binding_elements([("P'T", 1, [scope.term("x")]), ("P'Idle", 1, [])])[0].sort
    operands = [Variable("element", element), Variable("tokens", hcpn.List("", Stamped("", INT, INT)))]
    text = """fun obs (P'T (1, {x}), [c@t] : T tms) = real (x + c + t + Queue_delay.count ()) + Queue_delay.avrg ()
        | obs _ = ~1.0"""
    observer, world = scope.applied(text, "obs", operands, REAL), World()
    world.statistics = {"Queue  delay": SimpleNamespace(count=4000, mean=0.5)}
    with world.entered():
        assert evaluate(observer, dict(zip(operands, [("P'T", (1, (1,))), ((20, 300),)], strict=True))) == 4321.5
        assert evaluate(observer, dict(zip(operands, [("P'Idle", (1, ())), ()], strict=True))) == -1.0
    assert len(scope.declarations) == len(declared)
    assert not scope.declares("P'T")
    with pytest.raises(hcpn.MlError, match="depends on the run"):
        scope.applied("val calls = ref 0; fun obs () = (inc calls; !calls)", "obs", [])


def test_a_datatype_is_a_union():
    scope = scope_of("datatype mode = On | Off; datatype job = Idle | Busy of {at : int * mode list};")
    _, again = written(scope)
    text = "case Busy {at = (3, [On])} of Busy {at = (n, [On])} => n | _ => 0"
    assert evaluate(scope.term(text)) == evaluate(again.term(text)) == 3


LOGGING = """globref log = (NONE : TextIO.outstream option); val canvas = Visualize.CreateCanvas "c";
fun say text = TextIO.output (valOf (!log), text);"""


def test_what_only_draws_or_logs_is_erased_with_one_warning(tmp_path):
    scope = scope_of(LOGGING)
    assert scope.code("input (x); action if x > 0 then say (I.mkstr x) else Visualize.Clear canvas") is None
    assert scope.code(f'action I.output (TextIO.openOut "{tmp_path}/log", 1)') is None
    assert scope.code("input (x); action print (Date.toString (now x) ^ Output.getModelDir ())") is None
    kept = scope.code("input (x); output (y); action (print (Int.toString (inc total; x)); x + !total)")
    assert run(scope, kept.action) == 12
    (warning,) = scope.warnings
    assert all(name in warning for name in ("Visualize.Clear", "TextIO.output", "print"))
    assert not any(tmp_path.iterdir())
    opening = scope.applied('fun init () = log := SOME (TextIO.openOut "f")', "init", [])
    assert not affects([opening], [kept.action])
    assert affects([opening], [scope.term("isSome (!log)")])


@pytest.mark.parametrize(
    "action",
    [
        '(print "checking"; if x = 1 then raise Fail "bad" else ())',
        "print (Int.toString (10 div (x - 1)))",
        "say (I.mkstr (hd (tl [x])))",
        'print (List.nth (["a"], x))',
    ],
)
def test_a_segment_that_logs_still_raises_its_exceptions(action):
    scope = scope_of(LOGGING)
    with pytest.raises(hcpn.FiringError):
        run(scope, scope.code(f"input (x); action {action}").action)


def test_a_logged_text_that_cannot_raise_is_erased():
    scope = scope_of("colset E = with up | down; var e : E;")
    assert scope.code("input (x, e); action print (E.mkstr e ^ I.mkstr (x div 2 + !total))") is None


def test_a_member_that_a_file_has_declared_is_not_declared_again():
    scope = scope_of("fun show k = I.mkstr k;")
    _, again = written(scope)
    before = again.declarations
    again.term("I.mkstr x")
    assert again.declarations == before


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("output (y); action MSC.startEvent 1", "MSC.startEvent"),
        ('action total := size (OS.Path.concat ("a", "b"))', "OS.Path.concat"),
        ('action total := I.input (TextIO.openIn "f")', "I.input"),
        ("action print (inc total; Date.now ())", "Date.now"),
        ('action OS.Process.system "ls"', "OS.Process.system"),
        ('action acceptConnection ("c", 9000)', "acceptConnection"),
    ],
)
def test_any_other_outside_call_is_refused_by_name(text, name):
    with pytest.raises(hcpn.MlError, match=f"(?=.*`{name}`).*outside the net"):
        scope_of().code(text)


def test_a_program_cannot_even_log():
    with pytest.raises(hcpn.MlError, match="`print` reaches outside"):
        Scope(is_file=False).code('action print "x"')


def test_a_declaration_that_could_assign_is_never_left_out():
    scope = scope_of("fun load () = total := I.input TextIO.stdIn; val unused = CPN'Replications.nreplications 3;")
    assert len(scope.left_out) == 2
    with pytest.raises(hcpn.MlError, match=r"I\.input"):
        scope.declare("val _ = load ();")
    assert not scope.leave_out("val _ = load () +", "a syntax error")
    assert not scope.leave_out("fun other () = 1 +; load ();", "a syntax error")
    assert scope.leave_out("fun other () = load () +", "a syntax error")


def test_reals_are_scaled_to_integers_and_back():
    assert evaluate(Scope().term("(RealToIntInf 2 ~3.146, IntInfToReal 2 315)")) == (-315, 3.15)


def test_an_exception_that_nothing_catches_names_its_transition():
    builder = hcpn.Builder()
    shop = builder.module("Shop")
    shop.transition("divide", outputs={shop.place("p", "INT"): "1 div 0 handle Empty => 0"})
    with pytest.raises(hcpn.FiringError, match=r"divide.*divided by zero") as caught:
        hcpn.simulate(builder.build())
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)
