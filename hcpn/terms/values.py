"""Helpers for the values that the operators and the library compute: options, limits on size, and zero divisors."""

from __future__ import annotations

from collections.abc import Generator
from typing import TypeAlias

from hcpn.support.errors import FiringError, LimitError
from hcpn.terms.colours import Value

#: How a function that takes functions runs: it yields (function, argument), and is sent the result.
Calls: TypeAlias = Generator[tuple[Value, Value], Value, Value]

#: The longest string or list. Concatenation can double a value's size with every step.
MAX_LENGTH = 1_000_000

NONE = ("NONE", ())


class Raised(FiringError):
    """An exception of ML, which `handle` can catch by its name. Any other error stops the run.

    It takes the name and a message. Like any error, it can be raised again with a longer message alone.
    """

    @property
    def name(self) -> str:
        return str(self.args[0]) if self.args[1:] else ""

    def __str__(self) -> str:
        return str(self.args[-1])


def some(value: Value) -> Value:
    return "SOME", value


def check_length(length: int) -> None:
    if length > MAX_LENGTH:
        raise LimitError(f"a string or list has grown past {MAX_LENGTH:,} elements")


def divisor(number: int) -> int:
    if number == 0:
        raise Raised("Div", "an integer is divided by zero")
    return number


def weight_of(value: Value) -> int:
    """About how many words of memory a colour takes."""
    if type(value) is tuple:
        return 5 + sum(map(weight_of, value))
    return 1 + (len(value) // 8 if type(value) is str else value.bit_length() // 64 if type(value) is int else 0)
