"""What reading a file warned of stays with every result about its net, in every form."""

import json

import lxml.html
import pytest

import hcpn
import verification
from boosting import Channel, Ensemble, Rule, to_net

STUMP = [Rule([("dose", "<=", 2.5)], -1.0), Rule([("dose", ">", 2.5)], 1.0)]
MODEL = Ensemble(["dose"], [Channel(0.0, [STUMP])], classes=["low", "high"])
QUESTIONS = {
    "verify": verification.verify,
    "never": lambda net: verification.never(net, "low"),
    "reachable_labels": verification.reachable_labels,
    "score_range": verification.score_range,
    "monotone": lambda net: verification.monotone(net, "dose"),
    "fair": lambda net: verification.fair(net, "dose"),
    "robust": lambda net: verification.robust(net, [[0.0]], 1),
    "a row": lambda net: verification.robust(net, [[0.0]], 1)[0],
    "smallest_change": lambda net: verification.smallest_change(net, [[0.0]]),
    "check": lambda net: verification.check(net, "EF dead")[0],
    "explore": verification.explore,
}

pytestmark = pytest.mark.filterwarnings("ignore:.*disagrees")


@pytest.fixture
def doubtful(tmp_path):
    """A file in which a guard's text and its structure differ."""
    hcpn.write(to_net(MODEL), path := tmp_path / "doubtful.pnml")
    path.write_text(path.read_text("utf-8").replace("2.5]</text>", "9.5]</text>", 1), "utf-8")
    return path


@pytest.mark.parametrize("name", QUESTIONS)
@pytest.mark.parametrize("is_read_first", [False, True])
def test_every_result_has_the_warnings_and_shows_them(name, is_read_first, doubtful):
    (warning,) = (net := hcpn.read(doubtful)).warnings
    result = QUESTIONS[name](net if is_read_first else doubtful)
    assert (result.warnings, result.to_dict()["warnings"]) == ((warning,), [warning])
    assert f"Warning: {warning}" in " ".join(str(result).split())
    assert "disagrees" in repr(result)  # as a notebook shows it
    assert "warnings" not in QUESTIONS[name](MODEL).to_dict()


@pytest.mark.parametrize("ask", [verification.verify, lambda net: verification.check(net, "EF dead")])
def test_tables_show_the_warnings(ask, doubtful):
    result = ask(doubtful)
    assert f"Warning: {result.warnings[0]}" in lxml.html.fromstring(result._repr_html_()).text_content()
    assert "disagrees" in result.to_latex()


def test_the_json_of_formulas_has_the_warnings_beside_the_values(doubtful):
    answers = verification.check(doubtful, "EF dead")
    assert answers.to_dict() == {"EF dead": True, "warnings": list(hcpn.read(doubtful).warnings)}


def test_the_standard_report_shows_the_warnings(doubtful):
    space = verification.explore(doubtful)
    assert f"Warning: {space.warnings[0]}" in space.report()


def test_invariants_have_the_warnings_and_show_them():
    pages = [hcpn.Module("Lamp", (hcpn.Place("off", hcpn.UNIT),))]
    found = verification.invariants(hcpn.Net(pages, warnings=["lamp.pnml: rates are not kept"]))
    assert found.to_dict()["warnings"] == ["lamp.pnml: rates are not kept"]
    assert str(found).endswith("\nWarning: lamp.pnml: rates are not kept")
    assert "warnings" not in verification.invariants(hcpn.Net(pages)).to_dict()


def test_the_page_shows_the_warnings_at_its_top_and_names_no_folder(doubtful, tmp_path):
    report = verification.verify(doubtful)
    report.save(path := tmp_path / "report.html")
    page = lxml.html.parse(path).getroot()
    assert [item.text for item in page.xpath("//header//*[@id='warnings']//li")] == list(report.warnings)
    assert json.loads(page.get_element_by_id("hcpn-report").text)["report"]["warnings"] == list(report.warnings)
    assert tmp_path.name not in path.read_text("utf-8")
