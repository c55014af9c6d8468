"""Columns as CSV, in which numbers read back exactly and text stays text."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from numpy.typing import NDArray

from hcpn.support.wording import CONTROLS, visible

_ROWS_AT_ONCE = 10_000
_FORMULA = re.compile(r"\s*[=+\-@]")
_NUMBER = re.compile(r"[+-][0-9]+(\.[0-9]+)?")
#: A spreadsheet may split on any of these, whichever the file uses.
_NEEDS_QUOTES = re.compile(r'[,;\t"\n]|^$')


def csv_chunks(header: Sequence[str], columns: Sequence[NDArray[Any]]) -> Iterator[str]:
    text_cell = cache(_text_cell)
    yield ",".join(map(text_cell, header)) + "\n"
    for start in range(0, len(columns[0]), _ROWS_AT_ONCE):
        parts = [column[start : start + _ROWS_AT_ONCE] for column in columns]
        cells = [map(repr if part.dtype.kind in "biuf" else text_cell, part.tolist()) for part in parts]
        yield "\n".join(map(",".join, zip(*cells, strict=True))) + "\n"


def _text_cell(value: object) -> str:
    text = visible(str(value), CONTROLS)
    if _FORMULA.match(text) and not _NUMBER.fullmatch(text):
        text = "'" + text  # a spreadsheet would otherwise compute it
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
