"""The report toolkit, judged by what Chromium draws. `visit` fails on any error or request."""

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
from support.models import outline_model, sphere
from support.touching import halved_model

from SSMCorrespondenceLib.present.report.charts import Series, bar_chart, choice, heatmap
from SSMCorrespondenceLib.present.report.null_chart import null_chart
from SSMCorrespondenceLib.present.report.page import Frame, Number, Page, Section, Table
from SSMCorrespondenceLib.present.report.shape_view import OUTWARDS, Colouring, Slider, shape_view

MARKUP = '</script><b>a</b> & <a href="x">{{ 1 }}</a>'
DIRECTIONS, CELLS = sphere(300)
# It looks largest from the front, with the patient's left on the right.
EGG = DIRECTIONS * [20, 8, 12]
LEGEND = 70


def page_of(*blocks, frame=Frame("mm", True)):  # noqa: B008
    return Page("Blocks", sections=[Section("All", blocks=blocks)], frame=frame)


def point_at(canvas, x, y):
    canvas.hover(position={"x": x, "y": y})
    return canvas.locator("+ .tip").text_content()


def ticks(canvas):
    texts = (each.replace("−", "-") for each in written(canvas))
    return [float(each) for each in texts if each.lstrip("+-").replace(".", "").isdecimal()]


def test_a_map_shows_what_it_holds(show):  # noqa: F811
    back = DIRECTIONS[:, 1].argmax()
    lone = np.where(np.arange(300) == back, 2.5, np.nan)
    maps = [
        Colouring(MARKUP, EGG[:, 0], "mm", signed=True),
        Colouring("Zero", 0 * lone, "mm", signed=True),
        Colouring("One point", lone, "mm", signed=True, blank="Not significant"),
        Colouring("None", lone * np.nan, "mm", signed=True, blank="Not significant"),
        Colouring("Marked", EGG[:, 2]).marked("Here", EGG[:, 2].argmin(), EGG, CELLS),
        Colouring("Evidence", lone, "p", limits=(-np.log10(0.05), 3), is_p=True),
    ]
    page = show(page_of(shape_view("Maps", EGG, CELLS, (), maps)))
    canvas, menu = canvas_of(page, "Maps"), page.get_by_label("Colour by")
    front = pixels(canvas, LEGEND)[:, :580]
    red, blue = (np.nonzero(each)[1] for each in reds_and_blues(front))
    texts = written(canvas)
    assert texts["R"][0] < blue.min() < blue.max() < red.min() < red.max() < texts["L"][0]
    assert texts["S"][1] < texts["I"][1] and MARKUP in texts
    # The scale bar measures the shape, which is 40 mm wide.
    (length,) = (each for each in texts if each.endswith(" mm"))
    bar = (front[round(texts[length][1]), : int(texts[length][0])].sum(1) < 400).sum()
    assert (red.max() - blue.min()) / bar * float(length[:-3]) == pytest.approx(40, rel=0.03)
    value, _, point = point_at(canvas, red.mean(), texts["L"][1]).partition(" mm · point ")
    assert float(value) == pytest.approx(EGG[int(point), 0], abs=0.06) and float(value) > 5

    menu.select_option("Zero")
    assert not np.any(reds_and_blues(pixels(canvas, LEGEND)))
    menu.select_option("One point")
    rows, columns = np.nonzero(reds_and_blues(pixels(canvas, LEGEND))[0])
    assert len(rows) > 100 and columns.min() > 580, "it shows on the panel from behind"
    assert point_at(canvas, columns.mean(), rows.mean()) == f"+2.5 mm · point {back}"
    assert point_at(canvas, red.mean(), texts["L"][1]).startswith("Not significant")
    menu.select_option("None")
    assert "Not significant: every point" in written(canvas) and not ticks(canvas)
    menu.select_option("Evidence")
    assert sorted(ticks(canvas)) == [0.001, 0.01, 0.05]
    assert point_at(canvas, columns.mean(), rows.mean()).startswith("p = 0.0032")
    menu.select_option("Marked")
    assert {"S", "I"} <= set(written(canvas)), "every map starts from the same view"
    page.get_by_label("View").select_option("Towards the ring")
    assert {"A", "P", "Here"} <= set(written(canvas))


