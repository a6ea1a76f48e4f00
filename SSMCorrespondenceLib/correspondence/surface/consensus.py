"""A template without any one subject's quirks: the solid that most of the subjects fill.

One subject is warped onto the others, which shows how to bring each of them to the mean shape.
There they vote on every place in space. A foramen is therefore open in the template if it is open
in most subjects, and nothing that is peculiar to the first subject survives.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from ...geometry.connectivity import boundary_vertices, genus, joined, piece_numbers, without_unused
from ...geometry.measures import vertex_areas
from ...preprocess.pose.rigid_search import Cloud
from ...preprocess.surface.feature_mesh import FeatureMesh, vertex_features, with_parts_apart
from ...preprocess.surface.shared_topology import Topology
from ...runtime.workers import Workers
from ...shapes import Array, Surface
from . import tuning
from .registration import Warp
from .voting import divide_among, majority_solid, nothing_in_common


def consensus(
    meshes: Sequence[FeatureMesh],
    reference: FeatureMesh,
    topology: Topology,
    points: int,
    workers: Workers,
) -> FeatureMesh:
    """A fine mesh of the mean of posed `meshes`, with a manifold part for each structure.

    It has the detail that so many `points` can show. Structures that touch compete for each place,
    and their parts are welded. Plain solids that are too thin for a vote keep their `reference`.
    """
    most, kernels = tuning.VOTERS if topology.by_consensus else tuning.SIMPLE_VOTERS
    voters, touching = meshes[:most], topology.touching
    warp = Warp(reference, kernels, in_one_space=touching, intricate=topology.intricate)
    warped = workers.map("Averaging", warp.onto, [each.dense_cloud for each in voters])
    mean = np.mean(warped, 0)
    at_mean = [
        _unwarped(each, own, mean, reference.parts)
        for each, own in zip(voters, warped, strict=True)
    ]
    areas = np.bincount(reference.parts, vertex_areas(mean, reference.triangles))
    spacing = float(np.sqrt(areas.sum() / points))
    structures = [
        [_part(each, own, part) for each, own in zip(voters, at_mean, strict=True)]
        for part in range(len(areas))
    ]
    welding = None
    if touching:
        step = min(tuning.DIVIDING_STEP * spacing, np.sqrt(areas.min()) / tuning.LEAST_STEPS_ACROSS)
        vertices, welding = divide_among(structures, step)
        triangles, parts = welding.cells, welding.parts
    else:
        coarseness = 1 if topology.by_consensus else tuning.PLAIN_COARSENESS
        solids = [majority_solid(each, coarseness * spacing) for each in structures]
        if not (topology.by_consensus or _is_whole(solids[0], mean, spacing)):
            return reference
        if not all(len(each.triangles) for each in solids):
            raise nothing_in_common()
        vertices, triangles = joined([(each.vertices, each.triangles) for each in solids])
        parts = np.repeat(np.arange(len(solids)), [len(each.vertices) for each in solids])
    marks = [each.landmarks for each in meshes if each.landmarks is not None]
    landmarks = np.mean(marks, 0) if marks else None
    blurred = FeatureMesh.template(
        vertex_features(vertices, triangles), triangles, parts, landmarks, welding
    )
    # The vote thickens plates and rounds edges, so its result is drawn back onto the subjects.
    order = np.random.default_rng(0).permutation(sum(map(len, at_mean)))
    pooled = Cloud(
        np.vstack(at_mean)[order],
        np.vstack([each.normals for each in voters])[order],
        np.concatenate([each.parts for each in voters])[order],
    )
    vertices = Warp(blurred, 0, intricate=topology.intricate).settle(vertices, pooled)
    return replace(blurred, values=vertex_features(vertices, triangles))


def _is_whole(solid: Surface, mean: Array, spacing: float) -> bool:
    """Whether a vote gave one plain solid, and lost no thin part of the (N, 3) `mean` points."""
    triangles = solid.triangles
    if not len(triangles) or piece_numbers(triangles).any() or boundary_vertices(triangles).any():
        return False
    lost = KDTree(solid.vertices).query(mean)[0] > tuning.LOST_SPACINGS * spacing
    return not genus(triangles) and bool(lost.mean() < tuning.MOST_LOST)


def _part(subject: FeatureMesh, vertices: Array, part: int) -> Surface:
    own = subject.parts[subject.triangles[:, 0]] == part
    return Surface(*without_unused(vertices, subject.triangles[own]))


def _unwarped(subject: FeatureMesh, warped: Array, mean: Array, parts: Array) -> Array:
    """(V, 3) the subject's vertices, moved as the (N, 3) `warped` points move to their `mean`."""
    tree = KDTree(with_parts_apart(warped, parts))
    near = tree.query(with_parts_apart(subject.vertices, subject.parts), 4)[1]
    return subject.vertices + (mean - warped)[near].mean(1)
