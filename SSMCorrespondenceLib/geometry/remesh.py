"""Even triangles on the same surface, with the same topology."""

import numpy as np

from ..shapes import Array
from .closest import locate_closest
from .connectivity import boundary_sides, components, side_ends, without_collapsed
from .edits import collapse_short_edges, flip_to_delaunay, split_long_edges
from .measures import sum_at_corners, triangle_areas, vertex_normals
from .voronoi import voronoi_dual
from .walker import BarycentricPoints, MeshWalker

# A radian between two normals counts as this many edge lengths, so points crowd across ridges.
_NORMAL_WEIGHT = 1.2
# A boundary's edges are collapsed below this share of the spacing, since they may double in length,
# until a pass leaves over that share of them.
_RIM_SPACING, _STALLED_SHARE = 0.9, 0.9
# Multiples of the target edge length, outside which edges are collapsed or split. These loose
# limits bring the mesh near the wanted density.
_FIRST_SHORTEST, _FIRST_LONGEST = 0.68, 1.5
# The tighter limits that then even it out.
_SHORTEST, _LONGEST = 0.72, 1.35
# Rounds of splitting and collapsing, rounds of edge flips in each, and relaxation steps after each
# of those. The counts are fixed, since the mesh need only be roughly even.
_REMESH_ROUNDS, _RELAX_ROUNDS, _STEPS_PER_FLIP = 3, 3, 2
# Fewer points are not relaxed, because they would all be drawn to one place.
_MIN_RELAXED_POINTS = 12
# The share of the way to its even position that a point moves. All move at once, so 1 may
# overshoot.
_RELAX_STEP = 0.8
# Added to the dimensionless metric of a step, which is singular along the surface's normal.
_DAMPING = 1e-6
# In target edge lengths, the longest edge that is collapsed to reach an exact count: at first,
# until triangles may be overturned, and on giving up because the topology needs more points.
_FIRST_REACH, _CAREFUL_REACH, _MAX_REACH = 0.8, 2, 100
# That length grows by this factor whenever a pass leaves over this share of the surplus points.
_REACH_GROWTH, _STALLED_SURPLUS = 1.15, 0.8


def even_edge(vertices: Array, triangles: Array, count: int) -> float:
    """The edge length of `count` vertices spread evenly over the mesh."""
    return float(np.sqrt(triangle_areas(vertices, triangles).sum() / count * 2 / np.sqrt(3)))


def subdivide(vertices: Array, triangles: Array, longest: float) -> tuple[Array, Array]:
    """The very same surface, with no edge above the length `longest`."""
    count = 0
    while count < len(vertices):
        count = len(vertices)
        vertices, triangles = split_long_edges(vertices, triangles, longest)
    return vertices, triangles


def coarsen(vertices: Array, triangles: Array, spacing: float) -> tuple[Array, Array]:
    """A mesh on some of the vertices, hardly any of which are less than a `spacing` apart."""
    kept, triangles = voronoi_dual(vertices, triangles, spacing)
    vertices = vertices[kept]
    before, rim = np.inf, len(boundary_sides(triangles)[0])
    while 0 < rim < _STALLED_SHARE * before:
        vertices, triangles = collapse_short_edges(vertices, triangles, _RIM_SPACING * spacing)
        before, rim = rim, len(boundary_sides(triangles)[0])
    return vertices, flip_to_delaunay(vertices, triangles, rounds=2)


def cluster(vertices: Array, triangles: Array, cell: float) -> tuple[Array, Array]:
    """A mesh with edges of about the length `cell`, in time that only the input's size decides.

    Vertices are merged if they are joined within one cell of a grid, and face the same way. The two
    faces of a thin plate therefore stay apart, but the result need not be a manifold.
    """
    normals = vertex_normals(vertices, triangles)
    facing = np.column_stack([normals, -normals]).argmax(1)
    cells = ((vertices - vertices.min(0)) / cell).astype(np.int64)
    keys = cells @ (6 * (cells.max() + 1) ** np.arange(3)) + facing
    starts, ends = side_ends(triangles)
    within = keys[starts] == keys[ends]
    groups = components(len(vertices), starts[within], ends[within])
    sums = sum_at_corners(vertices, groups[:, None], groups.max() + 1)
    return without_collapsed(sums / np.bincount(groups)[:, None], groups[triangles])


