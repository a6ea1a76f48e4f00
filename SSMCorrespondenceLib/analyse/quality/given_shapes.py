"""Subjects as they were given, read again from their files and measured against their meshes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...geometry.connectivity import boundary_vertices, encloses_volume, joined
from ...geometry.form import Form
from ...geometry.measures import lengths, outward_normals
from ...geometry.remesh import cluster, even_edge, subdivide
from ...geometry.similarity import rms_radius
from ...geometry.thickness import winding_numbers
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
# Spacings of a region's points beyond which the input is not taken to be that region.
_REGION_DEPTH = 3
# In edges of an even mesh with the wanted vertices: the longest edge, and the cells in which
# vertices are merged, which are tried in turn until few enough are left.
_LONGEST_EDGE, _CLUSTER_CELLS = 4, (1.3, 1.7, 2.3, 3.2, 5)
# A foot with less weight than this on a triangle's inner corners is on the mesh's edge.
_ON_EDGE = 1e-6
# So many of the largest distances have their sign confirmed, which is slow.
_CONFIRMED = 30


@dataclass(frozen=True, eq=False)
class GivenShape:
    """An input in its own LPS mm, simplified, and without its cavities or its tiniest specks.

    Attributes:
        distances: (V,) from each vertex to the subject's mesh, positive outside. NaN is beyond the
            edge of a model that was trimmed, or is of a region.
        on_speck: (V,) whether a vertex is on a small stray piece.
        masks: the labels that it was surfaced from, if any.
    """

    form: Form
    distances: Array
    on_speck: Array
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
    found = find_surface_files(members, shapes, (), Workers(1), outlines=not is_surface)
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
            structures = read_structures(subject, options.labels, options.separate, options.spacing)
            yield _measured(structures, member, model, vertices)
        except InputError as error:
            yield error.problems[0].cause.rstrip(".")


def _measured(
    structures: Sequence[Structure], member: Member, model: ShapeModel, vertices: int
) -> GivenShape:
    mesh = Form(member.points, model.cells.wound(member.mirrored))
    if mesh.is_surface:
        form, on_speck = _surface(structures, model, vertices)
    else:
        form = raw_shape(structures, mesh)
        on_speck = np.zeros(len(form.points), bool)
    distances, beyond = _signed_distances(form.points, mesh)
    if mesh.cells.welded and form.cells.names:
        # A shared boundary faces out of one structure and into the other.
        for number, part in enumerate(mesh.structures()):
            own = form.cells.structures == number
            sides = _signed_distances(form.points[own], part)[0]
            distances[own] = np.copysign(distances[own], sides)
    kept = np.arange(len(distances))
    if model.region:
        near = np.abs(distances) < _REGION_MARGIN * rms_radius(member.points)
        joins = form.cells.triangles, form.cells.lines
        triangles, lines = (each[near[each].any(1)] for each in joins)
        kept = np.union1d(triangles, lines)
        form = Form(
            form.points[kept], Cells(kept.searchsorted(triangles), kept.searchsorted(lines))
        )
        # What lies deep beneath a region is the far side of the bone.
        beyond |= np.abs(distances) > _REGION_DEPTH * mesh.spacing
    if model.region or "trimmed_ends" in model.record:
        distances[beyond] = np.nan
    if np.isnan(distances[kept]).all():
        raise InputError(member.name, "It has no surface at the model's points.", "Build again.")
    masks = tuple(each for each in structures if isinstance(each, Mask))
    return GivenShape(form, distances[kept], on_speck[kept], masks)


def _surface(
    structures: Sequence[Structure], model: ShapeModel, vertices: int
) -> tuple[Form, Array]:
    """The modelled structures as one surface, and (V,) which of its vertices are on specks."""
    solids = [each for each in structures if not isinstance(each, Contour)]
    wholes = [each for each, _ in whole_surfaces(solids, BOUNDARY_FACES)]
    names, given = model.cells.names, model.region.whole_cells.names if model.region else ()
    if len(given) == len(wholes):
        wholes = [wholes[given.index(name)] for name in names] or wholes
    meshes, owners = [], []
    for number, whole in enumerate(wholes):
        pieces = split_pieces(whole)
        for is_speck, own in enumerate((pieces.outer, pieces.small)):
            meshes += [joined([(e.vertices, e.triangles) for e in own])] if own else []
            owners += [(number, is_speck)] if own else []
    edge = even_edge(*joined(meshes), vertices)
    # Long edges are split, so that a distance is known all over a coarse mesh.
    lighter = meshes = [subdivide(*each, _LONGEST_EDGE * edge) for each in meshes]
    for cell in edge * np.array(_CLUSTER_CELLS):
        if sum(len(points) for points, _ in lighter) <= vertices:
            break
        lighter = [cluster(*each, cell) for each in meshes]
    points, triangles = joined(lighter)
    numbers, on_speck = np.repeat(owners, [len(own) for own, _ in lighter], 0).T
    cells = Cells(triangles)
    if len(names) == len(wholes) > 1:
        cells = cells.with_structures(numbers, names)
    return Form(points, cells), on_speck > 0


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
    distances = np.copysign(lengths(offsets), (offsets * normals).sum(1))
    if encloses_volume(mesh.cells.triangles):
        # Beside a cleft the normal can mislead, which matters most for the largest miss.
        far = np.argsort(-distances)[:_CONFIRMED]
        inside = far[winding_numbers(mesh, points[far]) > 0.5]
        distances[inside] = -np.abs(distances[inside])
    return distances, beyond
