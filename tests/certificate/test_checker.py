"""`check.py` stands alone, and rejects each thing that its lemma rules out."""

import ast
import hashlib
import math
import re
import subprocess
import sys
import tracemalloc
from itertools import pairwise, product
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.certificates import answer, write
from support.editing import edit, output_of, set_output, variable

import hcpn
from boosting import Channel, Ensemble, Rule, to_net
from hcpn.terms.evaluation import evaluate
from hcpn.terms.operators import Op
from hcpn.terms.term import make
from verification.certificate import check

SOURCE = Path(check.__file__).read_text("utf-8")
STUMP = [Rule([("a", "<= or missing", 1.0)], 2.0), Rule([("a", ">", 1.0)], -3.0)]
SETS = [Rule([("b", "in", [1.0, 3.0])], 0.5), Rule([("b", "not in", [1.0, 3.0])], -0.5)]
MODEL = Ensemble(["a", "b"], [Channel(0.0, [STUMP, SETS])], may_be_missing=["a"])
NET = to_net(MODEL)


@pytest.fixture
def folder(tmp_path):
    write(NET, tmp_path)
    return tmp_path


def rewrite(folder, old, new):
    text, count = re.subn(old, new, (folder / "net.pnml").read_text(), count=1)
    assert count
    (folder / "net.pnml").write_text(text)


