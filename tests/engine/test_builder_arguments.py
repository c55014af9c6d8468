"""The builder drops and misreads nothing that it is given."""

import pytest

import hcpn
from hcpn import INT, STRING


@pytest.fixture
def builder():
    made = hcpn.Builder()
    made.declare('var s : STRING; var n : INT; val greeting = "hi"; colset LIGHT = with red | green;')
    return made


@pytest.mark.parametrize("argument", ["inhibitors", "resets"])
@pytest.mark.parametrize("given", [lambda place: {place: 3}, lambda place: place, lambda place: place.name])
def test_an_arc_without_an_inscription_takes_a_list_of_places(builder, argument, given):
    page = builder.module("Page")
    with pytest.raises(hcpn.NetError, match=f"transition t: {argument} is a list of places"):
        page.transition("t", **{argument: given(page.place("p", INT))})


@pytest.mark.parametrize("argument", ["inputs", "reads", "outputs"])
def test_any_other_arc_needs_its_tokens(builder, argument):
    page = builder.module("Page")
    with pytest.raises(hcpn.NetError, match=f"transition t: {argument} is a dict"):
        page.transition("t", **{argument: [page.place("p", INT)]})


@pytest.mark.parametrize("text", ["s", "greeting", 's ^ "!"', '"quoted"', '2`"a" ++ 1`"b"', "Int.toString n"])
def test_a_string_that_is_other_tokens_as_cpn_ml_is_refused_and_either_can_be_spelt_out(builder, text):
    page = builder.module("Page")
    words, numbers, out = page.place("words", STRING, "a"), page.place("numbers", INT, 1), page.place("out", STRING)
    inputs = {words: builder.parse("s"), numbers: "n"}
    with pytest.raises(hcpn.NetError, match=r"transition t: .* write builder\.parse"):
        page.transition("t", inputs=inputs, outputs={out: text})
    page.transition("t", inputs=inputs, outputs={out: [builder.parse(text, STRING), hcpn.term(text, STRING)]})
    final = hcpn.simulate(builder.build()).final["out"]
    assert (final[text], len(final) > 1) == (1, True)


@pytest.mark.parametrize("text", ["hello", "s", "n", "empty", "[]", 'say "s"', "it's", ""])
def test_a_marking_that_is_no_cpn_ml_without_variables_is_itself(builder, text):
    builder.module("Page").place("p", STRING, text)
    assert builder.build().flat.places[0].initial == {text: 1}


def test_a_variable_that_was_seen_as_an_object_counts_too(builder):
    page, light = builder.module("Page"), hcpn.Enumeration("SIGNAL", ["stop", "go"])
    before, after = page.place("before", light, "go"), page.place("after", light)
    with pytest.raises(hcpn.NetError, match="'go' is a colour of SIGNAL"):
        page.transition("t", inputs={before: hcpn.Variable("go", light)}, outputs={after: "go"})


def test_sockets_may_be_a_dict():
    assert hcpn.Substitution("use", "Below", {"in": "here"}).sockets == (("in", "here"),)
