"""Surveyed subjects trimmed to the common extent. Later stages simply see open surfaces."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.spatial import KDTree

from ...errors import Problem
from ...geometry.clipping import clip
from ...options import SURFACE_POINTS, Options
from ...runtime.workers import Workers
from ...shapes import Array, Surface
from ...wording import about
from ..reading import OpenedSubject
from ..rejections import TooShort
from ..surface.survey import CUT_BY_BORDER, Piece, Survey, SurveyedStructure, join_surfaces
from ..surface.topology import split_pieces
from . import tuning
from .cuts import Cut
from .levels import agree_on_levels
from .limits import Extent, Limits
from .mesh import Mesh
from .overlap import find_pose
from .specimen import Specimen

_COSTLY = "It is much shorter than the others, who would all have had to be trimmed to its length."
_SHORT = "It stops {:.2g} mm short of the part that is modelled."
_LITTLE = "It does not reach the ends of the part that is modelled."
_UNTRIMMED = "It matches the others too poorly to be trimmed like them; check its segmentation."
_REMEDY = "Use complete to estimate the rest of it, or give a scan that reaches further."

_Levels = Sequence[Sequence[Cut]]
"""Where each structure of a subject is to be cut, in its own LPS mm."""


def trim_cohort(
    surveys: Mapping[OpenedSubject, Survey], options: Options, workers: Workers
) -> tuple[Extent, list[Survey | Problem]]:
    """The common extent, and each subject trimmed to it, unless it is too short to count."""
    run = partial(workers.map, "Trimming")
    agreements = [
        agree_on_levels(list(map(Specimen.of, cohort)), options, run)
        for cohort in zip(*(each.structures for each in surveys.values()), strict=True)
    ]
    extent = Extent(tuple(each.limits for each in agreements))
    tasks = {
        opened: (survey, [e.limits.carried(e.poses[at]) if e.limits else [] for e in agreements])
        for at, (opened, survey) in enumerate(surveys.items())
        if not any(at in each.short for each in agreements)
    }
    trimmed: Mapping[OpenedSubject, Survey] = {each: surveys[each] for each in tasks}
    if extent:
        trimmed = dict(zip(tasks, run(partial(_trim, options), [*tasks.values()]), strict=True))
    return extent, [
        trimmed.get(each) or TooShort(each.subject.name, _COSTLY, _REMEDY) for each in surveys
    ]


def trim_new_subject(
    opened: OpenedSubject, survey: Survey, extent: Extent, options: Options
) -> Survey | Problem:
    """A subject that had no say in the extent, trimmed to it."""
    levels = []
    for own, limits in zip(survey.structures, extent.limits, strict=True):
        found = _levels_on(Specimen.of(own), limits, options) if limits else []
        if isinstance(found, str):
            return TooShort(opened.subject.name, about(own.name, found), _REMEDY)
        levels.append(found)
    return _trim(options, (survey, levels))


def _levels_on(own: Specimen, limits: Limits, options: Options) -> list[Cut] | str:
    """The levels on a new subject, or why it has none."""
    pose = find_pose(own.part, limits.template, options)
    if own.part.area * pose.scale**2 < tuning.LEAST_AREA * limits.template.area:
        return _LITTLE
    levels = limits.carried(pose)
    lacks = [max(-own.clearance(each), 0) for each in levels]
    if max(lacks) * pose.scale > tuning.SHORTFALL * limits.template.radius:
        return _SHORT.format(max(lacks))
    levels = [each.shifted(-lack) for each, lack in zip(levels, lacks, strict=True)]
    return levels if all(each.beyond(own.mesh).any() for each in levels) else _LITTLE


def _trim(options: Options, task: tuple[Survey, _Levels]) -> Survey:
    survey, levels = task
    pairs = zip(survey.structures, levels, strict=True)
    points = options.points or SURFACE_POINTS
    return Survey(tuple(_trim_structure(*each, points) if each[1] else each[0] for each in pairs))


def _trim_structure(
    own: SurveyedStructure, levels: Sequence[Cut], points: int
) -> SurveyedStructure:
    """What lies behind the `levels`, as if the subject had been given so."""
    mesh = Mesh(join_surfaces([each.exact for each in own.pieces]))
    fields = np.array([_depths(each, mesh) for each in levels])
    depths = fields.min(0)
    if (fields > 0).all(1).any() or (depths <= 0).all():
        return replace(own, warnings=(*own.warnings, _UNTRIMMED))
    outer = split_pieces(Surface(*clip(mesh.vertices, mesh.triangles, depths))).outer
    pieces = [Piece.of(own.pieces[0].structure, each, points) for each in outer]
    # The wall of a marrow cavity that opened on the cut is now loose, and faces inwards.
    pieces[1:] = [each for each in pieces[1:] if each.volume > 0]
    tree = KDTree(mesh.vertices, balanced_tree=False)
    cuts = tuple(each for each in own.cuts if (depths[tree.query(each.rim)[1]] > 0).any())
    percent = float(100 * (1 - sum(each.area for each in pieces) / sum(e.area for e in own.pieces)))
    length, volume = float(-depths.min()), sum(each.volume for each in pieces)
    # An open mesh has no inside, so the voxels round a filled cavity would count as missed.
    voxels = own.original.voxels
    near = tree.query(voxels)[1]
    is_outside = ((voxels - mesh.vertices[near]) * mesh.normals[near]).sum(1) > 0
    original = replace(
        own.original,
        volume=volume,
        voxels=voxels[is_outside & (depths[near] > 0)],
        cut_area=own.original.cut_area * bool(cuts),
        trimmed=(length, percent),
    )
    note = f"Trimmed to the common extent by {length:.3g} mm, {percent:.0f}% of its surface."
    return replace(
        own,
        pieces=tuple(pieces),
        original=original,
        volume=volume,
        notes=(*own.notes, note),
        warnings=tuple(each for each in own.warnings if cuts or each != CUT_BY_BORDER),
        cuts=cuts,
    )


def _depths(level: Cut, mesh: Mesh) -> Array:
    """(V,) mm from a level's plane: negative only on what the level takes off."""
    distances = np.abs(level.heights(mesh.vertices))
    return np.where(level.beyond(mesh), -distances, distances + np.finfo(float).tiny)
