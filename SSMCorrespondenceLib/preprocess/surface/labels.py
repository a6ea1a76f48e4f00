"""From a subject's labelled voxels to their surfaces."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial

import numpy as np
from scipy import ndimage

from ...geometry.connectivity import joined
from ...geometry.volumes import bounding_box, pasted, separate_parts
from ...shapes import Array, Mask, Surface
from . import tuning
from .partition import LabelField, partition_surfaces
from .pooling import pooled, pooling_factors, reduce_blocks
from .slices import interpolate_slices
from .thin_parts import thin_parts

_ASSUMED_BOTTOM = (
    "Its narrow end, such as a heart's apex, is still open in the last slice. It was closed with "
    "an assumed bottom, so do not read the wall's thickness there as anatomy."
)


def mask_surfaces(masks: Sequence[Mask], detail: int) -> list[Surface]:
    """The closed, outward boundary of each 3D mask in LPS mm, cavities and stray pieces included.

    Each encloses the volume of its voxels. Masks that touch on one grid, without overlapping, have
    the same vertices where they meet. Voxels are pooled when a boundary has far more than `detail`
    voxel faces.
    """
    return [surface for surface, _ in noted_surfaces(masks, detail)]


def noted_surfaces(masks: Sequence[Mask], detail: int) -> list[tuple[Surface, list[str]]]:
    """The `mask_surfaces`, each with a sentence on any part that the voxels do not show."""
    notes: list[list[str]] = [[] for _ in masks]
    meshes: list[list[tuple[Array, Array]]] = [[] for _ in masks]
    for members, labels, to_physical in _label_volumes(masks):
        axes = to_physical[:3, :3]
        spacing = np.linalg.norm(axes, axis=0)
        for corner, part in separate_parts(labels):
            found, closed = _surfaces(part, spacing, detail)
            for number in closed:
                notes[members[number - 1]] = [_ASSUMED_BOTTOM]
            for number, (indices, triangles) in found.items():
                vertices = (indices + corner) @ axes.T + to_physical[:3, 3]
                outward = triangles if np.linalg.det(axes) > 0 else triangles[:, ::-1]
                meshes[members[number - 1]].append((vertices, outward))
    return [(Surface(*joined(each)), own) for each, own in zip(meshes, notes, strict=True)]


def _label_volumes(masks: Sequence[Mask]) -> Iterator[tuple[list[int], Array, Array]]:
    """Which masks go together, a volume in which they are numbered from 1, and its matrix."""
    groups: list[dict[int, Array]] = []
    for number, mask in enumerate(masks):
        for group in groups:
            corner = _corner(mask, masks[next(iter(group))])
            if corner is not None and not any(
                _overlap(mask.voxels, masks[other].voxels, at - corner)
                for other, at in group.items()
            ):
                group[number] = corner
                break
        else:
            groups.append({number: np.zeros(3, int)})
    for group in groups:
        low, labels = pasted([(at, masks[number].voxels) for number, at in group.items()])
        to_physical = masks[next(iter(group))].to_physical.copy()
        to_physical[:, 3] = to_physical @ [*low, 1]
        yield list(group), labels, to_physical


def _corner(mask: Mask, other: Mask) -> Array | None:
    """(3,) the index of a mask's first voxel in the grid of the `other`, if that is its own too."""
    relative = np.linalg.solve(other.to_physical, mask.to_physical)[:3]
    corner = np.rint(relative[:, 3])
    drift = np.abs(relative - np.column_stack([np.eye(3), corner])) @ [*mask.voxels.shape, 1]
    near = np.abs(corner).max() <= tuning.FURTHEST_NEIGHBOUR
    return corner.astype(int) if near and drift.max() < tuning.GRID_TOLERANCE else None


def _overlap(voxels: Array, other: Array, offset: Array) -> bool:
    """Whether any voxel is also one of the `other` array, which starts at that (3,) index."""
    low = np.maximum(offset, 0)
    high = np.maximum(np.minimum(offset + other.shape, voxels.shape), low)
    own, others = (tuple(map(slice, low - start, high - start)) for start in (0, offset))
    return bool((voxels[own] & other[others]).any())


def _surfaces(
    labels: Array, spacing: Array, detail: int
) -> tuple[dict[int, tuple[Array, Array]], list[int]]:
    """The surface of each number in (I, J, K) `labels`, with vertices as indices into that.

    It comes with the numbers that were given a bottom.
    """
    numbers = [n for n in range(1, int(labels.max()) + 1) if (labels == n).any()]
    crops = [(voxels := labels == n)[bounding_box(voxels)].copy() for n in numbers]
    factors = pooling_factors(crops, spacing, detail)
    cell = spacing * factors
    across = int(cell.argmax())
    ratio = cell[across] / np.delete(cell, across).max()
    between = round(ratio) if ratio >= tuning.THICK_SLICE_RATIO else 1
    # The thickest axis comes first from here on. A cyclic order keeps the surfaces outward.
    order = np.roll(range(3), -across)
    labels, factors, cell = labels.transpose(order), factors[order], cell[order]
    # A label may reach nearly one slice beyond its last, and needs its margin beyond that.
    margins = np.full(3, tuning.GRID_MARGIN + 1)
    margins[0] = 1 + np.ceil((tuning.GRID_MARGIN + 1) / between)
    padding = np.column_stack([margins, margins])
    split = np.array([between, 1, 1])

    @cache
    def find_pieces(number: int) -> Array:
        pieces = ndimage.label(labels == number, np.ones((3, 3, 3)))[0]
        pieces = np.pad(reduce_blocks(pieces, factors, np.maximum, np.int32), padding)
        return pieces.repeat(between, 0)[between // 2 :]

    fractions: Iterable[Array] = (np.pad(pooled(labels == n, factors), padding) for n in numbers)
    closed: set[int] = set()
    if between > 1:
        fractions, closed = interpolate_slices(_sections(fractions), len(numbers), cell, between)
    blur = np.where(factors > 1, tuning.POOLED_BLUR, tuning.VOXEL_BLUR)
    fields = []
    for number, crop, filled in zip(numbers, crops, fractions, strict=True):
        occupied = filled > (0.5 if between > 1 else 0)
        volume = np.count_nonzero(crop) * between / factors.prod()
        fields.append(LabelField.of(filled, occupied, blur, partial(find_pieces, number), volume))
    meshes = partition_surfaces(fields, filled.shape)
    return {
        number: (((cells / split - margins) * factors + (factors - 1) / 2)[:, order.argsort()], own)
        for number, (cells, own) in zip(numbers, meshes, strict=True)
    }, [numbers[at - 1] for at in closed]


def _sections(fractions: Iterable[Array]) -> Array:
    """(K, I, J) the number of the label in each cell, from each label's filled fractions."""
    blur = (0, tuning.SLICE_BLUR, tuning.SLICE_BLUR)
    for number, filled in enumerate(fractions, 1):
        settled = ndimage.gaussian_filter(filled, blur, mode="constant")
        if number == 1:
            owners, best, total = (np.zeros(filled.shape, kind) for kind in ("i2", "f4", "f4"))
        total += settled
        settled[thin_parts(settled > 0.5, filled > 0)] = 1
        owners[settled > best] = number
        np.maximum(best, settled, out=best)
    return owners * (np.maximum(best, total) > 0.5)
