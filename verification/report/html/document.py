"""The whole file: the template, filled with the sections, the data, the style and the script."""

from __future__ import annotations

import base64
import hashlib
import json
import zlib
from importlib.resources import files
from string import Template

from hcpn.support.collector import paused_collector
from verification.counterexamples.evidence import features_of
from verification.counterexamples.verdicts import Verdicts
from verification.report.audit_verdicts import AuditVerdicts
from verification.report.html import inputs, sections
from verification.report.html.captions import Captions
from verification.report.html.counterexamples import counterexamples
from verification.report.html.faults import Faults, faults_of
from verification.report.html.figures import figures_data
from verification.report.html.markup import script_json, serialised, tag
from verification.report.html.overview import overview
from verification.report.html.pages import net_data
from verification.report.html.record import record_of
from verification.report.html.requirements import requirements
from verification.report.html.runs import runs_data
from verification.report.html.texts import Texts
from verification.results.provenance import Provenance

#: Joined into one script, each after those that it uses.
_SCRIPTS = "elements unpack listing tokens figure closeup playback address tables viewer controls"


@paused_collector()
def document(report: Verdicts, provenance: Provenance, audit: AuditVerdicts | None = None) -> str:
    """Return the page of a report. With an audit, the report is its structure."""
    record, faults, texts = record_of(report, provenance, audit), faults_of(report), Texts(report.net)
    features = features_of(report.net, report.input_place)
    heading = "Verification report" if audit is None else "Audit report"
    subject = record["file"]["name"] if record["file"] else report.net.tops[0].name
    parts = {
        "requirements": ("Requirements", () if audit is None else requirements(audit)),
        "verdicts": ("Properties of the net", sections.verdicts(report)),
        "counterexamples": ("Counterexamples", counterexamples(report, faults, texts.printer)),
        "features": ("Features", inputs.feature_table(features) if features else ()),
        "domain": ("Domain", () if audit is None else inputs.domain(audit)),
        "assumptions": ("Assumptions", sections.assumptions(report, audit is not None)),
        "provenance": ("What was verified", sections.provenance(report, record)),
    }
    filled = {key: (title, own) for key, (title, content) in parts.items() if (own := list(content))}
    style, script = _asset("report.css"), "\n".join(_asset(f"{name}.js") for name in _SCRIPTS.split())
    return Template(_asset("report.html")).substitute(
        style=style,
        style_hash=_hash(style),
        script=script,
        script_hash=_hash(script),
        title=serialised([tag("title", f"{heading}: {subject}")]),
        header=serialised([tag("h1", heading), tag("p", subject, id="subject"), *overview(report, features, audit)]),
        contents=serialised(tag("a", title, href=f"#{key}") for key, (title, _) in filled.items()),
        sections=serialised(tag("section", tag("h2", title), *own, id=key) for key, (title, own) in filled.items()),
        record=script_json(record),
        viewer_data=_viewer_data(report, faults, texts),
    )


def _viewer_data(report: Verdicts, faults: Faults, texts: Texts) -> str:
    captions = Captions(report, texts.printer)
    data = net_data(report.net, texts, captions) | runs_data(report, faults, texts, captions)
    data |= {"figures": figures_data(report.net, faults), "texts": texts.listed()}
    return base64.b64encode(zlib.compress(json.dumps(data, separators=(",", ":")).encode())).decode()


def _asset(name: str) -> str:
    return files("verification.report.html").joinpath(name).read_text("utf-8")


def _hash(source: str) -> str:
    """How the content security policy names the one style and the one script that it allows."""
    return base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
