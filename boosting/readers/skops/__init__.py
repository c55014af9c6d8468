"""Loading a `.skops` file, so that nothing which it names is imported or called unless we know it."""

from __future__ import annotations

import io
import json
import shutil
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from boosting.model.documents import parsed_json
from hcpn.support.errors import FormatError, LimitError

MAX_UNPACKED_BYTES = 4 * 2**30

_SCHEMA = "schema.json"


def load_skops(file: Path) -> tuple[Any, list[str]]:
    """The object in a file, and the names of the types that it lacks although a prediction may depend on them."""
    with ZipFile(file) as archive:
        if _SCHEMA not in archive.namelist():
            raise FormatError(f"it is a zip archive, but no .skops file, which has a {_SCHEMA}")
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise LimitError(f"it unpacks to more than {MAX_UNPACKED_BYTES // 2**30} GiB")
        import skops.io

        from boosting.readers.skops.contents import check_contents
        from boosting.readers.skops.placeholders import Screening

        schema, screening = parsed_json(archive.read(_SCHEMA)), Screening()
        if not schema["protocol"]:  # which names functions in a way of its own
            raise FormatError("it is in the first format of skops: save it with a later version")
        header = {key: schema[key] for key in ("protocol", "_skops_version")}
        screened = _with_schema(archive, screening.screened(schema) | header)
    model = skops.io.loads(screened, trusted=sorted(screening.trusted))
    check_contents(model)
    return model, sorted(screening.missed)


def _with_schema(archive: ZipFile, schema: object) -> bytes:
    """A copy of the archive with another schema."""
    buffer = io.BytesIO()
    with ZipFile(buffer, "w") as copy:
        copy.writestr(_SCHEMA, json.dumps(schema))
        for name in set(archive.namelist()) - {_SCHEMA}:
            with archive.open(name) as source, copy.open(name, "w", force_zip64=True) as target:
                shutil.copyfileobj(source, target)
    return buffer.getvalue()
