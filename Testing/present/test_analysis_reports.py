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
from SSMCorrespondenceLib.analyse.classification.intervals import mean_rate_interval
from SSMCorrespondenceLib.analyse.normative.assessment import Assessment, assess_subjects
from SSMCorrespondenceLib.analyse.quality.comparison import Comparison
from SSMCorrespondenceLib.model import Member
from SSMCorrespondenceLib.present.pages.classify import classification_page
from SSMCorrespondenceLib.present.pages.compare import conclusion
from SSMCorrespondenceLib.present.pages.fit import assessment_page
from SSMCorrespondenceLib.present.pages.map import map_page
from SSMCorrespondenceLib.present.pages.test import effect_page
from SSMCorrespondenceLib.present.pages.test_summary import headline
from SSMCorrespondenceLib.shapes import Cells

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
    headline = report.facts["Largest change at a significant point (arm: b minus control)"]
    assert headline == f"{re.search(largest, text)[1]} mm"
    count = f"{(effect.p_fdr <= 0.05).sum()} of 150"
    assert report.facts["Significant points, size kept; FDR"] == count
    assert "Global p, size removed" in report.facts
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
    assert "Mean of b · Displacement" in written(canvas)


def test_a_large_change_that_is_noise_does_not_head_the_page():
    shapes = SHAPES.copy()
    shapes[1::2] += pushed(TIP, 3, radius=12)
    shapes[1] += pushed(TOP, 60, radius=0.1)
    model = study_model(shapes, CELLS, g=["a", "b"] * 12)
    report = effect_page(ssm.analyse_effect(model, "g", permutations=199))
    (words,) = (" ".join(each.words) for each in report.blocks if each.title == "In words")
    said = rf"point {TOP} of.* not significant there.* significant change is (\S+ mm)"
    assert report.facts["Largest change at a significant point"] == re.search(said, words)[1]
    assert model.names[1] in report.alerts[0].subjects, "and the subject that made it is named"


def test_an_interval_that_disagrees_with_its_p_value_is_called_borderline():
    sizes = np.tile([1, 1.2], 12)[:, None, None]
    model = study_model(SHAPES * sizes, CELLS, g=["a", "b"] * 12)
    effect = ssm.analyse_effect(model, "g", permutations=99)
    assert "borderline" not in headline(effect, effect)[0]
    amounts = {name: replace(each, p_value=0.06) for name, each in effect.amounts.items()}
    effect = replace(effect, amounts=amounts)
    assert "borderline" in headline(effect, effect)[0]


def test_every_term_is_in_the_lead_and_a_change_is_named_on_its_maps():
    patients = np.arange(24) // 2
    columns = {"patient": patients, "visit": ["pre", "post"] * 12, "age": 40.5 + patients}
    model = study_model(SHAPES, CELLS, g=np.repeat(["a", "b"], 12), **columns)
    report = effect_page(ssm.analyse_effect(model, "g+age", change="visit", permutations=19))
    assert report.title.endswith(" and g, age") and "associated with g" in report.subtitle
    maps = [e for own in report.blocks if own.kind == "shape" for e in own.spec["colourings"]]
    assert maps and all(each["name"].startswith("Change in ") for each in maps)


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
    stray = ({"name": "stray.png", "reason": "It is a picture."},)
    page = show(assessment_page(Assessment(model, (plain, edge, bumped), (), passed_over=stray)))
    assert page.inner_text(".alert") == "1 input passed over: stray.png."
    assert page.locator("[data-subject] td:nth-child(2)").all_inner_texts() == [
        "unusual",
        "borderline",
        "usual",
    ]
    assert f"at point {TOP} of" in page.inner_text("tbody[data-subject=bumped]")
    canvas = canvas_of(page, "One subject")
    page.get_by_label("Colour by").first.select_option("Unusual")
    ((x, y),) = (place for text, place in written(canvas).items() if text.startswith("Peak, +"))
    red = reds_and_blues(pixels(canvas, LEGEND))[0]
    assert red[round(y) + 22, round(x)], "the ring is beneath its label"
    page.locator("tbody[data-subject=plain]").click()
    assert "Not unusual: every point" in written(canvas)
    assert not np.any(reds_and_blues(pixels(canvas)))


def test_each_subjects_map_is_shown_on_the_structure_that_has_it(show):  # noqa: F811
    # The core lies off the middle of a shell that would hide it.
    shapes = np.hstack([4 * SHAPES[:4], SHAPES[:4] + np.array([30, 0, 0])])
    cells = Cells(np.vstack([CELLS.triangles, CELLS.triangles + 150]))
    cells = cells.with_structures(np.arange(300) // 150, ("shell", "core"))
    values = np.where(cells.structures, np.arange(1, 5)[:, None], np.nan)
    page = show(map_page(ssm.subject_maps(model_of(shapes, cells), values)))
    page.locator("tbody[data-subject=s00]").click()
    canvas = canvas_of(page, "One subject")
    assert "s00 · The map · core" in written(canvas)
    canvas.hover(position={"x": 290, "y": 200})
    assert canvas.locator("+ .tip").text_content().startswith("1 · point")
    page.get_by_label("Show").nth(2).select_option("All structures")
    assert "s00 · The map" in written(canvas)
    canvas.hover(position={"x": 290, "y": 200})
    assert re.fullmatch(r"No value · point \d+, shell", canvas.locator("+ .tip").text_content())


def test_an_accuracy_has_an_interval_in_which_a_block_counts_once(tmp_path):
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

    # Whoever is given a classifier learns how well it did.
    shuffled = ssm.classify(with_columns(model, g=["a", "b"] * 12), "g", permutations=19, folds=4)
    shuffled.classifier.save(tmp_path / "saved.ssmc")
    saved = ssm.load_classifier(tmp_path / "saved.ssmc")
    ssm.write_predictions(saved, {"new": saved.predict(shapes[0])}, tmp_path / "out")
    text = (tmp_path / "out" / "report.html").read_text("utf-8")
    assert f"accuracy was {shuffled.balanced_accuracy:.1%}" in text and "do not rely on" in text


def test_the_interval_of_a_balanced_accuracy_covers_it_in_many_small_classes():
    rates = np.random.default_rng(0).binomial(4, 0.9, (500, 5)) / 4
    low, high = np.transpose([mean_rate_interval(each, np.full(5, 4)) for each in rates])
    assert 0.93 < np.mean((low <= 0.9) & (high >= 0.9)) < 0.99


def test_a_comparison_concludes_only_what_it_shows():
    noise = np.random.default_rng(1).normal(0, 1, (2, 12, 150, 3))
    scales = {"noisy": 1 * noise[0], "clean": 0.2 * noise[0], "alike": 0.2 * noise[1]}
    models = {name: model_of(SHAPES[:12] + own, CELLS) for name, own in scales.items()}
    two = Comparison.of({name: models[name] for name in ("noisy", "clean")}, {}, {})
    noisy, clean = (each.area("generalisation")[0] for each in two.entries.values())
    assert f"clean, {1 - clean / noisy:.1%} below noisy" in conclusion(two)[0]
    said = " ".join(conclusion(Comparison.of(models, {}, {})))
    assert re.search("is that of (clean|alike),.* not shown to be better than (clean|alike) ", said)
    assert "give --landmarks" in said and "landmark error" not in said
