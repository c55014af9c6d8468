"""From the command line's FILE and the options that mark it to a net."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hcpn import ModelError, Net
from hcpn_cli.samples import parse_sample

if TYPE_CHECKING:
    from boosting.rows import Categories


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

    def values(self, names: Sequence[str], may_be_missing: Collection[str], categories: Categories) -> object:
        if self.data is None:
            return None if self.sample is None else parse_sample(self.sample, names, categories)
        from hcpn_cli.tables.features import Wanted
        from hcpn_cli.tables.reading import read_table

        wanted = Wanted(names, may_be_missing, categories)
        return wanted.rows(read_table(self.data, self.encoding, self.decimal, wanted.labels), self.row)[0]


def open_net(file: Path, mark: Mark, compact: bool, allow_pickle: bool) -> tuple[Net, object]:
    """The net in a file or compiled from it, and the model if it held one."""
    from boosting.readers import to_ensemble
    from boosting.signature import Features
    from boosting.sources import opened, to_net, with_sample

    source = opened(file, allow_pickle=allow_pickle)
    if not isinstance(source, Net):
        ensemble = to_ensemble(source)
        row = mark.values(ensemble.features, ensemble.may_be_missing, ensemble.categories)
        return to_net(ensemble, sample=row, compact=compact), source
    if compact:
        raise ModelError(f"--compact changes how a model is compiled, and {file} is a net already")
    if not mark.is_given:
        return source, None
    features = Features.of(source)
    return with_sample(source, mark.values(features.names, features.may_be_missing, features.categories)), None


def rows_and_labels(net: Net, data: Path, target: str | None, encoding: str, decimal: str | None) -> tuple[Any, Any]:
    """A data file's rows as the net takes them, and the labels in its target column, if one is named."""
    from boosting.signature import Features
    from hcpn_cli.tables.features import Wanted
    from hcpn_cli.tables.labels import read_labels
    from hcpn_cli.tables.matching import columns_named
    from hcpn_cli.tables.reading import read_table

    features = Features.of(net)
    wanted = Wanted(features.names, features.may_be_missing, features.categories)
    table = read_table(data, encoding, decimal, wanted.labels)
    if target is None:
        return wanted.rows(table), None
    (column,) = columns_named(table, [target])
    others = [other for other in table.columns if other is not column]
    return wanted.rows(replace(table, columns=others)), read_labels(table, column)
