"""What a test found, in plain sentences."""

from __future__ import annotations

import numpy as np

from ...analyse.statistics.effects import Effect
from ...wording import counted
from ..folder.analysis import group_sizes, p_text
from ..report.words import figure

ALPHA = 0.05


def step_titles(effect: Effect) -> list[str]:
    """What each of `Effect.steps` is."""
    variable = effect.study.variable
    if variable.groups:
        return [
            f"{variable.name}: {each} minus {variable.groups[0]}" for each in variable.groups[1:]
        ]
    return [f"{variable.name}: per increase of {figure(variable.values.std(ddof=1))} (1 SD)"]


def effect_summary(effect: Effect) -> list[str]:
    study, name = effect.study, effect.study.variable.name
    verb = "is associated" if effect.p_global <= ALPHA else "is not shown to be associated"
    adjusted = " and ".join(each.name for each in study.adjust)
    sizes = ", ".join(f"{group}: {size:,}" for group, size in group_sizes(study).items())
    sentences = [
        f"Shape {verb} with {name}{f', adjusted for {adjusted}' if adjusted else ''}: "
        f"p = {p_text(effect.p_global)}, from {effect.permutations:,} permutations of "
        f"{counted(len(study.names), 'subject')}{f' ({sizes})' if sizes else ''}.",
        f"At the 5% level, {(effect.p_fwe <= ALPHA).sum():,} of {len(effect.mean):,} points are "
        f"significant after family-wise correction, and {(effect.p_fdr <= ALPHA).sum():,} by "
        "false discovery rate.",
    ]
    for title, values in zip(step_titles(effect), effect.effect_mm, strict=True):
        peak = values[np.abs(values).argmax()]
        way = "" if effect.normals is None else " outwards" if peak > 0 else " inwards"
        sentences.append(f"The largest estimated change is {figure(abs(peak))} mm{way} ({title}).")
    sentences.append(f"Overall size, tested by itself: p = {p_text(effect.p_size)}.")
    return [*sentences, *pose_sentences(effect), *effect_remarks(effect)]


def pose_sentences(effect: Effect) -> list[str]:
    """What the test found for the poses of a joint."""
    if not (poses := effect.poses):
        return []
    sentences = [f"Pose against {poses.reference}, tested by itself: p = {p_text(poses.p_global)}."]
    # Among equal p-values, the clearest change is the largest against its variable's spread.
    spreads = np.array([each.values.std() or 1 for each in poses.variables])
    ranked = np.lexsort((-np.abs(poses.slopes).max(0) / spreads, poses.p_fwe))
    for motion in ("rotation", "shift"):
        at = next(at for at in ranked if poses.variables[at].motion == motion)
        if poses.p_fwe[at] <= ALPHA:
            variable, step = poses.variables[at], int(np.abs(poses.slopes[:, at]).argmax())
            change = f"{figure(poses.slopes[step, at] * effect.step_size)} {variable.unit}"
            sentences.append(
                f"The clearest {motion} is of {variable.structure}, by {change} "
                f"{'about' if motion == 'rotation' else 'along'} {variable.axis} "
                f"({step_titles(effect)[step]})."
            )
    return sentences


def effect_remarks(effect: Effect) -> list[str]:
    """What the reader must know to trust the result."""
    remarks, blocks = list(effect.study.notes), effect.study.blocks
    if blocks:
        each = f'{len(blocks.groups):,} blocks of "{blocks.name}"'
        remarks.append(
            f"Subjects were compared only with others of their own block, in {each}."
            if effect.design.stratum == "within"
            else f"The means of {each} were compared."
        )
    if effect.p_floor > ALPHA / 2:
        remarks.append(
            "There are so few subjects or permutations that no p-value could be below about "
            f"{p_text(effect.p_floor)}."
        )
    return remarks
