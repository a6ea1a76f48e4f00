"""A template for subjects that share no topology: the solid that most of them fill.

One subject is warped onto the others, which shows how to bring each of them to the mean shape.
There they vote on every place in space. A foramen is therefore open in the template if it is open
in most subjects, and nothing that is peculiar to the first subject survives.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from ...errors import InputError
from ...geometry.connectivity import joined, without_unused
from ...geometry.measures import area_vectors, triangle_areas
from ...geometry.remesh import coarsen
from ...geometry.volumes import indicator, isosurface
from ...preprocess.pose.rigid_search import Cloud
from ...preprocess.surface.cleaning import clean_surface
from ...preprocess.surface.feature_mesh import FeatureMesh, vertex_features, with_parts_apart
from ...preprocess.surface.topology import split_pieces
from ...runtime.workers import Workers
from ...shapes import Array, Surface
from . import tuning
from .registration import Warp

_MARGIN = 8
"""Empty grid steps round the subjects, since a Fourier transform wraps round."""


def consensus(
    meshes: Sequence[FeatureMesh], reference: FeatureMesh, workers: Workers
) -> FeatureMesh:
    """An even manifold mesh of the mean of posed `meshes`. Its parts are their structures."""
    voters = meshes[: tuning.MOST_VOTERS]
    warp = Warp(reference, tuning.VOTING_KERNELS)
    warped = workers.map("Averaging", warp.onto, [each.dense_cloud for each in voters])
    mean = np.mean(warped, 0)
    at_mean = [
        _unwarped(each, own, mean, reference.parts)
        for each, own in zip(voters, warped, strict=True)
    ]
    area = triangle_areas(mean, reference.triangles).sum()
    spacing = float(np.sqrt(area / tuning.WORKING_POINTS[1]))
    solids = []
    for part in range(reference.parts.max() + 1):
        own = [
            Surface(
                *without_unused(points, each.triangles[each.parts[each.triangles[:, 0]] == part])
            )
            for each, points in zip(voters, at_mean, strict=True)
        ]
        solids.append(_majority(own, spacing))
    vertices, triangles = joined([(each.vertices, each.triangles) for each in solids])
    parts = np.repeat(np.arange(len(solids)), [len(each.vertices) for each in solids])
    marks = [each.landmarks for each in meshes if each.landmarks is not None]
    swollen = FeatureMesh.template(vertex_features(vertices, triangles), triangles, parts, None)
    # The solid is a little too thick, so it is drawn back onto the subjects' surfaces.
    order = np.random.default_rng(0).permutation(sum(map(len, at_mean)))
    pooled = Cloud(
        np.vstack(at_mean)[order],
        np.vstack([each.normals for each in voters])[order],
        np.concatenate([each.parts for each in voters])[order],
    )
    vertices = Warp(swollen, most_kernels=0).settle(vertices, pooled)
    return replace(
        swollen,
        values=vertex_features(vertices, triangles),
        landmarks=np.mean(marks, 0) if marks else None,
    )


def _unwarped(subject: FeatureMesh, warped: Array, mean: Array, parts: Array) -> Array:
    """(V, 3) the subject's vertices, moved as the (N, 3) `warped` points move to their `mean`."""
    tree = KDTree(with_parts_apart(warped, parts))
    near = tree.query(with_parts_apart(subject.vertices, subject.parts), 4)[1]
    return subject.vertices + (mean - warped)[near].mean(1)


def _majority(surfaces: Sequence[Surface], spacing: float) -> Surface:
    """The surface round what at least half of the `surfaces` enclose, at about this `spacing`."""
    everything = np.vstack([each.vertices for each in surfaces])
    extent = np.ptp(everything, axis=0)
    step = max(tuning.VOTING_STEP * spacing, (extent.prod() / tuning.MOST_VOTING_CELLS) ** (1 / 3))
    origin = everything.min(0) - _MARGIN * step
    shape = tuple((extent / step).astype(int) // 8 * 8 + 8 + 2 * _MARGIN)
    fields = []
    for each in surfaces:
        vertices = (each.vertices - origin) / step
        centres, vectors = vertices[each.triangles].mean(1), area_vectors(vertices, each.triangles)
        fields.append(indicator(centres, vectors, shape, tuning.VOTING_BLUR))
    middle = len(fields) // 2
    vertices, triangles = isosurface(np.partition(fields, middle, 0)[middle], tuning.SOLID_LEVEL)
    vertices = vertices * step + origin
    # Where the subjects are open, the solid is closed by a surface that none of them has.
    reach = tuning.SUPPORT_STEPS * step
    supported = np.isfinite(KDTree(everything).query(vertices, distance_upper_bound=reach)[0])
    surface = clean_surface(Surface(vertices, triangles[supported[triangles].all(1)]))[0]
    if not len(surface.triangles):
        cause = "Its subjects have no shape in common."
        raise InputError("The cohort", cause, "Check that they all show the same structure.")
    vertices, triangles = joined([(e.vertices, e.triangles) for e in split_pieces(surface).outer])
    return Surface(*coarsen(vertices, triangles, tuning.CONSENSUS_EDGE * spacing))
