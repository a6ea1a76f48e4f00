"""From the user's planes, curves, patches and structure names to one region of a model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np
from scipy.sparse.csgraph import connected_components

from ...errors import InputError
from ...geometry.connectivity import adjacency
from ...io import formats
from ...io.meshes.annotations import ANNOTATED_MESHES
from ...io.names import listing, name_key
from ...io.points.markups import read_curves
from ...io.points.planes import Plane, read_planes
from ...model import Member, ShapeModel
from ...shapes import Array, Cells
from .canvas import Canvas
from .closed_curve import enclosed_vertices
from .painted import CHECK_SOURCE, painted_in_volume, painted_on_mesh

Mark = str | PathLike[str]
"""A file of marks, or the name of one of the model's structures."""

_MEAN = "mean"
# A curve belongs to another shape if half of its control points lie further off than this share of
# the radius. One that was drawn round the shape in a slice is nearer.
_MOST_CURVE_GAP = 0.15
# An island or a hole with less than this share of the region's area is a stray mark.
_SPECK = 0.02
_DIRECTIONS = (("right", "left"), ("anterior", "posterior"), ("inferior", "superior"))


@dataclass(frozen=True, eq=False)
class MarkedRegion:
    """A region, as (V,) `depths` on a `canvas`: positive inside, and zero along its edge.

    Attributes:
        cells: the model's, without those of welded structures that were not chosen.
        inside: (N,) whether each of the model's own points is in it.
        description: a phrase that says which part it is.
        drawn: whether it has an edge of its own, rather than being whole structures.
    """

    canvas: Canvas
    cells: Cells
    depths: Array
    inside: Array
    description: str
    drawn: bool

    @property
    def share(self) -> float:
        """Its fraction of the mean's area, length or points."""
        return float(self.canvas.mean.extents[self.depths > 0].sum() / self.canvas.extent)


def mark_region(
    model: ShapeModel,
    marks: Sequence[Mark],
    source: str | None = None,
    patch: str | None = None,
    other_side: bool = False,
) -> MarkedRegion:
    """What lies within every one of the files in `marks`, on the structures named among them.

    `source` is the subject that the files were made on, or "mean". `patch` chooses a label, segment
    or point array. `other_side` takes the other side of each file's marks or, if there are only
    names, the other structures.
    """
    chosen, files = _names_and_files(model, marks)
    painted = formats.VOLUMES + formats.PICTURES + ANNOTATED_MESHES
    if patch is not None and not any(formats.extension(each) in painted for each in files):
        cause = "It chooses within a segmentation or a painted mesh, but none was given."
        raise InputError("patch", cause, "Leave it out.")
    if other_side and not files:
        chosen = [at for at in range(len(model.cells.names)) if at not in chosen]
    cells = model.cells.without_others(chosen) if model.cells.welded and chosen else model.cells
    canvas = Canvas.of(model, _source(model, source, files), cells)
    if cells.welded and chosen:
        allowed = np.isin(np.arange(len(canvas.structures)), canvas.mean.cells.triangles)
    else:
        allowed = np.isin(canvas.structures, chosen) | bool(files and not chosen)
    depths = np.full(len(allowed), np.inf)
    phrases: list[str] = []
    for path in files:
        for own, phrase in _read_marks(path, patch, canvas, other_side):
            depths, phrases = np.minimum(depths, own), [*phrases, phrase]
    depths = np.where(allowed, depths if files else 1.0, -1.0)
    if files and canvas.mean.is_surface:
        depths = _without_specks(depths, canvas)
    what = " and ".join(model.cells.names[at] for at in chosen)
    if files:
        what = f"the part{f' of {what}' if what else ''} {' and '.join(phrases)}"
        what += f", as marked on {canvas.name}"
    if (depths > 0).all() or not (depths > 0).any():
        cause = f"It covers {'all' if depths[0] > 0 else 'none'} of {canvas.name}."
        remedy = CHECK_SOURCE if files else "Name only some of the structures."
        raise InputError(listing(list(marks)), cause, remedy)
    return MarkedRegion(canvas, cells, depths, depths[: len(model.mean)] > 0, what, bool(files))


def _names_and_files(model: ShapeModel, marks: Sequence[Mark]) -> tuple[list[int], list[Path]]:
    chosen, files = set(), []
    for mark in marks:
        if isinstance(mark, str) and (number := model.cells.structure_named(mark)) is not None:
            chosen.add(number)
        elif Path(mark).is_file():
            files.append(Path(mark))
        elif model.cells.names:
            remedy = f"Check the path, or give one of: {listing(model.cells.names)}."
            raise InputError(mark, "It is neither a file nor a structure of the model.", remedy)
        else:
            raise InputError(mark, "There is no such file.", "Check the path and its spelling.")
    return sorted(chosen), files


