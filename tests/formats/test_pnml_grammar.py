"""The sorts and operators of PNML 2009 mean what the standard says, however a tool spells them."""

import pytest
from formats.pnml_samples import (
    ABC,
    EVERY,
    HALVES,
    PAIR,
    RING,
    arc,
    coloured_place,
    declarations,
    declare,
    document,
    enumeration,
    inscribed,
    marking,
    number,
    op,
    page,
    place,
    read,
    size,
    sort,
    structure,
    tag,
    text,
    transition,
    use,
    var,
)

import hcpn

pytestmark = pytest.mark.filterwarnings("error")

A, B, C = map(use, "abc")
BOOL, INT, STRING, DOT = map(tag, ["bool", "integer", "string", "dot"])
DIE = tag("finiteintrange", start=1, end=6)
YES, NO = (tag("booleanconstant", value=word) for word in ("true", "false"))
DIGITS = tag("makelist", INT, *[tag("subterm", number(n)) for n in (4, 5, 6)])
TWICE = declare(
    "namedoperator",
    "twice",
    tag("parameter", declare("variabledecl", "k", INT)),
    tag("def", op("addition", var("k"), var("k"))),
)


def face(n):
    return tag("finiteintrangeconstant", DIE, value=n)


def string(said):
    return tag("stringconstant", tag("value", said))


def times(count, tokens):
    return op("numberof", number(count, "natural"), tokens)


def high_level(*nodes, declared=(TWICE, HALVES, PAIR, ABC)):
    return document(page("g", *nodes) + declarations(*declared), "highlevelnet")


MEANINGS = {
    "successor wraps": (sort("ABC"), op("successor", C), {"a": 1}),
    "predecessor wraps": (sort("ABC"), op("predecessor", A), {"c": 1}),
    "successor in a range": (DIE, op("successor", face(6)), {1: 1}),
    "order of declaration": (BOOL, op("add", op("lessthan", A, C), op("greaterthanorequal", B, B)), {True: 2}),
    "order in a range": (BOOL, op("lessthanorequal", face(3), face(2)), {False: 1}),
    "imply": (BOOL, op("add", op("imply", NO, NO), op("imply", YES, NO), op("imply", YES, YES)), {True: 2, False: 1}),
    "numberof over all": (sort("ABC"), times(2, EVERY), {"a": 2, "b": 2, "c": 2}),
    "scalarproduct": (sort("ABC"), op("scalarproduct", number(3), op("add", times(2, A), B)), {"a": 6, "b": 3}),
    "subtract several": (sort("ABC"), op("subtract", EVERY, times(1, A), C), {"b": 1}),
    "empty": (sort("ABC"), op("add", tag("empty", sort("ABC")), A), {"a": 1}),
    "cardinality": (INT, op("cardinality", times(2, EVERY)), {6: 1}),
    "cardinalityof": (INT, op("cardinalityof", op("add", EVERY, A), A), {2: 1}),
    "contains": (BOOL, op("tuple", op("contains", EVERY, times(1, A))), {True: 1}),
    "equal multisets": (BOOL, op("inequality", EVERY, op("add", C, B, A)), {False: 1}),
    "multisets in a tuple": (sort("PAIR"), op("tuple", times(2, A), op("add", B, C)), {("a", "b"): 2, ("a", "c"): 2}),
    "a difference in a tuple": (sort("PAIR"), op("tuple", op("subtract", EVERY, A, B), A), {("c", "a"): 1}),
    "all in a tuple": (sort("PAIR"), op("tuple", EVERY, EVERY), {(x, y): 1 for x in "abc" for y in "abc"}),
    "partitionelementof": (sort("HALF"), op("partitionelementof", B, refpartition="HALF"), {"low": 1}),
    "order of parts": (BOOL, op("gtp", use("high"), use("low")), {True: 1}),
    "a part for its members": (sort("ABC"), use("low"), {"a": 1, "b": 1}),
    "named operator": (tag("natural"), use("twice", op("mod", number(7), number(4))), {6: 1}),
    "listappend": (tag("list", INT), op("listappend", DIGITS, number(7)), {(4, 5, 6, 7): 1}),
    "memberatindex": (INT, op("memberatindex", DIGITS, index=2), {6: 1}),
    "sublist": (tag("list", INT), op("sublist", DIGITS, start=1, length=1), {(5,): 1}),
    "stringappend": (STRING, op("stringappend", string("_x0041_"), string("!")), {"_x0041_!": 1}),
    "substring": (STRING, op("substring", string("petri"), start=1, length=3), {"etr": 1}),
    "stringlength": (INT, op("stringlength", string("net")), {3: 1}),
    "sorts spelt out": (tag("productsort", DIE, DOT), op("tuple", face(2), tag("dotconstant")), {(2, ()): 1}),
    "pairs nested deeply": (
        sort("ABC"),
        "<add><subterm>" * 900 + A + f"</subterm><subterm>{A}</subterm></add>" * 900,
        {"a": 901},
    ),
}


@pytest.mark.parametrize("case", MEANINGS)
def test_a_term_has_its_value_and_can_be_written_back(tmp_path, case):
    colour, tokens, expected = MEANINGS[case]
    net = read(tmp_path, high_level(coloured_place("p", colour, tokens)))
    assert marking(net) == {"p": expected}
    hcpn.write(net, tmp_path / "again.pnml")
    assert hcpn.read(tmp_path / "again.pnml") == net


def test_a_symmetric_net_with_its_declarations_last(tmp_path):
    # No, one or two meetings have left 1 + 2 + 3 sets of pairs, and the token is at any of three colours.
    assert size(read(tmp_path, RING)) == (18, 18 + 3 * 2)