def test_outward_is_out_of_the_structure_that_is_shown_alone(show):  # noqa: F811
    model = halved_model(3)
    middle = np.linalg.norm(model.mean - model.mean.mean(0), axis=1).argmin()
    grown = Colouring("Grown", np.ones(len(model.mean)), "mm", True, ends=OUTWARDS)
    maps = [grown.marked("+1 mm", middle, model.mean, model.cells)]
    page = show(page_of(shape_view("Halves", model.mean, model.cells, (), maps)))
    canvas = canvas_of(page, "Halves")
    for name, sign in zip(model.cells.names, "+-", strict=True):
        page.get_by_label("Show").select_option(name)
        page.get_by_label("View").select_option("Towards the ring")
        assert f"{sign}1 mm" in written(canvas)
        assert reds_and_blues(pixels(canvas, LEGEND))[1].any() == (sign == "-")


def test_sliders_turning_and_saving(show):  # noqa: F811
    swelling = 2 * DIRECTIONS * (DIRECTIONS[:, :1] > 0)
    sliders = [Slider("Mode 1", swelling), Slider("Mode 2", swelling)]
    page = show(page_of(shape_view("Modes", EGG, CELLS, sliders)))
    canvas = canvas_of(page, "Modes")
    page.get_by_label("Mode 1", exact=True).fill("1")
    assert max(ticks(canvas)) in (4, 5, 6), "the scale spans the slider's travel"
    for name in ("Mode 1", "Mode 2"):
        page.get_by_label(name, exact=True).fill("3")
    assert max(ticks(canvas)) >= 10

    box = canvas.bounding_box()
    page.mouse.move(box["x"] + 200, box["y"] + 200)
    page.mouse.down()
    # A quarter turn, released outside the figure.
    page.mouse.move(box["x"] + 375, 5)
    page.mouse.move(box["x"] + 375, box["y"] + 200 - 349)
    page.mouse.up()
    letters = {each for each in written(canvas) if each.isalpha() and each.isupper()}
    assert letters != set("LRSI")
    page.get_by_text("Reset sliders").click()
    page.get_by_label("Mode 2", exact=True).fill("1.5")
    assert letters <= set(written(canvas))

    with page.expect_download() as saving:
        page.get_by_text("Save side by side").click()
    assert (
        saving.value.suggested_filename == "zoë-s-study_modes_mode-2-displacement-side-by-side.png"
    )
    assert saving.value.path().read_bytes().startswith(b"\x89PNG")
    saved = {text: x for text, x, _ in page.evaluate("latestCanvas.written")}
    assert saved["−1.5 SD"] < saved["Mean"] < saved["+1.5 SD"] and letters <= set(saved)


def test_outlines_have_their_own_unit_and_no_letters(show):  # noqa: F811
    model = outline_model()
    values = np.where(np.arange(48) < 10, 1.0, np.nan)
    sliders = [Slider("Mode", np.full((48, 3), 1e-15))]
    maps = [Colouring("Effect", values, signed=True)]
    view = shape_view("Map", model.mean, model.cells, sliders, maps)
    solid, bare = shape_view("Solid", EGG, CELLS), shape_view("Bare", EGG, type(CELLS)())
    page = show(page_of(view, solid, bare, frame=Frame("px")))
    canvas = canvas_of(page, "Map")
    red, blue = reds_and_blues(pixels(canvas, LEGEND))
    rows, columns = np.nonzero(red)
    assert len(rows) > 100 and not blue.any()
    assert columns.min() > red.shape[1] / 2 and rows.max() < red.shape[0] * 0.6
    assert [each for each in written(canvas) if each.endswith((" px", " mm"))] == ["10 px"]
    assert "+x" not in written(canvas), "rounding does not lift it out of its plane"
    assert {"+x", "+z"} <= set(letters := written(canvas_of(page, "Solid"))) and "L" not in letters
    assert (pixels(canvas_of(page, "Bare")) < 250).any(2).sum() > 5000


