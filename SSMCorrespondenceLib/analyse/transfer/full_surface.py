"""A subject's surface as it was given, with all the detail that the model's mesh leaves out."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from ...errors import InputError
from ...geometry.closest import locate_closest_exactly
from ...geometry.connectivity import joined
from ...geometry.form import Form
from ...geometry.measures import area_vectors, lengths, triangle_areas, unit
from ...io.cohorts.structures import read_structures
from ...options import Options
from ...preprocess.surface import tuning as surface_tuning
from ...preprocess.surface.cleaning import clean_surface
from ...preprocess.surface.labels import mask_surfaces
from ...shapes import Array, Mask, Subject, Surface
from . import tuning

# The triangles tried for a closest point: those of so many nearest samples, which finds the large
# ones, and those with so many nearest centres, which finds the small ones.
_NEAR_SAMPLES, _NEAR_CENTRES = 64, 256
# Patch radii around the model's points within which the surface is kept.
_MARGIN = 8
# Every so many of the model's points vote on a surface's winding.
_VOTE_STEP = 4


def patch_radius(form: Form) -> float:
    """The mm around a landmark that are compared between subjects, for a model's mesh or curve."""
    share = tuning.PATCH_RADIUS * np.sqrt(len(form.points))
    return float(max(share, tuning.LEAST_PATCH_RADIUS) * form.spacing)


class FullSurface:
    """A mesh of any topology that is wound outward, in LPS mm, and even samples of it.

    Attributes:
        radius: the patch radius, in mm.
        samples, normals: (P, 3) places on the mesh, and the unit normals there.
    """

    def __init__(self, vertices: Array, triangles: Array, radius: float) -> None:
        self.radius, self._vertices, self._triangles = radius, vertices, triangles
        vectors = area_vectors(vertices, triangles)
        totals, self._faces = np.cumsum(lengths(vectors)), unit(vectors)
        wanted = tuning.SAMPLE_DENSITY * totals[-1] / radius**2
        count = int(np.clip(wanted, tuning.PATCH_POOL, tuning.MOST_SAMPLES))
        self._owners = np.searchsorted(totals, (np.arange(count) + 0.5) / count * totals[-1])
        weights = np.random.default_rng(0).dirichlet(np.ones(3), count)
        self.samples = np.einsum("pj,pjd->pd", weights, vertices[triangles[self._owners]])
        self.normals = self._faces[self._owners]

    @classmethod
    def read(cls, files: Sequence[Path], form: Form, options: Options) -> FullSurface:
        """The surface in a subject's `files`. `form` is the model's mesh on that subject."""
        structures = read_structures(
            Subject(files[0].name, tuple(files)), options.labels, options.separate, options.spacing
        )
        detail = max(
            surface_tuning.BOUNDARY_FACES,
            surface_tuning.BOUNDARY_FACES_PER_POINT * len(form.points),
        )
        surfaces = mask_surfaces([each for each in structures if isinstance(each, Mask)], detail)
        # A shared boundary faces another way for each of its two structures.
        parts = form.structures()
        parts = parts if len(parts) == len(structures) else [form] * len(structures)
        pairs = zip(structures, parts, strict=True)
        surfaces += [_wound_like(each, part) for each, part in pairs if isinstance(each, Surface)]
        vertices, triangles = joined([(each.vertices, each.triangles) for each in surfaces])
        # A model of a small region would otherwise spend its samples on the rest of the bone.
        triangles = triangles[
            _near_box(vertices, triangles, form.points, _MARGIN * patch_radius(form))
        ]
        if not len(triangles := triangles[triangle_areas(vertices, triangles) > 0]):
            raise InputError(files[0], "It has no surface at the model's points.", "Build again.")
        return cls(vertices, triangles, patch_radius(form))

    @cached_property
    def tree(self) -> KDTree:
        """Of the samples."""
        return quick_tree(self.samples)

    def closest(self, points: Array, facing: Array | None = None) -> tuple[Array, Array]:
        """The (K, 3) closest places to (K, 3) `points`, and the (K, 3) normals there.

        With (K, 3) directions in `facing`, triangles that face away are passed over, so that a
        point never reaches the far side of a thin plate. A point that has no other gets NaN.
        """
        count = min(_NEAR_CENTRES, len(self._triangles))
        small = self._centres.query(points, count)[1].reshape(len(points), count)
        large = self._owners[self.tree.query(points, _NEAR_SAMPLES)[1]]
        feet, normals = np.full((2, len(points), 3), np.nan)
        for at, near in enumerate(map(np.unique, np.hstack([small, large]))):
            if facing is not None:
                near = near[self._faces[near] @ facing[at] > tuning.LEAST_FACING]
            if len(near):
                corners = self._vertices[self._triangles[near].ravel()]
                cells = np.arange(len(corners)).reshape(-1, 3)
                place = locate_closest_exactly(corners, cells, points[at, None])
                feet[at] = place.interpolate(cells, corners)[0]
                normals[at] = self._faces[near[place.triangle[0]]]
        return feet, normals

    @cached_property
    def _centres(self) -> KDTree:
        return quick_tree(_centres(self._vertices, self._triangles))


def quick_tree(points: Array) -> KDTree:
    """A k-d tree for few queries, which is quicker to build than a balanced one."""
    return KDTree(points, leafsize=32, balanced_tree=False, compact_nodes=False)


def _centres(vertices: Array, triangles: Array) -> Array:
    first, second, third = (vertices.take(corner, axis=0) for corner in triangles.T)
    return (first + second + third) / 3


def _near_box(vertices: Array, triangles: Array, points: Array, margin: float) -> Array:
    """(T,) false for triangles that lie wholly beyond one side of the box around `points`."""
    beyond = np.hstack([vertices < points.min(0) - margin, vertices > points.max(0) + margin])
    return np.bitwise_and.reduce(np.packbits(beyond, axis=1)[triangles, 0], axis=1) == 0


def _wound_like(surface: Surface, form: Form) -> Surface:
    """The mesh, facing as the model's does. It is cleaned only if it is wound both ways."""
    agreement = _winding_agreement(surface, form)
    if max(agreement, 1 - agreement) < tuning.WINDING_AGREEMENT:
        surface = clean_surface(surface)[0]
        agreement = _winding_agreement(surface, form)
    return surface if agreement >= 0.5 else Surface(surface.vertices, surface.triangles[:, ::-1])


def _winding_agreement(surface: Surface, form: Form) -> float:
    """The share of the model's points on this structure whose nearest triangle faces their way."""
    if not len(surface.triangles):
        return 1.0
    tree = quick_tree(_centres(surface.vertices, surface.triangles))
    gaps, nearest = tree.query(form.points[::_VOTE_STEP])
    normals = area_vectors(surface.vertices, surface.triangles[nearest])
    agrees = (normals * form.directions[::_VOTE_STEP]).sum(1) > 0
    return float(agrees[gaps <= gaps.min() + form.spacing].mean())
