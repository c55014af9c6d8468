"""Integers and reals. As in ML, a real function gives NaN or an infinity where Python's raises an error."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from functools import partial

from hcpn.terms.basis.signatures import Builtin
from hcpn.terms.colours import BOOL, INT, REAL, STRING, Value
from hcpn.terms.inner_sorts import option
from hcpn.terms.values import NONE, Raised, check_length, divisor, some

#: The builtins for `Real.fmt` with each format, and Python's letter for it.
FORMATS = {"StringCvt.FIX": "f", "StringCvt.SCI": "e"}
_LEADING_REAL = re.compile(
    r"[ \t-\r]*([+~-]?(?:(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)(?:e[+~-]?[0-9]+)?|inf|nan))", re.IGNORECASE | re.ASCII
)
_LEADING_INTEGER = re.compile(r"[ \t-\r]*([+~-]?[0-9]{1,4000})")


def _rounding(name: str, rounded: Callable[[float], int]) -> Builtin:
    def checked(real: float) -> int:
        if not math.isfinite(real):
            raise Raised("Domain" if math.isnan(real) else "Overflow", f"{name} has no integer for {real}")
        return rounded(real)

    return Builtin(name, [REAL], INT, checked, is_partial=True)


def _ieee(name: str, function: Callable[[float], float], at_zero: float = math.nan) -> Builtin:
    def total(real: float) -> float:
        try:
            return function(real)
        except ValueError:
            return at_zero if real == 0 else math.nan

    return Builtin(name, [REAL], REAL, total)


def _power(base: float, exponent: float) -> float:
    if exponent != 0 and (math.isnan(exponent) or (abs(base) == 1 and math.isinf(exponent))):
        return math.nan
    try:
        return math.pow(base, exponent)
    except (OverflowError, ValueError):
        if base < 0 and not exponent.is_integer():
            return math.nan
        return math.copysign(math.inf, base) if exponent % 2 == 1 else math.inf


def _quotient(dividend: int, by: int) -> int:
    whole = abs(dividend) // abs(divisor(by))
    return whole if (dividend < 0) == (by < 0) else -whole


def integer_text(integer: int) -> str:
    return str(integer).replace("-", "~")


def _real_text(real: float) -> str:
    """A real as text with twelve significant digits, as SML/NJ prints it."""
    digits, _, exponent = f"{real:.12g}".partition("e")
    text = f"{digits}E{exponent.lstrip('+')}" if exponent else digits + ".0" * digits.lstrip("-").isdigit()
    return text.replace("-", "~")


def _formatted(letter: str, digits: Value, real: float) -> str:
    """`Real.fmt`, for the fixed and the scientific form."""
    count = 6 if digits == NONE else digits[1]
    if count < 0:
        raise Raised("Size", f"a real cannot be shown with {count} digits")
    check_length(count)
    mantissa, _, exponent = f"{real:.{count}{letter}}".partition("e")
    return (f"{mantissa}E{int(exponent)}" if exponent else mantissa).replace("-", "~")


def _real_in(text: str) -> Value:
    found = _LEADING_REAL.match(text)
    return some(float(found[1].replace("~", "-"))) if found else NONE


def _integer_in(text: str) -> Value:
    found = _LEADING_INTEGER.match(text)
    return some(int(found[1].replace("~", "-"))) if found else NONE


BUILTINS = [
    Builtin("Int.quot", [INT, INT], INT, _quotient, is_partial=True),
    Builtin("Int.rem", [INT, INT], INT, lambda dividend, by: dividend - by * _quotient(dividend, by), is_partial=True),
    Builtin("Int.toString", [INT], STRING, integer_text),
    Builtin("Int.fromString", [STRING], option(INT), _integer_in),
    _rounding("Real.floor", math.floor),
    _rounding("Real.ceil", math.ceil),
    _rounding("Real.trunc", math.trunc),
    _rounding("Real.round", round),
    Builtin("Real.isNan", [REAL], BOOL, math.isnan),
    Builtin("Real.isFinite", [REAL], BOOL, math.isfinite),
    Builtin("Real.toString", [REAL], STRING, _real_text),
    Builtin("Real.fromString", [STRING], option(REAL), _real_in),
    *(
        Builtin(name, [option(INT), REAL], STRING, partial(_formatted, f), is_partial=True)
        for name, f in FORMATS.items()
    ),
    _ieee("Math.sqrt", math.sqrt),
    _ieee("Math.ln", math.log, at_zero=-math.inf),
    _ieee("Math.log10", math.log10, at_zero=-math.inf),
    *(_ieee(f"Math.{name}", getattr(math, name)) for name in ("sin", "cos", "tan", "asin", "acos", "atan", "tanh")),
    Builtin("Math.atan2", [REAL, REAL], REAL, math.atan2),
    Builtin("Math.pow", [REAL, REAL], REAL, _power),
]
