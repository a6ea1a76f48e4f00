"""From a mesh as it was stored to an oriented manifold, with the least change."""

import numpy as np

from ...geometry.connectivity import components, edge_keys, following, side_ends, twin_sides
from ...geometry.measures import area_vectors, lengths, sum_at_corners, triangle_areas
from ...io.meshes.non_finite import drop_non_finite, dropped_vertices
from ...shapes import Array, Surface
from . import half_edges, tuning


def clean_surface(surface: Surface) -> tuple[Surface, list[str]]:
    """An oriented manifold, and a sentence for each kind of repair that it took.

    The result may be open, in several pieces, or empty if no triangle had an area. Each piece is
    wound outward; an open one towards its convex side. No vertex moves, and a mesh that needs no
    repair keeps its numbering.
    """
    surface = drop_non_finite(surface, "The mesh")
    vertices, triangles = surface.vertices, surface.triangles
    repairs: list[str] = []

    def note(count: int | np.integer, sentence: str, one: str, several: str) -> None:
        if count:
            repairs.append(sentence.format(f"{count:,} {one if count == 1 else several}"))

    note(dropped_vertices(surface), "Dropped {}.", "non-finite vertex", "non-finite vertices")
    if not len(triangles):
        return Surface(np.empty((0, 3)), np.empty((0, 3))), repairs
    used = _used(triangles, len(vertices))
    size = float(np.linalg.norm([np.ptp(axis[used]) for axis in vertices.T]))
    triangles = _weld(vertices, triangles, tuning.WELD_TOLERANCE * size)
    welded = _used(triangles, len(vertices))
    note(used.sum() - welded.sum(), "Merged {}.", "duplicate vertex", "duplicate vertices")

    first, second, third = triangles.T
    proper = triangles.compress((first != second) & (second != third) & (third != first), axis=0)
    distinct = _without_repeats(proper)
    note(len(triangles) - len(proper), "Removed {}.", "collapsed triangle", "collapsed triangles")
    note(len(proper) - len(distinct), "Removed {}.", "duplicate triangle", "duplicate triangles")
    note(np.count_nonzero(~used), "Removed {}.", "unused vertex", "unused vertices")
    triangles = distinct

    non_manifold = split = flipped = flat = 0
    while len(triangles):
        triangles, mended = _remove_degenerate_triangles(
            vertices, triangles, tuning.ZERO_AREA * size**2
        )
        flat += mended
        if not mended:
            vertices, triangles, counts = _make_manifold(vertices, triangles)
            non_manifold, split, flipped = counts
            break
    note(flat, "Removed {} without area.", "triangle", "triangles")
    note(non_manifold, "Separated the faces at {}.", "non-manifold edge", "non-manifold edges")
    note(split, "Split {} where sheets touched.", "vertex", "vertices")
    note(flipped, "Turned {} to face outward.", "triangle", "triangles")
    return Surface(vertices if len(triangles) else np.empty((0, 3)), triangles), repairs


def _used(triangles: Array, count: int) -> Array:
    return np.bincount(triangles.ravel(), minlength=count) > 0


def _weld(vertices: Array, triangles: Array, tolerance: float) -> Array:
    """Merge coinciding vertices along seams and across edges of zero length.

    Closed sheets that merely touch are left apart.
    """
    tails, heads = side_ends(triangles)
    short = np.flatnonzero(vertices[:, 0].take(heads) == vertices[:, 0].take(tails))
    short = short[(vertices[heads[short]] == vertices[tails[short]]).all(1)]
    links = [np.column_stack([tails[short], heads[short]])]
    if len(seam := half_edges.border_vertices(triangles)):
        from scipy.spatial import KDTree

        seam = seam[np.lexsort(vertices[seam].T)]
        repeated = np.append(False, ~np.diff(vertices[seam], axis=0).any(1))
        links.append(np.column_stack([seam[repeated], np.roll(seam, 1)[repeated]]))
        seam = seam[~repeated]
        links.append(seam[KDTree(vertices[seam]).query_pairs(tolerance, output_type="ndarray")])
    pairs = np.vstack(links)
    if not len(pairs):
        return triangles
    groups = components(len(vertices), *pairs.T)
    return np.unique(groups, return_index=True)[1][groups][triangles]


