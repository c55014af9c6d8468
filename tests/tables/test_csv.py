import bz2
import csv
import gzip
import io
import lzma
import math
import random
import struct
import time

import numpy as np
import pandas as pd
import pytest

from boosting.model.naming import default_feature_names
from boosting.model.rows import Schema
from boosting.tables import limits
from boosting.tables.features import read_rows, sought_for
from boosting.tables.header import Sought
from boosting.tables.labels import read_labels
from boosting.tables.numbers import read_numbers
from boosting.tables.reading import read_table
from hcpn import HcpnError
from hcpn.support.errors import LimitError

CLEAN = "age,daily dose,label\n61,2.5,yes\n35,-0.125,no\n47,1234.5,yes\n"
ROWS = [[61, 2.5], [35, -0.125], [47, 1234.5]]
SEMICOLONS = CLEAN.replace(",", ";")


@pytest.fixture
def table_of(tmp_path):
    def read(content, name="data.csv", names=("age", "daily dose"), **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / name, names if isinstance(names, Sought) else Sought(names), **options)

    return read


def numbers(table, names=("age", "daily dose")):
    return read_numbers(table, table.columns_named(names))


def labels(table):
    return read_labels(table, *table.columns_named(["label"])).tolist()


def unnamed(table_of, content, count):
    """The rows for a model that has no names for its features."""
    features = default_feature_names(count)
    schema = Schema(features, features, has_names=False)
    return read_rows(table_of(content, names=sought_for(schema)), schema, classes=[9, 9.5])


def each_line(pattern, text=CLEAN):
    return "".join(pattern.format(line) + "\n" for line in text.splitlines())


SAME = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "semicolons": SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "sep line": "\ufeffsep=:\r\n" + CLEAN.replace(",", ":"),
    "all quoted": each_line('"{}"').replace(",", '","'),
    "quoted and padded": each_line('"{}"').replace(",", '", "'),
    "padded": each_line(" {}\u00a0").replace(",", " , "),
    "empty rows": "\n,,\n" + CLEAN.replace("35", "\n35") + " \n\n,,,,,\n",
    "title that fills its row": "Trial 7,spring,2024\n" + CLEAN,
    "title with another separator": "a;b\n" * 9 + CLEAN,
    "title that is a name": "age\n" + CLEAN,
    "empty last columns": each_line("{},,"),
    "empty first column": each_line(",{}"),
    "separator after the data only": each_line("{},").replace("label,", "label"),
    "separator after the header only": CLEAN.replace("label", "label,"),
    "title": "Trial 7, spring\n\n" + CLEAN,
    "title of two lines in one cell": '"Trial\n7",,\n' + CLEAN,
    "padded title": "Trial 7;;\nExported:;2024;\n;;\n" + SEMICOLONS,
    "group names": "patient,,outcome\n" + CLEAN,
    "header case and spaces": CLEAN.replace("age,daily dose,label", "AGE , Daily  Dose,Label"),
    "decimal commas": SEMICOLONS.replace(".", ","),
    "quoted decimal commas": 'age,daily dose,label\n61,"2,5",yes\n35,"-0,125",no\n47,"1234,5",yes\n',
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "thousands points": SEMICOLONS.replace(".", ",").replace("1234", "1.234"),
    "thousands spaces": SEMICOLONS.replace(".", ",").replace("1234", "1\u202f234"),
    "exponents and signs": CLEAN.replace("2.5", "+25E-1").replace("-0.125", "\N{MINUS SIGN}.125"),
    "other columns": each_line('"a;b|c\n""d""",{}').replace('"a;b|c\n""d"""', "note", 1),
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
@pytest.mark.filterwarnings("error")
def test_a_file_as_it_is_really_saved_reads_as_the_clean_one(table_of, content):
    table = table_of(content)
    assert (numbers(table).tolist(), labels(table)) == (ROWS, ["yes", "no", "yes"])


def test_gzip_and_other_encodings(table_of):
    assert numbers(table_of(gzip.compress(CLEAN.encode(), mtime=0), "DATA.CSV.GZ")).tolist() == ROWS
    for encoding in ("cp1252", "utf-16"):
        assert labels(table_of(CLEAN.replace("no", "né").encode(encoding), encoding=encoding))[1] == "né"