def test_charts_and_tables_on_a_narrow_screen_and_on_paper(show):  # noqa: F811
    shuffled = np.append(np.random.default_rng(0).binomial(16, 0.5, 498).clip(0, 13), 15) / 16
    rows = [["b", Number.p(0.001), *range(30)], ["a", None, *range(30)]]
    rows += [["c", Number.p(2e-9), *range(30)], ["d", Number.p(0.02), *range(30)]]
    maps = [Colouring("Plain", 0 * EGG[:, 0]), Colouring("Chosen", EGG[:, 0], signed=True)]
    blocks = [
        shape_view("Maps", EGG, CELLS, (), maps),
        null_chart("Against chance", shuffled, 15 / 16, 2 / 500, "Accuracy"),
        heatmap("Confusion", [[9, 1], [2, 8]], ["a", MARKUP], ["a", "b"], "Predicted", "True"),
        bar_chart("Time", [Series("s", ["007", "7"], [2, 3], [0.1, 0.2])], "Method", "s"),
        Table(["Name", "p", *["Folds"] * 30], rows, remarks=["The reason. " * 15, "", "", ""]),
    ]
    sections = [
        Section(f"A long title {n}", blocks=blocks if n == 0 else [Table(["a"], [])])
        for n in range(7)
    ]
    scans = choice("Scans", {e: bar_chart("", [], "x", f"Of {e}") for e in ("p", MARKUP)})
    scans = replace(scans, spec={**scans.spec, "opens": True})
    sections.append(Section("Last", blocks=[scans, Table(["Subject"], [["p"], [MARKUP]])]))
    page = show(Page("Blocks", sections=sections), charts=True)
    page.get_by_role("button", name=MARKUP).click()
    assert page.locator(".ytitle").last.text_content() == f"Of {MARKUP}"
    assert page.title().startswith("Zoë's study: Blocks")
    assert (
        page.locator("meta[http-equiv]").get_attribute("content").startswith("default-src 'none'")
    )
    assert page.locator("main a").count() == 0 and "turned over" in page.inner_text("#terms")
    assert sorted(page.locator(".heatmap-label").all_text_contents()) == ["1", "2", "8", "9"]
    assert {"007", "7"} <= set(page.locator(".xtick").all_text_contents())
    buttons = page.locator(".modebar-btn").evaluate_all("all => all.map(b => b.dataset.title)")
    assert set(buttons) == {"Reset axes"}

    # Of all the bars' area, the part beyond the line is the share of shuffles that reached it.
    chart = page.locator("figure", has_text="Against chance")
    boxes = "all => all.map(each => each.getBoundingClientRect().toJSON())"
    (line,) = chart.locator(".scatterlayer .js-line").evaluate_all(boxes)
    bars = chart.locator(".barlayer .point path").evaluate_all(boxes)
    beyond = sum(each["height"] for each in bars if each["right"] > line["x"] + 2)
    assert 0 < beyond / sum(each["height"] for each in bars) < 0.005
    with page.expect_download() as saving:
        chart.get_by_text("Save SVG").click()
    assert saving.value.suggested_filename == "zoë-s-study_against-chance.svg"
    assert "Observed, 0.938" in saving.value.path().read_text("utf-8")

    table = page.locator("table").first
    table.get_by_role("button", name="p", exact=True).click()
    assert table.locator("tr:first-child td:first-child").all_inner_texts() == list("dbca")
    assert table.locator("tbody").nth(1).inner_text().strip().endswith("The reason.")

    page.get_by_label("Colour by").select_option("Chosen")
    page.evaluate("""addEventListener("beforeprint", () => {
        const right = (element) => element.getBoundingClientRect().right;
        window.title = document.querySelector("canvas").written[0][0];
        window.overhang = [...document.querySelectorAll(".chart .main-svg")].map((svg) =>
            right(svg) - right(svg.closest("figure")));
    })""")
    sheets, text = printed(page)
    assert min(each[:330].sum() for each in reds_and_blues(sheets[0])) > 2000, "the shape is there"
    assert page.evaluate("title") == "Chosen" and max(page.evaluate("overhang")) < 0
    assert "Observed, 0.938" in text and "Save figure" not in text

    page.set_viewport_size({"width": 800, "height": 600})
    seen = page.locator("nav a, select, .actions button, .remark div, canvas").evaluate_all(boxes)
    assert max(each["right"] for each in seen) <= 800
    assert page.evaluate("document.documentElement.scrollWidth") == 800
