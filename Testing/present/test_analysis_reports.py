"""The reports of analyses say and draw what was planted."""

import re
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binomtest
from support.browser import (  # noqa: F401
    canvas_of,
    chromium,
    pixels,
    reds_and_blues,
    show,
    visit,
    written,
)
from support.models import blobs, model_of, outline_model
from support.studies import bump, study_model, with_columns

import SSMCorrespondenceLib as ssm
from SSMCorrespondenceLib.analyse.normative.assessment import Assessment, assess_subjects
from SSMCorrespondenceLib.analyse.quality.comparison import Comparison
from SSMCorrespondenceLib.model import Member
from SSMCorrespondenceLib.present.pages.classify import classification_page
from SSMCorrespondenceLib.present.pages.compare import conclusion
from SSMCorrespondenceLib.present.pages.fit import assessment_page
from SSMCorrespondenceLib.present.pages.map import map_page
from SSMCorrespondenceLib.present.pages.test import effect_page

SHAPES, CELLS = blobs(24, 150)
TOP, TIP = SHAPES[0][:, 2].argmax(), SHAPES[0][:, 0].argmax()
LEGEND = 70


def pushed(point, mm, radius=6):
    return mm * bump(SHAPES.mean(0), CELLS, point, radius)[0]


def test_three_groups(show):  # noqa: F811
    shapes = SHAPES.copy()
    shapes[1::3] += pushed(TIP, 4, radius=12)
    shapes[2::3] += pushed(TOP, -6, radius=0.1)
    model = study_model(shapes, CELLS, arm=["control", "a", "b"] * 8)
    effect = ssm.analyse_effect(model, "arm", permutations=199)
    report = effect_page(effect)
    page = show(report)
    text = page.inner_text("main")
    largest = rf"(-[56]\.\d\d) mm, inwards \(arm: b minus control\), at point {TOP} of"
    assert (
        report.facts["Largest change (arm: b minus control)"] == f"{re.search(largest, text)[1]} mm"
    )
    assert report.facts["Significant points, FDR"] == f"{(effect.p_fdr <= 0.05).sum()} of 150"
    assert "199 permutations (Freedman–Lane; seed 0)" in text and "but kept size" in text
    (chart,) = (each for each in report.blocks if each.title == "The whole shape")
    drawn = chart.spec["data"][-1]["x"][0]
    assert f"as drawn and tested\t{drawn:.3g}" in text

    canvas = canvas_of(page, "Where it is significant")
    assert "0.05" in written(canvas)
    page.get_by_label("Colour by").nth(1).select_option(
        "Shape, size kept; arm: b minus control; family-wise"
    )
    assert (effect.maps["main"].step_fwe[1] <= 0.05).sum() == 1
    assert reds_and_blues(pixels(canvas, LEGEND))[1].sum() > 30, "the one point is seen"

    canvas = canvas_of(page, "Group means")
    assert reds_and_blues(pixels(canvas, LEGEND))[0].any()
    page.get_by_label("From control to b").fill("1")
    assert page.get_by_label("From control to a").input_value() == "0"
    assert not reds_and_blues(pixels(canvas, LEGEND))[0].any()


def test_a_slider_shows_the_variable_itself(show):  # noqa: F811
    model = with_columns(outline_model(10, record={"unit": "px"}), age=np.linspace(47.3, 85, 10))
    page = show(effect_page(ssm.analyse_effect(model, "age", permutations=19)))
    assert page.inner_text("output") == "85" and " mm" not in page.inner_text("main")
    page.get_by_role("slider").press("Home")
    assert "age at 47.3 · Displacement" in written(canvas_of(page, "Along the variable"))


def test_fitted_subjects(show):  # noqa: F811
    model = model_of(SHAPES[:20], CELLS)
    new = {"bumped": SHAPES[20] + pushed(TOP, 5), "plain": model.instance([0.5])}
    new["edge"] = SHAPES[21]
    bumped, plain, edge = assess_subjects(model, [Member(*each) for each in new.items()])
    edge = replace(edge, percentile=93.0, local_percentile=97.0)
    page = show(assessment_page(Assessment(model, (plain, edge, bumped), ())))
    assert page.locator("td:nth-child(2)").all_inner_texts() == ["unusual", "borderline", "usual"]
    assert f"at point {TOP} of" in page.inner_text("tbody[data-subject=bumped]")
    canvas = canvas_of(page, "One subject")
    page.get_by_label("Colour by").first.select_option("Unusual")
    ((x, y),) = (place for text, place in written(canvas).items() if text.startswith("Peak, +"))
    red = reds_and_blues(pixels(canvas, LEGEND))[0]
    assert red[round(y) + 22, round(x)], "the ring is beneath its label"
    page.locator("tbody[data-subject=plain]").click()
    assert "Not unusual: every point" in written(canvas)
    assert not np.any(reds_and_blues(pixels(canvas)))


def test_each_subjects_map(show):  # noqa: F811
    values = np.zeros((24, 150)) + np.linspace(1, 2, 24)[:, None]
    page = show(map_page(ssm.subject_maps(model_of(SHAPES, CELLS), values)))
    page.locator("tbody[data-subject=s00]").click()
    canvas = canvas_of(page, "One subject")
    assert "s00 · The map" in written(canvas)
    canvas.hover(position={"x": 290, "y": 200})
    assert canvas.locator("+ .tip").text_content().startswith("1 · point")


def test_an_accuracy_has_an_interval_in_which_a_block_counts_once():
    shapes = SHAPES + (np.arange(24) // 12)[:, None, None] * pushed(TOP, 0.3)
    model = study_model(shapes, CELLS, g=np.repeat(["a", "b"], 12), pair=np.arange(24) // 2)
    alone, paired = (
        ssm.classify(model, "g", permutations=0, folds=4, block=e) for e in (None, "pair")
    )
    wilson = binomtest(int(alone.confusion.trace()), 24).proportion_ci(method="wilson")
    assert alone.accuracy_interval == pytest.approx(wilson)
    assert np.ptp(paired.balanced_accuracy_interval) > np.ptp(alone.balanced_accuracy_interval)
    span = "{:.1%} to {:.1%}".format(*alone.balanced_accuracy_interval)
    assert span in classification_page(alone).subtitle


def test_a_comparison_concludes_only_what_it_shows():
    noise = np.random.default_rng(1).normal(0, 1, (2, 12, 150, 3))
    scales = {"noisy": 1 * noise[0], "clean": 0.2 * noise[0], "alike": 0.2 * noise[1]}
    models = {name: model_of(SHAPES[:12] + own, CELLS) for name, own in scales.items()}
    said = " ".join(conclusion(Comparison.of(models, {}, {})))
    assert re.search("is that of (clean|alike),.* not shown to be better than (clean|alike) ", said)
    assert "give --landmarks" in said and "landmark error" not in said
