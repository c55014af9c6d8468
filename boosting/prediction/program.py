"""A net's symbolic run as a program over columns of rows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from boosting.prediction.columns import column_of
from boosting.prediction.run import Formula, Stage, SymbolicRun
from boosting.prediction.trees import add_trees_plainly
from hcpn.support.arrays import Flags, Reals
from hcpn.terms.term import TRUE, Term, Variable

#: So many rows' codes stay in the cache.
_CHUNK = 8192
#: NumPy sends a row down a tree so many times before numba would have loaded. A call costs as much as some rows.
_FEW_DESCENTS, _ROWS_A_CALL = 1_000_000, 20


class Chain(NamedTuple):
    """Stages that each add to the results of the one before, which nothing else uses."""

    trees: NDArray[np.int64]
    bases: tuple[Term, ...]
    results: tuple[Variable, ...]
    is_single: bool


class Program:
    """Computes some terms of a run, which must not mention the input itself."""

    #: Of all programs, since a kernel that one has loaded serves the others too.
    _descents: ClassVar[int] = 0

    def __init__(self, run: SymbolicRun, wanted: Sequence[Term], feature_count: int) -> None:
        self.wanted = wanted
        #: The first wanted term, by cases of which just one holds on each row that counts.
        self.ways = run.ways.get(wanted[0], [(TRUE, wanted[0])])
        self.trees, self.tables = run.trees.listed, run.trees.tables(feature_count)
        self.steps = _chained(run.steps, wanted)

    def __call__(self, X: Reals, n_jobs: int | None) -> tuple[list[NDArray[Any]], Flags]:
        """A column for each wanted term, and the rows on which those do not count."""
        Program._descents += (len(X) + _ROWS_A_CALL) * len(self.tables.starts)
        if Program._descents <= _FEW_DESCENTS:
            return self.plainly(X)
        from boosting.prediction.descent import add_trees, codes_of
        from hcpn.jit.kernels import Threads

        def chunks(rows: slice) -> list[list[NDArray[Any]]]:
            return [self._columns(codes_of(own, self.tables), len(own), add_trees) for own in _cut(X[rows], _CHUNK)]

        with Threads(n_jobs, len(X)) as threads:
            return _joined(chunk for part in threads.each(chunks, threads.slices) for chunk in part)

    def plainly(self, X: Reals) -> tuple[list[NDArray[Any]], Flags]:
        """The same without a kernel."""
        chunks = _cut(X, 1 + _FEW_DESCENTS // 8 // len(self.tables.starts))
        return _joined(self._columns(own, len(own), add_trees_plainly) for own in chunks)

    def _columns(self, rows: NDArray[Any], count: int, add_trees: Callable[..., None]) -> list[NDArray[Any]]:
        """`rows` are in the form that `add_trees` takes."""
        is_open = np.zeros(count, np.bool_)
        known: dict[Variable, NDArray[Any]] = {}
        for step in self.steps:
            if isinstance(step, Formula):
                found = {step.result: column_of(step.value, known, count)}
            else:
                scores = np.array([column_of(base, known, count) for base in step.bases])
                add_trees(scores, rows, self.tables, step.trees, step.is_single)
                found = dict(zip(step.results, scores, strict=True))
            for variable, column in found.items():
                known[variable] = column
                if column.dtype.kind == "f":
                    column += 0.0  # as tokens, the two zeros are one colour
                    is_open |= np.isnan(column)
        return [*(column_of(each, known, count) for each in self.wanted), is_open]


def _cut(X: Reals, size: int) -> list[Reals]:
    return [X[first : first + size] for first in range(0, max(1, len(X)), size)]


def _joined(chunks: Iterable[list[NDArray[Any]]]) -> tuple[list[NDArray[Any]], Flags]:
    *columns, is_open = map(np.concatenate, zip(*chunks, strict=True))
    return columns, is_open


def _chained(steps: Sequence[Stage | Formula], wanted: Sequence[Term]) -> list[Chain | Formula]:
    read = [*wanted, *(each for step in steps for each in (step.bases if isinstance(step, Stage) else [step.value]))]
    uses = Counter(variable for each in read for variable in each.variables)
    groups: list[list[Stage] | Formula] = []
    ending_in: dict[tuple[int, ...], list[Stage]] = {}
    for step in steps:
        if isinstance(step, Formula):
            groups.append(step)
            continue
        group = ending_in.pop(tuple(map(id, step.bases)), [])
        if not group or group[-1].is_single not in (None, step.is_single):
            groups.append(group := [])
        group.append(step)
        if all(uses[result] == 1 for result in step.results):
            ending_in[tuple(map(id, step.results))] = group
    return [
        g
        if isinstance(g, Formula)
        else Chain(np.array([tree for s in g for tree in s.trees]), g[0].bases, g[-1].results, bool(g[-1].is_single))
        for g in groups
    ]
