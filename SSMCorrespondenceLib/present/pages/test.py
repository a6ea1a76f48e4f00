"""The report of a test: whether shape depends on a variable, where, and how."""

from __future__ import annotations

import numpy as np

from ...analyse.statistics.effects import Effect
from ...analyse.statistics.permutation import tail_probabilities
from ...wording import capitalised, in_unit
from ..folder.analysis import group_sizes, left_out_tables
from ..report.charts import Series, line_chart, with_layout
from ..report.null_chart import null_chart
from ..report.page import Figure, Number, Page, Prose, Section, Table
from ..report.shape_view import Slider, shape_view
from ..report.words import ALPHA, figure, p_text, with_unit
from .frames import frame_of
from .methods import alignment_sentence, methods_section
from .outline_figures import traced
from .parts import POSE_AXES
from .point_maps import (
    CORRECTIONS,
    colourings_of,
    effect_colourings,
    map_view,
    p_colourings,
    significant_points,
    tested_points,
)
from .test_methods import effect_methods, flagged_alert
from .test_summary import (
    amount_text,
    amount_title,
    effect_remarks,
    headline,
    largest_changes,
    pose_sentences,
    shown_amounts,
    step_titles,
    term_title,
)
from .test_terms import terms_section

# How far a slider exaggerates the difference between two groups, backwards and forwards.
_EXAGGERATION = -1, 3


def effect_page(effect: Effect) -> Page:
    response, frame = effect.response, frame_of(effect.response.model)
    sections = [
        *([terms_section(effect)] if effect.others else []),
        *_amounts(effect),
        _where(effect),
        *([_how(effect)] if effect.has_shapes else _group_maps(effect)),
        *_poses(effect),
        _evidence(effect),
        methods_section(response.model, effect_methods(effect)),
    ]
    names = dict.fromkeys(each.study.variable.name for each in effect.terms)
    title = f"{capitalised(response.title)} and {', '.join(names)}"
    # The changes of several terms or groups are easier to read in their tables.
    brief = bool(effect.others) or len(step_titles(effect)) > 1
    lead = " ".join(each for term in effect.terms for each in headline(term, effect, brief))
    alerts = flagged_alert(response)
    alerts += effect_remarks(effect)
    return Page(title, lead, _facts(effect), sections, alerts, frame)


def _facts(effect: Effect) -> dict[str, object]:
    """The global test and the map may treat size differently, so each label says how."""
    main, response = effect.maps["main"], effect.response
    whole, local = (
        f", size {'kept' if each else 'removed'}" * response.follows_size
        for each in (response.tests_size, response.request.keeps_size)
    )
    facts: dict[str, object] = {
        "Individuals" if effect.study.visits else "Subjects": len(effect.study.names)
    }
    if effect.others:
        facts["These figures are for"] = term_title(effect, effect)
    for name in shown_amounts(effect)[: effect.degrees[0] == 1]:
        facts[capitalised(amount_title(effect, name))] = amount_text(effect.amounts[name], 0)[0]
    facts[f"Global p{whole}"] = p_text(effect.p_global)
    facts["Variation explained"] = f"{effect.partial_r2:.1%}"
    for name, p_values in zip(CORRECTIONS, (main.p_fwe, main.p_fdr), strict=True):
        count = f"{(p_values <= ALPHA).sum():,} of {tested_points(main):,}"
        facts[f"Significant points{local}; {name}"] = count
    sizes, label = np.abs(main.effects), "Largest change, not significant"
    if (significant := main.p_fwe <= ALPHA).any():
        sizes, label = sizes * significant, "Largest change at a significant point"
    step, point = divmod(int(np.nanargmax(sizes)), len(effect.mean))
    pair = f" ({step_titles(effect)[step]})" * (len(main.effects) > 1)
    facts[label + pair] = with_unit(main.effects[step, point], main.unit, main.is_signed)
    return facts


def _amounts(effect: Effect) -> list[Section]:
    rows: list[list[object]] = []
    for name in shown_amounts(effect):
        amount, measure = effect.amounts[name], capitalised(amount_title(effect, name))
        for step, title in enumerate(step_titles(effect)):
            values = amount.changes[step], amount.intervals[step, 0]
            cells = (
                Number(v, text=e) for v, e in zip(values, amount_text(amount, step), strict=True)
            )
            rows.append([measure, title, *cells, None])
        # Beside one of several comparisons, it would be taken for that one's own.
        if len(amount.changes) > 1:
            rows.append([measure, "any difference", None, None, None])
        rows[-1][-1] = Number.p(amount.p_value)
    shown = [effect.amounts[name] for name in shown_amounts(effect)]
    text = "A percentage compares geometric means. " * any(each.unit == "%" for each in shown)
    text += "No p-value is corrected for the other measures." * (len(shown) > 1)
    table = Table(["Measure", "Comparison", "Change", "95% interval", "p"], rows)
    return [Section("Size" if "size" in effect.amounts else "Overall", text, [table])] * bool(rows)


