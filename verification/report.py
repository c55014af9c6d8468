"""The result of `verify`."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from hcpn import Net, NetError, __version__
from hcpn.flattening import abridged
from verification.evidence import Counterexample, Run

Status: TypeAlias = Literal["proved", "violated", "unknown"]
Scope: TypeAlias = Literal["all inputs", "initial marking"]

#: The version of `Report.to_dict`. Keys may be added within a version; none changes its meaning.
FORMAT_VERSION = 1

_STEPS_SHOWN = 6


@dataclass(frozen=True)
class Verdict:
    """One property's status. A violation has a counterexample, and an unknown has a reason."""

    name: str
    status: Status
    method: str
    counterexample: Counterexample | None = None
    reason: str | None = None

    @property
    def ok(self) -> bool:
        return self.status == "proved"

    def __bool__(self) -> bool:
        return self.ok

    def to_dict(self) -> dict[str, Any]:
        counterexample = self.counterexample and self.counterexample.to_dict()
        summary = {"name": self.name, "status": self.status, "method": self.method}
        return {**summary, "counterexample": counterexample, "reason": self.reason}


@dataclass(frozen=True, repr=False)
class Report:
    """The verdicts on a net. It is true only if all are proved; `report["safe"]` is one of them."""

    scope: Scope
    properties: tuple[Verdict, ...]
    net: Net = field(compare=False)
    #: Rules that no input enables. They are no failure.
    dead_rules: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def status(self) -> Status:
        statuses = {verdict.status for verdict in self.properties}
        return "violated" if "violated" in statuses else "proved" if statuses == {"proved"} else "unknown"

    @property
    def ok(self) -> bool:
        return self.status == "proved"

    def __bool__(self) -> bool:
        return self.ok

    def __getitem__(self, name: str) -> Verdict:
        for verdict in self.properties:
            if verdict.name == name:
                return verdict
        raise NetError(f"the report has no property {name!r}; it has {', '.join(v.name for v in self.properties)}")

    __iter__ = None

    def to_dict(self) -> dict[str, Any]:
        """The report in the types of JSON."""
        return {
            "format_version": FORMAT_VERSION,
            "hcpn_version": __version__,
            "scope": self.scope,
            "status": self.status,
            "properties": [verdict.to_dict() for verdict in self.properties],
            "dead_rules": list(self.dead_rules),
            "notes": list(self.notes),
        }

    def __repr__(self) -> str:
        lines = [f"Scope: {self.scope}", f"Status: {self.status}", ""]
        width = max(len(verdict.name) for verdict in self.properties)
        lines += [f"  {verdict.status:<8}  {verdict.name:<{width}}  {verdict.method}" for verdict in self.properties]
        reasons: dict[str, list[str]] = {}
        for verdict in self.properties:
            if verdict.counterexample:
                lines += ["", *_explanation(verdict.name, verdict.counterexample)]
            elif verdict.reason:
                reasons.setdefault(verdict.reason, []).append(verdict.name)
        for reason, names in reasons.items():
            lines += ["", f"Unknown: {', '.join(names)}", f"  {reason}"]
        dead = [f"No input enables {abridged(self.dead_rules)}; that is no failure."] if self.dead_rules else []
        return "\n".join([*lines, *([""] if dead or self.notes else []), *dead, *self.notes])


def _explanation(name: str, counterexample: Counterexample) -> list[str]:
    lines = [f"Violated: {name}", f"  {counterexample.message}"]
    if counterexample.rules:
        lines.append(f"  rules: {abridged(counterexample.rules)}")
    shown = None
    for number, run in enumerate(counterexample.runs, start=1):
        value = counterexample.input_of(run)
        if value != shown:
            text = ", ".join(f"{k} = {v!r}" for k, v in value.items()) if isinstance(value, dict) else repr(value)
            lines.append(f"  input: {text}")
            shown = value
        lines.append(f"  run{f' {number}' if len(counterexample.runs) > 1 else ''}: {_sequence(run)}")
    return lines


def _sequence(run: Run) -> str:
    names = [step.transition for step in run.steps]
    stem, loop = (names, []) if run.loop_start is None else (names[: run.loop_start], names[run.loop_start :])
    parts = [_shortened(stem)] * bool(stem) + [f"for ever ({_shortened(loop)})"] * bool(loop)
    return " -> ".join(parts) or "no step; this is the initial marking"


def _shortened(names: list[str]) -> str:
    if len(names) > _STEPS_SHOWN:
        names = [*names[:2], f"({len(names) - 5:,} more)", *names[-3:]]
    return " -> ".join(names)
