"""What a model's report and summary say about its structures, their poses, and its region."""

from __future__ import annotations

import numpy as np

from ...analyse.joints.poses import relative_poses
from ...analyse.joints.variance import JointVariance
from ...analyse.regions.coverage import region_coverage
from ...io.names import listing
from ...model import ShapeModel
from ...shapes import Cells
from ..report.page import Figure, Number, Section, Table
from ..report.shape_view import Colouring, shape_view
from .extent import extent_sentences

POSE_AXES = (
    "The axes are those of the mean: x points to the patient's left, y backwards and z upwards, if "
    "the scans did. Rotations follow the right-hand rule."
)
# From this share of relative pose on, the leading modes are likely to show it.
_NOTABLE_POSE = 0.2


def pose_alerts(model: ShapeModel, variance: JointVariance | None) -> list[str]:
    """A sentence, if much of what the modes show is how the joint lay."""
    is_notable = variance and variance.pose_share >= _NOTABLE_POSE and not model.aligns_each
    return _pose_sentences(model, variance) if is_notable else []


def part_sentences(model: ShapeModel, variance: JointVariance | None) -> list[str]:
    """For the summary of a model."""
    names = model.cells.names
    structures = [f"Structures: {listing(names)}."] * (len(names) > 1)
    return [
        *extent_sentences(model),
        *_region_sentences(model),
        *structures,
        *_pose_sentences(model, variance),
    ]


def structures_section(model: ShapeModel, variance: JointVariance | None) -> Section:
    names, structures = model.cells.names, model.cells.structures
    if len(names) < 2:
        return Section("Structures")
    spreads = variance.shape_sd_mm if variance else {}
    counts = zip(names, np.bincount(structures).tolist(), strict=True)
    rows = [[at, name, count, spreads.get(name)] for at, (name, count) in enumerate(counts, 1)]
    caption = (
        "Shape SD is how far a point typically lies from the mean, once its structure is aligned "
        "by itself."
    )
    colourings = [
        Colouring(name, (structures == at) * 1.0, signed=True, legend=False)
        for at, name in enumerate(names)
    ]
    blocks: list[Figure | Table] = [
        shape_view(
            "", model.mean, model.cells, (), colourings, "The chosen one is red.", wide=False
        ),
        Table(["Number", "Structure", "Points", "Shape SD, mm"], rows, "", caption, wide=False),
    ]
    text = " ".join(_pose_sentences(model, variance))
    return Section("Structures", text, [*blocks, _pose_table(model)] if variance else blocks)


def region_section(model: ShapeModel) -> Section:
    blocks: list[Figure | Table] = []
    for name, (form, covered) in region_coverage(model).items():
        points, cells, title = form.points, form.cells, "The part that is aligned on"
        if name == "region":
            title = "The part that is modelled"
            if cells.names and covered.any():
                # Another bone could hide a joint's surface.
                shown = np.isin(cells.structures, cells.structures[covered > 0])
                joins = (e[shown[e].all(1)] for e in (cells.triangles, cells.lines))
                cells = Cells(*((shown.cumsum() - 1)[each] for each in joins))
                points, covered = points[shown], covered[shown]
        tint = Colouring("Marked", covered, signed=True, legend=False)
        front = Cells(cells.triangles[covered[cells.triangles].any(1)])
        caption = "It is red, on the mean. If this is the wrong side, use --other-side."
        blocks.append(shape_view(title, points, cells, (), [tint], caption, facing=front))
    return Section("Region", " ".join(_region_sentences(model)), blocks)


def _region_sentences(model: ShapeModel) -> list[str]:
    return list(filter(None, [model.record.get("region"), model.record.get("aligned_on")]))


def _pose_sentences(model: ShapeModel, variance: JointVariance | None) -> list[str]:
    if variance is None:
        return []
    share = f"{variance.pose_share:.0%} of the variance"
    if model.aligns_each:
        return [
            "Each structure is aligned by itself, so the modes show shape alone. Relative pose, "
            f"which is {share} when they are aligned together, is in poses.csv."
        ]
    return [
        f"With the structures aligned together, {share} is their relative pose, which is in "
        "poses.csv. For modes of shape alone, run remodel with --align-each."
    ]


def _pose_table(model: ShapeModel) -> Table:
    poses = relative_poses(model, [model.members[at] for at in model.counted])
    rows = []
    for each in (each for each in poses.variables if each.axis):
        figures = each.values.std(ddof=1), each.values.min(), each.values.max()
        rows.append([each.name, *(Number(value, "z.1f") for value in figures)])
    caption = f"Zero is the cohort's mean pose. Shifts are measured at the joint. {POSE_AXES}"
    return Table(["Pose", "SD", "Lowest", "Highest"], rows, f"Against {poses.reference}", caption)
