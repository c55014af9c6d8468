"""Which of a report's verdicts a certificate can cover."""

from __future__ import annotations

from dataclasses import replace

from hcpn.support.budget import Undecided
from verification.certificate.shape import Shape, shape_of
from verification.counterexamples.verdicts import Verdicts
from verification.proof.prover import NET_PROPERTIES, STAGE_PROPERTIES

#: A certificate proves all of these, or none.
_CERTIFIED = STAGE_PROPERTIES.keys() | NET_PROPERTIES.keys()


def certifiable_shape(verdicts: Verdicts) -> Shape:
    """`Undecided` says why the net has no certificate."""
    if not all(verdict.ok for verdict in verdicts.properties if verdict.name in _CERTIFIED):
        raise Undecided("not all of the net's properties are proved")
    if verdicts.input_place is None or verdicts.output_place is None:
        raise Undecided("the net has no input place, so it is not shaped like the net of a model")
    return shape_of(verdicts.net.flat, verdicts.input_place, verdicts.output_place)


def with_certifiability(verdicts: Verdicts) -> Verdicts:
    try:
        certifiable_shape(verdicts)
    except Undecided as obstacle:
        return replace(verdicts, certificate_obstacle=str(obstacle))
    properties = (replace(verdict, certifiable=verdict.name in _CERTIFIED) for verdict in verdicts.properties)
    return replace(verdicts, properties=tuple(properties))
