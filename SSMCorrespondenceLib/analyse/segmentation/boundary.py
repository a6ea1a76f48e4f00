"""The intensities that the search samples around each point, and its training examples."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from ...geometry.measures import outward_normals, unit
from ...geometry.sampling import farthest_points
from ...geometry.similarity import rms_radius
from ...io.volumes import Volume
from ...model import Member, ShapeModel
from ...preprocess.appearance import Contrast, Window, profile_step, within
from ...shapes import Array, Cells
from .network import OFFSETS

_SITES = 128
# Training examples are displaced at random, with these standard deviations: across and along the
# boundary in steps, and in tilt in radians.
_OFF, _SLIDE, _TILT = 1.7, 1.2, 0.15
_SHADING = 0.15
# In this fraction of the examples, everything outside the scan is set to one random intensity.
_COVERED = 0.3
_FINEST_VOXELS = 0.7


def _stencil() -> Array:
    """(F, 3) sample offsets in steps, along the normal and two tangents.

    They form one dense profile along the normal, and sparser profiles around it.
    """
    lines = [(0.0, 0.0, np.arange(-6, 6.1))]
    rings = [(1.6, 0, np.arange(-4, 4.1)), (3.4, 0.5, np.arange(-4.5, 5, 1.5))]
    for radius, phase, along in [*rings, (6, 0, np.arange(-6, 6.1, 3))]:
        angles = (np.arange(4) + phase) * np.pi / 2
        lines += [(radius * np.cos(angle), radius * np.sin(angle), along) for angle in angles]
    return np.array([(depth, first, second) for first, second, along in lines for depth in along])


STENCIL = _stencil()
"""Stored networks were trained on these offsets, so changing them needs a new file version."""
REACH = 14
"""How far around a shape one level of the search samples the scan, in steps."""


@dataclass(frozen=True, eq=False)
class SamplingFrames:
    """The local frame in which the scan is sampled at each of the model's points.

    Attributes:
        cells: the model's.
        sites: (N,) the patch of the shape that each point belongs to.
        tangents: (N, 2, 3) two directions along the mean shape, alike within a site.
    """

    cells: Cells
    sites: Array
    tangents: Array

    @classmethod
    def of(cls, model: ShapeModel) -> SamplingFrames:
        normals = outward_normals(model.mean, model.cells)
        # With the normals, the two faces of a thin plate are different sites.
        places = np.hstack([model.mean / rms_radius(model.mean), 0.3 * normals])
        centres = farthest_points(places, _SITES if len(model.cells.triangles) else _SITES // 4)
        sites = KDTree(places[centres]).query(places)[1]
        axes = np.linalg.svd(model.mean - model.mean.mean(0), full_matrices=False)[2]
        facing = normals[centres]
        axis = np.where(np.abs(facing @ axes[0])[:, None] < 0.8, axes[0], axes[2])
        first = unit(np.cross(facing, axis if len(model.cells.triangles) else axes[2]))
        return cls(model.cells, sites, np.stack([first, np.cross(facing, first)], 1)[sites])

    @cached_property
    def edges(self) -> Array:
        return self.cells.edges

    def normals(self, points: Array, mirrored: bool) -> Array:
        """(N, 3) outward unit normals of a subject's points."""
        return outward_normals(points, self.cells.wound(mirrored))


def stencils(points: Array, normals: Array, tangents: Array, step: float) -> Array:
    """(V, F, 3) sample positions in LPS mm around (V, 3) points, `step` mm apart.

    The (V, 2, 3) `tangents` need only be roughly perpendicular to the (V, 3) `normals`.
    """
    across = unit(tangents - (tangents @ normals[..., None]) * normals[:, None])
    axes = np.concatenate([normals[:, None], across], 1)
    return points[:, None] + step * STENCIL @ axes


def observe(window: Window, points: Array, normals: Array, tangents: Array, step: float) -> Array:
    """(N, F) normalised intensities around each point of a whole shape."""
    contrast = Contrast.of(window.profiles(points, normals, step))
    return contrast(window(stencils(points, normals, tangents, step)))


def level_steps(model: ShapeModel, voxel: float) -> Array:
    """The mm between samples at each level: from a seventh of the radius to about a voxel."""
    coarsest = 2 * profile_step(model.mean)
    finest = np.clip(_FINEST_VOXELS * voxel, coarsest / 8, coarsest / 2)
    return np.geomspace(coarsest, finest, 1 + int(np.ceil(np.log2(coarsest / finest) - 0.1)))


def draw_examples(
    scan: Volume,
    window: Window,
    member: Member,
    rotation: Array,
    frames: SamplingFrames,
    step: float,
    count: int,
    random: np.random.Generator,
) -> tuple[Array, Array, Array]:
    """(count, F) intensities around displaced points, their sites, and the true offsets.

    `rotation` (3, 3) takes the model's directions to the subject's. The points are displaced as
    they would be during a search: off the boundary, along it, and tilted. Offsets are in steps.
    """
    points, normals = member.points, frames.normals(member.points, member.mirrored)
    contrast = Contrast.of(window.profiles(points, normals, step))
    intended = np.resize(random.permutation(len(points)), count)
    keys = np.hstack([points, 2 * step * normals])
    slid = keys[intended] + np.pad(random.normal(0, _SLIDE * step, (count, 3)), [(0, 0), (0, 3)])
    actual = KDTree(keys).query(slid)[1]
    tilts = random.normal(0, _TILT, (count, 3, 3))
    if scan.voxels.shape[2] == 1:
        depth = unit(np.cross(*scan.to_physical[:3, :2].T))
        tilts -= (tilts @ depth)[..., None] * depth
    facing = unit(normals[actual] + tilts[:, 0])
    offsets = random.normal(0, _OFF, count).clip(OFFSETS[0], OFFSETS[-1])
    starts = points[actual] - step * offsets[:, None] * facing
    tangents = frames.tangents[intended] @ rotation + tilts[:, 1:]
    places = stencils(starts, facing, tangents, step)
    seen = contrast(window(places))
    # What lies beyond a cropped scan is unknown, so the network must not come to rely on it.
    covered = random.random(count) < _COVERED
    beyond = random.normal(-1, 2, (covered.sum(), 1)).clip(-4, 4)
    seen[covered] = np.where(within(scan, places[covered]), seen[covered], beyond)
    # A random gain and offset imitate shading within a scan, and the contrast of another scanner.
    gains, shifts = random.normal(0, _SHADING, (2, count, 1))
    seen = seen * np.exp(gains) + shifts
    return seen.astype(np.float16), frames.sites[intended], offsets.astype(np.float32)
