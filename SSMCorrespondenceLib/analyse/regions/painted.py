"""A patch that was painted as a label, a segment or a mesh's point array."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...io.meshes.annotations import read_annotated_mesh, read_annotated_volume
from ...io.names import listing
from ...shapes import Array
from ...shapes.arrays import is_label
from ..transfer.label_transfer import transfer_mesh_values, transfer_volume_labels
from .canvas import Canvas

CHECK_SOURCE = "Name the subject that it was made on with --from, and check its coordinate system."
# The model's triangles cut corners, so a thin coat of paint is also looked for at these heights
# above them, in spacings of its points.
_HEIGHTS = (0, 0.08, -0.08, 0.16, -0.16)
# A vertex lies on a painted mesh if it is within this many spacings of it.
_ON_MESH = 0.5
# A painted mesh belongs to another shape if half of its vertices lie further off than this share of
# the radius, or than the distance above.
_MOST_MESH_GAP = 0.03
_MOST_PROBES = 500


def painted_in_volume(path: Path, patch: str | None, canvas: Canvas) -> Array:
    """(V,) whether each vertex has the label value or segment name `patch`, or else any label."""
    volume = read_annotated_volume(path, canvas.picture_spacing)
    points = canvas.marked.points
    inside, known = np.zeros(len(points), bool), []
    for key, layer in volume.layers.items():
        labels = np.zeros(len(points))
        for height in _HEIGHTS:
            raised = points + height * canvas.spacing * canvas.normals
            labels = np.where(labels, labels, transfer_volume_labels(layer, raised, canvas.normals))
        for value in np.unique(labels[labels != 0]).astype(int).tolist():
            known.append(name := volume.names.get((key, value), str(value)))
            if patch is None or patch.casefold() in (name.casefold(), str(value)):
                inside |= labels == value
    if not known:
        raise InputError(path, f"None of its labels touches {canvas.name}.", CHECK_SOURCE)
    if not inside.any():
        cause = f'It has no label "{patch}" that touches {canvas.name}.'
        raise InputError(path, cause, f"Choose from: {listing(known)}.")
    return inside


def painted_on_mesh(path: Path, patch: str | None, canvas: Canvas) -> Array:
    """(V,) whether each vertex is painted: by the array `patch` if it is named, or the only one.

    Whole numbers paint where they are not zero, and others where they exceed half their maximum.
    NAME=VALUE takes one value only.
    """
    mesh = read_annotated_mesh(path)
    name, value = _chosen_array(path, patch, list(mesh.arrays))
    values = np.nan_to_num(mesh.arrays[name])
    if value is not None:
        painted = values == value
    else:
        painted = values != 0 if is_label(values) else values > values.max() / 2
    if not painted.any():
        cause = f'No point of it is painted in the array "{patch or name}".'
        raise InputError(path, cause, "Paint the region, or choose another array with --patch.")
    vertices = mesh.surface.vertices[painted]
    gap = np.median(canvas.marked.distances(vertices[:: 1 + len(vertices) // _MOST_PROBES]))
    reach = max(_MOST_MESH_GAP * canvas.radius, _ON_MESH * canvas.spacing)
    if gap > reach:
        raise InputError(path, f"It lies about {gap:.3g} mm from {canvas.name}.", CHECK_SOURCE)
    # Values between 0 and 1 are interpolated, which puts the edge between the mesh's vertices.
    shares = replace(mesh, arrays={name: np.where(painted, 0.75, 0.25)})
    found, gaps = transfer_mesh_values(shares, canvas.marked.points)
    inside = (found[name] > 0.5) & (gaps <= reach)
    # A mesh of one bone must not paint the bone that lies against it.
    for structure in np.unique(canvas.structures[inside]):
        own = canvas.structures == structure
        if np.median(gaps[own & inside]) > 2 * np.median(gaps[inside]) + reach / 10:
            inside = inside & ~own
    return inside


def _chosen_array(path: Path, patch: str | None, names: list[str]) -> tuple[str, float | None]:
    if patch is None:
        # Every mesh of a joint's results has this array, which the user did not paint.
        own = [name for name in names if name != "structure"] or names
        if len(own) == 1:
            return own[0], None
        cause = f"It has several point arrays: {listing(own)}."
        raise InputError(path, cause, "Say which holds the region, with --patch.")
    if patch in names:
        return patch, None
    name, _, value = patch.rpartition("=")
    if name in names and re.fullmatch(r"-?\d+", value):
        return name, float(value)
    remedy = f"Give NAME, or NAME=VALUE with a whole number. Its arrays are: {listing(names)}."
    raise InputError(path, f'It has no point array "{patch}".', remedy)
