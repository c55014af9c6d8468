"""The text of a CSV file, unpacked and decoded."""

from __future__ import annotations

import codecs
import gzip
import io
import os
import re
import zlib
from pathlib import Path

from boosting.tables import limits
from hcpn import FormatError

_CHUNK = 2**20
#: How the files begin that people give for CSV, so that the refusal does not blame their encoding.
_NOT_TEXT = {
    rb"\x1f\x8b": "is compressed with gzip: end its name with .gz",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd": "is compressed, and only gzip is read: unpack it",
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": "is a compressed archive or a workbook: unpack it, or save it as CSV",
    rb"PAR1\x15": "is Parquet: end its name with .parquet",
}


def read_text(path: Path, file: io.BufferedReader, encoding: str) -> bytearray:
    """The whole text as UTF-8, with no byte-order mark and with \\n for every line end."""
    limits.check_bytes(path, os.fstat(file.fileno()).st_size)
    is_packed = path.suffix.lower() == ".gz"
    for start, fault in _NOT_TEXT.items():
        if not is_packed and re.match(start, file.peek()):
            raise FormatError(f"{path} {fault}")
    text = bytearray()
    try:
        with io.TextIOWrapper(gzip.GzipFile(fileobj=file) if is_packed else file, encoding) as stream:
            while chunk := stream.read(_CHUNK):
                text += chunk.encode()
                limits.check_bytes(path, len(text))
                if is_packed:
                    limits.check_gzip_ratio(path, file.tell(), len(text))
    except LookupError:
        raise FormatError(f"--encoding {encoding} is unknown: usual ones are utf-8, cp1252 and utf-16") from None
    except UnicodeError:
        raise FormatError(
            f'{path} is not {encoding} text: save it as "CSV UTF-8", or name its encoding, as in '
            "--encoding cp1252 (Excel's plain CSV) or --encoding utf-16 (its Unicode Text)"
        ) from None
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise FormatError(f"{path} is cut short, damaged or not gzip: {error}") from None
    if (position := text.find(b"\0")) >= 0:
        raise FormatError(
            f"{path} is not {encoding} text, for line {line_at(text, position)} has a NUL byte: "
            "save it as CSV, or name its encoding with --encoding"
        )
    if text.startswith(codecs.BOM_UTF8):
        del text[: len(codecs.BOM_UTF8)]
    return text


def line_at(text: bytearray, position: int) -> int:
    return text.count(b"\n", 0, position) + 1
