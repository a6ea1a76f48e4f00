"""The marked subjects: their landmarks are read, put in one order, and checked against them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from pathlib import Path
from statistics import mode

import numpy as np

from ...errors import InputError, Problem
from ...geometry.connectivity import components
from ...geometry.form import Form
from ...geometry.measures import lengths, unit
from ...geometry.similarity import Similarity, rms_radius
from ...io.names import listing
from ...io.points.landmark_labels import landmark_order, usual_labels
from ...io.points.point_lists import PointList
from ...model import Member
from ...shapes import Array, Cells
from ...wording import counted
from . import tuning

MEAN = "mean"
NAME_THE_SOURCE = (
    "Name the subject that it was made on with --from, and check its coordinate system."
)
_OWN_LANDMARKS = "Check that it is named after the right subject, and check its coordinate system."


def form_of(member: Member, cells: Cells) -> Form:
    """The model's mesh or curve on a subject, wound outward."""
    return Form(member.points, cells.wound(member.mirrored))


def described(name: str) -> str:
    """A source's name as it reads in a sentence."""
    return "the mean" if name == MEAN else name


@dataclass(frozen=True, eq=False)
class Source:
    """A subject or the mean, with the K landmarks that were `listed` for it in `file`."""

    member: Member
    cells: Cells
    file: Path
    listed: PointList

    @cached_property
    def form(self) -> Form:
        return form_of(self.member, self.cells)

    @cached_property
    def anchors(self) -> Array:
        """(K, 3) the landmarks, with a stand-in for any that is not placed."""
        return np.where(self.listed.placed[:, None], self.listed.points, self.member.points[0])

    @cached_property
    def gaps(self) -> Array:
        """(K,) mm from each landmark to the model's mesh; NaN if it is not placed."""
        return np.where(self.listed.placed, self.form.distances(self.anchors), np.nan)

    @cached_property
    def facing(self) -> Array:
        """(K, 3) the unit normal of the model's mesh under each landmark."""
        form = self.form
        return unit(form.locations(self.anchors).interpolate(form.corners, form.directions))

    def carry_to(self, target: Member) -> Array:
        """(K, 3) the landmarks in the target's LPS mm, through the corresponding points alone."""
        pose = self._pose(target)
        return pose(self.listed.points) + self._weights @ (target.points - pose(self.member.points))

    def affine_to(self, target: Member) -> tuple[Array, Array]:
        """The affine motion of the points around each landmark, from here to the target.

        Returns (K, 3) where it takes the landmarks, and its (K, 3, 3) linear parts.
        """
        pose, (near, weights) = self._pose(target), self._neighbours
        own, other = self.member.points[near], target.points[near]
        centre, other_centre = weights[:, None] @ own, weights[:, None] @ other
        weighted = ((own - centre) * weights[..., None]).mT
        # Points on a flat part say nothing of its thickness, which then follows the whole shape.
        ridge = self.form.spacing**2 / 2
        maps = np.linalg.solve(
            weighted @ (own - centre) + ridge * np.eye(3),
            weighted @ (other - other_centre) + ridge * pose.scale * pose.rotation,
        )
        return (other_centre + (self.anchors[:, None] - centre) @ maps)[:, 0], maps

    def _pose(self, target: Member) -> Similarity:
        opposite = self.member.mirrored != target.mirrored
        return Similarity.between(self.member.points, target.points, mirrored=opposite)

    @cached_property
    def _neighbours(self) -> tuple[Array, Array]:
        """(K, M) the points near each landmark, and their weights, which add up to 1."""
        form = self.form
        distances = lengths(self.anchors[:, None] - form.points)
        # Another bone may lie as near, but moves on its own.
        pieces = components(len(form.points), *form.cells.edges.T)
        distances[pieces != pieces[distances.argmin(1), None]] = np.inf
        near = distances.argsort(1)[:, : tuning.AFFINE_POINTS]
        reach = tuning.AFFINE_REACH * form.spacing
        weights = 1 / (np.take_along_axis(distances, near, 1) ** 2 + reach**2)
        return near, weights / weights.sum(1, keepdims=True)

    @cached_property
    def _weights(self) -> Array:
        """(K, N) weights of the points that each landmark moves with.

        A landmark on the surface moves with its triangle. One further off, such as the centre of a
        joint, has no single closest point, so it moves with a distance-weighted average of points.
        """
        form, marks, gaps = self.form, self.anchors, np.nan_to_num(self.gaps)
        locations, under = form.locations(marks), np.zeros((len(marks), len(form.points)))
        rows = np.arange(len(marks))[:, None]
        np.add.at(under, (rows, form.corners[locations.triangle]), locations.weights)
        reach = lengths(marks[:, None] - form.points) + 1e-9 * form.spacing
        around = form.extents * (reach.min(1, keepdims=True) / reach) ** 6
        off_surface = (gaps**2 / (gaps**2 + form.spacing**2))[:, None]
        return (1 - off_surface) * under + off_surface * around / around.sum(1, keepdims=True)


