import csv
import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.input_files import refusal, written

from SSMCorrespondenceLib.io.tables.numbers import parse_numbers
from SSMCorrespondenceLib.io.tables.reader import read_table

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
        ("file\nZoë\n".encode("cp1252"), "CSV UTF-8"),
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
