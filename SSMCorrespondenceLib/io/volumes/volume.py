"""What the readers of volumes give."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...shapes import Array
from ...shapes.arrays import freeze
from ...shapes.length_units import MILLIMETRES
from ..files import damaged
from ..frames import ras_to_lps
from .segments import Segment

MOST_VOXELS = 1024 * 1024 * 2048


@dataclass(frozen=True, eq=False)
class Volume:
    """`voxels` (I, J, K), and `to_physical` (4, 4), which takes (i, j, k, 1) to LPS mm.

    A 2D image has K = 1. The voxels are a read-only view, not a copy, with i running fastest.
    `warnings` say what leaves its file in doubt. `distorted` is the (4, 4) matrix that Slicer and
    other ITK programs give it, if that is not the right one.
    """

    voxels: Array
    to_physical: Array
    warnings: tuple[str, ...] = ()
    distorted: Array | None = None

    def __post_init__(self) -> None:
        freeze(self, to_physical=float)
        object.__setattr__(self, "voxels", self.voxels.view())
        self.voxels.flags.writeable = False


@dataclass(frozen=True, eq=False)
class Image:
    """All that one file holds.

    Attributes:
        voxels: (I, J, K, L), with L layers of values.
        to_physical: (4, 4), takes (i, j, k, 1) to LPS mm.
        header: the fields of an NRRD or MetaImage header.
        segments: the structures of a segmentation, which are known by name.
        names: the names of the values in a plain label volume, which are known by number.
        palette: (N, 3) the colour of each value of a palette picture.
        notes, warnings: on how the file was read.
        distorted: as in `Volume`.
        unit: that of `to_physical`, which is the pixel for a picture of unknown size.
    """

    voxels: Array
    to_physical: Array
    header: Mapping[str, str] = field(default_factory=dict)
    segments: tuple[Segment, ...] = ()
    names: Mapping[int, str] = field(default_factory=dict)
    palette: Array | None = None
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    distorted: Array | None = None
    unit: str = MILLIMETRES

    @property
    def layers(self) -> tuple[Volume, ...]:
        layers = np.moveaxis(self.voxels, 3, 0)
        return tuple(Volume(e, self.to_physical, self.warnings, self.distorted) for e in layers)


def check_size(path: Path, size: Sequence[int], layers: int = 1) -> None:
    """Refuse a grid that is empty, too large, or more than one volume."""
    sides = " × ".join(map(str, size))
    if math.prod(size[3:]) > 1:
        cause = f"It is a series of volumes ({sides})."
        raise InputError(path, cause, "Save the one that you need as a volume of its own.")
    if min(size, default=0) < 1:
        raise damaged(path, f"its size is {sides or 0}")
    if math.prod(size) * layers > MOST_VOXELS:
        cause = f"It has {sides} voxels, and the limit is {MOST_VOXELS:,} in all layers together."
        raise InputError(path, cause, "Crop it to the structure, or resample it.")


def matrix_in_lps(to_ras: Array) -> Array:
    """The (4, 4) matrix from voxel indices to LPS, given the one to RAS."""
    return np.vstack([ras_to_lps(to_ras[:3].T).T, to_ras[3]])


def voxel_sides(sides: Sequence[float] | Array) -> str:
    """A voxel's size, for a message.

    >>> voxel_sides([0.02, 0.02, 1 / 3])
    '0.02 × 0.02 × 0.3333 mm'
    """
    return " × ".join(f"{side:.4g}" for side in sides) + " mm"
