"""The verdict on one property, with its counterexample, and the verdicts on a whole net."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from hcpn import Net, NetError
from verification.counterexamples.evidence import Counterexample
from verification.results.documents import if_any, versioned
from verification.results.status import Result, Status, overall

Scope: TypeAlias = Literal["all inputs", "initial marking"]

NO_OUTPUT = "no single output place was found: name it with output_place (--output-place)"


@dataclass(frozen=True)
class Verdict(Result):
    """One property's status. A violation has a counterexample, and an unknown has a reason.

    >>> from boosting import Channel, Ensemble, Rule
    >>> from verification import verify
    >>> rules = [Rule([("age", "<=", 64)], -1.0), Rule([("age", ">=", 65)], 1.0)]
    >>> report = verify(Ensemble(["age"], [Channel(0.0, [rules])]))
    >>> report["rules_exclusive"].status, report["rules_exclusive"].method
    ('proved', 'guard index')
    """

    name: str
    status: Status
    method: str
    counterexample: Counterexample | None = None
    reason: str | None = None
    #: Whether `certify` can give a proof of it that is checked without hcpn.
    certifiable: bool = False

    def to_dict(self) -> dict[str, Any]:
        """The verdict in the types of JSON."""
        counterexample = self.counterexample and self.counterexample.to_dict()
        summary = {"name": self.name, "status": self.status, "method": self.method}
        return {**summary, "counterexample": counterexample, "reason": self.reason, "certifiable": self.certifiable}


@dataclass(frozen=True, repr=False)
class Verdicts(Result):
    """What the prover or a state space found out about a net. A `Report` adds the ways to show and save it."""

    scope: Scope
    properties: tuple[Verdict, ...]
    net: Net = field(compare=False)
    input_place: str | None = None
    output_place: str | None = None
    #: Rules that no input enables. They are no failure.
    dead_rules: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    #: What the proof takes from the initial marking and does not vary: each value as CPN ML, by name.
    fixed: Mapping[str, str] = field(default_factory=dict, hash=False, kw_only=True)
    #: Why the net has no certificate. None if it can have one.
    certificate_obstacle: str | None = field(default=None, kw_only=True)

    @property
    def status(self) -> Status:
        """`violated` if any property is, and `proved` only if all are."""
        return overall(verdict.status for verdict in self.properties)

    @property
    def warnings(self) -> tuple[str, ...]:
        """The warnings that reading the net's file gave."""
        return self.net.warnings

    def __getitem__(self, name: str) -> Verdict:
        for verdict in self.properties:
            if verdict.name == name:
                return verdict
        raise NetError(f"the report has no property {name!r}; it has {', '.join(v.name for v in self.properties)}")

    __iter__ = None

    def to_dict(self) -> dict[str, Any]:
        """The report in the types of JSON."""
        content = {
            "scope": self.scope,
            "status": self.status,
            "input_place": self.input_place,
            "output_place": self.output_place,
            "properties": [verdict.to_dict() for verdict in self.properties],
            "dead_rules": list(self.dead_rules),
            "notes": list(self.notes),
            "certificate_obstacle": self.certificate_obstacle,
        }
        return versioned(content | if_any(fixed=dict(self.fixed), warnings=self.warnings))