REFUSED = [
    ("", "is empty"),
    (",,\n \n", "is empty"),
    ("age,daily dose,label\n", "no rows"),
    (CLEAN.partition("\n")[2], "line 1 holds values, not names"),
    (CLEAN.replace("age", "years"), "no column 'age': its header, line 1, has 'years', 'daily dose', 'label'"),
    (CLEAN.replace("label", "age"), "columns 1 and 3 are both named 'age'"),
    (CLEAN.replace("label", "AGE").replace("age", "Age"), "columns 1 and 3 are both named 'age'"),
    (CLEAN.replace(",no", ""), "line 3: '35,-0.125' has 2 of 3 cells"),
    (CLEAN.replace("1234", "1,234"), "line 4: .* has 4 of 3 cells: put quotes"),
    (each_line("{},").replace("1234.5,yes,", "1,234.5,yes"), "line 4, column 4: 'yes' has no name"),
    (CLEAN.replace("no", '"no'), "line 3: a quote"),
    (CLEAN.replace("35", '"35'), "line 3: a quote"),
    (CLEAN.replace("yes", '"yes'), "line 2: a quote"),
    ("age\tdaily dose\n61\t1.234\n", "'1.234' may be 1234"),
    (CLEAN.replace("1234.5", '"1,234"'), "line 4, column 'daily dose': '1,234' may be 1234 or .*--decimal"),
    ("age;daily dose\n61;1.234\n", "line 2, column 'daily dose': '1.234' may be 1234"),
    ("age;daily dose\n6,5;1.234\n", "'1.234' may be 1234"),
    (SEMICOLONS.replace("2.5", "2,5"), "line 2, .*'2,5' does not have '.' as its decimal mark"),
    *[
        (CLEAN.replace("-0.125", cell), "line 3, column 'daily dose': .* is not a number")
        for cell in ("(0.125)", "0.125-", "12%", "$5", "#DIV/0!", "-", "0x10", "1_0", "1 2", "2024-01-02", "TRUE")
    ],
    *[(CLEAN.replace("2.5", cell), f"line 2, .*'{cell}' is infinite") for cell in ("inf", "-Infinity", "1e999")],
    (CLEAN.replace("label\n", "label\nyears,mg,\n"), "line 2, column 'age': 'years' is not a number"),
    ("age,daily dose\n61,low\n35,NA\n", "line 2, column 'daily dose': 'low' is text"),
    (CLEAN + "Total,1236.875,\n", "line 5, column 'age': 'Total' is not a number"),
    ("35,2.5,no\n" + CLEAN, "line 1 looks like data, but is above the header, line 2"),
    ('age,daily dose,kg\n61,1.250,"70,5"\n', "'1.250' may be 1250"),
    ("age,daily dose,kg\n" + "61,1.250,70\n" * 2000 + '61,1,"70,5"\n', "line 2, .*'1.250' may be 1250"),
    ("age,daily dose,cost\n61,1.250,2.500.000\n", "'1.250' may be 1250"),
    ("age;daily dose;kg\n6.5;1.250;70,5\n", "'1.250' may be 1250"),
    ("age;daily dose;kg\n6,5;1,250;70.5\n", "'1,250' may be 1250"),
    ("age|daily dose\n61|1.250\n", "'1.250' may be 1250"),
    (CLEAN.replace("no", "né").encode("cp1252"), "not utf-8 text: .*--encoding cp1252"),
    (CLEAN.encode("utf-16"), "not utf-8 text"),
    (CLEAN.encode("utf-16-le"), "not utf-8 text"),
]


@pytest.mark.parametrize(("content", "complaint"), REFUSED)
def test_what_cannot_be_read_for_certain_is_named(table_of, content, complaint):
    with pytest.raises(HcpnError, match=complaint):
        numbers(table_of(content))


@pytest.mark.parametrize(
    ("content", "name", "options", "complaint"),
    [
        (b"PK\3\4", "data.XLSX", {}, "save this .xlsx file as CSV"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "data.csv.gz", {}, "cut short"),
        (gzip.compress(CLEAN.encode(), mtime=0), "data.csv", {}, "end its name with .gz"),
        (bz2.compress(CLEAN.encode(), 1), "data.csv.bz2", {}, "is compressed"),
        (lzma.compress(CLEAN.encode()), "data.csv.xz", {}, "is compressed"),
        (pd.DataFrame({"age": [1]}).to_parquet(), "data.csv", {}, "is Parquet"),
        (b"PK\3\4", "data.csv", {}, "archive or a workbook"),
        (CLEAN, "data.csv.gz", {}, "not gzip"),
        (CLEAN, "data.parquet", {}, "as Parquet"),
        (CLEAN, "data.csv", {"encoding": "zlib"}, "--encoding zlib is unknown"),
        (CLEAN, "data.csv", {"decimal": ";"}, "--decimal is"),
    ],
)
def test_a_file_of_the_wrong_kind_is_named(table_of, content, name, options, complaint):
    with pytest.raises(HcpnError, match=complaint):
        table_of(content, name, **options)


def test_one_column_has_no_separator_to_show_its_decimal_mark(table_of):
    with pytest.raises(HcpnError, match="may be 52500"):
        numbers(table_of("income\n52.500\n", names=["income"]), ["income"])
    assert numbers(table_of("income\n52.500\n0.5\n", names=["income"]), ["income"]).tolist() == [[52.5], [0.5]]


