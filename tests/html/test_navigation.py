"""Finding one's way in the report, in Chromium and Firefox: the fault, the keys, the history, and small screens."""

import shutil
import subprocess

import pytest
from support.browser import LEFT, RIGHT, SCREEN
from support.reported import MARKUP, lender, long_rule, stumps

from boosting import Channel, Ensemble, Rule
from verification import audit, verify


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """Reports that are written once for both browsers."""
    folder = tmp_path_factory.mktemp("reports")
    name = MARKUP[1] + "W" * 60
    (folder / "needs.toml").write_text(f"[[require]]\nname = '{name}'\nfair = 'a rather long name 3'\ntolerance = 0")
    classes = [Channel(start, [[Rule([], 1.0)]]) for start in (0.25, 2.0, 0.5)]
    reports = {
        "gap": verify(long_rule(bound=0.5)),
        "stumps": verify(stumps(21)),
        "lender": verify(lender()),
        "classes": verify(Ensemble(["x"], classes, classes=["low", "mid", "high"])),
        "audit": audit(long_rule(), folder / "needs.toml"),
    }
    for key, report in reports.items():
        report.save(folder / f"{key}.html")
    return {key: folder / f"{key}.html" for key in reports}


#: The elements that hide some of their content.
_CUT = """
const isCut = (element) => element.scrollHeight > element.clientHeight + 1 && element.clientHeight
  && getComputedStyle(element).overflowY !== "visible";
return [...document.querySelectorAll(arguments[0])].filter(isCut).map((element) => element.className);
"""


def test_a_counterexample_ends_at_its_fault_with_the_test_that_fails(opened, files):
    page = opened(files["gap"])
    page.click("#violated-rules_exhaustive button")
    assert page.texts("#progress strong") == ["Step 0 of 1"]
    page.type(RIGHT * 2)
    assert (page.texts("#progress strong"), page.view()["breadcrumb"][-1]) == (["The fault"], "t_stage_2")
    shown = page.text("#closeup .suspect")
    assert shown in ("r_2_14", "r_2_15")
    assert page.texts("#transitions .suspect button") == ["r_2_14", "r_2_15"]
    assert len(page.texts("#figure .node.suspect")) == 2  # though the figure folds the rules before them
    page.click("#transitions .suspect:last-child button")
    assert page.text("#closeup .aside") == "On the page t_ch_1/t_stage_2 (tree 2, score)"
    assert page.texts("#closeup .fails > :not(span)") == [
        'x."a rather long name 13" <= 0.5',
        'x."a rather long name 13" = 1.0',
    ]
    assert len(page.texts("#closeup .holds")) == 14
    assert page.run(_CUT, "#closeup *") == []
    assert page.is_in_sight("#closeup h3")
    assert page.is_in_sight("#closeup .fails")
    page.click("#previous")
    assert (page.view()["fired"], page.texts(".suspect")) == (["t_ch_1/t_stage_1/r_1_1"], [])


def test_arrow_keys_go_on_when_the_page_turns_under_the_focus(opened, files):
    page = opened(files["stumps"])
    page.click("[aria-label='Show t_act']")
    page.type(RIGHT * 4 + LEFT)
    assert page.view()["fired"] == ["t_ch_1/t_stage_3/r_3_1"]
    page.click("#fit")
    page.type(RIGHT)
    page.search("pages", "tree")
    page.type(LEFT)  # there it moves the caret
    assert page.view()["fired"] == ["t_ch_1/t_stage_4/r_4_1"]


def test_back_a_reload_and_a_link_lead_to_the_same_place(opened, files):
    page = opened(files["stumps"])
    page.click("#contents a:last-child")
    page.click("#next")
    page.type(RIGHT * 2)
    third, link = page.view(), page.run("return document.getElementById('link').hash")
    page.click("#breadcrumb li:nth-child(2) button")
    page.click("[aria-label='Show t_finalize']")
    chosen = page.view(), page.texts("#closeup h3")
    page.reload()
    assert (page.view(), page.texts("#closeup h3")) == chosen
    assert page.is_in_sight("#progress")
    page.go_back()
    assert page.view() == third
    page.browser.open("about:blank")
    assert opened(files["stumps"], link).view() == third
    page.click("details:has(#steps) summary")
    page.click("#steps tr:nth-child(5) a")
    page.browser.wait_for("progress.textContent.includes('r_5_1')")
    assert page.is_in_sight("#progress")


def test_an_address_that_names_nothing_opens_at_the_start(opened, files):
    page = opened(files["stumps"], "#run=%3Cb%3E&step=-x&page=__proto__&transition=%")
    assert (page.texts("#progress strong"), page.view()["breadcrumb"]) == (["Step 0 of 23"], ["s_GBDT"])


def test_a_tree_is_found_by_its_number(opened, files):
    page = opened(files["stumps"])
    for words, found in [("Tree 2", ["2"]), ("stage  21", ["21"]), ("tree 99", [])]:
        page.search("pages", words)
        assert page.texts("#pages tbody button") == [f"t_ch_1/t_stage_{number}" for number in found]


def test_the_overview_fits_the_first_screen_and_values_have_labels(opened, files):
    page = opened(files["lender"])
    assert page.is_in_sight("#overview")
    assert page.view()["places"][0][1].startswith("1`{age = 0.0, job = clerk, income = 0.0,")
    assert "placeholder" in page.text("#about")
    page = opened(files["classes"])
    page.click("#last")
    assert page.texts("#binding td") == [
        *("s1score for 'low'", "1.25", "s2score for 'mid'", "3.0", "s3score for 'high'", "1.5")
    ]
    assert page.text("#progress em").startswith("The run is complete, with the answer 'mid' in P_out.")


@pytest.mark.parametrize(("name", "place"), [("gap", "#run=terminates-1&step=fault"), ("audit", "")])
def test_nothing_is_wider_than_a_small_phone(opened, browser, files, name, place):
    browser.resize(320, 640)
    try:
        page = opened(files[name], place)
        page.run("for (const folded of document.querySelectorAll('details')) folded.open = true")
        assert page.run("const root = document.documentElement; return root.scrollWidth - root.clientWidth") == 0
    finally:
        browser.resize(*SCREEN)


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="pdftotext is not on the PATH")
def test_print_shows_what_the_screen_folds_away_even_without_the_script(browser, files, tmp_path):
    text = files["audit"].read_text("utf-8")
    (path := tmp_path / "bare.html").write_text(text[: text.rindex('<script type="module">')], "utf-8")
    browser.open(path.as_uri())
    printed = subprocess.run(["pdftotext", "-layout", "-", "-"], input=browser.pdf(), capture_output=True).stdout
    assert ["idle", "any", "number", "no"] in [line.split() for line in printed.decode().splitlines()]
