"""An audit's requirements, each with its claim, its verdict and its witnesses."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element

from boosting.compiler.signature import Features
from hcpn.support.wording import counted
from verification.regions.answers import RegionAnswer, RowAnswers
from verification.report.audit_verdicts import AuditVerdicts, Requirement
from verification.report.html.markup import Content, badge, facts, tag
from verification.report.html.witnesses import witness_tables

_ROWS_SHOWN = 3
#: How the lines start in which an answer lists the values of an example.
_IN_THE_TABLES = ("at ", "or, in round numbers")


def requirements(audit: AuditVerdicts) -> Iterator[Element]:
    features = Features.of(audit.structure.net)
    for position, own in enumerate(audit.requirements):
        heading = tag("h3", verdict_badge(own), " ", tag("bdi", own.name))
        yield tag("article", heading, facts(_facts(audit, own, features)), id=anchor(position), class_=own._verdict)


def anchor(position: int) -> str:
    return f"requirement-{position + 1}"


def verdict_badge(requirement: Requirement) -> Element:
    """Return the badge of a requirement. An exact figure that has no limit must not look like a requirement met."""
    if requirement._verdict == "measured":
        return tag("span", tag("span", "=", aria_hidden="true"), " measured", class_="badge measured")
    return badge(requirement.status)


def _facts(audit: AuditVerdicts, own: Requirement, features: Features) -> Iterator[tuple[str, Content]]:
    answer, question = own.answer, own.answer.question
    # The domain is stated once, unless this requirement has its own.
    is_shared = question.get("domain", {}) == dict(audit.domain)
    notes = [note for note in answer._question.notes if not (is_shared and note.startswith("In the domain, "))]
    notes += ["No limit was set, so nothing is required of this."] * own.is_figure
    claim = tag("div", f"{own.claim.removesuffix('.')}.", tag("p", " ".join(notes), class_="aside"))
    yield "Figure" if own.is_figure else "Claim", claim
    if own.file:
        yield "File", tag("div", own.file.path.name, tag("small", "SHA-256 ", tag("code", own.file.sha256)))
    if isinstance(answer, RowAnswers):
        yield from _rows(own, answer, features)
    elif evidence := _evidence(answer, features):
        yield (
            "Witness" if own.status == "violated" else "Why" if own.status == "unknown" else "Found",
            tag("div", *evidence),
        )


def _rows(own: Requirement, answers: RowAnswers[Any], features: Features) -> Iterator[tuple[str, Content]]:
    shown = (own.failing_rows or range(len(answers) * own.is_figure))[:_ROWS_SHOWN]
    settled = len(answers) - len(own.failing_rows)
    proved = f"{settled:,} of {counted(len(answers), 'row')} {'measured' if own.is_figure else 'proved'}."
    shares = [
        f"{name.replace('_', ' ').capitalize()} {share:.2%}."
        for name, share in answers._accuracies().items()
        if share is not None
    ]
    which = f"the first {len(shown)} of the {'others' if own.failing_rows else 'rows'}"
    is_cut = 0 < len(shown) < (len(own.failing_rows) or len(answers))
    yield "Rows", " ".join([proved, *shares, *[f"Here are {which}, numbered from 0."] * is_cut])
    for number in shown:
        wrong = [tag("p", "The net does not give the row its true label.")] if answers._is_wrong(number) else []
        yield f"Row {number}", tag("div", *wrong, *_evidence(answers[number], features))


def _evidence(answer: RegionAnswer, features: Features) -> list[Element]:
    """Return what an answer says beside its examples, and then those as tables."""
    shared = RegionAnswer._lines(answer)
    own = [line for line in answer._lines() if line not in shared and not line.lstrip().startswith(_IN_THE_TABLES)]
    lines = [*filter(None, [answer.reason]), *own]
    paragraphs = (tag("p", line.strip(), class_="detail" * line.startswith("    ")) for line in lines)
    return [*paragraphs, *witness_tables(answer, features)]
