"""The ends of one surface that look cut: flat caps and flat open boundaries.

A label that stops at the image's border, or at the last labelled slice, has a flat cap too. Whether
such an end is a cut or anatomy is for the cohort to show.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ...geometry.connectivity import boundary_loop_numbers
from ...geometry.measures import lengths, sum_at_corners, unit
from ...geometry.sampling import nearest
from ...geometry.similarity import Similarity
from ...shapes import Array, Surface
from . import tuning
from .mesh import Mesh


@dataclass(frozen=True, eq=False)
class Cut:
    """A flat end: (K, 3) points of its `rim`, its outward (3,) unit `normal`, and its `width`.

    The `depth` behind the rim is rounded or ragged, and so not to be trusted either.
    """

    rim: Array
    normal: Array
    width: float
    depth: float

    @property
    def centre(self) -> Array:
        return self.rim.mean(0)

    def heights(self, points: Array) -> Array:
        """(K,) how far (K, 3) points lie beyond its plane."""
        return (points - self.centre) @ self.normal

    def shifted(self, distance: float) -> Cut:
        """Further out by this distance."""
        return replace(self, rim=self.rim + distance * self.normal)

    def beyond(self, mesh: Mesh) -> Array:
        """(V,) the vertices that a cut here takes off. Other limbs may pass its plane unharmed."""
        outside = self.heights(mesh.vertices) > 0
        if not len(crossing := np.flatnonzero(mesh.outline(outside))):
            return np.zeros_like(outside)
        seeds = crossing[nearest(self.rim - self.centre, mesh.vertices[crossing] - self.centre)]
        reach = tuning.REACH * self.width + 2 * mesh.edge
        seeds = seeds[lengths(mesh.vertices[seeds] - self.rim) < reach]
        patches = mesh.patches(outside)
        votes = np.bincount(patches[seeds], minlength=len(patches))
        return votes[patches] > tuning.LEAST_VOTES * len(self.rim)

    def face(self, mesh: Mesh) -> Array:
        """(V,) the vertices that are beyond it, or within its depth."""
        return self.shifted(-self.depth).beyond(mesh)

    def moved(self, pose: Similarity) -> Cut:
        scale = pose.scale
        return Cut(
            pose(self.rim), self.normal @ pose.rotation, self.width * scale, self.depth * scale
        )


def find_cuts(surface: Surface, voxel: Array) -> tuple[Cut, ...]:
    """The flat ends of an even mesh. The columns of `voxel` (3, 3) are its label's steps, or 0."""
    mesh = Mesh(surface)
    caps = list(_caps(mesh, voxel))
    caps += [e for e in _rings(mesh, voxel) if not any(face[e[1]].any() for _, face in caps)]
    if sum(mesh.areas[face].sum() for _, face in caps) > tuning.MOST_FLAT * mesh.areas.sum():
        return ()
    return (*_open_ends(mesh), *(cut for cut, _ in caps))


def rests_on(cut: Cut, other: Surface) -> bool:
    """Whether a flat end is the border with an `other` structure, and so no cut."""
    mesh, probes = Mesh(other), (cut.rim - cut.centre) / 2
    near = nearest(probes, mesh.vertices - cut.centre)
    is_close = lengths(mesh.vertices[near] - cut.centre - probes) < mesh.edge + 2 * cut.depth
    return bool((is_close & (mesh.normals[near] @ cut.normal < -tuning.FACING)).mean() > 0.5)


def _open_ends(mesh: Mesh) -> Iterator[Cut]:
    numbers = boundary_loop_numbers(mesh.triangles)
    for number in range(numbers.max() + 1):
        loop = numbers == number
        rim = mesh.vertices[loop] - mesh.vertices[loop].mean(0)
        # Sides between two of its vertices cancel in pairs, unless they are on the boundary.
        sides = loop[mesh.starts] & loop[mesh.ends]
        starts, ends = mesh.vertices[mesh.starts[sides]], mesh.vertices[mesh.ends[sides]]
        opening = np.cross(ends - starts, starts - starts.mean(0)).sum(0) / 2
        area, normal = float(lengths(opening)), unit(opening)
        width, rough = _width(area, rim, normal), float((rim @ normal).std())
        if rough < max(tuning.LOOP_DEPTH * width, tuning.LOOP_DEPTH_EDGES * mesh.edge):
            depth = max(rough, tuning.FACE_DEPTH_EDGES * mesh.edge)
            cut = Cut(mesh.vertices[loop], normal, width, depth)
            if _is_blunt(mesh, cut, loop, area, area):
                yield cut


