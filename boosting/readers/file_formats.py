"""Recognising the format of a file by its first bytes."""

from __future__ import annotations

import json
import re
import zlib
from enum import Enum
from importlib import import_module
from pathlib import Path

_HEAD_BYTES = 4096


class Format(Enum):
    """A format, with the words that name it in a message."""

    JSON = "JSON"
    UBJSON = "UBJSON"
    LIGHTGBM = "LightGBM's text format"
    ZIP = "a zip archive"
    PICKLE = "a pickle"
    CATBOOST_BINARY = "in CatBoost's binary format"
    XGBOOST_BINARY = "in XGBoost's old binary format"
    XGBOOST_DUMP = "a dump of XGBoost's trees"
    ONNX = "in the ONNX format"
    PMML = "in the PMML format"
    HDF5 = "an HDF5 file"
    PARQUET = "a Parquet table"
    CSV = "a CSV table"
    XML = "XML"
    COMPRESSED = "compressed"
    EMPTY = "empty"
    UNKNOWN = "in no known format"


#: The first pattern that matches the start of a file gives its format.
_BINARY = {
    Format.UBJSON: rb"\{[iUIlL$#]",
    Format.ZIP: rb"PK\x03\x04",
    # Protocols 2 and later have a header, and earlier ones start with a class. Only joblib puts a model in LZ4.
    Format.PICKLE: rb"\x80[\x02-\x05]|\(*c[\w.]+\n[\w.]+\n[pq(]|\x04\x22\x4d\x18",
    Format.CATBOOST_BINARY: rb"CBM1",
    Format.XGBOOST_BINARY: rb"binf|bs64\t|CONFIG-offset:|.{136,200}\x00{7}(gbtree|gblinear|dart)",
    Format.ONNX: rb"\x08[\x01-\x20][\x12\x1a\x22\x28\x32\x3a\x42]",
    Format.HDF5: rb"\x89HDF",
    Format.PARQUET: rb"PAR1",
}
_TEXT = {
    Format.EMPTY: r"\Z",
    Format.JSON: r"\s*([{\[]|\Z)",
    Format.LIGHTGBM: r"tree\r?\n",
    Format.XGBOOST_DUMP: r"booster\[0\]|0:\[|0:leaf",
    Format.PMML: r"\s*(<[?!][^>]*>\s*)*<(\w+:)?PMML",
    Format.XML: r"\s*<",
    Format.CSV: r"[^\n\x00,;\t]*([,;\t])[^\n\x00]*\n[^\n\x00]*\1",
}
#: The modules that unpack what joblib can write, by the first bytes.
_COMPRESSORS = {b"\x1f\x8b": "gzip", b"BZh": "bz2", b"\xfd7zXZ": "lzma", b"\x5d\x00\x00": "lzma"}


def format_of(file: Path) -> Format:
    """The format of a file, whatever its name. A compressed pickle, as joblib writes it, counts as a pickle."""
    with file.open("rb") as stream:
        head = stream.read(_HEAD_BYTES)
    if (unpacked := _unpacked(file, head)) is not None:
        return Format.PICKLE if _format_by(unpacked) is Format.PICKLE else Format.COMPRESSED
    return _format_by(head)


def _format_by(head: bytes) -> Format:
    for found, signature in _BINARY.items():
        if re.match(signature, head, re.DOTALL):
            return found
    text = head.decode(json.detect_encoding(head), "replace")
    return next((found for found, start in _TEXT.items() if re.match(start, text)), Format.UNKNOWN)


def _unpacked(file: Path, head: bytes) -> bytes | None:
    """The first bytes of a compressed file's content; None if the file does not unpack."""
    try:
        for signature, module in _COMPRESSORS.items():
            if head.startswith(signature):
                with import_module(module).open(file) as stream:
                    return bytes(stream.read(_HEAD_BYTES))
        return zlib.decompressobj().decompress(head, _HEAD_BYTES) or None
    except Exception:  # each module has errors of its own
        return None
