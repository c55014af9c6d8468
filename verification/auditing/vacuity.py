"""Vacuity detection: a requirement whose verdict would be the same for any model is a slip, and is refused."""

from __future__ import annotations

import math
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from hcpn import ModelError
from hcpn.support.budget import Undecided
from verification.auditing.limits import Limits
from verification.regions.domain import Domain
from verification.regions.options import sizes_of
from verification.regions.quantities import chosen_quantity
from verification.regions.subject import Subject


def refuse_vacuous(question: str, arguments: Mapping[str, Any], limits: object, subject: Subject) -> None:
    """Refuse moves that cannot happen, and limits that a figure meets, or misses, by its nature."""
    is_probability = arguments.get("probability", False)
    if is_probability and arguments.get("tolerance", 0) >= 1:
        raise ModelError("no probability can move by more than 1: give a tolerance of 5% as 0.05")
    if question in ("robust", "smallest_change"):
        _require_a_move(arguments, subject)
    if not isinstance(limits, Limits):
        return
    if question == "robust":
        limits.check(0, 1, "a share")
    elif question == "smallest_change":
        limits.check(0, math.inf, "a distance")
    else:
        with suppress(Undecided):  # the answer will give the reason
            is_probability = chosen_quantity(subject, arguments.get("label"), is_probability).kind == "probability"
        limits.check(*((0, 1, "a probability") if is_probability else (-math.inf, math.inf, "a score")))


def _require_a_move(arguments: Mapping[str, Any], subject: Subject) -> None:
    features, key = subject.features, "eps" if "eps" in arguments else "scale"
    domain, sizes = Domain(arguments["domain"], features), sizes_of(arguments.get(key, 1.0), features, key)
    can_move = (sizes.amounts > 0) & (domain.may_rise | domain.may_fall)
    if key == "eps":
        goes_by_ones = domain.integers | np.array(list(map(features.is_categorical, features.names)))
        can_move &= ~goes_by_ones | sizes.is_relative | (sizes.amounts >= 1)
    if not can_move.any():
        raise ModelError(
            f"{key} and the domain let no feature move, so anything would hold. A category or a whole number moves by "
            "at least 1, and a requirement's own domain can set change"
        )
