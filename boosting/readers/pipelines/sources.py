"""What a pipeline's steps show about each raw column, and the `Intake` that follows from it."""

from __future__ import annotations

import math
import numbers
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from hcpn.boxes.intervals import outside
from hcpn.boxes.predicates import Predicate, Predicates
from hcpn.boxes.spans import Span
from hcpn.net.intakes import Intake, NoneMeaning
from hcpn.support.errors import ModelError

#: While steps are traced, text has the codes 0, 1, ... These stand for None, and for any text that no step knows.
NONE_CODE, UNSEEN_CODE = -math.inf, -1.0


@dataclass
class Source:
    """A raw column. Its properties hold once all steps have been traced."""

    name: str
    #: The values that a step takes for categories, those that mark a gap, and those that fill one.
    categories: dict[Any, None] = field(default_factory=dict)
    markers: list[Any] = field(default_factory=list)
    fills: list[Any] = field(default_factory=list)
    #: What None is to each step that it reaches as an object.
    nones: set[NoneMeaning] = field(default_factory=set)
    is_read: bool = False
    is_quantity: bool = False
    #: Whether a step computes on it in the precision of the data.
    is_operand: bool = False
    _codes: dict[str, float] = field(default_factory=dict)

    def double_of(self, value: Any) -> float:
        if value is None:
            return NONE_CODE
        if isinstance(value, str):
            return self._codes.setdefault(value, float(len(self._codes)))
        if isinstance(value, numbers.Real | np.bool_) and (value != value or float(value) == value):
            return float(value)
        raise ModelError(
            f"a step takes {value!r} for a value of {self.name!r}, which is not supported: a column must hold text, "
            "truth values, or numbers that a double holds"
        )

    @cached_property
    def is_text(self) -> bool:
        sorts = {isinstance(value, str) for value in (*self.categories, *self.fills)}
        sorts |= {False} if self.is_quantity else set()
        if len(sorts) > 1:
            raise ModelError(
                f"the steps take the column {self.name!r} both for text and for numbers, which is not supported: "
                "convert it to one or the other before fitting"
            )
        return any(sorts or (isinstance(marker, str) for marker in self.markers))

    def intake(self, domain: Span, needs_dense: bool) -> Intake:
        """How the column is read. `domain` has the doubles that no step refuses."""
        if not self.is_read:
            return Intake(is_ignored=True)

        def takes(value: float) -> bool:
            return not len(outside(domain[0])) or bool(accepted.passed_by(np.array([[value]])).item())

        accepted = Predicates.of([Predicate.of(0, domain)])
        markers = [marker for marker in self.markers if isinstance(marker, str) == self.is_text]
        known = list(dict.fromkeys([*(self.categories or self.fills * self.is_text), *markers]))
        is_taken = accepted.passed_by(np.array([list(map(self.double_of, known))]).reshape(1, -1))[0]
        known = [value for value, is_kept in zip(known, is_taken.tolist(), strict=True) if is_kept]
        if self.is_text:
            if not known:
                raise ModelError(f"the steps have no category of {self.name!r} in common, so they refuse every row")
            none = self._none_among_text(takes(NONE_CODE), takes(UNSEEN_CODE))
            return Intake(tuple(known), takes_unseen=takes(UNSEEN_CODE), none=none, needs_dense=needs_dense)
        is_closed = all(low == high for low, high in domain[0])
        known = _of_one_type(known) if self.categories and (is_closed or not self.is_quantity) else []
        needs_doubles = self.is_operand or not all(map(_is_single, (*self.fills, *markers)))
        return Intake(
            tuple(sorted(known)),
            takes_unseen=bool(known) and not is_closed,
            none="missing" if self.nones <= {"missing"} else "refused",
            needs_doubles=needs_doubles,
            needs_dense=needs_dense or self.is_operand,
        )

    def _none_among_text(self, takes_none: bool, takes_unseen: bool) -> NoneMeaning:
        if not takes_none:
            return "refused"
        if self.nones == {"missing"} or (self.nones == {"unseen"} and takes_unseen):
            return next(iter(self.nones))
        return "category"

    def on_cases(self, intake: Intake, predicates: Predicates) -> Predicates:
        """Predicates on this column's traced doubles, as predicates on the doubles of its intake."""
        cases = [self.double_of(case) for case in intake.cases[: len(intake.cases) - intake.takes_unseen]]
        cases += [UNSEEN_CODE] * intake.takes_unseen
        passes = predicates.passed_by(np.broadcast_to(cases, (len(predicates), len(cases))))

        def moved(predicate: Predicate, passed: Any) -> Predicate:
            is_most = 2 * np.count_nonzero(passed) > len(passed)  # a one-hot test fails just one of many cases
            fewest = intake.doubles_of((passed != is_most).nonzero()[0].tolist())
            return Predicate.of(predicate.axis, (outside(fewest) if is_most else fewest, predicate.passes_missing))

        return Predicates.of(map(moved, predicates, passes))


def _is_single(number: float) -> bool:
    with np.errstate(over="ignore"):
        return float(np.float32(number)) == number


def _of_one_type(values: Sequence[Any]) -> list[Any]:
    plain = [value.item() if isinstance(value, np.generic) else value for value in values]
    return plain if len(set(map(type, plain))) == 1 else list(map(float, plain))