def _without_repeats(triangles: Array) -> Array:
    """The first of the triangles on the same three vertices, however they are wound."""
    # Most meshes have no repeats, which sorting one checksum per triangle shows quickly.
    checksums = np.random.default_rng(0).integers(2**62, size=triangles.max(initial=0) + 1)
    if np.diff(np.sort(sum(checksums.take(corner) for corner in triangles.T))).all():
        return triangles
    low, middle, high = np.sort(triangles, axis=1).T
    edges = low * (high.max(initial=0) + 1) + middle
    order = np.lexsort((high, edges))
    repeats = order[1:][(np.diff(edges[order]) == 0) & (np.diff(high[order]) == 0)]
    return np.delete(triangles, repeats, axis=0)


def _make_manifold(vertices: Array, triangles: Array) -> tuple[Array, Array, Array]:
    """The mesh, and the numbers of non-manifold edges, split vertices and flipped triangles."""
    normals = area_vectors(vertices, triangles)
    areas = lengths(normals)
    twins, non_manifold = half_edges.pair_up(triangles, areas)
    flipped = half_edges.find_flips(triangles, twins)
    piece = half_edges.pieces(twins)
    normals[flipped] *= -1
    flipped ^= _faces_inward(vertices, triangles, normals, areas, piece, flipped)[piece]
    triangles, twins = half_edges.flip_triangles(triangles, twins, flipped)
    # Only on a one-sided piece, such as a Möbius strip, do neighbours still disagree: cut it there.
    tails = triangles.ravel()
    twins[tails[twins] == tails] = -1

    fans = half_edges.fans(twins)
    origins = np.empty(fans.max() + 1, np.intp)
    origins[fans] = triangles
    order = np.argsort(origins, kind="stable")
    counts = np.array([non_manifold, np.count_nonzero(np.bincount(origins) > 1), flipped.sum()])
    return vertices[origins[order]], np.argsort(order)[fans], counts


def _faces_inward(
    vertices: Array, triangles: Array, normals: Array, areas: Array, piece: Array, flipped: Array
) -> Array:
    """Whether each piece's normals point to its centroid. A flat one follows its majority."""
    count, owners = piece.max() + 1, piece[:, None]
    centres = sum(vertices.take(corner, axis=0) for corner in triangles.T) / 3
    area = np.maximum(np.bincount(piece, areas), np.finfo(float).tiny)
    centroids = sum_at_corners(centres * areas[:, None], owners, count) / area[:, None]
    flux = np.bincount(
        piece, np.einsum("ij,ij->i", centres - centroids.take(piece, axis=0), normals)
    )
    flat = np.abs(flux) <= tuning.FLAT_PIECE_TOLERANCE * area**1.5
    return np.where(flat, np.bincount(piece, areas * flipped) > area / 2, flux < 0)


def _remove_degenerate_triangles(
    vertices: Array, triangles: Array, least: float
) -> tuple[Array, int]:
    """Remove some of the triangles whose corners are in line, and say how many.

    Where it can be, the neighbour across the long side is split at the middle corner, so that no
    hole opens. Only when that helps no more are the rest dropped.
    """
    areas = triangle_areas(vertices, triangles)
    if not len(flat := np.flatnonzero(areas <= least)):
        return triangles, 0
    # Only their neighbours are involved, which are few in a large mesh.
    near = np.flatnonzero(_used(triangles[flat], len(vertices))[triangles].any(1))
    whole, triangles, flat = triangles, triangles[near], np.searchsorted(near, flat)
    corners = vertices[triangles[flat]]
    longest = 3 * flat + lengths(corners - corners[:, [1, 2, 0]]).argmax(1)
    across = twin_sides(triangles)[longest]
    tails, heads = side_ends(triangles)
    middle, apex = heads[following(longest)], heads[following(across)]
    halves = np.column_stack([middle, tails[longest], apex, heads[longest], middle, apex])
    smaller = triangle_areas(vertices, halves.reshape(-1, 3)).reshape(-1, 2).min(1)
    diagonals = edge_keys(middle, apex, len(vertices))
    usable = (
        (across >= 0)
        & (smaller > least)
        & ~np.isin(diagonals, edge_keys(tails, heads, len(vertices)))
    )
    chosen = np.flatnonzero(usable)
    for taken_once in (across // 3, diagonals):
        chosen = chosen[np.unique(taken_once[chosen], return_index=True)[1]]
    if not len(chosen):
        return np.delete(whole, near[flat], axis=0), len(flat)
    whole = whole.copy()
    whole[near[flat[chosen]]], whole[near[across[chosen] // 3]] = np.hsplit(halves[chosen], 2)
    return whole, len(chosen)
