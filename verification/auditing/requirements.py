"""Reading a file of requirements. A slip is refused with its line."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from boosting.model.thresholds import checked_cutoff
from hcpn import FormatError, HcpnError, ModelError
from hcpn.support.arguments import require_among
from hcpn.support.files import PathLike
from hcpn.support.toml import TomlFile
from verification.auditing.questions import QUESTIONS
from verification.results.provenance import SourceFile

_TOP_KEYS = ("threshold", "domain", "require")
_EXAMPLE = 'write [[require]], and below it name = "Sex plays no part" and fair = ["sex"]'


class Requirements:
    """The file, checked as far as it can be without a net. `threshold` is one that the caller was given as well."""

    def __init__(self, path: PathLike, threshold: float | None = None) -> None:
        self.toml = file = TomlFile(path)
        self.source = SourceFile(file.path.absolute(), hashlib.sha256(file.data).hexdigest())
        for key in file.content:
            with file.at(key):
                require_among(key, _TOP_KEYS, "key")
        self.threshold = file.content.get("threshold", threshold)
        #: Only a caller's threshold replaces one that the model has.
        self.replaces_threshold = threshold is not None
        if "threshold" in file.content:
            with file.at("threshold"):
                if threshold not in (None, checked_cutoff(self.threshold)):
                    raise ModelError(f"the threshold is {self.threshold!r}, but {threshold!r} was given too")
        tables = file.content.get("require")
        if not (tables and isinstance(tables, list) and all(isinstance(own, dict) for own in tables)):
            raise FormatError(f"{path} has no list of requirements: {_EXAMPLE}")
        self.entries = [Entry(file, position) for position in range(len(tables))]
        firsts = {own.name: own for own in reversed(self.entries)}
        for own in (own for own in self.entries if firsts[own.name] is not own):
            with own.at("name"):
                raise ModelError("an earlier requirement has this name")

    @property
    def paths(self) -> list[Path]:
        """Those of the file, and of all that it names."""
        return [self.toml.path, *(own.path for own in self.entries if own.path)]


class Entry:
    """One requirement: its `name`, its `question`, and what is `given` for that."""

    def __init__(self, file: TomlFile, position: int) -> None:
        self._file, self._position = file, position
        self._table = file.content["require"][position]
        #: The values by key, with that of the question under the name of its parameter.
        self.given: dict[str, Any] = dict(self._table)
        self.name = self.given.pop("name", None)
        asked = [key for key in self.given if key in QUESTIONS]
        known = QUESTIONS[asked[0]].keys if asked else sorted({key for own in QUESTIONS.values() for key in own.keys})
        for key in (key for key in self.given if key not in asked):
            with self.at(key):
                require_among(key, ["name", *known, *([] if asked else QUESTIONS)], "key")
        with self.at(*asked[1:2]):
            if len(asked) != 1:
                raise ModelError(f"a requirement asks one of {', '.join(QUESTIONS)}, and this asks {len(asked)}")
            if not (isinstance(self.name, str) and self.name.strip()):
                raise ModelError(f"a requirement needs a name, as text: {_EXAMPLE}")
        self._key, self.question = asked[0], QUESTIONS[asked[0]]
        with self.at(self._key):
            self._take_first_argument()
        #: The table or the other model that it is about.
        self.path: Path | None = None
        if self.question.first in ("X", "old") and isinstance(own := self.given[self.question.first], str):
            self.path = file.path.parent / own

    def _take_first_argument(self) -> None:
        value, first, parameters = self.given.pop(self._key), self.question.first, self.question.parameters
        if value is not True or parameters[first].default is parameters[first].empty:
            if first in self.given:
                raise ModelError(f"the value of {self._key} is its {first}, which is given again")
            self.given[first] = value
        for name in (name for name, own in parameters.items() if own.default is own.empty and name not in self.given):
            raise ModelError(f"{self._key} needs {name}")

    @contextmanager
    def at(self, key: str | None = None) -> Iterator[None]:
        """Give an error in the block this requirement's name, and the line of a key or else of its start."""
        keys = [] if key is None else [key if key in self._table else self._key]
        with self._file.at("require", self._position, *keys):
            try:
                yield
            except HcpnError as error:
                raise ModelError(f"in requirement {self.name or self._position + 1!r}, {error}") from None
