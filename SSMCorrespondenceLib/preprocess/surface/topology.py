"""Telling a surface's pieces, cavities, holes and handles apart, and closing the unwanted ones."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from ...geometry.connectivity import (
    boundary_loop_numbers,
    boundary_sides,
    genus,
    neighbour_average,
    piece_numbers,
    without_unused,
)
from ...geometry.measures import area_vectors, lengths, unit, vertex_normals
from ...shapes import Array, Surface
from . import tuning
from .handles import cut_along, short_handle_loops


class Pieces(NamedTuple):
    """A surface's sizeable `outer` pieces, largest first, and the volumes of the others in mm³.

    `small` are the largest of the specks themselves, which a cohort may yet prove to be anatomy.
    """

    outer: list[Surface]
    specks: list[float]
    cavities: list[float]
    small: list[Surface]


def split_pieces(surface: Surface) -> Pieces:
    """Sort a surface's connected pieces into outer surfaces, specks and cavities."""
    vertices, triangles = surface.vertices, surface.triangles
    numbers = piece_numbers(triangles)
    if not numbers.any():
        return Pieces([surface], [], [], [])
    owners = numbers[triangles[:, 0]]
    probes = vertices[np.unique(numbers, return_index=True)[1]]
    vectors = area_vectors(vertices, triangles)
    areas = np.bincount(owners, lengths(vectors))
    cones = np.einsum("ij,ij->i", vertices[triangles[:, 0]] - probes[owners], vectors) / 3
    volumes = np.abs(np.bincount(owners, cones)).tolist()
    pieces = Pieces([], [], [], [])
    ranked = np.argsort(-areas, kind="stable")
    tested = ranked[: tuning.MAX_PIECES_TESTED]
    tested = tested[areas[tested] >= tuning.MIN_KEPT_SPECK_SHARE * areas.max()]
    for number in tested:
        if any(_encloses(piece, probes[number]) for piece in pieces.outer):
            pieces.cavities.append(volumes[number])
            continue
        if not (sizeable := areas[number] >= tuning.SPECK_AREA_SHARE * areas.max()):
            pieces.specks.append(volumes[number])
        if sizeable or len(pieces.small) < tuning.MAX_KEPT_SPECKS:
            piece = Surface(*without_unused(vertices, triangles[owners == number]))
            (pieces.outer if sizeable else pieces.small).append(piece)
    # The rest are dropped wherever they lie, and may be thousands, so a quick guess serves.
    if len(rest := ranked[len(tested) :]):
        for number, inside in zip(rest, _behind(pieces.outer[0], probes[rest]), strict=True):
            (pieces.cavities if inside else pieces.specks).append(volumes[number])
    return pieces


def _behind(surface: Surface, points: Array) -> Array:
    """(K,) whether each of (K, 3) points lies on the inner side of its nearest vertex."""
    vertices = surface.vertices
    near = KDTree(vertices, balanced_tree=False, compact_nodes=False).query(points)[1]
    normals = vertex_normals(vertices, surface.triangles)[near]
    return ((points - vertices[near]) * normals).sum(1) < 0


def _encloses(surface: Surface, point: Array) -> bool:
    """Whether the (3,) point is inside, by the solid angle that the surface covers from there."""
    directions = unit(surface.vertices - point)
    a, b, c = (directions.take(corner, 0) for corner in surface.triangles.T)
    above = 2 * np.einsum("ij,ij->i", a, area_vectors(directions, surface.triangles))
    below = 1 + np.einsum("ij,ij->i", a, b + c) + np.einsum("ij,ij->i", b, c)
    return bool(abs(np.arctan2(above, below).sum()) > tuning.ENCLOSING_HALF_ANGLE * np.pi)


def boundary_loop_lengths(surface: Surface) -> Array:
    """(R,) the length of each boundary loop in mm, in the order of `boundary_loop_numbers`."""
    starts, ends = boundary_sides(surface.triangles)
    spans = lengths(surface.vertices[ends] - surface.vertices[starts])
    return np.bincount(boundary_loop_numbers(surface.triangles)[starts], spans)


def capped(surface: Surface, closing: Array | None = None) -> Surface:
    """Close each boundary loop, or those with the rising numbers `closing`, by a fan of triangles.

    The centre of each fan is appended to the vertices.
    """
    numbers = boundary_loop_numbers(surface.triangles)
    closing = np.arange(numbers.max() + 1) if closing is None else closing
    if not len(closing):
        return surface
    starts, ends = boundary_sides(surface.triangles)
    starts, ends = (end[np.isin(numbers[starts], closing)] for end in (starts, ends))
    fan = np.searchsorted(closing, numbers[starts])
    hubs = np.zeros((len(closing), 3))
    np.add.at(hubs, fan, surface.vertices[starts] / np.bincount(fan)[fan, None])
    return Surface(
        np.vstack([surface.vertices, hubs]),
        np.vstack([surface.triangles, np.column_stack([ends, starts, len(numbers) + fan])]),
    )


def thinnest_handle(surface: Surface) -> float:
    """The perimeter in mm of a connected surface's thinnest handle; infinite if it has none."""
    if not genus(surface.triangles):
        return np.inf
    closed = capped(surface)
    loop = closed.vertices[short_handle_loops(closed.vertices, closed.triangles)[0]]
    return float(lengths(loop - np.roll(loop, 1, 0)).sum())


def with_fewer_handles(surface: Surface, most: int, longest_cut: float = np.inf) -> Surface:
    """Remove the thinnest handles of a connected surface until `most` are left.

    It stops early at a handle whose loop is above `longest_cut` mm.
    """
    surplus = genus(surface.triangles) - most
    if surplus <= 0:
        return surface
    closed = capped(surface)
    hubs = np.arange(len(surface.vertices), len(closed.vertices))
    cut_vertices: list[int] = []
    while surplus and (loops := short_handle_loops(closed.vertices, closed.triangles, longest_cut)):
        changed: set[int] = set()
        for loop in loops:
            if not (surplus and changed.isdisjoint(loop)):
                continue
            cut = Surface(*cut_along(closed.vertices, closed.triangles, loop))
            # A second loop round the same handle would cut a piece off.
            if changed and piece_numbers(cut.triangles).any():
                continue
            before, closed, surplus = len(closed.vertices), capped(cut), surplus - 1
            changed.update(loop)
            cut_vertices += [*loop, *range(before, len(closed.vertices))]
    if not cut_vertices:
        return surface
    # The two caps of a cut coincide until they are smoothed back towards their own sides.
    average, vertices = neighbour_average(closed.triangles), closed.vertices.copy()
    near = np.flatnonzero(average @ np.isin(np.arange(len(vertices)), cut_vertices))
    for _ in range(tuning.CUT_SMOOTHING_ROUNDS):
        vertices[near] = average[near] @ vertices
    return Surface(
        *without_unused(vertices, closed.triangles[~np.isin(closed.triangles, hubs).any(1)])
    )
