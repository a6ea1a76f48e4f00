"""A model's report: its subjects, their faults, and what it reveals."""

import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
from support.browser import (  # noqa: F401
    canvas_of,
    chromium,
    pixels,
    printed,
    reds_and_blues,
    show,
    visit,
    written,
)
from support.models import blobs, model_of, outline_model, sphere
from support.solids import mask, opened, swelling

from SSMCorrespondenceLib.analyse.quality.fault_places import locate_faults
from SSMCorrespondenceLib.analyse.quality.given_shapes import GivenShape, read_given
from SSMCorrespondenceLib.analyse.quality.verdicts import OUTLIER, WARNING
from SSMCorrespondenceLib.cli.main import main
from SSMCorrespondenceLib.geometry.form import Form
from SSMCorrespondenceLib.io.cohorts.structures import file_hashes
from SSMCorrespondenceLib.io.meshes.writer import write_mesh
from SSMCorrespondenceLib.model import Member, ShapeModel
from SSMCorrespondenceLib.options import Options
from SSMCorrespondenceLib.preprocess.surface.fidelity import Original, measure_fidelity
from SSMCorrespondenceLib.present.pages.build import model_page
from SSMCorrespondenceLib.present.pages.frames import frame_of
from SSMCorrespondenceLib.present.report.page import page_html
from SSMCorrespondenceLib.shapes import Cells, Subject, Surface

MARKUP = "<!--<b>a & <a href='x'>"
SHAPES, CELLS = blobs(12, 300)
DIRECTIONS = sphere(300)[0]
TOP = SHAPES[4][:, 2].argmax()


def with_file(member, path, points, cells=CELLS):
    write_mesh(path, points, cells)
    return replace(member, files=file_hashes(Subject("", (path,))))


@pytest.fixture
def model(tmp_path):
    """s04's mesh misses a spike on its input, and s07 is matched end for end."""
    members = [
        Member(f"s{n:02}", shape, covariates={"age": f"{40.5 + 3 * n}", "g": ["c", MARKUP][n % 2]})
        for n, shape in enumerate(SHAPES)
    ]
    members[7] = replace(members[7], points=SHAPES[7] * [-1, -1, 1], name=MARKUP)
    spiked = SHAPES[4] + 8 * swelling(DIRECTIONS, DIRECTIONS[TOP], 0.05)[:, None] * [0, 0, 1]
    faulty = replace(members[4], measures={"worst_miss_mm": 8}, notes=("Removed 1 tiny handle.",))
    members[4] = with_file(faulty, tmp_path / "in" / "s04.ply", spiked)
    record = {
        "convergence": {"cost": [3, 2, 1.5, 1], "level": [0, 0, 1, 1]},
        "skipped": [{"subject": "broken", "cause": "It is empty.", "remedy": "Redo it."}],
        "passed_over": [{"name": "stray.stl", "reason": "It is a mesh among labels."}],
    }
    return ShapeModel.from_members(members, CELLS, record=record)