def test_variables_of_one_name_stay_apart_and_each_binding_is_an_edge(tmp_path):
    variables = [declare("variabledecl", variable_id, sort("ABC"), name="x") for variable_id in "xy"]
    nodes = [
        place("go", 1),
        transition("t", structure("condition", op("inequality", var("x"), var("y")))),
        arc("go", "t"),
    ]
    assert size(read(tmp_path, high_level(*nodes, declared=[ABC, *variables]))) == (2, 6)


def test_a_natural_number_cannot_go_below_zero(tmp_path):
    nodes = [coloured_place("p", tag("natural"), number(0)), transition("t"), inscribed("p", "t", var("n"))]
    nodes.append(inscribed("t", "p", op("subtraction", var("n"), number(1))))
    net = read(tmp_path, high_level(*nodes, declared=[declare("variabledecl", "n", tag("natural"))]))
    with pytest.raises(hcpn.FiringError, match="cannot hold -1"):
        size(net)


def test_a_place_transition_net_in_high_level_notation(tmp_path):
    three = structure("hlinitialMarking", times(3, tag("dotconstant")))
    nodes = [place("p", 0, tag("type", DOT), three), transition("t"), inscribed("p", "t", times(2, tag("dotconstant")))]
    assert size(read(tmp_path, document(page("g", *nodes), "pt-hlpng"))) == (2, 1)


def test_reals_are_arbitrary_operators_named_as_in_ml(tmp_path):
    real = sort("R")
    declared = [
        declare("arbitrarysort", "R", name="REAL"),
        declare("arbitraryoperator", "half", tag("output", real), name="~5E~1"),
        declare("arbitraryoperator", "mul", tag("input", real) * 2, tag("output", real), name="Real.*"),
    ]
    net = read(tmp_path, high_level(coloured_place("p", real, use("mul", use("half"), use("half"))), declared=declared))
    assert marking(net) == {"p": {0.25: 1}}


def test_labels_with_text_alone_are_cpn_ml(tmp_path):
    nodes = [
        text("declaration", "colset NO = int; var n : NO; fun next k = k + 2;"),
        place("p", 0, text("type", "NO"), text("hlinitialMarking", "1`0")),
        place("q", 0, text("type", "ABC"), text("hlinitialMarking", "2`b")),
        transition("t", text("condition", "[n &lt; 5]")),
        arc("p", "t", text("hlinscription", "n")),
        arc("t", "p", text("hlinscription", "next n")),
    ]
    net = read(tmp_path, high_level(*nodes, declared=[ABC]))
    assert dict(hcpn.simulate(net).final) == {"p": {6: 1}, "q": {"b": 2}}


LOOP = declare("namedsort", "LOOP", tag("list", sort("LOOP")))
WIDE = declare("namedsort", "WIDE", tag("finiteintrange", start=1, end=2000))
REFUSED = {
    "LOOP depends on itself": [declarations(LOOP), coloured_place("p", sort("LOOP"))],
    "arbitrary sort 'Matrix'": [declarations(declare("arbitrarysort", "Matrix")), coloured_place("p", sort("Matrix"))],
    "no operator 'hash'": [
        declarations(declare("arbitraryoperator", "hash", tag("input", INT), tag("output", INT))),
        coloured_place("p", INT, use("hash", number(1))),
    ],
    "<unparsed>": [declarations(declare("unparsed", "code")), coloured_place("p", INT, use("code"))],
    "do not add up": [
        declarations(declare("partition", "P", sort("ABC"), declare("partitionelement", "one", A))),
        coloured_place("p", sort("P")),
    ],
    "in two parts": [
        declarations(declare("partition", "P", sort("ABC"), *[declare("partitionelement", p, A) for p in "uv"])),
        coloured_place("p", sort("P")),
    ],
    "'a' is used twice": [declarations(enumeration("AGAIN", "a"))],
    "<multisetsort>": [coloured_place("p", tag("multisetsort", INT))],
    "their place holds ABC": [coloured_place("p", sort("ABC"), number(1))],
    "cannot use variables": [declarations(declare("variabledecl", "v", INT)), coloured_place("p", INT, var("v"))],
    "7 is not <finiteintrange>": [coloured_place("p", DIE, face(7))],
    "needs a finite colour set": [coloured_place("p", INT, tag("all", INT))],
    "needs an enumeration or a range": [coloured_place("p", INT, op("successor", number(1)))],
    "does not contain it": [coloured_place("p", sort("ABC"), op("subtract", A, B))],
    "<imply> does not apply": [coloured_place("p", BOOL, op("imply", YES))],
    "which tokens of ABC": [coloured_place("p", sort("ABC")), transition("t"), arc("p", "t")],
    "weighted or coloured": [
        coloured_place("p", sort("ABC")),
        transition("t"),
        arc("p", "t", structure("hlinscription", A), type="inhibitor"),
    ],
    "two different initial markings": [place("p", 2, structure("hlinitialMarking", tag("dotconstant")))],
    "column": [place("p", 0, text("type", "ABC"), text("hlinitialMarking", "all:ABC"))],
    "more than 2,000,000 values": [
        declarations(WIDE),
        coloured_place("p", INT, op("cardinality", op("tuple", *[tag("all", sort("WIDE"))] * 3))),
    ],
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_refusal_names_the_line_and_the_cause(tmp_path, message):
    with pytest.raises(hcpn.FormatError, match=rf"net.pnml, line \d: .*{message}"):
        read(tmp_path, high_level(*REFUSED[message]))
