"""A counterexample names the rule that was damaged, its failing test and the values that matter, without a script."""

import pytest
from support.editing import edit, set_output, variable
from support.report_page import parsed
from support.reported import lender, long_rule, stumps

import boosting
import hcpn
from boosting import Channel, Ensemble, Rule
from verification import verify
from verification.report.html.faults import faults_of


@pytest.fixture
def texts_of(tmp_path):
    """Writes a report, and gives a function from a property and a path within its article to the texts there."""

    def write(report):
        report.save(tmp_path / "report.html")
        page = parsed(tmp_path / "report.html")
        return lambda name, path: [own.text_content() for own in page.xpath(f"//*[@id='violated-{name}']//{path}")]

    return write


def test_a_gap_singles_out_the_value_that_fails_and_folds_the_idle_one(texts_of):
    texts = texts_of(verify(long_rule(bound=0.5)))
    failing = texts("rules_exhaustive", "ul[@class='tests']/li[@class='fails']/code")
    assert sorted(failing) == ['x."a rather long name 13" <= 0.5', 'x."a rather long name 13" > 1.0']
    assert texts("rules_exhaustive", "li[@class='fails']/mark") == ["a rather long name 13 = 1.0"]
    assert len(texts("rules_exhaustive", "li[@class='tested']")) == 13
    assert texts("rules_exhaustive", "details//li") == ["idle = 0.0"]
    assert texts("terminates", "a") == ["rules_exhaustive"]


def test_a_moved_threshold_is_blamed_before_a_healthy_rule_that_is_nearer():
    rules = [
        Rule([("debt", "<=", 0.001), ("age", "<=", 10.0)], 1.0),
        Rule([("debt", "<=", 0.001), ("age", ">", 40.0)], 2.0),
        Rule([("debt", ">", 0.001)], 3.0),
    ]
    found = verify(Ensemble(["age", "debt"], [Channel(0.0, [rules])]))["rules_exhaustive"].counterexample
    assert sorted(name[-5:] for name in found.rules) == ["r_1_1", "r_1_2"]


def test_an_overlap_shows_both_rules_passing_with_the_labels_of_categories(texts_of):
    net = boosting.to_net(lender())
    rule = next(own for own in net.module("s_DT_1_2").transitions if "job" in str(own.guard))
    texts = texts_of(verify(edit(net, "s_DT_1_2", rule.name, guard=[g for g in rule.guard if "job" not in str(g)])))
    assert f"t_ch_1/t_stage_2/{rule.name} has its tokens, and passes its guard" in texts("rules_exclusive", "p")
    assert texts("rules_exclusive", "li[@class='fails']") == []
    assert "x.job = cook" in texts("rules_exclusive", "small")
    assert "job = 'cook'" in texts("rules_exclusive", "mark")


def states(report, name):
    return [
        [(own.transition.transition.name, own.state) for own in scene.suspects] for scene in faults_of(report)[name]
    ]


def test_a_wrong_leaf_is_shown_as_it_fired_though_the_run_goes_on():
    net = boosting.to_net(stumps(3))
    report = verify(set_output(net, "s_DT_1_2", "r_2_2", "P_out", variable(net, "s") + 9.0), stumps(3))
    assert states(report, "matches_model") == [[("r_2_2", "fires in step 2")]]


def test_a_plain_net_shows_an_error_and_each_of_two_runs_its_own_transition():
    builder, n = hcpn.Builder(), hcpn.Variable("n", hcpn.INT)
    module = builder.module("Counter")
    count = module.place("count", hcpn.INT, 2)
    module.transition("down", guard=6 // n > 0, inputs={count: n}, outputs={count: n - 1})
    report = verify(builder.build())
    assert states(report, "terminates") == [[("down", "fails with an error")]]
    (test,) = faults_of(report)["terminates"][0].suspects[0].tests
    assert (test.holds, test.operands) == (None, {n: 0})

    module = (builder := hcpn.Builder()).module("Choice")
    start, end = module.place("start", hcpn.UNIT, ()), module.place("end", hcpn.INT)
    for number, name in enumerate(["left", "right"]):
        module.transition(name, inputs={start: ()}, outputs={end: number})
    assert sorted(states(verify(builder.build()), "deterministic")) == [
        [("left", "fires in step 1")],
        [("right", "fires in step 1")],
    ]
