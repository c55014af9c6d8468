"""Evidence that a net is unbounded: a path from a marking to one with all its tokens and more."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from operator import le
from typing import NamedTuple

import numpy as np

from hcpn.net.flattening import FlatNet
from hcpn.semantics.firing import Tokens
from verification.statespace.search import Search


class SelfCoveringSequence(NamedTuple):
    """A path whose steps from `states[loop_start]` on can be repeated for ever, and then fill the `places`."""

    states: list[int]
    loop_start: int
    places: list[int]


def find_self_covering(
    search: Search, window: int, state: int | None = None, is_wanted: Callable[[Tokens, Tokens], bool] = lambda *_: True
) -> SelfCoveringSequence | None:
    """Look for a self-covering sequence on the path to a state, by default the last one found.

    Only `window` markings at each end of the path are compared. In an unbounded net, a long enough path has a pair.
    A timed net has none: a further token can let a step occur sooner, and so rule a later one out.
    """
    if search.is_timed:
        return None
    path = search.path_to(search.size - 1 if state is None else state)
    positions = sorted({*range(len(path))[:window], *range(len(path))[-window:]})
    sizes = np.array([search.sizes(path[position]) for position in positions])
    can_block, totals = search.net.flat.cached(_places_that_can_block), sizes.sum(axis=1)
    blocking = sizes[:, sorted(can_block)]
    marking = cache(lambda index: search.tokens(path[positions[index]]))
    for later in range(len(positions)):
        smaller = np.flatnonzero(totals[:later] < totals[later])
        may_cover = (sizes[smaller] <= sizes[later]).all(axis=1) & (blocking[smaller] == blocking[later]).all(axis=1)
        for earlier in smaller[may_cover][::-1].tolist():
            covered, covering = marking(earlier), marking(later)
            if all(map(le, covered, covering)):
                filled = [place for place, tokens in enumerate(covered) if tokens != covering[place]]
                if can_block.isdisjoint(filled) and is_wanted(covered, covering):
                    return SelfCoveringSequence(path[: positions[later] + 1], positions[earlier], filled)
    return None


def _places_that_can_block(flat: FlatNet) -> set[int]:
    """Return the places where firing is not monotonic: those of inhibitor and reset arcs, and of priorities."""
    lowest = max((transition.transition.priority for transition in flat.transitions), default=0)
    return {
        each.instance.places[arc.place]
        for each in flat.transitions
        for arc in each.transition.arcs
        if arc.inscription is None or (arc.kind != "output" and each.transition.priority != lowest)
    }