def test_the_decimal_option_settles_a_doubt(table_of):
    content = "age;daily dose\n1.234;5,678\n"
    assert numbers(table_of(content, decimal=".")).tolist() == [[1.234, 5678]]
    assert numbers(table_of(content, decimal=",")).tolist() == [[1234, 5.678]]


@pytest.mark.parametrize(("separator", "decimal"), [(",", "."), (";", ",")])
def test_a_decimal_is_the_double_that_python_reads(table_of, separator, decimal):
    rng = random.Random(0)
    doubles = [value for value in struct.unpack("2000d", rng.randbytes(16_000)) if math.isfinite(value)]
    cells = [*map(repr, doubles), *(f"{rng.getrandbits(60)}.{rng.getrandbits(90)}" for _ in range(2000))]
    cells += ["9007199254740993", "9007199254740993.0000000001", "2.4703282292062328e-324", "-0.0", "1e-999"]
    table = table_of(each_line("{}" + separator + "1", "\n".join(["x", *cells])).replace(".", decimal), names="x")
    assert numbers(table, ["x"]).tobytes() == np.array(list(map(float, cells))).tobytes()


def test_missing_cells_and_truth_values(table_of):
    spellings = ["", "NA", "n/a", "#N/A", "NaN", "NULL", "None", "?", "<NA>"]
    table = table_of("a,b\n1,TRUE\n" + "".join(f"{cell},false\n" for cell in spellings) + "2,\n", names="ab")
    expected = [[1, 1], *[[np.nan, 0]] * len(spellings), [2, np.nan]]
    np.testing.assert_array_equal(numbers(table, "ab"), expected)


@pytest.mark.parametrize("position", range(1, 5))
def test_a_row_of_empty_cells_is_never_skipped_in_silence(table_of, position):
    lines = CLEAN.splitlines()
    lines.insert(position, ",,")
    with pytest.warns(UserWarning, match=rf"empty rows are skipped, the first on line {position + 1} \(1 in all"):
        assert numbers(table_of("\n".join(lines))).tolist() == ROWS


@pytest.mark.parametrize("content", ['age\n""\n1\n', "age\n\n1\n", 'age\n1\n""\n'])
def test_nor_is_the_empty_cell_of_a_single_column(table_of, content):
    with pytest.warns(UserWarning, match="empty rows are skipped"):
        table_of(content, names=["age"])


@pytest.mark.filterwarnings("error")
def test_a_last_row_is_data_whatever_it_says_or_adds_up_to(table_of):
    assert numbers(table_of(CLEAN + "143,1236.875,average\n")).tolist() == [*ROWS, [143, 1236.875]]


@pytest.mark.parametrize("names", [["410", "400"], ["NA", "true"]])
def test_a_name_may_look_like_a_value(table_of, names):
    table = table_of(f"Spectra\n{names[1]},{names[0]}\n1,2\n", names=names)
    assert numbers(table, names).tolist() == [[2, 1]]


def test_three_decimals_after_a_point_are_a_fraction_where_nothing_speaks_against_it(table_of):
    assert numbers(table_of('age,daily dose,note\n61,1.250,"tall, 1,85 m"\n')).tolist() == [[61, 1.25]]


@pytest.mark.parametrize("classes", [["0", "1"], [" <=50K", " >50K"], ["True", "false"], ["NA", "EU"], [0, 1]])
def test_a_label_that_spells_a_class_is_that_class(table_of, classes):
    table = table_of(pd.DataFrame({"label": classes}).to_csv(index=False), names=["label"])
    assert repr(read_labels(table, table.columns[0], classes).tolist()) == repr(classes)


@pytest.mark.filterwarnings("ignore:.*empty rows")
@pytest.mark.parametrize("seed", range(20))
def test_cells_and_lines_are_those_of_pythons_csv_module(table_of, seed):
    rng = random.Random(seed)
    stream, expected = io.StringIO(), []
    writer = csv.writer(stream, delimiter=rng.choice(",;\t|"), lineterminator=rng.choice(["\n", "\r\n"]))
    writer.writerows([["A title"]] * rng.randrange(3) + [["x", "note", "y"]])
    for number in range(30):
        writer.writerows(rng.choices([[], [" "], [""] * 3, [""] * 5], k=rng.randrange(2)))
        note = "a" + "".join(rng.choices(',;|\t\n"é ', k=rng.randrange(5))) + "z"
        expected.append((stream.getvalue().count("\n") + 1, note))
        writer.writerow([number, note, rng.random()])
    table = table_of(stream.getvalue(), names="xy")
    assert list(zip(table.lines, table.columns[1].cells.to_pylist(), strict=True)) == expected


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("0 1", [0, 1]),
        ("-1 +1", [-1, 1]),
        ("0.0 1.000000e+00", [0, 1]),
        ("0.5 1", [0.5, 1.0]),
        ("TRUE false", [True, False]),
        ("01 02", ["01", "02"]),
        ("None 1", ["None", "1"]),
    ],
)
def test_labels_keep_their_kind(table_of, cells, expected):
    assert repr(labels(table_of("label\n" + cells.replace(" ", "\n"), names=["label"]))) == repr(expected)


