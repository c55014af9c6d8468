"""What a report says of its verdicts. It must claim no more than docs/verification.md does."""

from __future__ import annotations

from collections.abc import Iterator

from verification.counterexamples.verdicts import Verdicts
from verification.results.status import starting_values

_MEANINGS = {
    "rules_exclusive": "No two rules of a stage, nor two bindings of one rule, are enabled together.",
    "rules_exhaustive": "A stage that is reached has an enabled rule.",
    "one_rule_per_stage": "In every run each stage fires exactly one rule.",
    "stage_order": "The stages of a channel fire in one fixed order, all before its result appears.",
    "input_unchanged": "A rule that takes a token of the input's own record or product gets the input itself, apart "
    "from a sum that the token carries. Beyond that, a rule tests only copies of the input's parts, constants that it "
    "compares them with, control values not computed from them, and a score that its stage computes with or "
    "that decides the label.",
    "safe": "No place ever holds two tokens.",
    "terminates": "Every run ends, without an error, with exactly one token in the output place.",
    "deterministic": "All runs end, and in the same marking.",
    "matches_model": "Each stage adds what the model's tree adds, in the model's order and precision, and the answer "
    "is the model's.",
}

OF_REQUIREMENTS = (
    "Each is about this same net, and only about the inputs that its claim names. A proof trusts hcpn's search by "
    "branch and bound, for which there is no certificate. Each witness was checked against its question, and fired "
    "on the net."
)


def meaning(report: Verdicts, name: str) -> str:
    if name == "terminates" and report.output_place is None and report.scope == "initial marking":
        return "Every run ends, without an error, with one token in all, in a place that nothing takes from."
    return _MEANINGS[name]


def assumptions(report: Verdicts) -> Iterator[tuple[str, str]]:
    """What the verdicts cover and trust, as pairs of a heading and a text."""
    yield "Scope", _scope(report)
    yield (
        "Subject",
        "The verdicts are about the net as hcpn read or compiled it, under hcpn's firing rule, with IEEE 754 "
        "arithmetic. They say nothing of a model's accuracy, or of software that runs it.",
    )
    statuses = {verdict.status for verdict in report.properties}
    if "proved" in statuses:
        yield "Proved", f"The property holds in every order of steps. That trusts {prover(report)}."
        yield "Certificate", _certificate(report)
    if "violated" in statuses:
        yield "Violated", "Each counterexample was replayed with the plain firing rule, and showed the fault."
    if "unknown" in statuses:
        yield "Unknown", "The property was not checked to the end. It may hold, or it may not."
    if any(verdict.name == "matches_model" for verdict in report.properties):
        yield (
            "Model",
            "matches_model compares the net with the trees as hcpn read them, and so also trusts that reading. "
            "A comparison with the library's own predictions, where a note reports one, is a test and no proof.",
        )
    else:
        yield "Model", "No model was given, so nothing here says that the net computes what some model does."


def _scope(report: Verdicts) -> str:
    if report.scope == "initial marking":
        return "The net has no input place. The verdicts are about every run from its initial marking, and no other."
    if report.input_place is None:
        return "The question was about every input, but the check could not begin."
    return (
        f"Every input means every colour of the place {report.input_place}, as its one token, with all other places "
        f"marked as at the start{starting_values(report.fixed, len(report.fixed))}. For a real that is every double "
        "but NaN, infinities included, and the missing value where the colour set has one."
    )


def prover(report: Verdicts) -> str:
    """Name what a proved property trusts."""
    if report.scope == "initial marking":
        return "hcpn's search of the state space"
    used_z3 = any(verdict.ok and "z3" in verdict.method for verdict in report.properties)
    return "hcpn's prover" + " (with z3, where the method names it)" * used_z3


def _certificate(report: Verdicts) -> str:
    if report.certificate_obstacle:
        return f"There can be none: {report.certificate_obstacle}."
    return (
        "This file holds none. For the properties marked certifiable, the command hcpn certify writes a proof that a "
        "short program checks without hcpn."
    )
