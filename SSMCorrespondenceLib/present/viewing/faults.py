"""Where to look on a flagged subject, and the other ways round in which it could lie."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...geometry.connectivity import boundary_vertices
from ...geometry.form import Form
from ...geometry.measures import area_vectors, lengths, unit
from ...geometry.sampling import nearest
from ...geometry.similarity import rms_radius
from ...model import Member, ShapeModel
from ...shapes import Array, Mask, Structure

FLIPS = {
    "none": (1, 1, 1),
    "ends": (-1, -1, 1),
    "ends and faces": (-1, 1, -1),
    "faces": (1, -1, -1),
}
"""Half-turns, as what becomes of the mean's longest, middle and shortest axes."""

# A miss is marked from this share of the radius on, which is well below the limit that flags it.
_NOTABLE_MISS = 0.15
# So many points of the given shape find its furthest part within a few millimetres.
_MOST_SAMPLES = 50_000


class Fault(NamedTuple):
    """A (3,) `place` in the subject's LPS mm. `kind` is "cut", "miss", "fold" or "unlike".

    `size` is the mm by which the mesh misses the place, or by which it departs from the mean.
    """

    kind: str
    place: Array
    size: float = 0.0


def locate_faults(model: ShapeModel, member: Member, given: Sequence[Structure]) -> list[Fault]:
    """The places that a flag may be about, given the structures that the member was made from.

    There is always one: failing any other, the place that is least like the mean.
    """
    aligned, triangles = model.align(member), model.cells.triangles
    faults = [Fault("cut", _blunt_end(e)) for e in given if isinstance(e, Mask) and e.cut]
    if "trimmed_ends" in model.record:
        faults = []
    if given and not model.region:
        faults += _miss(Form(member.points, model.cells), np.vstack([*map(_samples, given)]))
    if member.measures.get("folds") and len(triangles):
        own, usual = (unit(area_vectors(each, triangles)) for each in (aligned, model.mean))
        faults.append(
            Fault("fold", member.points[triangles[(own * usual).sum(1).argmin()]].mean(0))
        )
    gaps = lengths(aligned - model.mean) / model.whole_pose(member).scale
    return faults or [Fault("unlike", member.points[gaps.argmax()], float(gaps.max()))]


def flipped_pose(model: ShapeModel, member: Member, other: Member, flip: str) -> Array:
    """The (3, 3) rotation of `Subject.pose_like` that gives the member one of `FLIPS`."""
    own, theirs = (model.whole_pose(each).rotation for each in (member, other))
    return own @ _half_turn(model, flip) @ theirs.T


def stated_flip(model: ShapeModel, member: Member, other: Member, rotation: Array) -> str:
    """Which of `FLIPS` is nearest to a stated (3, 3) rotation onto the other member."""
    return max(FLIPS, key=lambda e: (flipped_pose(model, member, other, e) * rotation).sum())


def flipped_shape(model: ShapeModel, member: Member, flip: str) -> Array:
    """The member's (N, 3) points in the model's frame, after one of `FLIPS`."""
    centre = model.mean.mean(0)
    return (model.whole_pose(member)(member.points) - centre) @ _half_turn(model, flip) + centre


def _half_turn(model: ShapeModel, flip: str) -> Array:
    axes = np.linalg.svd(model.mean - model.mean.mean(0), full_matrices=False)[2]
    return axes.T @ np.diag(FLIPS[flip]) @ axes


def _miss(mesh: Form, samples: Array) -> list[Fault]:
    samples = samples[:: len(samples) // _MOST_SAMPLES + 1]
    closest = nearest(samples, mesh.points)
    gaps = lengths(samples - mesh.points[closest])
    if mesh.is_surface and not mesh.cells.welded:
        # What lies beyond an open end was trimmed on purpose.
        gaps[np.isin(closest, np.flatnonzero(boundary_vertices(mesh.cells.triangles)))] = 0
    if not gaps.any():
        return []
    place = samples[gaps.argmax()]
    size = float(mesh.distances(place[None])[0])
    return [Fault("miss", place, size)] * bool(size > _NOTABLE_MISS * rms_radius(mesh.points))


def _samples(given: Structure) -> Array:
    """(K, 3) a shape's vertices, or a mask's outermost voxels."""
    if not isinstance(given, Mask):
        return given.vertices
    from scipy import ndimage

    # Slice by slice, so that the face of a cut or of a thick slice counts by its rim alone.
    across = np.argmin(given.voxels.shape) if 1 in given.voxels.shape else given.spacing.argmax()
    in_plane = np.ones((3, 3, 3), bool).take([0], across)
    solid = ndimage.binary_fill_holes(given.voxels, in_plane)
    return _placed(given, np.argwhere(solid & ~ndimage.binary_erosion(solid, in_plane)))


def _blunt_end(mask: Mask) -> Array:
    """(3,) the centre of the largest face that a mask has on its bounding box."""
    indices = np.argwhere(mask.voxels)
    faces = [
        (indices[indices[:, axis] == end], mask.spacing[axis])
        for axis, size in enumerate(mask.voxels.shape)
        for end in (0, size - 1) * (size > 1)
    ]
    return _placed(mask, max(faces, key=lambda each: len(each[0]) / each[1])[0]).mean(0)


def _placed(mask: Mask, indices: Array) -> Array:
    return indices @ mask.to_physical[:3, :3].T + mask.to_physical[:3, 3]
