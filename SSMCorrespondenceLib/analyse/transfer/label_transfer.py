"""The labels or values of one subject, sampled at its corresponding points."""

from __future__ import annotations

import numpy as np

from ...geometry.form import Form
from ...geometry.measures import lengths
from ...io.meshes.annotations import AnnotatedMesh
from ...io.volumes import Volume
from ...shapes import Array, Cells
from ...shapes.arrays import is_label

# Depths along the normal, in voxels and in order of preference. Searching sideways as well would
# widen each region.
_DEPTHS = (-0.5, 0, -1, 0.5, -1.5, 1)


def transfer_mesh_values(annotated: AnnotatedMesh, points: Array) -> tuple[dict[str, Array], Array]:
    """Each array at the closest places to (N, 3) `points`, and the (N,) mm to those places."""
    mesh = Form(annotated.surface.vertices, Cells(annotated.surface.triangles, annotated.lines))
    locations = mesh.locations(points)
    nearest = mesh.corners[locations.triangle, locations.weights.argmax(1)]
    arrays = {
        name: own[nearest]
        if is_label(own)
        else locations.interpolate(mesh.corners, own[:, None])[:, 0]
        for name, own in annotated.arrays.items()
    }
    return arrays, lengths(locations.interpolate(mesh.corners, mesh.points) - points)


def transfer_volume_labels(volume: Volume, points: Array, normals: Array) -> Array:
    """(N,) the label just inside or outside each of (N, 3) `points` in LPS mm, or else 0."""
    to_index = np.linalg.inv(volume.to_physical)
    places, steps = points @ to_index[:3, :3].T + to_index[:3, 3], normals @ to_index[:3, :3].T
    steps /= np.maximum(np.abs(steps).max(1, keepdims=True), 1e-12)
    labels = np.zeros(len(points))
    for depth in _DEPTHS:
        indices = np.rint(places + depth * steps).astype(int)
        unset = (labels == 0) & ((indices >= 0) & (indices < volume.voxels.shape)).all(1)
        labels[unset] = volume.voxels[tuple(indices[unset].T)]
    return np.rint(labels)
