"""A term's value on many rows at once, with the same bits as `hcpn.terms.evaluation` gives on each."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hcpn.terms.colours import INT, Value
from hcpn.terms.evaluation import evaluate, meaning
from hcpn.terms.functions import exp
from hcpn.terms.operators import Op
from hcpn.terms.term import Term, Variable
from hcpn.terms.traversal import fold

Columns = Mapping[Variable, NDArray[Any]]

#: Fewer are not worth loading a kernel for.
_MANY_VALUES = 4096


class _RowByRow(Exception):
    pass


def column_of(root: Term, columns: Columns, count: int) -> NDArray[Any]:
    """A value for each row. A list or tuple of numbers makes a row of a table."""
    try:
        with np.errstate(all="ignore"):
            return np.array(_filled(_at_once(root, columns), count))
    except _RowByRow:
        used = {variable: columns[variable].tolist() for variable in root.variables}
        values = [evaluate(root, {name: own[row] for name, own in used.items()}) for row in range(count)]
        return np.array(values) if root.sort.parts else as_column(values)


def _at_once(root: Term, columns: Mapping[Variable, Any]) -> Any:
    def value(node: Term, operands: Sequence[Any]) -> Any:
        if isinstance(node, Variable):
            return columns[node]
        if node.op is Op.CONSTANT:
            return np.array(node.payload, object) if _is_beyond_numpy(node.payload) else node.payload
        if node.op is Op.CALL:
            return _at_once(node.payload.body, dict(zip(node.payload.parameters, operands, strict=True)))
        if node.op is Op.BUILTIN and node.payload.name == "Math.ln":  # temperature scaling takes it of every row
            return np.vectorize(meaning(node), [np.float64])(*operands)
        # NumPy's integers overflow, and its operators do not look inside lists.
        computes_integer = node.sort is INT and node.op is not Op.IF
        if computes_integer or any(arg.sort.parts for arg in node.args) or node.op not in _MEANINGS:
            raise _RowByRow
        return _MEANINGS[node.op](*operands)

    return fold(root, value, {})


def _is_beyond_numpy(value: Value) -> bool:
    return (type(value) is int and abs(value) >= 2**63) or (type(value) is str and value.endswith("\0"))


def _filled(value: Any, count: int) -> NDArray[Any]:
    if isinstance(value, tuple):
        return np.column_stack([_filled(item, count) for item in value] or [np.empty((count, 0))])
    return np.broadcast_to(value, count)


def _exp(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """The C library's, as Python's is. NumPy has one of its own, which can differ in the last bit."""
    if len(values) < _MANY_VALUES:
        return np.fromiter(map(meaning(exp(0.0)), values.tolist()), np.float64)
    from boosting.prediction.descent import exponentials

    return exponentials(values)


_MEANINGS: dict[Op, Callable[..., Any]] = {
    **dict.fromkeys([Op.TUPLE, Op.LIST], lambda *items: items),
    Op.IF: np.where,
    Op.AND: lambda *tests: reduce(np.logical_and, tests),
    Op.OR: lambda *tests: reduce(np.logical_or, tests),
    Op.NOT: np.logical_not,
    Op.EQ: np.equal,
    Op.NE: np.not_equal,
    Op.LT: np.less,
    Op.LE: np.less_equal,
    Op.GT: np.greater,
    Op.GE: np.greater_equal,
    Op.ADD: np.add,
    Op.SUBTRACT: np.subtract,
    Op.MULTIPLY: np.multiply,
    Op.DIVIDE: np.divide,
    Op.NEGATE: np.negative,
    Op.ABS: np.abs,
    Op.MAX: np.fmax,
    Op.MIN: np.fmin,
    Op.EXP: lambda values: _exp(np.array(values, np.float64, ndmin=1)),
    Op.TO_SINGLE: lambda values: np.asarray(values, np.float32).astype(np.float64),
}


def as_column(values: Sequence[Value]) -> NDArray[Any]:
    """The colours as an array.

    It holds objects where NumPy would make a row of a tuple, round an integer, or drop a text's trailing NULs.

    >>> as_column([1, 2]).dtype.kind, as_column([2**63 + 1, -1]).tolist()
    ('i', [9223372036854775809, -1])
    """
    kind = type(values[0]) if values else float
    if kind is not tuple and (kind is float or np.array(values).tolist() == list(values)):
        return np.array(values)
    return np.fromiter(values, object)
