"""The parts of the document that need no script."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any
from xml.etree.ElementTree import Element

from hcpn.support.wording import counted
from verification.counterexamples.evidence import Counterexample
from verification.counterexamples.verdicts import Verdict, Verdicts
from verification.report.html import glossary
from verification.report.html.markup import Content, facts, tag
from verification.report.text import certifiability, input_items, scope_text, step_items
from verification.results.status import Status, qualified

_SIGNS: dict[Status, str] = {"proved": "✓", "violated": "✗", "unknown": "?"}
#: A longer list is folded.
_MOST_LISTED = 12
_MOST_DEAD_RULES = 1000


def overview(report: Verdicts) -> Iterator[Element]:
    yield tag(
        "div",
        facts([("Scope", scope_text(report)), ("Status", _badge(report.status))]),
        tag("p", glossary.summary(report)),
        id="overview",
        class_=report.status,
    )
    if report.warnings:
        about = tag(
            "p", tag("strong", "Reading the net's file gave warnings."), " The verdicts are about the net as read."
        )
        yield tag("div", about, tag("ul", *(tag("li", warning) for warning in report.warnings)), id="warnings")


def verdicts(report: Verdicts) -> Iterator[Element]:
    columns = ("Property", "Status", "Claim", "Method", "Certificate")
    head = tag("tr", *(tag("th", name, scope="col") for name in columns))
    rows = (_verdict_row(report, verdict) for verdict in report.properties)
    yield tag("table", tag("thead", head), tag("tbody", *rows), class_="verdicts")
    if any(verdict.name == "stage_order" for verdict in report.properties):
        terms = (
            "A stage is an instance of a module that lies below the top and has none below it: in a compiled model, "
            "one tree. Its transitions are its rules, and the instance above it is its channel."
        )
        yield tag("p", terms, class_="aside")


def counterexamples(report: Verdicts) -> Iterator[Element]:
    violations = {verdict.name: verdict.counterexample for verdict in report.properties if verdict.counterexample}
    if violations:
        articles = (_counterexample(report, *violation) for violation in violations.items())
        yield tag("section", tag("h2", "Counterexamples"), *articles, id="counterexamples")


def assumptions(report: Verdicts) -> Iterator[Element]:
    yield facts(glossary.assumptions(report))
    if report.notes:
        yield tag("h3", "Notes")
        yield tag("ul", *(tag("li", note) for note in report.notes), id="notes")
    if dead := report.dead_rules:
        yield tag("h3", "Dead rules")
        yield tag("p", f"No input enables {counted(len(dead), 'rule')}. That is no failure, and there may be others.")
        rest = [f"and {len(dead) - _MOST_DEAD_RULES:,} more in the record"] if len(dead) > _MOST_DEAD_RULES else []
        yield tag("div", _listed([*dead[:_MOST_DEAD_RULES], *rest], counted(len(dead), "rule")), id="dead-rules")


def provenance(report: Verdicts, record: Mapping[str, Any]) -> Iterator[Element]:
    flat = report.net.flat
    sizes = {"page": len(flat.instances), "place": len(flat.places), "transition": flat.transition_count}
    rows: list[tuple[str, Content]] = []
    for label, source in (("File", record["file"]), ("Model file", record["model_file"])):
        if source:
            rows += [(label, source["name"]), (f"{label} SHA-256", tag("code", source["sha256"]))]
    rows.append(("Net", ", ".join(counted(count, noun) for noun, count in sizes.items())))
    codes = {
        "Net SHA-256": record["net_sha256"],
        "Model SHA-256": record["model_sha256"],
        "Input place": report.input_place,
        "Output place": report.output_place,
    }
    rows += [(label, tag("code", text)) for label, text in codes.items() if text]
    options = (f"{name} = {value}" for name, value in record["options"].items() if value is not None)
    rows.append(("Options", ", ".join(options)))
    rows.append(("Versions", ", ".join(f"{name} {number}" for name, number in record["versions"].items())))
    yield facts(rows)


def _verdict_row(report: Verdicts, verdict: Verdict) -> Element:
    claim: list[Content] = [qualified(glossary.meaning(report, verdict.name), verdict.status)]
    if verdict.reason:
        claim.append(tag("p", tag("strong", "Why unknown: "), verdict.reason, class_="reason"))
    if verdict.counterexample:
        claim.append(tag("p", tag("a", "See the counterexample", href=f"#violated-{verdict.name}")))
    return tag(
        "tr",
        tag("th", tag("code", verdict.name), scope="row"),
        tag("td", _badge(verdict.status)),
        tag("td", *claim),
        tag("td", verdict.method),
        tag("td", certifiability(verdict)),
    )


def _counterexample(report: Verdicts, name: str, found: Counterexample) -> Element:
    rows: list[tuple[str, Content]] = [("Fault", found.message)]
    if found.rules:
        rows.append(("Look at", _listed(found.rules, counted(len(found.rules), "transition"))))
    shown: list[str] = []
    for number, run in enumerate(found.runs, start=1):
        if (items := input_items(report.net, found, run)) != shown:
            rows.append(("Input", _listed(items, counted(len(items), "feature"))))
            shown = items
        button = tag("button", "Step through", type="button", hidden="", data_run=f"{name}-{number}")
        steps = tag("div", tag("code", " → ".join(step_items(run))), " ", button)
        rows.append((f"Run {number}" if len(found.runs) > 1 else "Run", steps))
    heading = tag("h3", tag("code", name), " is violated")
    return tag("article", heading, facts(rows), id=f"violated-{name}")


def _listed(items: Sequence[str], summary: str) -> Element:
    listing = tag("ul", *(tag("li", tag("code", item)) for item in items), class_="inline")
    return listing if len(items) <= _MOST_LISTED else tag("details", tag("summary", summary), listing)


def _badge(status: Status) -> Element:
    return tag("span", tag("span", _SIGNS[status], aria_hidden="true"), f" {status}", class_=f"badge {status}")
