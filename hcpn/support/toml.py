"""A user's TOML file, and the lines at which its errors lie."""

from __future__ import annotations

import tomllib
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import accumulate
from typing import Any

from hcpn.support.errors import FormatError, HcpnError, LimitError
from hcpn.support.files import PathLike, as_path

MAX_BYTES = 2**22
#: The most lines that a value may span, for an error to be given a line.
_LONGEST_VALUE = 200


class TomlFile:
    def __init__(self, path: PathLike) -> None:
        self.path = as_path(path)
        try:
            with self.path.open("rb") as stream:
                self.data = stream.read(MAX_BYTES + 1)
            if len(self.data) > MAX_BYTES:
                raise LimitError(f"it has more than {MAX_BYTES:,} bytes")
            self._text = self.data.decode("utf-8-sig")
            self.content: dict[str, Any] = tomllib.loads(self._text)
        except OSError as error:
            raise FormatError(f"cannot read {path}: {error.strerror}") from None
        except (ValueError, RecursionError) as error:
            raise FormatError(f"cannot read {path} as TOML in UTF-8: {error}") from None

    @contextmanager
    def at(self, *keys: str | int) -> Iterator[None]:
        """Give an error in the block the place of the value to which these keys lead."""
        try:
            yield
        except HcpnError as error:
            raise FormatError(f"{self.path}, line {self._line_of(keys)}: {error}") from None

    def _line_of(self, keys: tuple[str | int, ...]) -> int:
        """tomllib keeps no positions, so this finds the shortest start of the file that has the value."""
        ends = list(accumulate(len(line) + 1 for line in self._text.split("\n")))

        def has_value(line: int) -> bool:
            for end in ends[line : line + _LONGEST_VALUE]:
                with suppress(tomllib.TOMLDecodeError):  # the line is within a value, which a later one closes
                    value: Any = tomllib.loads(self._text[:end])
                    with suppress(LookupError):
                        for key in keys:
                            value = value[key]
                        return True
                    return False
            return True

        return 1 + bisect_left(range(len(ends)), True, key=has_value)
