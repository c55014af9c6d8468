"""Values that people and tables of single precision can hold, within intervals of doubles."""

from __future__ import annotations

import math

import numpy as np

from hcpn.support.arrays import Flags, Reals
from verification.proof.intervals import readable
from verification.regions.grid import CellSet, rounded_inwards

#: A round number may overshoot by this share of the move, or by that share of its own size.
_OF_THE_MOVE, _OF_THE_SIZE = 0.1, 0.001
#: How near to a whole or half number a threshold between whole numbers lies. LightGBM has 1e-35 for zero.
_NEAR = {"rel_tol": 1e-5, "abs_tol": 1e-30}


def round_number(low: float, high: float, own: float) -> float:
    """Return a number with few digits at the end of an interval that faces `own`, which lies outside it.

    If it can, it stays in the interval when it is rounded to single precision, and is whole if the feature seems to be.

    >>> round_number(3972.3001, 4100.0, 3500.0), round_number(-1.0, 0.4279999, 0.43), round_number(0.0, 25.5, 26.0)
    (3973.0, 0.4279, 25.0)
    """
    lows, highs = _for_singles(np.array(low), np.array(high))
    if lows <= highs:
        low, high = float(lows), float(highs)
    end = min(max(own, low), high)
    if not (own.is_integer() and math.isclose(end, end - math.remainder(end, 0.5), **_NEAR)):
        reach = max(_OF_THE_MOVE * abs(end - own), _OF_THE_SIZE * abs(end))
        low, high = max(low, end - reach), min(high, end + reach)
    return readable(low, high, np.nextafter(end, own).item())


def cells_for_singles(cells: CellSet, is_number: Flags, is_whole: Flags) -> CellSet:
    """Return the cells without those numbers that leave them when they are rounded to single precision."""
    lows, highs = np.where(is_number, _for_singles(cells.lows, cells.highs), (cells.lows, cells.highs))
    lows, highs = rounded_inwards(lows, highs, is_whole)
    return cells._replace(allowed=cells.allowed & ~(lows > highs), lows=lows, highs=highs)


def _for_singles(lows: Reals, highs: Reals) -> tuple[Reals, Reals]:
    """Narrow intervals to the doubles that stay in them when they are rounded to single precision."""
    return _least_staying_above(lows), -_least_staying_above(-highs)


def _least_staying_above(lows: Reals) -> Reals:
    with np.errstate(over="ignore", invalid="ignore"):
        below = lows.astype(np.float32)
        above = np.nextafter(below, np.float32(np.inf)).astype(np.float64)
        tie = np.where(np.isinf(below) | np.isinf(above), above, (below + above) / 2)
        least = np.where(tie.astype(np.float32) == above, tie, np.nextafter(tie, np.inf))
    return np.where(below < lows, least, lows)
