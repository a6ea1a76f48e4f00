"""The pose and side of a cohort's surfaces, as the user's table and options allow them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from ...options import Options
from ...preprocess.pose.sides import OTHER_SIDE, shown_side, stated_pose
from ...preprocess.pose.surfaces import Orientation, most_typical, orient
from ...runtime.workers import Workers
from ...shapes import Surface
from .preparation import PreparedSurface


def pose_cohort(
    subjects: Sequence[PreparedSurface], options: Options, workers: Workers
) -> tuple[Orientation, int, str | None]:
    """The poses, the number of the most typical subject, and the side that all are then on."""
    sides = [each.side for each in subjects]
    wanted = shown_side(sides, options)
    ranks = [
        (each.conforms, each.feature_mesh.landmarks is not None, bool(each.side))
        for each in subjects
    ]
    meshes = [Surface(each.feature_mesh.vertices, each.feature_mesh.triangles) for each in subjects]
    reference = most_typical(meshes, [each == max(ranks) for each in ranks])
    side, may_mirror = sides[reference], options.mirror == "auto"
    found = orient(
        [each.feature_mesh.cloud for each in subjects],
        reference,
        [stated_pose(each, side, options) for each in sides],
        may_mirror,
        partial(workers.map, "Posing"),
    )
    if options.side != "auto" and side:
        swap = side != wanted
    else:
        swap = 2 * sum(pose.mirrored for pose in found.poses) > len(subjects)
    return (found.mirror_image(), reference, OTHER_SIDE[side]) if swap else (found, reference, side)
