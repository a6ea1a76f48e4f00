"""The mesh of the boundaries between several regions of space, and an even version of it.

Such a mesh is a set of (T, 3) triangles with (T, 2) sides, as in `welding.Welding.of`.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations, permutations

import numpy as np

from ..shapes import Array
from .connectivity import components, counted_edges, twin_sides, without_unused
from .edits import choose_collapses, flip_to_delaunay
from .form import frames
from .measures import sum_at_corners, triangle_areas, unit, vertex_normals
from .subdivision import quartered

# Each cube of the grid is cut into six tetrahedra round its main diagonal (Kuhn's triangulation).
_TETRAHEDRA = np.array(
    [
        np.cumsum([[0, 0, 0], *np.eye(3, dtype=int)[list(order)]], 0)
        for order in permutations(range(3))
    ]
)
NEIGHBOURS = np.ptp(np.indices((3, 3, 3)), axis=0) < 2
"""(3, 3, 3) the voxels that those tetrahedra join to the middle one."""
_EDGES = np.array(list(combinations(range(4), 2)))
# In even edge lengths, the longest edge that is collapsed: at first, until triangles may be
# overturned, and on giving up because the topology needs more points.
_FIRST_REACH, _CAREFUL_REACH, _MAX_REACH = 0.45, 2, 100
# That length grows by this factor whenever a pass removes under this share of the points.
_REACH_GROWTH, _STALLED = 1.12, 0.05
# Rounds of relaxation once the count is right, and the share of the way that a point moves in each.
_RELAX_ROUNDS, _RELAX_STEP = 8, 0.6


def boundaries(labels: Array, fields: Array) -> tuple[Array, Array, Array]:
    """Vertices in grid steps, triangles and sides between the (I, J, K) `labels`.

    Label 0 is the outside, and must cover the grid's faces; label n is part n - 1. A boundary is
    placed where the (L, I, J, K) `fields` of its two labels are equal. The mesh is dual to a grid
    of tetrahedra, in which voxels cannot meet at a mere edge, so each part's surface is manifold.
    """
    strides = np.array([labels.shape[1] * labels.shape[2], labels.shape[2], 1])
    flat, values = labels.ravel(), fields.reshape(len(fields), -1)
    cubes = np.arange(len(flat) - strides.sum())
    offsets = _TETRAHEDRA @ strides
    mixed = np.any([flat[cubes + each] != flat[cubes] for each in np.unique(offsets)], 0)
    corners = (cubes[mixed, None, None] + offsets).reshape(-1, 4)
    corners = corners[np.ptp(flat[corners], axis=1) > 0]
    owner, edge = np.nonzero(flat[corners[:, _EDGES[:, 0]]] != flat[corners[:, _EDGES[:, 1]]])
    ends = np.take_along_axis(corners[owner], _EDGES[edge], 1)
    # From the side behind to the side before, which is the outside or else the later part.
    ranks = (flat[ends].astype(int) - 1) % len(fields)
    behind, before = np.where(ranks[:, :1] < ranks[:, 1:], ends, ends[:, ::-1]).T
    leads = [np.abs(values[flat[behind], at] - values[flat[before], at]) for at in (behind, before)]
    start, end, places = (
        np.stack(np.unravel_index(each, labels.shape), -1) for each in (behind, before, corners)
    )
    share = np.clip(leads[0] / (leads[0] + leads[1] + 1e-12), 0.05, 0.95)
    crossings = start + share[:, None] * (end - start)
    vertices = sum_at_corners(crossings, owner[:, None], len(corners)) / np.bincount(owner)[:, None]
    # The tetrahedra round a crossed edge are the corners of one polygon.
    across = np.einsum("kad,kd->ka", frames(unit(end - start + 0.0)), places.mean(1)[owner] - start)
    keys = behind * len(flat) + before
    order = np.lexsort((np.arctan2(across[:, 2], across[:, 1]), keys))
    keys, owner = keys[order], owner[order]
    first = np.searchsorted(keys, keys)
    fan = np.flatnonzero((keys[:-1] == keys[1:]) & (first[:-1] < np.arange(len(keys) - 1)))
    sides = flat[np.column_stack([behind, before])[order[fan]]].astype(np.intp) - 1
    return vertices, np.column_stack([owner[first[fan]], owner[fan], owner[fan + 1]]), sides


def small_patches(
    vertices: Array, triangles: Array, sides: Array, least: float
) -> Iterator[tuple[Array, int]]:
    """The (K, 3) vertices of each sheet with under the area `least`, and the part round it."""
    twins = twin_sides(triangles, lone_pairs=True)
    joined = np.flatnonzero(twins >= 0)
    patches = components(len(triangles), joined // 3, twins[joined] // 3)
    for patch in np.flatnonzero(np.bincount(patches, triangle_areas(vertices, triangles)) < least):
        own = np.unique(triangles[patches == patch])
        around = sides[np.isin(triangles, own).any(1)]
        if len(others := around[~np.isin(around, sides[patches == patch][0])]):
            yield vertices[own], int(np.bincount(others + 1).argmax()) - 1


def simplified(
    vertices: Array, triangles: Array, sides: Array, sizes: Array, count: int
) -> tuple[Array, Array, Array]:
    """The same boundaries with `count` vertices, whose spacing follows the (V,) relative `sizes`.

    More are left only if the topology needs them.
    """
    while len(vertices) < 2 * count:
        vertices, triangles = quartered(np.column_stack([vertices, sizes]), triangles)
        vertices, sizes, sides = vertices[:, :3], vertices[:, 3], sides.repeat(4, axis=0)
    demand = triangle_areas(vertices, triangles) @ sizes[triangles].mean(1) ** -2
    sizes, reach = sizes * np.sqrt(demand / count * 2 / np.sqrt(3)), _FIRST_REACH
    while (before := len(vertices)) > count and reach < _MAX_REACH:
        merged = choose_collapses(
            vertices, triangles, reach * sizes, before - count, careful=reach < _CAREFUL_REACH
        )[triangles]
        whole = (merged != merged[:, [1, 2, 0]]).all(1)
        sizes, sides = sizes[np.unique(merged[whole])], sides[whole]
        vertices, triangles = without_unused(vertices, merged[whole])
        if len(vertices) > (1 - _STALLED) * before:
            reach *= _REACH_GROWTH
            triangles = flip_to_delaunay(vertices, triangles, rounds=2)
            vertices = _relaxed(vertices, triangles, sizes)
    for _ in range(_RELAX_ROUNDS):
        triangles = flip_to_delaunay(vertices, triangles, rounds=1)
        vertices = _relaxed(vertices, triangles, sizes)
    return vertices, triangles, sides


def _relaxed(vertices: Array, triangles: Array, sizes: Array) -> Array:
    """Each vertex moved towards an even place: within its sheet, or along its junction."""
    count = len(vertices)
    weights = (triangle_areas(vertices, triangles) / sizes[triangles].mean(1) ** 2) ** 2 + 1e-300
    moments = sum_at_corners(vertices[triangles].mean(1) * weights[:, None], triangles, count)
    steps = moments / sum_at_corners(weights, triangles, count)[:, None] - vertices
    normals = vertex_normals(vertices, triangles)
    steps -= normals * (steps * normals).sum(1, keepdims=True)
    starts, ends, sheets = counted_edges(triangles)
    tails, heads = (
        np.concatenate([a[sheets > 2], b[sheets > 2]]) for a, b in permutations((starts, ends))
    )
    steps[tails] = 0
    plain = np.flatnonzero(np.bincount(tails, minlength=count)[tails] == 2)
    plain = plain[np.argsort(tails[plain], kind="stable")]
    own, (one, other) = tails[plain[::2]], heads[plain].reshape(-1, 2).T
    bends = np.zeros_like(vertices)
    bends[own] = (vertices[one] + vertices[other]) / 2 - vertices[own]
    # Only the bend that its neighbours lack is taken out, so that a loop does not shrink.
    steps[own] = (bends[own] - (bends[one] + bends[other]) / 2) / 2
    return vertices + _RELAX_STEP * steps
