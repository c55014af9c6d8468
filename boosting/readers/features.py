"""A model's features as its library has them: their names, and data frames with those names and their labels."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from itertools import chain
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from boosting.model.ensemble import Ensemble
from boosting.model.naming import default_feature_names
from boosting.model.raw import raw_column
from boosting.readers.overrides import parts_by_class
from boosting.readers.refusals import MAX_FEATURES, damaged
from hcpn.net.intakes import Intake
from hcpn.support.errors import LimitError

#: Turns rows of codes into the data frame of labels that a user would give to the library.
Framer: TypeAlias = Callable[[NDArray[np.float64]], Any]


def feature_names(stored: Sequence[str], count: int) -> list[str]:
    """The stored names, or x1, x2, ... if the library stored none or only numbered the columns.

    >>> feature_names(["Column_0", "Column_1"], 2), feature_names(["age"], 1)
    (['x1', 'x2'], ['age'])
    """
    if stored and len(stored) != count:
        raise damaged(f"it has {count} features, but {len(stored)} feature names")
    is_numbered = all(name == str(column) for column, name in enumerate(stored))
    return list(stored) if are_names(stored) and not is_numbered else default_feature_names(count)


def are_names(stored: Sequence[str]) -> bool:
    """Whether the stored names came from a data frame. Numeric names count: XGBoost and CatBoost match by them."""
    return any(name not in ("", f"Column_{column}") for column, name in enumerate(stored))


def has_names(estimator: Any) -> bool:
    return hasattr(estimator, "feature_names_in_")


def has_preprocessing(model: object) -> bool:
    """Whether some part of a model is a pipeline that transforms its input, and so takes no array of codes."""
    parts = chain.from_iterable(own for own in parts_by_class(model).values() if hasattr(own[0], "steps"))
    return any(any(pipeline._iter(with_final=False)) for pipeline in parts if hasattr(pipeline, "_iter"))


def wraps_an_encoder(model: object) -> bool:
    """Whether a `HistGradientBoosting` inside a model encodes its own categories, and so takes no codes for text."""
    parts = chain.from_iterable(parts_by_class(model).values())
    return any(part is not model and getattr(part, "__dict__", {}).get("_preprocessor") for part in parts)


def estimator_features(model: Any) -> list[str]:
    """The names of a scikit-learn estimator's features."""
    if model.n_features_in_ > MAX_FEATURES:
        raise LimitError(f"the model has more than {MAX_FEATURES:,} features")
    return list(getattr(model, "feature_names_in_", default_feature_names(model.n_features_in_)))


@contextmanager
def features_by_position() -> Iterator[None]:
    """Silence scikit-learn's warning that an array has no feature names. Ours are in the model's own order."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "X does not have valid feature names")
        yield


def framer_for(
    ensemble: Ensemble, columns: Sequence[str] | None = None, label_types: Mapping[str, str] | None = None
) -> Framer:
    """Make a `Framer` for an ensemble's features. Each code in its rows must be NaN or have a label.

    `columns` are the library's names, where the ensemble has others. `label_types` are the dtypes of integer labels.
    """
    pd = import_module("pandas")  # no dependency of ours, but a model that was fitted on a frame has it

    def column(feature: str, values: NDArray[np.float64]) -> Any:
        if intake := ensemble.intakes.get(feature):
            raw = raw_column(intake, values)
            return pd.Series(raw, dtype=raw.dtype)  # left to itself, pandas makes NaN of None
        if not (labels := ensemble.categories.get(feature)):
            return values
        index = pd.Index(labels, (label_types or {}).get(feature))
        return pd.Categorical.from_codes(np.nan_to_num(values, nan=-1).astype(np.intp), index)

    names = columns or ensemble.features
    return lambda rows: pd.DataFrame(dict(zip(names, map(column, ensemble.features, rows.T), strict=True)))


def raw_array(ensemble: Ensemble, dtype: type, rows: NDArray[np.float64]) -> NDArray[Any]:
    """Rows as an array of raw values, for a model without names."""
    array: NDArray[Any] = rows.astype(dtype)
    for column, feature, values in zip(array.T, ensemble.features, rows.T, strict=True):
        intake = ensemble.intakes.get(feature) or Intake(tuple(ensemble.categories.get(feature, ())))
        column[:] = raw_column(intake, values)
    return array


def raw_framer(ensemble: Ensemble, dtypes: Mapping[str, Any], columns: Sequence[str] | None = None) -> Framer:
    """Make a `Framer` of raw values: a frame whose categorical columns have these dtypes, or else an array."""
    if not ensemble.has_names:
        return partial(raw_array, ensemble, object if ensemble.categories else np.float64)
    frame_of = framer_for(ensemble, columns)

    def frame(rows: NDArray[np.float64]) -> Any:
        table = frame_of(rows)
        return table.assign(**{name: _categorical(table[name], dtype) for name, dtype in dtypes.items()})

    return frame


def _categorical(column: Any, dtype: Any) -> Any:
    unseen = column[column.notna() & ~column.isin(dtype.categories)].unique().tolist()
    return import_module("pandas").Categorical(column, [*dtype.categories, *unseen] if unseen else dtype.categories)
