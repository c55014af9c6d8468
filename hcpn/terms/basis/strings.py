"""Strings and characters.

A string is text here and bytes in ML, so a function that counts or visits characters refuses any beyond ASCII.
"""

from __future__ import annotations

import string
from collections.abc import Sequence

from hcpn.support.errors import FiringError
from hcpn.terms.basis.lists import mapped
from hcpn.terms.basis.signatures import Builtin, function, list_of
from hcpn.terms.colours import BOOL, INT, STRING, Value
from hcpn.terms.inner_sorts import CHAR
from hcpn.terms.values import Calls, Raised, check_length


def _ascii(text: str) -> str:
    if not text.isascii():
        raise FiringError(f"the characters of {text[:40]!r} depend on its encoding, since it is not ASCII")
    return text


def _substring(text: str, start: int, count: int) -> str:
    if not 0 <= start <= start + count <= len(_ascii(text)):
        raise Raised("Subscript", f"a string of {len(text)} characters does not have {count} from position {start}")
    return text[start : start + count]


def _character(code: int) -> str:
    if not 0 <= code < 256:
        raise Raised("Chr", f"{code} is not the code of a character")
    if code >= 128:
        raise FiringError(f"{code} is not the code of an ASCII character")
    return chr(code)


def _joined(separator: str, texts: Sequence[str]) -> str:
    check_length(sum(len(text) + len(separator) for text in texts))
    return separator.join(texts)


def _fields(is_separator: Value, text: str) -> Calls:
    separates = yield from mapped(is_separator, _ascii(text))
    cuts = [position for position in range(len(text)) if separates[position]]
    return tuple(text[start + 1 : end] for start, end in zip([-1, *cuts], [*cuts, len(text)], strict=True))


def _tokens(is_separator: Value, text: str) -> Calls:
    return tuple(filter(None, (yield from _fields(is_separator, text))))


def _translate(change: Value, text: str) -> Calls:
    return _joined("", (yield from mapped(change, _ascii(text))))


_CLASSES = {
    "isDigit": string.digits,
    "isAlpha": string.ascii_letters,
    "isAlphaNum": string.ascii_letters + string.digits,
    "isUpper": string.ascii_uppercase,
    "isLower": string.ascii_lowercase,
    "isSpace": string.whitespace,
}
_SPLITTING = [function(CHAR, BOOL), STRING]

BUILTINS = [
    Builtin("String.size", [STRING], INT, lambda text: len(_ascii(text)), is_partial=True),
    Builtin("String.sub", [STRING, INT], CHAR, lambda text, position: _substring(text, position, 1), is_partial=True),
    Builtin("String.substring", [STRING, INT, INT], STRING, _substring, is_partial=True),
    Builtin("String.explode", [STRING], list_of(CHAR), lambda text: tuple(_ascii(text)), is_partial=True),
    Builtin("String.implode", [list_of(CHAR)], STRING, "".join),
    Builtin("String.str", [CHAR], STRING, str),
    Builtin("String.concat", [list_of(STRING)], STRING, lambda texts: _joined("", texts)),
    Builtin("String.concatWith", [STRING, list_of(STRING)], STRING, _joined, "curried"),
    Builtin("String.isPrefix", [STRING, STRING], BOOL, lambda part, text: text.startswith(part), "curried"),
    Builtin("String.isSuffix", [STRING, STRING], BOOL, lambda part, text: text.endswith(part), "curried"),
    Builtin("String.isSubstring", [STRING, STRING], BOOL, lambda part, text: part in text, "curried"),
    Builtin("String.fields", _SPLITTING, list_of(STRING), _fields, "curried"),
    Builtin("String.tokens", _SPLITTING, list_of(STRING), _tokens, "curried"),
    Builtin("String.map", [function(CHAR, CHAR), STRING], STRING, _translate, "curried"),
    Builtin("String.translate", [function(CHAR, STRING), STRING], STRING, _translate, "curried"),
    Builtin("Char.ord", [CHAR], INT, ord),
    Builtin("Char.chr", [INT], CHAR, _character, is_partial=True),
    Builtin("Char.toUpper", [CHAR], CHAR, str.upper),
    Builtin("Char.toLower", [CHAR], CHAR, str.lower),
    *(Builtin(f"Char.{name}", [CHAR], BOOL, members.__contains__) for name, members in _CLASSES.items()),
]