def resample_mesh(
    vertices: Array, triangles: Array, normals: Array, count: int
) -> tuple[BarycentricPoints, Array]:
    """Exactly `count` well-spread barycentric points on a mesh, and the triangles that join them.

    Distance includes the change in the (V, 3) `normals`, so points lie closer together across a
    ridge and no triangle straddles it. There are more points only if the topology needs more.
    """
    normal_weight = _NORMAL_WEIGHT * even_edge(vertices, triangles, count)
    lifted = np.hstack([vertices, normal_weight * normals])
    edge = float(np.sqrt(_areas(lifted, triangles).sum() / count * 2 / np.sqrt(3)))
    walker = MeshWalker(vertices, triangles)
    points, cells = coarsen(
        *subdivide(lifted, triangles, _FIRST_LONGEST * edge), _FIRST_SHORTEST * edge
    )
    for _ in range(_REMESH_ROUNDS):
        points, cells = split_long_edges(points, cells, _LONGEST * edge)
        points, cells = collapse_short_edges(points, cells, _SHORTEST * edge)
        points, cells = _match_count(points, cells, count, edge)
        locations = locate_closest(lifted, triangles, points)
        for _ in range(_RELAX_ROUNDS if count >= _MIN_RELAXED_POINTS else 0):
            points = locations.interpolate(triangles, lifted)
            cells = flip_to_delaunay(points, cells, rounds=1)
            for _ in range(_STEPS_PER_FLIP):
                pull = _RELAX_STEP * (_find_relaxed_positions(points, cells) - points)
                # Least squares for the step along the surface that best gives that pull.
                jacobians = (
                    lifted[triangles[locations.triangle]].mT
                    @ walker.tables.slopes[locations.triangle]
                )
                metric = jacobians.mT @ jacobians + _DAMPING * np.eye(3)
                locations = walker.slide(
                    locations, np.linalg.solve(metric, jacobians.mT @ pull[..., None])[..., 0]
                )
                points = locations.interpolate(triangles, lifted)
    return locations, flip_to_delaunay(points, cells)


def _areas(points: Array, cells: Array) -> Array:
    """(T,) areas in a space of any dimension."""
    first, second = (points[cells[:, corner]] - points[cells[:, 0]] for corner in (1, 2))
    squares = (first * first).sum(1) * (second * second).sum(1) - (first * second).sum(1) ** 2
    return np.sqrt(np.maximum(squares, 0)) / 2


def _match_count(points: Array, cells: Array, count: int, edge: float) -> tuple[Array, Array]:
    while len(points) < count:
        points, cells = split_long_edges(points, cells, 0, count - len(points))
    reach = _FIRST_REACH
    while len(points) > count and reach < _MAX_REACH:
        surplus = len(points) - count
        points, cells = collapse_short_edges(
            points, cells, reach * edge, surplus, careful=reach < _CAREFUL_REACH
        )
        if len(points) - count > _STALLED_SURPLUS * surplus:
            reach *= _REACH_GROWTH
    return points, cells


def _find_relaxed_positions(points: Array, cells: Array) -> Array:
    """(V, D) where each vertex would sit evenly: larger triangles draw it towards them.

    A boundary vertex is drawn to the middle of its boundary neighbours, which smooths the loop.
    """
    areas = _areas(points, cells) ** 2 + 1e-300
    moments = sum_at_corners(points[cells].mean(1) * areas[:, None], cells, len(points))
    centres = moments / sum_at_corners(areas, cells, len(points))[:, None]
    starts, ends = boundary_sides(cells)
    centres[starts] = (points[starts] + points[ends]) / 4
    centres[ends] += (points[starts] + points[ends]) / 4
    return centres
