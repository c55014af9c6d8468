"""A local search for a witness. It proves nothing, but finds many that a depth-first search reaches only late."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from hcpn.jit.kernels import Integers
from hcpn.support.arrays import Reals
from hcpn.support.budget import Clock
from verification.regions.grid import CellSet, Grid

_ROUNDS, _PARENTS, _CHILDREN = 24, 16, 8


def point_above(
    limit: float, objective: Callable[[Reals], Reals], grid: Grid, cells: CellSet, clock: Clock
) -> Integers | None:
    """Return a point whose objective exceeds a limit, or None if a seeded evolution strategy finds none.

    `objective` takes rows with a value for each axis. The point has the cheapest cell on each axis that can do with it.
    """
    random, cheapest = np.random.default_rng(0), grid.cheapest(cells, cells.allowed)
    choices, axis_count = np.flatnonzero(cells.allowed), len(cheapest)
    values = np.clip(np.nan_to_num(cells.preferred)[grid.axis_of], cells.lows, cells.highs)
    ends, parents = np.searchsorted(choices, grid.ends), np.tile(cheapest, (_PARENTS, 1))
    for done in range(_ROUNDS):
        clock.check()
        fresh = choices[random.integers(ends[:-1], ends[1:], (_PARENTS * _CHILDREN, axis_count))]
        is_mutated = random.random(fresh.shape) < max(0.7**done, 2 / axis_count)
        points = np.vstack([parents, np.where(is_mutated, fresh, parents.repeat(_CHILDREN, axis=0))])
        merits = objective(values[points])
        parents = points[np.argsort(-merits, kind="stable")[:_PARENTS]]
        if (merits > limit).any():
            point = parents[0]
            for axis in np.flatnonzero(point != cheapest):
                simpler = np.where(np.arange(axis_count) == axis, cheapest, point)
                point = simpler if objective(values[simpler[None]])[0] > limit else point
            return np.asarray(point)
    return None