def test_a_flagged_subject_is_shown_with_its_input_and_its_fault(model, show):  # noqa: F811
    page = show(model_page(model), charts=True)
    assert page.locator("h1").inner_text() == "Shape model of 12 surfaces"
    assert page.get_by_role("slider", name="Mode").count() == model.rank
    titles = {"Generalisation", "Convergence", "Left out", "Passed over"}
    assert titles <= set(page.locator("h3").all_inner_texts())
    assert "the inputs of 1 flagged subject" in page.inner_text(".reveals")
    assert "tunnel" in page.inner_text("#terms") and page.locator("main a").count() == 0
    row = page.locator("tbody[data-subject=s04]")
    assert "8 mm outside its mesh" in row.inner_text() and "handle" not in row.inner_text()

    canvas, about = canvas_of(page, "One subject"), page.locator(".about")
    page.get_by_label("Colour by").first.select_option("By age")
    dots = page.locator("figure.chart").first.locator(".trace").first.locator(".point")
    assert len(set(dots.evaluate_all("all => all.map(each => each.style.fill)"))) == 12
    ring = page.locator("figure.chart").first.locator(".trace").last.locator(".point")
    assert ring.get_attribute("transform") == dots.nth(4).get_attribute("transform")
    openers = [
        (page.locator("tbody[data-subject=s02] td").last, "s02"),
        (page.locator(".tiles button", has_text=MARKUP), MARKUP),
        (dots.nth(9), "s09"),
        (page.locator(".alert button"), "s04"),
    ]
    for opener, name in openers:
        opener.evaluate("each => each.scrollIntoView({block: 'center'})")
        opener.click(force=True)
        assert f"{name} · Correspondence" in written(canvas)
    assert "edit s04.ply" in about.inner_text() and "To exclude it" in about.inner_text()
    rows, columns = np.nonzero(reds_and_blues(pixels(canvas, 60)[:, :380])[0])
    x, y = written(canvas)["Largest miss"]
    assert np.hypot(columns.mean() - x, rows.mean() - y) < 45, "the input is red at the ring"

    # As given, the subject that is matched end for end has the colours of the other end.
    def red_end(name):
        tile = pixels(page.locator(".tiles button", has_text=name).locator("canvas"))
        left, right = (half[np.ptp(half, axis=2) > 20].mean(0) for half in np.split(tile, 2, 1))
        return np.sign(right[0] / right.sum() - left[0] / left.sum())

    assert red_end("s02") == red_end("s03") == -red_end(MARKUP)
    page.get_by_label("Pose").select_option("Aligned")
    assert red_end("s02") == red_end(MARKUP)


def test_a_report_without_its_inputs_and_one_to_share(model, tmp_path):
    model.save(tmp_path / "Kidneys.ssm")

    def report(*flags):
        assert main(["report", str(tmp_path / "Kidneys.ssm"), "--overwrite", *flags]) == 0
        text = (tmp_path / "report.html").read_text("utf-8").partition("<script>")[0]
        return re.sub('"bytes":".*?"', "", text)

    text = report()
    assert "<title>Kidneys: " in text and "Largest miss" in text
    shutil.move(tmp_path / "in", tmp_path / "moved")
    text = report()
    assert "the file was not found" in text and "inputs of" not in text
    assert "Largest miss" in report("--shapes", str(tmp_path / "moved"))
    text = report("--anonymous", "--shapes", str(tmp_path / "moved"))
    private = "s04", "Kidneys", "broken", "stray", "By age", '"offsets"', "Before you share"
    assert [each for each in private if each in text] == [] and "Mode 1" in text
    write_mesh(tmp_path / "in" / "s04.ply", SHAPES[0], CELLS)
    text = report()
    assert "the file has changed" in text and "Largest miss" not in text


def test_each_kind_of_fault_is_found_where_it_was_planted(model, tmp_path):
    def places(points, faults, given=None):
        found = locate_faults(model, replace(model.members[0], points=points), faults, given)
        return {each.label: each.position for each in found}

    sound, neighbour = SHAPES[0], CELLS.triangles[(CELLS.triangles == 150).any(1)].max()
    folded, swollen = sound.copy(), sound * (1 + swelling(DIRECTIONS, DIRECTIONS[150]))[:, None]
    folded[150] += 1.6 * (sound[neighbour] - sound[150])
    assert np.linalg.norm(places(folded, {"folds"})["Folded"] - folded[150]) < 4
    assert np.linalg.norm(places(folded, {"distortion"})["Most unevenly spread"] - folded[150]) < 4
    assert np.linalg.norm(places(swollen, {OUTLIER})["Furthest from the mean"] - swollen[150]) < 4

    holed = opened(Surface(sound, CELLS.triangles), sound[:, 0] < 12)
    member = with_file(
        model.members[0], tmp_path / "holed.ply", holed.vertices, Cells(holed.triangles)
    )
    (given,) = read_given(model, [member], 1000, Options())
    assert places(sound, {WARNING}, given)["Not on the input"][0] > 18

    half = mask(lambda x, y, z: (x**2 + y**2 + z**2 < 100) & (y < 3))
    given = GivenShape(
        Form(sound, CELLS), np.zeros(300), np.zeros(300, bool), (replace(half, cut_area=300),)
    )
    assert places(sound, {"cut_percent"}, given)["Cut by the border"] == pytest.approx([0, 2.5, 0])


