"""The report of a test: whether shape depends on a variable, where, and how."""

from __future__ import annotations

import numpy as np

from ...analyse.statistics.effects import Effect
from ..folder.analysis import group_sizes, left_out_tables, p_text
from ..report.charts import Series, line_chart, with_layout
from ..report.null_chart import null_chart
from ..report.page import Figure, Number, Page, Section, Table
from ..report.shape_view import Colouring, Slider, line_path, shape_view
from ..report.words import figure
from .outline_figures import trace_path
from .parts import POSE_AXES
from .test_summary import ALPHA, effect_remarks, effect_summary, pose_sentences, step_titles

_REARRANGED = {
    "subjects": "Subjects' residuals were permuted.",
    "within": "Each block's mean was removed, and its residuals rearranged within it.",
    "between": "Blocks' means were weighted by their precision, and their residuals permuted.",
}


def effect_page(effect: Effect) -> Page:
    facts = {
        "Subjects": len(effect.study.names),
        "Global p": p_text(effect.p_global),
        "Variation explained": f"{effect.partial_r2:.1%}",
        "Significant points": f"{(effect.p_fwe <= ALPHA).sum():,} of {len(effect.mean):,}",
        "Largest change": f"{figure(np.abs(effect.effect_mm).max())} mm",
    }
    sections = [_where(effect), _how(effect), *_poses(effect), _evidence(effect)]
    title = f"Shape and {effect.study.variable.name}"
    return Page(title, effect_summary(effect)[0], facts, sections, effect_remarks(effect))


def _where(effect: Effect) -> Section:
    signed, reach = effect.normals is not None, float(np.abs(effect.effect_mm).max()) or 1.0
    limits = (-reach * signed, reach)
    pairs = list(zip(step_titles(effect), effect.effect_mm, strict=True))
    changes = [Colouring(title, values, "mm", signed, limits) for title, values in pairs]
    significant = []
    for name, p_values in (("Family-wise", effect.p_fwe), ("FDR", effect.p_fdr)):
        shown = np.where(p_values <= ALPHA, 1, np.nan)
        for title, values in pairs:
            label = f"{name}, {title}" if len(pairs) > 1 else f"{name}, change"
            significant.append(Colouring(label, values * shown, "mm", signed, limits))
        strongest = (0, float(np.log10(effect.permutations + 1)))
        significant.append(
            Colouring(f"{name}, p-value", -np.log10(p_values), "−log10 p", limits=strongest)
        )
    caption = "Red moves outwards, and blue inwards." if signed else "How far each point moves."
    views = {
        "Estimated change": (
            changes,
            f"Shown for {pairs[0][0]}. {caption}" if len(pairs) == 1 else caption,
        ),
        "Where it is significant": (significant, "Grey is not significant at the 5% level."),
    }
    text = (
        "With family-wise correction, the chance of even one false positive point is 5%. The "
        "false discovery rate (FDR) finds more points, of which up to 5% are expected to be "
        "false positives."
    )
    blocks = [
        shape_view(title, effect.mean, effect.cells, (), colourings, caption, wide=False)
        for title, (colourings, caption) in views.items()
    ]
    return Section("Where", text, blocks)


def _how(effect: Effect) -> Section:
    variable = effect.study.variable
    if not variable.groups:
        values = variable.values
        low, high = values.min() - values.mean(), values.max() - values.mean()
        note = f"from its mean, {figure(values.mean())}"
        slider = Slider(variable.name, effect.slopes[0], note, "", low, high, high)
        text = f"The shape expected across the study's range of {variable.name}, by a linear fit."
        view = shape_view("", effect.mean, effect.cells, [slider])
        return Section("Along the variable", text, [view])
    means, reference = effect.group_means, variable.groups[0]
    sliders = [
        Slider(
            f"Towards {name}",
            step,
            unit="×",
            low=-1,
            high=3,
            start=float(name == variable.groups[1]),
        )
        for name, step in zip(variable.groups[1:], effect.slopes, strict=True)
    ]
    blocks = [shape_view("", means[reference], effect.cells, sliders)]
    if len(effect.cells.lines) and not effect.mean[:, 2].any():
        blocks.append(_overlay(effect))
    text = (
        f"At 0, the slider shows the mean of {reference}, and at 1 the mean of the other group. "
        "Larger values exaggerate the difference."
    )
    return Section("Group means", text, blocks)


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
    rows = [
        ["Global p (whole shape or any patch)", p_text(effect.p_global)],
        ["p of the whole shape (Procrustes ANOVA)", p_text(effect.p_procrustes)],
        ["p of the strongest point (family-wise)", p_text(effect.p_fwe.min())],
        ["p of overall size", p_text(effect.p_size)],
        [f"Goodall's F ({len(effect.slopes)}, {design.degrees})", figure(effect.f)],
        ["Adjusted for", ", ".join(each.name for each in study.adjust) or "nothing"],
        *([f"Subjects in {name}", f"{size:,}"] for name, size in group_sizes(study).items()),
        ["Permutations", f"{effect.permutations:,}, with seed {effect.seed}"],
    ]
    measured = "in all directions" if effect.normals is None else "along the mean's outward normal"
    text = f"{_REARRANGED[design.stratum]} Each point was tested {measured}."
    nulls = {"The whole shape": effect.null_whole, "The strongest point": effect.null_peak}
    charts = [null_chart(title, each[1:], each[0], "F ratio") for title, each in nulls.items()]
    table = Table(["Figure", "Value"], rows, "The test", wide=False)
    return Section("Evidence", text, [*charts, table, *left_out_tables(study)])
