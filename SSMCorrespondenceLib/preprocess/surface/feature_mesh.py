"""A subject's working mesh at unit size, with the features that matching and sliding use."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra, min_weight_full_bipartite_matching
from scipy.spatial import KDTree

from ...geometry.connectivity import (
    boundary_vertices,
    edge_graph,
    neighbour_average,
    piece_numbers,
    side_ends,
)
from ...geometry.measures import lengths, unit, vertex_areas, vertex_normals
from ...geometry.sampling import farthest_points
from ...geometry.similarity import Similarity
from ...geometry.welding import Welding
from ...shapes import Array, Surface
from ...shapes.channels import DETAIL, DIRECTION, POSITION, VECTORS
from ..pose.rigid_search import Cloud
from ..pose.tuning import CLOUD_SIZE
from .openings import opening_vertices
from .tuning import PART_SEPARATION

# Distances to a boundary loop are capped at this share of the radius.
_BOUNDARY_REACH = 0.5
# Normals are smoothed over these shares of the root of the area, to give direction and trend.
_FINE, _BROAD = 0.008, 0.03


@dataclass(frozen=True, eq=False)
class FeatureMesh:
    """A surface of unit root-mean-square radius, near the origin.

    Attributes:
        values: (V, C) at each vertex; see `shapes.channels`.
        triangles: (T, 3), wound outward.
        parts: (V,) only vertices of the same part can correspond.
        samples: well-spread vertex numbers.
        frame: takes the subject's own LPS mm here.
        landmarks: (K, 3) given by the user, or None.
        manifold: points can slide on it. A surface that was not repaired can only be matched.
        joints: for each part, a further move after the `frame`; none if the parts lie as given.
        welding: of a template whose parts touch.
    """

    values: Array
    triangles: Array
    parts: Array
    samples: Array
    frame: Similarity
    landmarks: Array | None = None
    manifold: bool = True
    joints: tuple[Similarity, ...] = ()
    welding: Welding | None = None

    @classmethod
    def of(
        cls, surface: Surface, structures: Sequence[int], landmarks: Array | None = None
    ) -> FeatureMesh:
        """From a surface in mm, and the structure that each of its pieces belongs to."""
        triangles = surface.triangles
        areas = vertex_areas(surface.vertices, triangles)
        centre = np.average(surface.vertices, 0, areas)
        scale = float(np.average(lengths(surface.vertices - centre) ** 2, 0, areas)) ** -0.5
        frame = Similarity(np.eye(3), scale, -centre * scale)
        vertices = frame(surface.vertices)
        parts = np.asarray(structures)[piece_numbers(triangles)]
        marks = None if landmarks is None else frame(landmarks)
        samples = farthest_points(with_parts_apart(vertices, parts), CLOUD_SIZE)
        return cls(vertex_features(vertices, triangles), triangles, parts, samples, frame, marks)

    @classmethod
    def template(
        cls,
        values: Array,
        triangles: Array,
        parts: Array,
        landmarks: Array | None,
        welding: Welding | None = None,
    ) -> FeatureMesh:
        """A mesh of points that stands for the cohort, and so has no frame of its own."""
        samples = farthest_points(with_parts_apart(values[:, POSITION], parts), CLOUD_SIZE)
        frame = Similarity(np.eye(3), 1.0, np.zeros(3))
        return cls(
            values.astype(float), triangles, parts, samples, frame, landmarks, welding=welding
        )

    @property
    def vertices(self) -> Array:
        return np.ascontiguousarray(self.values[:, POSITION])

    @property
    def normals(self) -> Array:
        return self.values[:, DIRECTION]

    @property
    def trends(self) -> Array:
        """(V, 3) unit normals without their detail."""
        return unit(self.normals - self.values[:, DETAIL])

    @property
    def cloud(self) -> Cloud:
        chosen = self.samples
        return Cloud(self.vertices[chosen], self.trends[chosen], self.parts[chosen], self.landmarks)

    @property
    def shuffled(self) -> Array:
        """The vertex numbers, ordered so that any first few are spread evenly over the area."""
        areas = vertex_areas(self.vertices, self.triangles)
        draws = np.random.default_rng(0).exponential(size=len(areas))
        draws[self.samples] = np.linspace(-1, 0, len(self.samples))
        return np.argsort(np.where(draws > 0, draws / (areas + 1e-12), draws), kind="stable")

    @property
    def dense_cloud(self) -> Cloud:
        """Every vertex, with its normal unsmoothed."""
        chosen, normals = self.shuffled, vertex_normals(self.vertices, self.triangles)
        return Cloud(self.vertices[chosen], normals[chosen], self.parts[chosen], self.landmarks)

    @property
    def openings(self) -> list[Array]:
        """The (K, 3) vertices of each boundary loop."""
        loops = opening_vertices(self.triangles) if self.manifold else []
        return [self.values[each, POSITION] for each in loops]

    def extended(self, intensities: Array) -> FeatureMesh:
        """With the channels that only options use, given (V, A) intensities; A may be 0."""
        starts, ends = side_ends(self.triangles)
        steps, rotations = (each[ends] - each[starts] for each in (self.vertices, self.trends))
        bends = np.bincount(starts, (steps * rotations).sum(1)) / np.bincount(
            starts, (steps**2).sum(1)
        )
        radius = np.sqrt(vertex_areas(self.vertices, self.triangles).sum() / (4 * np.pi))
        curvature = radius * (neighbour_average(self.triangles) @ bends)
        return replace(self, values=np.column_stack([self.values, curvature, intensities]))

    def remeshed(self, vertices: Array, triangles: Array, parts: Array) -> FeatureMesh:
        """Another manifold mesh of the same subject, in the same frame."""
        values = vertex_features(vertices, triangles)
        if self.values.shape[1] > values.shape[1]:
            near = KDTree(self.vertices).query(vertices)[1]
            values = np.hstack([values, self.values[near, values.shape[1] :]])
        samples = farthest_points(vertices, CLOUD_SIZE)
        return replace(
            self, values=values, triangles=triangles, parts=parts, samples=samples, manifold=True
        )

    def in_own_frame(self, values: Array, parts: Array) -> Array:
        """(N, C) values on the (N,) `parts` here, with positions and normals in the subject's mm.

        The normals of a mirrored subject are reversed, to agree with unmirrored triangles.
        """
        values = values.copy()
        for part in np.unique(parts):
            back = (self.frame.then(self.joints[part]) if self.joints else self.frame).inverse()
            own, sign = parts == part, -1 if back.mirrored else 1
            values[own, POSITION] = back(values[own, POSITION])
            values[own, DIRECTION] = sign * values[own, DIRECTION] @ back.rotation
        return values

    def moved(self, pose: Similarity) -> FeatureMesh:
        values = self.values.copy()
        for vector in VECTORS:
            values[:, vector] = values[:, vector] @ pose.rotation
        values[:, POSITION] = pose(self.vertices)
        return replace(
            self,
            values=values,
            triangles=self.triangles[:, ::-1].copy() if pose.mirrored else self.triangles,
            frame=self.frame.then(pose),
            landmarks=None if self.landmarks is None else pose(self.landmarks),
        )

    def with_pieces_as_parts(self, reference: FeatureMesh) -> FeatureMesh:
        """Number each piece after the reference's piece, of its own part, that lies nearest."""
        own, theirs = piece_numbers(self.triangles), piece_numbers(reference.triangles)
        if not own.any():
            return replace(self, parts=own)

        def centres(feature_mesh: FeatureMesh, pieces: Array) -> Array:
            places = with_parts_apart(feature_mesh.vertices, feature_mesh.parts)
            return np.array([places[pieces == number].mean(0) for number in np.unique(pieces)])

        costs = 1 + lengths(centres(self, own)[:, None] - centres(reference, theirs)) ** 2
        return replace(self, parts=min_weight_full_bipartite_matching(csr_array(costs))[1][own])


def with_parts_apart(keys: Array, parts: Array) -> Array:
    """(K, D) keys with one more coordinate, so that nearest neighbours are of the same part."""
    return np.column_stack([keys, PART_SEPARATION * parts])


def vertex_features(vertices: Array, triangles: Array) -> Array:
    """(V, C) values of a mesh of unit size."""
    average = neighbour_average(triangles)

    def blurred(values: Array, width: float) -> Array:
        # One averaging spreads a value with a variance of half the area per vertex on each axis.
        whole, part = divmod(2 * len(vertices) * width**2, 1)
        for _ in range(int(whole)):
            values = average @ values
        return values + part * (average @ values - values)

    raw = vertex_normals(vertices, triangles)
    normals = unit(blurred(raw, _FINE))
    to_boundary = np.full(len(vertices), _BOUNDARY_REACH)
    if len(boundary_loops := np.flatnonzero(boundary_vertices(triangles))):
        paths = dijkstra(edge_graph(vertices, triangles), indices=boundary_loops, min_only=True)
        to_boundary = np.minimum(paths, _BOUNDARY_REACH)
    return np.column_stack(
        [vertices, normals, normals - blurred(raw, _BROAD), to_boundary, np.zeros(len(vertices))]
    )
