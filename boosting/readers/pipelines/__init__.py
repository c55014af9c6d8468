"""Pipelines of scikit-learn and imbalanced-learn, read as their last model with the steps folded into its guards."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.pipeline import Pipeline

from boosting.model.ensemble import Ensemble, schema_of
from boosting.model.substitution import substituted
from boosting.readers import reader_for
from boosting.readers.features import Framer, estimator_features, framer_for, has_names, raw_framer
from boosting.readers.fused import Fused
from boosting.readers.offers import MissingLabels, offering
from boosting.readers.overrides import override_in
from boosting.readers.pipelines.last_step import features_of
from boosting.readers.pipelines.preimages import with_holes_filled
from boosting.readers.pipelines.steps import check_supported, traced
from boosting.readers.pipelines.tape import Table, Tape
from boosting.readers.wrappers import own_answers
from hcpn.boxes.intervals import outside
from hcpn.boxes.predicates import Predicates
from hcpn.boxes.spans import Span
from hcpn.net.intakes import Intake


def supports(model: object) -> bool:
    return isinstance(model, Pipeline)


def read(model: Any) -> Ensemble:
    steps, last = _parts(model)
    for name, step in steps:
        check_supported(name, step)
    inner = _read_last(steps, last)
    if not steps:
        return inner
    tape, table = _traced(steps, last)
    features = features_of(tape, last, inner, table)
    needs_dense = inner.conventions == "xgboost" or any(own.needs_dense for own in inner.intakes.values())
    domains = tape.domains()
    intakes = [source.intake(domain, needs_dense) for source, domain in zip(tape.sources, domains, strict=True)]
    names = [source.name for source in tape.sources]
    return substituted(
        inner,
        partial(_preimage, tape, features, intakes, domains),
        names,
        [
            source.name
            for source, (_, takes_nan) in zip(tape.sources, domains, strict=True)
            if takes_nan and source.is_read
        ],
        intakes={name: own for name, own in zip(names, intakes, strict=True) if own != Intake()},
        categories={},
        unplaced=(),
        has_names=tape.raw.form == "frame",
        conventions="lightgbm" if inner.conventions == "lightgbm" and tape.is_blank else "plain",
    )


def predictions(model: Any, table: Any) -> tuple[NDArray[np.float64], list[Any]]:
    """The last model's scores and answers for the steps' output. A pipeline with code of its own answers itself."""
    steps, last = _parts(model)
    with warnings.catch_warnings(action="ignore"):  # of unseen categories and empty columns, which are meant
        scores, answers = reader_for(last).predictions(last, _transformed(steps, table))
        return scores, own_answers(model, table.copy(), answers) if override_in(model) else answers


def framer(model: Any, ensemble: Ensemble) -> Framer | None:
    """Raw rows: a frame, or an array where the pipeline has no names."""
    steps, last = _parts(model)
    if not steps:
        return reader_for(last).framer(last, ensemble)
    tape, table = _traced(steps, last)
    table_of = raw_framer(ensemble, _category_dtypes(steps, last, ensemble, table) if ensemble.has_names else {})
    if not (objects := {own.name: object for own in tape.sources if own.holds_objects and not own.is_text}):
        return table_of
    return lambda rows: table_of(rows).astype(objects if ensemble.has_names else object)


def fused(model: Any, ensemble: Ensemble, rows: NDArray[np.float64]) -> Fused | None:
    steps, last = _parts(model)
    if steps and (table_of := framer(model, ensemble)):
        ensemble = _read_last(steps, last)
        with warnings.catch_warnings(action="ignore"):
            rows = schema_of(ensemble).rows(_transformed(steps, table_of(rows)))
    return reader_for(last).fused(last, ensemble, rows)


def _transformed(steps: Sequence[tuple[str, Any]], table: Any) -> Any:
    table = table.copy()  # a step with copy=False writes to its input
    for _, step in steps:
        table = step.transform(table)
    return table


def _parts(pipeline: Any) -> tuple[list[tuple[str, Any]], Any]:
    """The steps that transform a row, which samplers do not, and the model. A last step may be a pipeline too."""
    steps, last = [(name, step) for _, name, step in pipeline._iter(with_final=False)], pipeline.steps[-1][1]
    if not isinstance(last, Pipeline):
        return steps, last
    more, last = _parts(last)
    return steps + more, last


def _traced(steps: Sequence[tuple[str, Any]], last: Any) -> tuple[Tape, Table]:
    """The tape of the steps, and their output."""
    # A step that learns nothing need not have been fitted, and then it does not know its input.
    first = next((step for _, step in steps if hasattr(step, "n_features_in_")), last)
    tape = Tape(estimator_features(first), "frame" if has_names(first) else "array")
    table = tape.raw
    for name, step in steps:
        table = traced(tape, name, step, table)
    return tape, table


def _preimage(
    tape: Tape, features: Table, intakes: Sequence[Intake], domains: Sequence[Span], predicates: Predicates
) -> Predicates:
    """The predicates on the raw columns. A double that the steps refuse counts as one that they take."""
    found = predicates.copy()
    found.axis[:] = np.array([column.number for column in features.columns])[found.axis]
    found = tape.pulled_back(found)
    for axis in np.unique(found.axis).tolist():
        taken, _ = domains[axis]
        if not intakes[axis].takes_any_number:
            rows = found.axis == axis
            found[rows] = tape.sources[axis].on_cases(intakes[axis], found[rows])
        elif taken and any(low < high for low, high in outside(taken)):
            rows = found.axis == axis
            found[rows] = with_holes_filled(found[rows], taken)
    return found


def _read_last(steps: Sequence[tuple[str, Any]], last: Any) -> Ensemble:
    """Read the last model. Its labels may include what imputers put in gaps, which a user would not give."""
    with suppress(MissingLabels):
        return reader_for(last).read(last)
    sources = _traced(steps, last)[0].sources
    with offering({f"<{fill!r}>": [fill] for source in sources for fill in source.fills}):
        return reader_for(last).read(last)


def _category_dtypes(steps: Sequence[tuple[str, Any]], last: Any, ensemble: Ensemble, table: Table) -> dict[str, Any]:
    """The dtypes of the raw columns that the last model is handed, and takes only as categorical columns."""
    discrete = {feature for feature, intake in ensemble.intakes.items() if intake.categories}
    if not discrete or table.form != "frame":
        return {}
    passed = {n: own.source.name for n, own in enumerate(table.columns) if own.is_raw and own.source.name in discrete}
    if not passed:
        return {}
    inner = _read_last(steps, last)
    frame_of = reader_for(last).framer(last, inner) or framer_for(inner)
    dtypes = frame_of(np.zeros((0, len(table.columns)))).dtypes.tolist()
    return {name: dtypes[position] for position, name in passed.items() if dtypes[position].name == "category"}
