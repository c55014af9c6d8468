"""An audit's page, read without a browser. Its witnesses are held against the pipeline's own predictions."""

import ast
import hashlib
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support.pipelines import applicants
from support.report_page import parsed, record_in
from support.reported import MARKUP, lender, stumps

import boosting
from boosting import Channel, Ensemble, Rule
from verification import Requirement, audit, compare, verify

NEEDS = """
threshold = 0.3
domain.age = { min = 18, max = 100, integer = true }
require = [
    { name = "Note", fair = "note" },
    { name = "Job", fair = "job" },
    { name = "Young", never = "refused", where = "age < 60" },
    { name = "Hurried", monotone = "debt", timeout = 0 },
    { name = "Range", score_range = true },
    { name = "Bounded", score_range = true, at_most = 0, domain.age.max = 50 },
    { name = "Steady", robust = "rows.csv", eps.age = 20 },
    { name = "Nearest", smallest_change = "rows.csv", scale.age = 1 },
    { name = "Why", reasons = "rows.csv" },
]
"""


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    folder = tmp_path_factory.mktemp("audit")
    applicants()[0].head(20).to_csv(folder / "rows.csv", index=False)
    (folder / "needs.toml").write_text(NEEDS)
    return audit(lender(), folder / "needs.toml")


@pytest.fixture(scope="module")
def path(result):
    result.save(path := result.file.path.with_name("audit.html"))
    return path


def words(element):
    return " ".join(" ".join(element.itertext()).split())


def article(path, result, name):
    return parsed(path).get_element_by_id(f"requirement-{result.requirements.index(result[name]) + 1}")


def test_the_headline_counts_requirements_and_no_figure_as_one(result, path):
    page = parsed(path)
    assert words(page.get_element_by_id("summary")) == (
        "Status ✗ violated Of 6 requirements: 4 violated, 1 unknown, 1 proved. "
        "The net is structurally sound, and is the model. Nothing else was asked."
    )
    listed = [words(item).split()[1:] for item in page.find_class("asked")[0]]
    assert listed == [
        *(["violated", name] for name in ("Job", "Young", "Bounded", "Steady")),
        *(["unknown", "Hurried"], ["proved", "Note"]),
        *(["measured", name] for name in ("Range", "Nearest", "Why")),
    ]
    for own in result.requirements:
        assert own.claim in article(path, result, own.name).text_content()
    assert result["Hurried"].answer.reason in words(article(path, result, "Hurried"))


def test_the_status_is_never_greener_than_the_worst_part(result, text_of):
    def overview(*names, structure=result.structure):
        text = text_of(replace(result, requirements=tuple(map(result.__getitem__, names)), structure=structure))
        return " ".join(text("overview").split())

    assert overview("Note").startswith("Status ✓ proved The requirement is proved.")
    assert "None is a check of monotonicity or robustness." in overview("Note")
    assert overview("Note", "Hurried").startswith("Status ? unknown")
    assert overview("Range", "Bounded").startswith("Status ✗ violated Of 1 requirement: 1 violated.")
    assert "Nothing was required of its decisions." in overview("Range")
    faulty = verify(stumps(1, gap_at=1))
    assert overview("Note", structure=faulty).startswith("Status ✗ violated The net has a structural fault.")


def test_every_table_gives_what_the_pipeline_gives_for_the_values_in_it(path):
    tables = parsed(path).find_class("witness")
    assert len(tables) > 8
    for table in tables:
        for column in range(1, len(table[0][0])):
            cells = {row[0].text: row[column].text_content() for row in table[1]}
            values = {name: np.nan if text == "missing" else ast.literal_eval(text) for name, text in cells.items()}
            row = pd.DataFrame([values | {"note": "", "rooms": 1}], dtype=object)[list(applicants()[0])]
            chance = lender().predict_proba(row)[0, 1]
            assert values["The net gives"] == ("refused" if chance >= 0.3 else "granted")
            assert values.get("Probability of 'refused'", chance) == pytest.approx(chance, rel=1e-12)


