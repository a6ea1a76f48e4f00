"""Checks that each subject's scan can be read, and shows its shape."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import partial

import numpy as np

from ..errors import InputError, Problem
from ..io.volumes.scans import dimensions, read_scan
from ..options import Options
from ..runtime.workers import Workers
from ..shapes import Array, Cohort, Mask, Structure
from .appearance import PROFILE, Window, profile_step, within
from .reading import CRASH_REMEDY, OpenedSubject, open_subjects

# The share of a shape that its scan must cover. With less, it is probably the wrong scan or origin.
_MIN_OVERLAP = 0.5
# About this many of a mask's voxels are tested, which is plenty to estimate a share.
_VOXELS_TESTED = 10_000
# Axes that differ by less than this share of a voxel are the same. Headers hold 32-bit numbers.
_SAME_AXES = 1e-3


def open_with_scans(
    cohort: Cohort, options: Options, workers: Workers
) -> tuple[list[OpenedSubject], list[Problem]]:
    """Like `open_subjects`, but a subject whose scan is unusable is a problem too."""
    opened, problems = open_subjects(cohort, options, workers)
    unscanned = {each.subject: each for each in check_scans(opened, options, workers)}
    usable = [each for each in opened if each.subject.name not in unscanned]
    return usable, [*problems, *unscanned.values()]


def check_scans(
    opened: Sequence[OpenedSubject], options: Options, workers: Workers
) -> list[Problem]:
    """One problem for each subject whose scan is unusable, named after the subject."""
    if not any(each.subject.image for each in opened):
        return []
    work = partial(_check, options=options)
    results = workers.map("Checking scans", work, opened, crashed=_crashed)
    usual = Counter(each for each in results if isinstance(each, int)).most_common(1)
    problems = []
    for each, result in zip(opened, results, strict=True):
        if isinstance(result, Problem):
            problems.append(result)
        elif result != usual[0][0]:
            cause = f"Its scan is {result}D, but most are {usual[0][0]}D."
            problems.append(each.problem(cause, "Give it a scan like the others'."))
    return problems


def no_scan(name: str) -> Problem:
    return Problem(name, "It has no scan, but other subjects do.", "Give it one, or leave it out.")


def _crashed(opened: OpenedSubject) -> Problem | int:
    cause = f"Reading its scan {opened.subject.image} crashed its worker."
    return opened.problem(cause, CRASH_REMEDY)


def _check(opened: OpenedSubject, options: Options) -> Problem | int:
    """What is wrong with the subject's scan, or else its number of dimensions."""
    if not (path := opened.subject.image):
        return no_scan(opened.subject.name)
    try:
        scan = read_scan(path, options.spacing)
    except InputError as error:
        _, cause, remedy = error.problems[0]
        return opened.problem(f"Its scan {path} cannot be used. {cause}", remedy)
    if opened.kind == "surface" and dimensions(scan) == 2:
        return opened.problem(f"Its scan {path} is a single slice.", "Give the whole volume.")
    structures = opened.structures(options)
    if scan.distorted is not None and any(_is_on(each, scan.distorted) for each in structures):
        cause = (
            f"Its label was drawn on a distorted view of its scan {path}, so the two do not fit."
        )
        remedy = "Give the label the scan's sform, or convert the scan to straight axes and redraw."
        return opened.problem(cause, remedy)
    points = np.vstack(list(map(_sample_points, structures)))
    if (inside := within(scan, points).mean()) < _MIN_OVERLAP:
        cause = f"Its scan {path} does not overlap its shape: it covers {inside:.0%} of it."
        remedy = "Check that the scan is this subject's, and that both have the same origin."
        return opened.problem(cause, remedy)
    step = profile_step(points)
    if not np.ptp(Window.around(scan, points, PROFILE[-1] * step, step).values):
        return opened.problem(f"Its scan {path} is blank around its shape.", "Export it again.")
    return dimensions(scan)


def _is_on(structure: Structure, grid: Array) -> bool:
    """Whether it is a mask with the voxel axes of this (4, 4) matrix."""
    return isinstance(structure, Mask) and np.allclose(
        structure.to_physical[:3, :3], grid[:3, :3], atol=_SAME_AXES * structure.spacing.min()
    )


def _sample_points(structure: Structure) -> Array:
    """(V, 3) LPS mm spread over a structure."""
    if not isinstance(structure, Mask):
        return structure.vertices
    inside = np.flatnonzero(structure.voxels)
    cells = np.unravel_index(inside[:: 1 + len(inside) // _VOXELS_TESTED], structure.voxels.shape)
    return np.column_stack(cells) @ structure.to_physical[:3, :3].T + structure.to_physical[:3, 3]
