"""Rows of codes as the data frame of labels that a user would give to a library."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

from boosting.ensemble import Ensemble


def frame_of(
    ensemble: Ensemble,
    rows: NDArray[np.float64],
    columns: Sequence[str] | None = None,
    label_types: Mapping[str, str] | None = None,
) -> Any:
    """`columns` are the library's names, where the `Ensemble` has others. A code must be NaN or have a label."""
    pd = import_module("pandas")  # which only the users of data frames have

    def column(feature: str, values: NDArray[np.float64]) -> Any:
        if not (labels := ensemble.categories.get(feature)):
            return values
        index = pd.Index(labels, (label_types or {}).get(feature))
        return pd.Categorical.from_codes(np.nan_to_num(values, nan=-1).astype(np.intp), index)

    return pd.DataFrame(dict(zip(columns or ensemble.features, map(column, ensemble.features, rows.T), strict=True)))
