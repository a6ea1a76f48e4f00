"""What most of some aligned surfaces enclose, decided for each place on a grid."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from ...errors import InputError
from ...geometry.connectivity import joined
from ...geometry.measures import area_vectors
from ...geometry.partition import NEIGHBOURS, boundaries, small_patches
from ...geometry.remesh import coarsen
from ...geometry.volumes import indicator, isosurface
from ...geometry.welding import Welding
from ...preprocess.surface.cleaning import clean_surface
from ...preprocess.surface.topology import split_pieces
from ...runtime.threads import in_blocks
from ...shapes import Array, Surface
from . import tuning

_MARGIN = 8
"""Empty grid steps round the subjects, since a Fourier transform wraps round."""


@dataclass(frozen=True, eq=False)
class _Grid:
    origin: Array
    step: float
    shape: tuple[int, ...]

    @classmethod
    def round(cls, surfaces: Sequence[Surface], step: float) -> _Grid:
        everything = np.vstack([each.vertices for each in surfaces])
        extent = np.ptp(everything, axis=0)
        step = max(step, (extent.prod() / tuning.MOST_VOTING_CELLS) ** (1 / 3))
        shape = tuple((extent / step).astype(int) // 8 * 8 + 8 + 2 * _MARGIN)
        return cls(everything.min(0) - _MARGIN * step, step, shape)

    def vote(self, surfaces: Sequence[Surface], blur: float) -> Array:
        """How full each place is in the median subject."""

        def filled(surface: Surface) -> Array:
            vertices, triangles = (surface.vertices - self.origin) / self.step, surface.triangles
            centres = vertices.take(triangles.T, 0).mean(0)
            return indicator(centres, area_vectors(vertices, triangles), self.shape, blur)

        size = int(np.prod(self.shape))
        blocks = in_blocks(lambda some: list(map(filled, surfaces[some])), len(surfaces), size)
        # Sorting a short last axis is several times quicker than `np.median`.
        fields = np.stack([each for block in blocks for each in block], -1)
        fields.sort()
        return (fields[..., len(surfaces) // 2] + fields[..., (len(surfaces) - 1) // 2]) / 2


def majority_solid(surfaces: Sequence[Surface], spacing: float) -> Surface:
    """The surface, perhaps empty, round what most of the `surfaces` enclose, for a `spacing`."""
    grid = _Grid.round(surfaces, tuning.VOTING_STEP * spacing)
    vertices, triangles = isosurface(grid.vote(surfaces, tuning.VOTING_BLUR), tuning.SOLID_LEVEL)
    vertices = vertices * grid.step + grid.origin
    # Where the subjects are open, the solid is closed by a surface that none of them has.
    tree = KDTree(np.vstack([each.vertices for each in surfaces]))
    gaps = tree.query(vertices, distance_upper_bound=tuning.SUPPORT_STEPS * grid.step)[0]
    surface = clean_surface(Surface(vertices, triangles[np.isfinite(gaps)[triangles].all(1)]))[0]
    if not len(surface.triangles):
        return surface
    vertices, triangles = joined([(e.vertices, e.triangles) for e in split_pieces(surface).outer])
    return Surface(*coarsen(vertices, triangles, tuning.CONSENSUS_EDGE * spacing))


def divide_among(structures: Sequence[Sequence[Surface]], step: float) -> tuple[Array, Welding]:
    """The (V, 3) vertices and welding of the boundaries that give each place to one structure.

    There are the subjects' surfaces for each structure.
    """
    grid = _Grid.round([each for own in structures for each in own], step)
    fields = np.array([grid.vote(own, tuning.DIVIDING_BLUR) for own in structures])
    # A structure that is everywhere thinner than the blur must still win where it is.
    fields /= np.clip(fields.max((1, 2, 3), keepdims=True), 1e-3, 1)
    fields = np.concatenate([1 - fields.sum(0, keepdims=True), fields])
    for _ in range(tuning.PATCH_ROUNDS):
        vertices, triangles, sides = boundaries(_labels(fields), fields)
        patches = list(small_patches(vertices, triangles, sides, tuning.LEAST_PATCH))
        if not patches:
            break
        for corners, part in patches:
            seeds = np.zeros(grid.shape, np.float32)
            seeds[tuple(np.rint(corners).astype(int).T)] = 1
            swelling = ndimage.gaussian_filter(seeds, 2 * tuning.DIVIDING_BLUR)
            fields[part + 1] += swelling / (2 * swelling.max())
    welding = Welding.of(triangles, sides)
    return (vertices * grid.step + grid.origin)[welding.ties], welding


def _labels(fields: Array) -> Array:
    """The strongest of the (L, I, J, K) `fields` at each place, without specks."""
    labels = np.pad(fields.argmax(0)[1:-1, 1:-1, 1:-1], 1)
    stray = np.zeros(labels.shape, bool)
    for label in range(len(fields)):
        pieces = ndimage.label(labels == label, NEIGHBOURS)[0]
        sizes = np.bincount(pieces.ravel())[1:]
        if not len(sizes):
            raise nothing_in_common()
        stray |= np.append(False, sizes < tuning.LEAST_ISLAND * sizes.max())[pieces]
    if not stray.any():
        return labels
    return labels[tuple(ndimage.distance_transform_edt(stray, None, False, True))]


def nothing_in_common() -> InputError:
    cause = "Its subjects have no shape in common."
    return InputError("The cohort", cause, "Check that they all show the same structures.")
