"""The verdicts on the net's own properties, what they assume, and what was verified."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any
from xml.etree.ElementTree import Element

from hcpn.support.wording import counted
from verification.counterexamples.verdicts import Verdict, Verdicts
from verification.report.html import glossary
from verification.report.html.markup import Content, badge, facts, listed, table, tag
from verification.report.text import certifiability
from verification.results.status import qualified

_MOST_DEAD_RULES = 1000


def verdicts(report: Verdicts) -> Iterator[Element]:
    columns = ("Property", "Status", "Claim", "Method", "Certificate")
    yield table(columns, (_verdict_row(report, verdict) for verdict in report.properties), "verdicts")
    if any(verdict.name == "stage_order" for verdict in report.properties):
        terms = (
            "A stage is an instance of a module that lies below the top and has none below it: in a compiled model, "
            "one tree. Its transitions are its rules, and the instance above it is its channel."
        )
        yield tag("p", terms, class_="aside")


def assumptions(report: Verdicts, is_audited: bool) -> Iterator[Element]:
    yield facts([*glossary.assumptions(report), *[("Requirements", glossary.OF_REQUIREMENTS)] * is_audited])
    if report.notes:
        yield tag("h3", "Notes")
        yield tag("ul", *(tag("li", note) for note in report.notes), id="notes")
    if dead := report.dead_rules:
        yield tag("h3", "Dead rules")
        yield tag("p", f"No input enables {counted(len(dead), 'rule')}. That is no failure, and there may be others.")
        rest = [f"and {len(dead) - _MOST_DEAD_RULES:,} more in the record"] if len(dead) > _MOST_DEAD_RULES else []
        yield tag("div", listed([*dead[:_MOST_DEAD_RULES], *rest], counted(len(dead), "rule")), id="dead-rules")


def provenance(report: Verdicts, record: Mapping[str, Any]) -> Iterator[Element]:
    flat = report.net.flat
    sizes = {"page": len(flat.instances), "place": len(flat.places), "transition": flat.transition_count}
    rows: list[tuple[str, Content]] = []
    for label, source in _files(record):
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
    about = (
        "A file's SHA-256 is that of its bytes. Those of the net and the model are of their content as hcpn holds it, "
        "the net's initial marking included. The element hcpn-report of this file holds the record as JSON."
    )
    yield tag("p", about, class_="aside")


def _files(record: Mapping[str, Any]) -> list[tuple[str, Mapping[str, str]]]:
    files = [("File", record["file"]), ("Model file", record["model_file"])]
    if audit := record.get("audit"):
        named = {own["file"]["sha256"]: own["file"] for own in audit["requirements"] if own["file"]}
        files += [("Requirements", audit["requirements_file"]), *(("Other file", own) for own in named.values())]
    return [(label, source) for label, source in files if source]


def _verdict_row(report: Verdicts, verdict: Verdict) -> Element:
    claim: list[Content] = [qualified(glossary.meaning(report, verdict.name), verdict.status)]
    if verdict.reason:
        claim.append(tag("p", tag("strong", "Why unknown: "), verdict.reason, class_="reason"))
    if verdict.counterexample:
        claim.append(tag("p", tag("a", "See the counterexample", href=f"#violated-{verdict.name}")))
    return tag(
        "tr",
        tag("th", tag("code", verdict.name), scope="row"),
        tag("td", badge(verdict.status)),
        tag("td", *claim),
        tag("td", verdict.method),
        tag("td", certifiability(verdict)),
    )
