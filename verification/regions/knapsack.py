"""A budget on the sum of the costs of a point's cells: a multiple-choice knapsack constraint."""

from __future__ import annotations

import numpy as np

from hcpn.jit.kernels import Integers, part
from hcpn.support.arrays import Flags, Reals

EPSILON = 2.0**-52


@part
def share_out(ends: Integers, costs: Reals, budget: float, allowed: Flags, shares: Reals) -> bool:
    """Disallow the cells that are beyond the budget, and return False if the cheapest point is.

    A cell's share is its cost above the cheapest of its axis, over what the cheapest point leaves of the budget. That
    is widened for rounding, so at any point within the budget the shares add up to less than 1, in any order.
    """
    total = 0.0
    for axis in range(len(ends) - 1):
        least = np.inf
        for cell in range(ends[axis], ends[axis + 1]):
            least = min(least, costs[cell]) if allowed[cell] else least
        for cell in range(ends[axis], ends[axis + 1]):
            shares[cell] = costs[cell] - least
        total += least
    if total > budget:
        return False
    margin = 8 * EPSILON * len(allowed)
    spare = budget - total + margin * budget
    for cell in range(len(allowed)):
        shares[cell] = shares[cell] / spare * (1 - margin) if shares[cell] > 0 else 0.0
        allowed[cell] &= shares[cell] <= 1
    return True


@part
def cost_of(point: Integers, costs: Reals) -> float:
    """Add up the costs of a point's cells, axis by axis. Rounding is monotonic, so a dearer cell never lowers it."""
    total = 0.0
    for cell in point:
        total += float(costs[cell])
    return total
