"""Opening a model's file without running code from it."""

from __future__ import annotations

import json
import warnings
import zipfile
from pathlib import Path
from typing import Any

from boosting.readers import to_ensemble
from hcpn.errors import FormatError, HcpnError, LimitError
from hcpn.files import PathLike

_PICKLE_SUFFIXES = (".pkl", ".pickle", ".joblib")
MODEL_SUFFIXES = (".json", ".skops", *_PICKLE_SUFFIXES)

MAX_UNPACKED_BYTES = 4 * 2**30
MAX_JSON_BYTES = 2**30

# skops distrusts this type because bad node indices crash prediction. The reader checks them first.
_TRUSTED_TYPES = ["sklearn.tree._tree.Tree"]


def load(path: PathLike, *, allow_pickle: bool = False) -> Any:
    """The model in a `.skops` file, or in the `.json` file of a PKBoost model, ours or the Rust library's.

    A pickle or joblib file can run any code, so it needs `allow_pickle`.
    """
    file = Path(path)
    suffix = file.suffix.lower()
    if suffix not in MODEL_SUFFIXES:
        raise FormatError(f"cannot read {path}: a model's file ends in {', '.join(MODEL_SUFFIXES)}")
    if not file.is_file():
        raise FormatError(f"cannot read {path}: there is no such file")
    if suffix in _PICKLE_SUFFIXES and not allow_pickle:
        raise FormatError(
            f"{path} is a pickle, and loading one can run any code. If you trust it, pass --allow-pickle "
            "(in Python, boosting.load(path, allow_pickle=True)); or save the model with skops.io.dump"
        )
    try:
        if suffix == ".json":
            return _load_json(file)
        with warnings.catch_warnings():
            warnings.simplefilter("once")  # a version mismatch is otherwise reported for every tree
            model = _unpickle(file) if suffix in _PICKLE_SUFFIXES else _load_skops(file)
        to_ensemble(model)
    except HcpnError:
        raise
    except Exception as error:  # a damaged file can make the loaders, or the model's own attributes, raise anything
        raise FormatError(f"cannot read {path} as a model: {str(error) or type(error).__name__}") from None
    return model


def _load_json(file: Path) -> Any:
    if file.stat().st_size > MAX_JSON_BYTES:
        raise LimitError(f"{file} is larger than {MAX_JSON_BYTES // 2**30} GiB")
    document = json.loads(file.read_bytes())
    from boosting.pkboost import rust, saving
    from boosting.pkboost.documents import Entry

    try:
        if isinstance(document, dict) and document.get("format") == saving.FORMAT:
            return saving.from_document(Entry(document))
        if isinstance(document, dict) and rust.MARK in document:
            return rust.from_document(Entry(document))
    except HcpnError as error:
        raise FormatError(f"cannot read {file}: {error}") from None
    raise FormatError(f"cannot read {file}: it is JSON, but no PKBoost model")


def _unpickle(file: Path) -> Any:
    import joblib

    return joblib.load(file)


def _load_skops(file: Path) -> Any:
    with zipfile.ZipFile(file) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise LimitError(f"{file} unpacks to more than {MAX_UNPACKED_BYTES // 2**30} GiB")
    import skops.io
    from skops.io.exceptions import UntrustedTypesFoundException

    try:
        return skops.io.load(file, trusted=_TRUSTED_TYPES)
    except UntrustedTypesFoundException:
        others = sorted(set(skops.io.get_untrusted_types(file=file)) - set(_TRUSTED_TYPES))
        raise FormatError(f"{file} holds types that are no part of a supported model: {', '.join(others)}") from None
