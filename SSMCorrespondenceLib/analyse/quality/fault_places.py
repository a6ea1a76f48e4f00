"""Where on a flagged subject each of its faults lies."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from ...geometry.connectivity import encloses_volume
from ...geometry.crossings import crossing_triangles
from ...geometry.form import Form
from ...geometry.measures import (
    area_vectors,
    lengths,
    log_stretch,
    outward_normals,
    unit,
    vertex_normals,
)
from ...geometry.volumes import bounding_box
from ...model import Member, ShapeModel
from ...shapes import Array, Mask
from .given_shapes import GivenShape
from .verdicts import OUTLIER, WARNING

_MISSES = {"volume_change_percent", "worst_miss_mm", "distance_mm", "opening_miss_mm"}
# A warning need not be about the surface. A miss is then marked only if it is over so many
# spacings of the points, as that of a piece that was left out is.
_EVIDENT_MISS = 2.0
# Likewise for a point that is off the input, as on a hole that was closed. Points lie on it.
_EVIDENT_GAP = 1.0
# A miss is measured to the centres of voxels, and their surface lies a little further out.
_MISS_TOLERANCE = 1.25


class FaultPlace(NamedTuple):
    """A (3,) `position` in the subject's own LPS mm, and the (3,) outward `normal` there."""

    label: str
    position: Array
    normal: Array


def locate_faults(
    model: ShapeModel, member: Member, faults: Collection[str], given: GivenShape | None
) -> list[FaultPlace]:
    """The places of those of a `Verdict`'s `faults` that have one. Some need the `given` shape."""
    mesh = Form(member.points, model.cells.wound(member.mirrored))
    normals = outward_normals(mesh.points, mesh.cells)
    found = [*_on_input(given, mesh, member, faults)] if given else []
    points: dict[str, np.intp | int] = {}
    if "folds" in faults and mesh.is_surface:
        points.update([_fold(mesh)])
    if "distortion" in faults and len(edges := mesh.cells.edges):
        stretch = log_stretch(mesh.points, model.mean, edges)
        uneven = np.bincount(edges.ravel(), np.abs(stretch - np.median(stretch)).repeat(2))
        points["Most unevenly spread"] = uneven.argmax()
    if OUTLIER in faults:
        points["Furthest from the mean"] = lengths(model.align(member) - model.mean).argmax()
    return found + [FaultPlace(name, mesh.points[at], normals[at]) for name, at in points.items()]


def _on_input(
    given: GivenShape, mesh: Form, member: Member, faults: Collection[str]
) -> Iterator[FaultPlace]:
    # A cleft that a closed mesh passes over lies inside it, and matters only to its volume.
    is_missed = not _MISSES.isdisjoint(faults)
    is_closed = mesh.cells.welded or (mesh.is_surface and encloses_volume(mesh.cells.triangles))
    outside_only = is_closed and ("worst_miss_mm" in faults or not is_missed)
    misses = given.distances if outside_only else np.abs(given.distances)
    # A speck beyond the measured miss was removed as a routine repair, and is not the fault.
    reach = _MISS_TOLERANCE * member.measures.get("worst_miss_mm", 0) * is_missed
    misses = np.where(given.on_speck & (misses > reach), -np.inf, misses)
    worst = np.nanargmax(misses)
    if is_missed or (WARNING in faults and misses[worst] > _EVIDENT_MISS * mesh.spacing):
        normal = outward_normals(given.form.points, given.form.cells)[worst]
        yield FaultPlace("Largest miss", given.form.points[worst], normal)
    if is_missed or WARNING in faults:
        gaps = given.form.distances(mesh.points)
        if gaps.max() > _EVIDENT_GAP * mesh.spacing:
            at, normals = gaps.argmax(), outward_normals(mesh.points, mesh.cells)
            yield FaultPlace("Not on the input", mesh.points[at], normals[at])
    if "cut_percent" in faults:
        cut = [each for each in given.masks if each.cut_area]
        yield from map(_cut_face, sorted(cut, key=lambda each: -each.cut_area)[:1])


def _cut_face(mask: Mask) -> FaultPlace:
    """A place near the middle of that face of a mask's box whose area is the cut's."""
    axes, faces = mask.to_physical[:3, :3], []
    box = bounding_box(mask.voxels)
    for axis, side in product(range(3), (-1, 1)):
        end = box[axis].start if side < 0 else box[axis].stop - 1
        cells = np.argwhere(mask.voxels.take([end], axis))
        # The face of a wall is a ring, whose centre is not on it.
        middle = cells[lengths(cells - cells.mean(0)).argmin()].astype(float)
        middle[axis] = end + side / 2
        outward = unit(axes[:, axis]) * side
        area = len(cells) * lengths(np.cross(*np.delete(axes.T, axis, 0)))
        place = FaultPlace("Cut by the border", mask.to_physical[:3] @ [*middle, 1], outward)
        faces.append((abs(area - mask.cut_area), place))
    return min(faces, key=lambda face: face[0])[1]


def _fold(mesh: Form) -> tuple[str, int]:
    """A label, and a corner of a triangle that crosses another or faces against its neighbours."""
    triangles = mesh.cells.triangles
    if mesh.cells.welded and (crossing := crossing_triangles(mesh.points, triangles)).any():
        return "Passes through itself", triangles[crossing.argmax(), 0]
    # Where three surfaces meet, a point has a normal for each of its structures.
    numbers, cells = mesh.cells.apart(len(mesh.points))
    points, triangles = mesh.points[numbers], cells.triangles
    around = unit(vertex_normals(points, triangles)[triangles].sum(1))
    agreement = (unit(area_vectors(points, triangles)) * around).sum(1)
    label = "Folded" if agreement.min() <= 0 else "Sharpest crease"
    return label, numbers[triangles[agreement.argmin(), 0]]
