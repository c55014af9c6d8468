"""The file as it is written, read without a browser."""

import hashlib
import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
import sklearn
from sklearn.pipeline import make_pipeline
from support.editing import edit, variable
from support.models import iris_model
from support.report_page import parsed, record_in
from worked_example import ROW, worked_example

import boosting
import hcpn
from boosting import Channel, Ensemble, Rule
from verification import verify
from verification.report.html.digests import model_digest, net_digest
from verification.results.provenance import libraries_of

HERE = Path(__file__).parent


def worked_net():
    return boosting.to_net(worked_example(2), sample=ROW)


def net_with_gap():
    net = worked_net()
    return edit(net, "s_DT_1_2", "r_2_1", guard=(variable(net, "kappa") == 2, variable(net, "x")["x2"] < 5.0))


def counter():
    builder, n = hcpn.Builder(), hcpn.Variable("n", hcpn.INT)
    module = builder.module("Counter")
    count = module.place("count", hcpn.INT, 0)
    module.transition("up", guard=n < 9, inputs={count: n}, outputs={count: n + 1})
    return builder.build()


def test_the_record_keeps_the_keys_values_and_digests_of_format_version_1(tmp_path):
    net = net_with_gap()
    as_sampled = hcpn.Net(net.modules, [each for each in net.declarations if each.name != "has_feature_names"])
    report = verify(as_sampled, worked_example(2))
    report.save(tmp_path / "report.html")
    written, sample = record_in(tmp_path / "report.html"), json.loads((HERE / "record-version-1.json").read_text())
    assert written["report"] == json.loads(json.dumps(report.to_dict()))
    assert written.pop("versions").keys() == sample.pop("versions").keys()
    assert written.pop("report").keys() >= sample.pop("report").keys()
    assert written == sample


def test_each_verdict_is_readable_without_a_script(text_of, tmp_path):
    report = verify(net_with_gap(), worked_example(2))
    text = text_of(report)
    rows = parsed(tmp_path / "report.html").xpath("//section[@id='verdicts']//tbody/tr")
    shown = [(row[0].text_content(), row[1].text_content().split()[1], row[3].text_content()) for row in rows]
    assert shown == [(verdict.name, verdict.status, verdict.method) for verdict in report.properties]
    assert {row[4].text_content() for row in rows} == {"not certifiable"}
    assert text("overview").split()[:6] == ["Scope", "all", "inputs", "Status", "✗", "violated"]
    assert "4 violated, 5 proved" in text("overview")
    assert report["rules_exhaustive"].counterexample.message in text("violated-rules_exhaustive")
    assert "x2 = 5.0" in text("violated-rules_exhaustive")


def test_only_a_proved_property_is_described_as_a_fact(text_of, tmp_path):
    for report, prefix in [(verify(net_with_gap()), "Refuted"), (verify(counter(), max_states=2), "Undecided")]:
        text_of(report)
        rows = parsed(tmp_path / "report.html").xpath("//section[@id='verdicts']//tbody/tr")
        assert [row[2].text.startswith(f"{prefix}: ") for row in rows] == [not own.ok for own in report.properties]
        assert not report.ok


def test_what_a_proof_does_not_vary_is_part_of_its_scope(text_of):
    report, scope = replace(verify(worked_example(2)), fixed={"Limit": "7.0"}), "all inputs, with Limit starting at 7.0"
    assert report.to_dict()["fixed"] == {"Limit": "7.0"}
    latex = report.to_latex().replace("\\ ", " ").replace("{,}", ",")
    for shown in (str(report), report._repr_html_(), latex, text_of(report)("overview")):
        assert scope in shown


def test_the_words_claim_no_more_than_was_proved(text_of):
    builder = hcpn.Builder()
    module = builder.module("Sink")
    start, end, _ = module.place("a", hcpn.UNIT, ()), module.place("b", hcpn.UNIT), module.place("c", hcpn.UNIT)
    module.transition("take", inputs={start: ()}, outputs={end: ()})
    text = text_of(verify(builder.build()))
    assert "from the initial marking" in text("overview")
    assert "every input" not in (text("overview") + text("assumptions")).lower()
    assert "one token in all, in a place that nothing takes from" in text("verdicts")
    assert "No model was given" in text("assumptions")

    report = verify(counter(), max_states=2)
    text = text_of(report)
    assert "proved" not in (text("overview") + text("verdicts") + text("assumptions")).lower()
    assert report["terminates"].reason in text("verdicts")

    net = worked_net()
    assert "z3" not in text_of(verify(net))("assumptions")
    x, turn = variable(net, "x"), variable(net, "kappa") == 1
    total = x["x1"] + x["x2"]
    oblique = edit(net, "s_DT_1_1", "r_1_1", guard=(turn, total <= 5.0))
    oblique = edit(oblique, "s_DT_1_1", "r_1_2", guard=(turn, total > 5.0))
    assert "z3" in text_of(verify(oblique))("assumptions")


def test_dead_rules_notes_and_the_models_library_are_named(text_of):
    never = Rule([("x", "<=", 1.0), ("x", ">", 2.0)], 1.0)
    assert text_of(verify(Ensemble(["x"], [Channel(0.0, [[Rule([], 0.5), never]])])))("dead-rules").endswith("r_1_2")
    report = verify(iris_model())
    text = text_of(report)
    assert text("notes") == report.notes[0]
    assert f"scikit-learn {sklearn.__version__}" in text("provenance")


