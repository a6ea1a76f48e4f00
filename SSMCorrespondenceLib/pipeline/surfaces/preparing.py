"""From an opened subject to a repaired, posed patch."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ...errors import InputError, Problem
from ...geometry.similarity import MIRROR, Similarity
from ...options import SURFACE_POINTS, Options
from ...prepare.appearance import appearance_features
from ...prepare.orientation import Habits, allowed_hands, average_cloud, most_typical
from ...prepare.patch import Patch
from ...prepare.pose import Cloud, Match, search_poses
from ...prepare.repair import Topology, repaired
from ...prepare.survey import Survey, survey, united
from ...shapes import Contour, Surface
from ...wording import counted
from ..reading import Opened
from ..workers import Workers


def surveyed(opened: Opened, options: Options) -> Survey | Problem:
    try:
        structures = [each for each in opened.structures(options) if not isinstance(each, Contour)]
        return survey(structures, options.points or SURFACE_POINTS)
    except InputError as error:
        return opened.problem(*error.problems[0][1:])


def lacking(opened: Opened, found: Survey, topology: Topology) -> Problem | None:
    """The problem of a subject without a piece that the cohort shares."""
    if not (missing := topology.missing_pieces(found)):
        return None
    cause = f"It lacks {counted(missing, 'separate piece')} that most subjects have."
    return opened.problem(cause, "If its pieces touch, give each its own label and use --separate.")


@dataclass(frozen=True, eq=False)
class Prepared:
    """A repaired subject: its `patch`, its `exact` surface in its own mm, and what was done."""

    patch: Patch
    exact: Surface
    side: str | None
    conforms: bool
    volume_change: float
    notes: tuple[str, ...]
    warnings: tuple[str, ...]

    @classmethod
    def of(cls, subject: tuple[Opened, Survey], topology: Topology, options: Options) -> Prepared:
        opened, found = subject
        mended = repaired(found, topology)
        structures = [piece.structure for piece in mended.pieces]
        surface = united(mended.meshes)
        patch = Patch.of(surface, structures, opened.subject.landmarks)
        if scan := opened.scan(options):
            patch = patch.extended(appearance_features(scan, surface.vertices, patch.trends))
        elif options.curvature_cost:
            patch = patch.extended(surface.vertices[:, :0])
        return cls(
            patch,
            united([piece.exact for piece in mended.pieces]),
            opened.subject.side,
            mended.conforms,
            mended.volume_change,
            mended.notes,
            mended.warnings,
        )

    def hands(self, model_side: str | None, options: Options) -> tuple[bool, ...]:
        return allowed_hands(self.side, model_side, options.mirror == "auto")


@dataclass(frozen=True, eq=False)
class Posed:
    """A cohort's poses, the number of its `reference` subject, and the `side` that it is on."""

    poses: list[Similarity]
    reference: int
    side: str | None
    habits: Habits


def pose_cohort(subjects: Sequence[Prepared], options: Options, workers: Workers) -> Posed:
    """Lay everyone on the most typical subject, and the doubtful ones again on the average."""
    standing = [
        (each.conforms, each.patch.landmarks is not None, bool(each.side)) for each in subjects
    ]
    meshes = [Surface(each.patch.vertices, each.patch.triangles) for each in subjects]
    number = most_typical(meshes, [each == max(standing) for each in standing])
    reference = subjects[number]
    clouds = [each.patch.cloud for each in subjects]
    tasks = [
        (cloud, each.hands(reference.side, options))
        for cloud, each in zip(clouds, subjects, strict=True)
    ]
    searches = workers.map("Posing", partial(search, target=clouds[number]), tasks)
    habits = Habits.of(searches[:number] + searches[number + 1 :])
    poses = [habits.choose(matches).pose for matches in searches]
    poses[number] = Similarity(np.eye(3), 1.0, np.zeros(3))
    doubtful = [
        each for each, matches in enumerate(searches) if habits.in_doubt(matches) and each != number
    ]
    if doubtful and len(subjects) > 4:
        average = average_cloud(clouds[number], list(map(Cloud.moved, clouds, poses)))
        again = workers.map(
            "Posing again", partial(search, target=average), [tasks[each] for each in doubtful]
        )
        for each, matches in zip(doubtful, again, strict=True):
            poses[each] = habits.choose(matches).pose
    side = reference.side
    if 2 * sum(pose.mirrored for pose in poses) > len(poses):
        poses = [pose.then(Similarity(MIRROR, 1.0, np.zeros(3))) for pose in poses]
        side = {"L": "R", "R": "L"}.get(side or "")
    return Posed(poses, number, side, habits)


def search(task: tuple[Cloud, Sequence[bool]], target: Cloud) -> list[Match]:
    return search_poses(task[0], target, task[1])
