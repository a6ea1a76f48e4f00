"""The reports, in a real browser. `visit` fails on any console error or request."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support.browser import chromium, visit  # noqa: F401
from support.models import blobs, model_of, outline_model

from SSMCorrespondenceLib.geometry.measures import outward_normals
from SSMCorrespondenceLib.present.pages.build import model_page
from SSMCorrespondenceLib.present.report.charts import Series, bar_chart, heatmap, line_chart
from SSMCorrespondenceLib.present.report.page import Page, Section, Table, write_page
from SSMCorrespondenceLib.present.report.shape_view import Colouring, shape_view

MARKUP = '</script><b>a</b> & <a href="x">{{ 1 }}</a>'


@pytest.fixture
def show(visit, tmp_path):  # noqa: F811
    def write_and_visit(page):
        write_page(page, tmp_path / "report.html")
        return visit(tmp_path / "report.html")

    return write_and_visit


def drawn(page, key, trace=0):
    """What the first shape is drawn from, once it has caught up with its sliders."""
    script = """async ([key, trace]) => {
        await new Promise(requestAnimationFrame);
        return Array.from(document.querySelector('.plot').data.at(trace)[key]);
    }"""
    return np.array(page.evaluate(script, [key, trace]), float)


def centred(values):
    return values - np.mean(values)


def eye(page):
    script = "document.querySelector('.plot')._fullLayout.scene._scene.getCamera().eye"
    return list(page.evaluate(script).values())


def colour_counts(page):
    """The numbers of red and of blue pixels that WebGL draws, right of the colour bar."""
    return page.evaluate("""async () => {
        const image = new Image();
        const plot = document.querySelector('.plot');
        image.src = await Plotly.toImage(plot, {width: 600, height: 300});
        await image.decode();
        const context = new OffscreenCanvas(600, 300).getContext('2d');
        context.drawImage(image, 0, 0);
        const pixels = context.getImageData(100, 0, 500, 300).data, counts = [0, 0];
        for (let at = 0; at < pixels.length; at += 4) {
            const warmth = pixels[at] - pixels[at + 2];
            if (Math.abs(warmth) > 40) counts[+(warmth < 0)]++;
        }
        return counts;
    }""")


def test_the_report_of_a_surface_model(show):
    record = {
        "convergence": {"cost": [3, 2, 1.5, 1], "level": [0, 0, 1, 1]},
        "skipped": [{"subject": "broken", "cause": "It is empty.", "remedy": "Redo it."}],
    }
    model = model_of(*blobs(), record=record)
    members = [
        replace(member, covariates={"group": MARKUP if index % 2 else "control"})
        for index, member in enumerate(model.members)
    ]
    members[4] = replace(members[4], name=MARKUP, warnings=(MARKUP,))
    page = show(model_page(replace(model, members=tuple(members))))

    assert page.get_by_role("slider", name="Mode").count() == model.rank
    assert page.get_by_role("slider", name="ICA").count() == len(members) // 4
    assert colour_counts(page) == [0, 0]
    page.get_by_label("Mode 1", exact=True).fill("3")
    page.get_by_label("Mode 3", exact=True).fill("-1.5")
    shape = model.instance([3, 0, -1.5])
    assert_allclose(centred(drawn(page, "y")[: len(shape)]), centred(shape[:, 1]), atol=1e-4)
    outward = ((shape - model.mean) * outward_normals(model.mean, model.cells)).sum(1)
    # The surface is drawn finer, with the model's own points first, and so with other normals.
    assert len(drawn(page, "y")) > 4 * len(shape)
    assert np.corrcoef(drawn(page, "intensity")[: len(shape)], outward)[0, 1] > 0.99
    assert min(colour_counts(page)) > 100
    first_eye = eye(page)
    page.drag_and_drop(".plot", ".plot", target_position={"x": 200, "y": 100}, steps=3)
    assert eye(page) != pytest.approx(first_eye, abs=0.1)
    page.get_by_text("Reset sliders").first.click()
    assert not drawn(page, "intensity").any()
    assert eye(page) != pytest.approx(first_eye, abs=0.1), "a slider must not undo the turn"

    titles = {"Generalisation", "Specificity", "Compactness", "Convergence", "Left out"}
    assert titles <= set(page.locator("h3").all_inner_texts())
    assert page.locator(".js-fill").count() == 3
    page.get_by_label("Chart to show").select_option("Modes 2 and 3, by group")
    assert page.locator(".ytitle").first.text_content() == "Mode 3, SD"
    assert page.locator("td").first.inner_text() == MARKUP
    assert MARKUP in page.locator(".legendtext").all_text_contents()
    assert page.locator("main a").count() == 0
    buttons = page.locator(".modebar-btn").evaluate_all("all => all.map(b => b.dataset.title)")
    assert not [title for title in buttons if "cloud" in title.lower() or "share" in title.lower()]


@pytest.mark.parametrize("rise", [0, 8], ids=["plane", "space"])
def test_the_report_of_an_outline_model(show, rise):
    history = np.linspace(0, 1, 48, endpoint=False) + np.linspace(0, -0.05, 7)[:, None, None]
    attachments = {"node_history": np.tile(history % 1, (1, 10, 1))}
    model = outline_model(rise=rise, attachments=attachments)
    page = show(model_page(model))
    page.get_by_label("Mode 2", exact=True).fill("2")
    expected = model.instance([0, 2])[:, 0]
    assert_allclose(centred(drawn(page, "x", -1)), centred(expected), atol=1e-4)
    assert_allclose(centred(drawn(page, "x", 1)), centred([*expected, expected[0]]), atol=1e-4)
    assert page.locator(".plot").first.locator("canvas").count() == bool(rise)
    assert page.locator(".gallery svg").count() == 10
    assert {"Mode whiskers", "Node histories"} <= set(page.locator("h3").all_inner_texts())


def test_the_blocks_that_other_reports_use(show):
    (shape,), cells = blobs(1)
    significant = np.where(shape[:, 0] > 0, 0.01, np.nan)
    maps = [Colouring("Effect", shape[:, 0], "mm", signed=True), Colouring("p", significant)]
    blocks = [
        shape_view("Maps", shape, cells, colourings=maps),
        shape_view("Bare", shape, type(cells)()),
        heatmap("Confusion", [[9, 1], [2, 8]], ["a", MARKUP], ["a", "b"], "Predicted", "True"),
        line_chart("ROC", [Series("chance", [0, 1], [0, 1], dashed=True)], "x", "y"),
        bar_chart("Time", [Series("s", ["mem", "mdl"], [2, 3], [0.1, 0.2])], "Method", "s"),
        Table(["Name", "Value"], [["b", 10], ["a", None], ["c", 9.5]]),
    ]
    page = show(Page("Blocks", sections=[Section("All", blocks=blocks)]))
    assert_allclose(drawn(page, "intensity"), shape[:, 0], atol=1e-4)
    page.get_by_label("Colour by").select_option("p")
    grey = np.isnan(significant)[cells.triangles].any(1).sum()
    assert len(drawn(page, "i", 1)) == grey
    assert sorted(page.locator(".heatmap-label").all_text_contents()) == ["1", "2", "8", "9"]
    assert page.locator(".barlayer .point").count() == 2
    page.get_by_role("button", name="Value").click()
    assert page.locator("td:first-child").all_inner_texts() == ["b", "c", "a"]
    policy = page.locator("meta[http-equiv]").get_attribute("content")
    assert policy.startswith("default-src 'none'")


def test_points_of_an_outline_without_a_value_are_grey(show):
    model = outline_model()
    values = np.where(np.arange(48) < 10, 1.0, np.nan)
    view = shape_view("Map", model.mean, model.cells, colourings=[Colouring("Effect", values)])
    page = show(Page("Outline", "", {}, [Section("Map", "", [view])]))
    script = "[...document.querySelectorAll('.plot .point')].map((dot) => dot.style.fill)"
    assert page.evaluate(script).count("rgb(174, 182, 192)") == 38
