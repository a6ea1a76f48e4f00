"""How far each subject differs from its own mirror image."""

from __future__ import annotations

import numpy as np

from ...geometry.form import Form
from ...geometry.measures import outward_normals, unit
from ...geometry.similarity import Similarity
from ...model import Member
from ...preprocess.raw_shape import raw_shape
from ...shapes import Array
from ..regions.projection import heights_to_surface
from . import tuning
from .mirror import Mirror, find_mirror
from .request import MapRequest, measuring_normals


def asymmetry(request: MapRequest) -> Array:
    """(S, N, D) mm that each point lies outside its counterpart, once that is mirrored onto it."""
    model = request.model
    mean = Form(model.mean, model.cells)
    mirror = find_mirror(mean)
    has_normals = measuring_normals(model.mean, model.cells) is not None
    subjects = request.subjects() if mean.is_surface and not model.region else None
    usual_radius = model.radius(Member("mean", model.mean))
    rows = []
    for at, form in enumerate(request.forms("Mirroring")):
        member = request.members[at]
        if has_normals:
            surface = subjects and raw_shape(request.structures(subjects[at]), form)
            row = _along_normals(form, mirror, surface or None)[:, None]
            row *= row.std() > tuning.ASYMMETRY_RESOLUTION * form.spacing
        else:
            # Vectors are compared between subjects, so they must be in the model's frame.
            pose = model.pose(member.points, member.mirrored)
            aligned = pose(form.points)
            row = (aligned - _reflected(aligned, mirror(aligned), mirror)) / pose.scale
        size = 1 if request.keeps_size else usual_radius / model.radius(member)
        # In a subject that the model mirrors, each point stands on the other side of the body.
        rows.append(row * size * (-1 if member.mirrored else 1))
    return np.array(rows)


def _along_normals(form: Form, mirror: Mirror, surface: Form | None) -> Array:
    """(N,) the asymmetry of one subject, measured on its own `surface` if that is known.

    An error that all subjects share would be taken for directional asymmetry. Most of this function
    removes those: of flat triangles, and of counterparts that have slid along the surface.
    """
    points, normals = form.points, outward_normals(form.points, form.cells)
    others, facing = mirror(points), unit(mirror(normals))
    # Half the way to the corners' tangent planes is exact on a sphere (Phong tessellation).
    planes = mirror((points * normals).sum(1, keepdims=True))[:, 0]
    others += facing * (planes - (others * mirror(normals)).sum(1))[:, None] / 2
    if surface:
        points, others = (
            _onto(surface, starts, directions, form.spacing)
            for starts, directions in ((points, normals), (others, facing))
        )
    gaps = np.empty(len(points))
    for own in mirror.parts:
        pose = Similarity.between(others[own], points[own], scaling=False, mirrored=True)
        # Two points of one sphere are level along the mean of their normals, however far apart.
        across = unit(normals[own] + facing[own] @ pose.rotation)
        heights = ((points[own] - pose(others[own])) * across).sum(1)
        centred = points[own] - points[own].mean(0)
        motions = np.hstack([across, np.cross(centred / centred.std(), across)])
        gaps[own] = _without_motions(heights, motions, form.extents[own])
    return (gaps - mirror(gaps[:, None])[:, 0]) / 2


def _without_motions(heights: Array, motions: Array, extents: Array) -> Array:
    """(K,) `heights` after a resistant fit of the (K, 6) rigid `motions`, by Cauchy's weights.

    Least squares would spread a bulge on one side over the whole shape.
    """
    roots = np.sqrt(extents)
    for _ in range(tuning.RESISTANT_ROUNDS):
        columns = motions * roots[:, None]
        fitted = np.linalg.lstsq(columns, heights * roots, rcond=tuning.LEAST_MOTION)[0]
        heights = heights - motions @ fitted
        scale = tuning.RESISTANT_MEDIANS * np.median(np.abs(heights)) + np.finfo(float).eps
        roots = np.sqrt(extents / (1 + (heights / scale) ** 2))
    return heights


def _onto(surface: Form, starts: Array, normals: Array, spacing: float) -> Array:
    heights, arrived = heights_to_surface(surface, starts, normals, spacing)
    return starts + (heights * arrived)[:, None] * normals


def _reflected(points: Array, others: Array, mirror: Mirror) -> Array:
    """(N, 3) the counterparts `others`, mirrored onto the `points` structure by structure."""
    moved = np.empty_like(points)
    for own in mirror.parts:
        pose = Similarity.between(others[own], points[own], scaling=False, mirrored=True)
        moved[own] = pose(others[own])
    return moved
