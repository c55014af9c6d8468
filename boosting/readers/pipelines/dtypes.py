"""The dtype of a column inside a pipeline, which decides how a step rounds, and may depend on the dtypes of the data.

A net follows the pipeline on raw doubles. So each type also records which raw columns could make it another.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

DOUBLE = np.dtype(np.float64)


class ColumnType(NamedTuple):
    #: The dtype when the raw numbers are doubles, and when they are the narrowest integers.
    usual: np.dtype[Any]
    narrow: np.dtype[Any]
    #: The positions of the raw columns whose dtypes matter.
    deciders: frozenset[int] = frozenset()

    @classmethod
    def fixed(cls, dtype: Any) -> ColumnType:
        return cls(np.dtype(dtype), np.dtype(dtype))

    @classmethod
    def of_raw(cls, position: int) -> ColumnType:
        return cls(DOUBLE, np.dtype(np.int8), frozenset([position]))

    @classmethod
    def common(cls, types: Iterable[ColumnType]) -> ColumnType:
        """The type of one array that holds columns of these types.

        >>> ColumnType.common([ColumnType.of_raw(0), ColumnType.fixed(np.float32)])
        ColumnType(usual=dtype('float64'), narrow=dtype('float32'), deciders=frozenset({0}))
        """
        distinct, double = set(types), cls.fixed(DOUBLE)
        if not distinct or double in distinct:
            return double
        usual, narrow, deciders = zip(*distinct, strict=True)
        return cls(np.result_type(*set(usual)), np.result_type(*set(narrow)), frozenset().union(*deciders))

    def floating(self) -> ColumnType:
        """The type in which scikit-learn computes: a float as it is, and anything else as a double."""
        usual, narrow = (own if own.kind == "f" else DOUBLE for own in (self.usual, self.narrow))
        return ColumnType(usual, narrow, self.deciders)

    def times(self, weight: Any) -> ColumnType:
        return ColumnType(np.result_type(self.usual, weight), np.result_type(self.narrow, weight), self.deciders)
