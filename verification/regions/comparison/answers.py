"""The result of comparing two versions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Protocol, TypeAlias

from hcpn.support.wording import abridged
from hcpn.terms.colours import Value
from verification.regions.answers import Example, RegionAnswer, ScoreRange
from verification.results.documents import as_json
from verification.results.status import Status

#: An old and a new label. With a tolerance, it is a class, or None for a regressor, and "up" or "down".
Way: TypeAlias = tuple[Value, Value]

_SHOWN = 10


class Direction(NamedTuple):
    """One way in which two versions could differ. `proved` means that they never do."""

    text: str
    status: Status
    reason: str | None = None
    #: The witness, and the same as each version has it.
    example: Example | None = None
    old: Example | None = None
    new: Example | None = None


class Details(Protocol):
    """Works out what the verdict does not need."""

    def moves(self, examples: Sequence[Example]) -> dict[Value, ScoreRange]: ...

    def boxes(self, examples: Mapping[Way, Example]) -> dict[Way, str]: ...


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Comparison(RegionAnswer):
    """Whether two versions agree. There is an example for each of the `directions` in which they do not.

    An example's `prediction` is the pair of the old and the new one, and its `row` has the features of both versions.
    """

    #: By old and new label. With a tolerance, by class (None for a regressor) and "up" or "down".
    directions: Mapping[Way, Direction] = field(default_factory=dict)
    _details: Details | None = None

    @cached_property
    def moves(self) -> dict[Value, ScoreRange]:
        """By class, the range of the new score less the old one. It is searched for on first use."""
        return self._details.moves(self.examples) if self._details else {}

    @cached_property
    def boxes(self) -> dict[Way, str]:
        """By direction, a region around its example in which every input gets those two labels. It too is lazy."""
        examples = {way: own.example for way, own in self.directions.items() if own.example}
        return self._details.boxes(examples) if self._details else {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"moves": self.moves, "boxes": self.boxes, "_details": None}

    def _figures(self) -> dict[str, Any]:
        keys = ("old_label", "new_label") if self.question["tolerance"] is None else ("label", "way")
        directions = [
            dict(zip(keys, way, strict=True))
            | {"status": own.status, "reason": own.reason, "box": self.boxes.get(way)}
            | {side: half and half.to_dict() | {"probabilities": half.probabilities} for side, half in _halves(own)}
            for way, own in self.directions.items()
        ]
        about = [{key: own.question.get(key, "score") for key in ("label", "quantity")} for own in self.moves.values()]
        moves = [head | own._content() for head, own in zip(about, self.moves.values(), strict=True)]
        return as_json({"directions": directions, "moves": moves})  # type: ignore[no-any-return]

    def _lines(self) -> list[str]:
        lines = [f"  {self.reason}"] if self.reason else []
        found = [(way, own) for way, own in self.directions.items() if own.example]
        for way, own in found[:_SHOWN]:
            lines += [f"  {own.text}", *self._witness_lines(own)]
            lines += [f"    and wherever {self.boxes[way]}"] if way in self.boxes else []
        groups = {"Also": [own for _, own in found[_SHOWN:]]}
        groups["Never"] = [own for own in self.directions.values() if own.status == "proved" and not self.ok]
        groups["Undecided"] = [own for own in self.directions.values() if own.status == "unknown"]
        lines += [f"  {word}: {abridged((d.text for d in own), 20, '; ')}" for word, own in groups.items() if own]
        return lines + [f"  {_range_line(own)}" for own in self.moves.values() if own.attained]

    def _witness_lines(self, direction: Direction) -> list[str]:
        assert direction.example is not None
        lines = [f"    at {direction.example.values_besides({})}"]
        for side, half in _halves(direction):
            assert half is not None
            facts = {"score": half.scores if len(half.scores) == 1 else (), "probabilities": half.probabilities}
            figures = [f"{name} {abridged(map(repr, own), 20)}" for name, own in facts.items() if own]
            lines.append(f"    {side}: {', '.join([repr(half.prediction), *figures])}")
        return lines


def _halves(direction: Direction) -> list[tuple[str, Example | None]]:
    return [("old", direction.old), ("new", direction.new)]


def _range_line(move: ScoreRange) -> str:
    assert move.attained is not None
    start, (least, greatest) = f"The {move.question['what']}", move.attained
    if move.least == move.greatest == 0:
        return f"{start} does not move"
    if move.ok:
        return f"{start} moves by {least!r} to {greatest!r}"
    return f"{start} moves by {move.least!r} to {move.greatest!r} at the widest; {least!r} and {greatest!r} occur"