def test_the_values_that_differ_or_matter_are_marked(result, path):
    def marked(name):
        return [row[0].text for row in article(path, result, name).find_class("witness")[0].find_class("marked")]

    assert (marked("Job"), marked("Steady")) == (["job"], ["age"])
    assert "age" in marked("Young")
    assert set(marked("Why")) == set(result["Why"].answer[0].features)
    assert f"Row {result['Steady'].failing_rows[0]} " in words(article(path, result, "Steady"))


def test_a_comparison_shows_both_answers_and_a_column_that_only_the_old_version_reads(result, tmp_path):
    old = Ensemble(["rooms"], [Channel(0.0, [[Rule([("rooms", "<", 9)], -9.0), Rule([("rooms", ">=", 9)], 9.0)]])])
    answer = compare(replace(old, classes=["granted", "refused"]), result.structure.net)
    own = Requirement("Same", answer.status, answer._question.statement, answer)
    replace(result, requirements=(own,)).save(tmp_path / "audit.html")
    rows = {row[0].text: row[1:] for row in parsed(tmp_path / "audit.html").find_class("witness")[0][1]}
    shown = [[ast.literal_eval(cell.text_content()) for cell in rows[name]] for name in ("Old and new give", "rooms")]
    assert {(labels[0], rooms >= 9) for labels, rooms in zip(*shown, strict=True)} == {
        ("granted", False),
        ("refused", True),
    }


def test_the_domain_the_threshold_and_the_hashes_are_stated(result, path):
    page = parsed(path)
    assert "age is a whole number from 18 to 100" in words(page.get_element_by_id("domain"))
    assert "In the domain, age is at most 50." in words(article(path, result, "Bounded"))
    assert "at least 0.3" in words(page.get_element_by_id("overview"))
    for name in ("needs.toml", "rows.csv"):
        digest = hashlib.sha256(path.with_name(name).read_bytes()).hexdigest()
        assert digest in words(page.get_element_by_id("provenance"))
    assert path.parent.name not in path.read_text("utf-8")


def test_the_record_only_adds_the_audit_and_hides_no_rows_of_data(result, path, tmp_path):
    result.structure.save(tmp_path / "plain.html")
    record, whole = record_in(path), json.loads(json.dumps(result.to_dict()))
    added = record.pop("audit")
    assert record == record_in(tmp_path / "plain.html")
    assert (added["status"], added["requirements"][1]) == ("violated", whole["requirements"][1])
    assert added["requirements"][6]["failing_rows"] == list(result["Steady"].failing_rows)
    assert repr(float(applicants()[0].income[19])) not in path.read_text("utf-8")
    audit(lender(), result.file.path).save(tmp_path / "again.html")
    assert (tmp_path / "again.html").read_bytes() == path.read_bytes()


def test_markup_in_requirements_features_and_labels_stays_text(tmp_path):
    feature, name = MARKUP[0], "".join(MARKUP)
    stump = [Rule([(feature, "<", 1.0)], -1.0), Rule([(feature, ">=", 1.0)], 1.0)]
    model = Ensemble([feature], [Channel(0.0, [stump])], classes=MARKUP[1:3], categories={feature: MARKUP[3:5]})
    needs = tmp_path / "<b>.toml"
    needs.write_text(f"[[require]]\nname = {json.dumps(name)}\nfair = {json.dumps(feature)}")
    audit(boosting.to_net(model), needs).save(tmp_path / "audit.html")
    page = parsed(tmp_path / "audit.html")
    assert (len(page.xpath("//script")), page.xpath("//img | //b | //comment()")) == (3, [])
    assert page.xpath("//h3/bdi/text()") == [name.replace("\u2028", "\\u2028")]
    (marked,) = page.find_class("marked")
    assert {cell.text_content() for cell in marked} == {feature, *map(repr, MARKUP[3:5])}
