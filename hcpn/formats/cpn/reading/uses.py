"""The ML files that a net names with `use`. They are read only on request, and only from the net's folder."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path

from hcpn.formats.obstacles import Refusal
from hcpn.ml.scope import Scope
from hcpn.ml.syntax import Fault, without_comments
from hcpn.support.errors import MlError
from hcpn.terms.colours import STRING

#: For all the files of one net together. One that is used twice counts twice.
MAX_FILES = 100
MAX_BYTES = 4 * 2**20

_STRING = r'"(?:[^"\\]|\\.)*+"'
_FOLDER = r"Output\.getModelDir\s*+\(\s*+\)\s*+"
#: A name, alone or joined to the net's folder.
_NAME = (
    rf"{_STRING}|\(\s*+(?:{_STRING}|{_FOLDER}\^\s*+{_STRING}"
    rf"|OS\.Path\.concat\s*+\(\s*+{_FOLDER},\s*+{_STRING}\s*+\))\s*+\)"
)
_PARTS = re.compile(
    rf"(?:\A|(?<=;))\s*+(?:val\s+_\s*=\s*)?use\s*+(?P<name>{_NAME})\s*+(?:;|\Z)"
    rf"|{_STRING}?|(?P<opening>[(\[{{]|(?:let|local|struct|sig|abstype)(?![\w']))|(?P<closing>[)\]}}]|end(?![\w']))"
    r"|[\w']+",
    re.DOTALL,
)


class UsedFiles:
    """Reads the files of one net. Without a `folder`, it refuses every `use`."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = None if folder is None else Path(os.path.realpath(folder))
        self._files_left, self._bytes_left = MAX_FILES, MAX_BYTES

    def expanded(self, text: str, line: int | None, users: tuple[Path, ...] = ()) -> Iterator[tuple[str, str | None]]:
        """A text in pieces, with each `use` replaced by that file's. Each comes with the name of its file, if any."""
        start, own = 0, users[-1].name if users else None

        def piece(end: int) -> str:
            return "\n" * text.count("\n", 0, start) + text[start:end]  # so that errors have the text's own lines

        for found in _top_level_uses(text):
            yield piece(found.start()), own
            start, (before, literal, _) = found.end(), re.split(f"({_STRING})", found["name"], flags=re.DOTALL)
            try:
                name = Scope().value(literal, STRING)
                path = self._path(name.lstrip("/\\") if "^" in before else name, users)
                content = self._content(path)
            except (OSError, ValueError, MlError) as error:
                reason = error.strerror if isinstance(error, OSError) else error
                raise Refusal(line, f"`use {literal}`{f' in {own}' if own else ''}: {reason}") from None
            yield from self.expanded(content, line, (*users, path))
        yield piece(len(text)), own

    def _path(self, name: str, users: tuple[Path, ...]) -> Path:
        """Resolve a name. As in CPN Tools it starts at the net's folder, even if another file has it."""
        if self._folder is None:
            raise ValueError("hcpn opens another file only with follow_use=True, or --follow-use")
        # The name is checked before any link is followed, since looking at a Windows share reaches the network.
        named = Path(os.path.normpath(self._folder / name.replace("\\", "/")))
        path = Path(os.path.realpath(named)) if named.is_relative_to(self._folder) else named
        if not path.is_relative_to(self._folder):
            raise ValueError("it leads out of the net's folder")
        if path in users:
            raise ValueError("the file uses itself")
        if not path.is_file():
            raise ValueError("the net's folder has no such file")
        return path

    def _content(self, path: Path) -> str:
        with path.open("rb") as stream:
            content = stream.read(max(self._bytes_left, 0) + 1)
        self._files_left, self._bytes_left = self._files_left - 1, self._bytes_left - len(content)
        if self._files_left < 0 or self._bytes_left < 0:
            raise ValueError(f"a net may use {MAX_FILES} files, of {MAX_BYTES // 2**20} MiB in all")
        try:
            return content.decode("utf-8-sig")
        except UnicodeDecodeError:
            return content.decode("latin-1")  # the encoding of CPN Tools' own files


def _top_level_uses(text: str) -> Iterator[re.Match[str]]:
    """Each `use` of a literal name that is a statement of its own. Any other is a fault in its declaration."""
    try:
        code, depth = without_comments(text) if "use" in text else "", 0
    except Fault:
        return
    for found in _PARTS.finditer(code):
        depth += bool(found["opening"]) - bool(found["closing"])
        if found["name"] and not depth:
            yield found
