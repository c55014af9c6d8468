"""Which of a report's verdicts a certificate can cover."""

from __future__ import annotations

from dataclasses import replace

from hcpn.stages.roles import Roles
from hcpn.support.budget import Undecided
from verification.certificate.shape import Shape, shape_of
from verification.counterexamples.verdicts import Verdicts
from verification.proof.prover import NET_PROPERTIES, STAGE_PROPERTIES

#: A certificate proves all of these, or none.
_CERTIFIED = STAGE_PROPERTIES.keys() | NET_PROPERTIES.keys()


def missing_role(roles: Roles) -> str | None:
    """What makes a net no classifier at all, so that its verdicts have no bearing on a certificate."""
    lacks_input = roles.input.place is None and not roles.input.doubt
    lacking = "input place" if lacks_input else None if roles.channels else "stages"
    return lacking and f"the net has no {lacking}, so it is not shaped like the net of a model"


def certifiable_shape(verdicts: Verdicts) -> Shape:
    """`Undecided` says why the net has no certificate."""
    is_proved = all(verdict.ok for verdict in verdicts.properties if verdict.name in _CERTIFIED)
    if not (is_proved and verdicts.input_place and verdicts.output_place):
        raise Undecided("not all of the net's properties are proved")
    return shape_of(verdicts.net.flat, verdicts.input_place, verdicts.output_place)


def with_certifiability(verdicts: Verdicts, roles: Roles) -> Verdicts:
    if reason := missing_role(roles):
        return replace(verdicts, certificate_obstacle=reason)
    try:
        certifiable_shape(verdicts)
    except Undecided as obstacle:
        return replace(verdicts, certificate_obstacle=str(obstacle))
    properties = (replace(verdict, certifiable=verdict.name in _CERTIFIED) for verdict in verdicts.properties)
    return replace(verdicts, properties=tuple(properties))
