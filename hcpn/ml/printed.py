"""A printed term, with what is needed to put brackets round it only where ML wants them."""

from __future__ import annotations

from enum import IntEnum
from typing import NamedTuple


class Binds(IntEnum):
    """CPN ML's precedence levels, loosest first."""

    CONDITIONAL = 0
    OR = 1
    AND = 2
    MULTISET_COMPARISON = 3
    COMPARISON = 4
    CONS = 5
    ADDITION = 6
    MULTIPLICATION = 7
    MULTIPLICITY = 8
    STAMP = 9
    APPLICATION = 10
    ATOM = 11


class Printed(NamedTuple):
    """A printed term, and how tightly its outermost operator binds."""

    text: str
    binds: Binds = Binds.ATOM

    def within(self, level: int) -> str:
        return self.text if self.binds >= level else f"({self.text})"

    def after_symbol(self, level: int) -> str:
        """The text to follow an operator with no space. ML would read that and a leading symbol as one name."""
        return f"({self.text})" if self.text.startswith(("~", "#", "!")) else self.within(level)
