"""The report of a test: whether shape depends on a variable, where, and how."""

from __future__ import annotations

import numpy as np

from ...analyse.statistics.effects import Effect
from ...wording import capitalised
from ..folder.analysis import group_sizes, left_out_tables, p_text
from ..report.charts import Series, line_chart, with_layout
from ..report.null_chart import null_chart
from ..report.page import Figure, Number, Page, Section, Table
from ..report.shape_view import Colouring, Slider, line_path, shape_view
from ..report.words import figure, with_unit
from .outline_figures import trace_path
from .parts import POSE_AXES
from .point_maps import ALPHA, colour_key, colourings_of, masked_colourings
from .test_summary import (
    amount_text,
    amount_title,
    effect_remarks,
    headline,
    pose_sentences,
    shown_amounts,
    step_titles,
)
from .test_terms import terms_section

_REARRANGED = {
    "subjects": "Subjects' residuals were permuted.",
    "within": "Each block's mean was removed, and its residuals rearranged within it.",
    "between": "Blocks' means were weighted by their precision, and their residuals permuted.",
}


def effect_page(effect: Effect) -> Page:
    main, response = effect.maps["main"], effect.response
    facts: dict[str, object] = {"Subjects": len(effect.study.names)}
    for name in shown_amounts(effect)[: effect.degrees[0] == 1]:
        facts[capitalised(amount_title(effect, name))] = amount_text(effect.amounts[name], 0)[0]
    facts |= {
        "Global p": p_text(effect.p_global),
        "Variation explained": f"{effect.partial_r2:.1%}",
        "Significant points": f"{(effect.p_fwe <= ALPHA).sum():,} of {len(effect.mean):,}",
        "Largest change": with_unit(np.nanmax(np.abs(main.effects)), main.unit),
    }
    sections = [terms_section(effect)] if effect.others else []
    sections += [*_amounts(effect), _where(effect)]
    sections += [_how(effect)] if effect.has_shapes else _group_maps(effect)
    sections += [*_poses(effect), _evidence(effect)]
    title = f"{capitalised(response.title)} and {effect.study.variable.name}"
    return Page(title, " ".join(headline(effect, effect)), facts, sections, effect_remarks(effect))


def _amounts(effect: Effect) -> list[Section]:
    rows = [
        [
            capitalised(amount_title(effect, name)),
            title,
            *amount_text(effect.amounts[name], step),
            Number(effect.amounts[name].p_value, "#.2g"),
        ]
        for name in shown_amounts(effect)
        for step, title in enumerate(step_titles(effect))
    ]
    text = (
        "A percentage compares geometric means. Each p-value is for any of that measure's "
        "comparisons, and is not corrected for the other measures."
    )
    table = Table(["Measure", "Comparison", "Change", "95% interval", "p"], rows)
    return [Section("Size" if "size" in effect.amounts else "Overall", text, [table])] * bool(rows)


def _where(effect: Effect) -> Section:
    steps, changes, significant = step_titles(effect), [], []
    for test in effect.maps.values():
        titles = [capitalised(test.title) + f"; {each}" * (len(steps) > 1) for each in steps]
        changes += colourings_of(titles, test.effects, test.unit, test.is_signed)
        for name, p_values in (("family-wise", test.step_fwe), ("FDR", test.step_fdr)):
            significant += masked_colourings([f"{e}; {name}" for e in titles], test, p_values)
    main, strongest = effect.maps["main"], (0, float(np.log10(effect.permutations + 1)))
    for name, p_values in (("family-wise", main.p_fwe), ("FDR", main.p_fdr)):
        logs = np.where(p_values <= ALPHA, -np.log10(p_values), np.nan)
        label = f"{capitalised(main.title)}; {name} p-value"
        significant.append(Colouring(label, logs, "−log10 p", limits=strongest))
    caption = colour_key(main.is_signed, effect.slopes is not None)
    caption += " For area, red is more." * ("area" in effect.maps)
    masking = "Grey is not significant at the 5% level."
    masking += " Each pair is tested by itself." * (len(effect.study.variable.groups) > 2)
    views = {
        "Estimated change": (changes, f"Shown for {steps[0]}. " * (len(steps) == 1) + caption),
        "Where it is significant": (significant, masking),
    }
    text = (
        "With family-wise correction, the chance of even one false positive point on a map is 5%. "
        "The false discovery rate (FDR) finds more points, of which up to 5% are expected to be "
        "false positives."
    )
    blocks = [
        shape_view(title, effect.mean, effect.cells, (), colourings, caption, wide=False)
        for title, (colourings, caption) in views.items()
    ]
    return Section("Where", text, blocks)


