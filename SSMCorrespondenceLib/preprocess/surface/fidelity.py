"""How faithfully a finished mesh follows a structure as the user gave it, before any repair."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ...geometry.closest import closest_points, locate_closest
from ...geometry.form import Form
from ...geometry.measures import (
    area_vectors,
    enclosed_volume,
    lengths,
    sum_at_corners,
    vertex_normals,
)
from ...geometry.similarity import rms_radius
from ...geometry.thickness import winding_numbers
from ...geometry.volumes import separate_parts
from ...shapes import Array, Cells, Mask, Surface
from . import tuning
from .pooling import pooled, pooling_factors


@dataclass(frozen=True, eq=False)
class Original:
    """What is kept of one structure as it was given, in LPS mm.

    Attributes:
        volume: mm³ of its voxels, or inside its mesh.
        voxels: (K, 3) centres of a label's outermost voxels; none for a mesh.
        slack: mm by which those may lie outside the label, where voxels were pooled.
        cut_area: mm² of a label's largest face on the border of its image.
        end_area: mm² of its larger end, if it has thick slices.
        trimmed: the mm, and the percentage of its area, that lay beyond the common extent.
    """

    volume: float
    voxels: Array
    slack: float = 0.0
    cut_area: float = 0.0
    end_area: float = 0.0
    trimmed: tuple[float, float] | None = None

    @classmethod
    def of_mask(cls, mask: Mask, detail: int) -> Original:
        axes, parts = mask.to_physical[:3, :3], list(separate_parts(mask.voxels))
        largest = max((part for _, part in parts), key=np.count_nonzero)
        factors = pooling_factors([largest], mask.spacing, detail)
        numbered = [
            ndimage.label(pooled(part, factors) > 0, np.ones((3, 3, 3)))[0] for _, part in parts
        ]
        sizes = [np.bincount(pieces[pieces > 0]) for pieces in numbered]
        least = tuning.FIDELITY_SPECK_SHARE * max(each.max() for each in sizes)
        indices = []
        for (corner, _), pieces, own in zip(parts, numbered, sizes, strict=True):
            solid = (own > least)[pieces]
            cells = np.argwhere(solid & ~ndimage.binary_erosion(solid))
            indices.append(cells * factors + (factors - 1) / 2 + corner)
        return cls(
            float(np.count_nonzero(mask.voxels) * abs(np.linalg.det(axes))),
            _subsample(np.vstack(indices)) @ axes.T + mask.to_physical[:3, 3],
            float(np.linalg.norm(axes @ (factors - 1) / 2)),
            mask.cut_area,
            _end_area(mask),
        )

    def area(self, surface: Surface) -> float:
        """mm² of its `surface`, without the ripples that voxels leave, which add 2% to a ball."""
        vectors = area_vectors(surface.vertices, surface.triangles)
        if len(self.voxels):
            vectors = sum_at_corners(vectors / 3, surface.triangles, len(surface.vertices))
        return float(lengths(vectors).sum())


def measure_fidelity(
    original: Original,
    surface: Surface,
    points: Array,
    triangles: Array,
    closed: bool,
    welded: Array | None = None,
) -> dict[str, float]:
    """Measures of the mesh of (N, 3) `points` and outward (T, 3) `triangles` for one structure.

    `surface` is the outside of the structure's kept pieces. Only a `closed` mesh has a volume.
    Distances are to the `welded` triangles, if the structure is part of such a mesh: a sliver of
    label along a neighbour's surface is missed by its thickness, not by its length.
    """
    nearby = triangles if welded is None else welded
    on_surface = _subsample(surface.vertices)
    probes = np.vstack([on_surface, original.voxels])
    locations = locate_closest(points, triangles, probes)
    offsets = probes - locations.interpolate(triangles, points)
    normals = locations.interpolate(triangles, vertex_normals(points, triangles))
    outside = (offsets * normals).sum(1) > 0
    is_voxel = np.arange(len(probes)) >= len(on_surface)
    misses = lengths(offsets)
    if welded is not None:
        far = np.flatnonzero(misses > np.quantile(misses, 0.8))
        feet = locate_closest(points, welded, probes[far]).interpolate(welded, points)
        misses[far] = np.minimum(misses[far], lengths(feet - probes[far]))
    misses -= original.slack * is_voxel
    # Only what lies outside a closed mesh is missed. The walls of a cleft that the mesh passes
    # over lie inside it.
    worst = np.argsort(-misses * (outside | (not closed)))[: tuning.EXACT_DISTANCES]
    exact = lengths(closest_points(points, nearby, probes[worst]) - probes[worst])
    exact -= original.slack * is_voxel[worst]
    # Beside a cleft, the normal can point at a place that lies deep inside.
    mesh, order = Form(points, Cells(triangles)), np.argsort(-exact)
    missed = (n for n in order if not closed or winding_numbers(mesh, probes[worst[[n]]]) <= 0.5)
    measures = {
        "distance_mm": float(misses[~is_voxel].mean()),
        "worst_miss_mm": max(next((float(exact[n]) for n in missed), 0.0), 0.0),
        "radius_mm": float(rms_radius(on_surface)),
    }
    area = measures["area_mm2"] = original.area(surface)
    if closed and original.volume > 0:
        measures["volume_mm3"] = original.volume
        change = enclosed_volume(points, triangles) / original.volume - 1
        measures["volume_change_percent"] = 100 * change
    for name, face in ("cut_percent", original.cut_area), ("end_percent", original.end_area):
        if face:
            measures[name] = float(100 * face / area)
    if original.trimmed:
        measures["trimmed_mm"], measures["trimmed_percent"] = original.trimmed
    return measures


def _end_area(mask: Mask) -> float:
    """mm² of the larger of a label's first and last slices, if the slices are thick."""
    *in_plane, thickness = np.sort(mask.spacing)
    if thickness < tuning.THICK_SLICE_RATIO * max(in_plane):
        return 0.0
    ends = (mask.voxels.take(end, int(mask.spacing.argmax())) for end in (0, -1))
    return float(max(map(np.count_nonzero, ends)) * np.prod(in_plane))


def _subsample(points: Array) -> Array:
    return points[:: -(-len(points) // tuning.FIDELITY_PROBES)]
