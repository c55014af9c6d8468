import datetime
import random
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

from boosting.tables import limits
from boosting.tables.header import Sought
from boosting.tables.labels import read_labels
from boosting.tables.numbers import read_numbers
from boosting.tables.reading import read_table
from hcpn import HcpnError
from hcpn.support.errors import LimitError


@pytest.fixture
def table_of(tmp_path):
    def read(cells):
        parquet.write_table(pa.table({"a": cells, "b": [[1]] * len(cells)}), tmp_path / "d.PARQUET", row_group_size=2)
        return read_table(tmp_path / "d.PARQUET", Sought("a"))

    return read


@pytest.mark.parametrize(
    "cells",
    [
        pa.array([1, None, 2**63 + 1025], pa.uint64()),
        pa.array([0.1, None, np.nan], pa.float32()),
        pa.array([True, None, False]),
        pa.array([None, None]),
        pa.array(["0.1", None, "7"]),
        pa.array([3, None, 5]).dictionary_encode(),
        pa.array([Decimal(random.Random(seed).getrandbits(80)).scaleb(-17) for seed in range(200)]),
    ],
    ids=lambda cells: str(cells.type),
)
def test_a_number_of_any_type_is_the_double_that_python_makes_of_it(table_of, cells):
    table = table_of(cells)
    expected = [np.nan if cell is None else float(cell) for cell in cells.to_pylist()]
    np.testing.assert_array_equal(read_numbers(table, table.columns[:1])[:, 0], expected)


@pytest.mark.parametrize("expected", [[0, 1, 0], [True, False, True], ["0", "1", "0"], ["EU", "NA", "x"]])
@pytest.mark.parametrize("encode", [pa.array, lambda labels: pa.array(labels).dictionary_encode()])
def test_labels_keep_their_kind(table_of, encode, expected):
    table = table_of(encode(expected))
    assert repr(read_labels(table, table.columns[0]).tolist()) == repr(expected)


@pytest.mark.parametrize(
    ("cells", "complaint"),
    [
        ([1.0, -np.inf], "row 2, column 'a': -inf is infinite"),
        (["low", "high"], "row 1, column 'a': 'low' is text"),
        ([datetime.date(2024, 1, 2)], "column 'a' holds date32"),
        (pa.array([], pa.float64()), "no rows"),
    ],
)
def test_a_column_that_is_no_feature_is_named(table_of, cells, complaint):
    with pytest.raises(HcpnError, match=complaint):
        read_numbers(table := table_of(cells), table.columns[:1])


@pytest.mark.parametrize("cells", [[1.0, np.nan], [1, None], ["yes", None], [True, None]])
def test_a_row_with_no_label_is_named(table_of, cells):
    table = table_of(cells)
    with pytest.raises(HcpnError, match="row 2, column 'a' has no label"):
        read_labels(table, table.columns[0])


@pytest.mark.parametrize("name", [None, "id"])
def test_the_index_of_a_data_frame_is_known_as_one(tmp_path, name):
    pd.DataFrame({"a": [1, 2, 3]}, index=pd.Index([5, 3, 9], name=name)).to_parquet(tmp_path / "d.parquet")
    assert [column.is_index for column in read_table(tmp_path / "d.parquet", Sought("a")).columns] == [False, True]


def test_a_table_past_the_limit_is_refused(table_of, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 5)
    with pytest.raises(LimitError, match="6 cells"):
        table_of([1, 2, 3])
