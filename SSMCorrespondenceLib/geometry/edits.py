"""Edge splits, collapses and flips, many at once. None of them changes a mesh's topology.

Vertices may have more than three coordinates. The others count in lengths and angles only.
"""

import numpy as np
from scipy.sparse import csr_array

from ..shapes import Array
from .connectivity import (
    counted_edges,
    edge_keys,
    edge_sides,
    following,
    side_ends,
    twin_sides,
    without_collapsed,
)
from .measures import area_vectors, lengths, unit

_NEVER = np.iinfo(np.int32).max
# Added to a boundary vertex's valence. It exceeds ordinary valences, so that vertex survives a
# collapse.
_BOUNDARY_PRIORITY = 100
# Rounds of picking well-separated edges in one call. Later rounds fill the gaps that the first
# left.
_COLLAPSE_ROUNDS = 4
# Short edges are ranked in about this many classes of length. The fraction keeps round ratios of
# lengths off the class limits.
_LENGTH_CLASSES = 5.01
# Multiples of the golden ratio, modulo 1, shuffle edge numbers evenly and reproducibly.
_GOLDEN_FRACTION = 0.6180339887
# A triangle counts as overturned if a collapse tilts it to below this cosine, about 73 degrees.
_MIN_NORMAL_COSINE = 0.3
# Rounds of edge flips by default. Each flips only edges that share no triangle, so several are
# needed.
_FLIP_ROUNDS = 4
# An edge is flipped only if its cotangents sum to below minus this, so rounding cannot flip it
# back.
_DELAUNAY_TOLERANCE = 1e-6
# An edge is a crease if its two triangles span a tetrahedron whose tripled volume is over this
# share of the edge's length cubed. Flipping it would change the shape.
_MAX_CREASE = 0.02


def split_long_edges(
    vertices: Array, triangles: Array, longest: float, most: int = _NEVER
) -> tuple[Array, Array]:
    """Halve each edge above the length `longest`, or the `most` longest of them."""
    starts, ends = side_ends(triangles)
    spans = lengths(vertices.take(ends, 0) - vertices.take(starts, 0))
    if spans.max() <= longest:
        return vertices, triangles
    twins = twin_sides(triangles)
    sides = edge_sides(twins)
    sides = sides[spans[sides] > longest]
    sides = sides[np.argsort(-spans[sides], kind="stable")[:most]]
    # The spare last entry is written to for boundary sides, whose twin is -1.
    middles: Array = np.full(len(starts) + 1, -1)
    middles[sides] = middles[twins[sides]] = len(vertices) + np.arange(len(sides))
    vertices = np.vstack([vertices, (vertices[starts[sides]] + vertices[ends[sides]]) / 2])
    middles, spans = middles[:-1].reshape(-1, 3), spans.reshape(-1, 3)
    finished = []
    while len(triangles):
        waiting = np.maximum.reduce(list(middles.T)) >= 0
        finished.append(triangles.compress(~waiting, 0))
        first = np.where(middles[waiting] >= 0, spans[waiting], -1).argmax(1)
        rolled = (first[:, None] + np.arange(3)) % 3
        (a, b, c), (ab, bc, ca), (_, bc_span, ca_span) = (
            np.take_along_axis(each[waiting], rolled, 1).T for each in (triangles, middles, spans)
        )
        whole = np.full(len(a), -1)
        triangles = np.hstack([[a, ab, c], [ab, b, c]]).T
        middles = np.hstack([[whole, whole, ca], [whole, bc, whole]]).T
        spans = np.hstack([[whole, whole, ca_span], [whole, bc_span, whole]]).T
    return vertices, np.vstack(finished)


def collapse_short_edges(
    vertices: Array, triangles: Array, shortest: float, most: int = _NEVER, *, careful: bool = True
) -> tuple[Array, Array]:
    """Collapse up to `most` well-separated edges below the length `shortest`, each onto one end.

    No vertex moves, so the mesh stays on its surface. A `careful` pass overturns no triangle.
    """
    limits = np.full(len(vertices), shortest)
    merged = choose_collapses(vertices, triangles, limits, most, careful=careful)[triangles]
    return without_collapsed(vertices, merged)


