"""A coarser mesh in one step: the dual of Voronoi cells that are grown over a finer one."""

import numpy as np
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from ..shapes import Array
from .connectivity import boundary_vertices, side_ends, side_graph, without_collapsed
from .measures import area_vectors, sum_at_corners, unit

# Seeds are chosen among one vertex from each cube of this side, in spacings.
_CANDIDATE_CUBE = 0.7
# Vertices whose normals make a smaller cosine lie on different faces, and do not crowd each other.
_SAME_FACE_COSINE = 0.0
# A triangle that makes a smaller cosine with the surface that it stands for is overturned.
_MIN_NORMAL_COSINE = 0.3


def voronoi_dual(vertices: Array, triangles: Array, spacing: float) -> tuple[Array, Array]:
    """The numbers of vertices about a `spacing` apart, and triangles on those in that order.

    The mesh must be a manifold, and keeps its topology. Each vertex goes to the nearest seed along
    the edges. A cell is split for as long as shrinking it to its seed would change the topology or
    overturn a triangle. Boundaries stay as they are.
    """
    graph = side_graph(vertices, triangles)
    vectors = sum_at_corners(area_vectors(vertices, triangles), triangles, len(vertices))
    fixed = boundary_vertices(triangles)
    seeds = _poisson_disc(vertices, unit(vectors), spacing, fixed)
    # No cell may grow from the boundary or reach it.
    graph.data[fixed[graph.indices] | fixed.repeat(np.diff(graph.indptr))] = np.inf
    cells, distances = np.arange(len(vertices)), np.where(fixed, 0, np.inf)
    while len(seeds):
        reach = min(distances.max(), 3 * spacing)
        found, _, sources = dijkstra(graph, True, seeds, True, limit=reach, min_only=True)
        nearer = np.flatnonzero(found < distances)
        cells[nearer], distances[nearer] = sources[nearer], found[nearer]
        faulty = _faulty(vertices, triangles, vectors, cells)
        inside = np.flatnonzero(faulty[cells] & (distances > 0))
        inside = inside[np.argsort(-distances[inside], kind="stable")]
        seeds = inside[np.unique(cells[inside], return_index=True)[1]]
    return without_collapsed(np.arange(len(vertices)), cells[triangles])


def _poisson_disc(vertices: Array, normals: Array, spacing: float, fixed: Array) -> Array:
    """The numbers of vertices that are not `fixed`, and no nearer than `spacing` on one face."""
    cubes = ((vertices[:, :3] - vertices[:, :3].min(0)) / (_CANDIDATE_CUBE * spacing)).astype(int)
    keys = cubes @ (8 * (cubes.max() + 1) ** np.arange(3)) + (normals > 0) @ [1, 2, 4]
    free = np.flatnonzero(~fixed)
    free = free[np.unique(keys[free], return_index=True)[1]]
    candidates = np.random.default_rng(0).permutation(free)
    tree = KDTree(vertices[candidates], balanced_tree=False, compact_nodes=False)
    first, second = tree.query_pairs(spacing, output_type="ndarray").T
    cosines = np.einsum("ij,ij->i", *(normals.take(candidates[e], 0) for e in (first, second)))
    first, second = first[cosines > _SAME_FACE_COSINE], second[cosines > _SAME_FACE_COSINE]
    dropped = np.zeros(len(candidates), bool)
    while len(first):
        # The first of a pair is the earlier. One that no earlier candidate contests is kept.
        contested = np.zeros(len(candidates), bool)
        contested[second] = True
        dropped[second[~contested[first]]] = True
        undecided = ~(dropped[first] | dropped[second])
        first, second = first[undecided], second[undecided]
    return candidates[~dropped]


def _faulty(vertices: Array, triangles: Array, vectors: Array, cells: Array) -> Array:
    """(V,) for each seed, whether its cell must be split. `vectors` (V, 3) are area vectors."""
    count, corners = len(cells), cells[triangles]
    a, b, c = corners.T
    ab, bc, ca = a == b, b == c, c == a
    # A disc has an Euler number of 1. Each inner edge lies in two triangles.
    doubled = np.bincount(np.where(bc, b, a), ab | bc | ca, count)
    faulty = 2 * np.bincount(cells, minlength=count) - doubled != 2
    dual = corners[~(ab | bc | ca)]
    faulty |= np.bincount(dual.ravel(), minlength=count) < 3
    starts, ends = side_ends(dual)
    sides = np.sort(starts * count + ends)
    faulty[np.concatenate(np.divmod(sides[1:][sides[1:] == sides[:-1]], count))] = True
    facing = sum_at_corners(vectors, cells[:, None], count)
    facing = unit(facing.take(dual.T, 0).sum(0))
    cosines = np.einsum("ij,ij->i", facing, unit(area_vectors(vertices, dual)))
    faulty[dual[cosines < _MIN_NORMAL_COSINE]] = True
    return faulty
