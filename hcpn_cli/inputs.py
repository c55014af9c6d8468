"""From the command line's FILE and the options that mark it to a net."""

from __future__ import annotations

from collections.abc import Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from hcpn import ModelError, Net
from hcpn_cli.samples import parse_categories, parse_sample

if TYPE_CHECKING:
    from boosting.model.ensemble import Ensemble

#: Whether `--follow-use` is given. Every command that opens a file takes it, and none has to pass it on.
FOLLOWS_USE = ContextVar("FOLLOWS_USE", default=False)


@dataclass(frozen=True)
class Mark:
    """The options that choose the row for the input place."""

    sample: str | None = None
    data: Path | None = None
    row: int | None = None
    encoding: str = "utf-8"
    decimal: str | None = None

    def __post_init__(self) -> None:
        if self.sample is not None and self.data is not None:
            raise ModelError("--sample and --data both choose the input: give one of them")
        if (self.data is None) != (self.row is None):
            raise ModelError("--data and --row go together: --row 0 is the first row of the data")
        if self.data is None and (self.encoding != "utf-8" or self.decimal is not None):
            raise ModelError(
                "--encoding and --decimal say how to read the file of --data, and have no effect without it"
            )

    @property
    def is_given(self) -> bool:
        return self.sample is not None or self.data is not None

    def row_for(self, source: Net | Ensemble) -> object:
        from boosting.compiler.signature import Features
        from boosting.model.ensemble import schema_of

        schema = Features.of(source).schema if isinstance(source, Net) else schema_of(source)
        if self.data is None:
            return None if self.sample is None else parse_sample(self.sample, schema)
        from boosting.tables.features import read_inputs, read_rows, sought_for
        from boosting.tables.reading import read_table

        table = read_table(self.data, sought_for(schema), self.encoding, self.decimal)
        if isinstance(source, Net):
            return read_inputs(table, source, self.row)[0]
        return read_rows(table, schema, source.classes, self.row)[0]


def open_file(file: Path, categories: Sequence[str] | None, threshold: float | None, allow_pickle: bool) -> object:
    """The net or the model in a file. A model that is given categories or a threshold becomes an ensemble with them."""
    from boosting.compiler.sources import opened, refuse_override

    source = opened(file, allow_pickle=allow_pickle, follow_use=FOLLOWS_USE.get())
    refuse_override(source)
    return _thresholded(file, _labelled(file, source, categories), threshold)


def open_net(
    file: Path, mark: Mark, compact: bool, categories: Sequence[str] | None, threshold: float | None, allow_pickle: bool
) -> tuple[Net, object]:
    """The net in a file or compiled from it, and the model if it held one."""
    from boosting.compiler.sources import compiled, opened, with_sample
    from boosting.readers import to_ensemble

    model = opened(file, allow_pickle=allow_pickle, follow_use=FOLLOWS_USE.get())
    source = _thresholded(file, _labelled(file, model, categories), threshold)
    if not isinstance(source, Net):
        ensemble = to_ensemble(source)
        return compiled(model, ensemble, mark.row_for(ensemble), compact), model
    if compact:
        raise ModelError(f"--compact changes how a model is compiled, and {file} is a net already")
    return with_sample(source, mark.row_for(source)) if mark.is_given else source, None


def open_pair(
    file: Path,
    model: Path | None,
    mark: Mark,
    compact: bool,
    categories: Sequence[str] | None,
    threshold: float | None,
    allow_pickle: bool,
) -> tuple[Net, object]:
    """The net of a file, and the model to compare it with, if any. A net's file keeps its own decision."""
    from boosting.readers.loading import load, may_be_net

    net, own_model = open_net(file, mark, compact, categories, None if may_be_net(file) else threshold, allow_pickle)
    return net, own_model if model is None else load(model, allow_pickle=allow_pickle)


def _labelled(file: Path, source: object, categories: Sequence[str] | None) -> object:
    from boosting.readers.given_labels import read_labelled
    from boosting.readers.offers import MissingLabels

    if not categories:
        return source
    if isinstance(source, Net):
        raise ModelError(f"--categories labels a model, and {file} is a net already: compile the model anew with it")
    try:
        return read_labelled(source, parse_categories(categories))
    except MissingLabels:  # CatBoost hashes a label's spelling, so 007 and True may be text
        return read_labelled(source, parse_categories(categories, keeps_spelling=True))


def _thresholded(file: Path, source: object, threshold: float | None) -> object:
    from boosting.model.thresholds import with_cutoff
    from boosting.readers import to_ensemble

    if threshold is None:
        return source
    if isinstance(source, Net):
        raise ModelError(f"--threshold is for a model, and {file} is a net already: compile the model anew with it")
    return with_cutoff(to_ensemble(source), threshold)
