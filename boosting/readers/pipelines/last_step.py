"""How the model at the end of a pipeline reads the table that the steps before it make."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from boosting.model.ensemble import Ensemble, Label
from boosting.model.substitution import Lookup, through_lookups
from boosting.readers.overrides import parts_by_class
from boosting.readers.pipelines.sources import NONE_CODE
from boosting.readers.pipelines.tape import Column, Table, Tape
from boosting.readers.refusals import damaged
from hcpn.boxes.guards import Guards
from hcpn.net.intakes import Intake
from hcpn.support.errors import ModelError
from hcpn.support.wording import abridged


def features_of(tape: Tape, model: Any, ensemble: Ensemble, table: Table) -> Table:
    """Record how the model reads its input, and return the columns that its predicates test."""
    if len(table.columns) != len(ensemble.features):
        raise damaged(f"its last step takes {len(ensemble.features)} columns, but is given {len(table.columns)}")
    if ensemble.has_names:
        table.check_order(ensemble.features, f"its {type(model).__name__}")
    if ensemble.conventions == "lightgbm":
        _note_large_integers(tape, ensemble, table)
    if table.form == "sparse":
        table = _from_sparse(tape, model, ensemble, table)
    labels = _labels(ensemble, table)
    columns, optional = [], ensemble.optional.tolist()
    for feature, column, is_optional in zip(ensemble.features, table.columns, optional, strict=True):
        alone, intake = Table([column], table.form), ensemble.intakes.get(feature, Intake())
        _note_dtypes(tape, column, intake)
        if intake.is_ignored:
            columns.append(column)
            continue
        if not is_optional:
            tape.refuse_missing(alone)
        if intake.categories or feature in labels:
            lookup = (
                _of_cases(tape, column, intake)
                if intake.categories
                else _of_codes(tape, column, labels[feature], ensemble)
            )
            alone = tape.mapped(alone, partial(through_lookups, [lookup]))
        elif intake.is_presence:
            column.takes_none_for("unseen")
        else:
            tape.take_numbers(alone)
        columns += alone.columns
    return Table(columns, table.form)


def _note_large_integers(tape: Tape, ensemble: Ensemble, table: Table) -> None:
    """LightGBM rounds a table of integers to float32, which can move a value past a threshold from 2^24 on."""
    if table.type.narrow.kind == "f":
        return
    tests = Guards.concatenated([stage.guards for stages in ensemble.tables for stage in stages]).predicates
    for axis in np.unique(tests.axis[(abs(tests.limit) >= 2.0**24) & (abs(tests.limit) <= 2.0**64)]).tolist():
        table.columns[axis].source.needs_floats = True


def _note_dtypes(tape: Tape, column: Column, intake: Intake) -> None:
    """Pass on to the raw columns what the preprocessing inside the last model asks of a column's dtype."""
    if not intake.takes_dtype(column.type.usual):
        raise ModelError(f"a step hands {column.type.usual} to the preprocessing of another Pipeline: make it float64")
    if intake.needs_doubles or intake.needs_wide_integers or intake.needs_floats:
        for source in tape.deciders_of(column.type):
            source.needs_doubles |= intake.needs_doubles
            source.needs_wide_integers |= not intake.takes_dtype(column.type.narrow)
            source.needs_floats |= intake.needs_floats and column.type.narrow.kind != "f"


def _from_sparse(tape: Tape, model: Any, ensemble: Ensemble, table: Table) -> Table:
    """To XGBoost, an entry that is not stored is missing. To the others it is 0, and scikit-learn then takes no NaN."""
    modules = {base.__module__ for kind in parts_by_class(model) for base in kind.__mro__}
    has_xgboost = any(module.startswith("xgboost") for module in modules)
    if any(own.needs_dense for own in ensemble.intakes.values()) or has_xgboost != (ensemble.conventions == "xgboost"):
        raise ModelError(
            f"the steps hand a sparse matrix to a {type(model).__name__}, whose parts read it in different ways: fit "
            "them to give a dense one, with sparse_output=False or sparse_threshold=0"
        )
    if any(module.startswith("sklearn.tree") for module in modules):
        tape.refuse_missing(table)
    return tape.dense(table, math.nan if has_xgboost else 0.0)


def _labels(ensemble: Ensemble, table: Table) -> dict[str, Sequence[Label]]:
    """The labels that the library turns into codes. Only a raw column can have come to it with any."""
    raw = {feature for feature, column in zip(ensemble.features, table.columns, strict=True) if column.is_raw}
    labels = {feature: own for feature, own in ensemble.categories.items() if own}
    for each in ensemble.unplaced:
        if len(owners := raw.intersection(each.features) - labels.keys()) == 1:
            labels[owners.pop()] = each.labels
        else:
            raise ModelError(
                f"LightGBM does not record which column has the categories {abridged(map(repr, each.labels))}: "
                "encode that column in the Pipeline"
            )
    if table.form == "frame" and ensemble.conventions == "xgboost":
        for feature in sorted(raw.intersection(ensemble.categories) - labels.keys()):
            raise ModelError(f"this XGBoost model has lost the labels of {feature!r}: encode it in the Pipeline")
    return labels


def _of_codes(tape: Tape, column: Column, labels: Sequence[Label], ensemble: Ensemble) -> Lookup:
    """XGBoost refuses an unseen label, and the other libraries take it for a missing one."""
    keys = column.doubles_of(labels)
    column.takes_none_for("missing")
    if ensemble.conventions == "xgboost":
        tape.demand(column, [*keys, *[NONE_CODE] * isinstance(labels[0], str)], takes_missing=True)
    return Lookup(0, keys, np.arange(len(keys), dtype=np.float64), other=math.nan)


def _of_cases(tape: Tape, column: Column, intake: Intake) -> Lookup:
    keys, values = column.doubles_of(intake.categories).tolist(), list(intake.points[: len(intake.categories)])
    unseen = intake.points[-1]
    column.takes_none_for("unseen" if intake.none == "refused" else intake.none)
    if intake.is_coded and intake.none != "refused":
        keys.append(NONE_CODE)
        values.append({"missing": math.nan, "unseen": unseen, "category": float(len(values))}[intake.none])
    if not intake.takes_unseen:
        tape.demand(column, keys, takes_missing=True)
    elif intake.is_coded and intake.none == "refused":
        tape.refuse(column, NONE_CODE)
    return Lookup(0, keys, values, other=unseen if intake.is_coded else None)