def test_it_is_short_and_imports_only_the_standard_library():
    lines, nodes = SOURCE.splitlines(), list(ast.walk(ast.parse(SOURCE)))
    assert len(lines) <= 500
    imported = [name.name for node in nodes if isinstance(node, ast.Import) for name in node.names]
    imported += [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    assert {name.partition(".")[0] for name in imported} <= sys.stdlib_module_names


def test_it_judges_the_file_that_it_is_given_and_prints_its_hash(folder):
    def run(*arguments):
        return subprocess.run([sys.executable, "-I", "-S", "check.py", *arguments], cwd=folder, capture_output=True)

    rewrite(folder, 'name="~3.0"', 'name="~4.0"')
    rewrite(folder, "</pnml>", "</pnml><!-- another leaf -->")
    done = run("net.pnml", "certificate.json")
    assert done.returncode == 0
    assert hashlib.sha256((folder / "net.pnml").read_bytes()).hexdigest().encode() in done.stdout
    assert b"one_rule_per_stage" in done.stdout
    for arguments in [(), ("absent.pnml", "certificate.json"), ("certificate.json", "net.pnml")]:
        done = run(*arguments)
        assert (bool(done.returncode), done.stdout, len(done.stderr.splitlines())) == (True, b"", 1)


DETAIL = '<toolspecific tool="hcpn" version="1">{}</toolspecific>'
EDITS = [
    ("<pnml ", '<!DOCTYPE pnml [<!ENTITY e "">]><pnml ', "DOCTYPE"),
    ("highlevelnet", "ptnet", "not known"),
    ('version="1"', 'version="2"', "not known"),
    ("</transition>", '<toolspecific tool="other" version="1"/></transition>', "not known"),
    ("</transition>", "<delay/></transition>", "not understood"),
    ("</transition>", DETAIL.format('<priority value="1"/>') + "</transition>", "detail"),
    ('<arc id="a6"', '<arc type="inhibitor" id="a6"', "not known"),
    ('<arc id="a6"', '<arc weight="2" id="a6"', "other arcs"),
    ('<transition id="t4"', '<transition xmlns="" id="t4"', "not of PNML"),
    ("</name></transition>", '<transition id="hidden"/></name></transition>', "inside a label"),
    ("</page>\n</net>", '<transition id="hidden"/></page></net>', "stands where"),
    ("</net>", '<page id="second"/></net>', "stands where"),
    ('<place id="p3"', '<place id="p2"', "repeated"),
    ('<transition id="t1"', r'<place id="more"><type><structure><bool/></structure></type></place>\g<0>', "places"),
    ('<port kind="out"/>', '<port kind="in"/>', "ports"),
    ('<port kind="io" position="0"/>', '<port kind="out" position="0"/>', "ports"),
    ('<port kind="io" position="1"/>', r'\g<0><fusion name="FS_GBDT"/>', "ports"),
    ('end="3"', 'end="2"', "colour set"),
    ('start="1"', 'start="2"', "no colour"),
    ('name="is_variant Num"', 'name="is_variant Missing"', "missing value"),
    ('name="&lt;="', 'name="&lt;"', "all of its cell"),
    ('name="&gt;"', 'name="&gt;="', "overlap"),
    ('name="~3.0"', 'name="nan"', "not understood"),
    ('name="\\+"', 'name="builtin plus"', "not understood"),
    ('<field name="b"/>', '<field name="a"/>', "not understood"),
    ("<record>.*</record>", '<subset predicate="fun1"/>', "not understood"),
    ("r_1_2<", "r_1_1<", "share a name"),
    ("</pnml>", "", "ParseError"),
    ("UTF-8", "latin-1", "UTF-8"),
    ("</name></transition>", '<transition id="hidden" x="1"/></name></transition>', "inside a label"),
    ("</page>", '<the end=""/>' * 5 + '<no more=""/></page>', "stands where"),
]


@pytest.mark.parametrize(("old", "new", "reason"), EDITS)
def test_an_edit_of_the_file_is_rejected(folder, old, new, reason):
    rewrite(folder, old, new)
    assert reason in answer(folder)


def adding(value):
    return set_output(NET, "s_DT_1_2", "r_2_1", "P_out", value(variable(NET, "s"), variable(NET, "x")))


def ignoring(value):
    return hcpn.Function("ignoring", [hcpn.Variable("v", value.sort)], 1.0)(value)


def doubling(s, _):
    v = hcpn.Variable("v", hcpn.REAL)
    function = hcpn.Function("f0", [v], v)
    for depth in range(1, 18):
        function = hcpn.Function(f"f{depth}", [v], function(v) + function(-v))
    return function(s)


NETS = {
    "NaN": lambda s, x: (s + math.inf) - math.inf,
    "give NaN": lambda s, x: 0.0 / (s - 2.0),
    "may give NaN": lambda s, x: (s + 1.0) * math.inf,
    "not understood": lambda s, x: s + x["b"],
    "missing value": lambda s, x: s + ignoring(hcpn.payload(x["a"], "Num")),
    "taken from a missing": lambda s, x: hcpn.if_(hcpn.payload(x["a"], "Num") > 0.0, s, 1.0),
    "tests a score": lambda s, x: hcpn.if_(s > 0.0, 1.0, 2.0),
    "several features": lambda s, x: hcpn.if_(hcpn.has_tag(x["a"], "Num") | (x["b"] > 0.0), s, 1.0),
    "too often": doubling,
}


@pytest.mark.parametrize("reason", NETS)
def test_a_score_that_may_fail_or_that_it_cannot_follow_is_rejected(folder, reason):
    hcpn.write(adding(NETS[reason]), folder / "net.pnml")
    assert reason in answer(folder)


def test_a_rule_that_is_not_tied_to_its_count_is_rejected(folder):
    kappa, guard = variable(NET, "kappa"), NET.module("s_DT_1_1").transition("r_1_1").guard
    for due in [(), [(kappa == 1) | (kappa == 2)], [kappa == 2]]:
        hcpn.write(edit(NET, "s_DT_1_1", "r_1_1", guard=(*due, *guard[1:])), folder / "net.pnml")
        assert re.search("all of its cell|another count", answer(folder))
    following = output_of(NET, "s_DT_1_1", "r_1_1", "P_stage") + 1
    hcpn.write(set_output(NET, "s_DT_1_1", "r_1_1", "P_stage", following), folder / "net.pnml")
    assert "add 1" in answer(folder)


EDGES = [-math.inf, -3.5e38, -1.0, -5e-324, 0.0, 5e-324, 0.1, 1.0, 3.4028235677973366e38, 1e308, math.inf]
OPERATORS = [Op.ADD, Op.SUBTRACT, Op.MULTIPLY, Op.DIVIDE, Op.MAX, Op.MIN, Op.NEGATE, Op.ABS, Op.EXP, Op.TO_SINGLE]


INTERVALS = st.tuples(*[st.sampled_from(EDGES)] * 2).map(sorted)


@given(st.sampled_from(OPERATORS), st.tuples(INTERVALS, INTERVALS))
def test_bounds_hold_every_value_of_an_operator(op, intervals):
    intervals = intervals[: 2 if op.value in check.BINARY else 1]
    low, high = check.apply(op.value, [check.Bounds(*own) for own in intervals])
    for point in product(*([edge for edge in EDGES if own[0] <= edge <= own[1]] for own in intervals)):
        assert math.isnan(low) or low <= evaluate(make(op, tuple(map(hcpn.term, point)))) <= high


@pytest.mark.parametrize("compact", [False, True])
def test_its_memory_grows_far_slower_than_the_file(tmp_path, compact):
    def peak_and_size(stages):
        cuts = [[-math.inf, *range(k, k + 7), math.inf] for k in range(stages)]
        trees = [[Rule([("b", ">", a), ("b", "<=", b)], a > 0) for a, b in pairwise(own)] for own in cuts]
        trees = [[Rule([("b", "<=", -math.inf)], 0), *tree] for tree in trees]
        write(to_net(Ensemble(["b"], [Channel(0.0, trees)]), compact=compact), tmp_path)
        tracemalloc.start()
        assert answer(tmp_path) is None
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak, (tmp_path / "net.pnml").stat().st_size

    (small, small_file), (large, large_file) = peak_and_size(10), peak_and_size(40)
    assert large - small < (large_file - small_file) / 2


def test_a_tuple_is_never_taken_apart_as_a_record(folder):
    """With the fields "2" and "1", a name and a position would pick different numbers."""
    pair = hcpn.Record("PAIR", {"2": hcpn.REAL, "1": hcpn.REAL})
    v, w = hcpn.Variable("v", pair), hcpn.Variable("w", hcpn.REAL)
    net, path = adding(lambda s, _: hcpn.Function("plus", [v, w], v["1"] + w)((0.0, 1.0), s)), folder / "net.pnml"
    hcpn.write(net, path)
    record = re.search(r'id="(\w+)" name="record"><input><usersort declaration="real"', path.read_text())[1]
    operands = "(.*?/></subterm>.*?/></subterm>)"
    rewrite(folder, f'<useroperator declaration="{record}">{operands}</useroperator>', r"<tuple>\1</tuple>")
    assert hcpn.read(path) == net
    assert "'field 1' is not understood" in answer(folder)


def test_a_field_is_never_taken_by_the_name_that_another_record_gives_it(folder):
    """To PNML both records are one product, and this operator takes its first component, not its second."""
    other = re.search("<declaration><text>colset VEC.*", (folder / "net.pnml").read_text())[0]
    key = re.search(r'<namedsort id="(\w+)"', other)[1]
    other = other.replace(key, "other1").replace('"a"/><field name="b"', '"b"/><field name="a"')
    rewrite(folder, "<declaration><text>colset VEC", other + r"\g<0>")
    assert answer(folder) is None
    rewrite(folder, f'(name="field b"><input><usersort declaration=)"{key}"', r'\1"other1"')
    assert "'field b' is not understood" in answer(folder)


def test_a_tuple_of_one_is_its_item():
    one = check.Bounds(1.0, 1.0)
    assert check.apply("tuple", [one]) is one
    with pytest.raises(ValueError, match="not understood"):
        check.apply("tuple", [[one, one]])
