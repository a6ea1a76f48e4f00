"""What a result folder holds about several structures: their names, poses and shares."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...analyse.joints.poses import relative_poses
from ...analyse.joints.variance import JointVariance, is_joint
from ...io.tables.writer import write_table
from ...model import Member, ShapeModel
from ...shapes import Array, Cells


def write_poses(draft: Path, model: ShapeModel, subjects: Sequence[Member]) -> None:
    """Write poses.csv with a row for each subject, if the model is of a joint."""
    if is_joint(model):
        poses = relative_poses(model, subjects)
        rows = zip(poses.subjects, *poses.columns.values(), strict=True)
        header = ["subject", "relative_to", *poses.columns]
        write_table(draft / "poses.csv", header, ([e[0], poses.reference, *e[1:]] for e in rows))


def write_point_table(path: Path, header: Sequence[str], values: Array, cells: Cells) -> None:
    """A row for each point: its number from 0, its (N, C) `values`, and its structure, if any."""
    rows = [[number, *row] for number, row in enumerate(values.tolist())]
    for row, structure in zip(rows, cells.structures, strict=bool(cells.names)):
        row.append(cells.names[structure])
    write_table(path, ["point", *header, *["structure"] * bool(cells.names)], rows)


def point_counts(cells: Cells) -> dict[str, int]:
    """The number of points on each named structure, with those that it shares."""
    parts = cells.by_structure(len(cells.structures))
    return {name: len(parts[name][0]) for name in cells.names}


def joint_values(model: ShapeModel, variance: JointVariance | None) -> dict[str, Any]:
    """For summary.json; empty unless the model has named structures."""
    if not model.cells.names:
        return {}
    spreads = variance.shape_sd_mm if variance else {}
    counts = point_counts(model.cells).items()
    return {
        "structures": [{"name": e, "points": n, "shape_sd_mm": spreads.get(e)} for e, n in counts],
        "shared_boundaries": model.cells.welded,
        "pose_share": variance and variance.pose_share,
        "align_each": model.aligns_each,
    }
