"""The guard that keeps a mesh of points spread out and unfolded."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from ...runtime.threads import in_blocks
from ...shapes import Array
from ...shapes.channels import DIRECTION, POSITION
from ..terms import Term
from .tuning import LEAST_FACING, RESIZE_WEIGHT, SHEAR_WEIGHT

Vector = Sequence[Array]
"""Three (T, S) arrays: apart, the components stay in cache and need no inner loop of three."""


class Strain:
    """How far each triangle is sheared and resized from its shape in the mean.

    The cost is squared stretch over the ratio of signed areas. It is a barrier against a shrinking
    triangle, yet `softness` leaves it finite past zero, so that a fold is pushed back out.

    A (N, C) `mean` may be given that has foramina or plates finer than its triangles. Those that
    span one face no way in particular, so they have no cost and never count as folded.
    """

    def __init__(self, cells: Array, mean: Array | None = None) -> None:
        rows, count = np.arange(len(cells)), cells.max() + 1

        def gathering(*signed: tuple[int, float]) -> sparse.csr_array:
            entries = np.repeat([sign for _, sign in signed], len(cells)).astype(np.float32)
            columns = np.concatenate([cells[:, corner] for corner, _ in signed])
            return sparse.csr_array(
                (entries, (np.tile(rows, len(signed)), columns)), (len(cells), count)
            )

        self._sides = sparse.vstack([gathering((1, 1), (0, -1)), gathering((2, 1), (0, -1))], "csr")
        self._centres = gathering((0, 1 / 3), (1, 1 / 3), (2, 1 / 3))
        self._sides_back, self._centres_back = self._sides.T.tocsr(), self._centres.T.tocsr()
        self._counted = np.ones((len(cells), 1), np.float32)
        if mean is not None:
            *_, product, areas = self._measure(mean[None])
            sizes = np.sqrt(_dot(product, product))
            self._counted *= areas > LEAST_FACING * np.maximum(sizes, np.median(sizes))

    def part(self, cells: Array, triangles: Array) -> Strain:
        """Of some `triangles`, whose corners the `cells` number anew."""
        part = Strain(cells)
        part._counted = self._counted[triangles]
        return part

    def _measure(self, values: Array) -> tuple[Vector, Vector, Vector, Vector, Array]:
        """Two sides, the surface's normal, the sides' product, and (T, S) doubled signed areas."""
        channels = np.ascontiguousarray(values[..., : DIRECTION.stop].T)
        sides = [self._sides @ channel for channel in channels[POSITION]]
        half = self._centres.shape[0]
        first, second = [side[:half] for side in sides], [side[half:] for side in sides]
        normal = [self._centres @ channel for channel in channels[DIRECTION]]
        product = _cross(first, second)
        return first, second, normal, product, _dot(product, normal)

    def folded(self, values: Array) -> Array:
        """(S, T) whether a triangle faces against its subject's surface at its corners."""
        return ((self._measure(values)[-1] <= 0) & (self._counted > 0)).T

    def rest_shape(self, values: Array) -> Array:
        """(T, 4) the subjects' average squared sides, their inner product and signed area."""
        first, second, _, _, areas = self._measure(values)
        terms = _dot(first, first), _dot(second, second), _dot(first, second), areas
        return np.column_stack([each.mean(1) for each in terms])

    def term(self, rest: Array, softness: float, weight: float = 1.0) -> Term:
        """The mean cost of the triangles against their `rest_shape`."""
        shear, resize = weight * SHEAR_WEIGHT, weight * RESIZE_WEIGHT
        g11, g22, g12, area = rest.T[..., None]
        determinant = np.maximum(g11 * g22 - g12**2, 1e-3 * (g11 + g22) ** 2)
        determinant = np.maximum(determinant, 1e-6 * determinant.mean())
        a11, a22, a12 = (shear * each / determinant for each in (g22, g11, -g12))
        inverse_area = 1 / np.maximum(area, 0.3 * np.sqrt(determinant))

        def of_block(values: Array, gradient: Array, scale: float) -> float:
            first, second, normal, product, areas = self._measure(values)
            ratio = areas * inverse_area
            by_first = [a11 * f + a12 * s for f, s in zip(first, second, strict=True)]
            by_second = [a12 * f + a22 * s for f, s in zip(first, second, strict=True)]
            stretch = _dot(first, by_first) + _dot(second, by_second) + resize * (ratio**2 + 1)
            root = np.sqrt(ratio**2 + softness**2)
            # 1 / (ratio + root), in the form that keeps its precision on either side of zero.
            inverse = 1 / (np.abs(ratio) + root) - np.minimum(ratio, 0) * (2 / softness**2)
            inverse *= self._counted
            energy = stretch * inverse
            # Past a mild strain the cost steepens, up to a slope that a fold cannot blow up.
            excess = np.maximum(energy / (shear + resize) - 1, 0)
            capped = np.minimum(excess, 2)
            energy_sum = (energy + capped * (2 * excess - capped)).sum()
            steepness = (1 + 2 / (shear + resize) * capped) * scale
            inverse *= 2 * steepness
            by_area = (resize * ratio * inverse - energy * steepness / root) * inverse_area
            pushed = [by_area * each for each in normal]
            along_first, along_second = _cross(second, pushed), _cross(pushed, first)
            back = np.empty((DIRECTION.stop, *values.shape[1::-1]), values.dtype)
            for axis in range(3):
                along_first[axis] += inverse * by_first[axis]
                along_second[axis] += inverse * by_second[axis]
                back[axis] = self._sides_back @ np.concatenate(
                    [along_first[axis], along_second[axis]]
                )
                back[DIRECTION.start + axis] = self._centres_back @ (by_area * product[axis])
            gradient[..., : DIRECTION.stop] += back.T
            return float(energy_sum) * scale

        def term(values: Array, gradient: Array) -> float:
            scale = 1 / (len(values) * len(rest))
            sums = in_blocks(lambda s: of_block(values[s], gradient[s], scale), *values.shape[:2])
            return sum(sums) - shear - resize

        return term


def _cross(a: Vector, b: Vector) -> list[Array]:
    return [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]


def _dot(a: Vector, b: Vector) -> Array:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
