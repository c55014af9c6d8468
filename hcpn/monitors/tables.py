"""The statistics of a run's monitors, by name and as a table."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

from hcpn.monitors.statistics import REPORTED, Statistics
from hcpn.support.errors import NetError
from hcpn.support.wording import abridged, visible

_Result = TypeVar("_Result")


class ByMonitor(Mapping[str, _Result]):
    """A result for each monitor that has statistics, in the net's order."""

    def __init__(self, results: Mapping[str, _Result] | None = None) -> None:
        self._results = dict(results or {})

    def __getitem__(self, name: str) -> _Result:
        if name not in self._results:
            raise NetError(f"no monitor {name!r} has statistics; those that have are: {abridged(self._results)}")
        return self._results[name]

    def __contains__(self, name: object) -> bool:
        return name in self._results

    def get(self, name: str, default: object = None) -> _Result | object:  # type: ignore[override]
        return self._results.get(name, default)

    def __iter__(self) -> Iterator[str]:
        return iter(self._results)

    def __len__(self) -> int:
        return len(self._results)


class Monitored(ByMonitor[Statistics]):
    """The statistics of one run. It prints as a table."""

    def __repr__(self) -> str:
        rows = [(name, *own.to_dict().values()) for name, own in self.items()]
        return table(("monitor", *REPORTED), rows) if rows else "no monitors"


def table(titles: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Lines of aligned cells: a name on the left, and numbers on the right."""
    lines = [list(map(_cell, row)) for row in (titles, *rows)]
    first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    return "\n".join("  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in lines)


def _cell(value: object) -> str:
    if isinstance(value, str):
        return visible(value)
    return f"{value:,}" if isinstance(value, int) else f"{value:,.6g}"
