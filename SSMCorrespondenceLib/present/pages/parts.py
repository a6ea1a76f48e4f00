"""What a model's report and summary say about its structures, their poses, and its region."""

from __future__ import annotations

import numpy as np

from ...analyse.joints.poses import relative_poses
from ...analyse.joints.variance import JointVariance
from ...analyse.regions.coverage import region_coverage
from ...io.names import listing
from ...model import ShapeModel
from ...shapes import Cells
from ...wording import in_unit
from ..folder.joints import point_counts
from ..report.page import Block, Number, Section, Table
from ..report.shape_view import Colouring, shape_view
from .extent import extent_sentences

POSE_AXES = (
    "The axes are those of the mean: x points to the patient's left, y backwards and z upwards, if "
    "the scans did. Rotations follow the right-hand rule."
)
_SHARED = (
    "Structures that touch share the points on their common boundary. There, outward means out of "
    "the one that is listed first."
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


def matching_reason(model: ShapeModel) -> str:
    """Why the shapes were first matched as they were, unless that is not about what is modelled."""
    is_of_others = model.region and model.region.whole_cells.welded and not model.cells.welded
    return "" if is_of_others else model.record.get("reason", "")


def structures_section(model: ShapeModel, variance: JointVariance | None) -> Section:
    if len(model.cells.names) < 2:
        return Section("Structures")
    spreads = variance.shape_sd_mm if variance else {}
    counts = point_counts(model.cells).items()
    rows = [[at, name, count, spreads.get(name)] for at, (name, count) in enumerate(counts, 1)]
    header = ["Number", "Structure", "Points", f"Shape SD, {model.unit}"]
    caption = (
        "Shape SD is how far a point typically lies from the mean, once its structure is aligned "
        "by itself."
    )
    text = " ".join(_pose_sentences(model, variance))
    if model.cells.welded:
        header, rows = header[:-1], [row[:-1] for row in rows]
        caption, text = "A point on a shared boundary counts for each of its structures.", _SHARED
    hint = "Every view has a menu that shows one structure alone."
    blocks: list[Block] = [
        shape_view("", model.mean, model.cells, caption=hint, wide=False),
        Table(header, rows, "", caption, wide=False),
    ]
    return Section("Structures", text, [*blocks, _pose_table(model)] if variance else blocks)


def region_section(model: ShapeModel) -> Section:
    blocks: list[Block] = []
    for name, (form, covered) in region_coverage(model).items():
        points, cells, title = form.points, form.cells, "The part that is aligned on"
        if name == "region":
            title = "The part that is modelled"
            if cells.names and not cells.welded and covered.any():
                # Another bone could hide a joint's surface.
                shown = np.isin(cells.structures, cells.structures[covered > 0])
                joins = (e[shown[e].all(1)] for e in (cells.triangles, cells.lines))
                cells = Cells(*((shown.cumsum() - 1)[each] for each in joins))
                points, covered = points[shown], covered[shown]
        tint = Colouring.of_part(title, covered >= 0.5, "The rest of the mean")
        front = Cells(cells.triangles[covered[cells.triangles].any(1)])
        # One of several structures that touch may lie inside the others.
        is_whole = cells.welded and name == "region"
        caption = "" if is_whole else "If this is the wrong side, use --other-side."
        alone = model.cells.names[0] if is_whole and len(model.cells.names) == 1 else ""
        blocks.append(
            shape_view(title, points, cells, (), [tint], caption, facing=front, alone=alone)
        )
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
        rows.append([in_unit(each.name, model.unit), *(Number(value, "z.1f") for value in figures)])
    caption = f"Zero is the cohort's mean pose. Shifts are measured at the joint. {POSE_AXES}"
    return Table(["Pose", "SD", "Lowest", "Highest"], rows, f"Against {poses.reference}", caption)