@pytest.mark.parametrize("cell", ["", "NA"])
def test_a_row_with_no_label_is_named(table_of, cell):
    with pytest.raises(HcpnError, match="line 3, column 'label' has no label"):
        labels(table_of(CLEAN.replace("no", cell)))


def test_an_exact_name_wins_and_no_column_serves_twice(table_of):
    assert numbers(table_of("a,A\n1,2\n", names="Aa"), "Aa").tolist() == [[2, 1]]
    with pytest.raises(HcpnError, match="has no column 'A'"):
        table_of("a,b\n1,2\n", names="Aa")


@pytest.mark.parametrize(
    "content",
    [
        "x0,x1,proba\n1,2,0.7\n",
        "Trial 7,spring\nExported:,2024\n\na,b\n1,2\n",
        "a;b;2024\n1;2;9\n",
        "0,1,2\n1.0,2.0,9.5\n",
        "a,b\n1,2\n",
        "a,b,label\n1,2,yes\n",
        "1,2\n",
        pd.DataFrame([[1, 2, 9]]).to_csv(),
        pd.DataFrame({"Unnamed: 0": [7], "a": [1], "b": [2]}).to_csv(),
    ],
)
def test_a_model_without_names_says_which_columns_it_takes(table_of, content):
    with pytest.warns(UserWarning, match="in this order"):
        assert unnamed(table_of, content, 2).tolist() == [[1, 2]]


def test_true_labels_may_follow_the_features_of_a_model_without_names(table_of):
    with pytest.warns(UserWarning, match="in this order"):
        assert unnamed(table_of, "a,b,label\n0.5,2,9\n1.5,2,9.5\n", 2).tolist() == [[0.5, 2], [1.5, 2]]


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("x0,x1,x2\n1,2,3\n", "both x0 and x2"),
        ("id,a,b\n7,1,2\n", "column 'b' could be a feature too"),
        ("id,a,b\n7,0.5,9\n8,0.5,9.5\n", "column 'b' could be a feature too"),
        ("label,a,b\n9,0.5,9\n9,0.5,9.5\n", "column 'b' could be a feature too"),
        ("7,1,2\n8,3,9\n", "column 3 could be a feature too"),
        ("id;a;b\n7;1;2.500\n", "column 'b' could be a feature too"),
        ("x2,label,id\n1,0,7\n", "no value for 'x1'"),
        ("a\n1\n", "takes 2|header or data"),
        ("400,410,label\n3.5,4.5,0\n", "line 1 may be a header or data"),
        ("0,1\n3.5,4.5\n", "line 1 may be a header or data"),
        (",0,1\n0,3.5,4.5\n", "line 1 may be a header or data"),
        ("0,1,2\n3,4,5\n", "line 1 may be a header or data"),
        ("12%,1\n3,4\n", "line 1 may be a header or data"),
        ("1,2\nsee,below\n3,4\n", "line 1 looks like data"),
    ],
)
def test_a_model_without_names_never_takes_shifted_columns(table_of, content, complaint):
    with pytest.raises(HcpnError, match=complaint):
        unnamed(table_of, content, 2)


@pytest.mark.filterwarnings("ignore:the model has no feature names")
def test_a_sparse_first_row_is_not_taken_for_a_title(table_of):
    assert unnamed(table_of, "1,,\n4,5,6\n7,8,9\n", 3)[:, 0].tolist() == [1, 4, 7]
    assert unnamed(table_of, "1.5,2.5,id1\n3.5,4.5,id2\n", 2)[:, 0].tolist() == [1.5, 3.5]


def test_a_gzip_bomb_is_refused_quickly(table_of):
    start = time.process_time()
    with pytest.raises(LimitError, match="500 times"):
        table_of(gzip.compress(b"0,0\n" * 2**22) * 1000, "bomb.csv.gz")
    assert time.process_time() - start < 5


@pytest.mark.parametrize(("limit", "value"), [("MAX_BYTES", 20), ("MAX_CELLS", 8), ("MAX_COLUMNS", 2)])
def test_a_table_past_a_limit_is_refused(table_of, monkeypatch, limit, value):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(LimitError, match="limit"):
        table_of(CLEAN)