def _group_maps(effect: Effect) -> list[Section]:
    if not (means := effect.group_maps):
        return []
    main, response = effect.maps["main"], effect.response
    signed = main.is_signed and (response.is_difference or response.follows_size)
    colourings = colourings_of(list(means), np.array(list(means.values())), main.unit, signed)
    view = shape_view("", effect.mean, effect.cells, (), colourings)
    return [Section("Group means", f"Each group's mean {response.title}, on one scale.", [view])]


def _how(effect: Effect) -> Section:
    variable = effect.study.variable
    size = f" Size is {'kept' if effect.response.request.keeps_size else 'removed'}."
    if not variable.groups:
        low, middle, high = effect.value_range
        note, step = f"from its mean, {figure(middle)}", effect.shape_at(middle + 1) - effect.mean
        slider = Slider(variable.name, step, note, "", low - middle, high - middle, high - middle)
        text = f"The shape expected across the study's range of {variable.name}, by a linear fit."
        view = shape_view("", effect.mean, effect.cells, [slider])
        return Section("Along the variable", text + size, [view])
    means, reference = effect.group_means, variable.groups[0]
    sliders = [
        Slider(
            f"Towards {name}",
            means[name] - means[reference],
            unit="×",
            low=-1,
            high=3,
            start=float(name == variable.groups[1]),
        )
        for name in variable.groups[1:]
    ]
    blocks = [shape_view("", means[reference], effect.cells, sliders)]
    if len(effect.cells.lines) and not effect.mean[:, 2].any():
        blocks.append(_overlay(effect))
    text = (
        f"At 0, the slider shows the mean of {reference}, and at 1 the mean of the other group. "
        "Larger values exaggerate the difference."
    )
    return Section("Group means", text + size, blocks)


def _poses(effect: Effect) -> list[Section]:
    if not (poses := effect.poses):
        return []
    steps = (poses.slopes * effect.step_size).T
    rows = [
        [variable.name, *(Number(change, "z.2f") for change in changes), Number(p_value, "#.2g")]
        for variable, changes, p_value in zip(poses.variables, steps, poses.p_fwe, strict=True)
    ]
    caption = f"The p-values are corrected for all {len(rows)} rows. {POSE_AXES}"
    table = Table(["Pose", *step_titles(effect), "p"], rows, caption=caption)
    return [Section("Pose", " ".join(pose_sentences(effect)), [table])]


def _overlay(effect: Effect) -> Figure:
    path = line_path(effect.cells)
    series = [
        Series(name, *trace_path(mean[:, :2], path).T) for name, mean in effect.group_means.items()
    ]
    return with_layout(line_chart("Means overlaid", series, "mm", "mm"), yaxis={"scaleanchor": "x"})


def _evidence(effect: Effect) -> Section:
    study, design = effect.study, effect.design
    size = "kept" if effect.response.tests_size else "removed"
    rows = [
        ["Global p (whole shape or any patch)", p_text(effect.p_global)],
        ["p of the whole shape (Procrustes ANOVA)", p_text(effect.p_procrustes)],
        *[["Size in these two tests", size]] * effect.response.follows_size,
        [f"Goodall's F {effect.degrees}", figure(effect.f)],
        ["Adjusted for", ", ".join(each.name for each in study.adjust) or "nothing"],
        *([f"Subjects in {name}", f"{size:,}"] for name, size in group_sizes(study).items()),
        ["Permutations", f"{effect.permutations:,}, with seed {effect.seed}"],
    ]
    measured = "in all directions" if effect.normals is None else "along the mean's outward normal"
    text = _REARRANGED[design.stratum]
    text += f" Each point was tested {measured}." * (effect.slopes is not None)
    nulls = {"The whole shape": effect.null_whole, "The strongest point": effect.null_peak}
    charts = [null_chart(title, each[1:], each[0], "F ratio") for title, each in nulls.items()]
    table = Table(["Figure", "Value"], rows, "The test", wide=False)
    return Section("Evidence", text, [*charts, table, *left_out_tables(study)])