def test_the_library_is_that_of_the_model_inside_a_pipeline():
    lightgbm = pytest.importorskip("lightgbm")
    assert libraries_of(make_pipeline(lightgbm.LGBMRegressor())) == {"LightGBM": lightgbm.__version__}


def test_a_digest_changes_with_whatever_changes_the_net_and_not_with_a_round_trip(tmp_path):
    net = worked_net()
    rule, place = net.module("s_DT_1_1").transitions[0], net.module("s_channel_1").place("P_accum")
    others = [
        net_with_gap(),
        boosting.to_net(worked_example(2), sample=(2.0, 7.000000000000001)),
        boosting.to_net(replace(worked_example(2), learning_rate=0.2), sample=ROW),
        net.with_transition("s_DT_1_1", replace(rule, priority=1)),
        net.with_transition("s_DT_1_1", replace(rule, arcs=(replace(rule.arcs[0], kind="input"), *rule.arcs[1:]))),
        net.with_place("s_channel_1", replace(place, fusion="F")),
    ]
    assert len(set(map(net_digest, [net, *others]))) == 1 + len(others)
    hcpn.write(net, tmp_path / "net.pnml")
    assert net_digest(hcpn.read(tmp_path / "net.pnml")) == net_digest(net)


def test_a_name_cannot_pass_for_a_constant_in_a_digest():
    def giving(token):
        variable = hcpn.Variable("true", hcpn.BOOL)
        arcs = (hcpn.Arc("p", "input", variable), hcpn.Arc("p", "output", token(variable)))
        return hcpn.Net([hcpn.Module("M", (hcpn.Place("p", hcpn.BOOL),), (hcpn.Transition("t", (), arcs),))])

    assert net_digest(giving(lambda variable: variable)) != net_digest(giving(lambda _: hcpn.term(True)))


def test_a_models_digest_covers_its_functions_and_not_its_file():
    model, s = worked_example(2), hcpn.Variable("s", hcpn.REAL)

    def finishing(factor):
        finish = hcpn.Function("finish", [s], s * hcpn.val("factor", factor))
        return replace(model, channels=[Channel(0.0, model.channels[0].stages, finish=finish)])

    others = [worked_example(3), replace(model, classes=[False, True]), finishing(2.0), finishing(3.0)]
    assert len(set(map(model_digest, [model, *others]))) == 1 + len(others)
    assert model_digest(replace(model, source="model.json")) == model_digest(model)


def test_another_process_in_another_folder_writes_the_same_bytes(tmp_path, command):
    hcpn.write(net_with_gap(), tmp_path / "net.pnml")
    command("report net.pnml -o here.html")
    (tmp_path / "other").mkdir()
    line = [sys.executable, "-m", "hcpn_cli", "report", "../net.pnml", "-o", "there.html"]
    subprocess.run(line, cwd=tmp_path / "other", env=os.environ | {"PYTHONHASHSEED": "7"}, capture_output=True)
    assert (tmp_path / "other/there.html").read_bytes() == (tmp_path / "here.html").read_bytes()


def test_the_command_writes_the_file_whatever_the_verdict_and_exits_with_it(tmp_path, command):
    for name, net in (("sound", worked_net()), ("gap", net_with_gap()), ("long", counter())):
        hcpn.write(net, tmp_path / f"{name}.pnml")
    cases = [("sound.pnml", 0, "proved"), ("gap.pnml", 1, "violated"), ("long.pnml --max-states 2", 3, "unknown")]
    for line, code, status in cases:
        exit_code, output, _ = command(f"report {line} -o r.html")
        assert (exit_code, output.splitlines()[1:]) == (code, [f"Status: {status}", "Wrote r.html"])
        assert record_in(tmp_path / "r.html")["report"]["status"] == status
    assert command("report gap.pnml -o r.json")[0] == 1
    assert (tmp_path / "r.json").read_text() == command("verify gap.pnml --json")[1]


def test_the_command_hashes_both_files_and_marks_the_row(tmp_path, command):
    lightgbm = pytest.importorskip("lightgbm")
    rows = [[float(k)] for k in range(40)]
    model = lightgbm.LGBMRegressor(n_estimators=1, min_child_samples=20, verbose=-1, n_jobs=1).fit(rows, range(40))
    model.booster_.save_model(tmp_path / "model.txt")
    hcpn.write(boosting.to_net(tmp_path / "model.txt"), tmp_path / "net.pnml")
    (tmp_path / "rows.csv").write_text("Column_0\n1.5\n33.5\n")
    assert command("report net.pnml --model model.txt --data rows.csv --row 1 -o r.html")[0] == 0
    record = record_in(tmp_path / "r.html")
    for key, name in (("file", "net.pnml"), ("model_file", "model.txt")):
        digest = hashlib.sha256((tmp_path / name).read_bytes()).hexdigest()
        assert record[key] == {"name": name, "sha256": digest}
        assert digest in parsed(tmp_path / "r.html").get_element_by_id("provenance").text_content()
    assert record["net_sha256"] == net_digest(boosting.to_net(tmp_path / "model.txt", sample=[33.5]))


@pytest.mark.parametrize(
    ("output", "complaint"),
    [("r.pdf", "ends in .html or .json"), ("nowhere/r.html", "no folder"), ("./model.json", "one of the inputs")],
)
def test_a_wrong_destination_is_refused_before_anything_is_read(tmp_path, command, output, complaint):
    (tmp_path / "model.json").write_text("not even a model")
    code, _, error = command(f"report model.json -o {output}")
    assert (code, complaint in error) == (2, True)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["not even a model"]
