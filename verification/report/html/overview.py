"""The first screen: the status, what was and was not asked, what the verdicts trust, and the features."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element

from boosting.compiler.signature import Features
from hcpn.support.wording import abridged, counted
from verification.conformance.matching import MATCHES_MODEL
from verification.counterexamples.verdicts import Verdicts
from verification.report.audit_verdicts import AuditVerdicts, Requirement
from verification.report.html import glossary, inputs
from verification.report.html.markup import MOST_LISTED, Content, badge, facts, tag
from verification.report.html.requirements import anchor, verdict_badge
from verification.report.text import WORST_FIRST, scope_text, status_counts
from verification.results.status import starting_values

#: What a reader might take for granted, by the questions that ask it.
_EXPECTED = {"fairness": {"fair"}, "monotonicity": {"monotone"}, "robustness": {"robust", "smallest_change"}}


def overview(report: Verdicts, features: Features | None, audit: AuditVerdicts | None) -> Iterator[Element]:
    rows: list[tuple[str, Content | None]]
    if audit is None:
        status, scope, headline = report.status, [("Scope", scope_text(report))], _headline(report)
        rows = [("Asked", _asked(report)), ("Not asked", _not_asked(report))]
    else:
        status, scope, headline = audit.status, [], _audit_headline(audit)
        asked = _requirement_list(audit.requirements)
        rows = [("Asked", asked), ("Also asked", _asked(report)), ("Not asked", _not_required(audit))]
    rows += [
        ("Trusts", _trusted(report, audit is not None)),
        ("Features", inputs.features_text(features) if features else None),
        ("Answer", inputs.answer_text(report.net) if features else None),
        ("Domain", None if audit is None else _domain(audit)),
    ]
    sentences = tag("p", *(tag("span", f"{sentence} ") for sentence in headline), id="headline")
    top = tag("div", facts([*scope, ("Status", badge(status))]), sentences, id="summary")
    yield tag("div", top, facts((name, own) for name, own in rows if own is not None), id="overview", class_=status)
    if report.warnings:
        about = tag("p", tag("strong", "Reading the net gave warnings."), " The verdicts are about the net as read.")
        yield tag("div", about, tag("ul", *(tag("li", warning) for warning in report.warnings)), id="warnings")


def _has_model(report: Verdicts) -> bool:
    return any(verdict.name == MATCHES_MODEL for verdict in report.properties)


def _headline(report: Verdicts) -> list[str]:
    if report.scope == "all inputs":
        return [_structure(report), "Nothing was asked about what it decides."]
    # It is no fault in a protocol, say, that it never ends.
    refuted = abridged(verdict.name for verdict in report.properties if verdict.status == "violated")
    outcomes = {"proved": "All that was asked holds.", "violated": f"Refuted: {refuted}.", "unknown": "Undecided."}
    return [outcomes[report.status], "Nothing was asked about what the net is for."]


def _structure(report: Verdicts) -> str:
    statuses = {verdict.status for verdict in report.properties if verdict.name != MATCHES_MODEL}
    if "violated" in statuses:
        return "The net has a structural fault."
    model = report[MATCHES_MODEL].status if _has_model(report) else None
    if statuses != {"proved"}:
        return "The net is not the model." if model == "violated" else "The net's structure is undecided."
    ends = {
        "proved": ", and is the model",
        "violated": ", but is not the model",
        "unknown": ", but may not be the model",
    }
    return f"The net is structurally sound{ends[model] if model else ''}."


def _asked(report: Verdicts) -> str:
    if report.scope == "initial marking":
        question = "Whether the net is safe, and every run from its initial marking ends, in one and the same marking."
        extent = "from the initial marking, and from no other"
    else:
        of_model = ", which is the model's" * _has_model(report)
        question = f"Whether every input fires exactly one rule of each stage, and gets exactly one answer{of_model}."
        extent = f"for every input{starting_values(report.fixed)}"
    total, counts = len(report.properties), status_counts(verdict.status for verdict in report.properties)
    outcome = f"All {total} properties are proved {extent}" if report.ok else f"Of {total} properties: {counts}"
    return f"{question} {outcome}."


def _not_asked(report: Verdicts) -> Content:
    if report.scope == "initial marking":
        return tag(
            "span", "Whether the net does what it is meant to. ", tag("code", "hcpn check"), " asks such things."
        )
    of_model = "" if _has_model(report) else " No model was given, so nothing says that the net is one."
    text = "Whether its decisions are fair, monotone or robust: "
    return tag("span", text, tag("code", "hcpn audit"), f" asks that. Nor whether they are accurate.{of_model}")


def _trusted(report: Verdicts, is_audited: bool) -> str:
    parts = [glossary.prover(report), *["its search of regions"] * is_audited, "its firing rule"]
    parts.append("its reading of the model" if _has_model(report) else "its reading of the net")
    return f"{', '.join(parts[:-1])} and {parts[-1]}. No software that runs the model or the net was checked."


def _audit_headline(audit: AuditVerdicts) -> list[str]:
    required = [own for own in audit.requirements if not own.is_figure]
    if not required:
        verdicts = "Nothing was required of its decisions."
    elif all(required):
        verdicts = f"All {len(required):,} requirements are proved." if required[1:] else "The requirement is proved."
    else:
        verdicts = f"Of {counted(len(required), 'requirement')}: {status_counts(own.status for own in required)}."
    parts = [verdicts, _structure(audit.structure)]
    return [*(parts if audit.structure.ok else parts[::-1]), "Nothing else was asked."]


def _requirement_list(requirements: Sequence[Requirement]) -> Element:
    """List the requirements, the worst first."""
    ranked = sorted(enumerate(requirements), key=lambda each: (WORST_FIRST.index(each[1].status), each[1].is_figure))
    items = [
        tag("li", verdict_badge(own), " ", tag("a", own.name, href=f"#{anchor(position)}"))
        for position, own in ranked[:MOST_LISTED]
    ]
    rest = [tag("li", f"and {len(ranked) - MOST_LISTED:,} more, below")] * (len(ranked) > MOST_LISTED)
    return tag("ul", *items, *rest, class_="asked")


def _not_required(audit: AuditVerdicts) -> str:
    asked = {own.answer.question["name"] for own in audit.requirements if not own.is_figure}
    absent = " or ".join(topic for topic, questions in _EXPECTED.items() if not questions & asked)
    text = "Anything that these requirements do not say, such as how accurate it is on new data."
    return f"{text} None is a check of {absent}." if absent else text


def _domain(audit: AuditVerdicts) -> Content:
    if not audit._limits:
        return "None is shared, so a requirement covers every value unless it says otherwise."
    return tag(
        "span", tag("a", "It limits", href="#domain"), f" {abridged(audit.domain)}. Inputs outside it are not covered."
    )