def _source(model: ShapeModel, name: str | None, files: Sequence[Path]) -> Member | None:
    """The member that the files were made on. None stands for the mean."""
    known = {_MEAN: None, **{name_key(each.name): each for each in model.members}}
    remedy = f"Say --from {_MEAN}, or --from and one of: {listing(model.names)}."
    if name is not None:
        if name_key(name) not in known:
            raise InputError(name, "No subject of the model has this name.", remedy)
        return known[name_key(name)]
    # The mean lies among its subjects, so a plane cuts both and a wrong guess would go unseen.
    stems = {name_key(formats.stem(each)) for each in files} or {_MEAN}
    if len(stems) > 1 or not stems <= known.keys():
        raise InputError(listing(files), "It is not known which shape it was marked on.", remedy)
    return known[stems.pop()]


def _read_marks(
    path: Path, patch: str | None, canvas: Canvas, other_side: bool
) -> list[tuple[Array, str]]:
    """For each mark in the file, its (V,) depths and a phrase that says where they are positive."""
    ending, sign = formats.extension(path), -1 if other_side else 1
    within = "outside" if other_side else "inside"
    if ending not in formats.MARKUPS:
        if ending not in formats.VOLUMES + formats.PICTURES + ANNOTATED_MESHES:
            remedy = (
                "Give a plane or closed curve (.mrk.json), a segmentation or label volume, or a "
                "mesh with a point array (.vtk, .vtp)."
            )
            raise InputError(path, "Its format cannot mark a region.", remedy)
        read = painted_on_mesh if ending in ANNOTATED_MESHES else painted_in_volume
        phrase = f"{within} the patch {f'{patch} ' if patch else ''}of {path.name}"
        return [(sign * canvas.depths(read(path, patch, canvas)), phrase)]
    curves = [curve.vertices for _, curve in read_curves(path) if curve.closed]
    marks = [_plane_side(path, Plane(e.origin, sign * e.normal), canvas) for e in read_planes(path)]
    if curves:
        inside = np.any([_enclosed(path, each, canvas) for each in curves], axis=0)
        marks.append((sign * canvas.depths(inside), f"{within} the curve of {path.name}"))
    if not marks:
        cause = "It holds neither a plane nor a closed curve."
        raise InputError(path, cause, "Draw one of those in Slicer's Markups module.")
    return marks


def _plane_side(path: Path, plane: Plane, canvas: Canvas) -> tuple[Array, str]:
    heights = (canvas.marked.points - plane.origin) @ plane.normal
    if heights.min() >= 0 or heights.max() <= 0:
        cause = f"Its plane misses {canvas.name} by {np.abs(heights).min():.3g} mm."
        raise InputError(path, cause, CHECK_SOURCE)
    axis = int(np.abs(plane.normal).argmax())
    side = _DIRECTIONS[axis][int(plane.normal[axis] > 0)]
    # Like the depths of other marks, these reach one a few vertices from the edge.
    depths = heights / (2 * canvas.marked.spacing)
    return depths, f"on the {side} side of the plane of {path.name}"


def _enclosed(path: Path, controls: Array, canvas: Canvas) -> Array:
    if not canvas.marked.is_surface:
        cause = "A closed curve marks a region of a surface, and the model has none."
        raise InputError(path, cause, "Mark it with a plane or a painted label.")
    if len(np.unique(controls, axis=0)) < 3:
        cause = "Its curve has fewer than three different points."
        raise InputError(path, cause, "Draw it all the way round the region.")
    if (gap := np.median(canvas.marked.distances(controls))) > _MOST_CURVE_GAP * canvas.radius:
        raise InputError(path, f"It lies about {gap:.3g} mm from {canvas.name}.", CHECK_SOURCE)
    if (inside := enclosed_vertices(canvas.marked, controls)) is None:
        cause = f"Its curve does not divide {canvas.name} in two."
        remedy = "Draw it round the region with more points, and not through a hole."
        remedy += " If structures touch there, also name the one that it is on."
        raise InputError(path, cause, remedy)
    return inside


def _without_specks(depths: Array, canvas: Canvas) -> Array:
    """The depths, without small islands and small holes. A whole piece is neither."""
    links, areas = adjacency(canvas.mean.cells.triangles), canvas.mean.extents
    for sign in (1, -1):
        own = sign * depths > 0
        parts = connected_components(links[own][:, own], directed=False)[1]
        has_edge = np.bincount(parts, (links @ ~own)[own]) > 0
        least = _SPECK * min(areas[own].sum(), areas[~own].sum())
        stray = np.flatnonzero(own)[(has_edge & (np.bincount(parts, areas[own]) < least))[parts]]
        depths[stray] = -sign
    return depths
