"""Getting the JSON document out of a CatBoost object, which gives it only as a file."""

from __future__ import annotations

import json
import math
import struct
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from hcpn.support.errors import ModelError


def exported(model: Any) -> Any:
    """Export a model as JSON, and return the parsed document.

    Infinite training values can make a border infinite, which CatBoost cannot write as JSON. Then a copy is exported
    in which that feature's borders are 0, 1, ..., and the true borders are put back while parsing.
    """
    numeric = enumerate(borders for _, borders in sorted(model.get_borders().items()))
    unwritable = {number: borders for number, borders in numeric if any(map(math.isinf, borders))}

    def restored(part: dict[str, Any]) -> dict[str, Any]:
        if "borders" in part and part.get("feature_index") in unwritable:
            return part | {"borders": [unwritable[part["feature_index"]][int(number)] for number in part["borders"]]}
        if "split_type" in part and part.get("float_feature_index") in unwritable:
            return part | {"border": unwritable[part["float_feature_index"]][int(part["border"])]}
        return part

    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "model")
        if unwritable:
            model.save_model(str(file), format="cbm")
            binary = file.read_bytes()
            for borders in unwritable.values():
                binary = binary.replace(_stored(borders), _stored(range(len(borders))))
            model = model.copy().load_model(blob=binary)
        model.save_model(str(file), format="json")
        return json.loads(file.read_bytes(), object_hook=restored if unwritable else None)


def check_tables_of_sum(model: Any, exported_count: int) -> None:
    """Refuse a sum of models that keeps several tables for one counter, since the JSON has only one of them."""
    import catboost

    with suppress(catboost.CatBoostError):  # CatBoost 1.2 cannot even serialise such a sum
        binary = model._serialize_model()
        (size,) = struct.unpack_from("<I", binary, len(b"CBM1"))
        if struct.unpack_from("<I", binary, 8 + size) == (exported_count,):  # the tables follow the trees
            return
    raise ModelError(
        "this sum of CatBoost models keeps statistics that CatBoost does not export: sum them with "
        "ctr_merge_policy='IntersectingCountersAverage'"
    )


def _stored(borders: Sequence[float]) -> bytes:
    """Encode borders as the binary format does, in a FlatBuffers vector: its length, then its items."""
    return struct.pack(f"<I{len(borders)}f", len(borders), *borders)
