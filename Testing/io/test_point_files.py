"""Landmarks and outlines."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.input_files import FLIP, read, refusal, written

from SSMCorrespondenceLib.io.cohorts.reader import read_cohort
from SSMCorrespondenceLib.io.cohorts.structures import read_structures
from SSMCorrespondenceLib.io.points.markups import read_landmarks

POINTS = np.array([[1.5, 2, 3], [4, -5, 6], [7, 8, 0.25]])
STYLES = [(" ", "."), ("\t", "."), (",", "."), (", ", "."), (";", ","), ("\t", ","), ("  ", ",")]


def markups(path, *kinds, status="defined", **settings):
    points = [{"position": point, "positionStatus": status} for point in POINTS.tolist()]
    entries = [{"type": kind, "controlPoints": points, **settings} for kind in kinds]
    return written(path, json.dumps({"markups": entries}))


@settings(max_examples=100)
@given(
    st.integers(0, 999),
    st.sampled_from([2, 3]),
    st.sampled_from(STYLES),
    st.sampled_from(["", "# traced 2019\n\n", "Left hand\n", "5\n", "header"]),
)
def test_a_list_of_points_in_any_style(tmp_path_factory, seed, width, style, above):
    points = np.random.default_rng(seed).normal(0, 200, (5, width)).round(3)
    separator, decimal = style
    text = separator.join("XYZ"[:width]) + "\n" if above == "header" else above
    for point in points:
        text += separator.join(f"{value:.3f}".replace(".", decimal) for value in point) + "\r\n"
    (subject,) = read_cohort(written(tmp_path_factory.getbasetemp() / "hand.txt", text))
    (contour,) = read_structures(subject)
    assert np.array_equal(contour.vertices, np.pad(points, ((0, 0), (0, 3 - width))))
    assert contour.closed is None


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("1 2 3\n4 5 6\n", ("1", "2")),
        ("tip 1 2 3\nbase 4 5 6\n", ("tip", "base")),
        ("Version 1.0\n2\nS000 1 2 3\nS001 4 5 6\n", ("S000", "S001")),
        ("version: 1\nn_points: 2\n{\n1 2 3\n4 5 6\n}\n", ("1", "2")),
        ("label,r,a,s\nF-1,-1,-2,3\nF-2,-4,-5,6\n", ("F-1", "F-2")),
        ("name,Right,Anterior,Superior\na,-1,-2,3\nb,-4,-5,6\n", ("a", "b")),
        ("label,l,p,s,defined,description\na,1,2,3,1,\nb,4,5,6,1,tip\n", ("a", "b")),
        ("Point,Z (cm),X_cm,Y [cm]\n2,.6,.4,.5\n1,.3,.1,.2\n", ("1", "2")),
        ("x,y,z\n(cm),(cm),(cm)\n.1,.2,.3\n.4,.5,.6\n", ("1", "2")),
        ("sd 1 2 3\nmax 4 5 6\nTotal 5 7 9\n", ("sd", "max")),
        ("name;x;y;z\na;1;2;3\nb;4;5;6\nMean:;2,5;3,5;4,5\nSD;2;2;2\n", ("a", "b")),
        ("name,x,y,z\na,1,2,3\nb,4,5,6\nMean ± SD,2.5,3.5,4.5\n", ("a", "b")),
        ("subject,name,x,y,z,unit\np,a,1,2,3,\np,b,4,5,6,\np,Total,5,7,9,mm\n", ("a", "b")),
        ("name,x,y,z\na,1,2,3\nb,4,5,6\n,5,7,9\n", ("a", "b")),
        ("z,Label,x,y\n3,tip,1,2\n6,base,4,5\n", ("tip", "base")),
    ],
)
def test_labels_in_text(tmp_path, text, labels):
    name = "a.pts" if text.lower().startswith("version") else "a.txt"
    landmarks = read_landmarks(written(tmp_path / name, text))
    assert (landmarks.points.tolist(), landmarks.labels) == ([[1, 2, 3], [4, 5, 6]], labels)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("1 2 3\n4 5\n", "Line 2 has 2 values"),
        ("1 2\nnan 5\n", "line 2 is missing or not finite"),
        ("nan 2\n4 5\n", "Line 1 may be a title or a point"),
        ("#DIV/0!,2\n4,5\n", "Line 1 may be a title or a point"),
        ("3\n1 2\n4 5\n", "announces 3 points"),
        ("1 5 2\n2 7 3\n3 1 9\n", "x or the points' numbers"),
        ("subject,x,y\na,1,2\nb,3,4\n", "several subjects"),
        ("label,r,a,s,defined\na,1,2,3,1\nb,0,0,0,0\nc,,,,1\n", "not been placed: b, c"),
        ("label,r,a\nF-1,1,2\nF-2,3,4\n", "only two of the columns r, a and s"),
        ("Nothing here\n", "no points"),
    ],
)
def test_bad_point_lists(tmp_path, text, words):
    with refusal(words):
        read_landmarks(written(tmp_path / "a.txt", text))


@pytest.mark.parametrize(
    ("settings", "factor"),
    [
        ({}, 1),
        ({"coordinateSystem": "RAS"}, FLIP),
        ({"coordinateUnits": ["um", "UCUM", "micrometer"]}, 1e-3),
    ],
)
def test_markups_come_in_lps_millimetres(tmp_path, settings, factor):
    path = markups(tmp_path / "a.mrk.json", "Fiducial", "Line", **settings)
    assert np.array_equal(read_landmarks(path).points, POINTS * factor)


def test_bad_markups(tmp_path):
    with refusal("not been placed: 1, 2, 3"):
        read_landmarks(markups(tmp_path / "a.mrk.json", "Fiducial", status="missing"))
    with refusal("not been placed: tip"):
        row = "0,0,0,0,0,0,0,1,1,1,0,tip,,,3,0\n1,1,2,3,0,0,0,1,1,1,0,base,,,2,0\n"
        read_landmarks(
            written(tmp_path / "a.fcsv", f"# Markups fiducial file version = 5.0\n{row}")
        )
    with refusal("no curve"):
        read(markups(tmp_path / "a.mrk.json", "Fiducial"))
    with refusal("truncated"):
        read(written(tmp_path / "a.mrk.json", '{"markups": [{'))


@pytest.mark.parametrize(
    ("name", "count", "first", "label"),
    [
        ("slicer3.fcsv", 56, [-12.5, 93.5, 7.5], "midsag2"),
        ("L1.fcsv", 2, [-43.3769, -23.1343, 0], "L1-P1"),
        ("USNM084655-Cranium_merged_1.fcsv", 41, [-72.8187, -127.5815, 50.494], "USNM084655_LM1-1"),
        ("129S1_SVIMJ.mrk.json", 51, [-9.05953, -25.2458, 10.1546], "1"),
    ],
)
def test_real_markups_of_every_version(shared, name, count, first, label):
    points, labels = read_landmarks(shared / "data/formats/slicer" / name)
    assert (len(points), points[0].tolist(), labels[0]) == (count, first, label)


def test_each_curve_in_a_markups_file_is_a_subject(tmp_path):
    markups(tmp_path / "one.mrk.json", "ClosedCurve")
    markups(tmp_path / "two.mrk.json", "Curve", "Fiducial", "ClosedCurve")
    closed = {each.name: read_structures(each)[0].closed for each in read_cohort(tmp_path)}
    assert closed == {"one": True, "two_1": False, "two_2": True}


@given(st.permutations([(name, n) for name in "ab" for n in range(11)]))
def test_a_long_table_in_any_order(tmp_path_factory, rows):
    text = "Subject;Point;X;Y\n" + "".join(f"{name};{n};{n},5;{ord(name)}\n" for name, n in rows)
    cohort = read_cohort(written(tmp_path_factory.getbasetemp() / "long.csv", text))
    assert (len(cohort), cohort[0].name) == (2, rows[0][0])
    for subject in cohort:
        expected = [[n + 0.5, ord(subject.name), 0] for n in range(11)]
        assert subject.structures[0].vertices.tolist() == expected


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("subject,point,x,y\na,0,1,2\na,0,3,4\n", "Lines 2 and 3 are both point 0 of a"),
        ("subject,point,x,y\na,0,1,2\n,1,3,4\n", "Line 3 has no subject"),
        ("subject,point,x\na,0,1\n", 'no column "y"'),
        ("subject,point,x,y\na,0,1,2\n", "a: An outline has fewer than three"),
    ],
)
def test_bad_long_tables(tmp_path, text, words):
    with refusal(words):
        read_structures(*read_cohort(written(tmp_path / "a.csv", text)))


def test_tps(tmp_path):
    block = "1,5 2\n4 -5\n7 8\n"
    text = f"LM=3\n{block}ID=first\nSCALE=2\n\n"
    text += f"lm=1\n9 9\nOUTLINES=1\nPOINTS=3\n{block}IMAGE=C:\\photos\\wing.jpg\nSCALE=0,5\n"
    first, second = read_cohort(written(tmp_path / "a.TPS", text))
    assert (first.name, second.name) == ("first", "wing")
    assert np.array_equal(first.structures[0].vertices, POINTS * [2, 2, 0])
    assert np.array_equal(second.structures[0].vertices, POINTS * [0.5, 0.5, 0])
    assert (first.structures[0].closed, second.structures[0].closed) == (None, True)
    with refusal("line 11 announces 4 points, but 3 follow"):
        read_cohort(written(tmp_path / "a.tps", text.replace("POINTS=3", "POINTS=4")))
    with refusal("first has no usable SCALE"):
        read_cohort(written(tmp_path / "a.tps", text.replace("SCALE=2\n", "")))


def test_a_missing_tps_point_is_left_out_and_named(tmp_path):
    text = "LM=5\n1 2\n-1 -1\n4 -1\nNA NA\n7 8\nID=a\nSCALE=2\n"
    cohort = read_cohort(written(tmp_path / "a.tps", text))
    assert cohort[0].structures[0].vertices[:, :2].tolist() == [[2, 4], [8, -2], [14, 16]]
    assert [each["name"] for each in cohort.passed_over] == ["point 2, 4 of a"]


@pytest.mark.parametrize("keys", [("1", "2", "3"), ("0", "1", "2"), ("1.JPG", "2.jpg", "3.jpg")])
def test_tps_specimens_are_named_by_image_and_joined_on_either(tmp_path, keys):
    text = "".join(f"LM=3\n0 0\n4 0\n0 3\nIMAGE=C:\\é\\{n + 1}.jpg\nID={n}\n" for n in range(3))
    (tmp_path / "a.tps").write_bytes(text.encode("cp1252"))
    table = written(tmp_path / "a.csv", "subject,n\n{},a\n{},b\n{},c\n".format(*keys))
    cohort = read_cohort([tmp_path / "a.tps", table])
    assert [each.name + each.covariates["n"] for each in cohort] == ["1a", "2b", "3c"]


def test_landmark_editors_files_are_no_meshes(tmp_path):
    text = "Version 1.0\n3\nS000 1 2 3\nS001 4 5 6\nS002 {0} {0} {0}\n"
    (contour,) = read(written(tmp_path / "a.pts", text.format(8)))
    assert contour.vertices[2].tolist() == [8, 8, 8]
    with refusal("not been placed: S002"):
        read_landmarks(written(tmp_path / "b.pts", text.format(9999)))


@pytest.mark.parametrize(
    ("header", "unit"), [("x,y", "units"), ("x_px,y_px", "px"), ("x (µm),y (µm)", "mm")]
)
def test_a_header_may_give_the_unit(tmp_path, header, unit):
    text = f"subject,{header}\na,0,0\na,2000,0\na,0,1000\nTotal,2000,1000\n"
    ((contour,),) = (each.structures for each in read_cohort(written(tmp_path / "a.csv", text)))
    assert (contour.unit, contour.vertices.max()) == (unit, 2 if unit == "mm" else 2000)
