"""Any search around each row of a table, in parts that joblib runs."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np

from boosting.compiler.signature import Features
from hcpn import ModelError
from hcpn.support.arguments import check_n_jobs
from hcpn.support.arrays import Reals
from hcpn.support.progress import task

ROW_TIMEOUT = 2.0
#: How many parts a batch is cut into. Each is sent with a copy of the net's tables, and is one step of progress.
_PARTS, _PARTS_A_JOB = 50, 4

Result = TypeVar("Result")


def rows_of(X: Any, features: Features) -> Reals:
    """Read a table, a list of rows by name, or one row, as a table of doubles."""
    if isinstance(X, list | tuple) and X and all(isinstance(row, Mapping) for row in X):
        return np.array([features.row_from(row) for row in X])
    is_one = isinstance(X, Mapping) or len(getattr(X, "shape", None) or np.asarray(X, object).shape) == 1
    rows = np.array([features.row_from(X)]) if is_one else features.rows_from(X)
    if not len(rows):
        raise ModelError("X has no rows")
    return rows


def search_rows(search: Callable[[Reals], Iterable[Result]], rows: Reals, n_jobs: int | None) -> list[Result]:
    """Return a result for each row, and show the progress. `search` takes some rows, and yields their results lazily.

    The kernels release the GIL, so joblib uses threads unless it is told otherwise. Then `search` is pickled.
    """
    import joblib

    check_n_jobs(n_jobs)
    most_parts = max(_PARTS, _PARTS_A_JOB * joblib.effective_n_jobs(n_jobs))
    parts, worker, found = np.array_split(rows, min(len(rows), most_parts)), _Worker(search), []
    run = joblib.Parallel(n_jobs, prefer="threads", return_as="generator")
    try:
        with task("Searching around rows", len(rows)) as advance:
            for results in run(joblib.delayed(worker.search_part)(part) for part in parts):
                found += results
                advance(len(results))
    finally:
        worker.is_abandoned = True
    return found


@dataclass
class _Worker(Generic[Result]):
    search: Callable[[Reals], Iterable[Result]]
    #: A thread cannot be interrupted, so this tells it to start on no further row.
    is_abandoned: bool = False

    def search_part(self, rows: Reals) -> list[Result]:
        results, found = iter(self.search(rows)), list[Result]()
        while len(found) < len(rows) and not self.is_abandoned:
            found.append(next(results))
        return found