def _where(effect: Effect) -> Section:
    response, main = effect.response, effect.maps["main"]
    changes, significant = [], []
    for test in effect.maps.values():
        titles = [f"{capitalised(test.title)}; {each}" for each in step_titles(effect)]
        changes += effect_colourings(response, titles, test)
        for name, p_values in zip(CORRECTIONS, (test.step_fwe, test.step_fdr), strict=True):
            named = [f"{each}; {name}" for each in titles]
            significant += effect_colourings(response, named, test, p_values)
    title, caption = capitalised(main.title), "Grey is not significant at the 5% level."
    if len(main.effects) > 1:
        # The counts that head the page are for any of the steps, so their map comes first.
        significant[:0] = p_colourings(response, f"{title}; any difference", main)
    else:
        significant += p_colourings(response, title, main)
    caption += " Each pair is tested by itself." * (len(effect.study.variable.groups) > 2)
    views = {
        "Estimated change": (changes, "It is shown whether or not it is significant."),
        "Where it is significant": (significant, caption),
    }
    text = (
        "With family-wise correction, the chance of even one false positive point on a map is 5%. "
        "The false discovery rate (FDR) usually finds more points, of which up to 5% are expected "
        "to be false positives. A ring marks the largest change on a map, or its smallest p-value."
    )
    blocks = [
        map_view(title, response, colourings, caption, wide=False)
        for title, (colourings, caption) in views.items()
    ]
    counts = [significant_points(each) for each in effect.maps.values()]
    found = [counts[0], *largest_changes(effect), *counts[1:]]
    if response.follows_size:
        found.append(alignment_sentence(response.model, response.request.keeps_size))
    return Section("Where", text, [*blocks, Prose(found, "In words")])


def _group_maps(effect: Effect) -> list[Section]:
    if not (means := effect.group_maps):
        return []
    main, response = effect.maps["main"], effect.response
    signed = main.is_signed and response.is_relative
    titles = [f"{capitalised(main.title)}; mean of {each}" for each in means]
    colourings = colourings_of(response, titles, np.array([*means.values()]), main.unit, signed)
    view = map_view("", response, colourings)
    return [Section("Group means", f"Each group's mean {response.title}, on one scale.", [view])]


def _how(effect: Effect) -> Section:
    variable = effect.study.variable
    size = f" Size is {'kept' if effect.response.request.keeps_size else 'removed'}."
    if not variable.groups:
        low, middle, high = map(float, effect.value_range)
        note, step = f"mean {figure(middle)}", effect.shape_at(middle + 1) - effect.mean
        stops = {
            f"{variable.name} at {value:.4g}{', the mean' * (value == middle)}": value
            for value in (low, middle, high)
        }
        slider = Slider(variable.name, step, note, "", low, high, high, middle, stops)
        text = (
            f"The shape expected across the study's range of {variable.name}, by a linear fit. "
            "Colours show how it differs from the mean."
        )
        view = shape_view("", effect.mean, effect.cells, [slider])
        return Section("Along the variable", text + size, [view])
    means, (reference, *others) = effect.group_means, variable.groups
    sliders = [
        Slider(
            f"From {reference} to {name}",
            means[name] - means[reference],
            "",
            "×",
            *_EXAGGERATION,
            start=float(name == others[0]),
            stops={f"Mean of {reference}": 0, f"Mean of {name}": 1},
        )
        for name in others
    ]
    blocks = [shape_view("", means[reference], effect.cells, sliders, exclusive=True)]
    if len(effect.cells.lines) and not effect.mean[:, 2].any():
        blocks.append(_overlay(effect))
    text = (
        f"At 0, a slider shows the mean of {reference}, and at 1 the mean of its own group. Larger "
        f"values exaggerate the difference. Colours show how the shape differs from {reference}."
    )
    return Section("Group means", text + size, blocks)


def _poses(effect: Effect) -> list[Section]:
    if not (poses := effect.poses):
        return []
    steps, unit = (poses.slopes * effect.step_size).T, effect.response.model.unit
    rows = [
        [in_unit(variable.name, unit), *(Number(e, "z.2f") for e in changes), Number.p(p_value)]
        for variable, changes, p_value in zip(poses.variables, steps, poses.p_fwe, strict=True)
    ]
    caption = f"The p-values are corrected for all {len(rows)} rows. {POSE_AXES}"
    table = Table(["Pose", *step_titles(effect), "p"], rows, caption=caption)
    return [Section("Pose", " ".join(pose_sentences(effect)), [table])]


def _overlay(effect: Effect) -> Figure:
    unit, means = effect.response.model.unit, effect.group_means
    series = [Series(name, *traced(each[:, :2], effect.cells).T) for name, each in means.items()]
    return with_layout(
        line_chart("Means overlaid", series, unit, unit), yaxis={"scaleanchor": "x"}, height=460
    )


def _evidence(effect: Effect) -> Section:
    study, response = effect.study, effect.response
    size = "kept" if response.tests_size else "removed"
    whole = "whole shape" if response.choice is None else "whole map"
    rows = [
        [f"Global p ({whole} or any patch)", p_text(effect.p_global)],
        [f"p of the {whole} (Procrustes ANOVA)", p_text(effect.p_procrustes)],
        *[["Size in these two tests", size]] * response.follows_size,
        [f"F of the {whole}, as drawn and tested", figure(effect.null_whole[0])],
        [f"Goodall's F {effect.degrees}, which assumes equal variances", figure(effect.f)],
        ["Adjusted for", ", ".join(each.name for each in study.adjust) or "nothing"],
        *([f"Size of group {name}", f"{size:,}"] for name, size in group_sizes(study).items()),
        ["Permutations", f"{effect.permutations:,}, with seed {effect.seed}"],
    ]
    text = (
        "The further the observed value lies to the right of the shuffled ones, the stronger the "
        "evidence against chance. The global p combines these two tests"
        f"{f', in which size is {size}' * response.follows_size}."
    )
    nulls = {f"The {whole}": effect.null_whole, "The strongest point": effect.null_peak}
    measure = "F, allowing for unequal variances"
    charts = [
        null_chart(title, each[1:], each[0], float(tail_probabilities(each, each[0])), measure)
        for title, each in nulls.items()
    ]
    table = Table(["Figure", "Value"], rows, "The test", wide=False)
    return Section("Evidence", text, [*charts, table, *left_out_tables(study)])
