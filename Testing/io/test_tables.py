import csv
import io
import re
from datetime import date, datetime
from zipfile import ZipFile

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.input_files import refusal, workbook, written

from SSMCorrespondenceLib.io.tables.numbers import parse_numbers
from SSMCorrespondenceLib.io.tables.reader import read_table
from SSMCorrespondenceLib.io.tables.writer import write_table

cells = st.text('abé ,;|"\n.5', max_size=6).map(str.strip)


@settings(max_examples=150)
@given(
    st.lists(st.tuples(cells, cells), min_size=1, max_size=5),
    st.sampled_from(",;\t"),
    st.sampled_from(["\n", "\r\n"]),
    st.sets(st.sampled_from(["mark", "sep", "title", "gaps", "margin", "quotes"])),
)
def test_a_table_reads_the_same_however_it_is_saved(
    tmp_path_factory, notes, separator, end, habits
):
    rows = [(f"{number}.nii", *note) for number, note in enumerate(notes)]
    saved = [("File", "note", "Größe"), *rows]
    if "title" in habits:
        saved = [("Subject", "", ""), ("Hip study, 2019", "", ""), *saved]
    if "gaps" in habits:
        saved = [each for row in saved for each in (row, ("", "", ""), ())]
    if "margin" in habits:
        saved = [("", *row, "") for row in saved]
    text = io.StringIO()
    text.write("\ufeff" * ("mark" in habits) + f"sep={separator}{end}" * ("sep" in habits))
    quoting = csv.QUOTE_ALL if "quotes" in habits else csv.QUOTE_MINIMAL
    csv.writer(text, delimiter=separator, lineterminator=end, quoting=quoting).writerows(saved)
    table = read_table(written(tmp_path_factory.getbasetemp() / "saved.csv", text.getvalue()))
    assert (table.columns, table.rows) == (("File", "note", "Größe"), tuple(rows))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("cell", ["€°", "opéré", "±½¼§¶¤×÷²"])
def test_text_as_excel_saves_it(tmp_path, encoding, cell):
    (tmp_path / "a.txt").write_bytes(f"subject\tnote\r\n007\t{cell}\r\n".encode(encoding))
    assert read_table(tmp_path / "a.txt").rows == (("007", cell),)


@settings(max_examples=60)
@given(st.lists(st.text("=+-@'\";,\n07é", min_size=1, max_size=5).map(str.strip), min_size=1))
def test_our_own_tables_read_back(tmp_path_factory, cells):
    rows = tuple((cell, "007") for cell in cells)
    write_table(path := tmp_path_factory.getbasetemp() / "own.csv", ["subject", "-n"], rows)
    table = read_table(path)
    assert (table.columns, table.rows) == (("subject", "-n"), rows)


def test_a_workbook(tmp_path):
    rows = [
        ["Hip study"],
        [],
        ["Subject", "group", "seen", "dose", "done"],
        [7, "A", datetime(2020, 3, 1), 0.1 + 0.2, True],
        [12.0, None, date(2021, 1, 2), None, False],
    ]
    path = workbook(tmp_path / "a.xlsx", notes=[["About", "us"], ["a", "b"]], study=rows)
    book = openpyxl.load_workbook(path)
    book["study"].merge_cells("A1:E2")
    book["study"].merge_cells("B4:B5")
    book["study"]["A4"].number_format = "000"
    book.save(path)
    table = read_table(path)
    assert table.lines == (4, 5)
    assert table.rows == (
        ("007", "A", "2020-03-01", "0.3", "TRUE"),
        ("12", "A", "2021-01-02", "", "FALSE"),
    )
    with refusal("sheets could be the table: old, new"):
        read_table(workbook(path, old=rows, new=rows))
    assert len(read_table(workbook(path, old=rows[:4], Subjects=rows)).rows) == 2
    with refusal("truncated"):
        read_table(written(path, "PK"))


def test_a_formula_gives_its_saved_value(tmp_path):
    path = workbook(tmp_path / "a.xlsx", data=[["subject", "bmi"], ["a", "=80/4"]])
    with refusal("B2 .* never been calculated"):
        read_table(path)
    with ZipFile(path) as source, ZipFile(tmp_path / "b.xlsx", "w") as saved:
        for name in source.namelist():
            saved.writestr(name, re.sub(rb"<v ?/>|<v></v>", b"<v>20</v>", source.read(name)))
    assert read_table(tmp_path / "b.xlsx").rows == (("a", "20"),)


def test_columns_lines_and_paths(tmp_path):
    text = 'sep=;\nStudy\n\nFile;Age (years)\n"a;b\\c.nii";41,5\n\nd.nii\n'
    table = read_table(written(tmp_path / "a.csv", text))
    assert table.lines == (5, 7)
    assert table.resolve(table.column("FILE")[0]) == tmp_path / "a;b" / "c.nii"
    np.testing.assert_array_equal(table.numbers("age"), [41.5, np.nan])
    with refusal('no column "fiel". Did you mean "File"'):
        table.column("fiel")


def test_tables_of_one_column_or_of_unknown_ones(tmp_path):
    assert read_table(written(tmp_path / "a.csv", "file\na, b.nii\n")).rows == (("a, b.nii",),)
    table = read_table(written(tmp_path / "b.csv", "Results\na;b\n1,5;2,5\n3,5;4,5\n"))
    assert read_table(written(tmp_path / "c.csv", ",id,done\n0,a,x\n1,b,x\n")).column("id") == (
        "a",
        "b",
    )
    assert table.numbers("b").tolist() == [2.5, 4.5]


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"file,age\na,1,5\n", "Line 2 has 3 cells"),
        (b"file,age,Age\na,1,2\n", "Two columns"),
        (b'file,note\na,"open\nb,x\n', "line 2 is never closed"),
        (b"file,age\n", "no rows"),
        (b"\n\n", "empty"),
        (b"file\0\0\1", "not text"),
    ],
)
def test_bad_tables(tmp_path, data, words):
    (path := tmp_path / "a.csv").write_bytes(data)
    with refusal(words):
        read_table(path)


@given(
    st.lists(st.integers(-(10**9), 10**9), min_size=1),
    st.sampled_from([".,", ",.", ", ", ".'", ",\u202f"]),
)
def test_numbers_in_any_locale(hundredths, marks):
    values = np.array(hundredths) / 100
    local = str.maketrans(".,", marks)
    texts = [f"{value:,.2f}".translate(local) for value in values]
    assert np.array_equal(parse_numbers(texts, "column"), values)


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1,234", "0.5"], [1234, 0.5]),
        (["1.234", "0,5"], [1234, 0.5]),
        (["1.234", "−2E-1", "n/a"], [1.234, -0.2, np.nan]),
    ],
)
def test_the_column_decides_the_decimal_mark(texts, expected):
    np.testing.assert_array_equal(parse_numbers(texts, "column"), expected)


@pytest.mark.parametrize(
    ("texts", "words"),
    [
        (["12", "1,234"], r'"1,234" \(bob\) may mark decimals or thousands'),
        (["1,5", "2.5"], "differ in their decimal mark"),
        (["1", "3 kg"], r'"3 kg" \(bob\) is not a finite number'),
        (["1", "inf"], "not a finite"),
        (["1", "1e999"], "not a finite"),
        (["1", "1_2"], "not a finite"),
    ],
)
def test_unclear_numbers_are_refused(texts, words):
    with refusal(words):
        parse_numbers(texts, "weight", ["ann", "bob"])
