"""numba's cache on disk, made safe: whatever is wrong with it costs a compile, and nothing more."""

from __future__ import annotations

import hashlib
import pickle
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps


def cache_on_disk(kernel: Any) -> None:
    """Do what `cache=True` does, with checked files."""
    with suppress(RuntimeError, OSError):  # numba has no folder to write to, as in a read-only container
        cache = FunctionCache(kernel.py_func)
        cache._cache_file = _CheckedFiles(cache._cache_file, kernel.py_func)
        cache._guard_against_spurious_io_errors = lambda: suppress(OSError)
        kernel._cache = cache


def _files_of(kernel: FunctionType) -> set[str]:
    """Return the files of a kernel and of the functions that it calls by name, directly or not."""
    functions = [kernel]
    for function in functions:
        for name in function.__code__.co_names:
            called = getattr(own := function.__globals__.get(name), "py_func", own)
            if isinstance(called, FunctionType) and called not in functions:
                functions.append(called)
    return {function.__code__.co_filename for function in functions}


class _CheckedFiles:
    """Stores machine code with a checksum, since damaged code would crash or miscompute.

    It also stores what the code is for. numba writes its index first, so after a full disk or a crash the index can
    point to the code of another signature or an older source.
    """

    def __init__(self, files: Any, function: FunctionType) -> None:
        self._files, self._function = files, function

    @cached_property
    def _origin(self) -> object:
        """numba watches only the kernel's own file, although the code of its parts is compiled into it."""
        sources = [Path(file).read_bytes() for file in sorted(_files_of(self._function))]
        return numba.__version__, hashlib.sha256(b"".join(sources)).digest()

    def load(self, key: object) -> object:
        """Return the cached entry, or None if it is missing, damaged or for another signature or source."""
        with suppress(Exception):  # a damaged pickle may raise anything
            digest, content = self._files.load(key)
            if digest == hashlib.sha256(content).digest():
                origin, own_key, entry = pickle.loads(content)
                return entry if (origin, own_key) == (self._origin, key) else None
        return None

    def save(self, key: object, entry: object) -> None:
        content = dumps((self._origin, key, entry))
        checked = hashlib.sha256(content).digest(), content
        try:
            self._files.save(key, checked)
        except OSError:
            raise
        except Exception:  # the index is damaged
            self.flush()
            self._files.save(key, checked)

    def flush(self) -> None:
        self._files.flush()
