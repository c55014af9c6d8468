"""A stage's predicates as terms: the tests of its sets, each with a name, and the nested ifs of a compact stage."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Any

from hcpn import Term
from hcpn.boxes.guards import Guards
from hcpn.boxes.intervals import Intervals
from hcpn.boxes.predicates import WITHIN, Predicate
from hcpn.boxes.split_tree import SplitTree
from hcpn.stages.axes import Axes
from hcpn.terms.operators import Op
from hcpn.terms.term import make


class GuardItems:
    """The guard items of one net, whose axes are the features."""

    def __init__(self, features: Sequence[str], axes: Axes) -> None:
        self._features = features
        self._axes = axes
        self._set_counts: Counter[str] = Counter()
        self._item = cache(self._new_item)
        #: Each set by its `id`, which stays its own for as long as it is kept here.
        self._sets: dict[int, Intervals] = {}
        self._set_item = cache(
            lambda axis, passes, identity: self._item(axis, WITHIN, 0.0, passes, self._sets[identity])
        )

    def of_sets(self, guards: Guards) -> dict[int, Term]:
        """The items that test sets, by their positions among the predicates."""
        (positions,) = (guards.predicates.kind == WITHIN).nonzero()
        if not len(positions):
            return {}
        # A set recurs as one object in many rules, and hashing it takes longer than all the rest.
        axis, _, _, passes_missing, sets = guards.predicates.columns
        given = sets[positions].tolist()
        self._sets.update(zip(identities := list(map(id, given)), given, strict=True))
        items = map(self._set_item, axis[positions].tolist(), passes_missing[positions].tolist(), identities)
        return dict(zip(positions.tolist(), items, strict=True))

    def nested_ifs(self, tree: SplitTree, leaves: Sequence[Term]) -> Term:
        splits, children = list(tree.splits), tree.children.tolist()

        def under(node: int) -> Term:
            if node < 0:
                return leaves[~node]
            return make(Op.IF, (self._item(*splits[node]), *map(under, children[node])), None, leaves[0].sort)

        return under(tree.root)

    def _new_item(self, *fields: Any) -> Term:
        """The item of the predicate with these fields. Most calls are hits of the cache, and need no `Predicate`."""
        predicate = Predicate(*fields)
        if predicate.intervals is None:
            return self._axes.item(predicate)
        feature = self._features[predicate.axis]
        self._set_counts[feature] += 1
        return self._axes.item(predicate, f"{feature}_set_{self._set_counts[feature]}")