def _caps(mesh: Mesh, voxel: Array) -> Iterator[tuple[Cut, Array]]:
    taken = np.zeros(len(mesh.vertices), bool)
    for face in _flat_patches(mesh):
        if taken[face].any():
            continue
        core = face
        for _ in range(tuning.GROWING_ROUNDS):
            normal = unit(mesh.vectors[core].sum(0))
            heights = mesh.vertices @ normal
            heights -= np.median(heights[core])
            area = float((mesh.vectors[face] @ normal).sum())
            width = _width(area, mesh.vertices[face], normal)
            depth = max(tuning.FACE_DEPTH * width, _least_depth(mesh, voxel, normal))
            face = mesh.reached(np.abs(heights) < depth, core)
            # The normals on the rim lean outwards.
            if not (core := face & ~mesh.outline(face)).any():
                break
        else:
            area = float((mesh.vectors[face] @ normal).sum())
            width = _width(area, mesh.vertices[face], normal)
            cut = Cut(mesh.vertices[face & ~core], normal, width, depth)
            if len(cut.rim) and _is_blunt(mesh, cut, face, area, 0.0):
                taken |= face
                yield cut, face


def _rings(mesh: Mesh, voxel: Array) -> Iterator[tuple[Cut, Array]]:
    """The ends of hollow shafts in a last slice. Their walls may be too thin for a flat patch."""
    axes = unit(np.linalg.inv(voxel)) if voxel.any() else np.eye(3)
    for normal in (*axes, *-axes):
        heights, depth = mesh.vertices @ normal, _least_depth(mesh, voxel, normal)
        last = heights > heights.max() - 2 * depth
        if mesh.vectors[last].sum(0) @ normal < tuning.LEAST_FACE * mesh.areas.sum():
            continue
        face = mesh.reached(last, heights.argmax())
        points, area = mesh.vertices[face], float(mesh.vectors[face].sum(0) @ normal)
        radii = lengths(points - points.mean(0))
        if radii.min() > tuning.HOLLOW * radii.mean():
            cut = Cut(points, normal, float(radii.mean()), depth)
            if _is_blunt(mesh, cut, face, area, 0.0):
                yield cut, face


def _least_depth(mesh: Mesh, voxel: Array, normal: Array) -> float:
    """How far from flat the mesh's edges and the label's slices can leave a face."""
    slices = tuning.FACE_DEPTH_SLICES * float(lengths(normal @ voxel))
    return max(tuning.FACE_DEPTH_EDGES * mesh.edge, slices)


def _flat_patches(mesh: Mesh) -> Iterator[Array]:
    """(V,) each of the smooth, flat patches that are fenced in by a sharp rim, largest first."""
    links = mesh.links
    for blurs, degrees in tuning.SMOOTHNESS:
        normals, flatness = mesh.normals, lengths(mesh.vectors) / (mesh.areas + 1e-300)
        for _ in range(blurs):
            flatness, normals = lengths(blurred := links @ normals), unit(blurred)
        smooth = flatness > np.cos(np.radians(degrees))
        patches = mesh.patches(smooth)
        areas = np.bincount(patches, mesh.areas * smooth)
        vectors = sum_at_corners(normals * mesh.areas[:, None], patches[:, None], len(areas))
        areas *= lengths(vectors) > np.cos(np.radians(1.5 * degrees)) * areas
        areas *= areas > tuning.LEAST_PATCH * mesh.areas.sum()
        numbers = np.argsort(-areas)[: min(tuning.MOST_PATCHES, np.count_nonzero(areas))]
        members = patches[:, None] == numbers
        inner = outer = members
        for _ in range(tuning.RIM_RINGS + blurs):
            inner, outer = outer, links @ outer > 0
        ring = outer & ~inner
        leaning = (mesh.normals @ unit(vectors[numbers]).T * ring).sum(0)
        yield from members.T[leaning < np.cos(np.radians(tuning.RIM_DEGREES)) * ring.sum(0)]


def _width(area: float, points: Array, normal: Array) -> float:
    """Of an ellipse with this area, and the proportions of the (K, 3) points across `normal`."""
    centred = points - points.mean(0)
    centred -= np.outer(centred @ normal, normal)
    _, narrow, long = np.linalg.eigvalsh(centred.T @ centred) + 1e-12 * abs(area) + 1e-300
    return float(np.sqrt(max(area, 0) / np.pi * np.sqrt(abs(narrow / long))))


def _is_blunt(mesh: Mesh, cut: Cut, face: Array, area: float, opening: float) -> bool:
    """Whether the shape has its full cross-section at once behind a face, and nothing before it.

    Behind a natural end the cross-section grows gradually. `opening` is the part of the face's
    `area` that has no triangles.
    """
    if area < tuning.LEAST_FACE * mesh.areas.sum():
        return False
    heights = cut.heights(mesh.vertices)
    behind = max(tuning.WALL_DEPTH * cut.width, tuning.WALL_DEPTH_FACES * cut.depth)
    end = mesh.reached(heights > -behind, face)
    section = opening + (mesh.vectors[end] @ cut.normal).sum()
    is_last = heights[end].max() <= heights[face].max() + cut.depth
    return bool(is_last and area > tuning.BLUNT * section)
