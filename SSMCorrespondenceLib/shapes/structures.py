"""The three forms in which one anatomical structure arrives."""

from dataclasses import dataclass

import numpy as np

from .arrays import Array, freeze
from .length_units import MILLIMETRES


@dataclass(frozen=True, eq=False)
class Surface:
    """A triangle mesh: `vertices` (V, 3) in LPS mm and `triangles` (T, 3) of vertex numbers."""

    vertices: Array
    triangles: Array

    def __post_init__(self) -> None:
        freeze(self, vertices=float, triangles=np.intp)


@dataclass(frozen=True, eq=False)
class Contour:
    """A polyline: `vertices` (V, 3) in LPS mm, with z = 0 for plane data.

    `closed` is None where the source does not say whether the last vertex joins the first.
    `unit` is one of `LENGTH_UNITS`, for vertices from a source that is not in mm.
    """

    vertices: Array
    closed: bool | None = None
    unit: str = MILLIMETRES

    def __post_init__(self) -> None:
        freeze(self, vertices=float)


@dataclass(frozen=True, eq=False)
class Mask:
    """The voxels of one structure, cropped to its bounding box.

    `voxels` is (I, J, K) of bool, and `to_physical` (4, 4) takes (i, j, k, 1) to LPS mm.
    A 2D image has K = 1. `cut` says that the structure touches the border of its image.
    `label` is its value or segment name, where labels were kept apart without being named.
    `cut_area` is the area in mm² of its largest face on that border.
    `specks` counts stray pieces far from the rest, which were left out to keep the box small.
    """

    voxels: Array
    to_physical: Array
    cut: bool = False
    label: str = ""
    cut_area: float = 0.0
    specks: int = 0

    def __post_init__(self) -> None:
        freeze(self, voxels=bool, to_physical=float)

    @property
    def spacing(self) -> Array:
        """(3,) mm between voxel centres along i, j and k."""
        return np.linalg.norm(self.to_physical[:3, :3], axis=0)


@dataclass(frozen=True, eq=False)
class RemarkedMask(Mask):
    """A mask with `notes` and `warnings` on how its file was read, and its `unit` if not mm."""

    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    unit: str = MILLIMETRES


Structure = Surface | Contour | Mask


def remarks_on(structure: Structure) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The notes and warnings from reading a structure."""
    if isinstance(structure, RemarkedMask):
        return structure.notes, structure.warnings
    return (), ()
