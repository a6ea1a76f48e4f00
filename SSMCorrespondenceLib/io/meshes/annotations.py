"""Annotations to transfer: the point arrays of a mesh, and the named labels of a volume."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...shapes import Array, Surface
from ..files import check_file, damaged, not_finite
from ..names import listing
from ..volumes import Volume
from ..volumes.label_boxes import find_label_boxes
from ..volumes.labels import named_segments
from ..volumes.reader import read_image
from .non_finite import drop_non_finite
from .reader import MOST_MESH_BYTES

ANNOTATED_MESHES = (".vtk", ".vtp")


@dataclass(frozen=True, eq=False)
class AnnotatedMesh:
    """A mesh in LPS mm, its (V,) arrays by name, and the (E, 2) `lines` of a curve."""

    surface: Surface
    arrays: Mapping[str, Array]
    lines: Array


@dataclass(frozen=True, eq=False)
class AnnotatedVolume:
    """Label volumes by name, and the names of segments by their volume's name and value."""

    layers: Mapping[str, Volume]
    names: Mapping[tuple[str, int], str]


def read_annotated_mesh(path: Path, wanted: Sequence[str] = ()) -> AnnotatedMesh:
    """The `wanted` point arrays of a .vtk or .vtp file, or else all its scalar point arrays."""
    from vtkmodules.util.numpy_support import vtk_to_numpy

    from .vtk_formats import read_vtk_mesh, read_with_point_data

    check_file(path, MOST_MESH_BYTES)
    surface, mesh = read_vtk_mesh(path), read_with_point_data(path)
    data = mesh.GetPointData()
    stored = filter(None, map(data.GetArray, range(data.GetNumberOfArrays())))
    arrays = {
        each.GetName() or "value": np.array(vtk_to_numpy(each), float)
        for each in stored
        if each.GetNumberOfComponents() == 1
    }
    if not arrays or not mesh.IsA("vtkPolyData"):
        cause = "It is not a surface or curve with an array of one number for each point."
        raise InputError(
            path, cause, "Add a scalar array to its points, and save it as a .vtk or .vtp model."
        )
    for each in (each for each in wanted if each not in arrays):
        remedy = f"Choose from: {listing(list(arrays))}."
        raise InputError(path, f'It has no point array named "{each}".', remedy)
    numbers = vtk_to_numpy(mesh.GetLines().GetConnectivityArray())
    if ((numbers < 0) | (numbers >= len(surface.vertices))).any():
        raise damaged(path, "some lines use vertices that it does not have")
    starts = np.setdiff1d(
        np.arange(len(numbers)), vtk_to_numpy(mesh.GetLines().GetOffsetsArray()) - 1
    )
    lines = np.column_stack([numbers[starts], numbers[starts + 1]])
    finite = np.all(np.isfinite(surface.vertices), axis=1)
    if not finite[lines].all() or not (len(surface.triangles) or finite.all()):
        raise not_finite(path)
    kept = {each: arrays[each][finite] for each in wanted or arrays}
    return AnnotatedMesh(drop_non_finite(surface, path), kept, (np.cumsum(finite) - 1)[lines])


def read_annotated_volume(path: Path, spacing: str = "") -> AnnotatedVolume:
    """A label volume as `label`. Where segments overlap, further layers are `label_2` and so on."""
    image = read_image(path, spacing)
    layers = image.layers
    keys = ["label", *(f"label_{number}" for number in range(2, len(layers) + 1))]
    boxes = [find_label_boxes(each.voxels, path) for each in layers]
    names = {(keys[0], value): name for value, name in image.names.items() if value in boxes[0]}
    names |= {(keys[e.layer], e.value): e.name for e in named_segments(path, image, boxes)}
    return AnnotatedVolume(dict(zip(keys, layers, strict=True)), names)