def test_a_place_deep_beneath_a_cleft_is_no_miss():
    # A thin spike is pushed into a ball. The normal at its tip says nothing of what lies beside it.
    ball, cells = sphere(100)
    points = 10 * ball
    points[0] = [3, 0, 2]
    inside = np.random.default_rng(0).uniform(-3, 3, (2000, 3)) - [0, 0, 2]
    surface = Surface(points, cells.triangles)
    measures = measure_fidelity(Original(1.0, inside), surface, points, cells.triangles, True)
    assert measures["worst_miss_mm"] < 1e-6


def test_letters_need_a_format_with_a_patient_frame_and_a_shared_pose():
    def is_patient(shapes, file):
        members = [Member(str(n), each, files={file: ""}) for n, each in enumerate(shapes)]
        return frame_of(ShapeModel.from_members(members, CELLS)).is_patient

    turned = [
        each @ np.roll(np.eye(3), n, 0) * [(-1) ** n, (-1) ** n, 1] for n, each in enumerate(SHAPES)
    ]
    assert is_patient(SHAPES, "a.nii.gz")
    assert not is_patient(SHAPES, "a.stl") and not is_patient(turned, "a.nii.gz")


def test_outlines_are_read_from_their_table_and_keep_their_unit(tmp_path, show):  # noqa: F811
    model = outline_model(record={"unit": "px"})
    lines = [f"{e.name},{n},{x},{y}" for e in model.members for n, (x, y, _) in enumerate(e.points)]
    lines[3 * 48] = "s03,0,45,0"
    (table := tmp_path / "outlines.csv").write_text("\n".join(["subject,point,x,y", *lines]))
    flagged = replace(model.members[3], measures={"worst_miss_mm": 15})
    flagged = replace(flagged, files=file_hashes(Subject("", (table,))))
    page = show(
        model_page(replace(model, members=(*model.members[:3], flagged, *model.members[4:])))
    )
    texts = written(canvas_of(page, "One subject"))
    assert {"Largest miss", "px"} <= set(texts) and "15 px outside" in page.inner_text(".about")
    assert " mm" not in page.inner_text("main") and page.locator(".tiles canvas").count() == 10


def test_a_large_cohort_is_simplified_and_printed_whole(show, monkeypatch):  # noqa: F811
    whole = len(page_html(model_page(model := model_of(*blobs(70, 300)))))
    for name, points in (("WHOLE_POINTS", 0), ("SIMPLIFIED_POINTS", 0)):
        monkeypatch.setattr(f"SSMCorrespondenceLib.present.tuning.{name}", points)
    light = model_page(model)
    assert len(page_html(light)) < whole - 64 * 1500
    (subjects,) = (each for each in light.sections if each.title == "Subjects")
    page = show(replace(light, sections=[replace(subjects, blocks=subjects.blocks[:2])]))
    areas = [(pixels(page.locator(".tiles canvas").nth(n)) < 250).any(2).sum() for n in (0, 59)]
    assert areas[1] == pytest.approx(areas[0], rel=0.25)
    names = page.locator(".tiles span").all_inner_texts()
    assert set(re.findall(r"s\d\d", printed(page)[1])) == set(names)
    page.get_by_label("Subjects", exact=True).select_option("61 to 70 of 70")
    page.locator(".tiles button").nth(9).click()
    assert "Its mesh, simplified" in written(canvas_of(page, "One subject"))
