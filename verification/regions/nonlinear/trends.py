"""The direction in which each sum moves a term, and how far rounding can move the term the other way."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import NamedTuple

from hcpn.terms.term import Term, Variable
from verification.regions.nonlinear.differences import Difference, TabulatedDifferences
from verification.regions.nonlinear.structure import Structure

#: A term that can go against its direction by more than the last of these has no trend.
_SLACKS = (0.0, 1e-12, 1e-11, 1e-10, 1e-9, 1e-8, 1e-7, 1e-6, 1e-5, 1e-4, 1e-3)
#: A slack may be overlooked up to this, and up to this share of the term's range.
_NEGLIGIBLE = 1e-9


class Trend(NamedTuple):
    """A term rises by at most `slack` if each of its sums moves only in the way that `lowering` has for it."""

    lowering: Mapping[Variable, Difference]
    slack: float
    is_negligible: bool


def trend_of(real: Term, structure: Structure) -> Trend | None:
    """Return a term's trend, or None if it has none. A sum that can move it either way has to stay as it is."""
    still: dict[Term, Difference] = dict.fromkeys(structure.sums, Difference())

    def rise(moves: Mapping[Variable, Difference]) -> float:
        return TabulatedDifferences(structure, {**still, **moves}, structure.anywhere)[real].rise  # type: ignore[dict-item]

    lowering = {}
    for own in filter(real.variables.__contains__, structure.sums):
        least, way = min((rise({own: way}), way) for way in (Difference(rise=math.inf), Difference(fall=math.inf)))
        lowering[own] = way if least <= _SLACKS[-1] else Difference()
    most, (low, high) = rise(lowering), map(float, structure.anywhere[real])
    slack = next((own for own in _SLACKS if most <= own), None)
    return None if slack is None else Trend(lowering, slack, most <= _NEGLIGIBLE * min(1.0, high - low))
