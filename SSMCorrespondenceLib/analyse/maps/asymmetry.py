"""How far each subject differs from its own mirror image."""

from __future__ import annotations

import numpy as np

from ...geometry.closest import locate_closest
from ...geometry.form import Form
from ...geometry.measures import outward_normals, unit
from ...geometry.similarity import Similarity
from ...model import Member
from ...preprocess.raw_shape import raw_shape
from ...shapes import Array
from . import tuning
from .mirror import Mirror, find_mirror
from .request import MapRequest, measuring_normals


def asymmetry(request: MapRequest) -> Array:
    """(S, N, D) mm that each point lies outside its counterpart, once that is mirrored onto it."""
    model = request.model
    mean = Form(model.mean, model.cells)
    mirror = find_mirror(mean)
    has_normals = measuring_normals(model.mean, model.cells) is not None
    # Points that were imported or taken as given are the subjects themselves.
    is_sampled = "topology" in model.record
    subjects = request.subjects() if mean.is_surface and (is_sampled or request.inputs) else None
    if is_sampled and not subjects:
        request.notes.append(
            "The subjects' files were not found, so asymmetry was measured on the model's mesh. "
            "Its errors can look like directional asymmetry. Say where the files are with --shapes."
        )
    usual_radius = model.radius(Member("mean", model.mean))
    rows = []
    for at, form in enumerate(request.forms("Mirroring")):
        member = request.members[at]
        if has_normals:
            if subjects:
                gaps = _on_surface(form, mirror, raw_shape(request.structures(subjects[at]), form))
            else:
                gaps = _on_mesh(form, mirror)
            # Each pair of places was measured from both sides, and an error of one sign cancels.
            row = (gaps[:, None] - mirror(gaps[:, None])) / 2
            row *= row.std() > tuning.ASYMMETRY_RESOLUTION * form.spacing
        else:
            # Vectors are compared between subjects, so they must be in the model's frame.
            pose = model.pose(member.points, member.mirrored)
            aligned = pose(form.points)
            row = (aligned - _mirrored(mirror(aligned), aligned, aligned, mirror)[0]) / pose.scale
        size = 1 if request.keeps_size else usual_radius / model.radius(member)
        # In a subject that the model mirrors, each point stands on the other side of the body.
        rows.append(row * size * (-1 if member.mirrored else 1))
    return np.array(rows)


def _on_surface(form: Form, mirror: Mirror, surface: Form) -> Array:
    """(N,) how far a subject's own `surface`, at its points, lies outside its mirror image.

    An error that all subjects share would be taken for directional asymmetry. The mesh in `form`
    therefore only says where to measure: a symmetric surface gives zero, whatever that mesh is.
    """
    weight, triangles = tuning.MIRROR_NORMAL_SPACINGS * form.spacing / 2, surface.cells.triangles
    lifted = np.hstack([surface.points, weight * surface.directions])

    def closest(points: Array, normals: Array) -> tuple[Array, Array]:
        found = locate_closest(lifted, triangles, np.hstack([points, weight * normals]))
        feet = found.interpolate(triangles, lifted)
        return feet[:, :3], unit(feet[:, 3:])

    points, normals = closest(form.points, form.directions)
    points, normals = _mirrored(points, normals, mirror(form.points), mirror)
    for _ in range(tuning.SURFACE_ROUNDS):
        gaps, points = _gaps(points, normals, *closest(points, normals), form.extents, mirror)
    return gaps


def _on_mesh(form: Form, mirror: Mirror) -> Array:
    """(N,) the same without the surface, between each point and its counterpart on the mesh."""
    normals = outward_normals(form.points, form.cells)
    others, facing = mirror(form.points), mirror(normals)
    # Half the way to the corners' tangent planes is exact on a sphere (Phong tessellation).
    planes = mirror((form.points * normals).sum(1, keepdims=True))
    others += unit(facing) * (planes - (others * facing).sum(1, keepdims=True)) / 2
    points, normals = _mirrored(form.points, normals, others, mirror)
    return _gaps(points, normals, others, unit(facing), form.extents, mirror)[0]


def _mirrored(points: Array, normals: Array, others: Array, mirror: Mirror) -> tuple[Array, Array]:
    """(N, 3) `points` and `normals`, mirrored onto the `others` structure by structure."""
    moved, turned = np.empty_like(points), np.empty_like(points)
    for own in mirror.parts:
        pose = Similarity.between(points[own], others[own], scaling=False, mirrored=True)
        moved[own], turned[own] = pose(points[own]), normals[own] @ pose.rotation
    return moved, turned


def _gaps(
    points: Array, normals: Array, feet: Array, facing: Array, extents: Array, mirror: Mirror
) -> tuple[Array, Array]:
    """(N,) heights of `points` over their `feet`, and the (N, 3) points, after a small rigid move.

    The move is a resistant fit by Cauchy's weights, since least squares would spread a bulge on one
    side over the whole shape. It goes by heights alone, so it does not matter if a foot has slid.
    """
    # Two points of one sphere are level along the mean of their normals, however far apart.
    across = unit(normals + facing)
    gaps, moved = ((points - feet) * across).sum(1), points.copy()
    for own in mirror.parts:
        arms = points[own] - points[own].mean(0)
        arms /= arms.std()
        motions, weights = np.hstack([across[own], np.cross(arms, across[own])]), extents[own]
        for _ in range(tuning.RESISTANT_ROUNDS):
            roots = np.sqrt(weights)
            step = np.linalg.lstsq(
                motions * roots[:, None], gaps[own] * roots, tuning.LEAST_MOTION
            )[0]
            gaps[own] -= motions @ step
            moved[own] -= step[:3] + np.cross(step[3:], arms)
            scale = tuning.RESISTANT_MEDIANS * np.median(np.abs(gaps[own])) + np.finfo(float).eps
            weights = extents[own] / (1 + (gaps[own] / scale) ** 2)
    return gaps, moved
