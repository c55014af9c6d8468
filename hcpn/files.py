"""Writing a file whole or not at all."""

from __future__ import annotations

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TypeAlias

from hcpn.errors import FormatError

PathLike: TypeAlias = str | os.PathLike[str]


@contextmanager
def atomic_output(path: PathLike) -> Iterator[BinaryIO]:
    """A stream whose bytes replace the file at `path` only if the block ends without an error."""
    target = Path(path).resolve()
    partial = target.parent / f".{uuid.uuid4().hex}.partial"
    try:
        stream = partial.open("xb")
        try:
            with stream:
                yield stream
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise FormatError(f"cannot write {path}: {error.strerror}") from None
