"""Tracing any step of a pipeline: those that hold other steps or pick columns, and the choice among the rest."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from sklearn import impute, preprocessing
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import SelectorMixin
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.utils import get_tags
from sklearn.utils._set_output import _get_output_config
from sklearn.utils.validation import check_is_fitted

from boosting.readers.overrides import override_in
from boosting.readers.pipelines import encoders, imputers, scalers
from boosting.readers.pipelines.tape import Table, Tape
from boosting.readers.refusals import damaged, not_fitted
from hcpn.support.errors import ModelError


def check_supported(name: str, step: Any) -> None:
    """Refuse a step, or one inside it, that cannot be folded or is not fitted."""
    for inner_name, inner in _inner_steps(name, step):
        check_supported(inner_name, inner)
    is_function = isinstance(step, preprocessing.FunctionTransformer) and step.func is not None
    if is_function or not any(isinstance(step, kinds) for kinds, _ in _TRACERS):
        raise _unsupported(name, step, "mixes features, or is not known to be monotone on the doubles")
    if override := override_in(step):
        raise _unsupported(name, step, f"has code that is not the library's ({override})")
    try:
        check_is_fitted(step)
    except NotFittedError:
        raise not_fitted(step) from None


def _inner_steps(name: str, step: Any) -> list[tuple[str, Any]]:
    """The steps that a step applies to a row."""
    if isinstance(step, FrozenEstimator):
        return [(name, step.estimator)]
    if isinstance(step, Pipeline):
        return [(own, inner) for _, own, inner in step._iter()]
    if isinstance(step, ColumnTransformer) and hasattr(step, "transformers_"):
        branches = [(own, inner) for own, inner, _ in step.transformers_ if step._transformer_to_input_indices[own]]
    else:
        branches = step.transformer_list if isinstance(step, FeatureUnion) else []
    return [(own, inner) for own, inner in branches if not isinstance(inner, str)]


def traced(tape: Tape, name: str, step: Any, table: Table) -> Table:
    """Record what a supported step does to a table, and return its output."""
    if step == "passthrough":
        return table
    trace = next(trace for kinds, trace in _TRACERS if isinstance(step, kinds))
    if getattr(step, "n_features_in_", len(table.columns)) != len(table.columns):
        raise damaged(f"its step {name!r} takes {step.n_features_in_} columns, but is given {len(table.columns)}")
    table.check_order(getattr(step, "feature_names_in_", ()), f"the step {name!r}")
    result = trace(tape, step, table)
    if result.form == "sparse" or trace is _in_turn:
        return result
    if result.form == "frame" if trace is _unchanged else _gives_frames(step):
        return Table(result.columns, "frame", _names_out(step) or result.names)
    return Table(result.typed(result.type).columns, "array")


def _names_out(step: Any) -> list[str]:
    """The names of a step's output. There are none if the step, or one inside it, does not tell them."""
    with suppress(AttributeError, ValueError):
        return list(step.get_feature_names_out())
    return []


def _unsupported(name: str, step: Any, fault: str) -> ModelError:
    function = getattr(getattr(step, "func", None), "__name__", None)
    kind = f"{type(step).__name__} of {function}" if function else type(step).__name__
    return ModelError(
        f"the step {name!r} ({kind}) {fault}, so no net on the raw columns is exactly this Pipeline. The steps that "
        "can be folded are scikit-learn's scalers, encoders, selectors, SimpleImputer, MissingIndicator, Binarizer "
        "and KBinsDiscretizer"
    )


def _gives_frames(step: Any) -> bool:
    return bool(_get_output_config("transform", step)["dense"] != "default")


def _in_turn(tape: Tape, holder: Any, table: Table) -> Table:
    for name, step in _inner_steps("frozen", holder):
        table = traced(tape, name, step, table)
    return table


def _unchanged(tape: Tape, transformer: Any, table: Table) -> Table:
    """A FunctionTransformer without a function, which is also what "passthrough" is fitted as."""
    if not transformer.validate:
        return table
    tape.take_numbers(table)
    tape.refuse_missing(table)
    return table.typed(table.type)


def _selected(tape: Tape, selector: Any, table: Table) -> Table:
    """A selector checks all its input, unless it hands a frame on."""
    if not (table.form == "frame" and _gives_frames(selector)):
        table = table.typed(table.type)
        if not get_tags(selector).input_tags.allow_nan:
            tape.refuse_missing(table)
    for column in table.columns:
        column.source.is_read = True
    return table.picked(np.flatnonzero(selector.get_support()).tolist())


def _by_columns(tape: Tape, transformer: Any, table: Table) -> Table:
    positions = transformer._transformer_to_input_indices
    if not hasattr(transformer, "feature_names_in_"):  # it then indexes its input with what each branch lists
        positions = {name: np.arange(len(table.columns))[own].ravel() for name, _, own in transformer.transformers_}
    branches = [(name, step, table.picked(positions[name])) for name, step, _ in transformer.transformers_]
    return _stacked(tape, _outputs(tape, transformer, branches), transformer.sparse_output_)


def _united(tape: Tape, union: Any, table: Table) -> Table:
    outputs = _outputs(tape, union, [(name, step, table) for name, step in union.transformer_list])
    return _stacked(tape, outputs, any(output.form == "sparse" for output in outputs))


def _outputs(tape: Tape, owner: Any, branches: Iterable[tuple[str, Any, Table]]) -> list[Table]:
    outputs = []
    for name, step, table in branches:
        if step != "drop" and table.columns:
            output, weight = traced(tape, name, step, table), (owner.transformer_weights or {}).get(name)
            outputs.append(output if weight is None else scalers.weighted(tape, weight, output))
    return outputs


def _stacked(tape: Tape, tables: Sequence[Table], is_sparse: bool) -> Table:
    columns = [column for table in map(tape.sparse if is_sparse else tape.dense, tables) for column in table.columns]
    stacked = Table(columns, "sparse" if is_sparse else "array")
    return stacked.typed(stacked.type) if is_sparse else stacked


_TRACERS: list[tuple[Any, Callable[[Tape, Any, Table], Table]]] = [
    ((Pipeline, FrozenEstimator), _in_turn),
    (ColumnTransformer, _by_columns),
    (FeatureUnion, _united),
    (preprocessing.FunctionTransformer, _unchanged),
    (SelectorMixin, _selected),
    (impute.SimpleImputer, imputers.imputed),
    (impute.MissingIndicator, imputers.indicated),
    (tuple(scalers.PARAMETERS), scalers.scaled),
    (preprocessing.Binarizer, scalers.binarized),
    (preprocessing.KBinsDiscretizer, scalers.binned),
    ((preprocessing.OneHotEncoder, preprocessing.OrdinalEncoder, preprocessing.TargetEncoder), encoders.encoded),
]
