"""The inputs that two versions both take, and what each version's net is given for them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from boosting import Channel, Ensemble, Rule
from boosting.compiler.signature import Features
from boosting.prediction.trees import Tree
from hcpn.boxes.predicates import Predicates
from hcpn.support.arrays import Reals
from hcpn.support.budget import Undecided
from hcpn.support.wording import abridged
from verification.regions.comparison.columns import Column, Reader
from verification.regions.comparison.pairing import SIDES, paired_features


class View:
    """One version's view of the common rows. `aliases` has its name for each of the common columns, if any."""

    def __init__(self, side: str, own: Features, aliases: Sequence[str | None], common: Sequence[Column]) -> None:
        positions = {alias: position for position, alias in enumerate(aliases)}
        #: The common column of each of the version's features.
        self.columns = np.array([positions[name] for name in own.names], np.int32)
        self._ignored = [positions[name] for name in own.schema.ignored]
        self._recodings = {at: each.recodings[side] for at, each in enumerate(common) if side in each.recodings}

    def rows(self, common: Reals) -> Reals:
        rows = common.copy()
        rows[:, self._ignored] = 0.0
        for column, recoding in self._recodings.items():
            rows[:, column] = list(map(recoding.code_for, common[:, column].tolist()))
        return np.ascontiguousarray(rows[:, self.columns])

    def trees(self, own: Sequence[Tree]) -> Iterator[Tree]:
        """Yield the version's trees, with tests of the common rows."""
        preimage = cache(lambda test: self._recodings[test.axis].preimage(test))
        is_ignored, is_recoded = (np.isin(self.columns, list(each)) for each in (self._ignored, self._recodings))
        for shape, values in own:
            if is_ignored[shape.splits.axis].any():
                raise Undecided("a net tests a feature that it declares to be dropped")
            splits = replace(shape.splits, axis=self.columns[shape.splits.axis])
            if (changed := is_recoded[shape.splits.axis]).any():
                splits = splits.copy()
                splits[changed] = Predicates.of(map(preimage, splits[changed]))
            yield Tree(shape._replace(splits=splits), values)


class CommonInputs:
    """`model` has no tests, and declares the features of both versions. Regions and domains are read against it."""

    def __init__(self, old: Features, new: Features) -> None:
        paired, sides = paired_features(old, new), dict(zip(SIDES, (old, new), strict=True))
        aliases = dict(zip(SIDES, zip(*paired.values(), strict=True), strict=True))

        def readers(at: int) -> dict[str, Reader]:
            names = {side: own[at] for side, own in aliases.items() if own[at] not in sides[side].schema.ignored}
            return {side: Reader(sides[side], name) for side, name in names.items() if name is not None}

        self.columns = [Column(name, readers(at)) for at, name in enumerate(paired)]
        self.views = [View(side, own, aliases[side], self.columns) for side, own in sides.items()]
        self.model = Ensemble(
            list(paired),
            [Channel(0.0, [[Rule([], 0.0)]])],
            may_be_missing=[own.name for own in self.columns if own.is_optional],
            categories={own.name: own.labels for own in self.columns if own.labels is not None},
            intakes={own.name: own.intake for own in self.columns if own.intake},
            has_names=bool(old.has_names or new.has_names),
        )
        self._unnamed = [side for side, own in sides.items() if not own.has_names]
        #: What one version takes and the other refuses, in words.
        self.left_out = [text for own in self.columns for text in own.left_out()]
        lacking = [[name for name, own in paired.items() if own[other] is None] for other in (1, 0)]
        #: The features that just one version has, by side.
        self.only_in = {side: names for side, names in zip(SIDES, lacking, strict=True) if names}

    def notes(self) -> Iterator[str]:
        """Say how the features were paired, and which inputs are not covered."""
        if len(self._unnamed) == 1:
            yield f"The {self._unnamed[0]} version has no feature names, so features go by their order."
        for side, names in self.only_in.items():
            yield f"Only the {side} version has {abridged(names, 20)}."
        for column in (own for own in self.columns if own.gaps):
            yield f"For {column.name}, only one version takes None for a missing value."
        if self.left_out:
            yield f"Left out, since only one version takes it: {abridged(self.left_out, 20, '; ')}."
