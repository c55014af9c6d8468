"""What a pipeline's steps show about each raw column, and the `Intake` that follows from it."""

from __future__ import annotations

import math
import numbers
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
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

    position: int
    name: str
    #: The values that a step takes for categories, those that mark a gap, and those that fill one.
    categories: dict[Any, None] = field(default_factory=dict)
    markers: list[Any] = field(default_factory=list)
    fills: list[Any] = field(default_factory=list)
    #: What None is to each step that it reaches as an object.
    nones: set[NoneMeaning] = field(default_factory=set)
    #: Whether None was among its values in training, and a step tells that from all others.
    had_none: bool = False
    #: Whether an encoder was fitted on it as objects, and so takes no array of numbers.
    holds_objects: bool = False
    is_read: bool = False
    is_quantity: bool = False
    #: Whether a step computes on it, and so treats a sparse matrix in a way of its own.
    is_operand: bool = False
    #: As in `Intake`.
    needs_doubles: bool = False
    needs_wide_integers: bool = False
    needs_floats: bool = False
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

    def double_of_fill(self, fill: Any) -> float:
        """The double of what an imputer puts in a gap. Text among numbers, or the reverse, is an unseen category."""
        if fill not in self.fills or isinstance(fill, str) == self.is_text:
            return self.double_of(fill)
        return UNSEEN_CODE if self.is_text else NONE_CODE

    @cached_property
    def is_text(self) -> bool:
        is_only_encoded = self.categories and not self.is_quantity and not set(self.fills) & set(self.markers)
        sorts = {isinstance(value, str) for value in (*self.categories, *([] if is_only_encoded else self.fills))}
        sorts |= {False} if self.is_quantity else set()
        if len(sorts) > 1:
            raise ModelError(
                f"the steps take the column {self.name!r} both for text and for numbers, which is not supported: "
                "convert it to one or the other before fitting"
            )
        return any(sorts or (isinstance(marker, str) for marker in self.markers))

    def intake(self, domain: Span, needs_dense: bool) -> Intake:
        """How the column is read. `domain` has the doubles that no step refuses."""
        if not self.is_read:  # its dtype may still decide that of an array in which it stands beside others
            return self._with_needs(Intake(is_ignored=True))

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
        intake = self._with_needs(self._of_numbers(known, is_closed=all(low == high for low, high in domain[0])))
        return replace(intake, needs_dense=needs_dense or self.is_operand)

    def _with_needs(self, intake: Intake) -> Intake:
        return replace(
            intake,
            needs_doubles=self.needs_doubles,
            needs_wide_integers=self.needs_wide_integers,
            needs_floats=self.needs_floats,
        )

    def _of_numbers(self, known: Sequence[Any], is_closed: bool) -> Intake:
        """The intake of a column that is not known to hold text. It is closed if the steps take only `known`."""
        if self.had_none:
            raise ModelError(
                f"the steps take None for a category of {self.name!r}, which is supported only among text: write NaN "
                "for its gaps before fitting"
            )
        if not (self.is_quantity or self.categories or self.fills or self.markers) and self.nones == {"unseen"}:
            return Intake(is_presence=True)
        known = _of_one_type(known) if self.categories and (is_closed or not self.is_quantity) else []
        takes_unseen = bool(known) and not is_closed
        none: NoneMeaning = "unseen" if takes_unseen and self.nones == {"unseen"} else "refused"
        return Intake(
            tuple(sorted(known)), takes_unseen=takes_unseen, none="missing" if self.nones <= {"missing"} else none
        )

    def _none_among_text(self, takes_none: bool, takes_unseen: bool) -> NoneMeaning:
        if not takes_none:
            return "refused"
        if self.nones == {"missing"} or (self.nones == {"unseen"} and takes_unseen):
            return next(iter(self.nones))
        return "category"

    def on_cases(self, intake: Intake, predicates: Predicates) -> Predicates:
        """Predicates on this column's traced doubles, as predicates on the doubles of its intake."""
        predicates, which = predicates.distinct()
        cases = [self.double_of(case) for case in intake.cases[: len(intake.cases) - intake.takes_unseen]]
        cases += [UNSEEN_CODE] * intake.takes_unseen
        passes = predicates.passed_by(np.broadcast_to(cases, (len(predicates), len(cases))))

        def moved(predicate: Predicate, passed: Any) -> Predicate:
            is_most = 2 * np.count_nonzero(passed) > len(passed)  # a one-hot test fails just one of many cases
            fewest = intake.doubles_of((passed != is_most).nonzero()[0].tolist())
            return Predicate.of(predicate.axis, (outside(fewest) if is_most else fewest, predicate.passes_missing))

        return Predicates.of(map(moved, predicates, passes))[which]


def _of_one_type(values: Sequence[Any]) -> list[Any]:
    plain = [value.item() if isinstance(value, np.generic) else value for value in values]
    return plain if len(set(map(type, plain))) == 1 else list(map(float, plain))
