"""Writing a file whole or not at all, and never over what it is made from."""

from __future__ import annotations

import os
import shutil
import signal
import stat
import threading
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeAlias

from hcpn.support.errors import FormatError

PathLike: TypeAlias = str | os.PathLike[str]

#: The signals that end a process without running `finally` blocks. Windows has only SIGTERM.
_ENDING_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP", "SIGQUIT") if hasattr(signal, name)]
_unfinished: set[Path] = set()


def as_path(path: object) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise FormatError(f"expected the path of a file, not a value of the type {type(path).__name__}")
    return Path(path)


def check_destination(path: PathLike, inputs: Iterable[PathLike | None], suffixes: Sequence[str] = ()) -> None:
    """Refuse a path that cannot or must not be written, before the work that it is for."""
    target = as_path(path)
    if any(source and _is_same_file(target, Path(source)) for source in inputs):
        raise FormatError(f"cannot write {path}: it is one of the inputs, so choose another name")
    if suffixes and target.suffix.lower() not in suffixes:
        raise FormatError(f"cannot write {path}: the name of such a file ends in {' or '.join(suffixes)}")
    with writing(path):
        if target.is_dir():
            raise FormatError(f"cannot write {path}: it is a folder")
        if not target.parent.is_dir():
            raise FormatError(f"cannot write {path}: there is no folder {target.parent}")


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise FormatError(f"cannot make the folder {folder}: {error.strerror}") from None


def _is_same_file(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except OSError:  # one of them is not there
        return False


@contextmanager
def atomic_output(path: PathLike) -> Iterator[BinaryIO]:
    """A stream whose bytes replace the file at `path` only if the block ends without an error.

    The file keeps its permissions, and a symbolic link stays one. A pipe or a device is written to directly.
    """
    given, old = as_path(path), None
    with writing(path):
        with suppress(FileNotFoundError):
            old = given.stat()
        if old and not stat.S_ISREG(old.st_mode):
            with given.open("wb") as stream:
                yield stream
            return
        target = Path(os.path.realpath(given))
        # Private at first: whoever opened it before it got the old file's permissions could go on reading.
        mode, partial = 0o600 if old else 0o666, target.parent / f".{uuid.uuid4().hex}.partial"
        with _removed_at_the_end(partial):
            with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
                if old:
                    _copy_permissions(target, old, partial)
                yield stream
            partial.replace(target)


@contextmanager
def writing(path: PathLike) -> Iterator[None]:
    """Give an error of the operating system as one about this path."""
    try:
        yield
    except OSError as error:
        raise FormatError(f"cannot write {path}: {error.strerror}") from None


def _copy_permissions(source: Path, status: os.stat_result, copy: Path) -> None:
    """Give the copy the source's permissions, and its owner and group as far as this user may.

    If the group cannot be kept, the group's permissions are dropped, so that no other group gains them.
    """
    if hasattr(os, "chown"):
        with suppress(OSError):
            os.chown(copy, -1, status.st_gid)
            os.chown(copy, status.st_uid, -1)
    with suppress(OSError):  # some file systems have no permissions
        if copy.stat().st_gid == status.st_gid:
            shutil.copystat(source, copy)  # with the access control list
        else:
            copy.chmod(stat.S_IMODE(status.st_mode) & ~stat.S_IRWXG)


@contextmanager
def _removed_at_the_end(partial: Path) -> Iterator[None]:
    """Delete the partial file when the block ends, or when a signal ends the process.

    A signal that the program handles or ignores is left to it.
    """
    is_main = threading.current_thread() is threading.main_thread()
    ours = [number for number in _ENDING_SIGNALS if is_main and signal.getsignal(number) == signal.SIG_DFL]
    _unfinished.add(partial)
    try:
        for number in ours:
            signal.signal(number, _end_cleanly)
        yield
    finally:
        with suppress(OSError):
            partial.unlink()
        _unfinished.discard(partial)
        for number in ours:
            signal.signal(number, signal.SIG_DFL)


def _end_cleanly(number: int, _: object) -> None:
    for partial in list(_unfinished):
        with suppress(OSError):
            partial.unlink()
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    raise SystemExit(128 + number)  # the first process of a container is not ended by the default action