def match_sources(sources: Sequence[Source]) -> list[Source]:
    """The sources with the same labels and descriptions in the same order.

    One `InputError` names every source whose landmarks are not the others', or not on its shape.
    """
    count = mode(len(each.listed.labels) for each in sources)
    alike = [each for each in sources if len(each.listed.labels) == count]
    spellings = [each.listed.labels for each in alike]
    usual = spellings[0] if len(set(spellings)) == 1 else usual_labels(spellings)
    labels = tuple(label or str(n) for n, label in enumerate(usual or [""] * count, 1))
    ordered = []
    problems: list[Problem] = []
    for each in sources:
        try:
            if each not in alike:
                raise _other_count(each, alike[0])
            order = landmark_order(each.listed.labels, usual, each.file)
            _check_near(each, NAME_THE_SOURCE if len(sources) == 1 else _OWN_LANDMARKS)
            ordered.append(
                (each.listed.points[order], [each.listed.descriptions[n] for n in order])
            )
        except InputError as error:
            problems += error.problems
    if problems:
        raise InputError.of(problems)
    texts = tuple(next(filter(None, own), "") for own in zip(*(t for _, t in ordered), strict=True))
    matched = [
        replace(each, listed=PointList(points, labels, texts))
        for each, (points, _) in zip(sources, ordered, strict=True)
    ]
    if unplaced := list(compress(labels, ~np.any([e.listed.placed for e in matched], axis=0))):
        cause = f"These landmarks have not been placed: {listing(unplaced)}."
        remedy = "Place them on at least one subject, or remove them."
        raise InputError(listing([each.file for each in sources], 3), cause, remedy)
    return matched


def check_not_a_subject(source: Source, subjects: Sequence[Member]) -> None:
    """Refuse landmarks, taken to be on the mean, that lie much closer to one subject.

    The mean lies among its subjects, so being near it does not show that they were placed on it.
    """
    for each in subjects:
        form = Form(each.points, source.cells)
        if source.gaps.mean() > 0.1 * form.spacing + 4 * form.distances(source.anchors).mean():
            cause = f"Its landmarks lie on {each.name} rather than on the mean."
            raise InputError(source.file, cause, f"Say --from {each.name}, or --from {MEAN}.")


def _other_count(source: Source, usual: Source) -> InputError:
    own, theirs = source.listed.labels, usual.listed.labels
    cause = f"It has {counted(len(own), 'landmark')}, but {usual.file.name} has {len(theirs)}."
    if 0 < len(differing := sorted(set(own) ^ set(theirs))) == abs(len(own) - len(theirs)):
        cause += f" Only one of them has {listing(differing)}."
    remedy = "List the same landmarks in every file. Leave any that you cannot find unplaced."
    return InputError(source.file, cause, remedy)


def _check_near(source: Source, remedy: str) -> None:
    file, where, radius = source.file, described(source.member.name), rms_radius(source.form.points)
    if not source.listed.placed.any():
        raise InputError(file, "None of its landmarks has been placed.", "Place them.")
    if (gap := np.nanmedian(source.gaps)) > tuning.MOST_LANDMARK_GAP * radius:
        raise InputError(file, f"It lies about {gap:.3g} mm from {where}.", remedy)
    problems = []
    for at in np.flatnonzero(source.gaps > tuning.MOST_SINGLE_GAP * radius).tolist():
        cause = f'Landmark "{source.listed.labels[at]}" lies {source.gaps[at]:.3g} mm from {where}.'
        problems.append(
            Problem(str(file), cause, "Correct it, or remove it if it is not a landmark.")
        )
    if problems:
        raise InputError.of(problems)
