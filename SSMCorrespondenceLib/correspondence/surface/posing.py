"""The pose and side of a cohort's surfaces, as the user's table and options allow them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ...geometry.similarity import is_mirroring
from ...options import Options
from ...preprocess.pose.choice import Stated
from ...preprocess.pose.sides import OTHER_SIDE, shown_side, stated_pose
from ...preprocess.pose.stated import NOT_USED, pose_like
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
    stated = [stated_pose(each, side, options) for each in sides]
    found = orient(
        [each.feature_mesh.cloud for each in subjects],
        reference,
        stated,
        may_mirror,
        partial(workers.map, "Posing"),
    )
    found = _with_stated_poses(subjects, found, stated)
    if options.side != "auto" and side:
        swap = side != wanted
    else:
        swap = 2 * sum(pose.mirrored for pose in found.poses) > len(subjects)
    return (found.mirror_image(), reference, OTHER_SIDE[side]) if swap else (found, reference, side)


def _with_stated_poses(
    subjects: Sequence[PreparedSurface], found: Orientation, stated: Sequence[Stated]
) -> Orientation:
    """A pose is stated against another subject, because the cohort's frame changes with it."""
    poses, choices = list(found.poses), list(found.choices)
    free = {each.name: at for at, each in enumerate(subjects) if not each.pose_like}
    for at, each in enumerate(subjects):
        if not each.pose_like:
            continue
        other, rotation = free.get(each.pose_like[0]), each.pose_like[1]
        mirrored = other is not None and poses[other].mirrored != is_mirroring(rotation)
        if other is None or stated[at].mirrored not in (None, mirrored):
            choices[at] = choices[at].doubting(NOT_USED)
            continue
        clouds = each.feature_mesh.cloud, subjects[other].feature_mesh.cloud
        pose, choices[at] = pose_like(*clouds, rotation, choices[at])
        poses[at] = pose.then(poses[other])
    return replace(found, poses=poses, choices=choices)
