"""Surfaces round labels that compete for the cells of one grid.

Each cell goes to the label, or the background, with the highest score. A surface crosses the line
between two cells where their margins of victory balance, so two labels that touch have the same
vertices there. Each label's scores are scaled until its surface has the volume of its voxels.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy import ndimage

from ...geometry.measures import enclosed_volume
from ...geometry.volumes import Box, bounding_box, isosurface
from ...shapes import Array
from . import tuning
from .thin_parts import bridges, thin_parts


@dataclass(frozen=True, eq=False)
class LabelField:
    """One label within its `box` of the grid. Lengths are in cells.

    Attributes:
        blurred: the filled fraction of each cell, after blurring.
        occupied: the cells that it had before.
        find_pieces: gives the number of its connected piece in each cell of the whole grid.
        volume: that of its voxels.
    """

    box: Box
    blurred: Array
    occupied: Array
    find_pieces: Callable[[], Array]
    volume: float

    @classmethod
    def of(
        cls,
        filled: Array,
        occupied: Array,
        blur: Array,
        find_pieces: Callable[[], Array],
        volume: float,
    ) -> LabelField:
        """From arrays over the whole grid, and the (3,) standard deviations of the `blur`."""
        box = bounding_box(filled > 0, tuning.GRID_MARGIN)
        blurred = ndimage.gaussian_filter(
            filled[box], blur, mode="constant", radius=tuning.GRID_MARGIN
        )
        return cls(box, blurred, occupied[box].copy(), lambda: find_pieces()[box], volume)


def partition_surfaces(
    fields: Sequence[LabelField], shape: tuple[int, ...]
) -> list[tuple[Array, Array]]:
    """Each label's (V, 3) vertices, as indices in a grid of that `shape`, and outward triangles."""
    background = np.ones(shape, np.float32)
    for field in fields:
        background[field.box] -= field.blurred
    wanted = np.array([field.volume for field in fields])
    gains, pinned = np.zeros(len(fields)), np.zeros(shape, np.int16)
    response = None
    for attempt in range(1, tuning.VOLUME_ROUNDS + 1):
        owners, margins = _compete(fields, np.exp(gains), background)
        np.copyto(owners, pinned, where=pinned > 0)
        _keep_thin_parts(fields, owners, pinned, first=attempt == 1)
        if len(fields) > 1:
            _uncross(owners, margins, pinned)
        cells = np.flatnonzero(pinned)
        margins.flat[cells] = tuning.THIN_PART_MARGIN * np.exp(2 * gains[pinned.flat[cells] - 1])
        meshes = [_surface(field.box, owners, margins, n) for n, field in enumerate(fields, 1)]
        missing = wanted - [enclosed_volume(*each) for each in meshes]
        stuck = gains * np.sign(missing) >= tuning.MOST_GAIN
        if (stuck | (np.abs(missing) <= tuning.VOLUME_TOLERANCE * wanted)).all():
            break
        if response is None:
            response = _volume_response(owners, len(fields))
        gains += np.linalg.solve(response, missing * ~stuck)
        gains = gains.clip(-tuning.MOST_GAIN, tuning.MOST_GAIN)
    return meshes


def _volume_response(owners: Array, count: int) -> Array:
    """(count, count) about how many cells each label wins when each label's gain rises by 1."""
    flat, faces = owners.ravel(), np.zeros((count + 1, count + 1))
    for stride in np.array(owners.strides) // owners.itemsize:
        cells = np.flatnonzero(flat[:-stride] != flat[stride:])
        np.add.at(faces, (flat[cells], flat[cells + stride]), 1)
    faces += faces.T
    return (np.diag(faces.sum(1) + 1) - faces)[1:, 1:] * tuning.SHIFT_PER_GAIN


def _compete(fields: Sequence[LabelField], scales: Array, background: Array) -> tuple[Array, Array]:
    """The number of each cell's label, or 0, and by how much its score leads the next."""
    owners = np.zeros(background.shape, np.int16)
    best, second = background.copy(), np.zeros_like(background)
    for number, (field, scale) in enumerate(zip(fields, scales, strict=True), 1):
        box, score = field.box, field.blurred * np.float32(scale)
        np.copyto(owners[box], number, where=score > best[box])
        np.maximum(second[box], np.minimum(best[box], score), out=second[box])
        np.maximum(best[box], score, out=best[box])
    return owners, np.maximum(best - second, np.float32(tuning.LEAST_MARGIN))


def _keep_thin_parts(
    fields: Sequence[LabelField], owners: Array, pinned: Array, first: bool
) -> None:
    """Hand cells back to the labels that need them. `pinned` remembers those between rounds."""
    for number, field in enumerate(fields, 1):
        own, pins = owners[field.box], pinned[field.box]
        if first:
            thin = thin_parts(own == number, field.occupied) & (pins == 0)
            own[thin] = pins[thin] = number
        joining = bridges(own == number, field.find_pieces) & (pins == 0)
        own[joining] = pins[joining] = number


def _uncross(owners: Array, margins: Array, pinned: Array) -> None:
    """Where two labels hold the two diagonals of a square, give its weakest cell to the other.

    Both would be joined across the square, and their surfaces would cross.
    """
    flat = owners.ravel()
    strides = np.array(owners.strides) // owners.itemsize
    for _ in range(tuning.UNCROSSING_ROUNDS):
        settled = True
        for u, v in combinations(strides, 2):
            a, b = flat[: -u - v], flat[u:-v]
            first = np.flatnonzero((a != b) & (a == flat[u + v :]) & (b == flat[v:-u]))
            squares = first[(a[first] > 0) & (b[first] > 0), None] + [0, u, u + v, v]
            weakest = (margins.flat[squares] + 2 * (pinned.flat[squares] > 0)).argmin(1)
            rows = np.arange(len(squares))
            cells = squares[rows, weakest]
            flat[cells] = pinned.flat[cells] = flat[squares[rows, weakest - 1]]
            settled &= not len(cells)
        if settled:
            return


def _surface(box: Box, owners: Array, margins: Array, number: int) -> tuple[Array, Array]:
    # Marching cubes joins diagonal cells only below its level, so that is where the label is put.
    field = np.where(owners[box] == number, -margins[box], margins[box])
    vertices, triangles = isosurface(field, 0)
    return vertices + [side.start for side in box], triangles[:, ::-1]