def choose_collapses(
    vertices: Array, triangles: Array, shortest: Array, most: int, *, careful: bool
) -> Array:
    """(V,) the vertex that each goes to in `collapse_short_edges`, given (V,) `shortest` lengths.

    A seam is an open boundary, or a line where three sheets meet. Seams keep their topology too.
    """
    starts, ends, sheets = counted_edges(triangles)
    seam = sheets != 2
    seams = np.bincount(np.concatenate([starts[seam], ends[seam]]), minlength=len(vertices))
    spans = lengths(vertices.take(ends, 0) - vertices.take(starts, 0))
    spans /= (shortest[starts] + shortest[ends]) / 2
    degrees = np.bincount(np.concatenate([starts, ends]), minlength=len(vertices))
    # The better-connected end survives, which evens out valences; one on a seam always does.
    priority = degrees + _BOUNDARY_PRIORITY * seams
    swap = priority[starts] < priority[ends]
    kept, lost = np.where(swap, ends, starts), np.where(swap, starts, ends)
    pinches = seams[lost] > 2 * seam
    # A lone triangle, or a tetrahedron.
    smallest = degrees[kept] + degrees[lost] <= np.where(seam, 4, 6)
    if (sheets > 2).any():
        links = csr_array((np.ones(seam.sum()), (starts[seam], ends[seam])), (len(vertices),) * 2)
        links = links + links.T
        smallest[seam] |= (links @ links)[starts[seam], ends[seam]] > 0
    candidates = np.flatnonzero((spans < 1) & ~pinches & ~smallest)
    candidates = candidates[_scattered_order(spans[candidates], candidates)]
    tails, heads = np.concatenate([starts, ends]), np.concatenate([ends, starts])
    target = np.arange(len(vertices))
    for _ in range(_COLLAPSE_ROUNDS):
        rank = np.arange(len(candidates))
        best = np.full(len(vertices), _NEVER)
        np.minimum.at(best, kept[candidates], rank)
        np.minimum.at(best, lost[candidates], rank)
        np.minimum.at(best, heads, best[tails])
        winning = (best[kept[candidates]] == rank) & (best[lost[candidates]] == rank)
        chosen = candidates[winning]
        owner = np.full(len(vertices), -1)
        owner[kept[chosen]] = owner[lost[chosen]] = np.arange(len(chosen))
        around = np.flatnonzero(owner[tails] >= 0)
        # The ends may share only the vertices of the edge's own triangles, or topology changes.
        keys = np.sort(owner[tails[around]] * len(vertices) + heads[around])
        shared = np.bincount(keys[1:][np.diff(keys) == 0] // len(vertices), minlength=len(chosen))
        safe = shared == sheets[chosen]
        if careful:
            safe[owner[_find_overturning(vertices, triangles, lost[chosen], kept[chosen])]] = False
        safe &= np.cumsum(safe) <= most
        most -= int(safe.sum())
        target[lost[chosen[safe]]] = kept[chosen[safe]]
        blocked = np.zeros(len(vertices), bool)
        blocked[heads[around[safe[owner[tails[around]]]]]] = True
        candidates = candidates[~winning & ~blocked[kept[candidates]] & ~blocked[lost[candidates]]]
        if not len(candidates) or not most:
            break
    return target


def _scattered_order(fractions: Array, numbers: Array) -> Array:
    """An order of edges: short ones first, in a few classes of length, and shuffled within each.

    An edge is collapsed only if it ranks first in its neighbourhood, and the fixed shuffle makes
    many edges do so at once.
    """
    return np.argsort(np.floor(fractions * _LENGTH_CLASSES) + numbers * _GOLDEN_FRACTION % 1)


def _find_overturning(vertices: Array, triangles: Array, lost: Array, kept: Array) -> Array:
    """Those of the `lost` vertices whose move to `kept` would turn a triangle over."""
    target = np.arange(len(vertices))
    target[lost] = kept
    corners = np.flatnonzero((target != np.arange(len(target))).take(triangles))
    before = triangles.take(corners // 3, 0)
    after = target[before]
    a, b, c = after.T
    normals = unit(area_vectors(vertices, before)), unit(area_vectors(vertices, after))
    overturned = (
        (np.einsum("ij,ij->i", *normals) < _MIN_NORMAL_COSINE) & (a != b) & (b != c) & (c != a)
    )
    return triangles.ravel()[corners[overturned]]


def flip_to_delaunay(vertices: Array, triangles: Array, rounds: int = _FLIP_ROUNDS) -> Array:
    """Flip edges whose opposite angles sum to over 180 degrees, except at creases."""
    triangles = triangles.copy()
    corners = triangles.ravel()
    for _ in range(rounds):
        twins = twin_sides(triangles, lone_pairs=True)
        facing = cotangents(vertices, triangles).ravel()
        near = np.flatnonzero(
            (twins > np.arange(len(twins))) & (facing + facing[twins] < -_DELAUNAY_TOLERANCE)
        )
        far = twins[near]
        a, b = corners[near], corners[far]
        c, d = corners[following(following(near))], corners[following(following(far))]
        starts, ends = side_ends(triangles)
        existing = np.sort(edge_keys(starts, ends, len(vertices)))
        wanted = edge_keys(c, d, len(vertices))
        new = existing.take(np.searchsorted(existing, wanted), mode="clip") != wanted
        first, second = np.column_stack([a, d, c]), np.column_stack([b, c, d])
        old = area_vectors(vertices, triangles[near // 3])
        rise = np.abs(np.einsum("ij,ij->i", old, vertices[d, :3] - vertices[a, :3]))
        gentle = rise < _MAX_CREASE * lengths(vertices[b] - vertices[a]) ** 3
        normals = unit(area_vectors(vertices, first)), unit(area_vectors(vertices, second))
        good = np.flatnonzero(new & (c != d) & gentle & (np.einsum("ij,ij->i", *normals) > 0))
        good = good[np.unique(wanted[good], return_index=True)[1]]
        good = good[np.argsort((facing[near] + facing[far])[good], kind="stable")]
        best = np.full(len(triangles), _NEVER)
        rank = np.arange(len(good))
        np.minimum.at(best, near[good] // 3, rank)
        np.minimum.at(best, far[good] // 3, rank)
        good = good[(best[near[good] // 3] == rank) & (best[far[good] // 3] == rank)]
        if not len(good):
            break
        triangles[near[good] // 3], triangles[far[good] // 3] = first[good], second[good]
    return triangles


def cotangents(vertices: Array, triangles: Array) -> Array:
    """(T, 3) cotangent of the angle that faces each side."""
    starts, ends = side_ends(triangles)
    spans = vertices.take(ends, 0) - vertices.take(starts, 0)
    squares = np.einsum("ij,ij->i", spans, spans).reshape(-1, 3)
    a, b, c = squares.T
    total = a + b + c
    four_areas = np.sqrt(np.maximum(4 * a * b - (a + b - c) ** 2, 1e-20 * total**2 + 1e-300))
    return (total[:, None] - 2 * squares) / four_areas[:, None]
