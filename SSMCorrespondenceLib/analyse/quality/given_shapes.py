"""Subjects as they were given, read again from their files and measured against their meshes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...geometry.connectivity import boundary_vertices, joined, without_unused
from ...geometry.form import Form
from ...geometry.measures import lengths, outward_normals
from ...geometry.remesh import cluster, even_edge, subdivide
from ...geometry.similarity import rms_radius
from ...io import formats
from ...io.cohorts.reader import read_cohort
from ...io.cohorts.structures import read_structures
from ...model import Member, ShapeModel
from ...options import Options
from ...preprocess.raw_shape import raw_shape
from ...preprocess.surface.survey import whole_surfaces
from ...preprocess.surface.topology import split_pieces
from ...preprocess.surface.tuning import BOUNDARY_FACES
from ...runtime.workers import Workers
from ...shapes import Array, Cells, Contour, Mask, Structure, Subject
from ..transfer.surface_files import find_surface_files

# Of an input, only what lies within this share of a region's radius is kept.
_REGION_MARGIN = 0.3
# A foot with less weight than this on a triangle's inner corners is on the mesh's edge.
_ON_EDGE = 1e-6


@dataclass(frozen=True, eq=False)
class GivenShape:
    """An input in its own LPS mm, simplified, and without specks or cavities.

    Attributes:
        distances: (V,) from each vertex to the subject's mesh, positive outside. NaN is beyond the
            edge of a model that was trimmed, or is of a region.
        masks: the labels that it was surfaced from, if any.
    """

    form: Form
    distances: Array
    masks: tuple[Mask, ...]


def read_given(
    model: ShapeModel,
    members: Sequence[Member],
    vertices: int,
    options: Options,
    shapes: Sequence[Path] = (),
) -> Iterator[GivenShape | str]:
    """Each member's input with about so many `vertices` at most, or else why it cannot be had.

    Files are recognised by their SHA-256, so one that has changed is never taken for the input.
    `shapes` are further files or folders in which to look.
    """
    is_surface = bool(len(model.cells.triangles))
    outlines = () if is_surface else formats.OUTLINES + formats.PICTURES
    found = find_surface_files(members, shapes, (), Workers(1), also=outlines)
    # One table may hold all the outlines.
    cohort_in = cache(read_cohort)
    for member, (files, problem) in zip(members, found, strict=True):
        if problem:
            yield problem
            continue
        try:
            held = () if is_surface else cohort_in(files)
            named = (each for each in held if each.name == member.name)
            subject = next(named, Subject(member.name, files))
            structures = read_structures(subject, options.labels, options.separate)
            yield _measured(structures, member, model, vertices)
        except InputError as error:
            yield error.problems[0].cause.rstrip(".")


def _measured(
    structures: Sequence[Structure], member: Member, model: ShapeModel, vertices: int
) -> GivenShape:
    mesh = Form(member.points, model.cells.mirrored() if member.mirrored else model.cells)
    given = (
        _surface(structures, model, vertices) if mesh.is_surface else raw_shape(structures, mesh)
    )
    distances, beyond = _signed_distances(given.points, mesh)
    if mesh.cells.welded and given.cells.names:
        # A shared boundary faces out of one structure and into the other.
        for number, part in enumerate(mesh.structures()):
            own = given.cells.structures == number
            distances[own] = np.copysign(
                distances[own], _signed_distances(given.points[own], part)[0]
            )
    masks = tuple(each for each in structures if isinstance(each, Mask))
    if not (model.region or "trimmed_ends" in model.record):
        return GivenShape(given, distances, masks)
    near = np.abs(distances) < _REGION_MARGIN * rms_radius(member.points)
    if model.region:
        # What lies deep beneath a region is the far side of the bone.
        beyond |= np.abs(distances) > 2 * mesh.spacing
        cells = given.cells
        triangles, lines = (each[near[each].any(1)] for each in (cells.triangles, cells.lines))
        used = np.union1d(triangles, lines)
        cells = Cells(used.searchsorted(triangles), used.searchsorted(lines))
        given, distances, beyond = Form(given.points[used], cells), distances[used], beyond[used]
    if beyond.all():
        raise InputError(member.name, "It has no surface at the model's points.", "Build again.")
    return GivenShape(given, np.where(beyond, np.nan, distances), masks)


def _surface(structures: Sequence[Structure], model: ShapeModel, vertices: int) -> Form:
    solids = [each for each in structures if not isinstance(each, Contour)]
    meshes = [
        joined([(piece.vertices, piece.triangles) for piece in split_pieces(whole)[0]])
        for whole, _ in whole_surfaces(solids, BOUNDARY_FACES)
    ]
    edge = even_edge(*joined(meshes), vertices)
    # Long edges are split, so that a distance is known all over a coarse mesh.
    meshes = [subdivide(*each, 4 * edge) for each in meshes]
    lighter = meshes
    for cell in edge * np.array([1.3, 1.7, 2.3, 3.2, 5]):
        if sum(len(points) for points, _ in lighter) <= vertices:
            break
        lighter = [without_unused(*cluster(*each, cell)) for each in meshes]
    points, triangles = joined(lighter)
    cells, names = Cells(triangles), model.cells.names
    if len(names) == len(lighter) > 1:
        numbers = np.arange(len(names)).repeat([len(own) for own, _ in lighter])
        cells = cells.with_structures(numbers, names)
    return Form(points, cells)


def _signed_distances(points: Array, mesh: Form) -> tuple[Array, Array]:
    """(K,) from (K, 3) `points` to the mesh, and (K,) whether its edge or end is nearest."""
    places = mesh.locations(points)
    offsets = points - places.interpolate(mesh.corners, mesh.points)
    normals = places.interpolate(mesh.corners, outward_normals(mesh.points, mesh.cells))
    if mesh.is_surface:
        inner = ~boundary_vertices(mesh.cells.triangles)
    else:
        inner = np.bincount(mesh.cells.lines.ravel()) > 1
    beyond = places.interpolate(mesh.corners, 1.0 * inner[:, None])[:, 0] < _ON_EDGE
    return np.copysign(lengths(offsets), (offsets * normals).sum(1)), beyond
