"""The line breaks and the sizes of the texts on a page."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache

from hcpn.layout.geometry import NO_SIZE, Size

#: Generous for CPN Tools' 10-point Verdana, so that labels stay apart whichever letters they have.
_CHARACTER = Size(7.0, 13.0)
_LINE_LENGTH = 48
#: A line may break after a comma, a semicolon or a multiset sum, and before some keywords, unless that is in a string.
_STRING = re.compile(r"""("(?:\\.|[^"\\])*+")""")
#: Stands for the space at which a line may break. Printed CPN ML has no control characters.
_BREAK = "\0"


def wrapped(source: str, height: int = 1) -> str:
    """CPN ML broken into lines, since CPN Tools breaks none itself. `height` is how many lines its user gave it."""
    if len(source) <= _LINE_LENGTH and height <= 1:
        return source
    parts = _STRING.split(source) if '"' in source else [source]
    parts[::2] = map(_with_breaks, parts[::2])
    marked = "".join(parts)
    lines = _line_pattern(_LINE_LENGTH).findall(marked)
    if len(lines) < height:
        widening = (_line_pattern(length).findall(marked) for length in range(1, _LINE_LENGTH + 1))
        lines = max(lines, next(narrow for narrow in widening if len(narrow) <= height), key=len)
    return "\n".join(lines).replace(f"{_BREAK}\n", "\n").replace(_BREAK, " ")


def _with_breaks(code: str) -> str:
    code = code.replace(", ", f",{_BREAK}").replace("++ ", f"++{_BREAK}").replace("; ", f";{_BREAK}")
    code = code.replace(" in ", f"{_BREAK}in ").replace(" handle ", f"{_BREAK}handle ")
    return code.replace(" then ", f"{_BREAK}then ").replace(" else ", f"{_BREAK}else ")


@lru_cache(maxsize=_LINE_LENGTH)
def _line_pattern(length: int) -> re.Pattern[str]:
    """Matches the longest line within this length that ends at a break, or else the shortest."""
    return re.compile(f".{{1,{length}}}+$|.{{0,{length - 1}}}{_BREAK}|[^{_BREAK}]+{_BREAK}?")


@lru_cache(maxsize=256)  # the rules of a page share most of their inscriptions
def size_of(text: str) -> Size:
    lines = text.splitlines()
    return Size(max(map(len, lines)) * _CHARACTER.width, len(lines) * _CHARACTER.height) if lines else NO_SIZE


def room_for(texts: Iterable[str]) -> Size:
    """A size that holds any of the texts. If they differ it is rounded up, so that many pages ask for the same."""
    distinct = set(texts)
    if len(distinct) == 1:
        return size_of(distinct.pop())
    width, height = max(map(len, "\n".join(distinct).split("\n"))), 1 + max([text.count("\n") for text in distinct])
    return Size(rounded_up(width, 2) * _CHARACTER.width, rounded_up(height, 3) * _CHARACTER.height)


def height_of(text: str) -> float:
    return (text.count("\n") + bool(text)) * _CHARACTER.height


def rounded_up(count: int, bits: int) -> int:
    """The least number from `count` on that has at most so many significant bits.

    >>> [rounded_up(count, 3) for count in (7, 9, 41, 48)]
    [7, 10, 48, 48]
    """
    step = 1 << max(count.bit_length() - bits, 0)
    return count + -count % step
