"""One raw column as each of two versions reads it, and the values that they have in common."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from boosting.compiler.signature import Features
from hcpn import ModelError
from hcpn.boxes.intervals import Intervals
from hcpn.boxes.predicates import Predicate, Predicates
from hcpn.boxes.spans import REALS
from hcpn.net.intakes import Intake, NoneMeaning
from hcpn.support.arrays import Reals
from hcpn.support.wording import abridged
from hcpn.terms.colours import Value

#: Stands for a category that neither version knows.
_UNSEEN = object()


class Reader:
    """How one version reads the column."""

    def __init__(self, features: Features, name: str) -> None:
        self.features, self.name = features, name
        self.intake, self.labels = features.intakes.get(name), features.categories.get(name)
        self.is_optional = features.optionals[features.names.index(name)] is not None
        known = self.intake.categories if self.intake else self.labels or ()
        #: The double of each known category.
        self.known = {own: float(code if self.labels else own) for code, own in enumerate(known)}
        first = next(iter(known), 0)
        self.kind = "text" if isinstance(first, str) else "truth values" if isinstance(first, bool) else "numbers"

    def code_of(self, value: Value) -> float | None:
        """Return the code that the net is given for a raw value, or None if the model refuses that.

        Where there are no labels the net is given a number itself, and only a refusal counts.
        """
        intake, missing = self.intake, math.nan if self.is_optional else None
        if value in self.known:
            return self.known[value]
        if intake is None:  # to a library's own categories, an unseen one is missing
            is_refused = self.labels and value is not None and self.features.conventions == "xgboost"
            return None if is_refused else missing if self.labels or value is None else 0.0
        unseen = intake.points[-1] if intake.takes_unseen else None if intake.categories else 0.0
        nones = {"missing": missing, "unseen": unseen, "category": float(len(self.known)), "refused": None}
        return nones[intake.none] if value is None else unseen

    def takes(self, value: Value) -> bool:
        return self.code_of(value) is not None


class Recoding(NamedTuple):
    """A net's own code for each case of the common intake."""

    intake: Intake
    codes: Reals

    def code_for(self, value: float) -> float:
        return value if math.isnan(value) else self.codes.item(self.intake.position_of(value))

    def preimage(self, test: Predicate) -> Predicate:
        (passes,) = Predicates.of([test]).passed_by(self.codes[None])
        return Predicate.of(test.axis, (self.intake.doubles_of(np.flatnonzero(passes).tolist()), test.passes_missing))


class Column:
    """`readers` has the versions that use the column. A category that only one knows is unseen to the other."""

    def __init__(self, name: str, readers: Mapping[str, Reader]) -> None:
        self.name, self._readers = name, readers
        self.is_optional = bool(readers) and all(own.is_optional for own in readers.values())
        first = next(iter(readers.values()), None)
        self.intake = first.intake if first else Intake(is_ignored=True)
        self.labels = first.labels if first and not first.intake else None
        #: For each version that has codes of its own, by side.
        self.recodings: dict[str, Recoding] = {}
        #: The doubles that both versions take, and those among them that one takes for a missing value.
        self.taken: Intervals = REALS
        self.gaps: Intervals = ()
        if len(readers) == 2 and not self._is_read_alike():
            self._unite(*readers.values())

    def _is_read_alike(self) -> bool:
        """Whether each double stands for the same raw value in both versions."""
        old, new = self._readers.values()
        if () not in (old.labels, new.labels):
            is_same = (old.labels, old.intake, old.kind) == (new.labels, new.intake, new.kind)
            return is_same or not (old.known or new.known)
        # Versions that lack their labels are given the same codes, unless they have labels that they cannot place.
        is_plain = not (old.known or new.known or old.features.unplaced or new.features.unplaced)
        if old.labels == new.labels:
            if is_plain or (old.features.unplaced, old.features.names) == (new.features.unplaced, new.features.names):
                return True
        elif is_plain and not any(own.labels == () and own.features.has_names for own in (old, new)):
            return True
        side = "old" if old.labels == () else "new"
        raise ModelError(
            f"the {side} version has no labels for the categories of {self.name!r}, so its codes may not be the "
            f"other's: list them in the order of training, with to_net(model, categories=...) or --{side}-categories"
        )

    def _unite(self, old: Reader, new: Reader) -> None:
        """Make an intake with the values that either version takes."""
        if old.kind != new.kind and ("text" in (old.kind, new.kind) or (old.known and new.known)):
            raise ModelError(f"the old version takes {self.name!r} as {old.kind}, and the new one as {new.kind}")
        known, takes_unseen = list(old.known | new.known), old.takes(_UNSEEN) or new.takes(_UNSEEN)
        if old.kind == "text":
            intake = Intake(tuple(known), takes_unseen=takes_unseen, none=_meaning_of_none(old, new))
        else:
            numbers = known if len(set(map(type, known))) == 1 else map(float, known)
            intake = Intake(tuple(sorted(numbers)), takes_unseen=takes_unseen)
        cases = [*intake.cases[: len(intake.cases) - takes_unseen], *[_UNSEEN] * takes_unseen]
        self.intake, self.labels = intake, None
        self.taken = intake.doubles_of(at for at, own in enumerate(cases) if old.takes(own) and new.takes(own))
        if not self.taken:
            raise ModelError(f"no category of {self.name!r} is taken by both versions")
        if None in cases and any(math.isnan(own.code_of(None) or 0.0) for own in (old, new)):
            self.gaps = intake.doubles_of([cases.index(None)])
        for side, reader in self._readers.items():
            if reader.labels:
                self.recodings[side] = Recoding(intake, np.array([reader.code_of(own) or 0.0 for own in cases]))

    def left_out(self) -> Iterator[str]:
        """Name the values that one version takes and the other refuses."""
        if len(self._readers) < 2:
            return
        old, new = self._readers.values()
        if old.is_optional != new.is_optional:
            yield f"{self.name} = missing"
        elif old.kind == "text" and old.takes(None) != new.takes(None):
            yield f"{self.name} = None"
        if refused := [own for own in old.known | new.known if old.takes(own) != new.takes(own)]:
            yield f"{self.name} = {abridged(map(repr, refused), 20, ' or ')}"
        if old.takes(_UNSEEN) != new.takes(_UNSEEN):
            yield f"an unseen category of {self.name}"


def _meaning_of_none(old: Reader, new: Reader) -> NoneMeaning:
    codes = [own.code_of(None) for own in (old, new)]
    if None in codes:
        return "refused"
    if all(own != own for own in codes):
        return "missing"
    return "unseen" if all(own.intake and own.intake.none == "unseen" for own in (old, new)) else "category"
